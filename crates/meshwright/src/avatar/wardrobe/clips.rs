//! Retargets the clips of a wardrobe's files to its skeleton.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use super::morph_tracks::MorphTrack;
use super::source::Source;
use crate::animation::bind::{BindWarning, Fit, Retarget};
use crate::animation::{Skeleton, curve};
use crate::error::dress::{DressError, InvalidInput};
use crate::model::{Channel, Clip, Property};
use crate::text::names::quote_name;
use crate::{WarningKind, Warnings};

/// What happens if the clips of a file do not match the skeleton.
#[derive(Clone, Copy, Debug)]
pub enum MismatchPolicy {
    Fail,
    /// Omit the file's clips, with a warning of this kind.
    Warn(WarningKind),
}

/// A file that supplies clips. In a list, the skeleton's file comes first.
#[derive(Clone, Copy)]
pub struct ClipSource {
    /// An index into the wardrobe's sources.
    pub source: usize,
    pub mismatch_policy: MismatchPolicy,
}

/// The clips of all files.
#[derive(Default)]
pub struct ClipSet {
    pub clips: Vec<Clip>,
    /// The source index of each clip.
    pub source_by_clip: Vec<usize>,
    /// The skeleton's source, then each other source whose clips were accepted.
    pub sources: Vec<usize>,
    pub morph_tracks: Vec<MorphTrack>,
    /// Each warning with the name of its file.
    pub warnings: Vec<(String, BindWarning)>,
    clip_names: HashSet<String>,
}

/// The clips of one file, on the wardrobe's skeleton.
struct RetargetedClips {
    /// The transform channels of each clip.
    channels_by_clip: Vec<Vec<Channel>>,
    warnings: Vec<(WarningKind, BindWarning)>,
}

impl ClipSet {
    pub fn collect(
        sources: &[Source],
        clip_sources: &[ClipSource],
        skeleton: &Arc<Skeleton>,
        warnings: &mut Warnings,
    ) -> Result<Self, DressError> {
        let mut clip_set = Self::default();
        for (list_index, clip_source) in clip_sources.iter().enumerate() {
            let source = &sources[clip_source.source];
            let retargeted_clips = match list_index {
                0 => Ok(RetargetedClips {
                    channels_by_clip: list_bone_channels(source),
                    warnings: vec![],
                }),
                _ => retarget_clips(source, sources, skeleton),
            };
            let quoted_file_name = quote_name(&source.name);
            match (retargeted_clips, clip_source.mismatch_policy) {
                (Ok(retargeted_clips), _) => {
                    for (kind, warning) in retargeted_clips.warnings {
                        warnings
                            .add(kind, format!("in the clips of {quoted_file_name}, {warning}"));
                        clip_set.warnings.push((source.name.clone(), warning));
                    }
                    clip_set.add_clips(
                        clip_source.source,
                        source,
                        retargeted_clips.channels_by_clip,
                    );
                }
                (Err(error), MismatchPolicy::Warn(kind)) => {
                    warnings.add(
                        kind,
                        format!("the clips of {quoted_file_name} were skipped: {error}"),
                    );
                }
                (Err(error), MismatchPolicy::Fail) => return Err(error),
            }
        }
        Ok(clip_set)
    }

    fn add_clips(
        &mut self,
        source_index: usize,
        source: &Source,
        channels_by_clip: Vec<Vec<Channel>>,
    ) {
        self.sources.push(source_index);
        for (clip, channels) in source.model.clips.iter().zip(channels_by_clip) {
            let clip_index = self.clips.len();
            self.morph_tracks.extend(list_morph_channels(clip).map(|channel| MorphTrack {
                clip: clip_index,
                source: source_index,
                channel: channel.clone(),
            }));
            let name = self.reserve_name(clip, source);
            self.clips.push(Clip { name, channels, metadata: clip.metadata.clone() });
            self.source_by_clip.push(source_index);
        }
    }

    /// A unique name for `clip`. Mixamo exports one clip per file, always with the same name.
    fn reserve_name(&mut self, clip: &Clip, source: &Source) -> String {
        let qualified_name = match source.model.clips.len() {
            1 => source.get_stem().to_owned(),
            _ => format!("{} {}", source.get_stem(), clip.name).trim().to_owned(),
        };
        let numbered_names =
            (self.clips.len()..).map(|number| format!("{qualified_name} {number}"));
        let mut candidate_names =
            [clip.name.clone(), qualified_name.clone()].into_iter().chain(numbered_names);
        let name =
            candidate_names.find(|name| !name.is_empty() && self.clip_names.insert(name.clone()));
        name.unwrap_or_default()
    }
}

/// Returns `skeleton` extended by those bones of parts that a clip of `clip_sources` animates.
pub fn graft_animated_bones(
    sources: &mut [Source],
    clip_sources: &[ClipSource],
    skeleton: Arc<Skeleton>,
) -> Result<Arc<Skeleton>, DressError> {
    let mut animated_keys = HashSet::default();
    for source in clip_sources[1..].iter().map(|clip_source| &sources[clip_source.source]) {
        let fit = source.get_fit(None, &skeleton)?;
        let unmatched_bones =
            find_animated_bones(source, |bone| fit.get_target_bone(bone).is_none());
        animated_keys.extend(unmatched_bones.into_iter().flat_map(|bone| fit.list_keys(bone)));
    }
    if animated_keys.is_empty() {
        return Ok(skeleton);
    }
    let mut extended_skeleton = Skeleton::clone(&skeleton);
    for (index, source) in sources.iter_mut().enumerate() {
        if source.has_parts && !source.model.meshes.is_empty() && index != clip_sources[0].source {
            let fit = source.get_fit(None, &skeleton)?;
            source.grafts = fit.add_animated_grafts(&mut extended_skeleton, &animated_keys);
        }
        source.clear_fits();
    }
    Ok(extended_skeleton.into())
}

/// Fails if the clips of `source` animate nothing on `skeleton`, or belong to an unrelated rig.
fn retarget_clips(
    source: &Source,
    sources: &[Source],
    skeleton: &Arc<Skeleton>,
) -> Result<RetargetedClips, DressError> {
    let fit = source.get_fit(None, skeleton)?;
    let retargets = create_retargets(fit, sources, skeleton);
    let mut channels_by_clip = list_bone_channels(source);
    for clip_channels in &mut channels_by_clip {
        let channels_by_retarget = retargets
            .iter()
            .map(|retarget| retarget.retarget_channels(&source.name, clip_channels));
        *clip_channels = channels_by_retarget.collect::<Result<Vec<_>, _>>()?.concat();
    }

    let mut is_retargeted = vec![false; source.bones.len()];
    retargets.iter().for_each(|retarget| retarget.mark_retargeted_bones(&mut is_retargeted));
    let unmatched_bones = find_animated_bones(source, |bone| !is_retargeted[bone]).into_iter();
    let unmatched_bones =
        Vec::from_iter(unmatched_bones.map(|bone| source.bones[bone].name.clone()));
    let has_animation = channels_by_clip.iter().any(|clip_channels| !clip_channels.is_empty())
        || source.model.clips.iter().flat_map(list_morph_channels).next().is_some();

    let file = source.name.clone();
    if unmatched_bones.is_empty() && !has_animation {
        return Err(InvalidInput::NoAnimation { file }.into());
    }
    if !unmatched_bones.is_empty() && (!has_animation || fit.has_only_sparse_loose_matches()) {
        let skeleton_bones = skeleton.iter_bone_names().map(str::to_owned).collect();
        return Err(
            InvalidInput::IncompatibleClips { file, unmatched_bones, skeleton_bones }.into()
        );
    }
    let loose_match_warning = fit.create_loose_match_warning(|_| true);
    let mut warnings =
        Vec::from_iter(loose_match_warning.map(|warning| (WarningKind::Substituted, warning)));
    if !unmatched_bones.is_empty() {
        let warning = BindWarning::UnmatchedClipBones { bones: unmatched_bones };
        warnings.push((WarningKind::Ignored, warning));
    }
    Ok(RetargetedClips { channels_by_clip, warnings })
}

/// One retarget for the skeleton's original bones, and one for the grafted bones of each source.
fn create_retargets(fit: &Fit, sources: &[Source], skeleton: &Skeleton) -> Vec<Retarget> {
    let graft_ranges = sources.iter().map(|source| source.grafts.bones.clone());
    let bone_ranges = [skeleton.list_non_graft_bones()]
        .into_iter()
        .chain(graft_ranges.filter(|range| !range.is_empty()));
    bone_ranges.map(|bones| Retarget::new(fit, bones)).collect()
}

/// The transform channels of each clip of `source`, with bone indices in place of node indices.
fn list_bone_channels(source: &Source) -> Vec<Vec<Channel>> {
    let convert_channel = |channel: &Channel| {
        let bone = source.bone_by_node[channel.node]?;
        (channel.property != Property::MorphWeights)
            .then(|| Channel { node: bone, ..channel.clone() })
    };
    let clips = source.model.clips.iter();
    clips.map(|clip| clip.channels.iter().filter_map(convert_channel).collect()).collect()
}

fn list_morph_channels(clip: &Clip) -> impl Iterator<Item = &Channel> {
    clip.channels.iter().filter(|channel| channel.property == Property::MorphWeights)
}

/// The bones of `source` that satisfy `is_included` and have a non-constant transform curve.
fn find_animated_bones(source: &Source, is_included: impl Fn(usize) -> bool) -> BTreeSet<usize> {
    let channels = source.model.clips.iter().flat_map(|clip| &clip.channels);
    let channels = channels.filter(|channel| channel.property != Property::MorphWeights);
    let bones = channels.filter_map(|channel| {
        let bone = source.bone_by_node[channel.node];
        bone.filter(|&bone| is_included(bone) && !curve::is_constant(channel))
    });
    bones.collect()
}
