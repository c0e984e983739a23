//! Local transforms of nodes.
//!
//! Where a child does not inherit its parent's scale, as under Maya's segment scale compensation,
//! ufbx moves that scale to a helper node. The child's translation must then be multiplied by it.
//! ufbx's own functions omit the child's pivots from that product, ignore the parent's scaling
//! pivot, and take the scale of a helper without a `Lcl Scaling` property as zero. This module
//! corrects all three.

use glam::{DQuat, DVec3};

use super::layers::LayerStack;
use super::to_dvec3;
use crate::Result;
use crate::model::Transform;

/// The axis along which ufbx mirrors a left-handed file.
pub const MIRROR_AXIS: ufbx::MirrorAxis = ufbx::MirrorAxis::X;

pub fn convert_transform(transform: &ufbx::Transform) -> Transform {
    let ufbx::Quat { x, y, z, w } = transform.rotation;
    Transform {
        translation: to_dvec3(transform.translation).into(),
        rotation: [x, y, z, w],
        scale: to_dvec3(transform.scale).into(),
    }
}

/// The helpers whose scales multiply `node`'s translation or, if it is a helper, its scale.
pub fn find_scale_helpers(node: &ufbx::Node) -> impl Iterator<Item = &ufbx::Node> {
    let parent = node.parent.as_deref();
    let first_owner = match node.is_scale_helper {
        true => parent.and_then(|parent| parent.inherit_scale_node.as_deref()),
        false => parent,
    };
    std::iter::successors(first_owner, |owner| owner.inherit_scale_node.as_deref())
        .map_while(|owner| owner.scale_helper.as_deref())
}

/// The transform of `node` as the file saves it. `empty_layer_stack` has no layers.
pub fn compute_rest_transform(
    empty_layer_stack: &LayerStack,
    node: &ufbx::Node,
) -> Result<Transform> {
    let scale_helper = find_scale_helpers(node).next();
    if node.is_scale_helper || (scale_helper.is_none() && node.scale_helper.is_none()) {
        return Ok(convert_transform(&node.local_transform));
    }
    // `local_transform` includes the scales of the remaining helpers.
    let helper_scale = scale_helper
        .map_or(DVec3::ONE, |scale_helper| to_dvec3(scale_helper.local_transform.scale));
    Ok(apply_helper_scale(
        node,
        evaluate_unscaled_transform(empty_layer_stack, node, 0.0)?,
        helper_scale,
    ))
}

/// The transform of `node` at `time`, in seconds on the file's timeline.
pub fn evaluate_transform(
    layer_stack: &LayerStack,
    node: &ufbx::Node,
    time: f64,
) -> Result<Transform> {
    let mut helper_scale = DVec3::ONE;
    for scale_helper in find_scale_helpers(node) {
        helper_scale *= to_dvec3(layer_stack.evaluate_transform(scale_helper, time)?.scale);
    }
    Ok(apply_helper_scale(
        node,
        evaluate_unscaled_transform(layer_stack, node, time)?,
        helper_scale,
    ))
}

/// The transform of `node` without the scales of [`find_scale_helpers`].
fn evaluate_unscaled_transform(
    layer_stack: &LayerStack,
    node: &ufbx::Node,
    time: f64,
) -> Result<Transform> {
    let mut transform = convert_transform(&layer_stack.evaluate_transform(node, time)?);
    if let Some(scale_helper) = &node.scale_helper {
        // The helper scales about the node's origin, so the node moves by what the pivot would add.
        let helper_scale = to_dvec3(layer_stack.evaluate_transform(scale_helper, time)?.scale);
        let mut pivot_offset =
            layer_stack.blend_property(node, "ScalingPivot", time) * (DVec3::ONE - helper_scale);
        pivot_offset *= node.adjust_pre_scale * node.adjust_translation_scale;
        if node.adjust_mirror_axis == MIRROR_AXIS {
            pivot_offset.x = -pivot_offset.x;
        }
        let pivot_offset = DQuat::from_array(transform.rotation) * pivot_offset;
        transform.translation = (DVec3::from(transform.translation) + pivot_offset).into();
    }
    Ok(transform)
}

fn apply_helper_scale(
    node: &ufbx::Node,
    mut transform: Transform,
    helper_scale: DVec3,
) -> Transform {
    let scaled_vector =
        if node.is_scale_helper { &mut transform.scale } else { &mut transform.translation };
    *scaled_vector = (DVec3::from(*scaled_vector) * helper_scale).into();
    transform
}
