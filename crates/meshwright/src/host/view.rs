//! Flattened views of a model: indexed lists of the objects that an engine creates.
//!
//! A view is in the model's own space; apply a [`Convention`](super::convention::Convention) when
//! reading it. It holds no vertex or image data, so it is cheap to send to another thread.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{
    AlphaMode, Buffer, Image, Material, Morph, Primitive, Sampler, Texture, TextureSlot, Topology,
    Transform, UvTransform,
};
use crate::redact::redact_urls_in_text;
use crate::{Color, Model};

/// The structure of a model, with the primitives and morphs of all meshes in one list each.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelView {
    /// The nodes, each after its parent.
    pub nodes: Vec<NodeView>,
    /// The skins.
    pub skins: Vec<SkinView>,
    /// The primitives, in mesh order.
    pub primitives: Vec<PrimitiveView>,
    /// The morph targets, in mesh order.
    pub morphs: Vec<Morph>,
    /// The model's materials, followed by defaults for primitives that have none.
    pub materials: Vec<MaterialView>,
    /// The number of distinct images.
    pub image_count: usize,
    /// See [`Model::max_error`].
    pub max_error: f64,
    /// One line for each warning, with its line number and count.
    pub warnings: String,
}

/// A node of a [`ModelView`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeView {
    /// The name in the file.
    pub name: String,
    /// The index of the parent node.
    pub parent: Option<usize>,
    /// From the node's space to its parent's.
    pub transform: Transform,
    /// A range of [`ModelView::primitives`]; empty if the node is hidden or has no mesh.
    pub primitives: Range<usize>,
    /// An index into [`ModelView::skins`].
    pub skin: Option<usize>,
}

/// A skin of a [`ModelView`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SkinView {
    /// The node index of each joint.
    pub joints: Vec<usize>,
    /// The column-major inverse bind matrix of each joint.
    pub inverse_binds: Vec<[f32; 16]>,
}

/// A primitive of a [`ModelView`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PrimitiveView {
    /// The primitive topology.
    pub topology: Topology,
    /// The number of vertices.
    pub vertex_count: usize,
    /// The number of indices.
    pub index_count: usize,
    /// An index into [`ModelView::materials`].
    pub material: usize,
    /// The number of texture coordinate sets.
    pub uv_set_count: usize,
    /// The number of sets of four joints and weights.
    pub joint_set_count: usize,
    /// A range of [`ModelView::morphs`].
    pub morphs: Range<usize>,
    /// Whether [`Attribute::Normals`] has elements.
    pub has_normals: bool,
    /// Whether [`Attribute::Tangents`] has elements.
    pub has_tangents: bool,
    /// Whether [`Attribute::Colors`] has elements.
    pub has_colors: bool,
}

impl PrimitiveView {
    /// The attributes that [`ModelBuffers::get_array`] accepts. Some may have no elements.
    pub fn list_attributes(&self) -> impl Iterator<Item = Attribute> + use<> {
        use Attribute::*;
        let skin_attributes =
            (0..self.joint_set_count).flat_map(|set_index| [Joints(set_index), Weights(set_index)]);
        let morph_attributes = (0..self.morphs.len())
            .flat_map(|morph_index| [MorphPositions(morph_index), MorphNormals(morph_index)]);
        let uv_attributes = (0..self.uv_set_count).map(Uvs);
        let unindexed_attributes = [Indices, Positions, Normals, Tangents, Colors];
        unindexed_attributes
            .into_iter()
            .chain(uv_attributes)
            .chain(skin_attributes)
            .chain(morph_attributes)
    }
}

/// One array of a [`Primitive`]. The number is the index of a set or of a morph target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Attribute {
    /// Elements are `u32`.
    Indices,
    /// Elements are `[f32; 3]`.
    Positions,
    /// Elements are `[f32; 3]`.
    Normals,
    /// Elements are `[f32; 4]`.
    Tangents,
    /// Elements are `[f32; 4]`.
    Colors,
    /// Elements are `[f32; 2]`.
    Uvs(usize),
    /// Elements are `[u16; 4]`.
    Joints(usize),
    /// Elements are `[f32; 4]`.
    Weights(usize),
    /// Elements are `[f32; 3]`.
    MorphPositions(usize),
    /// Elements are `[f32; 3]`.
    MorphNormals(usize),
}

/// A material of a [`ModelView`]. The factors are those of [`Material`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "`Material` documents the fields of the same names")]
pub struct MaterialView {
    pub name: String,
    pub base_color: [f32; 4],
    pub emissive: [f32; 3],
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha_mode: AlphaMode,
    pub double_sided: bool,
    /// The texture in each of [`TextureSlot::ALL`].
    pub textures: [Option<TextureView>; 5],
}

impl MaterialView {
    fn new(material: &Material, image_table: &mut ImageTable) -> Self {
        // Images of extensions get an index too.
        material.textures().for_each(|texture| _ = image_table.insert(&texture.image));
        let textures = TextureSlot::ALL.map(|slot| material.get_texture(slot));
        Self {
            name: material.name.clone(),
            base_color: material.base_color,
            emissive: material.emissive,
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            alpha_mode: material.alpha_mode,
            double_sided: material.double_sided,
            textures: textures.map(|texture| Some(TextureView::new(texture?, image_table))),
        }
    }

    /// Applies [`Material::recolor`].
    pub fn recolor(&mut self, color: Color) {
        let Self { base_color, alpha_mode, .. } = *self;
        let mut material = Material { base_color, alpha_mode, ..Material::default() };
        material.recolor(color);
        (self.base_color, self.alpha_mode) = (material.base_color, material.alpha_mode);
    }
}

/// A texture of a [`MaterialView`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TextureView {
    /// An index into [`ModelBuffers::images`].
    pub image: usize,
    /// The index of the texture coordinate set.
    pub uv_set: usize,
    /// Wrapping and filtering.
    pub sampler: Sampler,
    /// Applied to texture coordinates before sampling.
    pub transform: UvTransform,
}

impl TextureView {
    fn new(texture: &Texture, image_table: &mut ImageTable) -> Self {
        let Texture { uv_set, sampler, transform, .. } = *texture;
        Self { image: image_table.insert(&texture.image), uv_set, sampler, transform }
    }
}

/// Assigns consecutive indices to distinct images, which it compares by address.
#[derive(Debug, Default)]
pub struct ImageTable {
    images: Vec<Arc<Image>>,
    index_by_address: BTreeMap<usize, usize>,
}

impl ImageTable {
    /// Adds `image` unless the table has it, and returns its index.
    pub fn insert(&mut self, image: &Arc<Image>) -> usize {
        *self.index_by_address.entry(Arc::as_ptr(image).addr()).or_insert_with(|| {
            self.images.push(image.clone());
            self.images.len() - 1
        })
    }

    /// The images, in index order.
    pub fn images(&self) -> &[Arc<Image>] {
        &self.images
    }
}

/// The vertex and image data that a [`ModelView`] refers to.
#[derive(Debug)]
pub struct ModelBuffers {
    model: Model,
    /// For each primitive of the view, its mesh index and its index within that mesh.
    primitive_locations: Vec<(usize, usize)>,
    image_table: ImageTable,
}

impl ModelBuffers {
    /// The model, in which every primitive has a material.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The encoded images.
    pub fn images(&self) -> &[Arc<Image>] {
        self.image_table.images()
    }

    /// The bytes of an array; empty if the primitive lacks it. This makes sparse morphs dense.
    ///
    /// # Panics
    /// If `primitive_index` is out of range, or [`PrimitiveView::list_attributes`] omits `attribute`.
    pub fn get_array(&self, primitive_index: usize, attribute: Attribute) -> Buffer<u8> {
        let (mesh_index, index_in_mesh) = self.primitive_locations[primitive_index];
        let primitive = &self.model.meshes[mesh_index].primitives[index_in_mesh];
        match attribute {
            Attribute::Indices => primitive.indices.cast(),
            Attribute::Positions => primitive.positions.cast(),
            Attribute::Normals => primitive.normals.cast(),
            Attribute::Tangents => primitive.tangents.cast(),
            Attribute::Colors => primitive.colors.cast(),
            Attribute::Uvs(set_index) => primitive.uvs[set_index].cast(),
            Attribute::Joints(set_index) => primitive.influences[set_index].joints.cast(),
            Attribute::Weights(set_index) => primitive.influences[set_index].weights.cast(),
            Attribute::MorphPositions(morph_index) => {
                primitive.targets[morph_index].positions.cast()
            }
            Attribute::MorphNormals(morph_index) => primitive.targets[morph_index].normals.cast(),
        }
    }
}

/// Splits `model` into its structure and its bulk data.
pub fn flatten_model(mut model: Model) -> (ModelView, ModelBuffers) {
    model.paint_unpainted();
    let primitive_count = model.meshes.iter().map(|mesh| mesh.primitives.len()).sum();
    let mut primitives = Vec::with_capacity(primitive_count);
    let mut primitive_locations = Vec::with_capacity(primitive_count);
    let mut primitive_ranges_by_mesh = Vec::with_capacity(model.meshes.len());
    let mut morphs = Vec::new();
    for (mesh_index, mesh) in model.meshes.iter().enumerate() {
        let morph_range = morphs.len()..morphs.len() + mesh.morphs.len();
        morphs.extend_from_slice(&mesh.morphs);
        primitive_ranges_by_mesh.push(primitives.len()..primitives.len() + mesh.primitives.len());
        for (index_in_mesh, primitive) in mesh.primitives.iter().enumerate() {
            primitives.push(describe_primitive(primitive, morph_range.clone()));
            primitive_locations.push((mesh_index, index_in_mesh));
        }
    }
    let nodes = model.nodes.iter().map(|node| NodeView {
        name: node.name.clone(),
        parent: node.parent,
        transform: node.transform,
        primitives: node.visible_mesh().map_or(0..0, |mesh| primitive_ranges_by_mesh[mesh].clone()),
        skin: node.skin,
    });
    let skins = model.skins.iter().map(|skin| SkinView {
        joints: skin.joints.clone(),
        inverse_binds: skin.inverse_binds.to_vec(),
    });
    let mut image_table = ImageTable::default();
    let materials =
        model.materials.iter().map(|material| MaterialView::new(material, &mut image_table));
    let view = ModelView {
        nodes: nodes.collect(),
        skins: skins.collect(),
        primitives,
        morphs,
        materials: materials.collect(),
        image_count: image_table.images.len(),
        max_error: model.max_error,
        warnings: redact_urls_in_text(
            &Vec::from_iter(model.warnings.iter().map(ToString::to_string)).join("\n"),
        ),
    };
    (view, ModelBuffers { model, primitive_locations, image_table })
}

fn describe_primitive(primitive: &Primitive, morph_range: Range<usize>) -> PrimitiveView {
    PrimitiveView {
        topology: primitive.topology,
        vertex_count: primitive.positions.len(),
        index_count: primitive.indices.len(),
        material: primitive.material.unwrap_or_default(),
        uv_set_count: primitive.uvs.len(),
        joint_set_count: primitive.influences.len(),
        morphs: morph_range,
        has_normals: !primitive.normals.is_empty(),
        has_tangents: !primitive.tangents.is_empty(),
        has_colors: !primitive.colors.is_empty(),
    }
}
