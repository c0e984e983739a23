use meshwright::files::NoFiles;
use meshwright::model::Metadata;
use meshwright::{Loader, Model, WarningKind};
use serde_json::{Value, json};

use crate::builder::*;

/// The names of the parts that are drawn.
fn list_visible_parts(model: &Model) -> Vec<&str> {
    model.primitives().map(|(node, _)| &*model.nodes[model.part_of(node)].name).collect()
}

fn add_mesh_node(
    document: &mut Document,
    parent: ObjectId,
    name: &str,
    properties: &str,
) -> ObjectId {
    let node = document.add_node(parent, name, properties);
    document.add_triangle(node, "");
    node
}

fn get_extras(metadata: &Metadata) -> Value {
    metadata.extras.as_deref().cloned().unwrap_or_default()
}

#[test]
fn hidden_meshes_are_kept_but_not_drawn() {
    let mut document = Document::new();
    let hidden_node =
        add_mesh_node(&mut document, ROOT_ID, "hidden", &format_number_property("Visibility", 0.0));
    add_mesh_node(&mut document, hidden_node, "child", "");
    add_mesh_node(
        &mut document,
        hidden_node,
        "mirrored",
        &format_vector_property("GeometricScaling", [-1.0; 3]),
    );
    add_mesh_node(
        &mut document,
        hidden_node,
        "independent",
        &format_number_property("Visibility Inheritance", 0.0),
    );
    let not_shown_node =
        add_mesh_node(&mut document, ROOT_ID, "not shown", &format_number_property("Show", 0.0));
    add_mesh_node(
        &mut document,
        not_shown_node,
        "faded",
        &format_number_property("Visibility", 0.5),
    );
    let model = document.load();
    assert_eq!(list_visible_parts(&model), ["independent", "faded"]);
    assert_eq!(model.nodes.iter().filter(|node| node.mesh.is_some()).count(), 6);
    // Blender's objects do not inherit visibility.
    assert_eq!(
        list_visible_parts(&document.load_as_blender()),
        ["child", "independent", "faded", "mirrored"]
    );
}

#[test]
fn a_mesh_with_a_visibility_channel_from_an_old_3ds_max_is_drawn() {
    let text = r#"; FBX 5.8.0 project file
        FBXHeaderExtension:  {
            FBXVersion: 5800
        }
        Model: "Model::Box01" {
            Vertices: 0,0,0,100,0,0,0,100,0
            PolygonVertexIndex: 0,1,-3
            MaterialAssignation: "AllSame"
        }
        Takes:  {
            Take: "Take 001" {
                Model: "Model::Box01" {
                    Channel: "Visibility" {
                        Default: 1
                    }
                }
            }
        }"#;
    let scene = ufbx::load_memory(text.as_bytes(), ufbx::LoadOpts::default()).unwrap();
    assert!(!ufbx::find_node(&scene, "Box01").unwrap().visible);
    let model = Loader::new().load_bytes("", text.as_bytes(), &NoFiles).unwrap();
    assert_eq!(list_visible_parts(&model), ["Box01"]);
    assert_no_warnings(&model);

    let text = text.replace("Default: 1", "Default: 0");
    let model = Loader::new().load_bytes("", text.as_bytes(), &NoFiles).unwrap();
    assert_eq!(list_visible_parts(&model), ["Box01"]);
    assert_eq!(list_warnings(&model), ["visibility curves were omitted"]);
}

#[test]
fn an_explicit_visibility_applies_in_version_6000() {
    for (property, expected_parts) in [
        (r#""Visibility", "Visibility", "A+",0"#, &[][..]),
        (r#""Show", "bool", "",0"#, &[]),
        (r#""Visibility", "Visibility", "A+",1"#, &["Box01"]),
    ] {
        let text = r#"; FBX 6.0.0 project file
            FBXHeaderExtension:  {
                FBXVersion: 6000
            }
            Objects:  {
                Model: "Model::Box01", "Mesh" {
                    Properties60:  {
                        Property: PROPERTY
                    }
                    Vertices: 0,0,0,100,0,0,0,100,0
                    PolygonVertexIndex: 0,1,-3
                }
            }
            Connections:  {
                Connect: "OO", "Model::Box01", "Model::Scene"
            }"#;
        let text = text.replace("PROPERTY", property);
        let model = Loader::new().load_bytes("", text.as_bytes(), &NoFiles).unwrap();
        assert_eq!(
            (list_visible_parts(&model).as_slice(), model.meshes.len()),
            (expected_parts, 1)
        );
    }
}

#[test]
fn only_the_first_level_of_an_lod_group_is_loaded() {
    let mut document = Document::new();
    let lod_group = document.add_node(ROOT_ID, "tree", "");
    document.add_child(lod_group, ["NodeAttribute", "", "LodGroup"], "", "");
    // The connections, not the objects, determine the order of the levels.
    let [low_lod, medium_lod, high_lod] =
        ["low", "medium", "high"].map(|name| document.add_object(["Model", name, "Mesh"], "", ""));
    for level in [high_lod, medium_lod, low_lod] {
        document.connect(level, lod_group);
        document.add_triangle(level, "");
        add_mesh_node(&mut document, level, "leaves", "");
    }
    let model = document.load();
    assert_eq!((list_visible_parts(&model), model.meshes.len()), (vec!["high", "leaves"], 2));
    assert_eq!(
        list_warnings(&model),
        ["levels of detail after an LOD group's first were omitted (2 times)"]
    );
}

#[test]
fn user_properties_become_extras() {
    let properties = [
        format_property("part", "KString", "U", "\"P-101\""),
        format_property("count", "int", "A+U", 3),
        format_property("serial", "ULongLong", "U", 9_007_199_254_740_993_u64),
        format_property("mass", "Number", "A+U", 1.5),
        format_property("fixed", "Bool", "A+U", 1),
        format_property("axis", "Vector", "A+U", "0,1,0.5"),
        format_property("grade", "Enum", "A+U", "1, \"low~high\""),
        format_vector_property("Lcl Translation", [1.0; 3]),
    ];
    let format_tag_property =
        |tag: &str| format_property("tag", "KString", "U", format!("\"{tag}\""));
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "pump", &properties.concat());
    document.add_child(
        node,
        ["ObjectMetaData", "", ""],
        &format_property("Level", "KString", "", "\"2\""),
        "",
    );
    let array_records = format_array("Vertices", &TRIANGLE_POSITIONS)
        + &format_array("PolygonVertexIndex", &[0, 1, -3]);
    document.add_child(
        node,
        ["Geometry", "", "Mesh"],
        &format_tag_property("mesh"),
        &array_records,
    );
    document.add_material(node, &format_tag_property("material"));
    let stack = document.add_object(["AnimationStack", "", ""], &format_tag_property("clip"), "");
    let layer = document.add_child(stack, ["AnimationLayer", "", ""], "", "");
    document.animate_property(
        layer,
        node,
        "Lcl Translation",
        &[&format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1.0, 1.0)])],
    );

    let model = document.load();
    let expected = json!({
        "part": "P-101", "count": 3, "serial": 9_007_199_254_740_993_u64, "mass": 1.5, "fixed": true,
        "axis": [0.0, 1.0, 0.5], "grade": "high", "Level": "2",
    });
    assert_eq!(get_extras(&find_node(&model, "pump").metadata), expected);
    let element_metadata =
        [&model.meshes[0].metadata, &model.materials[0].metadata, &model.clips[0].metadata];
    assert_eq!(
        element_metadata.map(get_extras),
        ["mesh", "material", "clip"].map(|tag| json!({ "tag": tag }))
    );
    assert_no_warnings(&model);
}

#[test]
fn the_title_author_and_copyright_become_an_attribution() {
    let mut document = Document::new();
    document.add_node(ROOT_ID, "pump", "");
    assert_eq!(document.load().attributions, []);
    document.header_records = format!(
        "SceneInfo: \"SceneInfo::GlobalInfo\", \"UserData\" {{\nMetaData:  {{\nVersion: 100\n\
         Title: \"The &quot;{{Pump}}&quot;\"\nSubject: \"\"\nAuthor: \"Ada\"\n}}\nProperties70: {{\n{}}}\n}}",
        format_property("Copyright", "KString", "U", "\"CC-BY 4.0\"")
    );
    let attribution = &document.load().attributions[0];
    assert_eq!(attribution.copyright, "CC-BY 4.0");
    assert_eq!(
        get_extras(&attribution.metadata),
        json!({ "title": "The \"{Pump}\"", "author": "Ada" })
    );
}

#[test]
fn the_author_of_a_binary_file_is_kept() {
    /// Appends a record whose values are `strings`, with the children that `write_children`
    /// appends.
    fn write_record(
        file_bytes: &mut Vec<u8>,
        name: &str,
        strings: &[&str],
        write_children: &dyn Fn(&mut Vec<u8>),
    ) {
        let encode_string =
            |text: &&str| [b"S", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat();
        let (start_offset, value_bytes) =
            (file_bytes.len(), strings.iter().flat_map(encode_string).collect::<Vec<u8>>());
        file_bytes.extend(
            [0, strings.len() as u32, value_bytes.len() as u32]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        file_bytes.extend([&[name.len() as u8], name.as_bytes(), &value_bytes].concat());
        write_children(file_bytes);
        file_bytes.extend([0; 13]);
        let end_offset = file_bytes.len() as u32;
        file_bytes[start_offset..][..4].copy_from_slice(&end_offset.to_le_bytes());
    }
    let mut file_bytes = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &6100_u32.to_le_bytes()].concat();
    write_record(&mut file_bytes, "FBXHeaderExtension", &[], &|_| {});
    write_record(&mut file_bytes, "Objects", &[], &|file_bytes| {
        write_record(file_bytes, "Model", &["pump\0\x01Model", "Null"], &|_| {});
        write_record(
            file_bytes,
            "SceneInfo",
            &["GlobalInfo\0\x01SceneInfo", "UserData"],
            &|file_bytes| {
                write_record(file_bytes, "MetaData", &[], &|file_bytes| {
                    write_record(file_bytes, "Author", &["Ada"], &|_| {})
                });
                write_record(file_bytes, "Title", &["outside MetaData"], &|_| {});
            },
        );
    });
    write_record(&mut file_bytes, "Connections", &[], &|_| {});
    file_bytes.extend([0; 200]);
    let model = Loader::new().load_bytes("", &file_bytes, &NoFiles).unwrap();
    assert_eq!(get_extras(&model.attributions[0].metadata), json!({ "author": "Ada" }));
}

#[test]
fn names_and_paths_that_are_not_utf8_use_the_encoding_option() {
    let (mut document, material) = create_material_document("");
    for name in ["北巷", "南巷"] {
        document.add_node(ROOT_ID, name, &format_property("街", "KString", "U", "\"北\""));
    }
    document.add_texture(material, "DiffuseColor", "北巷.png", "");
    document.add_image("北巷.png", &[[9, 9, 9, 255]]);
    let text = document.to_text();
    let bytes = encoding_rs::GBK.encode(&text).0;

    let loader = Loader::new().encoding("gbk".parse().unwrap());
    let model = document.load_bytes(&loader, &bytes).unwrap();
    assert_eq!(model, document.load());
    assert_eq!(get_extras(&find_node(&model, "南巷").metadata), json!({ "街": "北" }));
    assert_no_warnings(&model);
    // UTF-8 stays UTF-8.
    assert_eq!(document.load_bytes(&loader, text.as_bytes()).unwrap(), model);

    let model = document.load_bytes(&Loader::new(), &bytes).unwrap();
    assert_eq!([&model.nodes[1].name, &model.nodes[2].name], ["%B1%B1%CF%EF", "%C4%CF%CF%EF"]);
    let warning = model.warnings.iter().find(|warning| warning.kind == WarningKind::NameEncoding);
    assert!(warning.unwrap().message.contains("encoding"));
    assert_eq!(model.warnings.count(WarningKind::Ignored), 0);
}
