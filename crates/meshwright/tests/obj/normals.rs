//! Normal and tangent generation.

use meshwright::Normals;

use crate::*;

const SIN_45: f32 = std::f32::consts::FRAC_1_SQRT_2;
const SHARP_NORMALS: [[f32; 3]; 2] = [[SIN_45, 0.0, SIN_45], [-SIN_45, 0.0, SIN_45]];
const SMOOTH_NORMALS: [[f32; 3]; 2] = [[0.0, 0.0, 1.0]; 2];

/// The normals of two faces at a vertex of their shared edge, given the statements before each
/// face.
fn load_edge_normals(
    normal_mode: Normals,
    first_face_prefix: &str,
    second_face_prefix: &str,
) -> Vec<[f32; 3]> {
    let text = format!(
        "v 0 0 1\nv 0 2 1\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 1\n\
         {first_face_prefix}\nf 1/1 3/1 2/1\n{second_face_prefix}\nf 1/2 2/2 4/2\n"
    );
    let model = load_with_files(Loader::new().normals(normal_mode), text, &[]);
    let primitives = model.primitives().filter(|(_, primitive)| !primitive.normals.is_empty());
    primitives
        .flat_map(|(_, primitive)| expand_to_corners(primitive, &primitive.normals))
        .step_by(3)
        .collect()
}

#[test]
fn smoothing_groups_apply_across_seams_materials_and_groups() {
    for statements in ["", "usemtl other", "g other", "s 2\ns 1"] {
        assert_near(
            load_edge_normals(Normals::File, "s 1", statements).as_flattened(),
            SMOOTH_NORMALS.as_flattened(),
        );
    }
    for statements in ["s 2", "s off", "s 0"] {
        assert_near(
            load_edge_normals(Normals::File, "s on", statements).as_flattened(),
            SHARP_NORMALS.as_flattened(),
        );
    }
}

#[test]
fn flat_faces_store_normals_only_on_request() {
    assert!(load_edge_normals(Normals::File, "", "").is_empty());
    assert_near(
        load_edge_normals(Normals::Always, "", "").as_flattened(),
        SHARP_NORMALS.as_flattened(),
    );
    assert_near(
        load_edge_normals(Normals::Always, "s 1", "").as_flattened(),
        SMOOTH_NORMALS.as_flattened(),
    );
    assert_near(
        load_edge_normals(Normals::Flat, "s 1", "").as_flattened(),
        SHARP_NORMALS.as_flattened(),
    );
    assert_near(
        load_edge_normals(Normals::Smooth, "s 1", "s 2").as_flattened(),
        SMOOTH_NORMALS.as_flattened(),
    );
}

#[test]
fn smooth_normal_is_independent_of_triangulation() {
    let text =
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 5\nv 1 1 0\ns 1\nf 1 2 5\nf 1 5 3\nf 1 3 4\nf 1 4 2\n";
    assert_near(&get_single_primitive(&load(text)).normals[0], &[3f32.sqrt().recip(); 3]);
}

#[test]
fn opposite_and_degenerate_faces_have_unit_normals() {
    let model = load(format!("{RECTANGLE_VERTICES}s 1\nf 1 2 3\nf 3 2 1\nf 4 4 4\n"));
    // The coincident pair is a second, single-sided primitive.
    let primitives = model.primitives().map(|(_, primitive)| primitive);
    let normals: Vec<_> =
        primitives.flat_map(|primitive| expand_to_corners(primitive, &primitive.normals)).collect();
    assert_eq!(
        [normals[3], normals[6], normals[0]],
        [[0.0, 0.0, 1.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]]
    );
}

#[test]
#[cfg(feature = "tangents")]
fn tangents_point_along_increasing_u() {
    let text = format!("{RECTANGLE_VERTICES}vt 0 0\nvt 1 0\nvt 1 1\nf 1/1 2/2 3/3\n");
    let model = load_with_files(Loader::new().tangents(true), text, &[]);
    assert_eq!(*get_single_primitive(&model).tangents, [[1.0, 0.0, 0.0, 1.0]; 3]);
}

/// A sphere patch of `quads_per_side` by `quads_per_side` quads, alternately written as two
/// triangles, with `format_row_prefix(row)` before each row.
fn create_sphere_patch(
    quads_per_side: usize,
    format_row_prefix: impl Fn(usize) -> String,
) -> String {
    let mut text = String::new();
    for index in 0..(quads_per_side + 1) * (quads_per_side + 1) {
        let [longitude, latitude] = [index % (quads_per_side + 1), index / (quads_per_side + 1)]
            .map(|step| step as f64 / quads_per_side as f64);
        text += &format!(
            "v {} {} {}\n",
            longitude.sin() * latitude.cos(),
            latitude.sin(),
            longitude.cos() * latitude.cos()
        );
    }
    for row in 0..quads_per_side {
        text += &format_row_prefix(row);
        for a in (1..=quads_per_side).map(|column| row * (quads_per_side + 1) + column) {
            let [b, c, d] = [a + 1, a + quads_per_side + 2, a + quads_per_side + 1];
            text += &match a % 2 {
                0 => format!("f {a} {b} {c} {d}\n"),
                _ => format!("f {a} {b} {c}\nf {a} {c} {d}\n"),
            };
        }
    }
    text
}

#[test]
fn generated_normals_of_a_large_sphere_patch_are_radial() {
    const QUADS_PER_SIDE: usize = 240;
    let text = create_sphere_patch(QUADS_PER_SIDE, |row| {
        format!("s {}\nusemtl m{}\n", row / 100, row / 70 % 2)
    });
    for (normal_mode, max_vertex_ratio) in
        [(Normals::Smooth, 1), (Normals::Always, 3), (Normals::Flat, 5)]
    {
        let model = load_with_files(Loader::new().normals(normal_mode), &text, &[]);
        assert_eq!(model.counts().triangles as usize, 2 * QUADS_PER_SIDE * QUADS_PER_SIDE);
        assert!(
            model.counts().vertices as usize
                <= max_vertex_ratio * (QUADS_PER_SIDE + 4) * (QUADS_PER_SIDE + 1)
        );
        for (_, primitive) in model.primitives() {
            assert_eq!(primitive.normals.len(), primitive.positions.len());
            for (normal, position) in primitive.normals.iter().zip(primitive.positions.iter()) {
                assert!((0..3).all(|axis| (normal[axis] - position[axis]).abs() < 0.004));
            }
        }
    }
}

#[test]
fn faces_share_vertices_exactly_where_they_share_a_normal() {
    let count_vertices =
        |faces| load(format!("{RECTANGLE_VERTICES}vn 0 0 1\nvn 0 1 1\n{faces}")).counts().vertices;
    assert_eq!(count_vertices("f 1//1 2//1 3//1\nf 1//2 3//2 4//2\n"), 6);
    assert_eq!(count_vertices("f 1//1 2//1 3//1\nf 1//1 3//1 4//2\n"), 4);
    assert_eq!(count_vertices("f 1//2 2//1 3//1\nf 1//2 3//2 4//2\n"), 5);
}
