//! Local origins, which keep `f32` positions precise far from the world origin.

use glam::DVec3;

use crate::model::Bounds;

/// Local origins are multiples of this many metres, which `f32` represents exactly up to 4 × 10^9.
pub(crate) const ORIGIN_STEP: f64 = 256.0;

/// The multiple of `step` nearest to the centre of `bounds`, rounded to `f32`.
pub(crate) fn choose_origin(bounds: Bounds, step: f64) -> DVec3 {
    let rounded_center = (DVec3::from(bounds.center()) / step).round() * step;
    // Adding zero maps -0 to 0.
    rounded_center.as_vec3().as_dvec3() + 0.0
}

/// For each axis, the largest distance from `origin` to a point in `bounds`.
pub(super) fn compute_axis_radii(bounds: Bounds, origin: DVec3) -> DVec3 {
    (DVec3::from(bounds.max) - origin).max(origin - DVec3::from(bounds.min))
}

/// The largest distance along any axis from `origin` to a point in `bounds`.
pub(crate) fn compute_radius(bounds: Bounds, origin: DVec3) -> f64 {
    compute_axis_radii(bounds, origin).max_element()
}
