//! Replaces the copies of an armature in a model's nodes, skins and clips.

use foldhash::HashMap;
use glam::DAffine3;

use super::Replacement;
use crate::Model;
use crate::geometry::affine::{are_nearly_equal, invert_matrix, narrow_matrix, widen_matrix};
use crate::model::{Channel, Property, Transform};

/// Adds `curves_by_clip` to the clips. `main_root` is the main armature's root node.
pub(super) fn apply_replacements(
    model: &mut Model,
    replacements: Vec<Replacement>,
    mut curves_by_clip: HashMap<usize, Vec<Channel>>,
    main_root: usize,
) {
    let world_transforms = model.compute_world_transforms();
    let mut match_by_node: Vec<Option<(usize, DAffine3)>> = vec![None; model.nodes.len()];
    let mut is_static = vec![false; model.nodes.len()];
    for Replacement { node_matches, detached_joints, .. } in replacements {
        for (node, main_node, correction) in node_matches {
            (match_by_node[node], is_static[node]) = (Some((main_node, correction)), true);
        }
        // The joints of a skin must have a common root.
        for joint in detached_joints {
            model.nodes[joint].parent = Some(main_root);
            model.nodes[joint].transform = Transform::from_affine(
                invert_matrix(world_transforms[main_root]) * world_transforms[joint],
            );
            is_static[joint] = true;
        }
    }
    for (index, clip) in model.clips.iter_mut().enumerate() {
        let added_channels = curves_by_clip.remove(&index).unwrap_or_default();
        let replaced_channel_targets: foldhash::HashSet<_> =
            added_channels.iter().map(|channel| (channel.node, channel.property)).collect();
        clip.channels.retain(|channel| {
            channel.property == Property::MorphWeights
                || !is_static[channel.node]
                    && !replaced_channel_targets.contains(&(channel.node, channel.property))
        });
        clip.channels.extend(added_channels);
    }
    for skin in &mut model.skins {
        let mut inverse_binds = skin.inverse_binds.to_vec();
        for (joint, inverse_bind) in skin.joints.iter_mut().zip(&mut inverse_binds) {
            if let Some((main_node, correction)) = match_by_node[*joint] {
                (*joint, *inverse_bind) =
                    (main_node, narrow_matrix(correction * widen_matrix(inverse_bind)));
            }
        }
        skin.inverse_binds = inverse_binds.into();
    }

    // A matched node is kept, as a child of its match, only for its mesh or for its children's axes.
    let mut is_kept: Vec<bool> = model
        .nodes
        .iter()
        .zip(&match_by_node)
        .map(|(node, node_match)| node_match.is_none() || node.mesh.is_some())
        .collect();
    for index in 0..model.nodes.len() {
        let parent = model.nodes[index].parent;
        if let Some((main_node, correction)) = match_by_node[index] {
            let node = &mut model.nodes[index];
            (node.parent, node.transform) = (Some(main_node), Transform::from_affine(correction));
            if node.mesh.is_none() {
                node.name.clear();
            }
            if model.nodes[main_node].metadata.is_empty() {
                model.nodes[main_node].metadata = model.nodes[index].metadata.clone();
            }
        } else if let Some((parent, (main_node, correction))) =
            parent.and_then(|parent| Some((parent, match_by_node[parent]?)))
        {
            match are_nearly_equal(correction, DAffine3::IDENTITY) {
                true => model.nodes[index].parent = Some(main_node),
                false => is_kept[parent] = true,
            }
        }
    }
    retain_nodes(model, &is_kept);
}

/// Keeps the nodes for which `is_kept` holds, and restores the parents-first order.
fn retain_nodes(model: &mut Model, is_kept: &[bool]) {
    let (mut new_indices, mut next_index) = (vec![None; is_kept.len()], 0..);
    for index in (0..is_kept.len()).filter(|&index| is_kept[index]) {
        let path_to_root = std::iter::successors(Some(index), |&node| model.nodes[node].parent);
        let unindexed_nodes =
            Vec::from_iter(path_to_root.take_while(|&node| new_indices[node].is_none()));
        for node in unindexed_nodes.into_iter().rev() {
            new_indices[node] = next_index.next();
        }
    }
    model.remap_nodes(&new_indices);
}
