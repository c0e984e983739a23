//! The load settings of a request, and the appearance of a model on the stage.

use serde::{Deserialize, Serialize};

use crate::{Color, Error, ErrorKind, Loader, Result, UpAxis};

/// The effect of a successful request on the models of earlier requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub enum Mode {
    /// Keeps them, except one with the same id.
    #[default]
    Add,
    /// Removes them.
    Replace,
}

/// How a request loads, places and colours its model. In JSON, an omitted field has its default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Settings {
    /// Whether the model is added to earlier models or replaces them.
    pub mode: Mode,
    /// See [`Loader::scale`].
    pub scale: f64,
    /// See [`Loader::offset`].
    pub offset: [f64; 3],
    /// See [`Loader::up`].
    #[serde(with = "UpAxisDef")]
    #[cfg_attr(feature = "typescript", tsify(type = "'y' | 'z'"))]
    pub up: UpAxis,
    /// See [`Loader::recenter`].
    pub recenter: bool,
    /// The label of an [`Encoding`](crate::Encoding), such as `gbk`. `None` means UTF-8.
    pub encoding: Option<String>,
    /// The model's initial [`Look::color`].
    #[serde(with = "css_color")]
    #[cfg_attr(feature = "typescript", tsify(type = "string | null"))]
    pub color: Option<Color>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: Mode::Add,
            scale: 1.0,
            offset: [0.0; 3],
            up: UpAxis::Y,
            recenter: false,
            encoding: None,
            color: None,
        }
    }
}

impl Settings {
    /// Creates a loader with these settings, or returns an error if they are invalid.
    ///
    /// The loader ignores `color`. [`Look`] applies it, so that the file's materials can be restored.
    pub fn loader(&self) -> Result<Loader> {
        let encoding = self.encoding.as_deref().map(str::parse).transpose()?;
        let loader = Loader::new().scale(self.scale).offset(self.offset).up(self.up);
        loader.placement.validate()?;
        Ok(loader.recenter(self.recenter).encoding(encoding.unwrap_or_default()))
    }
}

/// The properties of a model on the stage that can change without reloading it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Look {
    /// Replaces every base colour, as [`Model::recolor`](crate::Model::recolor) does. `None` uses the
    /// file's materials. In JSON it is a CSS colour or `null`.
    #[serde(with = "css_color")]
    #[cfg_attr(feature = "typescript", tsify(type = "string | null"))]
    pub color: Option<Color>,
    /// A hidden model keeps its memory, and cannot be picked.
    pub visible: bool,
    /// The model's world-space translation from its loaded position.
    pub shift: [f64; 3],
    /// The model's display name, initially its id.
    pub label: String,
}

impl Look {
    pub(super) fn new(id: &str, color: Option<Color>) -> Self {
        Self { color, visible: true, shift: [0.0; 3], label: redact_source(id) }
    }
}

/// Removes the credentials from a `source` URL, for display. A path is returned unchanged.
pub fn redact_source(source: &str) -> String {
    if source.contains(":/") { crate::redact::redact_url(source) } else { source.to_owned() }
}

/// Parses a CSS colour. An empty string yields `None`.
pub fn parse_color(css_text: &str) -> Result<Option<Color>> {
    Some(css_text.trim()).filter(|css_text| !css_text.is_empty()).map(str::parse).transpose()
}

pub(super) fn create_option_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOption, message)
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "UpAxis", rename_all = "snake_case")]
enum UpAxisDef {
    Y,
    Z,
}

mod css_color {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::Color;

    pub fn serialize<S: Serializer>(
        color: &Option<Color>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        color.serialize(serializer)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(
        deserializer: D,
    ) -> Result<Option<Color>, D::Error> {
        let css_text = Option::<String>::deserialize(deserializer)?.unwrap_or_default();
        super::parse_color(&css_text).map_err(serde::de::Error::custom)
    }
}
