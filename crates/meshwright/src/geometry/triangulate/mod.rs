//! Triangulation of a face with `n` corners into `n - 2` triangles of the same winding.

mod sweep;

use earcut::Earcut;
use glam::{DVec2, DVec3};

use crate::geometry::shading::compute_area_vector;
use crate::{Error, ErrorKind, Result};

/// Up to this corner count, ear clipping is fast for any shape.
const MAX_CORNERS_BEFORE_SWEEP: usize = 2048;
/// Above this corner count, ear clipping can take minutes on a polygon that the sweep fails on.
const MAX_SELF_INTERSECTING_CORNERS: usize = 1 << 17;

/// Reusable buffers for triangulation.
#[derive(Default)]
pub(crate) struct Triangulator {
    points: Vec<DVec3>,
    /// The face projected to 2D, counterclockwise.
    polygon: Vec<[f64; 2]>,
    earcut: Earcut<f64>,
    /// Triangles, as indices into `polygon`.
    triangles: Vec<u32>,
    is_covered: Vec<bool>,
}

impl Triangulator {
    /// Writes exactly `face.len() - 2` triangles to `output`. `face` has 3 or more vertex indices.
    ///
    /// Fails if `face` is self-intersecting and has more than [`MAX_SELF_INTERSECTING_CORNERS`]
    /// corners.
    #[inline(always)]
    pub fn triangulate_face(
        &mut self,
        face: &[u32],
        get_position: impl Fn(u32) -> DVec3,
        output: &mut [u32],
    ) -> Result<()> {
        match *face {
            [a, b, c] => output.copy_from_slice(&[a, b, c]),
            [a, b, c, d] => {
                output.copy_from_slice(&match is_first_diagonal_outside(face, get_position) {
                    false => [a, b, c, a, c, d],
                    true => [b, c, d, b, d, a],
                })
            }
            _ => {
                self.points.clear();
                self.points.extend(face.iter().map(|&vertex| get_position(vertex)));
                self.triangulate_polygon(face, output.as_chunks_mut().0)?;
            }
        }
        Ok(())
    }

    fn triangulate_polygon(&mut self, face: &[u32], output: &mut [[u32; 3]]) -> Result<()> {
        let axes = self.choose_projection_axes();
        if self.is_convex(axes) {
            for (triangle, edge) in output.iter_mut().zip(face[1..].windows(2)) {
                *triangle = [face[0], edge[0], edge[1]];
            }
            return Ok(());
        }
        self.project_to_2d(axes);
        if face.len() <= MAX_CORNERS_BEFORE_SWEEP || !self.try_sweep() {
            self.clip_ears()?;
        }
        if self.triangles.len() < 3 * output.len() {
            self.cover_dropped_corners();
        }
        let mut triangles = self.triangles.as_chunks().0.iter();
        for triangle in output {
            *triangle = triangles.next().unwrap_or(&[0; 3]).map(|corner| face[corner as usize]);
        }
        Ok(())
    }

    /// Runs the plane sweep, and returns whether its triangles cover the polygon.
    fn try_sweep(&mut self) -> bool {
        self.triangles.clear();
        sweep::triangulate_polygon(&self.polygon, &mut self.triangles);
        let fan_areas = (2..self.polygon.len() as u32)
            .map(|corner| compute_double_area(&self.polygon, [0, corner - 1, corner]));
        let expected_area: f64 = fan_areas.sum();
        self.triangles.len() <= 3 * (self.polygon.len() - 2)
            && (self.sum_double_areas() - expected_area).abs() <= 1e-9 * expected_area
    }

    fn clip_ears(&mut self) -> Result<()> {
        if self.polygon.len() > MAX_SELF_INTERSECTING_CORNERS {
            let message = format!(
                "a face of {} corners touches or crosses itself: expected at most \
                 {MAX_SELF_INTERSECTING_CORNERS} corners in a self-intersecting face",
                self.polygon.len()
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        self.earcut.earcut_slice(&self.polygon, &[], &mut self.triangles);
        if self.sum_double_areas() < 0.0 {
            self.triangles.chunks_mut(3).for_each(|triangle| triangle.swap(1, 2));
        }
        Ok(())
    }

    fn sum_double_areas(&self) -> f64 {
        self.triangles
            .as_chunks()
            .0
            .iter()
            .map(|&triangle| compute_double_area(&self.polygon, triangle))
            .sum()
    }

    /// The two coordinate axes onto which the face projects counterclockwise with the largest area.
    fn choose_projection_axes(&self) -> [usize; 2] {
        let normal = compute_area_vector(&self.points);
        let axis = normal.abs().max_position();
        let (x, y) = ((axis + 1) % 3, (axis + 2) % 3);
        if normal[axis] < 0.0 { [y, x] } else { [x, y] }
    }

    /// Whether every corner is a strict left turn. A repeated corner fails the test, because it
    /// could mask a right turn.
    fn is_convex(&self, [x, y]: [usize; 2]) -> bool {
        let project_point = |point: &DVec3| DVec2::new(point.as_ref()[x], point.as_ref()[y]);
        let [.., second_last_point, last_point] = &self.points[..] else { return true };
        let (mut previous_point, mut edge) = (
            project_point(last_point),
            project_point(last_point) - project_point(second_last_point),
        );
        self.points.iter().map(project_point).all(|point| {
            let next_edge = point - previous_point;
            let is_left_turn = edge.perp_dot(next_edge) > 0.0;
            (previous_point, edge) = (point, next_edge);
            is_left_turn
        })
    }

    fn project_to_2d(&mut self, axes: [usize; 2]) {
        let (points, first_point) = (self.points.iter(), self.points[0].to_array());
        self.polygon.clear();
        self.polygon
            .extend(points.map(|point| axes.map(|axis| point.as_ref()[axis] - first_point[axis])));
    }

    /// Ear clipping drops duplicate and collinear corners. Each gets a degenerate triangle, so that
    /// it stays connected to the adjacent faces.
    fn cover_dropped_corners(&mut self) {
        let corner_count = self.polygon.len() as u32;
        self.is_covered.clear();
        self.is_covered.resize(self.polygon.len(), false);
        self.triangles.iter().for_each(|&corner| self.is_covered[corner as usize] = true);
        let first_corner = self.triangles.first().copied().unwrap_or_default();
        let mut anchor_corner = first_corner;
        for corner in
            (first_corner + 1..first_corner + corner_count).map(|corner| corner % corner_count)
        {
            if self.is_covered[corner as usize] {
                anchor_corner = corner;
                continue;
            }
            let sliver_triangle = [anchor_corner, corner, (corner + 1) % corner_count];
            let [start_point, _, end_point] =
                sliver_triangle.map(|corner| DVec2::from(self.polygon[corner as usize]));
            let is_degenerate = compute_double_area(&self.polygon, sliver_triangle).abs()
                <= 1e-9 * start_point.distance_squared(end_point);
            self.triangles.extend(if is_degenerate {
                sliver_triangle
            } else {
                [anchor_corner, corner, corner]
            });
        }
    }
}

/// Whether the diagonal from the first corner of `quad` is outside it.
#[inline(always)]
fn is_first_diagonal_outside(quad: &[u32], get_position: impl Fn(u32) -> DVec3) -> bool {
    let [a, b, c, d] = [
        get_position(quad[0]),
        get_position(quad[1]),
        get_position(quad[2]),
        get_position(quad[3]),
    ];
    let compute_normal_dot =
        |a: DVec3, b: DVec3, c: DVec3, d: DVec3| (b - a).cross(c - a).dot((c - a).cross(d - a));
    let normal_dot = compute_normal_dot(a, b, c, d);
    normal_dot <= 0.0 && compute_normal_dot(b, c, d, a) > normal_dot
}

/// Twice the signed area of a triangle.
fn compute_double_area(polygon: &[[f64; 2]], corners: [u32; 3]) -> f64 {
    let [a, b, c] = corners.map(|corner| DVec2::from(polygon[corner as usize]));
    (b - a).perp_dot(c - a)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Triangulates `polygon` in the XY plane, and returns the signed area of each triangle.
    fn compute_triangle_areas(polygon: &[[f64; 2]]) -> Vec<f64> {
        let face: Vec<u32> = (0..polygon.len() as u32).collect();
        let mut indices = vec![0; 3 * (face.len() - 2)];
        let get_position = |vertex: u32| DVec2::from(polygon[vertex as usize]).extend(0.0);
        Triangulator::default().triangulate_face(&face, get_position, &mut indices).unwrap();
        let triangles = indices.as_chunks().0.iter();
        triangles.map(|&triangle| compute_double_area(polygon, triangle) / 2.0).collect()
    }

    #[test]
    fn concave_quad_is_split_along_its_interior_diagonal() {
        let quad = [[0.0, 0.0], [1.0, 2.0], [2.0, 0.0], [1.0, 6.0]];
        assert_eq!(compute_triangle_areas(&quad), [2.0, 2.0]);
    }

    #[test]
    fn clockwise_polygon_keeps_its_winding() {
        let polygon = [[0, 2], [1, 2], [1, 1], [3, 1], [3, 0], [0, 0]];
        let areas = compute_triangle_areas(&polygon.map(|corner| corner.map(f64::from)));
        assert!(areas.iter().all(|&area| area <= 0.0), "{areas:?}");
        assert_eq!(areas.iter().sum::<f64>(), -4.0);
    }

    #[test]
    fn sweep_covers_a_polygon_with_split_and_merge_vertices() {
        let polygon = [[0, 0], [2, 1], [4, 0], [4, 4], [2, 3], [0, 4]];
        let polygon = polygon.map(|corner| corner.map(f64::from)).to_vec();
        let mut triangulator = Triangulator { polygon, ..Triangulator::default() };
        assert!(triangulator.try_sweep());
        assert_eq!((triangulator.triangles.len(), triangulator.sum_double_areas()), (12, 24.0));
    }
}
