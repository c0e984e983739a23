//! External resources on disk.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, fs};

use super::{
    DirectoryWalk, FileListing, FileNameIndex, MAX_SIDE_FILE_BYTES, SideFileError, SideFiles,
    check_confinement,
};
use crate::model::Buffer;
use crate::{Encoding, Error, ErrorKind, Result};

/// External resources on disk. No file outside the model's directory and the root is opened, so
/// that an uploaded model cannot read private files.
#[derive(Debug)]
pub struct Folder {
    /// Not canonicalized.
    model_directory: PathBuf,
    /// A second allowed directory, canonicalized.
    root: Option<PathBuf>,
    encoding: Encoding,
    cache: Arc<DirectoryCache>,
    read_callback: Option<FileReadCallback>,
}

/// The directory contents that one load, or a batch of loads, has read.
#[derive(Debug, Default)]
pub(crate) struct DirectoryCache {
    /// The entries of each directory in which a name was looked up case-insensitively.
    entries: Mutex<foldhash::HashMap<(PathBuf, Encoding), FileNameIndex<OsString>>>,
    /// Only the latest listing, so that memory does not grow with the number of models.
    listing: Mutex<Option<(ListingKey, Result<FileListing, SideFileError>)>>,
}

/// The model's directory, the root and the encoding.
type ListingKey = (PathBuf, Option<PathBuf>, Encoding);

/// A callback that receives the path of each file that is read.
#[derive(Clone)]
pub(crate) struct FileReadCallback(pub Arc<dyn Fn(&Path) + Send + Sync>);

impl fmt::Debug for FileReadCallback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("FileReadCallback")
    }
}

impl Folder {
    /// Allows the files below the directory of the file `model_path`, and those below `root`.
    /// `encoding` applies to file names that are not UTF-8.
    pub fn beside(model_path: &Path, root: Option<&Path>, encoding: Encoding) -> Result<Self> {
        let model_directory = model_path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let root = root.map(|root| {
            root.canonicalize().map_err(|error| {
                let message = format!("the root `{}` cannot be used: {error}", root.display());
                Error::new(ErrorKind::InvalidOption, message)
            })
        });
        Ok(Self {
            model_directory: model_directory.unwrap_or(Path::new(".")).into(),
            root: root.transpose()?,
            encoding,
            cache: Arc::default(),
            read_callback: None,
        })
    }

    pub(crate) fn with_read_callback(self, read_callback: Option<FileReadCallback>) -> Self {
        Self { read_callback, ..self }
    }

    pub(crate) fn with_cache(self, cache: Option<Arc<DirectoryCache>>) -> Self {
        Self { cache: cache.unwrap_or(self.cache), ..self }
    }

    fn read_file(&self, path: &Path, metadata: &fs::Metadata) -> Result<Buffer<u8>, SideFileError> {
        if !metadata.is_file() {
            return Err(SideFileError::Unreadable("it is not a regular file".into()));
        }
        if let Some(FileReadCallback(callback)) = &self.read_callback {
            callback(path);
        }
        if metadata.len() > MAX_SIDE_FILE_BYTES {
            return Err(SideFileError::from_size_limit());
        }
        Ok(fs::read(path)?.into())
    }

    /// Resolves `path` against `base_directory` case-insensitively, and canonicalizes the result.
    fn resolve_path(&self, base_directory: &Path, path: &Path) -> Option<PathBuf> {
        let mut resolved_path = base_directory.to_path_buf();
        for component in path.components() {
            resolved_path.push(component);
            if let (Component::Normal(name), false) = (component, resolved_path.exists()) {
                resolved_path.pop();
                resolved_path.push(self.find_entry(&resolved_path, name.to_str()?)?);
            }
        }
        resolved_path.canonicalize().ok()
    }

    /// The entry of `directory` that matches `name` case-insensitively.
    fn find_entry(&self, directory: &Path, name: &str) -> Option<OsString> {
        let mut entries_by_directory =
            self.cache.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let entries =
            entries_by_directory.entry((directory.into(), self.encoding)).or_insert_with(|| {
                let names = read_entries(directory).map(|entry| entry.file_name());
                names
                    .map(|name| (self.encoding.decode_file_name(name.as_encoded_bytes()), name))
                    .collect()
            });
        entries.find(name).cloned()
    }

    /// Checks `path`, which is canonical if it exists, against `base_directory` and the root.
    fn check_access(&self, base_directory: &Path, path: &Path) -> Result<(), SideFileError> {
        let check_confinement_in = |directory: &Path| {
            let relative_path = self.get_relative_path(directory, path);
            check_confinement(&relative_path.ok_or(SideFileError::Outside { root: None })?)
        };
        let mut allowed_directories =
            [Some(base_directory), self.root.as_deref()].into_iter().flatten();
        if let Some(directory) = allowed_directories.find(|directory| path.starts_with(directory)) {
            return check_confinement_in(directory);
        }
        let common_ancestor =
            base_directory.ancestors().find(|directory| path.starts_with(directory));
        // The file system's root would allow every file, so suggest the file's directory instead.
        let suggested_root = common_ancestor.filter(|directory| directory.parent().is_some());
        let suggested_root = suggested_root.or(path.parent()).filter(|suggested_root| {
            path.is_file() && check_confinement_in(suggested_root).is_ok()
        });
        Err(SideFileError::Outside {
            root: suggested_root.map(|suggested_root| suggested_root.display().to_string()),
        })
    }

    /// Lists the files below `directories`, each paired with the prefix of its paths.
    fn list_recursively(
        &self,
        directories: Vec<(String, PathBuf)>,
    ) -> Result<FileListing, SideFileError> {
        let start_paths: Vec<_> = directories.iter().map(|(_, path)| path.clone()).collect();
        let mut walk = DirectoryWalk::new(directories);
        while let Some(directory) = walk.next_directory() {
            for entry in read_entries(&directory) {
                let is_directory = entry.file_type().is_ok_and(|file_type| file_type.is_dir());
                let subdirectory = is_directory.then(|| entry.path());
                // The model's directory is usually below the root, and must be listed only once.
                if !subdirectory.as_ref().is_some_and(|path| start_paths.contains(path)) {
                    let name = self.encoding.decode_file_name(entry.file_name().as_encoded_bytes());
                    walk.add_entry(&name, subdirectory)?;
                }
            }
        }
        Ok(walk.into_paths().into_iter().collect())
    }

    /// The path from `base_directory` to `target_path`, which are absolute and normalized, with
    /// forward slashes. Returns `None` if they are on different drives.
    fn get_relative_path(&self, base_directory: &Path, target_path: &Path) -> Option<String> {
        let (parent_count, path_suffix) =
            (base_directory.ancestors().enumerate()).find_map(|(parent_count, ancestor)| {
                Some((parent_count, target_path.strip_prefix(ancestor).ok()?))
            })?;
        let names =
            path_suffix.iter().map(|name| self.encoding.decode_file_name(name.as_encoded_bytes()));
        Some(
            std::iter::repeat_n("..".to_owned(), parent_count)
                .chain(names)
                .collect::<Vec<_>>()
                .join("/"),
        )
    }
}

impl SideFiles for Folder {
    fn read(&self, path: &str) -> Result<Buffer<u8>, SideFileError> {
        // Canonicalization dominates the cost, and a regular file next to the model needs none.
        let sibling_path = self.model_directory.join(path);
        let is_file_name = Path::new(path).file_name().is_some_and(|name| name == path);
        if let Some(metadata) = is_file_name.then(|| sibling_path.symlink_metadata().ok()).flatten()
            && metadata.is_file()
        {
            return self.read_file(&sibling_path, &metadata);
        }
        let base_directory = self.model_directory.canonicalize()?;
        let Some(canonical_path) = self.resolve_path(&base_directory, Path::new(path)) else {
            let mut lexical_path = base_directory.clone();
            for component in Path::new(path).components() {
                match component {
                    Component::ParentDir => _ = lexical_path.pop(),
                    _ => lexical_path.push(component),
                }
            }
            return self
                .check_access(&base_directory, &lexical_path)
                .and(Err(SideFileError::NotFound));
        };
        self.check_access(&base_directory, &canonical_path)?;
        self.read_file(&canonical_path, &canonical_path.metadata()?)
    }

    fn list_files(&self) -> Result<FileListing, SideFileError> {
        let base_directory = self.model_directory.canonicalize()?;
        let listing_key = (base_directory.clone(), self.root.clone(), self.encoding);
        let mut cached_listing = self.cache.listing.lock().unwrap_or_else(PoisonError::into_inner);
        cached_listing.take_if(|(cached_key, _)| *cached_key != listing_key);
        let (_, listing) = cached_listing.get_or_insert_with(|| {
            let root =
                self.get_root().zip(self.root.clone()).filter(|(_, root)| *root != base_directory);
            (
                listing_key,
                self.list_recursively(
                    [(String::new(), base_directory)].into_iter().chain(root).collect(),
                ),
            )
        });
        listing.clone()
    }

    fn get_root(&self) -> Option<String> {
        let Some(root) = &self.root else { return Some(String::new()) };
        let relative_path =
            self.get_relative_path(&self.model_directory.canonicalize().ok()?, root);
        Some(relative_path.unwrap_or_else(|| root.to_string_lossy().replace('\\', "/")))
    }
}

/// The readable entries of `directory`.
fn read_entries(directory: &Path) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(directory).into_iter().flatten().flatten()
}
