//! Non-geometry content of a glTF file is preserved by a conversion, or reported in a warning.

use std::sync::Arc;

use meshwright::files::MemoryFiles;
use meshwright::model::*;
use meshwright::{Loader, WarningKind};
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::glb_writing::round_trip_glb;
use crate::gltf_reading::{add_view, append_element, edit_square_gltf, load_json};

fn has_warning(model: &Model, text: &str) -> bool {
    model.warnings.iter().any(|warning| warning.message.contains(text))
}

fn create_xmp_packet(source: &str) -> Value {
    json!({ "@context": { "dc": "http://purl.org/dc/elements/1.1/" }, "@id": "", "dc:source": source })
}

#[test]
fn extras_round_trip_on_each_element() {
    let pointers = [
        "",
        "/asset",
        "/scenes/0",
        "/nodes/0",
        "/meshes/0",
        "/meshes/0/primitives/0",
        "/materials/0",
        "/skins/0",
        "/animations/0",
    ];
    let mut input_json = encode_gltf(&create_character());
    for pointer in pointers {
        input_json.pointer_mut(pointer).unwrap()["extras"]["owner"] = pointer.into();
    }
    let output_json = round_trip_glb("extras", &load_json(&input_json)).1;
    for pointer in pointers.map(|pointer| format!("{pointer}/extras")) {
        assert_eq!(output_json.pointer(&pointer), input_json.pointer(&pointer), "{pointer}");
    }
}

#[test]
fn each_xmp_packet_is_preserved_on_its_element_or_in_the_file() {
    let pointers = [
        "/asset",
        "/scenes/0",
        "/nodes/0",
        "/meshes/0",
        "/materials/0",
        "/animations/0",
        "/images/0",
    ];
    let mut input_json = encode_gltf(&create_character());
    input_json["extensions"]["KHR_xmp_json_ld"]["packets"] = json!(pointers.map(create_xmp_packet));
    for (packet_index, pointer) in pointers.into_iter().enumerate() {
        input_json.pointer_mut(pointer).unwrap()["extensions"]["KHR_xmp_json_ld"] =
            json!({ "packet": packet_index });
    }
    let output_json = round_trip_glb("xmp", &load_json(&input_json)).1;
    for pointer in &pointers[..6] {
        let packet_index =
            output_json.pointer(pointer).unwrap()["extensions"]["KHR_xmp_json_ld"]["packet"]
                .as_u64();
        let packets = &output_json["extensions"]["KHR_xmp_json_ld"]["packets"];
        assert_eq!(packets[packet_index.unwrap() as usize], create_xmp_packet(pointer));
    }
    assert!(output_json["asset"].to_string().contains("/images/0"));
}

#[test]
fn attributions_of_several_sources_are_preserved_by_repeated_conversion() {
    let vrm_model = load_json(&edit_square_gltf(|json| {
        json["asset"]["copyright"] = "CC-BY Studio A".into();
        json["extensions"]["VRMC_vrm"]["meta"] = json!({ "authors": ["A"], "thumbnailImage": 3 });
    }));
    assert_eq!(vrm_model.attributions[0].vrm_meta, Some(Arc::new(json!({ "authors": ["A"] }))));
    let mut model = vrm_model.clone();
    model.attributions.push(Attribution {
        copyright: "CC0 Studio B".into(),
        metadata: Metadata::from_extras(json!({ "author": "B" })),
        vrm_meta: None,
    });
    for model in [vrm_model, model.clone()] {
        assert_eq!(round_trip_glb("attributions", &model).0.attributions, model.attributions);
    }
    let asset = &round_trip_glb("attributions", &model).1["asset"];
    assert_eq!(asset["copyright"], "CC-BY Studio A; CC0 Studio B");
    assert_eq!(asset["extras"]["author"], "B");
}

#[test]
fn hidden_node_hides_its_descendants_and_stays_hidden() {
    let model = load_json(&edit_square_gltf(|json| {
        let visibility_extension = json!({ "KHR_node_visibility": { "visible": false } });
        json["extensionsRequired"] = json!(["KHR_node_visibility"]);
        json["nodes"] = json!([{ "mesh": 0 }, { "children": [2], "extensions": visibility_extension }, { "mesh": 0, "translation": [9, 0, 0] }]);
        json["scenes"][0]["nodes"] = json!([0, 1]);
    }));
    assert_eq!(
        (model.counts().triangles, model.bounds()),
        (2, create_model(create_square()).bounds())
    );
    assert_eq!(round_trip_glb("hidden", &model).0.nodes, model.nodes);
}

#[test]
fn visible_child_of_a_hidden_node_is_still_drawn() {
    let mut model = create_model(create_square());
    model.nodes.push(Node { parent: Some(0), ..model.nodes[0].clone() });
    model.nodes[0].is_hidden = true;
    let nodes = round_trip_glb("hidden-parent", &model).0.nodes;
    let node_states: Vec<_> = nodes.iter().map(|node| (node.mesh, node.is_hidden)).collect();
    assert_eq!(node_states, [(None, false), (Some(0), false), (Some(0), true)]);
}

#[test]
fn every_minification_filter_is_kept() {
    for filter in [9728, 9729, 9984, 9985, 9986, 9987] {
        let mut input_json = encode_gltf(&create_textured_model("a", [9; 4]));
        input_json["samplers"][0]["minFilter"] = filter.into();
        assert_eq!(
            round_trip_glb("filter", &load_json(&input_json)).1["samplers"][0]["minFilter"],
            filter
        );
    }
}

#[test]
fn rtc_center_is_added_in_the_axes_of_the_vertices() {
    for (center, expected) in [
        ([576_705.25, 5_188_170.5, 0.0], [576_705.25, 5_188_170.5, 0.0]),
        ([500_000.0, 6_330_000.0, 120.0], [500_000.0, 6_330_000.0, 120.0]),
        ([1_215_019.0, -4_736_339.0, 4_081_627.0], [1_215_019.0, 4_081_627.0, 4_736_339.0]),
    ] {
        let model = load_json(&edit_square_gltf(|json| {
            json["extensions"]["CESIUM_RTC"]["center"] = json!(center)
        }));
        assert_eq!(
            (list_corner_positions(&model)[0]
                - list_corner_positions(&create_model(create_square()))[0])
                .to_array(),
            expected
        );
    }
}

#[test]
fn unnamed_node_uses_the_name_of_its_mesh() {
    let model = load_json(&edit_square_gltf(|json| {
        json["nodes"][0] = json!({ "mesh": 0 });
        json["meshes"][0]["name"] = "Piston".into();
    }));
    assert_eq!(model.nodes[0].name, "Piston");
}

#[test]
fn integers_may_be_written_as_decimals() {
    let text = edit_square_gltf(|_| {})
        .to_string()
        .replace("\"count\":4", "\"count\":4.0")
        .replace("\"mesh\":0", "\"mesh\":0e0");
    assert_eq!(*get_first_primitive(&load_bytes(&text).unwrap()), create_square());
    assert!(load_bytes(text.replace("4.0", "4.5")).unwrap_err().message.contains("4.5"));
}

#[test]
fn only_min_version_rejects_a_later_minor_version() {
    let mut input_json = edit_square_gltf(|json| json["asset"]["version"] = "2.1".into());
    assert_eq!(load_json(&input_json).counts().triangles, 2);
    input_json["asset"]["minVersion"] = "2.1".into();
    assert!(load_bytes(input_json.to_string()).unwrap_err().message.contains("version 2.1"));
}

#[test]
fn textures_of_unknown_extensions_are_renumbered() {
    let mut model = create_textured_model("unused", [9; 4]);
    model.materials[0].emissive_texture = Some(create_texture("light", [255; 4]));
    let mut input_json = encode_gltf(&model);
    input_json["materials"][0] = json!({ "extensions": {
        "MOZ_lightmap": { "index": 1, "intensity": 2 },
        "ACME_detail": { "map": { "index": 1 } },
        "ACME_layers": { "layers": [{ "index": 1 }] },
    }});
    let model = load_json(&input_json);
    let output_json = round_trip_glb("lightmap", &model).1;
    let expected = json!({ "MOZ_lightmap": { "index": 0, "intensity": 2 }, "ACME_detail": { "map": { "index": 0 } } });
    assert_eq!(output_json["materials"][0]["extensions"], expected);
    assert_eq!(output_json["images"][0]["name"], "light");
    assert!(has_warning(&model, "ACME_layers"));
}

#[test]
fn each_omission_is_reported_in_a_warning() {
    type JsonEdit = fn(&mut Value);
    let edits: [(&str, JsonEdit); 8] = [
        ("scenes other than", |json| _ = append_element(&mut json["scenes"], json!({}))),
        ("`_TEMPERATURE`", |json| {
            json["meshes"][0]["primitives"][0]["attributes"]["_TEMPERATURE"] = 0.into()
        }),
        ("`COLOR_1`", |json| {
            json["meshes"][0]["primitives"][0]["attributes"]["COLOR_1"] = 0.into()
        }),
        ("morph target attribute `TEXCOORD_0`", |json| {
            json["meshes"][0]["primitives"][0]["targets"] = json!([{ "TEXCOORD_0": 0 }])
        }),
        ("without `POSITION`", |json| {
            _ = append_element(&mut json["meshes"][0]["primitives"], json!({ "attributes": {} }))
        }),
        ("`extras` of accessors", |json| json["accessors"][0]["extras"] = json!({ "unit": "m" })),
        ("nodes outside the main scene", |json| _ = append_element(&mut json["nodes"], json!({}))),
        ("`ACME_audio`", |json| json["extensions"]["ACME_audio"] = json!({})),
    ];
    assert_eq!(load_json(&edit_square_gltf(|_| {})).warnings[..], []);
    for (expected_message, edit) in edits {
        assert!(
            has_warning(&load_json(&edit_square_gltf(edit)), expected_message),
            "{expected_message}"
        );
    }
}

#[test]
fn sparse_morph_targets_stay_sparse_in_the_file_and_in_memory() {
    const VERTEX_COUNT: u32 = 30_000;
    let mut model = create_model(Primitive {
        indices: (0..VERTEX_COUNT).collect(),
        positions: (0..VERTEX_COUNT).map(|vertex| [vertex as f32, 0.0, 0.0]).collect(),
        material: Some(0),
        ..Primitive::default()
    });
    let base_file_size = encode_glb(&model).0.len();
    let create_target = |vertex| MorphTarget {
        positions: MorphOffsets::from_entries(VERTEX_COUNT as usize, [(vertex, [1.0, -2.0, 3.0])]),
        ..MorphTarget::default()
    };
    model.meshes[0].morphs = vec![Morph::default(); 52];
    model.meshes[0].primitives[0].targets = (0..52).map(create_target).collect();
    assert_eq!(
        get_first_primitive(&round_trip_glb("sparse", &model).0).targets,
        get_first_primitive(&model).targets
    );

    let bytes = encode_glb(&model).0;
    assert!(bytes.len() < base_file_size + 52 * 400, "{} bytes", bytes.len());
    let allocations = allocation_counter::measure(|| _ = encode_glb(&load_bytes(&bytes).unwrap()));
    assert!(allocations.bytes_total < 10 * bytes.len() as u64, "{allocations:?}");

    let mut compressed_bytes = Vec::new();
    meshwright::gltf::write_meshopt_glb(&model, &mut compressed_bytes).unwrap();
    assert_eq!(
        get_first_primitive(&load_bytes(compressed_bytes).unwrap()).targets,
        get_first_primitive(&model).targets
    );
}

#[test]
fn version_1_of_the_meshopt_vertex_codec_is_decoded() {
    let positions = create_square().positions;
    let compressed_bytes = meshopt::encode_vertex_buffer_level(&positions, 2, Some(1)).unwrap();
    let model = load_json(&edit_square_gltf(|json| {
        let view_index = add_view(json, &compressed_bytes, 12);
        let buffer_index = json["bufferViews"][view_index]["buffer"].clone();
        json["bufferViews"][view_index]["extensions"]["KHR_meshopt_compression"] = json!({ "buffer": buffer_index, "byteLength": compressed_bytes.len(), "byteStride": 12, "count": 4, "mode": "ATTRIBUTES" });
        json["accessors"][0] =
            json!({ "bufferView": view_index, "componentType": 5126, "count": 4, "type": "VEC3" });
    }));
    assert_eq!(get_first_primitive(&model).positions, positions);
}

fn convert_specular_glossiness(extension: Value, texels: [[u8; 4]; 2]) -> Material {
    let mut model = create_textured_model("diffuse", texels[0]);
    model.materials[0].emissive_texture = Some(create_texture("specular", texels[1]));
    let mut input_json = encode_gltf(&model);
    input_json["materials"][0] =
        json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": extension } });
    input_json["materials"][0]["pbrMetallicRoughness"] = json!({ "metallicFactor": 1 });
    let mut model = load_json(&input_json);
    assert_eq!(model.warnings.count(WarningKind::Approximated), 1);
    model.materials.remove(0)
}

#[test]
fn specular_glossiness_metal_uses_the_specular_colour_as_base_colour() {
    let texels = [[0, 0, 0, 255], [255, 200, 100, 204]];
    let gold_extension = json!({ "diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.75, 0.25], "glossinessFactor": 0.8 });
    let material = convert_specular_glossiness(gold_extension, texels);
    assert_near(&material.base_color, &[1.0, 0.75, 0.25, 1.0]);
    assert_near(&[material.metallic, material.roughness], &[1.0, 0.2]);

    let textured_extension =
        json!({ "diffuseTexture": { "index": 0 }, "specularGlossinessTexture": { "index": 1 } });
    let material = convert_specular_glossiness(textured_extension.clone(), texels);
    let get_first_texel =
        |texture: &Option<Texture>| texture.as_ref().unwrap().image.decode().unwrap().rgba[0];
    assert_eq!(get_first_texel(&material.base_color_texture), [255, 200, 100, 255]);
    assert_eq!(get_first_texel(&material.metallic_roughness_texture), [255, 51, 255, 255]);

    let plastic_material =
        convert_specular_glossiness(textured_extension, [[200, 0, 0, 255], [50, 50, 50, 51]]);
    assert_eq!(plastic_material.base_color_texture.as_ref().unwrap().image.name, "diffuse");
    assert_eq!(get_first_texel(&plastic_material.metallic_roughness_texture), [255, 204, 0, 255]);
}

#[test]
fn buffer_is_read_only_from_a_file_with_a_buffer_extension() {
    let bytes = encode_glb(&create_model(create_square())).0;
    let (mut json, binary_chunk) = split_glb(&bytes);
    for (uri, file_name, is_read) in [
        ("m.bin?v=2", "m.bin", true),
        ("a%2Bb.GLBIN#0", "a+b.glbin", true),
        ("part #2.glbuf", "part #2.glbuf", true),
        ("data.d/0", "data.d/0", true),
        ("notes.txt", "notes.txt", false),
        ("notes.txt?.bin", "notes.txt", false),
        (".git/index", ".git/index", false),
        ("m.bin", "other/m.bin", false),
    ] {
        json["buffers"][0]["uri"] = uri.into();
        let files = MemoryFiles::from_iter([(file_name, binary_chunk)]);
        let result = Loader::new().load_bytes("a.gltf", json.to_string().as_bytes(), &files);
        assert_eq!(result.is_ok(), is_read, "{uri}");
    }
}

#[test]
fn truncated_image_is_never_written_without_a_warning() {
    let mut rng = fastrand::Rng::with_seed(12);
    let pixels = image::RgbImage::from_fn(64, 64, |_, _| image::Rgb([rng.u8(..); 3]));
    for (format, encoding) in
        [(ImageFormat::Png, image::ImageFormat::Png), (ImageFormat::Jpeg, image::ImageFormat::Jpeg)]
    {
        let mut bytes = std::io::Cursor::new(Vec::new());
        pixels.write_to(&mut bytes, encoding).unwrap();
        let bytes = Buffer::from(bytes.into_inner());
        for (length, expected_warning_count) in [(bytes.len(), 0), (bytes.len() * 3 / 4, 1)] {
            let image = Arc::new(Image { name: "a".into(), format, bytes: bytes.slice(0..length) });
            assert_eq!(u64::from(image.decode().is_err()), expected_warning_count);
            let mut model = create_textured_model("a", [9; 4]);
            model.materials[0].base_color_texture = Some(Texture::new(image));
            assert_eq!(
                encode_glb(&model).1.count(WarningKind::BadTexture),
                expected_warning_count,
                "{format:?}"
            );
        }
    }
}

#[test]
fn png_with_corrupt_pixel_data_is_omitted_with_a_warning() {
    let mut model = create_textured_model("a", [9; 4]);
    let image = Arc::make_mut(&mut model.materials[0].base_color_texture.as_mut().unwrap().image);
    let mut bytes = image.bytes.to_vec();
    let pixel_data_offset = memchr::memmem::find(&bytes, b"IDAT").unwrap() + 4;
    bytes[pixel_data_offset + 3] ^= 0xff;
    image.bytes = bytes.into();
    let (glb_bytes, warnings) = encode_glb(&model);
    assert_eq!(
        (&split_glb(&glb_bytes).0["images"], warnings.count(WarningKind::BadTexture)),
        (&Value::Null, 1)
    );
}

#[test]
fn text_is_not_read_as_a_buffer() {
    let gltf_text = edit_square_gltf(|json| json["buffers"][0]["uri"] = "m.bin".into()).to_string();
    let files = MemoryFiles::from_iter([("m.bin", "Error: no such object.\n".repeat(20))]);
    let error = Loader::new().load_bytes("a.gltf", gltf_text.as_bytes(), &files).unwrap_err();
    assert!(error.message.contains("contains text"), "{error}");
}
