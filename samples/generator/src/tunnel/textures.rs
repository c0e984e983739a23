//! Tiling textures for the tunnel. They are quantized to few levels, which keeps the PNG files small.

use glam::{Vec2, Vec3, ivec2, vec2};
use meshwright::model::Pixels;

use super::{BALLAST, CONCRETE, CUT_ROCK, HAZARD, ROCK, TIMBER};
use crate::noise::{sample_value_noise, sample_worley_noise};
use crate::part::MaterialSpec;

/// A material, its texture's size in pixels, the darkest and lightest sRGB colour, and the brightness
/// function.
type TextureSpec = (MaterialSpec, u32, [u32; 2], fn(Vec2) -> f32);

/// Returns the texture of the material `name`, if it has one.
pub fn generate_texture(name: &str) -> Option<Pixels> {
    let texture_specs: [TextureSpec; 6] = [
        (ROCK, 256, [0x5a4c45, 0xc9b299], sample_rock),
        (CUT_ROCK, 128, [0x3b3538, 0x7d6c63], sample_strata),
        (BALLAST, 128, [0x45434a, 0xa39d98], sample_ballast),
        (CONCRETE, 128, [0x86868a, 0xd6d3cb], sample_concrete),
        (TIMBER, 64, [0x6a4428, 0xb98551], sample_timber),
        (HAZARD, 64, [0x25262b, 0xffc21f], sample_stripes),
    ];
    let (_, side_length, color_range, sample_brightness) =
        texture_specs.into_iter().find(|(material, ..)| material.name == name)?;
    let [dark_color, light_color] =
        color_range.map(|rgb: u32| Vec3::from_slice(&rgb.to_be_bytes().map(f32::from)[1..]));
    let rgba = (0..side_length * side_length).map(|index: u32| {
        const LEVEL_COUNT: f32 = 20.0;
        let uv = (vec2((index % side_length) as f32, (index / side_length) as f32) + 0.5)
            / side_length as f32;
        let brightness =
            (sample_brightness(uv).clamp(0.0, 1.0) * LEVEL_COUNT).round() / LEVEL_COUNT;
        dark_color
            .lerp(light_color, brightness)
            .extend(255.0)
            .to_array()
            .map(|channel| channel as u8)
    });
    Some(Pixels { width: side_length, height: side_length, rgba: rgba.collect() })
}

fn sample_rock(uv: Vec2) -> f32 {
    let uv_distortion =
        vec2(sample_value_noise(uv, ivec2(14, 14), 1), sample_value_noise(uv, ivec2(14, 14), 2));
    let worley_sample = sample_worley_noise(uv + uv_distortion * 0.02, ivec2(5, 9), 3);
    let crack_weight = (1.0 - worley_sample.edge_distance * 14.0).max(0.0);
    0.38 + 0.3 * worley_sample.cell_value + 0.2 * sample_value_noise(uv, ivec2(12, 30), 7)
        - 0.3 * crack_weight
}

fn sample_strata(uv: Vec2) -> f32 {
    let distorted_uv = uv + vec2(0.0, 0.06 * sample_value_noise(uv, ivec2(3, 2), 11));
    0.15 + 0.6 * sample_value_noise(distorted_uv, ivec2(1, 22), 12)
        + 0.2 * sample_value_noise(uv, ivec2(16, 24), 13)
}

fn sample_ballast(uv: Vec2) -> f32 {
    let worley_sample = sample_worley_noise(uv, ivec2(14, 14), 21);
    0.2 + (0.25 + 0.5 * worley_sample.cell_value) * (worley_sample.edge_distance * 5.0).min(1.0)
}

fn sample_concrete(uv: Vec2) -> f32 {
    let is_joint = uv.x < 0.016;
    if is_joint { 0.1 } else { 0.6 + 0.2 * sample_value_noise(uv, ivec2(7, 7), 31) }
}

fn sample_timber(uv: Vec2) -> f32 {
    let is_gap = (uv.y * 4.0).fract() < 0.07;
    if is_gap { 0.0 } else { 0.35 + 0.55 * sample_value_noise(uv, ivec2(2, 24), 41) }
}

fn sample_stripes(uv: Vec2) -> f32 {
    0.5 + 12.0 * (((uv.x + uv.y).fract() - 0.5).abs() - 0.25)
}
