//! Describes a wardrobe's slots and bindings, as JSON or text.

use std::fmt::Write;

use meshwright::avatar::{Alignment, Attachment, BindReport, BoundMesh, Naming, Wardrobe};
use serde::Serialize;

use crate::Result;
use crate::console::escape_controls;

#[derive(Serialize)]
pub struct WardrobeReport<'a> {
    bones: usize,
    slots: Vec<SlotReport<'a>>,
    clips: Vec<&'a str>,
    morphs: Vec<&'a str>,
    outfits: Vec<&'a str>,
}

#[derive(Serialize)]
struct SlotReport<'a> {
    name: &'a str,
    default: Option<&'a str>,
    variants: Vec<PartReport<'a>>,
}

#[derive(Serialize)]
struct PartReport<'a> {
    name: &'a str,
    file: &'a str,
    naming: Naming,
    hides: Vec<&'a str>,
    meshes: Vec<MeshReport<'a>>,
    /// The reason why the part cannot be bound.
    error: Option<String>,
}

#[derive(Serialize)]
struct MeshReport<'a> {
    name: &'a str,
    skinned: bool,
    socket: Option<&'a str>,
    #[serde(flatten)]
    binding: &'a BindReport,
}

impl<'a> WardrobeReport<'a> {
    pub fn new(wardrobe: &'a Wardrobe) -> Self {
        let (bones, slots) = (wardrobe.skeleton().bones(), wardrobe.slots());
        let create_mesh_report = |mesh: &'a BoundMesh| {
            let (is_skinned, bone_index) = match &mesh.binding.attachment {
                Attachment::Skin(_) => (true, None),
                Attachment::Socket(socket) => (false, socket.bone),
            };
            let socket = bone_index.map(|index| &*bones[index as usize].name);
            MeshReport {
                name: &mesh.name,
                skinned: is_skinned,
                socket,
                binding: &mesh.binding.report,
            }
        };
        let slot_reports = slots.iter().enumerate().map(|(slot_index, slot)| {
            let variants = slot.variants().iter().enumerate().map(|(variant_index, part)| {
                let bound_meshes = wardrobe.bound(slot_index, variant_index);
                PartReport {
                    name: part.name(),
                    file: part.file(),
                    naming: part.naming(),
                    hides: part
                        .hides()
                        .iter()
                        .map(|&hidden_slot| slots[hidden_slot].name())
                        .collect(),
                    error: bound_meshes.as_ref().err().map(ToString::to_string),
                    meshes: bound_meshes
                        .unwrap_or_default()
                        .iter()
                        .map(create_mesh_report)
                        .collect(),
                }
            });
            let default_name =
                slot.default_variant().map(|variant_index| slot.variants()[variant_index].name());
            SlotReport { name: slot.name(), default: default_name, variants: variants.collect() }
        });
        Self {
            bones: bones.len(),
            slots: slot_reports.collect(),
            clips: wardrobe.clips().iter().map(|clip| &*clip.name).collect(),
            morphs: wardrobe.morphs().iter().map(String::as_str).collect(),
            outfits: wardrobe.outfits().collect(),
        }
    }

    pub fn format_text(&self) -> Result<String> {
        let mut text =
            format!("{} slots on {} bones; * marks a default\n", self.slots.len(), self.bones);
        let parts = self.slots.iter().flat_map(|slot| &slot.variants);
        let name_width = parts.map(|part| part.name.chars().count()).max().unwrap_or(0).min(32);
        for slot in &self.slots {
            writeln!(text, "{}", escape_controls(slot.name))?;
            for part in &slot.variants {
                let default_marker = if slot.default == Some(part.name) { '*' } else { ' ' };
                let mut details: Vec<_> = part.meshes.iter().map(MeshReport::format_text).collect();
                details.dedup();
                details.extend(
                    (part.naming == Naming::LevelOfDetail)
                        .then(|| "reduced level of detail".into()),
                );
                details.extend(part.error.clone());
                details.extend(part.hides.iter().map(|slot| format!("hides {slot}")));
                let line =
                    format!("  {default_marker} {:name_width$}  {}", part.name, details.join("; "));
                writeln!(text, "{}", escape_controls(&line))?;
            }
        }
        for (heading, names) in
            [("clips", &self.clips), ("morphs", &self.morphs), ("outfits", &self.outfits)]
        {
            if !names.is_empty() {
                writeln!(text, "{heading}: {}", escape_controls(&names.join(", ")))?;
            }
        }
        Ok(text)
    }
}

impl MeshReport<'_> {
    fn format_text(&self) -> String {
        let BindReport {
            alignment,
            scale,
            matched: matched_count,
            renamed: renamed_bones,
            grafted: grafted_bones,
            warnings,
            ..
        } = self.binding;
        let mut details = vec![match (self.skinned, self.socket) {
            (true, _) => format!("{matched_count} joints"),
            (false, Some(bone)) => format!("rigid on {bone}"),
            (false, None) => "rigid".into(),
        }];
        details.push(String::from(match alignment {
            Alignment::SameRig => "same rig",
            Alignment::SamePose => "same pose",
            Alignment::SameAxes => "other pose, same axes",
            _ => "other pose and axes, so check its twist",
        }));
        details.extend((*scale != 1.0).then(|| format!("scaled by {scale:.4}")));
        details.extend(renamed_bones.first().map(|[bone, target_bone]| {
            format!("{} renamed, as {bone} to {target_bone}", renamed_bones.len())
        }));
        details.extend(
            grafted_bones
                .first()
                .map(|bone| format!("{} grafted, from {bone}", grafted_bones.len())),
        );
        details.extend(warnings.iter().map(|warning| format!("warning: {warning}")));
        details.join(", ")
    }
}
