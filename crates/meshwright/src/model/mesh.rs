//! Indexed geometry, ready for a GPU.

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::{Buffer, Metadata, MorphTarget};

/// The geometry that a node instantiates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The name in the file; empty if it has none.
    pub name: String,
    /// One for each material and topology.
    pub primitives: Vec<Primitive>,
    /// The mesh's morph targets. Every primitive has one [`MorphTarget`] for each.
    pub morphs: Vec<Morph>,
    /// Application data.
    pub metadata: Metadata,
}

/// The name and default weight of a morph target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Morph {
    /// The name in the file; empty if it has none.
    pub name: String,
    /// The weight when no clip or caller overrides it.
    pub weight: f32,
}

/// What a primitive's indices describe.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Topology {
    /// Three indices each, anticlockwise from the front.
    #[default]
    Triangles,
    /// Two indices for each separate segment.
    Lines,
    /// One index each.
    Points,
}

impl Topology {
    /// The number of indices in one element.
    pub fn corners(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }
}

/// One draw call. Each vertex attribute is empty, or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Primitive {
    /// What `indices` describe.
    pub topology: Topology,
    /// Indices into the vertex attributes; never empty.
    pub indices: Buffer<u32>,
    /// An index into [`Model::materials`](super::Model::materials).
    pub material: Option<usize>,
    /// Finite positions in the node's space.
    pub positions: Buffer<[f32; 3]>,
    /// Unit normals. Without them, triangles are shaded flat.
    pub normals: Buffer<[f32; 3]>,
    /// Unit tangents, with the bitangent's sign in `w`.
    pub tangents: Buffer<[f32; 4]>,
    /// Sets of texture coordinates, none of them empty.
    pub uvs: Vec<Buffer<[f32; 2]>>,
    /// Linear colour and opacity, which multiply the material's.
    pub colors: Buffer<[f32; 4]>,
    /// Sets of four joints for each vertex. A vertex's weights sum to 1 over all the sets.
    pub influences: Vec<Influences>,
    /// One for each of [`Mesh::morphs`].
    pub targets: Vec<MorphTarget>,
    /// Application data.
    pub metadata: Metadata,
}

/// Four of the joints that influence each vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Influences {
    /// Indices into [`Skin::joints`](super::Skin::joints).
    pub joints: Buffer<[u16; 4]>,
    /// The weight of each joint.
    pub weights: Buffer<[f32; 4]>,
}

impl Primitive {
    /// The number of triangles, segments or points.
    pub fn element_count(&self) -> usize {
        self.indices.len() / self.topology.corners()
    }

    /// The minimum and maximum corners of the bounding box of `positions`.
    pub fn extent(&self) -> [[f32; 3]; 2] {
        super::compute_aabb(&self.positions)
    }

    /// A primitive whose vertex `i` is this one's `vertex_indices[i]`, drawn by `indices`.
    ///
    /// # Panics
    /// If an element of `vertex_indices` is out of range.
    #[must_use]
    pub fn with_vertices(&self, vertex_indices: &[u32], indices: Buffer<u32>) -> Self {
        fn gather_attribute<T: Pod + Send>(attribute: &[T], vertex_indices: &[u32]) -> Buffer<T> {
            if attribute.is_empty() {
                return Buffer::default();
            }
            vertex_indices.iter().map(|&vertex| attribute[vertex as usize]).collect()
        }

        let influences = self.influences.iter().map(|influence_set| Influences {
            joints: gather_attribute(&influence_set.joints, vertex_indices),
            weights: gather_attribute(&influence_set.weights, vertex_indices),
        });
        let targets = self.targets.iter().map(|target| MorphTarget {
            positions: target.positions.gather(vertex_indices),
            normals: target.normals.gather(vertex_indices),
            tangents: target.tangents.gather(vertex_indices),
        });
        Self {
            topology: self.topology,
            indices,
            material: self.material,
            positions: gather_attribute(&self.positions, vertex_indices),
            normals: gather_attribute(&self.normals, vertex_indices),
            tangents: gather_attribute(&self.tangents, vertex_indices),
            uvs: self.uvs.iter().map(|uv_set| gather_attribute(uv_set, vertex_indices)).collect(),
            colors: gather_attribute(&self.colors, vertex_indices),
            influences: influences.collect(),
            targets: targets.collect(),
            metadata: self.metadata.clone(),
        }
    }
}
