// Reduces both models' logits over a slice of the vocabulary to a `Partial`, one row a workgroup.

struct Params {
    first_id: u32,
    n_quads: u32,
    targets_width: u32,
    first_partial: u32,
}

struct Partial {
    p_max: f32,
    q_max: f32,
    p_sum: f32,
    q_sum: f32,
    pp: f32,
    pq: f32,
    pqq: f32,
    n_above: f32,
    p_target: f32,
    q_target: f32,
    q_input: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> rows: array<Row>;
@group(0) @binding(2) var<storage> observer: array<vec4f>;
@group(0) @binding(3) var<storage> performer: array<vec4f>;
@group(0) @binding(4) var<storage> targets: array<f32>;
@group(0) @binding(5) var<storage, read_write> out: array<Partial>;

const THREADS = 64u;

var<workgroup> maxima: array<vec2f, THREADS>;
// (p_sum, q_sum, n_above) and (pp, pq, pqq).
var<workgroup> sums: array<mat2x3f, THREADS>;

// Both logits of a token, or zeros if another slice holds it.
fn logits_of(start: u32, id: u32) -> vec2f {
    let column = id - params.first_id;
    if column >= 4u * params.n_quads {
        return vec2f();
    }
    let at = start + column / 4u;
    return vec2f(observer[at][column % 4u], performer[at][column % 4u]);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = group.x;
    let start = row * params.n_quads;
    let end = start + params.n_quads;

    var highest = vec2f(LOWEST);
    for (var at = start + thread; at < end; at += THREADS) {
        highest = max(highest, vec2f(largest(observer[at]), largest(performer[at])));
    }
    maxima[thread] = highest;
    workgroupBarrier();
    for (var i = 0u; i < THREADS; i++) {
        highest = max(highest, maxima[i]);
    }

    let threshold = vec4f(targets[row * (params.targets_width + 1u)]);
    var sum = mat2x3f();
    for (var at = start + thread; at < end; at += THREADS) {
        let logits = observer[at];
        let p = logits - highest.x;
        let q = performer[at] - highest.y;
        let e = safe_exp(p);
        sum += mat2x3f(
            vec3f(dot(e, ONES), dot(safe_exp(q), ONES), dot(vec4f(logits > threshold), ONES)),
            vec3f(dot(e, p), dot(e, q), dot(e * q, q)),
        );
    }
    sums[thread] = sum;
    workgroupBarrier();

    if thread == 0u {
        for (var i = 1u; i < THREADS; i++) {
            sum += sums[i];
        }
        let next = logits_of(start, rows[row].next);
        let input = logits_of(start, rows[row].input);
        out[params.first_partial + row] = Partial(
            highest.x, highest.y,
            sum[0].x, sum[0].y,
            sum[1].x, sum[1].y, sum[1].z,
            sum[0].z,
            next.x, next.y, input.y,
        );
    }
}
