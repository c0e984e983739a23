//! Pack resolution from files, directories and zip archives, on disk and in memory.

mod zip_archives;

use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::sync::Arc;

use meshwright::avatar::{Avatar, DressError, Wardrobe, WardrobeFiles};
use meshwright::files::{NoFiles, SideFileError};
use meshwright::host::pack::{
    FileResponse, FileRole, Pack, PackResolver, PackSource, list_model_paths,
};
use meshwright::{ErrorKind, Loader, Model, WarningKind};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

use crate::fixtures::*;
use crate::{SAMPLE_DIRECTORY, assert_same_shape, create_walking_avatar, create_walking_sample};

const PROP_OBJ: &str = "mtllib paint.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl red\nf 1 2 3\n";
const TRIANGLE_OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

/// The relative path and the content of a file.
type TestFile = (&'static str, Vec<u8>);
type LoadResult = Result<Arc<Wardrobe>, DressError>;

fn encode_glb(model: &Model) -> Vec<u8> {
    let mut bytes = Vec::new();
    meshwright::gltf::write_glb(model, &mut bytes).unwrap();
    bytes
}

fn encode_zip(files: &[TestFile]) -> Vec<u8> {
    let mut zip_writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip_writer.start_file(*path, options).unwrap();
        zip_writer.write_all(bytes).unwrap();
    }
    zip_writer.finish().unwrap().into_inner()
}

fn write_files(files: &[TestFile]) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let path = directory.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    directory
}

/// A GLB of the test humanoid with these meshes and no clips.
fn create_parts_glb(mesh_names: &[&str]) -> Vec<u8> {
    encode_glb(&create_model(&create_bones(), mesh_names))
}

/// A GLB of the test humanoid with one clip, whose curves depend on `amplitude`.
fn create_clip_glb(mesh_names: &[&str], clip_name: &str, amplitude: f64) -> Vec<u8> {
    let mut model = animate_skin(create_model(&create_bones(), mesh_names), 0, amplitude);
    model.clips[0].name = clip_name.into();
    encode_glb(&model)
}

fn create_bytes_source(name: &str, bytes: Vec<u8>) -> PackSource {
    PackSource::Bytes { name: name.into(), bytes: bytes.into(), resources: Arc::new(NoFiles) }
}

/// Loads `files` as a directory through the interface that performs no I/O.
fn resolve_without_io(files: &[TestFile], loader: &Loader) -> LoadResult {
    let mut resolver = PackResolver::new(loader);
    resolver.add_directory(
        FileRole::Parts,
        "",
        files.iter().map(|(path, _)| (*path).into()).collect(),
    );
    while let requests @ [_, ..] = &resolver.take_requests()[..] {
        for request in requests.iter().rev() {
            let response =
                match files.iter().find(|(path, _)| Some(*path) == request.path.as_deref()) {
                    None => FileResponse::Unavailable(SideFileError::NotFound),
                    Some((_, bytes)) if request.needs_bytes => {
                        FileResponse::Bytes(bytes.clone().into())
                    }
                    Some((_, bytes)) => loader.load_bytes(&request.name, bytes, &NoFiles).into(),
                };
            resolver.respond(request.id, response);
        }
    }
    resolver.build()
}

/// Loads `files` as separate files, a directory and a zip, each from disk and from memory, and
/// calls `check_wardrobe` on every result.
fn check_all_forms(files: &[TestFile], loader: &Loader, check_wardrobe: impl Fn(&Arc<Wardrobe>)) {
    let directory = write_files(files);
    let archive_bytes = encode_zip(files);
    let archive_directory = write_files(&[("pack.zip", archive_bytes.clone())]);
    let load_sources = |sources: Vec<PackSource>| {
        let inputs = sources.into_iter().map(|source| (FileRole::Parts, source)).collect();
        Pack { inputs, ..Pack::default() }.load(loader)
    };
    let path_sources = files.iter().map(|(path, _)| PackSource::Path(directory.path().join(path)));
    let byte_sources = files.iter().map(|(path, bytes)| create_bytes_source(path, bytes.clone()));
    let named_files = files.iter().map(|(path, bytes)| ((*path).into(), bytes.clone())).collect();
    for (input_form, result) in [
        ("paths", load_sources(path_sources.collect())),
        ("directory", load_sources(vec![PackSource::Path(directory.path().into())])),
        ("zip", load_sources(vec![PackSource::Path(archive_directory.path().join("pack.zip"))])),
        ("buffers", load_sources(byte_sources.collect())),
        (
            "directory in memory",
            load_sources(vec![PackSource::Files { name: "pack".into(), files: named_files }]),
        ),
        (
            "zip without an extension",
            load_sources(vec![create_bytes_source("download", archive_bytes.clone())]),
        ),
        ("directory without I/O", resolve_without_io(files, loader)),
        (
            "zip in a directory without I/O",
            resolve_without_io(&[("pack.zip", archive_bytes)], loader),
        ),
    ] {
        // The test harness shows this line if an assertion fails.
        println!("form: {input_form}");
        check_wardrobe(&result.unwrap());
    }
}

fn list_default_meshes(wardrobe: &Arc<Wardrobe>) -> Vec<String> {
    list_worn_meshes(&Avatar::new(wardrobe).unwrap())
}

fn list_clip_names(wardrobe: &Wardrobe) -> Vec<&str> {
    wardrobe.clips().iter().map(|clip| &*clip.name).collect()
}

#[track_caller]
fn assert_has_warning(wardrobe: &Wardrobe, kind: WarningKind, expected_text: &str) {
    let warnings = wardrobe.warnings();
    let mut matching_warnings = warnings.iter().filter(|warning| warning.kind == kind);
    assert!(
        matching_warnings.any(|warning| warning.message.contains(expected_text)),
        "{warnings:?}"
    );
}

#[test]
fn static_prop_is_not_chosen_as_skeleton() {
    let files =
        [("axe.obj", TRIANGLE_OBJ.into()), ("Knight.glb", create_clip_glb(&["body"], "move", 1.0))];
    check_all_forms(&files, &Loader::new(), |wardrobe| {
        assert!(wardrobe.find("axe", Some("axe")).is_ok());
        let expected = create_animated_model(&create_bones(), &["body"]);
        assert_moves_like(&Avatar::new(wardrobe).unwrap(), &expected);
    });
}

#[test]
fn rigid_character_supplies_skeleton_for_skinned_part() {
    let mut robot_model = create_model(&create_bones(), &["body"]);
    robot_model.nodes.iter_mut().for_each(|node| node.skin = None);
    robot_model.meshes[0].primitives[0].influences.clear();
    robot_model.skins.clear();
    let directory = write_files(&[
        ("robot.glb", encode_glb(&robot_model)),
        ("cape.glb", create_parts_glb(&["cape"])),
    ]);
    let wardrobe =
        Wardrobe::load(["robot.glb", "cape.glb"].map(|name| directory.path().join(name)));
    assert!(wardrobe.unwrap().to_manifest().skeleton.unwrap().ends_with("robot.glb"));
}

#[test]
fn clips_of_all_files_are_added_without_duplicates() {
    let files = [
        ("a.glb", create_clip_glb(&["body-a"], "walk", 1.0)),
        ("b.glb", create_clip_glb(&["body-b"], "walk", 1.0)),
        ("c.glb", create_clip_glb(&["body-c"], "wave", 0.5)),
        ("limp.glb", create_clip_glb(&["body-d"], "walk", -1.0)),
        ("run.glb", create_clip_glb(&[], "run", 2.0)),
    ];
    check_all_forms(&files, &Loader::new(), |wardrobe| {
        assert_eq!(list_clip_names(wardrobe), ["walk", "run", "wave", "limp"]);
        assert!(wardrobe.warnings().is_empty(), "{:?}", wardrobe.warnings());
    });
}

#[test]
fn manifest_selects_files_and_may_start_with_bom() {
    let manifest = "\u{feff}{\"files\": [\"a.glb\", \"b.glb\"], \"defaults\": {\"coat\": \"b\"}}";
    let files = [
        ("pack/a.glb", create_parts_glb(&["coat-a"])),
        ("pack/b.glb", create_parts_glb(&["coat-b"])),
        ("pack/wardrobe.json", manifest.into()),
    ];
    check_all_forms(&files, &Loader::new(), |wardrobe| {
        assert_eq!(list_default_meshes(wardrobe), ["coat-b"]);
        assert_eq!(wardrobe.slots()[0].variants().len(), 2);
    });
}

#[test]
fn manifest_that_lists_files_disables_clip_inference() {
    let directory = write_files(&[
        ("a.glb", create_clip_glb(&["body-a"], "walk", 1.0)),
        ("b.glb", create_clip_glb(&["body-b"], "wave", 0.5)),
        ("unlisted.glb", b"damaged".into()),
        ("wardrobe.json", br#"{"files": ["a.glb", "b.glb"]}"#.into()),
    ]);
    let wardrobe = Wardrobe::load([directory.path()]).unwrap();
    assert_eq!(list_clip_names(&wardrobe), ["walk"]);
    assert!(wardrobe.warnings().is_empty());
}

#[test]
fn explicit_skeleton_or_clips_disable_clips_of_part_files() {
    let directory = write_files(&[
        ("a.glb", create_clip_glb(&["body-a"], "walk", 1.0)),
        ("b.glb", create_clip_glb(&["body-b"], "wave", 0.5)),
        ("run.glb", create_clip_glb(&[], "run", 2.0)),
    ]);
    let get_path = |name: &str| directory.path().join(name);
    let files = WardrobeFiles { parts: vec![directory.path().into()], ..WardrobeFiles::default() };
    for files in [
        WardrobeFiles { skeleton: Some(get_path("a.glb")), ..files.clone() },
        WardrobeFiles { clips: vec![get_path("run.glb")], ..files },
    ] {
        assert_eq!(list_clip_names(&files.load(&Loader::new()).unwrap()), ["walk", "run"]);
    }
}

#[test]
fn files_with_equal_names_keep_all_parts() {
    let files = [
        ("a/scene.glb", create_parts_glb(&["body", "coat-1"])),
        ("b/scene.glb", create_parts_glb(&["body", "coat-1", "hat"])),
    ];
    let list_variants = |wardrobe: &Wardrobe| {
        let parts = wardrobe.slots().iter().flat_map(|slot| slot.variants());
        Vec::from_iter(parts.map(|part| part.name().to_owned()))
    };
    check_all_forms(&files, &Loader::new(), |wardrobe| {
        assert_eq!(list_variants(wardrobe), ["scene", "b/scene", "1", "b/1", "scene"]);
    });

    let inputs = files.map(|(_, bytes)| (FileRole::Parts, create_bytes_source("scene.glb", bytes)));
    let wardrobe = Pack { inputs: inputs.into(), ..Pack::default() }.load(&Loader::new()).unwrap();
    assert_eq!(list_variants(&wardrobe), ["scene", "2/scene", "1", "2/1", "scene"]);
}

#[test]
fn recenter_applies_one_offset_to_all_files() {
    let files = [
        ("a.obj", b"o body-a\nv 10 0 0\nv 12 0 0\nv 10 2 0\nf 1 2 3\n".into()),
        ("b.obj", b"o hat-a\nv 10 5 0\nv 11 5 0\nv 10 6 0\nf 1 2 3\n".into()),
    ];
    check_all_forms(&files, &Loader::new().recenter(true), |wardrobe| {
        let bounds = Avatar::new(wardrobe).unwrap().freeze().bounds();
        assert_eq!((bounds.min, bounds.max), ([-1.0, -1.0, 0.0], [1.0, 5.0, 0.0]));
    });
}

#[test]
fn damaged_file_is_skipped_with_warning() {
    let mut truncated_glb = create_parts_glb(&["hat-a"]);
    truncated_glb.truncate(truncated_glb.len() / 2);
    let files = [("a.glb", truncated_glb), ("b.glb", create_parts_glb(&["coat-a"]))];
    check_all_forms(&files, &Loader::new(), |wardrobe| {
        assert_eq!(list_default_meshes(wardrobe), ["coat-a"]);
        assert_has_warning(wardrobe, WarningKind::SkippedFile, "a.glb");
    });
}

#[test]
fn manifest_rules_for_skipped_file_are_ignored() {
    let manifest = r#"{"files": ["body.glb", "hat.glb"],
        "parts": [{"slot": "hat", "variant": "a", "file": "hat.glb"}],
        "defaults": {"hat": "a"}, "hides": {"hat": ["body"]}, "outfits": {"formal": "hat=a"}}"#;
    let files = [
        ("body.glb", create_parts_glb(&["body-a"])),
        ("hat.glb", b"glTF".into()),
        ("wardrobe.json", manifest.into()),
    ];
    check_all_forms(&files, &Loader::new(), |wardrobe| {
        assert_eq!(list_default_meshes(wardrobe), ["body-a"]);
        assert_eq!(wardrobe.warnings().count(WarningKind::SkippedFile), 1);
        assert!(Avatar::wearing(wardrobe, wardrobe.outfit("formal").unwrap()).is_err());
    });
}

#[test]
fn unrelated_rig_is_reported_and_does_not_block_other_files() {
    let unrelated_bones = rename_bones(&create_bones()[..4], |index, _| format!("tentacle{index}"));
    let files = [
        ("a.glb", create_parts_glb(&["body-a"])),
        ("b.glb", encode_glb(&create_animated_model(&unrelated_bones, &["coat-squid"]))),
        ("c.glb", create_parts_glb(&["coat-wool"])),
    ];
    check_all_forms(&files, &Loader::new(), |wardrobe| {
        assert_eq!(list_default_meshes(wardrobe), ["body-a", "coat-wool"]);
        assert_has_warning(wardrobe, WarningKind::Ignored, "b.glb` were skipped");
        assert_has_warning(wardrobe, WarningKind::Ignored, "not worn by default");
        assert!(Avatar::new(wardrobe).unwrap().wear("coat", "squid").is_err());
    });
}

#[test]
fn missing_input_damaged_skeleton_and_only_damaged_files_are_errors() {
    let directory =
        write_files(&[("body.glb", create_parts_glb(&["body"])), ("damaged.glb", b"glTF".into())]);
    let get_path = |name: &str| directory.path().join(name);
    for (parts, skeleton, expected_file, expected_kind) in [
        (&["body.glb", "missing.glb"][..], None, "missing.glb", ErrorKind::Io),
        (&["body.glb"], Some("damaged.glb"), "damaged.glb", ErrorKind::Malformed),
        (&["damaged.glb"], None, "damaged.glb", ErrorKind::Malformed),
    ] {
        let parts = parts.iter().copied().map(get_path).collect();
        let files =
            WardrobeFiles { parts, skeleton: skeleton.map(get_path), ..WardrobeFiles::default() };
        let Err(DressError::Load(error)) = files.load(&Loader::new()) else {
            panic!("expected a load error for {files:?}");
        };
        assert_eq!(error.kind, expected_kind);
        assert!(error.file.unwrap().ends_with(expected_file));
    }
}

#[test]
fn build_fails_while_request_is_unanswered() {
    let mut resolver = PackResolver::new(&Loader::new());
    resolver.add_file(FileRole::Parts, "body.glb");
    assert_eq!(resolver.take_requests().len(), 1);
    assert_eq!(resolver.take_requests(), []);
    assert!(resolver.build().unwrap_err().to_string().contains("no response"));
}

#[test]
fn listing_excludes_hidden_files_and_other_formats() {
    let paths = ["b.GLB", ".git/a.obj", "__MACOSX/a.glb", "._a.glb", "a.obj.gz", "a.png", "c.zip"];
    assert_eq!(list_model_paths(paths), ["a.obj.gz", "b.GLB", "c.zip"]);
}

/// Loads `part_paths` and `clip_paths`, which are relative to a new directory that has `files`.
fn load_paths(files: &[TestFile], part_paths: &[&str], clip_paths: &[&str]) -> Arc<Wardrobe> {
    let directory = write_files(files);
    let join_paths =
        |paths: &[&str]| paths.iter().map(|path| directory.path().join(path)).collect();
    let (parts, clips) = (join_paths(part_paths), join_paths(clip_paths));
    WardrobeFiles { parts, clips, ..WardrobeFiles::default() }.load(&Loader::new()).unwrap()
}

#[track_caller]
fn assert_skeleton_file(wardrobe: &Wardrobe, expected_name: &str) {
    let skeleton_path = wardrobe.to_manifest().skeleton.unwrap();
    assert!(skeleton_path.ends_with(expected_name), "{skeleton_path}");
}

#[test]
fn rigid_first_file_supplies_skeleton_if_it_has_clips_or_referenced_bones() {
    let car_bones = rename_bones(&create_bones()[..3], |index, _| format!("axle{index}"));
    let mut car_model = create_animated_model(&car_bones, &["chassis"]);
    car_model.nodes.iter_mut().for_each(|node| node.skin = None);
    car_model.meshes[0].primitives[0].influences.clear();
    car_model.skins.clear();
    let animated_glb = encode_glb(&car_model);
    car_model.clips.clear();
    let static_glb = encode_glb(&car_model);
    let mut flag_bones = create_bones();
    flag_bones[0].0 = "axle0".into();
    let attached_flag_glb = encode_glb(&create_model(&flag_bones, &["flag"]));
    let flag_glb = create_parts_glb(&["flag"]);
    let socket_entry = r#"{"slot": "tool", "variant": "a", "file": "a.obj", "socket": "axle1"}"#;
    for (car_glb, flag_glb, entries, expected_name) in [
        (&animated_glb, &flag_glb, "", "car.glb"),
        (&static_glb, &attached_flag_glb, "", "car.glb"),
        (&static_glb, &flag_glb, socket_entry, "car.glb"),
        (&static_glb, &flag_glb, "", "flag.glb"),
    ] {
        let manifest = format!(r#"{{"files": ["car.glb", "flag.glb"], "parts": [{entries}]}}"#);
        let files = [
            ("car.glb", car_glb.clone()),
            ("flag.glb", flag_glb.clone()),
            ("a.obj", TRIANGLE_OBJ.into()),
            ("wardrobe.json", manifest.into()),
        ];
        assert_skeleton_file(&load_paths(&files, &["wardrobe.json"], &[]), expected_name);
    }
}

#[test]
fn static_prop_in_part_entry_is_not_chosen_as_skeleton() {
    let manifest = r#"{"parts": [{"slot": "weapon", "variant": "axe", "file": "axe.obj"},
        {"slot": "body", "variant": "knight", "file": "knight.glb"}]}"#;
    let files = [
        ("axe.obj", TRIANGLE_OBJ.into()),
        ("knight.glb", create_parts_glb(&["body"])),
        ("wardrobe.json", manifest.into()),
    ];
    assert_skeleton_file(&load_paths(&files, &["wardrobe.json"], &[]), "knight.glb");
}

#[test]
fn directory_with_other_inputs_supplies_only_its_manifest() {
    let files = [
        ("pack/a.glb", create_parts_glb(&["coat-a"])),
        ("pack/b.glb", create_parts_glb(&["coat-b"])),
        ("pack/wardrobe.json", b"{}".into()),
    ];
    for (part_paths, expected_count) in [(&["pack", "pack/b.glb"][..], 1), (&["pack"], 2)] {
        assert_eq!(load_paths(&files, part_paths, &[]).slots()[0].variants().len(), expected_count);
    }
}

#[test]
fn meshless_zip_entries_precede_explicit_clips_and_are_all_added() {
    let archive_bytes = encode_zip(&[
        ("body.glb", create_parts_glb(&["body"])),
        ("first.glb", create_clip_glb(&[], "walk", 1.0)),
        ("second.glb", create_clip_glb(&[], "walk", 1.0)),
    ]);
    let files = [("pack.zip", archive_bytes), ("extra.glb", create_clip_glb(&[], "walk", 2.0))];
    let wardrobe = load_paths(&files, &["pack.zip"], &["extra.glb"]);
    assert_eq!(list_clip_names(&wardrobe), ["walk", "second", "extra"]);
}

#[test]
fn clip_with_additional_curves_is_not_a_duplicate() {
    let mut partial_model = create_animated_model(&create_bones(), &["body-a"]);
    partial_model.clips[0].channels.truncate(1);
    let files = [
        ("a.glb", encode_glb(&partial_model)),
        ("full.glb", create_clip_glb(&["body-b"], "move", 1.0)),
    ];
    assert_eq!(list_clip_names(&load_paths(&files, &["a.glb", "full.glb"], &[])), ["move", "full"]);
}

#[test]
fn unopened_nested_zip_is_reported() {
    let archive_bytes = encode_zip(&[
        ("body.glb", create_parts_glb(&["body"])),
        ("hats.zip", encode_zip(&[("hat.obj", TRIANGLE_OBJ.into())])),
    ]);
    let wardrobe = load_paths(&[("pack.zip", archive_bytes)], &["pack.zip"], &[]);
    assert_has_warning(&wardrobe, WarningKind::Ignored, "pack.zip/hats.zip: the nested zip");
}

#[test]
fn unlisted_model_outside_manifest_directory_is_reported() {
    let files = [
        ("pack/listed.glb", create_parts_glb(&["coat-a"])),
        ("pack/unlisted.glb", create_parts_glb(&["coat-b"])),
        ("pack/old/wardrobe.json", br#"{"files": "../listed.glb"}"#.into()),
    ];
    let wardrobe = load_paths(&files, &["pack"], &[]);
    assert_has_warning(&wardrobe, WarningKind::Ignored, "unlisted.glb: the file was omitted");
    assert_eq!(wardrobe.warnings().count(WarningKind::Ignored), 1);
}

#[test]
fn zip_without_models_in_directory_is_omitted() {
    let files = [
        ("pack/body.glb", create_parts_glb(&["body"])),
        ("pack/textures.zip", encode_zip(&[("skin.png", Vec::new())])),
    ];
    assert!(load_paths(&files, &["pack"], &[]).warnings().is_empty());
}

#[test]
#[cfg(unix)]
fn top_level_manifest_may_be_symbolic_link() {
    let directory = write_files(&[
        ("pack/body.glb", create_parts_glb(&["body-a"])),
        ("shared.json", br#"{"files": "body.glb", "outfits": {"gala": "body=a"}}"#.into()),
    ]);
    let pack_path = directory.path().join("pack");
    std::os::unix::fs::symlink("../shared.json", pack_path.join("wardrobe.json")).unwrap();
    assert!(Wardrobe::load([pack_path]).unwrap().outfit("gala").is_ok());
}

#[test]
fn relative_directory_name_is_resolved_for_ranking() {
    let files = [
        ("knight/archer.glb", create_parts_glb(&["body-a"])),
        ("knight/knight.glb", create_parts_glb(&["body-b"])),
        ("knight/notes/readme.txt", Vec::new()),
    ];
    for path in ["knight", "knight/.", "knight/notes/.."] {
        assert_skeleton_file(&load_paths(&files, &[path], &[]), "knight.glb");
    }
}

#[test]
fn entry_of_damaged_zip_is_skipped_with_warning() {
    let files = [("body.glb", create_parts_glb(&["body"])), ("damaged.zip", b"PK\x03\x04".into())];
    let wardrobe = load_paths(&files, &["body.glb"], &["damaged.zip/walk.glb"]);
    assert_has_warning(&wardrobe, WarningKind::SkippedFile, "damaged.zip");
}

#[test]
fn hidden_zip_directory_is_used_only_without_visible_models() {
    let mut entries = vec![
        (".v1/a.glb", create_parts_glb(&["coat-a"])),
        (".v1/b.glb", create_parts_glb(&["coat-b"])),
        (".v1/._a.glb", b"macOS metadata".into()),
    ];
    let count_variants = |entries: &[TestFile]| {
        let wardrobe = load_paths(&[("pack.zip", encode_zip(entries))], &["pack.zip"], &[]);
        assert!(wardrobe.warnings().is_empty());
        wardrobe.slots()[0].variants().len()
    };
    assert_eq!(count_variants(&entries), 2);
    entries.push(("c.glb", create_parts_glb(&["coat-c"])));
    assert_eq!(count_variants(&entries), 1);
}

#[test]
fn clip_directory_without_clips_is_reported() {
    let files = [
        ("body.glb", create_parts_glb(&["body"])),
        ("props/a.obj", TRIANGLE_OBJ.into()),
        ("props/b.obj", TRIANGLE_OBJ.into()),
    ];
    let wardrobe = load_paths(&files, &["body.glb"], &["props"]);
    assert_has_warning(&wardrobe, WarningKind::Ignored, "props: none of its models has a clip");
}
