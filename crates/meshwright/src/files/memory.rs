//! External resources in memory.

use super::{FileListing, FileNameIndex, SideFileError, SideFiles, join};
use crate::model::Buffer;

/// External resources in memory, keyed by their paths relative to the model's directory.
///
/// ```
/// use meshwright::files::MemoryFiles;
///
/// let files = MemoryFiles::from_iter([("pump.mtl", "newmtl steel\nKd 0.5 0.5 0.6\n")]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(FileNameIndex<Buffer<u8>>);

impl MemoryFiles {
    /// Adds a file, or replaces the one at `path`.
    pub fn insert(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.0.insert(join("", path), bytes.into().into());
    }
}

impl<P: AsRef<str>, B: Into<Vec<u8>>> FromIterator<(P, B)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(entries: I) -> Self {
        let mut files = Self::default();
        for (path, bytes) in entries {
            files.insert(path.as_ref(), bytes);
        }
        files
    }
}

impl SideFiles for MemoryFiles {
    fn read(&self, path: &str) -> Result<Buffer<u8>, SideFileError> {
        self.0.find(path).cloned().ok_or(SideFileError::NotFound)
    }

    fn list_files(&self) -> Result<FileListing, SideFileError> {
        Ok(self.0.iter_names().map(String::from).collect())
    }
}
