//! Detection of the pages that servers send with status 200 instead of a missing file.

use super::error::DownloadError;
use crate::{Error, Result};

/// The number of leading bytes that decide whether a body is text, and whether it is markup.
const SNIFFED_BYTES: usize = 1024;
/// A longer body is an error page only if it is markup. Checks read at most one byte more.
pub const MAX_ERROR_PAGE_BYTES: usize = 1 << 20;

/// Detects an HTML or XML page in place of a model. Such a page parses as OBJ if some of its lines
/// are statements, as on a site that displays source files.
#[derive(Debug, Default)]
pub struct PageDetector {
    head: Vec<u8>,
}

impl PageDetector {
    /// Takes the next bytes of the response body.
    pub fn push(&mut self, bytes: &[u8]) {
        self.head.extend_from_slice(&bytes[..bytes.len().min(SNIFFED_BYTES - self.head.len())]);
    }

    /// Fails if the body is a page.
    pub fn check(&self) -> Result<()> {
        if decode_head(&self.head).is_some_and(|head| is_markup(&head)) {
            return Err(Error::malformed("the server sent an HTML or XML page, not a model"));
        }
        Ok(())
    }
}

/// Whether `body`, the response to a request for an external resource, is an HTML, XML or JSON
/// document or an error message instead. `content_type` is the header's value, if known.
pub fn is_error_page(content_type: Option<&str>, body: &[u8]) -> bool {
    let Some(head) = decode_head(body) else { return false };
    let json_members = head.trim_ascii_start().strip_prefix(b"{");
    let is_json =
        json_members.is_some_and(|json_members| json_members.trim_ascii_start().starts_with(b"\""));
    // The media type alone does not decide, since `text/html` is PHP's default for any content.
    let is_document = is_json || content_type.is_some_and(is_document_type);
    is_markup(&head)
        || (is_document
            && body.len() <= MAX_ERROR_PAGE_BYTES
            && !has_resource_signature(&to_ascii_lowercase(body)))
}

/// Fails if [`is_error_page`](crate::http::is_error_page) holds. Servers of single-page
/// applications respond to every unknown path with their index page.
pub fn check_resource_body(content_type: Option<&str>, body: &[u8]) -> Result<(), DownloadError> {
    if is_error_page(content_type, body) { Err(DownloadError::ErrorPage) } else { Ok(()) }
}

/// Returns the start of `body` as [`to_ascii_lowercase`] does, or `None` if it is binary.
fn decode_head(body: &[u8]) -> Option<Vec<u8>> {
    let head = to_ascii_lowercase(&body[..body.len().min(SNIFFED_BYTES)]);
    let is_binary = head.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    (!is_binary).then_some(head)
}

/// Returns one byte for each code unit of `text`, which is UTF-16 if it has a UTF-16 byte order
/// mark. Only ASCII is preserved. A full decoder would add its tables to the WebAssembly build.
fn to_ascii_lowercase(text: &[u8]) -> Vec<u8> {
    let (code_units, low_byte_index) = match text {
        [0xff, 0xfe, code_units @ ..] => (code_units, 0),
        [0xfe, 0xff, code_units @ ..] => (code_units, 1),
        [0xef, 0xbb, 0xbf, bytes @ ..] | bytes => return bytes.to_ascii_lowercase(),
    };
    let narrow_code_unit = |code_unit: &[u8; 2]| match code_unit[1 - low_byte_index] {
        0 => code_unit[low_byte_index].to_ascii_lowercase(),
        _ => u8::MAX,
    };
    code_units.as_chunks().0.iter().map(narrow_code_unit).collect()
}

fn is_markup(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"<") && text.contains(&b'>')
}

fn is_document_type(content_type: &str) -> bool {
    let media_type = content_type.as_bytes().split(|byte| b";,".contains(byte)).next();
    let subtype = media_type.unwrap_or_default().rsplit(|byte| b"/+".contains(byte)).next();
    let subtype = subtype.unwrap_or_default().trim_ascii().to_ascii_lowercase();
    matches!(&subtype[..], b"html" | b"xml" | b"json")
}

/// Whether the lower-case `text` is a material library, or an OBJ, glTF or FBX file, which a
/// wardrobe's manifest may name.
fn has_resource_signature(text: &[u8]) -> bool {
    (0..text.len()).any(|index| {
        let (prefix, suffix) = text.split_at(index);
        let strip_keyword =
            |keyword: &[u8]| suffix.strip_prefix(keyword).map(<[u8]>::trim_ascii_start);
        let is_line_start = || {
            matches!(prefix.iter().rfind(|byte| !b" \t".contains(byte)), None | Some(b'\n' | b'\r'))
        };
        suffix.starts_with(b"newmtl")
            || suffix.starts_with(b"fbxheaderextension")
            || matches!(strip_keyword(b"\"asset\""), Some([b':', ..]))
            || (matches!(
                strip_keyword(b"v ").or(strip_keyword(b"v\t")),
                Some([b'-' | b'+' | b'.' | b'0'..=b'9', ..])
            ) && is_line_start())
    })
}
