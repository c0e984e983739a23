//! Enforces the invariants that the model's types document, so that other code can index without
//! checks.
//!
//! Readers validate their output, and writers their input. An invalid value with an obvious repair
//! is repaired; an invalid structure is an error.

mod clips;
mod materials;
mod primitives;
mod skins;

use std::borrow::Cow;

use glam::{DQuat, DVec3};

#[cfg(feature = "gltf")]
pub(crate) use primitives::compute_vertex_size;

use super::reduce::JOB_LENGTH;
use super::{Mesh, Model};
use crate::task::parallel;
use crate::text::format_excerpt;
use crate::{Error, Result, Warnings};

/// Checks and repairs `model`. A borrowed one is cloned only if it needs a repair.
pub(crate) fn validate_and_repair(model: &mut Cow<Model>, warnings: &mut Warnings) -> Result<()> {
    validate_nodes(model)?;
    materials::validate_materials(model, warnings)?;
    validate_meshes(model, warnings)?;
    skins::validate_skins(model, warnings)?;
    clips::validate_clips(model, warnings)
}

/// An error about the element of `element_kind`, such as `mesh`, at `index`. `problem` is the
/// predicate of the sentence.
pub(crate) fn create_element_error(
    element_kind: &str,
    index: usize,
    name: &str,
    problem: impl AsRef<str>,
) -> Error {
    let name = if name.is_empty() {
        name.into()
    } else {
        format!(" (`{}`)", format_excerpt(name.as_bytes()))
    };
    Error::malformed(format!("{element_kind} {index}{name} {}", problem.as_ref()))
}

/// Checks that `index` is below `element_count`. The error is the predicate of a sentence.
pub(crate) fn check_index(
    element_kind: &str,
    index: Option<usize>,
    element_count: usize,
) -> Result<(), String> {
    match index {
        Some(index) if index >= element_count => Err(format!(
            "references {element_kind} {index}, but the {element_kind} count is {element_count}"
        )),
        _ => Ok(()),
    }
}

fn validate_nodes(model: &mut Cow<Model>) -> Result<()> {
    for index in 0..model.nodes.len() {
        let node = &model.nodes[index];
        let create_error =
            |problem: String| create_element_error("node", index, &node.name, problem);
        check_index("mesh", node.mesh, model.meshes.len()).map_err(create_error)?;
        check_index("skin", node.skin, model.skins.len()).map_err(create_error)?;
        if node.parent.is_some_and(|parent| parent >= index) {
            return Err(create_error("does not come after its parent".into()));
        }
        let rotation = DQuat::from_array(node.transform.rotation);
        let vectors = [node.transform.translation, node.transform.scale].map(DVec3::from);
        if !(rotation.is_finite() && vectors.iter().all(|vector| vector.is_finite())) {
            return Err(create_error("has a transform that is NaN or infinite".into()));
        }
        // The tolerance leaves rotations that were rounded to `f32` unchanged.
        if (rotation.length_squared() - 1.0).abs() > 1e-6 {
            let unit_rotation = glam::DVec4::from(rotation).normalize_or(glam::DVec4::W);
            model.to_mut().nodes[index].transform.rotation = unit_rotation.into();
        }
    }
    Ok(())
}

fn validate_meshes(model: &mut Cow<Model>, warnings: &mut Warnings) -> Result<()> {
    let mut job_ranges = Vec::new();
    let (mut start_index, mut vertex_count) = (0, 0);
    for (index, mesh) in model.meshes.iter().enumerate() {
        vertex_count +=
            mesh.primitives.iter().map(|primitive| primitive.positions.len()).sum::<usize>();
        if vertex_count >= JOB_LENGTH || index + 1 == model.meshes.len() {
            job_ranges.push(start_index..index + 1);
            (start_index, vertex_count) = (index + 1, 0);
        }
    }
    let job_results = parallel::map(job_ranges, |mesh_range| -> Result<_> {
        let (mut repaired_meshes, mut warnings) = (Vec::new(), Warnings::default());
        for index in mesh_range {
            let mesh = &model.meshes[index];
            let result = validate_mesh(mesh, model.materials.len(), &mut warnings);
            if let Cow::Owned(mesh) = result
                .map_err(|problem| create_element_error("mesh", index, &mesh.name, problem))?
            {
                repaired_meshes.push((index, mesh));
            }
        }
        Ok((repaired_meshes, warnings))
    });
    for result in job_results {
        let (repaired_meshes, job_warnings) = result?;
        warnings.merge(&job_warnings);
        for (index, mesh) in repaired_meshes {
            model.to_mut().meshes[index] = mesh;
        }
    }
    Ok(())
}

fn validate_mesh<'a>(
    original_mesh: &'a Mesh,
    material_count: usize,
    warnings: &mut Warnings,
) -> Result<Cow<'a, Mesh>, String> {
    let mut mesh = Cow::Borrowed(original_mesh);
    if !original_mesh.morphs.iter().all(|morph| morph.weight.is_finite()) {
        return Err("has a morph weight that is NaN or infinite".into());
    }
    for (index, primitive) in original_mesh.primitives.iter().enumerate() {
        check_index("material", primitive.material, material_count)?;
        primitives::check_primitive(primitive, original_mesh.morphs.len())?;
        if let Cow::Owned(repaired_primitive) = primitives::repair_primitive(primitive, warnings) {
            mesh.to_mut().primitives[index] = repaired_primitive;
        }
    }
    if original_mesh.primitives.iter().any(|primitive| primitive.indices.is_empty()) {
        mesh.to_mut().primitives.retain(|primitive| !primitive.indices.is_empty());
    }
    Ok(mesh)
}
