//! Checks that a response holds the whole requested file.

use super::error::DownloadError;
use crate::files::{MAX_SIDE_FILE_BYTES, RESOURCE_TOO_LARGE_MESSAGE};
use crate::text::format_excerpt;
use crate::{Error, ErrorKind};

/// Each content coding can multiply the decoder's work by 1,000 without producing any output.
const MAX_CONTENT_CODINGS: usize = 2;
/// `Content-Encoding` entries that leave the body unchanged. Object stores repeat whatever value
/// an upload set.
const IDENTITY_CODINGS: [&str; 7] =
    ["", "identity", "none", "binary", "7bit", "8bit", "aws-chunked"];

/// The input of [`check_status`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ResponseStatus<'a> {
    /// The HTTP status code.
    pub code: u16,
    /// The reason phrase, or empty if it is unknown.
    pub reason: &'a str,
    /// The value of the `Content-Range` header.
    pub content_range: Option<&'a str>,
    /// Whether the request had a `Range` header.
    pub is_range_requested: bool,
}

/// Fails unless the body is the whole file, or the range that was requested.
pub fn check_status(status: &ResponseStatus) -> Result<(), DownloadError> {
    let content_range = status.content_range.unwrap_or("absent");
    match status.code {
        200 | 203 => Ok(()),
        206 if status.is_range_requested || is_whole_range(content_range) => Ok(()),
        206 => Err(DownloadError::from_message(format!(
            "the server sent only part of the file: status 206, Content-Range {}",
            format_excerpt(content_range.as_bytes())
        ))),
        code => {
            Err(DownloadError::Status { code, reason: format_excerpt(status.reason.as_bytes()) })
        }
    }
}

/// Whether `content_range` is `bytes 0-LAST/SIZE`, where `LAST` is the file's last byte.
fn is_whole_range(content_range: &str) -> bool {
    let content_range = content_range.to_ascii_lowercase();
    let range = content_range.strip_prefix("bytes 0-").and_then(|range| range.split_once('/'));
    range.is_some_and(|(last_offset, file_size)| {
        match (last_offset.parse::<u64>(), file_size.parse::<u64>()) {
            (Ok(last_offset), Ok(file_size)) => file_size.checked_sub(1) == Some(last_offset),
            _ => false,
        }
    })
}

/// Returns the codings of a `Content-Encoding` value that change the body, in lower case and in
/// the order in which they were applied. `x-gzip` is returned as `gzip`.
///
/// Fails for a coding that is not in `supported_codings`, and for more than two codings.
pub fn parse_content_codings(
    content_encoding: &str,
    supported_codings: &[impl AsRef<str>],
) -> Result<Vec<String>, DownloadError> {
    let mut codings = Vec::new();
    for coding in content_encoding.to_ascii_lowercase().split(',').map(str::trim_ascii) {
        let coding = if coding == "x-gzip" { "gzip" } else { coding };
        let is_charset = encoding_rs::Encoding::for_label(coding.as_bytes()).is_some();
        if supported_codings.iter().any(|name| name.as_ref() == coding) {
            codings.push(coding.to_owned());
        } else if !is_charset && !IDENTITY_CODINGS.contains(&coding) {
            let coding = format_excerpt(coding.as_bytes());
            let message = format!("unsupported Content-Encoding \"{coding}\": expected gzip");
            return Err(DownloadError::from_message(message));
        }
    }
    if codings.len() > MAX_CONTENT_CODINGS {
        return Err(DownloadError::from_message(format!(
            "Content-Encoding has {} codings: the limit is {MAX_CONTENT_CODINGS}",
            codings.len()
        )));
    }
    Ok(codings)
}

/// Fails if a body that ended after `received_bytes` is shorter than its `content_length`.
///
/// A client that decodes gzip may report the encoded length. For incompressible data that exceeds
/// the decoded length by gzip's framing, so that much difference is accepted.
pub fn check_body_length(received_bytes: u64, content_length: u64) -> Result<(), DownloadError> {
    let max_framing_bytes = 64 + content_length / 2048;
    if received_bytes.saturating_add(max_framing_bytes) < content_length {
        return Err(DownloadError::from_message(format!(
            "the download is truncated: the connection closed after {received_bytes} of \
             {content_length} bytes"
        )));
    }
    Ok(())
}

/// Fails if `byte_count`, the announced or received size of an external resource, is over
/// [`MAX_SIDE_FILE_BYTES`].
pub fn check_resource_size(byte_count: u64) -> Result<(), DownloadError> {
    if byte_count > MAX_SIDE_FILE_BYTES {
        return Err(Error::new(ErrorKind::TooLarge, RESOURCE_TOO_LARGE_MESSAGE).into());
    }
    Ok(())
}
