//! The properties of a material that an atlas tile can encode.

use std::cmp::Ordering;
use std::sync::Arc;

use glam::Vec3;

use super::slots::{SlotSet, decode_channel, encode_channel};
use crate::model::{Image, Material, Texture, TextureSlot, Wrap};

/// The content of one tile. Its ordering is deterministic, so atlas layouts are too.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct TileContent {
    /// One for each of [`TextureSlot::ALL`].
    pub layers: [SlotContent; 5],
    pub wrap: [Wrap; 2],
}

/// The image and factors of one texture slot.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SlotContent {
    pub image: Option<ImageKey>,
    /// The bits of each channel's factor.
    factor_bits: [u32; 4],
}

/// An image that compares by its content.
#[derive(Clone)]
pub struct ImageKey(pub Arc<Image>);

impl TileContent {
    /// Returns this content with only `slots`. If `has_vertex_tints`, the RGB factors of a base
    /// colour image are reset to 1.
    pub fn select_slots(&self, slots: SlotSet, has_vertex_tints: bool) -> Self {
        const ONE_BITS: u32 = 1.0_f32.to_bits();
        let mut layers = TextureSlot::ALL.map(|slot| match slots.contains(slot) {
            true => self.layers[slot as usize].clone(),
            false => SlotContent { image: None, factor_bits: [ONE_BITS; 4] },
        });
        let base_color = &mut layers[TextureSlot::BaseColor as usize];
        if has_vertex_tints && base_color.image.is_some() {
            base_color.factor_bits[..3].fill(ONE_BITS);
        }
        let has_image = layers.iter().any(|layer| layer.image.is_some());
        Self { layers, wrap: if has_image { self.wrap } else { Default::default() } }
    }

    pub fn from_material(material: &Material) -> Self {
        let create_layer = |texture: &Option<Texture>, factors: [f32; 4]| SlotContent {
            image: texture.as_ref().map(|texture| ImageKey(texture.image.clone())),
            factor_bits: factors.map(f32::to_bits),
        };
        let create_scaled_layer = |texture: &Option<Texture>, factor: f32| {
            create_layer(texture, [if texture.is_some() { factor } else { 1.0 }, 1.0, 1.0, 1.0])
        };
        let [red, green, blue] = material.emissive;
        let layers = [
            create_layer(&material.base_color_texture, material.base_color),
            create_layer(
                &material.metallic_roughness_texture,
                [1.0, material.roughness, material.metallic, 1.0],
            ),
            create_scaled_layer(&material.normal_texture, material.normal_scale),
            create_scaled_layer(&material.occlusion_texture, material.occlusion_strength),
            create_layer(&material.emissive_texture, [red, green, blue, 1.0]),
        ];
        Self {
            layers,
            wrap: material
                .textures()
                .next()
                .map(|texture| texture.sampler.wrap)
                .unwrap_or_default(),
        }
    }
}

impl SlotContent {
    /// Returns the texel of a slot that has no image.
    pub fn compute_constant_texel(&self, slot: TextureSlot) -> [u8; 4] {
        match slot {
            TextureSlot::Normal => [128, 128, 255, 255],
            _ => std::array::from_fn(|channel| self.apply_factor(slot, channel, u8::MAX)),
        }
    }

    /// Whether all factors are 1.
    pub fn has_identity_factors(&self) -> bool {
        self.factor_bits == [1.0_f32.to_bits(); 4]
    }

    /// Applies the factors to `texels`, in linear space.
    pub fn apply_factors(&self, slot: TextureSlot, texels: &mut [[u8; 4]]) {
        if slot == TextureSlot::Normal {
            let scale = f32::from_bits(self.factor_bits[0]);
            for [x, y, z, _] in texels {
                let normal = Vec3::from([*x, *y, *z].map(f32::from)) / 127.5 - 1.0;
                let normal = (normal * Vec3::new(scale, scale, 1.0)).normalize_or(Vec3::Z);
                [*x, *y, *z] = (normal * 127.5 + 128.0).to_array().map(|component| component as u8);
            }
            return;
        }
        let lookup_tables: [[u8; 256]; 4] = std::array::from_fn(|channel| {
            std::array::from_fn(|byte| self.apply_factor(slot, channel, byte as u8))
        });
        for texel in texels {
            *texel =
                std::array::from_fn(|channel| lookup_tables[channel][usize::from(texel[channel])]);
        }
    }

    fn apply_factor(&self, slot: TextureSlot, channel: usize, byte: u8) -> u8 {
        let (value, factor) =
            (decode_channel(slot, channel, byte), f32::from_bits(self.factor_bits[channel]));
        let scaled_value = if slot == TextureSlot::Occlusion {
            1.0 + factor * (value - 1.0)
        } else {
            value * factor
        };
        encode_channel(slot, channel, scaled_value)
    }
}

impl Ord for ImageKey {
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ordering::Equal;
        }
        let [left_bytes, right_bytes] = [self, other].map(|key| key.0.bytes.as_bytes());
        (left_bytes.len(), left_bytes).cmp(&(right_bytes.len(), right_bytes))
    }
}

impl PartialOrd for ImageKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ImageKey {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for ImageKey {}
