use std::sync::Arc;

use glam::DVec3;
use meshwright::model::*;
use meshwright::{WarningKind, Warnings};
use serde_json::{Value, json};

use crate::fixtures::*;

/// The model after saving and loading, and the text of its OBJ file.
fn round_trip_obj(model: &Model) -> (Model, String) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("my model.obj");
    model.save(&path).unwrap();
    let reloaded_model = meshwright::load(&path).unwrap();
    assert_eq!(*reloaded_model.warnings, []);
    (reloaded_model, std::fs::read_to_string(path).unwrap())
}

#[test]
fn numbers_are_short_and_vertices_are_shared() {
    let mut model = create_model(create_square());
    let line_primitive =
        Primitive { topology: Topology::Lines, indices: vec![0, 2].into(), ..create_square() };
    let point_primitive =
        Primitive { topology: Topology::Points, indices: vec![3].into(), ..create_square() };
    model.meshes[0].primitives.extend([line_primitive, point_primitive]);
    let expected_text = "# Written by Meshwright\nmtllib my_model.mtl\no panel\n\
        v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n\
        vn 0 0 1\nvn 0 0 1\nvn 0 0 1\nvn 0 0 1\n\
        usemtl paint\nf 1/1/1 2/2/2 3/3/3\nf 1/1/1 3/3/3 4/4/4\nusemtl paint\nl 1 3\nusemtl paint\np 4\n";
    assert_eq!(round_trip_obj(&model).1, expected_text);
}

#[test]
fn object_of_40_km_at_survey_coordinates_round_trips_as_one_object() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut create_point =
        |x: f64| DVec3::new(39_500_000.0 + x + rng.f64(), 4_100_000.0 + rng.f64(), rng.f64());
    let points: Vec<DVec3> =
        (0..20_000).map(|index| create_point(2.0 * f64::from(index))).collect();
    let mut text = String::from("o tunnel\n");
    text.extend(points.iter().map(|point| format!("v {} {} {}\n", point.x, point.y, point.z)));
    text.extend(
        (1..points.len() - 1).map(|index| format!("f {index} {} {}\n", index + 1, index + 2)),
    );
    let model = load_bytes(text).unwrap();
    assert!(model.nodes.iter().any(|node| node.is_piece));

    let (reloaded_model, text) = round_trip_obj(&model);
    assert_eq!((text.matches("\no ").count(), text.matches("\nv ").count()), (1, points.len()));
    assert_eq!(reloaded_model.counts().triangles, model.counts().triangles);
    for corner in list_corner_positions(&reloaded_model) {
        let source_point = points[((corner.x - 39_499_999.5) / 2.0) as usize];
        assert!(corner.distance(source_point) < 0.000_25, "{corner} is not {source_point}");
    }
}

#[test]
fn mirrored_node_keeps_its_front_face() {
    let mut model = create_model(create_square());
    model.nodes[0].transform.scale = [1.0, 1.0, -1.0];
    let reloaded_model = round_trip_obj(&model).0;
    let [a, b, c, ..] = list_corner_positions(&reloaded_model)[..] else {
        panic!("expected at least 3 corners")
    };
    assert_eq!(
        ((b - a).cross(c - a), get_first_primitive(&reloaded_model).normals[0]),
        (DVec3::NEG_Z, [0.0, 0.0, -1.0])
    );
}

#[test]
fn character_is_written_in_rest_pose_with_vertex_colors() {
    let reloaded_model = round_trip_obj(&create_character()).0;
    assert_eq!(reloaded_model.file_bounds, Bounds { min: [0.0, 2.0, 0.5], max: [1.0, 3.0, 0.5] });
    assert_near(
        &get_first_primitive(&reloaded_model).colors[0],
        &get_first_primitive(&create_character()).colors[0],
    );
    assert_eq!(
        get_first_primitive(&reloaded_model).uvs[0][0],
        [0.5; 2],
        "the set that the textures use"
    );

    let directory = tempfile::tempdir().unwrap();
    assert!(
        create_character()
            .save(directory.path().join("a.obj"))
            .unwrap()
            .count(WarningKind::Ignored)
            > 0
    );
}

#[test]
fn material_round_trips() {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name| directory.path().join(name);
    let mtl_text = "newmtl steel plate\nKd 0.2 0.4 0.6\nd 0.5\nKe 2 1 0\nPr 0.25\nPm 0.75\nNi 1.25\nPc 0.5\n\
        Pcr 0.25\nPs 0.5\naniso 0.5\nanisor 0.25\nmap_Kd -s 2 4 -o 0.5 0.25 -clamp on a.png\nnorm -bm 2 a.png\n";
    std::fs::write(get_path("a.mtl"), mtl_text).unwrap();
    std::fs::write(get_path("a.png"), &*create_texture("a", [9; 4]).image.bytes).unwrap();
    std::fs::write(
        get_path("a.obj"),
        "mtllib a.mtl\nusemtl steel plate\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
    )
    .unwrap();
    let model = meshwright::load(get_path("a.obj")).unwrap();
    assert_eq!(model.materials[0].extensions.len(), 5);
    assert_eq!(round_trip_obj(&model).0.materials, model.materials);
}

#[test]
fn names_are_sanitized_and_stay_distinct() {
    let mut model = create_textured_model("../up\n-s 2 #", [9; 4]);
    model.nodes[0].name = "a\nv 9 9 9\\".into();
    model.materials[0].name = "b\rmap_Kd x.png".into();
    model.materials.push(Material { name: "b\nmap_Kd x.png".into(), ..Material::default() });
    model.meshes[0].primitives.push(Primitive { material: Some(1), ..create_square() });
    let reloaded_model = round_trip_obj(&model).0;
    assert_eq!(reloaded_model.nodes[0].name, "a_v 9 9 9_");
    let material_names: Vec<_> =
        reloaded_model.materials.iter().map(|material| &material.name).collect();
    assert_eq!(material_names, ["b_map_Kd x.png", "b_map_Kd x.png-2"]);
    assert_eq!(reloaded_model.materials[0].textures().next().unwrap().image.name, "_up_-s_2__");
}

/// The warnings of saving `model` as OBJ, and the text of its MTL file.
fn save_obj(model: &Model) -> (Warnings, String) {
    let directory = tempfile::tempdir().unwrap();
    let warnings = model.save(directory.path().join("a.obj")).unwrap();
    (warnings, std::fs::read_to_string(directory.path().join("a.mtl")).unwrap())
}

fn set_extension(model: &mut Model, name: &str, values: Value) {
    let extension = Extension { values: values.as_object().unwrap().clone(), ..Default::default() };
    model.materials[0].extensions.insert(format!("KHR_materials_{name}"), extension);
}

fn get_base_texture_mut(model: &mut Model) -> &mut Texture {
    model.materials[0].base_color_texture.as_mut().unwrap()
}

fn get_first_primitive_mut(model: &mut Model) -> &mut Primitive {
    &mut model.meshes[0].primitives[0]
}

#[test]
fn default_values_emit_no_warning() {
    let mut model = create_textured_model("a", [9; 4]);
    get_base_texture_mut(&mut model).sampler.min_filter = Some(MinFilter::LinearMipmapLinear);
    get_first_primitive_mut(&mut model).colors = vec![[0.5, 0.5, 0.5, 1.0]; 4].into();
    set_extension(&mut model, "specular", json!({ "specularColorFactor": [1, 1, 1] }));
    set_extension(&mut model, "transmission", json!({ "transmissionFactor": 0 }));
    assert_eq!(*save_obj(&model).0, []);
}

#[test]
fn each_omission_is_reported_in_exactly_one_warning() {
    type ModelEdit = fn(&mut Model);
    let cases: &[(&str, ModelEdit)] = &[
        ("hidden nodes", |model| {
            model.nodes.push(Node { is_hidden: true, ..model.nodes[0].clone() })
        }),
        ("without a node", |model| model.meshes.push(model.meshes[0].clone())),
        ("hierarchy", |model| model.nodes.push(Node { name: "socket".into(), ..Node::default() })),
        ("extras", |model| model.scene_metadata = Metadata::from_extras(json!({ "id": 7 }))),
        ("extras", |model| {
            get_first_primitive_mut(model).metadata = Metadata::from_extras(json!(7))
        }),
        ("were changed", |model| model.nodes[0].name = "pump #2".into()),
        ("were changed", |model| model.materials.push(model.materials[0].clone())),
        ("tangents", |model| model.generate_tangents()),
        ("further sets", |model| {
            get_first_primitive_mut(model).uvs.push(create_square().uvs[0].clone())
        }),
        ("vertex alpha", |model| get_first_primitive_mut(model).colors = vec![[0.5; 4]; 4].into()),
        ("lines and points", |model| get_first_primitive_mut(model).topology = Topology::Points),
        ("single-sided", |model| model.materials[0].double_sided = false),
        ("alpha cutoff", |model| model.materials[0].alpha_mode = AlphaMode::Mask { cutoff: 0.3 }),
        ("rotation", |model| get_base_texture_mut(model).transform.rotation = 1.0),
        ("wrapping", |model| get_base_texture_mut(model).sampler.wrap[0] = Wrap::Clamp),
        ("wrapping", |model| get_base_texture_mut(model).sampler.wrap = [Wrap::Mirror; 2]),
        ("minification", |model| {
            get_base_texture_mut(model).sampler.min_filter = Some(MinFilter::Linear)
        }),
        ("magnification", |model| {
            model.materials[0].normal_texture = Some(get_base_texture_mut(model).clone());
            get_base_texture_mut(model).sampler.nearest = true;
        }),
        ("occlusion strength", |model| {
            model.materials[0].occlusion_texture = Some(get_base_texture_mut(model).clone());
            model.materials[0].occlusion_strength = 0.5;
        }),
        ("roughness or metallic map", |model| {
            model.materials[0].metallic_roughness_texture =
                Some(get_base_texture_mut(model).clone());
            model.materials[0].roughness = 0.5;
        }),
        ("factor of 0", |model| {
            model.materials[0].emissive_texture = Some(get_base_texture_mut(model).clone())
        }),
        ("KHR_materials_unlit", |model| set_extension(model, "unlit", json!({}))),
        ("KHR_materials_volume", |model| {
            set_extension(model, "volume", json!({ "thicknessFactor": 1 }))
        }),
        ("sheen.sheenColorFactor", |model| {
            set_extension(model, "sheen", json!({ "sheenColorFactor": [1, 0, 0] }));
        }),
    ];
    for (expected_message, edit) in cases {
        let mut model = create_textured_model("a", [9; 4]);
        edit(&mut model);
        let warnings = save_obj(&model).0;
        let [warning] = &warnings[..] else { panic!("{expected_message}: {warnings:?}") };
        assert!(
            warning.message.contains(expected_message) && warning.count == 1,
            "{expected_message}: {warning}"
        );
    }
}

#[test]
fn omissions_of_a_character_are_counted_separately() {
    let mut model = create_character();
    model.clips.push(model.clips[0].clone());
    let warnings = save_obj(&model).0;
    for (expected_message, expected_count) in [
        ("skins", 1),
        ("morph targets", 1),
        ("clips", 2),
        ("coordinate set for each map", 1),
        ("clearcoat.clearcoatNormalTexture", 1),
    ] {
        let matching_warnings =
            warnings.iter().filter(|warning| warning.message.contains(expected_message));
        assert!(
            matching_warnings.map(|warning| warning.count).eq([expected_count]),
            "{expected_message}: {warnings:?}"
        );
    }
}

#[test]
fn attribution_is_written_as_escaped_comments() {
    let mut model = create_model(create_square());
    let xmp = Some(Arc::new(json!({ "dc:creator": ["Bo"] })));
    let extras = Some(Arc::new(json!({ "author\nv 7 7 7": "Ann", "bio": "é".repeat(2000) })));
    model.attributions.push(Attribution {
        copyright: "© Ann\nv 9 9 9\rf 1 2 3\u{2028}C:\\ ".into(),
        metadata: Metadata { extras, xmp },
        vrm_meta: Some(Arc::new(json!({ "licenseName": "CC_BY\\" }))),
    });
    model.meshes[0].name = "panel mesh".into();
    assert_eq!(*save_obj(&model).0, []);

    let (reloaded_model, text) = round_trip_obj(&model);
    assert_eq!(list_corner_positions(&reloaded_model), list_corner_positions(&model));
    assert_eq!(reloaded_model.materials, model.materials);
    for expected_comment in [
        "# Copyright: © Ann\n# Copyright: v 9 9 9\n# Copyright: f 1 2 3\n# Copyright: \"C:\\\"\n",
        "# Attribution: v 7 7 7: Ann\n",
        "# VRM meta: \"licenseName: CC_BY\\\"\n",
        "# XMP: dc:creator: [\"Bo\"]\n",
        "# Mesh: panel mesh\n",
    ] {
        assert!(text.contains(expected_comment), "{expected_comment} is not in {text}");
    }
    assert_eq!(text.matches('é').count(), 2000);
    assert!(text.lines().all(|line| line.len() < 1000));
}

#[test]
fn nearest_filtering_is_written() {
    const NEAREST_FILTER_STATEMENT: &str =
        "interpolateMode NEAREST_MAGNIFICATION_TRILINEAR_MIPMAP_MINIFICATION\n";
    for is_nearest in [false, true] {
        let mut model = create_textured_model("a", [9; 4]);
        get_base_texture_mut(&mut model).sampler.nearest = is_nearest;
        let (warnings, mtl_text) = save_obj(&model);
        assert_eq!((warnings.len(), mtl_text.contains(NEAREST_FILTER_STATEMENT)), (0, is_nearest));
    }
}

#[test]
fn factors_and_extension_maps_round_trip() {
    let mut model = create_model(create_square());
    set_extension(&mut model, "emissive_strength", json!({ "emissiveStrength": 4 }));
    set_extension(&mut model, "specular", json!({}));
    let material = &mut model.materials[0];
    let specular_extension = material.extensions.get_mut("KHR_materials_specular").unwrap();
    specular_extension
        .textures
        .insert("specularColorTexture".into(), create_texture("shine", [7; 4]));
    material.metallic_roughness_texture = Some(create_texture("wear", [255; 4]));
    material.emissive = [0.5, 0.25, 0.0];
    (material.alpha_mode, material.base_color[3]) = (AlphaMode::Mask { cutoff: 0.5 }, 0.7);
    assert_eq!(*save_obj(&model).0, []);

    let reloaded_model = round_trip_obj(&model).0.materials.remove(0);
    assert_eq!((reloaded_model.metallic, reloaded_model.base_color[3]), (0.0, 1.0));
    let strength =
        &reloaded_model.extensions["KHR_materials_emissive_strength"].values["emissiveStrength"];
    let radiance =
        reloaded_model.emissive.map(|channel| f64::from(channel) * strength.as_f64().unwrap());
    assert_near(&radiance, &[2.0, 1.0, 0.0]);
    assert!(reloaded_model.textures().any(|texture| texture.image.name == "shine"));
}
