//! Errors, as JavaScript receives them.

use meshwright::Error;
use meshwright::avatar::DressError;
use meshwright::files::SideFileError;
use meshwright::host::download::{DownloadError, redact_urls_in_text};
use serde::{Deserialize, Serialize};
use tsify::Tsify;
use wasm_bindgen::JsValue;

use crate::json;

pub type Result<T = ()> = std::result::Result<T, WasmError>;

/// The class of a `MeshwrightError`.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    Io,
    Malformed,
    Unsupported,
    TooLarge,
    InvalidOption,
    Dress,
    #[expect(dead_code, reason = "only TypeScript reports a panic or a failed worker")]
    Internal,
}

/// The fields of an error, as a plain object that can be sent between threads.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(missing_as_null)]
pub struct ErrorData {
    kind: ErrorKind,
    message: String,
    #[serde(default)]
    file: Option<String>,
    #[serde(default)]
    line: Option<u64>,
    #[serde(default)]
    excerpt: Option<String>,
    /// The classification of the error if it occurs while an external resource is read.
    #[serde(default)]
    resource_error: Option<ResourceError>,
}

/// The reason why an external resource was not read.
#[derive(Serialize, Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum ResourceError {
    Missing,
    Outside,
    Hidden,
    Forbidden,
    Unreadable(String),
}

impl From<ResourceError> for SideFileError {
    fn from(error: ResourceError) -> Self {
        match error {
            ResourceError::Missing => Self::NotFound,
            ResourceError::Outside => Self::Outside { root: None },
            ResourceError::Hidden => Self::Hidden,
            ResourceError::Forbidden => Self::Forbidden,
            ResourceError::Unreadable(reason) => Self::Unreadable(reason),
        }
    }
}

impl From<SideFileError> for ResourceError {
    fn from(error: SideFileError) -> Self {
        match error {
            SideFileError::Outside { .. } => Self::Outside,
            SideFileError::Hidden => Self::Hidden,
            SideFileError::Forbidden => Self::Forbidden,
            SideFileError::Unreadable(reason) => Self::Unreadable(redact_urls_in_text(&reason)),
            _ => Self::Missing,
        }
    }
}

/// An error after which the instance is still usable. It is thrown as an [`ErrorData`].
pub struct WasmError(Box<ErrorData>);

impl WasmError {
    pub fn from_invalid_option(message: impl Into<String>) -> Self {
        Error::new(meshwright::ErrorKind::InvalidOption, message).into()
    }

    fn with_resource_error(mut self, error: SideFileError) -> Self {
        self.0.resource_error = Some(error.into());
        self
    }
}

impl From<Error> for WasmError {
    fn from(error: Error) -> Self {
        let kind = match error.kind {
            meshwright::ErrorKind::Malformed => ErrorKind::Malformed,
            meshwright::ErrorKind::Unsupported => ErrorKind::Unsupported,
            meshwright::ErrorKind::TooLarge => ErrorKind::TooLarge,
            meshwright::ErrorKind::InvalidOption => ErrorKind::InvalidOption,
            _ => ErrorKind::Io,
        };
        Self(Box::new(ErrorData {
            kind,
            message: redact_urls_in_text(&error.to_string()),
            file: error.file.as_deref().map(redact_urls_in_text),
            line: error.line,
            excerpt: error.excerpt.as_deref().map(redact_urls_in_text),
            resource_error: None,
        }))
    }
}

impl From<DressError> for WasmError {
    fn from(error: DressError) -> Self {
        if let DressError::Load(error) = error {
            return error.into();
        }
        let mut dress_error = Self::from_invalid_option(error.to_string());
        dress_error.0.kind = ErrorKind::Dress;
        dress_error
    }
}

impl From<DownloadError> for WasmError {
    fn from(error: DownloadError) -> Self {
        Self::from(Error::from(error.clone())).with_resource_error(error.into())
    }
}

impl From<SideFileError> for WasmError {
    fn from(error: SideFileError) -> Self {
        let message = format!("the file {error}");
        Self::from(Error::new(meshwright::ErrorKind::Io, message)).with_resource_error(error)
    }
}

impl From<WasmError> for JsValue {
    fn from(WasmError(error_fields): WasmError) -> Self {
        json::to_js(&*error_fields).into()
    }
}
