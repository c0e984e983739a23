//! Which of a material's textures has each role in a metallic-roughness material.

use foldhash::HashSet;
use ufbx::{MaterialMap, ShaderTextureType, ShaderType, TextureType};

use super::find_number;
use super::omissions::report_omission;
use crate::text::format_excerpt;
use crate::{WarningKind, Warnings};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    BaseColor,
    Opacity,
    Roughness,
    Glossiness,
    Metalness,
    Normal,
    /// Heights, or a normal map.
    Bump,
    Occlusion,
    Emission,
    SpecularColor,
    SpecularFactor,
    Transmission,
    SheenColor,
    Coat,
    CoatRoughness,
    CoatNormal,
}

pub const ROLE_COUNT: usize = Role::CoatNormal as usize + 1;

/// For each [`Role`], a texture that names or embeds a file.
pub struct MaterialMaps<'a> {
    pub textures: [Option<&'a ufbx::Texture>; ROLE_COUNT],
    /// Whether the material has a base colour texture of any type.
    pub has_base_color_texture: bool,
}

impl<'a> MaterialMaps<'a> {
    /// Also warns of each texture of `material` that is omitted or approximated.
    pub fn from_material(material: &'a ufbx::Material, warnings: &mut Warnings) -> Self {
        let mut maps = Self { textures: [None; ROLE_COUNT], has_base_color_texture: false };
        let mut handled_texture_keys = HashSet::default();
        for (role, map) in list_candidate_maps(material) {
            let Some(texture) = map.texture.as_deref() else { continue };
            let is_superseded_by_normal_map =
                role == Role::Bump && maps.get_texture(Role::Normal).is_some();
            if !map.texture_enabled {
                handled_texture_keys.insert(get_texture_key(texture));
            } else if maps.get_texture(role).is_none() && !is_superseded_by_normal_map {
                handled_texture_keys.insert(get_texture_key(texture));
                maps.has_base_color_texture |= role == Role::BaseColor;
                maps.textures[role as usize] = select_file_texture(texture, warnings);
            }
        }
        for material_texture in &material.textures {
            // Maya prefixes `Maya|`, and 3ds Max `3dsMax|Parameters|`.
            let property_name =
                material_texture.material_prop.as_bytes().rsplit(|&byte| byte == b'|').next();
            let property_name = property_name.unwrap_or_default();
            // Each Stingray material refers to the lighting of Maya's viewport.
            let is_viewport_map =
                property_name.starts_with(b"TEX_global_") || property_name == b"TEX_brdf_lut";
            if !is_viewport_map
                && !handled_texture_keys.contains(&get_texture_key(&material_texture.texture))
            {
                let subject = format!(
                    "textures of the material property `{}`",
                    format_excerpt(property_name)
                );
                report_omission(&subject, 1, warnings);
            }
        }
        maps
    }

    pub fn get_texture(&self, role: Role) -> Option<&'a ufbx::Texture> {
        self.textures[role as usize]
    }
}

/// Whether `material` is physically based. Blender's are, but use the properties of Phong.
pub fn has_pbr_properties(material: &ufbx::Material) -> bool {
    material.features.pbr.enabled && material.shader_type != ShaderType::BlenderPhong
}

/// The maps that can have each role, in order of preference.
fn list_candidate_maps(material: &ufbx::Material) -> Vec<(Role, &MaterialMap)> {
    let (pbr, fbx, features) = (&material.pbr, &material.fbx, &material.features);
    // ufbx lists Phong's shininess map as roughness. Only Blender puts roughness there.
    let roughness_role = if features.pbr.enabled { Role::Roughness } else { Role::Glossiness };
    // These have one input for both heights and normals.
    let normal_role = match material.shader_type {
        ShaderType::E3DsMaxPhysicalMaterial | ShaderType::OpenpbrMaterial => Role::Bump,
        _ => Role::Normal,
    };
    let mut candidate_maps = vec![
        (Role::BaseColor, &pbr.base_color),
        (Role::Opacity, &pbr.opacity),
        (roughness_role, &pbr.roughness),
        (Role::Glossiness, &pbr.glossiness),
        (Role::Metalness, &pbr.metalness),
        (normal_role, &pbr.normal_map),
        (Role::Bump, &fbx.bump),
        (Role::Occlusion, &pbr.ambient_occlusion),
        (Role::Emission, &pbr.emission_color),
        (Role::SpecularColor, &pbr.specular_color),
        (Role::SpecularFactor, &pbr.specular_factor),
        (Role::Opacity, &fbx.transparency_color),
        (Role::Opacity, &fbx.transparency_factor),
    ];
    if !has_pbr_properties(material) {
        candidate_maps.push((Role::SpecularColor, &fbx.specular_color));
        candidate_maps.push((Role::SpecularFactor, &fbx.specular_factor));
        return candidate_maps;
    }
    let feature_maps = [
        (&features.transmission, Role::Transmission, &pbr.transmission_factor),
        (&features.sheen, Role::SheenColor, &pbr.sheen_color),
        (&features.coat, Role::Coat, &pbr.coat_factor),
        (&features.coat, Role::CoatRoughness, &pbr.coat_roughness),
        (&features.coat, Role::CoatNormal, &pbr.coat_normal),
    ];
    let feature_maps = feature_maps.into_iter().filter(|(feature, ..)| feature.enabled);
    candidate_maps.extend(feature_maps.map(|(_, role, map)| (role, map)));
    candidate_maps
}

/// A key that is equal for the textures of one file, which 3ds Max connects to several properties.
fn get_texture_key(texture: &ufbx::Texture) -> (bool, u32) {
    match texture.file_textures.first().filter(|file_texture| file_texture.has_file) {
        Some(file_texture) => (true, file_texture.file_index),
        None => (false, texture.element.typed_id),
    }
}

/// `texture` itself, or the first file among its layers or inputs.
fn select_file_texture<'a>(
    texture: &'a ufbx::Texture,
    warnings: &mut Warnings,
) -> Option<&'a ufbx::Texture> {
    let mut file_textures = (&texture.file_textures).into_iter().filter(|file_texture| {
        !(file_texture.relative_filename.is_empty()
            && file_texture.absolute_filename.is_empty()
            && file_texture.content.is_empty())
    });
    let Some(file_texture) = file_textures.next() else {
        report_omission("procedural textures", 1, warnings);
        return None;
    };
    let has_several_files = texture.file_textures.len() > 1;
    let mut warn_approximated = |message| warnings.add(WarningKind::Approximated, message);
    match texture.type_ {
        TextureType::Layered
            if has_several_files || texture.layers.iter().any(|layer| layer.alpha < 1.0) =>
        {
            warn_approximated("layered textures were replaced by their first layer");
        }
        TextureType::Shader if has_several_files || !selects_whole_file(texture, file_texture) => {
            warn_approximated("shader graph textures were replaced by their first image");
        }
        _ => {}
    }
    // 0 is no mapping type, and 6 is UV coordinates.
    if find_number(&file_texture.element, "CurrentMappingType")
        .is_some_and(|mapping_type| mapping_type != 0.0 && mapping_type != 6.0)
    {
        warn_approximated("projected textures were mapped by UV coordinates");
    }
    Some(file_texture)
}

/// Whether `texture` only selects the first output of `file_texture`, as 3ds Max writes for an OSL
/// bitmap.
fn selects_whole_file(texture: &ufbx::Texture, file_texture: &ufbx::Texture) -> bool {
    texture.shader.as_deref().is_some_and(|shader| {
        let uses_file_texture = |input: &ufbx::ShaderTextureInput| {
            input.texture.as_deref().is_some_and(|source| std::ptr::eq(source, file_texture))
        };
        shader.type_ == ShaderTextureType::SelectOutput
            && shader.main_texture_output_index == 0
            && shader.inputs.iter().any(uses_file_texture)
    })
}
