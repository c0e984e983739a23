use meshwright::model::{AlphaMode, Material, Texture};
use serde_json::{Value, json};

use crate::builder::*;

const RED_TEXEL: [u8; 4] = [200, 0, 0, 255];

fn create_grey_texel(grey_level: u8) -> [u8; 4] {
    [grey_level, grey_level, grey_level, 255]
}

fn decode_texels(texture: Option<&Texture>) -> Vec<[u8; 4]> {
    texture.unwrap().image.decode().unwrap().rgba
}

fn get_extension_values(material: &Material, name: &str) -> Value {
    material.extensions[&format!("KHR_materials_{name}")].values.clone().into()
}

/// The properties of a 3ds Max physical material with `parameters`.
fn format_physical_material(parameters: &[(&str, f64)]) -> String {
    let parameters = parameters
        .iter()
        .map(|(name, value)| format_number_property(&format!("3dsMax|Parameters|{name}"), *value));
    format_property("3dsMax|ClassIDa", "int", "", 0x3d6b_1cec)
        + &format_property("3dsMax|ClassIDb", "int", "", 0xdead_c001_u32 as i32)
        + &parameters.collect::<String>()
}

fn load_physical_material(parameters: &[(&str, f64)]) -> meshwright::Model {
    let (document, _) = create_material_document(&format_physical_material(parameters));
    let text = document.to_text().replace("\"phong\"", "\"unknown\"");
    document.load_bytes(&meshwright::Loader::new(), text.as_bytes()).unwrap()
}

#[test]
fn an_opacity_map_becomes_the_alpha_of_the_base_colour() {
    for property in ["TransparentColor", "TransparencyFactor"] {
        for (grey_level, alpha_mode) in
            [(0, AlphaMode::Mask { cutoff: 0.5 }), (128, AlphaMode::Blend)]
        {
            let (mut document, material) =
                create_material_document(&format_number_property("Opacity", 0.0));
            document.add_texture(material, "DiffuseColor", "color.png", "");
            document.add_texture(material, property, "mask.png", "");
            document.add_image("color.png", &[RED_TEXEL; 2]);
            document.add_image("mask.png", &[255, grey_level].map(create_grey_texel));
            let model = document.load();
            let material = &model.materials[0];
            assert_eq!(
                decode_texels(material.base_color_texture.as_ref()),
                [RED_TEXEL, [200, 0, 0, grey_level]]
            );
            assert_eq!((material.base_color, material.alpha_mode), ([1.0; 4], alpha_mode));
            assert_no_warnings(&model);
        }
    }
}

#[test]
fn a_colour_map_that_is_also_the_opacity_map_keeps_its_alpha() {
    for (alpha, alpha_mode) in [(255, AlphaMode::Opaque), (128, AlphaMode::Blend)] {
        let (mut document, material) = create_material_document("");
        for property in ["DiffuseColor", "TransparentColor"] {
            document.add_texture(material, property, "color.png", "");
        }
        document.add_image("color.png", &[[200, 0, 0, alpha]]);
        let material = &document.load().materials[0];
        assert_eq!(decode_texels(material.base_color_texture.as_ref()), [[200, 0, 0, alpha]]);
        assert_eq!(material.alpha_mode, alpha_mode);
    }
}

#[test]
fn a_bump_map_becomes_a_normal_map() {
    let load_normal_texels = |texels: &[[u8; 4]]| {
        let (mut document, material) =
            create_material_document(&format_number_property("BumpFactor", 0.5));
        document.add_texture(material, "Bump", "bump.png", "");
        document.add_image("bump.png", texels);
        let material = document.load().materials.remove(0);
        assert_eq!(material.normal_scale, 0.5);
        decode_texels(material.normal_texture.as_ref())
    };
    assert_eq!(load_normal_texels(&[[100, 128, 250, 255]]), [[100, 128, 250, 255]]);
    // A height that increases with X produces a normal with negative X.
    let [x, y, z, _] = load_normal_texels(&[0, 0, 255, 255].map(create_grey_texel))[1];
    assert!(x < 128 && (y, z) == (128, 255), "{x} {y} {z}");
}

#[test]
fn a_shininess_map_is_glossiness_except_from_blender() {
    let (mut document, material) = create_material_document("");
    document.add_texture(material, "ShininessExponent", "map.png", "");
    document.add_image("map.png", &[create_grey_texel(55)]);
    for (model, expected_roughness) in [(document.load(), 200), (document.load_as_blender(), 55)] {
        let material = &model.materials[0];
        assert_eq!(
            decode_texels(material.metallic_roughness_texture.as_ref())[0][1],
            expected_roughness
        );
        assert_eq!((material.roughness, material.metallic), (1.0, 0.0));
    }
}

#[test]
fn specular_maps_are_kept() {
    let (mut document, material) = create_material_document("");
    document.add_texture(material, "SpecularColor", "color.png", "");
    document.add_texture(material, "SpecularFactor", "level.png", "");
    document.add_image("color.png", &[RED_TEXEL]);
    document.add_image("level.png", &[create_grey_texel(55)]);
    let model = document.load();
    let textures = &model.materials[0].extensions["KHR_materials_specular"].textures;
    assert_eq!(decode_texels(textures.get("specularColorTexture")), [RED_TEXEL]);
    assert_eq!(decode_texels(textures.get("specularTexture"))[0][3], 55);
    assert_no_warnings(&model);
}

#[test]
fn emission_above_one_keeps_its_hue_and_strength() {
    let properties = format_vector_property("EmissiveColor", [1.0, 0.25, 0.125])
        + &format_number_property("EmissiveFactor", 10.0);
    let material = &create_material_document(&properties).0.load().materials[0];
    assert_eq!(material.emissive, [1.0, 0.25, 0.125]);
    assert_eq!(
        get_extension_values(material, "emissive_strength"),
        json!({ "emissiveStrength": 10.0 })
    );
}

#[test]
fn a_physical_material_keeps_its_glossiness_coat_and_transmission() {
    let model = load_physical_material(&[
        ("roughness", 0.75),
        ("roughness_inv", 1.0),
        ("coating", 0.5),
        ("coat_roughness", 0.25),
        ("transparency", 0.75),
        ("trans_ior", 1.25),
    ]);
    let material = &model.materials[0];
    assert_eq!(material.roughness, 0.25);
    assert_eq!(
        ["clearcoat", "transmission", "ior"].map(|name| get_extension_values(material, name)),
        [
            json!({ "clearcoatFactor": 0.5, "clearcoatRoughnessFactor": 0.25 }),
            json!({ "transmissionFactor": 0.75 }),
            json!({ "ior": 1.25 }),
        ]
    );
    assert_no_warnings(&model);
}

#[test]
fn values_without_an_equivalent_emit_warnings() {
    let model = load_physical_material(&[("scattering", 0.5), ("anisotropy", 0.5)]);
    let expected_features = ["subsurface scattering", "anisotropy"];
    assert_eq!(
        list_warnings(&model),
        expected_features.map(|feature| format!("the {feature} of materials was omitted"))
    );

    let properties = format_vector_property("SpecularColor", [1.0, 0.5, 0.0])
        + &format_vector_property("ReflectionColor", [0.5; 3]);
    let model = create_material_document(&properties).0.load();
    let expected_features = ["specular tint", "reflection colour"];
    assert_eq!(
        list_warnings(&model),
        expected_features.map(|feature| format!("the {feature} of materials was omitted"))
    );
}

#[test]
fn vertex_colours_tint_only_materials_without_a_base_colour_texture() {
    let mut document = Document::new();
    let color_layer = format_layer(["Color", "Colors"], 0, "", &[0.0, 0.0, 0.0, 1.0].repeat(3));
    let [_, textured_material] = ["belt", "boots"].map(|name| {
        let node = document.add_node(ROOT_ID, name, "");
        document.add_triangle(node, &(format_triangle_uvs(0, "map1") + &color_layer));
        document.add_material(node, "")
    });
    document.add_texture(textured_material, "DiffuseColor", "color.png", "");
    document.add_image("color.png", &[RED_TEXEL]);
    let model = document.load();
    let colors: Vec<_> =
        model.primitives().map(|(_, primitive)| primitive.colors.to_vec()).collect();
    assert_eq!(colors, [vec![[0.0, 0.0, 0.0, 1.0]; 3], vec![]]);
    let expected = "vertex colours were omitted where the material has a base colour texture";
    assert_eq!(list_warnings(&model), [expected]);
}
