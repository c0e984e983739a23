//! Per-slot tint colours.

use foldhash::HashMap;

use super::Avatar;
use crate::error::DressError;
use crate::geometry::compact::compact_materials;
use crate::model::Material;
use crate::{Color, Model};

impl Avatar {
    /// Tints the part in `slot`, now or later, as [`Material::recolor`] does: textures are kept and
    /// multiplied by `color`. `None` removes the tint.
    pub fn set_tint(&mut self, slot: &str, color: Option<Color>) -> Result<(), DressError> {
        let (slot, _) = self.wardrobe().find(slot, None)?;
        self.tints[slot] = color;
        Ok(())
    }

    /// The colour of each slot, for a host to apply to that slot's materials.
    pub fn tints(&self) -> &[Option<Color>] {
        &self.tints
    }

    /// Tints a model that has one mesh for each of [`bound_meshes`](Self::bound_meshes).
    pub(super) fn apply_tints(&self, mut model: Model) -> Model {
        if self.tints.iter().all(Option::is_none) {
            return model;
        }
        let Model { meshes, materials, .. } = &mut model;
        let mut tinted_materials = HashMap::default();
        for (mesh, (slot, _)) in meshes.iter_mut().zip(self.bound_meshes()) {
            let Some(color) = self.tints[slot] else { continue };
            for primitive in &mut mesh.primitives {
                let source_material = primitive.material;
                primitive.material =
                    Some(*tinted_materials.entry((slot, source_material)).or_insert_with(|| {
                        let mut tinted_material = source_material
                            .map_or_else(Material::default, |index| materials[index].clone());
                        tinted_material.recolor(color);
                        materials.push(tinted_material);
                        materials.len() - 1
                    }));
            }
        }
        *materials = compact_materials(meshes, materials);
        model
    }
}
