//! The prefixes that exporters add to the names of morph targets.
//!
//! Maya names a blend shape channel `deformer.shape`, and each mesh has a deformer of its own.

use foldhash::HashSet;

use crate::text::names::build_bone_key;

/// Separators past this count are not searched, which bounds the work for each name.
const MAX_SEGMENT_COUNT: usize = 8;

/// A morph's name, split after a possible prefix.
pub struct SplitName<'a> {
    /// Empty if the name has none.
    pub prefix: &'a str,
    pub short_name: &'a str,
    /// Whether the prefix names a deformer or the mesh. Any other may be part of the shape's name.
    pub is_recognized: bool,
}

/// The keys by which a prefix may refer to the mesh or node `name`, such as `coat` for `coat-001`.
pub fn list_owner_keys(name: &str) -> [String; 2] {
    [name, name.split(['-', '.']).next().unwrap_or(name)].map(build_owner_key)
}

fn build_owner_key(name: &str) -> String {
    let key = build_bone_key(name);
    let key = key.trim_end_matches(|character: char| character.is_ascii_digit());
    let stem = ["lod", "geo", "mesh"].iter().find_map(|suffix| key.strip_suffix(suffix));
    stem.filter(|stem| !stem.is_empty()).unwrap_or(key).to_owned()
}

/// Splits `name` after its last segment that names a deformer or has one of `owner_keys`, or else
/// before its last segment. A side or a number, as in `smile.L` and `Key.001`, is not a segment.
pub fn split_prefix<'a>(name: &'a str, owner_keys: &HashSet<String>) -> SplitName<'a> {
    let is_number = |segment: &str| segment.bytes().all(|byte| byte.is_ascii_digit());
    let is_qualifier = |segment: &str| {
        is_number(segment)
            || ["l", "r", "left", "right"].iter().any(|side| segment.eq_ignore_ascii_case(side))
    };
    let mut stem = name;
    while let Some((preceding_text, _)) =
        stem.rsplit_once('.').filter(|(_, last_segment)| is_qualifier(last_segment))
    {
        stem = preceding_text;
    }
    let is_owner = |segment: &str| {
        let key = build_owner_key(segment);
        !key.is_empty() && owner_keys.contains(&key) && !is_facial_feature(&key)
    };

    // The byte offsets of the end of the recognized prefix and of the start of the next segment.
    let (mut recognized_prefix_end, mut segment_start) = (0, 0);
    for _ in 0..MAX_SEGMENT_COUNT {
        let remainder = &stem[segment_start..];
        let separators =
            [remainder.find(['.', ':', '|']).zip(Some(1)), remainder.find("__").zip(Some(2))];
        let Some((segment_length, separator_length)) = separators.into_iter().flatten().min()
        else {
            break;
        };
        let (segment, segment_end) =
            (&remainder[..segment_length], segment_start + segment_length + separator_length);
        if segment.is_empty() || segment_end == stem.len() {
            break;
        }
        let is_deformer_number =
            segment_start > 0 && segment_start == recognized_prefix_end && is_number(segment);
        if is_deformer_number || is_deformer_name(segment) || is_owner(segment) {
            recognized_prefix_end = segment_end;
        }
        segment_start = segment_end;
    }
    // Tools that disallow a dot in a name write `coat_BS_heavy`. `eye_shape_round` has no prefix.
    let (mut segment_end, mut follows_deformer) = (recognized_prefix_end, false);
    for segment in stem[recognized_prefix_end..].split('_').take(MAX_SEGMENT_COUNT) {
        segment_end += segment.len() + 1;
        if segment_end >= stem.len() {
            break;
        }
        follows_deformer = is_deformer_type(segment)
            || follows_deformer && (is_number(segment) || is_owner(segment));
        if follows_deformer {
            recognized_prefix_end = segment_end;
        }
    }
    let is_recognized = recognized_prefix_end > 0;
    let (prefix, short_name) =
        name.split_at(if is_recognized { recognized_prefix_end } else { segment_start });
    SplitName { prefix, short_name, is_recognized }
}

/// Whether `prefix` is a feature of the face. `eye.close` is not `close`, even on a mesh called `eye`.
pub fn is_facial_feature(prefix: &str) -> bool {
    const FACIAL_FEATURES: [&str; 11] = [
        "eye", "eyelid", "eyebrow", "brow", "mouth", "lip", "jaw", "tongue", "cheek", "nose", "ear",
    ];
    let key = build_bone_key(prefix);
    FACIAL_FEATURES.contains(&key.strip_suffix('s').unwrap_or(&key))
}

/// Whether `segment` ends in the type of a deformer, such as `blendShape2`, `CoatBS` or `Morpher`.
fn is_deformer_type(segment: &str) -> bool {
    let letters = segment.trim_end_matches(|character: char| character.is_ascii_digit());
    let lowercase_letters = letters.to_ascii_lowercase();
    let stem = letters.strip_suffix("BS").or(letters.strip_suffix("Bs"));
    matches!(&*lowercase_letters, "bs" | "bsh" | "bshp" | "bsn" | "bshape" | "bshapes")
        || ["blendshape", "blendshapes", "morpher"]
            .iter()
            .any(|word| lowercase_letters.ends_with(word))
        || stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
}

/// Whether `segment` has a word that tools and riggers use in the names of deformers.
fn is_deformer_name(segment: &str) -> bool {
    const DEFORMER_WORDS: [&str; 9] =
        ["shape", "shp", "blend", "morph", "morpher", "deform", "deformer", "target", "corrective"];
    let lowercase_segment = segment.to_ascii_lowercase();
    // A word ends where no lower-case letter follows, so `blender` and `shapewear` have none.
    let has_word = |word: &str| {
        lowercase_segment.match_indices(word).any(|(word_offset, _)| {
            let remainder = &segment[word_offset + word.len()..];
            !remainder.strip_prefix('s').unwrap_or(remainder).starts_with(char::is_lowercase)
        })
    };
    DEFORMER_WORDS.into_iter().chain(["shapekey", "blendshape"]).any(has_word)
        || segment.split(|character: char| !character.is_alphanumeric()).any(is_deformer_type)
        || ["BS", "bs"].iter().any(|abbreviation| {
            let mut remainder = segment.strip_prefix(abbreviation).unwrap_or_default().chars();
            remainder.next().is_some_and(char::is_uppercase)
        })
}

/// Whether `name` is a default of some tool, such as `Key 1`, which unrelated meshes share.
pub fn is_default_name(name: &str) -> bool {
    let short_name = split_prefix(name, &HashSet::default()).short_name;
    let letters = short_name.chars().filter(|character| character.is_alphabetic());
    let letters = String::from_iter(letters).to_lowercase();
    matches!(
        &*letters,
        "" | "key" | "shapekey" | "shape" | "morph" | "target" | "morphtarget" | "blendshape"
    )
}
