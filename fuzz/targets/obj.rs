//! Input: an OBJ file. Its length selects the options, so that any OBJ file can be a seed.

#![no_main]

use meshwright::{Loader, Normals, UpAxis};
use meshwright_fuzz::{MockResources, exercise_model, load_buffered_and_streamed};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let loader = match bytes.len() % 8 {
        0 => Loader::new().normals(Normals::Smooth).tangents(true),
        1 => Loader::new().normals(Normals::Flat).recenter(true),
        2 => Loader::new().normals(Normals::Always).scale(0.001).up(UpAxis::Z),
        _ => Loader::new(),
    };
    let resolver = MockResources(&[("a.mtl", include_bytes!("../seeds/mtl/every-statement.mtl"))]);
    if let Some(model) = load_buffered_and_streamed(&loader, bytes, &resolver) {
        exercise_model(model);
    }
});
