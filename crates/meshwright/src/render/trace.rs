//! Traces the primary and shadow rays of one row of pixels.

use std::sync::LazyLock;

use glam::{DVec2, DVec3, Vec3A};

use super::camera::View;
use super::film::{PixelAccumulator, Row, WeightedMean};
use super::light::Lights;
use super::line_raster::LinePointBuffer;
use super::sampling::{
    LIGHT_SAMPLES_PER_PIXEL, LightSample, compute_lattice_point, get_light_samples,
};
use super::surface::{Scene, SurfacePoint};
use crate::model::Bounds;
use crate::pick::{Ray, TriangleHit};

/// Every second primary ray also casts a shadow ray and an ambient occlusion ray.
const RAYS_PER_PIXEL: usize = 2 * LIGHT_SAMPLES_PER_PIXEL;
/// The offset of each primary ray from the pixel center, in pixels.
static RAY_OFFSETS: LazyLock<[DVec2; RAYS_PER_PIXEL]> = LazyLock::new(|| {
    std::array::from_fn(|ray_index| compute_lattice_point(ray_index, RAYS_PER_PIXEL) - 0.5)
});
/// The maximum number of transparent layers per ray. The last is treated as opaque.
const MAX_LAYERS: usize = 16;
/// The number of pixels that one empty-space test covers.
const SPAN_WIDTH: usize = 16;

/// The inputs for tracing the rows that `lines_and_points` covers.
pub(super) struct Tracer<'a> {
    pub view: &'a View,
    pub scene: &'a Scene<'a>,
    pub lines_and_points: &'a LinePointBuffer,
    pub lights: &'a Lights,
    /// The bounds of the models, whose bottom is the ground plane. `None` disables the ground shadow.
    pub shadow_caster_bounds: Option<Bounds>,
}

impl Tracer<'_> {
    pub fn trace_row(&self, y: usize) -> Row {
        let width = self.view.size.x as usize;
        let (mut pixels, mut ground_occlusion) =
            (Vec::with_capacity(width), Vec::with_capacity(width));
        for span_start_x in (0..width).step_by(SPAN_WIDTH) {
            let span_beam = self.view.create_beam([span_start_x, y], SPAN_WIDTH as f64, &[]);
            let is_span_empty = !self.scene.picker.may_intersect_beam(&span_beam);
            for pixel in (span_start_x..width.min(span_start_x + SPAN_WIDTH)).map(|x| [x, y]) {
                let accumulator = if is_span_empty && self.lines_and_points.is_empty() {
                    None
                } else {
                    self.trace_pixel(pixel)
                };
                let transmittance =
                    1.0 - accumulator.as_ref().map_or(0.0, |accumulator| accumulator.coverage);
                let shadow_caster_bounds =
                    self.shadow_caster_bounds.filter(|_| transmittance > 0.0);
                ground_occlusion.push(
                    shadow_caster_bounds
                        .and_then(|bounds| self.compute_ground_occlusion(pixel, bounds))
                        .unwrap_or_default(),
                );
                pixels.push(accumulator);
            }
        }
        Row::new(pixels, &ground_occlusion)
    }

    /// Traces a pixel's primary rays through transparent layers. Returns `None` if all of them miss.
    fn trace_pixel(&self, pixel: [usize; 2]) -> Option<Box<PixelAccumulator>> {
        let beam = self.view.create_beam(pixel, 1.0, &RAY_OFFSETS);
        let pixel_center = DVec2::from(pixel.map(|coordinate| coordinate as f64 + 0.5));
        let fragments =
            RAY_OFFSETS.map(|offset| self.lines_and_points.get_fragment(pixel_center + offset));
        let mut max_distances =
            fragments.map(|fragment| fragment.map_or(f64::INFINITY, |(depth, _)| depth));
        let (mut throughputs, mut min_distances) =
            ([1.0 / RAYS_PER_PIXEL as f32; RAYS_PER_PIXEL], [0.0; RAYS_PER_PIXEL]);
        let mut accumulator = PixelAccumulator::default();
        for layer_number in 1..=MAX_LAYERS {
            let mut nearest_hits = self.scene.picker.find_nearest_in_beam(
                &beam,
                max_distances,
                |ray_index, hit, is_clockwise| {
                    hit.distance > min_distances[ray_index]
                        && self.scene.is_visible(hit, is_clockwise)
                },
            );
            let previous_max_distances = std::mem::take(&mut max_distances);
            for first_ray_index in 0..RAYS_PER_PIXEL {
                // Rays that hit the same triangle share one shading evaluation.
                let Some(first_hit) = nearest_hits[first_ray_index] else { continue };
                let (mut ray_indices, mut hits, mut hit_count) =
                    ([0; RAYS_PER_PIXEL], [first_hit; RAYS_PER_PIXEL], 0);
                let is_same_triangle = |hit: &mut TriangleHit| {
                    (hit.surface, hit.triangle) == (first_hit.surface, first_hit.triangle)
                };
                for (ray_index, ray_hit) in
                    nearest_hits.iter_mut().enumerate().skip(first_ray_index)
                {
                    if let Some(hit) = ray_hit.take_if(is_same_triangle) {
                        (ray_indices[hit_count], hits[hit_count], hit_count) =
                            (ray_index, hit, hit_count + 1);
                    }
                }
                let (ray_indices, hits) = (&ray_indices[..hit_count], &hits[..hit_count]);
                let (direction, direction_length) =
                    beam.compute_direction(first_ray_index).normalize_and_length();
                let view_ray = Ray {
                    origin: beam.origin,
                    direction,
                    max_distance: first_hit.distance * direction_length,
                };
                let surface = self.scene.evaluate_surface(hits, direction);
                let opacity = if layer_number == MAX_LAYERS { 1.0 } else { surface.opacity };
                let weight =
                    ray_indices.iter().map(|&ray_index| throughputs[ray_index]).sum::<f32>()
                        * opacity;
                let needs_light_samples = accumulator.coverage == 0.0
                    && ray_indices.iter().all(|ray_index| ray_index % 2 == 1);
                let sampling_ray_indices = ray_indices
                    .iter()
                    .filter(|&ray_index| ray_index % 2 == 0 || needs_light_samples);
                let light_samples = sampling_ray_indices.map(|&ray_index| {
                    (get_light_samples(pixel, 4)[ray_index / 2], throughputs[ray_index] * opacity)
                });
                self.accumulate_lighting(
                    &surface,
                    &view_ray,
                    weight,
                    light_samples,
                    &mut accumulator,
                );
                for (&ray_index, hit) in ray_indices.iter().zip(hits) {
                    throughputs[ray_index] *= 1.0 - opacity;
                    min_distances[ray_index] = hit.distance * (1.0 + 1e-9);
                    max_distances[ray_index] =
                        if opacity < 1.0 { previous_max_distances[ray_index] } else { 0.0 };
                }
            }
            if max_distances == [0.0; RAYS_PER_PIXEL] {
                break;
            }
        }
        for (fragment, weight) in fragments.into_iter().zip(throughputs) {
            if let Some((_, color)) = fragment {
                accumulator.unlit_radiance += color * weight;
                accumulator.coverage += weight;
            }
        }
        accumulator.into_normalized()
    }

    /// Adds the radiance of `surface`, which is at the end of `view_ray`, scaled by `weight`. Each of
    /// `light_samples` defines a shadow ray and an ambient occlusion ray, and their weight.
    fn accumulate_lighting(
        &self,
        surface: &SurfacePoint,
        view_ray: &Ray,
        weight: f32,
        light_samples: impl Iterator<Item = (LightSample, f32)>,
        accumulator: &mut PixelAccumulator,
    ) {
        let radiance = self.lights.shade_surface(surface, -view_ray.direction.as_vec3a());
        let pixel_size = view_ray.max_distance / self.view.focal_length;
        let origin = surface.point + surface.face_normal.as_dvec3() * (pixel_size * 0.05);
        let occlusion_radius = pixel_size * self.view.size.max_element() / 5.0;
        for (light_sample, sample_weight) in light_samples {
            let compute_visibility = |direction: Vec3A, max_distance| {
                // Reflect a direction that points below the triangle's plane.
                let normal_component = direction.dot(surface.face_normal).min(0.0);
                let direction = direction - surface.face_normal * (2.0 * normal_component);
                f32::from(!self.is_occluded(origin, direction, max_distance, light_sample))
            };
            let brightness = radiance.key.element_sum() * sample_weight;
            if brightness > 0.0 {
                let direction = light_sample.sample_direction(radiance.key_direction, 0.16);
                accumulator
                    .key_visibility
                    .add_sample(compute_visibility(direction, radiance.key_distance), brightness);
            }
            accumulator.ambient_visibility.add_sample(
                compute_visibility(
                    light_sample.sample_direction(surface.normal, 1.0),
                    occlusion_radius,
                ),
                sample_weight,
            );
        }
        accumulator.key_radiance += radiance.key * weight;
        accumulator.ambient_radiance += radiance.ambient * weight;
        accumulator.unlit_radiance += surface.emissive * weight;
        accumulator.normal += surface.normal * weight;
        accumulator.distance.add_sample(view_ray.max_distance as f32, weight);
        accumulator.coverage += weight;
    }

    /// Returns the ambient occlusion of the ground plane at `pixel`, or `None` if that point is far
    /// from `bounds` or the ray misses the plane.
    fn compute_ground_occlusion(&self, pixel: [usize; 2], bounds: Bounds) -> Option<WeightedMean> {
        let (eye, direction) =
            (self.view.eye, self.view.create_beam(pixel, 1.0, &[]).center_direction);
        let (min, max) = (DVec3::from(bounds.min), DVec3::from(bounds.max));
        if !(direction.y < 0.0 && eye.y > min.y) {
            return None;
        }
        let occlusion_radius = (max.y - min.y).min((max - min).with_y(0.0).length()) * 0.7;
        let ground_point =
            eye + direction * ((min.y - occlusion_radius / 1000.0 - eye.y) / direction.y);
        let falloff = 1.0
            - (ground_point.distance(ground_point.clamp(min, max)) / occlusion_radius * 3.0) as f32;
        (falloff > 0.0).then(|| {
            let mut occlusion = WeightedMean::default();
            for &light_sample in get_light_samples(pixel, 8) {
                let is_occluded = self.is_occluded(
                    ground_point,
                    light_sample.sample_direction(Vec3A::Y, 0.8),
                    occlusion_radius,
                    light_sample,
                );
                occlusion.add_sample(f32::from(is_occluded) * falloff * falloff, 1.0);
            }
            occlusion
        })
    }

    fn is_occluded(
        &self,
        origin: DVec3,
        direction: Vec3A,
        max_distance: f64,
        light_sample: LightSample,
    ) -> bool {
        let ray = Ray { origin, direction: direction.as_dvec3(), max_distance };
        self.scene.picker.has_matching_hit(&ray, |hit| {
            self.scene.evaluate_opacity(hit) > light_sample.opacity_threshold
        })
    }
}
