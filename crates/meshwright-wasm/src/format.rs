//! Format detection; [`meshwright::host::format`] has the documentation.

use meshwright::host::format::{self, FileClass};
use tsify::Ts;
use wasm_bindgen::prelude::*;

use crate::json;

/// The number of leading bytes that `classifyFile` and `checkModelHead` need.
#[wasm_bindgen(js_name = getHeadSize)]
pub fn get_head_size() -> usize {
    format::CLASSIFIED_HEAD_BYTES
}

/// The number of trailing bytes that `classifyZip` should receive.
#[wasm_bindgen(js_name = getTailSize)]
pub fn get_tail_size() -> usize {
    format::CLASSIFIED_TAIL_BYTES
}

#[wasm_bindgen(js_name = classifyFile)]
pub fn classify_file(name: &str, head: &[u8]) -> Ts<FileClass> {
    json::to_js(&format::classify_file(name, head))
}

#[wasm_bindgen(js_name = classifyZip)]
pub fn classify_zip(tail: &[u8]) -> Ts<FileClass> {
    json::to_js(&format::classify_zip(tail))
}

#[wasm_bindgen(js_name = hasByteOrderMark)]
pub fn has_byte_order_mark(bytes: &[u8]) -> bool {
    format::has_byte_order_mark(bytes)
}
