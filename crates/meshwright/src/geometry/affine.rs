//! Conversions, comparisons and guarded inverses of affine matrices.

use glam::{DAffine3, DMat4, DVec3, Mat3, Mat4};

use super::ORIGIN_STEP;

/// Converts a column-major `f32` matrix to `f64`.
pub fn widen_matrix(matrix: &[f32; 16]) -> DAffine3 {
    DAffine3::from_mat4(Mat4::from_cols_array(matrix).as_dmat4())
}

/// Converts `matrix` to a column-major `f32` matrix.
pub fn narrow_matrix(matrix: DAffine3) -> [f32; 16] {
    DMat4::from(matrix).as_mat4().to_cols_array()
}

/// Returns the inverse of `matrix` or, if it is singular, the inverse of its translation.
pub fn invert_matrix(matrix: DAffine3) -> DAffine3 {
    let inverse = matrix.matrix3.determinant().is_normal().then(|| matrix.inverse());
    inverse.unwrap_or(DAffine3::from_translation(-matrix.translation))
}

/// Returns the geometric mean of the scale factors of `matrix`, or 1 if it is singular.
pub fn compute_mean_scale(matrix: DAffine3) -> f64 {
    Some(matrix.matrix3.determinant().abs().cbrt()).filter(|scale| scale.is_normal()).unwrap_or(1.0)
}

/// Whether `a` and `b` differ by no more than `f32` rounding error.
pub fn are_nearly_equal(a: DAffine3, b: DAffine3) -> bool {
    const TOLERANCE: f64 = 2e-5;
    let scale = compute_mean_scale(a);
    a.matrix3.abs_diff_eq(b.matrix3, TOLERANCE * scale)
        && a.translation.abs_diff_eq(b.translation, TOLERANCE * a.translation.length().max(scale))
}

/// Returns a floating origin near the first of `positions` at which `f32` loses millimetre
/// precision, or zero if there is none.
pub fn choose_floating_origin(mut positions: impl Iterator<Item = DVec3>) -> DVec3 {
    const MAX_DISTANCE: f64 = 2048.0;
    let distant_position = positions.find(|position| position.length() > MAX_DISTANCE);
    distant_position.map_or(DVec3::ZERO, |position| (position / ORIGIN_STEP).round() * ORIGIN_STEP)
}

/// Returns the inverse transpose of `linear`, up to a positive factor.
pub fn compute_normal_matrix(linear: Mat3) -> Mat3 {
    let Mat3 { x_axis: x, y_axis: y, z_axis: z } = linear;
    Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * linear.determinant().signum()
}
