//! The shared library's platform: one address space, threads, files and sockets.
//!
//! `blocking` and `fetch` export the functions that WebGL does not have.

mod blocking;
mod fetch;
mod job;
pub mod memory;
mod model;
mod stage;
mod wardrobe;

pub use job::Job;
pub use meshwright::stage::Stage;
pub use model::{DecodedImage, ModelBuffers, start_decode, start_load};
pub use stage::{StageDriver, create_stage_content, create_stage_model};
pub use wardrobe::{OutfitBackend, WardrobeBackend, start_open_wardrobe};
