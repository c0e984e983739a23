//! Matches the bones of a part with the bones of a target skeleton by name.

use std::ops::Range;

use crate::animation::Skeleton;
use crate::animation::skeleton::Role;
use crate::model::Bounds;

/// The result of matching one bone of a part.
#[derive(Clone, Debug, PartialEq)]
pub enum Match {
    /// It corresponds to this target bone.
    Matched(usize),
    /// An alias maps it to this target bone, which already matches another bone of the part.
    SharedAlias(usize),
    /// These target bones match equally well.
    Ambiguous(Vec<usize>),
    /// The target has no such bone.
    Unmatched,
}

impl Match {
    pub fn get_target(&self) -> Option<usize> {
        if let Self::Matched(bone) = *self { Some(bone) } else { None }
    }
}

/// Returns the diagonal of the bounding box of the skeleton's non-grafted bones, in metres.
pub fn compute_rig_size(skeleton: &Skeleton) -> f64 {
    let bounds = Bounds::of(
        skeleton.list_non_graft_bones().map(|bone| skeleton.bind_pose[bone].translation),
    );
    if bounds.is_empty() { 0.0 } else { glam::DVec3::from(bounds.size()).length() }
}

/// Returns, for each bone, its nearest ancestor that satisfies `is_marked`.
pub fn find_marked_ancestors(
    skeleton: &Skeleton,
    is_marked: impl Fn(usize) -> bool,
) -> Vec<Option<usize>> {
    let mut marked_ancestors: Vec<Option<usize>> = Vec::new();
    for bone in skeleton.bones() {
        marked_ancestors.push(bone.parent.and_then(|parent| {
            if is_marked(parent) { Some(parent) } else { marked_ancestors[parent] }
        }));
    }
    marked_ancestors
}

/// Matches by name, parents first, and breaks ties by hierarchy and bind position. Of the target's
/// animated grafts, only those in `graft_range` can match. `get_candidates` returns the target
/// bones that have the name of a bone of the part.
pub fn match_bones<'a>(
    part: &Skeleton,
    target: &Skeleton,
    graft_range: Range<usize>,
    get_candidates: impl Fn(usize) -> &'a [usize],
) -> Vec<Match> {
    let has_no_joints = !part.has_joints() && !target.has_joints();
    let graft_range = &graft_range;
    let list_candidates = |bone: usize| {
        let name = &part.bones()[bone].name;
        let is_container = !has_no_joints && part.roles[bone] == Role::Container;
        let candidates = get_candidates(bone).iter().copied();
        let candidates = candidates.filter(move |candidate| {
            !target.is_graft(*candidate) || graft_range.contains(candidate)
        });
        let candidates = candidates.filter(move |&candidate| {
            !(is_container && target.roles[candidate] == Role::Container)
        });
        candidates.map(move |candidate| {
            (candidate, (part.roles[bone] != Role::Joint, target.rank_candidate(candidate, name)))
        })
    };
    // Record the best name rank for each `target` bone first, so that matching does not depend on
    // the order of `part.bones()`.
    let mut best_ranks = vec![None; target.bones().len()];
    for bone in 0..part.bones().len() {
        if target.get_alias_target(&part.bones()[bone].name).is_none() {
            for (candidate, rank) in list_candidates(bone) {
                best_ranks[candidate] =
                    Some(best_ranks[candidate].map_or(rank, |best_rank| rank.min(best_rank)));
            }
        }
    }

    let max_distance = 0.1 * compute_rig_size(target);
    let mut matches: Vec<Match> = Vec::new();
    let mut is_claimed = vec![false; target.bones().len()];
    // For each bone of the part: the match of that bone or of its nearest matched ancestor.
    let mut anchor_bones: Vec<Option<usize>> = Vec::new();
    for (bone, node) in part.bones().iter().enumerate() {
        let anchor_bone = node.parent.and_then(|parent| anchor_bones[parent]);
        let has_same_anchor = |candidate: usize| {
            target.iter_self_and_ancestors(candidate).skip(1).find(|&ancestor| is_claimed[ancestor])
                == anchor_bone
        };
        let compute_distance = |candidate: usize| {
            target.bind_pose[candidate].translation.distance(part.bind_pose[bone].translation)
        };

        let bone_match = if let Some(alias_target) = target.get_alias_target(&node.name) {
            let has_joint_with_name =
                best_ranks[alias_target].is_some_and(|(is_non_joint, _)| !is_non_joint);
            if is_claimed[alias_target] || has_joint_with_name {
                Match::SharedAlias(alias_target)
            } else {
                Match::Matched(alias_target)
            }
        } else {
            let available_candidates = list_candidates(bone).filter(|&(candidate, rank)| {
                !is_claimed[candidate] && best_ranks[candidate] == Some(rank)
            });
            // A generic name such as `Bone` matches only with the same matched ancestor, or nearby.
            let available_candidates = available_candidates.filter(|&(candidate, _)| {
                has_same_anchor(candidate)
                    || compute_distance(candidate) <= max_distance
                    || !is_generic_name(&node.name)
            });
            let scored_candidates: Vec<_> = available_candidates
                .map(|(candidate, rank)| {
                    (
                        candidate,
                        (rank, !has_same_anchor(candidate), compute_distance(candidate) > 1e-3),
                    )
                })
                .collect();
            let best_score = scored_candidates.iter().map(|&(_, score)| score).min();
            let tied_candidates =
                scored_candidates.iter().filter(|&&(_, score)| Some(score) == best_score);
            match *tied_candidates.map(|&(candidate, _)| candidate).collect::<Vec<_>>() {
                [candidate] => Match::Matched(candidate),
                ref tied_candidates @ [first_candidate, ..]
                    if part.roles[bone].max(target.roles[first_candidate]) == Role::Joint =>
                {
                    Match::Ambiguous(tied_candidates.to_vec())
                }
                _ => Match::Unmatched,
            }
        };
        if let Match::Matched(candidate) = bone_match {
            is_claimed[candidate] = true;
        }
        anchor_bones.push(bone_match.get_target().or(anchor_bone));
        matches.push(bone_match);
    }
    matches
}

/// Whether `name` has no anatomical term. Rigs differ in the parents of hands and feet, so
/// anatomical names match even where the hierarchies differ.
fn is_generic_name(name: &str) -> bool {
    const ANATOMICAL_TERMS: [&str; 16] = [
        "root", "hip", "pelvis", "spine", "chest", "neck", "head", "shoulder", "clavicle", "arm",
        "hand", "wrist", "thigh", "leg", "foot", "toe",
    ];
    let key = crate::text::names::build_bone_key(name);
    !ANATOMICAL_TERMS.iter().any(|word| key.contains(word))
}
