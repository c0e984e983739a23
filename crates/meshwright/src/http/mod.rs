//! Loading from http and https URLs.
//!
//! ```no_run
//! let model = meshwright::Loader::new().load_url("https://example.com/tunnel.obj")?;
//! # Ok::<(), meshwright::Error>(())
//! ```
//!
//! The file is parsed while it downloads. External resources are resolved against the model's URL
//! after redirects, and are never requested from another origin.
//!
//! The client needs the `http` feature. The policy that it applies does not: a host with its own
//! HTTP client calls it through [`host::download`](crate::host::download).

pub(crate) mod budget;
#[cfg(feature = "http")]
pub(crate) mod client;
pub(crate) mod error;
pub(crate) mod error_page;
pub(crate) mod response;
pub(crate) mod url;

pub use budget::Limits;
#[cfg(feature = "http")]
pub use client::{Client, file_name, side_file_url};
pub use error_page::{PageDetector, is_error_page};
pub use url::is_url;

pub use crate::redact::{RedactedUrls, redact_url};
