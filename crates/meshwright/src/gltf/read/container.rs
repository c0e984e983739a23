//! The GLB container, and parsing of the JSON document.

use serde::Deserialize;
use serde_json::Value;

use crate::gltf::schema::{Asset, Document};
use crate::gltf::{BINARY_CHUNK, GLB_MAGIC, JSON_CHUNK};
use crate::model::Buffer;
use crate::text::{self, format_excerpt};
use crate::{Error, ErrorKind, Result};

const MAX_OBJECT_COUNT: usize = 1 << 24;

/// The JSON of a file, and its binary chunk if it has one.
pub fn split_chunks(file_bytes: &Buffer<u8>) -> Result<(&[u8], Option<Buffer<u8>>)> {
    if !file_bytes.starts_with(&GLB_MAGIC) {
        return Ok((file_bytes, None));
    }
    let create_truncation_error = || {
        Error::malformed(format!(
            "the GLB file is truncated after {} bytes; fetch it again",
            file_bytes.len()
        ))
    };
    let read_word = |offset: usize| {
        file_bytes.get(offset..).and_then(|remaining_bytes| remaining_bytes.first_chunk().copied())
    };
    let read_u32 = |offset: usize| {
        read_word(offset)
            .map(|bytes| u32::from_le_bytes(bytes) as usize)
            .ok_or_else(create_truncation_error)
    };
    if read_u32(4)? != 2 {
        return Err(create_version_error(&read_u32(4)?.to_string()));
    }
    let declared_length = Some(read_u32(8)?)
        .filter(|&declared_length| declared_length <= file_bytes.len())
        .ok_or_else(create_truncation_error)?;

    let (mut json_chunk, mut binary_chunk, mut offset) = (None, None, 12);
    while offset + 8 <= declared_length && binary_chunk.is_none() {
        let end_offset = read_u32(offset)?
            .checked_add(offset + 8)
            .filter(|&end_offset| end_offset <= file_bytes.len());
        let chunk_range = offset + 8..end_offset.ok_or_else(create_truncation_error)?;
        match read_word(offset + 4) {
            Some(JSON_CHUNK) => json_chunk = json_chunk.or(Some(&file_bytes[chunk_range.clone()])),
            Some(BINARY_CHUNK) => binary_chunk = Some(file_bytes.slice(chunk_range.clone())),
            _ => {}
        }
        offset = chunk_range.end;
    }
    Ok((
        json_chunk.ok_or_else(|| Error::malformed("the GLB file has no JSON chunk"))?,
        binary_chunk,
    ))
}

/// Parses `json`. `has_file_line_numbers` is whether its line numbers equal the file's.
/// `normalized_json` is storage for a rewritten copy, which the document may borrow from.
pub fn parse_document<'a>(
    json: &'a str,
    has_file_line_numbers: bool,
    normalized_json: &'a mut String,
) -> Result<Document<'a>> {
    // Some writers pad the chunk with zeros.
    let json = json.trim_end_matches('\0');
    // An object takes up to 500 bytes of memory, and as few as three in the file.
    if memchr::memchr_iter(b'{', json.as_bytes()).count() > MAX_OBJECT_COUNT {
        let message = format!("the JSON is over the limit of {MAX_OBJECT_COUNT} objects");
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    let document: Document = match serde_json::from_str(json) {
        Ok(document) => document,
        // glTF allows an integer to be written as `3.0` or `3e0`, which serde rejects.
        Err(error) if error.to_string().starts_with("invalid type: floating point") => {
            let mut value = serde_json::from_str(json)
                .map_err(|error| convert_json_error(&error, json, has_file_line_numbers))?;
            normalize_integers(&mut value);
            *normalized_json = value.to_string();
            serde_json::from_str(normalized_json)
                .map_err(|error| convert_json_error(&error, normalized_json, false))?
        }
        Err(error) => return Err(convert_json_error(&error, json, has_file_line_numbers)),
    };
    if document.geometric_error.is_some() {
        return Err(create_tileset_error());
    }
    let Asset { version, min_version, .. } = &document.asset;
    match (version.split('.').next(), min_version.as_deref()) {
        (Some("2"), None | Some("2.0" | "2")) => Ok(document),
        (Some("2"), Some(min_version)) => Err(create_version_error(min_version)),
        _ => Err(create_version_error(version)),
    }
}

/// Converts each non-negative number in `value` that has no fraction to an integer.
pub fn normalize_integers(value: &mut Value) {
    const MAX_EXACT_INTEGER: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    match value {
        Value::Array(elements) => elements.iter_mut().for_each(normalize_integers),
        Value::Object(properties) => properties.values_mut().for_each(normalize_integers),
        _ => {
            let is_integer =
                |number: &f64| number.fract() == 0.0 && (0.0..MAX_EXACT_INTEGER).contains(number);
            if let Some(number) = value.as_f64().filter(is_integer) {
                *value = (number as u64).into();
            }
        }
    }
}

fn convert_json_error(error: &serde_json::Error, json: &str, has_file_line_numbers: bool) -> Error {
    #[derive(Deserialize)]
    struct DocumentHeader {
        asset: Option<Value>,
        #[serde(rename = "geometricError")]
        geometric_error: Option<f64>,
    }

    match serde_json::from_str(json) {
        Ok(DocumentHeader { geometric_error: Some(_), .. }) => return create_tileset_error(),
        Ok(DocumentHeader { asset: None, .. }) => {
            let message = "this is JSON, but not a glTF 2.0 model: it has no `asset`";
            return Error::new(ErrorKind::Unsupported, message);
        }
        Ok(DocumentHeader { asset: Some(asset), .. })
            if asset["version"].to_string().trim_matches('"').starts_with('1') =>
        {
            return create_version_error("1");
        }
        _ => {}
    }
    if let Some(cause) = text::diagnose_content(json.as_bytes()).filter(|_| has_file_line_numbers) {
        return Error::malformed(cause);
    }
    let cause = format_excerpt(error.to_string().as_bytes());
    let problem = if error.is_eof() { "is truncated" } else { "is not valid glTF" };
    let malformed_error = Error::malformed(format!("the JSON {problem}: {cause}"));
    let Some(line) =
        json.lines().nth(error.line().saturating_sub(1)).filter(|_| has_file_line_numbers)
    else {
        return malformed_error;
    };
    // The whole file is often one line.
    let excerpt_start = line.floor_char_boundary(error.column().saturating_sub(60));
    malformed_error.at_line(error.line() as u64, line[excerpt_start..].trim().as_bytes())
}

fn create_tileset_error() -> Error {
    let message = "this is a 3D Tiles tileset, which cannot be read; load the GLB file of one tile";
    Error::new(ErrorKind::Unsupported, message)
}

fn create_version_error(version: &str) -> Error {
    let version = format_excerpt(version.as_bytes());
    let message = format!("this is glTF version {version}; export or convert it as glTF 2.0");
    Error::new(ErrorKind::Unsupported, message)
}
