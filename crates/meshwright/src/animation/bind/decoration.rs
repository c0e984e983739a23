//! Detects what two rigs add to all of their bones' names.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::affixes::{Affixes, list_affixes};
use super::tokens::{Decoration, Token, build_key, list_tags, tokenize_name};
use crate::animation::Skeleton;
use crate::animation::skeleton::Role;

/// The number of decorations of each rig that are compared with those of the other.
const MAX_DECORATION_COUNT: usize = 3;

/// The decorations of `part` and of `target` whose removal pairs the most bones one to one.
pub fn detect_decorations(part: &Skeleton, target: &Skeleton) -> [Decoration; 2] {
    let tokenize_names = |rig: &Skeleton, affixes: &Affixes| {
        let bones = rig.list_non_graft_bones().filter(|&bone| rig.roles[bone] != Role::Container);
        Vec::from_iter(bones.map(|bone| tokenize_name(affixes.strip_from(&rig.bones()[bone].name))))
    };
    let (mut best_decorations, mut best_pair_count) = (Default::default(), 0);
    let target_affix_candidates = list_affixes(target);
    for part_affixes in &list_affixes(part) {
        for target_affixes in &target_affix_candidates {
            let tokenized_names =
                [tokenize_names(part, part_affixes), tokenize_names(target, target_affixes)];
            if best_pair_count >= tokenized_names[0].len().min(tokenized_names[1].len()) {
                return best_decorations;
            }
            let (decorations, pair_count) =
                detect_token_decorations(&tokenized_names, [part_affixes, target_affixes]);
            if pair_count > best_pair_count {
                (best_decorations, best_pair_count) = (decorations, pair_count);
            }
        }
    }
    best_decorations
}

/// The decorations of whole tokens whose removal pairs the most `tokenized_names`, and the number
/// of pairs. `affixes` have been removed from the names of each rig.
fn detect_token_decorations(
    tokenized_names: &[Vec<Vec<Token>>; 2],
    affixes: [&Affixes; 2],
) -> ([Decoration; 2], usize) {
    let candidates_by_rig =
        tokenized_names.each_ref().map(|rig_names| list_decoration_candidates(rig_names));
    let [part_candidates, target_candidates] =
        [0, 1].map(|rig_index| {
            let top_decorations = select_top_decorations(
                &candidates_by_rig[rig_index],
                &candidates_by_rig[1 - rig_index],
            )
            .into_iter();
            let top_decorations = top_decorations
                .map(|decoration| Decoration { affixes: affixes[rig_index].clone(), ..decoration });
            Vec::from_iter(top_decorations.map(|decoration| {
                (index_keys(&tokenized_names[rig_index], &decoration), decoration)
            }))
        });

    let (mut best_decorations, mut best_pair_count) = (Default::default(), 0);
    for (part_keys, part_decoration) in &part_candidates {
        for (target_keys, target_decoration) in &target_candidates {
            // Removing a side from both rigs would match a left hand with a right one.
            if part_decoration.has_side() && target_decoration.has_side() {
                continue;
            }
            let is_decorated_pairs = part_keys.iter().filter_map(|(key, is_decorated)| {
                Some([(*is_decorated)?, (*target_keys.get(key)?)?])
            });
            let is_decorated_pairs: Vec<[bool; 2]> = is_decorated_pairs.collect();
            let decorations = [part_decoration, target_decoration];
            // A decoration belongs to the whole rig. A number that only some bones have is part of
            // their names.
            let is_rig_wide = |rig_index: usize| {
                let min_percent = if decorations[rig_index].is_numeric() { 90 } else { 50 };
                is_decorated_pairs.iter().filter(|pair| pair[rig_index]).count() * 100
                    >= is_decorated_pairs.len() * min_percent
            };
            if is_decorated_pairs.len() > best_pair_count && is_rig_wide(0) && is_rig_wide(1) {
                (best_decorations, best_pair_count) =
                    (decorations.map(Clone::clone), is_decorated_pairs.len());
            }
        }
    }
    (best_decorations, best_pair_count)
}

/// Lists each decoration that a name could have, with the key that remains after its removal.
fn list_decoration_candidates(tokenized_names: &[Vec<Token>]) -> Vec<(Decoration, String)> {
    let copy_texts =
        |tokens: &[Token]| Vec::from_iter(tokens.iter().map(|token| token.text.clone()));
    let mut prefixes = vec![Vec::new(), copy_texts(find_common_prefix(tokenized_names))];
    prefixes.dedup();
    let mut candidates = Vec::new();
    for prefix in prefixes {
        for has_index in [false, true] {
            let base_decoration =
                Decoration { prefix: prefix.clone(), has_index, ..Decoration::default() };
            for (tokens, _) in tokenized_names
                .iter()
                .map(|name| base_decoration.strip_from(name))
                .filter(|name| name.1)
            {
                candidates.push((base_decoration.clone(), build_key(&tokens)));
                let tags = list_tags(&tokens);
                candidates.extend(tags.map(|(tag, key)| {
                    (Decoration { tag: copy_texts(tag), ..base_decoration.clone() }, key)
                }));
            }
        }
    }
    candidates
}

/// The tokens that all of `tokenized_names` start with, short of the last token of any.
fn find_common_prefix(tokenized_names: &[Vec<Token>]) -> &[Token] {
    let first_name = tokenized_names.first().map_or(&[][..], Vec::as_slice);
    tokenized_names.iter().fold(first_name, |prefix, name| {
        let token_pairs = prefix.iter().zip(&name[..name.len().saturating_sub(1)]);
        &prefix[..token_pairs.take_while(|(a, b)| a.text == b.text).count()]
    })
}

/// Returns the empty decoration, then the `candidates` that share the most keys with
/// `opposite_rig_candidates`.
fn select_top_decorations(
    candidates: &[(Decoration, String)],
    opposite_rig_candidates: &[(Decoration, String)],
) -> Vec<Decoration> {
    let opposite_rig_keys: HashSet<&String> =
        opposite_rig_candidates.iter().map(|(_, key)| key).collect();
    let shared_candidates: HashSet<_> =
        candidates.iter().filter(|(_, key)| opposite_rig_keys.contains(key)).collect();
    let mut key_counts: HashMap<&Decoration, usize> = HashMap::default();
    for (decoration, _) in shared_candidates {
        *key_counts.entry(decoration).or_default() += 1;
    }
    key_counts.remove(&Decoration::default());
    let mut ranked_decorations =
        Vec::from_iter(key_counts.into_iter().filter(|&(_, key_count)| key_count > 1));
    ranked_decorations.sort_by_key(|&(decoration, key_count)| (Reverse(key_count), decoration));
    let best_decorations = ranked_decorations
        .into_iter()
        .take(MAX_DECORATION_COUNT)
        .map(|(decoration, _)| decoration.clone());
    [Decoration::default()].into_iter().chain(best_decorations).collect()
}

/// For each key, whether its name has all of `decoration`; `None` if several names have that key.
fn index_keys(
    tokenized_names: &[Vec<Token>],
    decoration: &Decoration,
) -> HashMap<String, Option<bool>> {
    let mut is_decorated_by_key = HashMap::default();
    for (tokens, is_decorated) in tokenized_names.iter().map(|name| decoration.strip_from(name)) {
        is_decorated_by_key
            .entry(build_key(&tokens))
            .and_modify(|entry| *entry = None)
            .or_insert(Some(is_decorated));
    }
    is_decorated_by_key
}
