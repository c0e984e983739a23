//! Vector math for computing and transforming normals.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{DVec3, Vec3A};

/// A vector along the polygon's normal, whose length is twice its area. The polygon may be concave
/// or non-planar.
#[inline]
pub(crate) fn compute_area_vector(corners: &[DVec3]) -> DVec3 {
    let Some((&first_corner, remaining_corners)) = corners.split_first() else {
        return DVec3::ZERO;
    };
    remaining_corners
        .windows(2)
        .map(|edge| (edge[0] - first_corner).cross(edge[1] - first_corner))
        .sum()
}

/// The angle in radians between the edge vectors `a` and `b` of a corner, or zero if either is
/// zero.
///
/// Angle weighting makes a smooth normal independent of the triangulation (Thürmer and Wüthrich,
/// 1998).
#[inline]
pub(crate) fn compute_corner_angle(a: Vec3A, b: Vec3A) -> f32 {
    approximate_acos(a.dot(b) / (a.length() * b.length()))
}

/// A vectorizable arccosine, which returns zero for NaN. The polynomial is formula 4.4.46 of
/// Abramowitz and Stegun's handbook.
#[inline(always)]
pub(crate) fn approximate_acos(cosine: f32) -> f32 {
    const COEFFICIENTS: [f32; 8] = [
        -0.001_262_491_1,
        0.006_670_09,
        -0.017_088_126,
        0.030_891_88,
        -0.050_174_303,
        0.088_978_99,
        -0.214_598_8,
        FRAC_PI_2,
    ];
    let magnitude = if cosine.abs() < 1.0 { cosine.abs() } else { 1.0 };
    let acute_angle =
        COEFFICIENTS.iter().fold(0.0, |sum, coefficient| sum * magnitude + coefficient)
            * (1.0 - magnitude).sqrt();
    if cosine < 0.0 { PI - acute_angle } else { acute_angle }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approximate_acos_matches_std_acos() {
        for cosine in (-1000..=1000).map(|step| step as f32 / 1000.0) {
            assert!((approximate_acos(cosine) - cosine.acos()).abs() < 1e-6, "{cosine}");
        }
        assert_eq!([f32::NAN, 1.001, -1.001].map(approximate_acos), [0.0, 0.0, PI]);
    }
}
