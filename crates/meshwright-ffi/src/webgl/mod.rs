//! The WebGL platform: a WebAssembly module on the page's thread, beside an Emscripten player.
//!
//! The module has no parsers. Jobs run in the npm package's workers, which reply with the messages
//! of `meshwright::host::remote`. Vertices and pixels stay in JavaScript buffers, so a large model
//! neither stalls the page with a copy nor grows this module's memory, and freeing it releases them.

mod imports;
mod job;
pub mod memory;
mod model;
mod stage;
mod wardrobe;

pub use job::Job;
pub use model::{DecodedImage, ModelBuffers, start_decode, start_load};
pub use stage::{Stage, StageDriver, create_stage_content, create_stage_model};
pub use wardrobe::{OutfitBackend, WardrobeBackend, start_open_wardrobe};

/// Converts a panic to an exception with its message, which the `.jslib` reports as a status.
#[wasm_bindgen::prelude::wasm_bindgen(start)]
fn set_panic_hook() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}
