//! Detects levels of detail by name: `Jacket_LOD1`, `LOD1_Jacket`, or any mesh below `LOD1`.

use foldhash::{HashMap, HashSet};

use super::source::Source;

/// The level of detail of one mesh node.
pub struct Level {
    pub number: u32,
    /// Whether the same object has a level with a lower number.
    pub is_reduced: bool,
    /// The node's label without its level.
    pub base_label: String,
}

/// The level of each mesh node that has one, by source and node.
pub type Levels = HashMap<(usize, usize), Level>;

/// A key that is equal for all levels of one object.
#[derive(Clone, PartialEq, Eq, Hash)]
enum ObjectKey {
    /// A lower-case base label, and its source. A `slot-variant` label is unique in all sources.
    Label(String, Option<usize>),
    /// The source, the parent and the base name of the group nodes that hold the levels.
    Group(usize, Option<usize>, String),
}

/// A name without its level of detail.
struct LevelName {
    number: u32,
    base_label: String,
    /// `base_label` without a sequence number after the level, which differs between the levels of an object.
    object_name: String,
}

pub fn find_levels(sources: &[Source]) -> Levels {
    let build_label_key = |label: &str, source: usize| {
        ObjectKey::Label(label.to_lowercase(), Some(source).filter(|_| !label.contains('-')))
    };
    let iter_part_sources = || sources.iter().enumerate().filter(|(_, source)| source.has_parts);
    let mut level_nodes = Vec::new();
    for (source_index, source) in iter_part_sources() {
        let mut group_levels: Vec<Option<(u32, ObjectKey)>> = Vec::new();
        for (node_index, node) in source.model.nodes.iter().enumerate() {
            let parent_level = node.parent.and_then(|parent| group_levels[parent].clone());
            if node.mesh.is_none() {
                let group_level = split_level(&node.name).map(|level_name| {
                    (
                        level_name.number,
                        ObjectKey::Group(source_index, node.parent, level_name.object_name),
                    )
                });
                group_levels.push(group_level.or(parent_level));
                continue;
            }
            let label = source.get_label(node_index);
            match (split_level(label), parent_level.clone()) {
                (Some(level_name), _) => level_nodes.push((
                    (source_index, node_index),
                    build_label_key(&level_name.object_name, source_index),
                    level_name,
                )),
                (None, Some((number, object_key))) => {
                    let (base_label, object_name) = (label.to_owned(), label.to_owned());
                    level_nodes.push((
                        (source_index, node_index),
                        object_key,
                        LevelName { number, base_label, object_name },
                    ))
                }
                (None, None) => {}
            }
            group_levels.push(parent_level);
        }
    }

    // `None` means that a mesh has the object's name without a level, and is the most detailed.
    let mut lowest_numbers: HashMap<ObjectKey, Option<u32>> = HashMap::default();
    let mut base_labels: HashMap<(&ObjectKey, u32), HashSet<&str>> = HashMap::default();
    let mut numbered_objects = HashSet::default();
    for (_, object_key, level_name) in &level_nodes {
        let lowest_number =
            lowest_numbers.entry(object_key.clone()).or_insert(Some(level_name.number));
        *lowest_number = Some(level_name.number).min(*lowest_number);
        base_labels
            .entry((object_key, level_name.number))
            .or_default()
            .insert(&level_name.base_label);
        numbered_objects
            .extend((level_name.base_label != level_name.object_name).then_some(object_key));
    }
    for (source_index, source) in iter_part_sources().filter(|_| !level_nodes.is_empty()) {
        for label in source.list_mesh_nodes().map(|node| source.get_label(node)) {
            // `Jacket_20` is the most detailed level of `Jacket_LOD1_21`, unless there is a level 0.
            let unnumbered_key = build_label_key(strip_sequence_number(label), source_index);
            if numbered_objects.contains(&unnumbered_key)
                && lowest_numbers[&unnumbered_key] > Some(0)
            {
                lowest_numbers.insert(unnumbered_key, None);
            }
            lowest_numbers
                .entry(build_label_key(label, source_index))
                .and_modify(|number| *number = None);
        }
    }
    let levels = level_nodes.iter().map(|(node_key @ (source, _), object_key, level_name)| {
        // Numbers that distinguish the meshes of one level are part of their names.
        let is_unique = base_labels[&(object_key, level_name.number)].len() == 1;
        let base_name = if is_unique { &level_name.object_name } else { &level_name.base_label };
        let base_label =
            if base_name.is_empty() { sources[*source].get_stem() } else { base_name }.to_owned();
        let is_reduced = Some(level_name.number) > lowest_numbers[object_key];
        (*node_key, Level { number: level_name.number, is_reduced, base_label })
    });
    levels.collect()
}

/// `name` without a final number after a separator, as in Sketchfab's `Jacket_20`.
fn strip_sequence_number(name: &str) -> &str {
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    stem.strip_suffix(['_', ' ', '.']).filter(|_| stem.len() < name.len()).unwrap_or(name)
}

/// Removes the last `LOD<number>` of `name`, and the separator before that.
fn split_level(name: &str) -> Option<LevelName> {
    const SEPARATORS: [char; 4] = ['_', ' ', '.', '-'];
    let windows = name.as_bytes().windows(3).enumerate().rev();
    let mut marker_windows = windows.filter(|(_, window)| window.eq_ignore_ascii_case(b"lod"));
    marker_windows.find_map(|(marker_offset, _)| {
        let (preceding_text, following_text) = (&name[..marker_offset], &name[marker_offset + 3..]);
        // `JacketLOD1` has a level, and `Clod1` has none.
        let is_word_start = !preceding_text.ends_with(char::is_alphabetic)
            || name[marker_offset..].starts_with('L')
                && preceding_text.ends_with(char::is_lowercase);
        // Maya names the mesh of `Jacket_LOD1` `Jacket_LODShape1` or `Jacket_LOD1Shape`.
        let (infix, following_text) = following_text
            .strip_prefix("Shape")
            .map_or(("", following_text), |suffix| ("Shape", suffix));
        let digits = following_text.strip_prefix(SEPARATORS).unwrap_or(following_text);
        let suffix = digits.trim_start_matches(|character: char| character.is_ascii_digit());
        let number = digits[..digits.len() - suffix.len()].parse().ok()?;
        let is_word_end = !suffix.starts_with(char::is_lowercase);
        if !is_word_start || !is_word_end {
            return None;
        }
        // Blender numbers a repeated name as `.001`, which differs between the levels of one object.
        let is_copy_number =
            suffix.strip_prefix('.').is_some_and(|digits| digits.parse::<u32>().is_ok());
        let suffix = if is_copy_number { "" } else { suffix };
        let [base_label, object_name] = [suffix, strip_sequence_number(suffix)].map(|suffix| {
            match preceding_text.trim_end_matches(SEPARATORS) {
                "" => suffix.trim_start_matches(SEPARATORS).to_owned(),
                preceding_text => format!("{preceding_text}{infix}{suffix}"),
            }
        });
        Some(LevelName { number, base_label, object_name })
    })
}
