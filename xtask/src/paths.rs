//! Paths in and around the repository.

use std::fs;
use std::path::{Path, PathBuf};

use xshell::{Shell, cmd};

use crate::Result;

pub fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a repository subdirectory")
}

/// Returns the installation directory of the tool `name`.
pub fn get_tool_directory(name: &str) -> PathBuf {
    get_repository_root().join(".tools").join(name)
}

/// Returns `../shared`, if it has the acceptance suites and input generators.
pub fn find_acceptance_directory() -> Option<PathBuf> {
    Some(get_repository_root().parent()?.join("shared"))
        .filter(|directory| directory.join("obj").is_dir())
}

/// Creates an empty directory for a step's output. It is kept afterwards for inspection.
pub fn create_scratch_directory(sh: &Shell, name: &str) -> Result<PathBuf> {
    let directory = get_repository_root().join("target/xtask").join(name);
    sh.remove_path(&directory)?;
    Ok(sh.create_dir(directory)?)
}

/// Returns the files at or under `path` that have one of `extensions`, sorted.
pub fn find_files(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        let has_extension =
            extensions.iter().any(|extension| path.extension() == Some(extension.as_ref()));
        return Ok(Vec::from_iter(has_extension.then(|| path.to_owned())));
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        files.extend(find_files(&entry?.path(), extensions)?);
    }
    files.sort();
    Ok(files)
}

/// Returns the tracked and untracked files that match git's `pathspecs`, without ignored files.
pub fn list_source_files(sh: &Shell, pathspecs: &[&str]) -> Result<Vec<String>> {
    let list_command =
        cmd!(sh, "git ls-files -z --cached --others --exclude-standard -- {pathspecs...}");
    Ok(list_command.read()?.split_terminator('\0').map(String::from).collect())
}
