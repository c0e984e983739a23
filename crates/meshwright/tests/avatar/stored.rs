//! Files that earlier releases wrote, in one directory per format version. They must not be edited.

use std::fs;

use meshwright::avatar::{Avatar, ListedOutfit, Outfit, Wardrobe};

use crate::SAMPLE_DIRECTORY;
use crate::fixtures::{create_bones, create_model, list_worn_meshes};

/// Written by release 0.1.0, commit 2dc6fe0.
#[test]
fn version_1_files_load() {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name: &str| directory.path().join(name);
    for name in ["skeleton.glb", "wardrobe.glb"] {
        fs::copy(format!("{SAMPLE_DIRECTORY}/{name}"), get_path(name)).unwrap();
    }
    for name in ["cone.obj", "badge.obj"] {
        fs::write(get_path(name), "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nf 1 2 3\n").unwrap();
    }
    fs::write(get_path("wardrobe.json"), include_str!("stored/1/wardrobe.json")).unwrap();
    let wardrobe = Wardrobe::load([get_path("wardrobe.json")]).unwrap();
    let format_worn_meshes = |outfit: &Outfit| {
        let avatar = Avatar::wearing(&wardrobe, outfit).unwrap();
        let mut mesh_names: Vec<_> =
            avatar.bound_meshes().map(|(_, mesh)| mesh.name.clone()).collect();
        mesh_names.sort();
        mesh_names.join(" ")
    };
    assert_eq!(wardrobe.clips().len(), 3);
    assert_eq!(
        format_worn_meshes(wardrobe.outfit("party").unwrap()),
        "body coat-003 cone foot-001 hand-001 head-001 pant-001"
    );

    let outfit = Outfit::from_json(include_str!("stored/1/outfit.json")).unwrap();
    assert_eq!(
        format_worn_meshes(&outfit),
        "badge body coat-003 cone foot-001 hand-001 head-001 pant-003"
    );
    assert_eq!(outfit.morphs["blink"], 0.5);
    assert_eq!(outfit.tints["coat"], "navy".parse().unwrap());

    let listed_outfits = ListedOutfit::from_json(include_str!("stored/1/crowd.json")).unwrap();
    assert_eq!(
        format_worn_meshes(listed_outfits[1].outfit.as_ref().unwrap()),
        "HardHat body coat-001 foot-003 hair-001 hand-001 head-001 pant-003"
    );
}

/// Written by a build of release 0.1.0 that treated `_LOD0` as part of a slot's name.
#[test]
fn version_1_outfit_with_level_suffix_in_slot_names_loads() {
    let model = create_model(&create_bones(), &["Body", "Jacket_LOD0", "Boots_LOD0"]);
    let wardrobe = Wardrobe::builder().parts("hero.glb", model).build().unwrap();
    let outfit = Outfit::from_json(include_str!("stored/1/lod-outfit.json")).unwrap();
    let avatar = Avatar::wearing(&wardrobe, &outfit).unwrap();
    assert_eq!(list_worn_meshes(&avatar), ["Body", "Jacket_LOD0"]);
    assert_eq!(avatar.outfit().tints["Jacket"], "navy".parse().unwrap());
}
