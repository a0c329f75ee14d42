// Nothing but float multiply-adds, in eight chains of four lanes that do not wait for one another.

struct Params {
    n_steps: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let factor = vec4f(1.0 - 1.0 / f32(params.n_steps));
    let term = vec4f(1.0, 2.0, 3.0, 4.0) + f32(id.x);
    var s0 = term;
    var s1 = term * 2.0;
    var s2 = term * 3.0;
    var s3 = term * 4.0;
    var s4 = term * 5.0;
    var s5 = term * 6.0;
    var s6 = term * 7.0;
    var s7 = term * 8.0;
    for (var step = 0u; step < params.n_steps; step++) {
        s0 = fma(s0, factor, term);
        s1 = fma(s1, factor, term);
        s2 = fma(s2, factor, term);
        s3 = fma(s3, factor, term);
        s4 = fma(s4, factor, term);
        s5 = fma(s5, factor, term);
        s6 = fma(s6, factor, term);
        s7 = fma(s7, factor, term);
    }
    out[id.x] = dot(s0 + s1 + s2 + s3 + s4 + s5 + s6 + s7, vec4f(1.0));
}
