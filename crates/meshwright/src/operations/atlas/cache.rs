//! Builds atlas images, and caches them and their intermediate results.

use std::sync::Arc;

use glam::{UVec2, Vec2};

use super::AtlasSize;
use super::bounded_cache::BoundedCache;
use super::encode::{PaddedTile, encode_png};
use super::layout::AtlasLayout;
use super::pack::PADDING;
use super::resize::resize_pixels;
use super::slots::{get_image_name, replace_texture};
use super::tile::{ImageKey, TileContent};
use crate::Result;
use crate::model::{Image, ImageFormat, Material, Pixels, Sampler, Texture, TextureSlot};

/// The decoded images, layouts and atlases of earlier calls to
/// [`build_atlases`](super::build_atlases).
///
/// Reuse one cache for models that share textures; threads may share it. Each of its five tables is
/// cleared when it exceeds 256 MiB.
#[derive(Default)]
pub struct AtlasCache {
    image_sizes: BoundedCache<ImageKey, Option<UVec2>>,
    decoded_images: BoundedCache<ImageKey, Result<Arc<Pixels>>>,
    layouts: BoundedCache<(Vec<TileContent>, u32), Arc<AtlasLayout>>,
    atlases: BoundedCache<(Vec<TileContent>, u32, bool), Result<Arc<Atlas>>>,
    downscaled_images: BoundedCache<(ImageKey, TextureSlot, u32), Option<Arc<Image>>>,
}

pub struct Atlas {
    pub size: AtlasSize,
    /// The origin and extent of each tile, in UV space.
    pub uv_rectangles: Vec<(Vec2, Vec2)>,
    /// The images of the slots in which the tiles differ or have source images.
    images: Vec<(TextureSlot, Arc<Image>)>,
}

impl Atlas {
    /// Assigns the atlas's images to `material`, which must be the material of one of its tiles.
    pub fn apply_to(&self, material: &mut Material, sampler: Sampler, uv_set: usize) {
        material.name = "atlas".into();
        for (slot, image) in &self.images {
            replace_texture(
                material,
                *slot,
                Texture { sampler, uv_set, ..Texture::new(image.clone()) },
            );
        }
    }
}

impl AtlasCache {
    /// Creates an empty cache.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the tile size at which `content` is not downscaled, or `None` if an image cannot be
    /// decoded.
    pub(super) fn measure_tile(&self, content: &TileContent) -> Option<[u32; 2]> {
        let mut images = content.layers.iter().filter_map(|layer| layer.image.as_ref());
        let largest_size = images.try_fold(UVec2::ZERO, |largest_size, image| {
            Some(largest_size.max(self.measure_image(image)?))
        });
        largest_size.map(Into::into)
    }

    /// The size of `image`, unless it cannot be decoded.
    pub(super) fn measure_image(&self, image: &ImageKey) -> Option<UVec2> {
        let measure_size =
            || self.decode_image(image).ok().map(|pixels| UVec2::new(pixels.width, pixels.height));
        let size = self
            .image_sizes
            .get_or_compute(image.clone(), || (measure_size(), image.0.bytes.len()));
        size.filter(|size| size.min_element() > 0)
    }

    /// The size of the image of each layer of `content`, or zero.
    pub(super) fn measure_layers(&self, content: &TileContent) -> [UVec2; 5] {
        content.layers.each_ref().map(|layer| {
            layer.image.as_ref().and_then(|image| self.measure_image(image)).unwrap_or_default()
        })
    }

    /// Returns the layout of the atlas of `tile_contents`.
    pub(super) fn plan_layout(
        &self,
        tile_contents: &[TileContent],
        max_size: u32,
    ) -> Arc<AtlasLayout> {
        self.layouts.get_or_compute((tile_contents.to_vec(), max_size), || {
            let layer_sizes: Vec<_> =
                tile_contents.iter().map(|content| self.measure_layers(content)).collect();
            (
                Arc::new(AtlasLayout::new(tile_contents, &layer_sizes, max_size)),
                size_of_val(tile_contents),
            )
        })
    }

    /// Returns the atlas of `tile_contents`. Its base colour image has alpha only if
    /// `has_alpha_mask`.
    pub(super) fn build_atlas(
        &self,
        tile_contents: &[TileContent],
        max_size: u32,
        has_alpha_mask: bool,
    ) -> Result<Arc<Atlas>> {
        self.atlases.get_or_compute((tile_contents.to_vec(), max_size, has_alpha_mask), || {
            let atlas = self.encode_atlas(tile_contents, max_size, has_alpha_mask);
            let image_byte_counts =
                atlas.iter().flat_map(|atlas| &atlas.images).map(|(_, image)| image.bytes.len());
            let byte_count = image_byte_counts.sum::<usize>() + size_of_val(tile_contents);
            (atlas.map(Arc::new), byte_count)
        })
    }

    /// Downscales `image` to fit `max_size`. Returns `None` if it already fits, or cannot be
    /// decoded.
    pub(super) fn downscale_image(
        &self,
        image: &Arc<Image>,
        slot: TextureSlot,
        max_size: u32,
    ) -> Option<(Arc<Image>, AtlasSize)> {
        let source_size = UVec2::from(image.size().ok()?).as_u64vec2();
        let (longest_side, max_side) = (source_size.max_element(), u64::from(max_size));
        let output_size = (longest_side > max_side)
            .then(|| (source_size * max_side / longest_side).as_uvec2().max(UVec2::ONE))?;
        let (image_key, width, height) = (ImageKey(image.clone()), output_size.x, output_size.y);
        let downscaled_image =
            self.downscaled_images.get_or_compute((image_key.clone(), slot, max_size), || {
                let downscaled_image = self.decode_image(&image_key).and_then(|pixels| {
                    Pixels { width, height, rgba: resize_pixels(&pixels, output_size, slot) }
                        .to_image(&image.name)
                });
                let byte_count = downscaled_image.as_ref().map_or(0, |image| image.bytes.len());
                (downscaled_image.ok().map(Arc::new), image.bytes.len() + byte_count)
            });
        Some((
            downscaled_image?,
            AtlasSize { width, height, percent: (100 * max_side / longest_side) as u32 },
        ))
    }

    fn decode_image(&self, image: &ImageKey) -> Result<Arc<Pixels>> {
        self.decoded_images.get_or_compute(image.clone(), || {
            let pixels = image.0.decode();
            let byte_count = pixels.as_ref().map_or(0, |pixels| size_of_val(&*pixels.rgba));
            (pixels.map(Arc::new), byte_count)
        })
    }

    fn encode_atlas(
        &self,
        tile_contents: &[TileContent],
        max_size: u32,
        has_alpha_mask: bool,
    ) -> Result<Atlas> {
        let layout = self.plan_layout(tile_contents, max_size);
        let (packing, mut images, mut largest_size) = (&layout.packing, Vec::new(), UVec2::ZERO);
        for &(slot, size_divisor) in &layout.slot_divisors {
            let shared_slot = match slot {
                TextureSlot::MetallicRoughness if layout.has_packed_occlusion => {
                    Some(TextureSlot::Occlusion)
                }
                TextureSlot::BaseColor if layout.has_emissive_base_color => {
                    Some(TextureSlot::Emissive)
                }
                _ => None,
            };
            let padded_tiles = tile_contents.iter().zip(&packing.cells).map(|(content, cell)| {
                let mut tile = self.build_tile(content, slot, cell.tile_size / size_divisor)?;
                if shared_slot == Some(TextureSlot::Occlusion) {
                    let occlusion = self.build_tile(
                        content,
                        TextureSlot::Occlusion,
                        cell.tile_size / size_divisor,
                    )?;
                    tile = Arc::new(pack_occlusion(&occlusion, &tile));
                }
                let (min_corner, size) =
                    (cell.min_corner / size_divisor, cell.size() / size_divisor);
                Ok(PaddedTile {
                    min_corner,
                    size,
                    padding: PADDING / size_divisor,
                    tile,
                    wrap: content.wrap,
                })
            });
            let (size, has_alpha) =
                (packing.size / size_divisor, has_alpha_mask && slot == TextureSlot::BaseColor);
            let bytes = encode_png(size, padded_tiles.collect::<Result<_>>()?, has_alpha)?.into();
            let name = get_image_name(slot).to_owned();
            let image = Arc::new(Image { name, format: ImageFormat::Png, bytes });
            images.extend([slot].into_iter().chain(shared_slot).map(|slot| (slot, image.clone())));
            largest_size = largest_size.max(size);
        }
        let to_uv = |texels: UVec2| texels.as_vec2() / packing.size.as_vec2();
        let uv_rectangles = packing
            .cells
            .iter()
            .map(|cell| (to_uv(cell.min_corner + PADDING), to_uv(cell.tile_size)));
        let percent = (packing.scale * 100.0) as u32;
        let size = AtlasSize { width: largest_size.x, height: largest_size.y, percent };
        Ok(Atlas { size, uv_rectangles: uv_rectangles.collect(), images })
    }

    /// Returns one slot of `content` with its factors applied: `tile_size` texels, or one if it has
    /// no image.
    fn build_tile(
        &self,
        content: &TileContent,
        slot: TextureSlot,
        tile_size: UVec2,
    ) -> Result<Arc<Pixels>> {
        let layer = &content.layers[slot as usize];
        let Some(image) = &layer.image else {
            return Ok(Arc::new(Pixels {
                width: 1,
                height: 1,
                rgba: vec![layer.compute_constant_texel(slot)],
            }));
        };
        let mut tile = self.decode_image(image)?;
        if UVec2::new(tile.width, tile.height) != tile_size {
            tile = Arc::new(Pixels {
                width: tile_size.x,
                height: tile_size.y,
                rgba: resize_pixels(&tile, tile_size, slot),
            });
        }
        if !layer.has_identity_factors() {
            layer.apply_factors(slot, &mut Arc::make_mut(&mut tile).rgba);
        }
        Ok(tile)
    }
}

/// Combines red from `occlusion` with the other channels of `metallic_roughness`. Either may be a
/// single texel.
fn pack_occlusion(occlusion: &Pixels, metallic_roughness: &Pixels) -> Pixels {
    let width = occlusion.width.max(metallic_roughness.width);
    let height = occlusion.height.max(metallic_roughness.height);
    let texels = occlusion.rgba.iter().cycle().zip(metallic_roughness.rgba.iter().cycle());
    let texels = texels.map(|(&[red, ..], &[_, green, blue, alpha])| [red, green, blue, alpha]);
    Pixels { width, height, rgba: texels.take(width as usize * height as usize).collect() }
}
