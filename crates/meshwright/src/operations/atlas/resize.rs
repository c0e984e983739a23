//! Resampling in linear space, row by row, so that a large texture needs no `f32` copy.

use glam::{UVec2, Vec4};

use super::slots::{decode_channel, encode_channel};
use crate::model::{Pixels, TextureSlot};

/// Resamples `source_pixels` to `output_size` with a tent filter. `slot` selects the transfer
/// function.
pub fn resize_pixels(
    source_pixels: &Pixels,
    output_size: UVec2,
    slot: TextureSlot,
) -> Vec<[u8; 4]> {
    let linear_tables: [[f32; 256]; 4] = std::array::from_fn(|channel| {
        std::array::from_fn(|byte| decode_channel(slot, channel, byte as u8))
    });
    let (column_taps, source_width) =
        (compute_filter_taps(source_pixels.width, output_size.x), source_pixels.width as usize);
    let mut row_sums = vec![Vec4::ZERO; source_width];
    let mut output_texels = Vec::with_capacity(output_size.element_product() as usize);
    for row_taps in compute_filter_taps(source_pixels.height, output_size.y) {
        row_sums.fill(Vec4::ZERO);
        for (row, weight) in row_taps {
            for (weighted_sum, texel) in
                row_sums.iter_mut().zip(&source_pixels.rgba[row * source_width..])
            {
                let texel = std::array::from_fn(|channel| {
                    linear_tables[channel][usize::from(texel[channel])]
                });
                *weighted_sum += Vec4::from_array(texel) * weight;
            }
        }
        output_texels.extend(column_taps.iter().map(|taps| {
            let weighted_sum: Vec4 =
                taps.iter().map(|&(column, weight)| row_sums[column] * weight).sum();
            std::array::from_fn::<u8, 4, _>(|channel| {
                encode_channel(slot, channel, weighted_sum[channel])
            })
        }));
    }
    output_texels
}

/// Returns, for each output texel of one axis, the indices and weights of its source texels.
fn compute_filter_taps(source_size: u32, output_size: u32) -> Vec<Vec<(usize, f32)>> {
    let scale_ratio = source_size as f32 / output_size as f32;
    let radius = scale_ratio.max(1.0);
    let taps = (0..output_size).map(|output_index| {
        let center = (output_index as f32 + 0.5) * scale_ratio - 0.5;
        let support = (center - radius).ceil() as usize
            ..=((center + radius) as usize).min(source_size as usize - 1);
        let compute_weight =
            |source_index: usize| (radius - (source_index as f32 - center).abs()).max(0.0);
        let total_weight: f32 = support.clone().map(compute_weight).sum();
        support
            .map(|source_index| (source_index, compute_weight(source_index) / total_weight))
            .collect()
    });
    taps.collect()
}
