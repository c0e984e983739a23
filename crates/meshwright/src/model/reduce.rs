//! Vectorized, parallel reductions over arrays.

use crate::task::parallel;

/// The number of elements per parallel job, enough to amortize its overhead.
pub(crate) const JOB_LENGTH: usize = 1 << 17;

/// Whether `predicate` holds for every element. There is no early exit, which would prevent
/// vectorization.
pub(crate) fn check_all<T: Sync>(values: &[T], predicate: impl Fn(&T) -> bool + Sync) -> bool {
    let check_chunk = |values: &[T]| {
        values.iter().fold(true, |are_all_valid, value| are_all_valid & predicate(value))
    };
    if values.len() <= JOB_LENGTH {
        return check_chunk(values);
    }
    !parallel::map(values.chunks(JOB_LENGTH).collect(), check_chunk).contains(&false)
}

pub(crate) fn are_all_finite(values: &[f32]) -> bool {
    check_all(values, |value| value.is_finite())
}

/// The minimum and maximum corners of the bounding box of finite `points`.
pub(crate) fn compute_aabb(points: &[[f32; 3]]) -> [[f32; 3]; 2] {
    const LANE_COUNT: usize = 4;

    fn compute_min_max<const N: usize>(rows: &[[f32; N]]) -> [[f32; N]; 2] {
        let (mut min, mut max) = ([f32::INFINITY; N], [f32::NEG_INFINITY; N]);
        for row in rows {
            for lane in 0..N {
                // Unlike `f32::min`, these are single vector instructions.
                min[lane] = if row[lane] < min[lane] { row[lane] } else { min[lane] };
                max[lane] = if row[lane] > max[lane] { row[lane] } else { max[lane] };
            }
        }
        [min, max]
    }

    if points.len() > JOB_LENGTH {
        return compute_min_max(
            parallel::map(points.chunks(JOB_LENGTH).collect(), compute_aabb).as_flattened(),
        );
    }
    if points.len() < LANE_COUNT {
        return compute_min_max(points);
    }
    let rows = points.as_flattened().as_chunks::<{ 3 * LANE_COUNT }>().0;
    let ([min, max], last_points) = (compute_min_max(rows), &points[points.len() - LANE_COUNT..]);
    let mut candidate_points = [[0.0; 3 * LANE_COUNT]; 3];
    (candidate_points[0], candidate_points[1]) = (min, max);
    candidate_points[2].copy_from_slice(last_points.as_flattened());
    compute_min_max(candidate_points.as_flattened().as_chunks().0)
}
