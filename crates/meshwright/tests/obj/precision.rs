//! Position accuracy far from the origin, spatial pieces and placement.

use std::collections::HashSet;
use std::f64::consts::TAU;
use std::fmt::Write;

use meshwright::model::Transform;
use meshwright::{UpAxis, WarningKind};

use crate::*;

const SITE_POSITION: DVec3 = DVec3::new(39_512_345.678, 4_123_456.789, 1_234.567);
const POSITION_TOLERANCE: f64 = 0.000_25;

/// A tube of quads along `sample_path`, with `format_ring_prefix(ring)` before each ring's faces.
/// Returns the OBJ text and its positions.
fn create_tube(
    ring_count: usize,
    sample_path: impl Fn(f64) -> DVec3,
    format_ring_prefix: impl Fn(usize) -> String,
) -> (String, Vec<DVec3>) {
    const SIDE_COUNT: usize = 6;
    let points: Vec<DVec3> = (0..ring_count * SIDE_COUNT)
        .map(|index| {
            let (sin, cos) = (TAU * index as f64 / SIDE_COUNT as f64).sin_cos();
            let exact_position = sample_path((index / SIDE_COUNT) as f64 / ring_count as f64)
                + DVec3::new(0.0, cos, sin) * 2.5;
            (exact_position * 1e4).round() / 1e4
        })
        .collect();
    let mut text: String =
        points.iter().map(|point| format!("v {} {} {}\n", point.x, point.y, point.z)).collect();
    for ring in 0..ring_count - 1 {
        text += &format_ring_prefix(ring);
        for side in 0..SIDE_COUNT {
            let [a, b] = [side, (side + 1) % SIDE_COUNT].map(|side| ring * SIDE_COUNT + side + 1);
            writeln!(text, "f {a} {b} {} {}", b + SIDE_COUNT, a + SIDE_COUNT).unwrap();
        }
    }
    (text, points)
}

/// Asserts that each of `points` has one world position in all the pieces that contain it, and
/// returns the largest error.
fn measure_max_error(model: &Model, points: &[DVec3]) -> f64 {
    let mut corner_positions = collect_corner_positions(model, Topology::Triangles);
    let mut visited_positions = HashSet::new();
    corner_positions.retain(|corner| visited_positions.insert(corner.to_array().map(f64::to_bits)));
    assert_eq!(
        corner_positions.len(),
        points.len(),
        "pieces have different positions for a shared vertex"
    );
    corner_positions.sort_by(|left, right| left.x.total_cmp(&right.x));
    let position_errors = points.iter().map(|point| {
        let candidate_corners = &corner_positions
            [corner_positions.partition_point(|corner| corner.x < point.x - 0.1)..];
        candidate_corners
            .iter()
            .take_while(|corner| corner.x < point.x + 0.1)
            .map(|corner| corner.distance(*point))
            .fold(1.0, f64::min)
    });
    let max_error = position_errors.fold(0.0, f64::max);
    assert!(
        (max_error - model.max_error).abs() < 1e-7,
        "measured {max_error}, but model.max_error is {}",
        model.max_error
    );
    max_error
}

fn sample_curve(fraction: f64) -> DVec3 {
    DVec3::new(40_000.0 * fraction, 9_000.0 * (7.0 * fraction).sin(), -900.0 * fraction)
}

#[test]
fn object_40_km_long_is_within_tolerance_without_cracks() {
    let (text, points) =
        create_tube(4000, |fraction| SITE_POSITION + sample_curve(fraction), |_| "o bore\n".into());
    let model = load(text);

    assert!(measure_max_error(&model, &points) <= POSITION_TOLERANCE && model.warnings.is_empty());
    assert_eq!(model.counts().triangles, 3999 * 12);
    assert!((6..=24).contains(&model.meshes.len()), "{}", model.meshes.len());
    for (node, _) in model.primitives() {
        assert_eq!((model.part_of(node), &*model.nodes[node].name), (0, "bore"));
        assert!(
            model.nodes[node]
                .transform
                .translation
                .iter()
                .all(|coordinate| coordinate % 256.0 == 0.0)
        );
    }
}

#[test]
fn adjacent_objects_share_exact_positions_near_and_far_from_the_origin() {
    let format_ring_prefix =
        |ring: usize| format!("o drift {}\ng ring {}\n", ring / 500, ring / 70);
    let (text, points) = create_tube(2000, sample_curve, format_ring_prefix);
    assert!(measure_max_error(&load(text), &points) <= POSITION_TOLERANCE);
}

#[test]
fn terrain_50_km_wide_is_within_tolerance() {
    let get_height = |index: usize| (index * 7919 % 3001) as f64 * 0.731;
    let points: Vec<DVec3> = (0..51 * 51)
        .map(|index| {
            DVec3::new(
                99_950_000.123 + (index / 51) as f64 * 999.9,
                get_height(index),
                (index % 51) as f64 * 999.7,
            )
        })
        .collect();
    let mut text: String =
        points.iter().map(|point| format!("v {} {} {}\n", point.x, point.y, point.z)).collect();
    for index in (1..50 * 51).filter(|index| index % 51 != 0) {
        writeln!(text, "f {index} {} {} {}", index + 1, index + 52, index + 51).unwrap();
    }
    let model = load(text);
    assert!(measure_max_error(&model, &points) <= POSITION_TOLERANCE && model.meshes.len() <= 100);
}

#[test]
fn model_near_the_origin_has_identity_transforms_and_nearest_f32_positions() {
    let model = load("v 4000.1 0.1 0\nv 0.3 1e-9 0\nv 0 1 -7.7\nv 9e7 0 0\no a\nf 1 2 3\n");
    assert_eq!((model.nodes.len(), model.nodes[0].transform), (1, Transform::IDENTITY));
    assert_eq!(
        *get_single_primitive(&model).positions,
        [[4000.1, 0.1, 0.0], [0.3, 1e-9, 0.0], [0.0, 1.0, -7.7]]
    );
    assert_eq!(model.file_bounds.max, [4000.1, 1.0, 0.0]);
}

#[test]
fn oversized_triangle_reduces_the_precision_of_only_its_corners() {
    let (mut text, mut points) =
        create_tube(50, |fraction| SITE_POSITION + DVec3::X * 100.0 * fraction, |_| String::new());
    let distant_point = SITE_POSITION + DVec3::new(90_000.123_4, 0.0, 0.0);
    writeln!(text, "v {} {} {}\nf 1 2 -1", distant_point.x, distant_point.y, distant_point.z)
        .unwrap();
    points.push(distant_point);
    let model = load(text);

    assert!(measure_max_error(&model, &points) > POSITION_TOLERANCE);
    assert_eq!(model.warnings.count(WarningKind::Precision), 1);
    let corner_positions = collect_corner_positions(&model, Topology::Triangles);
    let is_within_tolerance = |point: &DVec3| {
        corner_positions.iter().any(|corner| corner.distance(*point) <= POSITION_TOLERANCE)
    };
    assert!(points[2..points.len() - 1].iter().all(is_within_tolerance));
}

#[test]
fn object_is_split_into_at_most_200_pieces() {
    let mut rng = fastrand::Rng::with_seed(1);
    let vertex_statements =
        (0..5000).map(|_| format!("v {} {} 0\n", rng.f64() * 1e6, rng.f64() * 1e6));
    let model = load(vertex_statements.collect::<String>());
    assert_eq!((model.meshes.len(), model.counts().points), (200, 5000));
    assert_eq!(model.warnings.count(WarningKind::Precision), 1);
}

#[test]
fn placement_applies_scale_then_offset_then_up_axis_rotation() {
    let text = "v 1000 2000 3000\nv 3000 2000 3000\nv 1000 4000 3000\nvn 0 0 1\nf 1//1 2//1 3//1\n";
    let loader = Loader::new().scale(0.001).offset([10.0, 20.0, 30.0]).up(UpAxis::Z);
    let model = load_with_files(loader.clone(), text, &[]);
    assert_eq!(
        collect_corner_positions(&model, Topology::Triangles)[0],
        DVec3::new(11.0, 33.0, -22.0)
    );
    assert_eq!(
        (compute_area_vectors(&model)[0], get_single_primitive(&model).normals[0]),
        (DVec3::Y * 2.0, [0.0, 1.0, 0.0])
    );

    let recentered_model = load_with_files(loader.recenter(true), text, &[]);
    assert_eq!(recentered_model.bounds().center(), [10.0, 30.0, -20.0]);
    assert_eq!(recentered_model.placement.to_file([10.0, 30.0, -20.0]), [2000.0, 3000.0, 3000.0]);
    assert_eq!(recentered_model.file_bounds, model.file_bounds);
}
