//! Resolving and confining the external resources of an OBJ file.

use std::fs;
use std::path::Path;

use meshwright::files::{SideFileError, SideFiles};
use meshwright::model::Buffer;
use meshwright::{Hint, WarningKind};

use crate::*;

fn write_file(directory: &Path, path: &str, content: impl AsRef<[u8]>) {
    let path = directory.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Loads `site/model.obj`, whose library in `site/lib` references `texture_path`. Also returns the
/// bytes after the signature of the image that was loaded.
fn load_textured_model(
    directory: &Path,
    loader: Loader,
    texture_path: &str,
) -> (Option<Vec<u8>>, Model) {
    write_file(
        directory,
        "site/model.obj",
        format!("mtllib lib\\m.mtl\n{RECTANGLE_VERTICES}usemtl m\nf 1 2 3\n"),
    );
    write_file(directory, "site/lib/m.mtl", format!("newmtl m\nmap_Kd {texture_path}\n"));
    let model = loader.load(directory.join("site/model.obj")).unwrap();
    (
        model.materials[0]
            .base_color_texture
            .as_ref()
            .map(|texture| texture.image.bytes[4..].to_vec()),
        model,
    )
}

#[test]
fn paths_resolve_despite_quotes_backslashes_case_and_foreign_directories() {
    let directory = tempfile::tempdir().unwrap();
    write_file(directory.path(), "site/lib/maps/wall.png", b"\x89PNGmaps");
    write_file(directory.path(), "site/floor.png", b"\x89PNGsibling");
    for (path, expected_content, substitution_count) in [
        ("maps/wall.png", "maps", 0),
        ("\".\\Maps\\WALL.PNG\"", "maps", 0),
        ("../floor.png", "sibling", 0),
        ("D:\\export\\floor.png", "sibling", 1),
        ("/home/export/floor.png", "sibling", 1),
        ("../../../floor.png", "sibling", 1),
    ] {
        let (image_content, model) = load_textured_model(directory.path(), Loader::new(), path);
        let warning_kinds: Vec<_> = model.warnings.iter().map(|warning| warning.kind).collect();
        assert_eq!(image_content, Some(expected_content.into()), "{path}");
        assert_eq!(warning_kinds, [WarningKind::Substituted].repeat(substitution_count), "{path}");
    }
}

#[test]
fn nothing_outside_the_model_directory_is_opened_without_a_root() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().canonicalize().unwrap();
    write_file(&root, "site-private/key.png", b"\x89PNGsecret");
    let mut paths = vec![
        "../../site-private/key.png".to_owned(),
        root.join("site-private/key.png").display().to_string(),
    ];
    #[cfg(unix)]
    {
        fs::create_dir_all(root.join("site/lib")).unwrap();
        std::os::unix::fs::symlink(root.join("site-private"), root.join("site/lib/link")).unwrap();
        paths.push("link/key.png".into());
    }
    for path in paths {
        let (image_content, model) = load_textured_model(&root, Loader::new(), &path);
        assert_eq!(
            (image_content, model.warnings[0].kind),
            (None, WarningKind::OutsideRoot),
            "{path}"
        );
        assert!(
            model.warnings[0]
                .message
                .contains(&Hint::SetRoot(root.display().to_string()).to_string())
        );
        assert_eq!(
            load_textured_model(&root, Loader::new().root(&root), &path).0,
            Some("secret".into())
        );
    }
}

#[test]
fn a_whole_mtllib_line_is_resolved_before_its_tokens() {
    let files: [(&str, &[u8]); 3] = [
        ("a b.mtl", b"newmtl m\nd 0.25"),
        ("a", b"newmtl m\nd 0.5"),
        ("c.mtl", b"newmtl m\nd 0.75"),
    ];
    // Two libraries define `m` differently, which is one warning.
    for (line, opacity, warning_count) in [
        ("a b.mtl", 0.25, 0),
        ("a c.mtl", 0.5, 1),
        ("\"c.mtl\" \"a b.mtl\"", 0.75, 1),
        ("c.mtl #a", 0.75, 0),
    ] {
        let model = load_with_files(
            Loader::new(),
            format!("{RECTANGLE_VERTICES}usemtl m\nf 1 2 3\nmtllib {line}\n"),
            &files,
        );
        assert_eq!(
            (model.materials[0].base_color[3], model.warnings.len()),
            (opacity, warning_count),
            "{line}"
        );
    }
}

#[test]
fn an_asynchronous_host_receives_the_paths_to_fetch_in_batches() {
    struct AsyncFiles {
        fetched_paths: Vec<String>,
        remote_files: MemoryFiles,
    }
    impl SideFiles for AsyncFiles {
        fn read(&self, path: &str) -> Result<Buffer<u8>, SideFileError> {
            if self.fetched_paths.iter().any(|fetched_path| fetched_path == path) {
                self.remote_files.read(path)
            } else {
                Err(SideFileError::NotYet)
            }
        }
    }

    let text = format!("mtllib m.mtl\n{RECTANGLE_VERTICES}usemtl m\nf 1 2 3\n");
    let remote_files = [
        ("m.mtl", &b"newmtl m\nmap_Kd maps/a.png\nmap_Ke maps/b.png"[..]),
        ("maps/a.png", b"\x89PNG"),
        ("b.png", b"\x89PNG"),
    ];
    let mut stream = Loader::new().stream("test.obj", None);
    stream.push(text.as_bytes()).unwrap();
    let mut pending_load = stream.end().unwrap();
    let mut files = AsyncFiles {
        fetched_paths: Vec::new(),
        remote_files: MemoryFiles::from_iter(remote_files),
    };
    for expected_paths in [&["m.mtl"][..], &["maps/a.png", "maps/b.png"], &["b.png"], &[]] {
        let requested_paths = pending_load.wanted(&files);
        assert_eq!(requested_paths, expected_paths);
        files.fetched_paths.extend(requested_paths);
    }
    assert_eq!(
        pending_load.finish(&files).unwrap(),
        load_with_files(Loader::new(), text, &remote_files)
    );
}

#[test]
fn materials_can_be_loaded_separately_from_the_geometry() {
    let text =
        format!("mtllib m.mtl\n{RECTANGLE_VERTICES}vn 0 0 0\nusemtl red\nf 1//1 2//1 3//1\n");
    let mtl_text = "newmtl unused\nnewmtl red\nKd 1 0 0\nmap_Kd missing.png";
    let (loader, files) = (Loader::new(), MemoryFiles::from_iter([("m.mtl", mtl_text)]));
    assert!(Loader::is_obj(text.as_bytes()) && !Loader::is_obj(b"glTF"));
    let mut stream = loader.stream("test.obj", None);
    stream.push(text.as_bytes()).unwrap();
    let pending_load = stream.end().unwrap();

    let materials_load = loader.materials("test.obj", pending_load.material_list().unwrap());
    let (materials_only_model, full_model) =
        (materials_load.finish(&files).unwrap(), pending_load.finish(&files).unwrap());
    assert_eq!(full_model.warnings.len(), 2);
    assert_eq!(
        (materials_only_model.materials, materials_only_model.warnings),
        (full_model.materials, full_model.warnings)
    );

    let library_load = loader.materials("m.mtl", meshwright::MaterialList::all_in("m.mtl"));
    assert!(
        library_load
            .finish(&files)
            .unwrap()
            .materials
            .iter()
            .map(|material| &material.name)
            .eq(["red", "unused"])
    );
}

#[test]
fn percent_escapes_and_unicode_forms_resolve_within_the_model_directory() {
    let directory = tempfile::tempdir().unwrap();
    write_file(directory.path(), "site/lib/old wall.png", b"\x89PNGblank");
    write_file(directory.path(), "site/lib/a b.png", b"\x89PNGunescaped");
    write_file(directory.path(), "site/lib/a%20b.png", b"\x89PNGliteral");
    write_file(directory.path(), "site/lib/be\u{301}ton.png", b"\x89PNGaccent");
    write_file(directory.path(), "private.png", b"\x89PNGprivate");
    for (path, expected_content) in [
        ("old%20wall.png", Some("blank")),
        ("file:///C:/My%20Maps/old%20wall.png", Some("blank")),
        ("“old wall.png”", Some("blank")),
        ("a%20b.png", Some("literal")),
        #[cfg(feature = "encodings")]
        ("B\u{e9}ton.png", Some("accent")),
        ("%2E%2E%2F%2E%2E%5Cprivate.png", None),
    ] {
        let (image_content, _) = load_textured_model(directory.path(), Loader::new(), path);
        assert_eq!(image_content.as_deref(), expected_content.map(str::as_bytes), "{path}");
    }
}

#[test]
fn case_variants_of_one_path_are_read_at_most_eight_times() {
    use std::fmt::Write;

    let (mut text, mut mtl_text) =
        (String::from(RECTANGLE_VERTICES), String::from("newmtl bad\nKd red\n"));
    for variant_index in 0..64 {
        let name = format!("{variant_index:06b}").replace('0', "a").replace('1', "A");
        write!(text, "mtllib {variant_index}/m.mtl\nusemtl {variant_index}\nf 1 2 3\n").unwrap();
        write!(mtl_text, "newmtl {variant_index}\nmap_Kd {name}.png\n").unwrap();
    }
    let files = [("m.mtl", mtl_text.as_bytes()), ("aaaaaa.png", b"\x89PNG")];
    let model = load_with_files(Loader::new(), text, &files);
    let textures =
        model.materials.iter().map(|material| material.base_color_texture.as_ref().unwrap());
    let image_addresses: std::collections::HashSet<_> =
        textures.map(|texture| &raw const *texture.image).collect();
    assert_eq!((image_addresses.len(), model.warnings.count(WarningKind::BadMaterial)), (8, 1));
}

#[test]
fn a_warning_identifies_a_library_that_is_not_an_mtl_file() {
    let text = format!("mtllib m.mtl\n{RECTANGLE_VERTICES}usemtl m\nf 1 2 3\n");
    for (mtl_text, expected_cause) in [
        ("", "`m.mtl`: the file is empty"),
        ("n\0e\0w\0m\0t\0l\0 \0m\0", "UTF-16 without a byte order mark"),
        ("<!DOCTYPE html>", "HTML"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ] {
        let model = load_with_files(Loader::new(), &text, &[("m.mtl", mtl_text.as_bytes())]);
        assert!(model.warnings[0].message.contains(expected_cause), "{:?}", model.warnings);
    }
}
