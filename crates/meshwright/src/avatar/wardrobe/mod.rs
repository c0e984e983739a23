//! Parts grouped into slots, with the skeleton and the clips that they share.

mod armatures;
mod bound;
mod builder;
mod clip_selection;
mod clips;
mod curve_equality;
mod file_names;
mod files;
mod levels;
mod morph_names;
mod morph_prefixes;
mod morph_tracks;
mod naming;
mod outfit_prefixes;
mod outfits;
pub(crate) mod pack;
mod pattern;
mod slot_assignment;
mod slot_rules;
mod slots;
mod source;
mod unstripped;

use std::sync::Arc;

pub use bound::BoundMesh;
pub use builder::WardrobeBuilder;
pub use files::WardrobeFiles;
pub use naming::Naming;
pub(super) use outfits::list_ordered_choices;
pub use slots::{Part, Slot};

use super::{Manifest, PartEntry};
use crate::animation::bind::BindWarning;
use crate::animation::{AnimationSet, Skeleton};
use crate::error::dress::{DressError, InvalidInput};
use crate::model::{Clip, Material, Metadata};
use crate::text::names::NameIndex;
use crate::{Model, Warnings};

/// All parts that a character can wear. It is immutable, so any number of
/// [`Avatar`](super::Avatar)s on any threads can share one.
#[derive(Debug)]
pub struct Wardrobe {
    skeleton: Arc<Skeleton>,
    pub(super) animation_set: Arc<AnimationSet>,
    slots: Vec<Slot>,
    slot_names: NameIndex,
    unstripped_names: unstripped::UnstrippedNames,
    pub(super) morph_names: morph_names::MorphNames,
    materials: Vec<Material>,
    sources: Vec<source::Source>,
    /// The index of the skeleton's source, then those of the other sources of clips.
    clip_sources: Vec<usize>,
    /// The source index of each clip.
    source_by_clip: Vec<usize>,
    clip_warnings: Vec<(String, BindWarning)>,
    morph_tracks: morph_tracks::MorphTracks,
    manifest: Manifest,
    warnings: Warnings,
}

impl Wardrobe {
    /// Creates a builder for models that are in memory.
    pub fn builder() -> WardrobeBuilder {
        WardrobeBuilder::default()
    }

    /// The skeleton that all parts are bound to: the bones of the skeleton's file, followed by the
    /// bones that only a part has and that a clip animates.
    pub fn skeleton(&self) -> &Arc<Skeleton> {
        &self.skeleton
    }

    /// The clips, whose channels target the skeleton's bones. Morph curves are in each [`BoundMesh`].
    pub fn clips(&self) -> &[Clip] {
        &self.animation_set.clips
    }

    /// The slots, in order of first occurrence.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The materials of all parts.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// The names of the morph targets of all parts. A name with a deformer prefix, such as
    /// `blendShape1.smile`, is also listed without it.
    pub fn morphs(&self) -> &[String] {
        self.morph_names.index.names()
    }

    /// The repairs and omissions from loading the files and building the wardrobe.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }

    /// The typed form of those [`warnings`](Self::warnings) that arose from retargeting clips, each
    /// with the name of its file.
    pub fn clip_warnings(&self) -> &[(String, BindWarning)] {
        &self.clip_warnings
    }

    /// The indices of `slot` and of its `variant`, ignoring letter case.
    pub fn find(
        &self,
        slot: &str,
        variant: Option<&str>,
    ) -> Result<(usize, Option<usize>), DressError> {
        let find_socket = || self.slot_names.find(&self.normalize_socket_name(slot)?);
        let find_unstripped_part = |slot: &str| self.unstripped_names.find_part(slot, variant);
        let Some(slot_index) = self.slot_names.find(slot).or_else(find_socket) else {
            return find_unstripped_part(slot).ok_or_else(|| {
                DressError::from_unknown_name("slot", slot, self.slot_names.names())
            });
        };
        match variant.map_or(Ok(None), |variant| self.slots[slot_index].find(variant)) {
            Ok(variant) => Ok((slot_index, variant)),
            Err(error) => find_unstripped_part(self.slots[slot_index].name()).ok_or(error),
        }
    }

    /// The meshes of a part with their bindings, or the reason why the part does not fit the
    /// skeleton. The first call computes the result, and later calls return it from a cache.
    #[inline]
    pub fn bound(&self, slot: usize, variant: usize) -> Result<&[BoundMesh], DressError> {
        let part = self.slots.get(slot).and_then(|slot| slot.variants.get(variant));
        match part.and_then(|part| part.bound_meshes.get()) {
            Some(Ok(meshes)) => Ok(meshes),
            _ => self.bind_and_cache(slot, variant, part),
        }
    }

    #[cold]
    fn bind_and_cache<'a>(
        &self,
        slot: usize,
        variant: usize,
        part: Option<&'a Part>,
    ) -> Result<&'a [BoundMesh], DressError> {
        let part = part.ok_or(InvalidInput::VariantIndex { slot, variant })?;
        part.bound_meshes
            .get_or_init(|| self.bind_part(slot, part))
            .as_deref()
            .map_err(Clone::clone)
    }

    /// A manifest that reproduces this wardrobe, with every part and default listed explicitly.
    pub fn to_manifest(&self) -> Manifest {
        let get_file_name = |&source: &usize| self.sources[source].name.clone();
        let parts =
            self.slots.iter().flat_map(|slot| slot.variants.iter().map(move |part| (slot, part)));
        let entries = parts.map(|(slot, part)| {
            let source = &self.sources[part.source];
            let mut nodes =
                Vec::from_iter(part.nodes.iter().map(|&node| source.format_unique_label(node)));
            nodes.dedup();
            let (slot, variant) = (slot.name().to_owned(), part.name().to_owned());
            let entry = part.entry.map(|entry| self.manifest.parts[entry].clone());
            let entry = entry.unwrap_or(PartEntry { slot, variant, nodes, ..PartEntry::default() });
            PartEntry { file: Some(source.name.clone()), ..entry }
        });
        let defaults = self.slots.iter().map(|slot| {
            let part = slot.default_variant.map(|variant| &slot.variants[variant]);
            (slot.name().to_owned(), part.map(|part| part.name().to_owned()))
        });
        let part_sources = self.sources.iter().filter(|source| source.has_parts);
        Manifest {
            files: part_sources.map(|source| source.name.clone()).collect(),
            skeleton: self.clip_sources.first().map(get_file_name),
            clips: self.clip_sources.iter().skip(1).map(get_file_name).collect(),
            parts: entries.collect(),
            defaults: defaults.collect(),
            ..self.manifest.clone()
        }
    }

    pub(super) fn get_skeleton_file(&self) -> usize {
        self.clip_sources[0]
    }

    pub(super) fn get_clip_file(&self, clip: usize) -> usize {
        self.source_by_clip[clip]
    }

    pub(super) fn get_file_model(&self, file: usize) -> &Model {
        &self.sources[file].model
    }

    /// The metadata of `bone` in the rig of `file`.
    pub(super) fn get_bone_metadata(&self, file: usize, bone: usize) -> &Metadata {
        &self.sources[file].bones[bone].metadata
    }

    /// Whether any part hides a slot.
    pub(super) fn has_hide_rules(&self) -> bool {
        !self.manifest.hides.is_empty()
    }

    /// The index of the morph `name`. Fails if `weight` is not finite.
    pub(super) fn find_morph(&self, name: &str, weight: f32) -> Result<usize, DressError> {
        if !weight.is_finite() {
            return Err(InvalidInput::NonFiniteMorphWeight { morph: name.to_owned() }.into());
        }
        self.morph_names.index.find_or_error(name, || "morph".into())
    }

    /// For a slot `@bone` whose bone matches one of the skeleton's, `@` and that bone's name.
    fn normalize_socket_name(&self, slot: &str) -> Option<String> {
        let bone = self.skeleton.find(slot.trim().strip_prefix('@')?).ok()?;
        Some(format!("@{}", self.skeleton.bones()[bone].name))
    }
}
