//! Rigid parts and their sockets.

use std::path::PathBuf;

use glam::Vec3;
use meshwright::Loader;
use meshwright::avatar::{Avatar, Manifest, Wardrobe, WardrobeFiles};
use meshwright::files::NoFiles;

use crate::{
    SAMPLE_DIRECTORY, assert_same_shape, build_with_sample_skeleton, create_walking_avatar,
    create_walking_sample, list_positions, load_sample,
};

const TRIANGLE_VERTICES_OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

fn load_obj(statements: &str) -> meshwright::Model {
    let text = format!("{TRIANGLE_VERTICES_OBJ}{statements}");
    Loader::new().load_bytes("prop.obj", text.as_bytes(), &NoFiles).unwrap()
}

#[test]
fn a_socket_is_found_by_any_name_of_its_bone() {
    let mut avatar = create_walking_sample();
    avatar.wear("@mixamorig:head", "HardHat").unwrap();
    assert_eq!(avatar.variant("@Head"), Ok(Some("HardHat")));
}

#[test]
fn bone_name_spellings_share_a_slot_and_the_last_outfit_layer_takes_precedence() {
    let manifest = r#"{"parts": [
        {"slot": "@rig:head", "variant": "cone", "file": "cone.obj", "socket": "rig:head"}]}"#;
    let builder = Wardrobe::builder().manifest(Manifest::from_json(manifest).unwrap());
    let builder =
        builder.file("cone.obj", load_obj("f 1 2 3")).parts("w.glb", load_sample("wardrobe"));
    let wardrobe = builder.build().unwrap();
    let socket_slots = wardrobe.slots().iter().filter(|slot| slot.name().starts_with('@'));
    let socket_variant_counts: Vec<_> =
        socket_slots.map(|slot| (slot.name(), slot.variants().len())).collect();
    assert_eq!(socket_variant_counts, [("@Head", 2)]);

    let outfit_layers = ["@rig:head=cone", "@Head=none"].map(|choice| choice.parse().unwrap());
    let get_variant =
        |outfit| Avatar::wearing(&wardrobe, &outfit).unwrap().outfit().wear["@Head"].clone();
    assert_eq!(get_variant(wardrobe.layer(&outfit_layers)), None);
    assert_eq!(get_variant(wardrobe.layer(outfit_layers.iter().rev())).as_deref(), Some("cone"));
}

#[test]
fn explicit_socket_preserves_the_offset_from_the_parent_joint() {
    let manifest =
        r#"{"parts": [{"slot": "hat", "variant": "hard", "nodes": "HardHat", "socket": "Head"}]}"#;
    let mut manifest_avatar = create_walking_avatar(
        &build_with_sample_skeleton(load_sample("wardrobe"), manifest).unwrap(),
    );
    let mut detected_avatar = create_walking_sample();
    detected_avatar.wear("@Head", "HardHat").unwrap();
    for (avatar, kept_slot) in [(&mut manifest_avatar, "hat"), (&mut detected_avatar, "@Head")] {
        let wardrobe = avatar.wardrobe().clone();
        for slot in wardrobe.slots().iter().filter(|slot| slot.name() != kept_slot) {
            avatar.take_off(slot.name()).unwrap();
        }
    }
    assert_same_shape(&manifest_avatar.freeze(), &detected_avatar.freeze());
}

#[test]
fn prop_listed_first_does_not_affect_the_default_variants() {
    let manifest = r#"{"parts": [
        {"slot": "hat", "variant": "cone", "file": "cone.obj", "socket": "Head"},
        {"slot": "coat", "variant": "003", "file": "wardrobe.glb", "nodes": "coat-003"}]}"#;
    let builder = Wardrobe::builder().manifest(Manifest::from_json(manifest).unwrap());
    let builder =
        builder.file("cone.obj", load_obj("f 1 2 3")).file("wardrobe.glb", load_sample("wardrobe"));
    let avatar = Avatar::new(&builder.build().unwrap()).unwrap();
    assert_eq!(avatar.variant("body"), Ok(Some("wardrobe")));
}

#[test]
fn the_groups_of_a_named_object_are_swapped_together() {
    let car_model =
        load_obj("o wheel-steel\nf 1 2 3\no wheel-sport\ng rim\nf 1 2 3\ng tyre\nf 1 3 2\n");
    let mut avatar =
        Avatar::new(&Wardrobe::builder().parts("car.obj", car_model).build().unwrap()).unwrap();
    assert_eq!(avatar.meshes().count(), 1);
    avatar.wear("wheel", "sport").unwrap();
    assert_eq!(avatar.meshes().count(), 2);
}

#[test]
fn placement_applies_one_offset_to_all_files() {
    let directory = tempfile::tempdir().unwrap();
    let write_obj = |name: &str, statements: &str| {
        let path = directory.path().join(name);
        std::fs::write(&path, format!("{TRIANGLE_VERTICES_OBJ}{statements}")).unwrap();
        path
    };
    let (body_path, wheel_path) =
        (write_obj("body.obj", "f 1 2 3"), write_obj("wheel-a.obj", "v 9 0 0\nf 1 2 4"));
    let files_with_prop = WardrobeFiles {
        parts: vec![PathBuf::from(SAMPLE_DIRECTORY).join("wardrobe.glb")],
        props: vec![("Head".into(), wheel_path.clone())],
        ..WardrobeFiles::default()
    };
    let files_without_prop =
        WardrobeFiles { parts: vec![body_path, wheel_path], ..WardrobeFiles::default() };
    for (files, outfit) in [(files_with_prop, "@Head=wheel-a"), (files_without_prop, "")] {
        let load_positions = |loader: &Loader| {
            let avatar = Avatar::wearing(&files.load(loader).unwrap(), &outfit.parse().unwrap());
            list_positions(&avatar.unwrap().freeze())
                .into_iter()
                .map(Vec3::from)
                .collect::<Vec<_>>()
        };
        let original_positions = load_positions(&Loader::new());
        for loader in [Loader::new().offset([5.0, 0.0, 0.0]), Loader::new().recenter(true)] {
            let translated_positions = load_positions(&loader);
            let offset = translated_positions[0] - original_positions[0];
            assert!(offset.length() > 0.1);
            assert!(original_positions.iter().zip(translated_positions).all(
                |(&original_position, translated_position)| {
                    translated_position.distance(original_position + offset) < 1e-4
                }
            ));
        }
    }
}
