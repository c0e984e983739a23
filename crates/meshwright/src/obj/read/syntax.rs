//! The lexical syntax that OBJ and MTL share: statements, words, names and numbers.

use std::borrow::Cow;

/// One statement, with its continuation lines joined.
pub(super) struct Statement<'a> {
    /// Without the line terminator and surrounding whitespace.
    pub text: Cow<'a, [u8]>,
    /// The length in the file in bytes, including line terminators.
    pub len: usize,
    /// The number of physical lines.
    pub line_count: u64,
    /// Whether the text ends without a terminator for the statement's last line.
    pub is_unterminated: bool,
}

impl<'a> Statement<'a> {
    /// The statement at the start of `text`.
    pub fn parse_first(text: &'a [u8]) -> Self {
        let mut statement =
            Self { text: Cow::default(), len: 0, line_count: 0, is_unterminated: false };
        loop {
            let remaining_text = &text[statement.len..];
            let line_end_offset =
                memchr::memchr2(b'\n', b'\r', remaining_text).unwrap_or(remaining_text.len());
            let terminator_len =
                if remaining_text[line_end_offset..].starts_with(b"\r\n") { 2 } else { 1 };
            statement.is_unterminated = line_end_offset == remaining_text.len();
            statement.len += remaining_text.len().min(line_end_offset + terminator_len);
            statement.line_count += 1;
            let line = trim_line(&remaining_text[..line_end_offset]);
            match strip_continuation(line).filter(|_| statement.len < text.len()) {
                Some(content) => statement.text.to_mut().extend(content.iter().chain(b" ")),
                None if statement.line_count == 1 => {
                    return Self { text: line.into(), ..statement };
                }
                None => {
                    statement.text.to_mut().extend_from_slice(line);
                    return statement;
                }
            }
        }
    }

    /// Every statement of `text`.
    pub fn parse_all(mut text: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let statement = (!text.is_empty()).then(|| Self::parse_first(text))?;
            text = &text[statement.len..];
            Some(statement)
        })
    }
}

/// Removes whitespace, the byte order marks of concatenated files, and trailing NUL or Ctrl-Z
/// padding.
fn trim_line(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start();
    trim_line_end(line)
}

/// Removes trailing whitespace and padding, but not a line terminator.
pub(super) fn trim_line_end(line: &[u8]) -> &[u8] {
    let last_offset = line.iter().rposition(|byte| !matches!(byte, b' ' | b'\t' | 0x0c | 0 | 0x1a));
    &line[..last_offset.map_or(0, |last_offset| last_offset + 1)]
}

/// `line` without its continuation backslash, if it has one. After a non-ASCII byte, a backslash
/// may be the second byte of a GBK or Shift JIS character.
fn strip_continuation(line: &[u8]) -> Option<&[u8]> {
    let content = line.strip_suffix(b"\\")?;
    (content.last().is_none_or(u8::is_ascii) && !content.contains(&b'#')).then_some(content)
}

/// The first word of `text`, and the remainder without leading whitespace.
pub(super) fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    let (word, remaining_text) =
        text.split_at(text.iter().take_while(|byte| !byte.is_ascii_whitespace()).count());
    (word, remaining_text.trim_ascii_start())
}

/// Writes `keyword` to `buffer` in lower case. A longer word matches no keyword and is returned
/// unchanged.
pub(super) fn to_lowercase<'a>(keyword: &'a [u8], buffer: &'a mut [u8; 12]) -> &'a [u8] {
    buffer.get_mut(..keyword.len()).map_or(keyword, |lowercase| {
        lowercase
            .iter_mut()
            .zip(keyword)
            .for_each(|(output, byte)| *output = byte.to_ascii_lowercase());
        lowercase
    })
}

/// The words before any comment.
pub(super) fn split_words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    strip_comment(text).split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub(super) fn strip_comment(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(b'#', text).unwrap_or(text.len())]
}

/// A name, which may contain spaces. Only a `#` delimited by whitespace starts a comment here,
/// because 3ds Max writes names like `Material #25`.
pub(super) fn parse_name(text: &[u8]) -> &[u8] {
    let is_whitespace_at = |offset: usize| text.get(offset).is_none_or(u8::is_ascii_whitespace);
    let mut hash_offsets = memchr::memchr_iter(b'#', text);
    let comment_start = hash_offsets
        .find(|&offset| is_whitespace_at(offset.wrapping_sub(1)) && is_whitespace_at(offset + 1));
    text[..comment_start.unwrap_or(text.len())].trim_ascii()
}

/// `name` without quotes and a trailing `#comment`, as a fallback when the full name is not found.
/// A number, as in `Material #25` or `Paint #FF8800`, is not a comment.
pub(super) fn strip_quotes_and_comment(name: &[u8]) -> &[u8] {
    let starts_comment = |&offset: &usize| {
        let word = name[offset + 1..].split(u8::is_ascii_whitespace).next().unwrap_or_default();
        offset > 0 && (word.is_empty() || !word.iter().all(u8::is_ascii_hexdigit))
    };
    let name = name[..memchr::memchr_iter(b'#', name).find(starts_comment).unwrap_or(name.len())]
        .trim_ascii();
    name.strip_prefix(b"\"")
        .and_then(|unquoted_name| unquoted_name.strip_suffix(b"\""))
        .unwrap_or(name)
}

/// The numbers before any comment. `Err` contains a word that is not a number.
pub(super) fn parse_numbers(text: &[u8]) -> impl Iterator<Item = Result<f64, &[u8]>> {
    let mut remaining_text = text;
    std::iter::from_fn(move || {
        let (mut word, text_after_word) = split_word(remaining_text);
        remaining_text = text_after_word;
        if let Some(hash_offset) = word.iter().position(|&byte| byte == b'#') {
            if is_msvc_nan(&word[..hash_offset], &word[hash_offset + 1..]) {
                return Some(Ok(f64::NAN));
            }
            (word, remaining_text) = (&word[..hash_offset], &[]);
        }
        (!word.is_empty()).then(|| parse_number(word).ok_or(word))
    })
}

/// Whether a word is an MSVC NaN or infinity, such as `1.#QNAN0` or `-1.#IND00`.
fn is_msvc_nan(before_hash: &[u8], after_hash: &[u8]) -> bool {
    let is_one = before_hash.ends_with(b"1.") || before_hash.ends_with(b"1,");
    is_one && matches!(after_hash.first(), Some(b'I' | b'Q' | b'S' | b'J' | b'R'))
}

/// Parses `word` to the nearest `f64`. The decimal separator may be a comma.
pub(super) fn parse_number(word: &[u8]) -> Option<f64> {
    fast_float2::parse(word).ok().or_else(|| {
        let word = word.strip_suffix(b",").unwrap_or(word);
        // The Windows C runtime appends a suffix to NaN: `-nan(ind)`.
        let word =
            if word.ends_with(b")") { word.split(|&byte| byte == b'(').next()? } else { word };
        let normalized_word: Vec<u8> =
            word.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect();
        fast_float2::parse(normalized_word).ok()
    })
}
