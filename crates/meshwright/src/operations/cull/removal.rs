//! Removes triangles from a model, with the data that only they use.

use crate::Model;
use crate::geometry::compact::compact_materials;
use crate::model::{Primitive, Property, Topology, build_index_remap};
use crate::operations::prune::remove_unused_skins;

/// Keeps the triangles for which `is_kept` yields `true`, in the order of [`Model::primitives`].
pub fn retain_triangles(model: &mut Model, mut is_kept: impl Iterator<Item = bool>) {
    let Model { nodes, meshes, .. } = model;
    let mut instance_counts = vec![0_usize; meshes.len()];
    nodes.iter().filter_map(|node| node.mesh).for_each(|mesh| instance_counts[mesh] += 1);
    for node in nodes {
        let Some(mesh_index) = node.visible_mesh() else { continue };
        let mut mesh = meshes[mesh_index].clone();
        let mut is_changed = false;
        for primitive in &mut mesh.primitives {
            if primitive.topology == Topology::Triangles {
                is_changed |= retain_primitive_triangles(primitive, &mut is_kept);
            }
        }
        mesh.primitives.retain(|primitive| !primitive.indices.is_empty());
        let is_empty = mesh.primitives.is_empty();
        if instance_counts[mesh_index] == 1 {
            meshes[mesh_index] = mesh;
        } else if is_changed {
            instance_counts[mesh_index] -= 1;
            node.mesh = Some(meshes.len());
            meshes.extend((!is_empty).then_some(mesh));
        }
        if is_empty {
            (node.mesh, node.skin) = (None, None);
        }
    }

    remove_unused_skins(model);
    for clip in &mut model.clips {
        clip.channels.retain(|channel| {
            channel.property != Property::MorphWeights || model.nodes[channel.node].mesh.is_some()
        });
    }
    model.clips.retain(|clip| !clip.channels.is_empty());
    model.materials = compact_materials(&mut model.meshes, &model.materials);
}

/// Consumes one item of `is_kept` per triangle, and returns whether any triangle was removed.
fn retain_primitive_triangles(
    primitive: &mut Primitive,
    is_kept: &mut impl Iterator<Item = bool>,
) -> bool {
    let triangles = primitive.indices.as_chunks::<3>().0.iter().zip(is_kept);
    let indices: Vec<u32> =
        triangles.filter(|&(_, is_kept)| is_kept).flat_map(|(&triangle, _)| triangle).collect();
    if indices.len() == primitive.indices.len() {
        return false;
    }
    let mut is_used = vec![false; primitive.positions.len()];
    indices.iter().for_each(|&vertex| is_used[vertex as usize] = true);
    let used_vertices: Vec<u32> =
        (0..is_used.len() as u32).filter(|&vertex| is_used[vertex as usize]).collect();
    let vertex_remap = build_index_remap(is_used.into_iter());
    let indices = indices.iter().filter_map(|&vertex| Some(vertex_remap[vertex as usize]? as u32));
    *primitive = primitive.with_vertices(&used_vertices, indices.collect());
    true
}
