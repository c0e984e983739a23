//! External resources, which JavaScript reads asynchronously.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use meshwright::files::{self, FileListing, MemoryFiles, SideFileError, SideFiles};
use meshwright::model::Buffer;
use wasm_bindgen::prelude::*;

use crate::error::Result;

type FileResult<T> = std::result::Result<T, SideFileError>;

/// The results of JavaScript's reads so far. Any other path is [`SideFileError::NotYet`].
#[derive(Default)]
pub struct FetchedFiles {
    pub results_by_path: BTreeMap<String, FileResult<Buffer<u8>>>,
    pub accepts_uris: bool,
    /// The model's directory within `listing`, if the files can be listed.
    pub model_directory: Option<String>,
    pub listing: Option<FileResult<FileListing>>,
    /// Whether a reader has requested `listing` before it was set.
    pub needs_listing: AtomicBool,
}

impl SideFiles for FetchedFiles {
    fn read(&self, path: &str) -> FileResult<Buffer<u8>> {
        self.results_by_path.get(path).cloned().unwrap_or(Err(SideFileError::NotYet))
    }

    fn list_files(&self) -> FileResult<FileListing> {
        let directory = self.model_directory.as_ref().ok_or(SideFileError::NotFound)?;
        self.needs_listing.store(self.listing.is_none(), Ordering::Relaxed);
        Ok(self.listing.clone().ok_or(SideFileError::NotYet)??.enter_directory(directory))
    }

    fn get_root(&self) -> Option<String> {
        self.model_directory.as_ref().map(|directory| files::make_relative(directory, ""))
    }

    fn accepts_uris(&self) -> bool {
        self.accepts_uris
    }
}

/// A set of paths, with the core's case-insensitive lookup.
#[wasm_bindgen]
pub struct PathIndex(MemoryFiles);

#[wasm_bindgen]
impl PathIndex {
    #[wasm_bindgen(constructor)]
    pub fn new(paths: Vec<String>) -> Self {
        // Each file's content is its own path.
        Self(paths.iter().map(|path| (path, path.as_str())).collect())
    }

    /// The member that `path`, relative to `directory`, matches.
    #[wasm_bindgen(js_name = findPath)]
    pub fn find_path(&self, directory: &str, path: &str) -> Option<String> {
        String::from_utf8(self.0.read(&files::join(directory, path)).ok()?.to_vec()).ok()
    }
}

/// See [`files::check_confinement`].
#[wasm_bindgen(js_name = checkConfinement)]
pub fn check_confinement(relative_path: &str) -> Result {
    Ok(files::check_confinement(relative_path)?)
}

/// A [`files::DirectoryWalk`] that identifies a directory by its path.
#[wasm_bindgen]
pub struct DirectoryWalk(files::DirectoryWalk<String>);

#[wasm_bindgen]
impl DirectoryWalk {
    #[wasm_bindgen(constructor)]
    pub fn new(root_path: String) -> Self {
        Self(files::DirectoryWalk::new(vec![(String::new(), root_path)]))
    }

    #[wasm_bindgen(js_name = nextDirectory)]
    pub fn next_directory(&mut self) -> Option<String> {
        self.0.next_directory()
    }

    #[wasm_bindgen(js_name = addEntry)]
    pub fn add_entry(&mut self, name: &str, subdirectory: Option<String>) -> Result {
        Ok(self.0.add_entry(name, subdirectory)?)
    }

    #[wasm_bindgen(js_name = intoPaths)]
    pub fn into_paths(self) -> Vec<String> {
        self.0.into_paths()
    }
}
