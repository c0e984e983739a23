//! Input: a glTF or GLB file; or JSON, a zero byte and a buffer, which are packed as a GLB file.

#![no_main]

use meshwright::Loader;
use meshwright_fuzz::{MockResources, create_glb, exercise_model};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file_bytes = match (bytes.first(), bytes.iter().position(|&byte| byte == 0)) {
        (Some(b'{'), Some(json_length)) => {
            create_glb(&bytes[..json_length], &bytes[json_length + 1..])
        }
        (Some(b'{' | b'g'), _) => bytes.to_vec(),
        _ => return,
    };
    if let Ok(model) = Loader::new().load_bytes("model", &file_bytes, &MockResources(&[])) {
        exercise_model(model);
    }
});
