//! Rasterizes lines and points, which rays cannot hit, into a depth buffer before ray tracing.

use std::ops::Range;

use glam::{DVec2, DVec3, Vec3, Vec3A, Vec4};

use super::camera::View;
use super::surface::get_material;
use crate::Model;
use crate::model::Topology;

/// The number of buffer cells per pixel along each axis.
const SUPERSAMPLING: f64 = 2.0;

/// A supersampled depth and colour buffer of lines and points, for a range of image rows.
pub(super) struct LinePointBuffer {
    /// Depth and linear colour. Empty if the models have only triangles.
    cells: Vec<(f32, Vec3)>,
    width: usize,
    /// The range of cell rows that the buffer covers.
    cell_rows: Range<usize>,
}

/// A view-space position and its colour.
type ViewVertex = (DVec3, Vec3);

impl LinePointBuffer {
    /// Rasterizes the lines and points of `models` into the row range `pixel_rows`.
    pub fn new(models: &[&Model], view: &View, pixel_rows: Range<usize>) -> Self {
        let size_in_cells = view.size * SUPERSAMPLING;
        let point_count: u64 = models.iter().map(|model| model.counts().points).sum();
        // Radii are in cells. A sparse point cloud gets larger discs, so that it appears continuous.
        let line_radius = (size_in_cells.max_element() / 700.0).max(1.2);
        let point_radius = (size_in_cells.min_element() / (point_count as f64).sqrt() * 0.85)
            .clamp(line_radius, line_radius * 3.5);
        let sample_radius = point_radius.ceil() as usize;
        let [top_cell_row, bottom_cell_row] =
            [pixel_rows.start, pixel_rows.end].map(|row| row * SUPERSAMPLING as usize);
        let cell_rows = top_cell_row.saturating_sub(sample_radius)
            ..(bottom_cell_row + sample_radius).min(size_in_cells.y as usize);
        let mut buffer = Self { cells: Vec::new(), width: size_in_cells.x as usize, cell_rows };
        for model in models {
            let world_transforms = model.compute_world_transforms();
            for (node, primitive) in model.primitives() {
                if primitive.topology == Topology::Triangles {
                    continue;
                }
                buffer
                    .cells
                    .resize(buffer.width * buffer.cell_rows.len(), (f32::INFINITY, Vec3::ZERO));
                let base_color = Vec4::from(get_material(model, primitive).base_color);
                let transform_vertex = |vertex: u32| {
                    let position = Vec3::from(primitive.positions[vertex as usize]);
                    let vertex_color = primitive
                        .colors
                        .get(vertex as usize)
                        .map_or(Vec4::ONE, |&color| color.into());
                    let point = view
                        .to_view_space(world_transforms[node].transform_point3(position.into()));
                    (point, (base_color * vertex_color).truncate())
                };
                for element in primitive.indices.chunks_exact(primitive.topology.corners()) {
                    match *element {
                        [from_vertex, to_vertex] => buffer.rasterize_line(
                            view,
                            transform_vertex(from_vertex),
                            transform_vertex(to_vertex),
                            line_radius,
                        ),
                        _ => {
                            buffer.rasterize_disc(view, transform_vertex(element[0]), point_radius)
                        }
                    }
                }
            }
        }
        if point_count > 0 {
            buffer
                .apply_eye_dome_lighting(sample_radius, (view.focal_length * SUPERSAMPLING) as f32);
        }
        buffer
    }

    /// Darkens each cell that is behind its neighbours at `sample_radius` cells, which shades a point
    /// cloud without normals (eye-dome lighting, after Boucheny).
    fn apply_eye_dome_lighting(&mut self, sample_radius: usize, focal_length: f32) {
        let (x_offset, y_offset) = (sample_radius as isize, (sample_radius * self.width) as isize);
        for index in 0..self.cells.len() {
            let depth = self.cells[index].0;
            // Higher weights for the top and left neighbours simulate light from that direction.
            let depth_slopes =
                [(-x_offset, 2.0), (-y_offset, 2.0), (x_offset, 0.5), (y_offset, 0.5)].map(
                    |(offset, weight)| {
                        let neighbor_depth = self
                            .cells
                            .get(index.wrapping_add_signed(offset))
                            .map_or(depth, |&(cell_depth, _)| cell_depth);
                        ((depth - neighbor_depth) / depth * focal_length / sample_radius as f32)
                            .clamp(0.0, 3.0)
                            * weight
                    },
                );
            self.cells[index].1 *= 1.25 / (1.0 + 0.3 * depth_slopes.iter().sum::<f32>());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Returns the depth and colour at `position`, in pixels, if a line or point covers it.
    pub fn get_fragment(&self, position: DVec2) -> Option<(f64, Vec3A)> {
        let cell = (!self.is_empty()).then(|| (position * SUPERSAMPLING).as_usizevec2())?;
        let (depth, color) = self.cells[(cell.y - self.cell_rows.start) * self.width + cell.x];
        depth.is_finite().then(|| (depth.into(), color.into()))
    }

    fn rasterize_line(
        &mut self,
        view: &View,
        (from_position, from_color): ViewVertex,
        (to_position, to_color): ViewVertex,
        radius: f64,
    ) {
        // Clip the segment to the four side planes of the frustum.
        let frustum_slope = view.size / 2.0 / view.focal_length;
        let side_directions = [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y];
        let (mut start_fraction, mut end_fraction) = (0.0_f64, 1.0_f64);
        for plane_normal in side_directions
            .map(|side_direction| side_direction.extend(side_direction.abs().dot(frustum_slope)))
        {
            match (from_position.dot(plane_normal), to_position.dot(plane_normal)) {
                (..0.0, ..0.0) => return,
                (from_distance @ ..0.0, to_distance) => {
                    start_fraction =
                        start_fraction.max(from_distance / (from_distance - to_distance))
                }
                (from_distance, to_distance @ ..0.0) => {
                    end_fraction = end_fraction.min(from_distance / (from_distance - to_distance))
                }
                _ => {}
            }
        }
        let (clipped_from, clipped_to) = (
            from_position.lerp(to_position, start_fraction),
            from_position.lerp(to_position, end_fraction),
        );
        let projected_ends = [view.project_point(clipped_from), view.project_point(clipped_to)];
        let projected_length =
            projected_ends[0].distance(projected_ends[1]).min(view.size.length());
        let step_count = if start_fraction <= end_fraction {
            (projected_length * SUPERSAMPLING) as usize + 1
        } else {
            return;
        };
        // Skip the steps whose discs cannot overlap `self.cell_rows`.
        let [from_y, to_y] = projected_ends.map(|point| point.y * SUPERSAMPLING);
        let y_bounds =
            [self.cell_rows.start as f64 - radius - 1.0, self.cell_rows.end as f64 + radius + 1.0];
        let [first_step, last_step] = match y_bounds
            .map(|y_bound| (y_bound - from_y) / (to_y - from_y) * step_count as f64)
        {
            [top_step, bottom_step] if top_step.is_nan() || bottom_step.is_nan() => [0, step_count],
            [top_step, bottom_step] => [
                top_step.min(bottom_step) as usize,
                step_count.min(top_step.max(bottom_step).ceil() as usize),
            ],
        };
        for step in first_step..=last_step {
            // Perspective correction: convert the screen-space fraction to a view-space one.
            let screen_fraction = step as f64 / step_count as f64;
            let segment_fraction = screen_fraction * clipped_from.z
                / (screen_fraction * clipped_from.z + (1.0 - screen_fraction) * clipped_to.z);
            let segment_fraction =
                start_fraction + (end_fraction - start_fraction) * segment_fraction;
            let color = from_color.lerp(to_color, segment_fraction as f32);
            self.rasterize_disc(
                view,
                (from_position.lerp(to_position, segment_fraction), color),
                radius,
            );
        }
    }

    fn rasterize_disc(&mut self, view: &View, (point, color): ViewVertex, radius: f64) {
        if !(point.z > 0.0 && point.is_finite()) {
            return;
        }
        // A depth bias keeps lines and points visible on a coplanar triangle.
        let depth = (point.z * (1.0 - (2.0 * radius / view.focal_length).min(0.5))) as f32;
        let center = view.project_point(point) * SUPERSAMPLING;
        let min_cell = (center - radius).as_usizevec2();
        let max_cell = (center + radius + 1.0).min(view.size * SUPERSAMPLING).as_usizevec2();
        for y in min_cell.y.max(self.cell_rows.start)..max_cell.y.min(self.cell_rows.end) {
            for x in min_cell.x..max_cell.x {
                let offset = (DVec2::new(x as f64, y as f64) + 0.5 - center) / radius;
                let cell = &mut self.cells[(y - self.cell_rows.start) * self.width + x];
                if offset.length_squared() <= 1.0 && depth < cell.0 {
                    *cell = (depth, color);
                }
            }
        }
    }
}
