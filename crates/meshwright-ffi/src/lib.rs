//! Meshwright's C interface. `docs/c.md` is its manual, and `include/meshwright.h` is generated from
//! the items and comments here.
//!
//! Every exported function runs in `status::guard_call`, looks up its objects through `handles`,
//! and accesses the caller's memory only through `pointer`.
//!
//! The crate has two platforms. `native` is the shared library, whose jobs are threads. `webgl` is a
//! WebAssembly module beside an Emscripten player, whose jobs run in the npm package's workers.

#![expect(unsafe_code, reason = "C calls these functions by name")]

mod convention;
mod display;
mod handles;
mod job;
mod load;
mod material;
mod model;
#[cfg(not(target_family = "wasm"))]
mod native;
mod outfit;
mod pointer;
mod rig;
mod stage;
mod status;
mod vertices;
mod wardrobe;
#[cfg(target_family = "wasm")]
mod webgl;

use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(not(target_family = "wasm"))]
use native as platform;
#[cfg(target_family = "wasm")]
use webgl as platform;

/// Ignores poisoning: the panic has been reported as an error, and later calls must still work.
fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
