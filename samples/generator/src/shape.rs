//! Polygon surfaces, with constructors and transforms. Lengths are in metres, and angles in degrees.

use std::f32::consts::TAU;

use glam::{Affine3A, Quat, Vec3, vec3};

#[derive(Clone, Default)]
pub struct Shape {
    pub points: Vec<Vec3>,
    /// Convex polygons, anticlockwise from outside.
    pub faces: Vec<Vec<usize>>,
}

impl Shape {
    /// A closed surface through `rings` of equal length, which may have either winding.
    pub fn loft(rings: impl IntoIterator<Item = Vec<Vec3>>) -> Self {
        let rings: Vec<_> = rings.into_iter().collect();
        let side_count = rings[0].len();
        let points = rings.concat();
        let last_ring_start = points.len() - side_count;
        let mut faces = vec![
            (0..side_count).rev().collect(),
            (last_ring_start..last_ring_start + side_count).collect(),
        ];
        faces.extend((0..last_ring_start).map(|corner| {
            let next_corner = corner - corner % side_count + (corner + 1) % side_count;
            vec![corner, next_corner, next_corner + side_count, corner + side_count]
        }));
        let shape = Self { points, faces };
        if shape.compute_signed_volume() < 0.0 { shape.with_reversed_winding() } else { shape }
    }

    /// Revolves a `profile` of (radius, height) pairs about the Y axis.
    pub fn lathe(side_count: usize, profile: &[(f32, f32)]) -> Self {
        Self::loft(profile.iter().map(|&(radius, y)| {
            sample_circle(side_count)
                .map(|(sin, cos)| vec3(radius * sin, y, radius * cos))
                .collect()
        }))
    }

    /// A surface of revolution without end caps, for a `profile` that ends where it starts.
    pub fn lathe_ring(side_count: usize, profile: &[(f32, f32)]) -> Self {
        let mut shape = Self::lathe(side_count, profile);
        // A loft's first two faces are its end caps.
        shape.faces.drain(..2);
        shape
    }

    /// An ellipsoid centred on the origin.
    pub fn ellipsoid(side_count: usize, radii: Vec3) -> Self {
        let profile: Vec<_> = sample_circle(side_count).take(side_count / 2 + 1).collect();
        Self::lathe(side_count, &profile).map(|point| point * radii)
    }

    /// A box centred on the origin.
    pub fn cuboid(size: Vec3) -> Self {
        let corners = [(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)];
        Self::loft([-0.5, 0.5].map(|y| corners.map(|(x, z)| vec3(x, y, z) * size).to_vec()))
    }

    /// A round tube through `path`, a list of (point, radius) pairs.
    pub fn tube(side_count: usize, path: &[(Vec3, f32)]) -> Self {
        let mut frame_rotation = Quat::IDENTITY;
        Self::loft(path.iter().enumerate().map(|(index, &(center, radius))| {
            let (previous_center, next_center) =
                (path[index.saturating_sub(1)].0, path[(index + 1).min(path.len() - 1)].0);
            let tangent = (center - previous_center).normalize_or_zero()
                + (next_center - center).normalize_or_zero();
            // A rotation-minimizing frame keeps the tube from twisting.
            frame_rotation = Quat::from_rotation_arc(frame_rotation * Vec3::Y, tangent.normalize())
                * frame_rotation;
            sample_circle(side_count)
                .map(|(sin, cos)| center + frame_rotation * vec3(sin, 0.0, cos) * radius)
                .collect()
        }))
    }

    /// A tube of constant `radius`.
    pub fn uniform_tube(
        side_count: usize,
        radius: f32,
        path: impl IntoIterator<Item = Vec3>,
    ) -> Self {
        Self::tube(side_count, &path.into_iter().map(|point| (point, radius)).collect::<Vec<_>>())
    }

    pub fn map(mut self, transform_point: impl Fn(Vec3) -> Vec3) -> Self {
        self.points.iter_mut().for_each(|point| *point = transform_point(*point));
        self
    }

    pub fn translated(self, x: f32, y: f32, z: f32) -> Self {
        self.map(|point| point + vec3(x, y, z))
    }

    pub fn rotated(self, axis: Vec3, degrees: f32) -> Self {
        self.transformed(Affine3A::from_axis_angle(axis, degrees.to_radians()))
    }

    pub fn transformed(self, transform: Affine3A) -> Self {
        self.map(|point| transform.transform_point3(point))
    }

    /// Reflects the shape across the plane X = 0.
    pub fn mirrored(self) -> Self {
        self.map(|point| vec3(-point.x, point.y, point.z)).with_reversed_winding()
    }

    pub fn with_reversed_winding(mut self) -> Self {
        self.faces.iter_mut().for_each(|face| face.reverse());
        self
    }

    /// Returns the normal of `face`, scaled by twice its area.
    pub fn compute_area_vector(&self, face: &[usize]) -> Vec3 {
        let get_edge = |index: usize| self.points[face[index]] - self.points[face[0]];
        (2..face.len()).map(|index| get_edge(index - 1).cross(get_edge(index))).sum()
    }

    /// Returns six times the volume, which is negative if the faces point inward.
    fn compute_signed_volume(&self) -> f32 {
        let get_face_offset = |face: &[usize]| self.points[face[0]] - self.points[0];
        self.faces
            .iter()
            .map(|face| self.compute_area_vector(face).dot(get_face_offset(face)))
            .sum()
    }
}

/// Returns the sine and cosine of `sample_count` evenly spaced angles.
pub fn sample_circle(sample_count: usize) -> impl Iterator<Item = (f32, f32)> {
    (0..sample_count).map(move |index| (TAU * index as f32 / sample_count as f32).sin_cos())
}

/// Returns `step_count + 1` evenly spaced values, including `start_value` and `end_value`.
pub fn sample_range(
    start_value: f32,
    end_value: f32,
    step_count: usize,
) -> impl DoubleEndedIterator<Item = f32> {
    (0..=step_count).map(move |index| {
        start_value + (end_value - start_value) * index as f32 / step_count as f32
    })
}

/// Evaluates the piecewise linear function through `keys`, which are sorted by X, at `x`. It is
/// constant outside their range.
pub fn interpolate_keys(keys: impl IntoIterator<Item = (f32, f32)>, x: f32) -> f32 {
    let mut previous_key = None;
    for (x1, y1) in keys {
        if x <= x1 {
            return previous_key.map_or(y1, |(x0, y0)| y0 + (y1 - y0) * (x - x0) / (x1 - x0));
        }
        previous_key = Some((x1, y1));
    }
    previous_key.map_or(0.0, |(_, y)| y)
}
