//! The slot and variant names of parts before their level-of-detail suffix is stripped. Outfits may
//! use these too.
//!
//! `Knight_LOD0` and `Mage_LOD0` are two variants of the slot `LOD0` when unstripped, and the slots
//! `Knight` and `Mage` when stripped.

use super::Wardrobe;
use crate::error::DressError;
use crate::text::names::NameIndex;

/// For each unstripped slot name, the parts that have it.
#[derive(Debug, Default)]
pub struct UnstrippedNames {
    slot_names: NameIndex,
    parts: Vec<Vec<UnstrippedPart>>,
}

#[derive(Debug)]
struct UnstrippedPart {
    /// In lower case.
    variant_name: String,
    slot: usize,
    variant: usize,
}

impl UnstrippedNames {
    pub fn insert(&mut self, slot_name: &str, variant_name: &str, slot: usize, variant: usize) {
        let index = self.slot_names.intern(slot_name);
        self.parts.resize_with(self.slot_names.names().len(), Vec::new);
        let variant_name = variant_name.to_lowercase();
        self.parts[index].push(UnstrippedPart { variant_name, slot, variant });
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// As [`Wardrobe::find`], for unstripped names.
    pub fn find_part(&self, slot: &str, variant: Option<&str>) -> Option<(usize, Option<usize>)> {
        let parts = self.get_parts(slot);
        let first_part = parts.first()?;
        let variant = variant.unwrap_or_default().trim().to_lowercase();
        match parts.iter().find(|part| part.variant_name == variant) {
            Some(part) => Some((part.slot, Some(part.variant))),
            None => matches!(&*variant, "" | "none").then_some((first_part.slot, None)),
        }
    }

    fn get_parts(&self, slot_name: &str) -> &[UnstrippedPart] {
        self.slot_names.find(slot_name).map_or(&[], |index| &self.parts[index])
    }
}

impl Wardrobe {
    /// Most wardrobes have none, and can skip a case-insensitive lookup for each slot.
    pub(in crate::avatar) fn has_unstripped_names(&self) -> bool {
        !self.unstripped_names.is_empty()
    }

    /// The slot and variant of each part that a choice for `slot_name` replaces, if that is an
    /// unstripped name. Such parts may be in several slots.
    pub(in crate::avatar) fn list_replaced_parts(
        &self,
        slot_name: &str,
    ) -> impl Iterator<Item = (usize, usize)> {
        let parts = self.unstripped_names.get_parts(slot_name);
        let same_name_slot = parts.first().and_then(|_| self.slot_names.find(slot_name));
        let same_name_parts = same_name_slot.into_iter().flat_map(|slot| {
            (0..self.slots[slot].variants.len()).map(move |variant| (slot, variant))
        });
        parts.iter().map(|part| (part.slot, part.variant)).chain(same_name_parts)
    }

    /// The slot called `slot_name`, or else each slot that has a part of that unstripped name.
    /// A slot may be repeated.
    pub(in crate::avatar) fn find_slots(
        &self,
        slot_name: &str,
    ) -> Result<impl Iterator<Item = usize>, DressError> {
        let (first_slot, _) = self.find(slot_name, None)?;
        let parts = self.unstripped_names.get_parts(slot_name);
        let is_unstripped = !parts.is_empty() && self.slot_names.find(slot_name).is_none();
        let unstripped_slots = parts.iter().filter(move |_| is_unstripped).map(|part| part.slot);
        Ok([first_slot].into_iter().chain(unstripped_slots))
    }
}
