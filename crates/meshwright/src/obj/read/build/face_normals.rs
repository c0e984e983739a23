//! Face normals and corner angles.
//!
//! Faces are processed in blocks, with a separate loop for each step. The fetch loop then overlaps
//! many cache misses, and the square roots and divisions vectorize.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use glam::{DVec3, Vec3A};

use crate::geometry::shading::{approximate_acos, compute_area_vector};
use crate::obj::read::elements;
use crate::obj::read::elements::{ElementOffset, count_faces};

const FACES_PER_BLOCK: usize = 256;

/// The position indices, corner counts and positions of all faces.
#[derive(Clone, Copy)]
pub(super) struct FaceGeometry<'a> {
    pub corners: &'a [u32],
    pub face_sizes: &'a [u32],
    pub positions: &'a [[f64; 3]],
}

/// Reusable buffers for computing face normals.
#[derive(Default)]
pub(super) struct FaceNormalCalculator {
    points: Vec<DVec3>,
    /// The unit normal of each face, or zero if it is degenerate.
    normals: Vec<DVec3>,
    /// For each corner, the dot product of its edges, and the product of their squared lengths.
    edge_products: Vec<[f64; 2]>,
    angles: Vec<f32>,
}

impl FaceNormalCalculator {
    /// Writes the unit normal of each face in `range` to `output`. A degenerate face gets +Y.
    pub fn write_normals(
        &mut self,
        geometry: FaceGeometry,
        range: Range<ElementOffset>,
        mut output: &mut [[f32; 3]],
    ) {
        for range in elements::split_faces(FACES_PER_BLOCK, geometry.face_sizes, range) {
            let output = output.split_off_mut(..count_faces(&range)).unwrap_or_default();
            self.compute_face_normals(geometry, range);
            for (output_normal, &normal) in output.iter_mut().zip(&self.normals) {
                *output_normal =
                    if normal == DVec3::ZERO { DVec3::Y } else { normal }.as_vec3().into();
            }
        }
    }

    /// Appends to `output`, for each corner in `range`, its face's unit normal times its angle.
    pub fn append_weighted_normals(
        &mut self,
        geometry: FaceGeometry,
        range: Range<ElementOffset>,
        output: &mut Vec<Vec3A>,
    ) {
        for range in elements::split_faces(FACES_PER_BLOCK, geometry.face_sizes, range) {
            self.compute_face_normals(geometry, range.clone());
            self.compute_corner_angles(iterate_relative_faces(geometry, range.clone()));
            let start_offset = output.len();
            output.resize(start_offset + self.angles.len(), Vec3A::ZERO);
            let output = &mut output[start_offset..];
            for (face, normal) in iterate_relative_faces(geometry, range).zip(&self.normals) {
                let normal = normal.as_vec3a();
                face.for_each(|corner| output[corner] = normal * self.angles[corner]);
            }
        }
    }

    /// Fills `points` and `normals` for the faces in `range`.
    fn compute_face_normals(&mut self, geometry: FaceGeometry, range: Range<ElementOffset>) {
        let corners = geometry.corners[range.start.corner..range.end.corner].iter();
        self.points.clear();
        self.points.extend(corners.map(|&index| DVec3::from(geometry.positions[index as usize])));
        self.normals.resize(count_faces(&range), DVec3::ZERO);
        for (vector, face) in self.normals.iter_mut().zip(iterate_relative_faces(geometry, range)) {
            *vector = match self.points[face] {
                [a, b, c] => compute_area_vector(&[a, b, c]),
                ref points => compute_area_vector(points),
            };
        }
        dispatch!(Level::new(), _ => {
            for vector in &mut self.normals {
                let inverse_length = vector.length_recip();
                let normal = *vector * inverse_length;
                *vector =
                    if inverse_length > 0.0 && inverse_length < f64::MAX { normal } else { DVec3::ZERO };
            }
        });
    }

    fn compute_corner_angles(&mut self, faces: impl Iterator<Item = Range<usize>>) {
        let compute_edge_products = |previous_point: DVec3, corner: DVec3, next_point: DVec3| {
            let (incoming_edge, outgoing_edge) = (previous_point - corner, next_point - corner);
            [
                incoming_edge.dot(outgoing_edge),
                incoming_edge.length_squared() * outgoing_edge.length_squared(),
            ]
        };
        self.edge_products.resize(self.points.len(), [0.0; 2]);
        self.angles.resize(self.points.len(), 0.0);
        dispatch!(Level::new(), _ => {
            for face in faces {
                match (&self.points[face.clone()], &mut self.edge_products[face]) {
                    (&[a, b, c], [a_products, b_products, c_products]) => {
                        (*a_products, *b_products, *c_products) = (
                            compute_edge_products(c, a, b),
                            compute_edge_products(a, b, c),
                            compute_edge_products(b, c, a),
                        );
                    }
                    (points, edge_products) => {
                        let mut previous_point = points[points.len() - 1];
                        let pairs = edge_products.iter_mut().zip(points);
                        for (index, (output, &corner)) in pairs.enumerate() {
                            let next_point = *points.get(index + 1).unwrap_or(&points[0]);
                            *output = compute_edge_products(previous_point, corner, next_point);
                            previous_point = corner;
                        }
                    }
                }
            }
            for (angle, [dot, squared_length_product]) in
                self.angles.iter_mut().zip(&self.edge_products)
            {
                *angle = approximate_acos((dot / squared_length_product.sqrt()) as f32);
            }
        });
    }
}

/// The corner range of each face, relative to the start of `range`.
fn iterate_relative_faces(
    geometry: FaceGeometry,
    range: Range<ElementOffset>,
) -> impl Iterator<Item = Range<usize>> {
    let first_corner = range.start.corner;
    elements::iterate_faces(geometry.face_sizes, range)
        .map(move |face| face.start - first_corner..face.end - first_corner)
}
