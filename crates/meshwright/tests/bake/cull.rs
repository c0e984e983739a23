//! Hidden-surface removal in a bake.

use std::collections::HashSet;

use glam::{DQuat, DVec3};
use meshwright::Model;
use meshwright::model::{
    AlphaMode, Channel, Clip, Interpolation, Material, Morph, MorphTarget, Primitive, Property,
};
use meshwright::pick::{Hit, Picker, Ray};

use crate::{
    bake_avatar, create_avatar_from_model, create_cube, create_model, create_single_sided_material,
    load_sample_avatar, pose_model, reverse_winding,
};

fn count_culled_triangles(model: Model) -> u64 {
    let report =
        bake_avatar(&create_avatar_from_model(model), |options| options.cull = true).report;
    report.before.triangles - report.after.triangles
}

fn create_covered_cube(cover: Primitive, material: Material) -> Model {
    create_model([(create_cube(0.9), Material::default()), (cover, material)])
}

#[test]
fn only_a_closed_opaque_cover_occludes() {
    let create_default_material = Material::default;
    assert_eq!(
        count_culled_triangles(create_covered_cube(create_cube(1.0), create_default_material())),
        12
    );
    assert_eq!(
        count_culled_triangles(create_covered_cube(
            create_cube(1.0),
            create_single_sided_material()
        )),
        12
    );
    assert_eq!(
        count_culled_triangles(create_covered_cube(
            reverse_winding(create_cube(1.0)),
            create_single_sided_material()
        )),
        0
    );
    assert_eq!(
        count_culled_triangles(create_covered_cube(create_cube(0.9), create_default_material())),
        0,
        "coincident surfaces do not occlude each other"
    );
    for alpha_mode in [AlphaMode::Blend, AlphaMode::Mask { cutoff: 0.5 }] {
        assert_eq!(
            count_culled_triangles(create_covered_cube(
                create_cube(1.0),
                Material { alpha_mode, ..create_default_material() }
            )),
            0
        );
    }
    let remove_first_face =
        |cube: Primitive| Primitive { indices: cube.indices.slice(6..36), ..cube };
    let open_cubes = create_model([0.99, 1.0].map(|half_extent| {
        (remove_first_face(create_cube(half_extent)), create_default_material())
    }));
    assert_eq!(count_culled_triangles(open_cubes), 0, "back faces are visible through the opening");
}

#[test]
fn cover_removed_by_a_morph_or_a_clip_does_not_occlude() {
    let targets =
        vec![MorphTarget { positions: vec![[5.0, 0.0, 0.0]; 8].into(), ..MorphTarget::default() }];
    let mut morphed_model =
        create_covered_cube(Primitive { targets, ..create_cube(1.0) }, Material::default());
    morphed_model.meshes[1].morphs.push(Morph { name: "off".into(), weight: 0.0 });
    assert_eq!(count_culled_triangles(morphed_model), 0);

    let mut scaled_model = create_covered_cube(create_cube(1.0), Material::default());
    let (property, interpolation) = (Property::Scale, Interpolation::Step);
    let (times, values) = (vec![0.0, 1.0].into(), vec![1.0, 1.0, 1.0, 0.0, 0.0, 0.0].into());
    let channels = vec![Channel { node: 1, property, interpolation, times, values }];
    scaled_model.clips.push(Clip { name: "vanish".into(), channels, ..Default::default() });
    assert_eq!(count_culled_triangles(scaled_model), 0);
}

/// An upward-facing grid of 40 by 40 cells. `get_height` receives the distance from its centre.
fn create_grid(half_extent: f32, get_height: impl Fn(f32) -> f32) -> Primitive {
    let positions = (0..41 * 41_u32).map(|vertex| {
        let [x, z] = [vertex % 41, vertex / 41]
            .map(|grid_index| (grid_index as f32 / 20.0 - 1.0) * half_extent);
        [x, get_height(x.hypot(z)), z]
    });
    let cell_first_vertices = (0..40 * 41).filter(|vertex| vertex % 41 < 40);
    let indices =
        cell_first_vertices.flat_map(|vertex| [0, 41, 1, 1, 41, 42].map(|offset| vertex + offset));
    Primitive { positions: positions.collect(), indices: indices.collect(), ..Primitive::default() }
}

fn bake_culled_parts(model: Model) -> Model {
    bake_avatar(&create_avatar_from_model(model), |options| {
        (options.merge, options.cull) = (false, true)
    })
    .model
}

#[test]
fn penetrating_lower_layer_is_removed_and_an_outer_layer_is_kept() {
    let skin_layer = create_grid(0.8, |radius| (1.02 - radius * 0.15).max(0.97));
    let mut badge_layer = create_grid(0.1, |_| 1.01);
    badge_layer.positions =
        badge_layer.positions.iter().map(|&[x, y, z]| [x + 0.85, y, z]).collect();
    let parts = [skin_layer, create_cube(1.0), badge_layer]
        .map(|primitive| (primitive, Material::default()));
    let culled_model = bake_culled_parts(create_model(parts));
    let remaining_parts = culled_model
        .primitives()
        .map(|(node, primitive)| (&*culled_model.nodes[node].name, primitive.element_count()));
    assert_eq!(remaining_parts.collect::<Vec<_>>(), [("p1-a", 12), ("p2-a", 3200)]);
}

/// Generates one ray per pixel of 12 orthographic views, level and from above and below.
fn generate_view_rays() -> impl Iterator<Item = Ray> {
    const IMAGE_SIDE: i32 = 160;
    (0..12).flat_map(|view_index| {
        let rotation = DQuat::from_rotation_y(view_index as f64 * 30_f64.to_radians())
            * DQuat::from_rotation_x([0.0, 0.7, -0.7][view_index % 3]);
        (0..IMAGE_SIDE * IMAGE_SIDE).map(move |pixel_index| {
            let [x, y] = [pixel_index % IMAGE_SIDE, pixel_index / IMAGE_SIDE]
                .map(|coordinate| f64::from(coordinate) / f64::from(IMAGE_SIDE) - 0.5);
            let origin = rotation * DVec3::new(x * 1.3, y * 2.0, 3.0) + DVec3::Y * 0.9;
            Ray::new(origin.into(), (rotation * DVec3::NEG_Z).into()).unwrap()
        })
    })
}

/// How the pixels of the character differ after culling.
#[derive(Debug, Default)]
struct PixelCounts {
    total_count: usize,
    /// Pixels where a part penetrated another by at most 2 cm, and was removed.
    removed_penetration_count: usize,
    /// All other changed pixels.
    hole_count: usize,
}

/// Compares two static models, adds to `pixel_counts`, and returns the hits on `original_model`.
fn compare_views(
    original_model: &Model,
    culled_model: &Model,
    pixel_counts: &mut PixelCounts,
) -> Vec<Hit> {
    let (original_picker, culled_picker) = (Picker::new(original_model), Picker::new(culled_model));
    let is_penetration = |hit: &Hit| {
        let normal = DVec3::from(hit.normal);
        let origin = DVec3::from(hit.world_point) + normal * 1e-4;
        let inward_ray = Ray::new(origin.into(), (-normal).into()).unwrap().within(0.02);
        culled_picker.nearest(&inward_ray).is_some_and(|cover_hit| {
            !cover_hit.back_face
                && culled_model.nodes[cover_hit.node].name != original_model.nodes[hit.node].name
        })
    };
    let hits = generate_view_rays().filter_map(|ray| {
        let expected_hit = original_picker.nearest(&ray)?;
        pixel_counts.total_count += 1;
        match culled_picker.nearest(&ray) {
            Some(actual_hit) if (actual_hit.distance - expected_hit.distance).abs() < 1e-5 => {}
            _ if is_penetration(&expected_hit) => pixel_counts.removed_penetration_count += 1,
            _ => pixel_counts.hole_count += 1,
        }
        Some(expected_hit)
    });
    hits.collect()
}

fn count_body_triangles(model: &Model) -> usize {
    let primitives =
        model.primitives().filter(|&(node, _)| model.nodes[node].name.starts_with("body"));
    primitives.map(|(_, primitive)| primitive.element_count()).sum()
}

#[test]
fn culling_removes_most_occluded_triangles_without_holes_in_unsampled_poses() {
    for outfit in ["@Head=HardHat", "coat=003,pant=003,foot=003,hand=003,head=003,hair=003"] {
        let original_model = load_sample_avatar(outfit).to_model();
        // Without clips, culling cannot use any of the poses below.
        let mut model_without_clips = Model { clips: Vec::new(), ..original_model.clone() };
        let mesh_nodes = model_without_clips.nodes.iter_mut().filter(|node| node.mesh.is_some());
        mesh_nodes.for_each(|node| node.name += "-a");
        let mut culled_model =
            Model { clips: original_model.clips.clone(), ..bake_culled_parts(model_without_clips) };
        assert_eq!(culled_model.nodes.len(), original_model.nodes.len());
        // `compare_views` identifies a part by its name.
        for node in &mut culled_model.nodes {
            node.name = node.name.trim_end_matches("-a").into();
        }

        let (mut visible_body_triangles, mut pixel_counts) =
            (HashSet::new(), PixelCounts::default());
        for (clip, time) in
            [("walk", 0.11), ("walk", 0.43), ("walk", 0.77), ("wave", 0.52), ("idle", 0.9)]
        {
            let [original_model, culled_model] =
                [&original_model, &culled_model].map(|model| pose_model(model, clip, time));
            let hits = compare_views(&original_model, &culled_model, &mut pixel_counts).into_iter();
            let body_hits = hits.filter(|hit| original_model.nodes[hit.node].name == "body");
            visible_body_triangles
                .extend(body_hits.map(|hit| (hit.node, hit.primitive, hit.triangle)));
        }
        let occluded_count = count_body_triangles(&original_model) - visible_body_triangles.len();
        let removed_count =
            count_body_triangles(&original_model) - count_body_triangles(&culled_model);
        println!(
            "{outfit}: removed {removed_count} of {occluded_count} occluded triangles; {pixel_counts:?}"
        );
        assert_eq!(pixel_counts.hole_count, 0);
        assert!(removed_count * 2 > occluded_count);
        // The sample's parts are modelled to fit, so real penetrations are isolated pixels: 37 of
        // 315,290 at most. Wrongly removing a 2 cm strip along one 30 cm hem would change about 60
        // of the 5,000 pixels of a view, or 1.2%. The bound of 0.05% separates the two cases.
        assert!(
            pixel_counts.removed_penetration_count * 2000 <= pixel_counts.total_count,
            "{pixel_counts:?}"
        );
    }
}
