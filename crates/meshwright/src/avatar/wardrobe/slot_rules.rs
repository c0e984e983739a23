//! Sets each slot's default, the slots that each part hides, and which parts may be chosen at random.

use foldhash::HashSet;

use super::levels::Levels;
use super::naming::Naming;
use super::{Part, Wardrobe};
use crate::WarningKind;
use crate::avatar::Manifest;
use crate::error::dress::{DressError, InvalidInput};
use crate::text::names::quote_name;

impl Wardrobe {
    /// If `has_skipped_files`, the manifest's rules that name unknown parts are ignored.
    pub(super) fn configure_slots(
        &mut self,
        manifest: &Manifest,
        levels: &Levels,
        has_skipped_files: bool,
    ) -> Result<(), DressError> {
        let hidden_slots = self.infer_defaults();
        self.apply_manifest_defaults(manifest, has_skipped_files)?;
        for (rule, hidden_slot_names) in &manifest.hides {
            self.apply_hide_rule(rule, hidden_slot_names, has_skipped_files)?;
        }
        self.report_hidden_slots(hidden_slots, manifest);
        self.exclude_reduced_levels(levels);
        Ok(())
    }

    /// Replaces each inferred default that cannot be bound with the next candidate that can, so
    /// that one incompatible file does not make the default outfit fail.
    pub(super) fn replace_incompatible_defaults(&mut self) {
        let explicit_slots = self.find_explicit_defaults(&self.manifest);
        for slot in (0..self.slots.len()).filter(|slot| !explicit_slots.contains(slot)) {
            let Some(variant) = self.slots[slot].default_variant else { continue };
            let part = &self.slots[slot].variants[variant];
            if part.source == self.get_skeleton_file() {
                continue;
            }
            let Err(error) = self.bound(slot, variant) else { continue };
            let message = format!("{}: a part is not worn by default: {error}", part.file);
            let replacement_variant =
                (variant + 1..self.slots[slot].variants.len()).find(|&candidate| {
                    self.can_be_default(slot, &self.slots[slot].variants[candidate])
                        && self.bound(slot, candidate).is_ok()
                });
            self.slots[slot].default_variant = replacement_variant;
            self.warnings.add(WarningKind::Ignored, message);
        }
    }

    /// Makes each slot's first candidate its default. Returns the slots that are empty only because
    /// their meshes are hidden.
    fn infer_defaults(&mut self) -> Vec<usize> {
        let mut hidden_slots = Vec::new();
        for slot in 0..self.slots.len() {
            let variants = &self.slots[slot].variants;
            let default_variant = variants.iter().position(|part| self.can_be_default(slot, part));
            if default_variant.is_none()
                && variants.iter().any(|part| self.has_default_naming(slot, part))
            {
                hidden_slots.push(slot);
            }
            self.slots[slot].default_variant = default_variant;
        }
        hidden_slots
    }

    fn can_be_default(&self, slot: usize, part: &Part) -> bool {
        let nodes = &self.sources[part.source].model.nodes;
        let is_visible = part.nodes.iter().any(|&node| !nodes[node].is_hidden);
        self.has_default_naming(slot, part) && (is_visible || part.naming == Naming::Manifest)
    }

    /// Whether the rule that named `part` allows it to be the default of `slot`.
    fn has_default_naming(&self, slot: usize, part: &Part) -> bool {
        match part.naming {
            Naming::Manifest => !self.slots[slot].name.starts_with('@'),
            Naming::Pattern | Naming::Hyphen => true,
            Naming::Prefix | Naming::Alone => {
                let first_mesh_source =
                    self.sources.iter().position(|source| !source.model.meshes.is_empty());
                first_mesh_source == Some(part.source)
            }
            Naming::Socket | Naming::LevelOfDetail => false,
        }
    }

    fn apply_manifest_defaults(
        &mut self,
        manifest: &Manifest,
        ignores_unknown_names: bool,
    ) -> Result<(), DressError> {
        let replaced_parts =
            manifest.defaults.keys().flat_map(|slot| self.list_replaced_parts(slot));
        for (slot, variant) in Vec::from_iter(replaced_parts) {
            self.slots[slot].default_variant.take_if(|default_variant| *default_variant == variant);
        }
        let choices =
            manifest.defaults.iter().map(|(slot, variant)| self.find(slot, variant.as_deref()));
        let choices = choices.filter(|choice| choice.is_ok() || !ignores_unknown_names);
        let mut choices = choices.collect::<Result<Vec<_>, _>>()?;
        // If two names refer to one slot, a variant overrides an empty choice, as in an outfit.
        choices.sort_by_key(|(_, variant)| variant.is_some());
        for (slot, variant) in choices {
            self.slots[slot].default_variant = variant;
        }
        Ok(())
    }

    /// `rule` is `slot` or `slot=variant`, and selects the parts that hide `hidden_slot_names`.
    fn apply_hide_rule(
        &mut self,
        rule: &str,
        hidden_slot_names: &[String],
        ignores_unknown_names: bool,
    ) -> Result<(), DressError> {
        let hiding_parts: Result<HashSet<(usize, Option<usize>)>, _> = match rule.split_once('=') {
            Some((slot, variant)) => {
                self.find(slot, Some(variant)).map(|part| HashSet::from_iter([part]))
            }
            None => self.find_slots(rule).map(|slots| slots.map(|slot| (slot, None)).collect()),
        };
        let hiding_parts =
            if ignores_unknown_names { hiding_parts.unwrap_or_default() } else { hiding_parts? };
        let mut hidden_slots = Vec::new();
        for name in hidden_slot_names {
            match self.find_slots(name) {
                Err(_) if ignores_unknown_names => {}
                slots => hidden_slots.extend(slots?),
            }
        }
        for (slot, variant) in hiding_parts {
            if hidden_slots.contains(&slot) {
                return Err(InvalidInput::SelfHidingSlot { rule: rule.to_owned() }.into());
            }
            for (index, part) in self.slots[slot].variants.iter_mut().enumerate() {
                if variant.is_none_or(|variant| variant == index) {
                    let mut unique_slots = HashSet::from_iter(part.hidden_slots.iter().copied());
                    part.hidden_slots
                        .extend(hidden_slots.iter().filter(|&&slot| unique_slots.insert(slot)));
                }
            }
        }
        Ok(())
    }

    /// The slots whose default `manifest` sets.
    fn find_explicit_defaults(&self, manifest: &Manifest) -> HashSet<usize> {
        manifest.defaults.keys().flat_map(|slot| self.find_slots(slot)).flatten().collect()
    }

    /// Adds one counted warning for the `hidden_slots` that have no default in `manifest`.
    fn report_hidden_slots(&mut self, mut hidden_slots: Vec<usize>, manifest: &Manifest) {
        let explicit_slots = self.find_explicit_defaults(manifest);
        hidden_slots.retain(|slot| !explicit_slots.contains(slot));
        if let Some(&first_slot) = hidden_slots.first() {
            let message = format!(
                "a slot whose meshes are hidden is empty by default, such as {}",
                quote_name(&self.slots[first_slot].name)
            );
            let slot_count = hidden_slots.len() as u64;
            self.warnings.add_counted(WarningKind::Ignored, &message, slot_count, None);
        }
    }

    /// Makes reduced levels ineligible. Those that a manifest lists stay eligible in a slot whose
    /// default is a reduced level too, as in a wardrobe for distant characters.
    fn exclude_reduced_levels(&mut self, levels: &Levels) {
        let is_reduced = |part: &Part| {
            let get_level = |&node: &usize| levels.get(&(part.source, node));
            part.nodes.iter().all(|node| get_level(node).is_some_and(|level| level.is_reduced))
        };
        for slot in &mut self.slots {
            let has_reduced_default =
                slot.default_variant.is_some_and(|variant| is_reduced(&slot.variants[variant]));
            for part in &mut slot.variants {
                part.is_eligible =
                    !is_reduced(part) || has_reduced_default && part.naming == Naming::Manifest;
            }
        }
    }
}
