//! Conversion of vertex colours from sRGB in the file's range to linear.

use std::sync::LazyLock;

use super::IndexedPrimitive;
use crate::geometry::gather_values;
use crate::model::{Buffer, srgb_to_linear};
use crate::obj::read::chunk::{MrgbColors, NO_COLOR};
use crate::obj::read::elements::POSITION;

/// The colour of each position in a file.
pub(super) struct VertexColors {
    /// Empty, or one for each position.
    srgb_colors: Vec<[f32; 3]>,
    /// The maximum channel value: 1 or 255.
    max_channel: f32,
}

impl VertexColors {
    pub fn new(
        mut srgb_colors: Vec<[f32; 3]>,
        mrgb_colors: &[MrgbColors],
        position_count: usize,
    ) -> Self {
        // A value slightly above 1 is a rounding error or a highlight, not a nearly black colour in
        // 0–255.
        let is_byte_range = |colors: &[f32]| {
            colors
                .iter()
                .fold(false, |has_large_value, &channel| has_large_value | (channel >= 2.0))
        };
        let max_channel =
            if srgb_colors.as_flattened().chunks(1024).any(is_byte_range) { 255.0 } else { 1.0 };
        if !(srgb_colors.is_empty() && mrgb_colors.is_empty()) {
            srgb_colors.resize(position_count, NO_COLOR);
        }
        let mut previous_end_index = 0;
        for MrgbColors { preceding_vertex_count, colors } in mrgb_colors {
            // `#MRGB` colours apply to the vertices that immediately precede them.
            let start_index =
                preceding_vertex_count.saturating_sub(colors.len()).max(previous_end_index);
            for (output, color) in srgb_colors.iter_mut().skip(start_index).zip(colors) {
                *output = color.map(|channel| f32::from(channel) * max_channel / 255.0);
            }
            previous_end_index = start_index + colors.len();
        }
        Self { srgb_colors, max_channel }
    }

    /// The linear RGBA colours of each of `primitives`; empty for one without a coloured vertex.
    /// The result is empty if the file has no colours.
    pub fn gather_linear(self, primitives: &[IndexedPrimitive]) -> Vec<Buffer<[f32; 4]>> {
        if self.srgb_colors.is_empty() {
            return Vec::new();
        }
        let is_colored = |position_index: usize| !self.srgb_colors[position_index][0].is_nan();
        let index_lists = primitives.iter().map(|primitive| {
            let position_indices = &primitive.attribute_indices[POSITION];
            let has_colors =
                position_indices.iter().any(|&position_index| is_colored(position_index as usize));
            if has_colors { &position_indices[..] } else { &[] }
        });
        let (srgb_table, channel_scale) = (&*SRGB_TABLE, STEP_COUNT / self.max_channel);
        let index_lists: Vec<&[u32]> = index_lists.collect();
        gather_values(index_lists.iter().copied(), |position_index| {
            let [red, green, blue] = self.srgb_colors[position_index];
            let to_linear = |channel: f32| {
                // This also maps the NaN of an uncoloured vertex to white.
                let scaled_channel = if channel * channel_scale < STEP_COUNT {
                    channel * channel_scale
                } else {
                    STEP_COUNT
                };
                let scaled_channel = if scaled_channel > 0.0 { scaled_channel } else { 0.0 };
                let biased_step = scaled_channel + ROUNDING_BIAS;
                let [value, slope] = srgb_table[biased_step.to_bits() as usize % srgb_table.len()];
                value + slope * (scaled_channel - (biased_step - ROUNDING_BIAS))
            };
            [to_linear(red), to_linear(green), to_linear(blue), 1.0]
        })
    }
}

/// With this many intervals, a piecewise linear approximation of the sRGB curve errs by under
/// 10^-6.
const STEP_COUNT: f32 = 4.0 * 255.0;
/// Adding this value rounds to an integer, which is then in the low mantissa bits.
const ROUNDING_BIAS: f32 = (1 << 23) as f32;

/// The value and the slope of the sRGB decoding curve at each step.
static SRGB_TABLE: LazyLock<[[f32; 2]; 1024]> = LazyLock::new(|| {
    std::array::from_fn(|step| {
        let evaluate_curve = |offset: f32| srgb_to_linear((step as f32 + offset) / STEP_COUNT);
        [evaluate_curve(0.0), evaluate_curve(0.5) - evaluate_curve(-0.5)]
    })
});
