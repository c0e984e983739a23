//! Validation of skins and vertex weights.

use std::borrow::Cow;

use foldhash::HashMap;

use super::{check_index, create_element_error};
use crate::model::reduce::are_all_finite;
use crate::model::{Influences, Mesh, Model, Skin};
use crate::{Result, WarningKind, Warnings};

pub fn validate_skins(model: &mut Cow<Model>, warnings: &mut Warnings) -> Result<()> {
    for index in 0..model.skins.len() {
        let skin = &model.skins[index];
        check_skin(skin, model.nodes.len())
            .map_err(|problem| create_element_error("skin", index, &skin.name, problem))?;
        if skin.inverse_binds.iter().any(|&matrix| matrix != reset_last_row(matrix)) {
            let matrices =
                skin.inverse_binds.iter().map(|&matrix| reset_last_row(matrix)).collect();
            model.to_mut().skins[index].inverse_binds = matrices;
        }
    }
    let mut max_joint_by_mesh = HashMap::default();
    for index in 0..model.nodes.len() {
        let node = &model.nodes[index];
        let Some(skin) = node.skin else { continue };
        let max_joint = node.mesh.and_then(|mesh| {
            *max_joint_by_mesh.entry(mesh).or_insert_with(|| find_max_joint(&model.meshes[mesh]))
        });
        let (Some(mesh), Some(_)) = (node.mesh, max_joint) else {
            model.to_mut().nodes[index].skin = None;
            continue;
        };
        check_index("joint", max_joint, model.skins[skin].joints.len()).map_err(|problem| {
            create_element_error("node", index, &node.name, format!("has a weight that {problem}"))
        })?;
        if model.meshes[mesh].primitives.iter().any(|primitive| primitive.influences.is_empty()) {
            bind_to_first_joint(&mut model.to_mut().meshes[mesh]);
            warnings.add(WarningKind::BadSkin, UNWEIGHTED_MESSAGE);
        }
    }
    Ok(())
}

const UNWEIGHTED_MESSAGE: &str =
    "skinned vertices have no weight; they are bound to the skin's first joint";

fn check_skin(skin: &Skin, node_count: usize) -> Result<(), String> {
    check_index("node", skin.joints.iter().max().copied(), node_count)?;
    let (joint_count, matrix_count) = (skin.joints.len(), skin.inverse_binds.len());
    if joint_count == 0 || joint_count != matrix_count {
        return Err(format!("has {joint_count} joints and {matrix_count} inverse bind matrices"));
    }
    if !are_all_finite(skin.inverse_binds.as_flattened()) {
        return Err("has an inverse bind matrix that is NaN or infinite".into());
    }
    Ok(())
}

fn reset_last_row(mut matrix: [f32; 16]) -> [f32; 16] {
    [matrix[3], matrix[7], matrix[11], matrix[15]] = [0.0, 0.0, 0.0, 1.0];
    matrix
}

fn find_max_joint(mesh: &Mesh) -> Option<usize> {
    let influence_sets = mesh.primitives.iter().flat_map(|primitive| &primitive.influences);
    influence_sets
        .map(|set| set.joints.as_flattened().iter().copied().fold(0, u16::max).into())
        .max()
}

fn bind_to_first_joint(mesh: &mut Mesh) {
    for primitive in mesh.primitives.iter_mut().filter(|primitive| primitive.influences.is_empty())
    {
        let vertex_count = primitive.positions.len();
        primitive.influences.push(Influences {
            joints: vec![[0; 4]; vertex_count].into(),
            weights: vec![[1.0, 0.0, 0.0, 0.0]; vertex_count].into(),
        });
    }
}

/// Whether one vertex's weights sum to 1 within glTF's tolerance, no joint is repeated, and every
/// joint with zero weight is 0.
#[inline]
fn are_weights_valid(joints: &[u16], weights: &[f32]) -> bool {
    let (mut total_weight, mut tolerance, mut is_valid) = (0.0, 0.0, true);
    for (slot, (&joint, &weight)) in joints.iter().zip(weights).enumerate() {
        total_weight += weight;
        tolerance += if weight > 0.0 { 1.9e-7 } else { 0.0 };
        is_valid &= (weight > 0.0) | ((weight == 0.0) & (joint == 0));
        for earlier_slot in 0..slot {
            is_valid &=
                (joints[earlier_slot] != joint) | (weights[earlier_slot] == 0.0) | (weight == 0.0);
        }
    }
    is_valid & ((total_weight - 1.0).abs() <= tolerance)
}

/// Returns the repaired sets, or `None` if every vertex is valid.
pub fn repair_influences(
    influence_sets: &[Influences],
    warnings: &mut Warnings,
) -> Option<Vec<Influences>> {
    if let [set] = influence_sets
        && set
            .joints
            .iter()
            .zip(set.weights.iter())
            .all(|(joints, weights)| are_weights_valid(joints, weights))
    {
        return None;
    }
    let vertex_count = influence_sets.first()?.joints.len();
    let mut set_copies: Vec<_> =
        influence_sets.iter().map(|set| (set.joints.to_vec(), set.weights.to_vec())).collect();
    let (mut joints, mut weights) =
        (vec![[0; 4]; influence_sets.len()], vec![[0.0; 4]; influence_sets.len()]);
    let (mut is_changed, mut unweighted_count) = (false, 0);
    for vertex in 0..vertex_count {
        for (set_index, (set_joints, set_weights)) in set_copies.iter().enumerate() {
            (joints[set_index], weights[set_index]) = (set_joints[vertex], set_weights[vertex]);
        }
        if are_weights_valid(joints.as_flattened(), weights.as_flattened()) {
            continue;
        }
        is_changed = true;
        unweighted_count +=
            u64::from(!normalize_weights(joints.as_flattened_mut(), weights.as_flattened_mut()));
        for (set_index, (set_joints, set_weights)) in set_copies.iter_mut().enumerate() {
            (set_joints[vertex], set_weights[vertex]) = (joints[set_index], weights[set_index]);
        }
    }
    if unweighted_count > 0 {
        warnings.add_counted(WarningKind::BadSkin, UNWEIGHTED_MESSAGE, unweighted_count, None);
    }
    let repaired_sets = set_copies
        .into_iter()
        .map(|(joints, weights)| Influences { joints: joints.into(), weights: weights.into() });
    is_changed.then(|| repaired_sets.collect())
}

/// Makes one vertex's weights valid. Returns whether it had any positive weight.
fn normalize_weights(joints: &mut [u16], weights: &mut [f32]) -> bool {
    for slot in 0..joints.len() {
        let weight = std::mem::take(&mut weights[slot]);
        if weight > 0.0 && weight < 1e30 {
            let first_slot = (0..slot).find(|&earlier_slot| {
                joints[earlier_slot] == joints[slot] && weights[earlier_slot] > 0.0
            });
            weights[first_slot.unwrap_or(slot)] += weight;
        }
    }
    let total_weight: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
    for (joint, weight) in joints.iter_mut().zip(&mut *weights) {
        *weight = if total_weight > 0.0 { (f64::from(*weight) / total_weight) as f32 } else { 0.0 };
        *joint = if *weight > 0.0 { *joint } else { 0 };
    }
    if total_weight == 0.0 {
        weights[0] = 1.0;
    }
    total_weight > 0.0
}
