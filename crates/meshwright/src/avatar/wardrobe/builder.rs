//! Builds a [`Wardrobe`] from models and a manifest.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::clip_selection::ClipCatalog;
use super::clips::{self, ClipSet, ClipSource, MismatchPolicy};
use super::file_names::require_file;
use super::morph_names::MorphNames;
use super::morph_tracks::MorphTracks;
use super::source::Source;
use super::{Wardrobe, armatures};
use crate::animation::{AnimationSet, Skeleton};
use crate::avatar::Manifest;
use crate::error::dress::{DressError, InvalidInput};
use crate::text::names::build_bone_key;
use crate::{Error, Model, WarningKind, Warnings};

/// Collects the files of a wardrobe. A name that is given twice refers to the same file.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WardrobeBuilder {
    files: Vec<(String, Model)>,
    /// The index into `files` of each name. The next four fields also hold such indices.
    file_indices: HashMap<String, usize>,
    part_files: Vec<usize>,
    skeleton_file: Option<usize>,
    clip_files: Vec<usize>,
    /// Files of parts whose clips are added unless they duplicate earlier ones.
    clip_candidates: Vec<usize>,
    manifest: Manifest,
    tolerates_incompatible_files: bool,
    /// The warnings about files that failed to load or were omitted.
    file_warnings: Warnings,
}

/// The files of each role, as indices into [`WardrobeBuilder::files`].
struct FileRoles {
    /// In the order that decides the defaults.
    part_files: Vec<usize>,
    /// The skeleton's file comes first. No file is repeated.
    clip_files: Vec<(usize, MismatchPolicy)>,
}

impl WardrobeBuilder {
    /// Adds a file of parts. The stem of `name` may become the name of its variants.
    pub fn parts(mut self, name: &str, model: Model) -> Self {
        let file = self.insert_file(name, model);
        self.part_files.push(file);
        self
    }

    /// Takes the skeleton and its clips from this file instead of the first file of parts.
    pub fn skeleton(mut self, name: &str, model: Model) -> Self {
        self.skeleton_file = Some(self.insert_file(name, model));
        self
    }

    /// Adds this file's clips, whose bones are matched with the skeleton's by name.
    pub fn clips(mut self, name: &str, model: Model) -> Self {
        let file = self.insert_file(name, model);
        self.clip_files.push(file);
        self
    }

    /// Supplies one of the manifest's [`paths`](Manifest::paths). The manifest decides its role.
    pub fn file(mut self, name: &str, model: Model) -> Self {
        self.insert_file(name, model);
        self
    }

    /// Sets the manifest. Its paths are matched against the suffixes of the files' names.
    pub fn manifest(mut self, manifest: Manifest) -> Self {
        self.manifest = manifest;
        self
    }

    /// Turns incompatible clip files and default parts into warnings instead of errors.
    pub(super) fn tolerate_incompatible_files(mut self) -> Self {
        self.tolerates_incompatible_files = true;
        self
    }

    /// Also adds the clips of the file of parts `name`, if any of them is new.
    pub(super) fn add_clip_candidate(mut self, name: &str) -> Self {
        self.clip_candidates.extend(self.file_indices.get(name));
        self
    }

    /// Reports a file that failed to load. The manifest may then refer to parts that are missing.
    pub(super) fn add_skipped_file(mut self, error: &Error) -> Self {
        self.file_warnings.add(WarningKind::SkippedFile, format!("{error}; the file was skipped"));
        self
    }

    /// Reports an intact file that contributes nothing to the wardrobe.
    pub(super) fn add_omission_warning(mut self, message: &str) -> Self {
        self.file_warnings.add(WarningKind::Ignored, message);
        self
    }

    /// Assigns the meshes to slots. A part is bound when it is first worn or queried.
    pub fn build(self) -> Result<Arc<Wardrobe>, DressError> {
        let roles = self.assign_roles()?;
        let Self { files, manifest, tolerates_incompatible_files, file_warnings, .. } = self;
        let has_skipped_files = file_warnings.count(WarningKind::SkippedFile) > 0;

        let mut source_indices = vec![0; files.len()];
        let mut files = Vec::from_iter(files.into_iter().map(Some));
        let (mut sources, mut materials, mut warnings) = (Vec::new(), Vec::new(), file_warnings);
        let mut joined_bone_aliases = Vec::new();
        let part_files = roles.part_files.iter().map(|&file| (file, true));
        for (file, has_parts) in
            part_files.chain(roles.clip_files.iter().map(|&(file, _)| (file, false)))
        {
            let Some((name, mut model)) = files[file].take() else { continue };
            if !has_parts {
                // These warnings concern meshes and textures that are not used.
                model.warnings = Warnings::default();
            }
            let renamed_bones = armatures::join_armatures(&mut model);
            if file == roles.clip_files[0].0 {
                joined_bone_aliases = renamed_bones;
            }
            let material_offset = materials.len();
            if has_parts {
                materials.append(&mut model.materials);
            }
            for warning in &model.warnings {
                let message = format!("{name}: {}", warning.message);
                warnings.add_counted(warning.kind, &message, warning.count, None);
            }
            source_indices[file] = sources.len();
            sources.push(Source::new(name, model, has_parts, material_offset));
        }

        let clip_sources =
            Vec::from_iter(roles.clip_files.iter().map(|&(file, mismatch_policy)| ClipSource {
                source: source_indices[file],
                mismatch_policy,
            }));
        let skeleton_source = clip_sources[0].source;
        let skeleton = build_skeleton(&sources[skeleton_source], &joined_bone_aliases, &manifest)?;
        let skeleton = clips::graft_animated_bones(&mut sources, &clip_sources, skeleton.into())?;
        sources[skeleton_source].set_identity_fit(&skeleton);
        let clip_set = ClipSet::collect(&sources, &clip_sources, &skeleton, &mut warnings)?;
        let bones = skeleton.bones().iter().map(|bone| (bone.parent, bone.transform));

        let mut wardrobe = Wardrobe {
            animation_set: Arc::new(AnimationSet::new(bones, clip_set.clips)),
            morph_names: MorphNames::new(&sources),
            skeleton,
            sources,
            source_by_clip: clip_set.source_by_clip,
            clip_sources: clip_set.sources,
            clip_warnings: clip_set.warnings,
            materials,
            morph_tracks: MorphTracks::default(),
            warnings,
            slots: Vec::new(),
            slot_names: Default::default(),
            unstripped_names: Default::default(),
            manifest: Manifest::default(),
        };
        wardrobe.assign_slots(&manifest, has_skipped_files)?;
        wardrobe.morph_names.report_renames(&mut wardrobe.warnings);
        wardrobe.morph_tracks = MorphTracks::new(
            clip_set.morph_tracks,
            &wardrobe.slots,
            &wardrobe.sources,
            &wardrobe.morph_names,
        );
        for bone in manifest.parts.iter().filter_map(|entry| entry.socket.as_ref()) {
            wardrobe.skeleton.find(bone)?;
        }
        // An outfit that needs a skipped file fails when it is worn.
        for outfit in manifest.outfits.values().filter(|_| !has_skipped_files) {
            wardrobe.check_names(outfit)?;
        }
        wardrobe.manifest = manifest;
        if tolerates_incompatible_files {
            wardrobe.replace_incompatible_defaults();
        }
        Ok(Arc::new(wardrobe))
    }

    fn assign_roles(&self) -> Result<FileRoles, DressError> {
        let manifest = &self.manifest;
        let get_file =
            |path: &String| require_file(self.files.iter().map(|(name, _)| &**name), path);
        let mut part_files = self.part_files.clone();
        for path in manifest.list_part_files() {
            part_files.push(get_file(path)?);
        }
        // A file that is a prop on a socket supplies neither the skeleton nor the defaults.
        let prop_entries =
            manifest.parts.iter().filter(|entry| entry.socket.is_some() && entry.nodes.is_empty());
        let prop_files: HashSet<usize> =
            prop_entries.filter_map(|entry| get_file(entry.file.as_ref()?).ok()).collect();
        part_files.sort_by_key(|file| prop_files.contains(file));

        let skeleton_file = match (self.skeleton_file, &manifest.skeleton) {
            (Some(file), _) => Some(file),
            (None, Some(path)) => Some(get_file(path)?),
            (None, None) => part_files.first().copied().filter(|file| !prop_files.contains(file)),
        };
        let skeleton_file =
            skeleton_file.filter(|_| !part_files.is_empty()).ok_or(InvalidInput::NoParts)?;

        let mismatch_policy = match self.tolerates_incompatible_files {
            true => MismatchPolicy::Warn(WarningKind::SkippedFile),
            false => MismatchPolicy::Fail,
        };
        let mut clip_files = vec![(skeleton_file, MismatchPolicy::Fail)];
        clip_files.extend(self.clip_files.iter().map(|&file| (file, mismatch_policy)));
        for path in &manifest.clips {
            clip_files.push((get_file(path)?, mismatch_policy));
        }
        let mut visited_files = HashSet::default();
        clip_files.retain(|&(file, _)| visited_files.insert(file));

        let mut candidate_files = self.clip_candidates.clone();
        candidate_files
            .retain(|&file| !self.files[file].1.clips.is_empty() && visited_files.insert(file));
        // Meshless files come first, as they do in a directory or an archive.
        candidate_files.sort_by_key(|&file| !self.files[file].1.meshes.is_empty());
        if !candidate_files.is_empty() {
            let mut catalog = ClipCatalog::default();
            clip_files.iter().for_each(|&(file, _)| catalog.insert(&self.files[file].1));
            for file in candidate_files {
                if catalog.insert_if_new(&self.files[file].1) {
                    clip_files.push((file, MismatchPolicy::Warn(WarningKind::Ignored)));
                }
            }
        }
        Ok(FileRoles { part_files, clip_files })
    }

    fn insert_file(&mut self, name: &str, model: Model) -> usize {
        *self.file_indices.entry(name.to_owned()).or_insert_with(|| {
            self.files.push((name.to_owned(), model));
            self.files.len() - 1
        })
    }
}

/// The skeleton of `source`, with the manifest's aliases. The names in `joined_bone_aliases` become
/// aliases too, because sockets and parts may refer to the bones of a joined armature.
fn build_skeleton(
    source: &Source,
    joined_bone_aliases: &[[String; 2]],
    manifest: &Manifest,
) -> Result<Skeleton, DressError> {
    let mut skeleton = source.build_skeleton(None)?;
    for [alias, bone] in joined_bone_aliases {
        if skeleton.find_candidates(alias).is_empty()
            && !skeleton.find_candidates(bone).is_empty()
            && !build_bone_key(alias).is_empty()
        {
            skeleton.alias(alias, bone)?;
        }
    }
    for (alias, bone) in &manifest.aliases {
        skeleton.alias(alias, bone)?;
    }
    Ok(skeleton)
}
