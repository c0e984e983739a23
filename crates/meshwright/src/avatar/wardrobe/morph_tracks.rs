//! Morph weight curves. They are stored separately from bone curves, because they drive every
//! worn mesh that has a morph of the same name.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::morph_names::MorphNames;
use super::morph_prefixes::is_default_name;
use super::source::Source;
use super::{Slot, Wardrobe};
use crate::animation::{MorphCurves, curve};
use crate::model::{Channel, Mesh};
use crate::operations::merge::interleave_weight_curves;

/// The morph weights of one mesh in one clip.
#[derive(Debug)]
pub struct MorphTrack {
    pub clip: usize,
    pub source: usize,
    /// The curve, whose `node` is a node index in `source`.
    pub channel: Channel,
}

/// The meshes that a column of a track may drive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Scope {
    /// Those with this index into [`MorphTracks::label_indices`].
    Label(usize),
    Slot(usize),
    Wardrobe,
}

/// The identity of a morph: its shape id or, if it has no name, its index in its mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum MorphKey {
    Shape(usize),
    Index(usize),
}

/// One morph's weights in one track.
#[derive(Clone, Copy, Debug)]
struct Column {
    track: usize,
    index: usize,
    /// The morph's weight, if the clip never changes it. Exporters write all morphs of a mesh.
    unchanged_weight: Option<f32>,
}

/// All tracks of a wardrobe, indexed by the meshes that they drive.
#[derive(Debug, Default)]
pub struct MorphTracks {
    tracks: Vec<MorphTrack>,
    /// The tracks of each source and node.
    tracks_by_node: HashMap<(usize, usize), Vec<usize>>,
    label_indices: HashMap<String, usize>,
    /// At most one column for each clip, in the order of the clips.
    columns: HashMap<(Scope, MorphKey), Vec<Column>>,
}

impl MorphTracks {
    /// `tracks` are in the order of their clips.
    pub fn new(
        tracks: Vec<MorphTrack>,
        slots: &[Slot],
        sources: &[Source],
        morph_names: &MorphNames,
    ) -> Self {
        let (mut slots_by_node, mut slots_by_label) = (HashMap::default(), HashMap::default());
        for (index, slot) in slots.iter().enumerate().filter(|_| !tracks.is_empty()) {
            for part in &slot.variants {
                for &node in &part.nodes {
                    slots_by_node.insert((part.source, node), index);
                    slots_by_label.insert(sources[part.source].get_label(node), index);
                }
            }
        }
        let mut morph_tracks = Self::default();
        for (track, &MorphTrack { clip, source, ref channel }) in tracks.iter().enumerate() {
            morph_tracks.tracks_by_node.entry((source, channel.node)).or_default().push(track);
            let (model, label) = (&sources[source].model, sources[source].get_label(channel.node));
            let slot = slots_by_node.get(&(source, channel.node)).or(slots_by_label.get(label));
            let next_label_index = morph_tracks.label_indices.len();
            let label_index =
                *morph_tracks.label_indices.entry(label.to_owned()).or_insert(next_label_index);
            let morphs =
                model.nodes[channel.node].mesh.map_or(&[][..], |mesh| &model.meshes[mesh].morphs);
            let component_count = curve::count_components(channel);
            for (index, morph) in morphs.iter().enumerate().take(component_count) {
                let mut weights =
                    channel.values.iter().skip(index).step_by(component_count).enumerate();
                let is_unchanged = weights.all(|(row, &value)| {
                    value == if curve::is_tangent(channel, row) { 0.0 } else { morph.weight }
                });
                let column =
                    Column { track, index, unchanged_weight: is_unchanged.then_some(morph.weight) };
                let shape_id = morph_names.get_shape_id(&morph.name);
                let is_global = slot.is_none() || !is_default_name(&morph.name);
                let scopes = [
                    Some(Scope::Label(label_index)),
                    shape_id.and(slot).map(|&slot| Scope::Slot(slot)),
                    (shape_id.is_some() && is_global).then_some(Scope::Wardrobe),
                ];
                for scope in scopes.into_iter().flatten() {
                    let morph_key = shape_id.map_or(MorphKey::Index(index), MorphKey::Shape);
                    let columns = morph_tracks.columns.entry((scope, morph_key)).or_default();
                    match columns
                        .last_mut()
                        .filter(|last_column| tracks[last_column.track].clip == clip)
                    {
                        Some(last_column)
                            if last_column.unchanged_weight.is_some() && !is_unchanged =>
                        {
                            *last_column = column
                        }
                        Some(_) => {}
                        None => columns.push(column),
                    }
                }
            }
        }
        Self { tracks, ..morph_tracks }
    }
}

impl Wardrobe {
    /// The curves for `mesh`, which is `node` of `source` in `slot`. In a clip that has no track for
    /// it, each morph uses the curve of the same shape: from a mesh with the same label, else from the
    /// same slot, else from any slot.
    pub(super) fn collect_morph_curves(
        &self,
        slot: usize,
        source: usize,
        node: usize,
        mesh: &Mesh,
    ) -> MorphCurves {
        let MorphTracks { tracks, tracks_by_node, label_indices, columns } = &self.morph_tracks;
        if mesh.morphs.is_empty() || tracks.is_empty() {
            return MorphCurves::new();
        }
        let node_tracks =
            tracks_by_node.get(&(source, node)).into_iter().flatten().map(|&track| &tracks[track]);
        let mut curves_by_clip: BTreeMap<_, _> =
            node_tracks.map(|track| (track.clip, track.channel.clone())).collect();

        let label_scope = label_indices
            .get(self.sources[source].get_label(node))
            .map(|&label_index| Scope::Label(label_index));
        let mut fallback_columns: BTreeMap<usize, Vec<Option<Column>>> = BTreeMap::new();
        for (index, morph) in mesh.morphs.iter().enumerate() {
            let morph_key = self
                .morph_names
                .get_shape_id(&morph.name)
                .map_or(MorphKey::Index(index), MorphKey::Shape);
            for scope in label_scope.into_iter().chain([Scope::Slot(slot), Scope::Wardrobe]) {
                for &column in columns.get(&(scope, morph_key)).into_iter().flatten() {
                    let clip = tracks[column.track].clip;
                    // Another slot's rest weight must not replace this mesh's.
                    let is_applicable = scope != Scope::Wardrobe
                        || column.unchanged_weight.is_none_or(|weight| weight == morph.weight);
                    if is_applicable && !curves_by_clip.contains_key(&clip) {
                        let morph_columns = fallback_columns
                            .entry(clip)
                            .or_insert_with(|| vec![None; mesh.morphs.len()]);
                        morph_columns[index].get_or_insert(column);
                    }
                }
            }
        }
        for (clip, morph_columns) in fallback_columns {
            let weight_curves = morph_columns.iter().zip(&mesh.morphs).map(|(column, morph)| {
                let Column { track, index, .. } = (*column)?;
                Some(curve::select_weight_columns(
                    &tracks[track].channel,
                    &[Some(index)],
                    std::slice::from_ref(morph),
                ))
            });
            let weight_curves: Vec<_> = weight_curves.collect();
            let weight_curves: Vec<_> = weight_curves.iter().map(Option::as_ref).collect();
            curves_by_clip.extend(
                interleave_weight_curves(&weight_curves, &mesh.morphs).map(|curve| (clip, curve)),
            );
        }
        curves_by_clip.into_iter().collect()
    }
}
