//! Camera placement, automatic framing and projection.

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec3, Vec3Swizzles};

use crate::model::Bounds;
use crate::pick::Beam;
use crate::{Error, ErrorKind, Model, Result};

/// The camera's position and orientation. Y is up, and angles are in degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Camera {
    /// Frames all models from the front right, at a low elevation, or a higher one for a flat model.
    #[default]
    Auto,
    /// Frames all models from the specified direction.
    Orbit {
        /// 0 looks from +Z, which is a glTF model's front, and 90 from +X.
        azimuth: f64,
        /// 0 looks horizontally, and 90 straight down.
        elevation: f64,
    },
    /// An explicit world-space position, which may be inside a model.
    At {
        /// The camera's position.
        eye: [f64; 3],
        /// The point at the center of the image.
        target: [f64; 3],
        /// The vertical field of view.
        field_of_view: f64,
    },
}

/// A camera resolved for one scene and image size.
pub(super) struct View {
    pub eye: DVec3,
    /// Right, up and forward.
    pub axes: DMat3,
    /// The distance from the eye to the image plane, in pixels.
    pub focal_length: f64,
    /// The image size in pixels.
    pub size: DVec2,
}

impl View {
    pub fn new(
        camera: Camera,
        models: &[&Model],
        bounds: Bounds,
        image_size: DVec2,
    ) -> Result<Self> {
        let view = match camera {
            Camera::Auto => {
                let [width, height, depth] = bounds.size();
                let is_flat = height < 0.3 * width.min(depth);
                Self::frame_models(
                    models,
                    bounds,
                    image_size,
                    30.0,
                    if is_flat { 42.0 } else { 14.0 },
                )
            }
            Camera::Orbit { azimuth, elevation } => {
                Self::frame_models(models, bounds, image_size, azimuth, elevation)
            }
            Camera::At { eye, target, field_of_view } => {
                if !(field_of_view > 0.0 && field_of_view < 180.0) {
                    return Err(create_option_error(format!(
                        "invalid `field_of_view` {field_of_view}: expected between 0 and 180 degrees"
                    )));
                }
                let forward = (DVec3::from(target) - DVec3::from(eye)).normalize();
                let right = forward.cross(DVec3::Y).normalize_or(DVec3::X);
                let axes = DMat3::from_cols(right, right.cross(forward), forward);
                Self {
                    eye: eye.into(),
                    axes,
                    focal_length: compute_focal_length(image_size.y, field_of_view),
                    size: image_size,
                }
            }
        };
        match view.eye.is_finite() && view.axes.is_finite() {
            true => Ok(view),
            false => Err(create_option_error(format!(
                "invalid `camera` {camera:?}: expected finite numbers, and `target` distinct from `eye`"
            ))),
        }
    }

    /// Returns the closest view that has every vertex inside the image margin.
    fn frame_models(
        models: &[&Model],
        bounds: Bounds,
        image_size: DVec2,
        azimuth: f64,
        elevation: f64,
    ) -> Self {
        const FILL_FRACTION: f64 = 0.86;
        let rotation = DMat3::from_rotation_y(azimuth.to_radians())
            * DMat3::from_rotation_x(-elevation.to_radians());
        let axes = DMat3::from_cols(rotation.x_axis, rotation.y_axis, -rotation.z_axis);
        let focal_length = compute_focal_length(image_size.max_element(), 26.0);
        let (center, frustum_slope) =
            (DVec3::from(bounds.center()), image_size * FILL_FRACTION / 2.0 / focal_length);

        // Translate each side plane of the frustum until it touches a vertex.
        let (mut min_offsets, mut max_offsets, mut min_depth) = (DVec2::MAX, DVec2::MIN, f64::MAX);
        for_each_vertex(models, |point| {
            let point = axes.transpose() * (point - center);
            min_offsets = min_offsets.min(point.xy() + frustum_slope * point.z);
            max_offsets = max_offsets.max(point.xy() - frustum_slope * point.z);
            min_depth = min_depth.min(point.z);
        });
        let diagonal_length = DVec3::from(bounds.size()).length();
        let clearance = if diagonal_length > 0.0 { diagonal_length / 100.0 } else { 1.0 };
        let eye_depth = ((min_offsets - max_offsets) / (2.0 * frustum_slope))
            .min_element()
            .min(min_depth - clearance);
        Self {
            eye: center + axes * min_offsets.midpoint(max_offsets).extend(eye_depth),
            axes,
            focal_length,
            size: image_size,
        }
    }

    /// Creates a beam through `width` pixels of a row, from `first_pixel`. Its distances equal depths.
    #[inline]
    pub fn create_beam<'a, const N: usize>(
        &self,
        first_pixel: [usize; 2],
        width: f64,
        offsets: &'a [DVec2; N],
    ) -> Beam<'a, N> {
        let [right, down] =
            [self.axes.x_axis, -self.axes.y_axis].map(|axis| axis * self.focal_length.recip());
        let image_offset = DVec2::from(first_pixel.map(|coordinate| coordinate as f64))
            + (DVec2::new(width, 1.0) - self.size) / 2.0;
        let center_direction = self.axes.z_axis + right * image_offset.x + down * image_offset.y;
        Beam { origin: self.eye, center_direction, axes: [right * width, down], offsets }
    }

    /// Transforms `point` from world space to view space, whose axes are right, up and forward.
    pub fn to_view_space(&self, point: DVec3) -> DVec3 {
        self.axes.transpose() * (point - self.eye)
    }

    /// Projects a view-space `point` to pixel coordinates.
    pub fn project_point(&self, point: DVec3) -> DVec2 {
        point.xy() * DVec2::new(1.0, -1.0) * (self.focal_length / point.z) + self.size / 2.0
    }
}

fn compute_focal_length(image_extent: f64, field_of_view: f64) -> f64 {
    image_extent / 2.0 / (field_of_view.to_radians() / 2.0).tan()
}

fn create_option_error(message: String) -> Error {
    Error::new(ErrorKind::InvalidOption, message)
}

/// Calls `visit` with each referenced vertex in world space. For a mesh with many instances, it
/// visits the corners of the bounding box instead.
pub(super) fn for_each_vertex(models: &[&Model], mut visit: impl FnMut(DVec3)) {
    const MAX_EXACT_INSTANCES: usize = 16;
    for model in models {
        let mut transforms_by_mesh: Vec<Vec<DAffine3>> = vec![Vec::new(); model.meshes.len()];
        for (node, world_transform) in model.nodes.iter().zip(model.compute_world_transforms()) {
            if let Some(mesh) = node.visible_mesh() {
                transforms_by_mesh[mesh].push(world_transform);
            }
        }
        for (mesh, transforms) in model.meshes.iter().zip(transforms_by_mesh) {
            let mut is_vertex_used = Vec::new();
            for primitive in mesh.primitives.iter().filter(|_| !transforms.is_empty()) {
                let base_vertex = is_vertex_used.len();
                is_vertex_used.resize(base_vertex + primitive.positions.len(), false);
                primitive
                    .indices
                    .iter()
                    .for_each(|&index| is_vertex_used[base_vertex + index as usize] = true);
            }
            let get_used_positions = || {
                let positions =
                    mesh.primitives.iter().flat_map(|primitive| primitive.positions.iter());
                positions
                    .zip(&is_vertex_used)
                    .filter(|&(_, &is_used)| is_used)
                    .map(|(&position, _)| Vec3::from(position).as_dvec3())
            };
            let box_corners = (transforms.len() > MAX_EXACT_INSTANCES)
                .then(|| Bounds::of(get_used_positions()).corners().map(DVec3::from));
            for world_transform in transforms {
                let visit_local_point = |point| visit(world_transform.transform_point3(point));
                match box_corners {
                    None => get_used_positions().for_each(visit_local_point),
                    Some(corners) => corners
                        .into_iter()
                        .filter(|corner| corner.is_finite())
                        .for_each(visit_local_point),
                }
            }
        }
    }
}
