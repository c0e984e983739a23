//! Loads a [`Model`] from a path, bytes, a reader or pushed blocks.

#[cfg(feature = "archives")]
mod archive;
mod buffered;
mod deferred_materials;
mod dispatcher;
#[cfg(feature = "archives")]
mod gzip;
mod options;
mod pending;
mod progress;
pub(crate) mod signature;
mod stream;
#[cfg(feature = "http")]
mod url;
#[cfg(feature = "archives")]
mod zip;

use std::fs::File;
use std::io::Read;
use std::path::Path;

#[cfg(feature = "archives")]
pub(crate) use archive::Archive;
pub use deferred_materials::MaterialList;
pub use options::Loader;
pub use pending::Pending;
pub use stream::Stream;

use crate::files::SideFiles;
use crate::{Error, Model, Result};
use dispatcher::FormatDispatcher;

/// Loads the model at `path` and its external resources, with default options.
pub fn load(path: impl AsRef<Path>) -> Result<Model> {
    Loader::new().load(path)
}

impl Loader {
    /// Loads the model at `path`. External resources are read from its directory, or from
    /// [`root`](Self::root).
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Model> {
        let path = path.as_ref();
        let name = self.encoding.decode_path(path);
        let open_file = || -> Result<_> {
            let file = File::open(path)?;
            let size = Some(file.metadata()?)
                .filter(|metadata| metadata.is_file())
                .map(|metadata| metadata.len());
            Ok((file, size, self.folder_beside(path)?))
        };
        let (file, size, directory) = open_file().map_err(|error: Error| error.in_file(&name))?;
        self.load_reader(&name, file, size, &directory)
    }

    /// Loads a file from memory. The format is detected from its content; `name` is used in
    /// messages.
    pub fn load_bytes(&self, name: &str, bytes: &[u8], files: &dyn SideFiles) -> Result<Model> {
        self.load_reader(name, bytes, Some(bytes.len() as u64), files)
    }

    /// Loads a file incrementally from `reader`. `size`, in bytes, is used for progress and
    /// preallocation.
    pub fn load_reader(
        &self,
        name: &str,
        reader: impl Read + Send,
        size: Option<u64>,
        files: &dyn SideFiles,
    ) -> Result<Model> {
        FormatDispatcher::with_progress(self, reader, size).finish(name)?.finish(files)
    }

    /// Starts a load whose bytes the caller pushes as they arrive.
    pub fn stream(&self, name: &str, size: Option<u64>) -> Stream {
        Stream::new(self, name, size)
    }
}
