requires packed_4x8_integer_dot_product;

alias Sums = vec4i;

// Four 8-bit activations times the same four channels of four columns.
fn dots(a: u32, w: vec4u) -> Sums {
    return Sums(dot4I8Packed(a, w.x), dot4I8Packed(a, w.y), dot4I8Packed(a, w.z), dot4I8Packed(a, w.w));
}
