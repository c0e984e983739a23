//! The search for a texture that is not at the path which the model references.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use meshwright::WarningKind;
use meshwright::files::{SideFileError, SideFiles};
use meshwright::model::Buffer;

use crate::*;

const OBJ_TEXT: &str = "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n";

/// A PNG signature followed by `path`, which identifies the file.
fn create_image(path: &str) -> Vec<u8> {
    [b"\x89PNG", path.as_bytes()].concat()
}

fn get_texture_path(model: &Model) -> Option<&str> {
    let texture = model.materials[0].base_color_texture.as_ref()?;
    str::from_utf8(&texture.image.bytes[4..]).ok()
}

/// Writes `site/model.obj`, which uses `texture_reference`, and an image at each of `image_paths`.
fn write_model_directory(directory: &Path, texture_reference: &str, image_paths: &[&str]) {
    let mtl_text = format!("newmtl m\nmap_Kd {texture_reference}\n");
    let model_files = [("site/model.obj", OBJ_TEXT.into()), ("site/m.mtl", mtl_text.into_bytes())];
    let images = image_paths.iter().map(|&path| (path, create_image(path)));
    for (path, bytes) in model_files.into_iter().chain(images) {
        let path = directory.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

fn load_model_directory(texture_reference: &str, image_paths: &[&str], has_root: bool) -> Model {
    let directory = tempfile::tempdir().unwrap();
    write_model_directory(directory.path(), texture_reference, image_paths);
    let loader = if has_root { Loader::new().root(directory.path()) } else { Loader::new() };
    loader.load(directory.path().join("site/model.obj")).unwrap()
}

#[test]
fn each_search_step_takes_precedence_over_the_later_ones() {
    let candidate_paths = [
        "site/job/maps/wall.png",
        "site/maps/wall.png",
        "site/wall.png",
        "site/a/b/Wall.PNG",
        "site/maps/wall.jpg",
        "site/wall.tga",
        "site/c/wall.jpeg",
    ];
    for (index, &expected_path) in candidate_paths.iter().enumerate() {
        let model = load_model_directory(r"D:\job\maps\wall.png", &candidate_paths[index..], false);
        assert_eq!(get_texture_path(&model), Some(expected_path));
        let [warning] = &model.warnings[..] else { panic!("{:?}", model.warnings) };
        assert_eq!(warning.kind, WarningKind::Substituted);
        assert!(warning.message.contains(r"`D:\job\maps\wall.png`"), "{warning}");
        assert!(
            warning.message.contains(&format!("`{}`", &expected_path["site/".len()..])),
            "{warning}"
        );
    }
}

#[test]
fn several_files_with_the_same_name_are_listed_and_none_is_loaded() {
    for texture_reference in ["wall.png", "wall.psd"] {
        let model =
            load_model_directory(texture_reference, &["site/a/wall.png", "site/b/wall.png"], false);
        assert_eq!(get_texture_path(&model), None);
        assert!(
            model.warnings[0].message.contains("`a/wall.png`, `b/wall.png`"),
            "{texture_reference}"
        );
    }
}

#[test]
fn the_root_is_searched_by_suffix_by_name_and_by_stem() {
    let image_paths =
        ["Textures/Hero/boots.png", "Textures/Foe/boots.png", "Textures/Foe/helm.png"];
    for (texture_reference, expected_path) in [
        (r"..\..\..\Textures\Hero\boots.png", image_paths[0]),
        (r"C:\Art\Textures\Foe\boots.psd", image_paths[1]),
        (r"C:\Art\helm.png", image_paths[2]),
        (r"..\..\work\helm.tif", image_paths[2]),
    ] {
        assert_eq!(
            get_texture_path(&load_model_directory(texture_reference, &image_paths, true)),
            Some(expected_path)
        );
        let model_without_root = load_model_directory(texture_reference, &image_paths, false);
        assert_eq!(get_texture_path(&model_without_root), None);
        assert!(
            !model_without_root.warnings[0].message.contains("Loader::root"),
            "{texture_reference}"
        );
    }
}

#[test]
fn the_root_hint_is_emitted_only_for_an_existing_resource() {
    let file_paths = ["maps/wall.png", "maps/notes.txt", ".private/wall.png"];
    for (texture_reference, expects_hint) in [
        ("../maps/wall.png", true),
        ("../maps/floor.png", false),
        ("../maps/notes.txt", false),
        ("../.private/wall.png", false),
    ] {
        let model = load_model_directory(texture_reference, &file_paths, false);
        assert_eq!(
            model.warnings[0].message.contains("Loader::root"),
            expects_hint,
            "{texture_reference}"
        );
    }
}

#[test]
fn hidden_files_and_directories_are_never_read() {
    for (texture_reference, path) in [
        (".private/wall.png", "site/.private/wall.png"),
        ("%2Eprivate/wall.png", "site/.private/wall.png"),
        ("wall.png", "site/.private/wall.png"),
        (".wall.png", "site/.wall.png"),
    ] {
        assert_eq!(
            get_texture_path(&load_model_directory(texture_reference, &[path], true)),
            None,
            "{texture_reference}"
        );
        let mtl_text = format!("newmtl m\nmap_Kd {texture_reference}\n");
        let image = create_image(path);
        let files = [("m.mtl", mtl_text.as_bytes()), (&path["site/".len()..], &image)];
        assert_eq!(
            get_texture_path(&load_with_files(Loader::new(), OBJ_TEXT, &files)),
            None,
            "{texture_reference}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_or_an_absolute_path_does_not_resolve_to_a_hidden_file() {
    let directory = tempfile::tempdir().unwrap();
    let hidden_path = directory.path().join("site/.private/key.png");
    write_model_directory(directory.path(), "", &["site/.private/key.png"]);
    std::os::unix::fs::symlink(&hidden_path, directory.path().join("site/link.png")).unwrap();
    for texture_reference in ["link.png", hidden_path.to_str().unwrap()] {
        write_model_directory(directory.path(), texture_reference, &[]);
        let model = meshwright::load(directory.path().join("site/model.obj")).unwrap();
        assert_eq!(get_texture_path(&model), None);
        assert!(model.warnings[0].message.contains("hidden"), "{:?}", model.warnings);
    }
}

#[test]
fn an_exported_image_replaces_an_unreadable_authoring_file() {
    let exported_image = create_image("wall.png");
    let files = [
        ("m.mtl", &b"newmtl m\nmap_Kd wall.psd"[..]),
        ("wall.psd", b"8BPS"),
        ("wall.png", &exported_image),
    ];
    let model = load_with_files(Loader::new(), OBJ_TEXT, &files);
    assert_eq!(get_texture_path(&model), Some("wall.png"));
    assert_eq!(model.warnings.count(WarningKind::Substituted), 1);
    let model = load_with_files(Loader::new(), OBJ_TEXT, &files[..2]);
    assert!(model.warnings[0].message.contains("is a PSD file"), "{:?}", model.warnings);
}

#[test]
fn text_with_an_image_extension_is_rejected() {
    for (name, text) in
        [("a.tga", "password=correct horse battery"), ("a.bmp", "BMW service log, May")]
    {
        let mtl_text = format!("newmtl m\nmap_Kd {name}");
        let files = [("m.mtl", mtl_text.as_bytes()), (name, text.as_bytes())];
        let model = load_with_files(Loader::new(), OBJ_TEXT, &files);
        assert_eq!(model.materials[0].base_color_texture, None);
        assert_eq!(model.warnings.count(WarningKind::BadTexture), 1);
    }
}

/// A source without a listing. It records each request, fails those that contain `broken`, and
/// denies those that start with `denied`.
struct MockServer {
    files: MemoryFiles,
    requested_paths: Mutex<Vec<String>>,
}

impl SideFiles for MockServer {
    fn read(&self, path: &str) -> Result<Buffer<u8>, SideFileError> {
        self.requested_paths.lock().unwrap().push(path.to_owned());
        match path {
            _ if path.contains("broken") => Err(SideFileError::Unreadable("HTTP 500".into())),
            _ if path.starts_with("denied") => Err(SideFileError::Forbidden),
            _ => self.files.read(path),
        }
    }
}

fn load_from_server(obj_text: &str, mtl_text: &str) -> (Model, Vec<String>) {
    let files = [("m.mtl", mtl_text.into()), ("maps/wall.jpg", create_image("maps/wall.jpg"))];
    let files = files.into_iter().chain([("wall.png", create_image("wall.png"))]).collect();
    let server = MockServer { files, requested_paths: Mutex::default() };
    let model = Loader::new().load_bytes("model.obj", obj_text.as_bytes(), &server).unwrap();
    (model, server.requested_paths.into_inner().unwrap())
}

#[test]
fn a_source_without_a_listing_is_probed_for_suffixes_and_extensions() {
    for (texture_reference, expected_path) in
        [("D:/job/maps/wall.jpg", "maps/wall.jpg"), ("D:/job/maps/wall.psd", "maps/wall.jpg")]
    {
        let (model, _) =
            load_from_server(OBJ_TEXT, &format!("newmtl m\nmap_Kd {texture_reference}"));
        assert_eq!(get_texture_path(&model), Some(expected_path));
    }
}

#[test]
fn a_server_error_ends_the_search() {
    let (model, requested_paths) = load_from_server(OBJ_TEXT, "newmtl m\nmap_Kd broken/wall.png");
    assert_eq!(requested_paths, ["m.mtl", "broken/wall.png"]);
    assert!(model.warnings[0].message.contains("HTTP 500"));
}

#[test]
fn extension_probes_are_limited_for_each_model() {
    const TEXTURE_COUNT: usize = 200;
    let faces: String =
        (0..TEXTURE_COUNT).map(|index| format!("usemtl {index}\nf 1 2 3\n")).collect();
    let mtl_text: String =
        (0..TEXTURE_COUNT).map(|index| format!("newmtl {index}\nmap_Kd {index}.png\n")).collect();
    let (_, requested_paths) =
        load_from_server(&format!("mtllib m.mtl\n{RECTANGLE_VERTICES}{faces}"), &mtl_text);
    assert_eq!(requested_paths.len(), 1 + TEXTURE_COUNT + 512);
}

#[test]
fn a_warning_contains_no_password_or_query_value_of_a_texture_url() {
    let (model, _) = load_from_server(
        OBJ_TEXT,
        "newmtl m\nmap_Kd https://me:secret@example.com/a.png?key=secret",
    );
    assert_eq!(
        model.warnings[0].message,
        "texture `https://example.com/a.png?key=***` was not found"
    );
}

#[test]
fn denied_access_ends_the_search_only_for_the_path_as_written() {
    for (texture_reference, expected_path) in
        [("denied/wall.png", None), ("C:/denied/wall.png", Some("wall.png"))]
    {
        let (model, _) =
            load_from_server(OBJ_TEXT, &format!("newmtl m\nmap_Kd {texture_reference}"));
        assert_eq!(get_texture_path(&model), expected_path);
    }
}

#[test]
fn the_suffixes_of_a_url_contain_no_credentials_or_query() {
    let mtl_text = "newmtl m\nmap_Kd https://me:secret@example.com/a/wall.png?key=secret";
    let (model, requested_paths) = load_from_server(OBJ_TEXT, mtl_text);
    assert_eq!(requested_paths[2..], ["a/wall.png", "wall.png"]);
    assert!(!format!("{:?}", model.warnings).contains("secret"));
}

#[test]
fn directories_are_listed_again_unless_the_loader_caches_them() {
    for (loader, expected_path) in
        [(Loader::new(), Some("site/a/wall.png")), (Loader::new().cache_directories(), None)]
    {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("site/model.obj");
        write_model_directory(directory.path(), "wall.png", &[]);
        assert_eq!(get_texture_path(&loader.load(&path).unwrap()), None);
        write_model_directory(directory.path(), "wall.png", &["site/a/wall.png"]);
        assert_eq!(get_texture_path(&loader.clone().load(&path).unwrap()), expected_path);
    }
}
