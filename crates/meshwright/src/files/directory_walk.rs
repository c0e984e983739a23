//! Recursive directory listings, for the search by file name.

use super::{MAX_LISTED_ENTRIES, SideFileError, join};

/// Decides which directories a listing enters and which files it includes. The caller does the I/O,
/// and identifies a directory by a value of type `D`.
///
/// ```
/// use meshwright::files::DirectoryWalk;
///
/// let mut walk = DirectoryWalk::new(vec![(String::new(), "/site")]);
/// assert_eq!(walk.next_directory(), Some("/site"));
/// walk.add_entry("maps", Some("/site/maps"))?;
/// walk.add_entry(".git", Some("/site/.git"))?;
/// assert_eq!(walk.next_directory(), Some("/site/maps"));
/// walk.add_entry("wall.png", None)?;
/// assert_eq!(walk.next_directory(), None);
/// assert_eq!(walk.into_paths(), ["maps/wall.png"]);
/// # Ok::<(), meshwright::files::SideFileError>(())
/// ```
#[derive(Debug)]
pub struct DirectoryWalk<D> {
    /// Unvisited directories, each with the prefix of its entries' paths.
    pending_directories: Vec<(String, D)>,
    current_prefix: String,
    paths: Vec<String>,
    entry_count: usize,
}

impl<D> DirectoryWalk<D> {
    /// Starts at each of `directories`, paired with the prefix of its entries' paths.
    pub fn new(directories: Vec<(String, D)>) -> Self {
        let (current_prefix, paths, entry_count) = Default::default();
        Self { pending_directories: directories, current_prefix, paths, entry_count }
    }

    /// The directory whose entries to add next, or `None` if the walk is complete.
    pub fn next_directory(&mut self) -> Option<D> {
        let (prefix, directory) = self.pending_directories.pop()?;
        self.current_prefix = prefix;
        Some(directory)
    }

    /// Adds an entry of the current directory, unless it is hidden. `subdirectory` is `None` for
    /// a file or a symbolic link. Fails after [`MAX_LISTED_ENTRIES`] entries.
    pub fn add_entry(&mut self, name: &str, subdirectory: Option<D>) -> Result<(), SideFileError> {
        self.entry_count += 1;
        if self.entry_count > MAX_LISTED_ENTRIES {
            return Err(SideFileError::too_many_entries());
        }
        if !super::path::is_hidden_name(name) {
            let path = join(&self.current_prefix, name);
            match subdirectory {
                Some(directory) => self.pending_directories.push((path, directory)),
                None => self.paths.push(path),
            }
        }
        Ok(())
    }

    /// The paths of the files that were added.
    pub fn into_paths(self) -> Vec<String> {
        self.paths
    }
}
