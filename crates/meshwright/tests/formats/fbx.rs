use meshwright::files::{MemoryFiles, NoFiles};
use meshwright::model::*;
use meshwright::{Loader, WarningKind};

use crate::fixtures::*;

/// The index of the vertex with the texture coordinates `uv`.
fn find_vertex_index(model: &Model, uv: [f32; 2]) -> usize {
    get_first_primitive(model).uvs[0].iter().position(|&vertex_uv| vertex_uv == uv).unwrap()
}

#[test]
fn model_is_converted_to_metres_and_y_up() {
    let model = load_bytes(FBX_TEXT).unwrap();
    let Bounds { min, max } = model.file_bounds;
    assert_near([min, max].as_flattened(), &[0.0, 0.0, 0.0, 1.0, 2.0, 0.0]);
    assert_eq!((model.counts().triangles, model.counts().vertices), (2, 4));
    assert!(model.nodes.iter().all(|node| node.transform.scale == [1.0; 3]));
}

#[test]
fn bom_crlf_and_utf_16_are_accepted() {
    let text_without_comments = &FBX_TEXT[FBX_TEXT.find("FBXHeader").unwrap()..];
    let text = format!("\u{feff}{}", text_without_comments.replace('\n', "\r\n"));
    let utf_16_bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf_16_bytes] {
        assert_eq!(load_bytes(bytes), load_bytes(FBX_TEXT));
    }
}

#[test]
fn unweighted_vertices_are_bound_to_their_node() {
    let model = load_bytes(FBX_TEXT).unwrap();
    let Influences { joints, weights } = &get_first_primitive(&model).influences[0];
    let get_joint_name = |uv| {
        &model.nodes[model.skins[0].joints[usize::from(joints[find_vertex_index(&model, uv)][0])]]
            .name
    };
    assert_eq!([get_joint_name([0.0, 0.0]), get_joint_name([0.0, 1.0])], ["Pole", "Flag"]);
    assert_eq!(**weights, [[1.0, 0.0, 0.0, 0.0]; 4]);
}

#[test]
fn blend_shape_keeps_its_name_and_is_in_metres() {
    let model = load_bytes(FBX_TEXT).unwrap();
    assert_eq!(model.meshes[0].morphs[0].name, "wave");
    let offsets = &get_first_primitive(&model).targets[0].positions;
    assert_eq!(
        [[1.0, 1.0], [0.0, 1.0]].map(|uv| offsets[find_vertex_index(&model, uv)]),
        [[0.5, 0.0, 0.0], [0.0; 3]]
    );
}

#[test]
fn clip_is_trimmed_to_its_take() {
    let model = load_bytes(FBX_TEXT).unwrap();
    let clip = &model.clips[0];
    assert_eq!((&*clip.name, clip.duration()), ("Hoist", 1.0));
    let get_first_and_last_values = |property, component_count| {
        let values =
            &clip.channels.iter().find(|channel| channel.property == property).unwrap().values;
        [&values[..component_count], &values[values.len() - component_count..]].concat()
    };
    assert_near(
        &get_first_and_last_values(Property::Translation, 3),
        &[0.0, 0.25, 0.0, 0.0, 0.5, 0.0],
    );
    assert_near(&get_first_and_last_values(Property::MorphWeights, 1), &[0.25, 0.5]);
}

#[test]
fn mixamo_clip_is_named_after_its_file() {
    let text = FBX_TEXT.replace("Pole|Hoist", "mixamo.com");
    for name in ["clips/Samba.fbx", "Samba.fbx.gz", "https://example.com/Samba.fbx?v=1.2"] {
        let model = Loader::new().load_bytes(name, text.as_bytes(), &NoFiles).unwrap();
        assert_eq!(model.clips[0].name, "Samba");
    }
}

#[test]
fn texture_replaces_the_base_color() {
    let untextured_model = load_bytes(FBX_TEXT).unwrap();
    assert_eq!(untextured_model.warnings.count(WarningKind::MissingFile), 1);
    assert_eq!(
        (untextured_model.materials[0].base_color, untextured_model.materials[0].alpha_mode),
        ([0.25, 0.5, 1.0, 0.5], AlphaMode::Blend)
    );

    let png_image = create_texture("crest", [9; 4]).image;
    let files = MemoryFiles::from_iter([("maps/crest.png", png_image.bytes.to_vec())]);
    let video_record = format!(
        "Video: 20, \"Video::Crest\", \"Clip\" {{\nContent: , \"{}\"\n}}\nTexture: 5",
        encode_base64(&png_image.bytes)
    );
    let embedded_texture_text = FBX_TEXT
        .replace("Texture: 5", &video_record)
        .replace("C: \"OO\",2,0", "C: \"OO\",2,0\nC: \"OO\",20,5");
    for model in [
        Loader::new().load_bytes("", FBX_TEXT.as_bytes(), &files),
        load_bytes(embedded_texture_text),
    ] {
        let material = &model.unwrap().materials[0];
        let texture = material.base_color_texture.as_ref().unwrap();
        assert_eq!((&texture.image, material.base_color), (&png_image, [1.0, 1.0, 1.0, 0.5]));
        assert_eq!(
            texture.transform,
            UvTransform { offset: [0.5, -2.25], rotation: 0.0, scale: [2.0, 3.0] }
        );
    }
}

#[test]
fn rigid_mesh_at_survey_coordinates_keeps_its_precision() {
    let survey_vertices =
        "a: 3950000012.3,0,0,3950000112.3,0,0,3950000112.3,0,200,3950000012.3,0,200";
    let text = FBX_TEXT
        .replace("a: 0,0,0,100,0,0,100,0,200,0,0,200", survey_vertices)
        .replace("C: \"OO\",6,1", "");
    let model = load_bytes(text).unwrap();
    assert_near(&model.file_bounds.min[..1], &[39_500_000.123]);
    assert!(model.max_error < 1e-5);
    assert_eq!(model.nodes[model.part_of(model.primitives().next().unwrap().0)].name, "Flag");
}

#[test]
fn version_6100_is_read() {
    let text = r#"; FBX 6.1.0 project file
        FBXHeaderExtension:  {
            FBXVersion: 6100
        }
        Objects:  {
            Model: "Model::Sail", "Mesh" {
                Vertices: 0,0,0,100,0,0,0,300,0
                PolygonVertexIndex: 0,1,-3
            }
        }
        Connections:  {
            Connect: "OO", "Model::Sail", "Model::Scene"
        }
        ;Takes and animation section
        Takes:  {
            Current: ""
        }"#;
    let model = load_bytes(text).unwrap();
    assert_eq!(model.nodes[model.primitives().next().unwrap().0].name, "Sail");
    assert_near(&model.file_bounds.max, &[1.0, 3.0, 0.0]);
}
