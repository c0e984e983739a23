//! Tracks the metadata of elements that an operation merges or removes.
//!
//! An operation collects an inventory first, keeps the metadata of each retained element, and
//! finally reports the entries that are missing.

use foldhash::HashSet;

use crate::model::{Attribution, Metadata};
use crate::{Model, WarningKind};

/// Returns the non-empty metadata of `model` and of every element that it uses.
pub fn collect_metadata(model: &Model) -> Vec<Metadata> {
    let mut is_mesh_used = vec![false; model.meshes.len()];
    model.nodes.iter().filter_map(|node| node.mesh).for_each(|mesh| is_mesh_used[mesh] = true);
    let used_meshes =
        model.meshes.iter().zip(&is_mesh_used).filter(|(_, is_mesh_used)| **is_mesh_used);
    let mesh_metadata = used_meshes.flat_map(|(mesh, _)| {
        mesh.primitives.iter().map(|primitive| &primitive.metadata).chain([&mesh.metadata])
    });
    let all_metadata = mesh_metadata
        .chain([&model.metadata, &model.scene_metadata])
        .chain(model.nodes.iter().map(|node| &node.metadata))
        .chain(model.materials.iter().map(|material| &material.metadata))
        .chain(model.skins.iter().map(|skin| &skin.metadata))
        .chain(model.clips.iter().map(|clip| &clip.metadata));
    all_metadata.filter(|metadata| !metadata.is_empty()).cloned().collect()
}

/// Handles the entries of `inventory` that `model` lacks: moves each XMP packet into
/// `model.attributions`, and counts the `extras` in one warning.
pub fn report_missing_metadata(inventory: Vec<Metadata>, model: &mut Model) {
    if inventory.is_empty() {
        return;
    }
    let retained_metadata = collect_metadata(model);
    let retained_extras: HashSet<_> =
        retained_metadata.iter().filter_map(|entry| entry.extras.as_ref()).collect();
    let attribution_metadata = model.attributions.iter().map(|attribution| &attribution.metadata);
    let mut retained_packets: HashSet<_> = retained_metadata
        .iter()
        .chain(attribution_metadata)
        .filter_map(|entry| entry.xmp.clone())
        .collect();
    let mut dropped_count = 0;
    for entry in inventory {
        dropped_count +=
            u64::from(entry.extras.is_some_and(|value| !retained_extras.contains(&value)));
        if let Some(packet) = entry.xmp.filter(|packet| retained_packets.insert(packet.clone())) {
            let metadata = Metadata { extras: None, xmp: Some(packet) };
            model.attributions.push(Attribution { metadata, ..Attribution::default() });
        }
    }
    if dropped_count > 0 {
        let message = "the `extras` of an element that was merged or removed were dropped";
        model.warnings.add_counted(WarningKind::Ignored, message, dropped_count, None);
    }
}

/// Returns the metadata fields that are equal in all `sources`.
pub fn intersect_metadata<'a>(sources: impl IntoIterator<Item = &'a Metadata>) -> Metadata {
    let mut sources = sources.into_iter();
    let first_metadata = sources.next().cloned().unwrap_or_default();
    sources.fold(first_metadata, |common_metadata, source| Metadata {
        extras: common_metadata.extras.filter(|extras| source.extras.as_ref() == Some(extras)),
        xmp: common_metadata.xmp.filter(|xmp| source.xmp.as_ref() == Some(xmp)),
    })
}
