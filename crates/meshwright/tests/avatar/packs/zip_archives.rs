//! Selecting models and manifests among the entries of a zip archive.

use super::*;

/// Writes a zip called `name` that contains `extra_files`, and the sample character under `pack/`.
fn write_sample_archive(
    name: &'static str,
    extra_files: &[(&'static str, &str)],
) -> (TempDir, PathBuf) {
    let read_sample = |name: &str| fs::read(format!("{SAMPLE_DIRECTORY}/{name}.glb")).unwrap();
    let mut files = Vec::from_iter(extra_files.iter().map(|&(path, text)| (path, text.into())));
    files.extend([
        ("pack/Parts.glb", read_sample("wardrobe")),
        ("pack/rig.glb", read_sample("skeleton")),
    ]);
    let directory = write_files(&[(name, encode_zip(&files))]);
    let path = directory.path().join(name);
    (directory, path)
}

fn load_with_manifest(directory: &TempDir, manifest: &str) -> LoadResult {
    fs::write(directory.path().join("wardrobe.json"), manifest).unwrap();
    Wardrobe::load([directory.path()])
}

#[track_caller]
fn assert_matches_sample(wardrobe: LoadResult) {
    assert_same_shape(
        &create_walking_avatar(&wardrobe.unwrap()).freeze(),
        &create_walking_sample().freeze(),
    );
}

#[test]
fn zip_loads_each_model_in_preferred_format() {
    let extra_files = [
        ("a/arrow.obj", PROP_OBJ),
        ("a/paint.mtl", "newmtl red\nKd 1 0 0"),
        ("pack/FBX (Unity)/parts.FBX", "invalid, and never read"),
        ("__MACOSX/pack/._rig.glb", "invalid, and never read"),
    ];
    let (_directory, archive_path) = write_sample_archive("all.zip", &extra_files);
    let wardrobe = Wardrobe::load([archive_path]).unwrap();
    assert!(wardrobe.find("arrow", Some("arrow")).is_ok());
    assert!(
        wardrobe.materials().iter().any(|material| material.base_color == [1.0, 0.0, 0.0, 1.0])
    );
    assert_eq!(wardrobe.warnings().count(WarningKind::SkippedFile), 0);
    assert_matches_sample(Ok(wardrobe));
}

#[test]
fn zip_named_after_one_model_also_loads_other_models() {
    assert_matches_sample(Wardrobe::load([write_sample_archive("parts.zip", &[]).1]));
}

#[test]
fn models_with_equal_stems_in_different_directories_are_all_read() {
    let (_directory, archive_path) =
        write_sample_archive("all.zip", &[("objects/parts.fbx", "invalid")]);
    let wardrobe = Wardrobe::load([archive_path]).unwrap();
    assert_has_warning(&wardrobe, WarningKind::SkippedFile, "objects/parts.fbx");
}

#[test]
fn model_named_like_zip_is_first_even_if_it_has_two_formats() {
    let (_directory, archive_path) =
        write_sample_archive("parts.zip", &[("pack/parts.obj", PROP_OBJ)]);
    let files = Wardrobe::load([archive_path]).unwrap().to_manifest().files;
    assert!(files[0].ends_with("Parts.glb"), "{files:?}");
}

#[test]
fn body_precedes_part_with_equal_joint_count() {
    let body_model = meshwright::load(format!("{SAMPLE_DIRECTORY}/wardrobe.glb")).unwrap();
    let mut hair_model = body_model.clone();
    hair_model
        .nodes
        .iter_mut()
        .filter(|node| node.name != "hair-001")
        .for_each(|node| node.mesh = None);
    let archive_bytes =
        encode_zip(&[("a.glb", encode_glb(&hair_model)), ("b.glb", encode_glb(&body_model))]);
    let directory = write_files(&[("all.zip", archive_bytes)]);
    let wardrobe = Wardrobe::load([directory.path().join("all.zip")]).unwrap();
    assert!(wardrobe.to_manifest().files[0].ends_with("b.glb"));
}

#[test]
fn zip_manifest_prefers_its_entries_and_rejects_second_manifest() {
    let manifest_files =
        [("pack/wardrobe.json", r#"{"files": "Parts.glb", "skeleton": "rig.glb"}"#)];
    let (directory, archive_path) = write_sample_archive("a.zip", &manifest_files);
    let outside_file = directory.path().join("Parts.glb");
    fs::copy(format!("{SAMPLE_DIRECTORY}/skeleton.glb"), &outside_file).unwrap();
    assert!(
        Wardrobe::load([&archive_path, &outside_file]).unwrap().find("coat", Some("003")).is_ok()
    );

    let (_directory, second_archive_path) = write_sample_archive("b.zip", &manifest_files);
    let error = Wardrobe::load([archive_path, second_archive_path]).unwrap_err();
    assert!(error.to_string().contains("one manifest"));
}

#[test]
fn zip_manifest_is_applied_and_confined_to_archive() {
    let manifest_with_files =
        r#"{"files": "parts.glb", "skeleton": "rig.glb", "outfits": {"gala": "coat=003"}}"#;
    for manifest in [manifest_with_files, r#"{"outfits": {"gala": "coat=003"}}"#] {
        let wardrobe =
            Wardrobe::load([write_sample_archive("a.zip", &[("pack/wardrobe.json", manifest)]).1]);
        assert!(wardrobe.as_ref().unwrap().outfit("gala").is_ok());
        assert_matches_sample(wardrobe);
    }
    let (directory, archive_path) =
        write_sample_archive("a.zip", &[("wardrobe.json", r#"{"files": "../private.obj"}"#)]);
    fs::write(directory.path().join("private.obj"), PROP_OBJ).unwrap();
    assert!(Wardrobe::load([archive_path]).unwrap_err().to_string().contains("was not found"));
}

#[test]
fn path_may_name_zip_entry() {
    let (directory, archive_path) = write_sample_archive("all.zip", &[]);
    let parts = vec![archive_path.join("pack/Parts.glb")];
    let files = WardrobeFiles { parts, clips: vec![archive_path], ..WardrobeFiles::default() };
    assert_matches_sample(files.load(&Loader::new()));
    assert_matches_sample(load_with_manifest(&directory, r#"{"files": "all.zip"}"#));
    let entry_manifest =
        r#"{"files": "all.zip/pack/parts.glb", "skeleton": "all.zip/pack/rig.glb"}"#;
    assert_matches_sample(load_with_manifest(&directory, entry_manifest));

    let outside_manifest =
        serde_json::json!({ "files": directory.path().join("all.zip/pack/Parts.glb") });
    let error = load_with_manifest(&tempfile::tempdir().unwrap(), &outside_manifest.to_string())
        .unwrap_err();
    assert!(error.to_string().contains("is outside"), "{error}");
}
