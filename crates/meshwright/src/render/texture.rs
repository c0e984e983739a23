//! Decodes and samples the textures of a scene.

use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use glam::{Vec2, Vec4};

use crate::model::{Image, Material, Pixels, Texture, srgb_to_linear};
use crate::task::parallel;
use crate::{WarningKind, Warnings};

/// Decoded images by address. Their total texel count is limited to about [`Pixels::MAX_COUNT`].
pub(super) struct DecodedImages(HashMap<usize, Pixels>);

impl DecodedImages {
    /// Decodes the images of `materials` that the renderer uses. Each skipped or downsampled
    /// image produces a warning.
    pub fn new<'a>(materials: impl Iterator<Item = &'a Material>, warnings: &mut Warnings) -> Self {
        let textures = materials.flat_map(|material| {
            [
                &material.base_color_texture,
                &material.metallic_roughness_texture,
                &material.emissive_texture,
                &material.normal_texture,
            ]
        });
        let mut visited_addresses = HashSet::default();
        let images = textures.flatten().map(|texture| &texture.image);
        let images: Vec<_> =
            images.filter(|image| visited_addresses.insert(get_address(image))).collect();
        Self::decode(images, Pixels::MAX_COUNT, warnings)
    }

    fn decode(images: Vec<&Arc<Image>>, texel_budget: u64, warnings: &mut Warnings) -> Self {
        let image_sizes = images.iter().filter_map(|image| image.size().ok());
        let texel_counts = image_sizes.map(|[width, height]| u64::from(width) * u64::from(height));
        // The decoder rejects larger images.
        let texel_counts = texel_counts.filter(|&texel_count| texel_count <= Pixels::MAX_COUNT);
        let max_texel_count = compute_max_texel_count(texel_counts.collect(), texel_budget);
        let decode_results = parallel::map(images, |image| {
            (
                image,
                image
                    .decode()
                    .map(|pixels| (pixels.rgba.len(), subsample_pixels(pixels, max_texel_count))),
            )
        });
        let mut decoded_images = HashMap::default();
        for (image, result) in decode_results {
            match result {
                Ok((source_texel_count, pixels)) => {
                    if pixels.rgba.len() < source_texel_count {
                        let message = format!(
                            "texture `{}` was drawn at {} by {}, since all textures together \
                             exceed the limit of {texel_budget} texels",
                            image.get_display_name(),
                            pixels.width,
                            pixels.height,
                        );
                        warnings.add(WarningKind::Approximated, message);
                    }
                    decoded_images.insert(get_address(image), pixels);
                }
                Err(error) => {
                    let message = format!("{}; it was not drawn", error.message);
                    warnings.add(WarningKind::BadTexture, message);
                }
            }
        }
        Self(decoded_images)
    }

    /// The texels of `texture`, unless its image could not be decoded.
    pub fn get(&self, texture: &Texture) -> Option<&Pixels> {
        self.0.get(&get_address(&texture.image))
    }
}

fn get_address(image: &Arc<Image>) -> usize {
    Arc::as_ptr(image).addr()
}

/// Returns the largest per-image texel limit with which `texel_counts` fit in `texel_budget`.
fn compute_max_texel_count(mut texel_counts: Vec<u64>, mut texel_budget: u64) -> u64 {
    texel_counts.sort_unstable();
    for (texel_count, remaining_image_count) in
        texel_counts.iter().zip((1..=texel_counts.len() as u64).rev())
    {
        if texel_count * remaining_image_count > texel_budget {
            return (texel_budget / remaining_image_count).max(1);
        }
        texel_budget -= texel_count;
    }
    u64::MAX
}

/// Keeps about `max_texel_count` evenly spaced texels. Rays point-sample a texture, so none are
/// averaged.
fn subsample_pixels(pixels: Pixels, max_texel_count: u64) -> Pixels {
    let texel_stride = (pixels.rgba.len() as f64 / max_texel_count as f64).sqrt().ceil() as u32;
    if texel_stride <= 1 {
        return pixels;
    }
    let rows = pixels.rgba.chunks(pixels.width.max(1) as usize).step_by(texel_stride as usize);
    let rgba = rows.flat_map(|row| row.iter().step_by(texel_stride as usize).copied()).collect();
    Pixels {
        width: pixels.width.div_ceil(texel_stride),
        height: pixels.height.div_ceil(texel_stride),
        rgba,
    }
}

/// The encoding of a texture's RGB channels. Alpha is always linear.
#[derive(Clone, Copy)]
pub(super) enum ColorSpace {
    Linear,
    Srgb,
}

/// Returns the linear value at `uv`. Texels are decoded before they are interpolated, as on a GPU.
pub(super) fn sample_texture(
    texture: &Texture,
    pixels: &Pixels,
    color_space: ColorSpace,
    uv: Vec2,
) -> Vec4 {
    static DECODING_TABLES: LazyLock<[[f32; 256]; 2]> = LazyLock::new(|| {
        let linear_table = std::array::from_fn(|byte| byte as f32 / 255.0);
        [linear_table, linear_table.map(srgb_to_linear)]
    });
    let [linear_table, srgb_table] = &*DECODING_TABLES;
    let rgb_table = match color_space {
        ColorSpace::Linear => linear_table,
        ColorSpace::Srgb => srgb_table,
    };
    let uv_transform = texture.transform;
    let mut uv = uv * Vec2::from(uv_transform.scale);
    if uv_transform.rotation != 0.0 {
        uv = Vec2::from_angle(-uv_transform.rotation).rotate(uv);
    }
    let texture_size = [pixels.width, pixels.height].map(i64::from);
    let texel_position = (uv + Vec2::from(uv_transform.offset))
        * Vec2::new(texture_size[0] as f32, texture_size[1] as f32);
    let fetch_texel = |texel_position: Vec2| {
        let wrap = texture.sampler.wrap;
        let [x, y] = [0, 1]
            .map(|axis| wrap[axis].wrap_index(texel_position[axis] as i64, texture_size[axis]));
        let [red, green, blue, alpha] =
            pixels.rgba[(y * texture_size[0] + x) as usize].map(usize::from);
        Vec4::new(rgb_table[red], rgb_table[green], rgb_table[blue], linear_table[alpha])
    };
    if texture.sampler.nearest {
        return fetch_texel(texel_position.floor());
    }
    let top_left_texel = (texel_position - 0.5).floor();
    let fraction = (texel_position - 0.5 - top_left_texel).max(Vec2::ZERO);
    let sample_row = |left_texel: Vec2| {
        fetch_texel(left_texel).lerp(fetch_texel(left_texel + Vec2::X), fraction.x)
    };
    sample_row(top_left_texel).lerp(sample_row(top_left_texel + Vec2::Y), fraction.y)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subsampling_keeps_rows_and_columns_aligned() {
        let pixels =
            Pixels { width: 5, height: 3, rgba: (0..15).map(|level| [level; 4]).collect() };
        let rgba = [0, 2, 4, 10, 12, 14].map(|level| [level; 4]).into();
        assert_eq!(subsample_pixels(pixels, 6), Pixels { width: 3, height: 2, rgba });
    }

    #[test]
    fn texel_limit_reduces_only_the_largest_textures() {
        assert_eq!(compute_max_texel_count(vec![90, 4, 16, 70], 100), 40);
        assert_eq!(compute_max_texel_count(vec![80, 4, 16], 100), u64::MAX);
    }

    #[test]
    fn downsampled_texture_produces_a_warning() {
        let [large_image, small_image] = [("large", 8), ("small", 2)].map(|(name, side)| {
            let rgba = vec![[9; 4]; (side * side) as usize];
            Arc::new(Pixels { width: side, height: side, rgba }.to_image(name).unwrap())
        });
        let mut warnings = Warnings::default();
        DecodedImages::decode(vec![&large_image, &small_image], 20, &mut warnings);
        let [warning] = &warnings[..] else { panic!("{warnings:?}") };
        assert!(warning.message.contains("`large` was drawn at 4 by 4"), "{warning}");
    }
}
