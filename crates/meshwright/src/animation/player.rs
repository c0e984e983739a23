//! Playback state: the current clip, its time, and cross-fading.

use std::sync::{Arc, OnceLock};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::sampler::{ClipSampler, ClipTracks, MAX_TIME};
use super::simd::{self, TransformBlock};
use crate::error::DressError;
use crate::model::{Clip, Transform};
use crate::text::names::NameIndex;

/// A bone hierarchy and its clips, shared by all their players.
#[derive(Debug)]
pub struct AnimationSet {
    parent_indices: Vec<u32>,
    rest_pose: Vec<TransformBlock>,
    pub clips: Vec<Clip>,
    clip_names: NameIndex,
    clip_durations: Vec<f32>,
    /// Built on first playback, because most programs play few of a file's clips.
    clip_tracks: Vec<OnceLock<ClipTracks>>,
}

impl AnimationSet {
    /// `bones` yields each bone's parent index, which must be lower than its own, and its rest
    /// transform.
    pub fn new(bones: impl Iterator<Item = (Option<usize>, Transform)>, clips: Vec<Clip>) -> Self {
        let (parent_indices, rest_pose): (_, Vec<_>) = bones
            .map(|(parent, rest_pose)| (parent.map_or(u32::MAX, |parent| parent as u32), rest_pose))
            .unzip();
        Self {
            parent_indices,
            rest_pose: simd::pack_transforms(&rest_pose),
            clip_names: clips.iter().map(|clip| clip.name.as_str()).collect(),
            clip_durations: clips.iter().map(Clip::duration).collect(),
            clip_tracks: clips.iter().map(|_| OnceLock::new()).collect(),
            clips,
        }
    }

    fn get_tracks(&self, clip: usize) -> &ClipTracks {
        self.clip_tracks[clip].get_or_init(|| ClipTracks::new(&self.clips[clip], &self.rest_pose))
    }
}

/// A playing clip or, if `clip` is `None`, a constant pose.
#[derive(Clone, Debug)]
struct PlaybackLayer {
    clip: Option<usize>,
    /// In seconds. Accumulating small steps in `f32` would drift.
    time: f64,
    is_looping: bool,
    sampler: ClipSampler,
}

impl PlaybackLayer {
    fn advance(&mut self, seconds: f64, animation_set: &AnimationSet) {
        let duration =
            self.clip.map_or(0.0, |clip| animation_set.clip_durations[clip].min(MAX_TIME / 2.0));
        let (time, duration) = (self.time + seconds, f64::from(duration));
        self.time = match self.is_looping && duration > 0.0 && !(0.0..=duration).contains(&time) {
            true => time.rem_euclid(duration),
            false => time.clamp(0.0, duration),
        };
    }

    #[inline(always)]
    fn seek<S: Simd>(&mut self, simd: S, animation_set: &AnimationSet) {
        if let Some(clip) = self.clip {
            self.sampler.seek(simd, animation_set.get_tracks(clip), self.time as f32);
        }
    }
}

/// Plays clips on a skeleton. It allocates only when a clip is played for the first time.
///
/// An [`Avatar`](crate::avatar::Avatar) and a [`ModelPlayer`](crate::avatar::ModelPlayer) each have one.
#[derive(Clone, Debug)]
pub struct Player {
    animation_set: Arc<AnimationSet>,
    current_layer: PlaybackLayer,
    previous_layer: PlaybackLayer,
    /// The weight of `current_layer` in the pose, from 0 to 1.
    blend_weight: f32,
    fade_seconds: f32,
    pose: Vec<TransformBlock>,
    matrices: Vec<[f32; 16]>,
    simd_level: Level,
}

impl Player {
    pub(crate) fn new(animation_set: Arc<AnimationSet>) -> Self {
        let sampler = ClipSampler::from_pose(&animation_set.rest_pose);
        let layer = PlaybackLayer { clip: None, time: 0.0, is_looping: true, sampler };
        let mut player = Self {
            current_layer: layer.clone(),
            previous_layer: layer,
            blend_weight: 1.0,
            fade_seconds: 0.0,
            pose: animation_set.rest_pose.clone(),
            matrices: vec![[0.0; 16]; animation_set.parent_indices.len()],
            simd_level: Level::new(),
            animation_set,
        };
        player.advance(0.0);
        player
    }

    /// The clips that can be played.
    pub fn clips(&self) -> &[Clip] {
        &self.animation_set.clips
    }

    /// The clip that is playing.
    pub fn clip(&self) -> Option<&Clip> {
        self.current_layer.clip.map(|clip| &self.clips()[clip])
    }

    /// Seconds since the clip's start.
    pub fn time(&self) -> f32 {
        self.current_layer.time as f32
    }

    /// For each bone, the column-major matrix from bone space to model space.
    pub fn matrices(&self) -> &[[f32; 16]] {
        &self.matrices
    }

    /// Starts `clip` immediately. The name is case-insensitive.
    pub fn play(&mut self, clip: &str) -> Result<(), DressError> {
        self.cross_fade(clip, 0.0)
    }

    /// Starts `clip`, and blends into it over `fade_seconds` while the previous clip continues.
    pub fn cross_fade(&mut self, clip: &str, fade_seconds: f32) -> Result<(), DressError> {
        let clip = self.animation_set.clip_names.find_or_error(clip, || "clip".into())?;
        self.start_clip(Some(clip), fade_seconds);
        Ok(())
    }

    /// Returns to the rest pose.
    pub fn stop(&mut self) {
        self.start_clip(None, 0.0);
    }

    /// Sets whether clips loop, which is the default, or stop at their last pose.
    pub fn set_looping(&mut self, is_looping: bool) {
        self.current_layer.is_looping = is_looping;
    }

    /// Sets the playback time to `seconds`, and ends any cross-fade.
    pub fn seek(&mut self, seconds: f32) {
        (self.current_layer.time, self.blend_weight) = (0.0, 1.0);
        self.advance(seconds);
    }

    /// Advances the playback time by `seconds`, which may be negative, and updates the pose.
    pub fn advance(&mut self, seconds: f32) {
        let seconds = if seconds.is_finite() { seconds } else { 0.0 };
        self.current_layer.advance(seconds.into(), &self.animation_set);
        if self.blend_weight < 1.0 {
            self.previous_layer.advance(seconds.into(), &self.animation_set);
            self.blend_weight = (self.blend_weight + seconds.abs() / self.fade_seconds).min(1.0);
        }
        dispatch!(self.simd_level, simd => self.update_pose(simd));
    }

    /// Returns the index, time and blend weight of each clip that contributes to the pose.
    pub(crate) fn iter_weighted_clips(&self) -> impl Iterator<Item = (usize, f32, f32)> {
        let layers = [
            (&self.current_layer, self.blend_weight),
            (&self.previous_layer, 1.0 - self.blend_weight),
        ];
        let active_layers = layers.into_iter().filter(|&(_, blend_weight)| blend_weight > 0.0);
        active_layers.filter_map(|(layer, blend_weight)| {
            Some((layer.clip?, layer.time as f32, blend_weight))
        })
    }

    pub(super) fn simd_level(&self) -> Level {
        self.simd_level
    }

    /// Starts the clip with index `clip`, or the rest pose, with a cross-fade of `fade_seconds`.
    pub(crate) fn start_clip(&mut self, clip: Option<usize>, fade_seconds: f32) {
        std::mem::swap(&mut self.current_layer, &mut self.previous_layer);
        if self.blend_weight < 1.0 {
            // An interrupted cross-fade continues from its current pose, to avoid a discontinuity.
            self.previous_layer.clip = None;
            self.previous_layer.sampler.set_constant_pose(&self.pose);
        }
        (self.current_layer.clip, self.current_layer.time) = (clip, 0.0);
        self.current_layer.is_looping = self.previous_layer.is_looping;
        match clip {
            Some(clip) => {
                self.current_layer.sampler.start_clip(self.animation_set.get_tracks(clip))
            }
            None => self.current_layer.sampler.set_constant_pose(&self.animation_set.rest_pose),
        }
        self.fade_seconds = fade_seconds;
        self.blend_weight = if fade_seconds > 0.0 { 0.0 } else { 1.0 };
        self.advance(0.0);
    }

    #[inline(always)]
    fn update_pose<S: Simd>(&mut self, simd: S) {
        let Self { current_layer, previous_layer, animation_set, .. } = self;
        let is_fading = self.blend_weight < 1.0;
        current_layer.seek(simd, animation_set);
        if is_fading {
            previous_layer.seek(simd, animation_set);
        }
        for (block_index, block) in self.pose.iter_mut().enumerate() {
            for (property, values) in block.iter_mut().enumerate() {
                *values = current_layer.sampler.sample_property(
                    simd,
                    block_index,
                    property,
                    current_layer.time as f32,
                );
                if is_fading {
                    let previous_values = previous_layer.sampler.sample_property(
                        simd,
                        block_index,
                        property,
                        previous_layer.time as f32,
                    );
                    let blend_weight = f32x16::splat(simd, self.blend_weight);
                    *values = simd::interpolate_values(
                        simd,
                        property,
                        &previous_values,
                        values,
                        blend_weight,
                    );
                }
            }
        }
        simd::write_matrices(simd, &self.pose, &animation_set.parent_indices, &mut self.matrices);
    }
}
