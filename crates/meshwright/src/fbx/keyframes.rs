//! The times at which curves are sampled, and the reduction of the samples to keyframes.
//!
//! `ufbx::bake_anim` is not used: it samples neither extrapolated cycles nor connected properties,
//! and it samples keys outside the take.

use ufbx::{ExtrapolationMode, Interpolation};

use super::Budget;
use crate::Result;

/// A lower frame rate is multiplied by an integer to yield at least this many samples per second.
const MIN_SAMPLE_RATE: f64 = 20.0;
/// Quaternions interpolate along the shortest arc, so faster rotations get samples between frames.
const MAX_DEGREES_PER_SAMPLE: f64 = 45.0;
const MAX_SAMPLES_PER_FRAME: f64 = 64.0;
/// The duration in seconds of the ramp that represents a step.
const STEP_DURATION: f64 = 1e-3;
/// Times closer than this many seconds are one sample.
const TIME_TOLERANCE: f64 = 1e-6;
/// Added to repeated key times, in seconds, so that rounding never puts a sample before its key.
const ROUNDING_MARGIN: f64 = 1e-9;
/// The largest error that removing a keyframe may cause, in each component.
const VALUE_TOLERANCE: f64 = 1e-6;

/// The interval of the file's timeline that a take plays, in seconds.
#[derive(Clone, Copy)]
pub struct Timeline {
    pub begin_time: f64,
    pub end_time: f64,
    pub frame_rate: f64,
}

/// How a channel of the model depends on a curve.
#[derive(Clone, Copy, PartialEq)]
pub enum Dependency {
    /// Linear segments of the curve need no samples between their keys.
    Linear,
    Nonlinear,
    /// The curve is an Euler angle in degrees.
    Angle,
}

/// Whether the curve's value changes between the adjacent keys `start_key` and `end_key`.
pub fn is_varying(start_key: &ufbx::Keyframe, end_key: &ufbx::Keyframe) -> bool {
    let has_slope = start_key.right.dy != 0.0 || end_key.left.dy != 0.0;
    start_key.value != end_key.value
        || (start_key.interpolation == Interpolation::Cubic && has_slope)
}

/// Collects the sample times of one channel.
pub struct SampleTimes<'b, 'c> {
    timeline: Timeline,
    budget: &'b mut Budget<'c>,
    times: Vec<f64>,
}

impl<'b, 'c> SampleTimes<'b, 'c> {
    pub fn new(timeline: Timeline, budget: &'b mut Budget<'c>) -> Self {
        Self { timeline, budget, times: Vec::new() }
    }

    pub fn add_curve(&mut self, curve: &ufbx::AnimCurve, dependency: Dependency) -> Result<()> {
        let keys = curve.keyframes.as_ref();
        let [first_key, .., last_key] = keys else { return Ok(()) };
        let has_varying_segment = self.add_keys(keys, dependency, |time| time)?;
        let Timeline { begin_time, end_time, .. } = self.timeline;
        let period = last_key.time - first_key.time;
        let extrapolations = [
            (&curve.pre_extrapolation, -1.0, first_key.time, [end_time, begin_time]),
            (&curve.post_extrapolation, 1.0, last_key.time, [begin_time, end_time]),
        ];
        for (extrapolation, direction, boundary_time, take_bounds) in extrapolations {
            // The distances of the take's bounds beyond `boundary_time`, in `direction`.
            let [min_distance, max_distance] =
                take_bounds.map(|bound_time| ((bound_time - boundary_time) * direction).max(0.0));
            match extrapolation.mode {
                ExtrapolationMode::Constant => {}
                _ if max_distance == 0.0 => {}
                ExtrapolationMode::Slope => {
                    let time_range = [boundary_time, take_bounds[1]];
                    let [start_value, end_value] =
                        time_range.map(|time| ufbx::evaluate_curve(curve, time, 0.0));
                    self.add_time(boundary_time);
                    if dependency != Dependency::Linear && start_value != end_value {
                        self.add_frames(time_range, end_value - start_value, dependency)?;
                    }
                }
                mode if has_varying_segment && period > 0.0 => {
                    // A negative `repeat_count` means unlimited repetition.
                    let max_cycle_count =
                        u64::try_from(extrapolation.repeat_count).unwrap_or(u64::MAX);
                    let cycles = (min_distance / period) as u64
                        ..max_cycle_count.min((max_distance / period).ceil() as u64);
                    let cycle_count = cycles.end.saturating_sub(cycles.start);
                    self.budget.consume(usize::try_from(cycle_count).unwrap_or(usize::MAX), 64)?;
                    for cycle in cycles {
                        let time_offset = direction * (cycle + 1) as f64 * period + ROUNDING_MARGIN;
                        let is_mirrored = mode == ExtrapolationMode::Mirror && cycle % 2 == 0;
                        self.add_keys(keys, dependency, |time| match is_mirrored {
                            true => first_key.time + last_key.time - time + time_offset,
                            false => time + time_offset,
                        })?;
                        if mode == ExtrapolationMode::Repeat {
                            self.add_step(boundary_time + time_offset - direction * period);
                            self.add_step(boundary_time + time_offset);
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds the samples of `keys` at `map_time` of their times. Returns whether any segment varies.
    fn add_keys(
        &mut self,
        keys: &[ufbx::Keyframe],
        dependency: Dependency,
        map_time: impl Fn(f64) -> f64,
    ) -> Result<bool> {
        self.budget.consume(keys.len(), 1)?;
        let (initial_time_count, mut has_varying_segment) = (self.times.len(), false);
        for (start_key, end_key) in keys
            .iter()
            .zip(&keys[1..])
            .filter(|(start_key, end_key)| is_varying(start_key, end_key))
        {
            has_varying_segment = true;
            let time_range = [map_time(start_key.time), map_time(end_key.time)];
            self.add_time(time_range[0]);
            match start_key.interpolation {
                Interpolation::ConstantPrev => self.add_step(time_range[1]),
                Interpolation::ConstantNext => self.add_step(time_range[0]),
                Interpolation::Linear if dependency == Dependency::Linear => {}
                _ => self.add_frames(time_range, end_key.value - start_key.value, dependency)?,
            }
            self.add_time(time_range[1]);
        }
        self.budget.consume(self.times.len() - initial_time_count, size_of::<f64>())?;
        Ok(has_varying_segment)
    }

    /// Adds the frames in `time_range`, over which the curve's value changes by `value_delta`.
    fn add_frames(
        &mut self,
        time_range: [f64; 2],
        value_delta: f64,
        dependency: Dependency,
    ) -> Result<()> {
        let Timeline { begin_time, end_time, frame_rate } = self.timeline;
        let (min_time, max_time) =
            (time_range[0].min(time_range[1]), time_range[0].max(time_range[1]));
        let frame_count = (max_time - min_time) * frame_rate;
        // Keys on adjacent frames are already samples, and their angles may wrap by 360 degrees.
        if frame_count <= 1.5 {
            return Ok(());
        }
        let rotation_degrees =
            if dependency == Dependency::Angle { value_delta.abs() } else { 0.0 };
        let samples_per_frame = (rotation_degrees / frame_count / MAX_DEGREES_PER_SAMPLE)
            .max(MIN_SAMPLE_RATE / frame_rate);
        let sample_rate = frame_rate * samples_per_frame.ceil().min(MAX_SAMPLES_PER_FRAME);
        let first_sample_index = (min_time.max(begin_time) * sample_rate).ceil();
        let sample_count =
            ((max_time.min(end_time) * sample_rate).floor() - first_sample_index + 1.0) as usize;
        self.budget.consume(sample_count, size_of::<f64>())?;
        (0..sample_count)
            .for_each(|index| self.add_time((first_sample_index + index as f64) / sample_rate));
        Ok(())
    }

    fn add_step(&mut self, time: f64) {
        // The three times must remain distinct in `f32`.
        let duration =
            STEP_DURATION.max((time - self.timeline.begin_time) * 4.0 * f64::from(f32::EPSILON));
        [time - duration, time, time + duration].into_iter().for_each(|time| self.add_time(time));
    }

    fn add_time(&mut self, time: f64) {
        let Timeline { begin_time, end_time, .. } = self.timeline;
        let is_inside_take = begin_time + TIME_TOLERANCE < time && time < end_time - TIME_TOLERANCE;
        if is_inside_take && self.times.last() != Some(&time) {
            self.times.push(time);
        }
    }

    /// The times in ascending order, with both ends of the take. They are distinct as clip times.
    pub fn into_sorted(mut self) -> Vec<f64> {
        let timeline = self.timeline;
        self.times.extend([timeline.begin_time, timeline.end_time]);
        self.times.sort_by(f64::total_cmp);
        self.times.dedup_by(|later_time, earlier_time| {
            let is_duplicate = *later_time - *earlier_time < TIME_TOLERANCE
                || timeline.to_clip_time(*later_time) == timeline.to_clip_time(*earlier_time);
            // A step takes effect at its key, so the later time has the value to keep.
            if is_duplicate {
                *earlier_time = *later_time;
            }
            is_duplicate
        });
        self.times
    }
}

impl Timeline {
    pub fn to_clip_time(self, time: f64) -> f32 {
        (time - self.begin_time) as f32
    }
}

/// The indices of the samples that linear interpolation of the others cannot replace. `values` has
/// the same number of components for each of `times`, which is not empty.
pub fn select_keyframes(times: &[f64], values: &[f32]) -> Vec<usize> {
    const UNBOUNDED_RANGE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
    let component_count = values.len() / times.len();
    // For each component, the slopes from the last keyframe that fit all later samples within the
    // tolerance.
    let mut slope_ranges = vec![UNBOUNDED_RANGE; component_count];
    let (mut keyframe_indices, mut anchor_index) = (vec![0], 0);
    for index in 1..times.len() {
        let compute_deltas = |anchor_index: usize| {
            let value_pairs = values[index * component_count..][..component_count]
                .iter()
                .zip(&values[anchor_index * component_count..]);
            value_pairs.map(|(&value, &anchor_value)| f64::from(value) - f64::from(anchor_value))
        };
        let duration = times[index] - times[anchor_index];
        let is_collinear = compute_deltas(anchor_index).zip(&slope_ranges).all(
            |(delta, &[min_slope, max_slope])| {
                (min_slope * duration..=max_slope * duration).contains(&delta)
            },
        );
        if !is_collinear && anchor_index < index - 1 {
            anchor_index = index - 1;
            keyframe_indices.push(anchor_index);
            slope_ranges.fill(UNBOUNDED_RANGE);
        }
        let inverse_duration = 1.0 / (times[index] - times[anchor_index]);
        for (delta, [min_slope, max_slope]) in compute_deltas(anchor_index).zip(&mut slope_ranges) {
            *min_slope = min_slope.max((delta - VALUE_TOLERANCE) * inverse_duration);
            *max_slope = max_slope.min((delta + VALUE_TOLERANCE) * inverse_duration);
        }
    }
    keyframe_indices.extend((times.len() > 1).then_some(times.len() - 1));
    keyframe_indices
}
