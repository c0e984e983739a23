//! Counting sort of elements by batch.

use std::ops::Range;

use crate::obj::read::elements::{ElementOffset, Elements};
use crate::obj::read::group_table::{Batch, Span};
use crate::task::{memory, parallel};

/// All elements of one batch and topology.
pub(super) struct BatchRange {
    pub batch: Batch,
    pub range: Range<ElementOffset>,
}

/// Sorts `elements` stably by batch, and returns the range of each non-empty batch.
pub(super) fn sort_by_batch(
    elements: &mut Elements,
    spans: &[Span],
    batches: &[Batch],
) -> Vec<BatchRange> {
    // First the length of each batch, and then its start offset.
    let mut batch_offsets = vec![ElementOffset::default(); batches.len()];
    for span in spans {
        batch_offsets[span.batch_index as usize].advance_by(&span.range);
    }
    let (mut batch_ranges, mut end_offset) =
        (Vec::with_capacity(batches.len()), ElementOffset::default());
    for (offset, &batch) in
        batch_offsets.iter_mut().zip(batches).filter(|(length, _)| length.corner > 0)
    {
        *offset = end_offset.advance_by(&(ElementOffset::default()..*offset));
        batch_ranges.push(BatchRange { batch, range: *offset..end_offset });
    }
    if !spans.is_sorted_by_key(|span| span.batch_index) {
        let Elements { corners, face_sizes, .. } = elements;
        let element_arrays =
            corners.iter_mut().map(|array| (array, false)).chain([(face_sizes, true)]);
        parallel::map_weighted(
            element_arrays.filter(|(array, _)| !array.is_empty()),
            |(array, _)| array.len(),
            |(): &mut (), (array, is_per_face)| {
                let to_index =
                    |offset: ElementOffset| if is_per_face { offset.face } else { offset.corner };
                let (mut batch_offsets, mut sorted_array) =
                    (batch_offsets.clone(), memory::allocate_zeroed(array.len()));
                for Span { batch_index, range, .. } in spans {
                    let span_values = &array[to_index(range.start)..to_index(range.end)];
                    let destination_offset =
                        to_index(batch_offsets[*batch_index as usize].advance_by(range));
                    sorted_array[destination_offset..][..span_values.len()]
                        .copy_from_slice(span_values);
                }
                *array = sorted_array;
            },
        );
    }
    batch_ranges
}
