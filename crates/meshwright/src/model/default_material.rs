//! The default material.

use std::borrow::Cow;

use super::{Color, Material, Model};

impl Model {
    /// Assigns a default material to every primitive that has none: grey, or white if it has vertex
    /// colours.
    pub fn paint_unpainted(&mut self) {
        let mut model = Cow::Owned(std::mem::take(self));
        assign_default_materials(&mut model);
        *self = model.into_owned();
    }
}

/// Like [`Model::paint_unpainted`], but clones `model` only if needed. Writers call it because
/// the default material differs between formats.
pub(crate) fn assign_default_materials(model: &mut Cow<Model>) {
    if model
        .meshes
        .iter()
        .flat_map(|mesh| &mesh.primitives)
        .all(|primitive| primitive.material.is_some())
    {
        return;
    }
    let Model { meshes, materials, .. } = model.to_mut();
    let mut default_material_indices = [None; 2];
    let primitives = meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    for primitive in primitives.filter(|primitive| primitive.material.is_none()) {
        let has_colors = !primitive.colors.is_empty();
        primitive.material =
            Some(*default_material_indices[usize::from(has_colors)].get_or_insert_with(|| {
                let base_color = if has_colors { [1.0; 4] } else { Color::UNPAINTED.to_linear() };
                materials.push(Material { base_color, ..Material::default() });
                materials.len() - 1
            }));
    }
}
