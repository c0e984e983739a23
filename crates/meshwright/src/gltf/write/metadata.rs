//! `extras`, XMP packets and attribution.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use crate::Model;
use crate::gltf::attribution::{ATTRIBUTIONS_KEY, AttributionRecord, summarize_attributions};
use crate::gltf::schema::{Document, XmpReference};
use crate::gltf::{PIECE_KEY, TARGET_NAMES_KEY, XMP_EXTENSION};
use crate::model::Metadata;

/// Adds the metadata of `model` to `document`, whose elements have the same indices.
pub fn describe_metadata(model: &Model, document: &mut Document) {
    let mut packets = XmpPackets::default();
    let attribution_summary = summarize_attributions(&model.attributions);
    let serialize_records =
        || json!(model.attributions.iter().map(AttributionRecord::from).collect::<Vec<_>>());
    let needs_records =
        !model.attributions.is_empty() && model.attributions != [attribution_summary.clone()];
    let asset = &mut document.asset;
    asset.extras = create_extras(
        &attribution_summary.metadata,
        needs_records.then(|| (ATTRIBUTIONS_KEY, serialize_records())),
    );
    asset.extensions.xmp = packets.insert(&attribution_summary.metadata);
    asset.copyright =
        json!(Some(attribution_summary.copyright).filter(|copyright| !copyright.is_empty()));
    document.extras = create_extras(&model.metadata, None);
    // glTF has no reference to a packet at the top level, so the model's packet is only listed.
    packets.insert(&model.metadata);
    document.scenes[0].extras = create_extras(&model.scene_metadata, None);
    document.scenes[0].extensions.xmp = packets.insert(&model.scene_metadata);

    for (node, output_node) in model.nodes.iter().zip(&mut document.nodes) {
        output_node.extras =
            create_extras(&node.metadata, node.is_piece.then_some((PIECE_KEY, true.into())));
        if let Some(xmp_reference) = packets.insert(&node.metadata) {
            output_node.extensions.get_or_insert_default().xmp = Some(xmp_reference);
        }
    }
    for (mesh, output_mesh) in model.meshes.iter().zip(&mut document.meshes) {
        let target_names: Vec<&str> = mesh.morphs.iter().map(|morph| morph.name.as_str()).collect();
        let has_target_names = target_names.iter().any(|name| !name.is_empty());
        output_mesh.extras = create_extras(
            &mesh.metadata,
            has_target_names.then(|| (TARGET_NAMES_KEY, json!(target_names))),
        );
        output_mesh.extensions.xmp = packets.insert(&mesh.metadata);
        for (primitive, output_primitive) in mesh.primitives.iter().zip(&mut output_mesh.primitives)
        {
            output_primitive.extras = create_extras(&primitive.metadata, None);
            packets.insert(&primitive.metadata);
        }
    }
    for (material, output_material) in model.materials.iter().zip(&mut document.materials) {
        output_material.extras = create_extras(&material.metadata, None);
        let xmp_reference = packets.insert(&material.metadata);
        output_material.extensions.extend(
            xmp_reference.map(|xmp_reference| (XMP_EXTENSION.into(), json!(xmp_reference))),
        );
    }
    for (skin, output_skin) in model.skins.iter().zip(&mut document.skins) {
        output_skin.extras = create_extras(&skin.metadata, None);
        packets.insert(&skin.metadata);
    }
    for (clip, output_clip) in model.clips.iter().zip(&mut document.animations) {
        output_clip.extras = create_extras(&clip.metadata, None);
        output_clip.extensions.xmp = packets.insert(&clip.metadata);
    }
    if !packets.values.is_empty() {
        document.extensions.insert(XMP_EXTENSION.into(), json!({ "packets": packets.values }));
        document.extensions_used.push(XMP_EXTENSION.into());
    }
}

/// The `extras` of `metadata` with `reserved_property` added. If they are not an object, they then
/// move to the property `value`.
fn create_extras(metadata: &Metadata, reserved_property: Option<(&str, Value)>) -> Value {
    let extras = metadata.extras.as_deref().cloned();
    let Some((key, value)) = reserved_property else { return extras.unwrap_or_default() };
    let mut properties = match extras {
        Some(Value::Object(properties)) => properties,
        non_object => Map::from_iter(non_object.map(|value| ("value".to_owned(), value))),
    };
    properties.insert(key.to_owned(), value);
    properties.into()
}

/// The distinct XMP packets of a model.
#[derive(Default)]
struct XmpPackets {
    values: Vec<Value>,
    index_by_address: HashMap<*const Value, usize>,
}

impl XmpPackets {
    fn insert(&mut self, metadata: &Metadata) -> Option<XmpReference> {
        let value = metadata.xmp.as_ref()?;
        let packet = *self.index_by_address.entry(Arc::as_ptr(value)).or_insert_with(|| {
            self.values.push(Value::clone(value));
            self.values.len() - 1
        });
        Some(XmpReference { packet })
    }
}
