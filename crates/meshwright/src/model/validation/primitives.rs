//! Validation of indices and vertex attributes.

use std::borrow::Cow;

use glam::{Vec3, Vec4};

use crate::model::reduce::{are_all_finite, check_all};
use crate::model::{Buffer, MorphOffsets, Primitive, Topology};
use crate::{WarningKind, Warnings};

const MAX_INFLUENCE_SETS: usize = 64;

/// Checks that the attributes have equal lengths, and returns the size of one vertex in bytes. The
/// error is the predicate of a sentence about the primitive.
pub fn compute_vertex_size(primitive: &Primitive) -> Result<usize, String> {
    fn get_layout<T>(values: &[T]) -> (usize, usize) {
        (values.len(), size_of::<T>())
    }

    let vertex_count = primitive.positions.len();
    let optional_layouts = [
        get_layout(&primitive.normals),
        get_layout(&primitive.tangents),
        get_layout(&primitive.colors),
    ];
    let optional_layouts =
        optional_layouts.into_iter().chain(list_morph_offsets(primitive).map(|offsets| {
            (offsets.len(), size_of_val(offsets.get_storage().1).div_ceil(offsets.len().max(1)))
        }));
    let influences = primitive.influences.iter();
    (optional_layouts.filter(|&(value_count, _)| value_count > 0))
        .chain(primitive.uvs.iter().map(|set| get_layout(set)))
        .chain(influences.flat_map(|set| [get_layout(&set.joints), get_layout(&set.weights)]))
        .try_fold(size_of::<[f32; 3]>(), |vertex_size, (value_count, value_size)| match value_count
            == vertex_count
        {
            true => Ok(vertex_size + value_size),
            false => Err(format!(
                "has {vertex_count} positions, but an attribute with {value_count} values"
            )),
        })
}

fn list_morph_offsets(primitive: &Primitive) -> impl Iterator<Item = &MorphOffsets> {
    primitive
        .targets
        .iter()
        .flat_map(|target| [&target.positions, &target.normals, &target.tangents])
}

/// Checks lengths, indices and positions. The error is the predicate of a sentence about the mesh.
pub fn check_primitive(primitive: &Primitive, morph_count: usize) -> Result<(), String> {
    compute_vertex_size(primitive)?;
    let Primitive { indices, positions, targets, influences, .. } = primitive;
    let vertex_count = positions.len();
    let index_limit = u32::try_from(vertex_count).unwrap_or(u32::MAX);
    let mut vector_arrays = list_morph_offsets(primitive)
        .map(|offsets| offsets.get_storage().1)
        .chain([&positions[..]]);

    Err(if targets.len() != morph_count {
        format!("has {morph_count} morph targets, but a primitive with {}", targets.len())
    } else if influences.len() > MAX_INFLUENCE_SETS {
        format!("has more than the limit of {} weights for a vertex", 4 * MAX_INFLUENCE_SETS)
    } else if indices.len() % primitive.topology.corners() != 0 {
        format!("has {} indices, which is not a whole number of elements", indices.len())
    } else if !check_all(indices, |&index| index < index_limit) {
        let max_index = indices.iter().max().unwrap_or(&0);
        format!("uses vertex {max_index}, but has only {vertex_count}")
    } else if !vector_arrays.all(|values| are_all_finite(values.as_flattened())) {
        "has a position or a morph offset that is NaN or infinite".into()
    } else {
        return Ok(());
    })
}

/// Repairs the values of a primitive that has passed [`check_primitive`].
pub fn repair_primitive<'a>(
    original_primitive: &'a Primitive,
    warnings: &mut Warnings,
) -> Cow<'a, Primitive> {
    let mut primitive = Cow::Borrowed(original_primitive);
    if !check_all(&original_primitive.normals, |&normal| is_unit(normal)) {
        primitive.to_mut().normals = normalize_normals(original_primitive, warnings);
    }
    if original_primitive.normals.is_empty() && !original_primitive.tangents.is_empty() {
        primitive.to_mut().tangents = Buffer::default();
        warnings.add(WarningKind::Ignored, "tangents without normals were omitted");
    } else if !check_all(&original_primitive.tangents, |&[x, y, z, w]| {
        is_unit([x, y, z]) & (w.abs() == 1.0)
    }) {
        primitive.to_mut().tangents =
            normalize_tangents(&original_primitive.tangents, &primitive.normals);
    }
    for (set_index, uvs) in original_primitive.uvs.iter().enumerate() {
        if !are_all_finite(uvs.as_flattened()) {
            let repair_value = |value: f32| if value.is_finite() { value } else { 0.0 };
            primitive.to_mut().uvs[set_index] = uvs.iter().map(|uv| uv.map(repair_value)).collect();
            warnings.add(
                WarningKind::BadUv,
                "texture coordinates are NaN or infinite, and were replaced by zero",
            );
        }
    }
    if !check_all(original_primitive.colors.as_flattened(), |channel| (0.0..=1.0).contains(channel))
    {
        let repair_value = |value: f32| if value.is_nan() { 1.0 } else { value.clamp(0.0, 1.0) };
        primitive.to_mut().colors =
            original_primitive.colors.iter().map(|color| color.map(repair_value)).collect();
        warnings.add(WarningKind::BadColor, "vertex colours outside 0 to 1 were clamped");
    }
    for (index, target) in original_primitive.targets.iter().enumerate() {
        if primitive.normals.is_empty() && !target.normals.is_empty() {
            primitive.to_mut().targets[index].normals = MorphOffsets::default();
            warnings.add(
                WarningKind::Ignored,
                "morph offsets of normals that the mesh lacks were omitted",
            );
        }
        if primitive.tangents.is_empty() && !target.tangents.is_empty() {
            primitive.to_mut().targets[index].tangents = MorphOffsets::default();
            warnings.add(
                WarningKind::Ignored,
                "morph offsets of tangents that the mesh lacks were omitted",
            );
        }
    }
    if let Some(influences) =
        super::skins::repair_influences(&original_primitive.influences, warnings)
    {
        primitive.to_mut().influences = influences;
    }
    primitive
}

#[inline]
fn is_unit([x, y, z]: [f32; 3]) -> bool {
    (x * x + y * y + z * z - 1.0).abs() < 1e-3
}

/// Normalizes in `f64`, since the squared length of a very short vector loses precision in `f32`.
fn normalize_precisely(vector: Vec3) -> Option<Vec3> {
    vector.as_dvec3().try_normalize().map(|unit_vector| unit_vector.as_vec3())
}

/// A zero or non-finite normal is replaced by that of an adjacent triangle.
fn normalize_normals(primitive: &Primitive, warnings: &mut Warnings) -> Buffer<[f32; 3]> {
    let unit_normals = primitive.normals.iter().map(|&normal| normalize_precisely(normal.into()));
    let mut normals: Vec<Option<Vec3>> = unit_normals.collect();
    let invalid_count = normals.iter().filter(|normal| normal.is_none()).count() as u64;
    if invalid_count > 0 {
        let message = "a normal is zero or not a number; a computed one is used";
        warnings.add_counted(WarningKind::BadNormal, message, invalid_count, None);
    }
    if invalid_count > 0 && primitive.topology == Topology::Triangles {
        for triangle in primitive.indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|index| Vec3::from(primitive.positions[index as usize]));
            let face_normal = normalize_precisely((b - a).cross(c - a));
            for &index in triangle {
                normals[index as usize] = normals[index as usize].or(face_normal);
            }
        }
    }
    normals.into_iter().map(|normal| normal.unwrap_or(Vec3::Y).into()).collect()
}

fn normalize_tangents(tangents: &[[f32; 4]], normals: &[[f32; 3]]) -> Buffer<[f32; 4]> {
    let unit_tangents = tangents.iter().zip(normals).map(|(&tangent, &normal)| {
        let direction = normalize_precisely(Vec4::from(tangent).truncate());
        let direction =
            direction.unwrap_or_else(|| Vec3::from(normal).normalize().any_orthonormal_vector());
        direction.extend(if tangent[3] < 0.0 { -1.0 } else { 1.0 }).into()
    });
    unit_tangents.collect()
}
