//! Assigns one shared material to the primitives of a group of materials.

use glam::{Vec2, Vec4};

use super::attributes::generate_tangents;
use super::groups::{MaterialGroup, list_tile_contents};
use super::{AtlasCache, AtlasMaterial, AtlasOptions, AtlasSize, MaterialStateKey};
use crate::model::inventory::intersect_metadata;
use crate::model::{Material, Primitive, Sampler, Wrap};
use crate::{Model, Result, WarningKind};

/// Adds one material for the `members` of `group`, assigns it to their primitives and remaps their
/// UVs. Returns the size of each atlas.
pub fn assign_shared_material(
    model: &mut Model,
    render_state: &MaterialStateKey,
    group: &MaterialGroup,
    members: &[AtlasMaterial],
    cache: &AtlasCache,
    options: &AtlasOptions,
) -> Result<Vec<AtlasSize>> {
    let Model { meshes, materials, warnings, .. } = model;
    let iter_source_materials = || members.iter().map(|member| &materials[member.material_index]);
    let mut shared_material = Material {
        double_sided: render_state.is_double_sided,
        metadata: intersect_metadata(iter_source_materials().map(|material| &material.metadata)),
        ..materials[members[0].material_index].clone()
    };
    if group.has_vertex_tints {
        shared_material.base_color[..3].fill(1.0);
    }

    let iter_samplers =
        || iter_source_materials().flat_map(Material::textures).map(|texture| texture.sampler);
    let first_sampler = iter_samplers().next().unwrap_or_default();
    let has_uniform_min_filter =
        iter_samplers().all(|sampler| sampler.get_min_filter() == first_sampler.get_min_filter());
    let sampler = Sampler {
        wrap: [Wrap::Clamp; 2],
        nearest: render_state.is_nearest,
        min_filter: first_sampler.min_filter.filter(|_| has_uniform_min_filter),
    };
    let replaced_filter_count = iter_samplers()
        .filter(|source_sampler| source_sampler.get_min_filter() != sampler.get_min_filter())
        .count();
    if replaced_filter_count > 0 && !group.slot_sets.is_empty() {
        let message = "a texture's `minFilter` was replaced by the default, \
                       because the textures of its atlas have different filters";
        warnings.add_counted(
            WarningKind::Approximated,
            message,
            replaced_filter_count as u64,
            None,
        );
    }

    let mut atlases = Vec::new();
    for (uv_set, &slots) in group.slot_sets.iter().enumerate() {
        let tile_contents = list_tile_contents(members, slots, group.has_vertex_tints);
        let atlas = cache.build_atlas(
            &tile_contents,
            options.max_size,
            render_state.alpha_cutoff_bits.is_some(),
        )?;
        atlas.apply_to(&mut shared_material, sampler, uv_set);
        atlases.push((slots, tile_contents, atlas));
    }
    for member in members {
        let source_material = &materials[member.material_index];
        let uv_rectangles = atlases.iter().map(|(slots, tile_contents, atlas)| {
            let member_content = member.content.select_slots(*slots, group.has_vertex_tints);
            atlas.uv_rectangles[tile_contents.partition_point(|content| *content < member_content)]
        });
        let uv_rectangles: Vec<(Vec2, Vec2)> = uv_rectangles.collect();
        for &([mesh_index, primitive_index], ref uvs) in &member.primitives {
            let primitive = &mut meshes[mesh_index].primitives[primitive_index];
            primitive.material = Some(materials.len());
            if group.has_vertex_tints && source_material.base_color_texture.is_some() {
                multiply_colors(primitive, Vec4::from(source_material.base_color).with_w(1.0));
            }
            if uv_rectangles.is_empty() {
                continue;
            }
            let original_set_count = primitive.uvs.len();
            for &(origin, extent) in &uv_rectangles {
                primitive.uvs.push(match uvs.is_empty() {
                    true => vec![origin.into(); primitive.positions.len()].into(),
                    false => {
                        uvs.iter().map(|&uv| (origin + Vec2::from(uv) * extent).into()).collect()
                    }
                });
            }
            if shared_material.normal_texture.is_some() && primitive.tangents.is_empty() {
                generate_tangents(
                    primitive,
                    source_material.normal_texture.as_ref().map(|texture| texture.uv_set),
                );
            }
            primitive.uvs.drain(..original_set_count);
        }
    }
    materials.push(shared_material);
    Ok(atlases.iter().map(|(.., atlas)| atlas.size).collect())
}

fn multiply_colors(primitive: &mut Primitive, color_factor: Vec4) {
    primitive.colors = match primitive.colors.is_empty() {
        true => vec![color_factor.to_array(); primitive.positions.len()].into(),
        false => primitive
            .colors
            .iter()
            .map(|&color| (Vec4::from(color) * color_factor).to_array())
            .collect(),
    };
}
