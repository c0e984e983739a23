//! Skins, whose weights FBX stores for each control point of a mesh.

use foldhash::HashMap;
use glam::{DAffine3, DMat4, Mat4};

use super::meshes::ConvertedMesh;
use super::{Reader, to_affine};
use crate::model::{Influences, Skin};
use crate::{Error, ErrorKind, Result};

/// Skin indices by joints and by the bits of inverse bind matrices, since FBX repeats a skin for
/// each mesh.
pub type SkinCache = HashMap<(Vec<usize>, Vec<u32>), usize>;

impl Reader<'_> {
    /// Assigns the skin of `source_mesh`, if it has one, to the node at `node_index`.
    pub(super) fn attach_skin(
        &mut self,
        source_mesh: &ufbx::Mesh,
        mesh: &ConvertedMesh,
        node_index: usize,
        skin_cache: &mut SkinCache,
    ) -> Result<()> {
        self.budget.consume(source_mesh.skin_deformers.len(), 1)?;
        let Some(skin) = find_skin(source_mesh) else { return Ok(()) };
        if skin.clusters.len() > usize::from(u16::MAX) {
            let joint_count = skin.clusters.len();
            let message = format!("a skin has {joint_count} joints: the limit is 65,535");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        self.budget.consume(skin.clusters.len(), 2 * size_of::<Mat4>())?;
        let vertex_to_geometry =
            mesh.space.baked_transform.map_or(DAffine3::IDENTITY, |matrix| matrix.inverse());
        let node_binding = (node_index, Mat4::IDENTITY);
        let bindings = skin.clusters.iter().map(|cluster| {
            let joint = cluster.bone_node.as_ref().and_then(|bone| self.get_node_index(bone));
            let matrix = to_affine(&cluster.geometry_to_bone) * vertex_to_geometry;
            joint.map_or(node_binding, |joint| (joint, DMat4::from(matrix).as_mat4()))
        });
        let bindings = bindings.chain(mesh.has_unweighted_vertices.then_some(node_binding));
        let (joints, inverse_bind_matrices): (Vec<_>, Vec<_>) =
            bindings.map(|(joint, matrix)| (joint, matrix.to_cols_array())).unzip();

        let cache_key = (joints.clone(), bytemuck::cast_slice(&inverse_bind_matrices).to_vec());
        let skin_index = *skin_cache.entry(cache_key).or_insert(self.model.skins.len());
        if skin_index == self.model.skins.len() {
            let name = self.decode_name(&skin.element)?;
            let metadata = self.read_user_properties(&skin.element.props)?;
            self.model.skins.push(Skin {
                name,
                joints,
                inverse_binds: inverse_bind_matrices.into(),
                metadata,
            });
        }
        self.model.nodes[node_index].skin = Some(skin_index);
        Ok(())
    }
}

fn find_skin(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    (&mesh.skin_deformers).into_iter().find(|skin| !skin.weights.is_empty())
}

/// The skin weights of a mesh.
pub struct SkinWeights<'a> {
    skin: &'a ufbx::SkinDeformer,
    point_count: usize,
    /// The number of [`Influences`] that a vertex needs.
    pub influence_set_count: usize,
}

impl<'a> SkinWeights<'a> {
    pub fn from_mesh(mesh: &'a ufbx::Mesh) -> Option<Self> {
        let skin = find_skin(mesh)?;
        let influence_set_count = skin.max_weights_per_vertex.div_ceil(4).max(1);
        Some(Self { skin, point_count: mesh.num_vertices, influence_set_count })
    }

    /// The weights of the control point `point_index`, in descending order.
    fn get_weights(&self, point_index: usize) -> &[ufbx::SkinWeight] {
        let Some(vertex) = self.skin.vertices.get(point_index) else { return &[] };
        &self.skin.weights.as_ref()[vertex.weight_begin as usize..][..vertex.num_weights as usize]
    }

    pub fn has_unweighted_vertices(&self) -> bool {
        (0..self.point_count).any(|point| self.get_weights(point).is_empty())
    }

    /// For a vertex with one joint, dual-quaternion and linear skinning are equal.
    pub fn uses_dual_quaternions(&self) -> bool {
        let mut vertices = self.skin.vertices.iter().take(self.point_count);
        vertices.any(|vertex| vertex.dq_weight > 0.0 && vertex.num_weights > 1)
    }

    /// A point with no weights is bound to the mesh's node, which is appended as the last joint.
    pub fn build_influences(&self, point_indices: &[u32]) -> Vec<Influences> {
        let node_weight =
            [ufbx::SkinWeight { cluster_index: self.skin.clusters.len() as u32, weight: 1.0 }];
        let build_influence_set = |set_index: usize| {
            let vertex_influences = point_indices.iter().map(|&point| {
                let weights = self.get_weights(point as usize);
                let weights = if weights.is_empty() { &node_weight } else { weights };
                let weight_sum: f64 = weights.iter().map(|skin_weight| skin_weight.weight).sum();
                let slot_weights =
                    [0, 1, 2, 3].map(|slot_index| weights.get(4 * set_index + slot_index));
                (
                    slot_weights
                        .map(|slot| slot.map_or(0, |skin_weight| skin_weight.cluster_index as u16)),
                    slot_weights.map(|slot| {
                        slot.map_or(0.0, |skin_weight| (skin_weight.weight / weight_sum) as f32)
                    }),
                )
            });
            let (joints, weights): (Vec<_>, Vec<_>) = vertex_influences.unzip();
            Influences { joints: joints.into(), weights: weights.into() }
        };
        (0..self.influence_set_count).map(build_influence_set).collect()
    }
}
