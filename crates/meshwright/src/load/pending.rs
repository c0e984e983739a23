//! The last stage of a load: external resources, and the options that apply to every format.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::{Loader, buffered};
use crate::files::{FileListing, SideFileError, SideFiles};
use crate::model::Buffer;
use crate::{Model, Result, obj};

/// A file that has been read, and may still need external resources; see
/// [`Stream::end`](super::Stream::end).
///
/// A host that cannot block on a read returns [`SideFileError::NotYet`], fetches the paths that
/// [`wanted`](Self::wanted) lists, and repeats until the list is empty.
pub struct Pending {
    pub(super) loader: Loader,
    pub(super) name: String,
    pub(super) content: PendingContent,
}

pub(super) enum PendingContent {
    Obj(obj::ObjGeometry),
    Buffered(Buffer<u8>),
    /// The final result, with the loader's options applied.
    Finished(Result<Model>),
}

impl Pending {
    /// The paths that the model requires next, for which `files` returns [`SideFileError::NotYet`].
    ///
    /// If [`SideFiles::list_files`] returned that error, the host creates the listing and calls
    /// this again, even if the result is empty.
    pub fn wanted(&mut self, files: &dyn SideFiles) -> Vec<String> {
        let files = RecordingResolver {
            files,
            requested_paths: Mutex::default(),
            needs_listing: false.into(),
        };
        let list_requested_paths =
            || files.requested_paths.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let is_complete =
            || list_requested_paths().is_empty() && !files.needs_listing.load(Ordering::Relaxed);
        let model = match &mut self.content {
            PendingContent::Obj(geometry) => {
                let materials = geometry.read_materials(&self.loader.to_obj_options(), &files);
                is_complete().then(|| {
                    materials.map(|materials| std::mem::take(geometry).into_model(materials))
                })
            }
            PendingContent::Buffered(bytes) => {
                Some(buffered::read_model(&self.loader, &self.name, bytes.clone(), &files))
                    .filter(|_| is_complete())
            }
            PendingContent::Finished(_) => None,
        };
        if let Some(model) = model {
            self.content = PendingContent::Finished(
                model.and_then(|model| apply_options(model, &self.loader)),
            );
        }
        list_requested_paths().into_iter().collect()
    }

    /// Returns the model. An external resource that is still unavailable is treated as missing.
    pub fn finish(self, files: &dyn SideFiles) -> Result<Model> {
        let Self { loader, name, content } = self;
        let model = match content {
            PendingContent::Obj(mut geometry) => geometry
                .read_materials(&loader.to_obj_options(), files)
                .map(|materials| geometry.into_model(materials)),
            PendingContent::Buffered(bytes) => buffered::read_model(&loader, &name, bytes, files),
            PendingContent::Finished(model) => {
                return loader.format_hints(model).map_err(|error| error.in_file(name));
            }
        };
        let model = model.and_then(|model| apply_options(model, &loader));
        loader.format_hints(model).map_err(|error| error.in_file(name))
    }
}

fn apply_options(mut model: Model, loader: &Loader) -> Result<Model> {
    if let Some(color) = loader.color {
        model.recolor(color);
    }
    #[cfg(feature = "tangents")]
    if loader.tangents {
        model.generate_tangents();
    }
    loader.cancel.check().map(|()| model)
}

/// Forwards to `files`, and records the paths for which it returned [`SideFileError::NotYet`].
struct RecordingResolver<'a> {
    files: &'a dyn SideFiles,
    requested_paths: Mutex<BTreeSet<String>>,
    needs_listing: AtomicBool,
}

impl SideFiles for RecordingResolver<'_> {
    fn read(&self, path: &str) -> Result<Buffer<u8>, SideFileError> {
        self.files.read(path).inspect_err(|error| {
            if *error == SideFileError::NotYet {
                self.requested_paths
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(path.to_owned());
            }
        })
    }

    fn list_files(&self) -> Result<FileListing, SideFileError> {
        let result = self.files.list_files();
        self.needs_listing.fetch_or(result == Err(SideFileError::NotYet), Ordering::Relaxed);
        result
    }

    fn get_root(&self) -> Option<String> {
        self.files.get_root()
    }

    fn accepts_uris(&self) -> bool {
        self.files.accepts_uris()
    }
}
