//! The options of a load.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::files::{DirectoryCache, FileReadCallback, Folder};
use crate::geometry::Normals;
use crate::task::{CancelToken, Progress};
use crate::{Color, Encoding, Hint, Model, Placement, Result, UpAxis, obj};

/// Loads models with chosen options. It can be reused, and shared between threads.
///
/// ```no_run
/// use meshwright::{Loader, UpAxis};
///
/// let model = Loader::new().scale(0.001).up(UpAxis::Z).color("orange".parse()?).load("pump.obj")?;
/// # Ok::<(), meshwright::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Loader {
    pub(crate) placement: Placement,
    pub(crate) recenter: bool,
    pub(crate) color: Option<Color>,
    pub(crate) normals: Normals,
    #[cfg(feature = "tangents")]
    pub(crate) tangents: bool,
    pub(crate) encoding: Encoding,
    pub(crate) root: Option<PathBuf>,
    pub(crate) on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) on_side_file: Option<FileReadCallback>,
    pub(crate) directory_cache: Option<Arc<DirectoryCache>>,
    pub(crate) cancel: CancelToken,
    pub(crate) format_hint: Option<fn(&Hint) -> Option<String>>,
}

impl Loader {
    /// Creates a loader that applies no transform or override.
    pub fn new() -> Self {
        Self::default()
    }

    /// Multiplies the file's coordinates by `scale`, which must be positive.
    pub fn scale(mut self, scale: f64) -> Self {
        self.placement.scale = scale;
        self
    }

    /// Translates the model along the file's axes, after scaling.
    pub fn offset(mut self, offset: [f64; 3]) -> Self {
        self.placement.offset = offset;
        self
    }

    /// Sets the file's up axis, which is rotated to Y.
    pub fn up(mut self, up: UpAxis) -> Self {
        self.placement.up = up;
        self
    }

    /// Translates the centre of the model's bounds to the origin, before any offset.
    pub fn recenter(mut self, recenter: bool) -> Self {
        self.recenter = recenter;
        self
    }

    /// Replaces the base colour of every material; see [`Model::recolor`](crate::Model::recolor).
    pub fn color(mut self, color: Color) -> Self {
        self.color = Some(color);
        self
    }

    /// Sets the source of normals.
    pub fn normals(mut self, normals: Normals) -> Self {
        self.normals = normals;
        self
    }

    /// Generates MikkTSpace tangents, and any missing normals, for all triangles that have texture
    /// coordinates.
    #[cfg(feature = "tangents")]
    pub fn tangents(mut self, tangents: bool) -> Self {
        self.tangents = tangents;
        self
    }

    /// Sets the encoding of names in OBJ, MTL, FBX and zip files. The default is UTF-8.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.encoding = encoding;
        self
    }

    /// Allows [`load`](Self::load) to read external resources under `root`, as well as in the
    /// model's directory.
    pub fn root(mut self, root: impl Into<PathBuf>) -> Self {
        self.root = Some(root.into());
        self
    }

    /// Calls `callback` as bytes are read: from any thread, but never concurrently for one load.
    pub fn on_progress(mut self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.on_progress = Some(Arc::new(callback));
        self
    }

    /// Calls `callback`, from any thread, with the path of each external resource that is read from
    /// disk.
    pub fn on_side_file(mut self, callback: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        self.on_side_file = Some(FileReadCallback(Arc::new(callback)));
        self
    }

    /// Makes this loader and its clones share the directory listings that the search for external
    /// resources uses, so that a batch takes linear time. The search then misses files added later.
    pub fn cache_directories(mut self) -> Self {
        self.directory_cache = Some(Arc::default());
        self
    }

    /// The source of external resources that [`load`](Self::load) uses for a model at `path`.
    pub fn folder_beside(&self, path: &Path) -> Result<Folder> {
        let directory = Folder::beside(path, self.root.as_deref(), self.encoding)?;
        Ok(directory
            .with_read_callback(self.on_side_file.clone())
            .with_cache(self.directory_cache.clone()))
    }

    /// Makes the load cancellable through `token`.
    pub fn cancel_with(mut self, token: CancelToken) -> Self {
        self.cancel = token;
        self
    }

    /// Formats the hints in warnings and errors, so that they can name a host's own options. Where
    /// `format_hint` returns `None`, the hint is omitted. The default is [`Hint`]'s `Display`.
    pub fn format_hints_with(mut self, format_hint: fn(&Hint) -> Option<String>) -> Self {
        self.format_hint = Some(format_hint);
        self
    }

    pub(super) fn to_obj_options(&self) -> obj::ReadOptions {
        let Self { placement, recenter, normals, encoding, .. } = *self;
        obj::ReadOptions { placement, recenter, normals, encoding, cancel: self.cancel.clone() }
    }

    /// Formats the hints in `result` with [`format_hints_with`](Self::format_hints_with).
    pub(crate) fn format_hints(&self, mut result: Result<Model>) -> Result<Model> {
        if let Some(format_hint) = self.format_hint {
            match &mut result {
                Ok(model) => model.warnings.format_hints(format_hint),
                Err(error) => {
                    Hint::reformat_message(&mut error.hint, &mut error.message, format_hint)
                }
            }
        }
        result
    }
}
