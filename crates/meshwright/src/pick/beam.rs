//! Beam tracing: the coherent rays of one pixel share one BVH traversal.

use std::ops::{ControlFlow, Range};

use glam::{DMat3, DVec2, DVec3};

use super::{Picker, Ray, TriangleHit};

/// Above this candidate count, triangles are much smaller than the beam, so rays are traced separately.
const MAX_SHARED_TRIANGLES: usize = 64;

/// Rays with a common origin and the directions `center_direction + axes[0] * x + axes[1] * y`.
pub(crate) struct Beam<'a, const N: usize> {
    pub origin: DVec3,
    /// Every ray direction must have a length of at least 1.
    pub center_direction: DVec3,
    pub axes: [DVec3; 2],
    /// Each ray's `x` and `y`, from -0.5 to 0.5.
    pub offsets: &'a [DVec2; N],
}

impl<const N: usize> Beam<'_, N> {
    /// Returns the unnormalized direction of one ray.
    pub fn compute_direction(&self, ray_index: usize) -> DVec3 {
        self.center_direction
            + self.axes[0] * self.offsets[ray_index].x
            + self.axes[1] * self.offsets[ray_index].y
    }

    fn compute_direction_spread(&self) -> DVec3 {
        (self.axes[0].abs() + self.axes[1].abs()) / 2.0
    }

    /// Calls `on_hit` for each ray that intersects the triangle, with the ray index, the distance, the
    /// barycentric weights, and whether the winding is clockwise as seen from the origin.
    #[inline(always)]
    fn intersect_triangle(
        &self,
        corners: [DVec3; 3],
        ray_indices: Range<usize>,
        mut on_hit: impl FnMut(usize, f64, DVec3, bool),
    ) {
        let [a, b, c] =
            [corners[0] - self.origin, corners[1] - self.origin, corners[2] - self.origin];
        let normal = (b - a).cross(c - a);
        let signed_volume = normal.dot(a);
        // A ray hits if it is inside the planes through the origin and each edge. Adjacent triangles
        // compute the same plane for their shared edge, so the test is watertight.
        let edge_planes =
            DMat3::from_cols(b.cross(c), c.cross(a), a.cross(b)) * signed_volume.signum();
        let [center_edge_functions, x_gradient, y_gradient] = [
            edge_planes.transpose_mul_vec3(self.center_direction),
            edge_planes.transpose_mul_vec3(self.axes[0]),
            edge_planes.transpose_mul_vec3(self.axes[1]),
        ];
        if (center_edge_functions + (x_gradient.abs() + y_gradient.abs()) / 2.0)
            .cmplt(DVec3::ZERO)
            .any()
        {
            return;
        }
        for ray_index in ray_indices {
            let edge_functions = center_edge_functions
                + x_gradient * self.offsets[ray_index].x
                + y_gradient * self.offsets[ray_index].y;
            if edge_functions.cmplt(DVec3::ZERO).any() {
                continue;
            }
            let distance = signed_volume / normal.dot(self.compute_direction(ray_index));
            let weights = edge_functions * edge_functions.element_sum().recip();
            if distance > 0.0 && weights.is_finite() {
                on_hit(ray_index, distance, weights, signed_volume > 0.0);
            }
        }
    }
}

impl Picker {
    /// A conservative test: returns false only if no ray within `beam` intersects a triangle.
    pub(crate) fn may_intersect_beam(&self, beam: &Beam<0>) -> bool {
        let center_ray = Ray {
            origin: beam.origin,
            direction: beam.center_direction,
            max_distance: f64::INFINITY,
        };
        self.visit_candidate_triangles(
            &center_ray,
            beam.compute_direction_spread(),
            |_, _, _, _| ControlFlow::Break(()),
        )
        .is_break()
    }

    /// Returns the nearest hit of each ray of `beam` that `hit_filter` accepts. `hit_filter`
    /// receives the ray index, the hit, and whether the winding is clockwise. Distances are
    /// multiples of the direction.
    pub(crate) fn find_nearest_in_beam<const N: usize>(
        &self,
        beam: &Beam<N>,
        mut max_distances: [f64; N],
        hit_filter: impl Fn(usize, &TriangleHit, bool) -> bool,
    ) -> [Option<TriangleHit>; N] {
        let mut nearest_hits = [None; N];
        let mut trace_rays =
            |ray_indices: Range<usize>, direction, direction_spread, mut triangle_budget: usize| {
                let find_max_distance = |max_distances: &[f64; N]| {
                    max_distances[ray_indices.clone()].iter().fold(
                        0.0,
                        |largest_distance, &distance| {
                            if largest_distance > distance { largest_distance } else { distance }
                        },
                    )
                };
                let center_ray = Ray {
                    origin: beam.origin,
                    direction,
                    max_distance: find_max_distance(&max_distances),
                };
                self.visit_candidate_triangles(
                    &center_ray,
                    direction_spread,
                    |surface, triangle, corners, max_distance| {
                        let Some(remaining_budget) = triangle_budget.checked_sub(1) else {
                            return ControlFlow::Break(());
                        };
                        triangle_budget = remaining_budget;
                        beam.intersect_triangle(
                            corners,
                            ray_indices.clone(),
                            |ray_index, distance, weights, is_clockwise| {
                                let hit = TriangleHit { surface, triangle, distance, weights };
                                if distance < max_distances[ray_index]
                                    && hit_filter(ray_index, &hit, is_clockwise)
                                {
                                    (nearest_hits[ray_index], max_distances[ray_index]) =
                                        (Some(hit), distance);
                                    *max_distance = find_max_distance(&max_distances);
                                }
                            },
                        );
                        ControlFlow::Continue(())
                    },
                )
            };
        if trace_rays(
            0..N,
            beam.center_direction,
            beam.compute_direction_spread(),
            MAX_SHARED_TRIANGLES,
        )
        .is_break()
        {
            for ray_index in 0..N {
                _ = trace_rays(
                    ray_index..ray_index + 1,
                    beam.compute_direction(ray_index),
                    DVec3::ZERO,
                    usize::MAX,
                );
            }
        }
        nearest_hits
    }
}

#[cfg(test)]
mod tests {
    use glam::DQuat;

    use super::*;
    use crate::Model;
    use crate::model::{Mesh, Node, Primitive, Transform};

    #[test]
    fn beam_hits_match_individual_ray_hits() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut generate_point = || DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0;
        let triangle_corners = (0..2000).flat_map(|_| {
            let center = generate_point();
            [(); 3].map(|()| (center + generate_point() * 0.1).as_vec3().to_array())
        });
        let (positions, indices) = (triangle_corners.collect(), (0..6000).collect());
        let primitives = vec![Primitive { positions, indices, ..Primitive::default() }];
        let rotation = DQuat::from_rotation_y(0.7).into();
        let rotated_transform =
            Transform { rotation, scale: [1.0, -0.5, 2.0], ..Transform::IDENTITY };
        let create_node = |transform| Node { transform, mesh: Some(0), ..Node::default() };
        let picker = Picker::new(&Model {
            nodes: vec![create_node(Transform::IDENTITY), create_node(rotated_transform)],
            meshes: vec![Mesh { primitives, ..Mesh::default() }],
            ..Model::default()
        });

        let mut hit_count = 0;
        for _ in 0..2000 {
            let offsets = &[(); 4].map(|()| generate_point().truncate() / 2.0);
            // Many of these beams are wide enough for a direction component to change sign.
            let (origin, axes) =
                (generate_point() * 1.5, [generate_point() * 0.2, generate_point() * 0.2]);
            let beam = Beam {
                origin,
                center_direction: generate_point().normalize() * 1.5,
                axes,
                offsets,
            };
            let beam_hits = picker.find_nearest_in_beam(&beam, [f64::INFINITY; 4], |_, _, _| true);
            for (ray_index, beam_hit) in beam_hits.into_iter().enumerate() {
                let direction = beam.compute_direction(ray_index);
                let ray_hit = picker.nearest(&Ray::new(origin.into(), direction.into()).unwrap());
                assert_eq!(
                    beam_hit.map(|hit| (hit.surface, hit.triangle)),
                    ray_hit.map(|hit| (hit.node, hit.triangle))
                );
                if let Some((beam_hit, ray_hit)) = beam_hit.zip(ray_hit) {
                    assert!(
                        (beam_hit.distance * direction.length() - ray_hit.distance).abs() < 1e-9
                    );
                    assert!(beam_hit.weights.abs_diff_eq(ray_hit.weights.into(), 1e-6));
                    hit_count += 1;
                }
            }
        }
        assert!(hit_count > 1000);
    }
}
