//! Exports an avatar as a [`Model`], for saving or merging.

use foldhash::HashMap;
use glam::DAffine3;

use super::{Avatar, BoundMesh, Wardrobe};
use crate::Model;
use crate::animation::bind::{Attachment, SkinPlan, Socket};
use crate::animation::{Skeleton, curve};
use crate::geometry::affine::{are_nearly_equal, invert_matrix};
use crate::geometry::compact;
use crate::geometry::primitive::transform_primitive;
use crate::model::{Channel, Clip, Mesh, Node, Skin, Transform};

impl Avatar {
    /// Returns the outfit on its skeleton, in the rest pose and with all clips. The first nodes are
    /// the bones of the skeleton's file. Vertex data is shared with the wardrobe, not copied.
    ///
    /// The model has the attributions of every file that it uses. Its warnings count the dropped
    /// `extras`.
    pub fn to_model(&self) -> Model {
        self.export_model(|_| true)
    }

    /// As [`to_model`](Self::to_model), without attribution for the clips whose names fail
    /// `is_clip_used`, which the caller removes.
    pub(super) fn export_model(&self, is_clip_used: impl Fn(&str) -> bool) -> Model {
        let wardrobe = self.wardrobe();
        let mut exporter = ModelExporter::new(wardrobe);
        for (_, bound_mesh) in self.bound_meshes() {
            exporter.add_mesh(bound_mesh, self);
        }
        let ModelExporter { mut model, bone_nodes, .. } = exporter;
        for (clip, source_clip) in model.clips.iter_mut().zip(wardrobe.clips()) {
            let bone_channels = source_clip.channels.iter();
            let bone_channels = bone_channels.filter_map(|channel| {
                Some(Channel { node: bone_nodes[channel.node]?, ..channel.clone() })
            });
            clip.channels.splice(..0, bone_channels);
        }
        let clips = model.clips.iter().enumerate();
        let used_clips =
            clips.filter(|(_, clip)| !clip.channels.is_empty() && is_clip_used(&clip.name));
        let used_clips: Vec<usize> = used_clips.map(|(index, _)| index).collect();
        model.clips.retain(|clip| !clip.channels.is_empty());
        model.materials = compact::compact_materials(&mut model.meshes, wardrobe.materials());
        let mut model = self.apply_tints(model);
        self.add_provenance(&mut model, used_clips);
        model
    }
}

struct ModelExporter<'a> {
    model: Model,
    wardrobe: &'a Wardrobe,
    skeleton: &'a Skeleton,
    /// The node of each bone. An animated graft has one only if a worn part uses it.
    bone_nodes: Vec<Option<usize>>,
    /// The node of each graft, by file index and bone index in that file.
    node_by_graft: HashMap<(usize, u32), usize>,
    /// The latest skin with each list of joints.
    skin_by_joints: HashMap<Vec<usize>, usize>,
}

impl<'a> ModelExporter<'a> {
    /// Starts a model with the skeleton's non-grafted bones, and clips without channels.
    fn new(wardrobe: &'a Wardrobe) -> Self {
        let (skeleton, clips) = (wardrobe.skeleton(), wardrobe.clips());
        let clips = clips.iter().map(|clip| Clip {
            name: clip.name.clone(),
            channels: Vec::new(),
            metadata: clip.metadata.clone(),
        });
        let (bones, non_graft_bones) = (skeleton.bones(), skeleton.list_non_graft_bones());
        Self {
            model: Model {
                nodes: bones[non_graft_bones.clone()].to_vec(),
                clips: clips.collect(),
                ..Model::default()
            },
            wardrobe,
            skeleton,
            bone_nodes: (0..bones.len())
                .map(|bone| non_graft_bones.contains(&bone).then_some(bone))
                .collect(),
            node_by_graft: HashMap::default(),
            skin_by_joints: HashMap::default(),
        }
    }

    /// Returns the node of `bone`, which is indexed as in [`SkinPlan::joints`], adding it if
    /// necessary. `graft_nodes` has the nodes of the plan's grafts.
    fn get_or_add_node(&mut self, bone: u32, graft_nodes: &[usize]) -> usize {
        let bone = bone as usize;
        match self.bone_nodes.get(bone) {
            None => graft_nodes[bone - self.bone_nodes.len()],
            Some(&Some(node)) => node,
            Some(None) => {
                let missing_bones = self
                    .skeleton
                    .iter_self_and_ancestors(bone)
                    .take_while(|&ancestor| self.bone_nodes[ancestor].is_none());
                for bone in Vec::from_iter(missing_bones).into_iter().rev() {
                    let node = self.skeleton.bones()[bone].clone();
                    let parent = node.parent.and_then(|parent| self.bone_nodes[parent]);
                    self.bone_nodes[bone] = Some(self.push_node(Node { parent, ..node }));
                }
                self.model.nodes.len() - 1
            }
        }
    }

    fn add_mesh(&mut self, bound_mesh: &BoundMesh, avatar: &Avatar) {
        let mut mesh = bound_mesh.mesh.clone();
        let (name, mesh_index) = (bound_mesh.name.clone(), self.model.meshes.len());
        let mesh_node = Node {
            name,
            mesh: Some(mesh_index),
            metadata: bound_mesh.node_metadata.clone(),
            ..Node::default()
        };
        let node = match &bound_mesh.binding.attachment {
            Attachment::Skin(plan) => {
                let skin = Some(self.add_skin(plan, bound_mesh));
                self.push_node(Node { skin, ..mesh_node })
            }
            Attachment::Socket(socket) => self.add_prop(socket, mesh_node, &mut mesh),
        };

        let mut weight_columns = Vec::new();
        for (index, (morph, morph_id)) in
            mesh.morphs.iter_mut().zip(&bound_mesh.morph_ids).enumerate()
        {
            let weight = morph_id.and_then(|morph_id| avatar.morphs()[morph_id]);
            // One name lets a merge join the targets, and an engine set them together.
            let is_set_separately =
                morph_id.is_some_and(|morph_id| avatar.explicit_weights[morph_id].is_some());
            if let Some(name) = self
                .wardrobe
                .morph_names
                .get_shared_name(&morph.name)
                .filter(|_| !is_set_separately)
            {
                morph.name.clone_from(name);
            }
            morph.weight = weight.unwrap_or(morph.weight);
            weight_columns.push(weight.is_none().then_some(index));
        }
        for (clip, channel) in &bound_mesh.morph_curves {
            let channel = Channel {
                node,
                ..curve::select_weight_columns(channel, &weight_columns, &mesh.morphs)
            };
            self.model.clips[*clip].channels.push(channel);
        }
        self.model.meshes.push(mesh);
    }

    fn add_skin(&mut self, plan: &SkinPlan, bound_mesh: &BoundMesh) -> usize {
        let file_index = bound_mesh.file;
        let mut graft_nodes = Vec::new();
        for graft in &plan.grafts {
            let (name, parent) =
                (graft.name.clone(), Some(self.get_or_add_node(graft.parent, &graft_nodes)));
            let metadata =
                self.wardrobe.get_bone_metadata(file_index, graft.source as usize).clone();
            let node =
                Node { name, parent, transform: graft.transform, metadata, ..Node::default() };
            let shared_node =
                self.node_by_graft.get(&(file_index, graft.source)).copied().filter(|&index| {
                    let existing_node = &self.model.nodes[index];
                    let [existing_transform, new_transform] =
                        [existing_node, &node].map(|node| node.transform.to_affine());
                    existing_node.parent == parent
                        && are_nearly_equal(existing_transform, new_transform)
                });
            let node = shared_node.unwrap_or_else(|| self.push_node(node));
            self.node_by_graft.insert((file_index, graft.source), node);
            graft_nodes.push(node);
        }

        let joints: Vec<usize> =
            plan.joints.iter().map(|&bone| self.get_or_add_node(bone, &graft_nodes)).collect();
        let (skins, inverse_binds) = (&mut self.model.skins, plan.inverse_binds.clone());
        let shared_skin = self.skin_by_joints.get(&joints).filter(|&&skin| {
            skins[skin].inverse_binds == inverse_binds
                && skins[skin].metadata == bound_mesh.skin_metadata
        });
        shared_skin.copied().unwrap_or_else(|| {
            self.skin_by_joints.insert(joints.clone(), skins.len());
            skins.push(Skin {
                name: String::new(),
                joints,
                inverse_binds,
                metadata: bound_mesh.skin_metadata.clone(),
            });
            skins.len() - 1
        })
    }

    fn add_prop(&mut self, socket: &Socket, mesh_node: Node, mesh: &mut Mesh) -> usize {
        let (parent, offset) =
            (socket.bone.map(|bone| self.get_or_add_node(bone, &[])), socket.to_affine());
        // A mesh node that is animated or has children is itself a bone of the skeleton.
        if let Some(bone) = parent.filter(|_| offset == DAffine3::IDENTITY) {
            let node = &mut self.model.nodes[bone];
            if node.name == mesh_node.name && node.mesh.is_none() {
                node.mesh = mesh_node.mesh;
                if node.metadata.is_empty() {
                    node.metadata = mesh_node.metadata;
                }
                return bone;
            }
        }
        let transform = Transform::from_affine(offset);
        if !are_nearly_equal(transform.to_affine(), offset) {
            // A node's transform cannot represent shear, so it is applied to the vertices.
            let shear = invert_matrix(transform.to_affine()) * offset;
            mesh.primitives.iter_mut().for_each(|primitive| transform_primitive(primitive, shear));
        }
        self.push_node(Node { parent, transform, ..mesh_node })
    }

    fn push_node(&mut self, node: Node) -> usize {
        self.model.nodes.push(node);
        self.model.nodes.len() - 1
    }
}
