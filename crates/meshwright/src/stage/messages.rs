//! The four messages that pages send to a Unity WebGL model loader, mapped to stage calls.

use serde_json::{Map, Value};

use super::settings::create_option_error;
use super::{Event, Mode, RequestId, Settings, Stage, Staged, parse_color};
use crate::Result;
use crate::text::format_excerpt;

impl<C: Staged> Stage<C> {
    /// Handles `SetLoadObjModelGlobalParam`, `SetLoadObjModelColor`, `LoadObjModel` or
    /// `ClearObjModel`, and returns the request if the message created one.
    ///
    /// An invalid message changes nothing. It also emits [`Event::Failed`], since pages get no result.
    pub fn send(&mut self, method: &str, argument: &str) -> Result<Option<RequestId>> {
        self.handle_message(method, argument).map_err(|mut error| {
            error.message = format!("{}: {}", format_excerpt(method.as_bytes()), error.message);
            let id = MessageFields::parse(argument)
                .and_then(|fields| fields.get_string("id"))
                .unwrap_or(None);
            self.events.push(Event::Failed { request: None, id, message: error.to_string() });
            error
        })
    }

    fn handle_message(&mut self, method: &str, argument: &str) -> Result<Option<RequestId>> {
        match method {
            "SetLoadObjModelGlobalParam" => {
                let fields = MessageFields::parse(argument)?;
                let [offset_x, offset_y, offset_z] =
                    ["offsetX", "offsetY", "offsetZ"].map(|name| fields.get_number(name, 0.0));
                self.set_settings(Settings {
                    mode: if fields.get_bool("addMode", true)? { Mode::Add } else { Mode::Replace },
                    scale: fields.get_number("scale", 1.0)?,
                    offset: [offset_x?, offset_y?, offset_z?],
                    color: parse_color(&fields.get_string("htmlColor")?.unwrap_or_default())?,
                    ..self.settings.clone()
                })?;
            }
            "SetLoadObjModelColor" => self.set_load_color(parse_color(argument)?),
            "LoadObjModel" => {
                let fields = MessageFields::parse(argument)?;
                let url = fields.get_string("url")?.unwrap_or_default();
                let url = Some(url.trim()).filter(|url| !url.is_empty());
                let url = url.ok_or_else(|| {
                    create_option_error("`argument` has no `url`: expected a non-empty string")
                })?;
                let id = fields.get_string("id")?;
                return Ok(Some(self.request(id.as_deref().unwrap_or(url), url)));
            }
            "ClearObjModel" => self.clear(),
            _ => {
                return Err(create_option_error(
                    "unknown `method`: no such message; expected SetLoadObjModelGlobalParam, \
                     SetLoadObjModelColor, LoadObjModel or ClearObjModel",
                ));
            }
        }
        Ok(None)
    }
}

/// A message's JSON object. Pages fill it from forms and databases, so a number may be a string,
/// and an id may be a number.
struct MessageFields(Map<String, Value>);

impl MessageFields {
    fn parse(json: &str) -> Result<Self> {
        // The error for a `Map` would quote a JSON string, which may be a URL with credentials.
        match serde_json::from_str(json) {
            Ok(Value::Object(fields)) => Ok(Self(fields)),
            Ok(_) => Err(create_option_error("`argument` is not a JSON object")),
            Err(error) => {
                Err(create_option_error(format!("`argument` is not a JSON object: {error}")))
            }
        }
    }

    fn get_string(&self, field_name: &str) -> Result<Option<String>> {
        self.get_field(field_name, "a string", None, |value| match value {
            Value::Null => Some(None),
            Value::String(text) => Some(Some(text.clone()).filter(|text| !text.is_empty())),
            Value::Number(number) => Some(Some(number.to_string())),
            _ => None,
        })
    }

    /// Rejects `null`, because `JSON.stringify` writes NaN as `null`.
    fn get_number(&self, field_name: &str, default_value: f64) -> Result<f64> {
        let convert_value =
            |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        self.get_field(field_name, "a number", default_value, convert_value)
    }

    fn get_bool(&self, field_name: &str, default_value: bool) -> Result<bool> {
        let convert_value =
            |value: &Value| value.as_bool().or_else(|| value.as_str()?.parse().ok());
        self.get_field(field_name, "true or false", default_value, convert_value)
    }

    fn get_field<T>(
        &self,
        field_name: &str,
        expected_type: &str,
        default_value: T,
        convert_value: fn(&Value) -> Option<T>,
    ) -> Result<T> {
        let Some(value) = self.0.get(field_name) else { return Ok(default_value) };
        convert_value(value).ok_or_else(|| {
            // A container may hold a URL with credentials.
            let actual_value = match value {
                Value::Array(_) => "an array".into(),
                Value::Object(_) => "an object".into(),
                _ => format_excerpt(value.to_string().as_bytes()),
            };
            create_option_error(format!(
                "`{field_name}` must be {expected_type}, not {actual_value}"
            ))
        })
    }
}
