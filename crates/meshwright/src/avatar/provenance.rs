//! Copies attribution and metadata from a wardrobe's files to an avatar's model.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::Avatar;
use crate::Model;
use crate::model::{Metadata, inventory};

impl Avatar {
    /// Adds to `model` the attributions and file-level metadata of the skeleton's file, of the
    /// visible parts' files and of the files of `clip_indices`, which index the wardrobe's
    /// clips. Reports the element metadata of those files that `model` lacks.
    pub(super) fn add_provenance(
        &self,
        model: &mut Model,
        clip_indices: impl IntoIterator<Item = usize>,
    ) {
        let wardrobe = self.wardrobe();
        let (mut file_indices, mut inventory) = (vec![wardrobe.get_skeleton_file()], Vec::new());
        let mut annotated_bones = BTreeSet::new();
        for (_, bound_mesh) in self.bound_meshes() {
            file_indices.push(bound_mesh.file);
            inventory.extend([bound_mesh.node_metadata.clone(), bound_mesh.skin_metadata.clone()]);
            annotated_bones
                .extend(bound_mesh.annotated_bones.iter().map(|&bone| (bound_mesh.file, bone)));
        }
        let annotated_bones = annotated_bones.into_iter();
        inventory.extend(
            annotated_bones.map(|(file, bone)| wardrobe.get_bone_metadata(file, bone).clone()),
        );
        let skeleton_bones =
            &wardrobe.skeleton().bones()[wardrobe.skeleton().list_non_graft_bones()];
        let bone_metadata = skeleton_bones.iter().map(|bone| &bone.metadata);
        inventory.extend(bone_metadata.filter(|metadata| !metadata.is_empty()).cloned());
        for clip in clip_indices {
            file_indices.push(wardrobe.get_clip_file(clip));
            inventory.push(wardrobe.clips()[clip].metadata.clone());
        }

        let mut visited_files = HashSet::default();
        let file_indices = file_indices.into_iter().filter(|&file| visited_files.insert(file));
        for source_model in file_indices.map(|file| wardrobe.get_file_model(file)) {
            for attribution in &source_model.attributions {
                if !model.attributions.contains(attribution) {
                    model.attributions.push(attribution.clone());
                }
            }
            fill_empty_fields(&mut model.metadata, &source_model.metadata);
            fill_empty_fields(&mut model.scene_metadata, &source_model.scene_metadata);
            inventory.extend([source_model.metadata.clone(), source_model.scene_metadata.clone()]);
        }
        inventory.retain(|entry| !entry.is_empty());
        inventory::report_missing_metadata(inventory, model);
    }
}

fn fill_empty_fields(metadata: &mut Metadata, source_metadata: &Metadata) {
    metadata.extras = metadata.extras.take().or_else(|| source_metadata.extras.clone());
    metadata.xmp = metadata.xmp.take().or_else(|| source_metadata.xmp.clone());
}
