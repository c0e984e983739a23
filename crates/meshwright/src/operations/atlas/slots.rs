//! The texel encoding of each texture slot, and access to a material's textures by slot.

use crate::model::{Material, Texture, TextureSlot, linear_to_srgb, srgb_to_linear};

/// A set of texture slots, with one bit for each of [`TextureSlot::ALL`].
#[derive(Clone, Copy)]
pub struct SlotSet(u8);

impl SlotSet {
    pub const ALL: Self = Self((1 << TextureSlot::ALL.len()) - 1);

    /// Lists every partition of the slots into two non-empty sets. The first has the base colour.
    pub fn list_partitions() -> impl Iterator<Item = [Self; 2]> {
        (1..Self::ALL.0).step_by(2).map(|bits| [Self(bits), Self(Self::ALL.0 & !bits)])
    }

    pub fn contains(self, slot: TextureSlot) -> bool {
        self.0 >> slot as u8 & 1 == 1
    }
}

/// Returns the name of an atlas's image for `slot`.
pub fn get_image_name(slot: TextureSlot) -> &'static str {
    match slot {
        TextureSlot::BaseColor => "atlas-base-color",
        TextureSlot::MetallicRoughness => "atlas-metallic-roughness",
        TextureSlot::Normal => "atlas-normal",
        TextureSlot::Occlusion => "atlas-occlusion",
        TextureSlot::Emissive => "atlas-emissive",
    }
}

/// Visits every texture of `material`. An extension's texture is passed with a slot that has the
/// same encoding.
pub fn for_each_texture(
    material: &mut Material,
    mut visit_texture: impl FnMut(TextureSlot, &mut Texture),
) {
    for slot in TextureSlot::ALL {
        if let Some(texture) = material.get_texture_mut(slot) {
            visit_texture(slot, texture);
        }
    }
    let extensions = material.extensions.values_mut();
    for (name, texture) in extensions.flat_map(|extension| &mut extension.textures) {
        let is_color = name.ends_with("ColorTexture");
        visit_texture(
            if is_color { TextureSlot::BaseColor } else { TextureSlot::Occlusion },
            texture,
        );
    }
}

/// Assigns `texture` to `slot`, and sets the slot's factors to 1.
pub fn replace_texture(material: &mut Material, slot: TextureSlot, texture: Texture) {
    *material.get_texture_mut(slot) = Some(texture);
    match slot {
        TextureSlot::BaseColor => material.base_color = [1.0; 4],
        TextureSlot::MetallicRoughness => (material.metallic, material.roughness) = (1.0, 1.0),
        TextureSlot::Normal => material.normal_scale = 1.0,
        TextureSlot::Occlusion => material.occlusion_strength = 1.0,
        TextureSlot::Emissive => material.emissive = [1.0; 3],
    }
}

/// Returns the linear value of one `channel` of a texel in `slot`.
pub fn decode_channel(slot: TextureSlot, channel: usize, byte: u8) -> f32 {
    let value = f32::from(byte) / 255.0;
    if slot.is_srgb() && channel < 3 { srgb_to_linear(value) } else { value }
}

/// The inverse of [`decode_channel`].
pub fn encode_channel(slot: TextureSlot, channel: usize, linear_value: f32) -> u8 {
    let encoded_value =
        if slot.is_srgb() && channel < 3 { linear_to_srgb(linear_value) } else { linear_value };
    (encoded_value * 255.0 + 0.5) as u8
}
