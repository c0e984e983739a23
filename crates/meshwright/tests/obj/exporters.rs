//! Conventions of particular exporters, and the image formats that they write.
#![cfg(feature = "images")]

use std::io::Cursor;

use meshwright::WarningKind;
use meshwright::model::{AlphaMode, Material, MinFilter, Pixels, Texture};

use crate::*;

fn encode_png(rgba: Vec<[u8; 4]>) -> Vec<u8> {
    Pixels { width: rgba.len() as u32, height: 1, rgba }.to_png().unwrap()
}

fn load_with_mtl(mtl_text: &str, images: &[(&str, &[u8])]) -> Model {
    let files = [&[("m.mtl", mtl_text.as_bytes())], images].concat();
    load_with_files(
        Loader::new(),
        format!("mtllib m.mtl\n{RECTANGLE_VERTICES}usemtl m\nf 1 2 3\n"),
        &files,
    )
}

fn get_first_texel(texture: &Option<Texture>) -> [u8; 4] {
    texture.as_ref().unwrap().image.decode().unwrap().rgba[0]
}

/// Roughness and metalness, from 0 to 1.
fn sample_roughness_and_metalness(material: &Material) -> [f32; 2] {
    let texture = &material.metallic_roughness_texture;
    let texel = if texture.is_some() { get_first_texel(texture) } else { [255; 4] };
    [
        material.roughness * f32::from(texel[1]) / 255.0,
        material.metallic * f32::from(texel[2]) / 255.0,
    ]
}

#[test]
fn exponent_and_reflection_maps_are_interpreted_by_exporter() {
    let (grey_png, white_png) = (encode_png(vec![[51, 51, 51, 255]]), encode_png(vec![[255; 4]]));
    for (header, statements, expected_factors, warning_count) in [
        ("# Blender 4.1.0 MTL File", "map_Ns grey.png\nmap_refl white.png", [0.2, 1.0], 0),
        (
            "# Blender MTL File: 'a.blend'\n# Material Count: 1",
            "Ns 250\nrefl grey.png",
            [0.5, 0.2],
            0,
        ),
        ("# Blender 4.1.0 MTL File", "Ns 250\nKa 0.7 0.7 0.7\nillum 3", [0.5, 0.7], 0),
        ("# Blender 4.1.0 MTL File", "Ns 250\nKa 1 1 1\nillum 2", [0.5, 0.0], 0),
        (
            "# 3ds Max Wavefront OBJ Exporter",
            "map_Ns grey.png\nmap_refl white.png\nKa 1 1 1\nillum 3",
            [0.8, 0.0],
            2,
        ),
        ("", "map_Ns grey.png\nrefl -type sphere white.png", [0.2, 0.0], 2),
    ] {
        let mtl_text = format!("{header}\nnewmtl m\n{statements}\n");
        let model = load_with_mtl(&mtl_text, &[("grey.png", &grey_png), ("white.png", &white_png)]);
        assert_near(&sample_roughness_and_metalness(&model.materials[0]), &expected_factors);
        assert_eq!(model.warnings.len(), warning_count, "{mtl_text}: {:?}", model.warnings);
    }
}

#[test]
fn binary_alpha_selects_mask_mode_unless_the_material_is_translucent() {
    const MASK_MODE: AlphaMode = AlphaMode::Mask { cutoff: 0.5 };
    let antialiased_alphas = [vec![0; 10], vec![128], vec![255; 10]].concat();
    for (statements, alphas, expected_alpha_mode) in [
        ("d 1", antialiased_alphas.clone(), MASK_MODE),
        ("", [vec![0; 80], vec![128; 14], vec![255; 6]].concat(), MASK_MODE),
        ("map_d a.png", vec![0, 255], MASK_MODE),
        ("map_d a.png", antialiased_alphas.clone(), AlphaMode::Blend),
        ("map_d a.png", vec![245; 4], AlphaMode::Blend),
        ("d 0.5", antialiased_alphas, AlphaMode::Blend),
        ("map_d a.png", vec![0, 100, 200, 255], AlphaMode::Blend),
        ("", vec![0, 100, 200, 255], AlphaMode::Opaque),
        ("", vec![0; 4], AlphaMode::Opaque),
        ("", vec![255; 4], AlphaMode::Opaque),
    ] {
        let image = encode_png(alphas.iter().map(|&alpha| [9, 9, 9, alpha]).collect());
        let model =
            load_with_mtl(&format!("newmtl m\nmap_Kd a.png\n{statements}"), &[("a.png", &image)]);
        assert_eq!(model.materials[0].alpha_mode, expected_alpha_mode, "{statements} {alphas:?}");
    }
}

#[test]
fn a_palette_with_a_transparent_entry_selects_mask_mode() {
    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, 2, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(vec![9; 6]);
    encoder.set_trns(vec![0]);
    encoder.write_header().unwrap().write_image_data(&[0, 1]).unwrap();
    let model = load_with_mtl("newmtl m\nmap_Kd a.png", &[("a.png", &image)]);
    assert_eq!(model.materials[0].alpha_mode, AlphaMode::Mask { cutoff: 0.5 });
}

/// A 4 by 4 DDS file whose one block is `block`, in the format `four_cc`.
fn create_dds(four_cc: &[u8; 4], block: &[u8]) -> Vec<u8> {
    let mut header = [0_u32; 32];
    header[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x1007, 4, 4]);
    header[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*four_cc)]);
    header[27] = 0x1000;
    [header.map(u32::to_le_bytes).as_flattened(), block].concat()
}

#[test]
fn tiff_and_dds_textures_are_decoded() {
    let mut tiff = Cursor::new(Vec::new());
    let pixels = image::RgbImage::from_pixel(2, 2, image::Rgb([200, 40, 40]));
    pixels.write_to(&mut tiff, image::ImageFormat::Tiff).unwrap();
    let red_block = [0x00, 0xf8, 0, 0, 0, 0, 0, 0];
    let half_value_block = [128, 0, 0, 0, 0, 0, 0, 0];
    for (bytes, expected_texel) in [
        (tiff.into_inner(), [200, 40, 40, 255]),
        (create_dds(b"DXT1", &red_block), [255, 0, 0, 255]),
        (create_dds(b"DXT5", &[half_value_block, red_block].concat()), [255, 0, 0, 128]),
        (create_dds(b"ATI2", &[half_value_block, half_value_block].concat()), [128, 128, 255, 255]),
    ] {
        let model = load_with_mtl("newmtl m\nmap_Kd a", &[("a", &bytes)]);
        assert_eq!(get_first_texel(&model.materials[0].base_color_texture), expected_texel);
    }
}

#[test]
fn interpolate_mode_sets_the_filters() {
    let mtl_text = "newmtl m\nmap_Kd a.png\ninterpolateMode NEAREST_MAGNIFICATION_TRILINEAR_MIPMAP_MINIFICATION";
    let model = load_with_mtl(mtl_text, &[("a.png", &encode_png(vec![[255; 4]]))]);
    let sampler = model.materials[0].base_color_texture.as_ref().unwrap().sampler;
    assert_eq!((sampler.nearest, sampler.get_min_filter()), (true, MinFilter::LinearMipmapLinear));
}

#[test]
fn each_ignored_statement_is_reported_in_a_warning() {
    for (statement, expected_message) in [
        ("Ks 1 0.5 0", "`Ks`"),
        ("Ka 0 0 1", "`Ka`"),
        ("Tf 0 1 0", "`Tf`"),
        ("map_Ka other.png", "`map_Ka`"),
        ("disp a.png", "`disp`"),
        ("decal a.png", "`decal`"),
        ("map_Kd b.png\nmap_Kd a.png", "two files"),
        ("Kd 1 0 0\nnewmtl m\nKd 0 1 0", "defined again"),
        ("map_Ke -mm 0.2 2 a.png", "`-mm`"),
    ] {
        let model = load_with_mtl(&format!("newmtl m\n{statement}"), &[("a.png", b"\x89PNG")]);
        let [warning] = &model.warnings[..] else { panic!("{statement}: {:?}", model.warnings) };
        assert!(warning.message.contains(expected_message), "{warning}");
    }
    let typical_mtl_text =
        "newmtl m\nKa 1 0 0\nKd 1 0 0\nKs 0.5 0.5 0.5\nTf 1 1 1\nillum 2\n# note\n";
    assert_eq!(load_with_mtl(typical_mtl_text, &[]).warnings[..], []);
}

#[test]
fn the_only_material_applies_to_a_model_without_usemtl() {
    let load_without_usemtl = |mtl_text: &str| {
        let text = format!("mtllib m.mtl\n{RECTANGLE_VERTICES}f 1 2 3\n");
        load_with_files(Loader::new(), text, &[("m.mtl", mtl_text.as_bytes())])
    };
    let model = load_without_usemtl("newmtl scan\nKd 1 0 0");
    assert_eq!(
        (&*model.materials[0].name, model.materials[0].base_color),
        ("scan", [1.0, 0.0, 0.0, 1.0])
    );
    assert_eq!(model.warnings.count(WarningKind::Substituted), 1);
    let model = load_without_usemtl("newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 1 0");
    assert_eq!((&*model.materials[0].name, model.warnings.count(WarningKind::Ignored)), ("", 1));
}

#[test]
fn each_udim_tile_in_use_has_a_separate_material() {
    let mut text = format!("mtllib m.mtl\n{RECTANGLE_VERTICES}usemtl m\n");
    for [u, v] in [[0, 0], [1, 0], [2, 1], [1, 0]] {
        text += &format!("vt {u} {v}\nvt {} {v}\nvt {u} {}\nf 1/-3 2/-2 3/-1\n", u + 1, v + 1);
    }
    for (pattern, image_names) in [
        ("a.<UDIM>.png", ["a.1001", "a.1002", "a.1013"]),
        ("a_<UVTILE>.png", ["a_u1_v1", "a_u2_v1", "a_u3_v2"]),
        ("a_u<U>_v<V>.png", ["a_u1_v1", "a_u2_v1", "a_u3_v2"]),
        ("a_u<u>_v<v>.png", ["a_u0_v0", "a_u1_v0", "a_u2_v1"]),
    ] {
        let mtl_text = format!("newmtl m\nmap_Kd {pattern}\n");
        let images = image_names.map(|name| (format!("{name}.png"), &b"\x89PNG"[..]));
        let files: MemoryFiles =
            images.into_iter().chain([("m.mtl".into(), mtl_text.as_bytes())]).collect();
        let model = Loader::new().load_bytes("a.obj", text.as_bytes(), &files).unwrap();
        let tiles = model.primitives().map(|(_, primitive)| {
            let texture = model.materials[primitive.material.unwrap()].base_color_texture.as_ref();
            (&*texture.unwrap().image.name, primitive.element_count())
        });
        assert_eq!(
            tiles.collect::<Vec<_>>(),
            [(image_names[0], 1), (image_names[1], 2), (image_names[2], 1)]
        );
        assert_eq!(model.warnings[..], []);
    }
}

/// The numbers of single-sided and of double-sided triangles.
fn count_triangles_by_sidedness(text: &str) -> [usize; 2] {
    let (model, mut triangle_counts) = (load(text), [0; 2]);
    for (_, primitive) in model.primitives() {
        triangle_counts[usize::from(model.materials[primitive.material.unwrap()].double_sided)] +=
            primitive.element_count();
    }
    triangle_counts
}

#[test]
fn only_coincident_faces_of_opposite_winding_are_single_sided() {
    for (faces, expected_triangle_counts) in [
        ("usemtl a\nf 1 2 3 4\nusemtl b\nf 2 1 4 3", [4, 0]),
        ("g front\nf 1 2 3\ng back\nf 7 6 5", [2, 0]),
        ("usemtl a\nf 1 2 3\nf 1 3 4\nusemtl b\nf 3 2 1", [2, 1]),
        ("usemtl a\nf 1 2 3\nusemtl b\nf 2 3 1", [0, 2]),
    ] {
        assert_eq!(
            count_triangles_by_sidedness(&format!(
                "{RECTANGLE_VERTICES}{RECTANGLE_VERTICES}{faces}\n"
            )),
            expected_triangle_counts,
            "{faces}"
        );
    }
}

#[test]
fn two_sided_faces_are_detected_in_a_large_model_in_each_order() {
    const FACE_COUNT: usize = 500;
    let vertices: String =
        (0..FACE_COUNT + 2).map(|index| format!("v {index} {} 0\n", index % 2)).collect();
    let format_front_face =
        |index: usize| format!("usemtl front\nf {} {} {}\n", index + 1, index + 2, index + 3);
    let format_back_face =
        |index: usize| format!("usemtl back\nf {} {} {}\n", index + 3, index + 2, index + 1);
    let iterate_face_indices = || 0..FACE_COUNT;
    let face_orderings: [String; 3] = [
        iterate_face_indices()
            .flat_map(|index| [format_front_face(index), format_back_face(index)])
            .collect(),
        iterate_face_indices()
            .map(format_front_face)
            .chain(iterate_face_indices().map(format_back_face))
            .collect(),
        iterate_face_indices()
            .map(format_front_face)
            .chain(iterate_face_indices().rev().map(format_back_face))
            .collect(),
    ];
    for faces in face_orderings {
        assert_eq!(
            count_triangles_by_sidedness(&format!("{vertices}{faces}")),
            [2 * FACE_COUNT, 0]
        );
    }
}

#[test]
fn two_sided_faces_are_detected_after_many_unpaired_faces() {
    let unpaired_faces: String = (0..3000).map(|index| format!("g {index}\nf 1 3 4\n")).collect();
    let paired_faces = "usemtl a\nf 1 2 3\nusemtl b\nf 3 2 1\n".repeat(20);
    assert_eq!(
        count_triangles_by_sidedness(&format!(
            "{RECTANGLE_VERTICES}{unpaired_faces}{paired_faces}"
        )),
        [40, 3000]
    );
    let faces = "f 1 3 4\n".repeat(200);
    let text =
        format!("# Exported from SketchUp\n{RECTANGLE_VERTICES}{faces}f 1 2 3\nf 3 2 1\n{faces}");
    assert_eq!(count_triangles_by_sidedness(&text), [2, 400]);
}
