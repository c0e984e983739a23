//! Evaluates a model at a time of its first clip, by the rules of glTF.

use glam::{DMat4, DQuat, DVec3, Mat4, Vec3};
use meshwright::Model;
use meshwright::model::{Channel, Property};

fn sample_channel(channel: &Channel, time: f64) -> Vec<f64> {
    let (times, component_count) = (&channel.times, channel.values.len() / channel.times.len());
    let next_key_index = times.partition_point(|&key_time| key_time <= time as f32);
    let key_indices = [next_key_index.max(1) - 1, next_key_index.min(times.len() - 1)];
    let [start_time, end_time] = key_indices.map(|key_index| f64::from(times[key_index]));
    let interpolation_factor = if end_time > start_time {
        ((time - start_time) / (end_time - start_time)).clamp(0.0, 1.0)
    } else {
        0.0
    };
    let [start_value, end_value]: [Vec<f64>; 2] = key_indices.map(|key_index| {
        channel.values[key_index * component_count..][..component_count]
            .iter()
            .map(|&value| value.into())
            .collect()
    });
    if channel.property == Property::Rotation {
        let rotation = DQuat::from_slice(&start_value)
            .slerp(DQuat::from_slice(&end_value), interpolation_factor);
        return rotation.normalize().to_array().into();
    }
    start_value
        .iter()
        .zip(end_value)
        .map(|(start_value, end_value)| {
            start_value + (end_value - start_value) * interpolation_factor
        })
        .collect()
}

/// For each node with a mesh, the world position of each index of its primitives. With no `time`,
/// the pose is the rest pose.
pub fn compute_corners_by_node(model: &Model, time: Option<f64>) -> Vec<(usize, Vec<DVec3>)> {
    let mut model = model.clone();
    let mut weights_by_node = vec![None; model.nodes.len()];
    for channel in time.iter().flat_map(|_| &model.clips[0].channels) {
        let value = sample_channel(channel, time.unwrap());
        let transform = &mut model.nodes[channel.node].transform;
        match channel.property {
            Property::Translation => transform.translation.copy_from_slice(&value),
            Property::Rotation => transform.rotation.copy_from_slice(&value),
            Property::Scale => transform.scale.copy_from_slice(&value),
            Property::MorphWeights => weights_by_node[channel.node] = Some(value),
        }
    }
    let world_matrices: Vec<DMat4> =
        model.world_matrices().iter().map(DMat4::from_cols_array).collect();
    let mut corners_by_node = Vec::new();
    for (node_index, node) in model.nodes.iter().enumerate() {
        let Some(mesh) = node.mesh.map(|mesh| &model.meshes[mesh]) else { continue };
        let mut corners = Vec::new();
        for primitive in &mesh.primitives {
            let mut positions = primitive.positions.to_vec();
            for (index, target) in primitive.targets.iter().enumerate() {
                let animated_weight =
                    weights_by_node[node_index].as_ref().map(|weights| weights[index] as f32);
                target.positions.add_scaled_to(
                    &mut positions,
                    animated_weight.unwrap_or(mesh.morphs[index].weight),
                );
            }
            corners.extend(primitive.indices.iter().map(|&vertex| {
                let (vertex, skin) = (vertex as usize, node.skin.map(|skin| &model.skins[skin]));
                let position = Vec3::from(positions[vertex]).as_dvec3();
                let Some(skin) = skin else {
                    return world_matrices[node_index].transform_point3(position);
                };
                let influences = (primitive.influences.iter()).flat_map(|influence_set| {
                    influence_set.joints[vertex]
                        .map(usize::from)
                        .into_iter()
                        .zip(influence_set.weights[vertex])
                });
                let weighted_positions = influences.map(|(joint, weight)| {
                    let inverse_bind = Mat4::from_cols_array(&skin.inverse_binds[joint]).as_dmat4();
                    (world_matrices[skin.joints[joint]] * inverse_bind).transform_point3(position)
                        * f64::from(weight)
                });
                weighted_positions.sum()
            }));
        }
        corners_by_node.push((node_index, corners));
    }
    corners_by_node
}

/// The world position of index `corner` of the first mesh node.
pub fn compute_corner_position(model: &Model, time: Option<f64>, corner: usize) -> DVec3 {
    compute_corners_by_node(model, time)[0].1[corner]
}

#[track_caller]
pub fn assert_near(actual: DVec3, expected: [f64; 3]) {
    assert!(actual.distance(expected.into()) < 1e-4, "{actual} differs from {expected:?}");
}
