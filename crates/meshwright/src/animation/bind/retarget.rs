//! Retargeting of clips that were exported with another copy of the rig.
//!
//! Each target bone moves relative to its nearest matched ancestor as its match moves relative to
//! that ancestor's match. The two hierarchies may therefore differ.

use std::ops::Range;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::bone_path::{BoneChannels, BonePath};
use super::{Fit, Match, matching};
use crate::animation::curve;
use crate::animation::skeleton::Role;
use crate::error::DressError;
use crate::geometry::affine::{are_nearly_equal, invert_matrix};
use crate::model::{Channel, Interpolation, Property, Transform};

/// Retargets the clips of a [`Fit`]'s part to a range of bones of its target.
pub struct Retarget {
    fit: Fit,
    bone_retargets: Vec<BoneRetarget>,
    /// Unmatched ancestors of matched bones. They are fixed in their bind pose.
    intermediate_bones: Vec<usize>,
}

/// The source of one target bone's motion.
struct BoneRetarget {
    target_bone: usize,
    /// The path through the part's hierarchy to the bone's match.
    path: BonePath,
    /// From the space of the path's start to the space of the target bone's parent.
    parent_transform: DAffine3,
}

impl Retarget {
    /// Creates a retarget for `target_bones`: the non-grafted ones, or the grafts of one
    /// file.
    pub fn new(fit: &Fit, target_bones: Range<usize>) -> Self {
        let fit = fit.with_matched_grafts(target_bones.clone());
        let target = &fit.target;
        let mut source_bones = vec![None; target.bones().len()];
        for bone in 0..fit.matches.len() {
            if let Some(target_bone) = fit.get_target_bone(bone) {
                source_bones[target_bone] = Some(bone);
            }
        }
        let matched_ancestors =
            matching::find_marked_ancestors(target, |bone| source_bones[bone].is_some());
        let mut has_matched_descendant = vec![false; source_bones.len()];
        let bone_retargets = target_bones.clone().rev().filter_map(|bone| {
            let parent = target.bones()[bone].parent;
            if let Some(parent) = parent {
                has_matched_descendant[parent] |=
                    has_matched_descendant[bone] || source_bones[bone].is_some();
            }
            let source_bone = source_bones[bone]?;
            let anchor_pair = matched_ancestors[bone]
                .and_then(|ancestor| Some((source_bones[ancestor]?, ancestor)));
            let anchor_transform =
                anchor_pair.map_or(fit.model_transform, |(part_anchor, target_anchor)| {
                    target.bind_pose[target_anchor] * fit.corrections[part_anchor]
                });
            Some(BoneRetarget {
                target_bone: bone,
                path: BonePath::new(
                    &fit.part,
                    anchor_pair.map(|(part_anchor, _)| part_anchor),
                    source_bone,
                ),
                parent_transform: invert_matrix(
                    parent.map_or(DAffine3::IDENTITY, |parent| target.bind_pose[parent]),
                ) * anchor_transform,
            })
        });
        let mut bone_retargets: Vec<_> = bone_retargets.collect();
        bone_retargets.reverse();
        let intermediate_bones = target_bones
            .filter(|&bone| has_matched_descendant[bone] && source_bones[bone].is_none())
            .collect();
        Self { fit, bone_retargets, intermediate_bones }
    }

    /// Marks the part's bones whose motion is transferred to the target.
    pub fn mark_retargeted_bones(&self, is_retargeted: &mut [bool]) {
        self.bone_retargets
            .iter()
            .flat_map(|bone_retarget| bone_retarget.path.bones())
            .for_each(|bone| is_retargeted[bone] = true);
    }

    /// Returns `channels` retargeted to the target skeleton. `file_name` is named in errors.
    pub fn retarget_channels(
        &self,
        file_name: &str,
        channels: &[Channel],
    ) -> Result<Vec<Channel>, DressError> {
        let Fit { part, target, matches, .. } = &self.fit;
        for channel in channels.iter().filter(|channel| !curve::is_constant(channel)) {
            if let Match::Ambiguous(candidates) = &matches[channel.node] {
                return Err(self.fit.create_ambiguous_bone_error(
                    file_name,
                    channel.node,
                    candidates,
                ));
            }
        }
        let bone_channels = BoneChannels::new(part, channels);
        if self
            .bone_retargets
            .iter()
            .flat_map(|bone_retarget| bone_retarget.path.bones())
            .all(|bone| bone_channels.get_channels(bone).is_empty())
        {
            return Ok(Vec::new());
        }

        let (mut animated_channels, mut constant_channels) = (Vec::new(), Vec::new());
        for bone_retarget in &self.bone_retargets {
            let bone = bone_retarget.path.end_bone;
            let Some(parent_transform) =
                bone_retarget.path.compute_static_parent_transform(&bone_channels)
            else {
                let sampled_channels = bone_retarget.path.sample_channels(&bone_channels);
                animated_channels.extend(sampled_channels.iter().map(|channel| {
                    self.convert_channel(channel, bone_retarget, DAffine3::IDENTITY)
                }));
                continue;
            };
            animated_channels.extend(
                bone_channels
                    .get_channels(bone)
                    .iter()
                    .map(|channel| self.convert_channel(channel, bone_retarget, parent_transform)),
            );
            // A clip omits bones that keep their saved rotation, which may differ in the target.
            let has_rotation = bone_channels
                .get_channels(bone)
                .iter()
                .any(|channel| channel.property == Property::Rotation);
            if !has_rotation && part.roles[bone] != Role::Container {
                let saved_rotation = create_constant_channel(
                    bone,
                    Property::Rotation,
                    &part.bones()[bone].transform.rotation,
                );
                constant_channels.push(self.convert_channel(
                    &saved_rotation,
                    bone_retarget,
                    parent_transform,
                ));
            }
        }
        for &bone in &self.intermediate_bones {
            let Transform { translation, rotation, .. } =
                Transform::from_affine(target.compute_local_bind(bone));
            constant_channels.push(create_constant_channel(
                bone,
                Property::Translation,
                &translation,
            ));
            constant_channels.push(create_constant_channel(bone, Property::Rotation, &rotation));
        }
        constant_channels
            .retain(|channel| !is_at_rest(channel, &target.bones()[channel.node].transform));
        animated_channels.append(&mut constant_channels);
        Ok(animated_channels)
    }

    /// The target's local matrix is `pre_transform × part's local matrix × post_transform`. Both
    /// are similarity transforms, so each property converts independently, and keyframe times and
    /// tangents stay exact.
    ///
    /// `parent_to_start` transforms the channel's values into the space of the path's start.
    fn convert_channel(
        &self,
        channel: &Channel,
        bone_retarget: &BoneRetarget,
        parent_to_start: DAffine3,
    ) -> Channel {
        let Fit { part, target, corrections, length_ratio, .. } = &self.fit;
        let (source_bone, target_bone) = (bone_retarget.path.end_bone, bone_retarget.target_bone);
        let mut pre_transform = bone_retarget.parent_transform * parent_to_start;
        // One clip animates every graft with that name, whatever its bind position.
        let length_ratio = length_ratio.or(target.is_graft(target_bone).then_some(1.0));
        if let (Some(length_ratio), Property::Translation) = (length_ratio, channel.property) {
            // Only the displacement from the bind position is transferred, to keep the target's
            // proportions.
            let start_bind_pose = bone_retarget
                .path
                .start_bone
                .map_or(DAffine3::IDENTITY, |start_bone| part.bind_pose[start_bone]);
            let bind_position = invert_matrix(start_bind_pose * parent_to_start)
                .transform_point3(part.bind_pose[source_bone].translation);
            pre_transform.matrix3 *= length_ratio;
            pre_transform.translation = target.compute_local_bind(target_bone).translation
                - pre_transform.matrix3 * bind_position;
        }
        let post_transform = invert_matrix(corrections[source_bone]);
        if are_nearly_equal(pre_transform, DAffine3::IDENTITY)
            && post_transform == DAffine3::IDENTITY
        {
            return Channel { node: target_bone, ..channel.clone() };
        }

        let [pre_trs, post_trs] = [pre_transform, post_transform].map(Transform::from_affine);
        let [pre_rotation, post_rotation] =
            [pre_trs.rotation, post_trs.rotation].map(DQuat::from_array);
        let scale = DVec3::from(pre_trs.scale) * DVec3::from(post_trs.scale);
        // If the rotation permutes the axes, the scale factors are permuted likewise.
        let axis_permutation = DMat3::from_cols_array(
            &DMat3::from_quat(post_rotation).to_cols_array().map(|element| element * element),
        );
        let mut values = channel.values.to_vec();
        for (row_index, row) in
            values.chunks_exact_mut(curve::count_components(channel)).enumerate()
        {
            let is_tangent = curve::is_tangent(channel, row_index);
            let vector = DVec3::new(row[0].into(), row[1].into(), row[2].into());
            let converted_value = match channel.property {
                Property::Rotation => {
                    (pre_rotation * DQuat::from_vec4(vector.extend(row[3].into())) * post_rotation)
                        .into()
                }
                Property::Translation if is_tangent => {
                    pre_transform.transform_vector3(vector).extend(0.0)
                }
                Property::Translation => pre_transform.transform_point3(vector).extend(0.0),
                _ => (axis_permutation.transpose() * vector * scale).extend(0.0),
            };
            row.iter_mut()
                .zip(converted_value.to_array())
                .for_each(|(component, value)| *component = value as f32);
        }
        Channel { node: target_bone, values: values.into(), ..channel.clone() }
    }
}

fn create_constant_channel(node: usize, property: Property, value: &[f64]) -> Channel {
    let values = value.iter().map(|&component| component as f32).collect();
    Channel { node, property, interpolation: Interpolation::Step, times: vec![0.0].into(), values }
}

/// Whether the single-keyframe `channel` equals the corresponding property of `rest_transform`.
fn is_at_rest(channel: &Channel, rest_transform: &Transform) -> bool {
    let values = channel.values.iter().map(|&component| f64::from(component));
    if channel.property == Property::Rotation {
        return values.zip(rest_transform.rotation).map(|(a, b)| a * b).sum::<f64>().abs()
            >= 1.0 - 1e-6;
    }
    values.zip(rest_transform.translation).all(|(a, b)| (a - b).abs() <= 1e-5 * b.abs().max(1.0))
}
