//! Writes files atomically, and never overwrites an input.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use meshwright::{Encoding, Model};

use crate::{Result, console, signals};

/// The files that this process reads.
static INPUT_PATHS: Mutex<InputPaths> =
    Mutex::new(InputPaths { unresolved_paths: Vec::new(), canonical_paths: BTreeSet::new() });

struct InputPaths {
    /// These are canonicalized lazily, only if an output path exists.
    unresolved_paths: Vec<PathBuf>,
    canonical_paths: BTreeSet<PathBuf>,
}

/// Prevents every later write of this process to the file at `path`.
pub fn register_input(path: &Path) {
    INPUT_PATHS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .unresolved_paths
        .push(path.to_owned());
}

/// Registers `inputs`, and fails if any of `outputs` is an input or is listed twice.
pub fn protect_inputs(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result {
    inputs.into_iter().for_each(|input| register_input(input.as_ref()));
    let mut canonical_outputs = HashSet::new();
    for output in outputs {
        let output = output.as_ref();
        if !canonical_outputs.insert(canonicalize_existing_prefix(&path::absolute(output)?)) {
            let output_name = output.display();
            return Err(format!("{output_name} would be written twice; choose another name").into());
        }
        reject_if_input(output)?;
    }
    Ok(())
}

/// Writes `model` as GLB or OBJ, by the extension of `path`, and prints the writer's warnings.
pub fn save_model(model: &Model, path: &Path) -> Result {
    reject_if_input(path)?;
    signals::install_handlers()?;
    let warnings = model.save_sparing(path, is_input)?;
    console::print_warnings(Encoding::default().decode_path(path), &warnings);
    Ok(())
}

/// Atomically creates the file at `path` with the content that `write_content` writes.
pub fn write_file<T>(
    path: &Path,
    write_content: impl FnOnce(&mut File) -> meshwright::Result<T>,
) -> Result<T> {
    reject_if_input(path)?;
    signals::install_handlers()?;
    Ok(meshwright::write_atomically(path, write_content)?)
}

/// Atomically creates the file at `path` with `content`.
pub fn write_bytes(content: impl AsRef<[u8]>, path: &Path) -> Result {
    write_file(path, |file| Ok(file.write_all(content.as_ref())?))
}

/// Whether `path` has `extension`, in any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|actual_extension| actual_extension.eq_ignore_ascii_case(extension))
}

fn is_input(path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    let InputPaths { unresolved_paths, canonical_paths } =
        &mut *INPUT_PATHS.lock().unwrap_or_else(PoisonError::into_inner);
    canonical_paths
        .extend(unresolved_paths.drain(..).filter_map(|input| input.canonicalize().ok()));
    canonical_paths.contains(&path)
}

/// Conversion is lossy, so an input is never overwritten, whatever path refers to it.
fn reject_if_input(output: &Path) -> Result {
    if is_input(output) {
        return Err(format!("{} is also an input; choose another output", output.display()).into());
    }
    Ok(())
}

/// Resolves the symbolic links in the longest prefix of `path` that exists.
fn canonicalize_existing_prefix(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(directory), Some(file_name)) => {
            canonicalize_existing_prefix(directory).join(file_name)
        }
        _ => path.to_owned(),
    })
}
