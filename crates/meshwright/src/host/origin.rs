//! Applies the floating origin to a node hierarchy, for engines with `f32` transforms.
//!
//! [`Stage::origin`](crate::stage::Stage::origin) chooses the origin.

use glam::{DQuat, DVec3};

use crate::model::Transform;
use crate::stage::MAX_NODE_DISTANCE;
use crate::{Error, ErrorKind, Result};

/// The properties of a node that [`rebase_translations`] reads.
#[derive(Clone, Copy, Debug)]
pub struct RebaseNode {
    /// The transform from the node's space to its parent's.
    pub transform: Transform,
    /// The index of the parent, which must precede this node.
    pub parent: Option<usize>,
    /// Whether the node has a visible mesh.
    pub has_mesh: bool,
    /// Whether a skin uses the node as a joint.
    pub is_joint: bool,
}

/// Returns the local translation of each of `nodes` after the whole model is translated by
/// `offset`, which is the model's shift minus the render origin.
///
/// A group node whose translation would exceed 1,024 m gets a zero translation, and its children
/// receive that translation instead. Large coordinates thus cancel in `f64`, before the engine
/// narrows them to `f32`. Meshes and joints keep their world transforms.
///
/// # Errors
/// If a node's `parent` does not precede it.
pub fn rebase_translations(nodes: &[RebaseNode], offset: [f64; 3]) -> Result<Vec<[f64; 3]>> {
    let mut translations = Vec::with_capacity(nodes.len());
    // The translation that each node defers to its children, in the node's local space.
    let mut child_offsets = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        let inherited_offset = match node.parent {
            None => DVec3::from(offset),
            Some(parent_index) => *child_offsets.get(parent_index).ok_or_else(|| {
                let message = format!(
                    "invalid `parent` {parent_index} of node {index}: expected a lower index"
                );
                Error::new(ErrorKind::InvalidOption, message)
            })?,
        };
        let translation = DVec3::from(node.transform.translation) + inherited_offset;
        let scale = DVec3::from(node.transform.scale);
        let can_defer = !node.has_mesh && !node.is_joint && scale.element_product() != 0.0;
        if can_defer && translation.length() > MAX_NODE_DISTANCE {
            let inverse_rotation = DQuat::from_array(node.transform.rotation).conjugate();
            translations.push([0.0; 3]);
            child_offsets.push(inverse_rotation * translation / scale);
        } else {
            translations.push(translation.into());
            child_offsets.push(DVec3::ZERO);
        }
    }
    Ok(translations)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_group_node(parent: Option<usize>, translation_x: f64) -> RebaseNode {
        let transform = Transform::from_translation([translation_x, 0.0, 0.0]);
        RebaseNode { transform, parent, has_mesh: false, is_joint: false }
    }

    fn create_mesh_node(parent: Option<usize>, translation_x: f64) -> RebaseNode {
        RebaseNode { has_mesh: true, ..create_group_node(parent, translation_x) }
    }

    fn rebase_along_x(nodes: &[RebaseNode], offset_x: f64) -> Vec<f64> {
        let translations = rebase_translations(nodes, [offset_x, 0.0, 0.0]).unwrap();
        translations.iter().map(|translation| translation[0]).collect()
    }

    #[test]
    fn group_defers_its_translation_only_beyond_the_threshold() {
        let nodes = [create_group_node(None, 0.0), create_mesh_node(Some(0), 1.0)];
        assert_eq!(rebase_along_x(&nodes, 1024.0), [1024.0, 1.0]);
        assert_eq!(rebase_along_x(&nodes, 1025.0), [0.0, 1026.0]);
    }

    #[test]
    fn offset_cancels_through_nested_groups() {
        let nodes = [
            create_group_node(None, 0.0),
            create_group_node(Some(0), 1e7),
            create_mesh_node(Some(1), 3e7 + 0.25),
        ];
        assert_eq!(rebase_along_x(&nodes, -4e7), [0.0, 0.0, 0.25]);
    }

    #[test]
    fn deferred_translation_is_converted_to_the_local_space_of_the_group() {
        let mut group_node = create_group_node(None, 0.0);
        group_node.transform.rotation = DQuat::from_rotation_y(1.0).to_array();
        group_node.transform.scale = [2.0, 3.0, -4.0];
        let offset = [4e7, 100.0, -3e6];
        let translations =
            rebase_translations(&[group_node, create_mesh_node(Some(0), 0.0)], offset).unwrap();

        assert_eq!(translations[0], [0.0; 3]);
        let world_position =
            group_node.transform.to_affine().transform_point3(translations[1].into());
        assert!(world_position.distance(offset.into()) < 1e-6, "{world_position}");
    }

    #[test]
    fn meshes_joints_and_singular_transforms_keep_their_translation() {
        let joint_node = RebaseNode { is_joint: true, ..create_group_node(None, 0.0) };
        let mut singular_node = create_group_node(None, 0.0);
        singular_node.transform.scale[1] = 0.0;
        for root_node in [create_mesh_node(None, 0.0), joint_node, singular_node] {
            assert_eq!(
                rebase_along_x(&[root_node, create_mesh_node(Some(0), 1.0)], 5e3),
                [5e3, 1.0]
            );
        }
    }

    #[test]
    fn parent_that_does_not_precede_its_child_is_rejected() {
        let error = rebase_translations(&[create_group_node(Some(0), 0.0)], [0.0; 3]).unwrap_err();
        assert!(error.message.contains("`parent` 0 of node 0"), "{error}");
    }
}
