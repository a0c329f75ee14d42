// The 8-bit matrix product. A workgroup makes 64 x 64 outputs, an invocation 8 rows of 4 columns.
// A step is four channels in one word; both operands are [panel][step][PANEL rows or columns].

struct Params {
    n_rows: u32,
    n_steps: u32,
    n_out_quads: u32,
    adds: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> activations: array<vec4u>;
@group(0) @binding(2) var<storage> row_scales: array<f32>;
@group(0) @binding(3) var<storage> weights: array<vec4u>;
// Every column's scale, then every column's bias.
@group(0) @binding(4) var<storage> columns: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> out: array<vec4f>;

const TILE = 64u;
const TILE_QUADS = TILE / 4u;
const PANEL_QUADS = PANEL / 4u;
// Steps that are staged at a time.
const DEPTH = 16u;

// [step][quad of rows] and [step][quad of columns].
var<workgroup> a_tile: array<vec4u, DEPTH * TILE_QUADS>;
var<workgroup> w_tile: array<vec4u, DEPTH * TILE_QUADS>;

// Where an operand holds step 0 of a quad of rows or columns.
fn start_of(quad: u32) -> u32 {
    return quad / PANEL_QUADS * params.n_steps * PANEL_QUADS + quad % PANEL_QUADS;
}

// Each byte minus 64, as a signed byte. The bytes are below 128, so nothing carries.
fn without_offset(words: vec4u) -> vec4u {
    return (words + vec4u(0x40404040u)) ^ vec4u(0x80808080u);
}

fn store(row: u32, quad: u32, sums: Sums, scale: vec4f, bias: vec4f) {
    if row < params.n_rows {
        let at = row * params.n_out_quads + quad;
        var value = fma(vec4f(sums) * row_scales[row], scale, bias);
        if params.adds != 0u {
            value += out[at];
        }
        out[at] = value;
    }
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) thread: u32) {
    let x = thread % TILE_QUADS;
    let y = thread / TILE_QUADS;
    let quad = tile.x * TILE_QUADS + x;
    let row = tile.y * TILE + y * 8u;
    let a_start = start_of(tile.y * TILE_QUADS + x);
    let w_start = start_of(quad);

    // Named one by one: an array that a loop indexes may not be kept in registers.
    var s0 = Sums();
    var s1 = Sums();
    var s2 = Sums();
    var s3 = Sums();
    var s4 = Sums();
    var s5 = Sums();
    var s6 = Sums();
    var s7 = Sums();
    for (var first = 0u; first < params.n_steps; first += DEPTH) {
        let near = (first + y) * PANEL_QUADS;
        let far = near + DEPTH / 2u * PANEL_QUADS;
        a_tile[thread] = activations[a_start + near];
        a_tile[thread + 128u] = activations[a_start + far];
        w_tile[thread] = without_offset(weights[w_start + near]);
        w_tile[thread + 128u] = without_offset(weights[w_start + far]);
        workgroupBarrier();

        if row < params.n_rows {
            for (var at = 0u; at < DEPTH * TILE_QUADS; at += TILE_QUADS) {
                let w = w_tile[at + x];
                let upper = a_tile[at + 2u * y];
                let lower = a_tile[at + 2u * y + 1u];
                s0 += dots(upper.x, w);
                s1 += dots(upper.y, w);
                s2 += dots(upper.z, w);
                s3 += dots(upper.w, w);
                s4 += dots(lower.x, w);
                s5 += dots(lower.y, w);
                s6 += dots(lower.z, w);
                s7 += dots(lower.w, w);
            }
        }
        workgroupBarrier();
    }

    let scale = columns[quad];
    let bias = columns[params.n_out_quads + quad];
    store(row, quad, s0, scale, bias);
    store(row + 1u, quad, s1, scale, bias);
    store(row + 2u, quad, s2, scale, bias);
    store(row + 3u, quad, s3, scale, bias);
    store(row + 4u, quad, s4, scale, bias);
    store(row + 5u, quad, s5, scale, bias);
    store(row + 6u, quad, s6, scale, bias);
    store(row + 7u, quad, s7, scale, bias);
}
