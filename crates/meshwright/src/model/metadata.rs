//! Application data and attribution, which are carried from input to output without interpretation.

use std::sync::Arc;

use serde_json::Value;

/// The data that an application has attached to one element of a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// glTF `extras`, or an object of FBX user properties.
    pub extras: Option<Arc<Value>>,
    /// The element's `KHR_xmp_json_ld` packet.
    pub xmp: Option<Arc<Value>>,
}

impl Metadata {
    /// Metadata with only `extras`. `null` and `{}` produce empty metadata.
    pub fn from_extras(extras: Value) -> Self {
        let is_empty = extras.is_null() || extras.as_object().is_some_and(|map| map.is_empty());
        Self { extras: (!is_empty).then(|| Arc::new(extras)), xmp: None }
    }

    /// Whether there are neither `extras` nor an XMP packet.
    pub fn is_empty(&self) -> bool {
        self.extras.is_none() && self.xmp.is_none()
    }
}

/// The authorship and licence statements of one source file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attribution {
    /// glTF `asset.copyright`; empty if the file has none.
    pub copyright: String,
    /// The `extras` and XMP packet of glTF `asset`. Sketchfab stores author and licence here.
    pub metadata: Metadata,
    /// The `meta` object of a VRM 0 or VRM 1 file.
    pub vrm_meta: Option<Arc<Value>>,
}
