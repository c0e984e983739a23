//! Morph targets, stored sparsely where they move few vertices.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::Buffer;

/// What a morph target adds to each vertex at weight 1. Empty offsets add nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// Added to positions.
    pub positions: MorphOffsets,
    /// Added to normals.
    pub normals: MorphOffsets,
    /// Added to tangents.
    pub tangents: MorphOffsets,
}

/// One offset for each vertex of a primitive, or none at all.
///
/// It derefs to a dense [`Buffer`]. For sparse storage the first deref allocates that buffer;
/// the methods of this type never do.
#[derive(Clone)]
pub struct MorphOffsets(OffsetStorage);

#[derive(Clone)]
enum OffsetStorage {
    Dense(Buffer<[f32; 3]>),
    Sparse(Arc<SparseOffsets>),
}

struct SparseOffsets {
    vertex_count: usize,
    /// Strictly ascending, and below `vertex_count`.
    vertex_indices: Vec<u32>,
    offsets: Vec<[f32; 3]>,
    dense_offsets: OnceLock<Buffer<[f32; 3]>>,
}

impl SparseOffsets {
    fn to_dense(&self) -> Buffer<[f32; 3]> {
        let mut dense_offsets = vec![[0.0; 3]; self.vertex_count];
        for (&vertex, &offset) in self.vertex_indices.iter().zip(&self.offsets) {
            dense_offsets[vertex as usize] = offset;
        }
        dense_offsets.into()
    }
}

impl MorphOffsets {
    /// Offsets for `vertex_count` vertices that are zero except at the vertex indices in `entries`.
    /// The storage is sparse unless dense storage is smaller.
    ///
    /// # Panics
    /// If the indices are not strictly ascending, or not below `vertex_count`.
    pub fn from_entries(
        vertex_count: usize,
        entries: impl IntoIterator<Item = (u32, [f32; 3])>,
    ) -> Self {
        let (mut vertex_indices, mut offsets): (Vec<u32>, Vec<[f32; 3]>) =
            entries.into_iter().filter(|&(_, offset)| offset != [0.0; 3]).unzip();
        assert!(
            vertex_indices.is_sorted_by(|a, b| a < b),
            "vertex indices must be strictly ascending"
        );
        assert!(
            vertex_indices.last().is_none_or(|&last_index| (last_index as usize) < vertex_count),
            "vertex indices must be below vertex_count = {vertex_count}"
        );
        vertex_indices.shrink_to_fit();
        offsets.shrink_to_fit();
        let sparse_offsets =
            SparseOffsets { vertex_count, vertex_indices, offsets, dense_offsets: OnceLock::new() };
        match Self::is_sparse_smaller(sparse_offsets.vertex_indices.len(), vertex_count) {
            true => Self(OffsetStorage::Sparse(Arc::new(sparse_offsets))),
            false => sparse_offsets.to_dense().into(),
        }
    }

    /// A sparse entry takes 16 bytes, and a dense element 12.
    pub(crate) fn is_sparse_smaller(entry_count: usize, vertex_count: usize) -> bool {
        (entry_count as u64) * 16 < (vertex_count as u64) * 12
    }

    /// The number of vertices; 0 if there are no offsets.
    pub fn len(&self) -> usize {
        match &self.0 {
            OffsetStorage::Dense(offsets) => offsets.len(),
            OffsetStorage::Sparse(sparse_offsets) => sparse_offsets.vertex_count,
        }
    }

    /// Whether there are no offsets.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each non-zero offset with its vertex index, in ascending order of index.
    pub fn entries(&self) -> impl Iterator<Item = (u32, [f32; 3])> {
        let (vertex_indices, offsets) = self.get_storage();
        let entries = offsets.iter().enumerate().filter(|&(_, &offset)| offset != [0.0; 3]);
        entries.map(move |(index, &offset)| {
            (vertex_indices.map_or(index as u32, |vertex_indices| vertex_indices[index]), offset)
        })
    }

    /// Adds `weight` times each offset to the element of `values` with its vertex index.
    ///
    /// # Panics
    /// May panic if `values` has fewer than [`len`](Self::len) elements.
    pub fn add_scaled_to(&self, values: &mut [[f32; 3]], weight: f32) {
        let add_scaled_offsets = |sums: &mut [f32], offsets: &[f32]| {
            sums.iter_mut().zip(offsets).for_each(|(sum, offset)| *sum += weight * offset);
        };
        match self.get_storage() {
            (None, offsets) => {
                add_scaled_offsets(values.as_flattened_mut(), offsets.as_flattened())
            }
            (Some(vertex_indices), offsets) => {
                for (&vertex, offset) in vertex_indices.iter().zip(offsets) {
                    add_scaled_offsets(&mut values[vertex as usize], offset);
                }
            }
        }
    }

    /// The stored offsets and, if the storage is sparse, the vertex index of each.
    pub(crate) fn get_storage(&self) -> (Option<&[u32]>, &[[f32; 3]]) {
        match &self.0 {
            OffsetStorage::Dense(offsets) => (None, offsets),
            OffsetStorage::Sparse(sparse_offsets) => {
                (Some(&sparse_offsets.vertex_indices), &sparse_offsets.offsets)
            }
        }
    }

    /// Applies `transform`, which must map zero to zero, to every offset.
    pub(crate) fn map_linear(&self, transform: impl Fn([f32; 3]) -> [f32; 3]) -> Self {
        match &self.0 {
            OffsetStorage::Dense(offsets) => offsets.iter().copied().map(transform).collect(),
            OffsetStorage::Sparse(_) => Self::from_entries(
                self.len(),
                self.entries().map(|(vertex, offset)| (vertex, transform(offset))),
            ),
        }
    }

    /// The offsets whose element `i` is element `source_indices[i]` of these.
    pub(crate) fn gather(&self, source_indices: &[u32]) -> Self {
        match self.get_storage() {
            _ if self.is_empty() => Self::default(),
            (None, offsets) => {
                source_indices.iter().map(|&vertex| offsets[vertex as usize]).collect()
            }
            (Some(stored_indices), offsets) => {
                let stored_index_range =
                    *stored_indices.first().unwrap_or(&1)..=*stored_indices.last().unwrap_or(&0);
                let candidates = (0..)
                    .zip(source_indices)
                    .filter(|(_, source_index)| stored_index_range.contains(source_index));
                let entries = candidates.filter_map(|(vertex, source_index)| {
                    Some((vertex, offsets[stored_indices.binary_search(source_index).ok()?]))
                });
                Self::from_entries(source_indices.len(), entries)
            }
        }
    }
}

impl Deref for MorphOffsets {
    type Target = Buffer<[f32; 3]>;

    fn deref(&self) -> &Buffer<[f32; 3]> {
        match &self.0 {
            OffsetStorage::Dense(offsets) => offsets,
            OffsetStorage::Sparse(sparse_offsets) => {
                sparse_offsets.dense_offsets.get_or_init(|| sparse_offsets.to_dense())
            }
        }
    }
}

impl Default for MorphOffsets {
    fn default() -> Self {
        Buffer::default().into()
    }
}

impl PartialEq for MorphOffsets {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.entries().eq(other.entries())
    }
}

impl From<Buffer<[f32; 3]>> for MorphOffsets {
    fn from(offsets: Buffer<[f32; 3]>) -> Self {
        Self(OffsetStorage::Dense(offsets))
    }
}

impl From<Vec<[f32; 3]>> for MorphOffsets {
    fn from(offsets: Vec<[f32; 3]>) -> Self {
        Buffer::from(offsets).into()
    }
}

impl FromIterator<[f32; 3]> for MorphOffsets {
    fn from_iter<I: IntoIterator<Item = [f32; 3]>>(offsets: I) -> Self {
        Buffer::from_iter(offsets).into()
    }
}

impl fmt::Debug for MorphOffsets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_PRINTED_ENTRIES: usize = 24;
        write!(formatter, "{} vertices ", self.len())?;
        formatter.debug_map().entries(self.entries().take(MAX_PRINTED_ENTRIES)).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sparse_and_dense_storage_produce_equal_results() {
        let mut random = fastrand::Rng::with_seed(12);
        for _ in 0..100 {
            let vertex_count = random.usize(1..40);
            let mut create_offset = |_| [f32::from(random.u8(..16).saturating_sub(11)), 0.0, 0.0];
            let dense_offsets: MorphOffsets = (0..vertex_count).map(&mut create_offset).collect();
            let sparse_offsets = MorphOffsets::from_entries(vertex_count, dense_offsets.entries());
            let vertex_indices: Vec<u32> =
                (0..50).map(|_| random.u32(..vertex_count as u32)).collect();
            let apply_offsets = |offsets: &MorphOffsets| {
                let mut values = vec![[1.0; 3]; vertex_indices.len()];
                let swizzled_offsets = offsets.map_linear(|[x, y, z]| [y, x, z]);
                swizzled_offsets.gather(&vertex_indices).add_scaled_to(&mut values, 0.5);
                values
            };
            assert_eq!(apply_offsets(&sparse_offsets), apply_offsets(&dense_offsets));
            assert_eq!(sparse_offsets[..], dense_offsets[..]);
        }
    }

    #[test]
    fn storage_is_sparse_only_where_that_is_smaller() {
        let is_sparse = |entry_count: u32| {
            let entries = (0..entry_count).map(|vertex| (vertex, [1.0; 3]));
            MorphOffsets::from_entries(100, entries).get_storage().0.is_some()
        };
        assert_eq!([0, 74, 75, 100].map(is_sparse), [true, true, false, false]);
    }
}
