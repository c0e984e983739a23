//! Ray queries on one model, compared with exact values and with brute force.

use glam::{DMat4, DQuat, DVec3, Vec3};
use meshwright::model::{Node, Primitive, Transform};
use meshwright::pick::{Picker, Ray};
use meshwright::{Model, Placement, UpAxis};

use crate::fixtures::{create_model, create_square, create_square_at};

pub fn create_ray(origin: impl Into<[f64; 3]>, direction: impl Into<[f64; 3]>) -> Ray {
    Ray::new(origin.into(), direction.into()).unwrap()
}

pub fn generate_random_vector(rng: &mut fastrand::Rng) -> DVec3 {
    DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0
}

/// Returns the nearest Möller–Trumbore hit distance. It shares no code with the picker.
pub fn intersect_by_brute_force(
    triangles: &[[DVec3; 3]],
    origin: DVec3,
    direction: DVec3,
) -> Option<f64> {
    let direction = direction.normalize();
    let distances = triangles.iter().filter_map(|&[a, b, c]| {
        let (p, q) = (direction.cross(c - a), (origin - a).cross(b - a));
        let [u, v, t] = [(origin - a).dot(p), direction.dot(q), (c - a).dot(q)];
        let [u, v, t] = [u, v, t].map(|numerator| numerator / (b - a).dot(p));
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t >= 0.0).then_some(t)
    });
    distances.min_by(f64::total_cmp)
}

pub fn collect_world_triangles(model: &Model) -> Vec<[DVec3; 3]> {
    let world_matrices = model.world_matrices();
    let triangles = model.primitives().flat_map(|(node, primitive)| {
        let world_matrix = DMat4::from_cols_array(&world_matrices[node]);
        let get_world_position = move |index: u32| {
            world_matrix.transform_point3(Vec3::from(primitive.positions[index as usize]).into())
        };
        primitive.indices.as_chunks().0.iter().map(move |corners| corners.map(get_world_position))
    });
    triangles.collect()
}

fn generate_triangle_soup(
    rng: &mut fastrand::Rng,
    triangle_count: u32,
    max_vertex_offset: f64,
) -> Primitive {
    let positions = (0..triangle_count).flat_map(|_| {
        let center = generate_random_vector(rng);
        [0; 3].map(|_| {
            (center + generate_random_vector(rng) * max_vertex_offset).as_vec3().to_array()
        })
    });
    Primitive {
        positions: positions.collect(),
        indices: (0..triangle_count * 3).collect(),
        ..Primitive::default()
    }
}

fn assert_matches_brute_force(model: &Model, center: DVec3, rng: &mut fastrand::Rng) {
    let (picker, triangles) = (Picker::new(model), collect_world_triangles(model));
    let mut hit_count = 0;
    for _ in 0..150 {
        let origin = center + generate_random_vector(rng) * 4.0;
        let direction = center + generate_random_vector(rng) - origin;
        let expected_distance = intersect_by_brute_force(&triangles, origin, direction);
        let actual_distance =
            picker.nearest(&create_ray(origin, direction)).map(|hit| hit.distance);
        assert_eq!(picker.hits_any(&create_ray(origin, direction)), expected_distance.is_some());
        assert!(
            (actual_distance.unwrap_or(-1.0) - expected_distance.unwrap_or(-1.0)).abs() < 1e-5,
            "hit distance is {actual_distance:?}: expected {expected_distance:?}"
        );
        hit_count += usize::from(actual_distance.is_some());
    }
    assert!(hit_count > 20, "only {hit_count} of 150 rays hit");
}

#[test]
fn both_faces_are_hit_and_the_normal_faces_the_ray() {
    let picker = Picker::new(&create_model([create_square(0.0), create_square(-2.0)]));

    let front_hit = picker.nearest(&create_ray([0.5, 0.25, 3.0], [0.0, 0.0, -9.0])).unwrap();
    assert_eq!((front_hit.distance, front_hit.point, front_hit.part), (3.0, [0.5, 0.25, 0.0], 0));
    assert_eq!((front_hit.normal, front_hit.back_face), ([0.0, 0.0, 1.0], false));
    assert_eq!((front_hit.triangle, front_hit.weights), (0, [0.25, 0.125, 0.625]));

    let back_hit = picker.nearest(&create_ray([0.5, 0.25, -3.0], [0.0, 0.0, 1.0])).unwrap();
    assert_eq!(
        (back_hit.distance, back_hit.part, back_hit.normal, back_hit.back_face),
        (1.0, 1, [0.0, 0.0, -1.0], true)
    );
}

#[test]
fn hits_behind_the_origin_or_beyond_max_distance_are_ignored() {
    let picker = Picker::new(&create_model([create_square(0.0)]));
    let ray = create_ray([0.0, 0.0, 3.0], [0.0, 0.0, -1.0]);
    assert!(picker.hits_any(&ray.within(3.0)));
    assert!(!picker.hits_any(&ray.within(2.999)));
    assert!(!picker.hits_any(&create_ray([0.0, 0.0, 3.0], [0.0, 0.0, 1.0])));
    assert!(!Picker::new(&Model::default()).hits_any(&ray));
}

#[test]
fn ray_requires_finite_components_and_a_nonzero_direction() {
    assert!(Ray::new([0.0; 3], [0.0; 3]).is_err());
    assert!(Ray::new([f64::NAN, 0.0, 0.0], [1.0; 3]).is_err());
    assert!(Ray::new([0.0; 3], [f64::INFINITY, 0.0, 0.0]).is_err());
    assert!(Ray::new([0.0; 3], [1e-300, 0.0, 0.0]).is_ok());
}

#[test]
fn hit_point_is_reported_in_file_and_world_coordinates() {
    let placement = Placement { scale: 0.5, offset: [10.0, 0.0, 0.0], up: UpAxis::Z };
    let model = Model { placement, ..create_square_at([12.0, 3.0, -4.0]) };
    let hit = Picker::new(&model).nearest(&create_ray([12.0, 3.0, 0.0], [0.0, 0.0, -1.0])).unwrap();
    assert_eq!((hit.world_point, hit.point), ([12.0, 3.0, -4.0], [4.0, 8.0, 6.0]));
}

#[test]
fn large_mesh_matches_brute_force() {
    let mut rng = fastrand::Rng::with_seed(1);
    let model = create_model([generate_triangle_soup(&mut rng, 20_000, 0.02)]);
    assert_matches_brute_force(&model, DVec3::ZERO, &mut rng);
}

#[test]
fn distant_rotated_mirrored_and_singular_instances_match_brute_force() {
    let mut rng = fastrand::Rng::with_seed(2);
    let center = DVec3::new(39_500_000.5, 120.0, -3_400_000.25);
    let mut model = create_model([generate_triangle_soup(&mut rng, 5, 0.5)]);
    for instance_index in 0..5000 {
        let axis_mask =
            if instance_index % 7 == 0 { DVec3::new(1.0, 0.0, 1.0) } else { DVec3::ONE };
        let transform = Transform {
            translation: (center + generate_random_vector(&mut rng)).into(),
            rotation: DQuat::from_scaled_axis(generate_random_vector(&mut rng) * 3.0).to_array(),
            scale: (generate_random_vector(&mut rng) * axis_mask / 10.0).into(),
        };
        model.nodes.push(Node { transform, mesh: Some(0), ..Node::default() });
    }
    assert_matches_brute_force(&model, center, &mut rng);
}

#[test]
fn duplicate_degenerate_and_huge_triangles_do_not_affect_the_nearest_hit() {
    let duplicate_triangles =
        Primitive { indices: [0, 1, 2].repeat(60_000).into(), ..create_square(0.0) };
    let degenerate_triangles = Primitive { indices: vec![1; 60_000].into(), ..create_square(1.0) };
    let mut huge_triangles = generate_triangle_soup(&mut fastrand::Rng::with_seed(3), 50, 0.5);
    huge_triangles.positions = huge_triangles
        .positions
        .iter()
        .map(|position| position.map(|coordinate| (coordinate + 2.0) * 9e37))
        .collect();
    let picker =
        Picker::new(&create_model([duplicate_triangles, degenerate_triangles, huge_triangles]));

    let hit = picker.nearest(&create_ray([0.5, -0.5, 2.0], [0.0, 0.0, -1.0])).unwrap();
    assert_eq!((hit.distance, hit.part), (2.0, 0));
    assert!(!picker.hits_any(&create_ray([1e300, 0.0, 0.0], [0.0, 1.0, 0.0])));
}
