//! Conversions to an engine's coordinate and texture conventions.

use serde::{Deserialize, Serialize};

use crate::Normals;
use crate::model::{Topology, Transform, UvTransform};

/// How an engine's conventions differ from those of [`Model`](crate::Model), which are glTF's.
///
/// Each `convert_*` method is its own inverse, so it converts in both directions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Convention {
    /// The engine is left-handed: X is negated, and triangle winding is reversed.
    pub mirror_x: bool,
    /// Texture coordinates and pixel rows start at the bottom of an image.
    pub flip_v: bool,
    /// The engine needs normals on all triangles, and tangents wherever there is a normal map.
    pub needs_normals_and_tangents: bool,
}

impl Convention {
    /// The value for [`Loader::normals`](crate::Loader::normals).
    pub fn get_normal_mode(self) -> Normals {
        if self.needs_normals_and_tangents { Normals::Always } else { Normals::File }
    }

    /// Generates the tangents that the engine needs and `model` lacks.
    #[cfg(feature = "tangents")]
    pub fn add_tangents(self, mut model: crate::Model) -> crate::Model {
        if self.needs_normals_and_tangents {
            model.generate_needed_tangents();
        }
        model
    }

    /// Whether the second and third index of each element of `topology` are swapped.
    pub fn reverses_winding(self, topology: Topology) -> bool {
        self.mirror_x && topology == Topology::Triangles
    }

    /// Converts a position or direction in double precision.
    pub fn convert_point(self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        // Adding zero replaces -0 with 0.
        [x * f64::from(self.get_x_sign()) + 0.0, y, z]
    }

    /// Converts a vertex position, normal or morph offset.
    #[inline]
    pub fn convert_vector(self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        [x * self.get_x_sign(), y, z]
    }

    /// Converts a tangent, whose `w` is the sign of the bitangent.
    #[inline]
    pub fn convert_tangent(self, [x, y, z, w]: [f32; 4]) -> [f32; 4] {
        // Mirroring negates the cross product, which negating `w` compensates for.
        [x * self.get_x_sign(), y, z, w * self.get_x_sign()]
    }

    /// Converts a texture coordinate.
    #[inline]
    pub fn convert_uv(self, [u, v]: [f32; 2]) -> [f32; 2] {
        [u, if self.flip_v { 1.0 - v } else { v }]
    }

    /// Converts the scale and offset of a texture transform, ignoring its rotation.
    pub fn convert_uv_transform(self, mut transform: UvTransform) -> UvTransform {
        if self.flip_v {
            transform.offset[1] = 1.0 - transform.scale[1] - transform.offset[1];
        }
        transform
    }

    /// Converts the row order of an image.
    #[cfg(feature = "images")]
    pub fn convert_pixels(self, mut pixels: crate::model::Pixels) -> crate::model::Pixels {
        if self.flip_v {
            pixels.rgba.reverse();
            pixels.rgba.chunks_mut(pixels.width.max(1) as usize).for_each(<[_]>::reverse);
        }
        pixels
    }

    /// Converts a column-major matrix.
    pub fn convert_matrix(self, mut matrix: [f32; 16]) -> [f32; 16] {
        // The first row and the first column, except the element that they share.
        for index in [1, 2, 3, 4, 8, 12] {
            matrix[index] *= self.get_x_sign();
        }
        matrix
    }

    /// Converts a node's transform.
    pub fn convert_transform(self, transform: Transform) -> Transform {
        let [x, y, z, w] = transform.rotation;
        Transform {
            translation: self.convert_point(transform.translation),
            rotation: if self.mirror_x { [x, 0.0 - y, 0.0 - z, w] } else { [x, y, z, w] },
            scale: transform.scale,
        }
    }

    #[inline]
    fn get_x_sign(self) -> f32 {
        if self.mirror_x { -1.0 } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use glam::{DMat4, DVec3, Mat4};

    use super::*;

    #[test]
    fn converted_transform_and_matrix_map_converted_points_consistently() {
        let convention = Convention { mirror_x: true, ..Convention::default() };
        let transform = Transform {
            translation: [1.0, 2.0, 3.0],
            rotation: [0.36, 0.0, 0.48, 0.8],
            scale: [2.0, 3.0, 4.0],
        };
        let point = DVec3::new(0.5, -1.5, 2.5);
        let expected_point =
            convention.convert_point(transform.to_affine().transform_point3(point).into());

        let converted_point = DVec3::from(convention.convert_point(point.into()));
        let affine = convention.convert_transform(transform).to_affine();
        assert!(affine.transform_point3(converted_point).abs_diff_eq(expected_point.into(), 1e-12));

        let matrix = DMat4::from(transform.to_affine()).as_mat4().to_cols_array();
        let matrix = Mat4::from_cols_array(&convention.convert_matrix(matrix)).as_dmat4();
        assert!(matrix.transform_point3(converted_point).abs_diff_eq(expected_point.into(), 1e-5));
    }
}
