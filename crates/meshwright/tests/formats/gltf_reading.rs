use meshwright::files::{MemoryFiles, NoFiles};
use meshwright::model::*;
use meshwright::{ErrorKind, Loader, WarningKind};
use serde_json::{Value, json};

use crate::fixtures::*;

pub fn load_json(json: &Value) -> Model {
    load_bytes(json.to_string()).unwrap()
}

pub fn edit_square_gltf(edit: impl FnOnce(&mut Value)) -> Value {
    let mut json = encode_gltf(&create_model(create_square()));
    edit(&mut json);
    json
}

pub fn append_element(json_array: &mut Value, element: Value) -> usize {
    let json_array = json_array.as_array_mut().unwrap();
    json_array.push(element);
    json_array.len() - 1
}

pub fn add_view(json: &mut Value, bytes: &[u8], stride: usize) -> usize {
    let uri = format!("data:;base64,{}", encode_base64(bytes));
    let buffer_index =
        append_element(&mut json["buffers"], json!({ "byteLength": bytes.len(), "uri": uri }));
    append_element(
        &mut json["bufferViews"],
        json!({ "buffer": buffer_index, "byteLength": bytes.len(), "byteStride": stride }),
    )
}

fn set_attribute(json: &mut Value, name: &str, accessor: Value) {
    json["meshes"][0]["primitives"][0]["attributes"][name] =
        append_element(&mut json["accessors"], accessor).into();
}

#[test]
fn glb_is_read_without_copying_its_arrays() {
    let bytes = encode_glb(&create_model(create_square())).0;
    let model = load_bytes(&bytes).unwrap();
    assert_eq!(
        get_first_primitive(&model).positions.as_ptr_range().end,
        get_first_primitive(&model).normals.as_ptr()
    );
}

#[test]
fn bom_whitespace_and_utf_16_are_accepted() {
    let text = format!("\u{feff}\r\n  {:#}\r\n", edit_square_gltf(|_| {}));
    let utf_16_bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf_16_bytes] {
        assert_eq!(*get_first_primitive(&load_bytes(bytes).unwrap()), create_square());
    }
}

#[test]
fn external_resources_are_resolved_by_percent_decoded_name() {
    let bytes = encode_glb(&create_textured_model("a", [9; 4])).0;
    let (mut json, binary_chunk) = split_glb(&bytes);
    json["buffers"][0]["uri"] = "my%20data.bin".into();
    json["images"][0] = json!({ "uri": "50%25.png" });
    let load_with_files = |files: &MemoryFiles| {
        Loader::new().load_bytes("a.gltf", json.to_string().as_bytes(), files)
    };

    let mut files = MemoryFiles::default();
    assert!(
        load_with_files(&files)
            .unwrap_err()
            .message
            .starts_with("buffer `my data.bin` was not found")
    );
    files.insert("my data.bin", binary_chunk);
    assert_eq!(load_with_files(&files).unwrap().warnings.count(WarningKind::MissingFile), 1);
    files.insert("50%.png", create_texture("", [9; 4]).image.bytes.to_vec());
    assert_eq!(load_with_files(&files).unwrap().materials[0].textures().count(), 1);
}

#[test]
fn quantized_and_interleaved_attributes_become_floats() {
    let model = load_json(&edit_square_gltf(|json| {
        let view_index = add_view(json, &[0, 128, 0, 0, 255, 0, 51, 0].repeat(4), 8);
        let create_accessor = |component_type, offset| json!({ "bufferView": view_index, "byteOffset": offset, "componentType": component_type, "normalized": true, "count": 4, "type": "VEC3" });
        set_attribute(json, "NORMAL", create_accessor(5120, 0));
        set_attribute(json, "COLOR_0", create_accessor(5121, 4));
    }));
    assert_eq!(*get_first_primitive(&model).normals, [[0.0, -1.0, 0.0]; 4]);
    assert_eq!(*get_first_primitive(&model).colors, [[1.0, 0.0, 0.2, 1.0]; 4]);
}

#[test]
fn very_short_and_very_long_normals_keep_their_direction() {
    for length in [3e-23, 1e-40, 1e30] {
        let model = load_json(&edit_square_gltf(|json| {
            let view_index = add_view(json, bytemuck::cast_slice(&[[length, 0.0, 0f32]; 4]), 12);
            let normal_accessor = json!({"bufferView": view_index, "componentType": 5126, "type": "VEC3", "count": 4});
            set_attribute(json, "NORMAL", normal_accessor);
        }));
        assert_eq!(*get_first_primitive(&model).normals, [[1.0, 0.0, 0.0]; 4]);
    }
}

#[test]
fn sparse_accessor_replaces_its_listed_elements() {
    let model = load_json(&edit_square_gltf(|json| {
        let indices = json!({ "bufferView": add_view(json, &[2], 0), "componentType": 5121 });
        let values =
            json!({ "bufferView": add_view(json, bytemuck::bytes_of(&[7.0_f32, 8.0]), 0) });
        let sparse_storage = json!({ "count": 1, "indices": indices, "values": values });
        set_attribute(
            json,
            "TEXCOORD_0",
            json!({ "componentType": 5126, "count": 4, "type": "VEC2", "sparse": sparse_storage }),
        );
    }));
    assert_eq!(*get_first_primitive(&model).uvs[0], [[0.0; 2], [0.0; 2], [7.0, 8.0], [0.0; 2]]);
}

#[test]
fn strips_loops_and_fans_become_lists() {
    let indices_by_mode: [(u32, &[u32]); 4] = [
        (2, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (3, &[0, 1, 1, 2, 2, 3]),
        (5, &[0, 1, 2, 1, 3, 2]),
        (6, &[1, 2, 0, 2, 3, 0]),
    ];
    for (mode, expected_indices) in indices_by_mode {
        let primitive = json!({ "attributes": { "POSITION": 0 }, "mode": mode });
        let model =
            load_json(&edit_square_gltf(|json| json["meshes"][0]["primitives"][0] = primitive));
        assert_eq!(*get_first_primitive(&model).indices, *expected_indices);
        let material = &model.materials[get_first_primitive(&model).material.unwrap()];
        assert_eq!(
            (material.metallic, material.double_sided),
            (1.0, false),
            "glTF's default material"
        );
    }
}

#[test]
fn unused_vertices_are_dropped() {
    let model = load_json(&encode_gltf(&create_model(Primitive {
        topology: Topology::Lines,
        indices: vec![3, 2].into(),
        ..create_square()
    })));
    assert_eq!(
        (&*get_first_primitive(&model).indices, model.file_bounds.min),
        (&[1, 0][..], [0.0, 1.0, 0.0])
    );
}

#[test]
fn nodes_of_the_main_scene_are_ordered_parents_first() {
    let model = load_json(&edit_square_gltf(|json| {
        json["nodes"] = json!([{ "name": "child", "mesh": 0 }, { "name": "elsewhere", "mesh": 0 }, { "name": "root", "children": [0] }]);
        json["scenes"] = json!([{ "nodes": [2] }, { "nodes": [1] }]);
    }));
    let nodes: Vec<_> = model.nodes.iter().map(|node| (&*node.name, node.parent)).collect();
    assert_eq!(nodes, [("root", None), ("child", Some(0))]);
    // One for the other scene, and one for its mesh.
    assert_eq!(model.warnings.count(WarningKind::Ignored), 2);
}

#[test]
fn chain_of_100_000_nodes_loads() {
    let node_chain = (0..100_000).map(|index| {
        if index == 0 { json!({ "mesh": 0 }) } else { json!({ "children": [index - 1] }) }
    });
    let model = load_json(&edit_square_gltf(|json| json["nodes"] = node_chain.collect()));
    assert_eq!(model.nodes[99_999].mesh, Some(0));
}

#[test]
fn mirrored_and_singular_matrices_are_kept() {
    for (x, y, z) in [(1.0, 2.0, -3.0), (0.0, 2.0, 3.0), (1.0, 0.0, 0.0), (0.0, 0.0, 0.0)] {
        let matrix = [0.0, x, 0.0, 0.0, 0.0, 0.0, y, 0.0, z, 0.0, 0.0, 0.0, 4.0, 5.0, 6.0, 1.0];
        let model = load_json(&edit_square_gltf(|json| json["nodes"][0]["matrix"] = json!(matrix)));
        assert_near(&model.world_matrices()[0], &matrix);
    }
}

#[test]
fn node_may_have_its_own_morph_weights_and_instances() {
    let mut json = encode_gltf(&create_character());
    json["nodes"][0]["weights"] = json!([1.0]);
    let model = load_json(&json);
    assert_eq!(model.meshes[model.nodes[0].mesh.unwrap()].morphs[0].weight, 1.0);

    let instancing_extension =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
    let model =
        load_json(&edit_square_gltf(|json| json["nodes"][0]["extensions"] = instancing_extension));
    assert_eq!((model.counts().triangles, model.file_bounds.max), (8, [2.0, 2.0, 0.0]));
}

#[test]
fn bounds_and_placement_use_the_skinned_positions() {
    let loader = Loader::new().scale(2.0).offset([10.0, 0.0, 0.0]).up(UpAxis::Z).recenter(true);
    let transformed_model =
        loader.load_bytes("", &encode_glb(&create_character()).0, &NoFiles).unwrap();
    assert_eq!(
        transformed_model.file_bounds,
        Bounds { min: [0.0, 2.0, 0.5], max: [1.0, 3.0, 0.5] }
    );
    assert_eq!(transformed_model.placement.to_world([0.5, 2.5, 0.5]), [10.0, 0.0, 0.0]);
    assert_eq!(transformed_model.nodes[transformed_model.clips[0].channels[1].node].name, "hips");

    let Bounds { min, max } = load_bytes(encode_glb(&transformed_model).0).unwrap().file_bounds;
    assert_near([min, max].as_flattened(), &[9.0, 0.0, -1.0, 11.0, 0.0, 1.0]);
}

#[test]
fn meshopt_buffer_view_is_decoded() {
    let compressed_glb = include_bytes!("data/square-meshopt.glb");
    let mut corner_keys: Vec<_> = list_corner_positions(&load_bytes(compressed_glb).unwrap())
        .iter()
        .map(|corner| corner.x + 2.0 * corner.y)
        .collect();
    corner_keys.sort_by(f64::total_cmp);
    assert_near(&corner_keys, &[0.0, 0.0, 1.0, 2.0, 3.0, 3.0]);
}

#[test]
fn draco_primitive_is_decoded() {
    let model = load_bytes(include_bytes!("data/square-draco.glb")).unwrap();
    let primitive = get_first_primitive(&model);
    assert_eq!((primitive.element_count(), primitive.positions.len()), (2, 4));
    for (position, uv) in primitive.positions.iter().zip(primitive.uvs[0].iter()) {
        assert_near(position, &[uv[0], 1.0 - uv[1], 0.0]);
    }
}

#[test]
fn error_message_contains_its_cause() {
    let cases = [
        (
            "/nodes/0",
            json!({ "name": "loop", "children": [0] }),
            "node 0 (`loop`) is its own ancestor",
        ),
        ("/nodes/0/mesh", json!(3), "mesh 3 is used, but the file has 1"),
        (
            "/accessors/0/count",
            json!(400),
            "accessor 0 ends at byte 4800, past the end of its buffer view",
        ),
        ("/accessors/1/count", json!(3), "has 4 positions, but an attribute with 3 values"),
        (
            "/accessors/0/type",
            json!("VEC2"),
            "accessor 0 has 2 components in each element, where 3",
        ),
        ("/bufferViews/0/byteLength", json!(u64::MAX), "past the end of buffer 0"),
        ("/asset/version", json!("1.0"), "this is glTF version 1.0"),
        ("", json!({ "slots": [] }), "this is JSON, but not a glTF 2.0 model"),
    ];
    for (pointer, value, expected_cause) in cases {
        let json = edit_square_gltf(|json| *json.pointer_mut(pointer).unwrap() = value);
        let message = load_bytes(json.to_string()).unwrap_err().message;
        assert!(message.contains(expected_cause), "{message}");
    }
}

#[test]
fn unknown_extension_is_rejected_only_if_required() {
    let mut json = edit_square_gltf(|json| json["extensionsUsed"] = json!(["ACME_warp"]));
    assert!(load_json(&json).warnings[0].message.contains("ACME_warp"));
    json["extensionsRequired"] = json!(["ACME_warp"]);
    let error = load_bytes(json.to_string()).unwrap_err();
    assert!(error.kind == ErrorKind::Unsupported && error.message.contains("`ACME_warp`"));
}

#[test]
fn accessor_over_the_decode_budget_is_rejected() {
    let oversized_accessor =
        json!({ "componentType": 5126, "count": 4_000_000_000_u64, "type": "VEC3" });
    let json = edit_square_gltf(|json| json["accessors"][0] = oversized_accessor);
    assert_eq!(load_bytes(json.to_string()).unwrap_err().kind, ErrorKind::TooLarge);
}
