//! Detects the outfit prefix of mesh labels such as `Punk_Head` and `Punk_Legs`.

use std::collections::BTreeMap;

use foldhash::HashSet;

const SEPARATORS: [char; 2] = ['_', ' '];

/// For each first word that several of a file's skinned meshes share, their prefix and its variant.
pub struct OutfitPrefixes<'a>(BTreeMap<&'a str, (&'a str, &'a str)>);

/// Labels that have the same first word.
struct LabelGroup<'a> {
    first_word: &'a str,
    prefix: &'a str,
    labels: Vec<&'a str>,
}

impl<'a> OutfitPrefixes<'a> {
    /// `stem` is the file's stem, which is the variant if the file has only one outfit.
    pub fn new(labels: impl Iterator<Item = &'a str>, stem: &'a str) -> Self {
        let mut labels_by_word: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for label in labels {
            if let Some((first_word, _)) = label.split_once(SEPARATORS) {
                labels_by_word.entry(first_word).or_default().push(label);
            }
        }
        labels_by_word.retain(|_, labels| labels.iter().any(|label| *label != labels[0]));
        let groups = Vec::from_iter(labels_by_word.into_iter().map(|(first_word, labels)| {
            LabelGroup { first_word, prefix: find_common_prefix(&labels, stem), labels }
        }));
        let get_rank =
            |group: &&LabelGroup| (ends_with_stem(group.prefix, stem), group.labels.len());
        let Some(main_group) = groups.iter().rev().max_by_key(get_rank) else {
            return Self(BTreeMap::new());
        };

        // Another group is an outfit only if it shares a slot with the main one, which `Eye_L` and
        // `Eye_R` do not.
        let main_slots: HashSet<&str> = main_group.list_slots().collect();
        let outfit_groups =
            groups.iter().filter(|group| group.list_slots().any(|slot| main_slots.contains(slot)));
        let mut prefixes_by_word = BTreeMap::from_iter(outfit_groups.map(|group| {
            (group.first_word, (group.prefix, group.prefix.trim_end_matches(SEPARATORS)))
        }));
        if prefixes_by_word.len() == 1 {
            prefixes_by_word.insert(main_group.first_word, (main_group.prefix, stem));
        }
        Self(prefixes_by_word)
    }

    /// The slot and the variant of `label`.
    pub fn split_label(&self, label: &'a str) -> Option<(&'a str, &'a str)> {
        let &(prefix, variant) = self.0.get(label.split_once(SEPARATORS)?.0)?;
        Some((label.strip_prefix(prefix).filter(|slot| !slot.is_empty())?, variant))
    }
}

impl LabelGroup<'_> {
    fn list_slots(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().map(|label| &label[self.prefix.len()..])
    }
}

/// The whole words that all of `labels` start with. The prefix ends at `stem` if it contains that.
fn find_common_prefix<'a>(labels: &[&'a str], stem: &str) -> &'a str {
    let prefixes = labels[0].match_indices(SEPARATORS).map(|(index, _)| &labels[0][..=index]);
    let mut prefixes =
        prefixes.take_while(|prefix| labels.iter().all(|label| label.starts_with(prefix)));
    let longest_prefix = prefixes.clone().last().unwrap_or_default();
    prefixes.find(|prefix| ends_with_stem(prefix, stem)).unwrap_or(longest_prefix)
}

fn ends_with_stem(prefix: &str, stem: &str) -> bool {
    prefix.trim_end_matches(SEPARATORS).to_lowercase().ends_with(&stem.to_lowercase())
}
