//! Files with several copies of one armature.

use glam::{DQuat, Mat4, Vec3};
use meshwright::avatar::{Avatar, Wardrobe};
use meshwright::model::Node;
use meshwright::{Model, WarningKind};

use crate::fixtures::*;

/// `body-a` on `first_bones` and `coat-a` on `second_bones`.
fn create_armature_pair(first_bones: &[Bone], second_bones: &[Bone]) -> Model {
    let mut model = create_model(first_bones, &["body-a"]);
    let skin = add_armature(&mut model, second_bones);
    add_mesh(&mut model, "coat-a", skin);
    model
}

#[test]
fn all_parts_bind_to_animated_copy() {
    let base_bones = create_bones();
    let numbered_bones = rename_bones(&base_bones, |_, name| format!("{name}.001"));
    let expected_model = create_animated_model(&base_bones, &["body-a", "coat-a", "pant-a"]);
    for model in [
        animate_skin(create_armature_pair(&base_bones, &base_bones), 0, 1.0),
        animate_skin(create_armature_pair(&base_bones, &base_bones), 1, 1.0),
        animate_skin(
            create_armature_pair(&base_bones, &rotate_axes(numbered_bones.clone())),
            0,
            1.0,
        ),
        animate_skin(create_armature_pair(&base_bones, &numbered_bones), 1, 1.0),
        animate_skin(animate_skin(create_armature_pair(&base_bones, &base_bones), 0, 1.0), 1, 1.0),
    ] {
        let wardrobe = build_wardrobe([model, create_model(&base_bones, &["pant-a"])], "{}");
        assert_eq!(wardrobe.warnings().count(WarningKind::Substituted), 1);
        assert_moves_like(&Avatar::new(&wardrobe).unwrap(), &expected_model);
    }
}

#[test]
fn clip_file_with_two_copies_drives_part_file_with_two_copies() {
    let pair_model = create_armature_pair(&create_bones(), &create_bones());
    let builder = Wardrobe::builder().parts("a.glb", pair_model.clone());
    let wardrobe = builder.clips("b.glb", animate_skin(pair_model, 1, 1.0)).build().unwrap();
    let expected_model = create_animated_model(&create_bones(), &["body-a", "coat-a"]);
    assert_moves_like(&Avatar::new(&wardrobe).unwrap(), &expected_model);
}

#[test]
fn clips_of_both_copies_are_kept() {
    let mut model = animate_skin(create_armature_pair(&create_bones(), &create_bones()), 0, -1.0);
    model.clips[0].name = "second".into();
    let second_clip = model.clips.remove(0);
    let mut model = animate_skin(model, 1, 1.0);
    model.clips.push(second_clip);
    let expected_model = create_animated_model(&create_bones(), &["body-a", "coat-a"]);
    assert_moves_like(&Avatar::new(&build_wardrobe([model], "{}")).unwrap(), &expected_model);
}

#[test]
fn extra_bones_of_copy_are_reparented_to_main_armature() {
    let mut extended_bones = create_bones();
    add_bone(&mut extended_bones, "Hair", "Head", [0.0, 1.7, -0.2]);
    add_bone(&mut extended_bones, "neutral_bone", "", [0.0; 3]);
    let mut expected_model = create_animated_model(&extended_bones, &["coat-a"]);
    expected_model.clips[0].channels.truncate(create_bones().len());
    for copy_bones in [extended_bones.clone(), rotate_axes(extended_bones)] {
        let model = animate_skin(create_armature_pair(&create_bones(), &copy_bones), 0, 1.0);
        let wardrobe = build_wardrobe([model], r#"{"defaults": {"body": null}}"#);
        assert_moves_like(&Avatar::new(&wardrobe).unwrap(), &expected_model);
    }
}

#[test]
fn second_character_is_not_joined() {
    let (base_bones, mut displaced_bones) = (create_bones(), create_bones());
    displaced_bones.iter_mut().for_each(|bone| bone.2 = Mat4::from_translation(Vec3::X) * bone.2);
    for model in [
        animate_skin(create_armature_pair(&base_bones, &displaced_bones), 0, 1.0),
        animate_skin(animate_skin(create_armature_pair(&base_bones, &base_bones), 0, 1.0), 1, -1.0),
    ] {
        let wardrobe = build_wardrobe([model.clone()], "{}");
        assert!(wardrobe.warnings().is_empty());
        assert_moves_like(&Avatar::new(&wardrobe).unwrap(), &model);
    }
}

/// A pair of rigs with a `Root` at the origin, of which the first is animated. Also returns the
/// node of the second `Root`, which follows its `Armature` and precedes its `Hips`.
fn create_rooted_pair() -> (Model, usize) {
    let mut bones = vec![("Root".to_owned(), None, Mat4::IDENTITY)];
    let child_bones = create_bones().into_iter();
    bones.extend(
        child_bones.map(|(name, parent, matrix)| {
            (name, Some(parent.map_or(0, |index| index + 1)), matrix)
        }),
    );
    let model = animate_skin(create_armature_pair(&bones, &bones), 0, 1.0);
    let root_node = model.skins[1].joints[0];
    (model, root_node)
}

#[test]
fn character_sharing_only_root_position_is_not_joined() {
    let node_edits: [fn(&mut [Node]); 5] = [
        |nodes| nodes[0].transform.scale = [0.5; 3],
        |nodes| nodes[0].transform.rotation = DQuat::from_rotation_y(1.5).into(),
        |nodes| nodes[1].transform.rotation = DQuat::from_rotation_y(3.0).into(),
        |nodes| nodes[2].transform.rotation = DQuat::from_rotation_y(3.0).into(),
        |nodes| nodes[2].transform.translation[0] = 2.0,
    ];
    for edit_nodes in node_edits {
        let (mut model, root_node) = create_rooted_pair();
        edit_nodes(&mut model.nodes[root_node - 1..]);
        let wardrobe = build_wardrobe([model.clone()], "{}");
        assert!(wardrobe.warnings().is_empty(), "{:?}", wardrobe.warnings());
        assert_moves_like(&Avatar::new(&wardrobe).unwrap(), &model);
    }
}

#[test]
fn copy_saved_in_different_pose_is_joined() {
    let (mut model, root_node) = create_rooted_pair();
    let expected_model = animate_skin(model.clone(), 1, 1.0);
    model.nodes[root_node + 1].transform.translation[1] -= 0.1;
    model.nodes[root_node + 6].transform.rotation = DQuat::from_rotation_z(-1.2).into();
    assert_moves_like(&Avatar::new(&build_wardrobe([model], "{}")).unwrap(), &expected_model);
}

/// Gives each joint of `skin` a constant rotation in the clip `move`, with one keyframe.
fn add_single_key_clip(model: Model, skin: usize, amplitude: f64) -> Model {
    let mut model = animate_skin(model, skin, amplitude);
    for channel in model.clips[0].channels.iter_mut().filter(|channel| channel.times.len() > 1) {
        (channel.times, channel.values) = (vec![0.0].into(), channel.values[4..].to_vec().into());
    }
    model
}

#[test]
fn single_key_clip_of_copy_is_kept() {
    let pair_model = create_armature_pair(&create_bones(), &create_bones());
    let mut second_clip = animate_skin(pair_model.clone(), 0, 1.0).clips.remove(0);
    second_clip.name = "second".into();
    for amplitude in [1.0, 0.0] {
        let mut model = add_single_key_clip(pair_model.clone(), 1, amplitude);
        model.clips.push(second_clip.clone());
        let expected_model =
            add_single_key_clip(create_model(&create_bones(), &["body-a", "coat-a"]), 0, amplitude);
        assert_moves_like(&Avatar::new(&build_wardrobe([model], "{}")).unwrap(), &expected_model);
    }
    // Armatures that have different poses in one clip are not joined.
    let model = add_single_key_clip(add_single_key_clip(pair_model, 0, 1.0), 1, -1.0);
    assert_moves_like(&Avatar::new(&build_wardrobe([model.clone()], "{}")).unwrap(), &model);
}

#[test]
fn curves_of_detached_bone_in_copy_are_kept() {
    let mut extended_bones = create_bones();
    add_bone(&mut extended_bones, "Shield", "", [0.5, 1.0, 0.0]);
    let mut model = animate_skin(create_armature_pair(&create_bones(), &extended_bones), 1, 1.0);
    model.clips[0].channels.drain(..create_bones().len());
    let model = animate_skin(model, 0, 1.0);
    assert_moves_like(&Avatar::new(&build_wardrobe([model.clone()], "{}")).unwrap(), &model);
}
