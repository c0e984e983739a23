//! Small models and files, and functions that inspect them.

use std::sync::Arc;

use base64::Engine;
use glam::{DMat4, DVec3, Mat4, Vec3};
use meshwright::files::NoFiles;
use meshwright::model::*;
use meshwright::{Loader, Result, Warnings};
use serde_json::{Value, json};

pub const FBX_TEXT: &str = include_str!("data/flag.fbx");

/// A unit square that faces +Z, with the image upright on it.
pub fn create_square() -> Primitive {
    Primitive {
        indices: vec![0, 1, 2, 0, 2, 3].into(),
        positions: vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]].into(),
        normals: vec![[0.0, 0.0, 1.0]; 4].into(),
        uvs: vec![vec![[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].into()],
        material: Some(0),
        ..Primitive::default()
    }
}

pub fn create_model(primitive: Primitive) -> Model {
    Model {
        nodes: vec![Node { name: "panel".into(), mesh: Some(0), ..Node::default() }],
        meshes: vec![Mesh {
            name: "panel".into(),
            primitives: vec![primitive],
            morphs: vec![],
            ..Default::default()
        }],
        materials: vec![Material { name: "paint".into(), ..Material::default() }],
        ..Model::default()
    }
}

pub fn create_texture(name: &str, color: [u8; 4]) -> Texture {
    let pixels = Pixels { width: 2, height: 1, rgba: vec![color; 2] };
    Texture::new(Arc::new(pixels.to_image(name).unwrap()))
}

pub fn create_textured_model(name: &str, color: [u8; 4]) -> Model {
    let mut model = create_model(create_square());
    model.materials[0].base_color_texture = Some(create_texture(name, color));
    model
}

pub fn create_channel(node: usize, property: Property, times: &[f32], values: &[f32]) -> Channel {
    let (times, values) = (times.to_vec().into(), values.to_vec().into());
    Channel { node, property, interpolation: Interpolation::Linear, times, values }
}

/// A model that uses every feature of [`Model`]. Its two joints are 2 m above their bind pose.
pub fn create_character() -> Model {
    let create_influences = |joints, weights| Influences {
        joints: vec![joints; 4].into(),
        weights: vec![weights; 4].into(),
    };
    let mut model = create_model(Primitive {
        tangents: vec![[1.0, 0.0, 0.0, -1.0]; 4].into(),
        colors: vec![[0.25, 0.5, 1.0, 1.0]; 4].into(),
        uvs: vec![create_square().uvs[0].clone(), vec![[0.5; 2]; 4].into()],
        influences: vec![
            create_influences([0; 4], [0.75, 0.0, 0.0, 0.0]),
            create_influences([1, 0, 0, 0], [0.25, 0.0, 0.0, 0.0]),
        ],
        targets: vec![MorphTarget {
            positions: vec![[0.0, 0.0, 1.0]; 4].into(),
            ..MorphTarget::default()
        }],
        ..create_square()
    });
    model.meshes[0].morphs = vec![Morph { name: "smile".into(), weight: 0.5 }];
    model.nodes[0].skin = Some(0);
    let transform = Transform::from_translation([0.0, 2.0, 0.0]);
    model.nodes.push(Node { name: "hips".into(), transform, ..Node::default() });
    model.nodes.push(Node {
        name: "spine".into(),
        parent: Some(1),
        is_piece: true,
        ..Node::default()
    });
    let inverse_binds = vec![Mat4::IDENTITY.to_cols_array(); 2].into();
    model.skins =
        vec![Skin { name: "rig".into(), joints: vec![1, 2], inverse_binds, ..Default::default() }];
    let channels = vec![
        create_channel(0, Property::MorphWeights, &[0.0, 1.0], &[0.0, 1.0]),
        Channel {
            interpolation: Interpolation::Step,
            ..create_channel(1, Property::Rotation, &[0.5], &[0.0, 0.6, 0.0, 0.8])
        },
        Channel {
            interpolation: Interpolation::Cubic,
            ..create_channel(2, Property::Scale, &[0.0, 2.0], &[1.5; 18])
        },
    ];
    model.clips = vec![Clip { name: "wave".into(), channels, ..Default::default() }];

    let cloth_texture = Texture {
        sampler: Sampler { wrap: [Wrap::Clamp, Wrap::Mirror], nearest: true, ..Default::default() },
        uv_set: 1,
        transform: UvTransform { offset: [0.25, 0.5], rotation: 1.0, scale: [2.0, 3.0] },
        ..create_texture("cloth", [200, 100, 50, 255])
    };
    let values = json!({ "clearcoatFactor": 0.5, "clearcoatNormalTexture": { "scale": 2.0 } });
    let clearcoat = Extension {
        values: values.as_object().unwrap().clone(),
        textures: [("clearcoatNormalTexture".into(), cloth_texture.clone())].into(),
    };
    model.materials[0] = Material {
        name: "coat".into(),
        base_color: [0.1, 0.2, 0.3, 0.4],
        base_color_texture: Some(cloth_texture.clone()),
        metallic: 0.5,
        roughness: 0.25,
        metallic_roughness_texture: Some(create_texture("wear", [0, 1, 2, 255])),
        normal_texture: Some(cloth_texture.clone()),
        normal_scale: 0.5,
        occlusion_texture: Some(cloth_texture.clone()),
        occlusion_strength: 0.75,
        emissive: [1.0, 0.5, 0.0],
        emissive_texture: Some(cloth_texture),
        alpha_mode: AlphaMode::Mask { cutoff: 0.3 },
        double_sided: false,
        extensions: [("KHR_materials_clearcoat".into(), clearcoat)].into(),
        ..Default::default()
    };
    model
}

pub fn encode_glb(model: &Model) -> (Vec<u8>, Warnings) {
    let mut bytes = Vec::new();
    let warnings = meshwright::gltf::write_glb(model, &mut bytes).unwrap();
    (bytes, warnings)
}

/// The JSON and the binary chunk of a GLB file.
pub fn split_glb(glb: &[u8]) -> (Value, &[u8]) {
    let json_end_offset = 20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    (
        serde_json::from_slice(&glb[20..json_end_offset]).unwrap(),
        glb.get(json_end_offset + 8..).unwrap_or_default(),
    )
}

pub fn encode_base64(bytes: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

/// The model as the JSON of a `.gltf` file, for tests to edit.
pub fn encode_gltf(model: &Model) -> Value {
    let bytes = encode_glb(model).0;
    let (mut json, binary_chunk) = split_glb(&bytes);
    json["buffers"][0]["uri"] =
        format!("data:application/octet-stream;base64,{}", encode_base64(binary_chunk)).into();
    json
}

pub fn load_bytes(bytes: impl AsRef<[u8]>) -> Result<Model> {
    Loader::new().load_bytes("test", bytes.as_ref(), &NoFiles)
}

pub fn get_first_primitive(model: &Model) -> &Primitive {
    model.primitives().next().unwrap().1
}

/// The world position of every corner of a model that has no skins.
pub fn list_corner_positions(model: &Model) -> Vec<DVec3> {
    let world_matrices = model.world_matrices();
    let corner_positions = model.primitives().flat_map(|(node, primitive)| {
        let world_matrix = DMat4::from_cols_array(&world_matrices[node]);
        let positions =
            primitive.indices.iter().map(|&index| Vec3::from(primitive.positions[index as usize]));
        positions.map(move |position| world_matrix.transform_point3(position.into()))
    });
    corner_positions.collect()
}

#[track_caller]
pub fn assert_near<T: Into<f64> + Copy + std::fmt::Debug>(actual: &[T], expected: &[T]) {
    let is_near = |(&left, &right): (&T, &T)| (left.into() - right.into()).abs() < 1e-4;
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_near),
        "{actual:?} is not {expected:?}"
    );
}
