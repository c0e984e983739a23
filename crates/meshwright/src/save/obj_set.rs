//! Saving an OBJ file together with its MTL library and textures.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use foldhash::HashMap;

use crate::files::atomic_write::{StagedFile, commit_files, get_parent_directory};
use crate::files::cleanup::CleanupGuard;
use crate::model::ImageFormat;
use crate::obj::ObjWriter;
use crate::{Encoding, Model, Result, WarningKind, Warnings};

/// Changes no existing file except the OBJ and a library that an earlier save wrote for it. Those
/// two are replaced last, once all other files are complete.
pub fn save_obj(model: &Model, path: &Path, is_needed: &dyn Fn(&Path) -> bool) -> Result<Warnings> {
    let mut warnings = Warnings::default();
    let writer = ObjWriter::new(model, &mut warnings)?;
    let mut obj_file = StagedFile::new(path)?;
    let mut resource_writer = ResourceWriter {
        directory: get_parent_directory(path),
        added_files: Vec::new(),
        last_suffixes: HashMap::default(),
    };

    let write_results = writer.images().iter().map(|image| {
        let extension = if image.format == ImageFormat::Jpeg { "jpg" } else { "png" };
        resource_writer.write_file(
            &sanitize_file_stem(&image.name, "texture"),
            extension,
            &image.bytes,
            |_, _| false,
        )
    });
    let image_names: Vec<String> =
        write_results.map(|result| Ok(result?.0)).collect::<io::Result<_>>()?;

    let obj_stem = path.file_stem().unwrap_or_default();
    let stem = sanitize_file_stem(&Encoding::default().decode_path(obj_stem.as_ref()), "model");
    let header = format!("# Written by Meshwright for {obj_stem:?}\n");
    let library_text = header.clone() + &writer.format_library(&image_names);
    let is_outdated = |library_path: &Path, old_bytes: &[u8]| {
        old_bytes.starts_with(header.as_bytes()) && path.exists() && !is_needed(library_path)
    };
    let (library_name, staged_library) =
        resource_writer.write_file(&stem, "mtl", library_text.as_bytes(), is_outdated)?;
    if library_name != format!("{stem}.mtl") {
        let message = format!(
            "`{stem}.mtl` belongs to another model, so the materials are in `{library_name}`"
        );
        warnings.add(WarningKind::NameTaken, message);
    }

    writer.write(&library_name, obj_file.file.as_file_mut())?;
    commit_files(staged_library.into_iter().chain([obj_file]), &resource_writer.added_files)?;
    Ok(warnings)
}

/// Writes the MTL library and the textures to the OBJ's directory.
struct ResourceWriter<'a> {
    directory: &'a Path,
    added_files: Vec<CleanupGuard>,
    /// The last numeric suffix that was tried for each file name.
    last_suffixes: HashMap<String, u64>,
}

impl ResourceWriter<'_> {
    /// Uses the first of `stem.extension`, `stem-2.extension`, … that does not exist, already
    /// contains `bytes`, or `is_outdated`. Returns that name and, for an outdated file, its staged
    /// replacement.
    fn write_file(
        &mut self,
        stem: &str,
        extension: &str,
        bytes: &[u8],
        is_outdated: impl Fn(&Path, &[u8]) -> bool,
    ) -> io::Result<(String, Option<StagedFile>)> {
        let last_suffix = self.last_suffixes.entry(format!("{stem}.{extension}")).or_default();
        loop {
            *last_suffix += 1;
            let suffix = if *last_suffix == 1 { String::new() } else { format!("-{last_suffix}") };
            let name = format!("{stem}{suffix}.{extension}");
            let path = self.directory.join(&name);
            let stage_file = || -> io::Result<StagedFile> {
                let mut staged_file = StagedFile::new(&path)?;
                staged_file.file.write_all(bytes).map(|()| staged_file)
            };
            match fs::symlink_metadata(&path) {
                // A concurrent save may create the same path, so the rename must not overwrite.
                Err(_) => {
                    let StagedFile { file, guard: _temporary_guard, .. } = stage_file()?;
                    match CleanupGuard::new(&path, || Ok(file.persist_noclobber(&path)?)) {
                        Ok((guard, _)) => {
                            self.added_files.push(guard);
                            return Ok((name, None));
                        }
                        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                            *last_suffix -= 1
                        }
                        Err(error) => return Err(error),
                    }
                }
                Ok(metadata) if metadata.is_file() => {
                    match (CleanupGuard::add_reference(&path), fs::read(&path)) {
                        (shared_guard, Ok(old_bytes)) if old_bytes == bytes => {
                            self.added_files.extend(shared_guard);
                            return Ok((name, None));
                        }
                        (_, Ok(old_bytes)) if is_outdated(&path, &old_bytes) => {
                            return Ok((name, Some(stage_file()?)));
                        }
                        _ => {}
                    }
                }
                Ok(_) => {}
            }
        }
    }
}

/// A stem that is a valid file name on every system, and a single token in an MTL statement.
fn sanitize_file_stem(name: &str, fallback: &str) -> String {
    const MAX_BYTES: usize = 120;
    const WINDOWS_DEVICE_NAMES: [&str; 6] = ["aux", "com", "con", "lpt", "nul", "prn"];
    let name = name.strip_suffix(".png").or(name.strip_suffix(".jpg")).unwrap_or(name);
    let stem = name[..name.floor_char_boundary(MAX_BYTES)].replace(
        |character: char| !character.is_alphanumeric() && !matches!(character, '-' | '.'),
        "_",
    );
    let stem = stem.trim_start_matches(['-', '.']);
    let base_name = stem.split('.').next().unwrap_or_default().trim_end_matches(char::is_numeric);
    match WINDOWS_DEVICE_NAMES.iter().any(|device| base_name.eq_ignore_ascii_case(device)) {
        _ if stem.is_empty() => fallback.into(),
        true => format!("_{stem}"),
        false => stem.into(),
    }
}
