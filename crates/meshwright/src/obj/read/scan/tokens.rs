//! Branch-free tokenization and digit conversion.
//!
//! A token is a run of digits, which may be empty or start with a minus sign, and the one delimiter
//! byte that ends it. As in simdjson (Langdale and Lemire, 2019), this first pass indexes the
//! structure, so that the second has no per-byte loop and no data dependency between numbers.

use fearless_simd::{
    i8x16, i8x64, i16x32, i32x16, prelude::*, u8x16, u8x32, u8x64, u16x8, u16x32, u32x4, u64x8,
};

use super::decimal::{combine_eight_digits, combine_four_digits};

/// The number of bytes that are tokenized at once. They and their tokens fit in the L1 cache.
pub(super) const WINDOW_BYTES: usize = 8 << 10;
/// The number of bytes before a window that loads may read.
pub(in crate::obj::read) const LEADING_PADDING_BYTES: usize = 8;
/// Large enough for a SIMD load at any `u16` offset, so that none needs a bounds check.
pub(super) const PADDED_WINDOW_BYTES: usize = (1 << 16) + 128;

/// A window's text, preceded by [`LEADING_PADDING_BYTES`] and followed by unspecified bytes.
pub(super) type PaddedWindow = [u8; PADDED_WINDOW_BYTES];

/// The kind flag of a token whose run is empty.
pub(super) const EMPTY: u8 = 0x40;
/// The kind flag of a token whose run is longer than eight bytes.
pub(super) const LONG: u8 = 0x80;
/// The bits of a kind that contain the delimiter. A tab maps to a space, and letters and all higher
/// bytes saturate to this value.
pub(super) const DELIMITER_MASK: u8 = 0x3f;
/// The value flag of a run with a minus sign.
pub(super) const NEGATIVE: u32 = 1 << 31;

/// Includes padding, because SIMD loads and stores extend past the last token.
const TOKEN_CAPACITY: usize = WINDOW_BYTES + 128;

/// The tokens of one window.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Tokens {
    /// The run's last eight digits, and [`NEGATIVE`] if its sign is among those bytes.
    pub values: [u32; TOKEN_CAPACITY],
    /// The delimiter, and [`EMPTY`] or [`LONG`].
    pub kinds: [u8; TOKEN_CAPACITY],
    /// The length of the run in bytes, saturated at 127.
    pub lengths: [u8; TOKEN_CAPACITY],
    /// Entry `i + 1` is the offset of the delimiter of token `i`. Entry 0 is -1.
    delimiter_offsets: [u16; TOKEN_CAPACITY],
}

/// For each byte value, the indices of its set bits. The second table has those indices plus eight,
/// after eight zeros.
static SET_BIT_INDICES: [[u8; 16 * 256 + 8]; 2] = {
    let mut tables = [[0; 16 * 256 + 8]; 2];
    let mut entry = 0;
    while entry < 256 * 8 {
        let (byte, bit): (usize, usize) = (entry / 8, entry % 8);
        if byte >> bit & 1 == 1 {
            let byte_offset = 16 * byte + (byte & ((1 << bit) - 1)).count_ones() as usize;
            (tables[0][byte_offset], tables[1][byte_offset + 8]) = (bit as u8, bit as u8 + 8);
        }
        entry += 1;
    }
    tables
};

impl Tokens {
    /// The offset at which a token's run starts.
    #[inline(always)]
    pub fn get_start_offset(&self, token_index: usize) -> usize {
        usize::from(self.delimiter_offsets[token_index].wrapping_add(1))
    }

    /// The offset of the delimiter of the token at `token_index`.
    #[inline(always)]
    pub fn get_delimiter_offset(&self, token_index: usize) -> usize {
        usize::from(self.delimiter_offsets[token_index + 1])
    }

    /// Tokenizes the first `text_length` bytes of `window`, and returns the token count.
    #[inline(always)]
    pub fn tokenize<S: Simd>(
        &mut self,
        simd: S,
        window: &PaddedWindow,
        text_length: usize,
    ) -> usize {
        let token_count = self.find_delimiters(simd, window, text_length);
        // Separate short loops overlap more iterations than one long loop.
        self.classify_tokens(simd, token_count.min(WINDOW_BYTES));
        self.convert_digits(simd, window, token_count.min(WINDOW_BYTES));
        // A sentinel that starts no statement, and so terminates every loop over lines.
        self.kinds[token_count..token_count + 2].fill(0);
        token_count
    }

    #[inline(always)]
    fn find_delimiters<S: Simd>(
        &mut self,
        simd: S,
        window: &PaddedWindow,
        text_length: usize,
    ) -> usize {
        self.delimiter_offsets[0] = u16::MAX;
        // Most SIMD instruction sets compare only signed bytes, so digits are biased to the highest
        // values.
        let digit_bias = splat_constant(simd, [0x7f - b'9'; 16]).cast_signed();
        let digit_threshold = splat_constant(simd, [0x7f - 10; 16]).cast_signed();
        let whitespace_limit = splat_constant(simd, [b' ' + 1; 16]).cast_signed();
        let (slash, minus) = (splat_constant(simd, [b'/'; 16]), splat_constant(simd, [b'-'; 16]));
        let block_offset_step: u16x8<S> =
            get_first_block(splat_constant(simd, bytemuck::cast([16_u16; 8]))).bitcast();
        let (mut token_count, mut block_offset) = (0, u16x8::splat(simd, 0));
        for start_offset in (0..text_length.min(WINDOW_BYTES)).step_by(64) {
            let bytes =
                u8x64::from_slice(simd, &window[LEADING_PADDING_BYTES + start_offset..][..64]);
            let digit_mask = (bytes.cast_signed() + digit_bias).simd_gt(digit_threshold);
            // Extracting a bitmask is slow with narrow vectors, so it is done only once.
            let previous_bytes =
                u8x64::from_slice(simd, &window[LEADING_PADDING_BYTES + start_offset - 1..][..64]);
            let separator_mask = previous_bytes.cast_signed().simd_lt(whitespace_limit)
                | previous_bytes.simd_eq(slash);
            let run_mask = digit_mask | bytes.simd_eq(minus) & separator_mask;
            let delimiter_bits = !run_mask.to_bitmask();

            let first_token_index = token_count % WINDOW_BYTES;
            let (kinds, delimiter_offsets) = (
                &mut self.kinds[first_token_index..][..64 + 16],
                &mut self.delimiter_offsets[first_token_index + 1..][..64 + 16],
            );
            if S::u8s::LEN == 64 {
                // Vectors of this width compress in one instruction; narrower ones need tables.
                let delimiter_mask = SimdMask::from_bitmask(simd, delimiter_bits);
                bytes.compress(delimiter_mask).store_slice(&mut kinds[..64]);
                let (low, high) =
                    u8x64::from_fn(simd, |lane| lane as u8).compress(delimiter_mask).widen();
                (low + start_offset as u16).store_slice(&mut delimiter_offsets[..32]);
                if delimiter_bits.count_ones() > 32 {
                    (high + start_offset as u16).store_slice(&mut delimiter_offsets[32..64]);
                }
                token_count += delimiter_bits.count_ones() as usize;
                continue;
            }
            // Store throughput is the bottleneck, so each store covers the delimiters of sixteen
            // bytes.
            let (mut written_token_count, (low, high)) = (0, bytes.split());
            let (low_blocks, high_blocks) = (low.split(), high.split());
            for (byte_offset, bytes) in
                [(0, low_blocks.0), (16, low_blocks.1), (32, high_blocks.0), (48, high_blocks.1)]
            {
                let delimiter_bits = (delimiter_bits >> byte_offset) as u16;
                let shuffle = list_set_bits(simd, delimiter_bits);
                bytes
                    .swizzle_dyn_within_blocks(shuffle)
                    .store_slice(&mut kinds[written_token_count..][..16]);
                let (low, high) = shuffle.widen();
                (low + block_offset)
                    .store_slice(&mut delimiter_offsets[written_token_count..][..8]);
                if delimiter_bits.count_ones() > 8 {
                    std::hint::cold_path();
                    (high + block_offset)
                        .store_slice(&mut delimiter_offsets[written_token_count + 8..][..8]);
                }
                block_offset += block_offset_step;
                written_token_count += delimiter_bits.count_ones() as usize;
            }
            token_count += written_token_count;
        }
        // Discard the delimiters that the last vector found beyond `text_length`.
        while token_count > 0 && self.get_delimiter_offset(token_count - 1) >= text_length {
            token_count -= 1;
        }
        // `load_preceding_words` requires the last of each eight offsets to be the largest.
        let last_offset = self.delimiter_offsets[token_count];
        self.delimiter_offsets[token_count + 1..][..16].fill(last_offset);
        token_count
    }

    /// Computes the lengths and kinds of `token_count` tokens.
    #[inline(always)]
    fn classify_tokens<S: Simd>(&mut self, simd: S, token_count: usize) {
        let [max_delimiter, tab, space, empty_flag, long_flag, max_short_length] =
            [DELIMITER_MASK, b'\t', b' ', EMPTY, LONG, 8].map(
                #[inline(always)]
                |byte| splat_constant(simd, [byte; 16]).split().0,
            );
        for first_token_index in (0..token_count).step_by(32) {
            let delimiter_offsets =
                &self.delimiter_offsets[first_token_index..first_token_index + 33];
            let lengths = u16x32::from_slice(simd, &delimiter_offsets[1..])
                - u16x32::from_slice(simd, &delimiter_offsets[..32])
                - 1;
            let (low, high) = lengths.split();
            let lengths = low.cast_signed().saturating_narrow(high.cast_signed()).cast_unsigned();
            lengths.store_slice(&mut self.lengths[first_token_index..first_token_index + 32]);

            let kinds = &mut self.kinds[first_token_index..first_token_index + 32];
            let delimiter = u8x32::from_slice(simd, kinds).min(max_delimiter);
            let delimiter = delimiter.simd_eq(tab).select(space, delimiter);
            let is_long = lengths.cast_signed().simd_gt(max_short_length.cast_signed());
            lengths
                .simd_eq(0)
                .select(delimiter | empty_flag, is_long.select(delimiter | long_flag, delimiter))
                .store_slice(kinds);
        }
    }

    /// Computes the values of `token_count` tokens.
    #[inline(always)]
    fn convert_digits<S: Simd>(&mut self, simd: S, window: &PaddedWindow, token_count: usize) {
        let (zero_digit, minus) =
            (splat_constant(simd, [b'0'; 16]), splat_constant(simd, [b'-'; 16]));
        let negative_flag =
            splat_constant(simd, bytemuck::cast([NEGATIVE; 4])).bitcast::<i32x16<S>>();
        let byte_ranks =
            splat_constant(simd, std::array::from_fn(|byte| 7 - byte as u8 % 8)).cast_signed();
        for first_token_index in (0..token_count).step_by(16) {
            let delimiter_offsets: &[u16; 17] = self.delimiter_offsets[first_token_index..]
                .first_chunk()
                .expect("the list is padded");
            let lengths =
                u8x16::from_slice(simd, &self.lengths[first_token_index..first_token_index + 16])
                    .cast_signed();
            let (low, high) = (
                load_digit_runs::<S, 0>(window, delimiter_offsets, lengths, byte_ranks),
                load_digit_runs::<S, 8>(window, delimiter_offsets, lengths, byte_ranks),
            );
            let values = combine_eight_digits(
                combine_four_digits(low.saturating_sub(zero_digit)),
                combine_four_digits(high.saturating_sub(zero_digit)),
            );
            let signs: i16x32<S> =
                match_bytes(low, minus).saturating_narrow(match_bytes(high, minus));
            let is_positive = signs.bitcast::<i32x16<S>>().simd_eq(0);
            let values = (values | is_positive.select(i32x16::splat(simd, 0), negative_flag))
                .cast_unsigned();
            values.store_slice(&mut self.values[first_token_index..first_token_index + 16]);
        }
    }
}

/// The indices of the set `bits`, followed by zeros.
#[inline(always)]
fn list_set_bits<S: Simd>(simd: S, bits: u16) -> u8x16<S> {
    let [low, high] = bits.to_le_bytes().map(usize::from);
    let shifted_offset = 16 * high + 8 - low.count_ones() as usize;
    u8x16::from_slice(simd, &SET_BIT_INDICES[0][16 * low..][..16])
        | u8x16::from_slice(simd, &SET_BIT_INDICES[1][shifted_offset..][..16])
}

/// `block` repeated four times. `black_box` hides the value from V8, which rematerializes a
/// constant vector at each use in a loop.
#[inline(always)]
fn splat_constant<S: Simd>(simd: S, block: [u8; 16]) -> u8x64<S> {
    let block = u8x16::load_array(simd, block);
    u8x64::block_splat(if cfg!(target_arch = "wasm32") {
        std::hint::black_box(block)
    } else {
        block
    })
}

#[inline(always)]
fn get_first_block<S: Simd>(vector: u8x64<S>) -> u8x16<S> {
    vector.split().0.split().0
}

/// The last eight bytes of the eight runs from index `FIRST_RUN`, each padded with leading zeros.
/// `byte_ranks` counts down to 0 in each group of eight bytes.
#[inline(always)]
fn load_digit_runs<S: Simd, const FIRST_RUN: usize>(
    window: &PaddedWindow,
    delimiter_offsets: &[u16; 17],
    lengths: i8x16<S>,
    byte_ranks: i8x64<S>,
) -> u8x64<S> {
    let simd = lengths.simd;
    let words = load_preceding_words(
        simd,
        window,
        delimiter_offsets[1 + FIRST_RUN..].first_chunk().expect("FIRST_RUN is at most 8"),
    );
    let lengths = if S::u8s::LEN == 16 {
        // Interleaving repeats each length eight times, with no constant.
        let doubled_lengths: u16x8<S> =
            if FIRST_RUN == 0 { lengths.zip_low(lengths) } else { lengths.zip_high(lengths) }
                .bitcast();
        let (low, high): (u32x4<S>, u32x4<S>) = (
            doubled_lengths.zip_low(doubled_lengths).bitcast(),
            doubled_lengths.zip_high(doubled_lengths).bitcast(),
        );
        let low = low.zip_low(low).combine(low.zip_high(low));
        low.combine(high.zip_low(high).combine(high.zip_high(high))).bitcast()
    } else {
        let run_indices = u8x64::from_fn(simd, |byte| (FIRST_RUN + byte / 8) as u8);
        i8x64::block_splat(lengths).swizzle_dyn_within_blocks(run_indices)
    };
    lengths.simd_gt(byte_ranks).select(words, u8x64::splat(simd, 0))
}

/// The eight bytes before each delimiter. Because of the leading padding, they start at the
/// delimiter's offset in `window`.
#[inline(always)]
fn load_preceding_words<S: Simd>(
    simd: S,
    window: &PaddedWindow,
    delimiter_offsets: &[u16; 8],
) -> u8x64<S> {
    let first_offset = usize::from(delimiter_offsets[0]);
    // Vectors of this width permute 128 bytes in one instruction.
    if S::u8s::LEN == 64 && delimiter_offsets[7].wrapping_sub(delimiter_offsets[0]) <= 128 - 8 {
        let [low_bytes, high_bytes] = [first_offset, first_offset + 64]
            .map(|byte_offset| u8x64::from_slice(simd, &window[byte_offset..][..64]));
        let offsets = u8x64::block_splat(
            u16x8::load_array_ref(simd, delimiter_offsets).bitcast::<u8x16<S>>(),
        );
        let offsets =
            offsets.swizzle_dyn_within_blocks(u8x64::from_fn(simd, |lane| lane as u8 / 8 * 2));
        let shuffle = offsets - first_offset as u8 + u8x64::from_fn(simd, |byte| byte as u8 % 8);
        return low_bytes.concat_swizzle_dyn(high_bytes, shuffle);
    }
    // Without `black_box`, the compiler extracts each offset from a vector, which is slower than a
    // load.
    let delimiter_offsets = std::hint::black_box(delimiter_offsets);
    let words = u64x8::from_fn(
        simd,
        #[inline(always)]
        |run| {
            bytemuck::pod_read_unaligned(
                &window[usize::from(delimiter_offsets[run])..][..LEADING_PADDING_BYTES],
            )
        },
    );
    words.bitcast()
}

/// Non-zero in each 32-bit lane in which a byte of `bytes` equals that of `expected_bytes`.
#[inline(always)]
fn match_bytes<S: Simd>(bytes: u8x64<S>, expected_bytes: u8x64<S>) -> i32x16<S> {
    bytes.simd_eq(expected_bytes).to_vector().bitcast()
}
