use std::path::Path;

use meshwright::Model;
use meshwright::model::Primitive;

use crate::{SAMPLES_DIRECTORY, character, write_samples};

/// `sin` differs in its last bit between platforms, which can change a value rounded to four decimals.
const TOLERANCE: f32 = 0.001;

#[track_caller]
fn assert_close(stored_values: &[f32], generated_values: &[f32], label: &str) {
    let is_close =
        stored_values.iter().zip(generated_values).all(|(a, b)| (a - b).abs() <= TOLERANCE);
    assert!(
        is_close && stored_values.len() == generated_values.len(),
        "{label} is out of date; run the generator"
    );
}

/// Returns every attribute of every face corner, so that the order of vertices does not matter.
fn list_corner_attributes(primitive: &Primitive) -> Vec<f32> {
    let unindexed_primitive = primitive.with_vertices(&primitive.indices, Default::default());
    let mut attribute_values =
        [unindexed_primitive.positions.as_flattened(), unindexed_primitive.normals.as_flattened()]
            .concat();
    attribute_values
        .extend(unindexed_primitive.uvs.iter().flat_map(|uv_set| uv_set.as_flattened()));
    attribute_values.extend(
        unindexed_primitive.targets.iter().flat_map(|target| target.positions.as_flattened()),
    );
    for influence_set in &unindexed_primitive.influences {
        let influences =
            influence_set.joints.as_flattened().iter().zip(influence_set.weights.as_flattened());
        attribute_values.extend(influences.map(|(&joint, weight)| f32::from(joint + 1) * weight));
    }
    attribute_values
}

/// Flattens `model` into labelled lists of numbers.
fn flatten_model(model: &Model) -> Vec<(String, Vec<f32>)> {
    let mut labelled_values = Vec::new();
    for (node, world_matrix) in model.nodes.iter().zip(model.world_matrices()) {
        labelled_values
            .push((format!("node {}", node.name), world_matrix.map(|value| value as f32).to_vec()));
    }
    for (node_index, primitive) in model.primitives() {
        let label = format!("mesh {} in {:?}", model.nodes[node_index].name, primitive.material);
        labelled_values.push((label, list_corner_attributes(primitive)));
    }
    for material in &model.materials {
        let mut material_values =
            [&material.base_color[..], &material.emissive, &[material.roughness]].concat();
        for texture in material.textures() {
            let pixels = texture.image.decode().unwrap().rgba;
            let sum_green =
                |row: &[[u8; 4]]| row.iter().map(|pixel| f32::from(pixel[1])).sum::<f32>();
            material_values.extend(pixels.chunks(256).map(|row| sum_green(row) / 65536.0));
        }
        labelled_values.push((format!("material {}", material.name), material_values));
    }
    for skin in &model.skins {
        labelled_values.push((format!("skin {:?}", skin.joints), skin.inverse_binds.concat()));
    }
    for clip in &model.clips {
        for channel in &clip.channels {
            let label = format!("clip {} on {}", clip.name, channel.node);
            labelled_values.push((label, [&channel.times[..], &channel.values].concat()));
        }
    }
    labelled_values
}

#[test]
fn stored_samples_match_generator_output() {
    let directory = tempfile::tempdir().unwrap();
    for relative_path in write_samples(directory.path()).unwrap() {
        let stored_model =
            meshwright::load(Path::new(SAMPLES_DIRECTORY).join(relative_path)).unwrap();
        assert!(stored_model.warnings.is_empty(), "{relative_path}: {:?}", stored_model.warnings);
        let (stored_entries, generated_entries) = (
            flatten_model(&stored_model),
            flatten_model(&meshwright::load(directory.path().join(relative_path)).unwrap()),
        );
        assert_eq!(
            stored_entries.len(),
            generated_entries.len(),
            "{relative_path} is out of date; run the generator"
        );
        for ((label, stored_values), (generated_label, generated_values)) in
            stored_entries.iter().zip(&generated_entries)
        {
            assert_eq!(label, generated_label);
            assert_close(stored_values, generated_values, &format!("{relative_path}: {label}"));
        }
    }
}

#[test]
fn clips_are_continuous_at_the_loop_boundary() {
    for clip in character::create_skeleton().clips {
        for channel in &clip.channels {
            let keyframes: Vec<_> =
                channel.values.chunks(channel.values.len() / channel.times.len()).collect();
            let compute_max_delta = |pair: &[&[f32]]| {
                pair[0].iter().zip(pair[1]).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
            };
            let keyframe_deltas: Vec<_> = keyframes.windows(2).map(compute_max_delta).collect();
            let (last_delta, earlier_deltas) = keyframe_deltas.split_last().unwrap();
            let max_earlier_delta = earlier_deltas.iter().copied().fold(0.0, f32::max);
            assert_eq!(keyframes.first(), keyframes.last());
            assert!(
                *last_delta <= 1.5 * max_earlier_delta + 1e-6,
                "clip {} is discontinuous at node {}",
                clip.name,
                channel.node
            );
        }
    }
}
