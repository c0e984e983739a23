//! The files of a source, indexed for the search by name.

use std::sync::Arc;

use foldhash::HashMap;

use super::index::fold_name;
use super::path::{is_hidden, join, make_relative, split_file_name, strip_extension};

/// The paths that a [`SideFiles`](super::SideFiles) holds. Collect it from those paths; hidden
/// files are omitted. Cloning is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileListing {
    /// Keyed by the case-folded stem of the file name.
    paths_by_stem: Arc<HashMap<String, Vec<String>>>,
    /// The model's directory, relative to the same directory as `paths_by_stem`.
    directory: String,
    has_non_ascii_path: bool,
}

impl FileListing {
    /// Returns the listing for a model in `directory`.
    #[must_use]
    pub fn enter_directory(self, directory: &str) -> Self {
        Self { directory: join(&self.directory, directory), ..self }
    }

    /// Every path, as it was collected, in no particular order.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths_by_stem.values().flatten().map(String::as_str)
    }

    /// The paths, relative to the model's directory, whose file name has the same stem as that of `path`.
    pub(super) fn find_by_stem(&self, path: &str) -> impl Iterator<Item = String> {
        let paths = self.paths_by_stem.get(&get_stem_key(path)).into_iter().flatten();
        paths.map(|path| make_relative(&self.directory, path))
    }

    /// Whether another encoding would decode some path differently.
    pub(super) fn has_non_ascii_path(&self) -> bool {
        self.has_non_ascii_path
    }
}

impl FromIterator<String> for FileListing {
    fn from_iter<I: IntoIterator<Item = String>>(all_paths: I) -> Self {
        let (mut paths_by_stem, mut has_non_ascii_path) = (HashMap::<_, Vec<_>>::default(), false);
        for path in all_paths {
            has_non_ascii_path |= !path.is_ascii();
            if !is_hidden(&path) {
                paths_by_stem.entry(get_stem_key(&path)).or_default().push(path);
            }
        }
        Self {
            paths_by_stem: Arc::new(paths_by_stem),
            directory: String::new(),
            has_non_ascii_path,
        }
    }
}

fn get_stem_key(path: &str) -> String {
    fold_name(strip_extension(split_file_name(path).1))
}
