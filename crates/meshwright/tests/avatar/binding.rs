//! Binding parts and clips to a skeleton from another file.

use glam::{DQuat, DVec3, Mat4, Vec3};
use meshwright::Model;
use meshwright::avatar::{Alignment, Attachment, Avatar, DressError, Fit, Skeleton, Wardrobe};
use meshwright::model::{Channel, Interpolation, Node, Property, Skin, Transform};

use crate::{
    assert_same_shape, build_with_sample_skeleton, create_walking_avatar, create_walking_sample,
    load_sample,
};

fn load_renamed_parts(rename_bone: impl Fn(&str) -> String) -> Model {
    let mut model = load_sample("wardrobe");
    for node in model.nodes.iter_mut().filter(|node| node.mesh.is_none()) {
        node.name = rename_bone(&node.name);
    }
    model
}

#[test]
fn bone_matching_ignores_namespace_case_and_separators() {
    let parts_model =
        load_renamed_parts(|name| format!("rig:_{}", name.to_uppercase().replace('.', " ")));
    assert_same_shape(
        &create_walking_avatar(&build_with_sample_skeleton(parts_model, "{}").unwrap()).freeze(),
        &create_walking_sample().freeze(),
    );
}

#[test]
fn rig_with_other_names_is_rejected_without_aliases() {
    let parts_model = load_renamed_parts(|name| format!("{name}Bone"));
    let mut avatar = Avatar::bare(&build_with_sample_skeleton(parts_model.clone(), "{}").unwrap());
    assert!(matches!(avatar.wear("coat", "001"), Err(DressError::MissingBone { .. })));
    assert_eq!(avatar.variant("coat"), Ok(None));

    let bones = avatar.wardrobe().skeleton().bones().iter();
    let aliases: Vec<_> = bones.map(|bone| format!(r#""{0}Bone": "{0}""#, bone.name)).collect();
    let wardrobe = build_with_sample_skeleton(
        parts_model,
        &format!(r#"{{"aliases": {{{}}}}}"#, aliases.join(",")),
    )
    .unwrap();
    assert_same_shape(
        &create_walking_avatar(&wardrobe).freeze(),
        &create_walking_sample().freeze(),
    );
}

#[test]
fn parts_in_centimetres_are_rescaled() {
    let mut parts_model = load_sample("wardrobe");
    for node in &mut parts_model.nodes {
        node.transform.translation =
            node.transform.translation.map(|coordinate| coordinate * 100.0);
    }
    for primitive in parts_model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        primitive.positions = primitive
            .positions
            .iter()
            .map(|position| position.map(|coordinate| coordinate * 100.0))
            .collect();
    }
    let to_centimetres = Mat4::from_scale(Vec3::splat(100.0));
    for skin in &mut parts_model.skins {
        let inverse_bind_matrices = skin.inverse_binds.iter().map(|matrix| {
            to_centimetres * Mat4::from_cols_array(matrix) * to_centimetres.inverse()
        });
        skin.inverse_binds = inverse_bind_matrices.map(|matrix| matrix.to_cols_array()).collect();
    }
    assert_same_shape(
        &create_walking_avatar(&build_with_sample_skeleton(parts_model.clone(), "{}").unwrap())
            .freeze(),
        &create_walking_sample().freeze(),
    );

    // Only this alignment also corrects the bones' axes exactly.
    let skinless_model = Model { skins: Vec::new(), ..load_sample("skeleton") };
    let builder =
        Wardrobe::builder().parts("wardrobe.glb", parts_model).skeleton("rig.glb", skinless_model);
    let avatar = Avatar::new(&builder.build().unwrap()).unwrap();
    assert!(
        avatar.bound_meshes().all(|(_, mesh)| mesh.binding.report.alignment == Alignment::SamePose)
    );
}

#[test]
fn clips_from_another_file_drive_bones_by_name() {
    let builder =
        Wardrobe::builder().parts("wardrobe.glb", load_renamed_parts(|name| format!("rig:{name}")));
    let wardrobe = builder.clips("moves.glb", load_sample("skeleton")).build().unwrap();
    assert_same_shape(
        &create_walking_avatar(&wardrobe).freeze(),
        &create_walking_sample().freeze(),
    );
}

#[test]
fn retargeting_preserves_the_target_bone_lengths() {
    // Like most exporters, write a translation channel for every bone.
    let mut rescaled_model = load_sample("skeleton");
    rescaled_model.skins.clear();
    for (index, node) in rescaled_model.nodes.iter_mut().enumerate() {
        let translation = DVec3::from(node.transform.translation) * [1.0, 1.3, 1.0, 0.8][index % 4];
        let offset = (translation - DVec3::from(node.transform.translation)).as_vec3();
        node.transform.translation = translation.into();
        for clip in &mut rescaled_model.clips {
            let is_translation = |channel: &&mut Channel| {
                (channel.node, channel.property) == (index, Property::Translation)
            };
            match clip.channels.iter_mut().find(is_translation) {
                Some(channel) => {
                    let values = channel.values.iter().enumerate();
                    channel.values =
                        values.map(|(component, value)| value + offset[component % 3]).collect();
                }
                None => clip.channels.push(Channel {
                    node: index,
                    property: Property::Translation,
                    interpolation: Interpolation::Step,
                    times: vec![0.0].into(),
                    values: translation.as_vec3().to_array().to_vec().into(),
                }),
            }
        }
    }
    let builder = Wardrobe::builder().parts("wardrobe.glb", load_sample("wardrobe"));
    let wardrobe = builder.clips("moves.glb", rescaled_model).build().unwrap();
    assert_same_shape(
        &create_walking_avatar(&wardrobe).freeze(),
        &create_walking_sample().freeze(),
    );
}

#[test]
fn a_posed_part_with_few_joints_and_other_axes_is_bound_exactly() {
    let create_arm = |angle: f64| {
        let bones = ["Chest", "Arm", "Hand"].into_iter().enumerate().map(|(index, name)| Node {
            name: name.into(),
            parent: index.checked_sub(1),
            transform: Transform {
                rotation: DQuat::from_rotation_z(angle).to_array(),
                ..Transform::from_translation([0.3, 0.0, 0.0])
            },
            ..Node::default()
        });
        bones.collect::<Vec<_>>()
    };
    let create_glove_skin = |axis_rotation: Mat4| Skin {
        name: String::new(),
        joints: vec![2],
        inverse_binds: vec![
            (Mat4::from_translation(Vec3::X * 0.9) * axis_rotation).inverse().to_cols_array(),
        ]
        .into(),
        ..Default::default()
    };
    let (aligned_skin, rotated_skin) =
        (create_glove_skin(Mat4::IDENTITY), create_glove_skin(Mat4::from_rotation_x(1.0)));
    let part_skeleton = Skeleton::new(&create_arm(0.5), [&rotated_skin]).unwrap();
    let fit = Fit::new(
        part_skeleton.into(),
        Skeleton::new(&create_arm(0.0), [&aligned_skin]).unwrap().into(),
    );
    let binding = fit.skin("glove", &rotated_skin, &[]).unwrap();
    assert_eq!(binding.report.alignment, Alignment::SamePose);
    let Attachment::Skin(plan) = binding.attachment else { panic!("{binding:?}") };
    let [actual, expected] = [plan.inverse_binds[0], aligned_skin.inverse_binds[0]]
        .map(|matrix| Mat4::from_cols_array(&matrix));
    assert!(actual.abs_diff_eq(expected, 1e-5), "{actual}");
}
