//! The messages between a [`PackResolver`](super::PackResolver) and its host.

use serde::Serialize;

use crate::files::SideFileError;
use crate::model::Buffer;
use crate::{Error, Model};

/// A file that the host must load.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FileRequest {
    /// The value to pass to [`PackResolver::respond`](super::PackResolver::respond).
    pub id: usize,
    /// The index of the input that the file is, or is relative to.
    pub input: usize,
    /// `None` for the input itself. Otherwise a path relative to a directory input, or to the
    /// directory of a file input. It may come from a manifest, so the host must confine it as it
    /// does the path of an external resource.
    pub path: Option<String>,
    /// The file's name in messages.
    pub name: String,
    /// Whether the file is a manifest or is named like a zip, so that the response must be
    /// [`FileResponse::Bytes`].
    pub needs_bytes: bool,
}

/// The result of a [`FileRequest`].
#[derive(Debug)]
pub enum FileResponse {
    /// The model, loaded with the options of the resolver's [`Loader`](crate::Loader).
    Model(Box<Model>),
    /// The content of a manifest, or of a file for which [`is_archive`](super::is_archive) holds.
    /// Any other content is loaded as a model without external resources.
    Bytes(Buffer<u8>),
    /// The request's `path` could not be read.
    Unavailable(SideFileError),
    /// The file could not be fetched or parsed.
    Failed(Error),
}

impl From<crate::Result<Model>> for FileResponse {
    fn from(result: crate::Result<Model>) -> Self {
        result.map_or_else(Self::Failed, |model| Self::Model(Box::new(model)))
    }
}
