//! Small files that would decode to too much data.

use meshwright::ErrorKind;
use meshwright::model::{Image, ImageFormat};
use serde_json::{Value, json};

use crate::fixtures::*;

#[track_caller]
fn assert_too_large(document: impl ToString, expected_cause: &str) {
    let error = load_bytes(document.to_string()).unwrap_err();
    assert!(error.kind == ErrorKind::TooLarge && error.message.contains(expected_cause), "{error}");
}

/// A file with `instance_count` instances of `primitive_count` primitives of `point_count` points.
/// Its accessors have no data.
fn create_instanced_gltf(
    primitive_count: usize,
    point_count: usize,
    instance_count: usize,
) -> Value {
    let create_zero_accessor =
        |count| json!({"type": "VEC3", "componentType": 5126, "count": count});
    let instancing_extension =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}});
    json!({
        "asset": {"version": "2.0"},
        "accessors": [create_zero_accessor(point_count), create_zero_accessor(instance_count)],
        "meshes": [{"primitives": vec![json!({"attributes": {"POSITION": 0}, "mode": 0}); primitive_count]}],
        "nodes": [{"mesh": 0, "extensions": instancing_extension}],
    })
}

#[test]
fn products_of_counts_are_limited() {
    assert_eq!(
        load_bytes(create_instanced_gltf(2, 30, 500).to_string()).unwrap().counts().points,
        30_000
    );
    assert_too_large(create_instanced_gltf(1, 1 << 40, 1), "decode to more than the limit");
    assert_too_large(
        create_instanced_gltf(1, 70_000, 70_000),
        "4900000000 vertices, over the limit",
    );
    assert_too_large(create_instanced_gltf(100, 1, 50_000), "5000000 primitives, over the limit");
}

#[test]
fn json_object_count_and_depth_are_limited() {
    let create_document = |nodes_json: String| {
        format!(r#"{{"asset": {{"version": "2.0"}}, "nodes": [{nodes_json}]}}"#)
    };
    assert_too_large(create_document("{},".repeat(1 << 24) + "{}"), "limit of 16777216 objects");
    let error = load_bytes(create_document(r#"{"extras":"#.repeat(100_000))).unwrap_err();
    assert!(error.message.contains("recursion limit"), "{error}");
}

#[test]
fn joint_count_is_limited_to_16_bits() {
    let mut document = encode_gltf(&create_model(create_square()));
    document["skins"] = json!([{"joints": vec![0; 65_537]}]);
    assert_too_large(document, "limit of 65,536 joints");
}

#[test]
fn transformed_coordinates_are_limited() {
    let mut document = encode_gltf(&create_model(create_square()));
    for nodes in [
        json!([{"mesh": 0, "translation": [0, -1e38, 0]}]),
        json!([{"children": [1], "scale": [1e300, 1, 1]}, {"mesh": 0, "scale": [1e300, 1, 1]}]),
    ] {
        document["nodes"] = nodes;
        assert_too_large(&document, "past 10^37");
    }
}

#[test]
fn oversized_image_is_rejected_from_its_header() {
    let get_error_message = |side_length: u16| {
        let [low_byte, high_byte] = side_length.to_le_bytes();
        let header = vec![
            0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, low_byte, high_byte, low_byte, high_byte, 32, 8,
        ];
        let image = Image { name: "a".into(), format: ImageFormat::Tga, bytes: header.into() };
        image.decode().unwrap_err().message
    };
    assert!(get_error_message(60_000).contains("over the limit of 268435456"));
    assert!(get_error_message(16_384).contains("18 bytes cannot encode 16384 × 16384 pixels"));
}
