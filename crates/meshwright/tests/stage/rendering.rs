//! Pixel-level checks of rendered images.

use std::sync::Arc;

use meshwright::model::{
    AlphaMode, Image, ImageFormat, Material, Pixels, Primitive, Texture, Topology,
};
use meshwright::render::{Camera, Renderer};
use meshwright::{ErrorKind, Model, WarningKind};

use crate::fixtures::{create_model, create_square, create_square_at, create_square_with_material};

const FRONT_CAMERA: Camera = Camera::Orbit { azimuth: 0.0, elevation: 0.0 };
const OPAQUE_RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];

fn render_front_view(models: &[Model]) -> Pixels {
    Renderer::new().size(64, 64).camera(FRONT_CAMERA).ground_shadow(false).render(models).unwrap()
}

fn get_pixel(image: &Pixels, x: u32, y: u32) -> [u8; 4] {
    image.rgba[(y * image.width + x) as usize]
}

/// Lists the channels of a pixel that exceed 110, such as `rg-` for yellow.
fn format_bright_channels(image: &Pixels, x: u32, y: u32) -> String {
    "rgb"
        .chars()
        .zip(get_pixel(image, x, y))
        .map(|(channel_name, level)| if level > 110 { channel_name } else { '-' })
        .collect()
}

fn create_material(base_color: [f32; 4]) -> Material {
    Material { base_color, ..Material::default() }
}

fn create_checkerboard(alpha_mode: AlphaMode) -> Model {
    let rgba = vec![[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255, 255, 0, 0]];
    let image = Pixels { width: 2, height: 2, rgba }.to_image("checkerboard").unwrap();
    let base_color_texture = Some(Texture::new(Arc::new(image)));
    create_square_with_material(
        Material { base_color_texture, alpha_mode, ..Material::default() },
        0.0,
    )
}

#[test]
fn model_is_framed_and_antialiased_on_a_transparent_background() {
    let image = Renderer::new().size(96, 64).render(&[create_square_at([0.0; 3])]).unwrap();
    let has_opaque_pixel = |y| (0..96).any(|x| get_pixel(&image, x, y)[3] == 255);
    assert!((50..60).contains(&(0..64).filter(|&y| has_opaque_pixel(y)).count()));
    assert!((0..96).all(|x| get_pixel(&image, x, 0)[3] == 0 && get_pixel(&image, x, 63)[3] == 0));
    assert!(
        image.rgba.iter().filter(|pixel| pixel[0] > 50 && (1..255).contains(&pixel[3])).count()
            > 40
    );
}

#[test]
fn image_at_survey_coordinates_matches_the_image_at_zero() {
    let [near_pixels, far_pixels] =
        [[0.0; 3], [39_500_000.0, 100.0, -3_400_000.0]].map(|position| {
            Renderer::new().size(64, 64).render(&[create_square_at(position)]).unwrap().rgba
        });
    let level_pairs = near_pixels.as_flattened().iter().zip(far_pixels.as_flattened());
    assert!(
        level_pairs.map(|(near_level, far_level)| near_level.abs_diff(*far_level)).max().unwrap()
            <= 2
    );
}

#[test]
fn lit_face_approximates_its_base_color() {
    let [red, green, blue, _] =
        get_pixel(&render_front_view(&[create_square_at([0.0; 3])]), 32, 32);
    assert!(
        [red, green, blue].iter().all(|level| level.abs_diff(0x88) < 12),
        "{red} {green} {blue}"
    );
}

#[test]
fn texture_origin_is_top_left() {
    let image = render_front_view(&[create_checkerboard(AlphaMode::Opaque)]);
    let quadrant_channels =
        [(18, 18), (46, 18), (18, 46), (46, 46)].map(|(x, y)| format_bright_channels(&image, x, y));
    assert_eq!(quadrant_channels, ["r--", "-g-", "--b", "rg-"]);
}

#[test]
fn normal_map_brightens_toward_the_light_and_darkens_away_from_it() {
    let render_level = |texel, has_tangents, scale_x| {
        let image = Pixels { width: 1, height: 1, rgba: vec![texel] }.to_image("normals").unwrap();
        let normal_texture = Some(Texture::new(Arc::new(image)));
        let mut model = create_square_with_material(
            Material { normal_texture, ..create_material([0.3, 0.3, 0.3, 1.0]) },
            0.0,
        );
        model.nodes[0].transform.scale[0] = scale_x;
        if has_tangents {
            model.generate_tangents();
        }
        get_pixel(&render_front_view(&[model]), 32, 32)[0]
    };
    // The light comes from above and from the left.
    let [up_texel, down_texel] = [200, 55].map(|green| [128, green, 230, 255]);
    let [right_texel, left_texel] = [200, 55].map(|red| [red, 128, 230, 255]);
    for has_tangents in [false, true] {
        for (bright_texel, dark_texel, scale_x) in [
            (up_texel, down_texel, 1.0),
            (left_texel, right_texel, 1.0),
            (up_texel, down_texel, -1.0),
            (right_texel, left_texel, -1.0),
        ] {
            assert!(
                render_level(bright_texel, has_tangents, scale_x)
                    > render_level(dark_texel, has_tangents, scale_x) + 15
            );
        }
    }
}

#[test]
fn large_image_has_no_seams_between_strips() {
    let line = Primitive {
        topology: Topology::Lines,
        indices: vec![0, 3].into(),
        colors: vec![OPAQUE_RED; 4].into(),
        ..create_square(0.0)
    };
    let models = [create_square_at([0.0; 3]), create_model([line])];
    let image = Renderer::new().size(4096, 300).camera(FRONT_CAMERA).render(&models).unwrap();
    let line_x = (0..4096).find(|&x| format_bright_channels(&image, x, 150) == "r--").unwrap() + 2;
    for y in 30..270 {
        assert_eq!(format_bright_channels(&image, line_x, y), "r--");
        assert!(get_pixel(&image, 2048, y)[0].abs_diff(get_pixel(&image, 2048, y + 1)[0]) <= 1);
    }
}

#[test]
fn vertex_colors_are_rendered() {
    let image = render_front_view(&[create_model([Primitive {
        colors: vec![OPAQUE_RED; 4].into(),
        ..create_square(0.0)
    }])]);
    assert_eq!(format_bright_channels(&image, 32, 32), "r--");
}

#[test]
fn alpha_mask_discards_and_alpha_blend_composites() {
    let masked_image = render_front_view(&[create_checkerboard(AlphaMode::Mask { cutoff: 0.5 })]);
    assert_eq!(
        [get_pixel(&masked_image, 18, 18)[3], get_pixel(&masked_image, 46, 46)[3]],
        [255, 0]
    );

    let glass_model = create_square_with_material(
        Material { alpha_mode: AlphaMode::Blend, ..create_material([0.0, 0.0, 1.0, 0.5]) },
        0.1,
    );
    assert_eq!(get_pixel(&render_front_view(std::slice::from_ref(&glass_model)), 32, 32)[3], 128);
    assert_eq!(
        format_bright_channels(
            &render_front_view(&[
                glass_model,
                create_square_with_material(create_material(OPAQUE_RED), 0.0)
            ]),
            32,
            32
        ),
        "r-b"
    );
}

#[test]
fn ambient_occlusion_darkens_concave_corners() {
    let floor_positions =
        [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, -1.0, 1.0], [-1.0, -1.0, 1.0]];
    let floor = Primitive { positions: floor_positions.to_vec().into(), ..create_square(0.0) };
    let image = render_front_view(&[create_model([create_square(0.0), floor])]);
    assert!(get_pixel(&image, 32, 50)[0] + 5 < get_pixel(&image, 32, 20)[0]);
}

#[test]
fn lines_and_points_are_rendered_unless_occluded() {
    let create_red_model = |topology, indices: &[u32], z| {
        let (indices, colors) = (indices.to_vec().into(), vec![OPAQUE_RED; 4].into());
        create_model([Primitive { topology, indices, colors, ..create_square(z) }])
    };
    let render_diagonal = |z| {
        render_front_view(&[
            create_square_at([0.0; 3]),
            create_red_model(Topology::Lines, &[0, 2], z),
        ])
    };
    assert_eq!(format_bright_channels(&render_diagonal(0.0), 32, 31), "r--");
    assert_eq!(format_bright_channels(&render_diagonal(-1.0), 32, 31), "rgb");
    assert_eq!(
        format_bright_channels(
            &render_front_view(&[create_red_model(Topology::Points, &[1], 0.0)]),
            32,
            32
        ),
        "r--"
    );
}

#[test]
fn custom_camera_and_background_are_applied() {
    let camera = Camera::At { eye: [1.0, 0.0, 2.0], target: [1.0, 0.0, 0.0], field_of_view: 40.0 };
    let renderer = Renderer::new().size(32, 32).camera(camera).background("blue".parse().unwrap());
    let image =
        renderer.render(&[create_square_with_material(create_material(OPAQUE_RED), 0.0)]).unwrap();
    assert_eq!(
        (format_bright_channels(&image, 14, 8).as_str(), get_pixel(&image, 17, 8)),
        ("r--", [0, 0, 255, 255])
    );
}

#[test]
fn invalid_size_degenerate_camera_and_empty_scene_are_rejected() {
    let get_error_kind =
        |renderer: Renderer| renderer.render(&[create_square_at([0.0; 3])]).unwrap_err().kind;
    let degenerate_camera = Camera::At { eye: [1.0; 3], target: [1.0; 3], field_of_view: 40.0 };
    for renderer in [
        Renderer::new().size(0, 9),
        Renderer::new().size(9, 5000),
        Renderer::new().camera(degenerate_camera),
    ] {
        assert_eq!(get_error_kind(renderer), ErrorKind::InvalidOption);
    }
    assert!(
        Renderer::new()
            .render(&[Model::default()])
            .unwrap_err()
            .message
            .contains("nothing to draw")
    );
}

#[test]
fn textures_are_filtered_in_linear_light() {
    let create_texture = |levels: [u8; 2]| {
        let rgba = levels.map(|level| [level, level, level, 255]).into();
        let image = Pixels { width: 2, height: 1, rgba }.to_image("levels").unwrap();
        Some(Texture::new(Arc::new(image)))
    };
    let render_level = |levels, is_emissive| {
        let material = match is_emissive {
            true => Material {
                emissive: [1.0; 3],
                emissive_texture: create_texture(levels),
                ..create_material([0.0, 0.0, 0.0, 1.0])
            },
            false => Material { base_color_texture: create_texture(levels), ..Material::default() },
        };
        get_pixel(&render_front_view(&[create_square_with_material(material, 0.0)]), 32, 32)[1]
    };
    // Halfway between black and white is 188 in sRGB, not 128.
    for is_emissive in [false, true] {
        let [filtered_level, expected_level] =
            [[0, 255], [188; 2]].map(|texel_levels| render_level(texel_levels, is_emissive));
        assert!(
            filtered_level.abs_diff(expected_level) <= 5,
            "level is {filtered_level}: expected {expected_level} ± 5"
        );
    }
}

#[test]
fn metal_reflects_its_base_color_at_any_roughness() {
    for roughness in [0.0, 0.3, 1.0] {
        let gold_material =
            Material { metallic: 1.0, roughness, ..create_material([1.0, 0.77, 0.34, 1.0]) };
        let [red, green, blue, _] = get_pixel(
            &render_front_view(&[create_square_with_material(gold_material, 0.0)]),
            32,
            32,
        );
        assert!(red > 150 && red > green && green > blue, "{roughness}: {red} {green} {blue}");
    }
}

#[test]
fn truncated_or_oversized_texture_produces_a_warning() {
    let mut model = create_checkerboard(AlphaMode::Opaque);
    let renderer = Renderer::new().size(8, 8);
    assert_eq!(*renderer.render_with_warnings(std::slice::from_ref(&model)).unwrap().1, []);

    let png_bytes = &model.materials[0].textures().next().unwrap().image.bytes;
    let truncated_png = png_bytes[..png_bytes.len() - 30].to_vec();
    // The header of a 24-bit TGA file of 20,000 by 20,000 pixels.
    let oversized_tga = vec![0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x20, 0x4e, 0x20, 0x4e, 24, 0];
    for (name, format, bytes) in [
        ("truncated-png", ImageFormat::Png, truncated_png),
        ("oversized-tga", ImageFormat::Tga, oversized_tga),
    ] {
        let image = Image { name: name.into(), format, bytes: bytes.into() };
        model.materials[0].base_color_texture = Some(Texture::new(Arc::new(image)));
        let (_, warnings) = renderer.render_with_warnings(&[model.clone(), model.clone()]).unwrap();
        assert_eq!(warnings.count(WarningKind::BadTexture), 1, "{warnings:?}");
        assert!(warnings[0].message.contains(name), "{warnings:?}");
    }
}
