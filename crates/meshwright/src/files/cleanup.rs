//! Removes the files of unfinished saves after a failure or an interrupt.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

/// The number of saves that use each new file. Concurrent saves may share a texture.
static REFERENCE_COUNTS: Mutex<BTreeMap<PathBuf, usize>> = Mutex::new(BTreeMap::new());

fn lock_reference_counts() -> MutexGuard<'static, BTreeMap<PathBuf, usize>> {
    REFERENCE_COUNTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every file that an unfinished save has written, then calls `exit_process`, which should
/// terminate the process.
///
/// No save starts or finishes until `exit_process` returns. Call this from an ordinary thread after
/// Ctrl-C, not from the signal handler.
pub fn abandon_saves(exit_process: impl FnOnce()) {
    let mut reference_counts = lock_reference_counts();
    for path in std::mem::take(&mut *reference_counts).into_keys() {
        _ = fs::remove_file(path);
    }
    exit_process();
}

/// A reference to a new file. Dropping the last one removes the file, unless it was committed.
pub struct CleanupGuard(PathBuf);

impl CleanupGuard {
    /// Guards the file that `create_file` creates at `path`.
    pub fn new<T>(
        path: &Path,
        create_file: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<(Self, T)> {
        let (path, mut reference_counts) = (path::absolute(path)?, lock_reference_counts());
        let created_value = create_file()?;
        reference_counts.insert(path.clone(), 1);
        Ok((Self(path), created_value))
    }

    /// Adds a reference to the file at `path`, if an unfinished save created it.
    pub fn add_reference(path: &Path) -> Option<Self> {
        let path = path::absolute(path).ok()?;
        *lock_reference_counts().get_mut(&path)? += 1;
        Some(Self(path))
    }

    /// Keeps the files of `guards` if `finish_save` succeeds. Both are atomic with respect to
    /// [`abandon_saves`].
    pub fn commit(guards: &[Self], finish_save: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let mut reference_counts = lock_reference_counts();
        finish_save()?;
        for Self(path) in guards {
            reference_counts.remove(path);
        }
        Ok(())
    }
}

impl Drop for CleanupGuard {
    fn drop(&mut self) {
        let mut reference_counts = lock_reference_counts();
        let Some(reference_count) = reference_counts.get_mut(&self.0) else { return };
        *reference_count -= 1;
        if *reference_count == 0 {
            reference_counts.remove(&self.0);
            _ = fs::remove_file(&self.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_file_is_kept_if_either_save_succeeds() {
        let directory = tempfile::tempdir().unwrap();
        for is_successful in [false, true] {
            let path = directory.path().join("brick.png");
            let (first_guard, ()) = CleanupGuard::new(&path, || fs::write(&path, "")).unwrap();
            let second_guards = [CleanupGuard::add_reference(&path).unwrap()];
            drop(first_guard);
            assert!(path.exists());
            if is_successful {
                CleanupGuard::commit(&second_guards, || Ok(())).unwrap();
            }
            drop(second_guards);
            assert_eq!(path.exists(), is_successful);
        }
    }
}
