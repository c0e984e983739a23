//! Blend shapes, as sparse morph targets.
//!
//! Each channel becomes a morph with the channel's name and its last shape. Each in-between shape
//! becomes a further, corrective morph: its difference from the last shape at its target weight.
//! The channel's morph is therefore usable alone, and with the correctives the result is exact.

use glam::Vec3;

use super::{Budget, Reader, to_dvec3};
use crate::Result;
use crate::model::{Morph, MorphOffsets, MorphTarget, Primitive};

/// A blend channel that has at least one shape.
pub struct BlendChannel<'a> {
    deformer: &'a ufbx::BlendDeformer,
    pub source_channel: &'a ufbx::BlendChannel,
    /// The keyframe with the largest target weight.
    last_keyframe: &'a ufbx::BlendKeyframe,
    /// The other keyframes, by ascending target weight.
    in_betweens: &'a [ufbx::BlendKeyframe],
}

impl<'a> BlendChannel<'a> {
    pub fn get_name(&self) -> &'a [u8] {
        // Maya writes `blendShape1.smile`.
        let name = self.source_channel.element.name.as_bytes();
        let suffix = name.strip_prefix(self.deformer.element.name.as_bytes());
        suffix.and_then(|suffix| suffix.strip_prefix(b".")).unwrap_or(name)
    }

    /// The fraction of the last shape that the channel's morph adds at `keyframe`.
    fn get_shape_fraction(&self, keyframe: &ufbx::BlendKeyframe) -> f64 {
        let last_weight = self.last_keyframe.target_weight;
        if last_weight == 0.0 { 0.0 } else { keyframe.target_weight / last_weight }
    }

    /// The indices of the two keyframes around `weight`, each with its interpolation factor.
    /// `None` is the undeformed mesh, at weight 0. Past the last keyframe, the factors extrapolate.
    fn compute_keyframe_factors(&self, weight: f64) -> [(Option<usize>, f64); 2] {
        let keyframes = &self.source_channel.keyframes;
        let count_keyframes_below =
            |weight| keyframes.partition_point(|key| key.target_weight < weight);
        // The knots are the keyframes, with the undeformed mesh inserted at `zero_knot`.
        let zero_knot = count_keyframes_below(0.0);
        let upper_knot =
            (count_keyframes_below(weight) + usize::from(weight > 0.0)).clamp(1, keyframes.len());
        let keyframe_indices = [upper_knot - 1, upper_knot]
            .map(|knot| (knot != zero_knot).then(|| knot - usize::from(knot > zero_knot)));
        let [lower_weight, upper_weight] =
            keyframe_indices.map(|index| index.map_or(0.0, |index| keyframes[index].target_weight));
        if lower_weight == upper_weight {
            return [(None, 0.0); 2];
        }
        let factor = (weight - lower_weight) / (upper_weight - lower_weight);
        [(keyframe_indices[0], 1.0 - factor), (keyframe_indices[1], factor)]
    }
}

/// The blend shapes of a mesh. Its morphs are one for each channel, and then all correctives.
pub struct BlendShapes<'a> {
    pub channels: Vec<BlendChannel<'a>>,
    pub morph_count: usize,
    point_count: usize,
}

impl<'a> BlendShapes<'a> {
    pub fn from_mesh(mesh: &'a ufbx::Mesh, budget: &mut Budget) -> Result<Self> {
        let mut channels = Vec::new();
        for deformer in &mesh.blend_deformers {
            budget.consume(1 + deformer.channels.len(), size_of::<BlendChannel>())?;
            channels.extend(deformer.channels.iter().filter_map(|source_channel| {
                let (last_keyframe, in_betweens) = source_channel.keyframes.split_last()?;
                Some(BlendChannel { deformer, source_channel, last_keyframe, in_betweens })
            }));
        }
        let keyframe_counts = channels.iter().map(|channel| channel.source_channel.keyframes.len());
        let morph_count = keyframe_counts.fold(0, usize::saturating_add);
        Ok(Self { channels, morph_count, point_count: mesh.num_vertices })
    }

    pub fn has_in_betweens(&self) -> bool {
        self.morph_count > self.channels.len()
    }

    /// Appends the weight of each morph to `morph_weights`, for the channel weights that
    /// `get_weight` returns.
    pub fn append_weights(
        &self,
        get_weight: impl Fn(&ufbx::BlendChannel) -> f64,
        morph_weights: &mut Vec<f32>,
    ) {
        let start_index = morph_weights.len();
        morph_weights.resize(start_index + self.morph_count, 0.0);
        let (channel_weights, mut corrective_weights) =
            morph_weights[start_index..].split_at_mut(self.channels.len());
        for (channel, morph_weight) in self.channels.iter().zip(channel_weights) {
            let mut weight_sum = 0.0;
            for (keyframe_index, factor) in
                channel.compute_keyframe_factors(get_weight(channel.source_channel))
            {
                let Some(keyframe_index) = keyframe_index else { continue };
                match channel.in_betweens.get(keyframe_index) {
                    Some(in_between) => {
                        corrective_weights[keyframe_index] = factor as f32;
                        weight_sum += factor * channel.get_shape_fraction(in_between);
                    }
                    None => weight_sum += factor,
                }
            }
            *morph_weight = weight_sum as f32;
            corrective_weights = &mut corrective_weights[channel.in_betweens.len()..];
        }
    }

    /// Adds each morph's target to `primitives`, whose vertices lie on `control_points`.
    pub fn add_targets(
        &self,
        primitives: &mut [Primitive],
        control_points: &[Vec<u32>],
        budget: &mut Budget,
    ) -> Result<()> {
        if self.channels.is_empty() {
            return Ok(());
        }
        budget.consume(self.morph_count, (1 + primitives.len()) * size_of::<MorphTarget>())?;
        let point_vertices = PointVertices::new(control_points, self.point_count);
        // Each morph is a weighted sum of shapes.
        let full_shape_terms =
            self.channels.iter().map(|channel| vec![(&*channel.last_keyframe.shape, 1.0)]);
        let corrective_terms = self.channels.iter().flat_map(|channel| {
            channel.in_betweens.iter().map(|keyframe| {
                vec![
                    (&*keyframe.shape, 1.0),
                    (&*channel.last_keyframe.shape, -channel.get_shape_fraction(keyframe)),
                ]
            })
        });
        for weighted_shapes in full_shape_terms.chain(corrective_terms) {
            let position_offsets = point_vertices.gather_offsets(
                &weighted_shapes,
                |shape| &shape.position_offsets,
                budget,
            )?;
            let normal_offsets = point_vertices.gather_offsets(
                &weighted_shapes,
                |shape| &shape.normal_offsets,
                budget,
            )?;
            for ((primitive, positions), normals) in
                primitives.iter_mut().zip(position_offsets).zip(normal_offsets)
            {
                primitive.targets.push(MorphTarget {
                    positions,
                    normals,
                    ..MorphTarget::default()
                });
            }
        }
        Ok(())
    }
}

impl Reader<'_> {
    pub(super) fn read_morphs(&mut self, shapes: &BlendShapes) -> Result<Vec<Morph>> {
        let (mut morph_names, mut corrective_names) = (Vec::new(), Vec::new());
        for channel in &shapes.channels {
            let name = self.decode_string(channel.get_name())?;
            self.budget.consume(channel.in_betweens.len(), name.len())?;
            corrective_names.extend(
                channel
                    .in_betweens
                    .iter()
                    .map(|keyframe| format!("{name}@{}", (keyframe.target_weight * 100.0) as f32)),
            );
            morph_names.push(name);
        }
        let mut weights = Vec::new();
        shapes.append_weights(|channel| channel.weight, &mut weights);
        let morph_names = morph_names.into_iter().chain(corrective_names);
        Ok(morph_names.zip(weights).map(|(name, weight)| Morph { name, weight }).collect())
    }
}

/// For each control point, the vertices that lie on it.
struct PointVertices<'a> {
    /// For each primitive, the control point of each vertex.
    control_points: &'a [Vec<u32>],
    /// The range of point `p` in `vertices` is `start_offsets[p]..start_offsets[p + 1]`.
    start_offsets: Vec<usize>,
    /// A primitive index and a vertex index.
    vertices: Vec<[u32; 2]>,
}

impl<'a> PointVertices<'a> {
    fn new(control_points: &'a [Vec<u32>], point_count: usize) -> Self {
        let mut start_offsets = vec![0; point_count + 1];
        control_points.iter().flatten().for_each(|&point| start_offsets[point as usize] += 1);
        (1..=point_count).for_each(|point| start_offsets[point] += start_offsets[point - 1]);
        // Each element is now the end of its range, and filling the range moves it to the start.
        let mut vertices = vec![[0; 2]; start_offsets[point_count]];
        for (primitive_index, points) in (0..).zip(control_points) {
            for (vertex_index, &point) in (0..).zip(points) {
                start_offsets[point as usize] -= 1;
                vertices[start_offsets[point as usize]] = [primitive_index, vertex_index];
            }
        }
        Self { control_points, start_offsets, vertices }
    }

    /// For each primitive, the weighted sum of `get_offsets` over `weighted_shapes`.
    fn gather_offsets(
        &self,
        weighted_shapes: &[(&ufbx::BlendShape, f64)],
        get_offsets: fn(&ufbx::BlendShape) -> &[ufbx::Vec3],
        budget: &mut Budget,
    ) -> Result<impl Iterator<Item = MorphOffsets> + use<'a>> {
        let mut entries_by_primitive: Vec<Vec<(u32, Vec3)>> =
            vec![Vec::new(); self.control_points.len()];
        for &(shape, factor) in weighted_shapes {
            let offsets = get_offsets(shape);
            budget.consume(offsets.len(), 1)?;
            for (index, (&point, &offset)) in shape.offset_vertices.iter().zip(offsets).enumerate()
            {
                // Blender writes the weights of a shape key's vertex group.
                let weight = factor * shape.offset_weights.get(index).unwrap_or(&1.0);
                let offset = (to_dvec3(offset) * weight).as_vec3();
                let vertex_range =
                    self.start_offsets.get(point as usize..).and_then(<[usize]>::first_chunk);
                let Some(&[start_offset, end_offset]) =
                    vertex_range.filter(|_| offset != Vec3::ZERO)
                else {
                    continue;
                };
                budget.consume(end_offset - start_offset, size_of::<(u32, Vec3)>())?;
                for &[primitive_index, vertex_index] in &self.vertices[start_offset..end_offset] {
                    entries_by_primitive[primitive_index as usize].push((vertex_index, offset));
                }
            }
        }
        Ok(entries_by_primitive.into_iter().zip(self.control_points).map(
            |(mut offset_entries, points)| {
                if offset_entries.is_empty() {
                    return MorphOffsets::default();
                }
                offset_entries.sort_by_key(|entry| entry.0);
                let summed_offsets = offset_entries.chunk_by(|left, right| left.0 == right.0).map(
                    |vertex_entries| {
                        (
                            vertex_entries[0].0,
                            vertex_entries.iter().map(|entry| entry.1).sum::<Vec3>().to_array(),
                        )
                    },
                );
                MorphOffsets::from_entries(points.len(), summed_offsets)
            },
        ))
    }
}
