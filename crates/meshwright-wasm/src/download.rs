//! The download policy; [`meshwright::host::download`] has the documentation.

use std::time::Duration;

use meshwright::host::download::{self, ResponseStatus};
use meshwright::http::{self, PageDetector};
use serde::Deserialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::json;

/// Limits on the download of one model together with its external resources. `Infinity` removes a
/// limit.
#[derive(Default, Deserialize, Tsify)]
#[serde(default)]
pub struct Limits {
    /// The total size in bytes, after `Content-Encoding` is decoded. The default is 16 GiB.
    #[tsify(optional)]
    bytes: Option<f64>,
    /// The total duration in milliseconds. The default is one hour.
    #[tsify(optional)]
    time: Option<f64>,
    /// The idle timeout in milliseconds, which also applies to connecting. The default is 30,000.
    #[tsify(optional)]
    silence: Option<f64>,
}

/// The cast saturates, so infinity becomes 500,000 years.
fn to_duration(milliseconds: f64) -> Duration {
    Duration::from_micros((milliseconds * 1e3) as u64)
}

#[wasm_bindgen]
pub struct DownloadBudget(download::DownloadBudget);

#[wasm_bindgen]
impl DownloadBudget {
    #[wasm_bindgen(constructor)]
    pub fn new(limits: Ts<Limits>) -> Result<Self> {
        let (limits, default_limits) =
            (json::from_js_properties(&limits)?, http::Limits::default());
        Ok(Self(download::DownloadBudget::new(http::Limits {
            bytes: limits.bytes.map_or(default_limits.bytes, |bytes| bytes as u64),
            time: limits.time.map_or(default_limits.time, to_duration),
            silence: limits.silence.map_or(default_limits.silence, to_duration),
        })))
    }

    /// In milliseconds.
    #[wasm_bindgen(getter, js_name = idleTimeout)]
    pub fn idle_timeout(&self) -> f64 {
        self.0.limits().silence.as_secs_f64() * 1e3
    }

    pub fn consume(&self, byte_count: f64) {
        self.0.consume(byte_count as u64);
    }

    #[wasm_bindgen(js_name = recordContentLength)]
    pub fn record_content_length(&self, content_length: f64) {
        self.0.record_content_length(content_length as u64);
    }

    /// Counts an idle timeout, and throws its error.
    #[wasm_bindgen(js_name = throwIdleTimeout)]
    pub fn throw_idle_timeout(&self) -> Result {
        Err(self.0.record_idle_timeout().into())
    }

    #[wasm_bindgen(js_name = checkIdleTimeouts)]
    pub fn check_idle_timeouts(&self) -> Result {
        Ok(self.0.check_idle_timeouts()?)
    }

    #[wasm_bindgen(js_name = checkLimits)]
    pub fn check_limits(&self, elapsed_milliseconds: f64) -> Result {
        Ok(self.0.check(to_duration(elapsed_milliseconds))?)
    }
}

#[wasm_bindgen(js_name = checkStatus)]
pub fn check_status(
    code: u16,
    reason: &str,
    content_range: Option<String>,
    is_range_requested: bool,
) -> Result {
    let content_range = content_range.as_deref();
    Ok(download::check_status(&ResponseStatus { code, reason, content_range, is_range_requested })?)
}

#[wasm_bindgen(js_name = parseContentCodings)]
pub fn parse_content_codings(
    content_encoding: &str,
    supported_codings: Vec<String>,
) -> Result<Vec<String>> {
    Ok(download::parse_content_codings(content_encoding, &supported_codings)?)
}

/// Throws if a response body that starts with `head` is an HTML or XML page instead of a model.
#[wasm_bindgen(js_name = checkModelHead)]
pub fn check_model_head(head: &[u8]) -> Result {
    let mut detector = PageDetector::default();
    detector.push(head);
    Ok(detector.check()?)
}

#[wasm_bindgen(js_name = checkResourceSize)]
pub fn check_resource_size(byte_count: f64) -> Result {
    Ok(download::check_resource_size(byte_count as u64)?)
}

/// The number of leading bytes that `checkResourceBody` needs.
#[wasm_bindgen(js_name = getCheckedBodySize)]
pub fn get_checked_body_size() -> usize {
    download::MAX_ERROR_PAGE_BYTES + 1
}

#[wasm_bindgen(js_name = checkResourceBody)]
pub fn check_resource_body(content_type: Option<String>, body: &[u8]) -> Result {
    Ok(download::check_resource_body(content_type.as_deref(), body)?)
}

#[wasm_bindgen(js_name = toUrlReference)]
pub fn to_url_reference(path: &str) -> String {
    download::to_url_reference(path)
}

#[wasm_bindgen(js_name = toResourcePath)]
pub fn to_resource_path(path: &str) -> String {
    download::to_resource_path(path)
}

/// Only a wardrobe's manifest references models in other directories.
#[cfg(feature = "full")]
#[wasm_bindgen(js_name = joinResourcePath)]
pub fn join_resource_path(directory: &str, path: &str) -> String {
    download::join_resource_path(directory, path)
}

#[wasm_bindgen(js_name = checkResourceUrl)]
pub fn check_resource_url(model_url: &str, resource_url: &str) -> Result {
    Ok(download::check_resource_url(model_url, resource_url)?)
}

#[wasm_bindgen(js_name = isRedirect)]
pub fn is_redirect(status_code: u16) -> bool {
    download::is_redirect(status_code)
}

#[wasm_bindgen(js_name = checkRedirect)]
pub fn check_redirect(source_url: &str, target_url: &str, redirect_count: usize) -> Result {
    Ok(download::check_redirect(source_url, target_url, redirect_count)?)
}
