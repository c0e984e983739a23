//! Derives the slot and variant of each mesh that the manifest does not list.

use std::sync::Arc;

use foldhash::HashSet;
use serde::Serialize;

use super::levels::Levels;
use super::outfit_prefixes::OutfitPrefixes;
use super::pattern::Pattern;
use super::source::Source;
use crate::animation::Skeleton;
use crate::error::DressError;

/// The rule that determined a part's slot and variant. The first that applies is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Naming {
    /// The manifest lists the part.
    Manifest,
    /// The name of its node or file matches a pattern.
    Pattern,
    /// Its node is named `slot-variant`.
    Hyphen,
    /// Its node shares a prefix with other nodes of its file, as in `Punk_Head`.
    Prefix,
    /// No other rule applies, so its node's name is the slot and its file's stem is the variant.
    Alone,
    /// It is a rigid mesh parented to a bone, and so a variant of the slot `@bone`.
    Socket,
    /// It is a reduced level of detail of another part, and is worn only when it is named.
    LevelOfDetail,
}

/// The slot and variant of one mesh node.
pub struct PartName {
    pub node: usize,
    pub slot: String,
    pub variant: String,
    pub naming: Naming,
}

pub struct NamingRules<'a> {
    pub node_pattern: Option<Pattern>,
    pub file_pattern: Option<Pattern>,
    pub skeleton: &'a Arc<Skeleton>,
}

impl NamingRules<'_> {
    /// The name of each of `nodes`, and its name with its level of detail if that differs. The most
    /// detailed level is named without its level suffix, and a reduced level keeps it.
    pub fn name_nodes(
        &self,
        source_index: usize,
        source: &Source,
        nodes: &[usize],
        levels: &Levels,
    ) -> Result<Vec<(PartName, Option<PartName>)>, DressError> {
        let get_level = |node: usize| levels.get(&(source_index, node));
        let unstripped_names = self.name_by_label(source, nodes, |node| source.get_label(node))?;
        if !nodes.iter().any(|&node| get_level(node).is_some()) {
            return Ok(unstripped_names.into_iter().map(|name| (name, None)).collect());
        }
        let is_reduced = |node: usize| get_level(node).is_some_and(|level| level.is_reduced);
        let (reduced_names, full_detail_names): (Vec<PartName>, Vec<PartName>) =
            unstripped_names.into_iter().partition(|name| is_reduced(name.node));
        let full_detail_nodes = Vec::from_iter(full_detail_names.iter().map(|name| name.node));
        let stripped_names = self.name_by_label(source, &full_detail_nodes, |node| {
            get_level(node).map_or(source.get_label(node), |level| &level.base_label)
        })?;

        let build_key =
            |name: &PartName| [&name.slot, &name.variant].map(|text| text.to_lowercase());
        let name_pairs = stripped_names.into_iter().zip(full_detail_names).map(
            |(stripped_name, unstripped_name)| {
                // A pattern may contain the level, and in `Jacket-LOD0` the level is the variant.
                let needs_level =
                    matches!(unstripped_name.naming, Naming::Pattern | Naming::Hyphen)
                        && stripped_name.naming > unstripped_name.naming;
                match needs_level || build_key(&stripped_name) == build_key(&unstripped_name) {
                    true => (unstripped_name, None),
                    false => (stripped_name, Some(unstripped_name)),
                }
            },
        );
        let mut name_pairs = Vec::from_iter(name_pairs);
        let used_keys: HashSet<_> = name_pairs.iter().map(|(name, _)| build_key(name)).collect();
        for mut name in reduced_names {
            if let Some(level) =
                get_level(name.node).filter(|_| used_keys.contains(&build_key(&name)))
            {
                name.variant = format!("{}_LOD{}", name.variant, level.number);
            }
            name_pairs.push((PartName { naming: Naming::LevelOfDetail, ..name }, None));
        }
        Ok(name_pairs)
    }

    /// Names each of `nodes` by the label that `get_label` returns for it.
    fn name_by_label<'a>(
        &self,
        source: &'a Source,
        nodes: &[usize],
        get_label: impl Fn(usize) -> &'a str,
    ) -> Result<Vec<PartName>, DressError> {
        let stem = source.get_stem();
        let file_match = self.file_pattern.as_ref().and_then(|pattern| pattern.match_name(stem));
        let parse_explicit_name = |node: usize| {
            let label = get_label(node);
            let node_match =
                self.node_pattern.as_ref().and_then(|pattern| pattern.match_name(label));
            if let Some((slot, variant)) = node_match.or(file_match) {
                return Some((slot, variant.unwrap_or(stem), Naming::Pattern));
            }
            let (slot, variant) = label.split_once('-')?;
            let (slot, variant) = (slot.trim(), variant.trim());
            (!slot.is_empty() && !variant.is_empty()).then_some((slot, variant, Naming::Hyphen))
        };
        let is_skinned = |node: usize| source.model.nodes[node].skin.is_some();
        let unnamed_nodes =
            nodes.iter().filter(|&&node| is_skinned(node) && parse_explicit_name(node).is_none());
        let prefixes = OutfitPrefixes::new(unnamed_nodes.map(|&node| get_label(node)), stem);
        let socket_bones = match nodes.iter().all(|&node| is_skinned(node)) {
            true => Vec::new(),
            false => self.list_socket_bones(source)?,
        };
        // The rigid children of a node such as `wheel-sport` belong to that part.
        let find_group_node = |node: usize| {
            let parent = source.model.nodes[source.model.part_of(node)].parent;
            parent
                .filter(|&parent| !is_skinned(node) && !source.model.nodes[parent].name.is_empty())
        };

        let part_names = nodes.iter().map(|&node| {
            let label = get_label(node);
            let parent = source.model.nodes[node].parent.filter(|_| !is_skinned(node));
            let socket_bone = parent.and_then(|parent| socket_bones[source.bone_by_node[parent]?]);
            let socket_slot = socket_bone.map(|bone| format!("@{bone}"));
            let (slot, variant, naming) = parse_explicit_name(node)
                .or_else(|| {
                    prefixes
                        .split_label(label)
                        .map(|(slot, variant)| (slot, variant, Naming::Prefix))
                })
                .or_else(|| Some((socket_slot.as_deref()?, label, Naming::Socket)))
                .or_else(|| parse_explicit_name(find_group_node(node)?))
                .unwrap_or((label, stem, Naming::Alone));
            PartName { node, slot: slot.to_owned(), variant: variant.to_owned(), naming }
        });
        Ok(part_names.collect())
    }

    /// For each bone of `source`, the name of the nearest joint at or above it. A matched joint has
    /// the skeleton's name, so that files with different bone prefixes share their sockets.
    fn list_socket_bones<'a>(
        &'a self,
        source: &'a Source,
    ) -> Result<Vec<Option<&'a str>>, DressError> {
        let fit = source.get_fit(None, self.skeleton)?;
        let joints: HashSet<usize> =
            source.skins.iter().flat_map(|skin| &skin.joints).copied().collect();
        let mut socket_bones: Vec<Option<&str>> = Vec::new();
        for (index, bone) in source.bones.iter().enumerate() {
            let target_bone = fit.get_target_bone(index);
            let is_joint = joints.contains(&index)
                || target_bone.is_some_and(|target| self.skeleton.is_joint(target));
            let name = target_bone.map_or(&bone.name, |target| &self.skeleton.bones()[target].name);
            socket_bones.push(match is_joint {
                true => Some(name),
                false => bone.parent.and_then(|parent| socket_bones[parent]),
            });
        }
        Ok(socket_bones)
    }
}
