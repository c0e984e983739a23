//! Resolution of a chunk's relative indices, and line numbers for out-of-range vertex indices.

use std::collections::VecDeque;

use super::chunk::{Chunk, MAX_ATTRIBUTE_COUNT, RELATIVE_BIAS};
use super::elements::{NO_INDEX, POSITION};
use super::scan::grammar;
use super::syntax::Statement;
use crate::{Error, Result};

/// The result of a relative index that points before the start of the file.
const BEFORE_START: u32 = NO_INDEX - 1;

/// Converts `index` to a file-wide index, for a chunk that is preceded by `base_index` attributes.
#[inline(always)]
fn resolve_index(index: u32, base_index: u32) -> u32 {
    let resolved_relative_index =
        index.wrapping_add(base_index).wrapping_sub(RELATIVE_BIAS).min(BEFORE_START);
    let resolved_relative_index = if resolved_relative_index > RELATIVE_BIAS {
        BEFORE_START
    } else {
        resolved_relative_index
    };
    if (MAX_ATTRIBUTE_COUNT..NO_INDEX).contains(&index) { resolved_relative_index } else { index }
}

/// Resolves `indices` in place, and returns the attribute count that they require.
pub(super) fn resolve_indices(indices: &mut [u32], base_index: u32) -> u32 {
    // `NO_INDEX` wraps to zero.
    let compute_required_count = |indices: &[u32]| {
        indices.iter().fold(0, |max_count, index| max_count.max(index.wrapping_add(1)))
    };
    let required_count = fearless_simd::dispatch!(fearless_simd::Level::new(), _ => {
        let required_count = compute_required_count(indices);
        if required_count <= MAX_ATTRIBUTE_COUNT {
            return required_count;
        }
        indices.iter_mut().for_each(|index| *index = resolve_index(*index, base_index));
        compute_required_count(indices)
    });
    required_count
}

/// Statements that reference a vertex that is not yet defined, in order of increasing index. The
/// first that is unresolved at the end of the file is the first invalid statement.
#[derive(Default)]
pub(super) struct ForwardReferences(VecDeque<ForwardReference>);

struct ForwardReference {
    index: u32,
    line: u64,
    text: Box<[u8]>,
}

impl ForwardReferences {
    /// Further statements are stored without their text, because a file may list all its faces
    /// first.
    const MAX_STORED_STATEMENTS: usize = 1024;

    /// Records the forward references in the block `text`, which is preceded by `base_index`
    /// vertices and `preceding_line_count` lines.
    pub fn record(
        &mut self,
        mut text: &[u8],
        base_index: u32,
        preceding_line_count: u64,
    ) -> Result<()> {
        let mut chunk = Chunk::default();
        loop {
            let line = preceding_line_count + chunk.line_count + 1;
            let Some(statement_length) = grammar::parse_statement(text, &mut chunk)
                .ok()
                .filter(|&statement_length| statement_length > 0)
            else {
                return Ok(());
            };
            let vertex_count = base_index + chunk.attributes.count_values()[POSITION];
            let indices = chunk.elements.iter().flat_map(|elements| &elements.corners[POSITION]);
            if let Some(index) = indices.map(|&index| resolve_index(index, base_index)).max() {
                let get_statement_text = || Statement::parse_first(text).text;
                if index == BEFORE_START {
                    let message = format!(
                        "a negative index is out of range: only {vertex_count} vertices precede it"
                    );
                    return Err(Error::malformed(message).at_line(line, &get_statement_text()));
                }
                self.remove_resolved(vertex_count);
                if index >= vertex_count
                    && self.0.back().is_none_or(|last_reference| index > last_reference.index)
                {
                    let text = (self.0.len() < Self::MAX_STORED_STATEMENTS)
                        .then(|| get_statement_text().into());
                    self.0.push_back(ForwardReference {
                        index,
                        line,
                        text: text.unwrap_or_default(),
                    });
                }
            }
            chunk.elements.iter_mut().for_each(|elements| elements.clear());
            text = &text[statement_length..];
        }
    }

    /// Removes the references to the first `vertex_count` vertices.
    fn remove_resolved(&mut self, vertex_count: u32) {
        self.0.drain(..self.0.partition_point(|reference| reference.index < vertex_count));
    }

    /// Fails if a reference is out of range for a file of `vertex_count` vertices.
    pub fn check_resolved(mut self, vertex_count: u32) -> Result<()> {
        self.remove_resolved(vertex_count);
        let Some(ForwardReference { index, line, text }) = self.0.front() else { return Ok(()) };
        let message = format!(
            "there is no vertex {}: the file has {vertex_count} vertices; \
             it may be truncated, or be part of a larger file",
            index + 1
        );
        Err(Error::malformed(message).at_line(*line, text))
    }
}
