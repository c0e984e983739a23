//! Ray queries against geometry that the page has copied to a worker.

use meshwright::Model;
use meshwright::model::{Buffer, Mesh, Node, Primitive, Transform};
use meshwright::pick::{Picker, Ray};
use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::json;

/// A node's parent index, mesh index, translation, rotation and scale.
#[derive(Deserialize, Tsify)]
#[tsify(missing_as_null)]
struct PickNode(Option<usize>, Option<usize>, [f64; 3], [f64; 4], [f64; 3]);

#[derive(Serialize, Tsify)]
pub struct RayHit {
    node: usize,
    distance: f64,
    normal: [f64; 3],
}

/// Static triangle meshes with their BVHs.
#[wasm_bindgen]
pub struct PickTarget(Picker);

#[wasm_bindgen]
impl PickTarget {
    /// `nodes_json` is the JSON of a `PickNode[]`. `mesh_sizes` has each mesh's vertex count and index
    /// count; `positions` and `indices` are the concatenated arrays of the meshes.
    #[wasm_bindgen(constructor)]
    pub fn new(
        nodes_json: &str,
        mesh_sizes: &[u32],
        positions: Vec<f32>,
        indices: Vec<u32>,
    ) -> Result<Self> {
        let nodes = json::parse_json::<Vec<PickNode>>(nodes_json)?.into_iter();
        let nodes = nodes.map(|PickNode(parent, mesh, translation, rotation, scale)| {
            let transform = Transform { translation, rotation, scale };
            Node { parent, mesh, transform, ..Node::default() }
        });
        let (positions, indices) = (Buffer::from(positions).cast(), Buffer::from(indices));
        let (mut vertex_end_offset, mut index_end_offset) = (0, 0);
        let meshes = mesh_sizes.as_chunks().0.iter().map(|&[vertex_count, index_count]| {
            let (vertex_start_offset, index_start_offset) = (vertex_end_offset, index_end_offset);
            vertex_end_offset += vertex_count as usize;
            index_end_offset += index_count as usize;
            let primitive = Primitive {
                positions: positions.slice(vertex_start_offset..vertex_end_offset),
                indices: indices.slice(index_start_offset..index_end_offset),
                ..Primitive::default()
            };
            Mesh { primitives: vec![primitive], ..Mesh::default() }
        });
        let model = Model { nodes: nodes.collect(), meshes: meshes.collect(), ..Model::default() };
        Ok(Self(Picker::new(&model)))
    }

    #[wasm_bindgen(js_name = findNearestHit)]
    pub fn find_nearest_hit(
        &self,
        origin: &[f64],
        direction: &[f64],
    ) -> Result<Option<Ts<RayHit>>> {
        let ray = Ray::new(json::to_point(origin)?, json::to_point(direction)?)?;
        Ok(self.0.nearest(&ray).map(|hit| {
            json::to_js(&RayHit { node: hit.node, distance: hit.distance, normal: hit.normal })
        }))
    }
}
