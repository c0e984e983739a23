//! Validation of animation channels.

use std::borrow::Cow;

use foldhash::HashSet;
use glam::{DVec4, Vec4};

use super::{check_index, create_element_error};
use crate::model::reduce::are_all_finite;
use crate::model::{Channel, Interpolation, Model, Property};
use crate::{Result, WarningKind, Warnings};

pub fn validate_clips(model: &mut Cow<Model>, warnings: &mut Warnings) -> Result<()> {
    let mut animated_properties = HashSet::default();
    for clip_index in 0..model.clips.len() {
        animated_properties.clear();
        let mut is_kept = Vec::with_capacity(model.clips[clip_index].channels.len());
        for channel_index in 0..model.clips[clip_index].channels.len() {
            let channel = &model.clips[clip_index].channels[channel_index];
            let has_effect = check_channel(channel, model).map_err(|problem| {
                create_element_error("clip", clip_index, &model.clips[clip_index].name, problem)
            })?;
            is_kept
                .push(has_effect && animated_properties.insert((channel.node, channel.property)));
            if has_effect && let Cow::Owned(repaired_channel) = repair_channel(channel, warnings) {
                model.to_mut().clips[clip_index].channels[channel_index] = repaired_channel;
            }
        }
        if is_kept.contains(&false) {
            let mut is_kept = is_kept.into_iter();
            model.to_mut().clips[clip_index].channels.retain(|_| is_kept.next() == Some(true));
            let message =
                "animation channels that have no effect, or repeat another's target, were omitted";
            warnings.add(WarningKind::BadAnimation, message);
        }
    }
    Ok(())
}

/// Returns whether the channel has any effect. The error is the predicate of a sentence about the
/// clip.
fn check_channel(channel: &Channel, model: &Model) -> Result<bool, String> {
    check_index("node", Some(channel.node), model.nodes.len())?;
    let component_count = match channel.property {
        Property::Translation | Property::Scale => 3,
        Property::Rotation => 4,
        Property::MorphWeights => {
            let mesh = model.nodes[channel.node].mesh.map(|mesh| &model.meshes[mesh]);
            mesh.filter(|mesh| !mesh.primitives.is_empty()).map_or(0, |mesh| mesh.morphs.len())
        }
    };
    let (key_count, value_count) = (channel.times.len(), channel.values.len());
    let expected_value_count =
        key_count.saturating_mul(component_count * count_values_per_key(channel));
    if expected_value_count > 0 && value_count != expected_value_count {
        return Err(format!(
            "has a curve with {value_count} values, where {key_count} keys need \
             {expected_value_count}"
        ));
    }
    if !(are_all_finite(&channel.times) && are_all_finite(&channel.values)) {
        return Err("has a key that is NaN or infinite".into());
    }
    if channel.times.iter().any(|&time| time > 1e30) {
        return Err("has a key whose time is over 10^30 s".into());
    }
    Ok(expected_value_count > 0)
}

/// A cubic key is a value between two tangents.
fn count_values_per_key(channel: &Channel) -> usize {
    if channel.interpolation == Interpolation::Cubic { 3 } else { 1 }
}

fn repair_channel<'a>(original_channel: &'a Channel, warnings: &mut Warnings) -> Cow<'a, Channel> {
    let mut channel = Cow::Borrowed(original_channel);
    let times = &original_channel.times[..];
    if times[0] < 0.0 || !times.is_sorted_by(|earlier, later| earlier < later) {
        let mut min_time = 0.0_f32;
        let increasing_times = times.iter().map(|&time| {
            let time = time.max(min_time);
            min_time = (time + 1e-6).next_up();
            time
        });
        channel.to_mut().times = increasing_times.collect();
        warnings.add(
            WarningKind::BadAnimation,
            "keys out of order or before 0 s were shifted to later times",
        );
    }
    if original_channel.interpolation == Interpolation::Cubic && times.len() == 1 {
        let component_count = original_channel.values.len() / 3;
        channel.to_mut().values =
            original_channel.values.slice(component_count..2 * component_count);
        channel.to_mut().interpolation = Interpolation::Step;
    }
    if original_channel.property == Property::Rotation {
        let stride = count_values_per_key(&channel);
        let keys = channel.values.as_chunks::<4>().0;
        let is_unit = |&key: &[f32; 4]| (Vec4::from(key).length_squared() - 1.0).abs() < 1e-5;
        if !keys.iter().skip(stride / 2).step_by(stride).all(is_unit) {
            let mut keys = keys.to_vec();
            for key in keys.iter_mut().skip(stride / 2).step_by(stride) {
                *key = Vec4::from(*key).as_dvec4().normalize_or(DVec4::W).as_vec4().into();
            }
            channel.to_mut().values = keys.into_flattened().into();
        }
    }
    channel
}
