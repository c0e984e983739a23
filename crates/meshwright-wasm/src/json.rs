//! Conversions between Rust values and JavaScript values of their generated types.
//!
//! The `obj` build must not parse JSON: `serde_json`'s parser would exceed its size limit.

use serde::Serialize;
use serde::de::DeserializeOwned;
use tsify::{Ts, Tsify};

use crate::error::{Result, WasmError};

/// Converts `value` to a plain JavaScript value.
pub fn to_js<T: Serialize + Tsify>(value: &T) -> Ts<T> {
    Ts::new_unchecked(js_sys::JSON::parse(&to_json(value)).unwrap_or_default())
}

pub fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("all map keys are strings")
}

/// Converts `value` through JSON, so that `deny_unknown_fields` applies.
#[cfg(any(feature = "stage", feature = "full"))]
pub fn from_js<T: DeserializeOwned + Tsify>(value: &Ts<T>) -> Result<T> {
    let json = js_sys::JSON::stringify(&value.js_value()).ok().and_then(|json| json.as_string());
    parse_json(&json.ok_or_else(|| {
        WasmError::from_invalid_option("invalid argument: expected a value that JSON can represent")
    })?)
}

/// Converts `value` by reading the properties that `T` has. Other properties are ignored.
#[cfg(feature = "obj")]
pub fn from_js_properties<T: DeserializeOwned + Tsify>(value: &Ts<T>) -> Result<T> {
    T::from_js(value.js_value()).map_err(|error| {
        let message = error.to_string();
        WasmError::from_invalid_option(message.strip_prefix("Error: ").unwrap_or(&message))
    })
}

/// Parses JSON that was generated from an object, so an error omits the position in the text.
#[cfg(any(feature = "stage", feature = "extended"))]
pub fn parse_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        WasmError::from_invalid_option(cause)
    })
}

#[cfg(feature = "stage")]
pub fn to_point(coordinates: &[f64]) -> Result<[f64; 3]> {
    coordinates.try_into().map_err(|_| {
        let coordinate_count = coordinates.len();
        WasmError::from_invalid_option(format!(
            "a point has {coordinate_count} coordinates: expected three"
        ))
    })
}
