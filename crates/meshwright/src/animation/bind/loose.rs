//! Matches bones whose names differ by more than a namespace, letter case and separators.
//!
//! Names only yield candidate pairs. The hierarchy and the rest pose must confirm a pair:
//! approximately if the whole rig is renamed uniformly, and exactly if a single bone is renamed.

use foldhash::{HashMap, HashSet};
use glam::DVec3;

use super::affixes::list_affixes;
use super::decoration::detect_decorations;
use super::matching::{self, Match};
use super::tokens::{Decoration, Token, build_key, list_tags, tokenize_name};
use crate::animation::Skeleton;
use crate::animation::skeleton::Role;
use crate::geometry::affine::{compute_mean_scale, invert_matrix};
use crate::text::names::strip_namespace;

/// A key shared by more bones is ignored, which keeps matching linear in time.
const MAX_BONES_PER_KEY: usize = 64;
/// The distance in metres within which two joints coincide.
const POSITION_TOLERANCE: f64 = 1e-3;

/// The result of matching a part's bones with a target's.
pub struct BoneMatches {
    /// One for each bone of the part.
    pub matches: Vec<Match>,
    /// The part's bones that were matched here rather than by name or alias, in ascending order.
    pub loose_bones: Vec<usize>,
    /// What the part adds to its bones' names.
    pub decoration: Decoration,
}

/// Matches by name and alias, and then loosely if both rigs have unmatched bones.
pub fn match_rigs(part: &Skeleton, target: &Skeleton) -> BoneMatches {
    let name_matches = matching::match_bones(part, target, 0..0, |bone| {
        target.find_candidates(&part.bones()[bone].name)
    });
    if !has_similar_unmatched_bones(part, target, &name_matches) {
        let (loose_bones, decoration) = Default::default();
        return BoneMatches { matches: name_matches, loose_bones, decoration };
    }
    let mut decorations = detect_decorations(part, target);
    let mut matches = match_undecorated_names(part, target, &decorations, &name_matches);
    let count_pairs = |matches: &[Match]| matches.iter().filter_map(Match::get_target).count();
    if count_pairs(&matches) <= count_pairs(&name_matches).max(1) {
        (matches, decorations) = (name_matches.clone(), Default::default());
    }
    match_single_bones(part, target, &decorations, &mut matches);
    let is_substituted =
        |&bone: &usize| matches[bone].get_target().is_some() && matches[bone] != name_matches[bone];
    let loose_bones = (0..matches.len()).filter(is_substituted).collect();
    let [decoration, _] = decorations;
    BoneMatches { matches, loose_bones, decoration }
}

/// Whether `bone` may be rematched: it has no match, or one that ignored the separator before its
/// number. `Spine 1` may be a numbered copy of `Spine` rather than `Spine1`.
fn is_undecided(part: &Skeleton, target: &Skeleton, matches: &[Match], bone: usize) -> bool {
    let name = &part.bones()[bone].name;
    let has_delimited_number = |name: &str| {
        let stem =
            strip_namespace(name).trim_end_matches(|character: char| character.is_ascii_digit());
        !name.ends_with(stem) && stem.ends_with(['_', ' ', '.', '-'])
    };
    match matches[bone] {
        Match::Unmatched => true,
        Match::Matched(target_bone) => {
            has_delimited_number(name)
                && !has_delimited_number(&target.bones()[target_bone].name)
                && target.get_alias_target(name).is_none()
        }
        _ => false,
    }
}

/// An early exit for ordinary parts, whose unmatched bones share no word with the target's. An
/// affix without a separator, as in `Hipsdress`, changes every word.
fn has_similar_unmatched_bones(part: &Skeleton, target: &Skeleton, matches: &[Match]) -> bool {
    let list_words = |rig: &Skeleton, bone: usize| {
        let tokens = tokenize_name(&rig.bones()[bone].name).into_iter().filter(Token::is_word);
        let mut words: Vec<String> = tokens.map(|token| token.text).collect();
        words.push(words.concat());
        words
    };
    let is_claimed = mark_claimed_bones(target, matches);
    let mut unclaimed_bones = target
        .list_non_graft_bones()
        .filter(|&bone| !is_claimed[bone] && target.roles[bone] != Role::Container)
        .peekable();
    if unclaimed_bones.peek().is_none() {
        return false;
    }
    let undecided_bones = (0..matches.len()).filter(|&bone| {
        part.roles[bone] != Role::Container && is_undecided(part, target, matches, bone)
    });
    let undecided_words: HashSet<String> =
        undecided_bones.flat_map(|bone| list_words(part, bone)).collect();
    !undecided_words.is_empty()
        && (unclaimed_bones
            .any(|bone| list_words(target, bone).iter().any(|word| undecided_words.contains(word)))
            || [part, target].iter().any(|rig| list_affixes(rig).len() > 1))
}

fn mark_claimed_bones(target: &Skeleton, matches: &[Match]) -> Vec<bool> {
    let mut is_claimed = vec![false; target.bones().len()];
    matches.iter().filter_map(Match::get_target).for_each(|bone| is_claimed[bone] = true);
    is_claimed
}

/// Matches by the names without their decorations, and discards pairs that fail verification.
fn match_undecorated_names(
    part: &Skeleton,
    target: &Skeleton,
    [part_decoration, target_decoration]: &[Decoration; 2],
    name_matches: &[Match],
) -> Vec<Match> {
    let mut bones_by_key: HashMap<String, Vec<usize>> = HashMap::default();
    for bone in target.list_non_graft_bones().filter(|&bone| !target.bones()[bone].name.is_empty())
    {
        bones_by_key
            .entry(target_decoration.build_base_key(&target.bones()[bone].name))
            .or_default()
            .push(bone);
    }
    let candidates_by_bone = part.bones().iter().map(|bone| {
        match bones_by_key.get(&part_decoration.build_base_key(&bone.name)) {
            Some(bones) if bones.len() <= MAX_BONES_PER_KEY => bones,
            _ => target.find_candidates(&bone.name),
        }
    });
    let candidates_by_bone: Vec<&[usize]> = candidates_by_bone.collect();
    let mut matches = matching::match_bones(part, target, 0..0, |bone| candidates_by_bone[bone]);

    let mut verifier = MatchVerifier::new(part, target, &matches);
    for bone in 0..matches.len() {
        match matches[bone] {
            _ if matches[bone] == name_matches[bone] => {}
            Match::Matched(target_bone) if !verifier.is_plausible(bone, target_bone) => {
                verifier.is_claimed[target_bone] = false;
                matches[bone] = Match::Unmatched;
            }
            Match::Ambiguous(_) => matches[bone] = Match::Unmatched,
            _ => {}
        }
        verifier.record_match(bone, &matches[bone]);
    }
    matches
}

/// Matches each remaining bone with the one coincident bone whose name differs from its own by a
/// tag on one of them, or by a number on each.
fn match_single_bones(
    part: &Skeleton,
    target: &Skeleton,
    [part_decoration, target_decoration]: &[Decoration; 2],
    matches: &mut [Match],
) {
    /// What was removed from a name to produce a key.
    #[derive(Clone, Copy, PartialEq)]
    enum RemovedTokens {
        Nothing,
        Number,
        Words,
    }
    let list_keys = |name: &str, decoration: &Decoration| {
        let tokens = decoration.list_base_tokens(name);
        let keys = list_tags(&tokens).map(|(tag, key)| {
            (
                key,
                if tag.iter().all(Token::is_number) {
                    RemovedTokens::Number
                } else {
                    RemovedTokens::Words
                },
            )
        });
        let full_key = (!tokens.is_empty()).then(|| (build_key(&tokens), RemovedTokens::Nothing));
        Vec::from_iter(keys.chain(full_key))
    };
    let mut verifier = MatchVerifier::new(part, target, matches);
    let mut bones_by_key: HashMap<String, Vec<(usize, RemovedTokens)>> = HashMap::default();
    for bone in target.list_non_graft_bones().filter(|&bone| target.roles[bone] != Role::Container)
    {
        for (key, removed_tokens) in list_keys(&target.bones()[bone].name, target_decoration) {
            bones_by_key.entry(key).or_default().push((bone, removed_tokens));
        }
    }
    bones_by_key.retain(|_, bones| bones.len() <= MAX_BONES_PER_KEY);

    for bone in 0..matches.len() {
        let current_target = matches[bone].get_target();
        if is_undecided(part, target, matches, bone)
            && !current_target.is_some_and(|target_bone| verifier.is_coincident(bone, target_bone))
        {
            let mut candidates = Vec::new();
            for (key, part_removed_tokens) in list_keys(&part.bones()[bone].name, part_decoration) {
                let similar_bones = bones_by_key.get(&key).into_iter().flatten().filter(
                    |&&(_, target_removed_tokens)| {
                        part_removed_tokens == RemovedTokens::Nothing
                            || target_removed_tokens == RemovedTokens::Nothing
                            || [part_removed_tokens, target_removed_tokens]
                                == [RemovedTokens::Number; 2]
                    },
                );
                candidates.extend(similar_bones.map(|&(target_bone, _)| target_bone));
            }
            candidates.sort_unstable();
            candidates.dedup();
            candidates.retain(|&target_bone| {
                !verifier.is_claimed[target_bone] && verifier.is_coincident(bone, target_bone)
            });
            if let [target_bone] = candidates[..] {
                if let Some(previous_target) = current_target {
                    verifier.is_claimed[previous_target] = false;
                }
                verifier.is_claimed[target_bone] = true;
                matches[bone] = Match::Matched(target_bone);
            }
        }
        verifier.record_match(bone, &matches[bone]);
    }
}

/// A bone of the part and a bone of the target.
type BonePair = (usize, usize);

/// Tests proposed pairs against the trees and rest poses, parents first.
struct MatchVerifier<'a> {
    part: &'a Skeleton,
    target: &'a Skeleton,
    /// The median ratio of the target's bone lengths to the part's.
    length_scale: f64,
    /// The size of the target in metres.
    target_size: f64,
    /// For a pair, the number of matched children at the same distance from both.
    agreeing_child_counts: HashMap<BonePair, usize>,
    is_claimed: Vec<bool>,
    /// For each recorded bone of the part, the nearest matched pair at or above it.
    anchor_pairs: Vec<Option<BonePair>>,
}

impl<'a> MatchVerifier<'a> {
    fn new(part: &'a Skeleton, target: &'a Skeleton, matches: &[Match]) -> Self {
        let segments = matches.iter().enumerate().filter_map(|(bone, bone_match)| {
            let target_bone = bone_match.get_target()?;
            let parent_pair = (part.bones()[bone].parent?, target.bones()[target_bone].parent?);
            let offsets = [
                compute_offset(part, parent_pair.0, bone),
                compute_offset(target, parent_pair.1, target_bone),
            ];
            Some((parent_pair, offsets.map(DVec3::length)))
        });
        let segments = Vec::from_iter(segments.filter(|(_, [part_length, target_length])| {
            part_length.min(*target_length) > POSITION_TOLERANCE
        }));
        let matched_segments = segments.iter().filter(|((part_parent, target_parent), _)| {
            matches[*part_parent].get_target() == Some(*target_parent)
        });
        let mut length_ratios: Vec<f64> = matched_segments
            .map(|(_, [part_length, target_length])| target_length / part_length)
            .collect();
        length_ratios.sort_by(f64::total_cmp);
        let length_scale = length_ratios.get(length_ratios.len() / 2).copied().unwrap_or(1.0);
        let mut agreeing_child_counts = HashMap::default();
        for (parent_pair, [part_length, target_length]) in segments {
            *agreeing_child_counts.entry(parent_pair).or_default() += usize::from(
                (part_length * length_scale - target_length).abs()
                    <= compute_tolerance(target_length),
            );
        }
        let (target_size, is_claimed) =
            (matching::compute_rig_size(target), mark_claimed_bones(target, matches));
        Self {
            part,
            target,
            length_scale,
            target_size,
            agreeing_child_counts,
            is_claimed,
            anchor_pairs: Vec::new(),
        }
    }

    fn record_match(&mut self, bone: usize, bone_match: &Match) {
        self.anchor_pairs.push(
            bone_match
                .get_target()
                .map(|target_bone| (bone, target_bone))
                .or(self.get_anchor(bone)),
        );
    }

    fn get_anchor(&self, bone: usize) -> Option<BonePair> {
        self.anchor_pairs[self.part.bones()[bone].parent?]
    }

    /// Whether the nearest matched ancestors of the two bones are matched with each other.
    fn do_trees_agree(&self, bone: usize, target_bone: usize) -> bool {
        let matched_ancestor = self
            .target
            .iter_self_and_ancestors(target_bone)
            .skip(1)
            .find(|&ancestor| self.is_claimed[ancestor]);
        matched_ancestor == self.get_anchor(bone).map(|(_, anchor)| anchor)
    }

    fn has_same_position(&self, bone: usize, target_bone: usize) -> bool {
        let position = self.part.bind_pose[bone].translation * self.length_scale;
        position.distance(self.target.bind_pose[target_bone].translation) <= POSITION_TOLERANCE
    }

    fn count_agreeing_children(&self, bone: usize, target_bone: usize) -> usize {
        self.agreeing_child_counts.get(&(bone, target_bone)).copied().unwrap_or(0)
    }

    /// Whether `bone` and `target_bone` can be the same joint of rigs that differ in pose and
    /// slightly in proportions.
    fn is_plausible(&self, bone: usize, target_bone: usize) -> bool {
        if !self.do_trees_agree(bone, target_bone) {
            return self.has_same_position(bone, target_bone);
        }
        let Some((part_anchor, target_anchor)) = self.get_anchor(bone) else { return true };
        let part_length = compute_offset(self.part, part_anchor, bone).length() * self.length_scale;
        let target_length = compute_offset(self.target, target_anchor, target_bone).length();
        // With an intermediate bone, a thigh and a shin may have the same name.
        let are_direct_children =
            [self.part.bones()[bone].parent, self.target.bones()[target_bone].parent]
                == [Some(part_anchor), Some(target_anchor)];
        let tolerance_fraction = if are_direct_children { 0.5 } else { 0.2 };
        let tolerance =
            (tolerance_fraction * part_length.max(target_length)).max(0.01 * self.target_size);
        (part_length - target_length).abs() <= tolerance
            || self.count_agreeing_children(bone, target_bone) > 0
    }

    /// Whether `bone` and `target_bone` have the same position in their rigs, regardless of the
    /// pose of their ancestors.
    fn is_coincident(&self, bone: usize, target_bone: usize) -> bool {
        if !self.do_trees_agree(bone, target_bone) {
            return false;
        }
        let agreeing_child_count = self.count_agreeing_children(bone, target_bone);
        let Some((part_anchor, target_anchor)) = self.get_anchor(bone) else {
            return agreeing_child_count > 0 || self.has_same_position(bone, target_bone);
        };
        let part_offset = compute_offset(self.part, part_anchor, bone) * self.length_scale;
        let target_offset = compute_offset(self.target, target_anchor, target_bone);
        let to_local_offset = |rig: &Skeleton, anchor: usize, offset: DVec3| {
            invert_matrix(rig.bind_pose[anchor]).transform_vector3(offset)
                * compute_mean_scale(rig.bind_pose[anchor])
        };
        let tolerance = compute_tolerance(target_offset.length());
        part_offset.distance(target_offset) <= tolerance
            || to_local_offset(self.part, part_anchor, part_offset).distance(to_local_offset(self.target, target_anchor, target_offset)) <= tolerance
            || agreeing_child_count > 0 && (part_offset.length() - target_offset.length()).abs() <= tolerance
            // The saved pose often translates the hips relative to the root.
            || agreeing_child_count > 1
    }
}

/// The offset from `start_bone` to `end_bone` in model space, in the bind pose.
fn compute_offset(rig: &Skeleton, start_bone: usize, end_bone: usize) -> DVec3 {
    rig.bind_pose[end_bone].translation - rig.bind_pose[start_bone].translation
}

/// The distance within which two offsets of `length` metres are equal.
fn compute_tolerance(length: f64) -> f64 {
    POSITION_TOLERANCE.max(0.01 * length)
}
