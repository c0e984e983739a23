//! Loading the model inside a zip archive.

use super::archive::Archive;
use super::dispatcher::FormatDispatcher;
use super::progress::ProgressReader;
use crate::files::RelativeResolver;
use crate::model::Buffer;
use crate::text::format_excerpt;
use crate::{Loader, Model, Result};

/// Loads the main model of the archive `archive_name`. `archive_depth` counts it and the archives
/// that contain it.
pub(super) fn load_zip(
    loader: &Loader,
    archive_name: &str,
    bytes: Buffer<u8>,
    archive_depth: u32,
) -> Result<Model> {
    let archive = Archive::open(loader, bytes)?;
    let model_path = archive.find_main_model(archive_name)?;
    let display_name = format!("{archive_name}/{}", format_excerpt(model_path.as_bytes()));
    // Progress has already been reported for the archive's own bytes.
    let loader_without_progress = Loader { on_progress: None, ..loader.clone() };
    let pending_load = archive.stream_entry(model_path, |entry, size| {
        let source = ProgressReader::new(entry, Some(size), &loader_without_progress);
        FormatDispatcher::new(loader, source, Some(size), archive_depth).finish(&display_name)
    })?;
    pending_load.finish(&RelativeResolver(&archive, model_path))
}
