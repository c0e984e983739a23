//! A mesh in the current pose: its palette, morph weights and deformed vertices.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::{Mat3, Mat4};

use super::skinning::AlignedMatrix;
use super::{Player, Vertices, curve, simd};
use crate::geometry::primitive::reverse_winding;
use crate::geometry::{affine, compact};
use crate::model::{Channel, Material, Mesh, Metadata, Model, Node, Primitive, Transform};

/// The mapping from a mesh's joints to a skeleton's bones.
#[derive(Clone, Debug)]
pub struct Deformer {
    /// Only the joints with a non-zero weight.
    joint_bindings: Vec<JointBinding>,
    joint_count: usize,
    is_rigid: bool,
}

#[derive(Clone, Debug)]
struct JointBinding {
    /// From mesh space to bone space.
    mesh_to_bone: [f32; 16],
    joint: usize,
    bone: Option<usize>,
}

impl Deformer {
    /// Creates the deformer of a mesh that is parented to `bone`, or is static if that is `None`.
    pub fn new_rigid(bone: Option<usize>, mesh_to_bone: [f32; 16]) -> Self {
        Self {
            joint_bindings: vec![JointBinding { mesh_to_bone, joint: 0, bone }],
            joint_count: 1,
            is_rigid: true,
        }
    }

    /// `get_joint` returns the bone and the inverse bind matrix of each joint that `is_weighted`.
    pub fn new_skinned(
        is_weighted: &[bool],
        get_joint: impl Fn(usize) -> (usize, [f32; 16]),
    ) -> Self {
        let joint_bindings =
            (0..is_weighted.len()).filter(|&joint| is_weighted[joint]).map(|joint| {
                let (bone, mesh_to_bone) = get_joint(joint);
                JointBinding { mesh_to_bone, joint, bone: Some(bone) }
            });
        Self {
            joint_bindings: joint_bindings.collect(),
            joint_count: is_weighted.len(),
            is_rigid: false,
        }
    }

    #[inline(always)]
    fn for_each_joint_matrix<S: Simd>(
        &self,
        simd: S,
        bone_matrices: &[[f32; 16]],
        mut write_matrix: impl FnMut(usize, [f32; 16]),
    ) {
        for binding in &self.joint_bindings {
            let mut matrix = binding.mesh_to_bone;
            if let Some(bone) = binding.bone {
                let bone_columns = simd::load_columns(simd, &bone_matrices[bone]);
                for column in matrix.as_chunks_mut().0 {
                    let [x, y, z, w] = *column;
                    bone_columns[3]
                        .mul_add(w, simd::transform_vector(&bone_columns, [x, y, z]))
                        .store_array(column);
                }
            }
            write_matrix(binding.joint, matrix);
        }
    }
}

/// The morph weight curves of one mesh, each with its clip's index, sorted by that index.
pub type MorphCurves = Vec<(usize, Channel)>;

/// One mesh of an avatar or a model, in the current pose.
#[derive(Clone, Copy, Debug)]
pub struct PosedMesh<'a> {
    /// The name of its slot in an avatar, or of its node in a model.
    pub name: &'a str,
    /// The index of that slot or node.
    pub index: usize,
    /// The geometry before posing.
    pub mesh: &'a Mesh,
    pub(crate) node_metadata: &'a Metadata,
    pub(crate) deformer: &'a Deformer,
    pub(crate) curves: &'a MorphCurves,
    /// For each morph, an index into `overrides`.
    pub(crate) morph_ids: &'a [Option<usize>],
    pub(crate) overrides: &'a [Option<f32>],
    pub(crate) player: &'a Player,
}

impl PosedMesh<'_> {
    /// The length of the palette: one matrix for each joint, or just one for a rigid mesh.
    pub fn joint_count(&self) -> usize {
        self.deformer.joint_count
    }

    /// Writes the column-major skinning matrices from mesh space to model space. The entries of
    /// joints without weights are not written.
    ///
    /// # Panics
    /// If `palette` is shorter than [`joint_count`](Self::joint_count).
    pub fn write_palette(&self, palette: &mut [[f32; 16]]) {
        let palette = &mut palette[..self.joint_count()];
        self.for_each_joint_matrix(|joint, matrix| palette[joint] = matrix);
    }

    /// The weight of each of the mesh's morph targets.
    pub fn morph_weights(&self) -> impl Iterator<Item = f32> {
        self.mesh.morphs.iter().enumerate().map(|(morph_index, morph)| {
            let override_weight = self
                .morph_ids
                .get(morph_index)
                .and_then(|&override_index| self.overrides[override_index?]);
            override_weight.unwrap_or_else(|| {
                let weight_deltas =
                    self.player.iter_weighted_clips().filter_map(|(clip, time, blend_weight)| {
                        let curve_index =
                            self.curves.binary_search_by_key(&clip, |&(clip, _)| clip).ok()?;
                        let weight = curve::sample_channel(&self.curves[curve_index].1, time)
                            .nth(morph_index)?;
                        Some((weight - morph.weight) * blend_weight)
                    });
                morph.weight + weight_deltas.sum::<f32>()
            })
        })
    }

    /// Whether this is a rigid mesh whose transform has a negative determinant, which reverses its
    /// winding.
    pub fn is_mirrored(&self) -> bool {
        let mut is_mirrored = false;
        if self.deformer.is_rigid {
            self.for_each_joint_matrix(|_, matrix| {
                is_mirrored = Mat4::from_cols_array(&matrix).determinant() < 0.0
            });
        }
        is_mirrored
    }

    /// Morphs and skins each primitive into `vertices`, and passes both to `draw`.
    pub fn skin(&self, vertices: &mut Vertices, mut draw: impl FnMut(&Primitive, &Vertices)) {
        vertices.morph_weights.clear();
        vertices.morph_weights.extend(self.morph_weights());
        let palette = &mut vertices.palette;
        palette.clear();
        palette.resize(self.joint_count().next_power_of_two().max(2), AlignedMatrix::default());
        self.for_each_joint_matrix(|joint, matrix| palette[joint].0 = matrix);
        if self.deformer.is_rigid {
            let linear_matrix = Mat3::from_mat4(Mat4::from_cols_array(&palette[0].0));
            palette[1].0 =
                Mat4::from_mat3(affine::compute_normal_matrix(linear_matrix)).to_cols_array();
        }
        for primitive in &self.mesh.primitives {
            vertices.deform_primitive(self.player.simd_level(), primitive, self.deformer.is_rigid);
            draw(primitive, vertices);
        }
    }

    fn for_each_joint_matrix(&self, write_matrix: impl FnMut(usize, [f32; 16])) {
        let bone_matrices = self.player.matrices();
        dispatch!(self.player.simd_level(), simd => self.deformer.for_each_joint_matrix(simd, bone_matrices, write_matrix));
    }
}

/// Returns a static model with one node per mesh, translated to `origin`. Tangents are dropped.
pub fn build_static_model<'a>(
    meshes: impl Iterator<Item = PosedMesh<'a>>,
    materials: &[Material],
    origin: [f64; 3],
) -> Model {
    let mut model = Model::default();
    let mut vertices = Vertices::default();
    for posed_mesh in meshes {
        let mut primitives = Vec::new();
        posed_mesh.skin(&mut vertices, |primitive, vertices| {
            let mut static_primitive = Primitive {
                positions: vertices.positions().to_vec().into(),
                normals: vertices.normals().to_vec().into(),
                tangents: Default::default(),
                influences: Vec::new(),
                targets: Vec::new(),
                ..primitive.clone()
            };
            if posed_mesh.is_mirrored() {
                reverse_winding(&mut static_primitive);
            }
            primitives.push(static_primitive);
        });
        model.nodes.push(Node {
            name: posed_mesh.name.to_owned(),
            transform: Transform::from_translation(origin),
            mesh: Some(model.meshes.len()),
            metadata: posed_mesh.node_metadata.clone(),
            ..Node::default()
        });
        model.meshes.push(Mesh {
            name: posed_mesh.mesh.name.clone(),
            primitives,
            morphs: Vec::new(),
            metadata: posed_mesh.mesh.metadata.clone(),
        });
    }
    model.materials = compact::compact_materials(&mut model.meshes, materials);
    model.file_bounds = model.bounds();
    model
}
