//! Removing credentials and query values from URLs.

use meshwright::host::download;
use wasm_bindgen::prelude::*;

/// Redacts a URL, which may be relative.
#[cfg(feature = "stage")]
#[wasm_bindgen(js_name = redactUrl)]
pub fn redact_url(url: &str) -> String {
    download::redact_url_reference(url)
}

/// Redacts each absolute URL in `text`.
#[wasm_bindgen(js_name = redactUrlsInText)]
pub fn redact_urls_in_text(text: &str) -> String {
    download::redact_urls_in_text(text)
}
