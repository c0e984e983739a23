//! Attributes at the corners of faces, as indexed vertices.

use glam::{DAffine3, DMat3, DVec2, DVec3};

use super::to_dvec3;
use crate::geometry::deduplicate_vertices;
use crate::model::{Primitive, srgb_to_linear};

/// The mapping from a mesh's control points to the positions of its primitives.
#[derive(Clone, Copy)]
pub struct VertexSpace {
    /// The geometric transform, if it is baked into the vertices.
    pub baked_transform: Option<DAffine3>,
    /// Subtracted after `baked_transform`.
    pub origin: DVec3,
}

impl VertexSpace {
    pub fn transform_point(&self, point: ufbx::Vec3) -> DVec3 {
        let point = to_dvec3(point);
        self.baked_transform.map_or(point, |matrix| matrix.transform_point3(point)) - self.origin
    }
}

/// The attributes that a primitive's material uses.
pub struct AttributeSelection {
    pub has_colors: bool,
    /// The index, in [`get_uv_sets`], of the set whose tangents are kept.
    pub tangent_uv_set: usize,
}

/// The UV sets of `mesh`, in the order of [`Primitive::uvs`].
pub fn get_uv_sets(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::UvSet> {
    mesh.uv_sets.iter().filter(|uv_set| uv_set.vertex_uv.exists)
}

pub fn get_color(mesh: &ufbx::Mesh, corner: usize) -> [f32; 4] {
    let ufbx::Vec4 { x, y, z, w } = mesh.vertex_color[corner];
    [x, y, z, w].map(|channel| channel as f32)
}

/// Indexed vertices for `corners`, and the control point of each vertex.
pub fn build_vertices(
    mesh: &ufbx::Mesh,
    corners: &[u32],
    space: &VertexSpace,
    selection: &AttributeSelection,
) -> (Primitive, Vec<u32>) {
    let get_uv = |uv_set: &ufbx::UvSet, corner: usize| {
        let ufbx::Vec2 { x, y } = uv_set.vertex_uv[corner];
        [x as f32, (1.0 - y) as f32]
    };
    let has_normals = mesh.vertex_normal.exists;
    let has_colors = mesh.vertex_color.exists && selection.has_colors;
    let baked_matrix = space.baked_transform.map(|transform| transform.matrix3);
    let tangent_uv_set = get_uv_sets(mesh).nth(selection.tangent_uv_set).filter(|_| has_normals);
    let tangents =
        tangent_uv_set.and_then(|uv_set| read_tangents(mesh, uv_set, corners, baked_matrix));

    let uv_sets: Vec<&ufbx::UvSet> = get_uv_sets(mesh).collect();
    let (normals, normal_indices) =
        (mesh.vertex_normal.values.as_ref(), mesh.vertex_normal.indices.as_ref());
    let point_indices = mesh.vertex_indices.as_ref();
    let corner_points = corners.iter().map(|&corner| point_indices[corner as usize]);
    let (first_occurrences, indices) =
        deduplicate_vertices(corner_points, mesh.num_vertices, |first_index, second_index| {
            let (first_corner, second_corner) =
                (corners[first_index] as usize, corners[second_index] as usize);
            let get_normal = |corner: usize| to_dvec3(normals[normal_indices[corner] as usize]);
            (!has_normals
                || normal_indices[first_corner] == normal_indices[second_corner]
                || get_normal(first_corner) == get_normal(second_corner))
                && uv_sets
                    .iter()
                    .all(|uv_set| get_uv(uv_set, first_corner) == get_uv(uv_set, second_corner))
                && (!has_colors || get_color(mesh, first_corner) == get_color(mesh, second_corner))
                && tangents
                    .as_ref()
                    .is_none_or(|tangents| tangents[first_index] == tangents[second_index])
        });
    let iterate_unique_corners =
        || first_occurrences.iter().map(|&index| corners[index as usize] as usize);
    let vertex_points: Vec<u32> =
        iterate_unique_corners().map(|corner| mesh.vertex_indices[corner]).collect();

    let get_position =
        |&point: &u32| space.transform_point(mesh.vertices[point as usize]).as_vec3().to_array();
    let normal_matrix = baked_matrix.map(|baked_matrix| baked_matrix.inverse().transpose());
    let get_normal = |corner| transform_direction(normal_matrix, mesh.vertex_normal[corner]);
    let get_linear_color = |corner| {
        let [red, green, blue, alpha] = get_color(mesh, corner);
        [srgb_to_linear(red), srgb_to_linear(green), srgb_to_linear(blue), alpha]
    };
    let collect_uvs =
        |uv_set| iterate_unique_corners().map(|corner| get_uv(uv_set, corner)).collect();
    let select_tangents = |tangents: Vec<[f32; 4]>| {
        first_occurrences.iter().map(|&index| tangents[index as usize]).collect()
    };
    let primitive = Primitive {
        indices: indices.into(),
        positions: vertex_points.iter().map(get_position).collect(),
        normals: iterate_unique_corners().take_while(|_| has_normals).map(get_normal).collect(),
        tangents: tangents.map(select_tangents).unwrap_or_default(),
        uvs: get_uv_sets(mesh).map(collect_uvs).collect(),
        colors: iterate_unique_corners().take_while(|_| has_colors).map(get_linear_color).collect(),
        ..Primitive::default()
    };
    (primitive, vertex_points)
}

fn transform_direction(matrix: Option<DMat3>, direction: ufbx::Vec3) -> [f32; 3] {
    let direction = to_dvec3(direction);
    matrix.map_or(direction, |matrix| matrix * direction).normalize_or_zero().as_vec3().into()
}

/// The tangent of each of `corners`, unless `uv_set` has none. `matrix` must not be a reflection.
fn read_tangents(
    mesh: &ufbx::Mesh,
    uv_set: &ufbx::UvSet,
    corners: &[u32],
    matrix: Option<DMat3>,
) -> Option<Vec<[f32; 4]>> {
    let has_tangent =
        |&corner: &u32| to_dvec3(uv_set.vertex_tangent[corner as usize]) != DVec3::ZERO;
    if !uv_set.vertex_tangent.exists || !corners.iter().any(has_tangent) {
        return None;
    }
    let read_tangent = |(index, &corner): (usize, &u32)| {
        let (normal, tangent) = (&mesh.vertex_normal, uv_set.vertex_tangent[corner as usize]);
        // The bitangent points up the image in FBX and in a model, so flipping V does not affect
        // it.
        let handedness = if uv_set.vertex_bitangent.exists {
            let bitangent = to_dvec3(uv_set.vertex_bitangent[corner as usize]);
            to_dvec3(normal[corner as usize]).cross(to_dvec3(tangent)).dot(bitangent)
        } else {
            corners
                .as_chunks()
                .0
                .get(index / 3)
                .map_or(1.0, |triangle| compute_uv_area(uv_set, triangle))
        };
        let [x, y, z] = transform_direction(matrix, tangent);
        [x, y, z, if handedness < 0.0 { -1.0 } else { 1.0 }]
    };
    Some(corners.iter().enumerate().map(read_tangent).collect())
}

/// Twice the signed area of `triangle` in `uv_set`; negative where the image is mirrored.
fn compute_uv_area(uv_set: &ufbx::UvSet, triangle: &[u32; 3]) -> f64 {
    let [a, b, c] = triangle.map(|corner| {
        let ufbx::Vec2 { x, y } = uv_set.vertex_uv[corner as usize];
        DVec2::new(x, y)
    });
    (b - a).perp_dot(c - a)
}
