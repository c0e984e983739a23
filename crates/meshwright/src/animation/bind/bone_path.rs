//! The motion of one bone relative to another, along any path through the hierarchy.

use glam::{DAffine3, DQuat, DVec3};

use crate::animation::{Skeleton, curve};
use crate::geometry::affine::{are_nearly_equal, compute_mean_scale, invert_matrix};
use crate::model::{Channel, Interpolation, Property, Transform};

/// The maximum error of linear interpolation between new keyframes: in radians, or as a fraction of
/// the translation.
const MAX_INTERPOLATION_ERROR: f64 = 2e-4;
/// The maximum depth to which the interval between two keyframes is bisected.
const MAX_SUBDIVISION_DEPTH: u32 = 7;

/// The channels of one clip, by bone.
pub struct BoneChannels<'a> {
    rig: &'a Skeleton,
    channels_by_bone: Vec<Vec<&'a Channel>>,
}

impl<'a> BoneChannels<'a> {
    pub fn new(rig: &'a Skeleton, channels: &'a [Channel]) -> Self {
        let mut channels_by_bone = vec![Vec::new(); rig.bones().len()];
        channels.iter().for_each(|channel| channels_by_bone[channel.node].push(channel));
        Self { rig, channels_by_bone }
    }

    pub fn get_channels(&self, bone: usize) -> &[&'a Channel] {
        &self.channels_by_bone[bone]
    }

    /// Returns the transform from the space of the last of `bones` to that of the first one's
    /// parent.
    fn sample_chain(&self, bones: &[usize], time: f32) -> DAffine3 {
        bones.iter().fold(DAffine3::IDENTITY, |chain_transform, &bone| {
            chain_transform * self.sample_local_transform(bone, time)
        })
    }

    fn sample_local_transform(&self, bone: usize, time: f32) -> DAffine3 {
        let mut local_transform = self.rig.bones()[bone].transform;
        for channel in self.get_channels(bone) {
            match channel.property {
                Property::Translation => {
                    local_transform.translation = sample_components(channel, time)
                }
                Property::Rotation => {
                    local_transform.rotation = sample_rotation(channel, time).into()
                }
                Property::Scale => local_transform.scale = sample_components(channel, time),
                Property::MorphWeights => {}
            }
        }
        local_transform.to_affine()
    }

    /// Whether `bone` keeps its saved transform. Many exporters write channels for every bone.
    fn is_static(&self, bone: usize) -> bool {
        self.get_channels(bone).iter().all(|channel| curve::is_constant(channel))
            && are_nearly_equal(
                self.sample_local_transform(bone, 0.0),
                self.rig.bones()[bone].transform.to_affine(),
            )
    }
}

fn sample_components<const N: usize>(channel: &Channel, time: f32) -> [f64; N] {
    let mut values = curve::sample_channel(channel, time);
    std::array::from_fn(|_| values.next().unwrap_or_default().into())
}

fn sample_rotation(channel: &Channel, time: f32) -> DQuat {
    let sample_quaternion = |time| DQuat::from_array(sample_components(channel, time)).normalize();
    let next_key_index = channel.times.partition_point(|&key_time| key_time <= time);
    match channel.times.get(next_key_index.saturating_sub(1)..=next_key_index) {
        Some(&[start_time, end_time]) if channel.interpolation == Interpolation::Linear => {
            sample_quaternion(start_time).slerp(
                sample_quaternion(end_time),
                f64::from((time - start_time) / (end_time - start_time)),
            )
        }
        _ => sample_quaternion(time),
    }
}

/// The path through a hierarchy from one bone, or from model space, to another bone.
pub struct BonePath {
    pub start_bone: Option<usize>,
    pub end_bone: usize,
    /// The bone chains from below the lowest common ancestor down to `start_bone` and to
    /// `end_bone`.
    branches: [Vec<usize>; 2],
}

impl BonePath {
    pub fn new(rig: &Skeleton, start_bone: Option<usize>, end_bone: usize) -> Self {
        let (mut cursors, mut branches) = ([start_bone, Some(end_bone)], [Vec::new(), Vec::new()]);
        while cursors[0] != cursors[1] {
            // Parents come first, so the later bone is not an ancestor of the other.
            let later_side = usize::from(cursors[1] > cursors[0]);
            branches[later_side].extend(cursors[later_side]);
            cursors[later_side] = cursors[later_side].and_then(|bone| rig.bones()[bone].parent);
        }
        branches.iter_mut().for_each(|branch| branch.reverse());
        Self { start_bone, end_bone, branches }
    }

    /// The bones whose transforms determine the transform of `end_bone` relative to `start_bone`.
    pub fn bones(&self) -> impl Iterator<Item = usize> {
        self.branches.iter().flatten().copied()
    }

    /// Returns the transform of the parent of `end_bone` relative to `start_bone`, if `end_bone` is
    /// a descendant of `start_bone` and all bones between them are static.
    pub fn compute_static_parent_transform(
        &self,
        bone_channels: &BoneChannels,
    ) -> Option<DAffine3> {
        let [start_branch, end_branch] = &self.branches;
        let (_, intermediate_bones) =
            end_branch.split_last().filter(|_| start_branch.is_empty())?;
        intermediate_bones
            .iter()
            .all(|&bone| bone_channels.is_static(bone))
            .then(|| bone_channels.sample_chain(intermediate_bones, 0.0))
    }

    /// Samples the translation, rotation and scale of `end_bone` relative to `start_bone` as linear
    /// keyframes.
    pub fn sample_channels(&self, bone_channels: &BoneChannels) -> [Channel; 3] {
        let [start_branch, end_branch] = &self.branches;
        let sample_keyframe = |time: f32| Keyframe {
            time,
            transform: Transform::from_affine(
                invert_matrix(bone_channels.sample_chain(start_branch, time))
                    * bone_channels.sample_chain(end_branch, time),
            ),
        };
        let mut times = vec![0.0];
        for channel in self.bones().flat_map(|bone| bone_channels.get_channels(bone)) {
            times.extend(channel.times.iter());
            if channel.interpolation == Interpolation::Step && !curve::is_constant(channel) {
                // A step becomes a linear segment between two adjacent `f32` times.
                times.extend(channel.times.iter().map(|time| time.next_down().max(0.0)));
            }
        }
        times.sort_by(f32::total_cmp);
        times.dedup();

        let mut keyframes = vec![sample_keyframe(0.0)];
        times[1..].iter().for_each(|&time| {
            subdivide_keyframes(
                &mut keyframes,
                sample_keyframe(time),
                &sample_keyframe,
                MAX_SUBDIVISION_DEPTH,
            )
        });
        let mut previous_rotation = DQuat::IDENTITY;
        let rotations = keyframes.iter().flat_map(|keyframe| {
            let rotation = DQuat::from_array(keyframe.transform.rotation);
            previous_rotation =
                if rotation.dot(previous_rotation) < 0.0 { -rotation } else { rotation };
            previous_rotation.to_array()
        });
        let create_channel = |property, values: &mut dyn Iterator<Item = f64>| Channel {
            node: self.end_bone,
            property,
            interpolation: Interpolation::Linear,
            times: keyframes.iter().map(|keyframe| keyframe.time).collect(),
            values: values.map(|value| value as f32).collect(),
        };
        [
            create_channel(
                Property::Translation,
                &mut keyframes.iter().flat_map(|keyframe| keyframe.transform.translation),
            ),
            create_channel(Property::Rotation, &mut { rotations }),
            create_channel(
                Property::Scale,
                &mut keyframes.iter().flat_map(|keyframe| keyframe.transform.scale),
            ),
        ]
    }
}

#[derive(Clone, Copy)]
struct Keyframe {
    time: f32,
    transform: Transform,
}

/// Appends `end_keyframe`, preceded by the keyframes that linear interpolation needs to stay within
/// [`MAX_INTERPOLATION_ERROR`].
fn subdivide_keyframes(
    keyframes: &mut Vec<Keyframe>,
    end_keyframe: Keyframe,
    sample_keyframe: &impl Fn(f32) -> Keyframe,
    remaining_depth: u32,
) {
    let start_keyframe = keyframes[keyframes.len() - 1];
    let interpolate_time =
        |fraction: f32| start_keyframe.time + (end_keyframe.time - start_keyframe.time) * fraction;
    let can_subdivide = remaining_depth > 0
        && start_keyframe.time < interpolate_time(0.25)
        && interpolate_time(0.5) < end_keyframe.time;
    // An S-shaped curve has no error at its midpoint, so the first quarter is tested too.
    if can_subdivide
        && [0.5, 0.25].into_iter().any(|fraction| {
            exceeds_tolerance(
                sample_keyframe(interpolate_time(fraction)),
                start_keyframe,
                end_keyframe,
            )
        })
    {
        subdivide_keyframes(
            keyframes,
            sample_keyframe(interpolate_time(0.5)),
            sample_keyframe,
            remaining_depth - 1,
        );
        subdivide_keyframes(keyframes, end_keyframe, sample_keyframe, remaining_depth - 1);
    } else {
        keyframes.push(end_keyframe);
    }
}

/// Whether `keyframe` differs from the interpolation of `start_keyframe` and `end_keyframe` by more
/// than [`MAX_INTERPOLATION_ERROR`].
fn exceeds_tolerance(keyframe: Keyframe, start_keyframe: Keyframe, end_keyframe: Keyframe) -> bool {
    let fraction = f64::from(
        (keyframe.time - start_keyframe.time) / (end_keyframe.time - start_keyframe.time),
    );
    let (start_trs, end_trs, exact_transform) =
        (start_keyframe.transform, end_keyframe.transform, keyframe.transform.to_affine());
    let interpolated_transform = DAffine3::from_scale_rotation_translation(
        DVec3::from(start_trs.scale).lerp(end_trs.scale.into(), fraction),
        DQuat::from_array(start_trs.rotation).slerp(DQuat::from_array(end_trs.rotation), fraction),
        DVec3::from(start_trs.translation).lerp(end_trs.translation.into(), fraction),
    );
    let (mean_scale, translation_length) =
        (compute_mean_scale(exact_transform), exact_transform.translation.length());
    !interpolated_transform
        .matrix3
        .abs_diff_eq(exact_transform.matrix3, MAX_INTERPOLATION_ERROR * mean_scale)
        || interpolated_transform.translation.distance(exact_transform.translation)
            > MAX_INTERPOLATION_ERROR * translation_length.max(0.1 * mean_scale)
}
