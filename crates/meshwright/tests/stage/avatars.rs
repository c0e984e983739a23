//! Picking and rendering of the sample character.

use std::sync::Arc;

use glam::DVec3;
use meshwright::avatar::{Avatar, Wardrobe};
use meshwright::pick::Picker;
use meshwright::render::Renderer;
use meshwright::stage::Stage;

use crate::picking::{
    collect_world_triangles, create_ray, generate_random_vector, intersect_by_brute_force,
};

fn load_wardrobe() -> Arc<Wardrobe> {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/character");
    Wardrobe::load(["skeleton.glb", "wardrobe.glb"].map(|name| format!("{directory}/{name}")))
        .unwrap()
}

#[test]
fn avatar_is_hit_in_its_current_pose_and_shift() {
    let survey_position = DVec3::new(39_512_345.678, 412.5, -4_123_456.789);
    let mut stage = Stage::new();
    stage.add("ann", Avatar::new(&load_wardrobe()).unwrap());
    stage.set_shift("ann", survey_position.into()).unwrap();
    let rng = &mut fastrand::Rng::with_seed(6);
    for (clip_name, coat_variant) in [("wave", "003"), ("walk", "001")] {
        let pose_and_dress = |avatar: &mut Avatar| {
            avatar.player_mut().play(clip_name).unwrap();
            avatar.player_mut().advance(0.7);
            avatar.wear("coat", coat_variant).unwrap();
        };
        stage.edit("ann", |content| pose_and_dress(content.avatar_mut().unwrap())).unwrap();

        let triangles = collect_world_triangles(&stage.get("ann").unwrap().to_model());
        for _ in 0..100 {
            let origin = survey_position + generate_random_vector(rng) * 3.0;
            let [a, b, c] = triangles[rng.usize(..triangles.len())];
            let direction = (a + b + c) / 3.0 - origin;
            let distance = stage.pick(&create_ray(origin, direction)).unwrap().hit.distance;
            assert!(
                (distance - intersect_by_brute_force(&triangles, origin, direction).unwrap()).abs()
                    < 1e-5
            );
        }
        let chest_ray = create_ray(survey_position + DVec3::new(0.05, 1.0, 3.0), [0.0, 0.0, -1.0]);
        assert_eq!(stage.click(&chest_ray).unwrap().part, "coat");
    }
}

#[test]
fn skinned_model_is_hit_in_its_rest_pose() {
    let mut model = Avatar::new(&load_wardrobe()).unwrap().to_model();
    for root_node in
        model.nodes.iter_mut().filter(|node| node.parent.is_none() && node.mesh.is_none())
    {
        root_node.transform.translation[0] += 10.0;
    }
    let picker = Picker::new(&model);
    assert!(!picker.hits_any(&create_ray([0.05, 1.0, 3.0], [0.0, 0.0, -1.0])));
    let hit = picker.nearest(&create_ray([10.05, 1.0, 3.0], [0.0, 0.0, -1.0])).unwrap();
    assert!(model.nodes[hit.part].name.starts_with("coat"));
}

#[test]
fn contact_sheet_has_an_image_and_a_caption_for_every_part() {
    let sheet = Renderer::new().size(40, 32).sheet(&load_wardrobe()).unwrap();
    assert_eq!([sheet.width, sheet.height], [5 * 40, 3 * 80]);
    let has_foreground = |cell_index: usize, rows: std::ops::Range<usize>| {
        let get_row_offset = |y| (cell_index / 5 * 80 + y) * 200 + cell_index % 5 * 40;
        rows.flat_map(|y| &sheet.rgba[get_row_offset(y)..][..40])
            .any(|pixel| *pixel != sheet.rgba[0])
    };
    for cell_index in 0..15 {
        assert_eq!(
            [has_foreground(cell_index, 0..32), has_foreground(cell_index, 32..80)],
            [cell_index < 14; 2],
            "cell {cell_index}"
        );
    }
}
