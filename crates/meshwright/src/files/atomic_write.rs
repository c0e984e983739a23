//! Atomic replacement of files.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::cleanup::CleanupGuard;
use crate::{Encoding, Error, Result};

/// Creates or replaces the file at `path` with the output of `write_content`. On any failure the
/// file is unchanged.
///
/// The bytes go to a temporary file in the same directory, which is then renamed. A replaced file
/// keeps its permissions and, if the user may set them, its owner and group. A symbolic link is
/// followed. Errors name `path`.
///
/// ```no_run
/// use std::io::Write;
///
/// meshwright::write_atomically("outfit.json", |file| Ok(file.write_all(b"{}")?))?;
/// # Ok::<(), meshwright::Error>(())
/// ```
pub fn write_atomically<T>(
    path: impl AsRef<Path>,
    write_content: impl FnOnce(&mut File) -> Result<T>,
) -> Result<T> {
    let path = path.as_ref();
    let replace_file = || {
        // A pipe or a device cannot be replaced by renaming, and has no content to lose.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            return write_content(&mut File::create(path)?);
        }
        let mut staged_file = StagedFile::new(path)?;
        let result = write_content(staged_file.file.as_file_mut())?;
        commit_files([staged_file], &[])?;
        Ok(result)
    };
    replace_file().map_err(|error: Error| error.in_file(Encoding::default().decode_path(path)))
}

/// A temporary file that is removed when dropped, unless it is committed to `target_path`.
pub(crate) struct StagedFile {
    pub file: NamedTempFile,
    target_path: PathBuf,
    pub guard: CleanupGuard,
}

impl StagedFile {
    pub fn new(path: &Path) -> io::Result<Self> {
        let target_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let old_metadata = fs::metadata(&target_path).ok();
        let directory = get_parent_directory(&target_path);
        if old_metadata.as_ref().is_some_and(|old_metadata| old_metadata.is_dir()) {
            return Err(io::Error::other("the output path is a directory"));
        } else if old_metadata
            .as_ref()
            .is_some_and(|old_metadata| old_metadata.permissions().readonly())
        {
            return Err(io::Error::other("the output file is read-only"));
        } else if !directory.is_dir() {
            return Err(io::Error::other(format!(
                "the output directory `{}` does not exist",
                directory.display()
            )));
        }
        // `create_new` applies the umask, whereas `tempfile` would create the file with mode 0600.
        let mut builder = tempfile::Builder::new();
        let creation_result = builder
            .prefix(".meshwright-")
            .make_in(directory, |path| CleanupGuard::new(path, || File::create_new(path)));
        let ((guard, file), temporary_path) = creation_result?.into_parts();
        if let Some(old_metadata) = old_metadata {
            copy_access_rights(&old_metadata, &file);
        }
        Ok(Self { file: NamedTempFile::from_parts(file, temporary_path), target_path, guard })
    }
}

/// Errors are ignored: some file systems have no owners or permissions, and only root may change an
/// owner. The permissions come last, since a change of owner clears the set-user-ID bit.
fn copy_access_rights(old_metadata: &fs::Metadata, new_file: &File) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};

        // Separate calls, since a user who cannot set the owner may still be in the group.
        _ = fchown(new_file, None, Some(old_metadata.gid()));
        _ = fchown(new_file, Some(old_metadata.uid()), None);
    }
    _ = new_file.set_permissions(old_metadata.permissions());
}

/// Renames each of `staged_files` to its target, and keeps the files of `added_file_guards`, which
/// they reference.
pub(crate) fn commit_files(
    staged_files: impl IntoIterator<Item = StagedFile>,
    added_file_guards: &[CleanupGuard],
) -> io::Result<()> {
    // The guards are dropped last, because `commit` holds the lock that dropping one takes.
    let (files, _guards): (Vec<_>, Vec<_>) = staged_files
        .into_iter()
        .map(|staged_file| ((staged_file.file, staged_file.target_path), staged_file.guard))
        .unzip();
    CleanupGuard::commit(added_file_guards, || {
        files
            .into_iter()
            .try_for_each(|(file, target_path)| Ok(file.persist(target_path).map(drop)?))
    })
}

pub(crate) fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
