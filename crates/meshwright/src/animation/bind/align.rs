//! Computes the transform from the space of each bone of a part to the space of its match.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, DVec4};
use serde::Serialize;

use super::matching::find_marked_ancestors;
use crate::animation::Skeleton;
use crate::animation::skeleton::Role;
use crate::geometry::affine::{are_nearly_equal, compute_mean_scale, invert_matrix};

/// The distance in metres within which two joints coincide.
const POSITION_TOLERANCE: f64 = 1e-3;

/// How a part's rig relates to the target skeleton.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Alignment {
    /// The part was authored on this skeleton, or attached to it by a manifest's `socket`.
    SameRig,
    /// The joint positions coincide, so any difference of axes or units is corrected exactly.
    SamePose,
    /// The poses differ, but the bones' local axes agree, so no rotation is corrected.
    SameAxes,
    /// Both pose and axes differ. Each bone was aimed at its children; its twist is estimated.
    Aimed,
}

/// The result of comparing two rigs.
pub struct RigAlignment {
    pub alignment: Alignment,
    /// From the part's model space to the target's.
    pub model_transform: DAffine3,
    /// For each matched bone of the part, from its space to its match's; otherwise the identity.
    pub corrections: Vec<DAffine3>,
    /// If the rigs differ in proportions, the median ratio of the target's bone lengths to the
    /// part's.
    pub length_ratio: Option<f64>,
}

/// A bone of the part, and its match in the target.
type BonePair = (usize, usize);

pub fn align_rigs(
    part: &Skeleton,
    target: &Skeleton,
    matched_targets: &[Option<usize>],
) -> RigAlignment {
    let matched_pairs: Vec<BonePair> = (0..matched_targets.len())
        .filter_map(|bone| Some((bone, matched_targets[bone]?)))
        .collect();
    let matched_ancestors = find_marked_ancestors(part, |bone| matched_targets[bone].is_some());
    let segments = matched_pairs.iter().filter_map(|&child_pair| {
        let part_parent = matched_ancestors[child_pair.0]?;
        let parent_pair = (part_parent, matched_targets[part_parent]?);
        let part_offset =
            part.bind_pose[child_pair.0].translation - part.bind_pose[parent_pair.0].translation;
        let target_offset = target.bind_pose[child_pair.1].translation
            - target.bind_pose[parent_pair.1].translation;
        (part_offset.length().min(target_offset.length()) > POSITION_TOLERANCE)
            .then_some(BoneSegment { parent_pair, part_offset, target_offset })
    });
    let segments: Vec<BoneSegment> = segments.collect();
    let length_ratios = list_length_ratios(&segments);
    let unit_scale = detect_unit_scale(&length_ratios);
    let build_alignment =
        |alignment, model_transform, compute_correction: &mut dyn FnMut(BonePair) -> DAffine3| {
            let mut corrections = vec![DAffine3::IDENTITY; matched_targets.len()];
            for &pair in &matched_pairs {
                let correction = compute_correction(pair);
                // Ignoring rounding errors keeps the matrices of an aligned part bit-identical.
                if correction.is_finite() && !are_nearly_equal(correction, DAffine3::IDENTITY) {
                    corrections[pair.0] = correction;
                }
            }
            let length_ratio = compute_length_ratio(&length_ratios, unit_scale)
                .filter(|_| alignment != Alignment::SamePose);
            RigAlignment { alignment, model_transform, corrections, length_ratio }
        };

    let is_joint = |&(part_bone, target_bone): &BonePair| {
        part.roles[part_bone].min(target.roles[target_bone]) == Role::Joint
    };
    let joint_pairs: Vec<BonePair> = matched_pairs.iter().copied().filter(is_joint).collect();
    let identity = DAffine3::IDENTITY;
    if matched_pairs.is_empty() {
        return build_alignment(Alignment::SamePose, identity, &mut |_| identity);
    }
    // Any pose that both rigs share suffices. Bind poses are tested first, because nodes are often
    // saved posed. Each hypothesis has the pairs to test, the transform between the model spaces,
    // the transform between the poses, and the two poses.
    let bind_poses = (&part.bind_pose, &target.bind_pose);
    let bind_transforms =
        [identity].into_iter().chain(part.alternative_bind_transforms.iter().copied());
    // A skeleton that was exported without a skin has no joints.
    let anchor_pairs = if joint_pairs.is_empty() { &matched_pairs } else { &joint_pairs };
    let fitted_transform = fit_similarity_transform(part, target, anchor_pairs, unit_scale);
    let hypotheses = bind_transforms
        .map(|transform| (&joint_pairs, identity, transform, bind_poses))
        .chain([(&matched_pairs, identity, identity, bind_poses)])
        .chain(fitted_transform.map(|transform| (anchor_pairs, transform, transform, bind_poses)))
        .chain(
            [
                (&part.rest_pose, &target.rest_pose),
                (&part.rest_pose, &target.bind_pose),
                (&part.bind_pose, &target.rest_pose),
            ]
            .map(|poses| (&matched_pairs, identity, identity, poses)),
        );
    for (tested_pairs, model_transform, pose_transform, (part_pose, target_pose)) in hypotheses {
        let compute_distance = |&(part_bone, target_bone): &BonePair| {
            (pose_transform * part_pose[part_bone])
                .translation
                .distance(target_pose[target_bone].translation)
        };
        if !tested_pairs.is_empty()
            && tested_pairs.iter().all(|pair| compute_distance(pair) <= POSITION_TOLERANCE)
        {
            let mut compute_correction = |(part_bone, target_bone): BonePair| {
                invert_matrix(target_pose[target_bone]) * pose_transform * part_pose[part_bone]
            };
            return build_alignment(Alignment::SamePose, model_transform, &mut compute_correction);
        }
    }

    let scale_transform = DAffine3::from_scale(DVec3::splat(unit_scale));
    let aligned_segments = segments.iter().filter(
        |&&BoneSegment { parent_pair: (part_bone, target_bone), part_offset, target_offset }| {
            let part_offset =
                invert_matrix(part.bind_pose[part_bone]).transform_vector3(part_offset);
            part_offset.angle_between(
                invert_matrix(target.bind_pose[target_bone]).transform_vector3(target_offset),
            ) <= 10_f64.to_radians()
        },
    );
    if aligned_segments.count() * 4 >= segments.len() * 3 {
        let mut compute_correction = |(part_bone, target_bone): BonePair| {
            let scale_ratio = unit_scale * compute_mean_scale(part.bind_pose[part_bone])
                / compute_mean_scale(target.bind_pose[target_bone]);
            DAffine3::from_scale(DVec3::splat(scale_ratio))
        };
        return build_alignment(Alignment::SameAxes, scale_transform, &mut compute_correction);
    }

    let mut child_directions = vec![Vec::new(); matched_targets.len()];
    for segment in &segments {
        child_directions[segment.parent_pair.0]
            .push((segment.part_offset.normalize(), segment.target_offset.normalize()));
    }
    let mut rotations = vec![DQuat::IDENTITY; matched_targets.len()];
    build_alignment(Alignment::Aimed, scale_transform, &mut |(part_bone, target_bone)| {
        let parent_rotation =
            matched_ancestors[part_bone].map_or(DQuat::IDENTITY, |parent| rotations[parent]);
        rotations[part_bone] = fit_rotation(
            child_directions[part_bone].iter().map(|&(from, to)| (parent_rotation * from, to)),
        ) * parent_rotation;
        let (part_bind_pose, target_bind_pose) =
            (part.bind_pose[part_bone], target.bind_pose[target_bone]);
        let rotation = rotations[part_bone];
        invert_matrix(target_bind_pose)
            * create_similarity_transform(
                unit_scale,
                rotation,
                part_bind_pose.translation,
                target_bind_pose.translation,
            )
            * part_bind_pose
    })
}

/// The model-space offset from a matched bone to a matched child, in the part and in the target.
#[derive(Clone, Copy)]
struct BoneSegment {
    parent_pair: BonePair,
    part_offset: DVec3,
    target_offset: DVec3,
}

/// Returns each segment's length in the target divided by its length in the part, in ascending
/// order.
fn list_length_ratios(segments: &[BoneSegment]) -> Vec<f64> {
    let mut length_ratios: Vec<f64> = segments
        .iter()
        .map(|segment| segment.target_offset.length() / segment.part_offset.length())
        .collect();
    length_ratios.sort_by(f64::total_cmp);
    length_ratios
}

/// See [`RigAlignment::length_ratio`]. Up to a third of the segments may differ in rigs of equal
/// proportions, because a saved pose may translate bones.
fn compute_length_ratio(length_ratios: &[f64], unit_scale: f64) -> Option<f64> {
    let differing_count =
        length_ratios.iter().filter(|&ratio| (ratio / unit_scale - 1.0).abs() > 0.01).count();
    (differing_count * 3 > length_ratios.len())
        .then(|| length_ratios[length_ratios.len() / 2] / unit_scale)
}

/// Returns the scale from the part's units to the target's. It is 1 for rigs that differ only in
/// proportions.
fn detect_unit_scale(length_ratios: &[f64]) -> f64 {
    let Some(&median_ratio) = length_ratios.get(length_ratios.len() / 2) else { return 1.0 };
    let is_near = |a: f64, b: f64, tolerance: f64| (a / b).ln().abs() < tolerance;
    // Millimetres, centimetres and inches.
    let mut unit_scales = [1000.0, 100.0, 1.0 / 0.0254]
        .into_iter()
        .flat_map(|unit_scale| [unit_scale, 1.0 / unit_scale]);
    let is_uniform = length_ratios.len() > 2
        && length_ratios.iter().all(|&ratio| is_near(ratio, median_ratio, 1e-3));
    if is_uniform && !is_near(median_ratio, 1.0, 1e-3) {
        return median_ratio;
    }
    unit_scales.find(|&unit_scale| is_near(median_ratio, unit_scale, 0.45)).unwrap_or(1.0)
}

/// Fits a transform from the part's joints in `joint_pairs` to the target's, unless they are
/// collinear.
fn fit_similarity_transform(
    part: &Skeleton,
    target: &Skeleton,
    joint_pairs: &[BonePair],
    scale: f64,
) -> Option<DAffine3> {
    let list_positions = || {
        joint_pairs.iter().map(|&(part_bone, target_bone)| {
            (part.bind_pose[part_bone].translation, target.bind_pose[target_bone].translation)
        })
    };
    let (part_origin, target_origin) = list_positions().next()?;
    let list_offsets = || {
        list_positions().map(|(part_position, target_position)| {
            (part_position - part_origin, target_position - target_origin)
        })
    };
    let (longest_offset, _) =
        list_offsets().max_by(|a, b| a.0.length().total_cmp(&b.0.length()))?;
    let is_non_collinear = list_offsets().any(|(offset, _)| {
        offset.cross(longest_offset).length() > 0.1 * longest_offset.length_squared()
    });
    is_non_collinear.then(|| {
        create_similarity_transform(scale, fit_rotation(list_offsets()), part_origin, target_origin)
    })
}

/// Returns the transform that scales and rotates about `source_origin`, then translates
/// `source_origin` to `target_origin`.
fn create_similarity_transform(
    scale: f64,
    rotation: DQuat,
    source_origin: DVec3,
    target_origin: DVec3,
) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(DVec3::splat(scale), rotation, target_origin)
        * DAffine3::from_translation(-source_origin)
}

/// Returns the least-squares rotation from each first vector to its second; of several, the
/// smallest.
///
/// It is the dominant eigenvector of the matrix in Horn's "Closed-form solution of absolute
/// orientation using unit quaternions" (1987), computed by repeated squaring.
fn fit_rotation(vector_pairs: impl Iterator<Item = (DVec3, DVec3)>) -> DQuat {
    let (mut outer_product_sum, mut cross_product_sum, mut dot_product_sum, mut length_product_sum) =
        (DMat3::ZERO, DVec3::ZERO, 0.0, 0.0);
    for (from, to) in vector_pairs {
        outer_product_sum += DMat3::from_cols(from * to.x, from * to.y, from * to.z);
        cross_product_sum += from.cross(to);
        dot_product_sum += from.dot(to);
        length_product_sum += from.length() * to.length();
    }
    let DMat3 { x_axis, y_axis, z_axis } =
        outer_product_sum + outer_product_sum.transpose() - DMat3::IDENTITY * dot_product_sum;
    let [x, y, z] = [
        x_axis.extend(cross_product_sum.x),
        y_axis.extend(cross_product_sum.y),
        z_axis.extend(cross_product_sum.z),
    ];
    // Adding `length_product_sum` makes all eigenvalues positive, so that the greatest one
    // dominates the power.
    let mut matrix_power = DMat4::from_cols(x, y, z, cross_product_sum.extend(dot_product_sum))
        + DMat4::IDENTITY * length_product_sum;
    let find_longest_column = |matrix: DMat4| {
        let columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis, matrix.w_axis];
        columns.into_iter().max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or(DVec4::W)
    };
    for _ in 0..16 {
        matrix_power *= 1.0 / find_longest_column(matrix_power).length();
        matrix_power *= matrix_power;
    }
    // The last column is the power applied to the identity quaternion. It is zero only for 180°.
    let is_180_degrees =
        matrix_power.w_axis.length() < 1e-6 * find_longest_column(matrix_power).length();
    let rotation =
        if is_180_degrees { find_longest_column(matrix_power) } else { matrix_power.w_axis };
    DQuat::from_vec4(rotation.normalize_or(DVec4::W))
}
