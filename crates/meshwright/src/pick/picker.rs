//! The top-level BVH over geometry instances, and the ray queries.

use std::borrow::Cow;
use std::ops::ControlFlow;

use glam::DVec3;
use obvhs::aabb::Aabb;

use super::build::{build_bvh, create_leaf};
use super::bvh::{Bvh8, RayBounds, TraversalRay};
use super::geometry::Geometry;
use super::instancing::{Instance, InstanceLayout, Surface};
use super::prefetch::{locate_element, prefetch_prefix};
use super::triangle::RaySpace;
use super::{Hit, Ray, apply_rest_pose};
use crate::model::Bounds;
use crate::task::parallel;
use crate::{Model, Placement};

/// Performs thread-safe ray queries against both faces of a model's triangles.
///
/// It shares the model's vertices, and does not reflect later changes to the model.
pub struct Picker {
    geometries: Vec<Geometry>,
    instances: Vec<Instance>,
    surfaces: Vec<Surface>,
    /// The top-level BVH over `instances`, relative to `center`.
    bvh: Bvh8,
    center: DVec3,
    /// An upper bound on the distance of any vertex from `center`.
    radius: f64,
    /// An upper bound on the absolute value of any vertex coordinate.
    max_coordinate: f64,
    placements: Vec<Placement>,
}

/// A ray-triangle intersection, without the derived properties of a [`Hit`].
#[derive(Clone, Copy)]
pub(crate) struct TriangleHit {
    /// The index among the triangle primitives of all models, in the order of [`Model::primitives`].
    pub surface: usize,
    pub triangle: usize,
    pub distance: f64,
    pub weights: DVec3,
}

impl Picker {
    /// Builds the BVHs in parallel. Nodes that reference the same mesh share one BVH.
    ///
    /// Skinned meshes are hit in their rest pose. For another pose, pass a static model from
    /// [`ModelPlayer::freeze`](crate::avatar::ModelPlayer::freeze).
    pub fn new(model: &Model) -> Self {
        let rest_pose_model = apply_rest_pose(model);
        let mut picker = Self::from_models(&[&rest_pose_model]);
        if let Cow::Owned(_) = rest_pose_model {
            let mesh_node_indices =
                (0..model.nodes.len()).filter(|&node| model.nodes[node].visible_mesh().is_some());
            let mesh_node_indices: Vec<usize> = mesh_node_indices.collect();
            for surface in &mut picker.surfaces {
                surface.node_index = mesh_node_indices[surface.node_index];
                surface.part_index = model.part_of(surface.node_index);
            }
        }
        picker
    }

    /// Builds a picker for several models, ignoring their skins and morphs.
    pub(crate) fn from_models(models: &[&Model]) -> Self {
        let mut layout = InstanceLayout::default();
        models.iter().enumerate().for_each(|(index, model)| layout.add_model(index, model));
        let InstanceLayout { geometries, instances, surfaces } = layout;
        let geometries = parallel::map_weighted(
            geometries.into_iter(),
            |triangle_lists| {
                triangle_lists.iter().map(|triangle_list| 3 * triangle_list.indices.len()).sum()
            },
            |(): &mut (), triangle_lists| Geometry::new(triangle_lists),
        );
        let instance_bounds: Vec<_> = (instances.iter().enumerate())
            .filter(|(_, instance)| !geometries[instance.geometry_index].bvh.nodes.is_empty())
            .map(|(index, instance)| {
                (
                    index,
                    instance.transform.compute_world_bounds(&geometries[instance.geometry_index]),
                )
            })
            .filter(|(_, bounds)| DVec3::from(bounds.size()).is_finite())
            .collect();
        let scene_bounds = instance_bounds
            .iter()
            .fold(Bounds::default(), |scene_bounds, &(_, bounds)| scene_bounds.union(bounds));
        let center = DVec3::from(scene_bounds.center());
        let leaves = instance_bounds.iter().map(|&(index, Bounds { min, max })| {
            let to_relative_position = |corner: [f64; 3]| (DVec3::from(corner) - center).as_vec3a();
            let conservative_bounds = Aabb::new(
                to_relative_position(min).map(f32::next_down),
                to_relative_position(max).map(f32::next_up),
            );
            create_leaf(conservative_bounds, 0, index, 1)
        });
        let (bvh, _) = build_bvh(leaves.collect());
        let max_coordinate = DVec3::from(scene_bounds.min)
            .abs()
            .max(DVec3::from(scene_bounds.max).abs())
            .max_element();
        let radius = DVec3::from(scene_bounds.size()).element_sum() / 2.0;
        let placements = models.iter().map(|model| model.placement).collect();
        Self { geometries, instances, surfaces, bvh, center, radius, max_coordinate, placements }
    }

    /// Returns the nearest intersection of `ray` with a triangle.
    pub fn nearest(&self, ray: &Ray) -> Option<Hit> {
        let hit = self.find_nearest_matching(ray, |_| true)?;
        let Surface { instance_index, model_index, part_index, node_index, primitive_index } =
            self.surfaces[hit.surface];
        let [a, b, c] = self.get_world_corners(&hit);
        let normal = (b - a).cross(c - a).normalize_or(-ray.direction);
        let is_facing_away = normal.dot(ray.direction) > 0.0;
        let world_point = ray.get_point(hit.distance).into();
        Some(Hit {
            distance: hit.distance,
            point: self.placements[model_index].to_file(world_point),
            world_point,
            // Adding zero converts -0 to 0.
            normal: (if is_facing_away { -normal } else { normal } + 0.0).into(),
            back_face: is_facing_away != self.instances[instance_index].transform.is_mirrored(),
            part: part_index,
            node: node_index,
            primitive: primitive_index,
            triangle: hit.triangle,
            weights: hit.weights.into(),
        })
    }

    /// Whether `ray` intersects any triangle. It is faster than [`nearest`](Self::nearest).
    pub fn hits_any(&self, ray: &Ray) -> bool {
        self.has_matching_hit(ray, |_| true)
    }

    pub(crate) fn find_nearest_matching(
        &self,
        ray: &Ray,
        mut hit_filter: impl FnMut(&TriangleHit) -> bool,
    ) -> Option<TriangleHit> {
        let mut nearest_hit = None;
        _ = self.visit_hits(ray, |hit, max_distance| {
            if hit_filter(&hit) {
                (nearest_hit, *max_distance) = (Some(hit), hit.distance);
            }
            ControlFlow::Continue(())
        });
        nearest_hit
    }

    pub(crate) fn has_matching_hit(
        &self,
        ray: &Ray,
        mut hit_filter: impl FnMut(&TriangleHit) -> bool,
    ) -> bool {
        let stop_at_match = |hit, _: &mut f64| match hit_filter(&hit) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        self.visit_hits(ray, stop_at_match).is_break()
    }

    /// Returns the world-space corners of the triangle of `hit`.
    pub(crate) fn get_world_corners(&self, hit: &TriangleHit) -> [DVec3; 3] {
        let Instance { transform, geometry_index, first_surface_index } =
            &self.instances[self.surfaces[hit.surface].instance_index];
        let triangle_list =
            &self.geometries[*geometry_index].triangle_lists[hit.surface - first_surface_index];
        transform.transform_triangle(&triangle_list.positions, triangle_list.indices[hit.triangle])
    }

    /// Calls `visit` with each hit and the ray's maximum distance, which `visit` may reduce.
    fn visit_hits(
        &self,
        ray: &Ray,
        mut visit: impl FnMut(TriangleHit, &mut f64) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut ray_space = None;
        self.visit_candidate_triangles(
            ray,
            DVec3::ZERO,
            |surface, triangle, corners, max_distance| {
                let ray_space =
                    ray_space.get_or_insert_with(|| RaySpace::new(ray.origin, ray.direction));
                match ray_space.intersect_triangle(corners) {
                    Some((distance, weights)) if (0.0..=*max_distance).contains(&distance) => {
                        visit(TriangleHit { surface, triangle, distance, weights }, max_distance)
                    }
                    _ => ControlFlow::Continue(()),
                }
            },
        )
    }

    /// Calls `visit` for each triangle that `ray`, or a ray within `direction_spread` of it, may hit.
    /// It passes the surface index, triangle index, corners, and a reducible maximum distance.
    #[inline(always)]
    pub(super) fn visit_candidate_triangles(
        &self,
        ray: &Ray,
        direction_spread: DVec3,
        mut visit: impl FnMut(usize, usize, [DVec3; 3], &mut f64) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Ray { origin, direction, mut max_distance } = *ray;
        let origin_error = (self.max_coordinate + origin.abs().max_element()) * 32.0 * f64::EPSILON;
        let scene_distance = (origin - self.center).abs().element_sum() + self.radius;
        let ray_bounds =
            RayBounds { origin, direction, direction_spread, origin_error, scene_distance };
        let mut traverse_instance =
            |Instance { transform, geometry_index, first_surface_index }: &Instance,
             max_distance: &mut f64| {
                let Geometry { triangle_lists, bvh, .. } = &self.geometries[*geometry_index];
                if self.instances.len() > 1 {
                    prefetch_prefix(&bvh.nodes);
                    prefetch_prefix(&triangle_lists[0].indices);
                    prefetch_prefix(&triangle_lists[0].positions);
                }
                let traversal_ray = TraversalRay::new(&transform.to_local_ray(&ray_bounds));
                let locate_item = |list_index: usize, item_index| {
                    locate_element::<[u32; 3]>(
                        triangle_lists[list_index].indices.as_bytes().as_ptr(),
                        item_index,
                    )
                };
                bvh.traverse(
                    &locate_item,
                    &traversal_ray,
                    max_distance,
                    &mut |list_index, item_range, max_distance| {
                        let (positions, indices) = (
                            &*triangle_lists[list_index].positions,
                            &*triangle_lists[list_index].indices,
                        );
                        for triangle in item_range {
                            let corners =
                                transform.transform_triangle(positions, indices[triangle]);
                            visit(
                                first_surface_index + list_index,
                                triangle,
                                corners,
                                max_distance,
                            )?;
                        }
                        ControlFlow::Continue(())
                    },
                )
            };
        if let ([single_instance], [_]) = (&self.instances[..], &self.bvh.nodes[..]) {
            return traverse_instance(single_instance, &mut max_distance);
        }
        let traversal_ray =
            TraversalRay::new(&RayBounds { origin: origin - self.center, ..ray_bounds });
        let locate_item =
            |_, item_index| locate_element::<Instance>(self.instances.as_ptr().cast(), item_index);
        self.bvh.traverse(
            &locate_item,
            &traversal_ray,
            &mut max_distance,
            &mut |_, item_range, max_distance| {
                self.instances[item_range]
                    .iter()
                    .try_for_each(|instance| traverse_instance(instance, max_distance))
            },
        )
    }
}
