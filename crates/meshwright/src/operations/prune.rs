//! Removes unused nodes and unneeded clips.

use foldhash::{HashMap, HashSet};

use super::apply_to_validated;
use crate::geometry::primitive::mark_weighted_joints;
use crate::model::{Influences, Mesh, build_index_remap};
use crate::text::names::NameIndex;
use crate::{Error, ErrorKind, Model, Result};

/// The options of [`prune_nodes`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PruneNodesOptions {
    /// The names of nodes to keep even if they affect no vertex, such as attachment points.
    pub keep_nodes: Vec<String>,
}

/// The options of [`prune_clips`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PruneClipsOptions {
    /// The names of the clips to keep. By default, all clips are removed.
    pub keep_clips: Vec<String>,
}

/// The result of [`prune_nodes`] or [`prune_clips`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PruneReport {
    /// The number of removed nodes.
    pub removed_node_count: usize,
    /// The number of removed clips.
    pub removed_clip_count: usize,
}

/// Removes the nodes that affect no vertex, their channels, and the clips and skins that are then
/// empty or unused.
///
/// A node is kept if it has a mesh, is a joint with a non-zero weight, is named in
/// `options.keep_nodes`, or is an ancestor of such a node. A name without an exact match is matched
/// case-insensitively.
///
/// # Errors
/// If `model` is malformed, or has no node for a name in `options.keep_nodes`.
pub fn prune_nodes(model: &mut Model, options: &PruneNodesOptions) -> Result<PruneReport> {
    let node_names: NameIndex = model.nodes.iter().map(|node| node.name.as_str()).collect();
    let kept_names = resolve_names(&node_names, &options.keep_nodes, "node")?;
    apply_pruning(model, |model| remove_unused_nodes(model, &kept_names))
}

/// Removes every clip that `options.keep_clips` does not name. A name without an exact match is
/// matched case-insensitively.
///
/// # Errors
/// If `model` is malformed, or has no clip for a name in `options.keep_clips`.
pub fn prune_clips(model: &mut Model, options: &PruneClipsOptions) -> Result<PruneReport> {
    let clip_names: NameIndex = model.clips.iter().map(|clip| clip.name.as_str()).collect();
    let kept_names = resolve_names(&clip_names, &options.keep_clips, "clip")?;
    apply_pruning(model, |model| retain_clips(model, &kept_names))
}

/// Returns the spelling that `name_index` has for each of `requested_names`.
fn resolve_names<'a>(
    name_index: &'a NameIndex,
    requested_names: &[String],
    element_kind: &str,
) -> Result<HashSet<&'a str>> {
    let resolved_names = requested_names.iter().map(|name| {
        match name_index.find_or_error(name, || element_kind.into()) {
            Ok(position) => Ok(name_index.names()[position].as_str()),
            Err(error) => Err(Error::new(ErrorKind::InvalidOption, error.to_string())),
        }
    });
    resolved_names.collect()
}

fn apply_pruning(model: &mut Model, prune_model: impl FnOnce(&mut Model)) -> Result<PruneReport> {
    let (node_count, clip_count) = (model.nodes.len(), model.clips.len());
    apply_to_validated(model, |model| {
        prune_model(model);
        Ok(PruneReport {
            removed_node_count: node_count - model.nodes.len(),
            removed_clip_count: clip_count - model.clips.len(),
        })
    })
}

/// As [`prune_clips`], with exact names that need not exist.
pub(crate) fn retain_clips(model: &mut Model, kept_names: &HashSet<&str>) {
    model.clips.retain(|clip| kept_names.contains(clip.name.as_str()));
}

/// As [`prune_nodes`], for a valid model and exact names that need not exist.
pub(crate) fn remove_unused_nodes(model: &mut Model, kept_names: &HashSet<&str>) {
    let is_used = mark_used_nodes(model, kept_names);
    remove_unused_skins(model);
    remap_vertex_joints(model, &is_used);
    for skin in &mut model.skins {
        let joints = skin.joints.iter().copied().zip(skin.inverse_binds.iter().copied());
        let (joints, inverse_binds): (Vec<_>, Vec<_>) =
            joints.filter(|&(joint, _)| is_used[joint]).unzip();
        (skin.joints, skin.inverse_binds) = (joints, inverse_binds.into());
    }
    model.remap_nodes(&build_index_remap(is_used.into_iter()));
    model.clips.retain(|clip| !clip.channels.is_empty());
}

/// Returns, for each node, whether its transform affects a vertex or a node in `kept_names`.
pub(super) fn mark_used_nodes(model: &Model, kept_names: &HashSet<&str>) -> Vec<bool> {
    let nodes = model.nodes.iter();
    let mut is_used: Vec<bool> =
        nodes.map(|node| node.mesh.is_some() || kept_names.contains(node.name.as_str())).collect();
    for (mesh, skin) in model.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)) {
        let joints = &model.skins[skin].joints;
        let is_weighted = mark_weighted_joints(&model.meshes[mesh], joints.len());
        for (&joint, is_weighted) in joints.iter().zip(is_weighted) {
            is_used[joint] |= is_weighted;
        }
    }
    for (index, node) in model.nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            is_used[parent] |= is_used[index];
        }
    }
    is_used
}

/// Removes the skins that no node references.
pub(super) fn remove_unused_skins(model: &mut Model) {
    let mut is_used = vec![false; model.skins.len()];
    model.nodes.iter().filter_map(|node| node.skin).for_each(|skin| is_used[skin] = true);
    let skin_remap = build_index_remap(is_used.iter().copied());
    model.nodes.iter_mut().for_each(|node| node.skin = node.skin.and_then(|skin| skin_remap[skin]));
    let mut is_used = is_used.into_iter();
    model.skins.retain(|_| is_used.next() == Some(true));
}

/// Updates the joint indices of skinned meshes for skins that keep only the nodes that are
/// `is_used`. A mesh that is instanced with several skins is copied for each additional one.
fn remap_vertex_joints(model: &mut Model, is_used: &[bool]) {
    let Model { nodes, meshes, skins, .. } = model;
    let mut original_meshes: HashMap<usize, Mesh> = HashMap::default();
    let mut remapped_meshes: HashMap<(usize, usize), usize> = HashMap::default();
    for node in nodes {
        let Some((mesh, skin)) = node.mesh.zip(node.skin) else { continue };
        node.mesh = Some(*remapped_meshes.entry((mesh, skin)).or_insert_with(|| {
            let output_mesh = if let Some(original_mesh) = original_meshes.get(&mesh) {
                meshes.push(original_mesh.clone());
                meshes.len() - 1
            } else {
                original_meshes.insert(mesh, meshes[mesh].clone());
                mesh
            };
            let joint_remap =
                build_index_remap(skins[skin].joints.iter().map(|&joint| is_used[joint]));
            let remap_joint = |joint: u16| joint_remap[usize::from(joint)].unwrap_or(0) as u16;
            for primitive in &mut meshes[output_mesh].primitives {
                for Influences { joints, .. } in &mut primitive.influences {
                    *joints = joints.iter().map(|indices| indices.map(remap_joint)).collect();
                }
            }
            output_mesh
        }));
    }
}
