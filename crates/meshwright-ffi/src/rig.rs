//! Reading an engine's own objects: names, transforms and bind poses, with no geometry.

use meshwright::host::rig::{RigNode, validate_rig};

use crate::convention::Trs;
use crate::pointer::{In, InString};
use crate::status::Result;

/// One of an engine's own objects: a bone, a mesh object, or an empty object.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RigNodeInfo {
    /// From the node's space to its parent's.
    pub transform: Trs,
    pub name: InString,
    /// For each joint of its skin, the index of a node of the same rig.
    pub joints: In<u32>,
    /// For each joint, 16 floats in column-major order.
    pub inverse_binds: In<f32>,
    pub morph_names: In<InString>,
    pub joint_count: u32,
    pub morph_count: u32,
    /// The index of an earlier node, or -1. List nodes in depth-first order.
    pub parent: i32,
    /// Whether it has a mesh. Each such node of a wardrobe's parts gets the next material index,
    /// which identifies your mesh in a bound part. A skeleton lists its skins without meshes.
    pub has_mesh: bool,
}

pub fn read_rig(rig: In<RigNodeInfo>, node_count: u32) -> Result<Vec<RigNode>> {
    let nodes = rig.read_slice("rig", node_count as usize)?;
    let nodes = nodes.iter().map(read_rig_node).collect::<Result<Vec<_>>>()?;
    validate_rig(&nodes)?;
    Ok(nodes)
}

fn read_rig_node(node: &RigNodeInfo) -> Result<RigNode> {
    // One more than the limit suffices for `validate_rig` to reject the node.
    let joint_count = node.joint_count.min(1 << 16) as usize;
    let joint_indices = node.joints.read_slice("joints", joint_count)?;
    let matrix_elements = node.inverse_binds.read_slice("inverse_binds", 16 * joint_count)?;
    let morph_names = node.morph_names.read_slice("morph_names", node.morph_count as usize)?;
    Ok(RigNode {
        name: node.name.read("name")?,
        parent: usize::try_from(node.parent).ok(),
        transform: node.transform.into(),
        joints: joint_indices
            .iter()
            .copied()
            .zip(matrix_elements.as_chunks().0.iter().copied())
            .collect(),
        morph_names: morph_names
            .iter()
            .map(|name| name.read("morph_names"))
            .collect::<Result<_>>()?,
        has_mesh: node.has_mesh,
    })
}
