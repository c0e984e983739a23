//! Zip entry names and nesting, corrupt compressed data, and unsupported formats.
#![cfg(all(feature = "archives", feature = "encodings"))]

use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use meshwright::{ErrorKind, WarningKind};
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use crate::*;

const OBJ_TEXT: &[u8] = b"mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n";
const PNG_SIGNATURE: &[u8] = b"\x89PNG";

/// An uncompressed zip with raw entry names and no UTF-8 flag.
fn create_zip(entries: &[(&[u8], &[u8])]) -> Vec<u8> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let get_placeholder =
        |index: usize| format!("{}", char::from(b'A' + index as u8)).repeat(entries[index].0.len());
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (index, (_, content)) in entries.iter().enumerate() {
        writer.start_file(get_placeholder(index), options).unwrap();
        writer.write_all(content).unwrap();
    }
    let mut bytes = writer.finish().unwrap().into_inner();
    for (index, (name, _)) in entries.iter().enumerate() {
        replace_all(&mut bytes, get_placeholder(index).as_bytes(), name);
    }
    bytes
}

fn replace_all(bytes: &mut [u8], pattern: &[u8], replacement: &[u8]) {
    let match_offsets: Vec<_> = memchr::memmem::find_iter(bytes, pattern).collect();
    match_offsets.into_iter().for_each(|match_offset| {
        bytes[match_offset..][..replacement.len()].copy_from_slice(replacement)
    });
}

fn load_textured_zip(entry_name: &[u8], texture_path: &[u8], encoding: &str) -> Model {
    let mtl_text = [b"newmtl m\nmap_Kd ", texture_path].concat();
    let zip =
        create_zip(&[(b"m.obj", OBJ_TEXT), (b"m.mtl", &mtl_text), (entry_name, PNG_SIGNATURE)]);
    load_with_files(Loader::new().encoding(encoding.parse().unwrap()), zip, &[])
}

fn is_textured(model: &Model) -> bool {
    model.materials[0].base_color_texture.is_some()
}

#[test]
fn unflagged_entry_names_match_in_each_encoding() {
    let (gbk_name, utf8_name) = (&b"\xcd\xe2\xbf\xc7.png"[..], "外壳.png".as_bytes());
    for (entry_name, texture_path, encoding) in [
        (&b"caf\x82.png"[..], "café.png".as_bytes(), "utf-8"),
        (b"T\x81r.png", b"T\xfcr.png", "windows-1252"),
        (utf8_name, utf8_name, "utf-8"),
        (gbk_name, gbk_name, "utf-8"),
        (gbk_name, gbk_name, "gbk"),
        (gbk_name, utf8_name, "gbk"),
        (utf8_name, gbk_name, "gbk"),
        (utf8_name, utf8_name, "gbk"),
    ] {
        let model = load_textured_zip(entry_name, texture_path, encoding);
        assert!(is_textured(&model), "{entry_name:?} {texture_path:?} {encoding}");
    }
    let model = load_textured_zip(gbk_name, utf8_name, "utf-8");
    assert!(!is_textured(&model) && model.warnings[0].message.contains("Loader::encoding"));
}

#[test]
fn a_directory_entry_is_not_a_model() {
    let zip = create_zip(&[(b"m.obj/", b""), (b"m.obj/m.obj", OBJ_TEXT)]);
    assert_eq!(load(zip).counts().triangles, 1);
}

#[test]
fn nested_zip_resolves_textures_in_the_outer_zip() {
    let inner_zip = create_zip(&[(b"m.obj", OBJ_TEXT), (b"m.mtl", b"newmtl m\nmap_Kd wall.jpg")]);
    let outer_zip =
        create_zip(&[(b"source/m.zip", &inner_zip), (b"textures/wall.jpeg", PNG_SIGNATURE)]);
    let model = load(&outer_zip);
    assert!(is_textured(&model) && model.warnings.count(WarningKind::Substituted) == 1);
    let error = try_load(create_zip(&[(b"outer.zip", &outer_zip)])).unwrap_err();
    assert!(error.message.contains("limit of 2"), "{error}");
}

#[test]
fn corrupt_compressed_data_is_not_reported_as_a_syntax_error() {
    let text = [OBJ_TEXT, &b"# padding\n".repeat(1 << 19)].concat();
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(&text).unwrap();
    for mut bytes in [encoder.finish().unwrap(), create_zip(&[(b"m.obj", &text)])] {
        replace_all(&mut bytes, b"v 1 0 0", b"v 1 x 0");
        let mut stream = Loader::new().stream("m", None);
        let stream_result = stream.push(&bytes).and_then(|()| stream.finish(&NoFiles));
        for error in [try_load(&bytes).unwrap_err(), stream_result.unwrap_err()] {
            assert!(error.message.contains("is damaged") && error.line.is_none(), "{error}");
        }
    }
}

#[test]
fn error_message_contains_the_unsupported_format() {
    let facet = [&[0.0_f32, 0.0, 1.0].map(f32::to_le_bytes).concat()[..], &[0; 38]].concat();
    let binary_stl = [&[b' '; 80][..], &2_u32.to_le_bytes(), &facet, &facet].concat();
    let mut unnormalized_stl = binary_stl.clone();
    unnormalized_stl[84..88].copy_from_slice(&4.0_f32.to_le_bytes());
    let tar = [&b"a.obj"[..], &[0; 252], b"ustar\x0000", &[0; 247], OBJ_TEXT].concat();
    let archive_3mf = create_zip(&[(b"3D/3dmodel.model", b"<model/>")]);
    let cases: &[(&[u8], &str)] = &[
        (&archive_3mf, "3MF"),
        (b"solid part\n facet normal 0 0 1\n", "STL"),
        (&binary_stl, "STL"),
        (&unnormalized_stl, "STL"),
        (b"  0\r\nSECTION\r\n  2\r\nENTITIES\r\n", "DXF"),
        (b"ply\nformat ascii 1.0\n", "PLY"),
        (&tar, "tar archive"),
        (b"<?xml version=\"1.0\"?>\n<COLLADA>", "COLLADA"),
        (b"\xef\xbb\xbf<?xml version=\"1.0\"?>\n<ModelMetadata>", "an XML file"),
        #[cfg(feature = "gltf")]
        (br#"{"asset": {"version": "1.1"}, "geometricError": 9, "root": {}}"#, "tileset"),
        (b"ISO-10303-21;\nHEADER;", "IFC"),
    ];
    for (bytes, format_name) in cases {
        let error = try_load(bytes).unwrap_err();
        assert!(
            error.kind == ErrorKind::Unsupported && error.message.contains(format_name),
            "{error}"
        );
    }
}

#[test]
fn a_utf8_archive_matches_paths_in_another_encoding_below_a_non_ascii_directory() {
    let mtl_text = b"newmtl m\nmap_Kd \xcd\xe2\xbf\xc7.png";
    let entry_names = ["泵房/m.obj", "泵房/m.mtl", "泵房/外壳.png"].map(str::as_bytes);
    let zip = create_zip(&[
        (entry_names[0], OBJ_TEXT),
        (entry_names[1], mtl_text),
        (entry_names[2], PNG_SIGNATURE),
    ]);
    assert!(is_textured(&load_with_files(
        Loader::new().encoding("gbk".parse().unwrap()),
        zip,
        &[]
    )));
}

#[test]
fn nul_padded_obj_is_not_detected_as_stl() {
    for comment_length in 0..60 {
        let text = format!(
            "{RECTANGLE_VERTICES}f 1 2 3\n#{}\n{}",
            "-".repeat(comment_length),
            "\0".repeat(200)
        );
        assert_eq!(load(text).counts().triangles, 1, "{comment_length}");
    }
}
