//! Serializes a vector of plain numbers as one run of little-endian bytes.

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serializer};

const _: () = assert!(cfg!(target_endian = "little"));

pub fn serialize<T: Pod, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(values))
}

pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    <&[u8]>::deserialize(deserializer).map(bytemuck::pod_collect_to_vec)
}
