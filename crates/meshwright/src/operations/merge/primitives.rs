//! Concatenates primitives.

use bytemuck::Pod;

use crate::model::inventory::intersect_metadata;
use crate::model::{Buffer, Influences, MorphOffsets, MorphTarget, Primitive};
use crate::{Error, ErrorKind, Result};

/// A primitive, with the new index of each of its joints and morph targets.
pub struct SourcePrimitive<'a> {
    pub primitive: &'a Primitive,
    pub joint_remap: &'a [u16],
    pub morph_remap: &'a [usize],
}

/// Concatenates `sources`, which must share their material and topology.
pub fn join_primitives(
    sources: &[SourcePrimitive],
    is_skinned: bool,
    morph_count: usize,
) -> Result<Primitive> {
    let iter_primitives = || sources.iter().map(|source| source.primitive);
    let vertex_count: usize = iter_primitives().map(|primitive| primitive.positions.len()).sum();
    if vertex_count >= u32::MAX as usize {
        let message =
            format!("one material has {vertex_count} vertices: expected fewer than {}", u32::MAX);
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    let mut indices =
        Vec::with_capacity(iter_primitives().map(|primitive| primitive.indices.len()).sum());
    let mut first_vertex = 0;
    for primitive in iter_primitives() {
        indices.extend(primitive.indices.iter().map(|index| index.wrapping_add(first_vertex)));
        first_vertex += primitive.positions.len() as u32;
    }

    let uv_set_count = iter_primitives().map(|primitive| primitive.uvs.len()).max().unwrap_or(0);
    let uvs = (0..uv_set_count).map(|set_index| {
        join_attribute(sources, vertex_count, [0.0; 2], |source| {
            source.primitive.uvs.get(set_index)
        })
    });
    let influence_set_count = iter_primitives()
        .map(|primitive| primitive.influences.len())
        .fold(usize::from(is_skinned), usize::max);
    // Arbitrary tangents would be worse than those that a renderer derives.
    let has_tangents = iter_primitives().all(|primitive| !primitive.tangents.is_empty());
    let targets = (0..morph_count).map(|morph| {
        let join_offsets = |get_offsets: fn(&MorphTarget) -> &MorphOffsets| {
            join_morph_offsets(sources, vertex_count, morph, get_offsets)
        };
        MorphTarget {
            positions: join_offsets(|target| &target.positions),
            normals: join_offsets(|target| &target.normals),
            tangents: match has_tangents {
                true => join_offsets(|target| &target.tangents),
                false => MorphOffsets::default(),
            },
        }
    });
    Ok(Primitive {
        topology: sources[0].primitive.topology,
        material: sources[0].primitive.material,
        indices: indices.into(),
        positions: join_attribute(sources, vertex_count, [0.0; 3], |source| {
            Some(&source.primitive.positions)
        }),
        normals: join_attribute(sources, vertex_count, [0.0; 3], |source| {
            Some(&source.primitive.normals)
        }),
        tangents: join_attribute(sources, vertex_count, [0.0; 4], |source| {
            has_tangents.then_some(&source.primitive.tangents)
        }),
        colors: join_attribute(sources, vertex_count, [1.0; 4], |source| {
            Some(&source.primitive.colors)
        }),
        uvs: uvs.collect(),
        influences: (0..influence_set_count)
            .map(|set_index| join_influences(sources, vertex_count, set_index))
            .collect(),
        targets: targets.collect(),
        metadata: intersect_metadata(iter_primitives().map(|primitive| &primitive.metadata)),
    })
}

/// Returns the offsets of the morph at `merged_morph_index` for `vertex_count` vertices; empty if
/// no source has any.
fn join_morph_offsets(
    sources: &[SourcePrimitive],
    vertex_count: usize,
    merged_morph_index: usize,
    get_offsets: fn(&MorphTarget) -> &MorphOffsets,
) -> MorphOffsets {
    let (mut offset_entries, mut first_vertex) = (Vec::new(), 0);
    for SourcePrimitive { primitive, morph_remap, .. } in sources {
        let source_morph_index =
            morph_remap.iter().position(|&morph_index| morph_index == merged_morph_index);
        if let Some(target) = source_morph_index
            .and_then(|source_morph_index| primitive.targets.get(source_morph_index))
        {
            let source_entries = get_offsets(target).entries();
            offset_entries
                .extend(source_entries.map(|(vertex, offset)| (first_vertex + vertex, offset)));
        }
        first_vertex += primitive.positions.len() as u32;
    }
    match offset_entries.is_empty() {
        true => MorphOffsets::default(),
        false => MorphOffsets::from_entries(vertex_count, offset_entries),
    }
}

/// Concatenates one attribute, with `default_value` for sources that lack it. It is empty if all
/// do.
fn join_attribute<'a, T: Pod + Send>(
    sources: &[SourcePrimitive<'a>],
    vertex_count: usize,
    default_value: T,
    get_attribute: impl Fn(&SourcePrimitive<'a>) -> Option<&'a Buffer<T>>,
) -> Buffer<T> {
    if let [source] = sources {
        return get_attribute(source).cloned().unwrap_or_default();
    }
    if sources.iter().filter_map(&get_attribute).all(|values| values.is_empty()) {
        return Buffer::default();
    }
    let mut joined_values = Vec::with_capacity(vertex_count);
    for source in sources {
        let end_index = joined_values.len() + source.primitive.positions.len();
        joined_values.extend_from_slice(get_attribute(source).map_or(&[], |values| values));
        joined_values.resize(end_index, default_value);
    }
    joined_values.into()
}

fn join_influences(
    sources: &[SourcePrimitive],
    vertex_count: usize,
    set_index: usize,
) -> Influences {
    let (mut joints, mut weights) =
        (Vec::with_capacity(vertex_count), Vec::with_capacity(vertex_count));
    for source in sources {
        let remap_joint =
            |joint: u16| source.joint_remap.get(usize::from(joint)).copied().unwrap_or(0);
        if let Some(influences) = source.primitive.influences.get(set_index) {
            joints.extend(influences.joints.iter().zip(influences.weights.iter()).map(
                |(joints, weights)| {
                    // glTF requires joint 0 wherever the weight is zero.
                    std::array::from_fn(|index| {
                        remap_joint(joints[index]) * u16::from(weights[index] != 0.0)
                    })
                },
            ));
            weights.extend_from_slice(&influences.weights);
        } else {
            let end_index = joints.len() + source.primitive.positions.len();
            let (joint, weight) = if set_index == 0 { (remap_joint(0), 1.0) } else { (0, 0.0) };
            joints.resize(end_index, [joint, 0, 0, 0]);
            weights.resize(end_index, [weight, 0.0, 0.0, 0.0]);
        }
    }
    Influences { joints: joints.into(), weights: weights.into() }
}
