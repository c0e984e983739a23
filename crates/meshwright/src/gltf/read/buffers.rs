//! Buffers, their URIs and their views.

use base64::Engine;
use base64::engine::general_purpose::PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;

use super::{Reader, get_element};
use crate::files::{Reference, ResourceKind, SideFileError, split_file_name};
use crate::model::Buffer;
use crate::{Error, ErrorKind, Result};

impl Reader<'_> {
    /// The bytes of a buffer view.
    pub(super) fn read_view(&mut self, index: usize) -> Result<Buffer<u8>> {
        if let Some(decoded_bytes) = self.decoded_views.get(&index) {
            return Ok(decoded_bytes.clone());
        }
        let view = get_element(&self.document.buffer_views, "buffer view", index)?;
        #[cfg(feature = "meshopt")]
        if let Some(layout) =
            view.extensions.khr_meshopt.as_ref().or(view.extensions.ext_meshopt.as_ref())
        {
            let compressed_bytes =
                self.slice_buffer(index, layout.buffer, layout.byte_offset, layout.byte_length)?;
            self.consume_budget(layout.count, layout.byte_stride)?;
            let decoded_bytes = crate::gltf::meshopt::decode_view(layout, &compressed_bytes)
                .map_err(|error| {
                    Error::malformed(format!(
                        "buffer view {index} has damaged meshopt data: {error}"
                    ))
                })?;
            self.decoded_views.insert(index, decoded_bytes.clone());
            return Ok(decoded_bytes);
        }
        self.slice_buffer(index, view.buffer, view.byte_offset, view.byte_length)
    }

    fn slice_buffer(
        &mut self,
        view_index: usize,
        buffer_index: usize,
        byte_offset: usize,
        byte_length: usize,
    ) -> Result<Buffer<u8>> {
        if !self.buffers.contains_key(&buffer_index) {
            let bytes = self.read_buffer(buffer_index)?;
            self.buffers.insert(buffer_index, bytes);
        }
        let bytes = &self.buffers[&buffer_index];
        match byte_offset.checked_add(byte_length) {
            Some(end_offset) if end_offset <= bytes.len() => {
                Ok(bytes.slice(byte_offset..end_offset))
            }
            _ => Err(Error::malformed(format!(
                "buffer view {view_index} requires {byte_length} bytes from byte {byte_offset}, \
                 past the end of buffer {buffer_index}, which has {}",
                bytes.len()
            ))),
        }
    }

    fn read_buffer(&mut self, index: usize) -> Result<Buffer<u8>> {
        let uri = &get_element(&self.document.buffers, "buffer", index)?.uri;
        let create_error = |problem: &str| Error::malformed(format!("buffer {index} {problem}"));
        if uri.is_empty() {
            return self
                .binary_chunk
                .clone()
                .filter(|_| index == 0)
                .ok_or_else(|| create_error("has no data"));
        }
        if let Some(decode_result) = decode_data_uri(uri) {
            return decode_result.map_err(|problem| create_error(&problem));
        }
        let reference = Reference::from_uri(uri);
        let display_text = reference.display_text.clone();
        let reference = reference.filter_paths(is_buffer_path).ok_or_else(|| {
            Error::malformed(format!(
                "buffer `{display_text}` was not opened: a buffer's file name must end in .bin, \
                 .glbin or .glbuf, or have no extension"
            ))
        })?;
        let resource = self.resolver.read(ResourceKind::Buffer, &reference, &mut self.warnings);
        let resource = resource.map_err(|error| {
            let is_missing = error.message.ends_with(&SideFileError::NotFound.to_string());
            let remedy = if is_missing { "; put it in the model's directory" } else { "" };
            let io_error = Error::new(ErrorKind::Io, error.message + remedy);
            error.hint.into_iter().fold(io_error, Error::with_hint)
        })?;
        if is_text(&resource.bytes) {
            let cause = crate::text::diagnose_content(&resource.bytes)
                .unwrap_or("it may be a server's error message");
            return Err(Error::malformed(format!(
                "buffer `{display_text}` contains text, not binary data: {cause}"
            )));
        }
        if self.budgeted_paths.insert(resource.path.to_lowercase()) {
            self.budget = self.budget.add_file(&resource.bytes);
        }
        Ok(resource.bytes)
    }
}

/// Whether the first KiB of `bytes` is printable ASCII, which vertices and indices never are.
fn is_text(bytes: &[u8]) -> bool {
    const MIN_LENGTH: usize = 12;
    let is_printable = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    bytes.len() >= MIN_LENGTH && bytes.iter().take(1024).all(is_printable)
}

/// Any bytes are valid vertex data, so without this check a model could expose the content of
/// any file in its directory.
fn is_buffer_path(path: &str) -> bool {
    let extension = split_file_name(path)
        .1
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_ascii_lowercase());
    matches!(extension.as_deref(), None | Some("bin" | "glbin" | "glbuf"))
}

/// The content of `uri`, if it is a data URI. The error is the predicate of a sentence about the
/// URI's owner.
pub fn decode_data_uri(uri: &str) -> Option<Result<Buffer<u8>, String>> {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    let engine = base64::engine::Simd::standard(PAD_INDIFFERENT);
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let engine = base64::engine::GeneralPurpose::new(&base64::alphabet::STANDARD, PAD_INDIFFERENT);

    let (header, content) = uri
        .get(..5)
        .filter(|scheme| scheme.eq_ignore_ascii_case("data:"))
        .and_then(|_| uri.split_once(','))?;
    let bytes = match header.to_ascii_lowercase().ends_with("base64") {
        true => engine.decode(content).map_err(|error| format!("is not valid base64: {error}")),
        false => Ok(percent_decode_str(content).collect()),
    };
    Some(bytes.map(Buffer::from))
}
