//! Compares animation curves within the rounding errors of exporters.

use crate::animation::curve;
use crate::model::{Channel, Property};

/// The value of `channel`, if it is the same at all times.
pub fn get_constant_value(channel: &Channel) -> Option<Vec<f32>> {
    curve::is_constant(channel).then(|| curve::sample_channel(channel, 0.0).collect())
}

/// Whether two curves have the same constant value or the same keys.
pub fn are_curves_equal(first_curve: &Channel, second_curve: &Channel) -> bool {
    let has_same_keys = (first_curve.interpolation, &first_curve.times)
        == (second_curve.interpolation, &second_curve.times);
    if has_same_keys && first_curve.values == second_curve.values {
        return true;
    }
    if let (Some(first_value), Some(second_value)) =
        (get_constant_value(first_curve), get_constant_value(second_curve))
    {
        return are_values_equal(first_curve.property, &first_value, &second_value);
    }
    let component_count = curve::count_components(first_curve).max(1);
    let mut row_pairs =
        first_curve.values.chunks(component_count).zip(second_curve.values.chunks(component_count));
    has_same_keys
        && row_pairs.all(|(first_row, second_row)| {
            are_values_equal(first_curve.property, first_row, second_row)
        })
}

/// Whether two values of `property` are equal, up to rounding and the sign of a quaternion.
pub fn are_values_equal(property: Property, first_value: &[f32], second_value: &[f32]) -> bool {
    let signs: &[f32] = if property == Property::Rotation { &[1.0, -1.0] } else { &[1.0] };
    signs.iter().any(|sign| {
        first_value
            .iter()
            .zip(second_value)
            .all(|(x, y)| (x - sign * y).abs() <= 1e-3 * x.abs().max(1.0))
    })
}
