//! The ray-triangle test of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection"
//! (JCGT 2013), in `f64`.

use glam::DVec3;

/// A transform that maps a ray to the Z axis and preserves distances along the ray.
///
/// Two triangles that share an edge compute the same edge function for it, with opposite signs, so no
/// ray passes between them.
pub(super) struct RaySpace {
    origin: DVec3,
    /// The rows of the shear matrix.
    shear_rows: [DVec3; 3],
}

impl RaySpace {
    #[inline]
    pub fn new(origin: DVec3, direction: DVec3) -> Self {
        let z_axis = direction.abs().max_position();
        let z_row = DVec3::AXES[z_axis] * direction[z_axis].recip();
        let compute_row = |axis: usize| DVec3::AXES[axis] - z_row * direction[axis];
        Self {
            origin,
            shear_rows: [compute_row((z_axis + 1) % 3), compute_row((z_axis + 2) % 3), z_row],
        }
    }

    /// Returns the signed distance to the intersection with a triangle, and its barycentric weights.
    #[inline(always)]
    pub fn intersect_triangle(&self, [a, b, c]: [DVec3; 3]) -> Option<(f64, DVec3)> {
        let [a, b, c] = [a - self.origin, b - self.origin, c - self.origin];
        let project_corners = |row: DVec3| DVec3::new(row.dot(a), row.dot(b), row.dot(c));
        let edge_functions =
            project_corners(self.shear_rows[0]).cross(project_corners(self.shear_rows[1]));
        let is_outside =
            (edge_functions.min_element() < 0.0) & (edge_functions.max_element() > 0.0);
        if is_outside || edge_functions == DVec3::ZERO {
            return None;
        }
        let barycentric_weights = edge_functions * edge_functions.element_sum().recip();
        Some((barycentric_weights.dot(project_corners(self.shear_rows[2])), barycentric_weights))
    }
}
