//! Morphing and linear blend skinning of one primitive.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4, f32x16};

use super::simd;
use crate::model::{Influences, MorphOffsets, MorphTarget, Primitive};

/// A skinning matrix that fills one cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct AlignedMatrix(pub [f32; 16]);

/// Posed vertices. Reuse one instance: it allocates only for a mesh larger than all previous ones.
#[derive(Clone, Debug, Default)]
pub struct Vertices {
    positions: VectorBuffer,
    normals: VectorBuffer,
    morph_buffers: [Vec<[f32; 3]>; 2],
    /// Its length is a power of two, so that a mask keeps joint indices in bounds.
    pub(super) palette: Vec<AlignedMatrix>,
    pub(super) morph_weights: Vec<f32>,
}

/// Packed 3D vectors with one float of padding, so that each can be written with a 4-lane store.
#[derive(Clone, Debug, Default)]
struct VectorBuffer {
    components: Vec<f32>,
    vertex_count: usize,
}

impl VectorBuffer {
    fn resize(&mut self, vertex_count: usize) -> &mut [f32] {
        self.vertex_count = vertex_count;
        if self.components.len() <= vertex_count * 3 {
            self.components.resize(vertex_count * 3 + 1, 0.0);
        }
        &mut self.components[..=vertex_count * 3]
    }

    fn as_vectors(&self) -> &[[f32; 3]] {
        self.components[..self.vertex_count * 3].as_chunks().0
    }
}

impl Vertices {
    /// Positions in model space, in the primitive's order.
    pub fn positions(&self) -> &[[f32; 3]] {
        self.positions.as_vectors()
    }

    /// Unit normals in model space; empty if the primitive has none.
    pub fn normals(&self) -> &[[f32; 3]] {
        self.normals.as_vectors()
    }

    /// Applies the morph weights and the palette to `primitive`. If `is_rigid`, the first matrix
    /// transforms its positions and the second its normals.
    pub(super) fn deform_primitive(
        &mut self,
        simd_level: Level,
        primitive: &Primitive,
        is_rigid: bool,
    ) {
        let [position_buffer, normal_buffer] = &mut self.morph_buffers;
        let iter_targets = || primitive.targets.iter().zip(&self.morph_weights);
        let job = SkinningJob {
            positions: apply_morph_targets(
                &primitive.positions,
                iter_targets(),
                |target| &target.positions,
                position_buffer,
            ),
            normals: apply_morph_targets(
                &primitive.normals,
                iter_targets(),
                |target| &target.normals,
                normal_buffer,
            ),
            influences: if is_rigid { &[] } else { &primitive.influences },
            palette: &self.palette,
        };
        let positions = self.positions.resize(job.positions.len());
        let normals = self.normals.resize(job.normals.len());
        dispatch!(simd_level, simd => job.skin_vertices(simd, positions, normals));
    }
}

/// Returns `base_vectors` plus the weighted `targets`, using `scratch_buffer` if any of them has an
/// effect.
fn apply_morph_targets<'a>(
    base_vectors: &'a [[f32; 3]],
    targets: impl Iterator<Item = (&'a MorphTarget, &'a f32)>,
    get_offsets: impl Fn(&MorphTarget) -> &MorphOffsets,
    scratch_buffer: &'a mut Vec<[f32; 3]>,
) -> &'a [[f32; 3]] {
    scratch_buffer.clear();
    for (target, &weight) in targets.filter(|(target, _)| !get_offsets(target).is_empty()) {
        // Reserve even at weight zero, so that later frames do not allocate.
        scratch_buffer.reserve(base_vectors.len() - scratch_buffer.len());
        if weight == 0.0 {
            continue;
        }
        if scratch_buffer.is_empty() {
            scratch_buffer.extend_from_slice(base_vectors);
        }
        get_offsets(target).add_scaled_to(scratch_buffer, weight);
    }
    if scratch_buffer.is_empty() { base_vectors } else { scratch_buffer }
}

struct SkinningJob<'a> {
    positions: &'a [[f32; 3]],
    normals: &'a [[f32; 3]],
    influences: &'a [Influences],
    palette: &'a [AlignedMatrix],
}

impl SkinningJob<'_> {
    #[inline(always)]
    fn skin_vertices<S: Simd>(&self, simd: S, positions: &mut [f32], normals: &mut [f32]) {
        let vertex_count = self.positions.len();
        let zero = f32x16::splat(simd, 0.0);
        match self.influences {
            [] => {
                let matrix = simd::load_columns(simd, &self.palette[0].0);
                for (vertex, &position) in self.positions.iter().enumerate() {
                    store_vector(
                        simd::transform_vector(&matrix, position) + matrix[3],
                        positions,
                        vertex,
                    );
                }
                let matrix = simd::load_columns(simd, &self.palette[1].0);
                for (vertex, &normal) in self.normals.iter().enumerate() {
                    store_vector(simd::transform_vector(&matrix, normal), normals, vertex);
                }
            }
            [influence_set] => {
                let (joints, weights) =
                    (&influence_set.joints[..vertex_count], &influence_set.weights[..vertex_count]);
                for vertex in 0..vertex_count {
                    let matrix = self.blend_matrices(simd, zero, &joints[vertex], &weights[vertex]);
                    self.transform_vertex(simd, matrix, vertex, positions, normals);
                }
            }
            influence_sets => {
                for vertex in 0..vertex_count {
                    let mut matrix = zero;
                    for influence_set in influence_sets {
                        matrix = self.blend_matrices(
                            simd,
                            matrix,
                            &influence_set.joints[vertex],
                            &influence_set.weights[vertex],
                        );
                    }
                    self.transform_vertex(simd, matrix, vertex, positions, normals);
                }
            }
        }
        // Normalizing in a separate pass vectorizes across vertices.
        for [x, y, z] in normals.as_chunks_mut().0 {
            let inverse_length = 1.0 / (*x * *x + *y * *y + *z * *z + f32::MIN_POSITIVE).sqrt();
            (*x, *y, *z) = (*x * inverse_length, *y * inverse_length, *z * inverse_length);
        }
    }

    #[inline(always)]
    fn blend_matrices<S: Simd>(
        &self,
        simd: S,
        mut matrix_sum: f32x16<S>,
        joints: &[u16; 4],
        weights: &[f32; 4],
    ) -> f32x16<S> {
        let joint_index_mask = self.palette.len() - 1;
        let palette = &self.palette[..=joint_index_mask];
        // Most vertices have one or two joints, like adjacent vertices, so the branch predicts
        // well.
        let has_at_most_two_joints = weights[2].to_bits() | weights[3].to_bits() == 0;
        for (index, &weight) in weights.iter().enumerate() {
            if index == 2 && has_at_most_two_joints {
                break;
            }
            matrix_sum =
                simd::load_lanes(simd, &palette[usize::from(joints[index]) & joint_index_mask].0)
                    .mul_add(weight, matrix_sum);
        }
        matrix_sum
    }

    #[inline(always)]
    fn transform_vertex<S: Simd>(
        &self,
        simd: S,
        matrix: f32x16<S>,
        vertex: usize,
        positions: &mut [f32],
        normals: &mut [f32],
    ) {
        let (low_columns, high_columns) = simd.split_f32x16(matrix);
        let ((x, y), (z, translation)) =
            (simd.split_f32x8(low_columns), simd.split_f32x8(high_columns));
        let columns = [x, y, z, translation];
        store_vector(
            simd::transform_vector(&columns, self.positions[vertex]) + translation,
            positions,
            vertex,
        );
        if let Some(&normal) = self.normals.get(vertex) {
            store_vector(simd::transform_vector(&columns, normal), normals, vertex);
        }
    }
}

#[inline(always)]
fn store_vector<S: Simd>(vector: f32x4<S>, components: &mut [f32], vertex: usize) {
    vector.store_slice(&mut components[vertex * 3..vertex * 3 + 4]);
}
