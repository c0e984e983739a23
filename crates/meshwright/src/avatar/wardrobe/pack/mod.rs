//! Pack resolution: which files make up a wardrobe, and the role of each.
//!
//! [`PackResolver`] performs no I/O. Each time that it is polled it recomputes the `plan` from the
//! `file_table`, and requests the files that the plan still lacks. [`Pack`] answers those requests
//! from disk, HTTP and memory.

mod assemble;
mod blocking;
mod file_table;
mod listing;
mod plan;
mod ranking;
mod request;
mod resolver;

pub use blocking::{Pack, PackSource};
pub use listing::{is_archive, list_model_paths};
pub use request::{FileRequest, FileResponse};
pub use resolver::PackResolver;

/// The purpose of one input of a pack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// A model, a directory or a zip of parts, or a manifest whose name ends in `.json`.
    Parts,
    /// The model that supplies the skeleton and its clips.
    Skeleton,
    /// A model, a directory or a zip that supplies additional clips.
    Clips,
    /// A manifest with any name.
    Manifest,
    /// A model that is attached to a bone as a rigid variant of the slot `@bone`.
    Prop {
        /// The name of the bone.
        bone: String,
    },
}
