//! Metallic-roughness materials. Each owns its images, so it can be moved between models.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Color, Extension, Metadata, Texture};

/// A metallic-roughness material. Factors are linear, and multiply their textures.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// The name in the file; empty if it has none.
    pub name: String,
    /// Colour and opacity.
    pub base_color: [f32; 4],
    /// sRGB colour, with opacity in alpha.
    pub base_color_texture: Option<Texture>,
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 to 1.
    pub roughness: f32,
    /// Roughness in green, metalness in blue.
    pub metallic_roughness_texture: Option<Texture>,
    /// Normals in tangent space.
    pub normal_texture: Option<Texture>,
    /// Scales the normal texture's X and Y.
    pub normal_scale: f32,
    /// Ambient occlusion in red.
    pub occlusion_texture: Option<Texture>,
    /// From 0 to 1.
    pub occlusion_strength: f32,
    /// Emitted light, each channel from 0 to 1.
    pub emissive: [f32; 3],
    /// Emitted light in sRGB.
    pub emissive_texture: Option<Texture>,
    /// How alpha is interpreted.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Extensions by glTF name, such as `KHR_materials_clearcoat`.
    pub extensions: BTreeMap<String, Extension>,
    /// Application data.
    pub metadata: Metadata,
}

impl Material {
    /// Replaces the base colour. The colour's opacity multiplies the material's.
    pub fn recolor(&mut self, color: Color) {
        let [red, green, blue, alpha] = color.to_linear();
        self.base_color = [red, green, blue, self.base_color[3] * alpha];
        if alpha < 1.0 {
            self.alpha_mode = AlphaMode::Blend;
        }
    }

    /// The texture in `slot`, if any.
    pub fn get_texture(&self, slot: TextureSlot) -> Option<&Texture> {
        match slot {
            TextureSlot::BaseColor => self.base_color_texture.as_ref(),
            TextureSlot::MetallicRoughness => self.metallic_roughness_texture.as_ref(),
            TextureSlot::Normal => self.normal_texture.as_ref(),
            TextureSlot::Occlusion => self.occlusion_texture.as_ref(),
            TextureSlot::Emissive => self.emissive_texture.as_ref(),
        }
    }

    /// The field that holds the texture of `slot`.
    pub fn get_texture_mut(&mut self, slot: TextureSlot) -> &mut Option<Texture> {
        match slot {
            TextureSlot::BaseColor => &mut self.base_color_texture,
            TextureSlot::MetallicRoughness => &mut self.metallic_roughness_texture,
            TextureSlot::Normal => &mut self.normal_texture,
            TextureSlot::Occlusion => &mut self.occlusion_texture,
            TextureSlot::Emissive => &mut self.emissive_texture,
        }
    }

    /// Every texture: those of [`TextureSlot::ALL`], then those of extensions.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        let core_textures = TextureSlot::ALL.into_iter().filter_map(|slot| self.get_texture(slot));
        core_textures
            .chain(self.extensions.values().flat_map(|extension| extension.textures.values()))
    }
}

/// A texture of the core metallic-roughness model. See also
/// [`ExtensionTexture`](super::ExtensionTexture).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TextureSlot {
    /// [`Material::base_color_texture`].
    BaseColor,
    /// [`Material::metallic_roughness_texture`].
    MetallicRoughness,
    /// [`Material::normal_texture`].
    Normal,
    /// [`Material::occlusion_texture`].
    Occlusion,
    /// [`Material::emissive_texture`].
    Emissive,
}

impl TextureSlot {
    /// Every slot, in order of discriminant.
    pub const ALL: [Self; 5] =
        [Self::BaseColor, Self::MetallicRoughness, Self::Normal, Self::Occlusion, Self::Emissive];

    /// Whether the slot's RGB channels are sRGB-encoded colour. Other slots hold linear data.
    pub const fn is_srgb(self) -> bool {
        matches!(self, Self::BaseColor | Self::Emissive)
    }
}

impl Default for Material {
    /// White, matt, opaque and double-sided.
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: [1.0; 4],
            base_color_texture: None,
            metallic: 0.0,
            roughness: 1.0,
            metallic_roughness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            emissive: [0.0; 3],
            emissive_texture: None,
            alpha_mode: AlphaMode::Opaque,
            double_sided: true,
            extensions: BTreeMap::new(),
            metadata: Metadata::default(),
        }
    }
}

/// How a material's alpha is interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum AlphaMode {
    /// Alpha is ignored.
    Opaque,
    /// Fragments whose alpha is below the cutoff are discarded.
    Mask {
        /// From 0 to 1.
        cutoff: f32,
    },
    /// The surface is alpha-blended over the background.
    Blend,
}
