//! Binding of meshes and clips that were authored for one rig to another.
//!
//! [`matching`] and [`loose`] map the bones, and [`align`] relates their spaces. A [`Fit`] combines
//! both into a [`plan`] for each mesh, or into clips through [`retarget`]. [`graft`] adds the
//! animated bones that only a part has to the target.

mod affixes;
mod align;
mod bone_path;
mod coincidence;
mod decoration;
mod graft;
mod loose;
mod matching;
mod plan;
mod retarget;
mod tokens;
mod warning;

use std::sync::Arc;

pub use align::Alignment;
use glam::DAffine3;
pub(crate) use graft::AnimatedGrafts;
use matching::Match;
pub use plan::{Attachment, BindReport, Binding, Graft, SkinPlan, Socket};
pub(crate) use retarget::Retarget;
pub use warning::BindWarning;

use super::Skeleton;
use super::skeleton::Role;
use crate::error::DressError;
use crate::error::dress::InvalidInput;
use crate::geometry::affine::{compute_mean_scale, invert_matrix, narrow_matrix, widen_matrix};
use crate::model::{Skin, Transform};
use crate::text::names::{build_bone_key, find_similar_names};

/// The mapping from a part's own skeleton to a target skeleton.
///
/// A [`Wardrobe`](crate::avatar::Wardrobe) creates these itself. An engine that keeps its own
/// meshes creates one per part, and applies the resulting [`Binding`].
#[derive(Clone, Debug)]
pub struct Fit {
    part: Arc<Skeleton>,
    target: Arc<Skeleton>,
    matches: Vec<Match>,
    /// The part's bones that were matched loosely, in ascending order.
    loose_bones: Vec<usize>,
    /// What the part adds to its bones' names.
    decoration: tokens::Decoration,
    corrections: Vec<DAffine3>,
    alignment: Alignment,
    /// From the part's model space to the target's.
    model_transform: DAffine3,
    /// See [`align::RigAlignment::length_ratio`].
    length_ratio: Option<f64>,
}

impl Fit {
    /// Matches the bones of `part` with those of `target`, and compares their poses.
    pub fn new(part: Arc<Skeleton>, target: Arc<Skeleton>) -> Self {
        let bone_count = part.bones().len();
        let is_same_rig = Arc::ptr_eq(&part, &target);
        let loose::BoneMatches { matches, loose_bones, decoration } = match is_same_rig {
            true => loose::BoneMatches {
                matches: (0..bone_count).map(Match::Matched).collect(),
                loose_bones: Vec::new(),
                decoration: Default::default(),
            },
            false => loose::match_rigs(&part, &target),
        };
        let matched_targets: Vec<_> = matches.iter().map(Match::get_target).collect();
        let align::RigAlignment { alignment, model_transform, corrections, length_ratio } =
            match is_same_rig {
                true => align::RigAlignment {
                    alignment: Alignment::SameRig,
                    model_transform: DAffine3::IDENTITY,
                    corrections: vec![DAffine3::IDENTITY; bone_count],
                    length_ratio: None,
                },
                false => align::align_rigs(&part, &target, &matched_targets),
            };
        Self {
            part,
            target,
            matches,
            loose_bones,
            decoration,
            corrections,
            alignment,
            model_transform,
            length_ratio,
        }
    }

    /// Binds a mesh called `name` whose `skin` lists bones of the part's skeleton.
    ///
    /// `is_weighted` marks the joints that have a non-zero weight; joints past its end count as
    /// weighted. An unweighted joint never causes an error.
    pub fn skin(
        &self,
        name: &str,
        skin: &Skin,
        is_weighted: &[bool],
    ) -> Result<Binding, DressError> {
        self.part.validate_skin(skin)?;
        // For each bone of the part: whether it is a joint, and whether it deforms the mesh.
        let mut is_joint = vec![false; self.matches.len()];
        let mut is_deforming = is_joint.clone();
        for (index, &joint) in skin.joints.iter().enumerate() {
            is_joint[joint] = true;
            if is_weighted.get(index).is_none_or(|&has_weight| has_weight) {
                is_deforming[joint] = true;
            }
        }
        let mut neutral_bones = Vec::new();
        for (bone, node) in self.part.bones().iter().enumerate().rev() {
            match (&self.matches[bone], node.parent) {
                _ if !is_deforming[bone] => {}
                (Match::Ambiguous(candidates), _) => {
                    return Err(self.create_ambiguous_bone_error(name, bone, candidates));
                }
                (Match::Unmatched, _) if is_joint[bone] && self.is_neutral_bone(bone) => {
                    neutral_bones.push(bone)
                }
                (Match::Unmatched, Some(parent)) => is_deforming[parent] = true,
                (Match::Unmatched, None) => {
                    let first_joint = (0..is_deforming.len()).find(|&joint| {
                        let ancestors = self.part.iter_self_and_ancestors(joint);
                        let mut unmatched_ancestors = ancestors
                            .take_while(|&ancestor| self.matches[ancestor] == Match::Unmatched);
                        is_joint[joint]
                            && is_deforming[joint]
                            && unmatched_ancestors.any(|ancestor| ancestor == bone)
                    });
                    return Err(self.create_missing_bone_error(name, first_joint.unwrap_or(bone)));
                }
                _ => {}
            }
        }

        let mut plan = SkinPlan::default();
        let mut report = BindReport::new(self.alignment, compute_mean_scale(self.model_transform));
        let first_graft_index = self.target.bones().len();
        let fallback_parent = self.matches.iter().filter_map(Match::get_target).next_back();
        let fallback_parent =
            fallback_parent.and_then(|bone| self.target.iter_self_and_ancestors(bone).last());
        // For each bone of the part: the target bone that drives it, and its transform in that
        // space.
        let mut bone_transforms: Vec<Option<(usize, DAffine3)>> = Vec::new();
        for (bone, node) in self.part.bones().iter().enumerate() {
            let compute_attachment = |target_bone: usize| {
                (
                    target_bone,
                    invert_matrix(self.target.bind_pose[target_bone])
                        * self.model_transform
                        * self.part.bind_pose[bone],
                )
            };
            let inherited_attachment = node.parent.and_then(|parent| {
                let (target_bone, offset) = bone_transforms[parent]?;
                Some((
                    target_bone,
                    offset * invert_matrix(self.part.bind_pose[parent]) * self.part.bind_pose[bone],
                ))
            });
            let attachment = match self.matches[bone] {
                Match::Matched(target_bone) => {
                    bone_transforms.push(Some((target_bone, self.corrections[bone])));
                    if is_joint[bone] && (is_deforming[bone] || !self.target.is_graft(target_bone))
                    {
                        self.record_match(bone, target_bone, &mut report);
                    }
                    continue;
                }
                Match::SharedAlias(target_bone) => Some(
                    self.compute_shared_alias_transform(bone, target_bone)
                        .unwrap_or_else(|| compute_attachment(target_bone)),
                ),
                _ if neutral_bones.contains(&bone) => fallback_parent.map(|root| {
                    (
                        root,
                        invert_matrix(self.target.bind_pose[root])
                            * self.compute_bind_transform()
                            * self.part.bind_pose[bone],
                    )
                }),
                _ => inherited_attachment
                    .or_else(|| fallback_parent.filter(|_| is_joint[bone]).map(compute_attachment)),
            };
            bone_transforms.push(match attachment {
                Some((parent, exact_transform)) if is_joint[bone] => {
                    if is_deforming[bone] {
                        report.grafted.push(node.name.clone());
                        if neutral_bones.contains(&bone) {
                            report
                                .warnings
                                .push(BindWarning::NeutralBone { bone: node.name.clone() });
                        } else if parent < first_graft_index
                            && self.matches[bone] == Match::Unmatched
                        {
                            report.warnings.extend(self.suggest_bone_alias(
                                bone,
                                parent,
                                exact_transform,
                            ));
                        }
                    }
                    let (name, transform) =
                        (node.name.clone(), Transform::from_affine(exact_transform));
                    let (source, parent) = (bone as u32, parent as u32);
                    plan.grafts.push(Graft { name, source, parent, transform });
                    // A node's transform cannot represent shear, so the inverse bind matrix
                    // receives it.
                    Some((
                        first_graft_index + plan.grafts.len() - 1,
                        invert_matrix(transform.to_affine()) * exact_transform,
                    ))
                }
                attachment => attachment,
            });
        }

        let mut inverse_binds = skin.inverse_binds.to_vec();
        for (&joint, inverse_bind) in skin.joints.iter().zip(&mut inverse_binds) {
            let (bone, offset) = bone_transforms[joint]
                .ok_or_else(|| self.create_missing_bone_error(name, joint))?;
            plan.joints.push(bone as u32);
            *inverse_bind = narrow_matrix(offset * widen_matrix(inverse_bind));
        }
        plan.inverse_binds = inverse_binds.into();
        report
            .warnings
            .extend(self.create_loose_match_warning(|bone| is_joint[bone] && is_deforming[bone]));
        Ok(Binding { attachment: Attachment::Skin(plan), report })
    }

    /// Binds a rigid mesh called `name` that has the transform `local_transform` relative to
    /// `parent`, a bone of the part's skeleton.
    pub fn prop(
        &self,
        name: &str,
        parent: Option<usize>,
        local_transform: Transform,
    ) -> Result<Binding, DressError> {
        if let Some(parent) = parent.filter(|&parent| parent >= self.matches.len()) {
            return Err(InvalidInput::ParentIndex {
                mesh: name.to_owned(),
                parent,
                bone_count: self.matches.len(),
            }
            .into());
        }
        let mut report = BindReport::new(self.alignment, compute_mean_scale(self.model_transform));
        let mut socket = None;
        let mut offset = local_transform.to_affine();
        let iter_ancestors =
            || parent.into_iter().flat_map(|parent| self.part.iter_self_and_ancestors(parent));
        for bone in iter_ancestors() {
            let (target_bone, correction) = match self.matches[bone] {
                Match::Matched(target_bone) => (target_bone, self.corrections[bone]),
                Match::SharedAlias(target_bone) => self
                    .compute_shared_alias_transform(bone, target_bone)
                    .unwrap_or((target_bone, DAffine3::IDENTITY)),
                Match::Ambiguous(ref candidates) => {
                    return Err(self.create_ambiguous_bone_error(name, bone, candidates));
                }
                Match::Unmatched => {
                    offset = self.part.bones()[bone].transform.to_affine() * offset;
                    continue;
                }
            };
            self.record_match(bone, target_bone, &mut report);
            report
                .warnings
                .extend(self.create_loose_match_warning(|loose_bone| loose_bone == bone));
            socket = Some(Socket::new(Some(target_bone), correction * offset));
            break;
        }
        let parent_joint = iter_ancestors().find(|&bone| self.part.roles[bone] == Role::Joint);
        match (socket, parent_joint) {
            (None, Some(bone)) => return Err(self.create_missing_bone_error(name, bone)),
            (None, None) if self.target.has_joints() => {
                report.warnings.push(BindWarning::UnattachedProp)
            }
            (Some(Socket { bone: Some(target_bone), .. }), Some(bone))
                if self.matches[bone] == Match::Unmatched =>
            {
                let (joint_node, target_node) =
                    (&self.part.bones()[bone], &self.target.bones()[target_bone as usize]);
                report.warnings.push(BindWarning::ReparentedProp {
                    bone: joint_node.name.clone(),
                    nearest: find_similar_names(&joint_node.name, self.target.iter_bone_names()),
                    target_bone: target_node.name.clone(),
                });
            }
            _ => {}
        }
        let socket = socket.unwrap_or(Socket::new(None, offset));
        Ok(Binding { attachment: Attachment::Socket(socket), report })
    }

    /// Returns the target bone that the part's `bone` matches.
    pub(crate) fn get_target_bone(&self, bone: usize) -> Option<usize> {
        self.matches[bone].get_target()
    }

    /// From the space of the part's `bone` to that of its match.
    pub(crate) fn get_correction(&self, bone: usize) -> DAffine3 {
        self.corrections[bone]
    }

    /// Returns one warning for the loosely matched bones that satisfy `is_used`, if there are any.
    pub(crate) fn create_loose_match_warning(
        &self,
        is_used: impl Fn(usize) -> bool,
    ) -> Option<BindWarning> {
        let mut used_bones = self.loose_bones.iter().copied().filter(|&bone| is_used(bone));
        let first_bone = used_bones.next()?;
        Some(BindWarning::LooseMatch {
            bone_count: used_bones.count() + 1,
            bone: self.part.bones()[first_bone].name.clone(),
            target_bone: self.target.bones()[self.get_target_bone(first_bone)?].name.clone(),
        })
    }

    /// Whether every match is a loose one, and they cover under half of each rig.
    pub(crate) fn has_only_sparse_loose_matches(&self) -> bool {
        let count_bones = |rig: &Skeleton| {
            rig.list_non_graft_bones().filter(|&bone| rig.roles[bone] != Role::Container).count()
        };
        let matched_count = self.matches.iter().filter_map(Match::get_target).count();
        matched_count > 0
            && self.loose_bones.len() == matched_count
            && matched_count * 2 < count_bones(&self.part).min(count_bones(&self.target))
    }

    fn list_matched_joints(&self) -> impl Iterator<Item = (usize, usize)> {
        let joints = (0..self.matches.len()).filter(|&bone| self.part.is_joint(bone));
        joints.filter_map(|bone| Some((bone, self.get_target_bone(bone)?)))
    }

    /// From the space of the part's bind pose to that of the target's, at the first matched joint.
    fn compute_bind_transform(&self) -> DAffine3 {
        self.list_matched_joints().next().map_or(
            self.model_transform,
            |(part_bone, target_bone)| {
                self.target.bind_pose[target_bone]
                    * self.corrections[part_bone]
                    * invert_matrix(self.part.bind_pose[part_bone])
            },
        )
    }

    /// Whether `bone` is the joint that Blender's glTF exporter adds for vertices without weights:
    /// one named `neutral_bone`, with any decoration, outside a rig that otherwise matches.
    fn is_neutral_bone(&self, bone: usize) -> bool {
        build_bone_key(&self.part.bones()[bone].name).contains("neutralbone")
            && self
                .part
                .iter_self_and_ancestors(bone)
                .all(|ancestor| self.matches[ancestor] == Match::Unmatched)
            && self.list_matched_joints().next().is_some()
    }

    /// Returns the transform of `bone` in the space of `target_bone`, through the part's bone that
    /// matches `target_bone`.
    fn compute_shared_alias_transform(
        &self,
        bone: usize,
        target_bone: usize,
    ) -> Option<(usize, DAffine3)> {
        let matched_bone = self
            .matches
            .iter()
            .position(|bone_match| bone_match.get_target() == Some(target_bone))?;
        Some((
            target_bone,
            self.corrections[matched_bone]
                * invert_matrix(self.part.bind_pose[matched_bone])
                * self.part.bind_pose[bone],
        ))
    }

    fn record_match(&self, bone: usize, target_bone: usize, report: &mut BindReport) {
        if self.target.is_graft(target_bone) {
            return report.grafted.push(self.part.bones()[bone].name.clone());
        }
        report.matched += 1;
        let name_pair = [&self.part.bones()[bone].name, &self.target.bones()[target_bone].name];
        if name_pair[0] != name_pair[1] {
            report.renamed.push(name_pair.map(String::clone));
        }
    }

    /// Warns if the graft `bone` is close to an unmatched target bone, which it probably is under
    /// another name.
    fn suggest_bone_alias(
        &self,
        bone: usize,
        parent: usize,
        offset: DAffine3,
    ) -> Option<BindWarning> {
        let mut is_unmatched: Vec<_> =
            self.target.roles.iter().map(|&role| role != Role::Container).collect();
        self.matches
            .iter()
            .filter_map(Match::get_target)
            .for_each(|candidate| is_unmatched[candidate] = false);
        let position = (self.target.bind_pose[parent] * offset).translation;
        let compute_distance =
            |candidate: usize| self.target.bind_pose[candidate].translation.distance(position);
        let nearest_bone = self
            .target
            .list_non_graft_bones()
            .filter(|&candidate| is_unmatched[candidate])
            .min_by(|&a, &b| compute_distance(a).total_cmp(&compute_distance(b)));
        let nearest_bone = nearest_bone.filter(|&candidate| {
            compute_distance(candidate) < 0.05 * matching::compute_rig_size(&self.target)
        })?;
        Some(BindWarning::PossibleAlias {
            bone: self.part.bones()[bone].name.clone(),
            target_bone: self.target.bones()[nearest_bone].name.clone(),
        })
    }

    fn create_missing_bone_error(&self, part_name: &str, bone: usize) -> DressError {
        let bone = self.part.bones()[bone].name.clone();
        let nearest = find_similar_names(&bone, self.target.iter_bone_names());
        DressError::MissingBone { part: part_name.to_owned(), bone, nearest }
    }

    fn create_ambiguous_bone_error(
        &self,
        part_name: &str,
        bone: usize,
        candidates: &[usize],
    ) -> DressError {
        DressError::AmbiguousBone {
            part: part_name.to_owned(),
            bone: self.part.bones()[bone].name.clone(),
            candidates: candidates
                .iter()
                .map(|&candidate| self.target.bones()[candidate].name.clone())
                .collect(),
        }
    }
}
