//! Input: compressed data, which is wrapped in a GLB file. It is a Draco stream, or else a meshopt
//! stream after a five-byte header: mode, filter, stride and a 16-bit element count.

#![no_main]

use meshwright::Loader;
use meshwright::files::NoFiles;
use meshwright_fuzz::{check_invariants, create_glb};
use serde_json::{Value, json};

const COMPONENT_TYPE_FLOAT: u32 = 5126;
const COMPONENT_TYPE_UNSIGNED_BYTE: u32 = 5121;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut document, payload) = match bytes {
        [b'D', ..] => (create_draco_document(bytes.len()), bytes),
        &[mode, filter, stride, count_low, count_high, ref payload @ ..] => {
            let element_count = u16::from_le_bytes([count_low, count_high]);
            (create_meshopt_document(mode, filter, stride, element_count, payload.len()), payload)
        }
        _ => return,
    };
    document["asset"] = json!({"version": "2.0"});
    document["buffers"] = json!([{"byteLength": payload.len()}, {}]);
    document["nodes"] = json!([{"mesh": 0}]);
    let glb_bytes = create_glb(document.to_string().as_bytes(), payload);
    if let Ok(model) = Loader::new().load_bytes("model.glb", &glb_bytes, &NoFiles) {
        check_invariants(&model);
    }
});

fn create_draco_document(byte_length: usize) -> Value {
    let extension = json!({"bufferView": 0, "attributes": {"POSITION": byte_length % 2}});
    json!({
        "bufferViews": [{"buffer": 0, "byteLength": byte_length}],
        "accessors": [{"type": "VEC3", "componentType": COMPONENT_TYPE_FLOAT, "count": 10_000}],
        "meshes": [{"primitives": [{
            "attributes": {"POSITION": 0},
            "extensions": {"KHR_draco_mesh_compression": extension},
        }]}],
    })
}

fn create_meshopt_document(
    mode: u8,
    filter: u8,
    stride: u8,
    element_count: u16,
    byte_length: usize,
) -> Value {
    let mode_name = ["ATTRIBUTES", "TRIANGLES", "INDICES"][usize::from(mode % 3)];
    let filter_names = ["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"];
    let filter_name = filter_names[usize::from(filter % 5)];
    let decoded_size = usize::from(element_count) * usize::from(stride);
    let extension = json!({
        "buffer": 0, "byteLength": byte_length,
        "mode": mode_name, "filter": filter_name, "byteStride": stride, "count": element_count,
    });
    json!({
        "bufferViews": [
            {"buffer": 1, "byteLength": decoded_size, "extensions": {"EXT_meshopt_compression": extension}},
        ],
        "accessors": [
            {"bufferView": 0, "type": "VEC3", "componentType": COMPONENT_TYPE_UNSIGNED_BYTE, "count": (decoded_size / 3).min(99)},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0}]}],
    })
}
