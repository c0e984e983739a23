//! Loads the remaining files of a plan, and passes all models to a builder.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::replace;

use glam::DVec3;

use super::file_table::{FileId, FileState, FileTable, Location, PackFile, create_read_error};
use super::plan::{ModelGroup, Plan};
use super::ranking::{find_promoted_file, sort_members};
use crate::avatar::WardrobeBuilder;
use crate::files::{NoFiles, RelativeResolver};
use crate::task::parallel;
use crate::{Error, ErrorKind, Loader, Model, Placement, Result};

type Models = BTreeMap<FileId, Model>;

/// Returns a builder that holds the models of `plan`, each transformed by `process_model`.
pub fn create_builder(
    mut table: FileTable,
    mut plan: Plan,
    process_model: impl Fn(Model) -> Model + Sync,
) -> Result<WardrobeBuilder> {
    let is_host_model = Vec::from_iter(
        table.files.iter().map(|file| matches!(file.state, FileState::HostModel(_))),
    );
    let (mut models, errors) = load_models(&mut table, &plan, process_model)?;

    let get_name = |file: FileId| table.files[file].name.as_str();
    plan.entry_files.retain(|file| models.contains_key(file));
    let part_models = plan.parts.iter().flat_map(|group| list_models(group, &models));
    let mut part_files = Vec::from_iter(part_models.map(|(file, _)| file));
    if plan.skeleton.is_none() {
        let socket_file_names = BTreeSet::from_iter(
            (plan.manifest.parts.iter())
                .filter(|entry| entry.socket.is_some() && entry.nodes.is_empty())
                .filter_map(|entry| entry.file.as_deref()),
        );
        let candidates = (part_files.iter().chain(&plan.entry_files))
            .filter(|&&file| !socket_file_names.contains(get_name(file)))
            .map(|file| (*file, &models[file]));
        let candidates = Vec::from_iter(candidates);
        if let Some(promoted_file) =
            find_promoted_file(&candidates, &plan.manifest, |file| !is_host_model[file])
        {
            part_files.retain(|&file| file != promoted_file);
            part_files.insert(0, promoted_file);
        }
    }
    let clip_files = list_clip_files(&plan, &models);
    for group in plan.clips.iter().filter(|group| list_group_clip_files(group, &models).is_empty())
    {
        // A group's only model is absent because it failed to load, which is reported separately.
        if group.main_file.is_none() || !group.members.is_empty() {
            let name = get_name(group.container);
            plan.warnings.insert(format!("{name}: none of its models has a clip to add"));
        }
    }

    let mut errors = errors.into_iter();
    if part_files.is_empty()
        && plan.entry_files.is_empty()
        && let Some((_, error)) = errors.next()
    {
        return Err(error);
    }

    let mut files_by_priority = part_files.iter().chain(&plan.entry_files).chain(&plan.skeleton);
    if let Some(reference_file) = files_by_priority.next().filter(|_| table.loader.recenter) {
        let placement = match is_host_model[*reference_file] {
            true => table.loader.placement,
            false => models[reference_file].placement,
        };
        for (_, model) in models.iter_mut().filter(|(file, _)| !is_host_model[**file]) {
            set_offset(model, placement);
        }
    }

    let mut builder = WardrobeBuilder::default().tolerate_incompatible_files();
    for (file, error) in errors {
        plan.manifest.parts.retain(|entry| entry.file.as_deref() != Some(get_name(file)));
        builder = builder.add_skipped_file(&error);
    }
    for message in &plan.warnings {
        builder = builder.add_omission_warning(message);
    }
    let meshless_files = BTreeSet::from_iter(
        models.iter().filter(|(_, model)| model.meshes.is_empty()).map(|(&file, _)| file),
    );
    // The builder keeps the first model that it receives under each name.
    let mut take_model = |file: FileId| models.remove(&file).unwrap_or_default();
    let clip_groups = plan.parts.iter().filter(|group| group.infers_clips);
    let clip_candidates = BTreeSet::from_iter(
        clip_groups.flat_map(|group| group.main_file.iter().chain(&group.members)),
    );
    // Explicit roles select the clips. A file without meshes has no other use, so it still counts.
    let has_explicit_roles = plan.skeleton.is_some() || !plan.clips.is_empty();
    for file in part_files {
        let may_supply_clips = !has_explicit_roles || meshless_files.contains(&file);
        builder = builder.parts(get_name(file), take_model(file));
        if may_supply_clips && clip_candidates.contains(&file) {
            builder = builder.add_clip_candidate(get_name(file));
        }
    }
    if let Some(file) = plan.skeleton {
        builder = builder.skeleton(get_name(file), take_model(file));
    }
    for file in clip_files {
        builder = builder.clips(get_name(file), take_model(file));
    }
    for &file in &plan.entry_files {
        builder = builder.file(get_name(file), take_model(file));
    }
    Ok(builder.manifest(plan.manifest))
}

/// The files whose clips are added unconditionally. An earlier file has priority for a clip's name:
/// the inputs precede the manifest's files, and within each, meshless members of containers of
/// parts precede the files with the role `Clips`.
fn list_clip_files(plan: &Plan, models: &Models) -> Vec<FileId> {
    let is_clip_file = |file: &FileId| {
        models.get(file).is_some_and(|model| model.meshes.is_empty() && !model.clips.is_empty())
    };
    let mut clip_files = Vec::new();
    for is_from_manifest in [false, true] {
        let has_same_origin = |group: &&ModelGroup| group.is_from_manifest == is_from_manifest;
        for group in plan.parts.iter().filter(has_same_origin) {
            let files = list_models(group, models).into_iter().map(|(file, _)| file);
            clip_files
                .extend(files.filter(|file| group.main_file != Some(*file) && is_clip_file(file)));
        }
        for group in plan.clips.iter().filter(has_same_origin) {
            clip_files.extend(list_group_clip_files(group, models));
        }
    }
    clip_files
}

/// The files of `group` that have clips. A group's only model is included even if it has none, so
/// that the builder reports it.
fn list_group_clip_files(group: &ModelGroup, models: &Models) -> Vec<FileId> {
    let group_models = list_models(group, models).into_iter();
    let clip_models =
        group_models.filter(|(_, model)| !model.clips.is_empty() || group.members.is_empty());
    clip_models.map(|(file, _)| file).collect()
}

/// Returns the models of `plan`, and the error of each file that is skipped.
///
/// Fails if the skeleton's file does, or if a file that the caller or the manifest names cannot be
/// fetched: that indicates an invalid path or a network error, not a corrupt file.
fn load_models(
    table: &mut FileTable,
    plan: &Plan,
    process_model: impl Fn(Model) -> Model + Sync,
) -> Result<(Models, Vec<(FileId, Error)>)> {
    let iter_groups = || plan.parts.iter().chain(&plan.clips);
    let explicit_files =
        iter_groups().filter_map(|group| group.main_file.filter(|_| group.is_main_explicit));
    let explicit_files = explicit_files.chain(plan.entry_files.iter().copied());
    let explicit_files = BTreeSet::from_iter(explicit_files.chain(plan.skeleton));
    let mut files = explicit_files.clone();
    files.extend(iter_groups().flat_map(|group| group.main_file.iter().chain(&group.members)));

    let load_jobs = files
        .into_iter()
        .map(|file| (file, replace(&mut table.files[file].state, FileState::Unread)));
    let load_jobs = Vec::from_iter(load_jobs);
    let results = parallel::map(load_jobs, |(file, state)| match state {
        FileState::HostModel(model) => (file, Ok(*model)),
        state => (file, load_model(&table.loader, &table.files[file], state).map(&process_model)),
    });
    table.loader.cancel.check()?;

    let (mut models, mut errors) = (Models::new(), Vec::new());
    for (file, result) in results {
        let is_fatal = |error: &Error| match error.kind {
            ErrorKind::Cancelled | ErrorKind::InvalidOption => true,
            ErrorKind::Io => explicit_files.contains(&file),
            _ => plan.skeleton == Some(file),
        };
        match result {
            Ok(model) => _ = models.insert(file, model),
            Err(error) if is_fatal(&error) => return Err(error),
            Err(error) => errors.push((file, error)),
        }
    }
    Ok((models, errors))
}

fn load_model(loader: &Loader, file: &PackFile, state: FileState) -> Result<Model> {
    match (state, &file.location) {
        (FileState::Model(model), _) => Ok(*model),
        (FileState::Archive(archive), _) => loader.load_bytes(&file.name, &archive.bytes, &NoFiles),
        (FileState::Bytes(bytes), _) => loader.load_bytes(&file.name, &bytes, &NoFiles),
        (FileState::Unread, Location::Archive { archive, path }) => {
            let bytes = archive.entries.read(path);
            let bytes = bytes.map_err(|cause| create_read_error(loader, file, &cause))?;
            loader.load_bytes(&file.name, &bytes, &RelativeResolver(&*archive.entries, path))
        }
        (FileState::Unavailable(cause), _) => Err(create_read_error(loader, file, &cause)),
        (FileState::Failed(error), _) => Err(error),
        _ => {
            let message = "expected a model file, not a directory or a manifest";
            Err(Error::new(ErrorKind::InvalidOption, message).in_file(&file.name))
        }
    }
}

/// The models of `group` that were loaded: the main model, then the members by rank.
fn list_models<'a>(group: &ModelGroup, models: &'a Models) -> Vec<(FileId, &'a Model)> {
    let get_model = |&file: &FileId| Some((file, models.get(&file)?));
    let mut members = Vec::from_iter(group.members.iter().filter_map(get_model));
    sort_members(&mut members);
    group.main_file.iter().filter_map(get_model).chain(members).collect()
}

/// Gives `model` the offset of `placement`. Files that were recentered separately do not align.
fn set_offset(model: &mut Model, placement: Placement) {
    let get_offset = |placement: Placement| DVec3::from(placement.to_world([0.0; 3]));
    let offset_delta = get_offset(placement) - get_offset(model.placement);
    for root in model.nodes.iter_mut().filter(|node| node.parent.is_none()) {
        root.transform.translation =
            (DVec3::from(root.transform.translation) + offset_delta).into();
    }
    model.placement = placement;
}
