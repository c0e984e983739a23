//! Format detection, for a host that chooses among builds with different cargo features.

use crate::load::signature::{GZIP_SIGNATURE, HEAD_BYTES, MODEL_EXTENSIONS, ZIP_SIGNATURE};
use crate::{Loader, text};

/// The number of leading bytes that [`classify_file`] needs.
pub const CLASSIFIED_HEAD_BYTES: usize = HEAD_BYTES;
/// The number of trailing bytes that [`classify_zip`] should receive. They hold the central
/// directory of an archive with several thousand entries.
pub const CLASSIFIED_TAIL_BYTES: usize = 1 << 20;

/// The cargo features that a file needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum FileClass {
    /// An OBJ file that needs no feature.
    PlainObj,
    /// An OBJ file that needs `archives` or `encodings`.
    EncodedObj,
    /// A zip archive, which [`classify_zip`] classifies further.
    Zip,
    /// A file that may need any feature.
    Other,
}

/// Classifies the file `name`, which starts with `head`.
///
/// The class is derived from `head`. For gzip or UTF-16 that this build cannot decode, it is guessed
/// from `name` instead; confirm [`FileClass::EncodedObj`] with a build that has the decoder.
pub fn classify_file(name: &str, head: &[u8]) -> FileClass {
    if Loader::is_obj(head) {
        return FileClass::PlainObj;
    }
    if head.starts_with(ZIP_SIGNATURE) {
        return FileClass::Zip;
    }
    let is_encoded = head.starts_with(GZIP_SIGNATURE) || text::is_utf16(head);
    if is_encoded && is_encoded_obj(name, head) { FileClass::EncodedObj } else { FileClass::Other }
}

#[cfg(all(feature = "archives", feature = "encodings"))]
fn is_encoded_obj(_name: &str, head: &[u8]) -> bool {
    use std::io::{self, Read};

    // `head` is usually truncated, so each decoder ends with an error after its output.
    let read_head = |reader: &mut dyn Read| {
        let mut bytes = Vec::new();
        _ = reader.take(HEAD_BYTES as u64).read_to_end(&mut bytes);
        bytes
    };
    let decompressed_head = match head.starts_with(GZIP_SIGNATURE) {
        true => read_head(&mut flate2::bufread::MultiGzDecoder::new(head)),
        false => head.to_vec(),
    };
    let decoded_head = read_head(&mut text::strip_bom(decompressed_head, io::empty()));
    !decoded_head.is_empty() && Loader::is_obj(&decoded_head)
}

#[cfg(not(all(feature = "archives", feature = "encodings")))]
fn is_encoded_obj(name: &str, _head: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    let name = name.split(['?', '#']).next().unwrap_or_default();
    name.strip_suffix(".gz").unwrap_or(name).ends_with(".obj")
}

/// Classifies the zip archive that ends with `tail`. It is [`FileClass::EncodedObj`] if `tail` holds
/// the whole central directory, and no entry name suggests another format or a nested archive.
pub fn classify_zip(tail: &[u8]) -> FileClass {
    let has_only_obj = find_central_directory(tail).is_some_and(|central_directory| {
        let central_directory = central_directory.to_ascii_lowercase();
        let non_obj_extensions =
            MODEL_EXTENSIONS.iter().filter(|extension| !extension.starts_with(".obj"));
        !non_obj_extensions.chain(&[".zip"]).any(|extension| {
            central_directory.windows(extension.len()).any(|window| window == extension.as_bytes())
        })
    });
    if has_only_obj { FileClass::EncodedObj } else { FileClass::Other }
}

/// Whether `bytes` start with a UTF-8 or UTF-16 byte order mark, which overrides
/// [`Loader::encoding`].
pub fn has_byte_order_mark(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some()
}

/// See PKWARE's APPNOTE.TXT, section 4.3.16, "End of central directory record".
fn find_central_directory(tail: &[u8]) -> Option<&[u8]> {
    const SIZE_FIELD_OFFSET: usize = 12;
    let record_offset = tail.windows(4).rposition(|window| window == b"PK\x05\x06")?;
    let directory_size =
        u32::from_le_bytes(*tail.get(record_offset + SIZE_FIELD_OFFSET..)?.first_chunk()?);
    let central_directory =
        &tail[record_offset.checked_sub(directory_size as usize)?..record_offset];
    central_directory.starts_with(b"PK\x01\x02").then_some(central_directory)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_zip_tail(entry_names: &str) -> Vec<u8> {
        let central_directory = format!("PK\x01\x02{entry_names}");
        let directory_size = (central_directory.len() as u32).to_le_bytes();
        [
            b"data.glb",
            central_directory.as_bytes(),
            b"PK\x05\x06",
            &[0; 8],
            &directory_size,
            &[0; 6],
        ]
        .concat()
    }

    #[cfg(all(feature = "archives", feature = "encodings"))]
    #[test]
    fn class_depends_on_the_content_and_not_on_the_name() {
        use std::io::Read;

        let compress_gzip = |bytes: &[u8]| {
            let mut compressed_bytes = Vec::new();
            let mut encoder = flate2::bufread::GzEncoder::new(bytes, flate2::Compression::fast());
            encoder.read_to_end(&mut compressed_bytes).unwrap();
            compressed_bytes.truncate(CLASSIFIED_HEAD_BYTES);
            compressed_bytes
        };
        let long_obj_text: String = (0..9999).map(|index| format!("v {index} 0 0\n")).collect();
        for (name, head, expected_class) in [
            ("a.glb", &b"v 0 0 0"[..], FileClass::PlainObj),
            ("a.obj", b"glTF", FileClass::Other),
            ("a.obj", b"PK\x03\x04", FileClass::Zip),
            ("a.glb.gz", &compress_gzip(long_obj_text.as_bytes()), FileClass::EncodedObj),
            ("a.obj.gz", &compress_gzip(b"glTF"), FileClass::Other),
            ("a.gltf", b"\xff\xfev\0", FileClass::EncodedObj),
            ("a.obj", b"\xff\xfe{\0", FileClass::Other),
        ] {
            assert_eq!(classify_file(name, head), expected_class, "{name}");
        }
    }

    #[test]
    fn a_zip_is_obj_only_if_its_complete_central_directory_lists_no_other_format() {
        let tail = create_zip_tail("a.obj a.mtl");
        assert_eq!(classify_zip(&tail), FileClass::EncodedObj);
        for start_offset in "data.glb".len() + 1..=tail.len() {
            assert_eq!(
                classify_zip(&tail[start_offset..]),
                FileClass::Other,
                "from byte {start_offset}"
            );
        }
        for entry_names in ["a.obj b.FBX", "source/a.zip"] {
            assert_eq!(classify_zip(&create_zip_tail(entry_names)), FileClass::Other);
        }
    }
}
