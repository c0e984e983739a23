//! Camera-relative studio lighting, and the shading model.

use glam::{DVec2, DVec3, Vec3A};

use super::camera::View;
use super::surface::SurfacePoint;
use crate::pick::{Picker, Ray};

const KEY_COLOR: Vec3A = Vec3A::new(1.20, 1.13, 1.02);
const SKY_COLOR: Vec3A = Vec3A::new(0.46, 0.49, 0.54);
const GROUND_COLOR: Vec3A = Vec3A::new(0.24, 0.22, 0.20);
const RIM_COLOR: Vec3A = Vec3A::new(0.75, 0.85, 1.05);

/// One key light with soft shadows, and environment light that ambient occlusion attenuates.
pub(super) struct Lights {
    key_light: KeyLight,
    /// The direction to the rim light, which is behind the model and opposite the key light.
    rim_direction: Vec3A,
}

enum KeyLight {
    /// The direction to the light.
    Directional(Vec3A),
    /// A light beside an enclosed camera, where a directional light would be occluded.
    Point { position: DVec3, range: f64 },
}

/// The radiance that a surface reflects to the camera, before shadows and ambient occlusion.
pub(super) struct UnshadowedRadiance {
    pub key: Vec3A,
    pub ambient: Vec3A,
    pub key_direction: Vec3A,
    pub key_distance: f64,
}

impl Lights {
    pub fn new(view: &View, picker: &Picker) -> Self {
        let to_world_direction =
            |right, up, forward| (view.axes * DVec3::new(right, up, forward)).normalize();
        let key_direction = to_world_direction(-0.55, 0.58, -0.62);
        let key_light = match measure_enclosure(view, picker) {
            Some([min_distance, median_distance]) => KeyLight::Point {
                position: view.eye + to_world_direction(-0.6, 0.6, 0.4) * min_distance * 0.6,
                range: median_distance * 6.0,
            },
            None => KeyLight::Directional(key_direction.as_vec3a()),
        };
        Self { key_light, rim_direction: to_world_direction(0.75, 0.3, 0.6).as_vec3a() }
    }

    pub fn shade_surface(
        &self,
        surface: &SurfacePoint,
        eye_direction: Vec3A,
    ) -> UnshadowedRadiance {
        let SurfacePoint { mapped_normal: normal, color, metallic, roughness, .. } = *surface;
        let (key_direction, key_distance, attenuation) = match self.key_light {
            KeyLight::Directional(direction) => (direction, f64::INFINITY, 1.0),
            KeyLight::Point { position, range } => {
                let (direction, distance) = (position - surface.point).normalize_and_length();
                (direction.as_vec3a(), distance, 0.8 / (1.0 + (distance / range).powi(2)) as f32)
            }
        };
        let diffuse_color = color * (1.0 - metallic);
        let specular_color = Vec3A::splat(0.04).lerp(color, metallic);

        // GGX with Kelemen's visibility term. The minimum roughness approximates an area light.
        let half_vector = (key_direction + eye_direction).normalize_or(normal);
        let alpha_squared = roughness.max(0.3).powi(4);
        let distribution =
            alpha_squared / (normal.dot(half_vector).powi(2) * (alpha_squared - 1.0) + 1.0).powi(2);
        let specular_term = distribution / (4.0 * key_direction.dot(half_vector).powi(2).max(0.1));
        let key_radiance = (diffuse_color + specular_color * specular_term)
            * KEY_COLOR
            * normal.dot(key_direction).max(0.0);

        let fresnel =
            (1.0 - normal.dot(eye_direction).clamp(0.0, 1.0)).powi(5) * (1.0 - roughness) / 2.0;
        let reflection_direction = (-eye_direction).reflect(normal).lerp(normal, roughness);
        let reflection = self.sample_environment(reflection_direction * (2.0 - roughness))
            * (1.0 + metallic * 0.4);
        let ambient_radiance = diffuse_color * self.sample_environment(normal)
            + (specular_color + fresnel) * reflection;
        UnshadowedRadiance {
            key: key_radiance * attenuation,
            ambient: ambient_radiance * attenuation,
            key_direction,
            key_distance,
        }
    }

    fn sample_environment(&self, direction: Vec3A) -> Vec3A {
        let sky_fraction = (direction.y * 0.5 + 0.5).clamp(0.0, 1.0);
        GROUND_COLOR.lerp(SKY_COLOR, sky_fraction)
            + RIM_COLOR * direction.dot(self.rim_direction).clamp(0.0, 1.0)
    }
}

/// Returns the minimum and median hit distance, if over two thirds of the rays from the eye hit.
fn measure_enclosure(view: &View, picker: &Picker) -> Option<[f64; 2]> {
    const RAY_COUNT: usize = 64;
    let hit_distances = (0..RAY_COUNT).filter_map(|ray_index| {
        let DVec2 { x: height_fraction, y: angle_fraction } =
            super::sampling::compute_lattice_point(ray_index, RAY_COUNT);
        let height = height_fraction * 2.0 - 1.0;
        let radial_offset = DVec2::from_angle(angle_fraction * std::f64::consts::TAU)
            * (1.0 - height * height).sqrt();
        let ray = Ray {
            origin: view.eye,
            direction: radial_offset.extend(height),
            max_distance: f64::INFINITY,
        };
        picker.find_nearest_matching(&ray, |_| true).map(|hit| hit.distance)
    });
    let mut hit_distances: Vec<f64> = hit_distances.collect();
    hit_distances.sort_by(f64::total_cmp);
    (hit_distances.len() > RAY_COUNT * 2 / 3)
        .then(|| [hit_distances[0], hit_distances[hit_distances.len() / 2]])
}
