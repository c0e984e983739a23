//! Adds the normals and tangents that primitives need in order to share a material.

use glam::Vec3;

use super::{Reason, iter_primitives};
use crate::Model;
use crate::model::{Primitive, Topology};

/// Whether `model` has primitives with UVs, and all of those have tangents.
pub fn has_complete_tangents(model: &Model) -> bool {
    let primitives_with_uvs =
        iter_primitives(model).filter(|primitive| primitive.can_have_tangents(0));
    primitives_with_uvs.map(|primitive| !primitive.tangents.is_empty()).min() == Some(true)
}

/// Adds tangents to the primitives that got their UVs from an atlas, because a merge keeps tangents
/// only if all primitives have them.
pub fn add_missing_tangents(model: &mut Model) {
    for primitive in model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        if primitive.tangents.is_empty()
            && !primitive.normals.is_empty()
            && primitive.can_have_tangents(0)
        {
            generate_tangents(primitive, None);
        }
    }
}

/// Generates tangents from `uv_set`, the set of the primitive's original normal map, or else
/// arbitrary ones. A renderer cannot derive them, since a constant colour has a single atlas UV.
pub fn generate_tangents(primitive: &mut Primitive, uv_set: Option<usize>) {
    if let Some(uv_set) = uv_set.filter(|&uv_set| primitive.can_have_tangents(uv_set)) {
        return primitive.add_tangents(uv_set);
    }
    if primitive.normals.is_empty() {
        primitive.generate_flat_normals();
    }
    let normals = primitive.normals.iter().map(|&normal| Vec3::from(normal).normalize());
    primitive.tangents =
        normals.map(|normal| normal.any_orthonormal_vector().extend(1.0).into()).collect();
}

/// Adds flat normals to triangles without normals, if other primitives of their material have
/// normals. Deforming primitives cannot have flat normals, and are added to `exclusions` instead.
pub fn add_missing_normals(model: &mut Model, exclusions: &mut Vec<(usize, Reason)>) {
    let mut has_normals = vec![false; model.materials.len()];
    for primitive in iter_primitives(model) {
        has_normals[primitive.material.unwrap_or_default()] |= !primitive.normals.is_empty();
    }
    for primitive in model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        let material = primitive.material.unwrap_or_default();
        let is_flat = primitive.normals.is_empty() && primitive.topology == Topology::Triangles;
        if is_flat && has_normals[material] {
            match primitive.influences.is_empty() && primitive.targets.is_empty() {
                true => primitive.generate_flat_normals(),
                false => exclusions.push((material, Reason::NoNormals)),
            }
        }
    }
}
