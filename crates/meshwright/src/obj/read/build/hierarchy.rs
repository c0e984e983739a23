//! The node hierarchy: objects, their groups, and the pieces of either.

use foldhash::HashMap;
use glam::DVec3;

use super::pieces::Piece;
use crate::model::{Mesh, Node, Transform};
use crate::obj::read::group_table::{GroupTable, NameId, Part};
use crate::task::memory;
use crate::{Encoding, Model};

/// Adds the nodes of `pieces`, and for each piece an empty mesh with capacity for its primitives.
pub(super) fn build_node_hierarchy(
    model: &mut Model,
    group_table: &GroupTable,
    pieces: &[Piece],
    encoding: Encoding,
) {
    let Model { nodes, meshes, warnings, .. } = model;
    let mut add_node = |name: NameId, parent: Option<usize>, nodes: &mut Vec<Node>| {
        let name = encoding.decode_or_warn(group_table.get_name(name), warnings);
        nodes.push(Node { name, parent, ..Node::default() });
        nodes.len() - 1
    };
    let mut object_nodes: HashMap<NameId, usize> = HashMap::default();
    memory::reserve_capacity(nodes, pieces.len(), 0);
    memory::reserve_capacity(meshes, pieces.len(), 0);
    for pieces in pieces.chunk_by(|a, b| a.part_index == b.part_index) {
        let Part { object, group } = group_table.parts.values[pieces[0].part_index as usize];
        let object_node = (!object.is_empty() || group.is_empty())
            .then(|| *object_nodes.entry(object).or_insert_with(|| add_node(object, None, nodes)));
        let part_node = object_node
            .filter(|_| group.is_empty())
            .unwrap_or_else(|| add_node(group, object_node, nodes));
        for piece in pieces {
            let name = nodes[part_node].name.clone();
            let node = if pieces.len() == 1 {
                part_node
            } else {
                nodes.push(Node {
                    name: name.clone(),
                    parent: Some(part_node),
                    is_piece: true,
                    ..Node::default()
                });
                nodes.len() - 1
            };
            nodes[node].mesh = Some(meshes.len());
            nodes[node].transform = Transform::from_translation(piece.origin.into());
            let primitives = Vec::with_capacity(piece.primitive_range.len());
            meshes.push(Mesh { name, primitives, ..Mesh::default() });
        }
    }
    convert_to_local_translations(nodes);
}

/// Converts the world-space translations of `nodes` to parent-relative ones.
fn convert_to_local_translations(nodes: &mut [Node]) {
    let mut origins: Vec<DVec3> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let parent_origin = node.parent.map_or(DVec3::ZERO, |parent| origins[parent]);
        let origin =
            if node.mesh.is_some() { node.transform.translation.into() } else { parent_origin };
        node.transform.translation = (origin - parent_origin).into();
        origins.push(origin);
    }
}
