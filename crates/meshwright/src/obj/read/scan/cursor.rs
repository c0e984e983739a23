//! Parsing of keywords, numbers and line terminators from tokens.

use std::hint::select_unpredictable;

use fearless_simd::Simd;

use super::decimal::{self, POWERS_OF_TEN};
use super::tokens::{
    DELIMITER_MASK, EMPTY, LEADING_PADDING_BYTES, LONG, NEGATIVE, PaddedWindow, Tokens,
    WINDOW_BYTES,
};

/// Integers below this are exact in `f64`.
const EXACT_INTEGER_LIMIT: u64 = 1 << f64::MANTISSA_DIGITS;

const CR: u8 = b'\r' | EMPTY;
const LF: u8 = b'\n' | EMPTY;

/// The token index that signals a failure to parse a number.
const NO_TOKEN: usize = usize::MAX;

/// A position in a window's tokens. After a number, it is at the token with its last digits.
#[derive(Clone, Copy)]
pub(super) struct TokenCursor<'a, S> {
    pub simd: S,
    pub window: &'a PaddedWindow,
    pub tokens: &'a Tokens,
    pub token_index: usize,
}

impl<'a, S: Simd> TokenCursor<'a, S> {
    /// Consumes `keyword` and the spaces after it, of which 3ds Max writes two.
    #[inline(always)]
    pub fn consume_keyword<const N: usize>(&mut self, keyword: &[u8; N]) -> Option<()> {
        // This also fails at the end of the window, where the text continues but the tokens do not.
        let starts_with_letter =
            self.token_index < WINDOW_BYTES && self.peek_kind(0) == DELIMITER_MASK | EMPTY;
        (starts_with_letter && self.peek_text() == *keyword && self.peek_kind(N) == b' ' | EMPTY)
            .then_some(())?;
        self.token_index += N + 1;
        self.skip_spaces();
        Some(())
    }

    /// Skips additional spaces, as in column-aligned files.
    #[inline(always)]
    pub fn skip_spaces(&mut self) {
        while self.peek_kind(0) == b' ' | EMPTY {
            std::hint::cold_path();
            self.token_index += 1;
        }
    }

    /// Consumes the space after a number.
    #[inline(always)]
    pub fn consume_space(&mut self) -> Option<()> {
        (self.peek_kind(0) & DELIMITER_MASK == b' ').then(|| self.token_index += 1)
    }

    /// Consumes the line terminator after a number, and an optional space before it.
    #[inline(always)]
    pub fn consume_line_end(&mut self) -> Option<()> {
        match (self.peek_kind(0) & DELIMITER_MASK, self.peek_kind(1)) {
            (b'\n', _) => self.token_index += 1,
            (b'\r' | b' ', LF) => self.token_index += 2,
            (b' ', CR) if self.peek_kind(2) == LF => self.token_index += 3,
            (b'\r', _) => self.token_index += 1,
            _ => return None,
        }
        Some(())
    }

    /// Consumes the line terminator after a face's last index, or after the space that delimits it.
    #[inline(always)]
    pub fn consume_face_end(&mut self) -> Option<()> {
        match self.peek_kind(0) & !EMPTY {
            b'\n' => self.token_index += 1,
            b'\r' if self.peek_kind(1) == LF => self.token_index += 2,
            b'\r' => self.token_index += 1,
            _ => return None,
        }
        Some(())
    }

    /// Parses `N` space-separated numbers. `N` is at most 3.
    #[inline(always)]
    pub fn parse_numbers<const N: usize>(&mut self) -> Option<[f64; N]> {
        // Most lines have a short run on each side of every decimal point, which one comparison
        // detects.
        let mut kinds = u64::from_le_bytes(self.peek_kinds());
        let expected_kinds = u64::from_le_bytes(*b". . . . ");
        let kind_differences = (kinds ^ expected_kinds) << (72 - 16 * N);
        if kind_differences == 0 && self.peek_kind(2 * N - 1) < DELIMITER_MASK {
            let (values, mut numbers, mut mantissa_bits) = (self.peek_values::<8>(), [0.0; N], 0);
            for (index, number) in numbers.iter_mut().enumerate() {
                let (value, mantissa) = combine_short_number(
                    values[2 * index],
                    values[2 * index + 1],
                    self.peek_length(2 * index + 1),
                );
                (*number, mantissa_bits) = (value, mantissa_bits | mantissa);
            }
            if mantissa_bits < EXACT_INTEGER_LIMIT {
                self.token_index += 2 * N - 1;
                return Some(numbers);
            }
        }
        let long_fraction_mask = (u64::from(LONG) * 0x0100_0100_0100) << (72 - 16 * N);
        if kind_differences & !long_fraction_mask == 0
            && self.peek_kind(2 * N - 1) & !LONG < DELIMITER_MASK
            && let Some(numbers) = self.parse_long_fractions()
        {
            self.token_index += 2 * N - 1;
            return Some(numbers);
        }
        // Unrolled, because a loop would spill the numbers to memory, and reloading them stalls.
        let x = self.parse_number(&mut kinds)?;
        let y = if N > 1 { self.parse_next_number(&mut kinds)? } else { 0.0 };
        let z = if N > 2 { self.parse_next_number(&mut kinds)? } else { 0.0 };
        [x, y, z].first_chunk().copied()
    }

    /// Parses `N` numbers with short integer parts. Each number is a long dependency chain, so the
    /// steps of all are interleaved.
    #[inline(always)]
    fn parse_long_fractions<const N: usize>(&self) -> Option<[f64; N]> {
        let integer_parts = self.peek_values::<6>();
        let (mut mantissas, mut numbers) = ([0; N], [0.0; N]);
        for (index, mantissa) in mantissas.iter_mut().enumerate() {
            *mantissa =
                self.append_digits(2 * index + 1, (integer_parts[2 * index] & !NEGATIVE).into())?;
        }
        for (index, number) in numbers.iter_mut().enumerate() {
            let magnitude = decimal::divide_by_power_of_ten(
                mantissas[index],
                self.peek_length(2 * index + 1).into(),
            )?;
            *number = apply_sign(magnitude, integer_parts[2 * index] >= NEGATIVE);
        }
        Some(numbers)
    }

    #[inline(always)]
    fn parse_next_number(&mut self, kinds: &mut u64) -> Option<f64> {
        (*kinds as u8 & DELIMITER_MASK == b' ').then_some(())?;
        (self.token_index, *kinds) = (self.token_index + 1, *kinds >> 8);
        self.parse_number(kinds)
    }

    /// Parses a decimal number with correct rounding. `kinds` caches the kinds from the current
    /// token on, so that finding the next number does not depend on a load.
    #[inline(always)]
    fn parse_number(&mut self, kinds: &mut u64) -> Option<f64> {
        // The test for a decimal point is branch-free, because `%g` omits it from integers.
        let has_point = *kinds as u8 == b'.';
        let last_kinds = select_unpredictable(has_point, *kinds >> 8, *kinds);
        if (last_kinds as u8) < DELIMITER_MASK {
            let &[integer_part, fraction] = self.peek_values();
            let (fraction, fraction_digit_count) =
                select_unpredictable(has_point, (fraction, self.peek_length(1)), (0, 0));
            let (value, mantissa) =
                combine_short_number(integer_part, fraction, fraction_digit_count);
            let is_sign_alone = (integer_part ^ NEGATIVE)
                | u32::from(fraction_digit_count | (self.peek_length(0) ^ 1))
                == 0;
            if mantissa < EXACT_INTEGER_LIMIT && !is_sign_alone {
                (self.token_index, *kinds) =
                    (self.token_index + usize::from(has_point), last_kinds);
                return Some(value);
            }
        }
        let (value, last_token_index) =
            parse_general_number(self.simd, self.window, self.tokens, self.token_index);
        self.token_index = last_token_index;
        *kinds = u64::from_le_bytes(self.peek_kinds());
        (last_token_index != NO_TOKEN).then_some(value)
    }

    /// Parses a number of up to 19 significant digits, unless it is too near the midpoint of two
    /// `f64`.
    #[inline(always)]
    fn parse_long_number(&mut self) -> Option<f64> {
        let is_negative = self.peek_text() == [b'-'];
        let integer_digit_count = usize::from(self.peek_length(0)) - usize::from(is_negative);
        let (mut mantissa, mut fraction_digit_count) = (self.append_digits(0, 0)?, 0);
        if self.peek_kind(0) & DELIMITER_MASK == b'.' {
            self.token_index += 1;
            (mantissa, fraction_digit_count) =
                (self.append_digits(0, mantissa)?, usize::from(self.peek_length(0)));
        }
        if integer_digit_count + fraction_digit_count == 0 {
            return None;
        }
        if self.peek_kind(0) & DELIMITER_MASK == DELIMITER_MASK {
            fraction_digit_count =
                fraction_digit_count.checked_add_signed(-self.parse_exponent()?)?;
        }
        let magnitude = decimal::divide_by_power_of_ten(mantissa, fraction_digit_count)?;
        Some(apply_sign(magnitude, is_negative))
    }

    /// Parses a finite number as the grammar does. Returns it with the index of its last token.
    #[cold]
    #[inline(never)]
    fn parse_number_fallback(self) -> Option<(f64, usize)> {
        let start_offset = self.tokens.get_start_offset(self.masked_index());
        let (value, number_length): (f64, _) =
            fast_float2::parse_partial(&self.window[LEADING_PADDING_BYTES + start_offset..])
                .ok()?;
        let last_token_index = (self.token_index..).find(|&token_index| {
            self.tokens.get_delimiter_offset(token_index) >= start_offset + number_length
        })?;
        (value.is_finite()
            && self.tokens.get_delimiter_offset(last_token_index) == start_offset + number_length)
            .then_some((value, last_token_index))
    }

    /// Appends the digits of the token at `lookahead` to the integer `prefix_value`.
    #[inline(always)]
    fn append_digits(&self, lookahead: usize, prefix_value: u64) -> Option<u64> {
        const MAX_DIGITS: usize = 19;
        let digit_count = usize::from(self.peek_length(lookahead));
        let mut run_value =
            u64::from(self.tokens.values[self.masked_index() + lookahead] & !NEGATIVE);
        if digit_count > 8 {
            let start_offset = self.tokens.get_start_offset(self.masked_index() + lookahead);
            let text = get_array(self.window, LEADING_PADDING_BYTES + start_offset);
            let leading_value = decimal::parse_leading_digits(self.simd, *text, digit_count - 8)?;
            (leading_value < POWERS_OF_TEN[MAX_DIGITS - 8]).then_some(())?;
            run_value += leading_value * 100_000_000;
        }
        let digit_count = digit_count.min(MAX_DIGITS);
        (prefix_value < POWERS_OF_TEN[MAX_DIGITS - digit_count])
            .then(|| prefix_value * POWERS_OF_TEN[digit_count] + run_value)
    }

    /// Parses the exponent whose `e` delimits the current token.
    #[inline(always)]
    fn parse_exponent(&mut self) -> Option<isize> {
        let offset = self.tokens.get_delimiter_offset(self.masked_index());
        (self.window[LEADING_PADDING_BYTES + offset] | 0x20 == b'e').then_some(())?;
        self.token_index += 1;
        let is_negative = self.peek_kind(0) == b'-' | EMPTY;
        self.token_index += usize::from(is_negative || self.peek_kind(0) == b'+' | EMPTY);
        let magnitude =
            (self.peek_kind(0) <= DELIMITER_MASK).then_some(self.peek_values::<1>()[0] as isize)?;
        Some(if is_negative { -magnitude } else { magnitude })
    }

    /// The bytes from the start of this token.
    #[inline(always)]
    pub fn peek_text<const N: usize>(&self) -> [u8; N] {
        let start_offset = self.tokens.get_start_offset(self.masked_index());
        *get_array(self.window, LEADING_PADDING_BYTES + start_offset)
    }

    #[inline(always)]
    pub fn peek_kind(&self, lookahead: usize) -> u8 {
        self.tokens.kinds[self.masked_index() + lookahead]
    }

    #[inline(always)]
    pub fn peek_kinds<const N: usize>(&self) -> [u8; N] {
        *get_array(&self.tokens.kinds, self.masked_index())
    }

    #[inline(always)]
    pub fn peek_values<const N: usize>(&self) -> &'a [u32; N] {
        get_array(&self.tokens.values, self.masked_index())
    }

    #[inline(always)]
    fn peek_length(&self, lookahead: usize) -> u8 {
        self.tokens.lengths[self.masked_index() + lookahead]
    }

    /// `token_index`, in a form that needs no bounds check.
    #[inline(always)]
    fn masked_index(&self) -> usize {
        self.token_index % WINDOW_BYTES
    }
}

/// Parses the number at or after `token_index`, in any format. Returns it with its last token, or
/// with [`NO_TOKEN`]. One instance serves all statements; the arguments and results are separate so
/// that they are passed in registers.
#[inline(never)]
fn parse_general_number<S: Simd>(
    simd: S,
    window: &PaddedWindow,
    tokens: &Tokens,
    token_index: usize,
) -> (f64, usize) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let mut start_cursor = TokenCursor { simd, window, tokens, token_index };
            start_cursor.skip_spaces();
            let mut end_cursor = start_cursor;
            match end_cursor.parse_long_number() {
                Some(value) => (value, end_cursor.token_index),
                None => start_cursor.parse_number_fallback().unwrap_or((0.0, NO_TOKEN)),
            }
        },
    )
}

/// Combines the token values before and after a decimal point. Returns the number and its decimal
/// mantissa. If that is below [`EXACT_INTEGER_LIMIT`], both operands of the division are exact and
/// the result is rounded once.
#[inline(always)]
fn combine_short_number(integer_part: u32, fraction: u32, fraction_digit_count: u8) -> (f64, u64) {
    static SIGNED_DIVISORS: [f64; 32] = {
        let mut table = [0.0; 32];
        let mut power = 0;
        while power < 16 {
            (table[2 * power], table[2 * power + 1]) =
                (POWERS_OF_TEN[power] as f64, -(POWERS_OF_TEN[power] as f64));
            power += 1;
        }
        table
    };
    let fraction_digit_count = usize::from(fraction_digit_count) % 16;
    let mantissa = u64::from(integer_part & !NEGATIVE)
        .wrapping_mul(POWERS_OF_TEN[fraction_digit_count])
        .wrapping_add(fraction.into());
    let divisor = SIGNED_DIVISORS[2 * fraction_digit_count + usize::from(integer_part >= NEGATIVE)];
    (mantissa as i64 as f64 / divisor, mantissa)
}

#[inline(always)]
fn apply_sign(magnitude: f64, is_negative: bool) -> f64 {
    f64::from_bits(magnitude.to_bits() | u64::from(is_negative) << 63)
}

#[inline(always)]
fn get_array<T, const N: usize>(padded_list: &[T], start_index: usize) -> &[T; N] {
    padded_list[start_index..].first_chunk().expect("the list is padded")
}
