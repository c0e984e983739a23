//! Images that are computed from the channels of others, on first use.
//!
//! Inspecting or picking a model never computes them, and [`Image::decode`] skips the PNG encoder.
//! Nothing here uses the thread pool: callers may hold a lock, which work stealing could re-enter.

use std::sync::OnceLock;

use bytes::Bytes;
use glam::Vec3;

use super::repack::{ChannelMap, PackOperation};
use super::{Image, Pixels};
use crate::Result;

/// A [`PackOperation`] and its inputs.
pub(super) struct PackedImage {
    operation: PackOperation,
    inputs: [Option<ChannelMap>; 2],
    /// The width and height of the larger input.
    pub size: [u32; 2],
    png: OnceLock<Bytes>,
}

impl PackedImage {
    /// Fails if an input is known not to decode.
    pub fn new(operation: PackOperation, inputs: [Option<&ChannelMap>; 2]) -> Result<Self> {
        let [first_size, second_size] =
            inputs.map(|input| input.map_or(Ok([1; 2]), |map| map.texture.image.check_decodable()));
        // A reader falls back to the colour map alone, so it must learn of a corrupt opacity map now.
        if let (PackOperation::Opacity, Some(opacity_map)) = (operation, inputs[1]) {
            opacity_map.texture.image.visit_alpha(|_| ())?;
        }
        let count_pixels = |&[width, height]: &[u32; 2]| u64::from(width) * u64::from(height);
        let size = std::cmp::max_by_key(first_size?, second_size?, count_pixels);
        let inputs = inputs.map(Option::<&ChannelMap>::cloned);
        Ok(Self { operation, inputs, size, png: OnceLock::new() })
    }

    pub fn has_alpha_channel(&self) -> bool {
        self.operation == PackOperation::Opacity
    }

    /// The encoded image. It is empty if [`compute_pixels`](Self::compute_pixels) fails.
    pub fn get_png(&self) -> &Bytes {
        self.png.get_or_init(|| {
            self.compute_pixels().and_then(|pixels| pixels.to_png()).unwrap_or_default().into()
        })
    }

    pub fn compute_pixels(&self) -> Result<Pixels> {
        self.apply_operation(self.get_input_images())
    }

    /// As [`compute_pixels`](Self::compute_pixels), but only alpha is valid, and at the resolution
    /// of the opacity map.
    pub fn compute_alpha(&self) -> Result<Pixels> {
        self.apply_operation([None, self.get_input_images()[1]])
    }

    fn get_input_images(&self) -> [Option<&Image>; 2] {
        self.inputs.each_ref().map(|input| input.as_ref().map(|map| &*map.texture.image))
    }

    fn apply_operation(&self, images: [Option<&Image>; 2]) -> Result<Pixels> {
        let [first_map, second_map] = self.inputs.each_ref().map(Option::as_ref);
        let [first_pixels, second_pixels] = images.map(Pixels::decode_or_white);
        let (first_pixels, second_pixels) = (first_pixels?, second_pixels?);
        Ok(match self.operation {
            PackOperation::Opacity => {
                let has_alpha = second_pixels.rgba.iter().any(|texel| texel[3] < u8::MAX);
                let read_opacity = create_channel_reader(second_map, if has_alpha { 3 } else { 1 });
                Pixels::combine_texels(
                    [&first_pixels, &second_pixels],
                    |[[red, green, blue, _], mask]| [red, green, blue, read_opacity(mask)],
                )
            }
            PackOperation::MetallicRoughness => {
                let read_roughness = create_channel_reader(first_map, 1);
                let read_metalness = create_channel_reader(second_map, 2);
                Pixels::combine_texels([&first_pixels, &second_pixels], |[roughness, metalness]| {
                    [255, read_roughness(roughness), read_metalness(metalness), 255]
                })
            }
            PackOperation::Normals => {
                compute_normals(&first_pixels, create_channel_reader(first_map, 1))
            }
        })
    }
}

fn create_channel_reader(
    map: Option<&ChannelMap>,
    default_channel: usize,
) -> impl Fn([u8; 4]) -> u8 + use<> {
    let channel = map.and_then(|map| map.channel).unwrap_or(default_channel);
    let inversion_mask = if map.is_some_and(|map| map.is_inverted) { u8::MAX } else { 0 };
    move |texel| texel[channel] ^ inversion_mask
}

/// A normal map is mostly (0.5, 0.5, 1). Ordinary colour maps are also used as height maps.
pub(super) fn is_normal_map(pixels: &Pixels) -> bool {
    let is_blue =
        |[red, green, blue, _]: &&[u8; 4]| *blue > 160 && blue.saturating_sub(*red.min(green)) > 32;
    pixels.rgba.iter().filter(is_blue).count() * 4 > pixels.rgba.len()
}

/// The normals of a repeating height field, in which black to white rises 1% of the width.
fn compute_normals(height_map: &Pixels, read_height: impl Fn([u8; 4]) -> u8) -> Pixels {
    let (width, height) = (height_map.width as usize, height_map.height as usize);
    let slope_per_level = 0.01 * width as f32 / 255.0 / 2.0;
    let sample_height = |x: usize, y: usize| {
        f32::from(read_height(height_map.rgba[y % height * width + x % width]))
    };
    let rgba = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| {
        let delta_x = sample_height(x + 1, y) - sample_height(x + width - 1, y);
        let delta_y = sample_height(x, y + 1) - sample_height(x, y + height - 1);
        // Green points up the image.
        let normal =
            Vec3::new(-delta_x * slope_per_level, delta_y * slope_per_level, 1.0).normalize();
        (normal * 127.5 + 128.0).extend(255.0).to_array().map(|level| level as u8)
    });
    Pixels { rgba: rgba.collect(), ..*height_map }
}
