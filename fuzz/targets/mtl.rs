//! Input: the material library of an OBJ file.

#![no_main]

use meshwright::Loader;
use meshwright_fuzz::{MockResources, check_glb_round_trip, check_invariants};

const OBJ_TEXT: &[u8] = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n\
    usemtl a\nf 1/1 2/2 3/3\nusemtl b\nf 1 2 3\nusemtl c d\nl 1 2\n";

libfuzzer_sys::fuzz_target!(|mtl_bytes: &[u8]| {
    let load_result =
        Loader::new().load_bytes("a.obj", OBJ_TEXT, &MockResources(&[("a.mtl", mtl_bytes)]));
    let model = load_result.expect("an invalid library does not fail the load");
    check_invariants(&model);
    check_glb_round_trip(&model);
});
