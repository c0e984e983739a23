//! Removal of the materials that no primitive references.

use foldhash::HashMap;

use crate::model::{Material, Mesh};

/// Returns the distinct `materials` that `meshes` reference, in order of first use, and remaps the
/// material indices of `meshes` to that list.
pub fn compact_materials(meshes: &mut [Mesh], materials: &[Material]) -> Vec<Material> {
    let mut compacted_materials: Vec<Material> = Vec::new();
    let mut index_remap: HashMap<usize, usize> = HashMap::default();
    let mut indices_by_key: HashMap<_, Vec<usize>> = HashMap::default();
    let primitives = meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    for material_index in primitives.filter_map(|primitive| primitive.material.as_mut()) {
        let material = &materials[*material_index];
        *material_index = *index_remap.entry(*material_index).or_insert_with(|| {
            let image_name = material.textures().next().map(|texture| &texture.image.name);
            let key = (&material.name, material.base_color.map(f32::to_bits), image_name);
            let candidate_indices = indices_by_key.entry(key).or_default();
            candidate_indices
                .iter()
                .copied()
                .find(|&candidate_index| compacted_materials[candidate_index] == *material)
                .unwrap_or_else(|| {
                    candidate_indices.push(compacted_materials.len());
                    compacted_materials.push(material.clone());
                    compacted_materials.len() - 1
                })
        });
    }
    compacted_materials
}
