//! Merges the skins and rigid attachments of several meshes into one skin.

use foldhash::HashMap;
use glam::{DAffine3, DVec3};

use crate::geometry::affine::{
    are_nearly_equal, choose_floating_origin, invert_matrix, narrow_matrix, widen_matrix,
};
use crate::geometry::primitive::{mark_weighted_joints, reverse_winding, transform_primitive};
use crate::model::inventory::intersect_metadata;
use crate::model::{Mesh, Node, Property, Skin};
use crate::{Error, ErrorKind, Model, Result};

pub struct MergedSkin {
    /// `None` if all meshes are static.
    pub skin: Option<Skin>,
    /// For each mesh, the new index of each of its joints. A rigid mesh has one.
    pub joint_remaps: Vec<Vec<u16>>,
    /// The point that the vertices are relative to.
    pub origin: DVec3,
}

/// Transforms `meshes`, which belong to `mesh_nodes`, into one space, and builds their common skin.
/// Nodes for additional bind poses are appended to `nodes`.
pub fn merge_skins(
    model: &Model,
    mesh_nodes: &[usize],
    meshes: &mut [Mesh],
    nodes: &mut Vec<Node>,
) -> Result<MergedSkin> {
    let world_transforms = model.compute_world_transforms();
    let animated_ancestors = find_animated_ancestors(model);
    let mut merged_skin = MergedSkin {
        skin: None,
        joint_remaps: vec![Vec::new(); meshes.len()],
        origin: DVec3::ZERO,
    };
    let is_animated =
        |&node: &usize| model.nodes[node].skin.is_some() || animated_ancestors[node].1;
    let is_static = !mesh_nodes.iter().any(is_animated);
    if is_static {
        merged_skin.origin = choose_floating_origin(
            mesh_nodes.iter().map(|&node| world_transforms[node].translation),
        );
    }

    let mut skin_builder = SkinBuilder {
        nodes,
        joint_nodes: Vec::new(),
        inverse_binds: Vec::new(),
        joints_by_node: HashMap::default(),
    };
    // Skinned meshes come first, so that their space needs no conversion.
    let mut mesh_order: Vec<usize> = (0..meshes.len()).collect();
    mesh_order.sort_by_key(|&mesh_index| model.nodes[mesh_nodes[mesh_index]].skin.is_none());
    for mesh_index in mesh_order {
        let (node, mesh) = (mesh_nodes[mesh_index], &mut meshes[mesh_index]);
        let skin = model.nodes[node].skin.map(|skin| &model.skins[skin]);
        let joint_bindings: Vec<Option<(usize, DAffine3)>> = match skin {
            Some(skin) => {
                let is_weighted = mark_weighted_joints(mesh, skin.joints.len());
                let get_binding =
                    |joint: usize| (skin.joints[joint], widen_matrix(&skin.inverse_binds[joint]));
                (0..is_weighted.len())
                    .map(|joint| is_weighted[joint].then(|| get_binding(joint)))
                    .collect()
            }
            None if is_static => Vec::new(),
            None => {
                let (ancestor, _, offset) = animated_ancestors[node];
                vec![Some((ancestor, offset))]
            }
        };
        let default_transform = match skin {
            Some(_) => DAffine3::IDENTITY,
            None => DAffine3::from_translation(-merged_skin.origin) * world_transforms[node],
        };
        let mesh_transform = joint_bindings.iter().flatten().find_map(|&(joint, inverse_bind)| {
            skin_builder.find_mesh_transform(joint, inverse_bind)
        });
        let is_usable = |matrix: &DAffine3| is_static || matrix.matrix3.determinant().is_normal();
        let mesh_transform = Some(mesh_transform.unwrap_or(default_transform))
            .filter(is_usable)
            .unwrap_or(DAffine3::IDENTITY);
        for primitive in &mut mesh.primitives {
            if !are_nearly_equal(mesh_transform, DAffine3::IDENTITY) {
                transform_primitive(primitive, mesh_transform);
            }
            if skin.is_none() {
                primitive.influences.clear();
                // Renderers reverse the winding under a mirrored node, but not under a mirrored
                // joint.
                if world_transforms[node].matrix3.determinant() < 0.0 {
                    reverse_winding(primitive);
                }
            }
        }
        let inverse_transform = invert_matrix(mesh_transform);
        let joint_remap = joint_bindings.into_iter().map(|binding| {
            binding.map_or(Ok(0), |(node, inverse_bind)| {
                skin_builder.add_joint(node, inverse_bind * inverse_transform)
            })
        });
        merged_skin.joint_remaps[mesh_index] = joint_remap.collect::<Result<_>>()?;
    }

    if !is_static {
        let inverse_binds = skin_builder.inverse_binds.into_iter().map(narrow_matrix).collect();
        merged_skin.skin = Some(Skin {
            name: String::new(),
            joints: skin_builder.joint_nodes,
            inverse_binds,
            metadata: intersect_metadata(
                mesh_nodes
                    .iter()
                    .filter_map(|&node| Some(&model.skins[model.nodes[node].skin?].metadata)),
            ),
        });
    }
    Ok(merged_skin)
}

/// Returns, for each node: the nearest node among itself and its ancestors that is a joint, is
/// animated or is a root; whether that node is a joint or animated; and the transform into its
/// space.
fn find_animated_ancestors(model: &Model) -> Vec<(usize, bool, DAffine3)> {
    let mut is_animated = vec![false; model.nodes.len()];
    let channels = model.clips.iter().flat_map(|clip| &clip.channels);
    let animated_nodes = channels
        .filter(|channel| channel.property != Property::MorphWeights)
        .map(|channel| channel.node);
    let joints = model.skins.iter().flat_map(|skin| skin.joints.iter().copied());
    animated_nodes.chain(joints).for_each(|node| is_animated[node] = true);
    let mut animated_ancestors: Vec<(usize, bool, DAffine3)> = Vec::new();
    for (index, node) in model.nodes.iter().enumerate() {
        let parent = node.parent.filter(|_| !is_animated[index]);
        animated_ancestors.push(match parent.map(|parent| animated_ancestors[parent]) {
            Some((ancestor, is_animated, offset)) => {
                (ancestor, is_animated, offset * node.transform.to_affine())
            }
            None => (index, is_animated[index], DAffine3::IDENTITY),
        });
    }
    animated_ancestors
}

struct SkinBuilder<'a> {
    nodes: &'a mut Vec<Node>,
    joint_nodes: Vec<usize>,
    inverse_binds: Vec<DAffine3>,
    /// The joints that are bound to each node.
    joints_by_node: HashMap<usize, Vec<u16>>,
}

impl SkinBuilder<'_> {
    /// Returns the transform that lets a mesh with `inverse_bind` share the existing joint of
    /// `node`.
    fn find_mesh_transform(&self, node: usize, inverse_bind: DAffine3) -> Option<DAffine3> {
        let &joint = self.joints_by_node.get(&node)?.first()?;
        Some(invert_matrix(self.inverse_binds[usize::from(joint)]) * inverse_bind)
    }

    fn add_joint(&mut self, node: usize, inverse_bind: DAffine3) -> Result<u16> {
        let existing_joints = self.joints_by_node.entry(node).or_default();
        let has_equal_bind =
            |&&joint: &&u16| are_nearly_equal(self.inverse_binds[usize::from(joint)], inverse_bind);
        if let Some(&joint) = existing_joints.iter().find(has_equal_bind) {
            return Ok(joint);
        }
        let joint = u16::try_from(self.joint_nodes.len()).map_err(|_| {
            Error::new(ErrorKind::TooLarge, "the merged skin needs more than 65,536 joints")
        })?;
        // A skin may list a node only once, so another bind pose gets a child with an identity
        // transform.
        self.joint_nodes.push(if existing_joints.is_empty() {
            node
        } else {
            let name = format!("{}.bind{}", self.nodes[node].name, existing_joints.len());
            self.nodes.push(Node { name, parent: Some(node), ..Node::default() });
            self.nodes.len() - 1
        });
        self.inverse_binds.push(inverse_bind);
        existing_joints.push(joint);
        Ok(joint)
    }
}

/// Adds a common root if the first skin's joints have different roots, which glTF forbids.
pub fn add_common_root(model: &mut Model) {
    let mut root_by_node: Vec<usize> = Vec::new();
    for (index, node) in model.nodes.iter().enumerate() {
        root_by_node.push(node.parent.map_or(index, |parent| root_by_node[parent]));
    }
    let Some(skin) = model.skins.first() else { return };
    if skin.joints.iter().all(|&joint| root_by_node[joint] == root_by_node[skin.joints[0]]) {
        return;
    }
    model.insert_root(Node { name: "rig".into(), ..Node::default() }, |node| node.skin.is_none());
}
