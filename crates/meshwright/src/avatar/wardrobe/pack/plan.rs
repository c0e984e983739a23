//! Expands the inputs of a pack into lists of model files, by role.

use std::collections::BTreeSet;

use super::FileRole;
use super::file_table::{FileId, FileState, FileTable};
use super::listing::{
    ContainerListing, find_manifest_path, has_extension, retain_preferred_formats, split_name,
};
use crate::avatar::wardrobe::file_names::find_file;
use crate::avatar::{Manifest, PartEntry};
use crate::error::dress::{DressError, InvalidInput};
use crate::files::get_file_stem;
use crate::{Error, ErrorKind};

/// One role of one input.
pub struct RoleAssignment {
    pub role: FileRole,
    pub file: FileId,
    /// The path of an entry, if `file` is a zip of which only that entry has the role.
    pub entry_path: Option<String>,
}

/// The models of one file, directory or archive.
#[derive(Default)]
pub struct ModelGroup {
    /// The file, directory or archive.
    pub container: FileId,
    /// The file itself, or the container's only model, or the model that is named like it.
    pub main_file: Option<FileId>,
    /// The container's remaining models, whose order is arbitrary.
    pub members: Vec<FileId>,
    /// Whether `main_file` was named by the caller or the manifest, rather than found in a listing.
    pub is_main_explicit: bool,
    /// Whether the clips of the group's files are added even though it has the role `Parts`.
    pub infers_clips: bool,
    /// Whether the manifest, rather than the caller, names `container`.
    pub is_from_manifest: bool,
}

/// The model files of a pack.
#[derive(Default)]
pub struct Plan {
    pub parts: Vec<ModelGroup>,
    pub clips: Vec<ModelGroup>,
    pub skeleton: Option<FileId>,
    /// The `file` of each of `manifest.parts` that has one.
    pub entry_files: Vec<FileId>,
    /// `files`, `clips` and `skeleton` are empty, and each `parts[].file` is a name in the table.
    pub manifest: Manifest,
    /// One message for each intact file that contributes nothing.
    pub warnings: BTreeSet<String>,
}

/// The reason why there is no plan.
pub enum PlanError {
    /// The host has requests to answer.
    Pending,
    Failed(DressError),
}

impl PlanError {
    fn from_cause(cause: impl Into<DressError>) -> Self {
        Self::Failed(cause.into())
    }
}

type Result<T> = std::result::Result<T, PlanError>;

/// Computes the plan. It can be called repeatedly, and only adds files and requests to `table`.
pub fn create_plan(table: &mut FileTable, assignments: &[RoleAssignment]) -> Result<Plan> {
    let mut planner = Planner {
        table,
        plan: Plan::default(),
        manifest_file: None,
        outer_model_names: Vec::new(),
    };
    let inputs = planner.resolve_inputs(assignments)?;
    planner.add_parts(&inputs)?;
    for &(role, file) in &inputs {
        match role {
            FileRole::Skeleton => planner.plan.skeleton = Some(file),
            FileRole::Clips => {
                let group = planner.expand_container(file, ManifestSearch::Nowhere)?;
                planner.plan.clips.extend(group);
            }
            _ => {}
        }
    }
    planner.add_manifest_files()?;
    for &(role, file) in &inputs {
        if let FileRole::Prop { bone } = role {
            let entry = PartEntry::prop(&planner.table.files[file].name, bone);
            planner.plan.manifest.parts.push(entry);
            planner.plan.entry_files.push(file);
        }
    }
    planner.report_outer_models();
    Ok(planner.plan)
}

/// The containers whose `wardrobe.json` is used.
#[derive(Clone, Copy, PartialEq)]
enum ManifestSearch {
    Nowhere,
    Directories,
    Everywhere,
}

struct Planner<'a> {
    table: &'a mut FileTable,
    plan: Plan,
    manifest_file: Option<FileId>,
    /// The models that are in the manifest's container but outside the manifest's directory.
    outer_model_names: Vec<String>,
}

impl Planner<'_> {
    /// Requests all of `files` at once, so that the host can load them concurrently.
    fn request_all(&mut self, files: impl IntoIterator<Item = FileId>) -> Result<()> {
        let pending_count =
            files.into_iter().filter(|&file| !self.table.request_file(file)).count();
        if pending_count == 0 { Ok(()) } else { Err(PlanError::Pending) }
    }

    fn resolve_inputs<'a>(
        &mut self,
        assignments: &'a [RoleAssignment],
    ) -> Result<Vec<(&'a FileRole, FileId)>> {
        let is_manifest = |role: &FileRole, name: &str| {
            *role == FileRole::Manifest || *role == FileRole::Parts && has_extension(name, "json")
        };
        for RoleAssignment { role, file, entry_path } in assignments {
            let file = &mut self.table.files[*file];
            let is_directory = matches!(file.state, FileState::Directory(_));
            file.is_manifest |=
                entry_path.is_none() && !is_directory && is_manifest(role, &file.name);
        }
        self.request_all(assignments.iter().map(|assignment| assignment.file))?;
        let inputs = assignments.iter().map(|RoleAssignment { role, file, entry_path }| {
            let Some(entry_path) = entry_path else { return Ok((role, *file)) };
            match &self.table.files[*file].state {
                FileState::Archive(_) => {}
                // A damaged archive is reported in the same way as a damaged model.
                FileState::Failed(_) if !is_manifest(role, entry_path) => return Ok((role, *file)),
                _ => return Err(PlanError::from_cause(self.table.get_error(*file, "zip"))),
            }
            let entry = self.table.resolve_member(*file, entry_path, false);
            self.table.files[entry].is_manifest |= is_manifest(role, entry_path);
            self.table.request_file(entry);
            Ok((role, entry))
        });
        inputs.collect()
    }

    /// A manifest that is an input, or is in a directory that is, overrides those in archives.
    fn add_parts(&mut self, inputs: &[(&FileRole, FileId)]) -> Result<()> {
        let inputs =
            inputs.iter().filter(|(role, _)| matches!(role, FileRole::Parts | FileRole::Manifest));
        let (manifest_files, containers): (Vec<FileId>, Vec<FileId>) =
            inputs.map(|&(_, file)| file).partition(|&file| self.table.files[file].is_manifest);
        let has_directory_manifest = containers.iter().any(|&file| {
            matches!(&self.table.files[file].state,
                FileState::Directory(paths) if find_manifest_path(paths).is_some())
        });
        let manifest_search = match !manifest_files.is_empty() || has_directory_manifest {
            true => ManifestSearch::Directories,
            false => ManifestSearch::Everywhere,
        };
        for manifest in manifest_files {
            self.set_manifest(manifest)?;
        }
        let has_multiple_inputs = containers.iter().any(|&file| file != containers[0]);
        for container in containers {
            // With other inputs of parts, a directory that has a top-level manifest means only
            // that manifest, even if it lists no files.
            if has_multiple_inputs
                && let FileState::Directory(paths) = &self.table.files[container].state
                && let Some(path) = find_manifest_path(paths).filter(|path| !path.contains('/'))
            {
                let path = path.to_owned();
                let manifest = self.table.resolve_member(container, &path, true);
                self.set_manifest(manifest)?;
            } else {
                let group = self.expand_container(container, manifest_search)?;
                self.plan.parts.extend(group);
            }
        }
        Ok(())
    }

    /// Warns about each of `outer_model_names` that neither the caller nor the manifest names.
    fn report_outer_models(&mut self) {
        let Some(manifest_file) = self.manifest_file else { return };
        let manifest_name = &self.table.files[manifest_file].name;
        for name in self.outer_model_names.iter().filter(|name| !self.table.contains_name(name)) {
            let message =
                format!("{name}: the file was omitted, because {manifest_name} does not list it");
            self.plan.warnings.insert(message);
        }
    }

    fn set_manifest(&mut self, file: FileId) -> Result<()> {
        if let Some(first_manifest) =
            self.manifest_file.replace(file).filter(|&first_manifest| first_manifest != file)
        {
            let files =
                [first_manifest, file].map(|file| self.table.files[file].name.clone()).into();
            return Err(PlanError::from_cause(InvalidInput::MultipleManifests { files }));
        }
        self.table.files[file].is_manifest = true;
        self.request_all([file])?;
        let FileState::Manifest(manifest) = &self.table.files[file].state else {
            return Err(PlanError::from_cause(self.table.get_error(file, "manifest")));
        };
        self.plan.manifest = Manifest::clone(manifest);
        Ok(())
    }

    /// The models in `file`, or `None` if it contains a manifest that lists the files of parts.
    fn expand_container(
        &mut self,
        file: FileId,
        manifest_search: ManifestSearch,
    ) -> Result<Option<ModelGroup>> {
        let mut group = ModelGroup { container: file, infers_clips: true, ..ModelGroup::default() };
        let (directory_paths, archive) = match &self.table.files[file].state {
            FileState::Directory(paths) => (Some(paths.clone()), None),
            FileState::Archive(archive) => (None, Some(archive.clone())),
            _ => {
                return Ok(Some(ModelGroup {
                    main_file: Some(file),
                    is_main_explicit: true,
                    ..group
                }));
            }
        };
        let ContainerListing { mut model_paths, manifest_path } = match &archive {
            Some(archive) => ContainerListing::from_archive(&archive.paths),
            None => {
                ContainerListing::from_directory(directory_paths.as_deref().unwrap_or_default())
            }
        };
        let uses_manifest = manifest_search == ManifestSearch::Everywhere
            || manifest_search == ManifestSearch::Directories && archive.is_none();
        if let Some(path) = manifest_path.filter(|_| uses_manifest) {
            let manifest = self.table.resolve_member(file, path, true);
            self.set_manifest(manifest)?;
            if self.plan.manifest.list_part_files().next().is_some() {
                let (manifest_directory, _) = split_name(path);
                model_paths.retain(|model_path| !model_path.starts_with(manifest_directory));
                let names =
                    model_paths.iter().map(|path| self.table.format_member_name(file, path));
                self.outer_model_names.extend(names);
                return Ok(None);
            }
        }

        let main_path = archive.as_ref().and_then(|archive| archive.main_path.as_deref());
        if archive.is_some() {
            // Opening an archive has already mounted the nested ones that its expansion limit covers.
            for path in model_paths.extract_if(.., |path| has_extension(path, "zip")) {
                let name = self.table.format_member_name(file, path);
                let message =
                    format!("{name}: the nested zip was not opened; unpack it to use its models");
                self.plan.warnings.insert(message);
            }
        }
        retain_preferred_formats(&mut model_paths, main_path);
        model_paths.retain(|&path| Some(path) != main_path);
        let name = self.table.files[file].name.clone();
        if archive.is_some() && (main_path.is_some() || model_paths.is_empty()) {
            // The model takes the archive's name. Without one, loading the archive reports why.
            group.main_file = Some(file);
        } else if model_paths.is_empty() {
            if self.manifest_file.is_some() {
                return Ok(None);
            }
            let message = "the directory has no wardrobe.json and no OBJ, glTF, FBX or zip file";
            let error = Error::new(ErrorKind::Io, message);
            let error = if name.is_empty() { error } else { error.in_file(name) };
            return Err(PlanError::from_cause(error));
        } else {
            let container_stem = match archive {
                Some(_) => get_file_stem(&name).to_owned(),
                None => self.table.get_directory_name(file),
            };
            let main_index = model_paths.iter().position(|path| {
                model_paths.len() == 1 || get_file_stem(path).eq_ignore_ascii_case(&container_stem)
            });
            let main_path = main_index.map(|index| model_paths.remove(index));
            group.main_file = main_path.map(|path| self.table.resolve_member(file, path, true));
        }
        let members = model_paths.iter().map(|path| self.table.resolve_member(file, path, true));
        group.members = members.collect();
        if archive.is_none() {
            self.expand_archives(&mut group, manifest_search)?;
        }
        Ok(Some(group))
    }

    /// Replaces each archive in the `group` of a directory with the models that it contains.
    fn expand_archives(
        &mut self,
        group: &mut ModelGroup,
        manifest_search: ManifestSearch,
    ) -> Result<()> {
        let (main_file, members) = (group.main_file.take(), std::mem::take(&mut group.members));
        self.request_all(main_file.into_iter().chain(members.iter().copied()))?;
        for file in main_file.into_iter().chain(members) {
            let Some(nested_group) = self.expand_container(file, manifest_search)? else {
                continue;
            };
            // An archive without models, such as one of textures, is omitted like any other file
            // that is not a model.
            if nested_group.main_file == Some(file)
                && let FileState::Archive(archive) = &self.table.files[file].state
                && archive.main_path.is_none()
            {
                continue;
            }
            match Some(file) == main_file {
                true => group.main_file = nested_group.main_file,
                false => group.members.extend(nested_group.main_file),
            }
            group.members.extend(nested_group.members);
        }
        Ok(())
    }

    /// Moves the manifest's references to files into the plan.
    fn add_manifest_files(&mut self) -> Result<()> {
        let Some(manifest_file) = self.manifest_file else { return Ok(()) };
        let mut manifest = std::mem::take(&mut self.plan.manifest);
        manifest.skeleton.take_if(|_| self.plan.skeleton.is_some());
        let paths = Vec::from_iter(manifest.paths().map(String::as_str));
        let mut files = self.resolve_references(manifest_file, &paths)?.into_iter();

        // `Manifest::paths` lists `files`, `parts[].file`, `skeleton` and `clips`, in that order.
        for file in files.by_ref().take(std::mem::take(&mut manifest.files).len()) {
            let group = self.expand_reference(file)?;
            self.plan.parts.extend(group);
        }
        let entry_paths = manifest.parts.iter_mut().filter_map(|entry| entry.file.as_mut());
        for (path, file) in entry_paths.zip(files.by_ref()) {
            path.clone_from(&self.table.files[file].name);
            self.plan.entry_files.push(file);
        }
        if manifest.skeleton.take().is_some() {
            self.plan.skeleton = files.next();
        }
        for file in files {
            let group = self.expand_reference(file)?;
            self.plan.clips.extend(group);
        }
        self.plan.manifest = Manifest { clips: Vec::new(), ..manifest };
        Ok(())
    }

    /// In a manifest, an archive that has a main model means that model alone, because
    /// `Wardrobe::to_manifest` lists the other entries separately.
    fn expand_reference(&mut self, file: FileId) -> Result<Option<ModelGroup>> {
        Ok(self.expand_container(file, ManifestSearch::Nowhere)?.map(|group| {
            let group = ModelGroup { is_from_manifest: true, ..group };
            match group.main_file {
                Some(_) => ModelGroup { members: Vec::new(), infers_clips: false, ..group },
                None => group,
            }
        }))
    }

    /// The file for each of the manifest's `paths`. If a path is unavailable, an input whose name
    /// has the same suffix replaces it.
    fn resolve_references(&mut self, manifest: FileId, paths: &[&str]) -> Result<Vec<FileId>> {
        let archive_paths = paths.iter().flat_map(|path| list_archive_splits(path));
        let archives = archive_paths.map(|(path, _)| self.table.resolve_reference(manifest, path));
        let archives = Vec::from_iter(archives);
        self.request_all(archives)?;
        let mut files = Vec::from_iter(paths.iter().map(|path| self.resolve_path(manifest, path)));
        self.request_all(files.iter().copied())?;

        let groups = self.plan.parts.iter().chain(&self.plan.clips);
        let input_files = groups.flat_map(|group| group.main_file.iter().chain(&group.members));
        let input_files = Vec::from_iter(input_files.chain(&self.plan.skeleton).copied());
        let input_names = input_files.iter().map(|&input| self.table.files[input].name.as_str());
        for (file, path) in files.iter_mut().zip(paths) {
            if let Some(index) = find_file(input_names.clone(), path)
                && self.table.is_unavailable(*file)
            {
                *file = input_files[index];
            }
        }
        Ok(files)
    }

    /// The file at the manifest's `path`, which may name an entry of a zip, as `pack.zip/a.glb` does.
    fn resolve_path(&mut self, manifest: FileId, path: &str) -> FileId {
        for (archive_path, entry_path) in list_archive_splits(path) {
            let archive = self.table.resolve_reference(manifest, archive_path);
            match &self.table.files[archive].state {
                FileState::Archive(_) => {
                    return self.table.resolve_member(archive, entry_path, false);
                }
                FileState::Failed(error) if error.kind != ErrorKind::Io => return archive,
                // A directory's name may also end in `.zip`.
                _ => {}
            }
        }
        self.table.resolve_reference(manifest, path)
    }
}

/// Each way to split `path` into the path of a zip and a path inside it, innermost zip first.
fn list_archive_splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let path_splits =
        path.rmatch_indices('/').map(|(index, _)| (&path[..index], &path[index + 1..]));
    path_splits.filter(|(archive_path, _)| has_extension(archive_path, "zip"))
}
