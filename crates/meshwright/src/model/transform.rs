//! The transform of a node relative to its parent.

use glam::{DAffine3, DMat3, DQuat};
use serde::{Deserialize, Serialize};

/// Scale, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// The offset in the parent's space.
    pub translation: [f64; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f64; 4],
    /// The factor along each of the node's own axes.
    pub scale: [f64; 3],
}

impl Transform {
    /// The identity transform.
    pub const IDENTITY: Self = Self::from_translation([0.0; 3]);

    /// A pure translation.
    pub const fn from_translation(translation: [f64; 3]) -> Self {
        Self { translation, rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] }
    }

    pub(crate) fn to_affine(self) -> DAffine3 {
        let rotation = DQuat::from_array(self.rotation);
        DAffine3::from_scale_rotation_translation(
            self.scale.into(),
            rotation,
            self.translation.into(),
        )
    }
}

/// The cofactor matrix: the inverse transpose, which transforms normals, times the determinant. It
/// is also finite for a singular matrix.
#[inline]
pub(crate) fn compute_cofactors(DMat3 { x_axis: x, y_axis: y, z_axis: z }: DMat3) -> DMat3 {
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}
