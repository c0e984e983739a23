//! Merges a model's meshes into one, so that it needs one draw call per material.

mod joints;
mod morphs;
mod primitives;
mod structure;

use std::collections::BTreeMap;

pub(crate) use morphs::interleave_weight_curves;

use crate::geometry::compact;
use crate::model::{Mesh, Node, Primitive, Property, Transform, inventory};
use crate::{Model, Result};

/// Returns `model` with one mesh node, one skin and one primitive per material.
///
/// The result renders the same in every clip: rigid meshes are skinned to their animated ancestors,
/// and morph targets are joined by name. The other nodes remain, without meshes. Lines, points and
/// triangles without normals need separate primitives, and a static model gets no skin. Hidden
/// meshes are not merged: they remain on their nodes, and follow the merged mesh and skin in index
/// order.
///
/// A merged element keeps the metadata that is equal in all its sources. Other XMP packets become
/// attributions, and other `extras` are counted in a warning.
///
/// # Errors
/// If an element index or a morph buffer length of `model` is invalid, or if its meshes use more
/// than 65,536 joints in total. Vertex data is copied without validation.
pub fn merge(model: &Model) -> Result<Model> {
    let mut merged_model = model.clone();
    if structure::has_valid_structure(model) {
        merge_in_place(&mut merged_model)?;
        inventory::report_missing_metadata(inventory::collect_metadata(model), &mut merged_model);
    } else {
        super::apply_to_validated(&mut merged_model, merge_in_place)?;
    }
    Ok(merged_model)
}

/// As [`merge`], for a valid model. The caller reports dropped metadata.
pub(crate) fn merge_in_place(model: &mut Model) -> Result<()> {
    let indexed_nodes = model.nodes.iter().enumerate();
    let visible_meshes = indexed_nodes
        .filter_map(|(index, node)| Some((index, model.meshes[node.visible_mesh()?].clone())));
    let (mesh_nodes, mut meshes): (Vec<usize>, Vec<Mesh>) = visible_meshes.unzip();
    if meshes.is_empty() {
        return Ok(());
    }
    let mut output_nodes = model.nodes.clone();
    let mut hidden_skins = Vec::new();
    for node in &mut output_nodes {
        match node.mesh.filter(|_| node.is_hidden) {
            Some(mesh) => {
                meshes.push(model.meshes[mesh].clone());
                node.mesh = Some(meshes.len() - mesh_nodes.len());
                hidden_skins.extend(node.skin.map(|skin| model.skins[skin].clone()));
                node.skin = node.skin.map(|_| hidden_skins.len() - 1);
            }
            None => (node.mesh, node.skin, node.is_piece) = (None, None, false),
        }
    }
    model.materials = compact::compact_materials(&mut meshes, &model.materials);
    let hidden_meshes = meshes.split_off(mesh_nodes.len());

    let merged_skin = joints::merge_skins(model, &mesh_nodes, &mut meshes, &mut output_nodes)?;
    for skin in output_nodes.iter_mut().filter_map(|node| node.skin.as_mut()) {
        *skin += usize::from(merged_skin.skin.is_some());
    }
    model.nodes = output_nodes;
    let merged_node = model.nodes.len();
    let merged_morphs = morphs::merge_morphs(&model.clips, &mesh_nodes, &meshes, merged_node);
    for (clip, channel) in model.clips.iter_mut().zip(merged_morphs.channels) {
        clip.channels.retain(|channel| {
            channel.property != Property::MorphWeights || model.nodes[channel.node].mesh.is_some()
        });
        clip.channels.extend(channel);
    }

    let mut primitive_groups: BTreeMap<_, Vec<primitives::SourcePrimitive>> = BTreeMap::new();
    for ((mesh, joint_remap), morph_remap) in
        meshes.iter().zip(&merged_skin.joint_remaps).zip(&merged_morphs.morph_remaps)
    {
        for primitive in &mesh.primitives {
            let group_key = (primitive.material, primitive.topology, primitive.normals.is_empty());
            primitive_groups.entry(group_key).or_default().push(primitives::SourcePrimitive {
                primitive,
                joint_remap,
                morph_remap,
            });
        }
    }
    let join_primitives = |sources: &Vec<_>| {
        primitives::join_primitives(sources, merged_skin.skin.is_some(), merged_morphs.morphs.len())
    };
    let primitives: Vec<Primitive> =
        primitive_groups.values().map(join_primitives).collect::<Result<_>>()?;

    model.meshes = vec![Mesh {
        name: "merged".into(),
        primitives,
        morphs: merged_morphs.morphs,
        metadata: inventory::intersect_metadata(meshes.iter().map(|mesh| &mesh.metadata)),
    }];
    model.meshes.extend(hidden_meshes);
    model.nodes.push(Node {
        name: "merged".into(),
        transform: Transform::from_translation(merged_skin.origin.into()),
        mesh: Some(0),
        skin: merged_skin.skin.is_some().then_some(0),
        ..Node::default()
    });
    model.skins = merged_skin.skin.into_iter().chain(hidden_skins).collect();
    joints::add_common_root(model);
    Ok(())
}
