//! `wardrobe.json`: the settings of a wardrobe that cannot be derived from names.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::Outfit;
use super::json::{self, Fields, StringList};
use crate::error::dress::{DocumentKind, DressError, InvalidInput};

/// The description of a wardrobe. Every field is optional. Paths are relative to the manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The files of parts, in addition to those that `parts` refers to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The file that supplies the skeleton, if that is not the first file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skeleton: Option<String>,
    /// Files that supply additional clips.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clips: Vec<String>,
    /// A pattern for the names of mesh nodes, such as `{variant}_{slot}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub names: Option<String>,
    /// A pattern for the names of files that are one part each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_names: Option<String>,
    /// Parts with an explicit slot and variant.
    pub parts: Vec<PartEntry>,
    /// The default variant of each slot, or `None` for an empty slot.
    pub defaults: BTreeMap<String, Option<String>>,
    /// Maps a bone name in parts and clips to the name of a bone of the skeleton.
    pub aliases: BTreeMap<String, String>,
    /// For a `slot` or a `slot=variant`, the slots that are not drawn while it is worn.
    pub hides: BTreeMap<String, Vec<String>>,
    /// Outfits by name.
    pub outfits: BTreeMap<String, Outfit>,
}

/// One part in a [`Manifest`].
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PartEntry {
    /// The name of the part's slot.
    pub slot: String,
    /// The part's name within the slot.
    pub variant: String,
    /// The file that contains the part. If it is `None`, all files of parts are searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The part's mesh nodes, or their ancestors. If it is empty, the part is all of `file`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
    /// The bone to attach the part to as a rigid prop, overriding its skin or parent in its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub socket: Option<String>,
    /// The offset in metres along the socket's axes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translation: Option<[f64; 3]>,
    /// Euler angles in degrees about the socket's X, Y and Z axes, in that order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<[f64; 3]>,
    /// The scale in metres per unit of the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<f64>,
}

impl Manifest {
    /// Parses a manifest, in UTF-8 or, with a byte order mark, UTF-16.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, DressError> {
        const FIELD_NAMES: [&str; 10] = [
            "files",
            "skeleton",
            "clips",
            "names",
            "file_names",
            "parts",
            "defaults",
            "aliases",
            "hides",
            "outfits",
        ];
        let mut fields = Fields::parse(json.as_ref(), DocumentKind::Manifest, &FIELD_NAMES)?;
        let parts =
            fields.take_field::<Vec<Value>>("parts")?.into_iter().map(PartEntry::from_value);
        let hides = fields.take_field::<BTreeMap<String, StringList>>("hides")?.into_iter();
        let outfits = fields.take_field::<BTreeMap<String, Value>>("outfits")?.into_iter();
        let outfits = outfits.map(|(name, value)| Ok((name, Outfit::from_value(value)?)));
        Ok(Self {
            files: fields.take_list("files")?.into_iter().map(json::normalize_path).collect(),
            skeleton: fields.take_field::<Option<String>>("skeleton")?.map(json::normalize_path),
            clips: fields.take_list("clips")?.into_iter().map(json::normalize_path).collect(),
            names: fields.take_field("names")?,
            file_names: fields.take_field("file_names")?,
            parts: parts.collect::<Result<_, _>>()?,
            defaults: fields.take_field("defaults")?,
            aliases: fields.take_field("aliases")?,
            hides: hides.map(|(rule, slots)| (rule, slots.into())).collect(),
            outfits: outfits.collect::<Result<_, DressError>>()?,
        })
    }

    /// Serializes the manifest as JSON that every later release can read.
    pub fn to_json(&self) -> String {
        json::serialize_document(self)
    }

    /// All paths in the manifest, for a host to fetch. A path may be repeated.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.list_part_files().chain(&self.skeleton).chain(&self.clips)
    }

    /// All paths in the manifest, for rewriting them when it is moved.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let entry_paths = self.parts.iter_mut().filter_map(|part| part.file.as_mut());
        self.files.iter_mut().chain(entry_paths).chain(&mut self.skeleton).chain(&mut self.clips)
    }

    pub(super) fn list_part_files(&self) -> impl Iterator<Item = &String> {
        self.files.iter().chain(self.parts.iter().filter_map(|part| part.file.as_ref()))
    }
}

impl PartEntry {
    /// An entry for all of `file` as a rigid prop: a variant of the slot `@bone`, named after the file.
    pub fn prop(file: &str, bone: &str) -> Self {
        Self {
            slot: format!("@{bone}"),
            variant: crate::files::get_file_stem(file).to_owned(),
            file: Some(file.to_owned()),
            socket: Some(bone.to_owned()),
            ..Self::default()
        }
    }

    fn from_value(value: Value) -> Result<Self, DressError> {
        const FIELD_NAMES: [&str; 8] =
            ["slot", "variant", "file", "nodes", "socket", "translation", "rotation", "scale"];
        let json = value.to_string();
        let mut fields = Fields::new(value, DocumentKind::Part, &FIELD_NAMES)?;
        let part = Self {
            slot: fields.take_field("slot")?,
            variant: fields.take_field("variant")?,
            file: fields.take_field::<Option<String>>("file")?.map(json::normalize_path),
            nodes: fields.take_list("nodes")?,
            socket: fields.take_field("socket")?,
            translation: fields.take_field("translation")?,
            rotation: fields.take_field("rotation")?,
            scale: fields.take_field("scale")?,
        };
        let has_transform = part.translation.or(part.rotation).is_some() || part.scale.is_some();
        let error = if part.slot.trim().is_empty() || part.variant.trim().is_empty() {
            InvalidInput::UnnamedPart { json }
        } else if has_transform && part.socket.is_none() {
            InvalidInput::TransformWithoutSocket { json }
        } else if part.scale.is_some_and(|scale| scale <= 0.0) {
            InvalidInput::NonPositiveScale { json }
        } else {
            return Ok(part);
        };
        Err(error.into())
    }
}
