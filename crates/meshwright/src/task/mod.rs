//! Cancellation, progress, parallelism and memory budgets.

#[cfg(any(feature = "fbx", feature = "gltf"))]
pub(crate) mod budget;
mod cancel;
mod input;
pub(crate) mod memory;
pub(crate) mod parallel;

pub use cancel::CancelToken;
pub(crate) use input::{NeedMoreInput, needs_more_input};

/// The progress of a load, in bytes of the file as it is stored (before decompression).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The number of bytes read so far.
    pub done: u64,
    /// The file size, if known.
    pub total: Option<u64>,
}
