//! File signatures: those of archives, and those of unsupported formats, which an error names.

use glam::Vec3;
use memchr::memmem;

use crate::{Error, ErrorKind};

/// The number of leading bytes that identify every format.
pub(crate) const HEAD_BYTES: usize = 1024;
pub(crate) const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
pub(crate) const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// The extensions by which the models in an archive are recognized.
pub(crate) const MODEL_EXTENSIONS: [&str; 6] = [".obj", ".obj.gz", ".glb", ".gltf", ".vrm", ".fbx"];

pub(super) const EXPORT_REMEDY: &str = "export it as OBJ, glTF or FBX";
const UNPACK_REMEDY: &str = "unpack it, or pack it as a zip";
const NOT_A_MODEL_REMEDY: &str = "expected an OBJ, glTF or FBX file";

/// The byte offset of a signature, the signature, the format, and the remedy.
const SIGNATURES: &[(usize, &[u8], &str, &str)] = &[
    (257, b"ustar\0", "a tar archive", UNPACK_REMEDY),
    (257, b"ustar  \0", "a tar archive", UNPACK_REMEDY),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK_REMEDY),
    (0, b"Rar!\x1a\x07", "a RAR archive", UNPACK_REMEDY),
    (0, b"\xfd7zXZ\0", "an xz stream", UNPACK_REMEDY),
    (0, b"\x28\xb5\x2f\xfd", "a Zstandard stream", UNPACK_REMEDY),
    (4, b"1AY&SY", "a bzip2 stream", UNPACK_REMEDY),
    (0, b"PK\x05\x06", "an empty zip archive", NOT_A_MODEL_REMEDY),
    (0, b"ply\n", "a PLY file", EXPORT_REMEDY),
    (0, b"ply\r", "a PLY file", EXPORT_REMEDY),
    (0, b"AutoCAD Binary DXF", "a DXF file", EXPORT_REMEDY),
    (0, b"AC10", "a DWG file", EXPORT_REMEDY),
    (0, b"ISO-10303-21", "a STEP or IFC file", EXPORT_REMEDY),
    (0, b"#usda ", "a USD file", EXPORT_REMEDY),
    (0, b"PXR-USDC", "a USD file", EXPORT_REMEDY),
    (0, b"#VRML V", "a VRML file", EXPORT_REMEDY),
    (0, b"BLENDER", "a Blender file", EXPORT_REMEDY),
    (0, b"3D Geometry File Format", "a Rhino 3DM file", EXPORT_REMEDY),
    (0, b"\xff\xfe\xff\x0eS\0k\0e\0t\0", "a SketchUp file", EXPORT_REMEDY),
    (0, b"\xd0\xcf\x11\xe0", "an OLE compound file, as 3ds Max and Revit save", EXPORT_REMEDY),
    (6, b"\x02\0\x0a\0\0\0", "a 3DS file", EXPORT_REMEDY),
    (0, b"LASF", "a LAS or LAZ point cloud", EXPORT_REMEDY),
    (0, b"ASTM-E57", "an E57 point cloud", EXPORT_REMEDY),
    (0, b"DRACO", "a raw Draco stream", EXPORT_REMEDY),
    (0, b"b3dm", "a 3D Tiles b3dm tile", EXPORT_REMEDY),
    (0, b"i3dm", "a 3D Tiles i3dm tile", EXPORT_REMEDY),
    (0, b"pnts", "a 3D Tiles pnts tile", EXPORT_REMEDY),
    (0, b"cmpt", "a 3D Tiles cmpt tile", EXPORT_REMEDY),
    (0, b"%PDF-", "a PDF document", NOT_A_MODEL_REMEDY),
    (0, b"\x89PNG", "a PNG image", NOT_A_MODEL_REMEDY),
    (0, b"\xff\xd8\xff", "a JPEG image", NOT_A_MODEL_REMEDY),
];

/// The start of a root element, and the format.
const XML_ROOT_ELEMENTS: [(&[u8], &str); 6] = [
    (b"<COLLADA", "a COLLADA (DAE) XML file"),
    (b"<X3D", "an X3D XML file"),
    (b"<LandXML", "a LandXML file"),
    (b"<kml", "a KML XML file"),
    (b"<amf", "an AMF XML file"),
    (b"CityModel", "a CityGML XML file"),
];

/// Fails if `head`, the first KiB of a file or all of it, has the signature of an unsupported
/// format.
pub(super) fn reject_known_format(head: &[u8]) -> Result<(), Error> {
    identify_format(head)
        .map_or(Ok(()), |(format, remedy)| Err(create_format_error(format, remedy)))
}

pub(super) fn create_format_error(format: &str, remedy: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("this is {format}, which cannot be read; {remedy}"))
}

fn identify_format(head: &[u8]) -> Option<(&'static str, &'static str)> {
    let signature = SIGNATURES.iter().find(|(offset, signature, ..)| {
        head.get(*offset..).is_some_and(|remaining_bytes| remaining_bytes.starts_with(signature))
    });
    if let Some(&(_, _, format, remedy)) = signature {
        return Some((format, remedy));
    }
    let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
    let contains_pattern = |pattern: &[u8]| memmem::find(text, pattern).is_some();
    let mut words = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let format = match words.next()? {
        _ if is_binary_stl(head) => "an STL file",
        word if word.eq_ignore_ascii_case(b"solid") => "an STL file",
        b"0" | b"999" if contains_pattern(b"SECTION") => "a DXF file",
        b"OFF" | b"COFF" | b"NOFF" => "an OFF file",
        [b'<', ..] => match XML_ROOT_ELEMENTS.iter().find(|(root, _)| contains_pattern(root)) {
            Some(&(_, format)) => format,
            None if text.starts_with(b"<?xml") && !contains_pattern(b"<html") => {
                return Some(("an XML file", "it may be a server's error page"));
            }
            // The OBJ reader reports HTML.
            None => return None,
        },
        _ => return None,
    };
    Some((format, EXPORT_REMEDY))
}

/// Binary STL has no signature: an 80-byte header, a triangle count, and 50 bytes for each
/// triangle. Those start with a normal of length 1 or 0, or end in an unused attribute of 0.
fn is_binary_stl(head: &[u8]) -> bool {
    let Some((triangle_count, records)) = head.get(80..).and_then(<[u8]>::split_first_chunk) else {
        return false;
    };
    let records = records.as_chunks::<50>().0;
    let is_triangle = |record: &[u8; 50]| {
        let normal = Vec3::from_array(bytemuck::pod_read_unaligned(&record[..12]));
        let is_unit = normal == Vec3::ZERO || (normal.length_squared() - 1.0).abs() < 0.01;
        is_unit || record.ends_with(&[0, 0])
    };
    // In text, the count's most significant byte is at least that of a tab, or NULs pad the file.
    (1..9 << 24).contains(&u32::from_le_bytes(*triangle_count))
        && records.first().is_some_and(|record| *record != [0; 50])
        && records.iter().all(is_triangle)
        && !crate::text::is_utf16(head)
}
