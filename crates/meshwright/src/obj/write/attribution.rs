//! Authorship and licence statements as OBJ comments.

use std::sync::Arc;

use foldhash::HashSet;
use serde_json::Value;

use super::text::format_comment;
use crate::Model;
use crate::model::Metadata;

/// The attributions of `model` and its distinct XMP packets, as comment lines.
pub fn format_comments(model: &Model) -> String {
    let mut comments = String::new();
    for attribution in &model.attributions {
        comments += &format_comment("Copyright", &attribution.copyright);
        let labeled_documents =
            [("Attribution", &attribution.metadata.extras), ("VRM meta", &attribution.vrm_meta)];
        for (label, document) in labeled_documents {
            comments.extend(document.as_deref().map(|document| format_json(label, document)));
        }
    }
    let attribution_metadata = model.attributions.iter().map(|attribution| &attribution.metadata);
    let xmp_packets = attribution_metadata
        .chain(iterate_metadata(model))
        .filter_map(|metadata| metadata.xmp.as_ref());
    let mut written_packets = HashSet::default();
    for packet in xmp_packets.filter(|packet| written_packets.insert(Arc::as_ptr(packet))) {
        comments += &format_json("XMP", packet);
    }
    comments
}

/// The metadata of `model` and of each of its elements.
pub fn iterate_metadata(model: &Model) -> impl Iterator<Item = &Metadata> {
    let primitives = model.meshes.iter().flat_map(|mesh| &mesh.primitives);
    [&model.metadata, &model.scene_metadata]
        .into_iter()
        .chain(model.nodes.iter().map(|node| &node.metadata))
        .chain(model.meshes.iter().map(|mesh| &mesh.metadata))
        .chain(primitives.map(|primitive| &primitive.metadata))
        .chain(model.materials.iter().map(|material| &material.metadata))
        .chain(model.skins.iter().map(|skin| &skin.metadata))
        .chain(model.clips.iter().map(|clip| &clip.metadata))
}

/// An object gets one comment for each member.
fn format_json(label: &str, document: &Value) -> String {
    let Value::Object(members) = document else {
        return format_comment(label, &document.to_string());
    };
    let lines = members.iter().map(|(key, value)| match value {
        Value::String(text) => format!("{key}: {text}"),
        _ => format!("{key}: {value}"),
    });
    lines.map(|line| format_comment(label, &line)).collect()
}
