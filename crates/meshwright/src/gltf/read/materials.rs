//! Materials, textures and images.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::buffers::decode_data_uri;
use super::container::normalize_integers;
use super::specular_glossiness::SpecularGlossinessConverter;
use super::{Reader, add_element_context, get_element};
use crate::files::Reference;
use crate::gltf::schema::{self, TextureInfo, gl};
use crate::gltf::{MIN_FILTERS, ROOT_TEXTURE_KEY, XMP_EXTENSION};
use crate::model::{AlphaMode, Extension, Image, Material, Sampler, Texture, UvTransform, Wrap};
use crate::text::format_excerpt;
use crate::{Result, WarningKind};

impl Reader<'_> {
    pub(super) fn read_materials(&mut self) -> Result<Vec<Material>> {
        let mut converter = SpecularGlossinessConverter::default();
        let source_materials = self.document.materials.iter().enumerate();
        let materials = source_materials.map(|(index, source)| {
            self.cancel.check()?;
            let mut material = self.read_material(source).map_err(add_element_context(
                "material",
                index,
                &source.name,
            ))?;
            if !has_metallic_roughness(&source.pbr_metallic_roughness) {
                converter.convert_material(&mut material, &mut self.warnings);
            }
            Ok(material)
        });
        materials.collect()
    }

    fn read_material(&mut self, source: &schema::Material) -> Result<Material> {
        let pbr = &source.pbr_metallic_roughness;
        let mut read_optional_texture = |texture_info: &Option<TextureInfo>| {
            texture_info.as_ref().map_or(Ok(None), |texture_info| self.read_texture(texture_info))
        };
        let mut material = Material {
            name: source.name.clone(),
            base_color: pbr.base_color_factor.unwrap_or([1.0; 4]),
            base_color_texture: read_optional_texture(&pbr.base_color_texture)?,
            metallic: pbr.metallic_factor.unwrap_or(1.0),
            roughness: pbr.roughness_factor.unwrap_or(1.0),
            metallic_roughness_texture: read_optional_texture(&pbr.metallic_roughness_texture)?,
            normal_texture: read_optional_texture(&source.normal_texture)?,
            normal_scale: source
                .normal_texture
                .as_ref()
                .and_then(|texture_info| texture_info.scale)
                .unwrap_or(1.0),
            occlusion_texture: read_optional_texture(&source.occlusion_texture)?,
            occlusion_strength: source
                .occlusion_texture
                .as_ref()
                .and_then(|texture_info| texture_info.strength)
                .unwrap_or(1.0),
            emissive: source.emissive_factor,
            emissive_texture: read_optional_texture(&source.emissive_texture)?,
            alpha_mode: match source.alpha_mode {
                schema::AlphaMode::Opaque => AlphaMode::Opaque,
                schema::AlphaMode::Mask => {
                    AlphaMode::Mask { cutoff: source.alpha_cutoff.unwrap_or(0.5) }
                }
                schema::AlphaMode::Blend => AlphaMode::Blend,
            },
            double_sided: source.double_sided,
            ..Material::default()
        };
        let xmp = source.extensions.get(XMP_EXTENSION).and_then(deserialize_leniently);
        material.metadata = self.read_metadata(&source.extras, None, xmp);
        for (name, value) in source.extensions.iter().filter(|(name, _)| *name != XMP_EXTENSION) {
            // `MSFT_lod` lists materials, and a top-level extension of the same name has a table.
            let has_indices = name == "MSFT_lod" || self.document.extensions.contains_key(name);
            match self.read_extension(value)?.filter(|_| !has_indices) {
                Some(extension) => _ = material.extensions.insert(name.clone(), extension),
                None => {
                    let name = format_excerpt(name.as_bytes());
                    let message = format!(
                        "the extension `{name}` nests its textures or refers to other elements \
                         by index, and was omitted"
                    );
                    self.warnings.add(WarningKind::Ignored, message);
                }
            }
        }
        Ok(material)
    }

    /// Resolves an extension's texture references, since their indices are invalid in another file.
    /// Returns `None` if it is not an object, or has more deeply nested indices.
    fn read_extension(&mut self, value: &Value) -> Result<Option<Extension>> {
        let mut extension = Extension::default();
        let Some(mut properties) = value.as_object().cloned() else { return Ok(None) };
        if let Some(texture_info) = self.parse_texture_info(value) {
            let Some(texture) = self.read_texture(&texture_info)? else { return Ok(None) };
            extension.textures.insert(ROOT_TEXTURE_KEY.into(), texture);
            remove_texture_reference(&mut properties);
        }
        for (name, value) in properties {
            let Some(texture_info) = self.parse_texture_info(&value) else {
                if contains_index(&value) {
                    return Ok(None);
                }
                extension.values.insert(name, value);
                continue;
            };
            let Some(texture) = self.read_texture(&texture_info)? else { continue };
            extension.textures.insert(name.clone(), texture);
            let mut extra_properties = value.as_object().cloned().unwrap_or_default();
            remove_texture_reference(&mut extra_properties);
            if !extra_properties.is_empty() {
                extension.values.insert(name, extra_properties.into());
            }
        }
        Ok(Some(extension))
    }

    /// Extensions refer to textures as glTF does: by an object with an `index`.
    fn parse_texture_info(&self, value: &Value) -> Option<TextureInfo> {
        let texture_info: Option<TextureInfo> =
            value.get("index").and_then(|_| deserialize_leniently(value));
        texture_info.filter(|texture_info| texture_info.index < self.document.textures.len())
    }

    fn read_texture(&mut self, texture_info: &TextureInfo) -> Result<Option<Texture>> {
        let document = self.document;
        let source = get_element(&document.textures, "texture", texture_info.index)?;
        if texture_info.extras.0 {
            self.warnings
                .add(WarningKind::Ignored, "the `extras` of texture references were omitted");
        }
        let Some(index) = source.source.or(source.extensions.webp.as_ref().map(|webp| webp.source))
        else {
            self.warnings.add(WarningKind::BadTexture, "a texture has no PNG, JPEG or WebP image");
            return Ok(None);
        };
        if !self.images.contains_key(&index) {
            let image = self.read_image(index)?;
            self.images.insert(index, image);
        }
        let Some(image) = self.images[&index].clone() else { return Ok(None) };
        let mut texture = Texture { uv_set: texture_info.tex_coord, ..Texture::new(image) };
        if let Some(index) = source.sampler {
            texture.sampler = convert_sampler(get_element(&document.samplers, "sampler", index)?);
        }
        if let Some(schema::UvTransform { offset, rotation, scale, tex_coord }) =
            texture_info.extensions.transform
        {
            texture.transform = UvTransform { offset, rotation, scale: scale.unwrap_or([1.0; 2]) };
            texture.uv_set = tex_coord.unwrap_or(texture_info.tex_coord);
        }
        Ok(Some(texture))
    }

    /// An image that is missing or unusable is a warning.
    fn read_image(&mut self, index: usize) -> Result<Option<Arc<Image>>> {
        let source = get_element(&self.document.images, "image", index)?;
        let bytes = match (source.buffer_view, decode_data_uri(&source.uri)) {
            (Some(view), _) => Ok(self.read_view(view)?),
            (None, Some(decode_result)) => decode_result,
            (None, None) => {
                return Ok(self
                    .resolver
                    .read_image(&Reference::from_uri(&source.uri), &mut self.warnings));
            }
        };
        self.consume_budget(bytes.as_ref().map_or(0, |bytes| bytes.len()), 1)?;
        match bytes.and_then(|bytes| Image::from_file("", bytes)) {
            Ok(image) => Ok(Some(Arc::new(Image { name: source.name.to_string(), ..image }))),
            Err(problem) => {
                self.warnings.add(WarningKind::BadTexture, format!("image {index} {problem}"));
                Ok(None)
            }
        }
    }
}

/// Whether `pbr` differs from glTF's defaults, which some exporters write explicitly.
fn has_metallic_roughness(pbr: &schema::PbrMetallicRoughness) -> bool {
    let factors = [pbr.metallic_factor, pbr.roughness_factor].into_iter().flatten();
    factors.chain(pbr.base_color_factor.into_iter().flatten()).any(|factor| factor != 1.0)
        || pbr.base_color_texture.is_some()
        || pbr.metallic_roughness_texture.is_some()
}

fn convert_sampler(source: &schema::Sampler) -> Sampler {
    let wrap = [source.wrap_s, source.wrap_t].map(|wrap| match wrap {
        Some(gl::MIRRORED_REPEAT) => Wrap::Mirror,
        Some(gl::CLAMP_TO_EDGE) => Wrap::Clamp,
        _ => Wrap::Repeat,
    });
    let sampler =
        Sampler { wrap, nearest: source.mag_filter == Some(gl::NEAREST), min_filter: None };
    // Samplers with equivalent filters must compare equal, for merging and atlases.
    let min_filter = MIN_FILTERS.into_iter().find_map(|(gl_constant, filter)| {
        (source.min_filter == Some(gl_constant) && filter != sampler.get_min_filter())
            .then_some(filter)
    });
    Sampler { min_filter, ..sampler }
}

/// Deserializes `value`, accepting integers that are written as decimals.
fn deserialize_leniently<T: DeserializeOwned>(value: &Value) -> Option<T> {
    let mut value = value.clone();
    normalize_integers(&mut value);
    serde_json::from_value(value).ok()
}

fn remove_texture_reference(properties: &mut Map<String, Value>) {
    properties.retain(|key, _| !matches!(key.as_str(), "index" | "texCoord" | "extensions"));
}

fn contains_index(value: &Value) -> bool {
    match value {
        Value::Object(properties) => {
            properties.get("index").is_some_and(Value::is_number)
                || properties.values().any(contains_index)
        }
        Value::Array(elements) => elements.iter().any(contains_index),
        _ => false,
    }
}
