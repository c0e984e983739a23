//! Looping clips, each defined by a function from a phase in [0, 1) to a pose. Angles are in degrees.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, EulerRot, Quat, Vec3, vec3};
use meshwright::model::{Buffer, Channel, Clip, Interpolation, Property};

use super::rig::{self, CHEST, FOOT, HAND, HEAD, HIPS, LOWER_ARM, LOWER_LEG, NECK, SPINE};
use super::rig::{UPPER_ARM, UPPER_LEG};
use crate::shape::sample_range;

pub fn create_clips() -> Vec<Clip> {
    vec![
        create_clip("idle", 4.0, 40, get_idle_pose),
        create_clip("walk", 1.0, 30, get_walk_pose),
        create_clip("wave", 2.0, 48, get_wave_pose),
    ]
}

/// Samples `get_pose`. Every bone has keyframes, so that no pose persists from the previous clip.
fn create_clip(
    name: &str,
    duration_seconds: f32,
    frame_count: usize,
    get_pose: fn(f32) -> Pose,
) -> Clip {
    let poses: Vec<Pose> =
        sample_range(0.0, 1.0, frame_count).map(|phase| get_pose(phase.fract())).collect();
    let keyframe_times: Buffer<f32> = sample_range(0.0, duration_seconds, frame_count).collect();
    let create_channel = |node, property, values| {
        let interpolation = Interpolation::Linear;
        Channel { node, property, interpolation, times: keyframe_times.clone(), values }
    };
    let translations = poses.iter().flat_map(|pose| pose.hips_translation.to_array()).collect();
    let mut channels = vec![create_channel(HIPS, Property::Translation, translations)];
    channels.extend((0..rig::BONE_COUNT).map(|bone| {
        let rotations = poses.iter().flat_map(|pose| pose.rotations[bone].normalize().to_array());
        create_channel(bone, Property::Rotation, rotations.collect())
    }));
    Clip { name: name.into(), channels, metadata: Default::default() }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

struct Pose {
    hips_translation: Vec3,
    rotations: [Quat; rig::BONE_COUNT],
}

/// Rotates by `pitch` about X (forward), then `roll` about Z (to the right), then `yaw` about Y (to
/// the left).
fn create_rotation(pitch: f32, yaw: f32, roll: f32) -> Quat {
    Quat::from_euler(EulerRot::YZX, yaw.to_radians(), roll.to_radians(), pitch.to_radians())
}

impl Pose {
    fn new(hips_offset: Vec3, hips_rotation: Quat) -> Self {
        let mut rotations = [Quat::IDENTITY; rig::BONE_COUNT];
        rotations[HIPS] = hips_rotation;
        Self { hips_translation: rig::get_rest_translation(HIPS) + hips_offset, rotations }
    }

    /// Sets the rotation of `bone` on `side`. `bone` and `rotation` are given for the left side.
    fn set_rotation(&mut self, side: Side, bone: usize, rotation: Quat) {
        match side {
            Side::Left => self.rotations[bone] = rotation,
            Side::Right => {
                self.rotations[rig::get_opposite_bone(bone)] = rig::mirror_rotation(rotation)
            }
        }
    }

    /// Sets the shoulder's `abduction` and `flexion`, and the elbow's flexion.
    fn pose_arm(&mut self, side: Side, abduction: f32, flexion: f32, elbow_flexion: f32) {
        self.set_rotation(side, UPPER_ARM, create_rotation(-flexion, 0.0, abduction));
        self.set_rotation(side, LOWER_ARM, create_rotation(-elbow_flexion, 0.0, 0.0));
        self.set_rotation(side, HAND, create_rotation(-0.2 * elbow_flexion, 0.0, -6.0));
    }

    /// Solves two-bone IK for the model-space `ankle_position`, given for the left side. The foot
    /// rotates down by `pitch` and outward by `yaw`.
    fn pose_leg(&mut self, side: Side, ankle_position: Vec3, pitch: f32, yaw: f32) {
        let (mut hips_position, mut hips_rotation) = (self.hips_translation, self.rotations[HIPS]);
        if side == Side::Right {
            (hips_position.x, hips_rotation) =
                (-hips_position.x, rig::mirror_rotation(hips_rotation));
        }
        let model_to_hips =
            Affine3A::from_rotation_translation(hips_rotation, hips_position).inverse();
        let hip_to_ankle =
            model_to_hips.transform_point3(ankle_position) - rig::get_rest_translation(UPPER_LEG);
        // Both bones have the same length, so each deviates from `hip_to_ankle` by the same angle.
        let bend_angle =
            (hip_to_ankle.length() / (2.0 * rig::LEG_BONE_LENGTH)).min(1.0).acos().to_degrees();
        let thigh_rotation = Quat::from_rotation_arc(Vec3::NEG_Y, hip_to_ankle.normalize())
            * create_rotation(-bend_angle, yaw, 0.0);
        let shin_rotation = create_rotation(2.0 * bend_angle, 0.0, 0.0);
        self.set_rotation(side, UPPER_LEG, thigh_rotation);
        self.set_rotation(side, LOWER_LEG, shin_rotation);
        self.set_rotation(
            side,
            FOOT,
            (hips_rotation * thigh_rotation * shin_rotation).inverse()
                * create_rotation(pitch, yaw, 0.0),
        );
    }

    fn pose_standing_legs(&mut self) {
        self.pose_leg(Side::Left, vec3(0.125, rig::ANKLE_HEIGHT, 0.015), 0.0, 11.0);
        self.pose_leg(Side::Right, vec3(0.125, rig::ANKLE_HEIGHT, -0.015), 0.0, 11.0);
    }
}

/// Returns a sine wave with `cycle_count` cycles per loop, delayed by `delay` cycles.
fn sample_sine(phase: f32, cycle_count: f32, delay: f32) -> f32 {
    (TAU * (phase * cycle_count - delay)).sin()
}

/// Breathing, a weight shift between the feet, and head rotation.
fn get_idle_pose(phase: f32) -> Pose {
    let (lateral_wave, breath_wave) = (sample_sine(phase, 1.0, 0.0), sample_sine(phase, 2.0, 0.0));
    let mut pose = Pose::new(
        vec3(0.022 * lateral_wave, 0.002 * breath_wave - 0.009, 0.0),
        create_rotation(0.0, 0.0, 2.5 * lateral_wave),
    );
    let head_yaw = (2.5 * sample_sine(phase, 1.0, 0.0)).tanh();
    pose.rotations[SPINE] = create_rotation(0.0, 2.0 * head_yaw, -2.0 * lateral_wave);
    pose.rotations[CHEST] =
        create_rotation(-1.0 - 1.5 * breath_wave, 3.0 * head_yaw, -1.5 * lateral_wave);
    pose.rotations[NECK] = create_rotation(breath_wave, 5.0 * head_yaw, 0.0);
    pose.rotations[HEAD] = create_rotation(
        1.5 * sample_sine(phase, 2.0, 0.15),
        13.0 * head_yaw,
        3.0 * sample_sine(phase, 1.0, 0.1),
    );
    for (side, side_sign) in [(Side::Left, 1.0), (Side::Right, -1.0)] {
        let delayed_breath_wave = sample_sine(phase, 2.0, 0.12);
        pose.pose_arm(
            side,
            18.0 + 1.5 * delayed_breath_wave + 2.0 * side_sign * lateral_wave,
            -3.0,
            17.0 + 3.0 * delayed_breath_wave,
        );
    }
    pose.pose_standing_legs();
    pose
}

/// Two steps in place, for a ground speed of 0.85 m/s. The left heel lands at phase 0.
fn get_walk_pose(phase: f32) -> Pose {
    let (stride_wave, lateral_wave) =
        (sample_sine(phase, 1.0, -0.25), sample_sine(phase, 1.0, 0.03));
    let vertical_wave = sample_sine(phase, 2.0, 0.3);
    let hips_offset = vec3(0.014 * lateral_wave, 0.01 * vertical_wave - 0.0125, 0.0);
    let mut pose =
        Pose::new(hips_offset, create_rotation(1.0, -6.0 * stride_wave, 2.5 * lateral_wave));
    pose.rotations[SPINE] = create_rotation(2.0, 6.0 * stride_wave, -2.0 * lateral_wave);
    pose.rotations[CHEST] =
        create_rotation(-1.0 - vertical_wave, 7.0 * stride_wave, -1.5 * lateral_wave);
    pose.rotations[NECK] = create_rotation(0.0, -3.0 * stride_wave, 0.0);
    pose.rotations[HEAD] = create_rotation(
        2.0 * sample_sine(phase, 2.0, 0.0) - 2.0,
        -3.0 * stride_wave,
        1.5 * lateral_wave,
    );
    for (side, phase) in [(Side::Left, phase), (Side::Right, (phase + 0.5).fract())] {
        let sample_arm_swing = |delay: f32| -sample_sine(phase, 1.0, delay - 0.25);
        pose.pose_arm(
            side,
            18.0,
            27.0 * sample_arm_swing(0.02) - 3.0,
            30.0 + 17.0 * sample_arm_swing(0.08),
        );
        let (ankle_position, pitch) = compute_foot_pose(phase);
        pose.pose_leg(side, ankle_position, pitch, 4.0);
    }
    pose
}

/// Returns the ankle's position and the foot's pitch in a gait cycle that starts at heel strike.
fn compute_foot_pose(phase: f32) -> (Vec3, f32) {
    const STANCE_FRACTION: f32 = 0.58;
    const STANCE_LENGTH: f32 = 0.85 * STANCE_FRACTION;
    const HEEL_STRIKE_PITCH: f32 = -16.0;
    const TOE_OFF_PITCH: f32 = 34.0;
    let ease_in_out = |t: f32| 0.5 - 0.5 * (PI * t.clamp(0.0, 1.0)).cos();
    let (stride_fraction, foot_height, pitch) = if phase < STANCE_FRACTION {
        let t = phase / STANCE_FRACTION;
        (
            t,
            0.0,
            HEEL_STRIKE_PITCH * (1.0 - ease_in_out(t * 5.0))
                + TOE_OFF_PITCH * (2.5 * t - 1.5).max(0.0).powi(2),
        )
    } else {
        let t = (phase - STANCE_FRACTION) / (1.0 - STANCE_FRACTION);
        (
            1.0 - ease_in_out(t),
            0.035 * (PI * t).sin(),
            TOE_OFF_PITCH + (HEEL_STRIKE_PITCH - TOE_OFF_PITCH) * ease_in_out(t),
        )
    };
    // The foot pivots about its heel or its toes, whichever is lower.
    let pivot = Vec3::Z * if pitch < 0.0 { -0.07 } else { 0.165 };
    let ankle_position =
        pivot + create_rotation(pitch, 0.0, 0.0) * (Vec3::Y * rig::ANKLE_HEIGHT - pivot);
    (ankle_position + vec3(0.095, foot_height, STANCE_LENGTH * (0.42 - stride_fraction)), pitch)
}

/// A wave of the right hand, with a small vertical oscillation of the hips.
fn get_wave_pose(phase: f32) -> Pose {
    let (sample_hand_wave, lateral_wave) =
        (|delay| sample_sine(phase, 3.0, delay), sample_sine(phase, 1.0, 0.0));
    let hips_offset =
        vec3(0.018 + 0.008 * lateral_wave, 0.004 * sample_hand_wave(0.1) - 0.012, 0.0);
    let mut pose = Pose::new(hips_offset, create_rotation(0.0, -4.0, 2.0));
    pose.rotations[SPINE] = create_rotation(-1.0, 0.0, -4.0 - lateral_wave);
    pose.rotations[CHEST] = create_rotation(-2.0, 2.0, -4.0 + 0.8 * sample_hand_wave(0.0));
    pose.rotations[NECK] = create_rotation(0.0, 0.0, 2.0);
    pose.rotations[HEAD] = create_rotation(-3.0, 2.0, 2.5 * lateral_wave - 2.0);
    pose.pose_arm(Side::Left, 25.0 + 1.5 * lateral_wave, -3.0, 18.0);
    // With the upper arm rotated outward, the elbow bends upward and the palm faces forward.
    pose.set_rotation(
        Side::Right,
        UPPER_ARM,
        create_rotation(0.0, -18.0, 90.0 + 4.0 * sample_hand_wave(-0.08))
            * create_rotation(0.0, 82.0, 0.0),
    );
    pose.set_rotation(
        Side::Right,
        LOWER_ARM,
        create_rotation(-58.0 - 18.0 * sample_hand_wave(0.0), 0.0, 0.0),
    );
    pose.set_rotation(
        Side::Right,
        HAND,
        create_rotation(-4.0 - 16.0 * sample_hand_wave(0.12), 0.0, 8.0),
    );
    pose.pose_standing_legs();
    pose
}
