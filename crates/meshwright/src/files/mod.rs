//! External resources: the material libraries, textures and buffers that a model references.

pub(crate) mod atomic_write;
pub(crate) mod cleanup;
mod directory;
mod directory_walk;
mod index;
mod listing;
mod memory;
mod path;
mod reference;
mod resolver;
mod search;

pub use directory::Folder;
pub(crate) use directory::{DirectoryCache, FileReadCallback};
pub use directory_walk::DirectoryWalk;
pub(crate) use index::FileNameIndex;
pub use listing::FileListing;
pub use memory::MemoryFiles;
pub use path::{check_confinement, join, make_relative};
pub(crate) use path::{get_file_stem, split_file_name};
#[cfg(feature = "gltf")]
pub(crate) use reference::Reference;
pub(crate) use reference::format_path;
pub(crate) use resolver::{Resolver, ResourceKind};
pub(crate) use search::Resource;

use crate::Hint;
use crate::model::Buffer;

/// The maximum size of one external resource, in bytes.
pub const MAX_SIDE_FILE_BYTES: u64 = 4 << 30;
pub(crate) const RESOURCE_TOO_LARGE_MESSAGE: &str = "its size is over the limit of 4 GiB";

/// Marks a URI reference for [`SideFiles::accepts_uris`]. No normalized path starts with it.
pub const URI_PREFIX: &str = "./";

/// The maximum number of directory entries that the search by file name visits.
pub const MAX_LISTED_ENTRIES: usize = 250_000;

/// Rejects a decompression bomb. Models compress by a factor of 3 to 20; deflate allows 1,000.
#[cfg(any(feature = "archives", feature = "http"))]
pub(crate) fn check_expansion(compressed_bytes: u64, decompressed_bytes: u64) -> crate::Result<()> {
    const ALWAYS_ALLOWED_BYTES: u64 = 128 << 20;
    const MAX_RATIO: u64 = 100;
    if decompressed_bytes > ALWAYS_ALLOWED_BYTES.max(compressed_bytes.saturating_mul(MAX_RATIO)) {
        let message =
            "the data expands to more than the limit of 100 times its size; load it uncompressed";
        return Err(crate::Error::new(crate::ErrorKind::TooLarge, message));
    }
    Ok(())
}

/// A source of external resources, such as a directory, an archive or a web server.
pub trait SideFiles: Sync {
    /// Returns the content of the file at `path`.
    ///
    /// `path` has forward slashes, and is relative to the model's directory. It comes from the
    /// model, so it may be absolute or start with `..`: an implementation must reject paths outside
    /// its root. It should match case-insensitively where it can.
    fn read(&self, path: &str) -> Result<Buffer<u8>, SideFileError>;

    /// Lists every path that [`read`](Self::read) accepts. It is called at most once for each
    /// attempt to read a model, and only if a resource is not at the path that the model gives.
    ///
    /// The default, [`SideFileError::NotFound`], means that the files cannot be listed.
    fn list_files(&self) -> Result<FileListing, SideFileError> {
        Err(SideFileError::NotFound)
    }

    /// The path from the model's directory to the root directory that confines resources: `..` for
    /// its parent, or empty for itself. The default, `None`, is correct for a web server.
    fn get_root(&self) -> Option<String> {
        None
    }

    /// Whether [`read`](Self::read) may also get a glTF URI to request verbatim, with its query and
    /// escapes, after [`URI_PREFIX`]. By default it gets only the decoded path.
    fn accepts_uris(&self) -> bool {
        false
    }
}

/// Why an external resource was not read. It displays as a predicate whose subject is the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SideFileError {
    /// The file does not exist.
    #[error("was not found")]
    NotFound,
    /// The host has not fetched the file yet; see [`Pending`](crate::Pending).
    #[error("was not fetched")]
    NotYet,
    /// The path is outside the allowed directory or origin.
    #[error("is outside the model's directory, and was not opened{}", format_root_hint(root))]
    Outside {
        /// A root directory that would allow the path, if there is one.
        root: Option<String>,
    },
    /// The name of the file, or of one of its directories, starts with a dot.
    #[error("is a hidden file or is in a hidden directory, and was not opened")]
    Hidden,
    /// The server denies access. Object stores also do so for a file that does not exist.
    #[error("could not be read: the server responded with 403 Forbidden")]
    Forbidden,
    /// The file exists, but reading it failed for this reason.
    #[error("could not be read: {0}")]
    Unreadable(String),
}

impl SideFileError {
    pub(crate) fn from_size_limit() -> Self {
        Self::Unreadable(RESOURCE_TOO_LARGE_MESSAGE.into())
    }

    /// The error of [`SideFiles::list_files`] for more than [`MAX_LISTED_ENTRIES`] entries.
    pub fn too_many_entries() -> Self {
        Self::Unreadable(format!("they hold more than the limit of {MAX_LISTED_ENTRIES} entries"))
    }
}

impl From<std::io::Error> for SideFileError {
    fn from(error: std::io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

fn format_root_hint(root: &Option<String>) -> String {
    root.clone().map(|root| Hint::SetRoot(root).append_to("")).unwrap_or_default()
}

/// A source in which no external resource exists.
#[derive(Clone, Copy, Debug)]
pub struct NoFiles;

impl SideFiles for NoFiles {
    fn read(&self, _path: &str) -> Result<Buffer<u8>, SideFileError> {
        Err(SideFileError::NotFound)
    }
}

/// Resolves paths relative to a model that is itself in a source. The fields are that source and
/// the model's path in it.
pub(crate) struct RelativeResolver<'a>(pub &'a dyn SideFiles, pub &'a str);

impl SideFiles for RelativeResolver<'_> {
    fn read(&self, path: &str) -> Result<Buffer<u8>, SideFileError> {
        self.0.read(&join(split_file_name(self.1).0, path))
    }

    fn list_files(&self) -> Result<FileListing, SideFileError> {
        Ok(self.0.list_files()?.enter_directory(split_file_name(self.1).0))
    }

    fn get_root(&self) -> Option<String> {
        self.0.get_root().map(|root| make_relative(split_file_name(self.1).0, &root))
    }
}
