//! The serializable selection of variants, morph weights and tints.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use foldhash::HashSet;
use serde::Serialize;
use serde_json::Value;

use super::json::{self, Fields};
use crate::Color;
use crate::error::dress::{DocumentKind, DressError, InvalidInput};

/// The variants that an avatar wears. It uses names, so it stays valid if the wardrobe is reordered.
///
/// It parses from `coat=003,hat=none`, and is stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outfit {
    /// The variant of each slot, or `None` for an empty slot. An omitted slot has its default.
    pub wear: BTreeMap<String, Option<String>>,
    /// Morph weights that override those of the parts and of the clips.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub morphs: BTreeMap<String, f32>,
    /// The colour of each tinted slot; see [`Avatar::set_tint`](super::Avatar::set_tint).
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tints: BTreeMap<String, Color>,
}

impl Outfit {
    const FIELD_NAMES: [&str; 3] = ["wear", "morphs", "tints"];

    /// Reads the file at `path`, and parses it as [`from_json`](Self::from_json) does.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, DressError> {
        json::load_file(path.as_ref(), Self::from_json)
    }

    /// Parses a saved outfit, in UTF-8 or, with a byte order mark, UTF-16.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, DressError> {
        Self::from_fields(Fields::parse(json.as_ref(), DocumentKind::Outfit, &Self::FIELD_NAMES)?)
    }

    /// Parses an outfit inside another document: an object, or text like `coat=003,hat=none`.
    pub(super) fn from_value(mut value: Value) -> Result<Self, DressError> {
        if let Value::String(choices) = value {
            return choices.parse();
        }
        // The object may be a copy of a saved outfit, including its version.
        json::remove_field(&mut value, "version");
        Self::from_fields(Fields::new(value, DocumentKind::Outfit, &Self::FIELD_NAMES)?)
    }

    fn from_fields(mut fields: Fields) -> Result<Self, DressError> {
        let tints = fields.take_field::<BTreeMap<String, Option<Color>>>("tints")?.into_iter();
        let tints = tints.filter_map(|(slot, color)| Some((slot, color?))).collect();
        let morphs: BTreeMap<String, f32> = fields.take_field("morphs")?;
        // A number outside the range of `f32` becomes infinite, which JSON cannot represent.
        if let Some((name, _)) = morphs.iter().find(|(_, weight)| !weight.is_finite()) {
            return Err(InvalidInput::NonFiniteMorphWeight { morph: name.clone() }.into());
        }
        Ok(Self { wear: fields.take_field("wear")?, morphs, tints })
    }

    /// Serializes the outfit as JSON that every later release can read.
    pub fn to_json(&self) -> String {
        json::serialize_document(self)
    }

    /// Adds the entries of `overriding_outfit`, which replace those for the same slots and morphs.
    pub fn merge(&mut self, overriding_outfit: Self) {
        fn overwrite_entries<T>(entries: &mut BTreeMap<String, T>, overrides: BTreeMap<String, T>) {
            let overridden_keys: HashSet<String> =
                overrides.keys().map(|key| key.to_lowercase()).collect();
            entries.retain(|key, _| !overridden_keys.contains(&key.to_lowercase()));
            entries.extend(overrides);
        }
        overwrite_entries(&mut self.wear, overriding_outfit.wear);
        overwrite_entries(&mut self.tints, overriding_outfit.tints);
        overwrite_entries(&mut self.morphs, overriding_outfit.morphs);
    }
}

impl FromStr for Outfit {
    type Err = DressError;

    fn from_str(choices: &str) -> Result<Self, DressError> {
        let mut slot_variant_pairs: Vec<(&str, String)> = Vec::new();
        for choice in choices.trim_start_matches('\u{feff}').split(',') {
            match (choice.split_once('='), slot_variant_pairs.last_mut()) {
                (Some((slot, variant)), _) => slot_variant_pairs.push((slot, variant.to_owned())),
                // The comma is part of a variant's name.
                (None, Some((_, variant))) if !choice.trim().is_empty() => {
                    variant.extend([",", choice])
                }
                (None, _) if choice.trim().is_empty() => {}
                (None, _) => return Err(InvalidInput::ChoiceSyntax { text: choice.into() }.into()),
            }
        }
        let wear = slot_variant_pairs
            .into_iter()
            .map(|(slot, variant)| (slot.trim().into(), Some(variant.trim().into())));
        Ok(Self { wear: wear.collect(), ..Self::default() })
    }
}
