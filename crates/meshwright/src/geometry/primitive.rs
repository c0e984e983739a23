//! Transforms and queries of a mesh's vertex data.

use glam::{DAffine3, Vec3};

use super::affine::{compute_mean_scale, compute_normal_matrix};
use crate::model::{Buffer, Mesh, MorphTarget, Primitive, Topology};

/// Returns, for each joint of a skin, whether any vertex of `mesh` has a non-zero weight for it.
pub fn mark_weighted_joints(mesh: &Mesh, joint_count: usize) -> Vec<bool> {
    // Zero weights index one extra entry, which avoids a branch.
    let mut is_weighted = vec![false; joint_count + 1];
    for influence_set in mesh.primitives.iter().flat_map(|primitive| &primitive.influences) {
        for (&joint, &weight) in
            influence_set.joints.as_flattened().iter().zip(influence_set.weights.as_flattened())
        {
            let joint = if weight == 0.0 { usize::MAX } else { joint.into() };
            is_weighted[joint.min(joint_count)] = true;
        }
    }
    is_weighted.pop();
    is_weighted
}

/// Reverses the winding of each triangle.
pub fn reverse_winding(primitive: &mut Primitive) {
    if primitive.topology == Topology::Triangles {
        let triangles = primitive.indices.as_chunks().0.iter();
        primitive.indices = triangles.flat_map(|&[a, b, c]| [a, c, b]).collect();
    }
}

/// Transforms the vertices and morph targets of `primitive` by `matrix`, keeping its winding.
pub fn transform_primitive(primitive: &mut Primitive, matrix: DAffine3) {
    let (linear_transform, translation) = (matrix.matrix3.as_mat3(), matrix.translation.as_vec3());
    let normal_transform =
        compute_normal_matrix((matrix.matrix3 / compute_mean_scale(matrix)).as_mat3());
    let tangent_transform = linear_transform / compute_mean_scale(matrix) as f32;
    fn map_vectors(
        vectors: &[[f32; 3]],
        transform_vector: impl Fn(Vec3) -> Vec3,
    ) -> Buffer<[f32; 3]> {
        vectors.iter().map(|&vector| transform_vector(vector.into()).to_array()).collect()
    }

    primitive.positions =
        map_vectors(&primitive.positions, |position| linear_transform * position + translation);
    primitive.normals =
        map_vectors(&primitive.normals, |normal| (normal_transform * normal).normalize_or(Vec3::Y));
    let handedness = linear_transform.determinant().signum();
    let tangents = primitive.tangents.iter().map(|&[x, y, z, w]| {
        (tangent_transform * Vec3::new(x, y, z))
            .normalize_or(Vec3::X)
            .extend(w * handedness)
            .to_array()
    });
    primitive.tangents = tangents.collect();
    for MorphTarget { positions, normals, tangents } in &mut primitive.targets {
        *positions = positions.map_linear(|delta| (linear_transform * Vec3::from(delta)).into());
        *normals = normals.map_linear(|delta| (normal_transform * Vec3::from(delta)).into());
        *tangents = tangents.map_linear(|delta| (tangent_transform * Vec3::from(delta)).into());
    }
}
