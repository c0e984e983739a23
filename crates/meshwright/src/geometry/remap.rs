//! Deduplication of vertices by value, and the resulting index remaps.

use std::hash::{BuildHasher, Hash};

use bytemuck::Pod;
use hashbrown::hash_table::{Entry, HashTable};

use crate::model::{Buffer, Primitive};
use crate::task::{memory, parallel};

/// A hash key that is equal for equal positions.
#[inline]
pub(crate) fn to_position_key([x, y, z]: [f32; 3]) -> [u32; 3] {
    // Adding zero maps -0 to 0.
    [(x + 0.0).to_bits(), (y + 0.0).to_bits(), (z + 0.0).to_bits()]
}

/// For each index below `item_count`, the lowest index for which `get_key` returns an equal key.
pub(crate) fn find_first_occurrences<K: Hash + Eq>(
    item_count: usize,
    get_key: impl Fn(usize) -> K + Sync,
) -> Vec<u32> {
    /// Target item count per hash partition, chosen so that each partition's table fits in cache.
    const PARTITION_SIZE: usize = 1 << 15;
    let (hasher, partition_count) =
        (foldhash::fast::RandomState::default(), item_count.div_ceil(PARTITION_SIZE));
    let job_start_indices = (0..item_count).step_by(PARTITION_SIZE.max(item_count / 64)).collect();
    let job_partitions = parallel::map(job_start_indices, |start_index: usize| {
        let item_range =
            start_index..item_count.min(start_index + PARTITION_SIZE.max(item_count / 64));
        let capacity = item_range.len() / partition_count * 9 / 8;
        let mut partitions: Vec<_> =
            (0..partition_count).map(|_| Vec::with_capacity(capacity)).collect();
        for item_index in item_range {
            let hash = hasher.hash_one(get_key(item_index));
            partitions[(((hash >> 32) * partition_count as u64) >> 32) as usize]
                .push((hash as u32, item_index as u32));
        }
        partitions
    });
    let duplicates = parallel::map((0..partition_count).collect(), |partition_index| {
        let expand_hash = |&(hash, _): &(u32, u32)| u64::from(hash) << 32 | u64::from(hash);
        let mut table = HashTable::with_capacity(
            job_partitions.iter().map(|partitions| partitions[partition_index].len()).sum(),
        );
        let duplicates = job_partitions
            .iter()
            .flat_map(|partitions| &partitions[partition_index])
            .filter_map(|&(hash, item_index)| {
                let has_same_key = |entry: &(u32, u32)| {
                    entry.0 == hash && get_key(entry.1 as usize) == get_key(item_index as usize)
                };
                match table.entry(expand_hash(&(hash, item_index)), has_same_key, expand_hash) {
                    Entry::Occupied(entry) => return Some((item_index, entry.get().1)),
                    Entry::Vacant(entry) => entry.insert((hash, item_index)),
                };
                None
            });
        duplicates.collect::<Vec<_>>()
    });
    drop(job_partitions);
    let mut first_occurrences: Vec<u32> = (0..item_count as u32).collect();
    duplicates
        .into_iter()
        .flatten()
        .for_each(|(item_index, first_index)| first_occurrences[item_index as usize] = first_index);
    first_occurrences
}

/// Merges the corners that have the same position index and for which `is_equal` returns true.
///
/// `position_indices` has one index below `position_count` for each corner. Returns the first
/// corner of each vertex, and the vertex index of each corner.
pub(crate) fn deduplicate_vertices(
    position_indices: impl ExactSizeIterator<Item = u32>,
    position_count: usize,
    is_equal: impl Fn(usize, usize) -> bool,
) -> (Vec<u32>, Vec<u32>) {
    /// Only this many of a position's latest vertices are compared, so that high valence takes
    /// linear time.
    const MAX_CANDIDATES: usize = 8;
    // Links are 1-based, so that a large table needs no initialization beyond zeroed pages.
    let mut list_heads: Vec<u32> = memory::allocate_zeroed(position_count);
    let [mut first_occurrences, mut next_links, mut vertex_indices] =
        [(); 3].map(|()| memory::allocate_zeroed::<u32>(position_indices.len()));
    let mut vertex_count = 0;
    for ((corner, position_index), vertex_index) in
        position_indices.enumerate().zip(&mut vertex_indices)
    {
        let list_head = &mut list_heads[position_index as usize];
        let candidate_vertices = std::iter::successors(list_head.checked_sub(1), |&vertex| {
            next_links[vertex as usize].checked_sub(1)
        });
        let existing_vertex = candidate_vertices
            .take(MAX_CANDIDATES)
            .find(|&vertex| is_equal(first_occurrences[vertex as usize] as usize, corner));
        *vertex_index = existing_vertex.unwrap_or_else(|| {
            (first_occurrences[vertex_count], next_links[vertex_count]) =
                (corner as u32, *list_head);
            vertex_count += 1;
            *list_head = vertex_count as u32;
            *list_head - 1
        });
    }
    first_occurrences.truncate(vertex_count);
    (first_occurrences, vertex_indices)
}

impl Primitive {
    /// Converts a per-corner attribute, given by `get_value`, to a per-vertex one. A vertex whose
    /// corners have different values is split.
    pub(super) fn split_vertices_by<T: Pod + Send + PartialEq>(
        &mut self,
        get_value: impl Fn(usize) -> T + Sync,
    ) -> Buffer<T> {
        let old_indices = &self.indices[..];
        let (mut first_occurrences, new_indices) =
            deduplicate_vertices(old_indices.iter().copied(), self.positions.len(), |a, b| {
                get_value(a) == get_value(b)
            });
        let values = generate_parallel(first_occurrences.len(), |vertex| {
            get_value(first_occurrences[vertex] as usize)
        });
        first_occurrences
            .iter_mut()
            .for_each(|first_index| *first_index = old_indices[*first_index as usize]);
        *self = self.with_vertices(&first_occurrences, new_indices.into());
        values.into()
    }
}

/// An array with `get_value` of each index below `item_count`, computed in parallel.
pub(super) fn generate_parallel<T: Pod + Send>(
    item_count: usize,
    get_value: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    let mut values = memory::allocate_zeroed(item_count);
    parallel::for_each(
        values.chunks_mut(parallel::GRAIN_SIZE).enumerate(),
        |(chunk_index, values)| {
            values
                .iter_mut()
                .zip(chunk_index * parallel::GRAIN_SIZE..)
                .for_each(|(value, index)| *value = get_value(index));
        },
    );
    values
}
