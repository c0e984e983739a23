//! Algorithms on vertices and triangles that depend on no file format.

pub(crate) mod affine;
mod coincident;
pub(crate) mod compact;
mod gather;
mod lattice;
mod normals;
mod origin;
mod partition;
mod positions;
pub(crate) mod primitive;
mod remap;
pub(crate) mod shading;
#[cfg(feature = "tangents")]
mod tangents;
mod triangulate;
mod weld;

pub use normals::Normals;

pub(crate) use coincident::{WindingKey, find_coincident_faces};
pub(crate) use gather::gather_values;
pub(crate) use lattice::Lattice;
pub(crate) use origin::{ORIGIN_STEP, choose_origin, compute_radius};
pub(crate) use partition::{ElementList, ElementSubset, Partition, PartitionOptions};
pub(crate) use positions::{WorldPositions, compute_indexed_bounds};
#[cfg(feature = "fbx")]
pub(crate) use remap::deduplicate_vertices;
pub(crate) use remap::find_first_occurrences;
#[cfg(feature = "bake")]
pub(crate) use remap::to_position_key;
pub(crate) use triangulate::Triangulator;
pub(crate) use weld::{CornerIndices, Welder};
