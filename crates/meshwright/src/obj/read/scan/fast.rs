//! The fast path: the common forms of `v`, `vt`, `vn` and `f`, parsed from tokens.
//!
//! This module reports no errors. An unrecognized line has no side effects and falls back to the
//! grammar. A recognized line produces exactly the grammar's result.

use fearless_simd::{prelude::*, u8x16, u32x4};

use super::cursor::TokenCursor;
use super::grammar;
use super::tokens::{DELIMITER_MASK, EMPTY, NEGATIVE, Tokens, WINDOW_BYTES};
use crate::Result;
use crate::obj::read::blocks::Block;
use crate::obj::read::chunk::{Chunk, RELATIVE_BIAS};
use crate::obj::read::elements::{Elements, FACES, NO_INDEX, NORMAL, POSITION, UV, pad_to_length};

/// Adds all statements of `block` to `chunk`.
#[inline(always)]
pub(super) fn parse_block<S: Simd>(
    simd: S,
    block: &Block,
    tokens: &mut Tokens,
    chunk: &mut Chunk,
) -> Result<()> {
    let text = block.text();
    let mut window_start_offset = 0;
    while window_start_offset < text.len() {
        // A window ends at a line terminator, so it contains only whole lines.
        let window = &text[window_start_offset..text.len().min(window_start_offset + WINDOW_BYTES)];
        // A final CR may be half of a CRLF.
        let trimmed_window = window.strip_suffix(b"\r").unwrap_or(window);
        let Some(window_length) = memchr::memrchr2(b'\n', b'\r', trimmed_window)
            .map(|terminator_offset| terminator_offset + 1)
        else {
            let window_end_offset = window_start_offset + window.len();
            while window_start_offset < window_end_offset {
                window_start_offset +=
                    grammar::parse_statement(&text[window_start_offset..], chunk)?;
            }
            continue;
        };
        let padded_window =
            block.padded_text()[window_start_offset..].first_chunk().expect("blocks are padded");
        let token_count = simd.vectorize(
            #[inline(always)]
            || tokens.tokenize(simd, padded_window, window_length),
        );
        let (mut cursor, mut offset_in_window) =
            (TokenCursor { simd, window: padded_window, tokens, token_index: 0 }, 0);
        while offset_in_window < window_length {
            let end_token_index = parse_similar_lines(cursor, chunk);
            if end_token_index > cursor.token_index {
                (cursor.token_index, offset_in_window) =
                    (end_token_index, tokens.get_start_offset(end_token_index));
            } else {
                offset_in_window += grammar::parse_statement(
                    &text[window_start_offset + offset_in_window..],
                    chunk,
                )?;
                cursor.token_index = (cursor.token_index..token_count)
                    .find(|&token_index| {
                        tokens.get_delimiter_offset(token_index) >= offset_in_window
                    })
                    .unwrap_or(token_count);
            }
        }
        window_start_offset += offset_in_window;
    }
    Ok(())
}

/// Parses consecutive lines of the same form as the first, and returns the index of the next token.
#[inline(always)]
fn parse_similar_lines<S: Simd>(cursor: TokenCursor<S>, chunk: &mut Chunk) -> usize {
    const SLASH_SLASH: [u8; 2] = [b'/', b'/' | EMPTY];
    match cursor.peek_text() {
        [b'v', b' ' | b'\t'] => parse_lines(
            cursor,
            chunk,
            #[inline(always)]
            |cursor, chunk| parse_position(cursor, chunk),
        ),
        [b'v', b't'] => parse_lines(
            cursor,
            chunk,
            #[inline(always)]
            |cursor, chunk| parse_uv(cursor, chunk),
        ),
        [b'v', b'n'] => parse_lines(
            cursor,
            chunk,
            #[inline(always)]
            |cursor, chunk| parse_normal(cursor, chunk),
        ),
        [b'f', b' ' | b'\t'] => {
            let mut lookahead_cursor = cursor;
            match lookahead_cursor.consume_keyword(b"f").map(|()| lookahead_cursor.peek_kinds()) {
                Some(SLASH_SLASH) => parse_faces::<S, 3, false>(cursor, chunk),
                Some([b'/', b'/']) => parse_faces::<S, 3, true>(cursor, chunk),
                Some([b'/', _]) => parse_faces::<S, 2, true>(cursor, chunk),
                _ => parse_faces::<S, 1, false>(cursor, chunk),
            }
        }
        _ => cursor.token_index,
    }
}

/// Parses lines until `parse_line` rejects one. Each instantiation is a separate function, which
/// keeps its state in registers.
#[inline(never)]
fn parse_lines<S: Simd>(
    cursor: TokenCursor<S>,
    chunk: &mut Chunk,
    parse_line: impl Fn(&mut TokenCursor<S>, &mut Chunk) -> Option<()>,
) -> usize {
    cursor.simd.vectorize(
        #[inline(always)]
        move || {
            let mut cursor = cursor;
            loop {
                let first_token_index = cursor.token_index;
                if parse_line(&mut cursor, chunk).is_none() {
                    return first_token_index;
                }
                chunk.line_count += 1;
            }
        },
    )
}

#[inline(always)]
fn parse_position<S: Simd>(cursor: &mut TokenCursor<S>, chunk: &mut Chunk) -> Option<()> {
    cursor.consume_keyword(b"v")?;
    let position = cursor.parse_numbers()?;
    if cursor.consume_line_end().is_some() {
        chunk.attributes.positions.push(position);
        return Some(());
    }
    cursor.consume_space()?;
    let color = cursor.parse_numbers()?;
    cursor.consume_line_end()?;
    chunk.attributes.positions.push(position);
    chunk.push_color(color);
    Some(())
}

#[inline(always)]
fn parse_uv<S: Simd>(cursor: &mut TokenCursor<S>, chunk: &mut Chunk) -> Option<()> {
    cursor.consume_keyword(b"vt")?;
    let uv = cursor.parse_numbers()?;
    if cursor.consume_line_end().is_none() {
        cursor.consume_space()?;
        cursor.parse_numbers::<1>()?;
        cursor.consume_line_end()?;
    }
    chunk.push_uv(uv);
    Some(())
}

#[inline(always)]
fn parse_normal<S: Simd>(cursor: &mut TokenCursor<S>, chunk: &mut Chunk) -> Option<()> {
    cursor.consume_keyword(b"vn")?;
    let normal = cursor.parse_numbers()?;
    cursor.consume_line_end()?;
    chunk.push_normal(normal);
    Some(())
}

/// Parses faces whose corners all have `FIELD_COUNT` tokens, of which the second is empty unless
/// `HAS_UV`.
#[inline(always)]
fn parse_faces<S: Simd, const FIELD_COUNT: usize, const HAS_UV: bool>(
    cursor: TokenCursor<S>,
    chunk: &mut Chunk,
) -> usize {
    let biased_base_indices =
        chunk.attributes.count_values().map(|attribute_count| RELATIVE_BIAS + attribute_count);
    parse_lines(
        cursor,
        chunk,
        #[inline(always)]
        move |cursor, chunk| {
            cursor.consume_keyword(b"f")?;
            let faces = &mut chunk.elements[FACES];
            let first_corner = faces.corners[POSITION].len();
            let corner_count =
                parse_corners::<S, FIELD_COUNT, HAS_UV>(cursor, biased_base_indices, faces);
            match corner_count {
                Some(corner_count) => faces.end_face(corner_count),
                None => faces.truncate(first_corner),
            }
            corner_count.map(drop)
        },
    )
}

/// Appends the corners up to the end of the line, four at a time, and returns their count.
#[inline(always)]
fn parse_corners<S: Simd, const FIELD_COUNT: usize, const HAS_UV: bool>(
    cursor: &mut TokenCursor<S>,
    biased_base_indices: [u32; 3],
    faces: &mut Elements,
) -> Option<usize> {
    let simd = cursor.simd;
    let expected_kinds = u8x16::from_fn(simd, |token_index| match token_index % FIELD_COUNT {
        _ if token_index >= 4 * FIELD_COUNT => u8::MAX,
        field if field + 1 == FIELD_COUNT => b' ',
        UV if !HAS_UV => b'/' | EMPTY,
        _ => b'/',
    });
    let mut corner_count = 0;
    loop {
        let kinds = cursor.peek_kinds::<16>();
        let match_mask = u8x16::load_array(simd, kinds).simd_eq(expected_kinds).to_bitmask();
        let matched_token_count = (match_mask.trailing_ones() as usize).min(4 * FIELD_COUNT);
        // If all faces so far are triangles, a predicted branch removes the next line's dependency
        // on `matched_token_count`.
        let expects_triangle = FIELD_COUNT < 3 && corner_count == 0 && faces.face_sizes.is_empty();
        if expects_triangle
            && matched_token_count == 3 * FIELD_COUNT - 1
            && kinds[3 * FIELD_COUNT - 1] <= DELIMITER_MASK
        {
            push_corners::<S, FIELD_COUNT, HAS_UV>(cursor, 3, biased_base_indices, faces)?;
            cursor.token_index += 3 * FIELD_COUNT - 1;
            return cursor.consume_face_end().map(|()| 3);
        }
        // The line terminator delimits the last index, unless a space precedes it.
        let is_last_group = matched_token_count < 4 * FIELD_COUNT;
        let token_count = matched_token_count
            + usize::from(
                is_last_group & (cursor.peek_kind(matched_token_count) <= DELIMITER_MASK),
            );
        if !token_count.is_multiple_of(FIELD_COUNT) {
            return None;
        }
        push_corners::<S, FIELD_COUNT, HAS_UV>(
            cursor,
            token_count / FIELD_COUNT,
            biased_base_indices,
            faces,
        )?;
        corner_count += token_count / FIELD_COUNT;
        cursor.token_index += matched_token_count;
        if is_last_group {
            if cursor.consume_face_end().is_some() {
                return (corner_count >= 3).then_some(corner_count);
            }
            (cursor.peek_kind(0) == b' ' | EMPTY).then(|| cursor.skip_spaces())?;
        }
    }
}

/// Appends the next `corner_count` corners, at most four.
#[inline(always)]
fn push_corners<S: Simd, const FIELD_COUNT: usize, const HAS_UV: bool>(
    cursor: &TokenCursor<S>,
    corner_count: usize,
    biased_base_indices: [u32; 3],
    faces: &mut Elements,
) -> Option<()> {
    let (simd, first_corner, values) =
        (cursor.simd, faces.corners[POSITION].len(), cursor.peek_values());
    push_attribute_indices::<S, FIELD_COUNT, POSITION>(
        simd,
        values,
        corner_count,
        biased_base_indices,
        first_corner,
        faces,
    )?;
    if HAS_UV {
        push_attribute_indices::<S, FIELD_COUNT, UV>(
            simd,
            values,
            corner_count,
            biased_base_indices,
            first_corner,
            faces,
        )?;
    }
    if FIELD_COUNT == 3 {
        push_attribute_indices::<S, FIELD_COUNT, NORMAL>(
            simd,
            values,
            corner_count,
            biased_base_indices,
            first_corner,
            faces,
        )?;
    }
    Some(())
}

/// Appends one attribute of `corner_count` corners, at most four, at corner index `first_corner`.
#[inline(always)]
fn push_attribute_indices<S: Simd, const FIELD_COUNT: usize, const ATTRIBUTE: usize>(
    simd: S,
    values: &[u32; 12],
    corner_count: usize,
    biased_base_indices: [u32; 3],
    first_corner: usize,
    faces: &mut Elements,
) -> Option<()> {
    let values = u32x4::from_fn(simd, |corner| values[corner * FIELD_COUNT + ATTRIBUTE]);
    let magnitudes = values & !NEGATIVE;
    if magnitudes.simd_eq(0).to_bitmask() & ((1 << corner_count) - 1) != 0 {
        return None;
    }
    // The SIMD equivalent of `encode_index`.
    let relative_indices = u32x4::splat(simd, biased_base_indices[ATTRIBUTE]) - magnitudes;
    let indices = values.simd_eq(magnitudes).select(magnitudes - 1, relative_indices);
    let index_list = &mut faces.corners[ATTRIBUTE];
    if ATTRIBUTE != POSITION {
        pad_to_length(index_list, first_corner, NO_INDEX);
    }
    index_list.extend_from_slice(&indices.to_array());
    index_list.truncate(first_corner + corner_count);
    Some(())
}
