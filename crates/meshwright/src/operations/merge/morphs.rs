//! Merges the morph targets of several meshes, with one weight curve per clip.

use foldhash::HashMap;

use crate::animation::curve;
use crate::model::{Channel, Clip, Interpolation, Mesh, Morph, Property};

pub struct MergedMorphs {
    pub morphs: Vec<Morph>,
    /// For each mesh, the new index of each of its morphs.
    pub morph_remaps: Vec<Vec<usize>>,
    /// For each clip, the weight curve of all morphs, if it animates any.
    pub channels: Vec<Option<Channel>>,
}

/// Merges morphs that have the same name and the same weight at all times. The channels target
/// `merged_node`.
pub fn merge_morphs(
    clips: &[Clip],
    mesh_nodes: &[usize],
    meshes: &[Mesh],
    merged_node: usize,
) -> MergedMorphs {
    let mut curves_by_node: HashMap<usize, Vec<(usize, &Channel)>> = HashMap::default();
    for (clip_index, clip) in clips.iter().enumerate() {
        for channel in
            clip.channels.iter().filter(|channel| channel.property == Property::MorphWeights)
        {
            curves_by_node.entry(channel.node).or_default().push((clip_index, channel));
        }
    }

    let (mut morphs, mut morph_remaps) = (Vec::<Morph>::new(), Vec::new());
    // For each merged morph, its curve in each clip that animates it.
    let mut morph_curves: Vec<Vec<(usize, Channel)>> = Vec::new();
    let mut morphs_by_name: HashMap<&str, Vec<usize>> = HashMap::default();
    for (mesh_node, mesh) in mesh_nodes.iter().zip(meshes) {
        let mut morph_remap: Vec<usize> = Vec::new();
        for (column_index, morph) in mesh.morphs.iter().enumerate() {
            let clip_curves =
                curves_by_node.get(mesh_node).into_iter().flatten().map(|&(clip, channel)| {
                    let column_curve = curve::select_weight_columns(
                        channel,
                        &[Some(column_index)],
                        std::slice::from_ref(morph),
                    );
                    (clip, Channel { node: merged_node, ..column_curve })
                });
            let clip_curves: Vec<_> = clip_curves.collect();
            let candidates = morphs_by_name.entry(&morph.name).or_default();
            let is_equivalent = |index: &usize| {
                morphs[*index] == *morph
                    && morph_curves[*index] == clip_curves
                    && !morph_remap.contains(index)
            };
            let existing_morph =
                candidates.iter().copied().filter(|_| !morph.name.is_empty()).find(is_equivalent);
            morph_remap.push(existing_morph.unwrap_or_else(|| {
                candidates.push(morphs.len());
                morphs.push(morph.clone());
                morph_curves.push(clip_curves);
                morphs.len() - 1
            }));
        }
        morph_remaps.push(morph_remap);
    }

    let channels = (0..clips.len()).map(|clip| {
        let columns = morph_curves.iter().map(|clip_curves| {
            clip_curves
                .binary_search_by_key(&clip, |&(clip, _)| clip)
                .ok()
                .map(|index| &clip_curves[index].1)
        });
        interleave_weight_curves(&columns.collect::<Vec<_>>(), &morphs)
    });
    MergedMorphs { channels: channels.collect(), morphs, morph_remaps }
}

/// Interleaves `columns` into one channel. A missing column gets its morph's default weight.
pub fn interleave_weight_curves(columns: &[Option<&Channel>], morphs: &[Morph]) -> Option<Channel> {
    let iter_animated_columns = || columns.iter().flatten();
    let first_curve = *iter_animated_columns().next()?;
    let iter_columns = || columns.iter().zip(morphs);
    if iter_animated_columns().all(|channel| {
        channel.interpolation == first_curve.interpolation && channel.times == first_curve.times
    }) {
        let values = (0..first_curve.values.len()).flat_map(|row_index| {
            let default_weight_factor =
                if curve::is_tangent(first_curve, row_index) { 0.0 } else { 1.0 };
            iter_columns().map(move |(column, morph)| {
                column.map_or(morph.weight * default_weight_factor, |channel| {
                    channel.values[row_index]
                })
            })
        });
        return Some(Channel { values: values.collect(), ..first_curve.clone() });
    }

    let mut times: Vec<f32> =
        iter_animated_columns().flat_map(|channel| list_linear_breakpoints(channel)).collect();
    times.sort_by(f32::total_cmp);
    times.dedup();
    let values = times.iter().flat_map(|&time| {
        iter_columns().map(move |(channel, morph)| {
            channel
                .and_then(|channel| curve::sample_channel(channel, time).next())
                .unwrap_or(morph.weight)
        })
    });
    let (values, interpolation) = (values.collect(), Interpolation::Linear);
    Some(Channel { values, interpolation, times: times.into(), ..first_curve.clone() })
}

/// Returns times between which `channel` is linear, or approximately so.
fn list_linear_breakpoints(channel: &Channel) -> Vec<f32> {
    const SPLINE_SEGMENT_COUNT: u8 = 32;
    let mut times = channel.times.to_vec();
    for &[start_time, end_time] in channel.times.array_windows() {
        match channel.interpolation {
            Interpolation::Linear => {}
            Interpolation::Step => times.push(end_time.next_down()),
            Interpolation::Cubic => {
                let segment_duration = (end_time - start_time) / f32::from(SPLINE_SEGMENT_COUNT);
                times.extend(
                    (1..SPLINE_SEGMENT_COUNT)
                        .map(|segment| start_time + segment_duration * f32::from(segment)),
                );
            }
        }
    }
    times
}
