//! Embedded and external images, with their samplers and transforms.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DQuat, DVec2, EulerRot};

use super::strings::decode_string;
use super::{find_bool, to_dvec3};
use crate::files::{Resolver, SideFiles, split_file_name};
use crate::model::{Image, Texture, UdimTile, UvTransform, Wrap};
use crate::text::format_excerpt;
use crate::{Encoding, WarningKind, Warnings};

/// Loads the image of each texture once.
pub struct TextureLoader<'a> {
    resolver: Resolver<'a>,
    encoding: Encoding,
    /// By `typed_id` and, for a UDIM texture, tile.
    images: HashMap<(u32, Option<UdimTile>), Option<Arc<Image>>>,
    /// By the address of the content, which textures share.
    embedded_images: HashMap<*const u8, Option<Arc<Image>>>,
}

impl<'a> TextureLoader<'a> {
    pub fn new(external_resources: &'a dyn SideFiles, encoding: Encoding) -> Self {
        let (images, embedded_images) = Default::default();
        Self {
            resolver: Resolver::new(external_resources).with_encoding(encoding),
            encoding,
            images,
            embedded_images,
        }
    }

    /// `tile` replaces the token in a UDIM path.
    pub fn load_texture(
        &mut self,
        source_texture: &ufbx::Texture,
        uv_set: usize,
        tile: Option<UdimTile>,
        warnings: &mut Warnings,
    ) -> Option<Texture> {
        let is_udim = is_udim(source_texture);
        if is_udim && tile.is_none() {
            // No primitive uses the material.
            return None;
        }
        let cache_key = (source_texture.element.typed_id, tile.filter(|_| is_udim));
        if !self.images.contains_key(&cache_key) {
            let image = self.load_image(source_texture, cache_key.1, warnings);
            self.images.insert(cache_key, image);
        }
        let mut texture = Texture { uv_set, ..Texture::new(self.images[&cache_key].clone()?) };
        // The coordinates of a tile are outside the unit square.
        if !is_udim {
            texture.sampler.wrap = [source_texture.wrap_u, source_texture.wrap_v]
                .map(|wrap| if wrap == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat });
        }
        if find_bool(&source_texture.element, "UVSwap") == Some(true) {
            // ufbx computes a singular transform for these.
            let message = "transforms of textures that swap U and V were omitted";
            warnings.add(WarningKind::Ignored, message);
        } else if source_texture.has_uv_transform {
            texture.transform = convert_uv_transform(&source_texture.uv_transform);
        }
        Some(texture)
    }

    fn load_image(
        &mut self,
        source_texture: &ufbx::Texture,
        tile: Option<UdimTile>,
        warnings: &mut Warnings,
    ) -> Option<Arc<Image>> {
        let mut paths = get_paths(source_texture);
        let path = paths.next().unwrap_or_default();
        let decoded_path = decode_string(path, self.encoding, warnings);
        if !source_texture.content.is_empty() {
            return self.load_embedded_image(&decoded_path, &source_texture.content, warnings);
        }
        let parse_path = |path| match tile {
            Some(tile) => self.resolver.parse_path("", &tile.substitute(path)),
            None => self.resolver.parse_path("", path),
        };
        let (mut reference, absolute_reference) = (parse_path(path), paths.next().map(parse_path));
        // The relative path can be stale while a suffix of the absolute path exists.
        if let Some(absolute_reference) = absolute_reference
            && !self.resolver.may_exist(&reference)
            && self.resolver.may_exist(&absolute_reference)
        {
            reference = absolute_reference;
        }
        self.resolver.read_image(&reference, warnings)
    }

    fn load_embedded_image(
        &mut self,
        path: &str,
        content: &[u8],
        warnings: &mut Warnings,
    ) -> Option<Arc<Image>> {
        let image = self.embedded_images.entry(content.as_ptr()).or_insert_with(|| {
            let path = path.replace('\\', "/");
            let image = Image::from_file(split_file_name(&path).1, content.to_vec().into());
            let add_warning = |failure_reason| {
                let message =
                    format!("texture `{}` {failure_reason}", format_excerpt(path.as_bytes()));
                warnings.add(WarningKind::BadTexture, message);
            };
            image.map(Arc::new).map_err(add_warning).ok()
        });
        image.clone()
    }
}

/// The relative and then the absolute path of `texture`, each unless it is empty.
fn get_paths(texture: &ufbx::Texture) -> impl Iterator<Item = &[u8]> {
    let paths = [&texture.relative_filename, &texture.absolute_filename];
    paths.into_iter().map(|path| path.as_bytes()).filter(|path| !path.is_empty())
}

/// Whether the path of `texture` is a pattern for the files of UDIM tiles.
pub fn is_udim(texture: &ufbx::Texture) -> bool {
    /// An upper bound on the length of a file name, which contains the UDIM token.
    const MAX_NAME_LENGTH: usize = 1024;
    let path = get_paths(texture).next().unwrap_or_default();
    let suffix = &path[path.len().saturating_sub(MAX_NAME_LENGTH)..];
    texture.content.is_empty() && UdimTile::has_token(suffix)
}

/// The same transform for coordinates whose V points down the image.
fn convert_uv_transform(transform: &ufbx::Transform) -> UvTransform {
    let ufbx::Quat { x, y, z, w } = transform.rotation;
    let rotation = DQuat::from_xyzw(x, y, z, w).to_euler(EulerRot::ZYX).0;
    let scale = to_dvec3(transform.scale).truncate();
    let top_left = DVec2::from_angle(rotation).rotate(DVec2::Y * scale)
        + to_dvec3(transform.translation).truncate();
    UvTransform {
        offset: [top_left.x as f32, (1.0 - top_left.y) as f32],
        rotation: rotation as f32,
        scale: scale.as_vec2().into(),
    }
}
