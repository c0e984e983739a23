//! Collects the statistics of a model.

use meshwright::model::{Bounds, Primitive, Topology, linear_to_srgb};
use meshwright::{Model, Warnings};
use serde::Serialize;

/// The output of `--json`. Creating it reads no vertex data.
#[derive(Serialize)]
pub struct ModelReport<'a> {
    pub file: String,
    pub vertices: u64,
    pub triangles: u64,
    pub lines: u64,
    pub points: u64,
    pub bounds: Option<Bounds>,
    pub max_error: f64,
    pub parts: Vec<PartReport<'a>>,
    pub materials: Vec<MaterialReport<'a>>,
    pub joints: usize,
    pub clips: Vec<ClipReport<'a>>,
    pub copyrights: Vec<&'a str>,
    pub hidden_parts: Vec<&'a str>,
    pub warnings: &'a Warnings,
}

#[derive(Serialize)]
pub struct PartReport<'a> {
    pub name: &'a str,
    pub vertices: u64,
    pub triangles: u64,
}

#[derive(Serialize)]
pub struct MaterialReport<'a> {
    pub name: &'a str,
    pub color: String,
    pub textures: Vec<&'a str>,
    pub triangles: u64,
}

#[derive(Serialize)]
pub struct ClipReport<'a> {
    pub name: &'a str,
    pub seconds: f32,
}

impl<'a> ModelReport<'a> {
    pub fn new(file: String, model: &'a Model) -> Self {
        let element_counts = model.counts();
        let mut joint_nodes: Vec<_> = model.skins.iter().flat_map(|skin| &skin.joints).collect();
        joint_nodes.sort_unstable();
        joint_nodes.dedup();
        let clips = model.clips.iter();
        let copyrights =
            model.attributions.iter().map(|attribution| attribution.copyright.as_str());
        let hidden_nodes = model.nodes.iter().filter(|node| node.is_hidden && node.mesh.is_some());
        Self {
            file,
            vertices: element_counts.vertices,
            triangles: element_counts.triangles,
            lines: element_counts.lines,
            points: element_counts.points,
            bounds: Some(model.file_bounds).filter(|bounds| !bounds.is_empty()),
            max_error: model.max_error,
            parts: list_parts(model),
            materials: list_materials(model),
            joints: joint_nodes.len(),
            clips: clips
                .map(|clip| ClipReport { name: &clip.name, seconds: clip.duration() })
                .collect(),
            copyrights: copyrights.filter(|copyright| !copyright.is_empty()).collect(),
            hidden_parts: hidden_nodes.map(|node| node.name.as_str()).collect(),
            warnings: &model.warnings,
        }
    }
}

/// The nodes that have geometry. The pieces of a partitioned object are counted with that object.
fn list_parts(model: &Model) -> Vec<PartReport<'_>> {
    let mut parts: Vec<PartReport<'_>> = model
        .nodes
        .iter()
        .map(|node| PartReport { name: &node.name, vertices: 0, triangles: 0 })
        .collect();
    for (node_index, primitive) in model.primitives() {
        let part = &mut parts[model.part_of(node_index)];
        part.vertices += primitive.positions.len() as u64;
        part.triangles += count_triangles(primitive);
    }
    parts.retain(|part| part.vertices > 0);
    parts
}

fn list_materials(model: &Model) -> Vec<MaterialReport<'_>> {
    let reports = model.materials.iter().map(|material| {
        let [red, green, blue, _] = material
            .base_color
            .map(|linear_value| (linear_to_srgb(linear_value) * 255.0).round() as u8);
        MaterialReport {
            name: &material.name,
            color: format!("#{red:02x}{green:02x}{blue:02x}"),
            textures: material.textures().map(|texture| texture.image.name.as_str()).collect(),
            triangles: 0,
        }
    });
    let mut reports: Vec<_> = reports.collect();
    for (_, primitive) in model.primitives() {
        if let Some(material_index) = primitive.material {
            reports[material_index].triangles += count_triangles(primitive);
        }
    }
    reports
}

fn count_triangles(primitive: &Primitive) -> u64 {
    if primitive.topology == Topology::Triangles { primitive.element_count() as u64 } else { 0 }
}
