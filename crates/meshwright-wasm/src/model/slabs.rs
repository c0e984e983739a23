//! Assigns a model's arrays to slabs: the `ArrayBuffer`s into which JavaScript copies them.

use std::ops::Range;

use super::layout::define_packed_struct;

/// The capacity of a new slab. A larger array gets a dedicated slab.
const SLAB_BYTES: u32 = 256 << 20;
/// Arrays at most this far apart in memory are copied together, including the gap.
const MAX_GAP_BYTES: u32 = 64;

define_packed_struct! {
    /// One copy from WebAssembly memory to a slab.
    SlabCopy { start, end, slab, offset }
}

define_packed_struct! {
    /// The position of one array in the slabs. `offset` and `size` are in bytes.
    ArrayLocation { slab, offset, size }
}

pub struct SlabLayout {
    /// The number of bytes that are used in each slab.
    pub slab_sizes: Vec<u32>,
    pub copies: Vec<SlabCopy>,
    pub array_locations: Vec<ArrayLocation>,
}

impl SlabLayout {
    /// Assigns each array, given by its address range, to the first spare buffer that has space, or
    /// else to a new slab. Arrays that overlap in memory also overlap in their slab.
    pub fn new(
        address_ranges: impl Iterator<Item = Range<u32>>,
        spare_buffer_sizes: &[u32],
    ) -> Self {
        let mut sorted_ranges: Vec<_> = address_ranges.enumerate().collect();
        sorted_ranges.sort_unstable_by_key(|(_, range)| range.start);
        let mut layout = Self {
            slab_sizes: vec![0; spare_buffer_sizes.len()],
            copies: Vec::new(),
            array_locations: vec![ArrayLocation::default(); sorted_ranges.len()],
        };
        let mut remaining_ranges = &sorted_ranges[..];
        while let Some(&(_, Range { start: start_address, end: mut end_address })) =
            remaining_ranges.first()
        {
            let mut overlap_count = 1;
            while let Some((_, next_range)) = remaining_ranges
                .get(overlap_count)
                .filter(|(_, next_range)| next_range.start < end_address)
            {
                (end_address, overlap_count) = (end_address.max(next_range.end), overlap_count + 1);
            }
            let (slab, group_offset) =
                layout.allocate_range(start_address..end_address, spare_buffer_sizes);
            for (array_index, range) in
                remaining_ranges.split_off(..overlap_count).unwrap_or_default()
            {
                let (offset, size) =
                    (group_offset + (range.start - start_address), range.end - range.start);
                layout.array_locations[*array_index] = ArrayLocation { slab, offset, size };
            }
        }
        layout
    }

    /// Adds an address range that follows all earlier ones. Returns its slab index and offset.
    fn allocate_range(&mut self, range: Range<u32>, spare_buffer_sizes: &[u32]) -> (u32, u32) {
        let Range { start: start_address, end: end_address } = range;
        let has_space = |&index: &usize| {
            let capacity = spare_buffer_sizes.get(index).copied().unwrap_or(SLAB_BYTES);
            capacity.saturating_sub(self.slab_sizes[index] + MAX_GAP_BYTES)
                >= end_address - start_address
        };
        let slab_index = (0..self.slab_sizes.len()).find(has_space).unwrap_or_else(|| {
            self.slab_sizes.push(0);
            self.slab_sizes.len() - 1
        });
        let (slab, slab_size) = (slab_index as u32, &mut self.slab_sizes[slab_index]);
        let is_adjacent =
            |copy: &SlabCopy| copy.slab == slab && start_address - copy.end <= MAX_GAP_BYTES;
        if !self.copies.last().is_some_and(is_adjacent) {
            // Aligning both ends of the copy to 4 bytes keeps every element type aligned.
            let offset = slab_size.next_multiple_of(4);
            self.copies.push(SlabCopy {
                start: start_address & !3,
                end: end_address,
                slab,
                offset,
            });
        }
        let copy = self.copies.last_mut().expect("`copies` is not empty");
        copy.end = end_address;
        *slab_size = copy.offset + (end_address - copy.start);
        (slab, copy.offset + (start_address - copy.start))
    }
}
