//! Levels of detail and hidden meshes.

use std::sync::Arc;

use meshwright::avatar::{Avatar, ModelPlayer, Outfit, Wardrobe, merge};
use meshwright::model::Node;
use meshwright::{Model, WarningKind};

use crate::assert_same_shape;
use crate::fixtures::*;

fn create_parts(mesh_names: &[&str]) -> Model {
    create_animated_model(&create_bones(), mesh_names)
}

fn hide_nodes(mut model: Model, mesh_names: &[&str]) -> Model {
    model.nodes.iter_mut().for_each(|node| node.is_hidden = mesh_names.contains(&&*node.name));
    model
}

#[test]
fn only_most_detailed_level_is_worn() {
    let cases: [(&[&str], &[&str]); 12] = [
        (&["Vest_LOD0", "Vest_LOD1", "Boots_LOD0", "Boots_LOD1"], &["Vest_LOD0", "Boots_LOD0"]),
        (&["coat-a_lod2", "coat-a_lod1", "coat-b_lod1"], &["coat-a_lod1"]),
        (&["Vest", "Vest.LOD1", "Vest.LOD2"], &["Vest"]),
        (&["LOD1_Vest", "LOD0_Vest", "VestLod_02"], &["LOD0_Vest"]),
        (&["Vest_LOD0_Wool_0", "Vest_LOD1_Wool_0"], &["Vest_LOD0_Wool_0"]),
        (&["Vest_LOD0_20", "Vest_LOD1_21", "Vest_LOD2_22"], &["Vest_LOD0_20"]),
        (&["Vest_20", "Vest_LOD1_21"], &["Vest_20"]),
        (&["LOD0_Vest_7", "LOD1_Vest_8"], &["LOD0_Vest_7"]),
        (&["Vest_LOD0_1", "Vest_LOD0_2", "Vest_LOD1_3"], &["Vest_LOD0_1", "Vest_LOD0_2"]),
        (&["Vest_LOD0Shape", "Vest_LOD1Shape"], &["Vest_LOD0Shape"]),
        (&["Vest_LODShape0", "Vest_LODShape1"], &["Vest_LODShape0"]),
        (&["Clod1", "Clod2"], &["Clod1", "Clod2"]),
    ];
    for (mesh_names, expected) in cases {
        let wardrobe = build_wardrobe([create_parts(mesh_names)], "{}");
        let mut avatar = Avatar::new(&wardrobe).unwrap();
        assert_eq!(list_worn_meshes(&avatar), expected);
        let reduced_count =
            mesh_names.len() - expected.len() - usize::from(mesh_names.contains(&"coat-b_lod1"));
        assert_eq!(wardrobe.warnings().count(WarningKind::Ignored), reduced_count as u64);
        for seed in 0..8 {
            avatar.randomize(seed);
            assert_eq!(avatar.visible().count(), expected.len());
        }
    }
}

#[test]
fn level_after_hyphen_is_variant() {
    let wardrobe =
        build_wardrobe([create_parts(&["body"]), create_parts(&["Vest-LOD1", "Vest-LOD0"])], "{}");
    assert_eq!(Avatar::new(&wardrobe).unwrap().variant("Vest"), Ok(Some("LOD0")));
}

#[test]
fn groups_and_whole_files_select_most_detailed_level() {
    let mut grouped_model = create_parts(&[]);
    for group_name in ["LOD1", "LOD0"] {
        grouped_model.nodes.push(Node { name: group_name.into(), ..Node::default() });
        let node = add_mesh(&mut grouped_model, "Vest", 0);
        grouped_model.nodes[node].parent = Some(node - 1);
        grouped_model.meshes.last_mut().unwrap().name = group_name.into();
    }
    let avatar = Avatar::new(&build_wardrobe([grouped_model], "{}")).unwrap();
    assert!(avatar.meshes().map(|posed_mesh| &posed_mesh.mesh.name).eq(["LOD0"]));

    let manifest = r#"{"parts": [{"slot": "top", "variant": "a", "file": "0.glb"}]}"#;
    let wardrobe = build_wardrobe([create_parts(&["Vest_LOD0", "Vest_LOD1"])], manifest);
    assert_eq!(list_worn_meshes(&Avatar::new(&wardrobe).unwrap()), ["Vest_LOD0"]);
}

#[test]
fn outfits_may_name_parts_with_or_without_level_suffix() {
    let mesh_names = ["coat-a_LOD0", "coat-b_LOD0", "coat-b_LOD1", "Vest_LOD0", "Vest_LOD1"];
    let wardrobe = build_wardrobe([create_parts(&mesh_names)], "{}");
    let cases: [(&str, &[&str]); 5] = [
        ("coat=b,Vest=none", &["coat-b_LOD0"]),
        ("coat=b_LOD0,LOD1=none", &["coat-b_LOD0", "Vest_LOD0"]),
        ("coat=b_LOD1,LOD0=0", &["coat-b_LOD1", "Vest_LOD0"]),
        ("coat=none,LOD0=none,LOD1=0", &["Vest_LOD1"]),
        ("", &["coat-a_LOD0", "Vest_LOD0"]),
    ];
    for (choices, expected) in cases {
        let outfit: Outfit = choices.parse().unwrap();
        for outfit in [wardrobe.layer([&outfit]), outfit] {
            assert_eq!(list_worn_meshes(&Avatar::wearing(&wardrobe, &outfit).unwrap()), expected);
        }
    }
    let manifest = r#"{"parts": [{"slot": "top", "variant": "low", "nodes": ["Vest_LOD1"]}]}"#;
    let wardrobe = build_wardrobe([create_parts(&["Vest_LOD1", "Vest_LOD0"])], manifest);
    assert_eq!(Avatar::new(&wardrobe).unwrap().variant("top"), Ok(Some("low")));
}

#[test]
fn hidden_variant_is_not_default_but_is_visible_when_worn() {
    let model = hide_nodes(create_parts(&["coat-a", "coat-b", "hat-a"]), &["coat-a", "hat-a"]);
    let mut avatar = Avatar::new(&build_wardrobe([model], "{}")).unwrap();
    assert_eq!(list_worn_meshes(&avatar), ["coat-b"]);
    avatar.wear("coat", "a").unwrap();
    avatar.wear("hat", "a").unwrap();
    assert_moves_like(&avatar, &create_parts(&["coat-a", "hat-a"]));
}

#[test]
fn part_with_visible_meshes_omits_hidden_meshes() {
    let model = hide_nodes(create_parts(&["Vest", "Collider"]), &["Collider"]);
    let wardrobe =
        build_wardrobe([model], r#"{"parts": [{"slot": "top", "variant": "a", "file": "0.glb"}]}"#);
    assert_eq!(list_worn_meshes(&Avatar::new(&wardrobe).unwrap()), ["Vest"]);
    assert_eq!(wardrobe.warnings().count(WarningKind::Ignored), 1);
}

#[test]
fn hidden_mesh_is_neither_posed_nor_merged() {
    let model = hide_nodes(create_parts(&["a", "b", "c"]), &["b"]);
    assert!(
        ModelPlayer::new(model.clone()).meshes().map(|posed_mesh| posed_mesh.name).eq(["a", "c"])
    );
    let mut merged_model = merge(&model).unwrap();
    assert_same_shape(&pose_model(merged_model.clone()), &pose_model(create_parts(&["a", "c"])));
    merged_model.nodes.iter_mut().for_each(|node| node.is_hidden = !node.is_hidden);
    assert_same_shape(&pose_model(merged_model), &pose_model(create_parts(&["b"])));
}

#[test]
fn unstripped_slot_name_replaces_parts_in_all_its_slots() {
    let create_models = || {
        ["Knight", "Mage"]
            .map(|name| create_parts(&[&format!("{name}_LOD0"), &format!("{name}_LOD1")]))
    };
    let wardrobe = build_wardrobe(create_models(), "{}");
    let cases: [(&str, &[&str]); 3] = [
        (r#"{"LOD0": "1", "LOD1": null}"#, &["Mage_LOD0"]),
        (r#"{"LOD0": "0", "LOD1": null}"#, &["Knight_LOD0"]),
        (r#"{"LOD0": null, "LOD1": "1"}"#, &["Mage_LOD1"]),
    ];
    let mage_outfit: Outfit = "Knight=none,Mage=1".parse().unwrap();
    for (wear_json, expected) in cases {
        let outfit =
            Outfit::from_json(format!(r#"{{"version": 1, "wear": {wear_json}}}"#)).unwrap();
        for outfit in [wardrobe.layer([&outfit]), wardrobe.layer([&mage_outfit, &outfit]), outfit] {
            assert_eq!(list_worn_meshes(&Avatar::wearing(&wardrobe, &outfit).unwrap()), expected);
        }
        let wardrobe_with_defaults =
            build_wardrobe(create_models(), &format!(r#"{{"defaults": {wear_json}}}"#));
        assert_eq!(list_worn_meshes(&Avatar::new(&wardrobe_with_defaults).unwrap()), expected);
    }
    let mut avatar = Avatar::new(&wardrobe).unwrap();
    avatar.wear("LOD0", "1").unwrap();
    assert_eq!(list_worn_meshes(&avatar), ["Mage_LOD0"]);
    avatar.take_off("LOD0").unwrap();
    assert_eq!(avatar.visible().count(), 0);

    let outfit = Outfit::from_json(r#"{"tints": {"LOD0": "red"}}"#).unwrap();
    for outfit in [wardrobe.layer([&outfit]), outfit] {
        let tints = Avatar::wearing(&wardrobe, &outfit).unwrap().outfit().tints;
        assert!(tints.keys().eq(["Knight", "Mage"]));
    }
    let models = create_models().into_iter().chain([create_parts(&["cloak-a"])]);
    let wardrobe_with_hides = build_wardrobe(models, r#"{"hides": {"cloak": ["LOD0"]}}"#);
    assert_eq!(
        list_worn_meshes(&Avatar::wearing(&wardrobe_with_hides, &mage_outfit).unwrap()),
        ["cloak-a"]
    );
}

#[test]
fn slots_that_are_empty_because_of_hidden_meshes_are_counted() {
    let model = hide_nodes(create_parts(&["body-a", "coat-a", "hat-a"]), &["coat-a", "hat-a"]);
    let cases: [(&str, &[&str], u64); 3] = [
        ("{}", &["body-a"], 2),
        (r#"{"defaults": {"hat": null}}"#, &["body-a"], 1),
        (
            r#"{"parts": [{"slot": "top", "variant": "x", "nodes": ["coat-a"]}]}"#,
            &["coat-a", "body-a"],
            1,
        ),
    ];
    for (manifest, expected, slot_count) in cases {
        let wardrobe = build_wardrobe([model.clone()], manifest);
        assert_eq!(list_worn_meshes(&Avatar::new(&wardrobe).unwrap()), expected);
        assert!(wardrobe.warnings().iter().map(|warning| warning.count).eq([slot_count]));
    }
}

/// The variant of `coat` that `randomize` selects for each of 64 seeds.
fn list_random_coats(wardrobe: &Arc<Wardrobe>) -> Vec<Option<String>> {
    let mut avatar = Avatar::new(wardrobe).unwrap();
    let coat_variants = (0..64).map(|seed| {
        avatar.randomize(seed);
        avatar.variant("coat").unwrap().map(String::from)
    });
    coat_variants.collect()
}

#[test]
fn reduced_levels_do_not_change_random_outfits() {
    let wardrobe_without_levels = build_wardrobe([create_parts(&["coat-red", "coat-blue"])], "{}");
    let expected = list_random_coats(&wardrobe_without_levels);
    let model =
        create_parts(&["coat-red_LOD0", "coat-red_LOD1", "coat-blue_LOD0", "coat-blue_LOD1"]);
    let wardrobe = build_wardrobe([model.clone()], "{}");
    assert_eq!(list_random_coats(&wardrobe), expected);
    let exported_manifest = wardrobe.to_manifest().to_json();
    assert_eq!(list_random_coats(&build_wardrobe([model.clone()], &exported_manifest)), expected);
    let reduced_level_manifest = r#"{"parts": [
        {"slot": "coat", "variant": "red", "nodes": ["coat-red_LOD1"]},
        {"slot": "coat", "variant": "blue", "nodes": ["coat-blue_LOD1"]}
    ]}"#;
    assert_eq!(list_random_coats(&build_wardrobe([model], reduced_level_manifest)), expected);
}
