//! Validation of material properties.

use std::borrow::Cow;

use super::create_element_error;
use crate::model::{AlphaMode, ExtensionFactor, Material, Model, Texture};
use crate::text::format_excerpt;
use crate::{Result, WarningKind, Warnings};

/// The maximum number of UV sets that a material may reference.
const MAX_UV_SETS: usize = 64;

pub fn validate_materials(model: &mut Cow<Model>, warnings: &mut Warnings) -> Result<()> {
    for index in 0..model.materials.len() {
        let material = &model.materials[index];
        if let Some(problem) = material.textures().find_map(find_texture_error) {
            return Err(create_element_error("material", index, &material.name, problem));
        }
        let repaired_material = clamp_factors(material.clone());
        // Only the factors are compared, since comparing images takes time linear in their size.
        if list_factors(&repaired_material) != list_factors(material) {
            let name = format_excerpt(material.name.as_bytes());
            let message = format!("material `{name}` has values out of range, which were clamped");
            warnings.add(WarningKind::BadMaterial, message);
            model.to_mut().materials[index] = repaired_material;
        }
    }
    Ok(())
}

fn find_texture_error(texture: &Texture) -> Option<String> {
    let transform = texture.transform;
    let transform_components = [transform.offset, transform.scale, [transform.rotation; 2]];
    if texture.uv_set >= MAX_UV_SETS {
        Some(format!("uses UV set {}, over the limit of {MAX_UV_SETS}", texture.uv_set))
    } else if !transform_components.as_flattened().iter().all(|component| component.is_finite()) {
        Some("has a texture transform that is NaN or infinite".into())
    } else {
        None
    }
}

fn list_factors(material: &Material) -> impl PartialEq {
    let scalars =
        [material.metallic, material.roughness, material.occlusion_strength, material.normal_scale];
    let extension_values: Vec<_> =
        material.extensions.values().map(|extension| &extension.values).collect();
    (material.base_color, material.emissive, scalars, material.alpha_mode, extension_values)
}

fn clamp_factors(mut material: Material) -> Material {
    let scalars =
        [&mut material.metallic, &mut material.roughness, &mut material.occlusion_strength];
    for factor in material.base_color.iter_mut().chain(&mut material.emissive).chain(scalars) {
        *factor = if factor.is_nan() { 1.0 } else { factor.clamp(0.0, 1.0) };
    }
    if !material.normal_scale.is_finite() {
        material.normal_scale = 1.0;
    }
    if let AlphaMode::Mask { cutoff } = &mut material.alpha_mode {
        *cutoff = if cutoff.is_nan() { 0.5 } else { cutoff.clamp(0.0, f32::MAX) };
    }
    for &factor in ExtensionFactor::ALL {
        let [min, max] = factor.range;
        // An index of refraction of 0 is valid, and selects the specular-glossiness mode.
        if let Some(value) = material.get_factor(factor)
            && value != 0.0
            && !(min..=max).contains(&value)
        {
            material.set_factor(factor, value.clamp(min, max));
        }
    }
    material
}
