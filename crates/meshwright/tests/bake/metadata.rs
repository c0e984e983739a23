//! Attribution and application data, through dressing and baking.

use std::collections::BTreeSet;
use std::sync::Arc;

use meshwright::avatar::{Avatar, BakeOptions, Wardrobe, merge};
use meshwright::model::{
    Attribution, Channel, Clip, Influences, Interpolation, Material, Metadata, Node, Property, Skin,
};
use meshwright::{Model, WarningKind};
use serde_json::json;

use crate::{bake_avatar, create_cube, create_model};

fn create_metadata(id: &str) -> Metadata {
    Metadata { extras: Some(Arc::new(json!({ "id": id }))), xmp: Some(Arc::new(json!(id))) }
}

/// A file with the mesh `name`, skinned to `Hips` and to a unique bone, and a clip of that name.
/// Every element's id is `name`, a space and its kind.
fn create_annotated_model(name: &str, copyright: &str, half_extent: f32) -> Model {
    let create_element_metadata =
        |element_kind: &str| create_metadata(&format!("{name} {element_kind}"));
    let material = Material {
        base_color: [half_extent / 4.0, 0.0, 0.0, 1.0],
        metadata: create_element_metadata("material"),
        ..Material::default()
    };
    let mut model = create_model([(create_cube(half_extent), material)]);
    let primitive = &mut model.meshes[0].primitives[0];
    primitive.metadata = create_element_metadata("primitive");
    primitive.influences = vec![Influences {
        joints: vec![[0, 1, 0, 0]; 8].into(),
        weights: vec![[0.5, 0.5, 0.0, 0.0]; 8].into(),
    }];
    model.meshes[0].metadata = create_element_metadata("mesh");
    model.nodes = vec![
        Node { name: "Hips".into(), metadata: create_metadata("hips"), ..Node::default() },
        Node {
            name: format!("{}{half_extent}", &name[..1]),
            parent: Some(0),
            metadata: create_element_metadata("bone"),
            ..Node::default()
        },
        Node {
            name: name.into(),
            mesh: Some(0),
            skin: Some(0),
            metadata: create_element_metadata("node"),
            ..Node::default()
        },
    ];
    let inverse_binds = vec![glam::Mat4::IDENTITY.to_cols_array(); 2].into();
    model.skins.push(Skin {
        joints: vec![0, 1],
        inverse_binds,
        metadata: create_element_metadata("skin"),
        ..Skin::default()
    });
    let channel = Channel {
        node: 0,
        property: Property::Translation,
        interpolation: Interpolation::Linear,
        times: vec![0.0, 1.0].into(),
        values: vec![0.0, 0.0, 0.0, 1.0, 0.0, 0.0].into(),
    };
    model.clips.push(Clip {
        name: name.into(),
        channels: vec![channel],
        metadata: create_element_metadata("clip"),
    });
    model.attributions.push(Attribution { copyright: copyright.into(), ..Attribution::default() });
    Model {
        metadata: create_element_metadata("model"),
        scene_metadata: create_element_metadata("scene"),
        ..model
    }
}

fn create_avatar() -> Avatar {
    let wardrobe = Wardrobe::builder()
        .parts("body.glb", create_annotated_model("body-a", "Ann", 1.0))
        .parts("coat.glb", create_annotated_model("coat-a", "Bo", 2.0))
        .parts("unworn.glb", create_annotated_model("coat-b", "Cy", 3.0))
        .clips("run.glb", create_annotated_model("run", "Di", 1.0))
        .clips("walk.glb", create_annotated_model("walk", "Ann", 1.0));
    Avatar::new(&wardrobe.build().unwrap()).unwrap()
}

fn list_copyrights(model: &Model) -> Vec<&str> {
    let copyrights = model.attributions.iter().map(|attribution| attribution.copyright.as_str());
    copyrights.filter(|copyright| !copyright.is_empty()).collect()
}

/// The ids of the `extras`, and of the XMP packets.
fn list_ids(model: &Model) -> [BTreeSet<String>; 2] {
    let mut metadata_entries = vec![&model.metadata, &model.scene_metadata];
    metadata_entries.extend(model.nodes.iter().map(|node| &node.metadata));
    metadata_entries
        .extend(model.nodes.iter().filter_map(|node| Some(&model.meshes[node.mesh?].metadata)));
    metadata_entries.extend(model.primitives().map(|(_, primitive)| &primitive.metadata));
    metadata_entries.extend(model.materials.iter().map(|material| &material.metadata));
    metadata_entries.extend(model.skins.iter().map(|skin| &skin.metadata));
    metadata_entries.extend(model.clips.iter().map(|clip| &clip.metadata));
    metadata_entries.extend(model.attributions.iter().map(|attribution| &attribution.metadata));
    let extras_ids =
        metadata_entries.iter().filter_map(|entry| entry.extras.as_ref()?["id"].as_str());
    let xmp_ids = metadata_entries.iter().filter_map(|entry| entry.xmp.as_ref()?.as_str());
    [extras_ids.map(str::to_owned).collect(), xmp_ids.map(str::to_owned).collect()]
}

#[test]
fn only_the_files_that_are_used_are_attributed_and_each_once() {
    let avatar = create_avatar();
    assert_eq!(list_copyrights(&avatar.to_model()), ["Ann", "Bo", "Di"]);
    assert_eq!(list_copyrights(&merge(&avatar.to_model()).unwrap()), ["Ann", "Bo", "Di"]);
    assert_eq!(list_copyrights(&avatar.freeze()), ["Ann", "Bo"]);
    assert_eq!(
        list_copyrights(
            &bake_avatar(&avatar, |options| options.clips = Some(vec!["WALK".into()])).model
        ),
        ["Ann", "Bo"]
    );
    assert_eq!(
        list_copyrights(&bake_avatar(&avatar, |options| options.pose = "run@1".parse().ok()).model),
        ["Ann", "Bo", "Di"]
    );
}

#[test]
fn every_element_of_an_outfit_keeps_its_metadata() {
    let model = create_avatar().to_model();
    let element_kinds = ["material", "primitive", "mesh", "bone", "node", "skin"];
    let part_ids = ["body-a", "coat-a"]
        .into_iter()
        .flat_map(|part| element_kinds.map(|element_kind| format!("{part} {element_kind}")));
    let shared_ids =
        ["hips", "body-a model", "body-a scene", "body-a clip", "run clip", "walk clip"];
    assert_eq!(list_ids(&model)[0], part_ids.chain(shared_ids.map(String::from)).collect());
    // The model and scene of the three other files.
    assert_eq!((model.warnings.len(), model.warnings.count(WarningKind::Ignored)), (1, 6));
}

#[test]
fn baking_counts_dropped_extras_once_and_keeps_every_xmp_packet() {
    let avatar = create_avatar();
    let [_, all_ids] = list_ids(&avatar.to_model());
    let configurations: [fn(&mut BakeOptions); 3] = [
        |_| {},
        |options| (options.cull, options.drop_bones) = (true, true),
        |options| (options.merge, options.cull) = (false, true),
    ];
    let baked_models = configurations.map(|configure| bake_avatar(&avatar, configure).model);
    for model in baked_models.into_iter().chain([merge(&avatar.to_model()).unwrap()]) {
        let [extras_ids, xmp_ids] = list_ids(&model);
        assert_eq!(xmp_ids, all_ids);
        assert!(extras_ids.contains("coat-a bone") && extras_ids.contains("run clip"));
        assert_eq!(
            (model.warnings.len(), model.warnings[0].count as usize),
            (1, all_ids.len() - extras_ids.len())
        );
    }
}

#[test]
fn single_part_keeps_all_metadata_when_merged_and_mesh_metadata_when_posed() {
    let source_model = create_annotated_model("body-a", "Ann", 1.0);
    let avatar = crate::create_avatar_from_model(source_model.clone());
    let merged_model = bake_avatar(&avatar, |_| {}).model;
    assert_eq!(
        (list_ids(&merged_model), merged_model.warnings.len()),
        (list_ids(&source_model), 0)
    );

    let posed_model = bake_avatar(&avatar, |options| options.pose = "body-a".parse().ok()).model;
    let [extras_ids, xmp_ids] = list_ids(&posed_model);
    let element_kinds = ["material", "mesh", "model", "node", "primitive", "scene"];
    assert_eq!(
        extras_ids,
        element_kinds.map(|element_kind| format!("body-a {element_kind}")).into()
    );
    assert_eq!(
        (&xmp_ids, posed_model.warnings.count(WarningKind::Ignored)),
        (&list_ids(&source_model)[1], 4)
    );
}
