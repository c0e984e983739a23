//! Packing single-channel maps into the images that a metallic-roughness material samples.

use std::sync::Arc;

use foldhash::HashMap;

#[cfg(feature = "images")]
use super::packed_image::{PackedImage, is_normal_map};
#[cfg(feature = "images")]
use super::{Buffer, ImageFormat, PixelBudget};
use super::{Image, Texture};
use crate::{WarningKind, Warnings};

/// A texture of which one channel is used.
#[derive(Clone)]
pub(crate) struct ChannelMap {
    pub texture: Texture,
    /// The channel index, 0 to 3. By default it is the channel that the map has in glTF.
    pub channel: Option<usize>,
    /// Whether the value is 1 minus the channel, as for glossiness or transparency.
    pub is_inverted: bool,
}

impl From<Texture> for ChannelMap {
    fn from(texture: Texture) -> Self {
        Self { texture, channel: None, is_inverted: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PackOperation {
    /// Colour and opacity to RGBA.
    Opacity,
    /// Roughness to green and metalness to blue.
    MetallicRoughness,
    /// Heights to tangent-space normals.
    Normals,
}

type InputMaps<'a> = [Option<&'a ChannelMap>; 2];
type CacheKey = (PackOperation, [Option<(*const Image, Option<usize>, bool)>; 2]);

/// Creates each packed image once. A failure adds a warning and returns no texture.
#[derive(Default)]
pub(crate) struct Repacker {
    cache: HashMap<CacheKey, Option<Arc<Image>>>,
    #[cfg(feature = "images")]
    budget: PixelBudget,
}

impl Repacker {
    /// `color`, or white, with `opacity` as its alpha. Without a stated channel, `opacity` is read
    /// from its alpha if it has transparent texels, and otherwise from green.
    pub fn pack_opacity(
        &mut self,
        color: Option<&Texture>,
        opacity: &ChannelMap,
        warnings: &mut Warnings,
    ) -> Option<Texture> {
        let color = color.cloned().map(ChannelMap::from);
        self.pack_maps(PackOperation::Opacity, [color.as_ref(), Some(opacity)], warnings)
    }

    /// Roughness in green and metalness in blue; white where there is no map.
    pub fn pack_metallic_roughness(
        &mut self,
        roughness: Option<&ChannelMap>,
        metallic: Option<&ChannelMap>,
        warnings: &mut Warnings,
    ) -> Option<Texture> {
        self.pack_maps(PackOperation::MetallicRoughness, [roughness, metallic], warnings)
    }

    /// `bump` itself if it is a normal map, and otherwise the normals of its heights.
    pub fn convert_bump_map(
        &mut self,
        bump: &ChannelMap,
        warnings: &mut Warnings,
    ) -> Option<Texture> {
        self.pack_maps(PackOperation::Normals, [Some(bump), None], warnings)
    }

    /// The result has the sampler and the texture coordinates of the first input.
    fn pack_maps(
        &mut self,
        operation: PackOperation,
        inputs: InputMaps,
        warnings: &mut Warnings,
    ) -> Option<Texture> {
        let mut textures = inputs.into_iter().flatten().map(|map| &map.texture);
        let first_texture = textures.next()?;
        if let Some(second_texture) = textures.next()
            && (second_texture.uv_set, second_texture.transform)
                != (first_texture.uv_set, first_texture.transform)
        {
            let [first_name, second_name] =
                [first_texture, second_texture].map(|texture| texture.image.get_display_name());
            let message = format!(
                "texture `{second_name}` is packed with `{first_name}`, and takes its UV set and \
                 transform"
            );
            warnings.add(WarningKind::Approximated, message);
        }
        let get_map_key =
            |map: &ChannelMap| (Arc::as_ptr(&map.texture.image), map.channel, map.is_inverted);
        let cache_key = (operation, inputs.map(|input| input.map(get_map_key)));
        if !self.cache.contains_key(&cache_key) {
            let image = self.create_image(operation, inputs, &first_texture.image, warnings);
            self.cache.insert(cache_key, image);
        }
        Some(Texture { image: self.cache[&cache_key].clone()?, ..*first_texture })
    }

    #[cfg(not(feature = "images"))]
    fn create_image(
        &mut self,
        _: PackOperation,
        _: InputMaps,
        _: &Arc<Image>,
        warnings: &mut Warnings,
    ) -> Option<Arc<Image>> {
        let message = "a map that needs repacking is omitted; this build decodes no images";
        warnings.add(WarningKind::MissingFeature, message);
        None
    }

    #[cfg(feature = "images")]
    fn create_image(
        &mut self,
        operation: PackOperation,
        inputs: InputMaps,
        first_image: &Arc<Image>,
        warnings: &mut Warnings,
    ) -> Option<Arc<Image>> {
        let mut try_create_image = || -> crate::Result<Arc<Image>> {
            let images = inputs.map(|input| input.map(|map| &*map.texture.image));
            self.budget.consume(images.into_iter().flatten())?;
            let suffix = match operation {
                PackOperation::Opacity => "rgba",
                PackOperation::MetallicRoughness => "metallic_roughness",
                PackOperation::Normals if is_normal_map(&first_image.decode()?) => {
                    return Ok(first_image.clone());
                }
                PackOperation::Normals => "normals",
            };
            Ok(Arc::new(Image {
                name: format!("{}_{suffix}", first_image.name),
                format: ImageFormat::Png,
                bytes: Buffer::from_packed_image(PackedImage::new(operation, inputs)?),
            }))
        };
        try_create_image()
            .map_err(|error| warnings.add(WarningKind::BadTexture, error.message))
            .ok()
    }
}
