//! The shading models of FBX, as metallic-roughness materials with Khronos extensions.
//!
//! In FBX a texture replaces its value, where in a model the two multiply.

use std::sync::Arc;

use glam::DVec3;
use ufbx::{MaterialMap, ShaderType};

use super::find_number;
use super::material_maps::{ROLE_COUNT, Role, has_pbr_properties};
use super::nodes::is_from_blender;
use crate::model::{
    AlphaMode, ChannelMap, ExtensionColor, ExtensionFactor, ExtensionTexture, Material,
    MaterialExtension, Repacker, Texture,
};
use crate::{WarningKind, Warnings};

/// Converts one material, except for its name and metadata.
pub struct MaterialConverter<'a> {
    source_material: &'a ufbx::Material,
    /// By [`Role`]. Each is taken once.
    textures: [Option<Texture>; ROLE_COUNT],
    repacker: &'a mut Repacker,
    warnings: &'a mut Warnings,
    material: Material,
}

impl<'a> MaterialConverter<'a> {
    pub fn new(
        source_material: &'a ufbx::Material,
        textures: [Option<Texture>; ROLE_COUNT],
        repacker: &'a mut Repacker,
        warnings: &'a mut Warnings,
    ) -> Self {
        Self { source_material, textures, repacker, warnings, material: Material::default() }
    }

    pub fn convert(mut self) -> Material {
        self.convert_base_color();
        self.convert_metallic_roughness();
        self.convert_normals();
        self.convert_emission();
        self.convert_specular();
        self.material.occlusion_texture = self.take_texture(Role::Occlusion);
        if has_pbr_properties(self.source_material) {
            self.convert_pbr_features();
        }
        self.material
    }

    fn take_texture(&mut self, role: Role) -> Option<Texture> {
        self.textures[role as usize].take()
    }

    fn convert_base_color(&mut self) {
        let pbr = &self.source_material.pbr;
        let color_texture = self.take_texture(Role::BaseColor);
        let color = match color_texture {
            Some(_) => DVec3::ONE,
            None => get_color(&pbr.base_color, 1.0) * get_scalar(&pbr.base_factor, 1.0),
        };
        // Despite the name `TransparentColor`, exporters connect maps in which white is opaque.
        let rgba_texture =
            self.take_texture(Role::Opacity).and_then(|opacity_map| match &color_texture {
                // The colour map is connected again for its alpha.
                Some(color_map) if Arc::ptr_eq(&color_map.image, &opacity_map.image) => {
                    Some(color_map.clone())
                }
                color_map => self.repacker.pack_opacity(
                    color_map.as_ref(),
                    &opacity_map.into(),
                    self.warnings,
                ),
            });
        let opacity =
            if rgba_texture.is_some() { 1.0 } else { compute_opacity(self.source_material) };
        if opacity < 1.0
            || rgba_texture.as_ref().is_some_and(|texture| texture.image.may_have_alpha())
        {
            self.material.alpha_mode = AlphaMode::Blend;
        }
        self.material.base_color = color.extend(opacity).as_vec4().saturate().into();
        self.material.base_color_texture = rgba_texture.or(color_texture);
    }

    fn convert_metallic_roughness(&mut self) {
        let pbr = &self.source_material.pbr;
        let glossiness_map = self.take_texture(Role::Glossiness);
        let glossiness_map =
            glossiness_map.map(|texture| ChannelMap { is_inverted: true, ..texture.into() });
        let roughness_map =
            self.take_texture(Role::Roughness).map(ChannelMap::from).or(glossiness_map);
        let metalness_map = self.take_texture(Role::Metalness).map(ChannelMap::from);
        let packed_texture = self.repacker.pack_metallic_roughness(
            roughness_map.as_ref(),
            metalness_map.as_ref(),
            self.warnings,
        );
        let select_factor =
            |map: Option<ChannelMap>, value: f64| match map.and(packed_texture.as_ref()) {
                Some(_) => 1.0,
                None => value.clamp(0.0, 1.0) as f32,
            };
        self.material.roughness =
            select_factor(roughness_map, get_roughness(&pbr.roughness, &pbr.glossiness, 1.0));
        self.material.metallic = select_factor(metalness_map, get_scalar(&pbr.metalness, 0.0));
        self.material.metallic_roughness_texture = packed_texture;
    }

    fn convert_normals(&mut self) {
        let bump_texture = self.take_texture(Role::Bump);
        // Blender writes the strength of a normal map as `BumpFactor` too.
        let uses_bump_factor =
            bump_texture.is_some() || self.source_material.shader_type == ShaderType::BlenderPhong;
        self.material.normal_texture = (self.take_texture(Role::Normal))
            .or_else(|| self.repacker.convert_bump_map(&bump_texture?.into(), self.warnings));
        if uses_bump_factor && self.material.normal_texture.is_some() {
            self.material.normal_scale =
                get_scalar(&self.source_material.fbx.bump_factor, 1.0) as f32;
        }
    }

    fn convert_emission(&mut self) {
        let pbr = &self.source_material.pbr;
        self.material.emissive_texture = self.take_texture(Role::Emission);
        let color = match self.material.emissive_texture {
            Some(_) => DVec3::ONE,
            None => get_color(&pbr.emission_color, 0.0),
        };
        let color = color * get_scalar(&pbr.emission_factor, 1.0);
        let strength = color.max_element().max(1.0).min(f32::MAX.into());
        self.material.emissive = (color / strength).as_vec3().saturate().into();
        if strength > 1.0 {
            self.material.set_factor(ExtensionFactor::EMISSIVE_STRENGTH, strength);
        }
    }

    fn convert_specular(&mut self) {
        let (pbr, source_material) = (&self.source_material.pbr, self.source_material);
        // The specular colour of Phong and of specular-glossiness is not a factor of reflectance.
        let has_factors = has_pbr_properties(source_material)
            && source_material.features.specular.enabled
            && source_material.features.metalness.enabled;
        let (factor, color) =
            (get_scalar(&pbr.specular_factor, 1.0), get_color(&pbr.specular_color, 1.0));
        // `specularTexture` is read from alpha.
        let factor_texture = (self.take_texture(Role::SpecularFactor))
            .and_then(|texture| self.repacker.pack_opacity(None, &texture.into(), self.warnings));
        if !self.set_texture(ExtensionTexture::SPECULAR, factor_texture)
            && has_factors
            && factor != 1.0
        {
            self.material.set_factor(ExtensionFactor::SPECULAR, clamp_to_unit_range(factor));
        }
        let color_texture = self.take_texture(Role::SpecularColor);
        if !self.set_texture(ExtensionTexture::SPECULAR_COLOR, color_texture)
            && has_factors
            && color != DVec3::ONE
        {
            self.material.set_extension_color(
                ExtensionColor::SPECULAR,
                color.to_array().map(clamp_to_unit_range),
            );
        }
    }

    fn convert_pbr_features(&mut self) {
        let (pbr, features) = (&self.source_material.pbr, &self.source_material.features);
        if features.double_sided.is_explicit {
            self.material.double_sided = features.double_sided.enabled;
        }
        if features.unlit.enabled {
            self.material.enable_extension(MaterialExtension::Unlit);
        }
        let ior = get_scalar(&pbr.specular_ior, 1.5);
        if features.ior.enabled && ior != 1.5 && (1.0..f64::INFINITY).contains(&ior) {
            self.material.set_factor(ExtensionFactor::IOR, ior);
        }
        // 3ds Max also writes transmission as opacity, which must not apply twice.
        if features.transmission.enabled && self.material.alpha_mode == AlphaMode::Opaque {
            let transmission_factor = get_scalar(&pbr.transmission_factor, 0.0);
            self.set_textured_factor(
                ExtensionFactor::TRANSMISSION,
                ExtensionTexture::TRANSMISSION,
                Role::Transmission,
                transmission_factor,
            );
        }
        let coat_factor = get_scalar(&pbr.coat_factor, 0.0);
        if features.coat.enabled
            && self.set_textured_factor(
                ExtensionFactor::CLEARCOAT,
                ExtensionTexture::CLEARCOAT,
                Role::Coat,
                coat_factor,
            )
        {
            let roughness = get_roughness(&pbr.coat_roughness, &pbr.coat_glossiness, 0.0);
            self.set_textured_factor(
                ExtensionFactor::CLEARCOAT_ROUGHNESS,
                ExtensionTexture::CLEARCOAT_ROUGHNESS,
                Role::CoatRoughness,
                roughness,
            );
            let coat_normal_texture = self.take_texture(Role::CoatNormal);
            self.set_texture(ExtensionTexture::CLEARCOAT_NORMAL, coat_normal_texture);
        }
        let sheen_texture = self.take_texture(Role::SheenColor);
        let sheen_color =
            if sheen_texture.is_some() { DVec3::ONE } else { get_color(&pbr.sheen_color, 0.0) };
        let sheen_color = sheen_color * get_scalar(&pbr.sheen_factor, 1.0);
        if features.sheen.enabled && sheen_color.max_element() > 0.0 {
            self.material.set_extension_color(
                ExtensionColor::SHEEN,
                sheen_color.to_array().map(clamp_to_unit_range),
            );
            self.material.set_factor(
                ExtensionFactor::SHEEN_ROUGHNESS,
                clamp_to_unit_range(get_scalar(&pbr.sheen_roughness, 0.0)),
            );
            self.set_texture(ExtensionTexture::SHEEN_COLOR, sheen_texture);
        }
    }

    /// Returns whether there is a texture.
    fn set_texture(&mut self, slot: ExtensionTexture, texture: Option<Texture>) -> bool {
        texture.map(|texture| self.material.set_extension_texture(slot, texture)).is_some()
    }

    /// Sets a `factor` whose default is 0, and its texture. Returns whether either is set.
    fn set_textured_factor(
        &mut self,
        factor: ExtensionFactor,
        slot: ExtensionTexture,
        role: Role,
        value: f64,
    ) -> bool {
        let texture = self.take_texture(role);
        let value = if self.set_texture(slot, texture) { 1.0 } else { clamp_to_unit_range(value) };
        if value > 0.0 {
            self.material.set_factor(factor, value);
        }
        value > 0.0
    }
}

/// Warns of each value of `material` that affects its appearance and has no equivalent in a model.
pub fn report_shading_omissions(
    scene: &ufbx::Scene,
    material: &ufbx::Material,
    warnings: &mut Warnings,
) {
    let (pbr, fbx) = (&material.pbr, &material.fbx);
    let is_positive = |map| get_scalar(map, 0.0) > 0.0;
    // Blender fills Phong's colours with the base colour.
    let is_phong = !material.features.pbr.enabled && !is_from_blender(scene);
    let specular_color =
        get_color(&fbx.specular_color, 0.0) * get_scalar(&fbx.specular_factor, 1.0);
    let reflection_color =
        get_color(&fbx.reflection_color, 0.0) * get_scalar(&fbx.reflection_factor, 1.0);
    let is_tinted = |color: DVec3| color.max_element() - color.min_element() > 0.1;
    let is_transmissive = has_pbr_properties(material) && is_positive(&pbr.transmission_factor);
    let omissions = [
        (
            "specular tint",
            is_phong && fbx.specular_color.texture.is_none() && is_tinted(specular_color),
        ),
        ("reflection colour", is_phong && reflection_color.max_element() > 0.0),
        ("subsurface scattering", is_positive(&pbr.subsurface_factor)),
        ("anisotropy", is_anisotropic(material)),
        (
            "thin film",
            is_positive(&pbr.thin_film_thickness) && get_scalar(&pbr.thin_film_factor, 1.0) > 0.0,
        ),
        (
            "transmission tint",
            is_transmissive && is_tinted(get_color(&pbr.transmission_color, 1.0)),
        ),
        ("coat tint", is_positive(&pbr.coat_factor) && is_tinted(get_color(&pbr.coat_color, 1.0))),
        ("matte", material.features.matte.enabled),
    ];
    for (feature, _) in omissions.into_iter().filter(|&(_, is_used)| is_used) {
        warnings.add(WarningKind::Ignored, format!("the {feature} of materials was omitted"));
    }
    let message = match material.shader_type {
        ShaderType::E3DsMaxPbrSpecGloss => {
            "specular-glossiness materials were converted as non-metals"
        }
        ShaderType::Unknown if material.shader.is_some() => {
            "custom shaders were converted as Phong materials"
        }
        _ => return,
    };
    warnings.add(WarningKind::Approximated, message);
}

/// The physical material of 3ds Max states a ratio, which is 1 for an isotropic surface.
fn is_anisotropic(material: &ufbx::Material) -> bool {
    let anisotropy = get_scalar(&material.pbr.specular_anisotropy, 0.0);
    anisotropy != 0.0
        && !(material.shader_type == ShaderType::E3DsMaxPhysicalMaterial && anisotropy == 1.0)
}

fn get_scalar(map: &MaterialMap, default: f64) -> f64 {
    if map.has_value { map.value_vec4.x } else { default }
}

fn get_color(map: &MaterialMap, default: f64) -> DVec3 {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    if map.has_value && map.value_components >= 3 {
        DVec3::new(x, y, z)
    } else {
        DVec3::splat(get_scalar(map, default))
    }
}

/// ufbx has a value for only the one of `roughness` and `glossiness` that the file states.
fn get_roughness(roughness: &MaterialMap, glossiness: &MaterialMap, default: f64) -> f64 {
    get_scalar(roughness, 1.0 - get_scalar(glossiness, 1.0 - default))
}

/// `value` clamped to [0, 1]. JSON has no NaN, so that becomes 0.
fn clamp_to_unit_range(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.clamp(0.0, 1.0) }
}

/// The meaning of the transparency properties varies by exporter, so an explicit opacity has
/// precedence.
fn compute_opacity(material: &ufbx::Material) -> f64 {
    let mean_transparency = get_color(&material.fbx.transparency_color, 1.0).element_sum() / 3.0;
    let implied_opacity =
        1.0 - get_scalar(&material.fbx.transparency_factor, 0.0) * mean_transparency;
    // Some exporters write full transparency for an opaque material.
    let implied_opacity = if implied_opacity > 0.0 { implied_opacity } else { 1.0 };
    get_scalar(
        &material.pbr.opacity,
        find_number(&material.element, "Opacity").unwrap_or(implied_opacity),
    )
}
