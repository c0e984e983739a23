//! Download failures, and what each means for a model and for an external resource.

use std::time::Duration;

use crate::files::SideFileError;
use crate::{Error, ErrorKind};

/// Why a download failed. It converts to an [`Error`] for a model, and to a [`SideFileError`] for
/// an external resource.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DownloadError {
    /// The response has an error status.
    Status {
        /// The HTTP status code.
        code: u16,
        /// The reason phrase, or empty if there is none.
        reason: String,
    },
    /// The server sent an error page with a success status.
    ErrorPage,
    /// The URL of an external resource is outside the model's origin.
    OutsideOrigin,
    /// No data arrived for this long, which is [`Limits::silence`](crate::http::Limits::silence).
    IdleTimeout(Duration),
    /// Any other failure.
    Other(Error),
}

impl DownloadError {
    pub(crate) fn from_message(message: impl Into<String>) -> Self {
        Self::Other(Error::new(ErrorKind::Io, message))
    }
}

impl From<Error> for DownloadError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<DownloadError> for Error {
    fn from(error: DownloadError) -> Self {
        let message = match error {
            DownloadError::Status { code, reason } if reason.is_empty() => {
                format!("the server responded with status {code}")
            }
            DownloadError::Status { code, reason } => {
                format!("the server responded with {code} {reason}")
            }
            DownloadError::ErrorPage => "the server sent an error page instead of the file".into(),
            DownloadError::OutsideOrigin => "the URL is outside the model's origin".into(),
            DownloadError::IdleTimeout(timeout) => format!(
                "timed out: no data received for {} s (idle timeout `limits.silence`)",
                timeout.as_secs_f64()
            ),
            DownloadError::Other(error) => return error,
        };
        Self::new(ErrorKind::Io, message)
    }
}

impl From<DownloadError> for SideFileError {
    fn from(error: DownloadError) -> Self {
        match error {
            DownloadError::Status { code: 404 | 410, .. } | DownloadError::ErrorPage => {
                Self::NotFound
            }
            DownloadError::Status { code: 403, .. } => Self::Forbidden,
            DownloadError::OutsideOrigin => Self::Outside { root: None },
            error => Self::Unreadable(Error::from(error).message),
        }
    }
}
