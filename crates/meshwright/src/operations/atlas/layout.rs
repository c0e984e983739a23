//! The layout and resolution of the atlas images that share one UV set.

use glam::UVec2;

use super::pack::{Packing, pack_tiles};
use super::tile::TileContent;
use crate::model::TextureSlot;

/// The maximum factor by which an image's resolution is reduced. Its padding is then two texels.
pub const MAX_DIVISOR: u32 = 4;

/// The tile positions and image sizes of an atlas, computed before any texel.
pub struct AtlasLayout {
    pub packing: Packing,
    /// Each slot that gets an image, with the divisor from `packing.size` to that image's size.
    pub slot_divisors: Vec<(TextureSlot, u32)>,
    /// Whether occlusion is the red channel of the metallic-roughness image.
    pub has_packed_occlusion: bool,
    /// Whether the base colour image is also the emissive one.
    pub has_emissive_base_color: bool,
}

impl AtlasLayout {
    /// `image_sizes` has, for each of `tile_contents`, the size of each layer's image, or zero.
    pub fn new(tile_contents: &[TileContent], image_sizes: &[[UVec2; 5]], max_size: u32) -> Self {
        let tile_sizes = image_sizes
            .iter()
            .map(|layer_sizes| layer_sizes.iter().fold(UVec2::ZERO, |a, &b| a.max(b)));
        let tile_sizes: Vec<UVec2> = tile_sizes.collect();
        let packing = pack_tiles(&tile_sizes, max_size);
        let has_image = |slot: TextureSlot| {
            let first_layer = &tile_contents[0].layers[slot as usize];
            first_layer.image.is_some()
                || tile_contents.iter().any(|content| content.layers[slot as usize] != *first_layer)
        };
        let has_packed_occlusion = tile_contents.iter().any(|content| {
            let [occlusion_image, roughness_image] =
                [TextureSlot::Occlusion, TextureSlot::MetallicRoughness]
                    .map(|slot| &content.layers[slot as usize].image);
            occlusion_image.is_some() && occlusion_image == roughness_image
        });
        let has_emissive_base_color = has_image(TextureSlot::BaseColor)
            && tile_contents.iter().all(|content| {
                content.layers[TextureSlot::Emissive as usize]
                    == content.layers[TextureSlot::BaseColor as usize]
            });

        // A slot's image needs only the resolution of its source images.
        let find_divisor = |slot: TextureSlot| {
            let is_lossless = |&divisor: &u32| {
                let mut tile_entries = image_sizes.iter().zip(&tile_sizes).zip(&packing.cells);
                tile_entries.all(|((layer_sizes, &tile_size), cell)| {
                    let layer_size = layer_sizes[slot as usize];
                    layer_size == UVec2::ZERO
                        || (layer_size * divisor).cmple(tile_size).all()
                            && cell.tile_size % divisor == UVec2::ZERO
                })
            };
            [MAX_DIVISOR, 2].into_iter().find(is_lossless).unwrap_or(1)
        };
        let slot_divisors = TextureSlot::ALL
            .into_iter()
            .filter(|&slot| has_image(slot))
            .filter_map(|slot| match slot {
                TextureSlot::Occlusion if has_packed_occlusion => None,
                TextureSlot::Emissive if has_emissive_base_color => None,
                TextureSlot::MetallicRoughness if has_packed_occlusion => {
                    Some((slot, find_divisor(slot).min(find_divisor(TextureSlot::Occlusion))))
                }
                _ => Some((slot, find_divisor(slot))),
            });
        Self {
            slot_divisors: slot_divisors.collect(),
            packing,
            has_packed_occlusion,
            has_emissive_base_color,
        }
    }

    /// Returns the total texel count of all images.
    pub fn count_texels(&self) -> u64 {
        let image_sizes =
            self.slot_divisors.iter().map(|&(_, divisor)| self.packing.size / divisor);
        image_sizes.map(|size| size.as_u64vec2().element_product()).sum()
    }
}
