//! Samples the visibility of triangles from outside the model, in one pose.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, DVec4};

use super::layers::LayerOrder;
use super::ray_packet::RayPacket;
use super::scene::{Face, Scene};

/// A triangle gets proportionally more rays if it is larger than a square with this side, as a
/// fraction of the model's size.
const REFERENCE_SIDE_LENGTH: f64 = 0.03;
/// The approximate solid angle, in steradians, above which an occluder is cached for later rays.
const MIN_OCCLUDER_SOLID_ANGLE: f64 = 0.05;
/// The maximum number of cached occluders per triangle.
const MAX_OCCLUDER_COUNT: usize = 96;

/// The result of casting rays from one triangle.
#[derive(Default)]
pub struct VisibilityResult {
    /// A direction from which the triangle is visible.
    pub view_direction: Option<DVec3>,
    /// Whether it is visible where it penetrates an upper layer, which alone does not keep it.
    pub is_penetrating: bool,
    /// The triangles that most probably occlude it in other poses.
    pub occluders: Vec<u32>,
}

pub struct VisibilitySampler<'a> {
    scene: &'a Scene,
    layer_order: &'a LayerOrder,
    /// Varies the rays per pose, so that all poses together sample more directions.
    seed: u32,
}

impl<'a> VisibilitySampler<'a> {
    pub fn new(scene: &'a Scene, layer_order: &'a LayerOrder, seed: u32) -> Self {
        Self { scene, layer_order, seed }
    }

    /// Casts at least `ray_count` rays over the sphere. Known `occluders` are tested first, for
    /// speed.
    pub fn sample_all_directions(
        &self,
        triangle: usize,
        ray_count: u32,
        occluders: &[u32],
    ) -> VisibilityResult {
        let face = self.scene.get_face(triangle);
        let area_factor =
            (face.area / (REFERENCE_SIDE_LENGTH * self.scene.model_size).powi(2)).clamp(1.0, 256.0);
        let rays = self
            .generate_rays(face, |sample| sample)
            .take((f64::from(ray_count) * area_factor) as usize);
        self.cast_rays(face, rays, occluders)
    }

    /// Casts rays in a narrow cone around `direction`.
    pub fn sample_cone(&self, triangle: usize, direction: DVec3) -> VisibilityResult {
        const RAY_COUNT: usize = 24;
        const CONE_RADIUS: f64 = 0.2;
        let face = self.scene.get_face(triangle);
        let map_direction =
            |sample: DVec3| (direction + sample * CONE_RADIUS * sample.x.abs()).normalize();
        self.cast_rays(face, self.generate_rays(face, map_direction).take(RAY_COUNT), &[])
    }

    /// Generates points on `face`, with directions from which it is rendered. `map_direction`
    /// transforms each direction, which is uniform on the sphere.
    fn generate_rays(
        &self,
        face: &Face,
        map_direction: impl Fn(DVec3) -> DVec3,
    ) -> impl Iterator<Item = [DVec3; 2]> {
        /// The increments of Roberts's R4 low-discrepancy sequence.
        const R4_INCREMENTS: DVec4 = DVec4::new(
            0.856_674_883_854_5,
            0.733_891_856_627_1,
            0.628_706_721_037_8,
            0.538_597_257_223_6,
        );
        let sequence_index = f64::from(self.seed) * 65_537.0 + face.triangle as f64 * 257.0;
        let mut sample = (R4_INCREMENTS * sequence_index).fract();
        let [mut azimuth, azimuth_step] =
            [sample.w, R4_INCREMENTS.w].map(|fraction| DVec2::from_angle(fraction * TAU));
        let [a, b, c] = face.corners;
        std::iter::repeat_with(move || {
            let [s, t, height, _] = sample.to_array();
            let (s, t) = if s + t > 1.0 { (1.0 - s, 1.0 - t) } else { (s, t) };
            let z = 2.0 * height - 1.0;
            let direction = map_direction((azimuth * (1.0 - z * z).sqrt()).extend(z));
            sample += R4_INCREMENTS;
            sample -= DVec4::from(sample.cmpge(DVec4::ONE));
            azimuth = azimuth.rotate(azimuth_step);
            [
                a + (b - a) * s + (c - a) * t,
                if face.is_visible_from(direction) { direction } else { -direction },
            ]
        })
    }

    fn cast_rays(
        &self,
        face: &Face,
        rays: impl Iterator<Item = [DVec3; 2]>,
        occluders: &[u32],
    ) -> VisibilityResult {
        let (scene, centroid) = (self.scene, face.centroid());
        let mut result =
            VisibilityResult { occluders: occluders.into(), ..VisibilityResult::default() };
        // Offsetting the origin prevents self-intersection of grazing rays.
        let offset_origin = |[point, direction]: [DVec3; 2]| {
            point
                + face.normal * (face.normal.dot(direction).signum() * scene.get_contact_distance())
        };
        let (mut rays, mut ray_batch) = (rays.peekable(), Vec::new());
        while face.area > 0.0 && rays.peek().is_some() {
            ray_batch.clear();
            ray_batch.extend(rays.by_ref().take(RayPacket::SIZE));
            let offset_rays = ray_batch
                .iter()
                .map(|&ray| [offset_origin(ray) + ray[1] * scene.get_contact_distance(), ray[1]]);
            let mut packet = RayPacket::new(centroid, offset_rays);
            for &occluder in &result.occluders {
                if packet.is_empty() {
                    break;
                }
                let occluder = scene.get_face(occluder as usize);
                packet.intersect_triangle(occluder.corners, occluder.is_double_sided);
            }
            while let Some(ray @ [point, direction]) =
                packet.pop_ray().map(|ray_index| ray_batch[ray_index])
            {
                let is_occluded =
                    scene.hits_any(offset_origin(ray), direction, f64::INFINITY, |hit_face| {
                        // Lower layers do not occlude, because their triangles may be removed.
                        let is_occluder = hit_face.is_opaque
                            && hit_face.is_visible_from(direction)
                            && !self.layer_order.is_under(hit_face.part, face.part);
                        let solid_angle = hit_face.area
                            / (hit_face.centroid().distance_squared(centroid) + face.area);
                        if is_occluder
                            && solid_angle > MIN_OCCLUDER_SOLID_ANGLE
                            && result.occluders.len() < MAX_OCCLUDER_COUNT
                        {
                            result.occluders.push(hit_face.triangle as u32);
                            packet.intersect_triangle(hit_face.corners, hit_face.is_double_sided);
                        }
                        is_occluder
                    });
                if !is_occluded && !self.layer_order.is_penetrating(scene, face, point) {
                    return VisibilityResult {
                        view_direction: Some(direction),
                        ..VisibilityResult::default()
                    };
                }
                result.is_penetrating |= !is_occluded;
            }
        }
        result
    }
}
