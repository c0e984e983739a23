//! Lenient parsing of the JSON that users edit: manifests and outfits.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::dress::{DocumentKind, DressError, InvalidInput};
use crate::text::names::{build_bone_key, quote_name};
use crate::text::{diagnose_content, format_excerpt};
use crate::{Encoding, Error};

/// The latest version of the formats. Every later release reads it.
const LATEST_VERSION: u64 = 1;

/// The size limit of a document.
const MAX_DOCUMENT_BYTES: usize = 64 << 20;

/// The fields of one object, under their canonical names.
pub struct Fields {
    document: DocumentKind,
    values: Map<String, Value>,
}

impl Fields {
    /// Parses a whole document, which may have `field_names` and a version.
    pub fn parse(
        bytes: &[u8],
        document: DocumentKind,
        field_names: &[&str],
    ) -> Result<Self, DressError> {
        Self::new(parse_document(bytes, document)?, document, field_names)
    }

    pub fn new(
        value: Value,
        document: DocumentKind,
        field_names: &[&str],
    ) -> Result<Self, DressError> {
        let Value::Object(object) = value else {
            return Err(InvalidInput::NotAnObject { document, json: value.to_string() }.into());
        };
        let mut values = Map::new();
        for (key, value) in object {
            let Some(&name) =
                field_names.iter().find(|name| build_bone_key(name) == build_bone_key(&key))
            else {
                return Err(DressError::from_unknown_name(
                    format!("{document} field"),
                    &key,
                    field_names,
                ));
            };
            if values.insert(name.to_owned(), value).is_some() {
                return Err(InvalidInput::DuplicateField { document, field: name.into() }.into());
            }
        }
        Ok(Self { document, values })
    }

    /// Removes and deserializes the field `name`. An absent or null field returns `T::default()`.
    pub fn take_field<T: DeserializeOwned + Default>(
        &mut self,
        name: &str,
    ) -> Result<T, DressError> {
        let value = self.values.remove(name).filter(|value| !value.is_null());
        value.map_or(Ok(T::default()), serde_json::from_value).map_err(|error| {
            let detail = format_excerpt(error.to_string().as_bytes());
            InvalidInput::FieldValue { document: self.document, field: name.into(), detail }.into()
        })
    }

    /// Removes the field `name`, which is a string or an array of strings.
    pub fn take_list(&mut self, name: &str) -> Result<Vec<String>, DressError> {
        self.take_field::<StringList>(name).map(Vec::from)
    }
}

/// An array of strings, or one string without brackets.
#[derive(serde::Deserialize)]
#[serde(untagged, expecting = "expected a string or an array of strings")]
pub enum StringList {
    Single(String),
    Array(Vec<String>),
}

impl Default for StringList {
    fn default() -> Self {
        Self::Array(Vec::new())
    }
}

impl From<StringList> for Vec<String> {
    fn from(list: StringList) -> Self {
        match list {
            StringList::Single(string) => vec![string],
            StringList::Array(strings) => strings,
        }
    }
}

/// Reads a document from disk. It stops one byte past the size limit, which parsing then reports.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a document from disk and passes it to `parse`. Every error names `path`.
pub fn load_file<T>(
    path: &Path,
    parse: impl FnOnce(Vec<u8>) -> Result<T, DressError>,
) -> Result<T, DressError> {
    let result = read_file(path)
        .map_err(Error::from)
        .and_then(|bytes| parse(bytes).map_err(|error| Error::malformed(error.to_string())));
    Ok(result.map_err(|error| error.in_file(Encoding::default().decode_path(path)))?)
}

/// Parses a whole document, and validates and removes its `version` field.
pub fn parse_document(bytes: &[u8], document: DocumentKind) -> Result<Value, DressError> {
    if bytes.len() > MAX_DOCUMENT_BYTES {
        return Err(
            InvalidInput::DocumentTooLarge { document, max_bytes: MAX_DOCUMENT_BYTES }.into()
        );
    }
    // A byte order mark overrides the encoding.
    let (text, _, has_invalid_sequences) = encoding_rs::UTF_8.decode(bytes);
    if has_invalid_sequences {
        return Err(InvalidInput::NotUtf8 { document }.into());
    }
    // Some editors end a file with Ctrl-Z or NUL padding, or add a second byte order mark.
    let text = escape_lone_backslashes(text.trim_matches(['\u{feff}', '\x1a', '\0']));
    let mut value: Value = serde_json::from_str(&text).map_err(|error| {
        let detail = diagnose_content(&bytes[..bytes.len().min(256)]).map(str::to_owned);
        let detail = detail.unwrap_or_else(|| describe_syntax_error(&error, &text));
        InvalidInput::JsonSyntax { document, detail }
    })?;
    // The version is checked before the fields, because a later version may have other fields.
    if let Some(version) = remove_field(&mut value, "version") {
        let version_number = version.as_f64().or_else(|| version.as_str()?.parse().ok());
        if !version_number
            .is_some_and(|version_number| (1.0..=LATEST_VERSION as f64).contains(&version_number))
        {
            let version = version.to_string();
            return Err(InvalidInput::UnsupportedVersion {
                document,
                version,
                max_version: LATEST_VERSION,
            }
            .into());
        }
    }
    Ok(value)
}

/// Removes the field `name`, in any letter case, from `value` if that is an object.
pub fn remove_field(value: &mut Value, name: &str) -> Option<Value> {
    let object = value.as_object_mut()?;
    let key = object.keys().find(|key| key.eq_ignore_ascii_case(name))?.clone();
    object.remove(&key)
}

/// Serializes `document` as indented JSON, with `version` as the first field.
pub fn serialize_document(document: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct VersionedDocument<T> {
        version: u64,
        #[serde(flatten)]
        document: T,
    }
    let text =
        serde_json::to_string_pretty(&VersionedDocument { version: LATEST_VERSION, document });
    text.expect("maps with string keys always serialize") + "\n"
}

/// Converts `path` to forward slashes. This includes backslashes that JSON has parsed as an escape,
/// such as the tab in `parts\tie.glb`.
pub fn normalize_path(path: String) -> String {
    let replacements =
        [('\\', "/"), ('\x08', "/b"), ('\x0c', "/f"), ('\n', "/n"), ('\r', "/r"), ('\t', "/t")];
    let path = replacements
        .into_iter()
        .fold(path, |path, (character, replacement)| path.replace(character, replacement));
    path.trim().to_owned()
}

/// The message of `error`, an excerpt of `text` at its position, and the probable cause.
fn describe_syntax_error(error: &serde_json::Error, text: &str) -> String {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let column_offset = line.floor_char_boundary(error.column().saturating_sub(1));
    let cause = match line[column_offset..].chars().next() {
        _ if error.is_eof() => "; the file is truncated, or a bracket is not closed".into(),
        Some('/' | '#') => "; JSON has no comments".into(),
        Some('\'' | '‘' | '’' | '“' | '”') => "; JSON needs straight double quotes".into(),
        Some('\0') => "; save the file as UTF-8".into(),
        Some(character) if !character.is_ascii() => {
            format!("; U+{:04X} is not allowed outside a string", u32::from(character))
        }
        _ => String::new(),
    };
    // The whole file may be one line.
    let excerpt = line[line.floor_char_boundary(column_offset.saturating_sub(60))..].trim_ascii();
    format!("{error}: {}{cause}", quote_name(excerpt))
}

/// Doubles each backslash that does not start a JSON escape, so that Windows paths parse.
fn escape_lone_backslashes(text: &str) -> String {
    let mut escaped_text = String::with_capacity(text.len());
    let mut remainder = text;
    while let Some((preceding_text, following_text)) = remainder.split_once('\\') {
        let is_escape = match following_text.as_bytes() {
            [b'\\' | b'"' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => true,
            [b'u', digits @ ..] => {
                digits.get(..4).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
            }
            _ => false,
        };
        escaped_text.extend([
            preceding_text,
            "\\",
            if is_escape { &following_text[..1] } else { "\\" },
        ]);
        remainder = &following_text[usize::from(is_escape)..];
    }
    escaped_text + remainder
}
