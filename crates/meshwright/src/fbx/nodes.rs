//! The node hierarchy, with visibility and levels of detail.

use super::layers::LayerStack;
use super::omissions::report_omission;
use super::transforms::compute_rest_transform;
use super::{Reader, find_bool};
use crate::Result;
use crate::model::{Node, Transform};

/// The state that a node's children inherit.
#[derive(Clone, Copy, Default)]
struct InheritedState<'a> {
    is_invisible: bool,
    /// Whether the node is in a level of an LOD group other than the first.
    is_lower_lod: bool,
    /// The first level, if the node is an LOD group.
    first_lod: Option<&'a ufbx::Node>,
}

impl<'a> Reader<'a> {
    /// Adds all nodes to the model, and returns those whose meshes are to be read, by `typed_id`.
    pub(super) fn read_nodes(&mut self) -> Result<Vec<&'a ufbx::Node>> {
        let scene = self.scene;
        let empty_layer_stack = LayerStack::new(scene, Vec::new(), &mut self.budget)?;
        let (mut mesh_nodes, mut lower_lod_count) = (Vec::new(), 0);
        let mut traversal_stack = vec![(&*scene.root_node, InheritedState::default())];
        while let Some((node, mut inherited_state)) = traversal_stack.pop() {
            let parent = node.parent.as_deref();
            // A scale helper is a child that ufbx generates, and has its parent's attributes.
            let attribute_owner = parent.filter(|_| node.is_scale_helper).unwrap_or(node);
            if !node.is_scale_helper {
                let is_lower_lod_root = inherited_state
                    .first_lod
                    .is_some_and(|first_lod_node| !std::ptr::eq(first_lod_node, node));
                lower_lod_count += usize::from(is_lower_lod_root);
                inherited_state = InheritedState {
                    is_invisible: !get_local_visibility(node)
                        || (inherited_state.is_invisible && inherits_visibility(scene, node)),
                    is_lower_lod: inherited_state.is_lower_lod || is_lower_lod_root,
                    first_lod: find_first_lod(node),
                };
            }
            traversal_stack
                .extend(node.children.iter().rev().map(|child| (&**child, inherited_state)));

            let transform = compute_rest_transform(&empty_layer_stack, node)?;
            if node.is_root && transform == Transform::IDENTITY {
                continue;
            }
            let has_mesh = node.mesh.is_some() && !inherited_state.is_lower_lod;
            mesh_nodes.extend(has_mesh.then_some(node));
            let parent_index = parent.and_then(|parent| self.get_node_index(parent));
            let model_node = Node {
                name: self.decode_name(&node.element)?,
                parent: parent_index,
                transform,
                is_piece: node.is_scale_helper && has_mesh && parent_index.is_some(),
                is_hidden: has_mesh && (inherited_state.is_invisible || !is_shown(attribute_owner)),
                metadata: match node.is_scale_helper {
                    true => Default::default(),
                    false => self.read_node_properties(node)?,
                },
                ..Node::default()
            };
            self.node_indices[node.element.typed_id as usize] = Some(self.model.nodes.len());
            self.model.nodes.push(model_node);
        }
        let subject = "levels of detail after an LOD group's first";
        report_omission(subject, lower_lod_count, &mut self.model.warnings);
        mesh_nodes.sort_by_key(|node| node.element.typed_id);
        Ok(mesh_nodes)
    }
}

/// The saved `Visibility` of `node`. Any value but 0 is visible.
///
/// `ufbx::Node::visible` is also false for a fraction, and for a node that has a visibility curve
/// but no such property, as old 3ds Max writes: ufbx then creates a property with no value, and
/// reads its integer field, which is 0.
pub fn get_local_visibility(node: &ufbx::Node) -> bool {
    find_bool(&node.element, "Visibility").unwrap_or(true)
}

/// Blender hides each object separately, regardless of `Visibility Inheritance`.
fn inherits_visibility(scene: &ufbx::Scene, node: &ufbx::Node) -> bool {
    !is_from_blender(scene) && find_bool(&node.element, "Visibility Inheritance").unwrap_or(true)
}

/// `Show` is a second visibility flag, which children do not inherit.
fn is_shown(node: &ufbx::Node) -> bool {
    find_bool(&node.element, "Show").unwrap_or(true)
}

pub fn is_from_blender(scene: &ufbx::Scene) -> bool {
    matches!(scene.metadata.exporter, ufbx::Exporter::BlenderAscii | ufbx::Exporter::BlenderBinary)
}

/// If `node` is an LOD group, its first child in the order of connections, which orders the levels.
fn find_first_lod(node: &ufbx::Node) -> Option<&ufbx::Node> {
    let attribute_node = node.scale_helper.as_deref().unwrap_or(node);
    attribute_node
        .all_attribs
        .iter()
        .find(|element| element.type_ == ufbx::ElementType::LodGroup)?;
    let connections =
        attribute_node.element.connections_dst.iter().chain(&node.element.connections_dst);
    (connections.filter(|connection| connection.dst_prop.is_empty()))
        .filter_map(|connection| ufbx::as_node(&connection.src))
        .find(|child| !child.is_scale_helper)
}
