//! Outfit changes as hosts receive them, and flattened views of wardrobes and outfits.

use serde::{Deserialize, Serialize};

use crate::avatar::{Avatar, DressError, Outfit, Wardrobe};
use crate::stage::parse_color;

/// One change to an avatar's outfit. Names are case-insensitive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutfitChange {
    /// Replaces the whole outfit with the result of [`parse_outfit`].
    Outfit(String),
    /// Sets the variant of a slot, or empties the slot.
    Wear(String, Option<String>),
    /// Selects the next variant of a slot that can be bound.
    Next(String),
    /// Selects a random outfit from a seed.
    Shuffle(u64),
    /// Sets or clears the weight of a morph target.
    Morph(String, Option<f32>),
    /// Sets or clears the CSS colour of a slot.
    Tint(String, Option<String>),
}

impl OutfitChange {
    /// Applies the change. After an error, `avatar` is unchanged.
    pub fn apply(&self, avatar: &mut Avatar) -> Result<(), DressError> {
        match self {
            Self::Outfit(outfit_text) => {
                avatar.set_outfit(&parse_outfit(avatar.wardrobe(), outfit_text)?)?
            }
            Self::Wear(slot_name, Some(variant_name)) => avatar.wear(slot_name, variant_name)?,
            Self::Wear(slot_name, None) => avatar.take_off(slot_name)?,
            Self::Next(slot_name) => _ = avatar.next_variant(slot_name)?,
            Self::Shuffle(seed) => avatar.randomize(*seed),
            Self::Morph(morph_name, weight) => avatar.set_morph(morph_name, *weight)?,
            Self::Tint(slot_name, css_color) => {
                avatar
                    .set_tint(slot_name, parse_color(css_color.as_deref().unwrap_or_default())?)?;
            }
        }
        Ok(())
    }
}

/// Parses saved JSON, choices such as `coat=003,hat=none`, or the name of an outfit in the
/// manifest. Empty text is the default outfit. A leading byte order mark is ignored.
pub fn parse_outfit(wardrobe: &Wardrobe, text: &str) -> Result<Outfit, DressError> {
    match text.trim_start_matches('\u{feff}').trim() {
        json if json.starts_with('{') => Outfit::from_json(json),
        choices if choices.is_empty() || choices.contains('=') => choices.parse(),
        outfit_name => wardrobe.outfit(outfit_name).cloned(),
    }
}

/// Merges the outfit of `avatar` for an engine's built-in materials. The first nodes of the result
/// are the skeleton's bones. With `cull`, hidden surfaces are removed.
#[cfg(feature = "bake")]
pub fn bake_outfit(
    baker: &crate::avatar::Baker,
    avatar: &Avatar,
    cull: bool,
) -> Result<crate::Model, DressError> {
    // Shaders such as URP's Lit read neither vertex colours nor a second UV set.
    let options = crate::avatar::BakeOptions { cull, keep_attributes: true, ..Default::default() };
    Ok(baker.bake(avatar, &options)?.model)
}

/// The names in a wardrobe.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WardrobeView {
    /// The slots, as in [`Wardrobe::slots`].
    pub slots: Vec<SlotView>,
    /// The number of bones in the skeleton.
    pub bone_count: usize,
    /// See [`Wardrobe::morphs`].
    pub morphs: Vec<String>,
}

/// A slot of a [`WardrobeView`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SlotView {
    /// The name of the slot.
    pub name: String,
    /// The names of its variants.
    pub variants: Vec<String>,
}

impl From<&Wardrobe> for WardrobeView {
    fn from(wardrobe: &Wardrobe) -> Self {
        let slots = wardrobe.slots().iter().map(|slot| SlotView {
            name: slot.name().into(),
            variants: slot.variants().iter().map(|part| part.name().into()).collect(),
        });
        Self {
            slots: slots.collect(),
            bone_count: wardrobe.skeleton().bones().len(),
            morphs: wardrobe.morphs().to_vec(),
        }
    }
}

/// The outfit of an avatar, by the indices of its [`WardrobeView`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OutfitView {
    /// The state of each slot.
    pub slots: Vec<SlotState>,
    /// The weight that the outfit sets for each morph target.
    pub morph_weights: Vec<Option<f32>>,
}

/// A slot of an [`OutfitView`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SlotState {
    /// The index of the variant, unless the slot is empty.
    pub variant: Option<usize>,
    /// False if the slot is empty, or another part hides it.
    pub is_visible: bool,
    /// Linear colour and opacity.
    pub tint: Option<[f32; 4]>,
}

impl From<&Avatar> for OutfitView {
    fn from(avatar: &Avatar) -> Self {
        let slots = avatar.worn().iter().zip(avatar.tints()).map(|(&variant, tint)| SlotState {
            variant,
            is_visible: false,
            tint: tint.map(|color| color.to_linear()),
        });
        let mut slots = Vec::from_iter(slots);
        avatar.visible().for_each(|(slot_index, _)| slots[slot_index].is_visible = true);
        Self { slots, morph_weights: avatar.morphs().to_vec() }
    }
}
