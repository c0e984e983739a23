//! Bones that exporters and artists have renamed.

use glam::{Mat4, Vec3};
use meshwright::avatar::{Avatar, BindReport, BindWarning, DressError, Wardrobe};
use meshwright::{Model, WarningKind};

use crate::fixtures::*;

type RenameFunction = fn(usize, &str) -> String;

/// Formats `name` with the template for its side, in which `{}` is the name without the side.
fn format_side_name(
    name: &str,
    left_template: &str,
    right_template: &str,
    centre_template: &str,
) -> String {
    match (name.strip_prefix("Left"), name.strip_prefix("Right")) {
        (Some(base_name), _) => left_template.replace("{}", base_name),
        (_, Some(base_name)) => right_template.replace("{}", base_name),
        _ => centre_template.replace("{}", name),
    }
}

const RENAME_FUNCTIONS: [RenameFunction; 24] = [
    |_, name| format!("Skeleton.001_{name}"),
    |_, name| format!("Rig2{name}"),
    |_, name| format!("{name} (Winter Coat)"),
    |_, name| format!("{name}.001"),
    |_, name| format!("DEF-{name}_jnt"),
    |index, name| format!("mixamorig:{name}_0{}", index + 1),
    // `Spine_1` and `Spine_2` have the keys of `Spine1` and `Spine2`.
    |index, name| format!("{name}_{index}"),
    |index, name| format!("{name}_{}", index + 1),
    |index, name| format!("Bip01 {name}_{}", 40 - index),
    |_, name| format_side_name(name, "{}_R2.L", "{}_R2.R", "{}_R2"),
    |_, name| format_side_name(name, "l_{}", "r_{}", "{}").to_lowercase(),
    |_, name| format_side_name(name, "{}Left", "{}Right", "{}"),
    |_, name| format_side_name(name, "l{}", "r{}", "{}"),
    |_, name| format_side_name(name, "CC_Base_L_{}", "CC_Base_R_{}", "CC_Base_{}"),
    |_, name| if name == "Spine" { "Spine 1".into() } else { name.into() },
    |_, name| if name == "Hips" { "Hips.002".into() } else { name.into() },
    |_, name| if name.contains("Finger") { format!("{name} (1)") } else { name.into() },
    |_, name| format!("{name}Jnt"),
    |_, name| format!("{name}dress"),
    |_, name| format!("{name}衣装"),
    |_, name| format!("{name}_Righteous"),
    |_, name| format!("dress{name}").to_lowercase(),
    |index, name| format!("{name}衣装_{index}"),
    |_, name| format_side_name(name, "L_{}coat", "R_{}coat", "{}coat"),
];

fn create_avatar(skeleton_bones: &[Bone], part_bones: &[Bone]) -> Avatar {
    let models =
        [create_animated_model(skeleton_bones, &[]), create_model(part_bones, &["coat-a"])];
    Avatar::new(&build_wardrobe(models, "{}")).unwrap()
}

fn get_report(avatar: &Avatar) -> &BindReport {
    &avatar.bound_meshes().next().unwrap().1.binding.report
}

#[test]
fn renamed_parts_and_skeletons_match_with_one_warning() {
    let (original_bones, expected_model) =
        (create_bones(), create_animated_model(&create_bones(), &["coat-a"]));
    for rename_bone in RENAME_FUNCTIONS {
        let renamed_bones = rename_bones(&original_bones, rename_bone);
        for avatar in [
            create_avatar(&original_bones, &rotate_axes(renamed_bones.clone())),
            create_avatar(&renamed_bones, &original_bones),
        ] {
            let report = get_report(&avatar);
            assert_eq!(
                (report.matched, report.warnings.len()),
                (original_bones.len(), 1),
                "{report:?}"
            );
            assert_moves_like(&avatar, &expected_model);
        }
    }
}

#[test]
fn two_rigs_with_different_name_affixes_match() {
    let (original_bones, expected_model) =
        (create_bones(), create_animated_model(&create_bones(), &["coat-a"]));
    for (skeleton_rename_index, part_rename_index) in
        [(0, 2), (5, 6), (6, 7), (7, 8), (9, 13), (3, 5), (18, 20)]
    {
        let avatar = create_avatar(
            &rename_bones(&original_bones, RENAME_FUNCTIONS[skeleton_rename_index]),
            &rename_bones(&original_bones, RENAME_FUNCTIONS[part_rename_index]),
        );
        assert_moves_like(&avatar, &expected_model);
    }
}

#[test]
fn renamed_bones_match_in_another_pose() {
    let mut lowered_arm_bones = create_bones();
    let shoulder_transform = Mat4::from_translation(Vec3::new(0.2, 1.45, 0.0));
    for bone in &mut lowered_arm_bones[5..9] {
        bone.2 = shoulder_transform
            * Mat4::from_rotation_z(-0.8)
            * shoulder_transform.inverse()
            * bone.2;
    }
    let expected_model = create_avatar(&create_bones(), &lowered_arm_bones).to_model();
    for rename_bone in RENAME_FUNCTIONS {
        assert_moves_like(
            &create_avatar(&create_bones(), &rename_bones(&lowered_arm_bones, rename_bone)),
            &expected_model,
        );
    }
}

#[test]
fn renamed_clip_files_drive_the_skeleton_with_or_without_a_skin() {
    let (original_bones, expected_model) =
        (create_bones(), create_animated_model(&create_bones(), &["coat-a"]));
    for rename_bone in RENAME_FUNCTIONS {
        let clip_model = create_animated_model(&rename_bones(&original_bones, rename_bone), &[]);
        for clip_model in [Model { skins: Vec::new(), ..clip_model.clone() }, clip_model] {
            let builder =
                Wardrobe::builder().parts("a.glb", create_model(&original_bones, &["coat-a"]));
            let wardrobe = builder.clips("b.glb", clip_model).build().unwrap();
            let warning_kinds: Vec<_> =
                wardrobe.warnings().iter().map(|warning| warning.kind).collect();
            assert_eq!(warning_kinds, [WarningKind::Substituted], "{:?}", wardrobe.warnings());
            assert_moves_like(&Avatar::new(&wardrobe).unwrap(), &expected_model);
        }
    }
}

#[test]
fn a_renamed_clip_file_drives_the_grafts_of_a_renamed_part() {
    let mut bones_with_tail = create_bones();
    add_bone(&mut bones_with_tail, "Tail", "Hips", [0.0, 1.0, -0.2]);
    add_bone(&mut bones_with_tail, "TailTip", "Tail", [0.0, 1.0, -0.5]);
    let wardrobe = Wardrobe::builder()
        .skeleton("rig.glb", create_model(&create_bones(), &[]))
        .parts(
            "a.glb",
            create_model(&rename_bones(&bones_with_tail, RENAME_FUNCTIONS[2]), &["tail-a"]),
        )
        .clips(
            "b.glb",
            create_animated_model(&rename_bones(&bones_with_tail, RENAME_FUNCTIONS[5]), &[]),
        );
    let avatar = Avatar::new(&wardrobe.build().unwrap()).unwrap();
    assert_moves_like(&avatar, &create_animated_model(&bones_with_tail, &["tail-a"]));
}

#[test]
fn a_similar_name_at_another_position_is_grafted() {
    // Each case renames one bone of the part, and moves it.
    for (index, name, offset) in [
        (1, "Spine3", Vec3::Y * 0.05),
        (8, "LeftFinger_03", Vec3::X * 0.03),
        (8, "Finger_02.R", Vec3::ZERO),
        (4, "Head_end", Vec3::Y * 0.2),
    ] {
        let mut part_bones = create_bones();
        (part_bones[index].0, part_bones[index].2) =
            (name.into(), Mat4::from_translation(offset) * part_bones[index].2);
        let avatar = create_avatar(&create_bones(), &part_bones);
        assert_eq!(get_report(&avatar).grafted, [name]);
    }
}

#[test]
fn a_thigh_is_not_matched_with_a_shin_of_its_name() {
    let part_bones = rename_bones(&create_bones(), |_, name| {
        let name = if name.contains("UpLeg") {
            name.replace("Up", "")
        } else {
            name.replace("Leg", "Knee")
        };
        format_side_name(&name, "{}.L", "{}.R", "{}")
    });
    let avatar = create_avatar(&create_bones(), &part_bones);
    let report = get_report(&avatar);
    assert!(report.renamed.contains(&["Leg.L", "LeftUpLeg"].map(String::from)), "{report:?}");
    assert_eq!(report.grafted, ["Knee.L", "Knee.R"]);
}

#[test]
fn clips_of_a_rig_that_shares_only_a_few_words_are_rejected() {
    let unrelated_bones = rename_bones(&create_bones(), |index, name| match index {
        0..3 => format!("DEF-{name}"),
        _ => format!("DEF-limb{index}"),
    });
    let builder = Wardrobe::builder().parts("a.glb", create_model(&create_bones(), &["coat-a"]));
    let error =
        builder.clips("b.glb", create_animated_model(&unrelated_bones, &[])).build().unwrap_err();
    assert!(error.to_string().contains("add aliases"), "{error}");
}

#[test]
fn a_left_limb_is_not_matched_with_a_right_one() {
    let create_arm = |side: &str| {
        let mut bones = Vec::new();
        add_bone(&mut bones, &format!("{side}Arm"), "", [0.0, 1.0, 0.0]);
        add_bone(&mut bones, &format!("{side}Hand"), &format!("{side}Arm"), [0.0, 0.5, 0.0]);
        add_bone(&mut bones, &format!("{side}Thumb"), &format!("{side}Hand"), [0.0, 0.4, 0.0]);
        bones
    };
    let models = [
        create_animated_model(&create_arm("Left"), &[]),
        create_model(&create_arm("Right"), &["glove-a"]),
    ];
    let result = Avatar::new(&build_wardrobe(models, "{}"));
    assert!(matches!(result, Err(DressError::MissingBone { .. })));
}

#[test]
fn vertices_on_a_neutral_bone_are_static() {
    for (name, is_neutral) in [
        ("neutral_bone", true),
        ("neutral_bone_31", true),
        ("neutral_bone.001", true),
        ("Cape", false),
    ] {
        let mut part_bones = create_bones();
        add_bone(&mut part_bones, name, "", [0.0; 3]);
        let models = [
            create_animated_model(&create_bones(), &[]),
            create_model(&rotate_axes(part_bones.clone()), &["coat-a"]),
        ];
        match Avatar::new(&build_wardrobe(models, "{}")) {
            Ok(avatar) if is_neutral => {
                let mut expected_model = create_animated_model(&part_bones, &["coat-a"]);
                expected_model.clips[0].channels.pop();
                assert_moves_like(&avatar, &expected_model);
                let expected_warning = BindWarning::NeutralBone { bone: name.into() };
                assert!(expected_warning.to_string().contains("without weights"));
                assert_eq!(get_report(&avatar).warnings, [expected_warning]);
            }
            Err(DressError::MissingBone { bone, .. }) if !is_neutral => assert_eq!(bone, name),
            result => panic!("unexpected result for bone {name}: {:?}", result.err()),
        }
    }
}
