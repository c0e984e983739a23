use std::path::Path;

use super::find_violations;

const CRATE_ROOT_SOURCE: &str = "
    mod error; mod task; mod model; mod files; mod http; mod obj; mod gltf; mod load;
    pub use error::Error;
    pub use self::load::{Loader, Options as LoadOptions, load};
    pub use model::Model;";

/// Checks a crate made of `files`. `lib.rs` defaults to [`CRATE_ROOT_SOURCE`], and other files to empty.
fn check_crate(files: &[(&str, &str)]) -> Vec<String> {
    let read_source = |path: &Path| {
        let file = files.iter().find(|(name, _)| path == Path::new(name));
        let default_source = match path.to_str()? {
            "lib.rs" => Some(CRATE_ROOT_SOURCE),
            name => (!name.contains('/')).then_some(""),
        };
        file.map(|(_, source)| *source).or(default_source).map(String::from)
    };
    find_violations(Path::new(""), &read_source).unwrap()
}

#[test]
fn violation_message_includes_file_line_path_and_layers() {
    assert_eq!(
        check_crate(&[("obj.rs", "use crate::{\n    Model,\n    Loader,\n};")]),
        ["obj.rs:3: `crate::Loader`: `obj` (layer 4) may not import `load` (layer 5)"]
    );
}

#[test]
fn import_from_higher_layer_is_detected_in_every_syntax() {
    for source in [
        "use crate::load::Options;",
        "pub use crate::{model::Node, load::{stream::Stream}};",
        "use crate::load::{self as loading};",
        "use crate::load::*;",
        "use crate::LoadOptions;",
        "use super::load::Options;",
        "use self::super::Loader;",
        "mod inner { use super::super::Loader; }",
        "fn parse() { crate::load(1); }",
        "fn parse() { let _ = Vec::<crate::Loader>::new(); }",
        "fn parse() { let _ = <u8 as crate::load::Source>::open(); }",
        "impl crate::Loader {}",
        "fn parse() { assert!(matches!(1, super::load::LIMIT)); }",
        "fn parse() { vec![Reader { loader: crate::Loader::new::<u8>() }]; }",
        "macro_rules! open { () => { $crate::Loader::new() } }",
        "items! { use crate::{Model, load::{Options},}; }",
        "#[error(\"{}\", crate::load::describe(.0))] struct Failure(u8);",
        "#[serde(with = \"crate::load::json\")] struct Settings;",
        "#[cfg(not(test))] use crate::Loader;",
        "#[cfg(any(test, feature = \"fbx\"))] use crate::Loader;",
        "#[cfg(test)] use crate::Model; use crate::Loader;",
        "struct Reader { #[cfg(test)] count: u8, loader: crate::Loader }",
    ] {
        let violations = check_crate(&[("obj.rs", source)]);
        assert_eq!(violations.len(), 1, "{source}: {violations:?}");
        assert!(violations[0].ends_with("may not import `load` (layer 5)"), "{violations:?}");
    }
}

#[test]
fn imports_from_lower_layers_or_in_tests_and_comments_are_allowed() {
    for source in [
        "use crate::{Error, Model, files::Directory, obj::Reader};",
        "use crate::model::*;",
        "use std::fmt::load;",
        "mod load { pub fn run() { super::load::run() } } use load::run;",
        "pub(crate) fn parse() {} items! { pub(crate) struct A; pub(super) struct B; }",
        "/// See [`crate::Loader`].\nfn parse() { println!(\"crate::Loader\"); } // crate::Loader",
        "#[cfg(test)] mod tests { use crate::Loader; }",
        "#[cfg(test)] mod tests;",
        "#[cfg(all(feature = \"fbx\", test))] use crate::Loader;",
        "impl Reader { #[cfg(test)] fn open() { crate::load(1); } }",
        "fn parse() { #[cfg(test)] crate::load(1); }",
    ] {
        assert_eq!(check_crate(&[("obj.rs", source)]), [""; 0], "{source}");
    }
}

#[test]
fn same_layer_import_is_allowed_only_in_layer_1_or_in_the_listed_direction() {
    let count_violations = |file, source| check_crate(&[(file, source)]).len();
    assert_eq!(count_violations("error.rs", "use crate::task::Progress;"), 0);
    assert_eq!(count_violations("task.rs", "use crate::Error;"), 0);
    assert_eq!(count_violations("http.rs", "use crate::files::Directory;"), 0);
    assert_eq!(count_violations("files.rs", "use crate::http::Client;"), 1);
    assert_eq!(count_violations("obj.rs", "use crate::gltf::Writer;"), 1);
    assert_eq!(count_violations("error.rs", "use crate::Model;"), 1);
}

#[test]
fn glob_or_alias_of_crate_root_is_rejected() {
    for source in
        ["use crate::*;", "use super::*;", "use crate as root;", "use crate::{self as a};"]
    {
        let violations = check_crate(&[("obj.rs", source)]);
        assert!(violations[0].contains("the crate root exposes every layer"), "{source}");
    }
}

#[test]
fn super_is_resolved_relative_to_nested_module_files() {
    let violations = check_crate(&[
        ("obj.rs", "mod scan;"),
        ("obj/scan/mod.rs", "mod fast; use super::load;"),
        ("obj/scan/fast.rs", "use super::super::load;\nuse super::super::super::load;"),
    ]);
    assert_eq!(violations.len(), 1, "{violations:?}");
    assert!(violations[0].contains("fast.rs:2:"), "{violations:?}");
}

#[test]
fn module_without_layer_is_rejected() {
    assert_eq!(
        check_crate(&[("lib.rs", "mod model; mod utilities; #[cfg(test)] mod fixtures;")]),
        ["module `utilities` has no layer: add it to `LAYERS`"]
    );
}
