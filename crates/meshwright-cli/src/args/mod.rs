//! Groups of options that several commands share.

mod bake;
mod outfit_batch;
mod read;
mod scene;
mod wardrobe;

pub use bake::BakeArgs;
pub use outfit_batch::{BatchArgs, BatchEntry};
pub use read::{ReadArgs, parse_vector};
pub use scene::SceneArgs;
pub use wardrobe::{WardrobeArgs, check_skipped_files};
