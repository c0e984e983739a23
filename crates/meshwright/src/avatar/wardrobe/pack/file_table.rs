//! The files of a pack and their load states. All spellings of one path share one entry.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::FileResponse;
use super::listing::{has_extension, split_name};
use crate::avatar::Manifest;
use crate::files::{self, FileNameIndex, SideFileError, SideFiles};
use crate::model::Buffer;
use crate::{Error, ErrorKind, Hint, Loader, Model};

/// An index into [`FileTable::files`].
pub type FileId = usize;

/// Returns the canonical path of a [`Location::Host`], if that is an existing file on disk.
pub type Canonicalizer = Box<dyn Fn(usize, Option<&str>) -> Option<String> + Send + Sync>;

/// An opened zip archive.
pub struct OpenArchive {
    pub bytes: Buffer<u8>,
    pub entries: Arc<dyn SideFiles + Send>,
    pub paths: Vec<String>,
    /// The entry that is loaded if the archive is used as a single model.
    pub main_path: Option<String>,
}

#[derive(Clone)]
pub enum Location {
    /// The host loads the file; see [`FileRequest`](super::FileRequest).
    Host {
        input: usize,
        path: Option<String>,
    },
    Archive {
        archive: Arc<OpenArchive>,
        path: String,
    },
}

pub enum FileState {
    Unread,
    /// The host must load it. `is_sent` is whether the host has received the request.
    Requested {
        is_sent: bool,
    },
    Model(Box<Model>),
    /// A model that the host constructed, to which no load option applies.
    HostModel(Box<Model>),
    Manifest(Box<Manifest>),
    #[cfg_attr(not(feature = "archives"), expect(dead_code, reason = "no archive can be opened"))]
    Archive(Arc<OpenArchive>),
    /// The paths of the files in a directory, relative to it.
    Directory(Arc<[String]>),
    /// A model that has not been parsed yet.
    Bytes(Buffer<u8>),
    Unavailable(SideFileError),
    Failed(Error),
}

pub struct PackFile {
    /// Unique in the table, because the builder identifies files by name.
    pub name: String,
    pub location: Location,
    pub state: FileState,
    pub is_manifest: bool,
}

impl PackFile {
    pub fn needs_bytes(&self) -> bool {
        self.is_manifest || has_extension(&self.name, "zip")
    }
}

pub struct FileTable {
    pub loader: Loader,
    pub files: Vec<PackFile>,
    pub canonicalize: Canonicalizer,
    /// By normalized name, for case-insensitive lookup.
    ids_by_name: FileNameIndex<FileId>,
    /// The keys of `ids_by_name`, for the case-sensitive uniqueness check.
    normalized_names: HashSet<String>,
    ids_by_canonical_path: HashMap<String, FileId>,
}

impl FileTable {
    pub fn new(loader: &Loader) -> Self {
        Self {
            loader: loader.clone(),
            files: Vec::new(),
            canonicalize: Box::new(|_, _| None),
            ids_by_name: FileNameIndex::default(),
            normalized_names: HashSet::default(),
            ids_by_canonical_path: HashMap::default(),
        }
    }

    /// Adds the input with index `input`, unless an earlier input is the same file on disk.
    pub fn insert_input(&mut self, input: usize, name: &str, state: FileState) -> FileId {
        let canonical_path = (self.canonicalize)(input, None);
        self.find_canonical(canonical_path.as_deref()).unwrap_or_else(|| {
            self.insert(name, Location::Host { input, path: None }, state, canonical_path)
        })
    }

    /// The file at `path` in the directory or archive `container`. If `is_exact` is false, `path`
    /// was typed by a user and may have the wrong letter case.
    pub fn resolve_member(&mut self, container: FileId, path: &str, is_exact: bool) -> FileId {
        let PackFile { location, state, .. } = &self.files[container];
        let name = self.format_member_name(container, path);
        let path = path.to_owned();
        let location = match (state, location) {
            (FileState::Archive(archive), _) | (_, Location::Archive { archive, .. }) => {
                Location::Archive { archive: archive.clone(), path }
            }
            (_, &Location::Host { input, .. }) => Location::Host { input, path: Some(path) },
        };
        self.intern(&name, location, is_exact)
    }

    /// The name of the file at `path` in the directory or archive `container`.
    pub fn format_member_name(&self, container: FileId, path: &str) -> String {
        let name = &self.files[container].name;
        let separator = if name.is_empty() || name.ends_with('/') { "" } else { "/" };
        // The path of an archive entry may be absolute.
        format!("{name}{separator}{}", path.trim_start_matches('/'))
    }

    /// Whether the table has a file called `name`, in any letter case.
    pub fn contains_name(&self, name: &str) -> bool {
        self.ids_by_name.find(&files::join("", name)).is_some()
    }

    /// The last component of the path of `directory`. `.` and `..` are resolved on disk.
    pub fn get_directory_name(&self, directory: FileId) -> String {
        let get_last_component =
            |path: &str| split_name(path.trim_end_matches(std::path::is_separator)).1.to_owned();
        let PackFile { name, location, .. } = &self.files[directory];
        let last_component = get_last_component(name);
        match (&*last_component, location) {
            ("." | "..", Location::Host { input, path }) => {
                let canonical_path = (self.canonicalize)(*input, path.as_deref());
                canonical_path.as_deref().map_or(last_component, get_last_component)
            }
            _ => last_component,
        }
    }

    /// The file that `manifest` refers to by `path`.
    pub fn resolve_reference(&mut self, manifest: FileId, path: &str) -> FileId {
        let PackFile { name, location, .. } = &self.files[manifest];
        let directory = if std::path::Path::new(path).has_root() { "" } else { split_name(name).0 };
        let name = format!("{directory}{path}");
        let join_path =
            |manifest_path: &str| files::join(files::split_file_name(manifest_path).0, path);
        let location = match location {
            Location::Host { input, path } => Location::Host {
                input: *input,
                path: Some(join_path(path.as_deref().unwrap_or_default())),
            },
            Location::Archive { archive, path } => {
                Location::Archive { archive: archive.clone(), path: join_path(path) }
            }
        };
        self.intern(&name, location, false)
    }

    /// Starts to read `file`, and returns whether its state is final. An archive entry that is a
    /// model stays unread, so that all such entries can be loaded in parallel.
    pub fn request_file(&mut self, file: FileId) -> bool {
        let pack_file = &mut self.files[file];
        match (&pack_file.state, &pack_file.location) {
            (FileState::Unread, Location::Host { .. }) => {
                pack_file.state = FileState::Requested { is_sent: false };
            }
            (FileState::Unread, Location::Archive { archive, path }) if pack_file.needs_bytes() => {
                let read_result = archive.entries.read(path);
                self.store_response(
                    file,
                    read_result.map_or_else(FileResponse::Unavailable, FileResponse::Bytes),
                );
            }
            _ => {}
        }
        !matches!(self.files[file].state, FileState::Requested { .. })
    }

    pub fn store_response(&mut self, file: FileId, response: FileResponse) {
        let PackFile { name, is_manifest, .. } = &self.files[file];
        let state = match response {
            FileResponse::Bytes(bytes) if *is_manifest => Manifest::from_json(&*bytes)
                .map(|manifest| FileState::Manifest(Box::new(manifest)))
                .map_err(|error| Error::malformed(error.to_string())),
            #[cfg(feature = "archives")]
            FileResponse::Bytes(bytes) if super::is_archive(&bytes) => {
                open_archive(&self.loader, name, bytes).map(FileState::Archive)
            }
            FileResponse::Bytes(bytes) => Ok(FileState::Bytes(bytes)),
            FileResponse::Model(model) => Ok(FileState::Model(model)),
            FileResponse::Unavailable(cause) => Ok(FileState::Unavailable(cause)),
            FileResponse::Failed(error) => Err(error),
        };
        self.files[file].state =
            state.unwrap_or_else(|error| FileState::Failed(error.in_file(name)));
    }

    /// Whether `file`, which has been requested, is missing or may not be read.
    pub fn is_unavailable(&self, file: FileId) -> bool {
        match (&self.files[file].state, &self.files[file].location) {
            (FileState::Unread, Location::Archive { archive, path }) => {
                archive.entries.read(path).is_err()
            }
            (state, _) => matches!(state, FileState::Unavailable(_)),
        }
    }

    /// The reason why `file` is not a valid `expected_kind`, such as `manifest`.
    pub fn get_error(&self, file: FileId, expected_kind: &str) -> Error {
        let pack_file = &self.files[file];
        match &pack_file.state {
            FileState::Failed(error) => error.clone(),
            FileState::Unavailable(cause) => create_read_error(&self.loader, pack_file, cause),
            _ => Error::new(ErrorKind::InvalidOption, format!("expected a {expected_kind} file"))
                .in_file(&pack_file.name),
        }
    }

    fn intern(&mut self, name: &str, location: Location, is_exact: bool) -> FileId {
        let canonical_path = match &location {
            Location::Host { input, path } => (self.canonicalize)(*input, path.as_deref()),
            Location::Archive { .. } => None,
        };
        // Paths that differ only in letter case are different files if both exist.
        let ignores_case = !is_exact && canonical_path.is_none();
        let normalized_name = files::join("", name);
        let name_match = self.ids_by_name.find(&normalized_name).copied();
        let name_match = name_match.filter(|&file| {
            ignores_case || files::join("", &self.files[file].name) == normalized_name
        });
        let existing_file = name_match.or_else(|| self.find_canonical(canonical_path.as_deref()));
        existing_file
            .unwrap_or_else(|| self.insert(name, location, FileState::Unread, canonical_path))
    }

    fn find_canonical(&self, canonical_path: Option<&str>) -> Option<FileId> {
        self.ids_by_canonical_path.get(canonical_path?).copied()
    }

    /// A repeated `name` gets a numbered directory, so that its stem does not change.
    fn insert(
        &mut self,
        name: &str,
        location: Location,
        state: FileState,
        canonical_path: Option<String>,
    ) -> FileId {
        let (file, (directory, _)) = (self.files.len(), split_name(name));
        let (mut unique_name, mut directory_number) = (name.to_owned(), 1);
        while !self.normalized_names.insert(files::join("", &unique_name)) {
            directory_number += 1;
            unique_name = format!("{directory}{directory_number}/{}", &name[directory.len()..]);
        }
        self.ids_by_name.insert(files::join("", &unique_name), file);
        self.ids_by_canonical_path.extend(canonical_path.map(|path| (path, file)));
        self.files.push(PackFile { name: unique_name, location, state, is_manifest: false });
        file
    }
}

#[cfg(feature = "archives")]
fn open_archive(loader: &Loader, name: &str, bytes: Buffer<u8>) -> crate::Result<Arc<OpenArchive>> {
    let archive = crate::load::Archive::open(loader, bytes.clone())?;
    Ok(Arc::new(OpenArchive {
        bytes,
        paths: archive.paths().map(str::to_owned).collect(),
        main_path: archive.find_main_model(name).ok().map(str::to_owned),
        entries: Arc::new(archive),
    }))
}

pub fn create_read_error(loader: &Loader, file: &PackFile, cause: &SideFileError) -> Error {
    let kind = match (cause, &file.location) {
        // The archive is in memory, so only corrupt data can prevent a read.
        (SideFileError::Unreadable(_), Location::Archive { .. }) => ErrorKind::Malformed,
        _ => ErrorKind::Io,
    };
    let mut error = Error::new(kind, format!("the wardrobe needs this file, but it {cause}"));
    if let SideFileError::Outside { root: Some(root) } = cause {
        // The message of `cause` ends with this hint's default text.
        error.hint = Some(Hint::SetRoot(root.clone()));
    }
    if let Some(format_hint) = loader.format_hint {
        Hint::reformat_message(&mut error.hint, &mut error.message, format_hint);
    }
    error.in_file(&file.name)
}
