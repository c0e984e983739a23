//! A 3D model in memory, independent of file format.
//!
//! Space is right-handed. Nodes have `f64` transforms, and meshes have `f32` vertices relative to
//! their nodes, which keeps a model precise far from the origin. Colours are linear, and the origin
//! of texture coordinates is the image's top left. Elements reference each other by index.

mod animation;
mod bounds;
mod buffer;
mod color;
mod cutout;
#[cfg(feature = "images")]
mod dds;
mod decompose;
mod default_material;
mod extension;
mod image;
mod influences;
pub(crate) mod inventory;
mod material;
mod mesh;
mod metadata;
mod morph;
#[cfg(feature = "images")]
mod packed_image;
#[cfg(feature = "images")]
mod pixel_budget;
#[cfg(feature = "images")]
mod pixels;
mod placement;
mod portable;
mod reduce;
mod remap;
mod repack;
mod rest_pose;
mod texture;
mod transform;
mod udim;
mod validation;

pub use animation::{Channel, Clip, Interpolation, Property, Skin};
pub use bounds::Bounds;
pub use buffer::Buffer;
pub use color::{Color, linear_to_srgb, srgb_to_linear};
pub use extension::{
    Extension, ExtensionColor, ExtensionFactor, ExtensionTexture, MaterialExtension,
};
pub use image::{Image, ImageFormat};
pub use material::{AlphaMode, Material, TextureSlot};
pub use mesh::{Influences, Mesh, Morph, Primitive, Topology};
pub use metadata::{Attribution, Metadata};
pub use morph::{MorphOffsets, MorphTarget};
#[cfg(feature = "images")]
pub use pixels::Pixels;
pub use placement::{Placement, UpAxis};
pub use texture::{MinFilter, Sampler, Texture, UvTransform, Wrap};
pub use transform::Transform;

pub(crate) use cutout::detect_cutouts;
pub(crate) use default_material::assign_default_materials;
#[cfg(feature = "images")]
pub(crate) use pixel_budget::PixelBudget;
pub(crate) use placement::MAX_POSITION_ERROR;
pub(crate) use portable::PortableImages;
pub(crate) use reduce::compute_aabb;
pub(crate) use remap::build_index_remap;
pub(crate) use repack::{ChannelMap, Repacker};
pub(crate) use rest_pose::{RestPose, RestPrimitive};
pub(crate) use transform::compute_cofactors;
pub(crate) use udim::UdimTile;
pub(crate) use validation::validate_and_repair;
#[cfg(feature = "gltf")]
pub(crate) use validation::{compute_vertex_size, create_element_error};

use glam::DAffine3;

use crate::Warnings;

/// A tree of nodes, and the meshes, materials, skins and clips that they use.
///
/// Cloning is cheap, since vertex data and images are shared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// Every node, each after its parent.
    pub nodes: Vec<Node>,
    /// The meshes that nodes instantiate.
    pub meshes: Vec<Mesh>,
    /// The materials that primitives use.
    pub materials: Vec<Material>,
    /// The joint lists of skinned nodes.
    pub skins: Vec<Skin>,
    /// Animations.
    pub clips: Vec<Clip>,
    /// The transform from the file's coordinates to the model's.
    pub placement: Placement,
    /// The bounding box of the referenced vertices, in the file's coordinates.
    pub file_bounds: Bounds,
    /// The maximum distance of a vertex from its position in the file, in metres after placement.
    pub max_error: f64,
    /// Repairs and omissions during loading.
    pub warnings: Warnings,
    /// Authorship and licences: one entry for each source file that states any.
    pub attributions: Vec<Attribution>,
    /// Application data of the whole file.
    pub metadata: Metadata,
    /// Application data of the file's scene.
    pub scene_metadata: Metadata,
}

/// A named transform in the hierarchy, optionally with a mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// The name in the file; empty if it has none.
    pub name: String,
    /// The index of the parent, which is lower than this node's, or `None` for a root.
    pub parent: Option<usize>,
    /// From this node's space to its parent's.
    pub transform: Transform,
    /// An index into [`Model::meshes`].
    pub mesh: Option<usize>,
    /// An index into [`Model::skins`]. A skinned mesh is transformed by its joints, not by this
    /// node.
    pub skin: Option<usize>,
    /// Whether this is one spatial partition of its parent, an object too large for `f32`
    /// precision.
    pub is_piece: bool,
    /// Whether the file hides this node's mesh. Children do not inherit it: each has its own flag.
    pub is_hidden: bool,
    /// Application data, such as a part's properties.
    pub metadata: Metadata,
}

impl Node {
    /// The index of the mesh that is drawn: `mesh`, unless the node is hidden.
    pub fn visible_mesh(&self) -> Option<usize> {
        self.mesh.filter(|_| !self.is_hidden)
    }
}

/// Element counts of a model. A mesh is counted once for each node that instantiates it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Vertices in GPU buffers.
    pub vertices: u64,
    /// Triangles.
    pub triangles: u64,
    /// Line segments.
    pub lines: u64,
    /// Points.
    pub points: u64,
}

impl Model {
    /// Every visible primitive, with the index of its node.
    pub fn primitives(&self) -> impl Iterator<Item = (usize, &Primitive)> {
        self.nodes.iter().enumerate().flat_map(|(index, node)| {
            let primitives =
                node.visible_mesh().map_or(&[][..], |mesh| &self.meshes[mesh].primitives);
            primitives.iter().map(move |primitive| (index, primitive))
        })
    }

    /// Counts the visible elements.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for (_, primitive) in self.primitives() {
            counts.vertices += primitive.positions.len() as u64;
            *match primitive.topology {
                Topology::Triangles => &mut counts.triangles,
                Topology::Lines => &mut counts.lines,
                Topology::Points => &mut counts.points,
            } += primitive.element_count() as u64;
        }
        counts
    }

    /// The index of the part that `node` belongs to: its parent if it is a piece, else `node`.
    pub fn part_of(&self, node: usize) -> usize {
        self.nodes[node].parent.filter(|_| self.nodes[node].is_piece).unwrap_or(node)
    }

    /// For each node, the column-major matrix from its space to the model's.
    pub fn world_matrices(&self) -> Vec<[f64; 16]> {
        let world_transforms = self.compute_world_transforms().into_iter();
        world_transforms
            .map(|world_transform| glam::DMat4::from(world_transform).to_cols_array())
            .collect()
    }

    pub(crate) fn compute_world_transforms(&self) -> Vec<DAffine3> {
        let mut world_transforms: Vec<DAffine3> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let local_transform = node.transform.to_affine();
            world_transforms.push(
                node.parent
                    .map_or(local_transform, |parent| world_transforms[parent] * local_transform),
            );
        }
        world_transforms
    }

    /// The bounding box of all vertices in model space, after placement, with skins in the rest
    /// pose.
    pub fn bounds(&self) -> Bounds {
        RestPose::new(self).compute_bounds()
    }

    /// Replaces the base colour of every material. Textures are kept and tinted, and opacity is
    /// multiplied.
    pub fn recolor(&mut self, color: Color) {
        let default_material_index = self.materials.len();
        for primitive in self.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
            if *primitive.material.get_or_insert(default_material_index) == self.materials.len() {
                self.materials.push(Material::default());
            }
        }
        for material in &mut self.materials {
            material.recolor(color);
        }
    }
}
