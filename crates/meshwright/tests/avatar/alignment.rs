//! Binding between rigs whose bind poses differ, and between rigs with ambiguous names.

use std::f32::consts::FRAC_PI_2;

use glam::{Mat4, Vec3};
use meshwright::Model;
use meshwright::avatar::{
    Alignment, Attachment, BindWarning, Binding, DressError, Fit, Skeleton, Wardrobe,
};
use meshwright::model::Transform;

use crate::fixtures::{Bone, add_bone, create_animated_model, create_model};

fn create_fit(part_model: &Model, target_bones: &[Bone]) -> Fit {
    let [part_skeleton, target_skeleton] = [part_model, &create_model(target_bones, &[])]
        .map(|model| Skeleton::new(&model.nodes, &model.skins).unwrap().into());
    Fit::new(part_skeleton, target_skeleton)
}

fn bind_skin(part_bones: &[Bone], target_bones: &[Bone]) -> Result<Binding, DressError> {
    let part_model = create_model(part_bones, &[]);
    create_fit(&part_model, target_bones).skin("sleeve", &part_model.skins[0], &[])
}

/// A vertical spine with a 1 m arm, whose direction is `arm_direction`. All axes are the model's.
fn create_arm_rig(arm_direction: Vec3) -> Vec<Bone> {
    let (mut bones, shoulder_position) = (Vec::new(), Vec3::new(0.2, 1.5, 0.0));
    add_bone(&mut bones, "Hips", "", [0.0, 1.0, 0.0]);
    add_bone(&mut bones, "Chest", "Hips", [0.0, 1.5, 0.0]);
    add_bone(&mut bones, "Arm", "Chest", shoulder_position.into());
    add_bone(&mut bones, "Forearm", "Arm", (shoulder_position + 0.5 * arm_direction).into());
    add_bone(&mut bones, "Hand", "Forearm", (shoulder_position + arm_direction).into());
    bones
}

/// Asserts the position of a vertex weighted only to `joint`, in the bind pose of `target_bones`.
#[track_caller]
fn assert_skins_to(
    binding: &Binding,
    target_bones: &[Bone],
    joint: usize,
    [vertex, expected]: [Vec3; 2],
) {
    let Attachment::Skin(plan) = &binding.attachment else {
        panic!("expected a skin: {binding:?}")
    };
    // Bone 0 of the skeleton is the `Armature` node.
    let bone_matrix = target_bones[plan.joints[joint] as usize - 1].2;
    let skinning_matrix = bone_matrix * Mat4::from_cols_array(&plan.inverse_binds[joint]);
    let actual = skinning_matrix.transform_point3(vertex);
    assert!(actual.abs_diff_eq(expected, 1e-4), "joint {joint}: {actual}, expected {expected}");
}

/// Asserts that a sleeve authored on a lowered arm is drawn on the target's horizontal arm.
#[track_caller]
fn assert_sleeve_is_raised(binding: &Binding, target_bones: &[Bone]) {
    // Raising the arm rotates by 90° about Z at the shoulder (0.2, 1.5), so the offset (x, y, z)
    // from the shoulder becomes (-y, x, z). The torso does not move.
    assert_skins_to(binding, target_bones, 1, [Vec3::new(0.1, 1.4, 0.1); 2]);
    assert_skins_to(
        binding,
        target_bones,
        2,
        [Vec3::new(0.3, 1.3, 0.05), Vec3::new(0.4, 1.6, 0.05)],
    );
    assert_skins_to(binding, target_bones, 3, [Vec3::new(0.1, 0.8, 0.0), Vec3::new(0.9, 1.4, 0.0)]);
    assert_skins_to(binding, target_bones, 4, [Vec3::new(0.2, 0.4, 0.1), Vec3::new(1.3, 1.5, 0.1)]);
}

#[test]
fn different_pose_with_equal_local_axes_keeps_the_inverse_bind_matrices() {
    let (target_bones, mut part_bones) = (create_arm_rig(Vec3::X), create_arm_rig(Vec3::NEG_Y));
    // Each arm bone's local X axis points along the arm, as in the target.
    part_bones[2..].iter_mut().for_each(|bone| bone.2 *= Mat4::from_rotation_z(-FRAC_PI_2));
    let binding = bind_skin(&part_bones, &target_bones).unwrap();
    assert_eq!((binding.report.alignment, binding.report.scale), (Alignment::SameAxes, 1.0));
    assert_sleeve_is_raised(&binding, &target_bones);
    let Attachment::Skin(plan) = binding.attachment else { panic!("expected a skin") };
    assert_eq!(*plan.inverse_binds, *create_model(&part_bones, &[]).skins[0].inverse_binds);
}

#[test]
fn different_pose_and_axes_aim_each_bone_at_its_child() {
    let (target_bones, mut part_bones) = (create_arm_rig(Vec3::X), create_arm_rig(Vec3::NEG_Y));
    part_bones.iter_mut().for_each(|bone| bone.2 *= Mat4::from_rotation_x(FRAC_PI_2));
    let binding = bind_skin(&part_bones, &target_bones).unwrap();
    assert_eq!((binding.report.alignment, binding.report.scale), (Alignment::Aimed, 1.0));
    assert_sleeve_is_raised(&binding, &target_bones);
}

/// A rig with one bone called `Strap` below `Hips` for each of `x_positions`.
fn create_strap_rig(x_positions: &[f32]) -> Vec<Bone> {
    let mut bones = Vec::new();
    add_bone(&mut bones, "Hips", "", [0.0, 1.0, 0.0]);
    x_positions.iter().for_each(|&x| add_bone(&mut bones, "Strap", "Hips", [x, 1.2, 0.0]));
    bones
}

fn create_ambiguity_error(part_name: &str) -> DressError {
    let candidates = vec!["Strap".to_owned(); 2];
    DressError::AmbiguousBone { part: part_name.into(), bone: "Strap".into(), candidates }
}

#[test]
fn duplicate_bone_name_is_ambiguous_unless_a_position_matches() {
    let target_bones = create_strap_rig(&[-0.2, 0.2]);
    assert_eq!(
        bind_skin(&create_strap_rig(&[0.0]), &target_bones),
        Err(create_ambiguity_error("sleeve"))
    );

    let binding = bind_skin(&create_strap_rig(&[0.2]), &target_bones).unwrap();
    let Attachment::Skin(plan) = binding.attachment else { panic!("expected a skin") };
    assert_eq!(plan.joints, [1, 3]);
}

#[test]
fn ambiguous_bone_is_an_error_only_if_it_is_used() {
    let (part_model, target_bones) =
        (create_animated_model(&create_strap_rig(&[0.0]), &[]), create_strap_rig(&[-0.2, 0.2]));
    let fit = create_fit(&part_model, &target_bones);
    assert!(fit.skin("belt", &part_model.skins[0], &[true, false]).is_ok());
    assert_eq!(
        fit.prop("buckle", Some(2), Transform::IDENTITY),
        Err(create_ambiguity_error("buckle"))
    );

    let builder = Wardrobe::builder().parts("body.glb", create_model(&target_bones, &["body-a"]));
    let error = builder.clips("moves.glb", part_model).build().unwrap_err();
    assert_eq!(error, create_ambiguity_error("moves.glb"));
}

#[test]
fn binding_warnings_identify_their_cause() {
    let target_bones = create_arm_rig(Vec3::X);
    let mut bones = target_bones.clone();
    bones[4].0 = "Paw".into();
    let (bone, target_bone) = (String::from("Paw"), String::from("Hand"));
    let warnings = bind_skin(&bones, &target_bones).unwrap().report.warnings;
    assert_eq!(warnings, [BindWarning::PossibleAlias { bone: bone.clone(), target_bone }]);
    assert_eq!(serde_json::json!(warnings[0]), warnings[0].to_string());

    let fit = create_fit(&create_model(&bones, &[]), &target_bones);
    let list_warnings =
        |parent| fit.prop("ring", parent, Transform::IDENTITY).unwrap().report.warnings;
    assert_eq!(list_warnings(None), [BindWarning::UnattachedProp]);
    let expected =
        BindWarning::ReparentedProp { bone, nearest: Vec::new(), target_bone: "Forearm".into() };
    assert_eq!(list_warnings(Some(5)), [expected]);
}
