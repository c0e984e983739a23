//! The options of a load.

use meshwright::host::hint::format_settings_hint;
use meshwright::stage::Settings;
use meshwright::{Color, Loader, Normals, UpAxis};
use serde::Deserialize;
use tsify::{Ts, Tsify};

use crate::error::{Result, WasmError};
use crate::json;

/// The options that the core applies. An omitted one has its default.
// `Settings` is not deserialized here, because its CSS colour parser would add 20 KB to the gzipped
// `obj` build. The `stage` build parses `color` instead.
#[derive(Default, Deserialize, Tsify)]
#[serde(default)]
#[tsify(missing_as_null)]
pub struct LoaderOptions {
    scale: Option<f64>,
    offset: Option<[f64; 3]>,
    #[tsify(type = "'y' | 'z'")]
    up: Option<String>,
    recenter: Option<bool>,
    encoding: Option<String>,
    /// sRGB and opacity, from 0 to 1.
    color: Option<[f32; 4]>,
    #[tsify(type = "'file' | 'always' | 'flat' | 'smooth'")]
    normals: Option<String>,
    /// The `obj` build ignores it.
    tangents: Option<bool>,
}

pub fn create_loader(options: &Ts<LoaderOptions>) -> Result<Loader> {
    let options = json::from_js_properties(options)?;
    let up_axis = match options.up.as_deref() {
        None | Some("y") => UpAxis::Y,
        Some("z") => UpAxis::Z,
        Some(value) => return Err(create_choice_error("up", value, "`y` or `z`")),
    };
    let normal_mode = match options.normals.as_deref() {
        None | Some("file") => Normals::File,
        Some("always") => Normals::Always,
        Some("flat") => Normals::Flat,
        Some("smooth") => Normals::Smooth,
        Some(value) => {
            let expected_values = "`file`, `always`, `flat` or `smooth`";
            return Err(create_choice_error("normals", value, expected_values));
        }
    };
    let settings = Settings {
        scale: options.scale.unwrap_or(1.0),
        offset: options.offset.unwrap_or_default(),
        up: up_axis,
        recenter: options.recenter.unwrap_or_default(),
        encoding: options.encoding,
        ..Settings::default()
    };
    let mut loader =
        settings.loader()?.normals(normal_mode).format_hints_with(format_settings_hint);
    if let Some(color) = options.color {
        loader = loader.color(Color(color));
    }
    #[cfg(feature = "extended")]
    let loader = loader.tangents(options.tangents.unwrap_or_default());
    Ok(loader)
}

fn create_choice_error(option_name: &str, value: &str, expected_values: &str) -> WasmError {
    WasmError::from_invalid_option(format!(
        "invalid `{option_name}` \"{value}\": expected {expected_values}"
    ))
}
