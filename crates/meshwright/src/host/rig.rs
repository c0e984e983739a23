//! An engine's own objects, such as a Unity prefab, as input to a wardrobe.
//!
//! Binding needs only names, transforms and bind poses, so the engine's geometry is never read.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::convention::Convention;
use crate::model::{Influences, Material, Mesh, Morph, Node, Primitive, Skin, Topology, Transform};
use crate::{Error, ErrorKind, Model, Result};

/// A bone, a mesh object or an empty object, in the engine's convention.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RigNode {
    /// The name of the object.
    pub name: String,
    /// The index of an earlier node.
    pub parent: Option<usize>,
    /// From the node's space to its parent's.
    pub transform: Transform,
    /// For each joint of its skin, the node index and the column-major inverse bind matrix.
    pub joints: Vec<(u32, [f32; 16])>,
    /// The names of the morph targets of its mesh.
    pub morph_names: Vec<String>,
    /// Whether it has a mesh. A skeleton lists its skins without meshes.
    pub has_mesh: bool,
}

/// Converts `rig` to a model with placeholder geometry.
///
/// Each node with a mesh gets the next material index, which identifies the engine's mesh in a
/// bound part.
pub fn create_rig_model(rig: &[RigNode], convention: Convention) -> Result<Model> {
    validate_rig(rig)?;
    let mut model = Model::default();
    for RigNode { name, parent, transform, joints, morph_names, has_mesh } in rig {
        let transform = convention.convert_transform(*transform);
        let mut node = Node { name: name.clone(), parent: *parent, transform, ..Node::default() };
        if !joints.is_empty() {
            node.skin = has_mesh.then_some(model.skins.len());
            let inverse_binds = joints.iter().map(|&(_, matrix)| convention.convert_matrix(matrix));
            model.skins.push(Skin {
                name: name.clone(),
                joints: joints.iter().map(|&(joint, _)| joint as usize).collect(),
                inverse_binds: inverse_binds.collect(),
                ..Skin::default()
            });
        }
        if *has_mesh {
            node.mesh = Some(model.meshes.len());
            let material_index = model.materials.len();
            model.meshes.push(create_placeholder_mesh(
                joints.len() as u16,
                morph_names,
                material_index,
            ));
            model.materials.push(Material::default());
        }
        model.nodes.push(node);
    }
    Ok(model)
}

/// Checks the indices and the numbers in `rig`.
pub fn validate_rig(rig: &[RigNode]) -> Result<()> {
    for (node_index, node) in rig.iter().enumerate() {
        if let Some(cause) = find_node_error(node, node_index, rig.len()) {
            let message = format!("invalid rig node {node_index}, `{}`: {cause}", node.name);
            return Err(Error::new(ErrorKind::InvalidOption, message));
        }
    }
    Ok(())
}

fn find_node_error(node: &RigNode, node_index: usize, node_count: usize) -> Option<String> {
    let RigNode { parent, transform, joints, .. } = node;
    let is_finite = DVec3::from(transform.translation).is_finite()
        && DVec3::from(transform.scale).is_finite()
        && joints.iter().flat_map(|(_, matrix)| matrix).all(|element| element.is_finite());
    if let Some(parent) = parent.filter(|&parent| parent >= node_index) {
        Some(format!("`parent` is {parent}, but a node must come after its parent"))
    } else if joints.len() > u16::MAX.into() {
        Some(format!("`joints` has {} elements: expected at most 65,535", joints.len()))
    } else if let Some((joint, _)) = joints.iter().find(|(joint, _)| *joint as usize >= node_count)
    {
        Some(format!("joint index {joint} is out of range: the rig has {node_count} nodes"))
    } else if !is_finite {
        Some("`transform` or an inverse bind matrix is not finite".into())
    } else if !DQuat::from_array(transform.rotation).is_normalized() {
        Some(format!(
            "`transform.rotation` is {:?}: expected a unit quaternion",
            transform.rotation
        ))
    } else {
        None
    }
}

/// One point weighted to each joint, so that binding treats every joint as used.
fn create_placeholder_mesh(
    joint_count: u16,
    morph_names: &[String],
    material_index: usize,
) -> Mesh {
    let point_indices = 0..joint_count.max(1);
    let influences = (joint_count > 0).then(|| Influences {
        joints: point_indices.clone().map(|joint| [joint, 0, 0, 0]).collect(),
        weights: vec![[1.0, 0.0, 0.0, 0.0]; point_indices.len()].into(),
    });
    let primitive = Primitive {
        topology: Topology::Points,
        material: Some(material_index),
        positions: vec![[0.0; 3]; point_indices.len()].into(),
        indices: point_indices.map(u32::from).collect(),
        influences: influences.into_iter().collect(),
        targets: vec![Default::default(); morph_names.len()],
        ..Primitive::default()
    };
    let morphs = morph_names.iter().map(|name| Morph { name: name.clone(), weight: 0.0 });
    Mesh { primitives: vec![primitive], morphs: morphs.collect(), ..Mesh::default() }
}
