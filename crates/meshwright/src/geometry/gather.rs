//! Parallel gathering of vertex attributes by index. The buffers of one call share one allocation.

use bytemuck::Pod;

use crate::model::Buffer;
use crate::task::memory::split_mut;
use crate::task::parallel::GRAIN_SIZE;
use crate::task::{memory, parallel};

/// For each of `index_lists`, a buffer with `get_value` of each index.
pub(crate) fn gather_values<'a, T: Pod + Send>(
    index_lists: impl Iterator<Item = &'a [u32]> + Clone + Send,
    get_value: impl Fn(usize) -> T + Sync,
) -> Vec<Buffer<T>> {
    let fill_chunk = |_, indices: &[u32], output: &mut [T]| {
        let pairs = output.iter_mut().zip(indices);
        pairs.for_each(|(value, &index)| *value = get_value(index as usize));
    };
    gather_chunks(index_lists, fill_chunk).0
}

/// As [`gather_values`], but calls `fill_chunk(list_index, indices, output)` for each chunk of a
/// list, and also returns the results of those calls.
pub(super) fn gather_chunks<'a, T: Pod + Send, R: Send>(
    index_lists: impl Iterator<Item = &'a [u32]> + Clone + Send,
    fill_chunk: impl Fn(usize, &[u32], &mut [T]) -> R + Sync,
) -> (Vec<Buffer<T>>, Vec<R>) {
    let mut values =
        memory::allocate_zeroed(index_lists.clone().map(|index_list| index_list.len()).sum());
    let chunks = index_lists.clone().enumerate().flat_map(|(list_index, index_list)| {
        index_list.chunks(GRAIN_SIZE).map(move |chunk| (list_index, chunk))
    });
    let outputs = split_mut(&mut values, chunks.clone().map(|(_, chunk)| chunk.len()));
    let chunk_results = parallel::map_weighted(
        chunks.zip(outputs),
        |(_, output)| output.len(),
        |(): &mut (), ((list_index, chunk), output)| fill_chunk(list_index, chunk, output),
    );
    let (values, mut end_offset) = (Buffer::from(values), 0);
    let buffers = index_lists.map(|index_list| {
        end_offset += index_list.len();
        values.slice(end_offset - index_list.len()..end_offset)
    });
    (buffers.collect(), chunk_results)
}
