//! A JSON file that lists several outfits.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::{Outfit, json};
use crate::error::dress::{DocumentKind, DressError, InvalidInput};

/// One entry of a list of outfits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListedOutfit {
    /// The entry's name, which may be any text. It is empty if the entry has none.
    pub name: String,
    /// The outfit, or the error in this entry. Other entries are not affected.
    pub outfit: Result<Outfit, DressError>,
}

impl ListedOutfit {
    /// Reads the file at `path`, and parses it as [`from_json`](Self::from_json) does.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Self>, DressError> {
        json::load_file(path.as_ref(), Self::from_json)
    }

    /// Parses `{"outfits": ...}`, whose value is an array of outfits that may each have a `name`,
    /// or an object of outfits by name, as in a manifest. The array may also be the whole document.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Vec<Self>, DressError> {
        let mut document = json::parse_document(json.as_ref(), DocumentKind::OutfitList)?;
        let parse_entry = |(name, value)| Self { name, outfit: Outfit::from_value(value) };
        let split_name = |mut value: Value| match json::remove_field(&mut value, "name") {
            None | Some(Value::Null) => (String::new(), value),
            Some(Value::String(name)) => (name, value),
            Some(name) => (name.to_string(), value),
        };
        match (json::remove_field(&mut document, "outfits"), document) {
            (Some(Value::Array(entries)), _) | (_, Value::Array(entries))
                if !entries.is_empty() =>
            {
                Ok(entries.into_iter().map(split_name).map(parse_entry).collect())
            }
            (Some(Value::Object(entries)), _) if !entries.is_empty() => {
                Ok(entries.into_iter().map(parse_entry).collect())
            }
            _ => Err(InvalidInput::NoOutfits.into()),
        }
    }

    /// Serializes named outfits as JSON that every later release can read.
    pub fn to_json<'a>(outfits: impl IntoIterator<Item = (&'a str, &'a Outfit)>) -> String {
        #[derive(Serialize)]
        struct NamedOutfit<'a> {
            name: &'a str,
            #[serde(flatten)]
            outfit: &'a Outfit,
        }
        #[derive(Serialize)]
        struct OutfitList<'a> {
            outfits: Vec<NamedOutfit<'a>>,
        }
        let outfits = outfits.into_iter().map(|(name, outfit)| NamedOutfit { name, outfit });
        json::serialize_document(&OutfitList { outfits: outfits.collect() })
    }
}
