//! Atlases, checked against a reference texture sampler.

use std::sync::Arc;

use meshwright::Model;
use meshwright::avatar::{Avatar, BakeOptions, BakeReport, Baker, Outfit, Reason};
use meshwright::model::{
    AlphaMode, Extension, Image, Material, MinFilter, Pixels, Primitive, Texture, UvTransform,
    Wrap, srgb_to_linear,
};

use crate::{
    bake_avatar, create_avatar_from_model, create_cube, create_model, create_single_sided_material,
    load_sample_avatar, reverse_winding,
};

fn create_texture(side_length: u32, generate_texel: impl FnMut(u32) -> [u8; 4]) -> Texture {
    let pixels = Pixels {
        width: side_length,
        height: side_length,
        rgba: (0..side_length * side_length).map(generate_texel).collect(),
    };
    Texture::new(Arc::new(pixels.to_image("image").unwrap()))
}

fn create_noise_texture(seed: u64) -> Texture {
    let mut rng = fastrand::Rng::with_seed(seed);
    create_texture(8, |_| [rng.u8(..), rng.u8(..), rng.u8(160..), 255])
}

fn create_textured_material(texture: Texture) -> Material {
    Material { base_color_texture: Some(texture), ..Material::default() }
}

fn create_triangle(uvs: [[f32; 2]; 3]) -> Primitive {
    Primitive {
        positions: vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].into(),
        normals: vec![[0.0, 0.0, 1.0]; 3].into(),
        uvs: vec![uvs.to_vec().into()],
        indices: vec![0, 1, 2].into(),
        ..Primitive::default()
    }
}

const FULL_UVS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];

/// Samples `texture` with a bilinear filter, as the glTF specification defines it.
fn sample_bilinear(texture: &Texture, [u, v]: [f32; 2], is_srgb: bool) -> [f32; 3] {
    let UvTransform { offset, rotation, scale } = texture.transform;
    let ((sin, cos), [u, v]) = (rotation.sin_cos(), [u * scale[0], v * scale[1]]);
    let uv = [cos * u + sin * v + offset[0], cos * v - sin * u + offset[1]];
    let Pixels { width, height, rgba } = texture.image.decode().unwrap();
    let [column_taps, row_taps] =
        [(0, width as i32), (1, height as i32)].map(|(axis, axis_length)| {
            let position = uv[axis] * axis_length as f32 - 0.5;
            [(0, 1.0 - (position - position.floor())), (1, position - position.floor())].map(
                |(tap_offset, weight)| {
                    let (position, period) =
                        (position.floor() as i32 + tap_offset, 2 * axis_length);
                    let wrapped_index = match texture.sampler.wrap[axis] {
                        Wrap::Repeat => position.rem_euclid(axis_length),
                        Wrap::Clamp => position.clamp(0, axis_length - 1),
                        Wrap::Mirror if position.rem_euclid(period) < axis_length => {
                            position.rem_euclid(axis_length)
                        }
                        Wrap::Mirror => axis_length - 1 - position.rem_euclid(axis_length),
                    };
                    (wrapped_index as usize, weight)
                },
            )
        });
    std::array::from_fn(|channel| {
        let taps =
            row_taps.iter().flat_map(|row| column_taps.iter().map(move |column| (row, column)));
        let taps = taps.map(|(&(y, row_weight), &(x, column_weight))| {
            let value = f32::from(rgba[y * width as usize + x][channel]) / 255.0;
            row_weight * column_weight * if is_srgb { srgb_to_linear(value) } else { value }
        });
        taps.sum()
    })
}

/// Returns all shading inputs at each corner of each triangle.
fn evaluate_shading(model: &Model) -> Vec<Vec<f32>> {
    let corners = model.primitives().flat_map(|(_, primitive)| {
        primitive.indices.iter().map(move |&vertex| (primitive, vertex as usize))
    });
    let shading_inputs = corners.map(|(primitive, vertex)| {
        let material = &model.materials[primitive.material.unwrap()];
        let sample_map = |map: &Option<Texture>, is_srgb| {
            map.as_ref().map(|map| sample_bilinear(map, primitive.uvs[map.uv_set][vertex], is_srgb))
        };
        let sample_with_factors = |map, is_srgb, factors: [f32; 3]| {
            let texel = sample_map(map, is_srgb).unwrap_or([1.0; 3]);
            [0, 1, 2].map(|channel| texel[channel] * factors[channel])
        };
        let [red, green, blue, _] = material.base_color;
        let [x, y, z] = sample_map(&material.normal_texture, false)
            .map_or([0.0, 0.0, 1.0], |texel| texel.map(|value| value * 2.0 - 1.0));
        let occlusion =
            sample_map(&material.occlusion_texture, false).map_or(1.0, |texel| texel[0]);
        [
            sample_with_factors(&material.base_color_texture, true, [red, green, blue]),
            sample_with_factors(
                &material.metallic_roughness_texture,
                false,
                [0.0, material.roughness, material.metallic],
            ),
            sample_with_factors(&material.emissive_texture, true, material.emissive),
            [
                x * material.normal_scale / z,
                y * material.normal_scale / z,
                1.0 + material.occlusion_strength * (occlusion - 1.0),
            ],
        ]
        .concat()
    });
    shading_inputs.collect()
}

#[track_caller]
fn assert_bake_preserves_shading(avatar: &Avatar) -> Model {
    let bake_output = bake_avatar(avatar, |_| {});
    assert_eq!((bake_output.report.after.draw_calls, &*bake_output.report.apart), (1, &[][..]));
    let (original_inputs, baked_inputs) =
        (evaluate_shading(&avatar.to_model()), evaluate_shading(&bake_output.model));
    assert_eq!(original_inputs.len(), baked_inputs.len());
    for (original_corner, baked_corner) in original_inputs.iter().zip(&baked_inputs) {
        assert!(
            original_corner.iter().zip(baked_corner).all(|(a, b)| (a - b).abs() < 0.012),
            "{original_corner:?}\n{baked_corner:?}"
        );
    }
    bake_output.model
}

#[test]
fn atlas_preserves_every_map_and_factor_including_at_tile_edges() {
    let fully_textured_material = Material {
        base_color: [0.5, 0.2, 0.9, 1.0],
        metallic: 0.7,
        roughness: 0.6,
        emissive: [0.3, 1.0, 0.1],
        normal_scale: 0.5,
        occlusion_strength: 0.4,
        metallic_roughness_texture: Some(create_noise_texture(1)),
        normal_texture: Some(create_texture(4, |_| [190, 90, 230, 255])),
        occlusion_texture: Some(create_noise_texture(2)),
        emissive_texture: Some(create_noise_texture(3)),
        ..create_textured_material(create_noise_texture(4))
    };
    let untextured_material =
        Material { base_color: [0.2, 0.4, 0.01, 1.0], metallic: 1.0, ..Material::default() };
    let materials = [
        fully_textured_material,
        untextured_material,
        create_textured_material(create_noise_texture(5)),
    ];
    let baked_model = assert_bake_preserves_shading(&create_avatar_from_model(create_model(
        materials.map(|material| (create_triangle(FULL_UVS), material)),
    )));
    assert_eq!(baked_model.meshes[0].primitives[0].tangents.len(), 9);
}

#[test]
fn atlas_applies_uv_transforms_and_wraps_islands_in_other_repeats() {
    let inner_uvs = [[0.1, 0.2], [0.8, 0.1], [0.3, 0.9]];
    let mut rotated_texture = create_noise_texture(1);
    rotated_texture.transform =
        UvTransform { offset: [0.3, 0.5], rotation: 0.6, scale: [0.4, 0.3] };
    let mut mirrored_texture = create_noise_texture(2);
    mirrored_texture.sampler.wrap = [Wrap::Mirror; 2];
    let offset_uvs = inner_uvs.map(|[u, v]| [u - 3.0, v + 2.0]);
    let cases = [
        (inner_uvs, rotated_texture),
        (offset_uvs, mirrored_texture),
        (offset_uvs, create_noise_texture(3)),
    ];
    assert_bake_preserves_shading(&create_avatar_from_model(create_model(
        cases.map(|(uvs, texture)| (create_triangle(uvs), create_textured_material(texture))),
    )));
}

#[test]
fn downscaled_texture_fits_the_size_limit_and_keeps_its_linear_mean() {
    let checkerboard =
        create_texture(
            256,
            |index| if (index + index / 256) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] },
        );
    let materials =
        [create_textured_material(checkerboard), create_textured_material(create_noise_texture(1))];
    let avatar = create_avatar_from_model(create_model(
        materials.map(|material| (create_triangle([[0.5; 2]; 3]), material)),
    ));
    let bake_output = bake_avatar(&avatar, |options| options.max_atlas = 100);
    let size =
        bake_output.model.materials[0].base_color_texture.as_ref().unwrap().image.size().unwrap();
    assert!(
        size.iter().all(|&side_length| side_length <= 100)
            && bake_output.report.atlases[0].percent < 40
    );
    assert!((evaluate_shading(&bake_output.model)[0][0] - 0.5).abs() < 0.02);
}

#[test]
fn ineligible_materials_are_unchanged_and_reported_with_a_reason() {
    let create_default_material = Material::default;
    let mut nearest_texture = create_noise_texture(2);
    nearest_texture.sampler.nearest = true;
    let mut truncated_image = (*create_noise_texture(3).image).clone();
    truncated_image = Image { bytes: truncated_image.bytes.slice(0..60), ..truncated_image };
    let second_uv_set_texture = Texture { uv_set: 1, ..create_noise_texture(4) };
    let unlit_extensions = [("KHR_materials_unlit".to_owned(), Extension::default())].into();
    for (uv_scale, material, reason) in [
        (
            1.0,
            Material { alpha_mode: AlphaMode::Blend, ..create_default_material() },
            Reason::Transparent,
        ),
        (
            1.0,
            Material { alpha_mode: AlphaMode::Mask { cutoff: 0.5 }, ..create_default_material() },
            Reason::Transparent,
        ),
        (3.0, create_textured_material(create_noise_texture(1)), Reason::Tiling),
        (1.0, create_textured_material(nearest_texture), Reason::Filtering),
        (
            1.0,
            create_textured_material(Texture::new(Arc::new(truncated_image))),
            Reason::BadTexture,
        ),
        (
            1.0,
            Material {
                emissive_texture: Some(second_uv_set_texture),
                ..create_textured_material(create_noise_texture(5))
            },
            Reason::MixedMaps,
        ),
        (
            1.0,
            Material { extensions: unlit_extensions, ..create_default_material() },
            Reason::Extensions,
        ),
        (1.0, create_single_sided_material(), Reason::Sidedness),
    ] {
        let excluded_part = (
            create_triangle(FULL_UVS.map(|uv| uv.map(|coordinate| coordinate * uv_scale))),
            material,
        );
        let model = create_model([
            (create_triangle(FULL_UVS), create_textured_material(create_noise_texture(6))),
            (create_triangle(FULL_UVS), create_default_material()),
            excluded_part,
        ]);
        let excluded_material = model.materials[2].clone();
        let bake_output = bake_avatar(&create_avatar_from_model(model), |_| {});
        let exclusions: Vec<_> = bake_output
            .report
            .apart
            .iter()
            .map(|exclusion| (&*exclusion.material, exclusion.reason))
            .collect();
        assert_eq!((bake_output.report.after.draw_calls, exclusions), (2, vec![("m2", reason)]));
        assert!(bake_output.model.materials.contains(&excluded_material), "{reason:?}");
    }
}

#[test]
fn closed_single_sided_mesh_joins_double_sided_parts_but_an_inverted_hull_does_not() {
    for (shape, draw_call_count) in [(create_cube(1.0), 1), (reverse_winding(create_cube(1.0)), 2)]
    {
        let model = create_model([
            (create_triangle(FULL_UVS), Material::default()),
            (shape, create_single_sided_material()),
        ]);
        assert_eq!(
            bake_avatar(&create_avatar_from_model(model), |_| {}).report.after.draw_calls,
            draw_call_count
        );
    }
}

#[test]
fn materials_beyond_the_atlas_capacity_are_excluded() {
    let create_red_material = |red_level: u8| Material {
        base_color: [f32::from(red_level) / 8.0, 0.0, 0.0, 1.0],
        ..Material::default()
    };
    let avatar = create_avatar_from_model(create_model(
        (0..6).map(|red_level| (create_triangle(FULL_UVS), create_red_material(red_level))),
    ));
    let report = bake_avatar(&avatar, |options| options.max_atlas = 64).report;
    assert_eq!(
        report.apart.iter().map(|exclusion| exclusion.reason).collect::<Vec<_>>(),
        [Reason::AtlasFull; 2]
    );
}

#[test]
fn a_tint_colours_one_slot_and_is_saved_and_baked() {
    let mut avatar = create_avatar_from_model(create_model([1, 1].map(|seed| {
        (create_triangle(FULL_UVS), create_textured_material(create_noise_texture(seed)))
    })));
    let untinted_avatar = avatar.clone();
    avatar.set_tint("P1", Some("#ff8000".parse().unwrap())).unwrap();
    let list_blue_factors = |model: Model| {
        model.materials.iter().map(|material| material.base_color[2]).collect::<Vec<_>>()
    };
    assert_eq!(
        [list_blue_factors(avatar.to_model()), list_blue_factors(avatar.freeze())],
        [[1.0, 0.0]; 2]
    );
    assert_bake_preserves_shading(&avatar);

    let saved_outfit = Outfit::from_json(avatar.outfit().to_json()).unwrap();
    assert_eq!(Avatar::wearing(avatar.wardrobe(), &saved_outfit).unwrap().tints(), avatar.tints());
    assert!(avatar.set_outfit(&Outfit::from_json(r#"{"tints": {"p7": "red"}}"#).unwrap()).is_err());
    assert_eq!(avatar.outfit(), saved_outfit);
    avatar.set_outfit(&Outfit::from_json(r#"{"version": 1, "wear": {}}"#).unwrap()).unwrap();
    assert_eq!(avatar.to_model(), untinted_avatar.to_model());
}

#[test]
fn baker_output_is_independent_of_its_cache() {
    let (mut avatar, baker) = (load_sample_avatar(""), Baker::new());
    for seed in [0, 1, 2, 3, 1, 0] {
        avatar.randomize(seed);
        avatar.set_tint("coat", (seed == 2).then(|| "teal".parse().unwrap())).unwrap();
        let bake_output = baker.bake(&avatar, &BakeOptions::default()).unwrap();
        assert_eq!(bake_output.report.after.draw_calls, 1);
        assert!(bake_output.model == bake_avatar(&avatar, |_| {}).model);
    }
}

#[test]
fn size_limit_applies_to_textures_outside_an_atlas() {
    let create_large_material =
        || create_textured_material(create_texture(128, |_| [200, 100, 50, 255]));
    let tiling_triangle = create_triangle([[0.0, 0.0], [3.0, 0.0], [0.0, 3.0]]);
    let single_material_model =
        create_model([(create_triangle(FULL_UVS), create_large_material())]);
    let excluded_material_model = create_model([
        (tiling_triangle, create_large_material()),
        (create_cube(1.0), Material::default()),
    ]);
    for avatar in [single_material_model, excluded_material_model].map(create_avatar_from_model) {
        for (max_size, expected_percents) in [(64, &[50][..]), (128, &[])] {
            let bake_output = bake_avatar(&avatar, |options| options.max_atlas = max_size);
            let texture = bake_output.model.materials.iter().flat_map(Material::textures).next();
            let pixels = texture.unwrap().image.decode().unwrap();
            assert_eq!(
                (pixels.width, pixels.height, pixels.rgba[99]),
                (max_size, max_size, [200, 100, 50, 255])
            );
            assert!(
                bake_output.report.atlases.iter().map(|size| &size.percent).eq(expected_percents)
            );
        }
    }
}

#[test]
fn part_without_uvs_does_not_drop_the_tangents_of_other_parts() {
    let tangent = [0.0, 1.0, 0.0, -1.0];
    let primitive_with_tangents =
        Primitive { tangents: vec![tangent; 3].into(), ..create_triangle(FULL_UVS) };
    let model = create_model([
        (primitive_with_tangents, create_textured_material(create_noise_texture(1))),
        (create_cube(1.0), Material::default()),
    ]);
    let baked_model = bake_avatar(&create_avatar_from_model(model), |_| ()).model;
    let merged_primitive = &baked_model.meshes[0].primitives[0];
    assert_eq!(
        (merged_primitive.tangents.len(), merged_primitive.tangents[0]),
        (merged_primitive.positions.len(), tangent)
    );
}

/// A smooth image of `side_length` by `side_length` texels that differs for each `seed`.
fn create_gradient_texture(side_length: u32, seed: u8) -> Texture {
    create_texture(side_length, |index| {
        [
            (index % side_length * 255 / side_length) as u8,
            (index / side_length * 255 / side_length) as u8,
            255 - seed,
            255,
        ]
    })
}

/// Asserts the documented texel bound, and that the shading inputs are preserved. Returns the
/// report.
#[track_caller]
fn assert_texels_bounded(materials: Vec<Material>, expected_draw_call_count: usize) -> BakeReport {
    let material_count = materials.len() as u64;
    let inner_uvs = [[0.1, 0.2], [0.8, 0.1], [0.3, 0.9]];
    let avatar = create_avatar_from_model(create_model(
        materials.into_iter().map(|material| (create_triangle(inner_uvs), material)),
    ));
    let bake_output = bake_avatar(&avatar, |_| {});
    let (original_stats, baked_stats) = (bake_output.report.before, bake_output.report.after);
    println!("texels: {} before, {} after", original_stats.texels, baked_stats.texels);
    assert!(
        baked_stats.texels <= original_stats.texels * 3 / 2 + 131_072 + 4096 * material_count,
        "{baked_stats:?}"
    );
    assert_eq!(baked_stats.draw_calls, expected_draw_call_count);

    let evaluate_with_colors = |model: &Model| {
        let colors = model.primitives().flat_map(|(_, primitive)| {
            primitive
                .indices
                .iter()
                .map(|&vertex| primitive.colors.get(vertex as usize).copied().unwrap_or([1.0; 4]))
        });
        let mut shading_inputs = evaluate_shading(model);
        for (corner_inputs, color) in shading_inputs.iter_mut().zip(colors) {
            (0..3).for_each(|channel| corner_inputs[channel] *= color[channel]);
        }
        shading_inputs
    };
    let (expected_inputs, actual_inputs) =
        (evaluate_with_colors(&avatar.to_model()), evaluate_with_colors(&bake_output.model));
    assert_eq!(expected_inputs.len(), actual_inputs.len());
    for expected_corner in expected_inputs {
        let is_equal = |actual_corner: &Vec<f32>| {
            actual_corner.iter().zip(&expected_corner).all(|(a, b)| (a - b).abs() < 0.02)
        };
        assert!(
            actual_inputs.iter().any(is_equal),
            "{expected_corner:?} is not in {actual_inputs:?}"
        );
    }
    bake_output.report
}

#[test]
fn an_image_is_stored_once_for_all_its_tints() {
    let shared_texture = create_gradient_texture(512, 0);
    let create_tinted_material = |red: f32| Material {
        base_color: [red, 0.5, 1.0, 1.0],
        ..create_textured_material(shared_texture.clone())
    };
    let report = assert_texels_bounded([0.2, 0.5, 0.9].map(create_tinted_material).into(), 1);
    assert_eq!([report.before.texels, report.after.texels], [512 * 512; 2]);
    assert_texels_bounded(
        vec![
            create_tinted_material(0.2),
            create_tinted_material(0.5),
            create_tinted_material(0.7),
            create_tinted_material(0.9),
            create_textured_material(create_gradient_texture(256, 9)),
            Material::default(),
        ],
        1,
    );
}

#[test]
fn keep_attributes_adds_draw_calls_instead_of_vertex_colours() {
    let shared_texture = create_gradient_texture(512, 0);
    let create_tinted_material = |red: f32| Material {
        base_color: [red, 0.5, 1.0, 1.0],
        ..create_textured_material(shared_texture.clone())
    };
    let avatar = create_avatar_from_model(create_model(
        [0.2, 0.5, 0.9].map(|red| (create_triangle(FULL_UVS), create_tinted_material(red))),
    ));
    let bake_output = bake_avatar(&avatar, |options| options.keep_attributes = true);
    assert!(bake_output.model.primitives().all(|(_, primitive)| primitive.colors.is_empty()));
    assert_eq!(
        (bake_output.report.after.draw_calls, bake_output.report.after.texels),
        (3, 512 * 512)
    );
}

#[test]
fn map_of_one_material_allocates_no_tiles_for_the_others() {
    let mut materials = Vec::from_iter(
        (0..4).map(|seed| create_textured_material(create_gradient_texture(512, seed))),
    );
    materials[0].normal_texture = Some(create_gradient_texture(512, 10));
    (materials[1].emissive_texture, materials[1].emissive) =
        (Some(create_gradient_texture(512, 11)), [1.0; 3]);
    assert_texels_bounded(materials, 1);
}

#[test]
fn small_and_shared_maps_keep_their_size() {
    let create_material = |seed: u8, side_length: u32, map_seed: u8| Material {
        normal_texture: Some(create_gradient_texture(side_length, map_seed)),
        occlusion_texture: Some(create_gradient_texture(side_length, 20 + map_seed)),
        metallic_roughness_texture: Some(create_gradient_texture(side_length, 20 + map_seed)),
        ..create_textured_material(create_gradient_texture(512, seed))
    };
    let small_map_report = assert_texels_bounded(
        (0..3).map(|seed| create_material(seed, 256, 10 + seed)).collect(),
        1,
    );
    assert_eq!(small_map_report.atlases.len(), 1);
    assert_texels_bounded((0..3).map(|seed| create_material(seed, 512, 10)).collect(), 1);
}

#[test]
fn materials_are_excluded_if_no_atlas_meets_the_texel_bound() {
    let shared_texture = create_gradient_texture(512, 0);
    let create_material = |roughness| Material {
        roughness,
        metallic_roughness_texture: Some(shared_texture.clone()),
        ..Material::default()
    };
    let report = assert_texels_bounded([0.3, 0.6, 0.9].map(create_material).into(), 3);
    assert!(report.apart.iter().map(|exclusion| exclusion.reason).eq([Reason::AtlasOverhead; 2]));
}

#[test]
fn an_atlas_keeps_a_minification_filter_that_its_textures_share() {
    for (second_filter, expected_filter, expected_warning_count) in
        [(Some(MinFilter::Linear), Some(MinFilter::Linear), 0), (None, None, 1)]
    {
        let materials =
            [(1, Some(MinFilter::Linear)), (2, second_filter)].map(|(seed, min_filter)| {
                let mut texture = create_noise_texture(seed);
                texture.sampler.min_filter = min_filter;
                (create_triangle(FULL_UVS), create_textured_material(texture))
            });
        let model = bake_avatar(&create_avatar_from_model(create_model(materials)), |_| {}).model;
        let sampler = model.materials[0].base_color_texture.as_ref().unwrap().sampler;
        assert_eq!(
            (sampler.min_filter, model.warnings.len()),
            (expected_filter, expected_warning_count)
        );
    }
}
