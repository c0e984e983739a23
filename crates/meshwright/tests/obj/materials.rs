//! Conversion of MTL statements to materials.

use meshwright::model::{AlphaMode, Material, UvTransform, Wrap, srgb_to_linear};
use meshwright::{Color, WarningKind};

use crate::*;

/// The signature that identifies a PNG image.
const PNG_SIGNATURE: &[u8] = b"\x89PNG";

fn load_model_with_material(definition: &str, images: &[(&str, &[u8])]) -> Model {
    let mtl_text = format!("newmtl m\n{definition}\n");
    let files = [&[("m.mtl", mtl_text.as_bytes())], images].concat();
    load_with_files(
        Loader::new(),
        format!("mtllib m.mtl\n{RECTANGLE_VERTICES}usemtl m\nf 1 2 3\n"),
        &files,
    )
}

fn load_material(definition: &str) -> Material {
    load_model_with_material(definition, &[("wet wall 2.png", PNG_SIGNATURE), ("7", PNG_SIGNATURE)])
        .materials
        .remove(0)
}

#[test]
fn base_color_is_srgb_in_every_number_format() {
    for definition in
        ["Kd 0.8 0.4 0.2", "KD\t0,8 0,4 0,2 # rust", "Kd 204 102 51", "Kd 0.8 \\\n0.4 0.2"]
    {
        assert_near(
            &load_material(definition).base_color,
            &Color([0.8, 0.4, 0.2, 1.0]).to_linear(),
        );
    }
    assert_eq!(load_material("Kd 0.5").base_color[2], srgb_to_linear(0.5));
}

#[test]
fn color_map_is_untinted_if_kd_is_absent_or_black() {
    assert_eq!(load_material("map_Kd 7").base_color, [1.0; 4]);
    assert_eq!(load_material("Kd 0 0 0\nmap_Kd 7").base_color, [1.0; 4]);
    assert_eq!(load_material("Kd 0 0 0").base_color, [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn d_overrides_tr_and_tr_1_is_opaque() {
    for (definition, opacity) in
        [("d 0.25", 0.25), ("Tr 0.25", 0.75), ("d 0.5\nTr 0", 0.5), ("Tr 1", 1.0)]
    {
        let material = load_material(definition);
        assert_eq!(
            (material.base_color[3], material.alpha_mode == AlphaMode::Blend),
            (opacity, opacity < 1.0)
        );
    }
    assert_eq!(load_model_with_material("Tr 1", &[]).warnings.count(WarningKind::BadMaterial), 1);
}

#[test]
fn the_pbr_extension_is_read() {
    let legacy_material = load_material("Ns 250");
    assert_eq!(
        (legacy_material.roughness, legacy_material.metallic, legacy_material.double_sided),
        (0.5, 0.0, true)
    );
    let pbr_material = load_material("Ns 250\nPr 0.25\nPm 1\nKe 0 4 0\nPc 0.5\nNi 1.25");
    assert_eq!(
        (pbr_material.roughness, pbr_material.metallic, pbr_material.emissive),
        (0.25, 1.0, [0.0, 1.0, 0.0])
    );
    let get_extension_value = |extension: &str, name| {
        pbr_material.extensions[&format!("KHR_materials_{extension}")].values[name].clone()
    };
    assert_eq!(
        [
            get_extension_value("clearcoat", "clearcoatFactor"),
            get_extension_value("ior", "ior"),
            get_extension_value("emissive_strength", "emissiveStrength")
        ],
        [0.5, 1.25, 4.0]
    );
}

#[test]
fn map_options_may_precede_or_follow_the_file_name() {
    for map_arguments in [
        "-s 2 3 1 -o 0.5 0.25 -clamp on -blendu off wet wall 2.png",
        "wet wall 2.png -clamp on -o 0.5 0.25 0 -s 2 3 # wet",
        "-mm 0 1 -s 2 3 \"wet wall 2.png\" -o 0.5 0.25 -clamp on",
        "-clamp on -o 0.5 0.25 -s 2 3 7",
    ] {
        let texture = load_material(&format!("map_Kd {map_arguments}"))
            .base_color_texture
            .expect(map_arguments);
        assert_eq!(
            texture.transform,
            UvTransform { offset: [0.5, -2.25], rotation: 0.0, scale: [2.0, 3.0] }
        );
        assert_eq!(texture.sampler.wrap, [Wrap::Clamp; 2]);
    }
}

#[test]
fn usemtl_persists_across_objects_and_produces_one_primitive_per_part() {
    let mtl_text: &[u8] = b"newmtl Material #1\nKd 1 0 0\nnewmtl Material #2\nKd 0 1 0\nnewmtl idle\nmap_Kd absent.png\n";
    let text = format!(
        "mtllib m.mtl\n{RECTANGLE_VERTICES}f 1 2 3\nusemtl Material #1\nf 1 2 3\nusemtl Material #2 # green\nf 1 2 3\n\
         usemtl Material #1\nf 1 3 4\no next\nf 1 2 3\n"
    );
    let model = load_with_files(Loader::new(), text, &[("m.mtl", mtl_text)]);
    let primitive_summaries = model.primitives().map(|(node, primitive)| {
        (node, &*model.materials[primitive.material.unwrap()].name, primitive.element_count())
    });
    assert_eq!(
        primitive_summaries.collect::<Vec<_>>(),
        [(0, "", 1), (0, "Material #1", 2), (0, "Material #2", 1), (1, "Material #1", 1)]
    );
    assert_eq!(model.materials[0].base_color, Color::UNPAINTED.to_linear());
    assert_eq!(model.materials[2].base_color, [0.0, 1.0, 0.0, 1.0]);
    assert!(model.warnings.is_empty());
}

#[test]
fn missing_or_invalid_resource_is_reported_in_a_warning() {
    let summarize_warnings = |model: Model| {
        (model.warnings.len(), model.warnings[0].kind, model.warnings[0].message.clone())
    };
    for (model, expected_kind, expected_name) in [
        (
            load(format!("mtllib level 3.mtl\n{RECTANGLE_VERTICES}usemtl a\nf 1 2 3\n")),
            WarningKind::MissingFile,
            "level 3.mtl",
        ),
        (
            load(format!("{RECTANGLE_VERTICES}usemtl granite\nf 1 2 3\n")),
            WarningKind::UnknownMaterial,
            "granite",
        ),
        (
            load_model_with_material("map_Kd absent.png", &[]),
            WarningKind::MissingFile,
            "absent.png",
        ),
        (
            load_model_with_material("map_Kd a.png", &[("a.png", b"<html>")]),
            WarningKind::BadTexture,
            "a.png",
        ),
        (load_model_with_material("Kd spectral a.rfl", &[]), WarningKind::BadMaterial, "m.mtl:2"),
    ] {
        let (warning_count, actual_kind, message) = summarize_warnings(model);
        assert!(
            (warning_count, actual_kind) == (1, expected_kind) && message.contains(expected_name),
            "{message}"
        );
    }
}

#[test]
fn color_option_replaces_every_base_color_and_keeps_textures() {
    let files =
        [("m.mtl", &b"newmtl m\nKd 0 0 1\nd 0.5\nmap_Kd a.png"[..]), ("a.png", PNG_SIGNATURE)];
    let text = format!("mtllib m.mtl\n{RECTANGLE_VERTICES}f 1 2 3\nusemtl m\nf 1 3 4\n");
    let model = load_with_files(Loader::new().color("red".parse().unwrap()), text, &files);
    let color_summaries: Vec<_> = model
        .materials
        .iter()
        .map(|material| (material.base_color, material.base_color_texture.is_some()))
        .collect();
    assert_eq!(color_summaries, [([1.0, 0.0, 0.0, 1.0], false), ([1.0, 0.0, 0.0, 0.5], true)]);
}

#[cfg(feature = "images")]
mod repacked {
    use meshwright::model::{Pixels, Texture};

    use super::*;

    fn encode_row(pixels: &[[u8; 4]]) -> Vec<u8> {
        Pixels { width: pixels.len() as u32, height: 1, rgba: pixels.to_vec() }.to_png().unwrap()
    }

    fn encode_grey_row(levels: &[u8]) -> Vec<u8> {
        encode_row(&levels.iter().map(|&level| [level, level, level, 255]).collect::<Vec<_>>())
    }

    fn decode_pixels(texture: &Option<Texture>) -> Vec<[u8; 4]> {
        texture.as_ref().unwrap().image.decode().unwrap().rgba
    }

    #[test]
    fn scalar_maps_are_packed_into_gltf_channels() {
        let (color_png, gradient_png, uniform_png) =
            (encode_row(&[[9, 8, 7, 255]]), encode_grey_row(&[10, 200]), encode_grey_row(&[90]));
        let files =
            [("color.png", &color_png[..]), ("a.png", &gradient_png), ("b.png", &uniform_png)];
        let model = load_model_with_material(
            "map_Kd color.png\nmap_d a.png\nmap_Pr a.png\nmap_Pm b.png",
            &files,
        );
        let material = &model.materials[0];
        assert_eq!(decode_pixels(&material.base_color_texture), [[9, 8, 7, 10], [9, 8, 7, 200]]);
        assert_eq!(
            decode_pixels(&material.metallic_roughness_texture),
            [[255, 10, 90, 255], [255, 200, 90, 255]]
        );
        assert_eq!(
            (material.alpha_mode, material.metallic, material.roughness),
            (AlphaMode::Blend, 1.0, 1.0)
        );
    }

    #[test]
    fn bump_map_is_converted_only_if_it_is_a_height_map() {
        let normal_map_png = encode_row(&[[128, 128, 255, 255]]);
        let material =
            load_model_with_material("map_Bump -bm 0.5 a.png", &[("a.png", &normal_map_png)])
                .materials
                .remove(0);
        assert_eq!(
            (&*material.normal_texture.unwrap().image.bytes, material.normal_scale),
            (&normal_map_png[..], 0.5)
        );

        let height_map_model = load_model_with_material(
            "bump a.png",
            &[("a.png", &encode_grey_row(&[0, 120, 240, 240]))],
        );
        let [x, y, z, _] = decode_pixels(&height_map_model.materials[0].normal_texture)[1];
        assert!(x < 128 && y == 128 && z > 250, "{x} {y} {z}");
    }
}

#[test]
fn material_name_matching_ignores_quotes_and_comments_but_not_numbers() {
    for (used_name, defined_name, is_match) in [
        ("m", "m #rust", true),
        ("m #wall", "m", true),
        ("\"wet rock\"", "wet rock", true),
        ("wet rock", "\"wet rock\"", true),
        ("Material #26", "Material", false),
        ("Paint #FF8800", "Paint #AA8800", false),
    ] {
        let text = format!("mtllib m.mtl\n{RECTANGLE_VERTICES}usemtl {used_name}\nf 1 2 3\n");
        let mtl_text = format!("newmtl {defined_name}\nKd 1 0 0\n");
        let model = load_with_files(Loader::new(), text, &[("m.mtl", mtl_text.as_bytes())]);
        assert_eq!(model.materials[0].base_color[0] == 1.0, is_match, "{used_name}");
        assert_eq!(model.warnings.is_empty(), is_match, "{used_name}");
    }
    assert!(load_material("map_Kd wet wall 2.png #north").base_color_texture.is_some());
}

#[test]
fn keyword_next_to_a_non_breaking_space_emits_a_warning() {
    for definition in ["\u{a0}Kd 1 0 0", "Kd\u{a0}1 0 0"] {
        assert_eq!(
            load_model_with_material(definition, &[]).warnings[0].kind,
            WarningKind::BadMaterial
        );
    }
}
