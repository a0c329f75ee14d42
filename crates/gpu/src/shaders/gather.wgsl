// Lines up all keys and values that a batch attends to: the cached start of its first window, then
// its own rows, rotated. Attention then reads no cache, so it can overwrite it.

struct Params {
    n_query: u32,
    n_kv: u32,
    n_cached: u32,
    n_keys: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> rows: array<Row>;
@group(0) @binding(2) var<storage> qkv: array<vec4f>;
@group(0) @binding(3) var<storage> rotations: array<vec4f>;
// [position][keys, values][kv head][HEAD].
@group(0) @binding(4) var<storage> cache: array<vec4f>;
// [kv head][HEAD][key] and [key][kv head][HEAD]: in attention, neighbours then read neighbours.
@group(0) @binding(5) var<storage, read_write> keys: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> values: array<vec4f>;

const HALF = HEAD / 2u;

@compute @workgroup_size(HALF, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = id.y;
    if index >= params.n_keys {
        return;
    }
    let width = params.n_kv * HEAD;
    let quad = id.z * HEAD + id.x;
    var position = index;
    if index >= params.n_cached {
        position = rows[index - params.n_cached].position;
    }

    var key: mat2x4f;
    var value: mat2x4f;
    if index < params.n_cached || position == 0u {
        let at = position * 2u * width + quad;
        key = mat2x4f(cache[at], cache[at + HALF]);
        value = mat2x4f(cache[at + width], cache[at + width + HALF]);
    } else {
        let queries = params.n_query * HEAD;
        let at = (index - params.n_cached) * (queries + 2u * width) + queries + quad;
        let angle = position * HEAD + id.x;
        key = rotate(qkv[at], qkv[at + HALF], rotations[angle], rotations[angle + HALF]);
        value = mat2x4f(qkv[at + width], qkv[at + width + HALF]);
    }
    keys[quad * params.n_keys + index] = key[0];
    keys[(quad + HALF) * params.n_keys + index] = key[1];
    values[index * width + quad] = value[0];
    values[index * width + quad + HALF] = value[1];
}
