//! Writes a [`Model`] as a GLB file.

mod binary;
mod conform;
mod materials;
#[cfg(feature = "meshopt")]
mod meshopt;
mod metadata;
mod visibility;

use std::borrow::Cow;
use std::io::{BufWriter, Write};

use super::schema::{self, AccessorType, Attributes, Document, gl};
use super::{BINARY_CHUNK, GLB_MAGIC, JSON_CHUNK};
use crate::model::{
    Clip, Interpolation, Material, Mesh, PortableImages, Primitive, Property, Topology, Transform,
    validate_and_repair,
};
use crate::{Error, ErrorKind, Model, Result, Warnings};
use binary::BinaryChunk;

/// Small arrays are buffered into writes of this size; large ones are written directly.
const WRITE_BUFFER_BYTES: usize = 256 << 10;

/// The options of [`write_glb_with_options`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GlbOptions {
    /// Compresses vertices, indices and clips losslessly with `EXT_meshopt_compression`, which
    /// readers must then support.
    #[cfg(feature = "meshopt")]
    pub meshopt: bool,
}

/// Writes `model` as one GLB file, textures included. `writer` needs no buffering.
///
/// Anything that glTF does not allow is repaired or omitted, with a warning.
///
/// # Errors
/// Before anything is written: if the file would exceed GLB's limit of 4 GiB, or if the model
/// violates an invariant of its types, such as an index out of range. Later, only if `writer`
/// fails.
pub fn write_glb(model: &Model, writer: impl Write) -> Result<Warnings> {
    write_glb_with_options(model, writer, &GlbOptions::default())
}

/// Like [`write_glb`], with [`GlbOptions::meshopt`] set.
#[cfg(feature = "meshopt")]
pub fn write_meshopt_glb(model: &Model, writer: impl Write) -> Result<Warnings> {
    write_glb_with_options(model, writer, &GlbOptions { meshopt: true })
}

/// Like [`write_glb`], with `options`.
pub fn write_glb_with_options(
    model: &Model,
    mut writer: impl Write,
    options: &GlbOptions,
) -> Result<Warnings> {
    write_glb_to(model, &mut writer, options, &|_| ())
}

/// Calls `on_file_size` with the size in bytes before anything is written.
#[cfg_attr(not(feature = "meshopt"), expect(unused_variables, reason = "there is no other option"))]
pub(crate) fn write_glb_to(
    model: &Model,
    writer: &mut dyn Write,
    options: &GlbOptions,
    on_file_size: &dyn Fn(u32),
) -> Result<Warnings> {
    let mut warnings = Warnings::default();
    let mut model = Cow::Borrowed(model);
    validate_and_repair(&mut model, &mut warnings)?;
    let textures = model.materials.iter().flat_map(Material::textures);
    let images = PortableImages::from_textures(textures, &mut warnings);
    conform::conform_to_gltf(&mut model, &mut warnings);

    let mut binary_chunk = BinaryChunk::default();
    let mut document = describe_document(&model, &mut binary_chunk);
    materials::describe_materials(&model, &images, &mut document, &mut binary_chunk);
    metadata::describe_metadata(&model, &mut document);
    visibility::describe_visibility(&model, &mut document);
    #[cfg(feature = "meshopt")]
    if options.meshopt {
        meshopt::compress_views(&mut binary_chunk)?;
    }
    let binary_length = binary_chunk.move_into_document(&mut document);
    let mut json = serde_json::to_vec(&document).map_err(std::io::Error::from)?;
    json.resize(json.len().next_multiple_of(4), b' ');

    let file_size = 20 + json.len() as u64 + if binary_length > 0 { 8 + binary_length } else { 0 };
    let file_size = u32::try_from(file_size).map_err(|_| {
        let size_gib = file_size as f64 / f64::from(1 << 30);
        let message = format!(
            "the model needs {size_gib:.2} GiB, and a GLB file cannot exceed 4 GiB; \
             split the model, or save it as .obj"
        );
        Error::new(ErrorKind::TooLarge, message)
    })?;

    on_file_size(file_size);
    let mut writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, writer);
    let json_length = (json.len() as u32).to_le_bytes();
    let header = [GLB_MAGIC, 2_u32.to_le_bytes(), file_size.to_le_bytes(), json_length, JSON_CHUNK];
    writer.write_all(header.as_flattened())?;
    writer.write_all(&json)?;
    if binary_length > 0 {
        writer.write_all([(binary_length as u32).to_le_bytes(), BINARY_CHUNK].as_flattened())?;
        binary_chunk.write_to(&mut writer)?;
    }
    writer.flush()?;
    Ok(warnings)
}

/// Describes everything except the materials and the layout of the binary chunk.
fn describe_document<'a>(model: &'a Model, binary_chunk: &mut BinaryChunk<'a>) -> Document<'a> {
    let root_indices = (0..model.nodes.len()).filter(|&node| model.nodes[node].parent.is_none());
    let skins = model.skins.iter().map(|skin| schema::Skin {
        name: skin.name.clone(),
        joints: skin.joints.clone(),
        inverse_bind_matrices: Some(binary_chunk.add_inverse_binds(&skin.inverse_binds)),
        ..schema::Skin::default()
    });
    Document {
        asset: schema::Asset {
            version: "2.0".into(),
            generator: Some(concat!("Meshwright ", env!("CARGO_PKG_VERSION")).into()),
            ..schema::Asset::default()
        },
        scene: Some(0),
        scenes: vec![schema::Scene { nodes: root_indices.collect(), ..schema::Scene::default() }],
        nodes: describe_nodes(model),
        skins: skins.collect(),
        meshes: model.meshes.iter().map(|mesh| describe_mesh(mesh, binary_chunk)).collect(),
        animations: model.clips.iter().map(|clip| describe_clip(clip, binary_chunk)).collect(),
        ..Document::default()
    }
}

fn describe_nodes(model: &Model) -> Vec<schema::Node<'_>> {
    let output_nodes = model.nodes.iter().map(|node| {
        let Transform { translation, rotation, scale } = node.transform;
        schema::Node {
            name: node.name.as_str().into(),
            mesh: node.mesh,
            skin: node.skin,
            translation,
            rotation: (rotation != Transform::IDENTITY.rotation)
                .then(|| rotation.map(|component| component.clamp(-1.0, 1.0))),
            scale: (scale != Transform::IDENTITY.scale).then_some(scale),
            ..schema::Node::default()
        }
    });
    let mut nodes: Vec<_> = output_nodes.collect();
    for (index, node) in model.nodes.iter().enumerate() {
        if let Some(parent) = node.parent {
            nodes[parent].children.push(index);
        }
    }
    nodes
}

fn describe_mesh<'a>(mesh: &'a Mesh, binary_chunk: &mut BinaryChunk<'a>) -> schema::Mesh<'a> {
    schema::Mesh {
        name: mesh.name.as_str().into(),
        primitives: mesh
            .primitives
            .iter()
            .map(|primitive| describe_primitive(primitive, binary_chunk))
            .collect(),
        weights: mesh.morphs.iter().map(|morph| morph.weight).collect(),
        ..schema::Mesh::default()
    }
}

fn describe_primitive<'a>(
    primitive: &'a Primitive,
    binary_chunk: &mut BinaryChunk<'a>,
) -> schema::Primitive {
    let mut attributes = collect_attributes([
        ("POSITION", binary_chunk.add_positions(&primitive.positions)),
        ("NORMAL", binary_chunk.add_attribute(&primitive.normals)),
        ("TANGENT", binary_chunk.add_attribute(&primitive.tangents)),
        ("COLOR_0", binary_chunk.add_attribute(&primitive.colors)),
    ]);
    for (set_index, uvs) in primitive.uvs.iter().enumerate() {
        attributes.extend(
            binary_chunk
                .add_attribute(uvs)
                .map(|accessor| (format!("TEXCOORD_{set_index}").into(), accessor)),
        );
    }
    for (set_index, influences) in primitive.influences.iter().enumerate() {
        attributes.insert(
            format!("JOINTS_{set_index}").into(),
            binary_chunk.add_joints(&influences.joints),
        );
        let weight_accessor = binary_chunk.add_attribute(&influences.weights);
        attributes.extend(
            weight_accessor.map(|accessor| (format!("WEIGHTS_{set_index}").into(), accessor)),
        );
    }
    let targets = primitive.targets.iter().map(|target| {
        collect_attributes([
            ("POSITION", binary_chunk.add_morph_offsets(&target.positions)),
            ("NORMAL", binary_chunk.add_morph_offsets(&target.normals)),
            ("TANGENT", binary_chunk.add_morph_offsets(&target.tangents)),
        ])
    });
    schema::Primitive {
        attributes,
        targets: targets.collect(),
        indices: Some(binary_chunk.add_indices(primitive)),
        material: primitive.material,
        mode: match primitive.topology {
            Topology::Triangles => None,
            Topology::Lines => Some(gl::LINES),
            Topology::Points => Some(gl::POINTS),
        },
        ..schema::Primitive::default()
    }
}

fn collect_attributes<const N: usize>(accessors: [(&'static str, Option<usize>); N]) -> Attributes {
    let mut attributes = Attributes::new();
    attributes.extend(
        accessors.into_iter().filter_map(|(name, accessor)| Some((name.into(), accessor?))),
    );
    attributes
}

fn describe_clip<'a>(clip: &'a Clip, binary_chunk: &mut BinaryChunk<'a>) -> schema::Animation {
    let channel_pairs = clip.channels.iter().enumerate().map(|(sampler, channel)| {
        let (path, accessor_type) = match channel.property {
            Property::Translation => (schema::TargetPath::Translation, AccessorType::Vec3),
            Property::Rotation => (schema::TargetPath::Rotation, AccessorType::Vec4),
            Property::Scale => (schema::TargetPath::Scale, AccessorType::Vec3),
            Property::MorphWeights => (schema::TargetPath::Weights, AccessorType::Scalar),
        };
        let output_sampler = schema::AnimationSampler {
            input: binary_chunk.add_keyframe_times(&channel.times),
            output: binary_chunk.add_keyframe_values(&channel.values, accessor_type),
            interpolation: match channel.interpolation {
                Interpolation::Step => schema::Interpolation::Step,
                Interpolation::Linear => schema::Interpolation::Linear,
                Interpolation::Cubic => schema::Interpolation::CubicSpline,
            },
            ..schema::AnimationSampler::default()
        };
        let target = schema::Target { path, node: Some(channel.node) };
        (schema::Channel { sampler, target, ..schema::Channel::default() }, output_sampler)
    });
    let (channels, samplers) = channel_pairs.unzip();
    schema::Animation {
        name: clip.name.clone(),
        channels,
        samplers,
        ..schema::Animation::default()
    }
}
