//! The interface for hosts that perform their own I/O.

use std::sync::Arc;

use super::assemble::create_builder;
use super::file_table::{FileId, FileState, FileTable, Location};
use super::plan::{PlanError, RoleAssignment, create_plan};
use super::{FileRequest, FileResponse, FileRole};
use crate::avatar::Wardrobe;
use crate::error::DressError;
use crate::{Error, ErrorKind, Loader, Model};

/// Resolves a pack without performing I/O.
///
/// Add the inputs, answer [`take_requests`](Self::take_requests) until it returns nothing, and then
/// call [`build`](Self::build). Inputs are indexed from 0 in the order in which they are added.
///
/// ```
/// use meshwright::Loader;
/// use meshwright::files::NoFiles;
/// use meshwright::host::pack::{FileRole, PackResolver};
///
/// let loader = Loader::new();
/// let mut resolver = PackResolver::new(&loader);
/// resolver.add_directory(FileRole::Parts, "props", vec!["axe.obj".into(), "notes.txt".into()]);
/// while let requests @ [_, ..] = &resolver.take_requests()[..] {
///     for request in requests {
///         let bytes = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"; // The content of `request.path`.
///         resolver.respond(request.id, loader.load_bytes(&request.name, bytes, &NoFiles).into());
///     }
/// }
/// assert_eq!(resolver.build()?.slots()[0].name(), "axe");
/// # Ok::<(), meshwright::avatar::DressError>(())
/// ```
pub struct PackResolver {
    pub(super) table: FileTable,
    /// The file of each input.
    input_files: Vec<FileId>,
    assignments: Vec<RoleAssignment>,
    names: Option<String>,
    file_names: Option<String>,
}

impl PackResolver {
    /// Creates a resolver that loads archive entries with `loader`. The host must load the
    /// requested files with the same options, including [`Loader::recenter`].
    pub fn new(loader: &Loader) -> Self {
        Self {
            table: FileTable::new(loader),
            input_files: Vec::new(),
            assignments: Vec::new(),
            names: None,
            file_names: None,
        }
    }

    /// Sets the patterns that override the manifest's `names` and `file_names`.
    pub fn set_name_patterns(&mut self, names: Option<String>, file_names: Option<String>) {
        (self.names, self.file_names) = (names, file_names);
    }

    /// Adds a model, a zip or a manifest, and returns its input index. Inputs with equal names are
    /// different files; [`add_role`](Self::add_role) gives one file several roles.
    pub fn add_file(&mut self, role: FileRole, name: &str) -> usize {
        self.add_input(role, name, FileState::Unread, None)
    }

    /// Adds a directory, and returns its input index. `paths` lists all files below it, relative to
    /// it and with forward slashes. `name` may be empty.
    pub fn add_directory(&mut self, role: FileRole, name: &str, paths: Vec<String>) -> usize {
        self.add_input(role, name, FileState::Directory(paths.into()), None)
    }

    /// Adds a model that the host constructed, and returns its input index. It is never recentered
    /// or processed, and such models keep their order.
    pub fn add_model(&mut self, role: FileRole, name: &str, model: Model) -> usize {
        self.add_input(role, name, FileState::HostModel(Box::new(model)), None)
    }

    /// Gives an input an additional role.
    ///
    /// # Panics
    /// If `input` is not an index that this resolver returned.
    pub fn add_role(&mut self, input: usize, role: FileRole) {
        let file = self.input_files[input];
        self.assignments.push(RoleAssignment { role, file, entry_path: None });
    }

    /// Returns the files that the host must load next. Each request is returned once.
    pub fn take_requests(&mut self) -> Vec<FileRequest> {
        // Planning records the requests in the table. `build` reports any error.
        _ = create_plan(&mut self.table, &self.assignments);
        let requests = self.table.files.iter_mut().enumerate().filter_map(|(id, file)| {
            let (FileState::Requested { is_sent: false }, Location::Host { input, path }) =
                (&file.state, &file.location)
            else {
                return None;
            };
            let (input, path, name) = (*input, path.clone(), file.name.clone());
            file.state = FileState::Requested { is_sent: true };
            Some(FileRequest { id, input, path, name, needs_bytes: file.needs_bytes() })
        });
        requests.collect()
    }

    /// Supplies the result of the request with `id`. It is ignored if no such request is pending.
    pub fn respond(&mut self, id: usize, response: FileResponse) {
        let state = self.table.files.get(id).map(|file| &file.state);
        if matches!(state, Some(FileState::Requested { .. })) {
            self.table.store_response(id, response);
        }
    }

    /// Builds the wardrobe. A damaged file is skipped, with a warning of the kind
    /// [`SkippedFile`](crate::WarningKind::SkippedFile).
    pub fn build(self) -> Result<Arc<Wardrobe>, DressError> {
        self.build_with(|model| model)
    }

    /// As [`build`](Self::build), and applies `process_model` to each loaded model.
    pub fn build_with(
        mut self,
        process_model: impl Fn(Model) -> Model + Sync,
    ) -> Result<Arc<Wardrobe>, DressError> {
        let mut plan = match create_plan(&mut self.table, &self.assignments) {
            Ok(plan) => plan,
            Err(PlanError::Failed(error)) => return Err(error),
            Err(PlanError::Pending) => {
                let message = "a request of `PackResolver::take_requests` has no response";
                return Err(Error::new(ErrorKind::InvalidOption, message).into());
            }
        };
        plan.manifest.names = self.names.or(plan.manifest.names);
        plan.manifest.file_names = self.file_names.or(plan.manifest.file_names);
        create_builder(self.table, plan, process_model)?.build()
    }

    /// If `entry_path` is set, the input is a zip and only that entry has `role`.
    pub(super) fn add_input(
        &mut self,
        role: FileRole,
        name: &str,
        state: FileState,
        entry_path: Option<String>,
    ) -> usize {
        let input_index = self.input_files.len();
        let file = self.table.insert_input(input_index, name, state);
        self.input_files.push(file);
        self.assignments.push(RoleAssignment { role, file, entry_path });
        input_index
    }
}
