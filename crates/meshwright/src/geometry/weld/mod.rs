//! Welding: from separate position, UV and normal indices per corner to one vertex index.

mod welder;

use fearless_simd::{Level, dispatch};

use crate::task::parallel::GRAIN_SIZE;
use crate::task::{memory, parallel};
pub(crate) use welder::Welder;

/// The attribute indices of a mesh's corners. Welding works in place, because there are never more
/// vertices than corners.
pub(crate) struct CornerIndices<'a> {
    /// Input: the position index of each corner. Output: the vertex index of each corner.
    pub corners: &'a mut [u32],
    /// Input: as long as `corners`, and either all zeros or a copy of it. Output: starts with the
    /// position index of each vertex.
    pub positions: &'a mut [u32],
    /// UV and normal indices, each empty or as long as `corners`. Input: those of each corner.
    /// Output: starts with those of each vertex.
    pub attributes: [&'a mut [u32]; 2],
}

impl CornerIndices<'_> {
    /// Creates one vertex for each distinct combination of indices. Returns the vertex count.
    pub fn weld(&mut self, welder: &mut Welder) -> usize {
        let (min_index, index_span) = compute_index_range(self.corners);
        match self.find_constant_offsets() {
            Some(attribute_offsets) if index_span <= 4 * self.corners.len() => {
                self.weld_by_position(min_index, index_span, attribute_offsets)
            }
            _ => self.weld_by_key(welder, index_span),
        }
    }

    /// Creates one vertex for each corner, without welding. Returns the vertex count.
    pub fn create_vertex_per_corner(&mut self) -> usize {
        let chunks = self.corners.chunks_mut(GRAIN_SIZE).zip(self.positions.chunks_mut(GRAIN_SIZE));
        parallel::for_each(chunks.enumerate(), |(chunk_index, (corners, positions))| {
            positions.copy_from_slice(corners);
            let first_vertex = (chunk_index * GRAIN_SIZE) as u32;
            let corners = corners.iter_mut().enumerate();
            corners.for_each(|(offset, corner)| *corner = first_vertex + offset as u32);
        });
        self.corners.len()
    }

    /// For each attribute, its index minus the position index, if that is equal for all corners.
    fn find_constant_offsets(&self) -> Option<[u32; 2]> {
        let find_offset = |indices: &[u32]| {
            let pairs = indices.iter().zip(&*self.corners);
            let mut offsets = pairs.map(|(index, &position)| index.wrapping_sub(position));
            let first_offset = offsets.next().unwrap_or_default();
            offsets.all(|offset| offset == first_offset).then_some(first_offset)
        };
        Some([find_offset(self.attributes[0])?, find_offset(self.attributes[1])?])
    }

    /// The fast path for meshes whose position index determines the other indices, as in scans: the
    /// vertices are the referenced positions.
    fn weld_by_position(
        &mut self,
        min_index: u32,
        index_span: usize,
        attribute_offsets: [u32; 2],
    ) -> usize {
        let is_referenced = mark_referenced_positions(self.corners, min_index, index_span);
        let referenced_positions = (min_index..)
            .zip(is_referenced)
            .filter_map(|(position, is_referenced)| is_referenced.then_some(position));
        let pairs = self.positions.iter_mut().zip(referenced_positions);
        let vertex_count = pairs.map(|(output, position)| *output = position).count();
        let positions = &self.positions[..vertex_count];
        for (indices, offset) in self.attributes.iter_mut().zip(attribute_offsets) {
            let pairs = indices.iter_mut().zip(positions);
            pairs.for_each(|(index, position)| *index = position.wrapping_add(offset));
        }
        if vertex_count < index_span {
            let mut position_remap = memory::allocate_zeroed(index_span);
            let vertices = (0..).zip(positions);
            vertices.for_each(|(vertex, position)| {
                position_remap[(position - min_index) as usize] = vertex
            });
            remap_indices(self.corners, |position| position_remap[(position - min_index) as usize]);
        } else if min_index > 0 {
            remap_indices(self.corners, |position| position - min_index);
        }
        vertex_count
    }

    fn weld_by_key(&mut self, welder: &mut Welder, index_span: usize) -> usize {
        let [uvs, normals] = &mut self.attributes;
        // Atlas UVs are listed in face order even where positions are scattered, so buckets chosen
        // by UV index stay in cache. The result is the same for either key order.
        let corner_count = self.corners.len();
        let uv_span = if corner_count >= GRAIN_SIZE / 16 { compute_index_range(uvs).1 } else { 0 };
        let is_keyed_by_uv = uv_span > 0 && (corner_count / 8..index_span).contains(&uv_span);
        // An absent attribute is replaced by the other one, or by `positions`, which is still all
        // zeros or a copy of `corners`. Neither changes which keys are equal.
        let (uv_keys, normal_keys) = match (&**uvs, &**normals) {
            ([], []) => (&*self.positions, &*self.positions),
            (present_indices, []) | ([], present_indices) => (present_indices, present_indices),
            both_index_lists => both_index_lists,
        };
        let corners = self.corners.iter_mut().zip(uv_keys).zip(normal_keys);
        welder.reset(corner_count, if is_keyed_by_uv { uv_span } else { index_span });
        let (primary_indices, secondary_indices) = if is_keyed_by_uv {
            welder.assign_indices(
                corners.map(|((corner, &uv), &normal)| ([uv, *corner, normal], corner)),
            );
            (&mut **uvs, &mut *self.positions)
        } else {
            welder.assign_indices(
                corners.map(|((corner, &uv), &normal)| ([*corner, uv, normal], corner)),
            );
            (&mut *self.positions, &mut **uvs)
        };
        primary_indices.iter_mut().zip(welder.keys()).for_each(|(index, key)| *index = key[0]);
        secondary_indices.iter_mut().zip(welder.keys()).for_each(|(index, key)| *index = key[1]);
        normals.iter_mut().zip(welder.keys()).for_each(|(index, key)| *index = key[2]);
        welder.keys().len()
    }
}

/// The minimum of `indices`, and their span: `max - min + 1`.
fn compute_index_range(indices: &[u32]) -> (u32, usize) {
    let find_min_max = |indices: &[u32]| {
        dispatch!(Level::new(), _ => {
            let indices = indices.iter();
            indices.fold((u32::MAX, 0), |(min, max), &index| (min.min(index), max.max(index)))
        })
    };
    let merge_ranges = |a: (u32, u32), b: (u32, u32)| (a.0.min(b.0), a.1.max(b.1));
    let range = parallel::reduce(indices.chunks(GRAIN_SIZE), find_min_max, merge_ranges);
    range.map_or((0, 0), |(min, max)| (min, ((max - min) as usize).saturating_add(1)))
}

/// For each of the `index_span` position indices from `min_index`, whether `corners` contains it.
fn mark_referenced_positions(corners: &[u32], min_index: u32, index_span: usize) -> Vec<bool> {
    // Each thread writes a separate array, to avoid false sharing.
    let job_count =
        if corners.len() > GRAIN_SIZE { parallel::get_thread_count().min(4) } else { 1 };
    let mark_chunk = |corners: &[u32]| {
        let mut is_referenced = memory::allocate_zeroed(index_span);
        corners.iter().for_each(|&position| is_referenced[(position - min_index) as usize] = true);
        is_referenced
    };
    let merge_referenced_flags = |mut a: Vec<bool>, b: Vec<bool>| {
        a.iter_mut().zip(b).for_each(|(a, b)| *a |= b);
        a
    };
    let chunks = corners.chunks(corners.len().div_ceil(job_count).max(1));
    parallel::reduce(chunks, mark_chunk, merge_referenced_flags).unwrap_or_default()
}

fn remap_indices(indices: &mut [u32], map_index: impl Fn(u32) -> u32 + Sync) {
    parallel::for_each(indices.chunks_mut(GRAIN_SIZE), |indices| {
        indices.iter_mut().for_each(|index| *index = map_index(*index));
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the vertex index of each corner, and the position and UV index of each vertex.
    fn weld_corners<const N: usize>(
        mut corners: [u32; N],
        mut uvs: [u32; N],
    ) -> ([u32; N], Vec<(u32, u32)>) {
        let mut positions = [0; N];
        let attributes = [&mut uvs[..], &mut []];
        let vertex_count =
            CornerIndices { corners: &mut corners, positions: &mut positions, attributes }
                .weld(&mut Welder::default());
        (corners, positions.into_iter().zip(uvs).take(vertex_count).collect())
    }

    #[test]
    fn uv_seam_splits_a_position() {
        assert_eq!(
            weld_corners([7, 5, 6, 7, 6, 8], [0, 1, 2, 0, 3, 4]),
            ([0, 1, 2, 0, 3, 4], vec![(7, 0), (5, 1), (6, 2), (6, 3), (8, 4)])
        );
    }

    #[test]
    fn constant_uv_offset_returns_the_referenced_positions_in_order() {
        assert_eq!(
            weld_corners([7, 5, 6, 7, 6, 9], [2, 0, 1, 2, 1, 4]),
            ([2, 0, 1, 2, 1, 3], vec![(5, 0), (6, 1), (7, 2), (9, 4)])
        );
    }

    #[test]
    fn keys_that_overflow_one_bucket_stay_distinct() {
        let uvs: [u32; 400] = std::array::from_fn(|corner| corner as u32 % 200);
        let (indices, vertices) = weld_corners([3; 400], uvs);
        assert_eq!((indices, vertices.len()), (uvs, 200));
    }

    #[test]
    fn empty_input_returns_no_vertices() {
        assert_eq!(weld_corners([], []), ([], Vec::new()));
    }
}
