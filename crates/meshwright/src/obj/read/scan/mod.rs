//! Parsing of a block of text into a [`Chunk`].
//!
//! [`grammar`] defines the meaning of every statement. [`fast`] parses only the common forms of
//! `v`, `vt`, `vn` and `f`, and falls back to the grammar for each other line.

mod cursor;
mod decimal;
mod fast;
pub(super) mod grammar;
mod tokens;

use fearless_simd::{Level, dispatch};

use super::blocks::Block;
use super::chunk::Chunk;
pub(super) use tokens::LEADING_PADDING_BYTES;
use tokens::Tokens;

/// The padding that a block needs around its text, of which [`LEADING_PADDING_BYTES`] precede it.
pub(super) const PADDING_BYTES: usize = tokens::PADDED_WINDOW_BYTES;

/// The token buffer and the SIMD level for scanning.
pub(super) struct Scanner {
    level: Level,
    tokens: Box<Tokens>,
}

impl Scanner {
    pub fn new(level: Level) -> Self {
        Self { level, tokens: bytemuck::zeroed_box() }
    }

    /// Replaces the content of `chunk` with that of `block`.
    pub fn scan_block(&mut self, block: &Block, chunk: &mut Chunk) {
        chunk.clear();
        let tokens = &mut self.tokens;
        chunk.error =
            dispatch!(self.level, simd => fast::parse_block(simd, block, tokens, chunk)).err();
    }
}
