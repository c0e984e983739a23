//! Applies skinning and default morph weights, which move vertices from their stored positions.

use std::borrow::Cow;

use crate::Model;
use crate::animation::ModelPlayer;

/// Returns `model` as an engine draws it when no clip plays. An owned result has one node for each
/// node of `model` with a visible mesh, in the same order.
pub(crate) fn apply_rest_pose(model: &Model) -> Cow<'_, Model> {
    let is_skinned = model.nodes.iter().any(|node| node.skin.is_some());
    let mut morphs = model.meshes.iter().flat_map(|mesh| &mesh.morphs);
    if is_skinned || morphs.any(|morph| morph.weight != 0.0) {
        Cow::Owned(ModelPlayer::new(model.clone()).freeze())
    } else {
        Cow::Borrowed(model)
    }
}
