//! Loading a truncated or corrupt file returns an error or a valid model.

use meshwright::{ErrorKind, Model};
use serde_json::{Value, json};

use crate::fixtures::*;

fn list_glb_files() -> [Vec<u8>; 3] {
    let (meshopt_glb, draco_glb) =
        (include_bytes!("data/square-meshopt.glb"), include_bytes!("data/square-draco.glb"));
    [encode_glb(&create_character()).0, meshopt_glb.to_vec(), draco_glb.to_vec()]
}

/// Checks the invariants that consumers rely on, independently of the library's validation.
fn assert_valid(model: &Model) {
    for (index, node) in model.nodes.iter().enumerate() {
        assert!(node.parent.is_none_or(|parent| parent < index));
        assert!(node.mesh.is_none_or(|mesh| mesh < model.meshes.len()));
        assert!(node.skin.is_none_or(|skin| skin < model.skins.len()));
    }
    for (node, primitive) in model.primitives() {
        let vertex_count = primitive.positions.len();
        assert!(primitive.indices.iter().all(|&index| (index as usize) < vertex_count));
        assert!(primitive.positions.as_flattened().iter().all(|value| value.is_finite()));
        assert!([0, vertex_count].contains(&primitive.normals.len()));
        assert!(primitive.material.is_none_or(|material| material < model.materials.len()));
        if let Some(skin) = model.nodes[node].skin {
            let mut joints = primitive.influences.iter().flat_map(|set| set.joints.as_flattened());
            assert!(joints.all(|&joint| usize::from(joint) < model.skins[skin].joints.len()));
        }
    }
    for channel in model.clips.iter().flat_map(|clip| &clip.channels) {
        assert!(channel.node < model.nodes.len());
        assert!(channel.times.is_sorted_by(|earlier_time, later_time| earlier_time < later_time));
    }
}

/// Returns whether `bytes` load. If they do, the model must be valid and keep its triangle count in
/// a round trip.
fn try_load_and_verify(bytes: &[u8]) -> bool {
    match load_bytes(bytes) {
        Ok(model) => {
            assert_valid(&model);
            assert_eq!(
                load_bytes(encode_glb(&model).0).unwrap().counts().triangles,
                model.counts().triangles
            );
            true
        }
        Err(error) => {
            assert_ne!(error.kind, ErrorKind::InvalidOption, "{error}");
            false
        }
    }
}

/// The JSON pointer of each number in `value`, which is at `pointer`.
fn list_number_pointers(value: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Number(_) => return vec![pointer.to_owned()],
        Value::Array(elements) => {
            (0..).map(|index: usize| index.to_string()).zip(elements).collect()
        }
        Value::Object(properties) => properties.keys().cloned().zip(properties.values()).collect(),
        _ => Vec::new(),
    };
    let list_child_pointers =
        |(key, child)| list_number_pointers(child, &format!("{pointer}/{key}"));
    children.into_iter().flat_map(list_child_pointers).collect()
}

fn replace_number(document: &Value, pointer: &str, number: &Value) -> Vec<u8> {
    let mut mutated_document = document.clone();
    *mutated_document.pointer_mut(pointer).unwrap() = number.clone();
    mutated_document.to_string().into()
}

#[test]
fn truncated_gltf_file_is_an_error() {
    let text = encode_gltf(&create_character()).to_string();
    for file_bytes in list_glb_files().into_iter().chain([text.into()]) {
        assert!((0..file_bytes.len()).all(|length| load_bytes(&file_bytes[..length]).is_err()));
    }
}

#[test]
fn truncated_fbx_file_is_an_error() {
    let accepted_lengths: Vec<_> = (0..FBX_TEXT.trim_end().len())
        .filter(|&length| load_bytes(&FBX_TEXT.as_bytes()[..length]).is_ok())
        .collect();
    assert!(accepted_lengths.is_empty(), "prefixes of {accepted_lengths:?} bytes load");
}

#[test]
fn mutated_bytes_produce_an_error_or_a_valid_model() {
    let mut rng = fastrand::Rng::with_seed(1);
    for file_bytes in list_glb_files().into_iter().chain([FBX_TEXT.into()]) {
        let accepted_mutations = (0..1500).filter(|_| {
            let mut file_bytes = file_bytes.clone();
            for _ in 0..rng.usize(1..3) {
                let offset = rng.usize(..file_bytes.len());
                file_bytes[offset] = if file_bytes[offset].is_ascii_digit() {
                    rng.u8(b'0'..=b'9')
                } else {
                    rng.u8(..)
                };
            }
            try_load_and_verify(&file_bytes)
        });
        assert!((1..1500).contains(&accepted_mutations.count()));
    }
}

#[test]
fn mutated_json_numbers_produce_an_error_or_a_valid_model() {
    let document = encode_gltf(&create_character());
    let integers = [0, 1, 2, 3, 5, 5120, 5123, 5125, 1 << 32, u64::MAX].map(Value::from);
    let mut outcome_counts = [0; 2];
    for pointer in list_number_pointers(&document, "") {
        for number in integers.iter().chain(&[json!(-1), json!(1e300)]) {
            let is_accepted = try_load_and_verify(&replace_number(&document, &pointer, number));
            outcome_counts[usize::from(is_accepted)] += 1;
        }
    }
    assert!(outcome_counts.iter().all(|&count| count > 100), "{outcome_counts:?}");
}

#[test]
fn out_of_range_reference_or_length_is_an_error() {
    const CHECKED_KEYS: [&str; 23] = [
        "attributes",
        "buffer",
        "bufferView",
        "byteLength",
        "byteOffset",
        "children",
        "componentType",
        "count",
        "index",
        "indices",
        "input",
        "inverseBindMatrices",
        "joints",
        "material",
        "mesh",
        "node",
        "output",
        "sampler",
        "scene",
        "scenes",
        "skin",
        "source",
        "targets",
    ];
    let document = encode_gltf(&create_character());
    let mut pointers = list_number_pointers(&document, "");
    // A buffer's length is that of its data, and an extension with an invalid index is only
    // omitted.
    pointers
        .retain(|pointer| !pointer.starts_with("/buffers") && !pointer.contains("/extensions/"));
    pointers.retain(|pointer| pointer.split('/').any(|key| CHECKED_KEYS.contains(&key)));
    assert!(pointers.len() > 100, "{}", pointers.len());
    for pointer in pointers {
        for number in [json!(1_u64 << 32), json!(u64::MAX), json!(-1)] {
            let result = load_bytes(replace_number(&document, &pointer, &number));
            assert!(result.is_err(), "{pointer} = {number} loads");
        }
    }
}
