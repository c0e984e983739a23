//! Whether two armatures of one file are copies of one character's rig.

use glam::{DAffine3, DMat3};

use super::{Fit, matching};
use crate::animation::Skeleton;
use crate::geometry::affine::{compute_mean_scale, invert_matrix};

/// The distance within which two joints coincide, as a fraction of the rig's size.
const POSITION_TOLERANCE: f64 = 0.01;
/// The difference in each element within which two joints' axes agree, as a fraction of their scale.
const AXIS_TOLERANCE: f64 = 0.02;
/// The largest translation of a joint that is a pose, as a fraction of the rig's size.
const MAX_POSE_TRANSLATION: f64 = 0.15;
/// The largest difference in each element of a root joint's rotation that is a pose: about 30°.
const MAX_POSE_ROTATION: f64 = 0.5;
/// The largest relative difference in a root joint's scale that is a pose.
const MAX_POSE_SCALE: f64 = 0.05;

impl Fit {
    /// Whether all matched joints coincide: in the saved pose, or in the bind pose if the saved
    /// transforms differ only by a pose.
    pub(crate) fn is_coincident_copy(&self) -> bool {
        let (part, target) = (&self.part, &self.target);
        let count_joints =
            |rig: &Skeleton| rig.list_non_graft_bones().filter(|&bone| rig.is_joint(bone)).count();
        let matched_count = self.list_matched_joints().count();
        // Unrelated rigs share a `Root` at the origin, but a garment may add any number of bones.
        let is_same_rig =
            matched_count >= 3 || matched_count * 2 > count_joints(part).max(count_joints(target));
        is_same_rig
            && (self.do_joints_coincide(&part.rest_pose, &target.rest_pose)
                || self.do_joints_coincide(&part.bind_pose, &target.bind_pose)
                    && self.differs_only_by_pose())
    }

    /// Whether each matched joint in `part_pose` equals its match in `target_pose`, up to its axes.
    fn do_joints_coincide(&self, part_pose: &[DAffine3], target_pose: &[DAffine3]) -> bool {
        let tolerance = (POSITION_TOLERANCE * matching::compute_rig_size(&self.target)).max(1e-3);
        self.list_matched_joints().all(|(bone, target_bone)| {
            let (part_transform, target_transform) =
                (part_pose[bone], target_pose[target_bone] * self.corrections[bone]);
            part_transform.translation.distance(target_pose[target_bone].translation) <= tolerance
                && part_transform.matrix3.abs_diff_eq(
                    target_transform.matrix3,
                    AXIS_TOLERANCE * compute_mean_scale(part_transform),
                )
        })
    }

    /// Whether both rigs have about the same position, orientation and size in their saved poses.
    fn differs_only_by_pose(&self) -> bool {
        let (part, target) = (&*self.part, &*self.target);
        let compute_deformation =
            |rig: &Skeleton, bone: usize| rig.rest_pose[bone] * invert_matrix(rig.bind_pose[bone]);
        // The offset of a joint from the position that its parent's pose implies, in bind pose
        // axes.
        let compute_displacement = |rig: &Skeleton, bone: usize| {
            let parent = rig.bones()[bone].parent;
            let parent_deformation =
                parent.map_or(DAffine3::IDENTITY, |parent| compute_deformation(rig, parent));
            invert_matrix(parent_deformation).transform_point3(rig.rest_pose[bone].translation)
                - rig.bind_pose[bone].translation
        };
        let mut subtree_sizes = vec![0; part.bones().len()];
        self.list_matched_joints().for_each(|(bone, _)| subtree_sizes[bone] = 1);
        let matched_count: usize = subtree_sizes.iter().sum();
        for (bone, node) in part.bones().iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                subtree_sizes[parent] += subtree_sizes[bone];
            }
        }
        let max_distance = MAX_POSE_TRANSLATION * matching::compute_rig_size(target);
        self.list_matched_joints().all(|(bone, target_bone)| {
            let relative_deformation = compute_deformation(part, bone)
                * invert_matrix(compute_deformation(target, target_bone));
            // A root joint is an ancestor of nearly the whole rig, as `Root` and `Hips` are.
            let is_root = subtree_sizes[bone] * 10 >= matched_count * 9;
            compute_displacement(part, bone).distance(compute_displacement(target, target_bone))
                <= max_distance
                && (!is_root
                    || (compute_mean_scale(relative_deformation) - 1.0).abs() <= MAX_POSE_SCALE
                        && relative_deformation
                            .matrix3
                            .abs_diff_eq(DMat3::IDENTITY, MAX_POSE_ROTATION))
        })
    }
}
