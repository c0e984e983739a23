//! Text that most bone names of a rig start or end with, with or without a separator.

use foldhash::HashMap;

use super::tokens::has_side;
use crate::animation::Skeleton;
use crate::animation::skeleton::Role;
use crate::text::names::strip_namespace;

/// The number of characters that are compared at each end of a name.
const MAX_AFFIX_LENGTH: usize = 64;

/// A prefix and a suffix. Either may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Affixes {
    prefix: String,
    suffix: String,
}

impl Affixes {
    /// `name` without its namespace and these affixes.
    pub fn strip_from<'a>(&self, name: &'a str) -> &'a str {
        let name = strip_namespace(name);
        let name = name
            .strip_prefix(&self.prefix)
            .filter(|remainder| !remainder.is_empty())
            .unwrap_or(name);
        name.strip_suffix(&self.suffix).filter(|remainder| !remainder.is_empty()).unwrap_or(name)
    }

    pub fn has_side(&self) -> bool {
        has_side(&self.prefix) || has_side(&self.suffix)
    }
}

/// No affixes, then each combination of the common prefix and suffix of the bones of `rig`.
pub fn list_affixes(rig: &Skeleton) -> Vec<Affixes> {
    let bones = rig.list_non_graft_bones().filter(|&bone| rig.roles[bone] != Role::Container);
    let names = Vec::from_iter(bones.map(|bone| strip_namespace(&rig.bones()[bone].name)));
    let prefix = find_common_start(names.iter().map(|name| name.chars()).collect());
    let suffix = find_common_start(names.iter().map(|name| name.chars().rev()).collect());
    let suffix = String::from_iter(suffix.chars().rev());
    // `Bone` without a separator is part of a name, as in `TailBone`.
    let suffix = if suffix.eq_ignore_ascii_case("bone") { String::new() } else { suffix };
    let mut affix_candidates = Vec::new();
    for prefix in ["", &prefix] {
        for suffix in ["", &suffix] {
            let affixes = Affixes { prefix: prefix.into(), suffix: suffix.into() };
            if !affix_candidates.contains(&affixes) {
                affix_candidates.push(affixes);
            }
        }
    }
    affix_candidates
}

/// The characters that three quarters of `names`, and at least two, start with. Empty if none of
/// those is a letter.
fn find_common_start(mut names: Vec<impl Iterator<Item = char>>) -> String {
    let min_name_count = (3 * names.len()).div_ceil(4).max(2);
    let mut common_start = String::new();
    for _ in 0..MAX_AFFIX_LENGTH {
        let characters = Vec::from_iter(names.iter_mut().map(Iterator::next));
        let mut character_counts: HashMap<char, usize> = HashMap::default();
        characters
            .iter()
            .flatten()
            .for_each(|&character| *character_counts.entry(character).or_default() += 1);
        let Some((character, _)) =
            character_counts.into_iter().find(|&(_, name_count)| name_count >= min_name_count)
        else {
            break;
        };
        common_start.push(character);
        let mut characters = characters.into_iter();
        names.retain(|_| characters.next().flatten() == Some(character));
    }
    if common_start.contains(char::is_alphabetic) { common_start } else { String::new() }
}
