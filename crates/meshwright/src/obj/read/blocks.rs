//! Splitting of a byte stream into blocks of whole statements.

use std::io::{self, Read};
use std::mem;

use super::scan::{LEADING_PADDING_BYTES, PADDING_BYTES};
use crate::{Error, ErrorKind, Result};

/// Small enough that a block and its parsed chunk fit in a core's cache.
const BLOCK_BYTES: usize = 256 << 10;
/// Enough for a face of ten million corners.
const MAX_STATEMENT_BYTES: usize = 256 << 20;
/// The offset of the text in a block. A large allocation begins just after a page boundary, and AMD
/// Zen 3 copies file pages to the first 32 bytes of a page at an eighth of its usual speed.
const TEXT_START_OFFSET: usize = 48;
const OVERHEAD_BYTES: usize = TEXT_START_OFFSET + PADDING_BYTES;

/// Text surrounded by [`PADDING_BYTES`] of unspecified bytes, which SIMD loads may read.
#[derive(Default)]
pub(super) struct Block {
    bytes: Vec<u8>,
    len: usize,
}

impl Block {
    pub fn text(&self) -> &[u8] {
        self.bytes.get(TEXT_START_OFFSET..TEXT_START_OFFSET + self.len).unwrap_or_default()
    }

    /// Whether the buffer has not grown for a long statement.
    pub fn has_default_capacity(&self) -> bool {
        self.bytes.len() <= BLOCK_BYTES + OVERHEAD_BYTES
    }

    pub fn padded_text(&self) -> &[u8] {
        self.bytes.get(TEXT_START_OFFSET - LEADING_PADDING_BYTES..).unwrap_or_default()
    }

    /// The unfilled part of the buffer, up to a text length of `target_len`. Grows the buffer if
    /// necessary.
    fn get_unfilled_mut(&mut self, target_len: usize) -> &mut [u8] {
        if self.bytes.len() < target_len + OVERHEAD_BYTES {
            let mut buffer = vec![0; target_len + OVERHEAD_BYTES];
            buffer[TEXT_START_OFFSET..][..self.len].copy_from_slice(self.text());
            self.bytes = buffer;
        }
        &mut self.bytes[TEXT_START_OFFSET..][self.len..target_len]
    }
}

/// Reads a stream as blocks that end at statement boundaries.
pub(super) struct BlockReader {
    block_bytes: usize,
    /// The bytes after the end of the previous block.
    remainder: Vec<u8>,
    /// The block that was being filled when the source needed more input.
    partial_block: Option<Block>,
    has_ended: bool,
}

impl BlockReader {
    pub fn new(file_size: Option<u64>) -> Self {
        // With one extra byte, the first block of a small file detects the end of the stream.
        let first_block_bytes =
            file_size.and_then(|file_size| usize::try_from(file_size).ok()?.checked_add(1));
        Self::with_block_size(
            first_block_bytes.map_or(BLOCK_BYTES, |first_block_bytes| {
                first_block_bytes.clamp(4096, BLOCK_BYTES)
            }),
        )
    }

    pub fn with_block_size(block_bytes: usize) -> Self {
        Self { block_bytes, remainder: Vec::new(), partial_block: None, has_ended: false }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Fills `block` with the next statements. Returns false if `source` has ended or needs more
    /// input.
    pub fn read_block(&mut self, source: &mut dyn Read, block: &mut Block) -> Result<bool> {
        if self.has_ended {
            return Ok(false);
        }
        // Every return ends the stream, except the two that reset this flag.
        self.has_ended = true;
        let mut target_len = self.block_bytes;
        match self.partial_block.take() {
            Some(partial_block) => *block = partial_block,
            None => {
                block.len = 0;
                block.get_unfilled_mut(target_len.max(self.remainder.len()))
                    [..self.remainder.len()]
                    .copy_from_slice(&self.remainder);
                block.len = self.remainder.len();
            }
        }
        loop {
            // Doubling keeps the search for a statement boundary linear in the statement length.
            while target_len <= block.len {
                target_len *= 2;
            }

            while block.len < target_len {
                match source.read(block.get_unfilled_mut(target_len)) {
                    Ok(0) => return Ok(block.len > 0),
                    Ok(byte_count) => block.len += byte_count,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(error) if crate::task::needs_more_input(&error) => {
                        (self.partial_block, self.has_ended) = (Some(mem::take(block)), false);
                        return Ok(false);
                    }
                    Err(error) => return Err(error.into()),
                }
            }
            if let Some(boundary_offset) = find_last_statement_end(block.text()) {
                self.remainder.clear();
                self.remainder.extend_from_slice(&block.text()[boundary_offset..]);
                (block.len, self.has_ended) = (boundary_offset, false);
                return Ok(true);
            }
            if block.len >= MAX_STATEMENT_BYTES {
                let message = "a line is over the limit of 256 MiB; expected OBJ text";
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
        }
    }
}

/// The offset after the last line terminator that is certain to end a statement.
fn find_last_statement_end(text: &[u8]) -> Option<usize> {
    // A final CR may be half of a CRLF.
    let mut text = text.strip_suffix(b"\r").unwrap_or(text);
    loop {
        let terminator_offset = memchr::memrchr2(b'\n', b'\r', text)?;
        let is_crlf =
            text[terminator_offset] == b'\n' && text[..terminator_offset].ends_with(b"\r");
        text = &text[..terminator_offset - usize::from(is_crlf)];
        if !super::syntax::trim_line_end(text).ends_with(b"\\") {
            return Some(terminator_offset + 1);
        }
    }
}
