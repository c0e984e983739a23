//! The reference parser, which accepts every form of every OBJ statement.

use crate::model::Topology;
use crate::obj::read::chunk::{Chunk, MAX_ATTRIBUTE_COUNT, MrgbColors, StateChange, encode_index};
use crate::obj::read::elements::{FACES, NO_INDEX, NORMAL, POSITION, UV};
use crate::obj::read::syntax;
use crate::obj::read::syntax::Statement;
use crate::text::format_excerpt;
use crate::{Error, Result, WarningKind};

/// The reason why a statement is rejected.
type ErrorMessage = String;

const TRUNCATION_HINT: &str = "the file may be truncated";

/// Adds the first statement of `text` to `chunk`, and returns its length in bytes.
#[inline(never)]
pub(in crate::obj::read) fn parse_statement(text: &[u8], chunk: &mut Chunk) -> Result<usize> {
    let statement = Statement::parse_first(text);
    apply_statement(&statement, chunk)
        .map_err(|message| Error::malformed(message).at_line(chunk.line_count, &statement.text))?;
    chunk.line_count += statement.line_count;
    Ok(statement.len)
}

fn apply_statement(statement: &Statement, chunk: &mut Chunk) -> Result<(), ErrorMessage> {
    let (keyword, arguments) = syntax::split_word(&statement.text);
    if keyword.starts_with(b"#") {
        if keyword == b"#MRGB" {
            parse_mrgb_colors(arguments, chunk);
        }
        return Ok(());
    }
    if statement.text.contains(&0) {
        return Err(
            "the line contains NUL bytes: the file is binary, damaged, or UTF-16 without a \
                    byte order mark"
                .into(),
        );
    }
    match syntax::to_lowercase(keyword, &mut [0; _]) {
        b"v" => parse_position(arguments, chunk)?,
        b"vt" => match parse_number_array(arguments)? {
            (_, 0) => {
                return Err(format_count_error("component count of `vt`", 0, "at least 1"));
            }
            (uv, _) => chunk.push_uv(uv),
        },
        b"vn" => match parse_number_array(arguments)? {
            (normal, 3..) => chunk.push_normal(normal),
            (_, number_count) => {
                return Err(format_count_error("component count of `vn`", number_count, "3"));
            }
        },
        b"f" | b"fo" => parse_face(arguments, statement.is_unterminated, chunk)?,
        b"l" => parse_polyline(arguments, chunk)?,
        b"p" => parse_points(arguments, chunk)?,
        b"o" => chunk.push_state_change(StateChange::Object, syntax::parse_name(arguments)),
        b"g" => chunk.push_state_change(StateChange::Group, syntax::parse_name(arguments)),
        b"usemtl" => chunk.push_state_change(StateChange::Material, syntax::parse_name(arguments)),
        b"mtllib" => chunk.push_state_change(StateChange::Library, syntax::parse_name(arguments)),
        b"s" => {
            chunk.push_state_change(StateChange::Smoothing(parse_smoothing_group(arguments)), &[])
        }
        b"curv" | b"curv2" | b"surf" => chunk.add_warning(
            WarningKind::FreeForm,
            "a free-form curve or surface is omitted; export it as polygons",
        ),
        // Parameters of free-form geometry, which the warning above covers.
        b"" | b"vp" | b"cstype" | b"deg" | b"bmat" | b"step" | b"parm" | b"trim" | b"hole"
        | b"scrv" | b"sp" | b"end" | b"con" | b"mg" | b"ctech" | b"stech" => {}
        b"bevel" | b"c_interp" | b"d_interp" | b"lod" | b"shadow_obj" | b"trace_obj" => {
            if !matches!(arguments.trim_ascii(), b"off" | b"0") {
                let message = "a display attribute (`bevel`, `c_interp`, `d_interp`, `lod`, \
                               `shadow_obj` or `trace_obj`) is omitted";
                chunk.add_warning(WarningKind::Ignored, message);
            }
        }
        // Skipping these lines would lose a face, or shift every later index.
        [b'v', b't' | b'n', next_byte, ..] | [b'v' | b'f', next_byte, ..]
            if could_begin_arguments(*next_byte) =>
        {
            return Err("the keyword must be followed by an ASCII space or a tab".into());
        }
        [prefix @ .., b'v', b't' | b'n'] | [prefix @ .., b'v' | b'f']
            if !prefix.iter().any(u8::is_ascii_graphic) =>
        {
            return Err("only ASCII spaces or tabs may precede the keyword".into());
        }
        _ => chunk
            .add_warning(WarningKind::Ignored, "a line that is not an OBJ statement is ignored"),
    }
    Ok(())
}

#[cold]
fn format_count_error(subject: &str, actual_count: usize, expected: &str) -> ErrorMessage {
    format!("the {subject} is {actual_count}: expected {expected}; {TRUNCATION_HINT}")
}

/// The first `N` numbers of `text`, padded with zeros, and the total count.
fn parse_number_array<const N: usize>(text: &[u8]) -> Result<([f64; N], usize), ErrorMessage> {
    let (mut values, mut number_count) = ([0.0; N], 0);
    for number in syntax::parse_numbers(text) {
        let number =
            number.map_err(|word| format!("`{}` is not a number", format_excerpt(word)))?;
        if let Some(value) = values.get_mut(number_count) {
            *value = number;
        }
        number_count += 1;
    }
    Ok((values, number_count))
}

fn parse_position(text: &[u8], chunk: &mut Chunk) -> Result<(), ErrorMessage> {
    let ([x, y, z, color @ ..], number_count) = parse_number_array::<6>(text)?;
    match number_count {
        ..3 => return Err(format_count_error("coordinate count of `v`", number_count, "3")),
        5 => return Err(format_count_error("colour channel count of `v`", 2, "3")),
        _ if ![x, y, z].iter().all(|coordinate| coordinate.is_finite()) => {
            return Err("a coordinate is NaN or infinite: expected a finite number".into());
        }
        _ => chunk.attributes.positions.push([x, y, z]),
    }
    if number_count >= 6 {
        chunk.push_color(color);
    }
    Ok(())
}

fn parse_face(text: &[u8], is_unterminated: bool, chunk: &mut Chunk) -> Result<(), ErrorMessage> {
    let get_corner_form =
        |word: &[u8]| (word.iter().filter(|&&byte| byte == b'/').count(), word.ends_with(b"/"));
    if is_unterminated
        && syntax::split_words(text).next().map(get_corner_form)
            != syntax::split_words(text).last().map(get_corner_form)
    {
        return Err(format!("the last corner is incomplete; {TRUNCATION_HINT}"));
    }
    let mut corner_count = 0;
    for word in syntax::split_words(text) {
        let corner = parse_corner(word, chunk)?;
        chunk.elements[FACES].push_corner(corner);
        corner_count += 1;
    }
    if corner_count < 3 {
        return Err(format_count_error("corner count of `f`", corner_count, "at least 3"));
    }
    chunk.elements[FACES].end_face(corner_count);
    Ok(())
}

fn parse_polyline(text: &[u8], chunk: &mut Chunk) -> Result<(), ErrorMessage> {
    let position_indices = parse_position_indices(text, chunk)?;
    if position_indices.len() < 2 {
        return Err(format_count_error(
            "vertex count of `l`",
            position_indices.len(),
            "at least 2",
        ));
    }
    let segments = position_indices.windows(2).flatten();
    chunk.elements[Topology::Lines as usize].corners[POSITION].extend(segments);
    Ok(())
}

fn parse_points(text: &[u8], chunk: &mut Chunk) -> Result<(), ErrorMessage> {
    let position_indices = parse_position_indices(text, chunk)?;
    if position_indices.is_empty() {
        return Err(format_count_error("vertex count of `p`", 0, "at least 1"));
    }
    chunk.elements[Topology::Points as usize].corners[POSITION].extend(position_indices);
    Ok(())
}

fn parse_position_indices(text: &[u8], chunk: &mut Chunk) -> Result<Vec<u32>, ErrorMessage> {
    syntax::split_words(text).map(|word| Ok(parse_corner(word, chunk)?[POSITION])).collect()
}

/// `v`, `v/vt`, `v//vn` or `v/vt/vn`.
fn parse_corner(word: &[u8], chunk: &mut Chunk) -> Result<[u32; 3], ErrorMessage> {
    let create_error = || {
        format!(
            "`{}` is not a corner: expected a form such as 7, 7/3, 7//2 or 7/3/2",
            format_excerpt(word)
        )
    };
    let attribute_counts = chunk.attributes.count_values();
    let mut corner = [NO_INDEX; 3];
    for (attribute, digits) in word.split(|&byte| byte == b'/').enumerate() {
        if digits.is_empty() && attribute != POSITION {
            continue;
        }
        let index = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<i128>().ok());
        let index = index.filter(|_| attribute <= NORMAL).ok_or_else(create_error)?;
        match (attribute, u32::try_from(index.unsigned_abs())) {
            (_, Ok(magnitude @ 1..=MAX_ATTRIBUTE_COUNT)) => {
                corner[attribute] = encode_index(index < 0, magnitude, attribute_counts[attribute]);
            }
            (POSITION, Ok(0)) => return Err("there is no vertex 0; OBJ indices start at 1".into()),
            (POSITION, _) => return Err(format!("there is no vertex {index}")),
            _ => {
                let (kind, message) = UNDEFINED_INDEX_WARNINGS[attribute - UV];
                chunk.add_warning(kind, message);
            }
        }
    }
    if word.ends_with(b"/") {
        chunk.add_warning(WarningKind::EmptyIndex, "a corner has a slash with no index after it");
    }
    Ok(corner)
}

/// The warnings for an undefined texture coordinate and for an undefined normal.
pub(in crate::obj::read) const UNDEFINED_INDEX_WARNINGS: [(WarningKind, &str); 2] = [
    (
        WarningKind::UndefinedUv,
        "a corner references a texture coordinate (`vt`) that does not exist",
    ),
    (WarningKind::UndefinedNormal, "a corner references a normal (`vn`) that does not exist"),
];

fn parse_smoothing_group(text: &[u8]) -> u32 {
    let word = syntax::split_words(text).next().unwrap_or_default();
    let number = str::from_utf8(word).ok().and_then(|digits| digits.parse::<i64>().ok());
    // 3ds Max writes a 32-bit mask, signed or not.
    number.map_or(word.eq_ignore_ascii_case(b"on").into(), |number| number as u32)
}

/// Parses ZBrush vertex colours: mask, red, green and blue in hexadecimal. Any other text is a
/// comment.
fn parse_mrgb_colors(text: &[u8], chunk: &mut Chunk) {
    let colors = text.chunks(8).map(|hex| {
        let mrgb = u32::from_str_radix(str::from_utf8(hex).ok()?, 16).ok()?;
        let [_mask, color @ ..] = mrgb.to_be_bytes();
        (hex.len() == 8).then_some(color)
    });
    if let Some(colors) = colors.collect() {
        chunk
            .mrgb_colors
            .push(MrgbColors { preceding_vertex_count: chunk.attributes.positions.len(), colors });
    }
}

/// Whether `byte` can start a number, or is a common wrong separator before one.
fn could_begin_arguments(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b',' | b';' | 0x80..)
}
