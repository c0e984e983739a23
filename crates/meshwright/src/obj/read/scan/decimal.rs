//! Conversion of decimal digits to numbers without a per-digit loop.

use fearless_simd::{i16x8, i16x32, i32x16, prelude::*, u8x16, u8x64, u16x8, u16x32, u64x2};

/// Multiplying two bytes by this puts ten times the first plus the second in the upper byte.
const TENS_AND_ONES: u16 = 10 << 8 | 1;

/// The value of each group of four `digits`, which are bytes from 0 to 9.
#[inline(always)]
pub(super) fn combine_four_digits<S: Simd>(digits: u8x64<S>) -> i32x16<S> {
    let digit_pairs: i16x32<S> = ((digits.bitcast::<u16x32<S>>() * TENS_AND_ONES) >> 8).bitcast();
    digit_pairs.pairwise_dot_product(i16x32::from_fn(digits.simd, |lane| [100, 1][lane % 2]))
}

/// The value of each pair of results of [`combine_four_digits`].
#[inline(always)]
pub(super) fn combine_eight_digits<S: Simd>(low: i32x16<S>, high: i32x16<S>) -> i32x16<S> {
    let weights = i16x32::from_fn(low.simd, |lane| [10_000, 1][lane % 2]);
    low.saturating_narrow(high).pairwise_dot_product(weights)
}

/// From offset `n`, the shuffle that moves `n` bytes to the end of a vector.
static RIGHT_ALIGN_SHUFFLES: [u8; 32] = {
    let mut table = [0x80; 32];
    let mut source_lane = 0;
    while source_lane < 16 {
        table[16 + source_lane] = source_lane as u8;
        source_lane += 1;
    }
    table
};

/// The value of the first `digit_count` of `bytes`, which are ASCII digits. A minus sign counts as
/// zero.
#[inline(always)]
pub(super) fn parse_leading_digits<S: Simd>(
    simd: S,
    bytes: [u8; 16],
    digit_count: usize,
) -> Option<u64> {
    let shuffle = u8x16::from_slice(simd, RIGHT_ALIGN_SHUFFLES.get(digit_count..digit_count + 16)?);
    let digits = u8x16::load_array(simd, bytes).saturating_sub(b'0').swizzle_dyn_precise(shuffle);
    let digit_pairs: i16x8<S> = ((digits.bitcast::<u16x8<S>>() * TENS_AND_ONES) >> 8).bitcast();
    let groups_of_four = digit_pairs.pairwise_dot_product([100, 1, 100, 1, 100, 1, 100, 1]);
    let groups_of_four = groups_of_four.saturating_narrow(groups_of_four);
    let groups_of_eight =
        groups_of_four.pairwise_dot_product([10_000, 1, 10_000, 1, 10_000, 1, 10_000, 1]);
    let packed_groups = groups_of_eight.bitcast::<u64x2<S>>()[0];
    Some((packed_groups & 0xffff_ffff) * 100_000_000 + (packed_groups >> 32))
}

/// The powers of ten that fit in `u64`.
pub(super) static POWERS_OF_TEN: [u64; 20] = {
    let mut table = [1; 20];
    let mut power = 1;
    while power < table.len() {
        table[power] = table[power - 1] * 10;
        power += 1;
    }
    table
};

/// For each `n`, `10^-n` as `m × 2^-e`, with `m` rounded down to 64 significant bits.
static NEGATIVE_POWERS_OF_TEN: [(u64, u32); 54] = {
    let mut table = [(0, 0); 54];
    let mut n = 0;
    while n < table.len() {
        // Long division of 1 by 5^n; the factor 2^n goes into the exponent.
        let divisor = 5u128.pow(n as u32);
        let (mut quotient, mut remainder, mut exponent) = (1 / divisor, 1 % divisor, n as u32);
        while quotient < 1 << 63 {
            quotient = quotient * 2 + remainder * 2 / divisor;
            remainder = remainder * 2 % divisor;
            exponent += 1;
        }
        table[n] = (quotient as u64, exponent);
        n += 1;
    }
    table
};

/// The nearest `f64` to `mantissa × 10^-fraction_digit_count`, or `None` in the rare case that 64
/// bits of the power cannot decide the rounding (Lemire, "Number Parsing at a Gigabyte per Second",
/// 2021).
#[inline(always)]
pub(super) fn divide_by_power_of_ten(mantissa: u64, fraction_digit_count: usize) -> Option<f64> {
    let &(reciprocal, exponent) = NEGATIVE_POWERS_OF_TEN.get(fraction_digit_count)?;
    if mantissa == 0 {
        return Some(0.0);
    }
    let leading_zero_count = mantissa.leading_zeros();
    let product = match cfg!(target_pointer_width = "64") {
        true => multiply_high(mantissa << leading_zero_count, reciprocal),
        false => multiply_high_approximate(mantissa << leading_zero_count, reciprocal),
    };
    let shift = (!product >> 63) as u32;
    // 53 significand bits and 10 rounding bits. The exact value is less than four units higher.
    let extended_significand = (product << shift) >> 1;
    if extended_significand.wrapping_sub(0x1fc) & 0x3ff <= 4 {
        return None;
    }
    // The significand's leading bit, and a carry out of it, add to the exponent field.
    let biased_exponent = 1074 + 64 + 11 - shift - leading_zero_count - exponent;
    Some(f64::from_bits(
        (u64::from(biased_exponent) << 52) + ((extended_significand + 0x200) >> 10),
    ))
}

/// The upper 64 bits of `a × b`, or up to 2 less. WebAssembly has no widening multiplication, and
/// the compiler emulates it with a function call.
#[inline(always)]
fn multiply_high_approximate(a: u64, b: u64) -> u64 {
    let [(a_high, a_low), (b_high, b_low)] =
        [a, b].map(|factor| (factor >> 32, factor & 0xffff_ffff));
    a_high * b_high + ((a_high * b_low) >> 32) + ((a_low * b_high) >> 32)
}

#[inline(always)]
fn multiply_high(a: u64, b: u64) -> u64 {
    ((u128::from(a) * u128::from(b)) >> 64) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approximate_high_product_is_at_most_two_too_low() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (a, b) in (0..10_000).map(|_| (rng.u64(..), rng.u64(..))).chain([(u64::MAX, u64::MAX)])
        {
            assert!((0..=2).contains(&(multiply_high(a, b) - multiply_high_approximate(a, b))));
        }
    }
}
