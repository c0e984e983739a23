//! Clips from rigs with other hierarchies, and clips for bones that only a part has.

use std::sync::Arc;

use fastrand::Rng;
use glam::{Mat4, Quat, Vec3};
use meshwright::avatar::{Avatar, ModelPlayer, Player, Wardrobe, merge};
use meshwright::files::NoFiles;
use meshwright::model::{
    Channel, Clip, Influences, Interpolation, Node, Property, Skin, Transform,
};
use meshwright::{Loader, Model};

use crate::{assert_same_shape, list_positions};

/// A name, the parent's name, and the matrix to model space.
type Bone = (&'static str, &'static str, Mat4);

fn create_translation(x: f32, y: f32, z: f32) -> Mat4 {
    Mat4::from_translation(Vec3::new(x, y, z))
}

fn create_body_bones() -> Vec<Bone> {
    vec![
        ("Hips", "", create_translation(0.0, 1.0, 0.0)),
        ("Spine", "Hips", create_translation(0.0, 1.2, 0.1)),
        ("Chest", "Spine", create_translation(0.0, 1.4, 0.0)),
        ("Head", "Chest", create_translation(0.0, 1.7, 0.1)),
        ("Leg", "Hips", create_translation(0.2, 0.5, 0.0)),
        ("Foot", "Leg", create_translation(0.2, 0.1, 0.1)),
    ]
}

fn create_bones_with_tail(tail_height: f32) -> Vec<Bone> {
    let tail_bones = [
        ("Tail", "Hips", create_translation(0.0, tail_height, -0.2)),
        ("Tip", "Tail", create_translation(0.0, 1.0, -0.6)),
    ];
    [&create_body_bones()[..], &tail_bones].concat()
}

fn generate_rotation(rng: &mut Rng) -> Quat {
    Quat::from_scaled_axis(Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0)
}

fn randomize_axes(bones: &[Bone], rng: &mut Rng) -> Vec<Bone> {
    bones
        .iter()
        .map(|&(name, parent, matrix)| {
            (name, parent, matrix * Mat4::from_quat(generate_rotation(rng)))
        })
        .collect()
}

fn create_rig(bones: &[Bone]) -> Model {
    let nodes = bones.iter().map(|&(name, parent, matrix)| {
        let parent = bones.iter().position(|bone| bone.0 == parent);
        let local_matrix =
            parent.map_or(matrix, |parent| bones[parent].2.inverse() * matrix).as_dmat4();
        let (scale, rotation, translation) = local_matrix.to_scale_rotation_translation();
        let (scale, rotation, translation) = (scale.into(), rotation.into(), translation.into());
        let transform = Transform { translation, rotation, scale };
        Node { name: name.into(), parent, transform, ..Node::default() }
    });
    let inverse_binds = bones.iter().map(|bone| bone.2.inverse().to_cols_array()).collect();
    let skins = vec![Skin {
        name: String::new(),
        joints: (0..bones.len()).collect(),
        inverse_binds,
        ..Default::default()
    }];
    Model { nodes: nodes.collect(), skins, ..Model::default() }
}

/// A rig with a triangle called `name`, which is weighted to its last bone.
fn create_part(name: &str, bones: &[Bone]) -> Model {
    let triangle_obj = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3";
    let mut model = create_rig(bones);
    model.meshes = Loader::new().load_bytes("a.obj", triangle_obj, &NoFiles).unwrap().meshes;
    let primitive = &mut model.meshes[0].primitives[0];
    let (joints, weights) = ([bones.len() as u16 - 1, 0, 0, 0], [1.0, 0.0, 0.0, 0.0]);
    let (joints, weights) = (vec![joints; 3].into(), vec![weights; 3].into());
    (primitive.material, primitive.influences) = (None, vec![Influences { joints, weights }]);
    model.nodes.push(Node { name: name.into(), mesh: Some(0), skin: Some(0), ..Node::default() });
    model
}

/// Adds the clip `dance`, with random rotations and translations for the bones that are
/// `is_animated`.
fn add_random_clip(mut model: Model, is_animated: impl Fn(&str) -> bool, rng: &mut Rng) -> Model {
    let mut channels = Vec::new();
    for (node, bone) in model.nodes.iter().enumerate().filter(|(_, node)| is_animated(&node.name)) {
        let times = vec![0.0, 0.3 + 0.4 * rng.f32(), 1.0];
        let rotations = (0..3).flat_map(|_| generate_rotation(rng).to_array()).collect();
        let translations = bone.transform.translation.repeat(3).into_iter();
        let translations =
            translations.map(|coordinate| coordinate as f32 + 0.1 * rng.f32()).collect();
        for (property, values) in
            [(Property::Rotation, rotations), (Property::Translation, translations)]
        {
            let interpolation =
                [Interpolation::Linear, Interpolation::Step][usize::from(rng.u8(..4) == 0)];
            channels.push(Channel {
                node,
                property,
                interpolation,
                times: times.clone().into(),
                values,
            });
        }
    }
    model.clips = vec![Clip { name: "dance".into(), channels, ..Default::default() }];
    model
}

fn seek_clip(player: &mut Player, time: f32) -> &[[f32; 16]] {
    player.play("dance").unwrap();
    player.seek(time);
    player.matrices()
}

/// Asserts that each bone in both `source_bones` and `target_bones` has equal skinning matrices.
#[track_caller]
fn assert_retargets_exactly(
    source_bones: &[Bone],
    target_bones: &[Bone],
    skeleton_model: Model,
    rng: &mut Rng,
) {
    let clip_model = add_random_clip(create_rig(source_bones), |_| true, rng);
    let builder = Wardrobe::builder()
        .parts("body.glb", skeleton_model)
        .clips("moves.glb", clip_model.clone());
    let (mut source_player, mut avatar) =
        (ModelPlayer::new(clip_model), Avatar::bare(&builder.build().unwrap()));
    for time in [0.0, 0.13, 0.5, 0.77, 0.99] {
        let (source_pose, target_pose) =
            (seek_clip(source_player.player_mut(), time), seek_clip(avatar.player_mut(), time));
        for (bone, matrix) in target_bones.iter().zip(target_pose) {
            let Some(source_index) =
                source_bones.iter().position(|source_bone| source_bone.0 == bone.0)
            else {
                continue;
            };
            let expected = Mat4::from_cols_array(&source_pose[source_index])
                * source_bones[source_index].2.inverse();
            let actual = Mat4::from_cols_array(matrix) * bone.2.inverse();
            assert!(
                actual.abs_diff_eq(expected, 3e-3),
                "{} at {time}: {actual} {expected}",
                bone.0
            );
        }
    }
}

#[test]
fn retargeting_is_exact_between_arbitrary_hierarchies() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let [source_bones, target_bones] =
            [["Root", "Twist"], ["Base", "Roll"]].map(|extra_names| {
                let mut bones = create_body_bones();
                bones.extend(
                    extra_names
                        .map(|name| (name, "", create_translation(rng.f32(), rng.f32(), 0.0))),
                );
                rng.shuffle(&mut bones);
                bones.pop();
                for index in 0..bones.len() {
                    bones[index].1 = if index == 0 { "" } else { bones[rng.usize(..index)].0 };
                }
                randomize_axes(&bones, rng)
            });
        assert_retargets_exactly(
            &source_bones,
            &target_bones,
            create_part("skin", &target_bones),
            rng,
        );
    }
}

#[test]
fn unmatched_root_motion_is_transferred_without_changing_proportions() {
    let mut rescaled_bones = vec![("Root", "", Mat4::IDENTITY)];
    for (index, (name, parent, mut matrix)) in create_body_bones().into_iter().enumerate() {
        matrix.w_axis.y += [0.0, 0.0, 0.02, 0.0, 0.05, 0.0][index];
        rescaled_bones.push((name, if parent.is_empty() { "Root" } else { parent }, matrix));
    }
    let clip_model =
        add_random_clip(create_rig(&rescaled_bones), |name| name == "Root", &mut Rng::with_seed(1));
    let builder = Wardrobe::builder().parts("body.glb", create_part("skin", &create_body_bones()));
    let wardrobe = builder.clips("moves.glb", clip_model.clone()).build().unwrap();
    assert!(wardrobe.warnings().is_empty());
    let root_matrix =
        Mat4::from_cols_array(&seek_clip(ModelPlayer::new(clip_model).player_mut(), 0.8)[0]);
    for (bone, actual) in
        create_body_bones().iter().zip(seek_clip(Avatar::bare(&wardrobe).player_mut(), 0.8))
    {
        assert!(
            Mat4::from_cols_array(actual).abs_diff_eq(root_matrix * bone.2, 1e-3),
            "{}",
            bone.0
        );
    }
}

#[test]
fn bone_missing_from_the_clips_uses_its_bind_pose() {
    let mut source_bones = create_body_bones();
    source_bones.remove(2);
    source_bones[2].1 = "Spine";
    let mut skeleton_model = create_part("skin", &create_body_bones());
    skeleton_model.nodes[2].transform.rotation = [0.6, 0.0, 0.0, 0.8];
    let clip_model =
        add_random_clip(create_rig(&source_bones), |name| name == "Spine", &mut Rng::with_seed(1));
    let wardrobe =
        Wardrobe::builder().parts("a.glb", skeleton_model).clips("b.glb", clip_model).build();
    let mut avatar = Avatar::bare(&wardrobe.unwrap());
    let pose = seek_clip(avatar.player_mut(), 0.4);
    let compute_skinning_matrix =
        |bone: usize| Mat4::from_cols_array(&pose[bone]) * create_body_bones()[bone].2.inverse();
    assert!(
        compute_skinning_matrix(2).abs_diff_eq(compute_skinning_matrix(1), 1e-4)
            && compute_skinning_matrix(3).abs_diff_eq(compute_skinning_matrix(1), 1e-4)
    );
}

fn build_tail_wardrobe(part_models: &[Model], clip_model: &Model) -> Arc<Wardrobe> {
    let mut builder = Wardrobe::builder().skeleton("rig.glb", create_rig(&create_body_bones()));
    for (index, part_model) in part_models.iter().enumerate() {
        builder = builder.parts(&format!("{index}.glb"), part_model.clone());
    }
    let clip_file_name = if part_models[0] == *clip_model { "0.glb" } else { "moves.glb" };
    builder.clips(clip_file_name, clip_model.clone()).build().unwrap()
}

fn pose_model(model: Model) -> Model {
    let mut model_player = ModelPlayer::new(model);
    seek_clip(model_player.player_mut(), 0.45);
    model_player.freeze()
}

#[test]
fn clips_move_grafted_bones_live_exported_and_merged() {
    let rng = &mut Rng::with_seed(2);
    let bones = randomize_axes(&create_bones_with_tail(1.0), rng);
    let animated_part =
        add_random_clip(create_part("tail-a", &bones), |name| !name.contains('-'), rng);
    let mut skinless_posed_model =
        Model { meshes: Vec::new(), skins: Vec::new(), ..animated_part.clone() };
    skinless_posed_model.nodes.pop();
    skinless_posed_model.nodes[7].transform.rotation = [0.6, 0.0, 0.0, 0.8];
    for (part_model, clip_model) in [
        (animated_part.clone(), &animated_part),
        (create_part("tail-a", &randomize_axes(&bones, rng)), &animated_part),
        (create_part("tail-a", &bones), &skinless_posed_model),
    ] {
        let wardrobe = build_tail_wardrobe(&[part_model], clip_model);
        assert!(wardrobe.warnings().is_empty());
        let (mut avatar, expected) =
            (Avatar::new(&wardrobe).unwrap(), pose_model(animated_part.clone()));
        seek_clip(avatar.player_mut(), 0.45);
        assert_same_shape(&avatar.freeze(), &expected);
        assert_same_shape(&pose_model(avatar.to_model()), &expected);
        assert_same_shape(&pose_model(merge(&avatar.to_model()).unwrap()), &expected);
    }
}

#[test]
fn grafts_with_one_name_keep_their_transforms_and_are_removed_with_their_part() {
    let part_models = [
        create_part("tail-a", &create_bones_with_tail(1.0)),
        create_part("tail-b", &create_bones_with_tail(1.3)),
    ];
    let animate_tail =
        |model| add_random_clip(model, |name| name == "Tail", &mut Rng::with_seed(3));
    let mut avatar = Avatar::new(&build_tail_wardrobe(
        &part_models,
        &animate_tail(create_rig(&create_bones_with_tail(1.0))),
    ))
    .unwrap();
    for (variant, part_model) in ["a", "b"].into_iter().zip(part_models) {
        avatar.wear("tail", variant).unwrap();
        avatar.player_mut().stop();
        assert_same_shape(&avatar.freeze(), &part_model);
        seek_clip(avatar.player_mut(), 0.45);
        assert_ne!(list_positions(&avatar.freeze()), list_positions(&part_model));
        assert_same_shape(&avatar.freeze(), &pose_model(animate_tail(part_model)));
        assert_eq!(avatar.to_model().nodes.iter().filter(|node| node.name == "Tail").count(), 1);
    }
    avatar.take_off("tail").unwrap();
    assert_eq!(avatar.to_model().nodes.len(), create_body_bones().len());
}

#[test]
fn socket_on_a_bone_grafted_by_two_parts_is_rejected() {
    let clip_model = add_random_clip(
        create_rig(&create_bones_with_tail(1.0)),
        |name| name == "Tail",
        &mut Rng::with_seed(3),
    );
    let bow_model =
        Loader::new().load_bytes("bow.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3", &NoFiles);
    let manifest =
        r#"{"parts": [{"slot": "bow", "variant": "a", "file": "bow.obj", "socket": "Tip"}]}"#;
    let one_tail_builder = Wardrobe::builder()
        .skeleton("rig.glb", create_rig(&create_body_bones()))
        .parts("a.glb", create_part("tail-a", &create_bones_with_tail(1.0)))
        .clips("moves.glb", clip_model)
        .file("bow.obj", bow_model.unwrap())
        .manifest(meshwright::avatar::Manifest::from_json(manifest).unwrap());
    let two_tail_builder = one_tail_builder
        .clone()
        .parts("b.glb", create_part("tail-b", &create_bones_with_tail(1.3)));
    assert!(Avatar::bare(&one_tail_builder.build().unwrap()).wear("bow", "a").is_ok());
    let result = two_tail_builder
        .build()
        .and_then(|wardrobe| Avatar::bare(&wardrobe).wear("bow", "a").map(drop));
    assert!(result.unwrap_err().to_string().contains("several parts have a bone"));
}
