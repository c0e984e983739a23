//! Sampling, cross-fading and per-frame allocation.

use glam::{Mat4, Quat};
use meshwright::Model;
use meshwright::avatar::{ModelPlayer, Vertices};
use meshwright::model::{Channel, Clip, Interpolation, Node, Property};

use crate::{assert_same_shape, create_walking_sample};

#[test]
fn a_frame_allocates_nothing() {
    let (mut avatar, mut vertices) = (create_walking_sample(), Vertices::default());
    let mut run_frames = || {
        for frame in 0..80 {
            avatar.wear("Coat", ["001", "003"][frame % 2]).unwrap();
            if frame % 20 == 0 {
                avatar.player_mut().cross_fade(["wave", "walk"][frame / 20 % 2], 0.5).unwrap();
            }
            avatar.player_mut().advance(1.0 / 60.0);
            avatar.meshes().for_each(|mesh| mesh.skin(&mut vertices, |_, _| {}));
        }
    };
    assert_ne!(allocation_counter::measure(&mut run_frames).count_total, 0);
    assert_eq!(allocation_counter::measure(&mut run_frames).count_total, 0);
}

#[test]
fn cross_fade_is_continuous_and_ends_on_the_new_clip() {
    let (mut fading_avatar, mut reference_avatar) =
        (create_walking_sample(), create_walking_sample());
    for clip in ["idle", "wave"] {
        let pose_before_fade = fading_avatar.freeze();
        fading_avatar.player_mut().cross_fade(clip, 0.4).unwrap();
        assert_same_shape(&fading_avatar.freeze(), &pose_before_fade);
        fading_avatar.player_mut().advance(0.25);
    }
    fading_avatar.player_mut().advance(0.25);
    reference_avatar.player_mut().play("wave").unwrap();
    reference_avatar.player_mut().seek(0.5);
    assert_same_shape(&fading_avatar.freeze(), &reference_avatar.freeze());
}

#[test]
fn rotations_follow_the_shorter_arc_at_any_time() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut generate_rotation = || Quat::from_array([(); 4].map(|()| rng.f32() - 0.5)).normalize();
    let key_rotations: Vec<_> = (0..9).map(|_| generate_rotation()).collect();
    let channel = Channel {
        node: 0,
        property: Property::Rotation,
        interpolation: Interpolation::Linear,
        times: (0..9_u8).map(f32::from).collect(),
        values: key_rotations.iter().flat_map(|key| key.to_array()).collect(),
    };
    let clips = vec![Clip { name: "spin".into(), channels: vec![channel], ..Default::default() }];
    let mut model_player =
        ModelPlayer::new(Model { nodes: vec![Node::default()], clips, ..Model::default() });
    model_player.player_mut().play("spin").unwrap();
    for _ in 0..500 {
        model_player.player_mut().advance(rng.f32() * 3.0 - 1.0);
        let time = model_player.player().time();
        let expected =
            key_rotations[time as usize].slerp(key_rotations[time as usize + 1], time.fract());
        let actual = Mat4::from_cols_array(&model_player.player().matrices()[0]);
        assert!(actual.abs_diff_eq(Mat4::from_quat(expected), 2e-4), "at {time}");
    }
}
