//! Ray packets, which test many rays against one triangle with SIMD.
//!
//! A few large triangles occlude most rays from a covered triangle, in every pose. Testing those
//! first is several times faster than traversing the BVH for each ray.

use glam::{DVec3, Vec3, Vec4};

/// Up to [`RayPacket::SIZE`] rays with nearby origins, four per SIMD vector.
pub struct RayPacket {
    /// Origins are relative to this point, which preserves their precision in `f32`.
    center: DVec3,
    origins: [[Vec4; 3]; Self::SIZE / 4],
    directions: [[Vec4; 3]; Self::SIZE / 4],
    /// One bit for each ray that has been neither occluded nor popped.
    active_mask: u64,
}

impl RayPacket {
    pub const SIZE: usize = 64;

    /// Creates a packet from pairs of origin and direction.
    pub fn new(center: DVec3, rays: impl Iterator<Item = [DVec3; 2]>) -> Self {
        let (origins, directions) = Default::default();
        let mut packet = Self { center, origins, directions, active_mask: 0 };
        for (ray_index, [origin, direction]) in rays.enumerate() {
            for axis in 0..3 {
                packet.origins[ray_index / 4][axis][ray_index % 4] = (origin - center)[axis] as f32;
                packet.directions[ray_index / 4][axis][ray_index % 4] = direction[axis] as f32;
            }
            packet.active_mask |= 1 << ray_index;
        }
        packet
    }

    pub fn is_empty(&self) -> bool {
        self.active_mask == 0
    }

    /// Deactivates the first active ray, and returns its index.
    pub fn pop_ray(&mut self) -> Option<usize> {
        let ray_index = (!self.is_empty()).then(|| self.active_mask.trailing_zeros())?;
        self.active_mask ^= 1 << ray_index;
        Some(ray_index as usize)
    }

    /// Deactivates the rays that intersect a triangle, by the Möller-Trumbore test. A single-sided
    /// triangle occludes only the rays that exit through its front face.
    pub fn intersect_triangle(&mut self, [a, b, c]: [DVec3; 3], is_double_sided: bool) {
        let splat =
            |vector: Vec3| [Vec4::splat(vector.x), Vec4::splat(vector.y), Vec4::splat(vector.z)];
        let dot = |a: [Vec4; 3], b: [Vec4; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let (edge_ab, edge_ac) = ((b - a).as_vec3(), (c - a).as_vec3());
        let (first_corner, normal) =
            (splat((a - self.center).as_vec3()), splat(edge_ab.cross(edge_ac)));
        let (edge_ab, edge_ac) = (splat(edge_ab), splat(edge_ac));
        let mut untested_mask = self.active_mask;
        while untested_mask != 0 {
            let vector_index = untested_mask.trailing_zeros() as usize / 4;
            untested_mask &= !(0xf << (4 * vector_index));
            let (origin, direction @ [x, y, z]) =
                (self.origins[vector_index], self.directions[vector_index]);
            let to_corner = [
                first_corner[0] - origin[0],
                first_corner[1] - origin[1],
                first_corner[2] - origin[2],
            ];
            let cross_product = [
                to_corner[1] * z - to_corner[2] * y,
                to_corner[2] * x - to_corner[0] * z,
                to_corner[0] * y - to_corner[1] * x,
            ];
            let determinant = dot(normal, direction);
            let [u, v, distance] =
                [dot(cross_product, edge_ac), -dot(cross_product, edge_ab), dot(to_corner, normal)];
            let w = determinant - u - v;
            let exit_mask = u.min(v).min(w.min(distance)).cmpgt(Vec4::ZERO).bitmask();
            let entry_mask = u.max(v).max(w.max(distance)).cmplt(Vec4::ZERO).bitmask();
            self.active_mask &= !(u64::from(exit_mask | (entry_mask * u32::from(is_double_sided)))
                << (4 * vector_index));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triangle_occludes_only_intersecting_rays_on_its_rendered_sides() {
        let create_ray = |x, z, direction_z| [DVec3::new(x, 0.25, z), DVec3::Z * direction_z];
        let (exiting_ray, entering_ray, non_intersecting_ray) =
            (create_ray(0.25, -1.0, 1.0), create_ray(0.25, 1.0, -1.0), create_ray(0.8, -1.0, 1.0));
        let rays = [
            non_intersecting_ray,
            create_ray(-0.1, 1.0, -1.0),
            create_ray(0.25, 1.0, 1.0),
            entering_ray,
            exiting_ray,
            non_intersecting_ray,
        ];
        for (is_double_sided, expected_active_rays) in
            [(false, &[0, 1, 2, 3, 5][..]), (true, &[0, 1, 2, 5])]
        {
            let mut packet = RayPacket::new(DVec3::ONE, rays.into_iter());
            packet.intersect_triangle([DVec3::ZERO, DVec3::X, DVec3::Y], is_double_sided);
            assert_eq!(
                Vec::from_iter(std::iter::from_fn(|| packet.pop_ray())),
                expected_active_rays
            );
        }
    }
}
