//! Errors and warnings for malformed input.

use meshwright::files::NoFiles;
use meshwright::{ErrorKind, Loader, WarningKind};

use crate::*;

#[test]
fn malformed_statement_error_has_line_and_cause() {
    for (statement, expected_cause) in [
        ("v 1 one 0\n", "`one` is not a number"),
        ("v 1 3.1+e2 0\n", "`3.1+e2` is not a number"),
        ("v 1,2,3\n", "not a number"),
        ("v 1 nan 0\n", "NaN"),
        ("v 1 2 -1.#IND00\n", "NaN"),
        ("v 1 2 1e999\n", "infinite"),
        ("v 1 2", "truncated"),
        ("v", "truncated"),
        ("vn 0 1\n", "truncated"),
        ("v 1 2 3 0.5 0.5", "truncated"),
        ("v\u{a0}1 2 3\n", "ASCII space"),
        ("\u{a0}v 1 2 3\n", "ASCII space"),
        ("\u{200b}vt 1 2\n", "ASCII space"),
        ("f 1 2 3 \\\n", "not a corner"),
        ("v-1 2 3\n", "ASCII space"),
        ("f 1 2\nf 1 2 3\n", "corner count of `f` is 2: expected at least 3"),
        ("f 1/1 2/2 3/", "truncated"),
        ("f 1//1 2//1 3", "truncated"),
        ("f 1 2 3 \\", "not a corner"),
        ("f 1 2 3.5\n", "not a corner"),
        ("f 0 1 2\n", "no vertex 0"),
        ("f 1 2 5\nf 1 2 9\n", "no vertex 5: the file has 4"),
        ("f 1 2 4294967299\n", "no vertex 4294967299"),
        ("f 1 2 -5\nv 0 0 0\n", "only 4 vertices precede"),
        ("l 1\n", "vertex count of `l` is 1: expected at least 2"),
        ("l 1 7\n", "no vertex 7"),
        ("\0\0\0\0 5 6\n", "NUL"),
    ] {
        let error =
            try_load(format!("# a \\\n{RECTANGLE_VERTICES}f 1 2 \\\n3\n{statement}")).unwrap_err();
        assert_eq!(
            (error.kind, error.line),
            (ErrorKind::Malformed, Some(8)),
            "{statement}: {error}"
        );
        assert!(
            error.to_string().starts_with("test.obj:8: ") && error.message.contains(expected_cause),
            "{error}"
        );
        assert!(error.excerpt.is_some_and(|excerpt| !excerpt.contains(char::is_control)));
    }
}

#[test]
fn first_unresolved_forward_reference_is_reported() {
    let error = try_load(format!("f 1 2 4\nf 1 2 6\nf 1 2 5\n{RECTANGLE_VERTICES}")).unwrap_err();
    assert_eq!((error.line, error.excerpt.as_deref()), (Some(2), Some("f 1 2 6")));
}

#[test]
fn error_for_file_without_geometry_identifies_its_type() {
    for (text, expected_cause) in [
        ("", "empty"),
        ("<!DOCTYPE html>\n<html><body>404</body></html>", "HTML"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "Git LFS"),
        ("newmtl rock\nKd 1 1 1\n", "material library"),
        ("# nothing\n", "no `v` statement"),
    ] {
        let message = try_load(text).unwrap_err().message;
        assert!(message.contains(expected_cause), "{message}");
    }
}

#[test]
fn repairs_emit_one_warning_per_kind_and_preserve_indices() {
    let model = load(format!(
        "{RECTANGLE_VERTICES}vn nan nan nan\nvn 0 0 0\nvn -nan(ind) 1.#QNAN0 0\nvn 3 0 4\nvt nan 0\nvt 1 1\n\
         f 1/1/1 2/1/2 3/1/3\nf 1/2/4 3/2/4 4/2/4\nf 1/9/0 2/9/9 3/-9/\n"
    ));
    let warning_summaries: Vec<_> =
        model.warnings.iter().map(|warning| (warning.kind, warning.count, warning.line)).collect();
    assert_eq!(
        warning_summaries,
        [
            (WarningKind::BadNormal, 3, Some(5)),
            (WarningKind::BadUv, 1, Some(9)),
            (WarningKind::UndefinedNormal, 2, Some(13)),
            (WarningKind::EmptyIndex, 1, Some(13)),
            (WarningKind::UndefinedUv, 3, None),
        ]
    );
    let primitive = get_single_primitive(&model);
    let normals = expand_to_corners(primitive, &primitive.normals);
    assert_eq!(
        normals,
        [[[0.0, 0.0, 1.0]; 3], [[0.6, 0.0, 0.8]; 3], [[0.0, 0.0, 1.0]; 3]].concat()
    );
    assert_eq!(expand_to_corners(primitive, &primitive.uvs[0])[2..4], [[0.0, 1.0], [1.0, 0.0]]);
}

#[test]
fn attributes_that_are_never_defined_are_not_stored() {
    let model = load(format!("{RECTANGLE_VERTICES}f 1/1/1 2/2/2 3/3/3\n"));
    assert!(
        get_single_primitive(&model).uvs.is_empty()
            && get_single_primitive(&model).normals.is_empty()
    );
    assert_eq!(model.warnings.len(), 2);
}

#[test]
fn free_form_geometry_is_skipped_with_a_warning() {
    let model =
        load(format!("{RECTANGLE_VERTICES}f 1 2 3\ncstype bezier\ndeg 3\ncurv 0 1 1 2 3 4\nend\n"));
    assert_eq!((model.counts().triangles, model.warnings.len()), (1, 1));
    assert_eq!(model.warnings.count(WarningKind::FreeForm), 1);
}

#[test]
fn invalid_scale_and_offset_are_rejected() {
    let loaders =
        [Loader::new().scale(0.0), Loader::new().scale(-1.0), Loader::new().offset([f64::NAN; 3])];
    for loader in loaders {
        let error =
            loader.load_bytes("test.obj", RECTANGLE_VERTICES.as_bytes(), &NoFiles).unwrap_err();
        assert_eq!(error.kind, ErrorKind::InvalidOption);
    }
}

#[test]
fn coordinates_beyond_f32_range_are_rejected() {
    assert_eq!(try_load("v 1e300 0 0\nv 0 0 0\n").unwrap_err().kind, ErrorKind::TooLarge);
    let loader = Loader::new().scale(1e300).recenter(true);
    let error = loader.load_bytes("test.obj", b"v 1e30 0 0\n", &NoFiles).unwrap_err();
    assert_eq!(error.kind, ErrorKind::TooLarge);
}

#[test]
fn unbounded_line_is_rejected() {
    let error =
        Loader::new().load_reader("zero", std::io::repeat(b'7'), None, &NoFiles).unwrap_err();
    assert_eq!(error.kind, ErrorKind::TooLarge);
}
