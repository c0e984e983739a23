use glam::DVec3;
use meshwright::model::Topology;

use crate::builder::*;
use crate::pose::{assert_near, compute_corners_by_node};

const SQUARE_POSITIONS: [f64; 12] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0];

#[test]
fn hole_faces_are_not_drawn() {
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "wall", "");
    document.add_mesh(
        node,
        &SQUARE_POSITIONS,
        &[0, 1, -3, 0, 2, -4],
        &format_face_layer(["Hole", "Hole"], &[1, 0]),
    );
    let model = document.load();
    assert_eq!(
        get_first_primitive(&model).positions[..],
        [[0.0; 3], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]]
    );
    assert_eq!(list_warnings(&model), ["hole faces were omitted"]);
}

#[test]
fn faces_with_one_or_two_corners_are_points_and_lines() {
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "wire", "");
    document.add_mesh(node, &SQUARE_POSITIONS, &[0, -2, -4], "");
    let model = document.load();
    let primitives = model.meshes[0].primitives.iter();
    let index_counts: Vec<_> =
        primitives.map(|primitive| (primitive.topology, primitive.indices.len())).collect();
    assert_eq!(index_counts, [(Topology::Lines, 2), (Topology::Points, 1)]);
}

#[test]
fn tangents_are_kept_with_their_handedness() {
    let format_vectors =
        |record_names, vector: [f64; 3]| format_layer(record_names, 0, "map1", &vector.repeat(3));
    let up_bitangents = format_vectors(["Binormal", "Binormals"], [0.0, 1.0, 0.0]);
    let mirrored_uvs = format_layer(["UV", "UV"], 0, "map1", &[1.0, 0.0, 0.0, 0.0, 1.0, 1.0]);
    for (uvs, tangent_sign, bitangents) in [
        (&format_triangle_uvs(0, "map1"), 1.0, &*up_bitangents),
        (&format_triangle_uvs(0, "map1"), 1.0, ""),
        (&mirrored_uvs, -1.0, &up_bitangents),
        (&mirrored_uvs, -1.0, ""),
    ] {
        let layer_elements = ["UV", "Tangent", "Binormal"].map(|kind| {
            format!("LayerElement: {{\nType: \"LayerElement{kind}\"\nTypedIndex: 0\n}}\n")
        });
        let body = format!(
            "{uvs}{}{bitangents}Layer: 0 {{\n{}}}",
            format_vectors(["Tangent", "Tangents"], [2.0 * tangent_sign, 0.0, 0.0]),
            layer_elements.concat()
        );
        let mut document = Document::new();
        let node = document.add_node(ROOT_ID, "panel", "");
        document.add_triangle(node, &body);
        assert_eq!(
            get_first_primitive(&document.load()).tangents[..],
            [[tangent_sign as f32, 0.0, 0.0, tangent_sign as f32]; 3]
        );
    }
}

#[test]
fn coincident_faces_of_opposite_winding_are_single_sided() {
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "wall", "");
    // The back face has its own control points, and the third face has no counterpart.
    let indices = [0, 1, 2, -4, 6, 5, 4, -8, 0, 1, -4];
    let material_layer = format_face_layer(["Material", "Materials"], &[0, 1, 0]);
    document.add_mesh(node, &SQUARE_POSITIONS.repeat(2), &indices, &material_layer);
    for red in [0.25, 0.5] {
        document.add_material(node, &format_vector_property("DiffuseColor", [red, 0.0, 0.0]));
    }
    let model = document.load();
    let primitive_summaries = model.meshes[0].primitives.iter().map(|primitive| {
        let material = &model.materials[primitive.material.unwrap()];
        (material.base_color[0], material.double_sided, primitive.element_count())
    });
    assert_eq!(
        primitive_summaries.collect::<Vec<_>>(),
        [(0.25, true, 1), (0.25, false, 2), (0.5, false, 2)]
    );
}

#[test]
fn a_geometric_transform_is_baked_into_positions_and_normals() {
    let mut document = Document::new();
    let properties = format_vector_property("GeometricRotation", [90.0, 0.0, 0.0])
        + &format_vector_property("GeometricTranslation", [5.0, 0.0, 0.0]);
    let node = document.add_node(ROOT_ID, "panel", &properties);
    document.add_triangle(node, "");
    let model = document.load();
    let primitive = get_first_primitive(&model);
    assert_eq!(model.nodes.len(), 1);
    assert_near(primitive.positions[2].map(f64::from).into(), [5.0, 0.0, 1.0]);
    assert_near(primitive.normals[2].map(f64::from).into(), [0.0, -1.0, 0.0]);
}

#[test]
fn a_mirroring_geometric_transform_keeps_the_front_face() {
    let mut document = Document::new();
    let node = document.add_node(
        ROOT_ID,
        "panel",
        &format_vector_property("GeometricScaling", [-1.0, 1.0, 1.0]),
    );
    document.add_triangle(node, "");
    let model = document.load();
    let (node_index, corners) = &compute_corners_by_node(&model, None)[0];
    // A transform with a negative determinant reverses the winding of front faces.
    let determinant =
        glam::DMat4::from_cols_array(&model.world_matrices()[*node_index]).determinant();
    let face_normal: DVec3 = (corners[1] - corners[0]).cross(corners[2] - corners[0]) * determinant;
    assert_near(corners[1], [-1.0, 0.0, 0.0]);
    assert_near(face_normal, [0.0, 0.0, 1.0]);
    assert_eq!(model.nodes[model.part_of(*node_index)].name, "panel");
}

#[test]
fn a_node_keeps_all_its_meshes() {
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "wall", "");
    document.add_triangle(node, "");
    document.add_mesh(node, &SQUARE_POSITIONS, &[0, 1, 2, -4], "");
    let model = document.load();
    let part_triangle_counts = model
        .primitives()
        .map(|(node, primitive)| (model.part_of(node), primitive.element_count()));
    assert_eq!(part_triangle_counts.collect::<Vec<_>>(), [(0, 1), (0, 2)]);
}

#[test]
fn a_left_handed_file_is_mirrored_and_keeps_its_front_faces() {
    let mut document = Document::new();
    document.global_settings = format_axes([1, 1, -1]);
    let node = document.add_node(
        ROOT_ID,
        "panel",
        &format_vector_property("Lcl Translation", [0.0, 0.0, 2.0]),
    );
    document.add_triangle(
        node,
        &format_layer(["Normal", "Normals"], 0, "", &[0.0, 0.0, 1.0].repeat(3)),
    );
    let model = document.load();
    let corners = &compute_corners_by_node(&model, None)[0].1;
    assert_near(corners.iter().sum(), [1.0, 1.0, -6.0]);
    assert_near((corners[1] - corners[0]).cross(corners[2] - corners[0]), [0.0, 0.0, -1.0]);
    let world_matrix = glam::DMat4::from_cols_array(&model.world_matrices()[0]);
    let normal = get_first_primitive(&model).normals[0].map(f64::from);
    assert_near(world_matrix.transform_vector3(normal.into()), [0.0, 0.0, -1.0]);
}
