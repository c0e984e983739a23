//! The state of one character: its outfit and its playback.

use std::sync::Arc;

use super::wardrobe::list_ordered_choices;
use super::{BoundMesh, Outfit, Wardrobe};
use crate::animation::{Player, PosedMesh, build_static_model};
use crate::error::dress::{DressError, InvalidInput};
use crate::{Color, Model};

/// A character that wears parts from a [`Wardrobe`]. It stores only its selection and its pose.
///
/// Every change is atomic, and does not affect the playback time.
#[derive(Clone, Debug)]
pub struct Avatar {
    wardrobe: Arc<Wardrobe>,
    worn_variants: Vec<Option<usize>>,
    /// Scratch space for the variants of an outfit that is being validated.
    pending_variants: Vec<Option<usize>>,
    /// For each slot, the number of worn parts that hide it.
    hide_counts: Vec<u32>,
    /// The weight that has been set under each name.
    pub(super) explicit_weights: Vec<Option<f32>>,
    /// `explicit_weights`, where a prefixed name without a weight has that of its short name.
    resolved_weights: Vec<Option<f32>>,
    pub(super) tints: Vec<Option<Color>>,
    player: Player,
}

impl Avatar {
    /// An avatar in the wardrobe's default outfit, at rest.
    pub fn new(wardrobe: &Arc<Wardrobe>) -> Result<Self, DressError> {
        Self::wearing(wardrobe, &Outfit::default())
    }

    /// An avatar in `outfit`, at rest.
    pub fn wearing(wardrobe: &Arc<Wardrobe>, outfit: &Outfit) -> Result<Self, DressError> {
        let mut avatar = Self::bare(wardrobe);
        avatar.set_outfit(outfit)?;
        Ok(avatar)
    }

    /// An avatar with every slot empty, at rest.
    pub fn bare(wardrobe: &Arc<Wardrobe>) -> Self {
        let slot_count = wardrobe.slots().len();
        Self {
            wardrobe: wardrobe.clone(),
            worn_variants: vec![None; slot_count],
            pending_variants: vec![None; slot_count],
            hide_counts: vec![0; slot_count],
            explicit_weights: vec![None; wardrobe.morphs().len()],
            resolved_weights: vec![None; wardrobe.morphs().len()],
            tints: vec![None; slot_count],
            player: Player::new(wardrobe.animation_set.clone()),
        }
    }

    /// The wardrobe that its parts come from.
    pub fn wardrobe(&self) -> &Arc<Wardrobe> {
        &self.wardrobe
    }

    /// The clip, the time and the pose.
    pub fn player(&self) -> &Player {
        &self.player
    }

    /// The playback controls.
    pub fn player_mut(&mut self) -> &mut Player {
        &mut self.player
    }

    /// Wears `variant` in `slot`. Names are case-insensitive, and `none` empties the slot.
    pub fn wear(&mut self, slot: &str, variant: &str) -> Result<(), DressError> {
        self.wear_by_name(slot, Some(variant))
    }

    /// Empties `slot`.
    pub fn take_off(&mut self, slot: &str) -> Result<(), DressError> {
        self.wear_by_name(slot, None)
    }

    /// As [`wear`](Self::wear), by indices into [`Wardrobe::slots`] and the slot's variants.
    pub fn wear_index(&mut self, slot: usize, variant: Option<usize>) -> Result<(), DressError> {
        match variant {
            Some(variant) => _ = self.wardrobe.bound(slot, variant)?,
            None if slot < self.worn_variants.len() => {}
            None => {
                return Err(
                    InvalidInput::SlotIndex { slot, slot_count: self.worn_variants.len() }.into()
                );
            }
        }
        self.set_variant(slot, variant);
        Ok(())
    }

    /// Selects the next variant that can be bound, and returns its name. A slot that is empty by
    /// default is empty again after its last variant.
    pub fn next_variant(&mut self, slot: &str) -> Result<Option<&str>, DressError> {
        let (slot, _) = self.wardrobe.find(slot, None)?;
        let variant = self.find_bindable_variant(
            slot,
            self.worn_variants[slot].map_or(0, |worn_variant| worn_variant as u64 + 1),
        );
        self.set_variant(slot, variant);
        Ok(self.get_variant_name(slot))
    }

    /// Selects a random variant that can be bound in each slot; a slot that is empty by default may
    /// remain empty. A `seed` produces the same outfit on every platform.
    pub fn randomize(&mut self, seed: u64) {
        for slot in 0..self.worn_variants.len() {
            // Hashing the name keeps a slot's choice stable when other slots are added.
            let name_bytes = self.wardrobe.slots()[slot].name().bytes();
            let random_value =
                name_bytes.fold(mix_bits(seed), |state, byte| mix_bits(state ^ u64::from(byte)));
            self.set_variant(slot, self.select_random_variant(slot, random_value >> 1));
        }
    }

    /// The name of the variant in `slot`, hidden or not.
    pub fn variant(&self, slot: &str) -> Result<Option<&str>, DressError> {
        Ok(self.get_variant_name(self.wardrobe.find(slot, None)?.0))
    }

    /// The index of the variant in each slot, hidden or not.
    pub fn worn(&self) -> &[Option<usize>] {
        &self.worn_variants
    }

    /// Sets every slot at once, from the [`worn`](Self::worn) of any avatar of this wardrobe. It
    /// looks up no name, so it is the fastest way to swap outfits.
    pub fn set_worn(&mut self, worn_variants: &[Option<usize>]) -> Result<(), DressError> {
        if worn_variants.len() != self.worn_variants.len() {
            let (variant_count, slot_count) = (worn_variants.len(), self.worn_variants.len());
            return Err(InvalidInput::VariantCount { variant_count, slot_count }.into());
        }
        for (slot, &variant) in worn_variants.iter().enumerate() {
            if let Some(variant) = variant {
                self.wardrobe.bound(slot, variant)?;
            }
        }
        if self.wardrobe.has_hide_rules() {
            worn_variants
                .iter()
                .enumerate()
                .for_each(|(slot, &variant)| self.set_variant(slot, variant));
        } else {
            self.worn_variants.copy_from_slice(worn_variants);
        }
        Ok(())
    }

    /// The slot and variant of each part that is worn and not hidden.
    pub fn visible(&self) -> impl Iterator<Item = (usize, usize)> {
        let visible_slots =
            self.worn_variants.iter().enumerate().filter(|&(slot, _)| self.hide_counts[slot] == 0);
        visible_slots.filter_map(|(slot, &variant)| Some((slot, variant?)))
    }

    /// Sets the weight of the morph target `name` on every part, worn now or later, overriding
    /// clips. `None` removes the override.
    ///
    /// `smile` also sets `blendShape1.smile`, unless that has a weight under its full name.
    pub fn set_morph(&mut self, name: &str, weight: Option<f32>) -> Result<(), DressError> {
        let morph_index = self.wardrobe.find_morph(name, weight.unwrap_or(0.0))?;
        self.explicit_weights[morph_index] = weight;
        self.resolve_weight(morph_index);
        for index in 0..self.wardrobe.morph_names.prefixed_indices[morph_index].len() {
            self.resolve_weight(self.wardrobe.morph_names.prefixed_indices[morph_index][index]);
        }
        Ok(())
    }

    /// The weight that has been set for each of [`Wardrobe::morphs`].
    pub fn morphs(&self) -> &[Option<f32>] {
        &self.resolved_weights
    }

    /// Returns the current outfit, with an entry for every slot.
    pub fn outfit(&self) -> Outfit {
        let slots = self.wardrobe.slots().iter().enumerate();
        let worn_entries = slots.map(|(index, slot)| {
            (slot.name().into(), self.get_variant_name(index).map(Into::into))
        });
        let weight_entries = self.wardrobe.morphs().iter().zip(&self.explicit_weights);
        let weight_entries =
            weight_entries.filter_map(|(name, &weight)| Some((name.clone(), weight?)));
        let tint_entries = self.wardrobe.slots().iter().zip(&self.tints);
        let tint_entries =
            tint_entries.filter_map(|(slot, &color)| Some((slot.name().into(), color?)));
        Outfit {
            wear: worn_entries.collect(),
            morphs: weight_entries.collect(),
            tints: tint_entries.collect(),
        }
    }

    /// Applies `outfit`. Slots, morphs and tints that it omits are reset to their defaults.
    pub fn set_outfit(&mut self, outfit: &Outfit) -> Result<(), DressError> {
        let wardrobe = &*self.wardrobe;
        for (pending_variant, slot) in self.pending_variants.iter_mut().zip(wardrobe.slots()) {
            *pending_variant = slot.default_variant();
        }
        if wardrobe.has_unstripped_names() {
            for (slot, variant) in
                outfit.wear.keys().flat_map(|slot| wardrobe.list_replaced_parts(slot))
            {
                self.pending_variants[slot].take_if(|pending_variant| *pending_variant == variant);
            }
        }
        for (slot, variant) in list_ordered_choices(outfit) {
            let (slot, variant) = wardrobe.find(slot, variant.as_deref())?;
            self.pending_variants[slot] = variant;
        }
        for (slot, variant) in self.pending_variants.iter().enumerate() {
            variant.map(|variant| wardrobe.bound(slot, variant)).transpose()?;
        }
        let indexed_weights = outfit
            .morphs
            .iter()
            .map(|(name, &weight)| Ok((wardrobe.find_morph(name, weight)?, weight)));
        indexed_weights.clone().try_for_each(|result: Result<_, DressError>| result.map(drop))?;
        outfit.tints.keys().try_for_each(|slot| wardrobe.find(slot, None).map(drop))?;

        self.tints.fill(None);
        for (slot, &color) in &outfit.tints {
            wardrobe.find_slots(slot)?.for_each(|slot| self.tints[slot] = Some(color));
        }
        self.explicit_weights.fill(None);
        indexed_weights
            .flatten()
            .for_each(|(morph_index, weight)| self.explicit_weights[morph_index] = Some(weight));
        (0..self.resolved_weights.len()).for_each(|morph_index| self.resolve_weight(morph_index));
        (0..self.worn_variants.len())
            .for_each(|slot| self.set_variant(slot, self.pending_variants[slot]));
        Ok(())
    }

    /// Returns the visible meshes in the current pose, in slot order.
    pub fn meshes(&self) -> impl Iterator<Item = PosedMesh<'_>> {
        self.bound_meshes().map(|(slot, bound_mesh)| PosedMesh {
            name: self.wardrobe.slots()[slot].name(),
            index: slot,
            mesh: &bound_mesh.mesh,
            node_metadata: &bound_mesh.node_metadata,
            deformer: &bound_mesh.deformer,
            curves: &bound_mesh.morph_curves,
            morph_ids: &bound_mesh.morph_ids,
            overrides: &self.resolved_weights,
            player: &self.player,
        })
    }

    /// Returns the current pose as a static model, with one node for each of
    /// [`meshes`](Self::meshes), named after its slot.
    pub fn freeze(&self) -> Model {
        let mut model = self.apply_tints(build_static_model(
            self.meshes(),
            self.wardrobe.materials(),
            [0.0; 3],
        ));
        self.add_provenance(&mut model, self.player.iter_weighted_clips().map(|(clip, ..)| clip));
        model
    }

    /// Returns the visible meshes, each with its slot index and its binding plan.
    pub fn bound_meshes(&self) -> impl Iterator<Item = (usize, &BoundMesh)> {
        self.visible().flat_map(|(slot, variant)| {
            self.wardrobe.bound(slot, variant).into_iter().flatten().map(move |mesh| (slot, mesh))
        })
    }

    fn wear_by_name(&mut self, slot_name: &str, variant: Option<&str>) -> Result<(), DressError> {
        let (slot, variant) = self.wardrobe.find(slot_name, variant)?;
        self.wear_index(slot, variant)?;
        let wardrobe = self.wardrobe.clone();
        for (replaced_slot, variant) in wardrobe.list_replaced_parts(slot_name) {
            if replaced_slot != slot && self.worn_variants[replaced_slot] == Some(variant) {
                self.set_variant(replaced_slot, None);
            }
        }
        Ok(())
    }

    /// Selects uniformly by `random_value` among the eligible variants and, if the slot is empty by
    /// default, `None`.
    fn select_random_variant(&self, slot: usize, random_value: u64) -> Option<usize> {
        let slot_definition = &self.wardrobe.slots()[slot];
        let variants = slot_definition.variants();
        let mut eligible_variants =
            (0..variants.len()).filter(|&variant| variants[variant].is_eligible);
        let choice_count = eligible_variants.clone().count()
            + usize::from(slot_definition.default_variant().is_none());
        match random_value.checked_rem(choice_count as u64) {
            Some(choice_index) => self
                .find_bindable_variant(slot, eligible_variants.nth(choice_index as usize)? as u64),
            None => slot_definition
                .default_variant()
                .filter(|&variant| self.wardrobe.bound(slot, variant).is_ok()),
        }
    }

    fn resolve_weight(&mut self, morph_index: usize) {
        let short_index = self.wardrobe.morph_names.short_indices[morph_index];
        self.resolved_weights[morph_index] =
            self.explicit_weights[morph_index].or_else(|| self.explicit_weights[short_index?]);
    }

    fn get_variant_name(&self, slot: usize) -> Option<&str> {
        self.worn_variants[slot]
            .map(|variant| self.wardrobe.slots()[slot].variants()[variant].name())
    }

    /// Returns the first eligible variant that can be bound, cyclically from `start_index`. In a slot
    /// that is empty by default, `None` follows the last variant.
    fn find_bindable_variant(&self, slot: usize, start_index: u64) -> Option<usize> {
        let slot_definition = &self.wardrobe.slots()[slot];
        let is_eligible = |&variant: &usize| slot_definition.variants()[variant].is_eligible;
        let variant_count = slot_definition.variants().len();
        let choice_count =
            variant_count as u64 + u64::from(slot_definition.default_variant().is_none());
        let choice_indices = (start_index..start_index + choice_count)
            .map(|choice| (choice % choice_count) as usize);
        choice_indices
            .take_while(|&index| index < variant_count)
            .filter(is_eligible)
            .find(|&index| self.wardrobe.bound(slot, index).is_ok())
    }

    fn set_variant(&mut self, slot: usize, variant: Option<usize>) {
        let parts = self.wardrobe.slots()[slot].variants();
        let get_hidden_slots =
            |variant: Option<usize>| variant.map_or(&[][..], |variant| parts[variant].hides());
        get_hidden_slots(self.worn_variants[slot])
            .iter()
            .for_each(|&hidden_slot| self.hide_counts[hidden_slot] -= 1);
        get_hidden_slots(variant)
            .iter()
            .for_each(|&hidden_slot| self.hide_counts[hidden_slot] += 1);
        self.worn_variants[slot] = variant;
    }
}

/// One step of SplitMix64, implemented here so that no dependency update changes a seed's outfit.
fn mix_bits(state: u64) -> u64 {
    let state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}
