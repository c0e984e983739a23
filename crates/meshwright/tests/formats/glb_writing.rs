//! Writing GLB. `cargo xtask test` also runs Khronos's validator on each file that is written here.

use std::path::Path;
use std::sync::Arc;

use meshwright::gltf::write_glb;
use meshwright::model::*;
use meshwright::{ErrorKind, WarningKind, Warnings};
use serde_json::{Value, json};

use crate::fixtures::*;

/// Writes `model` as `name`. Returns the reloaded model, the file's JSON and the writer's warnings.
pub fn round_trip_glb(name: &str, model: &Model) -> (Model, Value, Warnings) {
    let (bytes, warnings) = encode_glb(model);
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("glb-writer-output");
    std::fs::create_dir_all(&directory).unwrap();
    std::fs::write(directory.join(name).with_extension("glb"), &bytes).unwrap();
    (load_bytes(&bytes).unwrap_or_default(), split_glb(&bytes).0, warnings)
}

#[test]
fn round_trip_preserves_every_feature() {
    let (reloaded_model, _, warnings) = round_trip_glb("character", &create_character());
    assert_eq!(
        reloaded_model,
        Model { file_bounds: reloaded_model.file_bounds, ..create_character() }
    );
    assert!(warnings.is_empty());
}

#[test]
fn translations_keep_f64_precision() {
    let mut model = create_model(create_square());
    model.nodes[0].transform.translation = [39_500_000.123_456_78, 5_412_345.678, -0.001];
    assert_eq!(round_trip_glb("survey", &model).0.nodes, model.nodes);
}

#[test]
fn shared_arrays_and_equal_images_are_written_once() {
    let mut model = create_textured_model("a", [9; 4]);
    model.materials[0].emissive_texture = Some(create_texture("b", [9; 4]));
    model.meshes.push(model.meshes[0].clone());
    let json = round_trip_glb("shared", &model).1;
    assert_eq!(json["meshes"][0], json["meshes"][1]);
    assert_eq!(json["images"].as_array().unwrap().len(), 1);
}

#[test]
fn index_of_16_bits_is_never_the_restart_value() {
    for (vertex_count, component_type) in [(65_535, 5123), (65_536, 5125)] {
        let point_primitive = Primitive {
            topology: Topology::Points,
            indices: (0..vertex_count).collect(),
            positions: (0..vertex_count)
                .map(|index| [index as f32, -(index as f32), 1.0])
                .collect(),
            ..Primitive::default()
        };
        let (reloaded_model, json, _) = round_trip_glb(
            &format!("points-{vertex_count}"),
            &create_model(point_primitive.clone()),
        );
        assert_eq!(json["accessors"][1]["componentType"], component_type);
        assert_eq!(json["accessors"][0]["max"], json!([f64::from(vertex_count - 1), -0.0, 1.0]));
        assert_eq!(get_first_primitive(&reloaded_model).indices, point_primitive.indices);
    }
}

#[test]
fn primitive_without_a_material_is_grey() {
    let reloaded_model = round_trip_glb(
        "no-material",
        &create_model(Primitive { material: None, ..create_square() }),
    )
    .0;
    let material =
        &reloaded_model.materials[get_first_primitive(&reloaded_model).material.unwrap()];
    assert_eq!((material.base_color, material.metallic), (Color::UNPAINTED.to_linear(), 0.0));
}

#[test]
fn textured_primitive_without_uvs_is_written_with_zero_uvs() {
    let mut model = create_textured_model("a", [9; 4]);
    model.meshes[0].primitives[0].uvs.clear();
    let (reloaded_model, _, warnings) = round_trip_glb("no-uvs", &model);
    assert_eq!(*get_first_primitive(&reloaded_model).uvs[0], [[0.0; 2]; 4]);
    assert_eq!(warnings.count(WarningKind::UndefinedUv), 1);
}

#[test]
fn empty_elements_are_omitted() {
    assert_eq!(round_trip_glb("empty-model", &Model::default()).1["scenes"], json!([{}]));

    let mut model = create_character();
    model.meshes[0].primitives[0].targets[0] = MorphTarget::default();
    model.meshes.insert(0, Mesh { primitives: vec![Primitive::default()], ..Mesh::default() });
    (model.nodes[0].mesh, model.nodes[1].mesh, model.nodes[1].skin) = (Some(1), Some(0), Some(0));
    model.clips.push(Clip::default());
    let reloaded_model = round_trip_glb("empty", &model).0;
    assert_eq!((reloaded_model.meshes.len(), reloaded_model.clips.len()), (1, 1));
    assert_eq!(
        (reloaded_model.nodes[0].mesh, reloaded_model.nodes[1].mesh, reloaded_model.nodes[1].skin),
        (Some(0), None, None)
    );
    assert_eq!(reloaded_model.meshes[0].morphs, model.meshes[1].morphs);
}

#[test]
fn skin_is_written_with_one_root_and_distinct_joints() {
    let mut model = create_character();
    model.nodes[2].parent = None;
    let json = round_trip_glb("two-roots", &model).1;
    assert_eq!(json["nodes"][3]["children"], json!([1, 2]));

    model.skins[0].joints = vec![1, 1];
    let json = round_trip_glb("repeated-joint", &model).1;
    assert_eq!(
        (&json["skins"][0]["joints"], &json["nodes"][1]["children"]),
        (&json!([1, 3]), &json!([3]))
    );
}

#[test]
fn values_out_of_range_are_repaired() {
    let mut model = create_character();
    let primitive = &mut model.meshes[0].primitives[0];
    primitive.normals = vec![[0.0, 0.0, 2.0], [0.0; 3], [f32::NAN; 3], [0.0, 0.0, 1.0]].into();
    primitive.tangents = vec![[2.0, 0.0, 0.0, 0.0]; 4].into();
    primitive.colors = vec![[2.0, -1.0, f32::NAN, 1.0]; 4].into();
    let weights =
        vec![[1.0, 1.0, 2.0, 0.0], [0.0; 4], [-1.0, f32::NAN, 0.3, 0.0], [0.1, 0.0, 0.0, 0.0]];
    primitive.influences =
        vec![Influences { joints: vec![[1, 0, 1, 77]; 4].into(), weights: weights.into() }];
    model.nodes[1].transform.rotation = [0.0, 0.0, 0.0, 3.0];
    model.materials[0].roughness = 7.0;
    let rotation_channel = create_channel(1, Property::Rotation, &[-1.0, 1.0, 1.0], &[2.0; 12]);
    model.clips[0].channels = vec![
        rotation_channel.clone(),
        rotation_channel,
        create_channel(1, Property::MorphWeights, &[0.0], &[1.0]),
    ];

    let reloaded_model = round_trip_glb("repaired", &model).0;
    assert!(reloaded_model.warnings.is_empty());
    let primitive = get_first_primitive(&reloaded_model);
    assert_eq!(*primitive.normals, [[0.0, 0.0, 1.0]; 4]);
    assert_eq!(
        (primitive.tangents[0], primitive.colors[0]),
        ([1.0, 0.0, 0.0, 1.0], [1.0, 0.0, 1.0, 1.0])
    );
    let Influences { joints, weights } = &primitive.influences[0];
    assert_eq!(**joints, [[1, 0, 0, 0], [0; 4], [0, 0, 1, 0], [1, 0, 0, 0]]);
    assert_eq!(weights[..3], [[0.75, 0.25, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);
    assert_eq!(
        (reloaded_model.nodes[1].transform.rotation[3], reloaded_model.materials[0].roughness),
        (1.0, 1.0)
    );
    let [rotation_channel] = &reloaded_model.clips[0].channels[..] else {
        panic!("expected one channel")
    };
    assert_near(&rotation_channel.times, &[0.0, 1.0, 1.0]);
    assert_eq!(*rotation_channel.values, [0.5; 12]);
}

#[test]
fn anisotropy_is_written_with_tangents_or_is_omitted() {
    let mut model = create_model(create_square());
    model.materials[0].extensions.insert("KHR_materials_anisotropy".into(), Extension::default());
    let reloaded_model = round_trip_glb("anisotropy", &model).0;
    assert_eq!(
        (
            reloaded_model.materials[0].extensions.len(),
            get_first_primitive(&reloaded_model).tangents.len()
        ),
        (1, 4)
    );

    model.meshes[0].primitives[0].uvs.clear();
    let (reloaded_model, _, warnings) = round_trip_glb("anisotropy-no-uvs", &model);
    assert_eq!(
        (reloaded_model.materials[0].extensions.len(), warnings.count(WarningKind::BadMaterial)),
        (0, 1)
    );
}

#[test]
fn tga_is_converted_to_png_and_corrupt_image_is_reported() {
    let create_raw_texture = |format, bytes: &[u8]| {
        Some(Texture::new(Arc::new(Image {
            name: "rust".into(),
            format,
            bytes: bytes.to_vec().into(),
        })))
    };
    let mut model = create_model(create_square());
    let one_pixel_tga = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 30, 20, 10];
    model.materials[0].base_color_texture = create_raw_texture(ImageFormat::Tga, &one_pixel_tga);
    model.materials[0].emissive_texture =
        create_raw_texture(ImageFormat::Png, b"\x89PNG and no more");
    let (reloaded_model, _, warnings) = round_trip_glb("tga", &model);
    let [texture] = reloaded_model.materials[0].textures().collect::<Vec<_>>()[..] else {
        panic!("expected one texture")
    };
    assert_eq!(texture.image.format, ImageFormat::Png);
    assert_eq!(texture.image.decode().unwrap().rgba, [[10, 20, 30, 255]]);
    assert_eq!(warnings.count(WarningKind::BadTexture), 1);
}

#[test]
fn image_over_the_limit_is_not_decoded() {
    let header = [0, 0, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255, 24, 0];
    let image =
        Image { name: "oversized".into(), format: ImageFormat::Tga, bytes: header.to_vec().into() };
    assert_eq!(image.decode().unwrap_err().kind, ErrorKind::TooLarge);
}

#[test]
fn invalid_model_is_rejected_before_writing() {
    let mut bytes = Vec::new();
    let model = create_model(Primitive { indices: vec![0, 1, 4].into(), ..create_square() });
    let error = write_glb(&model, &mut bytes).unwrap_err();
    assert_eq!(
        (&*error.message, bytes.len()),
        ("mesh 0 (`panel`) uses vertex 4, but has only 4", 0)
    );
}

#[test]
fn model_over_4_gib_is_rejected_before_writing() {
    // Overlapping views of one array are each written in full.
    let shared_positions = Buffer::from(vec![[0.0; 3]; 1 << 20]);
    let point_primitives = (0..350).map(|start_index| Primitive {
        topology: Topology::Points,
        indices: vec![0].into(),
        positions: shared_positions.slice(start_index..shared_positions.len()),
        ..Primitive::default()
    });
    let mut model = create_model(create_square());
    model.meshes[0].primitives = point_primitives.collect();
    assert_eq!(write_glb(&model, &mut [0_u8; 0][..]).unwrap_err().kind, ErrorKind::TooLarge);
}
