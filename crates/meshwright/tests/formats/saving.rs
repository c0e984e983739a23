use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use meshwright::{Error, ErrorKind, WarningKind, write_atomically};

use crate::fixtures::*;

fn read_directory(directory: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(directory).unwrap().map(Result::unwrap);
    entries
        .map(|entry| {
            (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap_or_default())
        })
        .collect()
}

#[test]
fn failed_save_leaves_the_directory_unchanged() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("old.glb");
    fs::write(&path, "old").unwrap();
    fs::create_dir(directory.path().join("directory.obj")).unwrap();
    let expected_files = read_directory(directory.path());

    let interrupted_result = write_atomically(&path, |file| {
        file.write_all(b"new")?;
        Err::<(), _>(Error::new(ErrorKind::Io, "the disk is full"))
    });
    assert_eq!(interrupted_result.unwrap_err().file.as_deref(), path.to_str());
    for (name, expected_cause) in [
        ("directory.obj", "is a directory"),
        ("a.stl", ".glb or .obj"),
        ("no/a.glb", "does not exist"),
    ] {
        let error =
            create_textured_model("a", [9; 4]).save(directory.path().join(name)).unwrap_err();
        assert!(error.message.contains(expected_cause), "{error}");
    }
    assert_eq!(read_directory(directory.path()), expected_files);
}

#[test]
fn model_can_overwrite_its_source_files() {
    let directory = tempfile::tempdir().unwrap();
    for name in ["a.GLB", "a.obj"] {
        let path = directory.path().join(name);
        create_textured_model("skin", [9; 4]).save(&path).unwrap();
        let mut model = meshwright::load(&path).unwrap();
        model.materials[0].metallic = 1.0;
        assert_eq!(*model.save(&path).unwrap(), []);
        assert_eq!(meshwright::load(&path).unwrap().materials, model.materials);
    }
    assert!(read_directory(directory.path()).keys().eq(["a.GLB", "a.mtl", "a.obj", "skin.png"]));
}

#[test]
fn external_resources_of_another_model_are_not_overwritten() {
    let directory = tempfile::tempdir().unwrap();
    for name in ["a.mtl", "skin.png"] {
        fs::write(directory.path().join(name), "another model's").unwrap();
    }
    let (model, path) = (create_textured_model("skin", [9; 4]), directory.path().join("a.obj"));
    for _ in 0..2 {
        assert_eq!(model.save(&path).unwrap().count(WarningKind::NameTaken), 1);
    }
    let files = read_directory(directory.path());
    assert!(files.keys().eq(["a-2.mtl", "a.mtl", "a.obj", "skin-2.png", "skin.png"]));
    assert_eq!([&files["a.mtl"], &files["skin.png"]], [b"another model's"; 2]);
    assert_eq!(meshwright::load(path).unwrap().materials[0].textures().count(), 1);
}

#[cfg(unix)]
#[test]
fn permissions_and_symlinks_match_a_direct_write() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let get_path = |name| directory.path().join(name);
    let get_mode = |name| fs::metadata(get_path(name)).unwrap().permissions().mode() & 0o777;
    fs::write(get_path("direct"), "").unwrap();
    create_model(create_square()).save(get_path("a.glb")).unwrap();
    assert_eq!(get_mode("a.glb"), get_mode("direct"));

    fs::set_permissions(get_path("a.glb"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("a.glb", get_path("link.glb")).unwrap();
    create_character().save(get_path("link.glb")).unwrap();
    assert_eq!(
        (get_mode("a.glb"), fs::read(get_path("a.glb")).unwrap()),
        (0o640, encode_glb(&create_character()).0)
    );
}

#[cfg(unix)]
#[test]
fn replaced_file_keeps_its_owner_group_and_mode() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    let directory = tempfile::tempdir().unwrap();
    let paths = ["a.glb", "a.obj", "a.mtl"].map(|name| directory.path().join(name));
    let get_access_rights = || {
        let metadata = paths.iter().map(|path| fs::metadata(path).unwrap());
        metadata
            .map(|metadata| (metadata.uid(), metadata.gid(), metadata.mode()))
            .collect::<Vec<_>>()
    };
    let mut model = create_model(create_square());
    let save_all_formats = |model: &meshwright::Model| {
        for path in &paths[..2] {
            model.save(path).unwrap();
        }
    };
    save_all_formats(&model);
    for path in &paths {
        // Only root can change the owner. For other users, this tests the mode alone.
        if fs::metadata(path).unwrap().uid() == 0 {
            chown(path, Some(1234), Some(5678)).unwrap();
        }
        fs::set_permissions(path, fs::Permissions::from_mode(0o640)).unwrap();
    }
    let expected_access_rights = get_access_rights();
    model.materials[0].metallic = 1.0;
    save_all_formats(&model);
    assert_eq!(meshwright::load(&paths[1]).unwrap().materials[0].metallic, 1.0);
    assert_eq!(get_access_rights(), expected_access_rights);
}
