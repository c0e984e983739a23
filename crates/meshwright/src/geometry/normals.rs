//! Normal generation for indexed triangles.

use glam::{Vec3, Vec3A};

use super::remap::{find_first_occurrences, generate_parallel, to_position_key};
use super::shading::{compute_area_vector, compute_corner_angle};
use crate::model::{Buffer, Mesh, Model, Primitive, Topology};
use crate::task::{memory, parallel};

/// The source of a model's normals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Normals {
    /// The file's normals, or normals generated from its smoothing groups. Flat-shaded triangles
    /// store none.
    #[default]
    File,
    /// Like [`File`](Self::File), but flat-shaded triangles also store normals.
    Always,
    /// One normal for each face, ignoring the file's normals.
    Flat,
    /// Normals averaged over all faces that share a position, ignoring the file's normals.
    Smooth,
}

impl Model {
    /// Applies `mode` to all triangles. Replacing normals also removes the tangents, and the morph
    /// deltas of both.
    pub(crate) fn apply_normal_mode(&mut self, mode: Normals) {
        if mode == Normals::File {
            return;
        }
        let count_indices = |mesh: &&mut Mesh| {
            mesh.primitives.iter().map(|primitive| primitive.indices.len()).sum()
        };
        parallel::map_weighted(self.meshes.iter_mut(), count_indices, |(): &mut (), mesh| {
            if mode == Normals::Smooth {
                return generate_smooth_normals(mesh);
            }
            for primitive in iterate_triangle_primitives(mesh)
                .filter(|primitive| mode == Normals::Flat || primitive.normals.is_empty())
            {
                primitive.generate_flat_normals();
            }
        });
    }
}

fn iterate_triangle_primitives(mesh: &mut Mesh) -> impl Iterator<Item = &mut Primitive> {
    mesh.primitives.iter_mut().filter(|primitive| primitive.topology == Topology::Triangles)
}

/// Averages the face normals at each position, weighted by corner angle, across primitives and
/// seams.
fn generate_smooth_normals(mesh: &mut Mesh) {
    let position_buffers: Vec<_> =
        iterate_triangle_primitives(mesh).map(|primitive| primitive.positions.clone()).collect();
    let positions = match &position_buffers[..] {
        [buffer] => buffer.clone(),
        _ => position_buffers.iter().flat_map(|buffer| buffer.iter().copied()).collect(),
    };
    let positions = &positions[..];
    let position_remap =
        find_first_occurrences(positions.len(), |vertex| to_position_key(positions[vertex]));
    let vertex_offsets = position_buffers.iter().scan(0, |end_offset, buffer| {
        Some(std::mem::replace(end_offset, *end_offset + buffer.len()))
    });

    let mut normal_sums: Vec<Vec3> = memory::allocate_zeroed(position_remap.len());
    for (primitive, vertex_offset) in iterate_triangle_primitives(mesh).zip(vertex_offsets.clone())
    {
        // Each batch is computed in parallel, and summed in order while it is still in cache.
        for batch in primitive.indices.as_chunks().0.chunks(4 * parallel::GRAIN_SIZE) {
            let face_normals_and_angles = generate_parallel(batch.len(), |face| {
                let corners @ [a, b, c] =
                    get_corner_positions(&positions[vertex_offset..], batch[face]);
                let compute_angle = |apex: Vec3, a: Vec3, b: Vec3| {
                    compute_corner_angle(Vec3A::from(a - apex), Vec3A::from(b - apex))
                };
                let angles = Vec3::new(
                    compute_angle(a, b, c),
                    compute_angle(b, c, a),
                    compute_angle(c, a, b),
                );
                [compute_face_normal(corners).unwrap_or_default(), angles]
            });
            for (triangle, [normal, angles]) in batch.iter().zip(face_normals_and_angles) {
                for (&vertex, angle) in triangle.iter().zip(angles.to_array()) {
                    normal_sums[position_remap[vertex_offset + vertex as usize] as usize] +=
                        normal * angle;
                }
            }
        }
    }
    for (primitive, vertex_offset) in iterate_triangle_primitives(mesh).zip(vertex_offsets) {
        let get_normal = |vertex| {
            normal_sums[position_remap[vertex_offset + vertex] as usize]
                .normalize_or(Vec3::Y)
                .to_array()
        };
        primitive.replace_normals(generate_parallel(primitive.positions.len(), get_normal).into());
    }
}

#[inline]
fn get_corner_positions(positions: &[[f32; 3]], [a, b, c]: [u32; 3]) -> [Vec3; 3] {
    [positions[a as usize].into(), positions[b as usize].into(), positions[c as usize].into()]
}

#[inline]
fn compute_face_normal([a, b, c]: [Vec3; 3]) -> Option<Vec3> {
    compute_area_vector(&[a.as_dvec3(), b.as_dvec3(), c.as_dvec3()])
        .try_normalize()
        .map(|normal| normal.as_vec3())
}

impl Primitive {
    /// Replaces the normals with face normals, splitting vertices where necessary.
    pub(crate) fn generate_flat_normals(&mut self) {
        let (positions, triangles) = (&self.positions[..], self.indices.as_chunks().0);
        let face_normals = generate_parallel(triangles.len(), |face| {
            compute_face_normal(get_corner_positions(positions, triangles[face]))
                .unwrap_or(Vec3::Y)
                .to_array()
        });
        self.replace_normals(Buffer::default());
        self.normals = self.split_vertices_by(|corner| face_normals[corner / 3]);
    }

    fn replace_normals(&mut self, normals: Buffer<[f32; 3]>) {
        (self.normals, self.tangents) = (normals, Buffer::default());
        for target in &mut self.targets {
            (target.normals, target.tangents) = Default::default();
        }
    }
}
