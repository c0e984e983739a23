//! The representation of [`Attribution`] in a glTF `asset`.
//!
//! `asset` holds one copyright, one `extras` and one XMP packet, and none for VRM's `meta`.
//! A model that needs more also lists every attribution under [`ATTRIBUTIONS_KEY`] in `extras`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Attribution, Metadata};

pub const ATTRIBUTIONS_KEY: &str = "meshwrightAttributions";

/// One element of the list under [`ATTRIBUTIONS_KEY`].
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AttributionRecord {
    #[serde(skip_serializing_if = "String::is_empty")]
    copyright: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    extras: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    xmp: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    vrm_meta: Option<Value>,
}

impl From<&Attribution> for AttributionRecord {
    fn from(Attribution { copyright, metadata, vrm_meta }: &Attribution) -> Self {
        let [extras, xmp, vrm_meta] =
            [&metadata.extras, &metadata.xmp, vrm_meta].map(|value| value.as_deref().cloned());
        Self { copyright: copyright.clone(), extras, xmp, vrm_meta }
    }
}

impl From<AttributionRecord> for Attribution {
    fn from(AttributionRecord { copyright, extras, xmp, vrm_meta }: AttributionRecord) -> Self {
        let [extras, xmp, vrm_meta] = [extras, xmp, vrm_meta].map(|value| value.map(Arc::new));
        Self { copyright, metadata: Metadata { extras, xmp }, vrm_meta }
    }
}

/// The values of the standard properties of `asset` for `attributions`: the distinct copyrights,
/// and the first `extras` and XMP packet.
pub fn summarize_attributions(attributions: &[Attribution]) -> Attribution {
    let copyrights = attributions.iter().map(|attribution| attribution.copyright.as_str());
    let copyrights: indexmap::IndexSet<_, foldhash::fast::RandomState> =
        copyrights.filter(|copyright| !copyright.is_empty()).collect();
    let iter_metadata = || attributions.iter().map(|attribution| &attribution.metadata);
    Attribution {
        copyright: Vec::from_iter(copyrights).join("; "),
        metadata: Metadata {
            extras: iter_metadata().find_map(|metadata| metadata.extras.clone()),
            xmp: iter_metadata().find_map(|metadata| metadata.xmp.clone()),
        },
        vrm_meta: None,
    }
}
