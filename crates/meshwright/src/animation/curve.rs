//! Evaluation of one channel at any time, as glTF 2.0 defines it (appendix C).

use crate::model::{Channel, Interpolation, Morph};

/// Returns the number of rows in `channel.values` per keyframe.
pub fn count_rows_per_key(channel: &Channel) -> usize {
    if channel.interpolation == Interpolation::Cubic { 3 } else { 1 }
}

/// Returns the number of components per row.
pub fn count_components(channel: &Channel) -> usize {
    channel.values.len() / (channel.times.len() * count_rows_per_key(channel))
}

/// Whether the channel has the same value at all times.
pub fn is_constant(channel: &Channel) -> bool {
    let rows = channel.values.chunks_exact(count_components(channel).max(1));
    let first_value = rows.clone().nth(count_rows_per_key(channel) / 2);
    rows.enumerate().all(|(row_index, row)| match is_tangent(channel, row_index) {
        true => row.iter().all(|&tangent| tangent == 0.0),
        false => Some(row) == first_value,
    })
}

/// Returns each component at `time`. Linear keyframes are interpolated per component, which is not
/// valid for rotations.
pub fn sample_channel(channel: &Channel, time: f32) -> impl Iterator<Item = f32> {
    let (times, values, component_count) =
        (&*channel.times, &*channel.values, count_components(channel));
    let elapsed_key_count = times.partition_point(|&key_time| key_time <= time);
    let (start_key_index, end_key_index) =
        (elapsed_key_count.saturating_sub(1), elapsed_key_count.min(times.len() - 1));
    let duration = times[end_key_index] - times[start_key_index];
    let t = if duration > 0.0 { (time - times[start_key_index]) / duration } else { 0.0 };
    (0..component_count).map(move |component| {
        let get_component = |row_index: usize| values[row_index * component_count + component];
        match channel.interpolation {
            Interpolation::Step => get_component(start_key_index),
            Interpolation::Linear => {
                get_component(start_key_index)
                    + (get_component(end_key_index) - get_component(start_key_index)) * t
            }
            Interpolation::Cubic => {
                let (start_value, end_value) =
                    (get_component(3 * start_key_index + 1), get_component(3 * end_key_index + 1));
                let tangent_term = get_component(3 * start_key_index + 2) * (1.0 - t)
                    - get_component(3 * end_key_index) * t;
                start_value
                    + (end_value - start_value) * t * t * (3.0 - 2.0 * t)
                    + tangent_term * duration * t * (1.0 - t)
            }
        }
    })
}

/// Returns a weight curve for `morphs`. Each gets its entry of `column_indices` from `channel`, or
/// its default weight if that entry is `None`.
pub fn select_weight_columns(
    channel: &Channel,
    column_indices: &[Option<usize>],
    morphs: &[Morph],
) -> Channel {
    let rows = channel.values.chunks_exact(count_components(channel).max(1)).enumerate();
    let values = rows.flat_map(|(row_index, row)| {
        column_indices.iter().zip(morphs).map(move |(column_index, morph)| match column_index {
            Some(column_index) => row[*column_index],
            None if is_tangent(channel, row_index) => 0.0,
            None => morph.weight,
        })
    });
    Channel { values: values.collect(), ..channel.clone() }
}

/// Whether the row at `row_index` is a tangent of a cubic keyframe.
pub fn is_tangent(channel: &Channel, row_index: usize) -> bool {
    channel.interpolation == Interpolation::Cubic && row_index % 3 != 1
}
