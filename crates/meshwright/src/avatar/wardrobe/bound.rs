//! Binds the meshes of a part to the wardrobe's skeleton.

use glam::{DAffine3, DQuat, DVec3, EulerRot};

use super::source::Source;
use super::{Part, Wardrobe};
use crate::animation::Deformer;
use crate::animation::bind::{Alignment, Attachment, BindReport, Binding, SkinPlan, Socket};
use crate::avatar::PartEntry;
use crate::error::dress::{DressError, InvalidInput};
use crate::geometry::affine::{compute_mean_scale, invert_matrix, narrow_matrix, widen_matrix};
use crate::geometry::primitive::mark_weighted_joints;
use crate::model::{Channel, Mesh, Metadata, Transform};

/// One mesh of a part, with the data that an engine needs to draw it on the wardrobe's skeleton.
#[derive(Debug)]
#[non_exhaustive]
pub struct BoundMesh {
    /// The name of the mesh's node in its file.
    pub name: String,
    /// The geometry, whose material indices refer to [`Wardrobe::materials`].
    pub mesh: Mesh,
    /// The attachment to the skeleton.
    pub binding: Binding,
    /// The morph weight curves, each with the index of its clip. Their `node` is unspecified.
    pub morph_curves: Vec<(usize, Channel)>,
    /// For each morph target that has a name, an index into [`Wardrobe::morphs`].
    pub morph_ids: Vec<Option<usize>>,
    /// The index of the mesh's file. Grafts with the same `source` in the same file are one bone.
    pub file: usize,
    /// The application data of the mesh's node in its file.
    pub node_metadata: Metadata,
    /// The application data of the mesh's skin in its file.
    pub skin_metadata: Metadata,
    /// Those ancestors and joints of the mesh that have metadata, as bone indices in its file.
    pub(in crate::avatar) annotated_bones: Vec<usize>,
    pub(in crate::avatar) deformer: Deformer,
}

impl Wardrobe {
    pub(super) fn bind_part(&self, slot: usize, part: &Part) -> Result<Vec<BoundMesh>, DressError> {
        part.nodes.iter().map(|&node| self.bind_node(slot, part, node)).collect()
    }

    fn bind_node(
        &self,
        slot: usize,
        part: &Part,
        node_index: usize,
    ) -> Result<BoundMesh, DressError> {
        let source = &self.sources[part.source];
        let (node, name) = (&source.model.nodes[node_index], source.get_label(node_index));
        let mut mesh = node.mesh.map(|mesh| source.model.meshes[mesh].clone()).unwrap_or_default();
        let entry = part.entry.map(|entry| &self.manifest.parts[entry]);
        let socket_entry = entry.and_then(|entry| Some((entry, entry.socket.as_ref()?)));
        let mut has_weights = Vec::new();
        let binding = match (socket_entry, node.skin, source.bone_by_node[node_index]) {
            (Some((entry, bone)), ..) => self.bind_to_socket(entry, bone, source, node_index)?,
            (_, Some(skin), _) => {
                has_weights = mark_weighted_joints(&mesh, source.skins[skin].joints.len());
                let fit = source.get_fit(Some(skin), &self.skeleton)?;
                fit.skin(name, &source.skins[skin], &has_weights)?
            }
            (.., Some(bone)) => {
                source.get_fit(None, &self.skeleton)?.prop(name, Some(bone), Transform::IDENTITY)?
            }
            (.., None) => {
                let parent = node.parent.and_then(|parent| source.bone_by_node[parent]);
                source.get_fit(None, &self.skeleton)?.prop(name, parent, node.transform)?
            }
        };
        for primitive in &mut mesh.primitives {
            primitive.material =
                primitive.material.map(|material| material + source.material_offset);
            if matches!(binding.attachment, Attachment::Socket(_)) {
                primitive.influences.clear();
            }
        }
        let morph_ids = mesh.morphs.iter().map(|morph| self.morph_names.index.find(&morph.name));
        Ok(BoundMesh {
            name: name.to_owned(),
            file: part.source,
            node_metadata: match node.metadata.is_empty() {
                true => source.model.nodes[source.model.part_of(node_index)].metadata.clone(),
                false => node.metadata.clone(),
            },
            skin_metadata: node
                .skin
                .map(|skin| source.skins[skin].metadata.clone())
                .unwrap_or_default(),
            // The skeleton already has the metadata of its own file's bones.
            annotated_bones: match part.source == self.get_skeleton_file() {
                true => Vec::new(),
                false => list_annotated_bones(source, node_index),
            },
            deformer: match &binding.attachment {
                Attachment::Skin(plan) => {
                    Deformer::new_skinned(&has_weights, |joint| self.flatten_grafts(plan, joint))
                }
                Attachment::Socket(socket) => Deformer::new_rigid(
                    socket.bone.map(|bone| bone as usize),
                    narrow_matrix(socket.to_affine()),
                ),
            },
            morph_ids: morph_ids.collect(),
            morph_curves: self.collect_morph_curves(slot, part.source, node_index, &mesh),
            binding,
            mesh,
        })
    }

    /// The skeleton's bone that drives `joint`, and the matrix from mesh space to that bone's space.
    /// No clip animates the grafts of a plan, so their transforms are multiplied into the matrix,
    /// and wearing a part never changes the player's skeleton.
    fn flatten_grafts(&self, plan: &SkinPlan, joint: usize) -> (usize, [f32; 16]) {
        let (mut bone, mut mesh_to_bone) =
            (plan.joints[joint] as usize, widen_matrix(&plan.inverse_binds[joint]));
        while let Some(graft_index) = bone.checked_sub(self.skeleton.bones().len()) {
            let graft = &plan.grafts[graft_index];
            (bone, mesh_to_bone) =
                (graft.parent as usize, graft.transform.to_affine() * mesh_to_bone);
        }
        (bone, narrow_matrix(mesh_to_bone))
    }

    /// Attaches `node` rigidly to the bone `bone_name`, with the transform in `entry`. That bone
    /// replaces the node's nearest joint ancestor in its file, or else the file's origin.
    fn bind_to_socket(
        &self,
        entry: &PartEntry,
        bone_name: &str,
        source: &Source,
        node: usize,
    ) -> Result<Binding, DressError> {
        let bone = self.skeleton.find(bone_name)?;
        if self.skeleton.is_graft(bone) && self.skeleton.find_candidates(bone_name).len() > 1 {
            return Err(InvalidInput::AmbiguousSocket { bone: bone_name.to_owned() }.into());
        }
        let [x, y, z] = entry.rotation.unwrap_or_default().map(f64::to_radians);
        let entry_transform = DAffine3::from_scale_rotation_translation(
            DVec3::splat(entry.scale.unwrap_or(1.0)),
            DQuat::from_euler(EulerRot::XYZEx, x, y, z),
            entry.translation.unwrap_or_default().into(),
        );
        let nodes = &source.model.nodes;
        let list_path_to_root =
            |node: usize| std::iter::successors(Some(node), |&node| nodes[node].parent);
        let compute_world_transform = |node: usize| {
            let local_transforms =
                list_path_to_root(node).map(|node| nodes[node].transform.to_affine());
            local_transforms.fold(DAffine3::IDENTITY, |world_transform, local_transform| {
                local_transform * world_transform
            })
        };
        let is_joint =
            |node: &usize| source.model.skins.iter().any(|skin| skin.joints.contains(node));
        let parent_joint =
            list_path_to_root(node).skip(1).find(is_joint).filter(|_| !entry.nodes.is_empty());
        let placement = source.model.placement;
        let world_to_socket = match parent_joint.map(compute_world_transform) {
            Some(joint_transform) => {
                DAffine3::from_scale(DVec3::splat(compute_mean_scale(joint_transform)))
                    * invert_matrix(joint_transform)
            }
            // The bone's transform already contains an offset that the whole wardrobe shares.
            None if placement == self.sources[self.get_skeleton_file()].model.placement => {
                DAffine3::from_translation(-DVec3::from(placement.to_world([0.0; 3])))
            }
            None => DAffine3::IDENTITY,
        };
        let node_to_socket = world_to_socket * compute_world_transform(node);
        // A rig in centimetres would otherwise scale the prop by 0.01.
        let inverse_bone_scale = DAffine3::from_scale(DVec3::splat(
            1.0 / compute_mean_scale(self.skeleton.rest_pose[bone]),
        ));
        let offset = inverse_bone_scale * entry_transform * node_to_socket;
        Ok(Binding {
            attachment: Attachment::Socket(Socket::new(Some(bone), offset)),
            report: BindReport { matched: 1, ..BindReport::new(Alignment::SameRig, 1.0) },
        })
    }
}

/// Those ancestors and joints of the mesh `node` that have metadata, as bone indices in `source`.
fn list_annotated_bones(source: &Source, node: usize) -> Vec<usize> {
    let nodes = &source.model.nodes;
    let ancestors = std::iter::successors(nodes[node].parent, |&ancestor| nodes[ancestor].parent);
    let joints = nodes[node].skin.into_iter().flat_map(|skin| &source.skins[skin].joints);
    let bones =
        ancestors.filter_map(|ancestor| source.bone_by_node[ancestor]).chain(joints.copied());
    bones.filter(|&bone| !source.bones[bone].metadata.is_empty()).collect()
}
