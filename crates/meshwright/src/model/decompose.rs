//! Decomposition of a matrix into scale, rotation and translation.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::Transform;

impl Transform {
    /// Decomposes `matrix`, discarding its shear. Axes may have zero length.
    pub(crate) fn from_affine(matrix: DAffine3) -> Self {
        let columns = [0, 1, 2].map(|axis| matrix.matrix3.col(axis));
        let mut scale = columns.map(DVec3::length);
        if matrix.matrix3.determinant() < 0.0 {
            scale[0] = -scale[0];
        }
        let directions =
            [0, 1, 2].map(|axis| (columns[axis] * scale[axis].signum()).try_normalize());
        // Build a right-handed orthonormal basis, starting from the first non-zero axis.
        let first_axis = directions.iter().position(Option::is_some).unwrap_or(0);
        let (second_axis, third_axis) = ((first_axis + 1) % 3, (first_axis + 2) % 3);
        let mut axes = [directions[first_axis].unwrap_or(DVec3::X); 3];
        axes[second_axis] = (directions[second_axis]
            .or(directions[third_axis].map(|direction| direction.cross(axes[first_axis]))))
        .and_then(|direction| direction.reject_from_normalized(axes[first_axis]).try_normalize())
        .unwrap_or_else(|| axes[first_axis].any_orthonormal_vector());
        axes[third_axis] = axes[first_axis].cross(axes[second_axis]);
        let rotation = DQuat::from_mat3(&DMat3::from_cols(axes[0], axes[1], axes[2]));
        Self {
            translation: matrix.translation.into(),
            rotation: rotation.normalize().into(),
            scale,
        }
    }
}
