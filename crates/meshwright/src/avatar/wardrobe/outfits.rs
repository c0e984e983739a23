//! Looks up, validates and combines outfits against a wardrobe's slots.

use super::Wardrobe;
use crate::avatar::Outfit;
use crate::error::DressError;

impl Wardrobe {
    /// The names of the manifest's outfits.
    pub fn outfits(&self) -> impl Iterator<Item = &str> {
        self.manifest.outfits.keys().map(String::as_str)
    }

    /// The manifest's outfit called `name`. An exact match precedes one in another letter case.
    pub fn outfit(&self, name: &str) -> Result<&Outfit, DressError> {
        let (outfits, lowercase_name) = (&self.manifest.outfits, name.to_lowercase());
        let outfit = outfits.get(name).or_else(|| {
            let entry = outfits.iter().find(|(key, _)| key.to_lowercase() == lowercase_name);
            entry.map(|(_, outfit)| outfit)
        });
        outfit.ok_or_else(|| {
            DressError::from_unknown_name("outfit", name, &Vec::from_iter(self.outfits()))
        })
    }

    /// Combines `outfits`, so that a later choice for a slot replaces an earlier one. Unlike
    /// [`Outfit::merge`], it treats `@hand_r` and `@hand.r` as the same slot.
    pub fn layer<'a>(&self, outfits: impl IntoIterator<Item = &'a Outfit>) -> Outfit {
        let normalize_slot_name = |name: &String| match self.find(name, None) {
            Ok((slot, _)) => self.slots[slot].name().to_owned(),
            Err(_) => name.clone(),
        };
        let mut combined_outfit = Outfit::default();
        for outfit in outfits {
            let replaced_parts = outfit.wear.keys().flat_map(|slot| self.list_replaced_parts(slot));
            let cleared_slots = replaced_parts.filter_map(|(slot, variant)| {
                let slot = &self.slots[slot];
                let worn_variant = match combined_outfit.wear.get(slot.name()) {
                    Some(name) => slot.find(name.as_deref()?).ok()?,
                    None => slot.default_variant(),
                };
                (worn_variant == Some(variant)).then(|| (slot.name().to_owned(), None))
            });
            let choices = list_ordered_choices(outfit).map(|(slot, variant)| {
                match self.find(slot, variant.as_deref()) {
                    // With unstripped names, the variant decides which slot a choice refers to.
                    Ok((slot, Some(variant))) if !self.unstripped_names.is_empty() => {
                        let slot = &self.slots[slot];
                        (slot.name().to_owned(), Some(slot.variants[variant].name().to_owned()))
                    }
                    _ => (normalize_slot_name(slot), variant.clone()),
                }
            });
            let tints = outfit.tints.iter().flat_map(|(name, &color)| {
                let slots = self.find_slots(name).into_iter().flatten();
                let slot_names = slots.map(|slot| self.slots[slot].name().to_owned());
                slot_names.chain([normalize_slot_name(name)]).map(move |name| (name, color))
            });
            let (wear, tints) = (cleared_slots.chain(choices).collect(), tints.collect());
            combined_outfit.merge(Outfit { wear, tints, morphs: outfit.morphs.clone() });
        }
        combined_outfit
    }

    /// Fails if `outfit` names a slot, a variant or a morph that does not exist.
    pub fn check_names(&self, outfit: &Outfit) -> Result<(), DressError> {
        for (slot, variant) in &outfit.wear {
            self.find(slot, variant.as_deref())?;
        }
        for slot in outfit.tints.keys() {
            self.find(slot, None)?;
        }
        outfit.morphs.iter().try_for_each(|(name, &weight)| self.find_morph(name, weight).map(drop))
    }
}

/// The choices of `outfit` in the order of application. Empty choices come first, so that a variant
/// overrides them if two names refer to one slot.
pub fn list_ordered_choices(outfit: &Outfit) -> impl Iterator<Item = (&String, &Option<String>)> {
    let filter_choices = |has_variant| {
        outfit.wear.iter().filter(move |(_, variant)| variant.is_some() == has_variant)
    };
    filter_choices(false).chain(filter_choices(true))
}
