//! Text decoding, and file content in messages.

pub(crate) mod names;
mod path;

use std::borrow::Cow;
use std::fmt::Write;
use std::io::{Cursor, Read};
use std::str::FromStr;

use crate::{Error, ErrorKind, Hint, WarningKind, Warnings};

/// The encoding of the names in a file. It parses from a WHATWG label such as `gbk`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Encoding {
    /// Decodes `name`. If it is invalid in this encoding, `Err` holds it with non-ASCII bytes
    /// escaped as `%XX`, so that distinct names stay distinct.
    pub(crate) fn decode(self, name: &[u8]) -> Result<String, String> {
        let text = match cfg!(feature = "encodings") {
            true => self.0.decode_without_bom_handling_and_without_replacement(name),
            false => str::from_utf8(name).ok().map(Cow::from),
        };
        match text {
            Some(text) => Ok(text.into_owned()),
            None => Err(name.iter().fold(String::new(), |mut text, &byte| {
                match byte {
                    0..0x80 => text.push(char::from(byte)),
                    _ => _ = write!(text, "%{byte:02X}"),
                }
                text
            })),
        }
    }

    /// Fails if this build cannot read a file in this encoding that starts with `head`.
    pub(crate) fn check_support(self, head: &[u8]) -> Result<(), Error> {
        if cfg!(feature = "encodings") || (self == Self::default() && !is_utf16(head)) {
            return Ok(());
        }
        let message = "this build reads only UTF-8; it lacks the `encodings` feature";
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// Decodes a file name from a disk or an archive: as UTF-8 if it is valid, else in this
    /// encoding.
    pub(crate) fn decode_file_name(self, name: &[u8]) -> String {
        Self::default()
            .decode(name)
            .or_else(|_| self.decode(name))
            .unwrap_or_else(|escaped_name| escaped_name)
    }

    /// Adds a warning if `path` is valid neither in this encoding nor as UTF-8.
    pub(crate) fn warn_if_undecodable(self, path: &[u8], warnings: &mut Warnings) {
        if str::from_utf8(path).is_err() {
            self.decode_or_warn(path, warnings);
        }
    }

    /// Decodes `name`, or escapes it and adds a warning.
    pub(crate) fn decode_or_warn(self, name: &[u8], warnings: &mut Warnings) -> String {
        self.decode(name).unwrap_or_else(|escaped_name| {
            let message = format!("a name is not valid {}", self.0.name());
            warnings.add_with_hint(WarningKind::NameEncoding, &message, Hint::SetEncoding);
            escaped_name
        })
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self, Error> {
        // UTF-16 files are detected by their byte order mark, and are transcoded to UTF-8 before
        // parsing.
        let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        encoding.map(|encoding| Self(encoding.output_encoding())).ok_or_else(|| {
            let suggestion = "try utf-8, gbk, big5, shift_jis, euc-kr or windows-1252";
            Error::new(
                ErrorKind::InvalidOption,
                format!("unknown encoding `{label}`; {suggestion}"),
            )
        })
    }
}

/// The bytes of `head` and then `remaining_input`; as UTF-8 if they start with a byte order mark,
/// which is dropped.
#[cfg(feature = "encodings")]
pub(crate) fn strip_bom(head: impl AsRef<[u8]>, remaining_input: impl Read) -> impl Read {
    let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    builder.utf8_passthru(true).strip_bom(true).build(Cursor::new(head).chain(remaining_input))
}

#[cfg(not(feature = "encodings"))]
pub(crate) fn strip_bom(head: impl AsRef<[u8]>, remaining_input: impl Read) -> impl Read {
    let bom_length = encoding_rs::Encoding::for_bom(head.as_ref()).map_or(0, |(_, length)| length);
    let mut head = Cursor::new(head);
    head.set_position(bom_length as u64);
    head.chain(remaining_input)
}

pub(crate) fn is_utf16(head: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(head).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
}

/// The likely reason that a text file does not parse, if its first bytes show one.
pub(crate) fn diagnose_content(head: &[u8]) -> Option<&'static str> {
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
    Some(match head {
        [] => "the file is empty",
        [b'<', ..] => "this is an HTML or XML page, perhaps a server's error page",
        [0, ..] | [_, 0, ..] => {
            "the file is binary, UTF-32, or UTF-16 without a byte order mark; save it as UTF-8"
        }
        _ if head.starts_with(br"{\rtf") => "this is rich text; save it as plain text",
        _ if head.starts_with(b"version https://git-lfs") => {
            "this is a Git LFS pointer; `git lfs pull` fetches the real file"
        }
        _ => return None,
    })
}

/// The first 120 bytes of `text`, with control characters replaced so that it is safe to print.
pub(crate) fn format_excerpt(text: &[u8]) -> String {
    const MAX_BYTES: usize = 120;
    let prefix = String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES)]);
    let mut excerpt = prefix.replace('\t', " ").replace(char::is_control, "\u{fffd}");
    if text.len() > MAX_BYTES {
        excerpt.push('…');
    }
    excerpt
}
