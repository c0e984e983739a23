//! `KHR_node_visibility`, which a node's descendants inherit, unlike [`Node::is_hidden`].

use std::borrow::Cow;

use foldhash::HashMap;

use crate::Model;
use crate::gltf::VISIBILITY_EXTENSION;
use crate::gltf::schema::{Document, Visibility};
use crate::model::{Node, Property};

/// Clears `is_hidden` on each node that has a descendant with a visible mesh. The node's own mesh
/// moves to a new hidden child.
pub fn make_visibility_inheritable(model: &mut Cow<Model>) {
    if !model.nodes.iter().any(|node| node.is_hidden) {
        return;
    }
    let Model { nodes, clips, .. } = model.to_mut();
    let mut has_visible_mesh: Vec<bool> =
        nodes.iter().map(|node| node.visible_mesh().is_some()).collect();
    let mut new_mesh_nodes = HashMap::default();
    for index in (0..nodes.len()).rev() {
        if !has_visible_mesh[index] {
            continue;
        }
        let node = &mut nodes[index];
        if let Some(parent) = node.parent {
            has_visible_mesh[parent] = true;
        }
        if std::mem::take(&mut node.is_hidden) && node.mesh.is_some() {
            let child = Node {
                name: node.name.clone(),
                parent: Some(index),
                mesh: node.mesh.take(),
                skin: node.skin.take(),
                is_piece: true,
                is_hidden: true,
                ..Node::default()
            };
            new_mesh_nodes.insert(index, nodes.len());
            nodes.push(child);
        }
    }
    let channels = clips.iter_mut().flat_map(|clip| &mut clip.channels);
    for channel in channels.filter(|channel| channel.property == Property::MorphWeights) {
        channel.node = new_mesh_nodes.get(&channel.node).copied().unwrap_or(channel.node);
    }
}

pub fn describe_visibility(model: &Model, document: &mut Document) {
    for (_, output_node) in
        model.nodes.iter().zip(&mut document.nodes).filter(|(node, _)| node.is_hidden)
    {
        output_node.extensions.get_or_insert_default().visibility =
            Some(Visibility { visible: Some(false) });
    }
    if model.nodes.iter().any(|node| node.is_hidden) {
        document.extensions_used.push(VISIBILITY_EXTENSION.into());
    }
}
