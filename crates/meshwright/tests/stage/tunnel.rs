//! Compares picks on a 40 km tunnel at survey coordinates with the source file's `f64` coordinates.

use std::f64::consts::TAU;
use std::fmt::Write;

use glam::DVec3;
use meshwright::files::NoFiles;
use meshwright::pick::Picker;
use meshwright::{Loader, Model};

use crate::picking::{
    collect_world_triangles, create_ray, generate_random_vector, intersect_by_brute_force,
};

const RING_COUNT: usize = 2001;
const SIDE_COUNT: usize = 12;

fn compute_centerline_point(ring_position: f64) -> DVec3 {
    let displacement = DVec3::new(16.0, 0.03, -12.0) * ring_position;
    DVec3::new(39_512_345.678, 812.3, -4_123_456.789)
        + displacement
        + DVec3::X * (ring_position / 150.0).sin() * 300.0
}

/// Returns the loaded tunnel, and its triangles with the exact coordinates of the source file.
fn create_tunnel() -> (Model, Vec<[DVec3; 3]>) {
    let compute_vertex = |index: usize| {
        let (sin, cos) = ((index % SIDE_COUNT) as f64 / SIDE_COUNT as f64 * TAU).sin_cos();
        compute_centerline_point((index / SIDE_COUNT) as f64)
            + DVec3::new(0.6 * cos, sin, 0.8 * cos) * 5.5
    };
    let (mut obj_text, mut triangles) = (String::from("o lining\n"), Vec::new());
    for DVec3 { x, y, z } in (0..RING_COUNT * SIDE_COUNT).map(compute_vertex) {
        writeln!(obj_text, "v {x} {y} {z}").unwrap();
    }
    for index in 0..(RING_COUNT - 1) * SIDE_COUNT {
        let next_index = index / SIDE_COUNT * SIDE_COUNT + (index + 1) % SIDE_COUNT;
        let diagonal_index = next_index + SIDE_COUNT;
        for corners in
            [[index, next_index, diagonal_index], [index, diagonal_index, index + SIDE_COUNT]]
        {
            writeln!(obj_text, "f {} {} {}", corners[0] + 1, corners[1] + 1, corners[2] + 1)
                .unwrap();
            triangles.push(corners.map(compute_vertex));
        }
    }
    let model = Loader::new().load_bytes("tunnel.obj", obj_text.as_bytes(), &NoFiles).unwrap();
    assert!(model.nodes.iter().filter(|node| node.is_piece).count() > 1);
    (model, triangles)
}

#[test]
fn picks_are_within_half_a_millimetre_of_brute_force() {
    let (model, source_triangles) = create_tunnel();
    let loaded_triangles = collect_world_triangles(&model);
    let (picker, rng) = (Picker::new(&model), &mut fastrand::Rng::with_seed(4));
    let [mut max_loaded_error, mut max_normal_error, mut max_source_error] = [0.0_f64; 3];
    for _ in 0..1000 {
        let origin = compute_centerline_point(1.0 + rng.f64() * (RING_COUNT - 3) as f64)
            + generate_random_vector(rng);
        let direction = generate_random_vector(rng).normalize();
        let hit = picker.nearest(&create_ray(origin, direction)).unwrap();
        assert_eq!(model.nodes[hit.part].name, "lining");
        let [loaded_error, source_error] =
            [&loaded_triangles, &source_triangles].map(|triangles| {
                let distance = intersect_by_brute_force(triangles, origin, direction).unwrap();
                (origin + direction * distance).distance(hit.point.into())
            });
        // At grazing incidence, vertex rounding error is amplified along the ray.
        let incidence_cosine = direction.dot(hit.normal.into()).abs();
        max_loaded_error = max_loaded_error.max(loaded_error);
        max_normal_error = max_normal_error.max(source_error * incidence_cosine);
        max_source_error =
            max_source_error.max(if incidence_cosine > 0.5 { source_error } else { 0.0 });
    }
    println!(
        "{max_loaded_error:e} {max_normal_error:e} {max_source_error:e} m; vertices {:e} m",
        model.max_error
    );
    assert!(max_loaded_error < 1e-6 && max_normal_error < 0.000_25 && max_source_error < 0.000_5);
}

#[test]
fn intersection_is_watertight_at_vertices_and_edges() {
    let (model, _) = create_tunnel();
    let (picker, rng) = (Picker::new(&model), &mut fastrand::Rng::with_seed(5));
    let (start_z, z_per_ring) = (compute_centerline_point(0.0).z, -12.0);
    // Rays target the loaded vertices and edges, where a crack would occur.
    for corners in collect_world_triangles(&model) {
        for (edge_start, edge_end) in [(0, 1), (1, 2), (2, 0)] {
            for target_point in
                [corners[edge_start], corners[edge_start].lerp(corners[edge_end], rng.f64())]
            {
                let ring_position = (target_point.z - start_z) / z_per_ring;
                if (1.0..(RING_COUNT - 2) as f64).contains(&ring_position) {
                    let origin =
                        compute_centerline_point(ring_position) + generate_random_vector(rng);
                    let hit = picker
                        .nearest(&create_ray(origin, target_point - origin))
                        .expect("a ray inside the tunnel must hit the lining");
                    assert!(target_point.distance(hit.world_point.into()) < 1e-6);
                }
            }
        }
    }
}
