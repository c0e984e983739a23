//! Changes that glTF requires of an otherwise valid model. The model is cloned only if it needs
//! one.

use std::borrow::Cow;

use foldhash::HashSet;

use crate::model::{
    ExtensionTexture, MaterialExtension, MorphOffsets, MorphTarget, Node, Primitive,
    assign_default_materials, build_index_remap,
};
use crate::{Model, WarningKind, Warnings};

pub fn conform_to_gltf(model: &mut Cow<Model>, warnings: &mut Warnings) {
    if model.meshes.iter().any(|mesh| mesh.primitives.is_empty()) {
        remove_empty_meshes(model.to_mut());
    }
    if model.clips.iter().any(|clip| clip.channels.is_empty()) {
        model.to_mut().clips.retain(|clip| !clip.channels.is_empty());
        warnings.add(WarningKind::Ignored, "clips without channels were omitted");
    }
    assign_default_materials(model);
    for mesh_index in 0..model.meshes.len() {
        for primitive_index in 0..model.meshes[mesh_index].primitives.len() {
            let material_index =
                model.meshes[mesh_index].primitives[primitive_index].material.unwrap_or_default();
            ensure_tangents(model, [mesh_index, primitive_index], material_index, warnings);
            add_missing_attributes(model, [mesh_index, primitive_index], material_index, warnings);
        }
    }
    super::visibility::make_visibility_inheritable(model);
    replace_duplicate_joints(model);
    add_common_skin_root(model);
}

/// The indices of a mesh and of one of its primitives.
type PrimitivePath = [usize; 2];

fn get_primitive_mut<'a>(
    model: &'a mut Cow<Model>,
    [mesh_index, primitive_index]: PrimitivePath,
) -> &'a mut Primitive {
    &mut model.to_mut().meshes[mesh_index].primitives[primitive_index]
}

fn remove_empty_meshes(model: &mut Model) {
    let mesh_remap = build_index_remap(model.meshes.iter().map(|mesh| !mesh.primitives.is_empty()));
    model.meshes.retain(|mesh| !mesh.primitives.is_empty());
    for node in &mut model.nodes {
        node.mesh = node.mesh.and_then(|mesh| mesh_remap[mesh]);
    }
}

/// A viewer generates tangents only from a normal texture's coordinates. If a material needs
/// tangents and has no normal texture, they are generated here; if that fails, the properties that
/// need them are removed.
fn ensure_tangents(
    model: &mut Cow<Model>,
    primitive_path: PrimitivePath,
    material_index: usize,
    warnings: &mut Warnings,
) {
    let material = &model.materials[material_index];
    let clearcoat_normal_texture =
        material.get_extension_texture(ExtensionTexture::CLEARCOAT_NORMAL);
    let needs_tangents = clearcoat_normal_texture.is_some()
        || material.get_extension(MaterialExtension::Anisotropy).is_some();
    let tangents = &model.meshes[primitive_path[0]].primitives[primitive_path[1]].tangents;
    if !needs_tangents || material.normal_texture.is_some() || !tangents.is_empty() {
        return;
    }
    #[cfg(feature = "tangents")]
    {
        let uv_set = clearcoat_normal_texture.map_or(0, |texture| texture.uv_set);
        let primitive = get_primitive_mut(model, primitive_path);
        if primitive.can_have_tangents(uv_set) {
            return primitive.add_tangents(uv_set);
        }
    }
    let extensions = &mut model.to_mut().materials[material_index].extensions;
    extensions.remove(MaterialExtension::Anisotropy.name());
    let ExtensionTexture { extension, key } = ExtensionTexture::CLEARCOAT_NORMAL;
    if let Some(clearcoat) = extensions.get_mut(extension.name()) {
        clearcoat.textures.remove(key);
        clearcoat.values.remove(key);
    }
    let message =
        "anisotropy and clear-coat normals were omitted where no tangents can be generated";
    warnings.add(WarningKind::BadMaterial, message);
}

/// Adds the texture coordinates that the material reads, and positions to empty morph targets.
fn add_missing_attributes(
    model: &mut Cow<Model>,
    primitive_path: PrimitivePath,
    material_index: usize,
    warnings: &mut Warnings,
) {
    let is_empty = |target: &MorphTarget| *target == MorphTarget::default();
    let primitive = &model.meshes[primitive_path[0]].primitives[primitive_path[1]];
    let vertex_count = primitive.positions.len();
    let has_empty_target = primitive.targets.iter().any(is_empty);
    let uv_set_count =
        model.materials[material_index].textures().map(|texture| texture.uv_set + 1).max();
    if let Some(uv_set_count) =
        uv_set_count.filter(|&uv_set_count| uv_set_count > primitive.uvs.len())
    {
        get_primitive_mut(model, primitive_path)
            .uvs
            .resize(uv_set_count, vec![[0.0; 2]; vertex_count].into());
        let message = "a textured material is used without texture coordinates; zero is used";
        warnings.add(WarningKind::UndefinedUv, message);
    }
    if has_empty_target {
        let zero_offsets = MorphOffsets::from_entries(vertex_count, []);
        for target in get_primitive_mut(model, primitive_path)
            .targets
            .iter_mut()
            .filter(|target| is_empty(target))
        {
            target.positions = zero_offsets.clone();
        }
    }
}

/// A skin may list a node only once, so each repeat is replaced by a new child with an identity
/// transform.
fn replace_duplicate_joints(model: &mut Cow<Model>) {
    for skin_index in 0..model.skins.len() {
        let mut visited_joints = HashSet::default();
        for joint_index in 0..model.skins[skin_index].joints.len() {
            let joint_node = model.skins[skin_index].joints[joint_index];
            if !visited_joints.insert(joint_node) {
                let model = model.to_mut();
                let name = format!("{}_{skin_index}_{joint_index}", model.nodes[joint_node].name);
                model.skins[skin_index].joints[joint_index] = model.nodes.len();
                model.nodes.push(Node { name, parent: Some(joint_node), ..Node::default() });
            }
        }
    }
}

/// The joints of a skin must have a common root. A new root is appended, so that no index changes.
fn add_common_skin_root(model: &mut Cow<Model>) {
    if model.skins.is_empty() {
        return;
    }
    let mut root_indices: Vec<usize> = Vec::with_capacity(model.nodes.len());
    for (index, node) in model.nodes.iter().enumerate() {
        root_indices.push(node.parent.map_or(index, |parent| root_indices[parent]));
    }
    let mut reparented_roots = HashSet::default();
    for skin in &model.skins {
        if skin.joints.iter().any(|&joint| root_indices[joint] != root_indices[skin.joints[0]]) {
            reparented_roots.extend(skin.joints.iter().map(|&joint| root_indices[joint]));
        }
    }
    if !reparented_roots.is_empty() {
        let nodes = &mut model.to_mut().nodes;
        for root in reparented_roots {
            nodes[root].parent = Some(root_indices.len());
        }
        nodes.push(Node::default());
    }
}
