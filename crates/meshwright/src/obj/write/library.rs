//! Materials as MTL statements, with the PBR extension.

use std::fmt::Write;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::text::push_rounded;
use crate::model::{
    AlphaMode, ExtensionColor, ExtensionFactor, ExtensionTexture, Image, Material, Texture,
    UvTransform, Wrap, linear_to_srgb,
};
use crate::text::format_excerpt;

/// Statements for an extension's scalar: the keyword, the property, and the keyword's unit.
const FACTOR_STATEMENTS: [(&str, ExtensionFactor, f64); 5] = [
    ("Ni", ExtensionFactor::IOR, 1.0),
    ("Pc", ExtensionFactor::CLEARCOAT, 1.0),
    ("Pcr", ExtensionFactor::CLEARCOAT_ROUGHNESS, 1.0),
    ("aniso", ExtensionFactor::ANISOTROPY_STRENGTH, 1.0),
    ("anisor", ExtensionFactor::ANISOTROPY_ROTATION, std::f64::consts::TAU),
];
/// Statements for an extension's texture.
const TEXTURE_STATEMENTS: [(&str, ExtensionTexture); 2] =
    [("map_Ks", ExtensionTexture::SPECULAR_COLOR), ("map_Ps", ExtensionTexture::SHEEN_COLOR)];

/// A texture, with the keyword and role-specific options of its statement.
pub struct MapStatement<'a> {
    prefix: &'static str,
    /// The value of `-bm`.
    normal_scale: Option<f32>,
    pub texture: &'a Texture,
}

/// The textures of `material` that MTL can represent.
pub fn list_maps(material: &Material) -> impl Iterator<Item = MapStatement<'_>> {
    let opacity_texture =
        material.base_color_texture.as_ref().filter(|_| material.alpha_mode != AlphaMode::Opaque);
    // Readers let a map replace its factor, so one that is multiplied by 0 must not be written.
    let emissive_texture =
        material.emissive_texture.as_ref().filter(|_| material.emissive != [0.0; 3]);
    let get_packed_texture =
        |factor| material.metallic_roughness_texture.as_ref().filter(|_| factor != 0.0);
    let extension_maps =
        TEXTURE_STATEMENTS.map(|(keyword, slot)| (keyword, material.get_extension_texture(slot)));
    let core_maps = [
        ("map_Kd", material.base_color_texture.as_ref()),
        ("map_d", opacity_texture),
        ("map_Ke", emissive_texture),
        ("map_Pr -imfchan g", get_packed_texture(material.roughness)),
        ("map_Pm -imfchan b", get_packed_texture(material.metallic)),
        ("map_ao", material.occlusion_texture.as_ref()),
    ];
    // Blender reads only `map_Bump`.
    let normal_maps =
        ["norm", "map_Bump"].map(|keyword| (keyword, material.normal_texture.as_ref()));
    let create_statement = |normal_scale| {
        move |(prefix, texture): (_, Option<_>)| {
            Some(MapStatement { prefix, normal_scale, texture: texture? })
        }
    };
    (core_maps.into_iter().filter_map(create_statement(None)))
        .chain(normal_maps.into_iter().filter_map(create_statement(Some(material.normal_scale))))
        .chain(extension_maps.into_iter().filter_map(create_statement(None)))
}

/// OBJ has one set of texture coordinates: that of the first texture.
pub fn get_uv_set(material: &Material) -> usize {
    material.textures().next().map_or(0, |texture| texture.uv_set)
}

/// A material has one magnification filter: that of its first map.
pub fn uses_nearest_filter(material: &Material) -> bool {
    list_maps(material).next().is_some_and(|map| map.texture.sampler.nearest)
}

pub fn format_material<'a>(
    material: &Material,
    name: &str,
    get_file_name: impl Fn(&Arc<Image>) -> Option<&'a str>,
) -> String {
    let mut text = format!("\nnewmtl {name}\n").into_bytes();
    for (keyword, numbers) in list_factors(material) {
        text.extend_from_slice(keyword.as_bytes());
        numbers.iter().for_each(|&number| push_rounded(&mut text, number.into(), 6));
        text.push(b'\n');
    }
    let mut text = String::from_utf8(text).expect("only ASCII was added");
    if uses_nearest_filter(material) {
        // Mineways' extension.
        text += "interpolateMode NEAREST_MAGNIFICATION_TRILINEAR_MIPMAP_MINIFICATION\n";
    }
    for MapStatement { prefix, normal_scale, texture } in list_maps(material) {
        if let Some(file_name) = get_file_name(&texture.image) {
            let scale_option =
                normal_scale.map(|scale| format!(" -bm {scale}")).unwrap_or_default();
            _ = writeln!(text, "{prefix}{scale_option}{} {file_name}", format_options(texture));
        }
    }
    text
}

/// The extensions, or `extension.property` names, that have no MTL statement and a non-default
/// value.
pub fn list_unwritten_properties(material: &Material) -> Vec<String> {
    if material.extensions.is_empty() {
        return Vec::new();
    }
    // Pairs of an extension and a property key.
    let written_factors = FACTOR_STATEMENTS.iter().map(|&(_, factor, _)| factor);
    let written_properties: Vec<_> = (written_factors.chain([ExtensionFactor::EMISSIVE_STRENGTH]))
        .map(|factor| (factor.extension.name(), factor.key))
        .chain(TEXTURE_STATEMENTS.map(|(_, slot)| (slot.extension.name(), slot.key)))
        .collect();
    let mut unwritten_names = Vec::new();
    for (name, extension) in &material.extensions {
        let values = extension.values.iter().filter(|(key, value)| !is_implied(key, value));
        let properties = values.map(|(key, _)| key).chain(extension.textures.keys());
        let properties = properties.filter(|key| !written_properties.contains(&(name, key)));
        let is_partly_written = written_properties.iter().any(|(extension, _)| extension == name);
        // An extension with no properties, such as `KHR_materials_unlit`, is a flag.
        let is_flag = extension.values.is_empty() && extension.textures.is_empty();
        if is_partly_written {
            unwritten_names.extend(properties.map(|property| format!("{name}.{property}")));
        } else if is_flag || properties.count() > 0 {
            unwritten_names.push(name.clone());
        }
    }
    unwritten_names.iter().map(|name| format_excerpt(name.as_bytes())).collect()
}

/// Whether the written statements, or the absence of one, already imply `value` for the property
/// `key`.
fn is_implied(key: &str, value: &Value) -> bool {
    match <[f64; 3]>::deserialize(value) {
        // `Ps` can represent a grey sheen.
        Ok([red, green, blue]) if key == ExtensionColor::SHEEN.key => red == green && green == blue,
        Ok(color) => {
            key == ExtensionColor::SPECULAR.key && color == ExtensionColor::SPECULAR.default
        }
        Err(_) => (ExtensionFactor::ALL.iter())
            .any(|factor| factor.key == key && value.as_f64() == Some(factor.default)),
    }
}

fn list_factors(material: &Material) -> Vec<(&'static str, Vec<f32>)> {
    let to_srgb = |color: &[f32]| color.iter().map(|&channel| linear_to_srgb(channel)).collect();
    let mut factors = vec![
        ("Kd", to_srgb(&material.base_color[..3])),
        // For readers that do not support `Pr`.
        ("Ns", vec![1000.0 * (1.0 - material.roughness).powi(2)]),
        ("Pr", vec![material.roughness]),
        ("Pm", vec![material.metallic]),
    ];
    let alpha = material.base_color[3];
    match (material.alpha_mode, &material.base_color_texture) {
        (AlphaMode::Opaque, _) => {}
        (AlphaMode::Mask { cutoff }, None) => factors.push(("d", vec![f32::from(alpha >= cutoff)])),
        _ => factors.push(("d", vec![alpha])),
    }
    if material.emissive != [0.0; 3] {
        let strength = material.get_factor(ExtensionFactor::EMISSIVE_STRENGTH);
        let radiance = material.emissive.map(|channel| channel * strength.unwrap_or(1.0) as f32);
        // `Ke` above 1 is read as an sRGB colour times its largest channel.
        let max_channel = radiance.into_iter().fold(1.0, f32::max);
        let color = radiance.map(|channel| linear_to_srgb(channel / max_channel) * max_channel);
        factors.push(("Ke", color.into()));
    }
    if let Some(color) = material.get_extension_color(ExtensionColor::SHEEN) {
        factors.push(("Ps", vec![color.into_iter().fold(0.0, f64::max) as f32]));
    }
    for (keyword, factor, unit) in FACTOR_STATEMENTS {
        let number = material.get_factor(factor);
        factors.extend(number.map(|number| (keyword, vec![(number / unit) as f32])));
    }
    factors
}

fn format_options(texture: &Texture) -> String {
    let UvTransform { offset: [offset_u, offset_v], scale: [scale_u, scale_v], .. } =
        texture.transform;
    let mut options = String::new();
    if [scale_u, scale_v] != [1.0; 2] {
        _ = write!(options, " -s {scale_u} {scale_v} 1");
    }
    // V increases upwards in OBJ.
    let offset_v = 1.0 - scale_v - offset_v;
    if [offset_u, offset_v] != [0.0; 2] {
        _ = write!(options, " -o {offset_u} {offset_v} 0");
    }
    if texture.sampler.wrap == [Wrap::Clamp; 2] {
        options += " -clamp on";
    }
    options
}
