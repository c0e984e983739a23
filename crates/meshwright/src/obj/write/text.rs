//! Formatting of names, comments and numbers for OBJ and MTL statements.

/// `name` with `_` in place of each character that would end a statement, continue it or start a
/// comment. Returns `fallback` if `name` is empty.
pub fn sanitize_name(name: &str, fallback: &str) -> String {
    let is_unsafe = |character: char| {
        character.is_control() || matches!(character, '#' | '\\' | '\u{2028}' | '\u{2029}')
    };
    let name = name.trim().replace(is_unsafe, "_");
    if name.is_empty() { fallback.into() } else { name }
}

/// `value` as lines of the form `# label: text`, which no reader can parse as a statement.
pub fn format_comment(label: &str, value: &str) -> String {
    // A reader with a fixed line buffer would parse the rest of a longer line as a statement.
    const MAX_LINE_BYTES: usize = 900;
    let is_line_break =
        |character: char| character.is_control() || matches!(character, '\u{2028}' | '\u{2029}');
    let mut comment = String::new();
    for mut remaining_text in value.replace('\t', " ").split(is_line_break).map(str::trim) {
        while !remaining_text.is_empty() {
            let line;
            (line, remaining_text) =
                remaining_text.split_at(remaining_text.floor_char_boundary(MAX_LINE_BYTES));
            // A final backslash would join the next line to the comment.
            let quote = if line.trim_end().ends_with('\\') { "\"" } else { "" };
            comment += &format!("# {label}: {quote}{line}{quote}\n");
        }
    }
    comment
}

/// Appends a space and the shortest decimal representation that round-trips to `value`.
#[inline]
pub fn push_float(text: &mut Vec<u8>, value: impl zmij::Float) {
    let mut digit_buffer = zmij::Buffer::new();
    let digits = digit_buffer.format(value);
    text.push(b' ');
    text.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
}

/// Appends a space and `value` rounded to `decimal_count` places, at most 15, without trailing
/// zeros.
#[inline]
pub fn push_rounded(text: &mut Vec<u8>, value: f64, decimal_count: usize) {
    let scale = 10_u64.pow(decimal_count as u32);
    let scaled_magnitude = value.abs() * scale as f64;
    // From 2^52 on, every `f64` is an integer.
    if !(..4e15).contains(&scaled_magnitude) {
        return push_float(text, value);
    }
    let rounded_magnitude = (scaled_magnitude + 0.5) as i64 as u64;
    text.extend_from_slice(b" -");
    text.truncate(text.len() - usize::from(value >= 0.0 || rounded_magnitude == 0));
    push_integer(text, rounded_magnitude / scale);
    // A leading 1 preserves the fraction's leading zeros, and is then overwritten by the decimal
    // point.
    let point_offset = text.len();
    push_integer(text, scale + rounded_magnitude % scale);
    text[point_offset] = b'.';
    let last_nonzero_offset = text.iter().rposition(|&digit| digit != b'0').unwrap_or(point_offset);
    text.truncate(last_nonzero_offset + usize::from(last_nonzero_offset > point_offset));
}

/// Appends `value` in decimal. Up to eight digits are computed in one register, and stored at once.
#[inline]
pub fn push_integer(text: &mut Vec<u8>, value: u64) {
    if value >= 100_000_000 {
        return text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    }
    // Each step splits the digit groups in half. The multiplications divide by 100 and by 10.
    let digit_quads = (value / 10_000) | ((value % 10_000) << 32);
    let hundreds = ((digit_quads * 5243) >> 19) & 0x0000_007f_0000_007f;
    let digit_pairs = hundreds | ((digit_quads - 100 * hundreds) << 16);
    let tens = ((digit_pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | ((digit_pairs - 10 * tens) << 8);
    let leading_zero_count = (digits | (1 << 56)).trailing_zeros() / 8;
    text.extend_from_slice(
        &((digits >> (8 * leading_zero_count)) | 0x3030_3030_3030_3030).to_le_bytes(),
    );
    text.truncate(text.len() - leading_zero_count as usize);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_to_string(push_text: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut text = Vec::new();
        push_text(&mut text);
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn integers_match_std_formatting() {
        let digit_groups =
            (0..10_000).flat_map(|digits| [digits, digits * 10_000, digits * 10_001]);
        for value in digit_groups.chain([100_000_000, u64::MAX]) {
            assert_eq!(format_to_string(|text| push_integer(text, value)), value.to_string());
        }
    }

    #[test]
    fn rounded_numbers_have_no_trailing_zeros() {
        let cases = [
            (100.0, 4, " 100"),
            (-0.000_04, 4, " 0"),
            (-0.000_05, 5, " -0.00005"),
            (9.999_96, 4, " 10"),
            (39_500_120.250_04, 4, " 39500120.25"),
            (0.123_456_789_012, 15, " 0.123456789012"),
            (-1e300, 5, " -1e+300"),
        ];
        for (value, decimal_count, expected) in cases {
            assert_eq!(format_to_string(|text| push_rounded(text, value, decimal_count)), expected);
        }
    }
}
