//! The document's title, author and other metadata.
//!
//! ufbx exposes the `MetaData` record of `SceneInfo` only if it retains the syntax tree of the
//! whole file, so this module locates that record's fields itself.

use memchr::memmem;
use serde_json::{Map, Value};

use super::Reader;
use crate::Result;
use crate::model::{Attribution, Metadata};

const FIELD_NAMES: [&str; 6] = ["Title", "Subject", "Author", "Keywords", "Revision", "Comment"];

impl Reader<'_> {
    pub(super) fn read_document_metadata(&mut self, file_bytes: &[u8]) -> Result<()> {
        let file_metadata = &self.scene.metadata;
        self.model.metadata = self.read_user_properties(&file_metadata.scene_props)?;
        let copyright = ufbx::find_prop(&file_metadata.scene_props, "Copyright");
        let copyright =
            self.decode_string(copyright.map_or(&[], |property| property.value_str.as_bytes()))?;

        let field_values = if file_metadata.ascii {
            find_ascii_fields(file_bytes)
        } else {
            find_binary_fields(file_bytes, file_metadata)
        };
        let mut extras = Map::new();
        for (name, bytes) in FIELD_NAMES.into_iter().zip(field_values.unwrap_or_default()) {
            let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) else { continue };
            let mut text = self.decode_string(bytes)?;
            if file_metadata.ascii {
                text = text.replace("&quot;", "\"").replace("&cr;", "\r").replace("&lf;", "\n");
            }
            extras.insert(name.to_ascii_lowercase(), Value::from(text));
        }
        if !extras.is_empty() || !copyright.is_empty() {
            let metadata = Metadata::from_extras(extras.into());
            self.model.attributions.push(Attribution { copyright, metadata, ..Default::default() });
        }
        Ok(())
    }
}

/// The value of each of [`FIELD_NAMES`].
type FieldValues<'a> = [Option<&'a [u8]>; FIELD_NAMES.len()];

fn find_ascii_fields(file_bytes: &[u8]) -> Option<FieldValues<'_>> {
    // `ObjectMetaData` is another record.
    let record_offset = memmem::find_iter(file_bytes, b"MetaData:").find(|&record_offset| {
        file_bytes[..record_offset].last().is_some_and(u8::is_ascii_whitespace)
    })?;
    let mut field_values = FieldValues::default();
    // Quotes within strings are escaped, so unquoted text and strings alternate.
    let mut tokens = file_bytes[record_offset..].split(|&byte| byte == b'"');
    while let Some(unquoted_text) =
        tokens.next().filter(|unquoted_text| !unquoted_text.contains(&b'}'))
    {
        let (key, value) = (unquoted_text.trim_ascii_end().strip_suffix(b":"), tokens.next());
        let is_key = |name: &&str| key.is_some_and(|key| key.ends_with(name.as_bytes()));
        if let Some(index) = FIELD_NAMES.iter().position(is_key) {
            field_values[index] = value;
        }
    }
    Some(field_values)
}

/// A binary record is its end offset, its value count, the byte length of its values, its name with
/// a one-byte length, its values and its children. A string is `S`, a 32-bit length and the bytes.
fn find_binary_fields<'a>(
    file_bytes: &'a [u8],
    file_metadata: &ufbx::Metadata,
) -> Option<FieldValues<'a>> {
    let read_integer = |bytes: &[u8]| {
        let append_byte = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        let value = match file_metadata.big_endian {
            true => bytes.iter().fold(0, append_byte),
            false => bytes.iter().rev().fold(0, append_byte),
        };
        usize::try_from(value).ok()
    };
    let integer_size = if file_metadata.version >= 7500 { 8 } else { 4 };
    // The record has no values, so their length, which precedes the name, is zero.
    let name_offset = memmem::find(file_bytes, b"\0\x08MetaData")? + 1;
    let header = &file_bytes[name_offset.checked_sub(3 * integer_size)?..];
    let record = file_bytes.get(name_offset..read_integer(&header[..integer_size])?)?;
    Some(FIELD_NAMES.map(|name| {
        let prefix = [&[name.len() as u8], name.as_bytes(), b"S"].concat();
        let value_bytes = &record[memmem::find(record, &prefix)? + prefix.len()..];
        let (length_bytes, bytes) = value_bytes.split_at_checked(4)?;
        bytes.get(..read_integer(length_bytes)?)
    }))
}
