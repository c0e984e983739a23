#![doc = include_str!("../README.md")]
//!
//! ## Where to start
//!
//! [`Loader`] has the options and sources of a load, and [`model`] defines the loaded data.
//! [`stage`] manages multiple models in one scene, and [`avatar`] assembles characters from parts.

mod animation;
pub mod avatar;
mod error;
#[cfg(feature = "fbx")]
mod fbx;
pub mod files;
mod geometry;
pub mod gltf;
pub mod host;
pub mod http;
mod load;
pub mod model;
mod obj;
pub mod operations;
#[cfg(feature = "pick")]
pub mod pick;
mod redact;
#[cfg(feature = "render")]
pub mod render;
mod save;
pub mod stage;
mod task;
mod text;
mod warning;

pub use error::{Error, ErrorKind, Hint, Result};
pub use files::atomic_write::write_atomically;
pub use files::cleanup::abandon_saves;
pub use geometry::Normals;
pub use load::{Loader, MaterialList, Pending, Stream, load};
pub use model::{Color, Model, Placement, UpAxis};
pub use task::{CancelToken, Progress};
pub use text::Encoding;
pub use warning::{Warning, WarningKind, Warnings};
