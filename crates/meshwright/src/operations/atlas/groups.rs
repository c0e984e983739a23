//! Groups materials into atlases that are not much larger than their source images.
//!
//! A single layout repeats an image for each tint, and has a tile for every material in every slot.
//! If that exceeds the texel limit, tints move into vertex colours, then some slots get a second
//! layout, and finally the materials are split between several atlases.

use std::collections::BTreeSet;
use std::ops::Range;

use super::slots::SlotSet;
use super::tile::TileContent;
use super::{AtlasCache, AtlasMaterial, AtlasOptions};
use crate::model::{Material, Metadata, TextureSlot};

/// The atlases of one render state have at most this percentage of the source texels, plus padding.
const MAX_TEXEL_PERCENT: u64 = 150;
/// The padding allowed per render state, and per material.
const STATE_PADDING_TEXELS: u64 = 1 << 17;
const MATERIAL_PADDING_TEXELS: u64 = 1 << 12;

/// Materials that are replaced by one material.
pub struct MaterialGroup {
    /// Indices into the list that was planned.
    pub members: Range<usize>,
    /// Whether the base colour factors of textured materials move into vertex colours.
    pub has_vertex_tints: bool,
    /// The slots of each UV set; empty if the materials need no atlas.
    pub slot_sets: Vec<SlotSet>,
    texel_count: u64,
}

pub struct GroupPlanner<'a> {
    pub materials: &'a [Material],
    pub cache: &'a AtlasCache,
    pub options: &'a AtlasOptions,
}

impl GroupPlanner<'_> {
    /// Divides `members` into as few groups as the limit allows. It may reorder them.
    pub fn plan_groups(&self, members: &mut [AtlasMaterial]) -> Vec<MaterialGroup> {
        if let Some(group) = self.plan_group(members, 0..members.len(), STATE_PADDING_TEXELS) {
            return vec![group];
        }
        members.sort_by_cached_key(|member| {
            (self.compute_slot_ratios(member), member.content.clone())
        });
        let mut groups = Vec::new();
        self.split_group(members, 0..members.len(), STATE_PADDING_TEXELS, &mut groups);

        // Several groups may each contain a copy of one image, so check the total.
        let members_without_atlas = groups.iter().filter(|group| group.slot_sets.is_empty());
        let members_without_atlas =
            members_without_atlas.flat_map(|group| &members[group.members.clone()]);
        let texel_count = groups.iter().map(|group| group.texel_count).sum::<u64>()
            + self.count_source_texels(members_without_atlas);
        if texel_count <= self.compute_texel_limit(members, STATE_PADDING_TEXELS) {
            return groups;
        }
        let mut end_index = 0;
        let equivalent_runs = members.chunk_by(|a, b| self.are_equivalent(a, b, false));
        let groups = equivalent_runs.map(|run| {
            end_index += run.len();
            MaterialGroup {
                members: end_index - run.len()..end_index,
                has_vertex_tints: false,
                slot_sets: Vec::new(),
                texel_count: 0,
            }
        });
        groups.collect()
    }

    /// Plans the two halves of `member_range`, split where the slot ratios change if they do.
    fn split_group(
        &self,
        members: &[AtlasMaterial],
        member_range: Range<usize>,
        padding_texels: u64,
        groups: &mut Vec<MaterialGroup>,
    ) {
        let slot_ratios: Vec<_> = members[member_range.clone()]
            .iter()
            .map(|member| self.compute_slot_ratios(member))
            .collect();
        let boundary_indices =
            (1..slot_ratios.len()).filter(|&index| slot_ratios[index - 1] != slot_ratios[index]);
        let middle_index = slot_ratios.len() / 2;
        let split_index = member_range.start
            + boundary_indices
                .min_by_key(|index| index.abs_diff(middle_index))
                .unwrap_or(middle_index);
        for half_range in [member_range.start..split_index, split_index..member_range.end] {
            match self.plan_group(members, half_range.clone(), padding_texels / 2) {
                Some(group) => groups.push(group),
                None => self.split_group(members, half_range, padding_texels / 2, groups),
            }
        }
    }

    /// Returns the most portable plan for `member_range` within the limit. It never fails for one
    /// member.
    fn plan_group(
        &self,
        members: &[AtlasMaterial],
        member_range: Range<usize>,
        padding_texels: u64,
    ) -> Option<MaterialGroup> {
        let members = &members[member_range.clone()];
        let are_all_equivalent = |has_vertex_tints| {
            members[1..]
                .iter()
                .all(|member| self.are_equivalent(&members[0], member, has_vertex_tints))
        };
        let create_group = |has_vertex_tints: bool, slot_sets: Vec<SlotSet>| {
            let layouts = slot_sets.iter().map(|&slots| {
                self.cache.plan_layout(
                    &list_tile_contents(members, slots, has_vertex_tints),
                    self.options.max_size,
                )
            });
            let texel_count = layouts.map(|layout| layout.count_texels()).sum();
            MaterialGroup {
                members: member_range.clone(),
                has_vertex_tints,
                slot_sets,
                texel_count,
            }
        };
        if are_all_equivalent(false) {
            return Some(create_group(false, Vec::new()));
        }
        let texel_limit = self.compute_texel_limit(members, padding_texels);
        let plan_one_layout = |has_vertex_tints| match has_vertex_tints && are_all_equivalent(true)
        {
            true => create_group(true, Vec::new()),
            false => create_group(has_vertex_tints, vec![SlotSet::ALL]),
        };
        // glTF clients are required to support only two UV sets.
        let plan_two_layouts = |has_vertex_tints| {
            let groups = SlotSet::list_partitions()
                .map(|slot_sets| create_group(has_vertex_tints, slot_sets.into()));
            groups.min_by_key(|group| group.texel_count)
        };
        let tint_modes = [false, true].into_iter();
        let groups =
            tint_modes.clone().map(plan_one_layout).chain(tint_modes.filter_map(plan_two_layouts));
        let candidate_count = if self.options.keep_attributes { 1 } else { usize::MAX };
        groups.take(candidate_count).find(|group| group.texel_count <= texel_limit)
    }

    /// Whether one material can replace both `a` and `b` without an atlas.
    fn are_equivalent(&self, a: &AtlasMaterial, b: &AtlasMaterial, has_vertex_tints: bool) -> bool {
        let normalize_material = |member: &AtlasMaterial| {
            let mut material = self.materials[member.material_index].clone();
            if has_vertex_tints && material.base_color_texture.is_some() {
                material.base_color[..3].fill(1.0);
            }
            Material {
                name: String::new(),
                double_sided: true,
                metadata: Metadata::default(),
                ..material
            }
        };
        a.content.select_slots(SlotSet::ALL, has_vertex_tints)
            == b.content.select_slots(SlotSet::ALL, has_vertex_tints)
            && normalize_material(a) == normalize_material(b)
    }

    fn compute_texel_limit(&self, members: &[AtlasMaterial], padding_texels: u64) -> u64 {
        self.count_source_texels(members) * MAX_TEXEL_PERCENT / 100
            + padding_texels
            + MATERIAL_PADDING_TEXELS * members.len() as u64
    }

    /// The texels of the distinct images of `members`.
    fn count_source_texels<'a>(&self, members: impl IntoIterator<Item = &'a AtlasMaterial>) -> u64 {
        let layers = members.into_iter().flat_map(|member| &member.content.layers);
        #[expect(
            clippy::mutable_key_type,
            reason = "lazy encoding does not change an image's order"
        )]
        let images: BTreeSet<_> = layers.filter_map(|layer| layer.image.as_ref()).collect();
        let image_sizes = images.into_iter().filter_map(|image| self.cache.measure_image(image));
        image_sizes.map(|size| size.as_u64vec2().element_product()).sum()
    }

    /// Returns, for each slot, log2 of the member's largest texel count over that slot's texel
    /// count. Materials with equal ratios share a layout without unused texels.
    fn compute_slot_ratios(&self, member: &AtlasMaterial) -> [Option<u32>; TextureSlot::ALL.len()] {
        let texel_counts = self
            .cache
            .measure_layers(&member.content)
            .map(|size| size.as_u64vec2().element_product());
        let max_texel_count = texel_counts.into_iter().max().unwrap_or(0);
        texel_counts
            .map(|slot_texel_count| Some(max_texel_count.checked_div(slot_texel_count)?.ilog2()))
    }
}

/// The distinct tiles that `members` need for `slots`, in ascending order.
pub fn list_tile_contents(
    members: &[AtlasMaterial],
    slots: SlotSet,
    has_vertex_tints: bool,
) -> Vec<TileContent> {
    let mut tile_contents: Vec<TileContent> =
        members.iter().map(|member| member.content.select_slots(slots, has_vertex_tints)).collect();
    tile_contents.sort();
    tile_contents.dedup();
    tile_contents
}
