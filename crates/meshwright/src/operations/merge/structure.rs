//! The preconditions of a merge, which can be checked without reading vertex data.

use crate::Model;
use crate::animation::curve;
use crate::model::{Channel, MorphTarget, Primitive, Property};

/// Whether every element index and buffer length that a merge relies on is valid.
///
/// Full validation reads every vertex, so a merge runs it only on a model that fails this check.
pub fn has_valid_structure(model: &Model) -> bool {
    let is_in_range = |index: Option<usize>, element_count: usize| {
        index.is_none_or(|index| index < element_count)
    };
    let are_nodes_valid = model.nodes.iter().enumerate().all(|(index, node)| {
        is_in_range(node.parent, index)
            && is_in_range(node.mesh, model.meshes.len())
            && is_in_range(node.skin, model.skins.len())
    });
    let are_skins_valid = model.skins.iter().all(|skin| {
        skin.joints.len() == skin.inverse_binds.len()
            && skin.joints.iter().all(|&joint| joint < model.nodes.len())
    });
    let mut primitives = model.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut channels = model.clips.iter().flat_map(|clip| &clip.channels);
    are_nodes_valid
        && are_skins_valid
        && primitives.all(|primitive| {
            is_in_range(primitive.material, model.materials.len()) && has_valid_targets(primitive)
        })
        && channels.all(|channel| is_channel_valid(channel, model))
}

fn has_valid_targets(primitive: &Primitive) -> bool {
    primitive.targets.iter().all(|MorphTarget { positions, normals, tangents }| {
        [positions, normals, tangents]
            .iter()
            .all(|offsets| offsets.is_empty() || offsets.len() == primitive.positions.len())
    })
}

fn is_channel_valid(channel: &Channel, model: &Model) -> bool {
    let Some(node) = model.nodes.get(channel.node) else { return false };
    if channel.property != Property::MorphWeights {
        return true;
    }
    let morph_count = node.mesh.map_or(0, |mesh| model.meshes[mesh].morphs.len());
    let row_count = channel.times.len() * curve::count_rows_per_key(channel);
    row_count > 0 && channel.values.len() == row_count * morph_count
}
