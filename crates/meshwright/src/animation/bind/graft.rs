//! Grafts that clips animate.
//!
//! An ordinary graft exists only while its part is worn. An animated one becomes a permanent bone
//! of the skeleton, so that every player poses it. It remains specific to its file: two parts may
//! each have a `Tail`, at different positions.

use std::ops::Range;

use foldhash::HashSet;
use glam::{DAffine3, DVec3};

use super::{Fit, Match, matching};
use crate::animation::Skeleton;
use crate::animation::skeleton::Role;
use crate::geometry::affine::{compute_mean_scale, invert_matrix};
use crate::model::Transform;
use crate::text::names::build_bone_key;

/// The bones of one file that were permanently added to the target.
#[derive(Clone, Debug, Default)]
pub struct AnimatedGrafts {
    /// Their indices in the target.
    pub bones: Range<usize>,
    /// Their indices in the file's own rig.
    source_bones: Vec<usize>,
}

impl Fit {
    /// Adds to `skeleton` each subtree that only the part has, if `animated_keys` contains one of
    /// the [keys](Self::list_keys) of a bone in that subtree.
    pub(crate) fn add_animated_grafts(
        &self,
        skeleton: &mut Skeleton,
        animated_keys: &HashSet<String>,
    ) -> AnimatedGrafts {
        let bones = self.part.bones();
        // For each unmatched bone of the part, the root of its unmatched subtree.
        let mut subtree_roots: Vec<Option<usize>> = Vec::new();
        let mut is_animated = vec![false; bones.len()];
        for (bone, node) in bones.iter().enumerate() {
            let parent = node.parent.filter(|_| self.matches[bone] == Match::Unmatched);
            let subtree_root = parent.and_then(|parent| {
                self.get_target_bone(parent).map(|_| bone).or(subtree_roots[parent])
            });
            if let Some(subtree_root) = subtree_root {
                is_animated[subtree_root] |=
                    self.list_keys(bone).iter().any(|key| animated_keys.contains(key));
            }
            subtree_roots.push(subtree_root);
        }

        let first_graft_index = skeleton.bones().len();
        let source_bones: Vec<_> = (0..bones.len())
            .filter(|&bone| {
                subtree_roots[bone].is_some_and(|subtree_root| is_animated[subtree_root])
            })
            .collect();
        for (&bone, parent) in source_bones
            .iter()
            .filter_map(|source_bone| Some((source_bone, bones[*source_bone].parent?)))
        {
            let find_grafted_parent = || {
                first_graft_index
                    + source_bones.partition_point(|&source_bone| source_bone < parent)
            };
            let transform = Transform::from_affine(
                self.corrections[parent] * self.part.compute_local_bind(bone),
            );
            let [_, base_key] = self.list_keys(bone);
            skeleton.add_graft(
                &bones[bone],
                base_key,
                self.get_target_bone(parent).unwrap_or_else(find_grafted_parent),
                transform,
            );
        }
        AnimatedGrafts { bones: first_graft_index..skeleton.bones().len(), source_bones }
    }

    /// The keys that identify the part's `bone` in other files: with its decoration, and without.
    pub(crate) fn list_keys(&self, bone: usize) -> [String; 2] {
        let name = &self.part.bones()[bone].name;
        [build_bone_key(name), self.decoration.build_base_key(name)]
    }

    /// Matches the part's bones with the animated grafts that were created from them.
    pub(crate) fn with_grafts(mut self, grafts: &AnimatedGrafts) -> Self {
        for (&bone, graft) in grafts.source_bones.iter().zip(grafts.bones.clone()) {
            self.matches[bone] = Match::Matched(graft);
        }
        self
    }

    /// Returns this fit with the animated grafts among `graft_range` matched by name, from any
    /// file.
    pub(super) fn with_matched_grafts(&self, graft_range: Range<usize>) -> Self {
        let (part, target, mut fit) = (&self.part, &self.target, self.clone());
        let is_requested_graft = |target_bone: &usize| {
            target.is_graft(*target_bone) && graft_range.contains(target_bone)
        };
        if !target.is_graft(graft_range.start)
            || self
                .matches
                .iter()
                .filter_map(Match::get_target)
                .any(|target_bone| is_requested_graft(&target_bone))
        {
            return fit;
        }
        let candidates_by_bone = self.matches.iter().zip(part.bones()).map(|(bone_match, node)| {
            let named_bones = target.find_candidates(&node.name);
            match bone_match {
                Match::Matched(target_bone) if !target.is_graft(*target_bone) => {
                    std::slice::from_ref(target_bone)
                }
                _ if named_bones.iter().any(is_requested_graft) => named_bones,
                _ => target
                    .grafts_by_base_key
                    .get(&self.decoration.build_base_key(&node.name))
                    .map_or(&[][..], Vec::as_slice),
            }
        });
        let candidates_by_bone: Vec<&[usize]> = candidates_by_bone.collect();
        let graft_matches = matching::match_bones(part, target, graft_range.clone(), |bone| {
            candidates_by_bone[bone]
        });
        let graft_pairs = graft_matches
            .iter()
            .enumerate()
            .filter_map(|(bone, bone_match)| Some((bone, bone_match.get_target()?)));
        let graft_pairs: Vec<_> =
            graft_pairs.filter(|(_, graft)| is_requested_graft(graft)).collect();
        graft_pairs.iter().for_each(|&(bone, graft)| fit.matches[bone] = Match::Matched(graft));

        // A graft has its authored transform while its match is in the bind pose.
        let matched_ancestors =
            matching::find_marked_ancestors(part, |bone| self.matches_non_graft(bone));
        for &(bone, graft) in &graft_pairs {
            let anchor_pair = matched_ancestors[bone]
                .and_then(|ancestor| Some((ancestor, self.get_target_bone(ancestor)?)));
            let bind_transform =
                anchor_pair.map_or(self.model_transform, |(part_anchor, target_anchor)| {
                    target.bind_pose[target_anchor]
                        * self.corrections[part_anchor]
                        * invert_matrix(part.bind_pose[part_anchor])
                });
            let correction =
                invert_matrix(target.bind_pose[graft]) * bind_transform * part.bind_pose[bone];
            fit.corrections[bone] = DAffine3::from_mat3(correction.matrix3);
        }
        // A file without a skin may be saved in any pose. Equal local offsets imply equal axes.
        let mut scale_corrections = fit.corrections.clone();
        for &(bone, _) in &graft_pairs {
            scale_corrections[bone] =
                DAffine3::from_scale(DVec3::splat(compute_mean_scale(scale_corrections[bone])));
        }
        let has_equal_offset = |&(bone, graft): &(usize, usize)| {
            let parent_correction = part.bones()[bone]
                .parent
                .map_or(self.model_transform, |parent| scale_corrections[parent]);
            let part_offset = (parent_correction * part.compute_local_bind(bone)).translation;
            let target_offset = target.compute_local_bind(graft).translation;
            part.roles[bone] != Role::Joint
                && part_offset.distance(target_offset) <= 0.01 * target_offset.length()
        };
        if graft_pairs.iter().all(has_equal_offset) {
            fit.corrections = scale_corrections;
        }
        fit
    }

    /// Whether the part's `bone` matches a target bone that is not a graft.
    fn matches_non_graft(&self, bone: usize) -> bool {
        self.get_target_bone(bone).is_some_and(|target_bone| !self.target.is_graft(target_bone))
    }
}
