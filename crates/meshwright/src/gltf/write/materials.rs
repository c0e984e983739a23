//! Materials, and the textures, samplers and images that they share.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::binary::BinaryChunk;
use crate::Model;
use crate::gltf::schema::{self, Document, TextureInfo, gl};
use crate::gltf::{MIN_FILTERS, ROOT_TEXTURE_KEY};
use crate::model::{
    AlphaMode, Extension, ImageFormat, Material, PortableImages, Sampler, Texture, UvTransform,
    Wrap,
};

pub fn describe_materials<'a>(
    model: &Model,
    images: &'a PortableImages,
    document: &mut Document<'a>,
    binary_chunk: &mut BinaryChunk<'a>,
) {
    for image in images.images() {
        let mime_type = if image.format == ImageFormat::Jpeg { "image/jpeg" } else { "image/png" };
        document.images.push(schema::Image {
            name: image.name.as_str().into(),
            buffer_view: Some(binary_chunk.add_image(&image.bytes)),
            mime_type: Some(mime_type.into()),
            ..schema::Image::default()
        });
    }
    let mut writer = MaterialWriter {
        images,
        document,
        texture_indices: HashMap::default(),
        sampler_indices: HashMap::default(),
        extensions_used: BTreeSet::new(),
    };
    let materials =
        model.materials.iter().map(|material| writer.describe_material(material)).collect();
    document.extensions_used = writer.extensions_used.into_iter().map(String::from).collect();
    document.materials = materials;
}

struct MaterialWriter<'a, 'd> {
    images: &'a PortableImages,
    document: &'a mut Document<'d>,
    texture_indices: HashMap<(usize, Sampler), usize>,
    sampler_indices: HashMap<Sampler, usize>,
    extensions_used: BTreeSet<&'a str>,
}

/// `value`, unless it equals glTF's `default`.
fn omit_default<T: PartialEq>(default: T, value: T) -> Option<T> {
    (value != default).then_some(value)
}

impl<'a> MaterialWriter<'a, '_> {
    fn describe_material(&mut self, material: &'a Material) -> schema::Material {
        let (alpha_mode, alpha_cutoff) = match material.alpha_mode {
            AlphaMode::Opaque => (schema::AlphaMode::Opaque, None),
            AlphaMode::Mask { cutoff } => (schema::AlphaMode::Mask, Some(cutoff)),
            AlphaMode::Blend => (schema::AlphaMode::Blend, None),
        };
        let mut describe_optional_texture =
            |texture: &Option<Texture>| self.describe_texture(texture.as_ref()?);
        schema::Material {
            name: material.name.clone(),
            pbr_metallic_roughness: schema::PbrMetallicRoughness {
                base_color_factor: omit_default([1.0; 4], material.base_color),
                base_color_texture: describe_optional_texture(&material.base_color_texture),
                metallic_factor: omit_default(1.0, material.metallic),
                roughness_factor: omit_default(1.0, material.roughness),
                metallic_roughness_texture: describe_optional_texture(
                    &material.metallic_roughness_texture,
                ),
                ..schema::PbrMetallicRoughness::default()
            },
            normal_texture: describe_optional_texture(&material.normal_texture).map(
                |texture_info| TextureInfo {
                    scale: omit_default(1.0, material.normal_scale),
                    ..texture_info
                },
            ),
            occlusion_texture: describe_optional_texture(&material.occlusion_texture).map(
                |texture_info| TextureInfo {
                    strength: omit_default(1.0, material.occlusion_strength),
                    ..texture_info
                },
            ),
            emissive_texture: describe_optional_texture(&material.emissive_texture),
            emissive_factor: material.emissive,
            alpha_mode,
            alpha_cutoff,
            double_sided: material.double_sided,
            extensions: (material.extensions.iter())
                .filter_map(|(name, extension)| {
                    Some((name.clone(), self.describe_extension(name, extension)?))
                })
                .collect(),
            ..schema::Material::default()
        }
    }

    fn describe_extension(&mut self, name: &'a str, extension: &Extension) -> Option<Value> {
        let mut values = extension.values.clone();
        for (property, texture) in &extension.textures {
            if property == ROOT_TEXTURE_KEY {
                // The extension is meaningless without its image, whose failure is already a
                // warning.
                values.append(json!(self.describe_texture(texture)?).as_object_mut()?);
                continue;
            }
            // A value with the texture's key holds the reference's other properties, such as
            // `scale`.
            let extra_properties = values.remove(property);
            if let Value::Object(mut texture_info) = json!(self.describe_texture(texture)) {
                texture_info.extend(
                    extra_properties.iter().filter_map(Value::as_object).flat_map(Clone::clone),
                );
                values.insert(property.clone(), texture_info.into());
            }
        }
        self.extensions_used.insert(name);
        Some(values.into())
    }

    /// The reference to a texture, unless its image cannot be written.
    fn describe_texture(&mut self, texture: &Texture) -> Option<TextureInfo> {
        let source = self.images.find_index(&texture.image)?;
        let Document { samplers, textures, .. } = &mut *self.document;
        let index = *self.texture_indices.entry((source, texture.sampler)).or_insert_with(|| {
            let sampler = *self.sampler_indices.entry(texture.sampler).or_insert_with(|| {
                samplers.push(describe_sampler(texture.sampler));
                samplers.len() - 1
            });
            let (source, sampler) = (Some(source), Some(sampler));
            textures.push(schema::Texture { source, sampler, ..schema::Texture::default() });
            textures.len() - 1
        });
        let mut texture_info =
            TextureInfo { index, tex_coord: texture.uv_set, ..TextureInfo::default() };
        if texture.transform != UvTransform::default() {
            let UvTransform { offset, rotation, scale } = texture.transform;
            texture_info.extensions.transform =
                Some(schema::UvTransform { offset, rotation, scale: Some(scale), tex_coord: None });
            self.extensions_used.insert("KHR_texture_transform");
        }
        Some(texture_info)
    }
}

fn describe_sampler(sampler: Sampler) -> schema::Sampler {
    let [wrap_s, wrap_t] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => None,
        Wrap::Mirror => Some(gl::MIRRORED_REPEAT),
        Wrap::Clamp => Some(gl::CLAMP_TO_EDGE),
    });
    let min_filter =
        MIN_FILTERS.into_iter().find(|&(_, filter)| filter == sampler.get_min_filter());
    schema::Sampler {
        mag_filter: Some(if sampler.nearest { gl::NEAREST } else { gl::LINEAR }),
        min_filter: min_filter.map(|(gl_constant, _)| gl_constant),
        wrap_s,
        wrap_t,
        ..schema::Sampler::default()
    }
}
