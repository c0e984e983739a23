//! Clip sampling. As in ozz-animation, the two keyframes around the current time are cached for all
//! bones, so a frame reads the clip only where it has crossed a keyframe.

use std::ops::Range;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::curve;
use super::simd::{self, LANE_COUNT, PropertyLanes, TransformBlock};
use crate::model::{Channel, Clip, Interpolation, Property};

/// A clip, laid out for sampling.
#[derive(Debug)]
pub struct ClipTracks {
    /// The rest pose, overwritten by the constant channels.
    constant_pose: Vec<TransformBlock>,
    /// For each block and property, the track of each lane.
    tracks: Vec<[Track; LANE_COUNT]>,
    keyframes: Vec<Keyframe>,
}

#[derive(Debug, Default)]
enum Track {
    #[default]
    Constant,
    Linear(Range<usize>),
    Step(Range<usize>),
    Cubic(Box<Channel>),
}

#[derive(Clone, Copy, Debug)]
struct Keyframe {
    time: f32,
    value: [f32; 4],
}

fn pad_components(components: impl IntoIterator<Item = f32>) -> [f32; 4] {
    let mut components = components.into_iter();
    std::array::from_fn(|_| components.next().unwrap_or(0.0))
}

impl ClipTracks {
    pub fn new(clip: &Clip, rest_pose: &[TransformBlock]) -> Self {
        let tracks = (0..rest_pose.len() * 3).map(|_| Default::default()).collect();
        let mut clip_tracks =
            Self { constant_pose: rest_pose.to_vec(), tracks, keyframes: Vec::new() };
        for channel in
            clip.channels.iter().filter(|channel| channel.property != Property::MorphWeights)
        {
            let (block, lane) = (channel.node / LANE_COUNT, channel.node % LANE_COUNT);
            let property = channel.property as usize;
            clip_tracks.tracks[block * 3 + property][lane] = match channel.interpolation {
                _ if curve::is_constant(channel) => {
                    clip_tracks.constant_pose[block][property]
                        .set_lane(lane, pad_components(curve::sample_channel(channel, 0.0)));
                    Track::Constant
                }
                Interpolation::Linear => Track::Linear(clip_tracks.add_keyframes(channel)),
                Interpolation::Step => Track::Step(clip_tracks.add_keyframes(channel)),
                Interpolation::Cubic => Track::Cubic(Box::new(channel.clone())),
            };
        }
        clip_tracks
    }

    /// Appends the keyframes of `channel`. Sentinel copies of the first and last one at ±`MAX_TIME`
    /// ensure that every time is between two keyframes.
    fn add_keyframes(&mut self, channel: &Channel) -> Range<usize> {
        let start_index = self.keyframes.len();
        let rows = channel.values.chunks_exact(curve::count_components(channel));
        let keyframes = channel.times.iter().zip(rows);
        let keyframes = keyframes
            .map(|(&time, row)| Keyframe { time, value: pad_components(row.iter().copied()) });
        self.keyframes.extend(
            keyframes.clone().next().map(|keyframe| Keyframe { time: -MAX_TIME, ..keyframe }),
        );
        self.keyframes.extend(keyframes.clone());
        self.keyframes.extend(
            keyframes.clone().next_back().map(|keyframe| Keyframe { time: MAX_TIME, ..keyframe }),
        );
        start_index..self.keyframes.len()
    }
}

/// A sentinel time in seconds, small enough that its sums and reciprocals are normal numbers.
pub const MAX_TIME: f32 = 1e18;

/// The keyframes before and after the current time, for one property of one block.
#[derive(Clone, Debug, Default)]
struct KeyframeSpans {
    start_values: PropertyLanes,
    end_values: PropertyLanes,
    start_times: [f32; LANE_COUNT],
    end_times: [f32; LANE_COUNT],
    /// For each lane, the index of the start keyframe in its track.
    keyframe_indices: [u32; LANE_COUNT],
}

impl KeyframeSpans {
    #[inline(always)]
    fn update_lane(&mut self, lane: usize, tracks: &ClipTracks, track: &Track, time: f32) {
        let (start_keyframe, end_keyframe) = match track {
            Track::Constant => return,
            Track::Linear(keyframe_range) => {
                self.find_keyframes(lane, &tracks.keyframes[keyframe_range.clone()], time)
            }
            Track::Step(keyframe_range) => {
                let (start_keyframe, end_keyframe) =
                    self.find_keyframes(lane, &tracks.keyframes[keyframe_range.clone()], time);
                (start_keyframe, Keyframe { value: start_keyframe.value, ..end_keyframe })
            }
            Track::Cubic(channel) => {
                // A span with negative times is stale at every sample.
                let value = pad_components(curve::sample_channel(channel, time));
                (Keyframe { time: -MAX_TIME, value }, Keyframe { time: -1.0, value })
            }
        };
        (self.start_times[lane], self.end_times[lane]) = (start_keyframe.time, end_keyframe.time);
        self.start_values.set_lane(lane, start_keyframe.value);
        self.end_values.set_lane(lane, end_keyframe.value);
    }

    #[inline(always)]
    fn find_keyframes(
        &mut self,
        lane: usize,
        keyframes: &[Keyframe],
        time: f32,
    ) -> (Keyframe, Keyframe) {
        let next_index = self.keyframe_indices[lane] as usize + 1;
        let start_index = match keyframes.get(next_index..next_index + 2) {
            Some([start_keyframe, end_keyframe])
                if start_keyframe.time <= time && time < end_keyframe.time =>
            {
                next_index
            }
            _ => {
                keyframes[1..keyframes.len() - 1].partition_point(|keyframe| keyframe.time <= time)
            }
        };
        self.keyframe_indices[lane] = start_index as u32;
        (keyframes[start_index], keyframes[start_index + 1])
    }
}

/// The cached keyframes of one player in one clip.
#[derive(Clone, Debug)]
pub struct ClipSampler(Vec<[KeyframeSpans; 3]>);

impl ClipSampler {
    /// Creates a sampler that returns `pose` at all times.
    pub fn from_pose(pose: &[TransformBlock]) -> Self {
        let mut sampler = Self(vec![Default::default(); pose.len()]);
        sampler.set_constant_pose(pose);
        sampler
    }

    pub fn set_constant_pose(&mut self, pose: &[TransformBlock]) {
        for (spans, &values) in self.0.as_flattened_mut().iter_mut().zip(pose.as_flattened()) {
            (spans.start_values, spans.end_values) = (values, values);
            (spans.start_times, spans.end_times) =
                ([-MAX_TIME; LANE_COUNT], [MAX_TIME; LANE_COUNT]);
        }
    }

    /// Resets the cache for the clip `tracks`.
    pub fn start_clip(&mut self, tracks: &ClipTracks) {
        self.set_constant_pose(&tracks.constant_pose);
        for (spans, lane_tracks) in self.0.as_flattened_mut().iter_mut().zip(&tracks.tracks) {
            for (end_time, track) in spans.end_times.iter_mut().zip(lane_tracks) {
                if !matches!(track, Track::Constant) {
                    *end_time = -1.0;
                }
            }
        }
    }

    /// Updates the spans of the started clip for `time`, which must not be negative.
    #[inline(always)]
    pub fn seek<S: Simd>(&mut self, simd: S, tracks: &ClipTracks, time: f32) {
        for (spans, lane_tracks) in self.0.as_flattened_mut().iter_mut().zip(&tracks.tracks) {
            let is_before_span = simd::load_lanes(simd, &spans.start_times).simd_gt(time);
            let mut stale_mask = (is_before_span
                | simd::load_lanes(simd, &spans.end_times).simd_le(time))
            .to_bitmask();
            while stale_mask != 0 {
                let lane = stale_mask.trailing_zeros() as usize % LANE_COUNT;
                spans.update_lane(lane, tracks, &lane_tracks[lane], time);
                stale_mask &= stale_mask - 1;
            }
        }
    }

    /// Interpolates one property of one block. `time` must be that of the last `seek`.
    #[inline(always)]
    pub fn sample_property<S: Simd>(
        &self,
        simd: S,
        block_index: usize,
        property: usize,
        time: f32,
    ) -> PropertyLanes {
        let spans = &self.0[block_index][property];
        let (start_times, end_times) =
            (simd::load_lanes(simd, &spans.start_times), simd::load_lanes(simd, &spans.end_times));
        let t = (f32x16::splat(simd, time) - start_times) / (end_times - start_times);
        simd::interpolate_values(simd, property, &spans.start_values, &spans.end_values, t)
    }
}
