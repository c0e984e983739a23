use meshwright::model::{Pixels, Primitive, Texture};
use meshwright::{Loader, Model, WarningKind};

use crate::builder::*;

fn get_base_texture<'a>(model: &'a Model, primitive: &Primitive) -> &'a Texture {
    model.materials[primitive.material.unwrap()].base_color_texture.as_ref().unwrap()
}

#[test]
fn a_named_uv_set_is_resolved_per_mesh() {
    let mut document = Document::new();
    let material = document.add_object(["Material", "", ""], "", "");
    document.add_texture(
        material,
        "DiffuseColor",
        "color.png",
        &format_property("UVSet", "KString", "", "\"map1\""),
    );
    document.add_image("color.png", &[[255; 4]]);
    for uv_set_names in [["lightmap", "map1"], ["map1", "lightmap"], ["detail", "map1"]] {
        let node = document.add_node(ROOT_ID, "", "");
        document.add_triangle(
            node,
            &(format_triangle_uvs(0, uv_set_names[0]) + &format_triangle_uvs(1, uv_set_names[1])),
        );
        document.connect(material, node);
    }
    let model = document.load();
    let uv_sets =
        model.primitives().map(|(_, primitive)| get_base_texture(&model, primitive).uv_set);
    assert_eq!((uv_sets.collect::<Vec<_>>(), model.materials.len()), (vec![1, 0, 1], 2));
    assert_no_warnings(&model);
}

#[test]
fn each_udim_tile_has_a_separate_image() {
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "body", "");
    let uvs = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|[u, v]| [u, v, u + 1.0, v, u, v + 1.0]);
    let uvs = format_layer(["UV", "UV"], 0, "map1", uvs.as_flattened());
    document.add_mesh(node, &TRIANGLE_POSITIONS, &[0, 1, -3].repeat(3), &uvs);
    let material = document.add_material(node, "");
    document.add_texture(
        material,
        "DiffuseColor",
        "skin.<UDIM>.png",
        &format_property("WrapModeU", "enum", "", 1),
    );
    let image_names = ["skin.1001", "skin.1002", "skin.1011"];
    image_names.iter().for_each(|name| document.add_image(&format!("{name}.png"), &[[255; 4]]));
    let model = document.load();
    let tiles = model.primitives().map(|(_, primitive)| {
        let texture = get_base_texture(&model, primitive);
        assert_eq!(texture.sampler, Default::default());
        (&*texture.image.name, primitive.uvs[0][0])
    });
    let expected =
        [(image_names[0], [0.0, 1.0]), (image_names[1], [1.0, 1.0]), (image_names[2], [0.0, 0.0])];
    assert_eq!(tiles.collect::<Vec<_>>(), expected);
    assert_no_warnings(&model);
}

#[test]
fn the_absolute_path_is_used_if_the_relative_one_is_stale() {
    for (relative_path, expected_image_name) in
        [("first.png", "first"), ("missing.png", "second"), ("", "second")]
    {
        let (mut document, material) = create_material_document("");
        let body =
            format!("RelativeFilename: \"{relative_path}\"\nFileName: \"D:\\job\\second.png\"");
        let texture = document.add_object(["Texture", "", ""], "", &body);
        document.connect_to_property(texture, material, "DiffuseColor");
        ["first.png", "second.png"].iter().for_each(|path| document.add_image(path, &[[255; 4]]));
        let model = document.load();
        assert_eq!(
            get_base_texture(&model, get_first_primitive(&model)).image.name,
            expected_image_name
        );
    }
}

#[test]
fn a_layered_texture_is_replaced_by_its_first_layer_with_a_warning() {
    let (mut document, material) = create_material_document("");
    let layered_texture = document.add_object(["LayeredTexture", "", ""], "", "");
    document.connect_to_property(layered_texture, material, "DiffuseColor");
    for path in ["first.png", "second.png"] {
        document.add_child(
            layered_texture,
            ["Texture", "", ""],
            "",
            &format!("RelativeFilename: \"{path}\""),
        );
        document.add_image(path, &[[255; 4]]);
    }
    let model = document.load();
    assert_eq!(get_base_texture(&model, get_first_primitive(&model)).image.name, "first");
    assert_eq!(list_warnings(&model), ["layered textures were replaced by their first layer"]);
}

#[test]
fn omitted_or_approximated_textures_are_reported_in_a_warning() {
    let format_enum_property = |name| format_property(name, "enum", "", 1);
    for (property, path, properties, expected_warning) in [
        ("DiffuseColor", "", "", "procedural textures were omitted"),
        (
            "ReflectionColor",
            "map.png",
            "",
            "textures of the material property `ReflectionColor` were omitted",
        ),
        (
            "DisplacementColor",
            "map.png",
            "",
            "textures of the material property `DisplacementColor` were omitted",
        ),
        (
            "DiffuseColor",
            "map.png",
            &format_enum_property("CurrentMappingType"),
            "projected textures were mapped by UV coordinates",
        ),
        (
            "DiffuseColor",
            "map.png",
            &format_enum_property("UVSwap"),
            "transforms of textures that swap U and V were omitted",
        ),
    ] {
        let (mut document, material) = create_material_document("");
        document.add_texture(material, property, path, properties);
        document.add_image("map.png", &[[255; 4]]);
        assert_eq!(list_warnings(&document.load()), [expected_warning]);
    }
}

#[test]
fn a_unity_project_is_textured_from_its_assets_directory() {
    let (mut document, material) = create_material_document("");
    let body =
        "RelativeFilename: \"..\\..\\..\\..\\art\\boots.psd\"\nFileName: \"D:\\art\\boots.psd\"";
    let texture = document.add_object(["Texture", "", ""], "", body);
    document.connect_to_property(texture, material, "DiffuseColor");
    let project_directory = tempfile::tempdir().unwrap();
    let assets_directory = project_directory.path().join("Assets");
    let png = Pixels { width: 1, height: 1, rgba: vec![[255; 4]] }.to_png().unwrap();
    let files = [
        ("Models/Characters/Miner.FBX", document.to_text().into_bytes()),
        ("Textures/Characters/boots.png", png),
    ];
    for (path, bytes) in &files {
        std::fs::create_dir_all(assets_directory.join(path).parent().unwrap()).unwrap();
        std::fs::write(assets_directory.join(path), bytes).unwrap();
    }
    let model =
        Loader::new().root(&assets_directory).load(assets_directory.join(files[0].0)).unwrap();
    assert_eq!(get_base_texture(&model, get_first_primitive(&model)).image.name, "boots");
    let warning_kinds: Vec<_> = model.warnings.iter().map(|warning| warning.kind).collect();
    assert_eq!(warning_kinds, [WarningKind::Substituted]);
    assert!(!model.warnings[0].message.contains("--root"));
}
