//! The morph targets of a wardrobe, and which of their names refer to the same shape.

use foldhash::{HashMap, HashSet};

use super::morph_prefixes::{SplitName, is_facial_feature, list_owner_keys, split_prefix};
use super::source::Source;
use crate::model::Mesh;
use crate::text::names::{NameIndex, quote_name};
use crate::{WarningKind, Warnings};

/// Every morph name of the parts, followed by the short names that no part uses without a prefix.
#[derive(Debug, Default)]
pub struct MorphNames {
    pub index: NameIndex,
    /// For each name with a deformer prefix, the index of the name without it.
    pub short_indices: Vec<Option<usize>>,
    /// For each short name's index, the indices of its prefixed names.
    pub prefixed_indices: Vec<Vec<usize>>,
    /// For each prefixed name that is the same shape as another name, its short name.
    shared_names: HashMap<String, String>,
    /// For each name in any file, a number that is equal for names of the same shape.
    shape_ids: HashMap<String, usize>,
}

impl MorphNames {
    pub fn new(sources: &[Source]) -> Self {
        let mut morph_names = Self::default();
        let short_names = find_short_names(sources);
        // Lower-case short names that differ only in letter case within one mesh.
        let mut case_sensitive_names = HashSet::default();
        let (mut all_names, mut visited_names) = (Vec::new(), HashSet::default());
        let mut part_names = HashSet::default();
        for source in sources {
            for mesh in &source.model.meshes {
                let mut lowercase_names = HashSet::default();
                let names = mesh.morphs.iter().map(|morph| morph.name.as_str());
                for name in names.filter(|name| !name.is_empty()) {
                    if source.has_parts && part_names.insert(name) {
                        morph_names.index.add_name(name);
                    }
                    all_names.extend(visited_names.insert(name).then_some(name));
                    let lowercase_name = short_names.get(name).unwrap_or(&name).to_lowercase();
                    case_sensitive_names.extend(lowercase_names.replace(lowercase_name));
                }
            }
        }

        let mut id_and_count_by_shape: HashMap<String, (usize, usize)> = HashMap::default();
        let get_shape_key = |name: &str| {
            let short_name = short_names.get(name).copied().unwrap_or(name);
            let lowercase_name = short_name.to_lowercase();
            if case_sensitive_names.contains(&lowercase_name) {
                short_name.to_owned()
            } else {
                lowercase_name
            }
        };
        for &name in &all_names {
            let next_id = id_and_count_by_shape.len();
            let (shape_id, part_name_count) =
                id_and_count_by_shape.entry(get_shape_key(name)).or_insert((next_id, 0));
            *part_name_count += usize::from(part_names.contains(name));
            morph_names.shape_ids.insert(name.to_owned(), *shape_id);
        }
        for name in morph_names.index.names().to_vec() {
            let short_index =
                short_names.get(&*name).map(|short_name| morph_names.index.intern(short_name));
            morph_names.short_indices.push(short_index);
            if let Some(index) =
                short_index.filter(|_| id_and_count_by_shape[&get_shape_key(&name)].1 > 1)
            {
                morph_names.shared_names.insert(name, morph_names.index.names()[index].clone());
            }
        }
        morph_names.short_indices.resize(morph_names.index.names().len(), None);
        morph_names.prefixed_indices = vec![Vec::new(); morph_names.short_indices.len()];
        for (index, short_index) in morph_names.short_indices.iter().enumerate() {
            if let Some(short_index) = *short_index {
                morph_names.prefixed_indices[short_index].push(index);
            }
        }
        morph_names
    }

    pub fn get_shape_id(&self, name: &str) -> Option<usize> {
        self.shape_ids.get(name).copied()
    }

    /// The short form of `name`, if another part has the same shape under another name.
    pub fn get_shared_name(&self, name: &str) -> Option<&String> {
        self.shared_names.get(name)
    }

    /// Adds one counted warning for the names that have a [shared name](Self::get_shared_name).
    pub fn report_renames(&self, warnings: &mut Warnings) {
        if let Some((name, shared_name)) = self.shared_names.iter().min() {
            let message = format!(
                "a morph that several parts share is saved without its prefix, such as {} as {}",
                quote_name(name),
                quote_name(shared_name),
            );
            let rename_count = self.shared_names.len() as u64;
            warnings.add_counted(WarningKind::Substituted, &message, rename_count, None);
        }
    }
}

/// For each morph name in `sources` that has a deformer's or its mesh's prefix, the name without it.
fn find_short_names(sources: &[Source]) -> HashMap<&str, &str> {
    let split_names_by_mesh = Vec::from_iter(sources.iter().flat_map(split_morph_names));
    let split_names = split_names_by_mesh.iter().flat_map(|(_, split_names)| split_names);
    let shape_names =
        split_names.filter(|split_name| split_name.is_recognized || split_name.prefix.is_empty());
    let shape_names: HashSet<String> =
        shape_names.map(|split_name| split_name.short_name.to_lowercase()).collect();

    let (mut short_names, mut ambiguous_names) = (HashMap::default(), Vec::new());
    for (mesh, split_names) in &split_names_by_mesh {
        // A deformer prefixes all morphs of its mesh. On a single morph, a lower-case word,
        // as in `hood.open`, is more likely part of the name than a deformer's identifier.
        let prefix = split_names[0].prefix;
        let recognized_shapes = split_names
            .iter()
            .filter(|split_name| shape_names.contains(&split_name.short_name.to_lowercase()));
        let is_lowercase_word = prefix.chars().all(|letter| letter.is_lowercase() || letter == '.');
        let has_deformer = (split_names.len() > 1 || !is_lowercase_word)
            && split_names.iter().all(|split_name| split_name.prefix == prefix)
            && recognized_shapes.count() > usize::from(is_facial_feature(prefix));
        let mut name_counts: HashMap<&str, usize> = HashMap::default();
        split_names
            .iter()
            .for_each(|split_name| *name_counts.entry(split_name.short_name).or_default() += 1);
        for (morph, split_name) in mesh.morphs.iter().zip(split_names) {
            if name_counts[split_name.short_name] > 1 {
                ambiguous_names.push(morph.name.as_str());
            } else if !split_name.prefix.is_empty() && (split_name.is_recognized || has_deformer) {
                short_names.insert(morph.name.as_str(), split_name.short_name);
            }
        }
    }
    for name in ambiguous_names {
        short_names.remove(name);
    }
    short_names
}

/// Each mesh of `source` that has morphs, with their split names.
fn split_morph_names(source: &Source) -> Vec<(&Mesh, Vec<SplitName<'_>>)> {
    let meshes = &source.model.meshes;
    let mut owner_keys = vec![HashSet::default(); meshes.len()];
    for (index, node) in source.model.nodes.iter().enumerate() {
        if let Some(mesh) = node.mesh.filter(|&mesh| !meshes[mesh].morphs.is_empty()) {
            owner_keys[mesh].extend(list_owner_keys(source.get_label(index)));
        }
    }
    let morphed_meshes = meshes.iter().zip(owner_keys).filter(|(mesh, _)| !mesh.morphs.is_empty());
    let split_names_by_mesh = morphed_meshes.map(|(mesh, mut mesh_owner_keys)| {
        mesh_owner_keys.extend(list_owner_keys(&mesh.name));
        (
            mesh,
            mesh.morphs.iter().map(|morph| split_prefix(&morph.name, &mesh_owner_keys)).collect(),
        )
    });
    split_names_by_mesh.collect()
}
