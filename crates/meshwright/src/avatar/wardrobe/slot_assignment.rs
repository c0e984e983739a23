//! Assigns the meshes of a wardrobe's files to slots, by the manifest and by their names.

use std::sync::OnceLock;

use foldhash::HashSet;

use super::file_names::require_file;
use super::levels::{Levels, find_levels};
use super::naming::{Naming, NamingRules, PartName};
use super::pattern::Pattern;
use super::source::Source;
use super::{Part, Slot, Wardrobe};
use crate::WarningKind;
use crate::avatar::{Manifest, PartEntry};
use crate::error::dress::{DressError, InvalidInput};
use crate::text::names::{NameIndex, quote_name};

/// The state of [`Wardrobe::assign_slots`].
struct SlotAssigner<'a> {
    wardrobe: &'a mut Wardrobe,
    sources: &'a [Source],
    levels: &'a Levels,
    /// The source and node indices of the meshes that the manifest lists.
    listed_nodes: HashSet<(usize, usize)>,
    /// The number of meshes that are omitted as reduced levels of detail.
    reduced_mesh_count: u64,
    /// The number of meshes that are omitted because their file hides them.
    hidden_mesh_count: u64,
}

impl Wardrobe {
    /// Creates the slots and their defaults. If `has_skipped_files`, the manifest's references to
    /// unknown parts are ignored.
    pub(super) fn assign_slots(
        &mut self,
        manifest: &Manifest,
        has_skipped_files: bool,
    ) -> Result<(), DressError> {
        let sources = std::mem::take(&mut self.sources);
        let levels = find_levels(&sources);
        let mut assigner = SlotAssigner {
            wardrobe: self,
            sources: &sources,
            levels: &levels,
            listed_nodes: HashSet::default(),
            reduced_mesh_count: 0,
            hidden_mesh_count: 0,
        };
        for (index, entry) in manifest.parts.iter().enumerate() {
            match assigner.assign_entry(index, entry) {
                Err(DressError::Unknown { .. }) if has_skipped_files => {}
                result => result?,
            }
        }
        let has_pattern_match = assigner.assign_by_name(manifest)?;
        assigner.remove_hidden_meshes();
        assigner.report_omissions();
        self.sources = sources;

        if let Some(pattern) = manifest.names.as_ref().or(manifest.file_names.as_ref())
            && !has_pattern_match
            && manifest.parts.is_empty()
        {
            return Err(InvalidInput::UnmatchedPattern { pattern: pattern.clone() }.into());
        }
        self.configure_slots(manifest, &levels, has_skipped_files)
    }
}

impl SlotAssigner<'_> {
    fn assign_entry(&mut self, entry_index: usize, entry: &PartEntry) -> Result<(), DressError> {
        let (source_index, mut nodes) = find_entry_nodes(entry, self.sources)?;
        let source = &self.sources[source_index];
        self.listed_nodes.extend(nodes.iter().map(|&node| (source_index, node)));

        // A file or a group selects only its visible full-detail meshes, but a label always selects.
        let labels: HashSet<String> =
            entry.nodes.iter().map(|label| label.trim().to_lowercase()).collect();
        let is_named = |node: usize| {
            [source.get_label(node), &source.format_unique_label(node)]
                .iter()
                .any(|label| labels.contains(&label.to_lowercase()))
        };
        self.reduced_mesh_count += remove_unless_all(&mut nodes, |node| {
            let level = self.levels.get(&(source_index, node));
            level.is_some_and(|level| level.is_reduced) && !is_named(node)
        });
        self.hidden_mesh_count += remove_unless_all(&mut nodes, |node| {
            source.model.nodes[node].is_hidden && !is_named(node)
        });
        for node in nodes {
            let (slot, variant) =
                self.intern_part(&entry.slot, &entry.variant, Naming::Manifest, source_index);
            let part = &mut self.wardrobe.slots[slot].variants[variant];
            if part.source != source_index || *part.entry.get_or_insert(entry_index) != entry_index
            {
                let (slot, variant) = (entry.slot.clone(), entry.variant.clone());
                return Err(InvalidInput::DuplicatePart { slot, variant }.into());
            }
            part.nodes.push(node);
        }
        Ok(())
    }

    /// Assigns the meshes that the manifest does not list. Returns whether a pattern matched any.
    fn assign_by_name(&mut self, manifest: &Manifest) -> Result<bool, DressError> {
        let skeleton = self.wardrobe.skeleton.clone();
        let naming_rules = NamingRules {
            node_pattern: manifest.names.as_deref().map(Pattern::new).transpose()?,
            file_pattern: manifest.file_names.as_deref().map(Pattern::new).transpose()?,
            skeleton: &skeleton,
        };
        let mut has_pattern_match = false;
        for (source_index, source) in
            self.sources.iter().enumerate().filter(|(_, source)| source.has_parts)
        {
            let nodes = source.list_mesh_nodes();
            let nodes = Vec::from_iter(
                nodes.filter(|&node| !self.listed_nodes.contains(&(source_index, node))),
            );
            for (name, unstripped_name) in
                naming_rules.name_nodes(source_index, source, &nodes, self.levels)?
            {
                let mut names = [Some(&name), unstripped_name.as_ref()].into_iter().flatten();
                has_pattern_match |= names.any(|name| name.naming == Naming::Pattern);
                self.reduced_mesh_count += u64::from(name.naming == Naming::LevelOfDetail);
                let (slot, variant) = self.assign_node(source_index, &name);
                if let Some(unstripped_name) = &unstripped_name {
                    let unstripped_names = &mut self.wardrobe.unstripped_names;
                    unstripped_names.insert(
                        &unstripped_name.slot,
                        &unstripped_name.variant,
                        slot,
                        variant,
                    );
                }
            }
        }
        Ok(has_pattern_match)
    }

    /// Adds a node to the part `part_name`, unless another file or a manifest entry defines that part.
    /// Returns the part's slot and variant indices.
    ///
    /// If that other file has the same file name, the variant is qualified with this file's
    /// directories instead: `b/scene` for `b/scene.glb`.
    fn assign_node(&mut self, source_index: usize, part_name: &PartName) -> (usize, usize) {
        let source = &self.sources[source_index];
        let mut path_components =
            source.name.rsplit(['/', '\\']).filter(|component| !component.is_empty());
        let file_name = path_components.next();
        let mut variant_name = part_name.variant.clone();
        loop {
            let (slot, variant) =
                self.intern_part(&part_name.slot, &variant_name, part_name.naming, source_index);
            let part = &mut self.wardrobe.slots[slot].variants[variant];
            if part.source == source_index && part.entry.is_none() {
                part.nodes.push(part_name.node);
                return (slot, variant);
            }
            if part.source != source_index && part.file.rsplit(['/', '\\']).next() == file_name {
                variant_name = format!("{}/{variant_name}", path_components.next().unwrap_or("."));
                continue;
            }
            let message = format!(
                "{} of {} is omitted, because {} already has the variant {} of {}",
                quote_name(source.get_label(part_name.node)),
                quote_name(&source.name),
                quote_name(&part.file),
                quote_name(&variant_name),
                quote_name(&part_name.slot),
            );
            self.wardrobe.warnings.add(WarningKind::Ignored, message);
            return (slot, variant);
        }
    }

    /// The indices of a slot and its variant, each of which is created if it does not exist.
    fn intern_part(
        &mut self,
        slot_name: &str,
        variant_name: &str,
        naming: Naming,
        source: usize,
    ) -> (usize, usize) {
        let wardrobe = &mut *self.wardrobe;
        let socket_name =
            wardrobe.normalize_socket_name(slot_name).filter(|_| naming != Naming::Socket);
        let slot_name = socket_name.as_deref().unwrap_or(slot_name);
        let slot_index = wardrobe.slot_names.intern(slot_name);
        if slot_index == wardrobe.slots.len() {
            wardrobe.slots.push(Slot {
                name: slot_name.to_owned(),
                variants: Vec::new(),
                variant_names: NameIndex::default(),
                default_variant: None,
            });
        }
        let slot = &mut wardrobe.slots[slot_index];
        let variant_index = slot.variant_names.intern(variant_name);
        if variant_index == slot.variants.len() {
            slot.variants.push(Part {
                name: variant_name.to_owned(),
                file: self.sources[source].name.clone(),
                naming,
                hidden_slots: Vec::new(),
                source,
                nodes: Vec::new(),
                is_eligible: true,
                entry: None,
                bound_meshes: OnceLock::new(),
            });
        }
        (slot_index, variant_index)
    }

    /// Removes the hidden meshes of each unlisted part that also has visible ones.
    fn remove_hidden_meshes(&mut self) {
        let parts = self.wardrobe.slots.iter_mut().flat_map(|slot| &mut slot.variants);
        for part in parts.filter(|part| part.entry.is_none()) {
            let nodes = &self.sources[part.source].model.nodes;
            self.hidden_mesh_count +=
                remove_unless_all(&mut part.nodes, |node| nodes[node].is_hidden);
        }
    }

    fn report_omissions(self) {
        let omissions = [
            (
                self.reduced_mesh_count,
                "a reduced level of detail is omitted, unless an outfit or the manifest names it",
            ),
            (
                self.hidden_mesh_count,
                "a hidden mesh is omitted from a part that also has visible meshes",
            ),
        ];
        for (mesh_count, message) in omissions.into_iter().filter(|&(mesh_count, _)| mesh_count > 0)
        {
            self.wardrobe.warnings.add_counted(WarningKind::Ignored, message, mesh_count, None);
        }
    }
}

/// Removes the `nodes` for which `is_removed` holds, unless that is all of them. Returns their count.
fn remove_unless_all(nodes: &mut Vec<usize>, is_removed: impl Fn(usize) -> bool) -> u64 {
    let original_count = nodes.len();
    if !nodes.iter().all(|&node| is_removed(node)) {
        nodes.retain(|&node| !is_removed(node));
    }
    (original_count - nodes.len()) as u64
}

/// The source index and the mesh nodes that a manifest's `entry` refers to.
fn find_entry_nodes(
    entry: &PartEntry,
    sources: &[Source],
) -> Result<(usize, Vec<usize>), DressError> {
    let source_names = sources.iter().map(|source| source.name.as_str());
    let entry_source =
        entry.file.as_deref().map(|path| require_file(source_names, path)).transpose()?;
    if let (Some(source), []) = (entry_source, &*entry.nodes) {
        return Ok((source, sources[source].list_mesh_nodes().collect()));
    }
    let default_labels = [format!("{}-{}", entry.slot, entry.variant)];
    let labels = if entry.nodes.is_empty() { &default_labels } else { &*entry.nodes };
    let create_error = |label: &str, searched_sources: &[usize]| {
        let available_labels = searched_sources
            .iter()
            .map(|&index| &sources[index])
            .flat_map(|source| source.list_mesh_nodes().map(|node| source.get_label(node)));
        DressError::from_unknown_name("mesh node", label, &Vec::from_iter(available_labels))
    };
    let candidate_sources = match entry_source {
        Some(source) => vec![source],
        None => (0..sources.len()).filter(|&index| sources[index].has_parts).collect(),
    };
    let source = candidate_sources
        .iter()
        .find(|&&index| !sources[index].find_mesh_nodes(&labels[0]).is_empty());
    let source = *source.ok_or_else(|| create_error(&labels[0], &candidate_sources))?;
    let mut nodes = Vec::new();
    for label in labels {
        let matching_nodes = sources[source].find_mesh_nodes(label);
        if matching_nodes.is_empty() {
            return Err(create_error(label, &[source]));
        }
        nodes.extend(matching_nodes);
    }
    nodes.sort_unstable();
    nodes.dedup();
    Ok((source, nodes))
}
