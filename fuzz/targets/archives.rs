//! Input: a gzip or zip file.

#![no_main]

use meshwright::Loader;
use meshwright::files::NoFiles;
use meshwright_fuzz::{check_invariants, load_buffered_and_streamed};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_archive = bytes.starts_with(b"\x1f\x8b") || bytes.starts_with(b"PK");
    if is_archive && let Some(model) = load_buffered_and_streamed(&Loader::new(), bytes, &NoFiles) {
        check_invariants(&model);
    }
});
