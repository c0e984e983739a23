//! Welding, triangulation, topologies, node hierarchy and vertex colours.

use std::f64::consts::TAU;
use std::fmt::Write;

use meshwright::model::srgb_to_linear;

use crate::*;

fn format_polygon(points: &[[f64; 2]]) -> String {
    let vertex_statements: String = points.iter().map(|[x, y]| format!("v {x} {y} 0\n")).collect();
    let face_indices: String = (1..=points.len()).map(|index| format!(" {index}")).collect();
    format!("{vertex_statements}f{face_indices}\n")
}

#[test]
fn corners_with_equal_indices_share_a_vertex() {
    let model = load(format!(
        "{RECTANGLE_VERTICES}vt 0 0\nvt 1 0.25\nvn 0 0 2\nf 1/1/1 2/1/1 3/1/1\nf 1/1/1 3/2/1 4/1/1\n"
    ));
    let primitive = get_single_primitive(&model);
    assert_eq!(*primitive.indices, [0, 1, 2, 0, 3, 4]);
    assert_eq!(primitive.uvs[0][2..4], [[0.0, 1.0], [1.0, 0.75]]);
    assert_eq!(*primitive.normals, [[0.0, 0.0, 1.0]; 5]);
}

#[test]
fn welding_is_exact_for_any_pattern_of_indices() {
    let mut rng = fastrand::Rng::with_seed(1);
    // Many UVs per position, fewer UVs than positions, and equal position and UV indices.
    for (position_count, uv_count, is_paired) in
        [(5, 900, false), (9000, 2000, false), (3000, 3000, true)]
    {
        let mut text: String = (0..position_count)
            .map(|index| format!("v {} {} 0\n", index % 100, index / 100))
            .collect();
        text.extend((0..uv_count).map(|index| format!("vt {index} 1\n")));
        let mut expected_index_pairs = Vec::new();
        for _ in 0..2000 {
            text.push('f');
            for _ in 0..3 {
                let position_index = rng.usize(..position_count);
                let uv_index = if is_paired { position_index } else { rng.usize(..uv_count) };
                write!(text, " {}/{}", position_index + 1, uv_index + 1).unwrap();
                expected_index_pairs.push((position_index, uv_index));
            }
            text.push('\n');
        }
        let model = load(text);
        let primitive = get_single_primitive(&model);
        let corner_attributes = expand_to_corners(primitive, &primitive.positions)
            .into_iter()
            .zip(expand_to_corners(primitive, &primitive.uvs[0]));
        assert!(
            corner_attributes
                .map(|([x, y, _], [u, _])| ((x + y * 100.0) as usize, u as usize))
                .eq(expected_index_pairs.clone())
        );
        expected_index_pairs.sort();
        expected_index_pairs.dedup();
        assert_eq!(primitive.positions.len(), expected_index_pairs.len());
    }
}

#[test]
fn indices_may_be_relative_or_forward() {
    let expected_positions = collect_corner_positions(
        &load(format!("{RECTANGLE_VERTICES}f 1 2 3\nf 1 3 4\n")),
        Topology::Triangles,
    );
    for text in [
        "v 0 0 0\nv 2 0 0\nv 2 1 0\nf -3 -2 -1\nv 0 1 0\nf 1 -2 -1\n".to_owned(),
        format!("f 1 2 3\nf 1 3 4\n{RECTANGLE_VERTICES}"),
    ] {
        assert_eq!(collect_corner_positions(&load(text), Topology::Triangles), expected_positions);
    }
}

#[test]
fn face_with_n_corners_produces_n_minus_2_triangles_without_overlap() {
    let concave_quad = vec![[0.0, 0.0], [1.0, 2.0], [2.0, 0.0], [1.0, 6.0]];
    let u_shape = vec![[0, 0], [5, 0], [5, 4], [4, 4], [4, 1], [1, 1], [1, 4], [0, 4]];
    let polygon_with_hole =
        vec![[0, 0], [4, 0], [4, 4], [0, 4], [0, 0], [1, 1], [1, 3], [3, 3], [3, 1], [1, 1]];
    let collinear_polygon =
        vec![[0, 0], [1, 0], [2, 0], [3, 0], [3, 1], [3, 1], [1, 1], [1, 2], [0, 2]];
    let degenerate_polygon = vec![[0, 0], [1, 0], [2, 0], [3, 0], [4, 0]];
    let shapes = [u_shape, polygon_with_hole, collinear_polygon, degenerate_polygon]
        .map(|shape| shape.iter().map(|point| point.map(f64::from)).collect());
    for (shape, expected_area) in
        [concave_quad].into_iter().chain(shapes).zip([4.0, 11.0, 12.0, 4.0, 0.0])
    {
        for (first_corner, winding_sign) in
            (0..shape.len()).flat_map(|first_corner| [(first_corner, 1.0), (first_corner, -1.0)])
        {
            let mut points = shape.clone();
            points.rotate_left(first_corner);
            if winding_sign < 0.0 {
                points.reverse();
            }
            let area_vectors = compute_area_vectors(&load(format_polygon(&points)));
            assert_eq!(area_vectors.len(), points.len() - 2);
            assert!(
                area_vectors.iter().all(|area_vector| area_vector.z * winding_sign >= 0.0),
                "{points:?}"
            );
            assert_eq!(
                area_vectors.iter().sum::<DVec3>().z,
                expected_area * winding_sign,
                "{points:?}"
            );
        }
    }
}

#[test]
fn star_polygon_with_20000_corners_is_triangulated() {
    let star_points = (0..20_000).map(|index| {
        let (sin, cos) = (TAU * f64::from(index) / 20_000.0).sin_cos();
        [cos, sin].map(|component| component * f64::from(100 + index % 2))
    });
    let area_vectors =
        compute_area_vectors(&load(format_polygon(&star_points.collect::<Vec<_>>())));
    assert_eq!(area_vectors.len(), 19_998);
    assert!(
        (area_vectors.iter().map(|area_vector| area_vector.length()).sum::<f64>()
            - 10_100.0 * TAU / 2.0)
            .abs()
            < 0.1
    );
}

#[test]
fn large_faces_with_collinear_corners_or_holes_are_covered_exactly() {
    let mut rng = fastrand::Rng::with_seed(2);
    // A histogram outline with horizontal edges, collinear corners and duplicates. It exceeds the
    // limit for ear clipping, so only the sweep can triangulate it.
    let heights: Vec<f64> = (0..70_000).map(|_| f64::from(rng.u8(1..5))).collect();
    let top_corners = (0..heights.len())
        .rev()
        .flat_map(|x| [x + 1, x].map(|edge| [edge as f64 / 32.0, heights[x]]));
    let histogram: Vec<_> =
        [[0.0, 0.0], [70_000.0 / 32.0, 0.0]].into_iter().chain(top_corners).collect();
    let histogram_area = heights.iter().sum::<f64>() / 32.0;
    // The sweep may fail on this polygon, whose hole is bridged to its boundary.
    let boundary = (0..3000).map(|x| [f64::from(x), 0.0]).chain([
        [3000.0, 0.0],
        [3000.0, 4.0],
        [0.0, 4.0],
        [0.0, 0.0],
    ]);
    let polygon_with_hole: Vec<_> =
        boundary.chain([[1.0, 1.0], [1.0, 3.0], [3.0, 3.0], [3.0, 1.0], [1.0, 1.0]]).collect();
    for (shape, expected_area) in [(histogram, histogram_area), (polygon_with_hole, 11_996.0)] {
        let rotations: [fn([f64; 2]) -> [f64; 2]; 3] =
            [|point| point, |[x, y]| [-y, x], |[x, y]| [-x, -y]];
        for rotate_point in rotations {
            let area_vectors = compute_area_vectors(&load(format_polygon(
                &shape.iter().copied().map(rotate_point).collect::<Vec<_>>(),
            )));
            assert!(
                area_vectors.len() == shape.len() - 2
                    && area_vectors.iter().all(|area_vector| area_vector.z >= 0.0)
            );
            assert_eq!(area_vectors.iter().sum::<DVec3>().z, expected_area);
        }
    }
}

#[test]
fn self_intersecting_face_loads_up_to_the_corner_limit() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut create_random_polygon = |corner_count| {
        format_polygon(
            &(0..corner_count).map(|_| [rng.u8(..), rng.u8(..)].map(f64::from)).collect::<Vec<_>>(),
        )
    };
    for corner_count in [5, 6, 50, 2500] {
        assert_eq!(load(create_random_polygon(corner_count)).counts().triangles, corner_count - 2);
    }
    assert_eq!(
        try_load(create_random_polygon(140_000)).unwrap_err().kind,
        meshwright::ErrorKind::TooLarge
    );
}

#[test]
fn lines_and_points_are_separate_primitives() {
    let model = load(format!("{RECTANGLE_VERTICES}f 1 2 3\nl 1/1 2/2 3/3\nl 4 1\np 2 4\n"));
    let list_x_coordinates = |topology| {
        collect_corner_positions(&model, topology)
            .iter()
            .map(|position| position.x)
            .collect::<Vec<_>>()
    };
    assert_eq!(list_x_coordinates(Topology::Lines), [0.0, 2.0, 2.0, 2.0, 0.0, 0.0]);
    assert_eq!(list_x_coordinates(Topology::Points), [2.0, 0.0]);
    assert_eq!((model.nodes.len(), model.counts().triangles), (1, 1));
}

#[test]
fn vertices_without_elements_are_a_point_cloud() {
    let model = load("v 0 0 0 1 0 0\nvn 0 1 0\nv 1 0 0\nvn 1 0 0\n");
    let primitive = get_single_primitive(&model);
    assert_eq!(primitive.topology, Topology::Points);
    assert_eq!(*primitive.colors, [[1.0, 0.0, 0.0, 1.0], [1.0; 4]]);
    assert_eq!(*primitive.normals, [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]);
}

#[test]
fn groups_are_children_of_objects_and_repeated_names_share_a_node() {
    let model = load(format!(
        "{RECTANGLE_VERTICES}g loose\nf 1 2 3\no unused\no pump\ng casing\nf 1 2 3\ng\nf 1 2 3\n\
         o fan\ng fan\nf 1 2 3\no pump\ng casing\nf 1 3 4\n"
    ));
    let count_triangles = |mesh: usize| model.meshes[mesh].primitives[0].element_count();
    let node_summaries: Vec<_> = model
        .nodes
        .iter()
        .map(|node| (&*node.name, node.parent, node.mesh.map(count_triangles)))
        .collect();
    assert_eq!(
        node_summaries,
        [
            ("loose", None, Some(1)),
            ("pump", None, Some(1)),
            ("casing", Some(1), Some(2)),
            ("fan", None, Some(1))
        ]
    );
}

#[test]
fn vertex_colors_are_srgb_with_one_range_per_file() {
    let expected =
        [[1.0 / 255.0; 3], [0.8, 0.4, 0.2], [1.0; 3]].map(|color| color.map(srgb_to_linear));
    for vertex_statements in [
        "v 0 0 0 1 1 1\nv 1 0 0 204 102 51\nv 0 1 0\n",
        "v 0 0 0 0.0039 0.0039 0.0039\nv 1 0 0 0.8 0.4 0.2 1\nv 0 1 0 1.001 1 1\n",
        "v 0 0 0\nv 1 0 0\nv 0 1 0 0.5\n#MRGB ff010101\n#MRGB ffcc6633ffffffff\n",
    ] {
        let model = load(format!("{vertex_statements}f 1 2 3\n"));
        for (actual, expected) in get_single_primitive(&model).colors.iter().zip(expected) {
            assert_near(&actual[..3], &expected);
        }
        assert_eq!(
            (get_single_primitive(&model).colors.len(), model.materials[0].base_color),
            (3, [1.0; 4])
        );
    }
}

#[test]
fn part_without_vertex_colors_uses_the_default_grey() {
    let model =
        load(format!("{RECTANGLE_VERTICES}v 5 5 5 1 0 0\no plain\nf 1 2 3\no painted\nf 1 2 5\n"));
    let color_summaries = model.primitives().map(|(_, primitive)| {
        (primitive.colors.len(), model.materials[primitive.material.unwrap()].base_color[0])
    });
    assert_eq!(color_summaries.collect::<Vec<_>>(), [(0, srgb_to_linear(136.0 / 255.0)), (3, 1.0)]);
}
