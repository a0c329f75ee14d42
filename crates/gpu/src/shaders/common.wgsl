// A quad is four neighbouring values, loaded as one vector. Workgroup memory starts undefined.

// Quads in an attention head.
const HEAD = 16u;
// Rows or columns of a matrix operand that are stored together.
const PANEL = 16u;
// Stands in for minus infinity, which WGSL lets an implementation turn into anything.
const LOWEST = -1e30;
const ONES = vec4f(1.0);

struct Row {
    position: u32,
    input: u32,
    // The target, whose name WGSL reserves.
    next: u32,
}

// exp, kept to arguments whose result is a normal number.
fn safe_exp(x: vec4f) -> vec4f {
    return exp(clamp(x, vec4f(-80.0), vec4f(80.0)));
}

fn largest(x: vec4f) -> f32 {
    return max(max(x.x, x.y), max(x.z, x.w));
}

// Rotary embedding of a quad from the first half of a head and its partner from the second.
fn rotate(low: vec4f, high: vec4f, cosine: vec4f, sine: vec4f) -> mat2x4f {
    return mat2x4f(low * cosine - high * sine, high * cosine + low * sine);
}
