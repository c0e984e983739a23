//! `extras`, XMP packets and attribution.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::Reader;
use crate::WarningKind;
use crate::gltf::XMP_EXTENSION;
use crate::gltf::attribution::{ATTRIBUTIONS_KEY, AttributionRecord, summarize_attributions};
use crate::gltf::schema::{Document, XmpReference};
use crate::model::{Attribution, Metadata};

/// The extensions of VRM 1 and VRM 0, which have a `meta` property.
pub const VRM_EXTENSIONS: [&str; 2] = ["VRMC_vrm", "VRM"];

/// The file's XMP packets, each with whether an element of the model refers to it.
pub struct XmpPackets(Vec<(Arc<Value>, bool)>);

impl XmpPackets {
    pub fn from_document(document: &Document) -> Self {
        let packets =
            document.extensions.get(XMP_EXTENSION).and_then(|xmp| xmp["packets"].as_array());
        Self(
            packets.into_iter().flatten().map(|packet| (Arc::new(packet.clone()), false)).collect(),
        )
    }
}

impl Reader<'_> {
    /// An element's metadata. `reserved_key` is a property of `extras` that has its own field in
    /// the model.
    pub(super) fn read_metadata(
        &mut self,
        extras: &Value,
        reserved_key: Option<&str>,
        xmp: Option<XmpReference>,
    ) -> Metadata {
        let mut extras = extras.clone();
        if let (Some(properties), Some(key)) = (extras.as_object_mut(), reserved_key) {
            properties.remove(key);
        }
        let xmp = xmp.and_then(|XmpReference { packet }| {
            let Some((packet, is_used)) = self.xmp_packets.0.get_mut(packet) else {
                let message = "a reference to an XMP packet that does not exist was omitted";
                self.warnings.add(WarningKind::Ignored, message);
                return None;
            };
            *is_used = true;
            Some(packet.clone())
        });
        Metadata { xmp, ..Metadata::from_extras(extras) }
    }

    /// Call this last: it includes the XMP packets of images and of elements that were omitted.
    pub(super) fn read_attributions(&mut self) -> Vec<Attribution> {
        let Document { asset, extensions, .. } = self.document;
        let records = Vec::<AttributionRecord>::deserialize(&asset.extras[ATTRIBUTIONS_KEY]).ok();
        let reserved_key = records.as_ref().map(|_| ATTRIBUTIONS_KEY);
        let mut attributions: Vec<Attribution> =
            records.into_iter().flatten().map(Into::into).collect();
        let asset_attribution = Attribution {
            copyright: asset.copyright.as_str().unwrap_or_default().to_owned(),
            metadata: self.read_metadata(&asset.extras, reserved_key, asset.extensions.xmp),
            vrm_meta: VRM_EXTENSIONS.iter().find_map(|&name| read_vrm_meta(extensions.get(name)?)),
        };
        if asset_attribution != summarize_attributions(&attributions) {
            attributions.push(asset_attribution);
        }
        let unused_packets = self.xmp_packets.0.iter().filter(|(_, is_used)| !is_used);
        attributions.extend(unused_packets.map(|(packet, _)| Attribution {
            metadata: Metadata { extras: None, xmp: Some(packet.clone()) },
            ..Attribution::default()
        }));
        attributions
    }

    /// Adds a warning for the `extras` of elements that have no counterpart in a model.
    pub(super) fn warn_of_dropped_extras(&mut self) {
        let document = self.document;
        let iter_animations = || document.animations.iter();
        macro_rules! count_with_extras {
            ($elements:expr) => {
                $elements.filter(|element| element.extras.0).count()
            };
        }
        let extras_counts = [
            ("accessors", count_with_extras!(document.accessors.iter())),
            ("buffers", count_with_extras!(document.buffers.iter())),
            ("buffer views", count_with_extras!(document.buffer_views.iter())),
            ("images", count_with_extras!(document.images.iter())),
            ("samplers", count_with_extras!(document.samplers.iter())),
            ("textures", count_with_extras!(document.textures.iter())),
            (
                "`pbrMetallicRoughness`",
                count_with_extras!(
                    document.materials.iter().map(|material| &material.pbr_metallic_roughness)
                ),
            ),
            (
                "animation channels",
                count_with_extras!(iter_animations().flat_map(|animation| &animation.channels)),
            ),
            (
                "animation samplers",
                count_with_extras!(iter_animations().flat_map(|animation| &animation.samplers)),
            ),
        ];
        for (element_kind, extras_count) in
            extras_counts.into_iter().filter(|&(_, extras_count)| extras_count > 0)
        {
            let message = format!("the `extras` of {element_kind} were omitted");
            self.warnings.add_counted(WarningKind::Ignored, &message, extras_count as u64, None);
        }
    }
}

fn read_vrm_meta(extension: &Value) -> Option<Arc<Value>> {
    let mut meta = extension["meta"].as_object()?.clone();
    // These are indices of the thumbnail, which are invalid in another file.
    meta.retain(|key, _| !matches!(key.as_str(), "texture" | "thumbnailImage"));
    Some(Arc::new(meta.into()))
}
