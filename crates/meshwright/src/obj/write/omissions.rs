//! One counted warning for each kind of data that OBJ and MTL cannot represent.

use std::collections::BTreeSet;

use super::attribution::iterate_metadata;
use super::{library, text};
use crate::model::{AlphaMode, Material, MinFilter, Primitive, Texture, Topology, Wrap};
use crate::{Model, WarningKind, Warnings};

/// `material_names` are the names that the materials are written under.
pub fn add_warnings(model: &Model, material_names: &[String], warnings: &mut Warnings) {
    let mut add_warning = |kind, affected_count: usize, message: &str| {
        if affected_count > 0 {
            warnings.add_counted(kind, message, affected_count as u64, None);
        }
    };
    for (affected_count, message) in count_scene_omissions(model) {
        add_warning(WarningKind::Ignored, affected_count, &format!("OBJ has no {message}"));
    }
    for (affected_count, message) in count_vertex_omissions(model) {
        add_warning(
            WarningKind::Ignored,
            affected_count,
            &format!("OBJ has no {message}; they were omitted"),
        );
    }
    for (is_affected, message) in MATERIAL_APPROXIMATIONS {
        let affected_count =
            model.materials.iter().filter(|material| is_affected(material)).count();
        add_warning(WarningKind::Approximated, affected_count, &format!("MTL has no {message}"));
    }

    let unwritten_properties = model.materials.iter().map(library::list_unwritten_properties);
    let unwritten_properties: Vec<_> =
        unwritten_properties.filter(|property_names| !property_names.is_empty()).collect();
    let property_names =
        BTreeSet::from_iter(unwritten_properties.iter().flatten().map(String::as_str));
    let property_names = Vec::from_iter(property_names).join(", ");
    let message = format!("MTL has no statement for these material extensions: {property_names}");
    add_warning(WarningKind::Ignored, unwritten_properties.len(), &message);

    let message = "names that repeat or have `#`, `\\` or a control character were changed";
    add_warning(WarningKind::Approximated, count_changed_names(model, material_names), message);
}

fn count_scene_omissions(model: &Model) -> [(usize, &'static str); 7] {
    let Model { nodes, meshes, skins, clips, .. } = model;
    let morph_count = meshes.iter().map(|mesh| mesh.morphs.len()).sum();
    let hidden_node_count =
        nodes.iter().filter(|node| node.is_hidden && node.mesh.is_some()).count();
    let used_mesh_indices = BTreeSet::from_iter(nodes.iter().filter_map(|node| node.mesh));
    let extras_count = iterate_metadata(model).filter(|metadata| metadata.extras.is_some()).count();
    [
        (skins.len(), "skins; meshes were written in the rest pose"),
        (morph_count, "morph targets; meshes were written at their default weights"),
        (clips.len(), "animation clips; they were omitted"),
        (hidden_node_count, "hidden nodes; their meshes were omitted"),
        (meshes.len() - used_mesh_indices.len(), "meshes without a node; they were omitted"),
        (count_group_nodes(model), "node hierarchy; groups and empty nodes were flattened"),
        (extras_count, "`extras` or user properties; they were omitted"),
    ]
}

/// Counts the named nodes that are not objects in the file, or that have descendant objects. Joints
/// are covered by the warning about skins.
fn count_group_nodes(model: &Model) -> usize {
    let nodes = &model.nodes;
    let mut is_group: Vec<_> = nodes.iter().map(|node| node.mesh.is_none()).collect();
    for index in (0..nodes.len()).filter(|&index| nodes[index].is_piece) {
        is_group[model.part_of(index)] = false;
    }
    for parent in nodes.iter().filter(|node| !node.is_piece).filter_map(|node| node.parent) {
        is_group[parent] = true;
    }
    for &joint in model.skins.iter().flat_map(|skin| &skin.joints) {
        is_group[joint] = false;
    }
    nodes.iter().zip(is_group).filter(|(node, is_group)| *is_group && !node.name.is_empty()).count()
}

/// Counts affected primitives, each once regardless of its number of instances.
fn count_vertex_omissions(model: &Model) -> [(usize, &'static str); 4] {
    let visible_mesh_indices =
        BTreeSet::from_iter(model.nodes.iter().filter_map(|node| node.visible_mesh()));
    let count_primitives = |is_affected: fn(&Primitive) -> bool| {
        let primitives =
            visible_mesh_indices.iter().flat_map(|&mesh| &model.meshes[mesh].primitives);
        primitives.filter(|primitive| is_affected(primitive)).count()
    };
    [
        (count_primitives(|primitive| !primitive.tangents.is_empty()), "tangents"),
        (
            count_primitives(|primitive| primitive.uvs.len() > 1),
            "further sets of texture coordinates",
        ),
        (
            count_primitives(|primitive| primitive.colors.iter().any(|rgba| rgba[3] != 1.0)),
            "vertex alpha values",
        ),
        (
            count_primitives(|Primitive { topology, normals, uvs, .. }| {
                *topology != Topology::Triangles && !(normals.is_empty() && uvs.is_empty())
            }),
            "normals or texture coordinates on lines and points",
        ),
    ]
}

fn count_changed_names(model: &Model, material_names: &[String]) -> usize {
    let object_nodes = BTreeSet::from_iter(model.primitives().map(|(node, _)| model.part_of(node)));
    let object_names = object_nodes.into_iter().map(|node| &model.nodes[node].name);
    let object_name_pairs = object_names.map(|name| (name, text::sanitize_name(name, "")));
    let original_material_names = model.materials.iter().map(|material| &material.name);
    let name_pairs =
        object_name_pairs.chain(original_material_names.zip(material_names.iter().cloned()));
    name_pairs
        .filter(|(name, written_name)| !name.trim().is_empty() && name.trim() != written_name)
        .count()
}

type MaterialPredicate = fn(&Material) -> bool;

const MATERIAL_APPROXIMATIONS: [(MaterialPredicate, &str); 10] = [
    (|material| !material.double_sided, "single-sided materials; back faces may be drawn"),
    (
        |material| {
            matches!(material.alpha_mode, AlphaMode::Mask { .. })
                && material.base_color_texture.is_some()
        },
        "alpha cutoff; masks were written as opacity maps",
    ),
    (
        |material| material.occlusion_texture.is_some() && material.occlusion_strength != 1.0,
        "occlusion strength; maps were written at full strength",
    ),
    (
        |material| {
            material.metallic_roughness_texture.is_some()
                && [material.metallic, material.roughness]
                    .iter()
                    .any(|factor| factor.fract() != 0.0)
        },
        "factor for a roughness or metallic map; readers may use the map unscaled",
    ),
    (
        |material| {
            let is_disabled = [material.metallic, material.roughness] == [0.0; 2];
            (material.metallic_roughness_texture.is_some() && is_disabled)
                || (material.emissive_texture.is_some() && material.emissive == [0.0; 3])
        },
        "maps with a factor of 0; they were omitted",
    ),
    (
        |material| has_map(material, |texture| texture.transform.rotation != 0.0),
        "texture rotation; maps were written unrotated",
    ),
    (
        |material| {
            let supported_wrap_modes = [[Wrap::Repeat; 2], [Wrap::Clamp; 2]];
            has_map(material, |texture| !supported_wrap_modes.contains(&texture.sampler.wrap))
        },
        "mirrored or per-axis texture wrapping; such maps repeat",
    ),
    (
        |material| has_map(material, |texture| texture.uv_set != library::get_uv_set(material)),
        "texture coordinate set for each map; all use the first map's",
    ),
    (
        |material| {
            has_map(material, |texture| {
                texture.sampler.nearest != library::uses_nearest_filter(material)
            })
        },
        "magnification filter for each map; all use the first map's",
    ),
    (
        |material| {
            has_map(material, |Texture { sampler, .. }| match sampler.min_filter {
                None | Some(MinFilter::LinearMipmapLinear) => false,
                Some(filter) => !(sampler.nearest && filter == MinFilter::NearestMipmapLinear),
            })
        },
        "minification filter; readers use mipmaps",
    ),
];

fn has_map(material: &Material, predicate: impl Fn(&Texture) -> bool) -> bool {
    library::list_maps(material).any(|map| predicate(map.texture))
}
