//! Skin and socket bindings, expressed as nodes that an engine can create.

use glam::{DAffine3, DMat3, DMat4, DQuat};

use crate::avatar::{Attachment, BoundMesh, DressError, SkinPlan, Socket, Wardrobe};
use crate::model::{Node, Skin, Transform};
use crate::{Model, WarningKind};

/// Two axes count as perpendicular if the cosine of their angle is at most this. It exceeds the
/// rounding error of the `f32` transforms in model files.
const SHEAR_TOLERANCE: f64 = 1e-6;

/// A model of the skeleton's bones, with the materials of all parts and the wardrobe's warnings.
pub fn create_skeleton_model(wardrobe: &Wardrobe) -> Model {
    Model { warnings: wardrobe.warnings().clone(), ..create_base_model(wardrobe) }
}

/// A model of one part, bound to the skeleton, with the warnings of that binding.
///
/// It starts with the nodes and materials of [`create_skeleton_model`], at the same indices. The
/// nodes after those are grafted bones, skinned meshes, and rigid meshes under their bones.
pub fn create_part_model(
    wardrobe: &Wardrobe,
    slot_index: usize,
    variant_index: usize,
) -> Result<Model, DressError> {
    let mut model = create_base_model(wardrobe);
    let bone_count = model.nodes.len();
    for BoundMesh { name, mesh, binding, .. } in wardrobe.bound(slot_index, variant_index)? {
        let mesh_node = match &binding.attachment {
            Attachment::Skin(plan) => add_skin(&mut model, bone_count, plan),
            Attachment::Socket(socket) => add_socket(&mut model, name, socket),
        };
        model.nodes.push(Node { name: name.clone(), mesh: Some(model.meshes.len()), ..mesh_node });
        model.meshes.push(mesh.clone());
        for warning in &binding.report.warnings {
            model.warnings.add(WarningKind::BadSkin, format!("{name}: {warning}"));
        }
    }
    Ok(model)
}

fn create_base_model(wardrobe: &Wardrobe) -> Model {
    let nodes = wardrobe.skeleton().bones().to_vec();
    Model { nodes, materials: wardrobe.materials().to_vec(), ..Model::default() }
}

/// Adds the grafted bones and the skin of `plan`, and returns the node for the mesh.
fn add_skin(model: &mut Model, bone_count: usize, plan: &SkinPlan) -> Node {
    let graft_offset = model.nodes.len() - bone_count;
    let get_node_index = |bone: u32| match bone as usize {
        bone if bone < bone_count => bone,
        grafted_bone => grafted_bone + graft_offset,
    };
    model.nodes.extend(plan.grafts.iter().map(|graft| Node {
        name: graft.name.clone(),
        parent: Some(get_node_index(graft.parent)),
        transform: graft.transform,
        ..Node::default()
    }));
    model.skins.push(Skin {
        joints: plan.joints.iter().map(|&bone| get_node_index(bone)).collect(),
        inverse_binds: plan.inverse_binds.clone(),
        ..Skin::default()
    });
    Node { skin: Some(model.skins.len() - 1), ..Node::default() }
}

/// Returns the node for the mesh. If the offset has shear, it first adds a parent for that node.
fn add_socket(model: &mut Model, mesh_name: &str, socket: &Socket) -> Node {
    let parent = socket.bone.map(|bone| bone as usize);
    let offset = DAffine3::from_mat4(DMat4::from_cols_array(&socket.offset));
    if !has_shear(offset.matrix3) {
        return Node { parent, transform: Transform::from_affine(offset), ..Node::default() };
    }
    let [outer_transform, inner_transform] = factor_sheared_matrix(offset);
    let name = format!("{mesh_name} shear");
    model.nodes.push(Node { name, parent, transform: outer_transform, ..Node::default() });
    Node { parent: Some(model.nodes.len() - 1), transform: inner_transform, ..Node::default() }
}

const AXIS_PAIRS: [(usize, usize); 3] = [(0, 1), (0, 2), (1, 2)];

fn has_shear(matrix: DMat3) -> bool {
    AXIS_PAIRS.iter().any(|&(first_axis, second_axis)| {
        let [a, b] = [first_axis, second_axis].map(|axis| matrix.col(axis).normalize_or_zero());
        a.dot(b).abs() > SHEAR_TOLERANCE
    })
}

/// Two transforms whose product is `matrix`: `U S` and `Vᵀ` of its singular value decomposition.
///
/// This is Hestenes' one-sided Jacobi method, which rotates pairs of columns until all are
/// perpendicular.
fn factor_sheared_matrix(matrix: DAffine3) -> [Transform; 2] {
    // Convergence is quadratic, so this many sweeps reach full precision.
    const SWEEP_COUNT: usize = 8;
    let mut v = DMat3::IDENTITY;
    for (first_axis, second_axis) in std::iter::repeat_n(AXIS_PAIRS, SWEEP_COUNT).flatten() {
        let [a, b] = [first_axis, second_axis].map(|axis| matrix.matrix3 * v.col(axis));
        let angle = 0.5 * f64::atan2(2.0 * a.dot(b), a.length_squared() - b.length_squared());
        let (sin, cos) = angle.sin_cos();
        let [a, b] = [v.col(first_axis), v.col(second_axis)];
        *v.col_mut(first_axis) = cos * a + sin * b;
        *v.col_mut(second_axis) = cos * b - sin * a;
    }
    let rotation = DQuat::from_mat3(&v.transpose()).normalize().into();
    let outer_transform = Transform::from_affine(matrix * DAffine3::from_mat3(v));
    [outer_transform, Transform { rotation, ..Transform::IDENTITY }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn product_of_the_factors_equals_the_sheared_matrix() {
        let mut rng = fastrand::Rng::with_seed(13);
        for case_index in 0..200 {
            let mut matrix = DAffine3::from_cols_array(&[(); 12].map(|()| rng.f64() * 4.0 - 2.0));
            if case_index % 10 == 0 {
                matrix.matrix3.z_axis = matrix.matrix3.x_axis;
            }
            assert!(has_shear(matrix.matrix3));
            let [outer_transform, inner_transform] =
                factor_sheared_matrix(matrix).map(Transform::to_affine);
            assert!((outer_transform * inner_transform).abs_diff_eq(matrix, 1e-9), "{matrix}");
            assert!(!has_shear(outer_transform.matrix3));
        }
    }
}
