//! Morph targets that several parts share.

use meshwright::avatar::{Avatar, Outfit, Wardrobe, merge};
use meshwright::model::{Channel, Interpolation, Morph, MorphOffsets, MorphTarget, Property};
use meshwright::{Model, WarningKind};

use crate::fixtures::*;

/// Each mesh has a name and the names of its morphs.
fn create_morphed_model(mesh_definitions: &[(&str, &[&str])]) -> Model {
    let mut model =
        create_model(&create_bones(), &Vec::from_iter(mesh_definitions.iter().map(|mesh| mesh.0)));
    for (mesh, (_, morph_names)) in model.meshes.iter_mut().zip(mesh_definitions) {
        let primitive = &mut mesh.primitives[0];
        for (vertex, &name) in (0..).zip(*morph_names) {
            let positions =
                MorphOffsets::from_entries(primitive.positions.len(), [(vertex, [0.0, 0.0, 1.0])]);
            primitive.targets.push(MorphTarget { positions, ..MorphTarget::default() });
            mesh.morphs.push(Morph { name: name.into(), weight: 0.0 });
        }
    }
    model
}

/// Makes the clip `move` interpolate a mesh's morph weights from 0 to `weights`.
fn animate_weights(
    mut model: Model,
    mesh_index: usize,
    weights: &[f32],
    duration_seconds: f32,
) -> Model {
    let channel = Channel {
        node: model.nodes.iter().position(|node| node.mesh == Some(mesh_index)).unwrap(),
        property: Property::MorphWeights,
        interpolation: Interpolation::Linear,
        times: vec![0.0, duration_seconds].into(),
        values: [&vec![0.0; weights.len()], weights].concat().into(),
    };
    if model.clips.is_empty() {
        model = animate_skin(model, 0, 1.0);
    }
    model.clips[0].channels.push(channel);
    model
}

fn list_weights(avatar: &Avatar) -> Vec<Vec<f32>> {
    avatar.meshes().map(|mesh| mesh.morph_weights().collect()).collect()
}

#[test]
fn short_name_sets_morphs_with_any_deformer_prefix() {
    for (body_morph, coat_morph) in [
        ("wide", "blendShape7.wide"),
        ("Body_BS.wide", "rig:Coat_BS.Wide"),
        ("wide", "Squish_BS.wide"),
        ("blendShape1_wide", "Morpher.001.wide"),
    ] {
        let model = create_morphed_model(&[("body-a", &[body_morph]), ("coat-a", &[coat_morph])]);
        let mut avatar = Avatar::new(&build_wardrobe([model], "{}")).unwrap();
        avatar.set_morph("wide", Some(0.5)).unwrap();
        assert_eq!(list_weights(&avatar), [[0.5], [0.5]]);
        let merged_model = merge(&avatar.to_model()).unwrap();
        assert_eq!(merged_model.meshes[0].morphs, [Morph { name: "wide".into(), weight: 0.5 }]);
    }
}

#[test]
fn full_name_sets_one_morph_and_is_saved() {
    let model = create_morphed_model(&[("body-a", &["wide"]), ("coat-a", &["blendShape2.wide"])]);
    let wardrobe = build_wardrobe([model], "{}");
    for (morphs_json, expected_weights) in [
        (r#"{"blendShape2.wide": 1}"#, [[0.0], [1.0]]),
        (r#"{"blendShape2.wide": 1, "wide": 0.5}"#, [[0.5], [1.0]]),
        (r#"{"wide": 0.5}"#, [[0.5], [0.5]]),
    ] {
        let outfit = Outfit::from_json(format!(r#"{{"morphs": {morphs_json}}}"#)).unwrap();
        let avatar = Avatar::wearing(&wardrobe, &outfit).unwrap();
        assert_eq!(list_weights(&avatar), expected_weights);
        assert_eq!(avatar.outfit().morphs, outfit.morphs);
    }
}

#[test]
fn sides_numbers_and_distinct_shapes_are_not_prefixes() {
    let morph_names = ["smile.L", "Key.001", "eye.close", "mouth.close"];
    let wardrobe = build_wardrobe([create_morphed_model(&[("face-a", &morph_names)])], "{}");
    assert_eq!(wardrobe.morphs(), morph_names);
}

#[test]
fn clip_drives_same_shapes_in_every_slot_and_file() {
    let mesh_definitions: [(&str, &[&str]); 3] = [
        ("body-a", &["wide", "Key 1"]),
        ("face-a", &["smile"]),
        ("coat-a", &["smile", "Key 1", "blendShape3.wide"]),
    ];
    let add_curves =
        |model| animate_weights(animate_weights(model, 0, &[0.5, 1.0], 1.0), 1, &[1.0], 0.8);
    let expected = animate_weights(
        add_curves(create_morphed_model(&mesh_definitions)),
        2,
        &[1.0, 0.0, 0.4],
        0.8,
    );
    let builder_with_clip_file = Wardrobe::builder()
        .parts("a.glb", create_morphed_model(&mesh_definitions))
        .clips("b.glb", add_curves(create_morphed_model(&mesh_definitions[..2])));
    for wardrobe in [
        build_wardrobe([add_curves(create_morphed_model(&mesh_definitions))], "{}"),
        build_wardrobe(
            [
                add_curves(create_morphed_model(&mesh_definitions[..2])),
                create_morphed_model(&mesh_definitions[2..]),
            ],
            "{}",
        ),
        builder_with_clip_file.build().unwrap(),
    ] {
        assert_moves_like(&Avatar::new(&wardrobe).unwrap(), &expected);
    }
}

#[test]
fn clip_preserves_mesh_curves_rest_weights_and_unrelated_shapes() {
    let mut model = create_morphed_model(&[
        ("body-a", &["wide", "loose"]),
        ("eye-a", &["eye.close"]),
        ("coat-a", &["wide"]),
        ("belt-a", &["loose"]),
        ("mouth-a", &["mouth.close"]),
    ]);
    model.meshes[3].morphs[0].weight = 0.3;
    for (mesh, weights) in [&[1.0, 0.0][..], &[1.0], &[0.5]].into_iter().enumerate() {
        model = animate_weights(model, mesh, weights, 1.0);
    }
    assert_moves_like(&Avatar::new(&build_wardrobe([model.clone()], "{}")).unwrap(), &model);
}

/// Merges `body-a` and `coat-a` with these morphs. Returns the result's morph names, sorted, and
/// the number of renames that were reported.
fn merge_morph_names(body_morphs: &[&str], coat_morphs: &[&str]) -> (Vec<String>, u64) {
    let wardrobe = build_wardrobe(
        [create_morphed_model(&[("body-a", body_morphs), ("coat-a", coat_morphs)])],
        "{}",
    );
    let merged_model = merge(&Avatar::new(&wardrobe).unwrap().to_model()).unwrap();
    let mut morph_names =
        Vec::from_iter(merged_model.meshes[0].morphs.iter().map(|morph| morph.name.clone()));
    morph_names.sort();
    (morph_names, wardrobe.warnings().count(WarningKind::Substituted))
}

#[test]
fn unrelated_morphs_keep_their_names() {
    let cases: [(&[&str], &[&str]); 6] = [
        (&["eye.close", "eye.wide"], &["mouth.close", "mouth.wide"]),
        (&["arm.long", "arm.thin"], &["leg.long", "leg.thin"]),
        (&["open"], &["hood.open"]),
        (&["blendShape1.open"], &["blender.open"]),
        (&["eye_shape_round"], &["face_shape_round"]),
        (&["blendShape1.eye.close"], &["blendShape2.mouth.close"]),
    ];
    for (body_morphs, coat_morphs) in cases {
        let (morph_names, rename_count) = merge_morph_names(body_morphs, coat_morphs);
        let mut expected = [body_morphs, coat_morphs].concat();
        expected.sort_unstable();
        assert_eq!(morph_names, expected);
        assert_eq!(rename_count, 0);
    }
    let model = create_morphed_model(&[("body-a", &["open"]), ("coat-a", &["hood.open"])]);
    let model = animate_weights(model, 0, &[1.0], 1.0);
    let mut avatar = Avatar::new(&build_wardrobe([model.clone()], "{}")).unwrap();
    assert_moves_like(&avatar, &model);
    avatar.set_morph("open", Some(1.0)).unwrap();
    assert_eq!(list_weights(&avatar), [[1.0], [0.0]]);
}

#[test]
fn renames_are_counted_in_warning() {
    for name in [
        "Squish.heavy",
        "coat_BS_heavy",
        "BS_Coat_heavy",
        "Coat__heavy",
        "Coat.heavy",
        "coat_geo.heavy",
        "coatShapes.heavy",
        "CoatBS2.heavy",
        "blendShape_1_heavy",
    ] {
        assert_eq!(merge_morph_names(&["heavy"], &[name]), (vec!["heavy".into()], 1), "{name}");
    }
    let (morph_names, rename_count) =
        merge_morph_names(&["heavy", "tall"], &["Fit.heavy", "Fit.tall"]);
    assert_eq!((morph_names, rename_count), (vec!["heavy".into(), "tall".into()], 2));
}

#[test]
fn clip_drives_morphs_prefixed_with_mesh_name() {
    let model = create_morphed_model(&[("body-a", &["body.heavy"]), ("coat-a", &["coat.heavy"])]);
    let model = animate_weights(model, 0, &[1.0], 1.0);
    let expected = animate_weights(model.clone(), 1, &[1.0], 1.0);
    assert_moves_like(&Avatar::new(&build_wardrobe([model], "{}")).unwrap(), &expected);
}
