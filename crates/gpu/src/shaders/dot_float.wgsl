// GPUs multiply floats faster than integers. The sums are exact all the same: a block of 64 channels
// adds at most 2 x 32,767 (see `Limits`), so 256 blocks stay below 2^24.
alias Sums = vec4f;

fn signed_bytes(word: u32) -> vec4f {
    return vec4f(bitcast<vec4i>(vec4u(word) << vec4u(24u, 16u, 8u, 0u)) >> vec4u(24u));
}

// Four 8-bit activations times the same four channels of four columns.
fn dots(a: u32, w: vec4u) -> Sums {
    let columns = mat4x4f(signed_bytes(w.x), signed_bytes(w.y), signed_bytes(w.z), signed_bytes(w.w));
    return signed_bytes(a) * columns;
}
