//! Orders the files of parts so that the first is the best source of the skeleton.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashSet;

use super::file_table::FileId;
use crate::Model;
use crate::animation::Skeleton;
use crate::animation::bind::Fit;
use crate::avatar::Manifest;
use crate::geometry::primitive::mark_weighted_joints;

/// The maximum number of top-ranked files that are compared with all other files.
const MAX_CANDIDATE_COUNT: usize = 8;

/// The fraction of a model's joints that must match for it to share another model's rig.
const MIN_SHARED_RIG_FRACTION: f64 = 0.5;

/// Sorts the models of a directory or an archive: skinned models first, then those with clips, then
/// by joint count. A model whose rig no other model shares does not come first.
pub fn sort_members(members: &mut [(FileId, &Model)]) {
    members.sort_by_cached_key(|(_, model)| {
        let joint_count = model.skins.iter().map(|skin| skin.joints.len()).max();
        let has_clips = !model.clips.is_empty();
        Reverse((joint_count.is_some(), has_clips, count_weighted_joints(model), joint_count))
    });
    let skinned_members = &members[..members.partition_point(|(_, model)| !model.skins.is_empty())];
    // Of two different rigs, neither is the outlier.
    if skinned_members.len() < 3 {
        return;
    }
    let first_shared_rig_index =
        skinned_members.iter().take(MAX_CANDIDATE_COUNT).position(|&(file, model)| {
            let Some(skeleton) = build_skeleton(model) else { return false };
            skinned_members.iter().any(|&(other_file, other_model)| {
                other_file != file
                    && compute_matched_fraction(other_model, &skeleton) >= MIN_SHARED_RIG_FRACTION
            })
        });
    members[..=first_shared_rig_index.unwrap_or(0)].rotate_right(1);
}

/// The first skinned file of `parts`, if only static props precede it. `is_movable` is false for a
/// file whose index must not change.
///
/// A static prop has no clips, and no bone that `manifest` or a skinned model refers to.
pub fn find_promoted_file(
    parts: &[(FileId, &Model)],
    manifest: &Manifest,
    is_movable: impl Fn(FileId) -> bool,
) -> Option<FileId> {
    let skinned_index = parts.iter().position(|(_, model)| !model.skins.is_empty())?;
    let has_referenced_bone = |model: &Model| {
        let Some(skeleton) = build_skeleton(model) else { return false };
        let sockets = manifest.parts.iter().filter_map(|entry| entry.socket.as_ref());
        let mut bone_names = sockets.chain(manifest.aliases.values());
        // A flat list of meshes is not a rig, even if they are named like bones.
        let has_hierarchy = model
            .nodes
            .iter()
            .any(|node| node.parent.is_some_and(|parent| !model.nodes[parent].name.is_empty()));
        let mut skinned_parts = parts.iter().filter(|(_, part)| !part.skins.is_empty());
        bone_names.any(|name| !skeleton.find_candidates(name).is_empty())
            || has_hierarchy
                && skinned_parts.any(|(_, part)| compute_matched_fraction(part, &skeleton) > 0.0)
    };
    let is_static_prop = |model: &Model| {
        !model.meshes.is_empty() && model.clips.is_empty() && !has_referenced_bone(model)
    };
    let (skinned_file, _) = parts[skinned_index];
    let mut preceding_parts = parts[..skinned_index].iter();
    preceding_parts
        .all(|&(file, model)| is_movable(file) && is_static_prop(model))
        .then_some(skinned_file)
}

fn build_skeleton(model: &Model) -> Option<Arc<Skeleton>> {
    Skeleton::new(&model.nodes, &model.skins).ok().map(Arc::new)
}

/// The fraction of the joints of `model` that match a bone of `target_skeleton`.
fn compute_matched_fraction(model: &Model, target_skeleton: &Arc<Skeleton>) -> f64 {
    let Some(skeleton) = build_skeleton(model) else { return 0.0 };
    let fit = Fit::new(skeleton, target_skeleton.clone());
    let joints = HashSet::from_iter(model.skins.iter().flat_map(|skin| &skin.joints));
    let matched_count =
        joints.iter().filter(|&&&joint| fit.get_target_bone(joint).is_some()).count();
    matched_count as f64 / joints.len().max(1) as f64
}

/// The number of joints that have vertex weights. An accessory's skin may list every joint of the
/// body as well as its own, so the length of the list is no measure of coverage.
fn count_weighted_joints(model: &Model) -> usize {
    let skinned_meshes = model.nodes.iter().filter_map(|node| node.mesh.zip(node.skin));
    let weighted_joints = skinned_meshes.flat_map(|(mesh, skin)| {
        let joints = &model.skins[skin].joints;
        let has_weights = mark_weighted_joints(&model.meshes[mesh], joints.len());
        joints.iter().zip(has_weights).filter_map(|(joint, has_weight)| has_weight.then_some(joint))
    });
    HashSet::from_iter(weighted_joints).len()
}
