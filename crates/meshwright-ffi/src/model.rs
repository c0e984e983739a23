//! A model's nodes, primitives and skins.

use meshwright::host::convention::Convention;
use meshwright::host::view::ModelView;
use meshwright::model as core;

use crate::convention::Trs;
use crate::handles::{Handle, HandleType};
use crate::platform::ModelBuffers;
use crate::pointer::{BorrowedString, Out};
use crate::status::{Status, get_element, guard_call};

/// The object behind a model handle.
pub struct HostModel {
    pub view: ModelView,
    pub buffers: ModelBuffers,
    pub convention: Convention,
}

impl HandleType for HostModel {
    const TYPE_NAME: &str = "model";
}

/// Encodes `None` as -1.
pub fn to_signed_index(index: Option<usize>) -> i32 {
    index.map_or(-1, |index| index as i32)
}

/// The element counts and the diagnostics of a model.
#[repr(C)]
pub struct ModelInfo {
    pub node_count: u32,
    pub primitive_count: u32,
    pub material_count: u32,
    pub image_count: u32,
    /// The largest distance of a vertex from its position in the file, in metres.
    pub max_error: f64,
    /// The warnings about repaired or omitted content, one per line.
    pub warnings: BorrowedString,
}

/// A node of the scene graph. Nodes may share primitives.
#[repr(C)]
pub struct NodeInfo {
    /// From the node's space to its parent's. Subtract your origin before converting it to floats.
    pub transform: Trs,
    pub name: BorrowedString,
    /// The index of an earlier node, or -1.
    pub parent: i32,
    pub first_primitive: u32,
    pub primitive_count: u32,
    /// If it is not 0, the primitives are skinned, and the node's transform does not apply to them.
    pub joint_count: u32,
}

/// The primitive topology. The value is the number of indices per element.
#[repr(i32)]
pub enum Topology {
    Points = 1,
    Lines = 2,
    Triangles = 3,
}

/// One draw call.
#[repr(C)]
pub struct PrimitiveInfo {
    pub topology: Topology,
    pub vertex_count: u32,
    pub index_count: u32,
    pub material: u32,
    pub uv_set_count: u32,
    /// The number of sets of four joints and weights.
    pub joint_set_count: u32,
    pub morph_count: u32,
    pub has_normals: bool,
    pub has_tangents: bool,
    pub has_colors: bool,
}

/// A morph target.
#[repr(C)]
pub struct MorphInfo {
    pub name: BorrowedString,
    pub weight: f32,
}

/// Gets the element counts and the warnings of a model.
#[unsafe(no_mangle)]
pub extern "C" fn mw_model_info(model: Handle, info: Out<ModelInfo>) -> Status {
    guard_call(|| {
        let view = &model.get::<HostModel>()?.view;
        info.write_with(|| {
            Ok(ModelInfo {
                node_count: view.nodes.len() as u32,
                primitive_count: view.primitives.len() as u32,
                material_count: view.materials.len() as u32,
                image_count: view.image_count as u32,
                max_error: view.max_error,
                warnings: BorrowedString::new(&view.warnings),
            })
        })
    })
}

/// Describes a node.
#[unsafe(no_mangle)]
pub extern "C" fn mw_model_node(model: Handle, node: u32, info: Out<NodeInfo>) -> Status {
    guard_call(|| {
        let HostModel { view, convention, .. } = &*model.get()?;
        let node = get_element(&view.nodes, node, "node")?;
        info.write_with(|| {
            Ok(NodeInfo {
                transform: convention.convert_transform(node.transform).into(),
                name: BorrowedString::new(&node.name),
                parent: to_signed_index(node.parent),
                first_primitive: node.primitives.start as u32,
                primitive_count: node.primitives.len() as u32,
                joint_count: node
                    .skin
                    .map_or(0, |skin_index| view.skins[skin_index].joints.len() as u32),
            })
        })
    })
}

/// Writes the node index of each joint of a node's skin, and each joint's inverse bind matrix as 16
/// floats in column-major order. `capacity` counts joints.
#[unsafe(no_mangle)]
pub extern "C" fn mw_model_skin(
    model: Handle,
    node: u32,
    joints: Out<u32>,
    inverse_binds: Out<f32>,
    capacity: u32,
) -> Status {
    guard_call(|| {
        let HostModel { view, convention, .. } = &*model.get()?;
        let Some(skin_index) = get_element(&view.nodes, node, "node")?.skin else { return Ok(()) };
        let skin = &view.skins[skin_index];
        let [joint_buffer_size, matrix_buffer_size] = [size_of::<u32>(), size_of::<[f32; 16]>()]
            .map(|element_size| element_size.saturating_mul(capacity as usize));
        let mut matrix_writer =
            inverse_binds.into_writer(matrix_buffer_size, 0, skin.inverse_binds.len())?;
        let mut joint_writer = joints.into_writer(joint_buffer_size, 0, skin.joints.len())?;
        joint_writer.write(skin.joints.iter().map(|&joint| joint as u32));
        matrix_writer
            .write(skin.inverse_binds.iter().map(|&matrix| convention.convert_matrix(matrix)));
        Ok(())
    })
}

/// Describes a primitive.
#[unsafe(no_mangle)]
pub extern "C" fn mw_model_primitive(
    model: Handle,
    primitive: u32,
    info: Out<PrimitiveInfo>,
) -> Status {
    guard_call(|| {
        let view = &model.get::<HostModel>()?.view;
        let primitive = get_element(&view.primitives, primitive, "primitive")?;
        info.write_with(|| {
            Ok(PrimitiveInfo {
                topology: match primitive.topology {
                    core::Topology::Points => Topology::Points,
                    core::Topology::Lines => Topology::Lines,
                    core::Topology::Triangles => Topology::Triangles,
                },
                vertex_count: primitive.vertex_count as u32,
                index_count: primitive.index_count as u32,
                material: primitive.material as u32,
                uv_set_count: primitive.uv_set_count as u32,
                joint_set_count: primitive.joint_set_count as u32,
                morph_count: primitive.morphs.len() as u32,
                has_normals: primitive.has_normals,
                has_tangents: primitive.has_tangents,
                has_colors: primitive.has_colors,
            })
        })
    })
}

/// Gets the name and the default weight of one of a primitive's morph targets.
#[unsafe(no_mangle)]
pub extern "C" fn mw_model_morph(
    model: Handle,
    primitive: u32,
    morph: u32,
    info: Out<MorphInfo>,
) -> Status {
    guard_call(|| {
        let view = &model.get::<HostModel>()?.view;
        let primitive = get_element(&view.primitives, primitive, "primitive")?;
        let core::Morph { name, weight } =
            get_element(&view.morphs[primitive.morphs.clone()], morph, "morph")?;
        info.write_with(|| Ok(MorphInfo { name: BorrowedString::new(name), weight: *weight }))
    })
}
