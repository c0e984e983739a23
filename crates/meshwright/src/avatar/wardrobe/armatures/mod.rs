//! Joins the copies of one armature in a file.
//!
//! Importing clothes into a scene adds a copy of the rig for each garment. Clips animate only one
//! copy, and a part from another file could match any.

mod detection;
mod replacement;

use std::cmp::Reverse;
use std::sync::Arc;

use detection::{Armature, find_armatures};
use foldhash::HashMap;
use glam::DAffine3;
use replacement::apply_replacements;

use super::curve_equality::{are_curves_equal, are_values_equal, get_constant_value};
use crate::animation::Skeleton;
use crate::animation::bind::{Fit, Retarget};
use crate::model::{Channel, Node, Property, Transform, inventory};
use crate::{Model, WarningKind};

/// The changes that replace one copy with the main armature.
struct Replacement {
    /// Each matched node of the copy, its node in the main armature, and the matrix between them.
    node_matches: Vec<(usize, usize, DAffine3)>,
    /// Joints with no matched ancestor, such as Blender's `neutral_bone`.
    detached_joints: Vec<usize>,
    /// For each clip that animates only the copy, its curves on the main armature's nodes.
    animated_clips: Vec<(usize, Vec<Channel>)>,
    /// The same for each clip that only holds the copy's rest pose, and would otherwise be empty.
    rest_clips: Vec<(usize, Vec<Channel>)>,
}

/// Moves the meshes of coincident copies onto the armature that has the most animated curves.
///
/// Returns the name of each removed bone with the name of its replacement, where the two differ.
pub fn join_armatures(model: &mut Model) -> Vec<[String; 2]> {
    let armatures = find_armatures(model);
    let rank_armature = |(index, armature): &(usize, &Armature)| {
        let animated_channels =
            armature.list_channels(model).filter(|(_, channel)| has_motion(channel, &model.nodes));
        (animated_channels.count(), armature.nodes.len(), Reverse(*index))
    };
    let Some((main_index, main_armature)) = armatures.iter().enumerate().max_by_key(rank_armature)
    else {
        return Vec::new();
    };
    let Some(main_skeleton) = main_armature.build_skeleton(model) else { return Vec::new() };
    let armature_copies = armatures.iter().enumerate().filter(|&(index, _)| index != main_index);
    let replacements = armature_copies.filter_map(|(_, armature_copy)| {
        plan_replacement(model, armature_copy, main_armature, &main_skeleton)
    });
    // If one clip animates several copies differently, only the first of them can be joined.
    let mut transferred_curves: HashMap<usize, Vec<Channel>> = HashMap::default();
    let replacements = replacements.filter(|replacement| {
        let is_compatible = replacement.animated_clips.iter().all(|(clip, curves)| {
            transferred_curves.get(clip).is_none_or(|earlier_curves| {
                are_curves_included(curves, earlier_curves, &model.nodes)
            })
        });
        for (clip, curves) in replacement.animated_clips.iter().filter(|_| is_compatible) {
            transferred_curves.entry(*clip).or_insert_with(|| curves.clone());
        }
        is_compatible
    });
    let replacements: Vec<_> = replacements.collect();
    if replacements.is_empty() {
        return Vec::new();
    }
    for (clip, curves) in replacements.iter().flat_map(|replacement| &replacement.rest_clips) {
        transferred_curves.entry(*clip).or_insert_with(|| curves.clone());
    }

    let node_matches = replacements.iter().flat_map(|replacement| &replacement.node_matches);
    let name_pairs = node_matches.map(|&(copy_node, main_node, _)| {
        [copy_node, main_node].map(|node| model.nodes[node].name.clone())
    });
    let renamed_bones =
        name_pairs.filter(|[copy_name, main_name]| copy_name != main_name).collect();
    let message = "a coincident copy of the armature was joined with the main one";
    model.warnings.add_counted(WarningKind::Substituted, message, replacements.len() as u64, None);
    let inventory = inventory::collect_metadata(model);
    apply_replacements(model, replacements, transferred_curves, main_armature.nodes[0]);
    inventory::report_missing_metadata(inventory, model);
    renamed_bones
}

/// `None` if `armature_copy` is another rig, does not coincide, or has conflicting curves.
fn plan_replacement(
    model: &Model,
    armature_copy: &Armature,
    main_armature: &Armature,
    main_skeleton: &Arc<Skeleton>,
) -> Option<Replacement> {
    let copy_skeleton = armature_copy.build_skeleton(model)?;
    let fit = Fit::new(copy_skeleton.clone(), main_skeleton.clone());
    // The ancestors that both armatures share are not replaced.
    let find_match = |bone: usize| {
        fit.get_target_bone(bone)
            .filter(|_| main_armature.find_bone(armature_copy.nodes[bone]).is_none())
    };
    if !fit.is_coincident_copy() {
        return None;
    }

    let (mut animated_clips, mut rest_clips) = (Vec::new(), Vec::new());
    let retarget = Retarget::new(&fit, main_skeleton.list_non_graft_bones());
    for clip in armature_copy
        .channels
        .chunk_by(|first, second| first.0 == second.0)
        .map(|channels| channels[0].0)
    {
        let (copy_curves, main_curves) =
            (armature_copy.collect_curves(model, clip), main_armature.collect_curves(model, clip));
        let is_animated =
            copy_curves.iter().any(|channel| has_motion(channel, copy_skeleton.bones()));
        if !is_animated && !main_curves.is_empty() {
            continue;
        }
        let mut retargeted_curves = retarget.retarget_channels("", &copy_curves).ok()?;
        if !main_curves.iter().any(|channel| has_motion(channel, main_skeleton.bones())) {
            retargeted_curves
                .iter_mut()
                .for_each(|channel| channel.node = main_armature.nodes[channel.node]);
            if is_animated { &mut animated_clips } else { &mut rest_clips }
                .push((clip, retargeted_curves));
        } else if !are_curves_included(&retargeted_curves, &main_curves, main_skeleton.bones()) {
            return None;
        }
    }

    let (mut node_matches, mut detached_joints, mut is_attached) =
        (Vec::new(), Vec::new(), Vec::new());
    for (bone, node) in copy_skeleton.bones().iter().enumerate() {
        let main_bone = find_match(bone);
        node_matches.extend(main_bone.map(|main_bone| {
            (armature_copy.nodes[bone], main_armature.nodes[main_bone], fit.get_correction(bone))
        }));
        let has_attached_path =
            main_bone.is_some() || node.parent.is_some_and(|parent| is_attached[parent]);
        let is_detached = !has_attached_path && copy_skeleton.is_joint(bone);
        detached_joints.extend(is_detached.then_some(armature_copy.nodes[bone]));
        is_attached.push(has_attached_path || is_detached);
    }
    // A detached joint loses its curves, unless they are retargeted through a matched joint.
    let mut is_retargeted = vec![false; armature_copy.nodes.len()];
    retarget.mark_retargeted_bones(&mut is_retargeted);
    let loses_motion = armature_copy.list_channels(model).any(|(_, channel)| {
        detached_joints.binary_search(&channel.node).is_ok()
            && armature_copy.find_bone(channel.node).is_some_and(|bone| !is_retargeted[bone])
            && has_motion(channel, &model.nodes)
    });
    (!loses_motion).then_some(Replacement {
        node_matches,
        detached_joints,
        animated_clips,
        rest_clips,
    })
}

/// Whether `channel` ever differs from the transform of its node in `nodes`.
fn has_motion(channel: &Channel, nodes: &[Node]) -> bool {
    let Transform { translation, rotation, scale } = &nodes[channel.node].transform;
    let rest_value: &[f64] = match channel.property {
        Property::Translation => translation,
        Property::Rotation => rotation,
        _ => scale,
    };
    let rest_value = Vec::from_iter(rest_value.iter().map(|&component| component as f32));
    !get_constant_value(channel)
        .is_some_and(|value| are_values_equal(channel.property, &value, &rest_value))
}

/// Whether each of `curves` that animates its node in `nodes` has an equal in `reference_curves`.
fn are_curves_included(curves: &[Channel], reference_curves: &[Channel], nodes: &[Node]) -> bool {
    let reference_curves: HashMap<_, _> =
        reference_curves.iter().map(|curve| ((curve.node, curve.property), curve)).collect();
    curves.iter().filter(|channel| has_motion(channel, nodes)).all(|channel| {
        reference_curves
            .get(&(channel.node, channel.property))
            .is_some_and(|reference_curve| are_curves_equal(channel, reference_curve))
    })
}
