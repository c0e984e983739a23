//! CSS colours, and conversion between sRGB and linear.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind};

/// An sRGB colour with opacity, each from 0 to 1. It parses from any CSS colour, and is
/// stored as `#rrggbb` or `#rrggbbaa`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Color(pub [f32; 4]);

impl Color {
    /// `#888888`, the colour of faces that have no material.
    pub const UNPAINTED: Self = Self([136.0 / 255.0, 136.0 / 255.0, 136.0 / 255.0, 1.0]);

    /// Linear red, green and blue, and the opacity.
    pub fn to_linear(self) -> [f32; 4] {
        let [red, green, blue, alpha] = self.0;
        [srgb_to_linear(red), srgb_to_linear(green), srgb_to_linear(blue), alpha]
    }
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(css: &str) -> Result<Self, Error> {
        match csscolorparser::parse(css).map(|color| color.clamp().to_array()) {
            Ok(channels) if channels.iter().all(|channel| channel.is_finite()) => {
                Ok(Self(channels))
            }
            _ => Err(Error::new(
                ErrorKind::InvalidOption,
                format!("`{css}` is not a CSS colour: expected a value such as #ff8800 or orange"),
            )),
        }
    }
}

impl TryFrom<String> for Color {
    type Error = Error;

    fn try_from(css: String) -> Result<Self, Error> {
        css.parse()
    }
}

impl From<Color> for String {
    fn from(Color(channels): Color) -> Self {
        csscolorparser::Color::from(channels).to_css_hex().to_string()
    }
}

/// Decodes one sRGB channel (IEC 61966-2-1).
pub fn srgb_to_linear(srgb_value: f32) -> f32 {
    if srgb_value <= 0.04045 {
        srgb_value / 12.92
    } else {
        ((srgb_value + 0.055) / 1.055).powf(2.4)
    }
}

/// Encodes one linear channel as sRGB.
pub fn linear_to_srgb(linear_value: f32) -> f32 {
    if linear_value <= 0.003_130_8 {
        linear_value * 12.92
    } else {
        1.055 * linear_value.powf(1.0 / 2.4) - 0.055
    }
}
