//! The WebAssembly interface of the npm package. It is private to the package: see `web/src`.
//!
//! Options, errors and events are passed as plain objects, whose TypeScript types `tsify` generates.
//! A model is passed as a `SerializedModel`.

#[cfg(all(feature = "full", target_arch = "wasm32"))]
mod allocator;
#[cfg(feature = "full")]
mod binding;
#[cfg(feature = "obj")]
mod download;
mod error;
#[cfg(feature = "obj")]
mod format;
mod json;
#[cfg(feature = "obj")]
mod load;
#[cfg(feature = "obj")]
mod model;
#[cfg(feature = "obj")]
mod options;
#[cfg(feature = "full")]
mod pack;
#[cfg(feature = "stage")]
mod pick;
#[cfg(feature = "extended")]
mod player;
mod redact;
#[cfg(feature = "obj")]
mod resources;
#[cfg(feature = "stage")]
mod stage;
#[cfg(feature = "full")]
mod wardrobe;

use wasm_bindgen::prelude::*;

/// Makes a panic throw an exception with its message, so that a bare trap means out of memory.
#[wasm_bindgen(start, js_name = installPanicHook)]
pub fn install_panic_hook() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}
