//! A hierarchy of named bones, with a rest pose and a bind pose.

use std::ops::Range;

use foldhash::HashMap;
use glam::DAffine3;

use crate::error::dress::{DressError, InvalidInput};
use crate::geometry::affine::{are_nearly_equal, compute_mean_scale, invert_matrix, widen_matrix};
use crate::model::{Node, Skin, Transform};
use crate::text::names::{build_bone_key, strip_namespace};

/// The role of a node in its skeleton. Of two nodes with one name, the greater role has priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// An ancestor or sibling of the rig, such as `Armature`. Unrelated rigs share such names.
    Container,
    /// A node inside the rig that no skin lists.
    Helper,
    /// A node that a skin lists.
    Joint,
}

/// Named bones with their poses: the target of a binding, or the rig that a part was authored for.
///
/// An engine that keeps its own meshes builds one for the character and one for each part, and
/// passes them to [`Fit`](crate::avatar::Fit). Only names, parents, transforms and bind poses are needed.
#[derive(Clone, Debug, Default)]
pub struct Skeleton {
    bones: Vec<Node>,
    pub(crate) roles: Vec<Role>,
    /// Each bone's saved transform in model space. It is often a frame of a clip.
    pub(crate) rest_pose: Vec<DAffine3>,
    /// Each bone's bind pose in model space.
    pub(crate) bind_pose: Vec<DAffine3>,
    /// Transforms from `bind_pose` to other plausible bind poses, since files do not store the mesh
    /// space.
    pub(crate) alternative_bind_transforms: Vec<DAffine3>,
    /// The number of trailing bones that are animated grafts: bones of parts that clips animate.
    graft_count: usize,
    bones_by_key: HashMap<String, Vec<usize>>,
    pub(crate) grafts_by_base_key: HashMap<String, Vec<usize>>,
    aliases: HashMap<String, usize>,
}

impl Skeleton {
    /// Creates a skeleton from `nodes`, each of which must follow its parent. `skins` identify the
    /// joints and define their bind pose; if two conflict, the first has priority.
    pub fn new<'a>(
        nodes: &[Node],
        skins: impl IntoIterator<Item = &'a Skin>,
    ) -> Result<Self, DressError> {
        let mut skeleton = Self::default();
        for (index, node) in nodes.iter().enumerate() {
            if let Some(parent) = node.parent.filter(|&parent| parent >= index) {
                return Err(InvalidInput::BoneOrder { bone: node.name.clone(), parent }.into());
            }
            let local_transform = node.transform.to_affine();
            skeleton
                .rest_pose
                .push(node.parent.map_or(local_transform, |parent| {
                    skeleton.rest_pose[parent] * local_transform
                }));
            skeleton.bones_by_key.entry(build_bone_key(&node.name)).or_default().push(index);
            skeleton.bones.push(Node {
                mesh: None,
                skin: None,
                is_piece: false,
                is_hidden: false,
                ..node.clone()
            });
        }
        skeleton.bones_by_key.remove("");

        let mut joint_binds = vec![None; nodes.len()];
        for (skin_index, skin) in skins.into_iter().enumerate() {
            skeleton.validate_skin(skin)?;
            let (mesh_space, alternative_spaces) = skeleton.infer_mesh_space(skin, &joint_binds);
            if skin_index == 0 {
                skeleton.alternative_bind_transforms = alternative_spaces
                    .into_iter()
                    .map(|alternative_space| alternative_space * invert_matrix(mesh_space))
                    .collect();
            }
            for (&joint, inverse_bind) in skin.joints.iter().zip(skin.inverse_binds.iter()) {
                joint_binds[joint]
                    .get_or_insert_with(|| mesh_space * invert_matrix(widen_matrix(inverse_bind)));
            }
        }
        skeleton.assign_roles(&joint_binds);
        for (node, joint_bind) in nodes.iter().zip(joint_binds) {
            let local_transform = node.transform.to_affine();
            let inherit_bind = || {
                node.parent
                    .map_or(local_transform, |parent| skeleton.bind_pose[parent] * local_transform)
            };
            skeleton.bind_pose.push(joint_bind.unwrap_or_else(inherit_bind));
        }
        Ok(skeleton)
    }

    /// The bones, each after its parent.
    pub fn bones(&self) -> &[Node] {
        &self.bones
    }

    /// Returns the index of the bone called `name`, ignoring its namespace, letter case and
    /// separators.
    pub fn find(&self, name: &str) -> Result<usize, DressError> {
        let best_candidate =
            self.find_candidates(name).iter().min_by_key(|&&bone| self.rank_candidate(bone, name));
        let bone = self.get_alias_target(name).or(best_candidate.copied());
        bone.ok_or_else(|| {
            DressError::from_unknown_name("bone", name, &self.iter_bone_names().collect::<Vec<_>>())
        })
    }

    /// Makes a part's bone called `name` match this skeleton's `bone`.
    pub fn alias(&mut self, name: &str, bone: &str) -> Result<(), DressError> {
        let best_candidate = self
            .find_candidates(bone)
            .iter()
            .min_by_key(|&&candidate| self.rank_candidate(candidate, bone));
        let bone = best_candidate.copied().map_or_else(|| self.find(bone), Ok)?;
        self.aliases.insert(build_bone_key(name), bone);
        Ok(())
    }

    /// Adds a part's `bone`, which other parts are not matched with. `base_key` is its key without
    /// the decoration of its file's names.
    pub(crate) fn add_graft(
        &mut self,
        bone: &Node,
        base_key: String,
        parent: usize,
        transform: Transform,
    ) {
        self.bones_by_key.entry(build_bone_key(&bone.name)).or_default().push(self.bones.len());
        self.grafts_by_base_key.entry(base_key).or_default().push(self.bones.len());
        self.bones_by_key.remove("");
        self.rest_pose.push(self.rest_pose[parent] * transform.to_affine());
        self.bind_pose.push(self.bind_pose[parent] * transform.to_affine());
        self.roles.push(Role::Helper);
        self.bones.push(Node { parent: Some(parent), transform, ..bone.clone() });
        self.graft_count += 1;
    }

    /// The bones that were not grafted.
    pub(crate) fn list_non_graft_bones(&self) -> Range<usize> {
        0..self.bones.len() - self.graft_count
    }

    pub(crate) fn is_graft(&self, bone: usize) -> bool {
        bone >= self.list_non_graft_bones().end
    }

    /// Returns the transform from the space of `bone` to its parent's, in the bind pose.
    pub(crate) fn compute_local_bind(&self, bone: usize) -> DAffine3 {
        let parent_bind_pose =
            self.bones[bone].parent.map_or(DAffine3::IDENTITY, |parent| self.bind_pose[parent]);
        invert_matrix(parent_bind_pose) * self.bind_pose[bone]
    }

    pub(crate) fn get_alias_target(&self, name: &str) -> Option<usize> {
        self.aliases.get(&build_bone_key(name)).copied()
    }

    pub(crate) fn find_candidates(&self, name: &str) -> &[usize] {
        self.bones_by_key.get(&build_bone_key(name)).map_or(&[], Vec::as_slice)
    }

    /// Ranks `bone` as a match for `name`; the lowest rank is best.
    pub(crate) fn rank_candidate(&self, bone: usize, name: &str) -> (bool, u8) {
        let bone_name = &self.bones[bone].name;
        let (local_name, bone_local_name) = (strip_namespace(name), strip_namespace(bone_name));
        let name_equalities = [
            bone_name == name,
            bone_local_name == local_name,
            bone_local_name.eq_ignore_ascii_case(local_name),
        ];
        (
            self.roles[bone] != Role::Joint,
            name_equalities.into_iter().map(|is_equal| u8::from(!is_equal)).sum(),
        )
    }

    pub(crate) fn iter_bone_names(&self) -> impl Iterator<Item = &str> {
        self.bones.iter().map(|bone| bone.name.as_str()).filter(|name| !name.is_empty())
    }

    pub(crate) fn is_joint(&self, bone: usize) -> bool {
        self.roles[bone] == Role::Joint
    }

    pub(crate) fn has_joints(&self) -> bool {
        self.roles.contains(&Role::Joint)
    }

    /// Iterates from `bone` up to its root.
    pub(crate) fn iter_self_and_ancestors(&self, bone: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(bone), |&bone| self.bones[bone].parent)
    }

    pub(crate) fn validate_skin(&self, skin: &Skin) -> Result<(), DressError> {
        let (joint_count, matrix_count, bone_count) =
            (skin.joints.len(), skin.inverse_binds.len(), self.bones.len());
        let cause = match skin.joints.iter().find(|&&joint| joint >= bone_count) {
            Some(&joint) => InvalidInput::JointIndex { skin: skin.name.clone(), joint, bone_count },
            None if joint_count != matrix_count => InvalidInput::InverseBindCount {
                skin: skin.name.clone(),
                joint_count,
                matrix_count,
            },
            None => return Ok(()),
        };
        Err(cause.into())
    }

    /// Infers the transform from the skin's mesh space to model space at bind time. Files do not
    /// store it, and mesh space may have other units and another up axis. Returns the most probable
    /// transform, and the alternatives that exporters use.
    fn infer_mesh_space(
        &self,
        skin: &Skin,
        joint_binds: &[Option<DAffine3>],
    ) -> (DAffine3, Vec<DAffine3>) {
        let iter_joints =
            || skin.joints.iter().copied().zip(skin.inverse_binds.iter().map(widen_matrix));
        if let Some(mesh_space) =
            iter_joints().find_map(|(joint, inverse_bind)| Some(joint_binds[joint]? * inverse_bind))
        {
            return (mesh_space, Vec::new());
        }
        let Some((root_joint, inverse_bind)) = iter_joints().min_by_key(|&(joint, _)| joint) else {
            return (DAffine3::IDENTITY, Vec::new());
        };
        let implied_space = self.rest_pose[root_joint] * inverse_bind;
        // Exporters use the space of the model, or of a node above the rig.
        let ancestor_spaces = self
            .iter_self_and_ancestors(root_joint)
            .skip(1)
            .map(|ancestor| self.rest_pose[ancestor]);
        let exporter_spaces = [DAffine3::IDENTITY].into_iter().chain(ancestor_spaces);
        let exporter_spaces = exporter_spaces.filter(|&mesh_space| {
            (0.5..2.0)
                .contains(&(compute_mean_scale(mesh_space) / compute_mean_scale(implied_space)))
        });
        let exporter_spaces: Vec<_> = exporter_spaces.collect();
        if iter_joints().all(|(joint, inverse_bind)| {
            are_nearly_equal(implied_space, self.rest_pose[joint] * inverse_bind)
        }) {
            return (implied_space, exporter_spaces);
        }
        // The saved pose differs from the bind pose.
        let compute_squared_error = |mesh_space: &DAffine3| {
            let differences = (mesh_space.matrix3 - implied_space.matrix3).to_cols_array();
            differences.iter().map(|difference| difference * difference).sum::<f64>()
        };
        let nearest_space = exporter_spaces
            .iter()
            .copied()
            .min_by(|a, b| compute_squared_error(a).total_cmp(&compute_squared_error(b)));
        (nearest_space.unwrap_or(implied_space), exporter_spaces)
    }

    fn assign_roles(&mut self, joint_binds: &[Option<DAffine3>]) {
        let has_skin = joint_binds.iter().any(Option::is_some);
        let mut child_counts = vec![0_usize; joint_binds.len()];
        self.bones
            .iter()
            .filter_map(|bone| bone.parent)
            .for_each(|parent| child_counts[parent] += 1);
        for (index, bone) in self.bones.iter().enumerate() {
            // Without a skin, the rig is assumed to start at the first branch of the hierarchy.
            let is_inside_rig = bone.parent.is_some_and(|parent| {
                self.roles[parent] != Role::Container
                    || !has_skin && (child_counts[parent] > 1 || child_counts[index] > 1)
            });
            self.roles.push(match joint_binds[index] {
                Some(_) => Role::Joint,
                None if is_inside_rig => Role::Helper,
                None => Role::Container,
            });
        }
    }
}
