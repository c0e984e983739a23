//! Separation of two-sided faces, which exporters write as coincident faces of opposite winding.

use std::ops::Range;

use crate::geometry::{WindingKey, find_coincident_faces};
use crate::obj::read::elements;
use crate::obj::read::elements::{ElementOffset, Elements, FACES, POSITION};
use crate::obj::read::group_table::{GroupTable, Span};

/// Up to this many faces are all compared without probing first.
const MAX_UNPROBED_FACES: usize = 256;
/// The probe covers this many spans, or one for each [`FACES_PER_PROBED_SPAN`] faces if that is
/// more, in evenly spaced runs of [`SPANS_PER_RUN`].
const MIN_PROBED_SPANS: usize = 1024;
const FACES_PER_PROBED_SPAN: usize = 256;
const SPANS_PER_RUN: usize = 8;

/// Moves each face that has a coincident reverse into a single-sided batch.
pub(super) fn separate_two_sided_faces(
    faces: &Elements,
    positions: &[[f64; 3]],
    group_table: &mut GroupTable,
) {
    let compute_key = |corners: Range<usize>| {
        let indices = &faces.corners[POSITION][corners];
        WindingKey::from_corners(indices.iter().map(|&index| positions[index as usize]))
    };
    if faces.face_count > MAX_UNPROBED_FACES && !group_table.is_from_sketchup {
        let probe_keys: Vec<_> =
            list_probed_faces(faces, &group_table.spans[FACES]).map(compute_key).collect();
        if !find_coincident_faces(&probe_keys).contains(&true) {
            return;
        }
    }
    let all_faces =
        elements::iterate_faces(&faces.face_sizes, ElementOffset::default()..faces.end_offset());
    let is_two_sided = find_coincident_faces(&all_faces.map(compute_key).collect::<Vec<_>>());
    if !is_two_sided.contains(&true) {
        return;
    }
    for Span { batch_index, smoothing_group, range } in
        std::mem::take(&mut group_table.spans[FACES])
    {
        let mut end_offset = range.start;
        for corners in elements::iterate_faces(&faces.face_sizes, range) {
            let batch_index = match is_two_sided[end_offset.face] {
                true => group_table.get_single_sided_batch(batch_index),
                false => batch_index,
            };
            end_offset = ElementOffset { corner: corners.end, face: end_offset.face + 1 };
            group_table.extend_spans(FACES, batch_index, smoothing_group, end_offset);
        }
    }
}

/// The corners of the first two faces and the last face of spans. Hashing every face would slow all
/// loads, and exporters write each back face after its front, or all back faces after all fronts.
fn list_probed_faces(faces: &Elements, spans: &[Span]) -> impl Iterator<Item = Range<usize>> {
    let probed_span_count = MIN_PROBED_SPANS.max(faces.face_count / FACES_PER_PROBED_SPAN);
    let span_runs =
        spans.chunks(SPANS_PER_RUN).step_by(spans.len().div_ceil(probed_span_count).max(1));
    span_runs.flatten().flat_map(|Span { range, .. }| {
        let last_face_size =
            faces.face_sizes.get(range.end.face - 1).map_or(3, |&face_size| face_size as usize);
        let last_face = range.end.corner - last_face_size..range.end.corner;
        elements::iterate_faces(&faces.face_sizes, range.clone()).take(2).chain([last_face])
    })
}
