//! Derives safe and unique file stems from the names of outfits.

use std::collections::{HashMap, HashSet};

const MAX_STEM_BYTES: usize = 120;

/// Windows reserves these names for devices, with any extension.
const DEVICE_NAMES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// One stem for each of `names`, unique in any letter case. A name without letters or digits
/// becomes `outfit-N`, and a repeated stem gets a numeric suffix.
pub fn create_unique_stems(names: &[&str]) -> Vec<String> {
    let digit_count = names.len().to_string().len();
    let candidate_stems =
        names.iter().zip(1..).map(|(name, ordinal)| match sanitize_file_stem(name) {
            Some(stem) => (stem, true),
            None => (format!("outfit-{ordinal:0digit_count$}"), false),
        });
    let candidate_stems = Vec::from_iter(candidate_stems);

    // Explicit stems are reserved first, so that no generated stem displaces one.
    let mut used_stems = HashSet::new();
    let mut reserved_flags = vec![false; candidate_stems.len()];
    for is_explicit_pass in [true, false] {
        for ((stem, is_explicit), is_reserved) in candidate_stems.iter().zip(&mut reserved_flags) {
            if *is_explicit == is_explicit_pass {
                *is_reserved = used_stems.insert(stem.to_lowercase());
            }
        }
    }
    let mut last_suffix_by_stem: HashMap<String, u32> = HashMap::new();
    let unique_stems =
        candidate_stems.into_iter().zip(reserved_flags).map(|((stem, _), mut is_unique)| {
            let mut unique_stem = stem.clone();
            while !is_unique {
                let suffix = last_suffix_by_stem.entry(stem.to_lowercase()).or_insert(1);
                *suffix += 1;
                unique_stem = format!("{stem}-{suffix}");
                is_unique = used_stems.insert(unique_stem.to_lowercase());
            }
            unique_stem
        });
    unique_stems.collect()
}

/// The words of `name` joined by hyphens, or `None` if it has no words.
fn sanitize_file_stem(name: &str) -> Option<String> {
    // XID_Continue adds underscores, combining accents and vowel signs.
    let is_separator = |character: char| {
        !character.is_alphanumeric() && !unicode_ident::is_xid_continue(character)
    };
    let mut stem =
        Vec::from_iter(name.split(is_separator).filter(|word| !word.is_empty())).join("-");
    stem.truncate(stem.floor_char_boundary(MAX_STEM_BYTES));
    if DEVICE_NAMES.contains(&&*stem.trim_end_matches(char::is_numeric).to_lowercase()) {
        stem.push('_');
    }
    Some(stem).filter(|stem| !stem.is_empty())
}
