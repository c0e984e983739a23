//! Converts shapes with materials into the library's meshes.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use meshwright::model::{Influences, Material, Mesh, Morph, MorphTarget, Node, Primitive};
use meshwright::{Color, Model};

use crate::shape::Shape;

/// A material's parameters, and the shading mode of the shapes that use it.
#[derive(Clone, Copy, PartialEq)]
pub struct MaterialSpec {
    pub name: &'static str,
    rgb: u32,
    roughness: f32,
    is_emissive: bool,
    is_flat_shaded: bool,
    /// The size in metres of one repeat of the material's texture, if it has one.
    tile_size: Option<f32>,
}

impl MaterialSpec {
    /// A rough material of the sRGB colour `rgb`, smooth-shaded between creases.
    pub const fn new(name: &'static str, rgb: u32) -> Self {
        Self {
            name,
            rgb,
            roughness: 0.85,
            is_emissive: false,
            is_flat_shaded: false,
            tile_size: None,
        }
    }

    /// A white, flat-shaded material for a texture that repeats every `tile_size` metres.
    pub const fn textured(name: &'static str, tile_size: f32) -> Self {
        Self { tile_size: Some(tile_size), ..Self::new(name, 0xffffff).flat_shaded() }
    }

    pub const fn glossy(self) -> Self {
        Self { roughness: 0.4, ..self }
    }

    pub const fn emissive(self) -> Self {
        Self { is_emissive: true, ..self }
    }

    pub const fn flat_shaded(self) -> Self {
        Self { is_flat_shaded: true, ..self }
    }

    fn to_material(self) -> Material {
        let [_, red, green, blue] = self.rgb.to_be_bytes().map(|byte| f32::from(byte) / 255.0);
        let base_color @ [red, green, blue, _] = Color([red, green, blue, 1.0]).to_linear();
        Material {
            name: self.name.into(),
            base_color,
            roughness: self.roughness,
            emissive: if self.is_emissive { [red, green, blue] } else { [0.0; 3] },
            ..Material::default()
        }
    }
}

/// A point's joint indices and their weights.
pub type SkinWeights = ([u16; 4], [f32; 4]);

struct Submesh {
    material: MaterialSpec,
    shape: Shape,
    /// One per point, or empty for a static shape.
    weights: Vec<SkinWeights>,
}

/// The shapes and morph targets of one mesh.
#[derive(Default)]
pub struct Part {
    submeshes: Vec<Submesh>,
    morphs: Vec<(&'static str, Part)>,
}

/// An output vertex. Its position is a point of one of a part's submeshes.
struct Vertex {
    submesh_index: usize,
    point_index: usize,
    normal: Vec3,
    uv: Vec2,
}

impl Part {
    pub fn add(&mut self, material: MaterialSpec, shape: Shape) {
        self.add_skinned(material, shape, Vec::new());
    }

    pub fn add_skinned(&mut self, material: MaterialSpec, shape: Shape, weights: Vec<SkinWeights>) {
        self.submeshes.push(Submesh { material, shape, weights });
    }

    /// Adds a morph target: the same shapes in the same order, with their points displaced.
    pub fn with_morph(mut self, name: &'static str, morphed_part: Self) -> Self {
        self.morphs.push((name, morphed_part));
        self
    }

    /// Adds the part to `model` as the mesh of `node`, with one primitive per material.
    pub fn add_to_model(&self, model: &mut Model, node: Node) {
        let mut materials: Vec<MaterialSpec> =
            self.submeshes.iter().map(|submesh| submesh.material).collect();
        materials.sort_by_key(|material| material.name);
        materials.dedup();
        let primitives = materials.into_iter().map(|material| {
            let existing_index = model
                .materials
                .iter()
                .position(|model_material| model_material.name == material.name);
            let material_index = existing_index.unwrap_or_else(|| {
                model.materials.push(material.to_material());
                model.materials.len() - 1
            });
            Primitive { material: Some(material_index), ..self.build_primitive(material) }
        });
        let primitives = primitives.collect();
        let morphs = self.morphs.iter().map(|&(name, _)| Morph { name: name.into(), weight: 0.0 });
        model.meshes.push(Mesh {
            name: node.name.clone(),
            primitives,
            morphs: morphs.collect(),
            metadata: Default::default(),
        });
        model.nodes.push(Node { mesh: Some(model.meshes.len() - 1), ..node });
    }

    fn build_primitive(&self, material: MaterialSpec) -> Primitive {
        let (mut vertices, mut indices) = (Vec::new(), Vec::new());
        for (index, submesh) in
            self.submeshes.iter().enumerate().filter(|(_, submesh)| submesh.material == material)
        {
            submesh.triangulate(index, &mut vertices, &mut indices);
        }
        let get_position = |part: &Self, vertex: &Vertex| {
            part.submeshes[vertex.submesh_index].shape.points[vertex.point_index]
        };
        let mut primitive = Primitive {
            indices: indices.into(),
            positions: vertices
                .iter()
                .map(|vertex| round_components(get_position(self, vertex).to_array()))
                .collect(),
            ..Primitive::default()
        };
        if !material.is_flat_shaded {
            primitive.normals =
                vertices.iter().map(|vertex| round_components(vertex.normal.to_array())).collect();
        }
        if material.tile_size.is_some() {
            primitive.uvs.push(
                vertices.iter().map(|vertex| round_components(vertex.uv.to_array())).collect(),
            );
        }
        let weights = vertices
            .iter()
            .map(|vertex| self.submeshes[vertex.submesh_index].weights.get(vertex.point_index));
        if let Some(weights) = weights.collect::<Option<Vec<_>>>() {
            primitive.influences.push(Influences {
                joints: weights.iter().map(|(joints, _)| *joints).collect(),
                weights: weights.iter().map(|(_, weights)| *weights).collect(),
            });
        }
        for (_, morphed_part) in &self.morphs {
            let position_deltas = vertices
                .iter()
                .map(|vertex| get_position(morphed_part, vertex) - get_position(self, vertex));
            let positions =
                position_deltas.map(|delta| round_components(delta.to_array())).collect();
            primitive.targets.push(MorphTarget { positions, ..MorphTarget::default() });
        }
        primitive
    }
}

impl Submesh {
    /// The cosine of the largest angle between faces that is smooth-shaded. No regular shape has
    /// exactly this angle, so rounding does not affect the comparison.
    const MIN_SMOOTH_COSINE: f32 = 0.42;

    fn triangulate(
        &self,
        submesh_index: usize,
        vertices: &mut Vec<Vertex>,
        indices: &mut Vec<u32>,
    ) {
        let Shape { points, faces } = &self.shape;
        // Coincident points, as at the pole of an ellipsoid, are welded to the first of them.
        let find_first_coincident_point =
            |a: Vec3| points.iter().position(|&b| a.abs_diff_eq(b, 1e-5));
        let weld_map: Vec<usize> =
            points.iter().filter_map(|&point| find_first_coincident_point(point)).collect();
        let welded_faces = faces.iter().filter_map(|face| {
            let mut face: Vec<usize> =
                face.iter().map(|&point_index| weld_map[point_index]).collect();
            face.dedup();
            face.truncate(face.len() - usize::from(face.first() == face.last()));
            let normal = self.shape.compute_area_vector(&face).try_normalize()?;
            Some((face, normal))
        });
        let welded_faces: Vec<_> = welded_faces.collect();

        let mut vertex_index_by_key = HashMap::new();
        for (face, face_normal) in &welded_faces {
            let corner_indices = face.iter().map(|&point_index| {
                let smooth_neighbors = welded_faces.iter().filter(|(neighbor_face, normal)| {
                    !self.material.is_flat_shaded
                        && normal.dot(*face_normal) > Self::MIN_SMOOTH_COSINE
                        && neighbor_face.contains(&point_index)
                });
                let normal =
                    smooth_neighbors.map(|(_, normal)| normal).sum::<Vec3>().normalize_or_zero();
                let uv = self.material.tile_size.map_or(Vec2::ZERO, |tile_size| {
                    project_to_uv(points[point_index], *face_normal) / tile_size
                });
                let attribute_bits =
                    (normal.to_array().map(f32::to_bits), uv.to_array().map(f32::to_bits));
                *vertex_index_by_key.entry((point_index, attribute_bits)).or_insert_with(|| {
                    vertices.push(Vertex { submesh_index, point_index, normal, uv });
                    vertices.len() as u32 - 1
                })
            });
            let corner_indices: Vec<u32> = corner_indices.collect();
            indices.extend(
                corner_indices[1..]
                    .windows(2)
                    .flat_map(|edge| [corner_indices[0], edge[0], edge[1]]),
            );
        }
    }
}

/// Projects `point` along the coordinate axis that is nearest to `face_normal`.
fn project_to_uv(point: Vec3, face_normal: Vec3) -> Vec2 {
    // The weights break ties for faces at exactly 45 degrees.
    match (face_normal.abs() * Vec3::new(1.0, 1.01, 1.02)).max_position() {
        0 => Vec2::new(point.z, -point.y),
        1 => Vec2::new(point.x, point.z),
        _ => Vec2::new(point.x, -point.y),
    }
}

/// Rounds to four decimals, which keeps OBJ files small.
fn round_components<const N: usize>(components: [f32; N]) -> [f32; N] {
    components.map(|component| (component * 1e4).round() / 1e4 + 0.0)
}
