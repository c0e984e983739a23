use meshwright::Loader;
use meshwright::files::NoFiles;

use crate::builder::*;
use crate::pose::{assert_near, compute_corner_position};

#[test]
fn a_shape_curve_on_the_mesh_is_kept_in_version_7100() {
    let mut document = Document::new();
    document.version = 7100;
    let node = document.add_node(ROOT_ID, "face", "");
    let body = format_array("Vertices", &TRIANGLE_POSITIONS)
        + &format_array("PolygonVertexIndex", &[0, 1, -3])
        + &format!("Shape: \"smile\" {{\n{}}}", format_shape(&[0], &[0.0, 0.0, 2.0]));
    let mesh = document.add_child(
        node,
        ["Geometry", "", "Mesh"],
        &format_number_property("smile", 0.0),
        &body,
    );
    let (_, layer) = document.add_take([0.0, 1.0]);
    document.animate_property(
        layer,
        mesh,
        "smile",
        &[&format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1.0, 100.0)])],
    );
    let model = document.load();
    assert_near(compute_corner_position(&model, Some(0.25), 0), [0.0, 0.0, 0.5]);
    assert_no_warnings(&model);
}

#[test]
fn a_shape_curve_on_the_node_is_kept_in_version_6100() {
    let text = r#"; FBX 6.1.0 project file
        FBXHeaderExtension:  {
            FBXVersion: 6100
        }
        Objects:  {
            Model: "Model::face", "Mesh" {
                Properties60:  {
                    Property: "smile", "Number", "A+N",0
                }
                Vertices: 0,0,0,100,0,0,0,100,0
                PolygonVertexIndex: 0,1,-3
                Shape: "smile" {
                    Indexes: 0
                    Vertices: 0,0,200
                }
            }
        }
        Connections:  {
            Connect: "OO", "Model::face", "Model::Scene"
        }
        Takes:  {
            Take: "take" {
                LocalTime: 0,46186158000
                Model: "Model::face" {
                    Channel: "smile" {
                        Default: 0
                        KeyVer: 4005
                        KeyCount: 2
                        Key: 0,0,L,46186158000,100,L
                    }
                }
            }
        }"#;
    let model = Loader::new().load_bytes("", text.as_bytes(), &NoFiles).unwrap();
    assert_near(compute_corner_position(&model, Some(0.25), 0), [0.0, 0.0, 0.5]);
    assert_no_warnings(&model);
}

#[test]
fn the_vertex_weights_of_a_blender_shape_scale_its_offsets() {
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "face", "");
    let mesh = document.add_triangle(node, "");
    let shape = format_shape(&[0, 1], &[0.0, 0.0, 2.0, 0.0, 0.0, 2.0]);
    document.add_blend_channel(mesh, 100.0, &[25.0, 50.0], &[shape]);
    let model = document.load_as_blender();
    let offsets: Vec<_> = get_first_primitive(&model).targets[0].positions.entries().collect();
    assert_eq!(offsets, [(0, [0.0, 0.0, 0.5]), (1, [0.0, 0.0, 1.0])]);
}

#[test]
fn in_between_shapes_become_corrective_morphs() {
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "face", "");
    let mesh = document.add_triangle(node, "");
    let shapes = [[0.0, 1.0, 0.0], [0.0, 0.0, 2.0]].map(|offset| format_shape(&[0], &offset));
    let channel = document.add_blend_channel(mesh, 25.0, &[50.0, 100.0], &shapes);
    let (_, layer) = document.add_take([0.0, 1.0]);
    document.animate_property(
        layer,
        channel,
        "DeformPercent",
        &[&format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1.0, 100.0)])],
    );
    let model = document.load();
    let morphs: Vec<_> =
        model.meshes[0].morphs.iter().map(|morph| (&*morph.name, morph.weight)).collect();
    assert_eq!(morphs, [("smile", 0.25), ("smile@50", 0.5)]);
    assert_near(compute_corner_position(&model, None, 0), [0.0, 0.5, 0.0]);
    for (time, expected) in
        [(0.5, [0.0, 1.0, 0.0]), (0.75, [0.0, 0.5, 1.0]), (1.0, [0.0, 0.0, 2.0])]
    {
        assert_near(compute_corner_position(&model, Some(time), 0), expected);
    }
    assert_no_warnings(&model);
}

#[test]
fn the_geometric_transform_applies_to_shapes() {
    let mut document = Document::new();
    let node = document.add_node(
        ROOT_ID,
        "face",
        &format_vector_property("GeometricRotation", [90.0, 0.0, 0.0]),
    );
    let mesh = document.add_triangle(node, "");
    document.add_blend_channel(mesh, 100.0, &[100.0], &[format_shape(&[0], &[0.0, 1.0, 0.0])]);
    assert_near(compute_corner_position(&document.load(), None, 0), [0.0, 0.0, 1.0]);
}

#[test]
fn shapes_that_move_few_vertices_are_stored_sparsely() {
    // Dense offsets would take 720 MB, which exceeds the limit for this file.
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "face", "");
    let indices: Vec<i32> =
        (0..30_000).map(|index| if index % 3 == 2 { !index } else { index }).collect();
    let mesh = document.add_mesh(node, &TRIANGLE_POSITIONS.repeat(10_000), &indices, "");
    for point in 0..2000 {
        document.add_blend_channel(
            mesh,
            0.0,
            &[100.0],
            &[format_shape(&[point], &[0.0, 0.0, 1.0])],
        );
    }
    let model = document.load();
    let offsets: Vec<_> = get_first_primitive(&model).targets[1999].positions.entries().collect();
    assert_eq!(offsets, [(1999, [0.0, 0.0, 1.0])]);
}

#[test]
fn dual_quaternion_skinning_emits_a_warning() {
    let blend_weights = format_array("Indexes", &[0]) + &format_array("BlendWeights", &[0.5]);
    for (skinning_type, weight_records, is_approximated) in
        [("Linear", "", false), ("DualQuaternion", "", true), ("Blend", &blend_weights, true)]
    {
        let mut document = Document::new();
        let [node, upper_bone, lower_bone] =
            ["arm", "upper", "lower"].map(|name| document.add_node(ROOT_ID, name, ""));
        let mesh = document.add_triangle(node, "");
        let body = format!("SkinningType: \"{skinning_type}\"\n{weight_records}");
        document.add_skin(mesh, &body, &[(upper_bone, &[0.5; 3]), (lower_bone, &[0.5; 3])]);
        let expected_warning =
            is_approximated.then_some("dual-quaternion skinning was converted to linear skinning");
        assert_eq!(list_warnings(&document.load()), expected_warning.as_slice());
    }
}

#[test]
fn the_copy_of_a_shape_curve_on_the_mesh_emits_no_warning() {
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "face", "");
    let mesh = document.add_triangle(node, "");
    let channel =
        document.add_blend_channel(mesh, 0.0, &[100.0], &[format_shape(&[0], &[0.0, 0.0, 2.0])]);
    let (_, layer) = document.add_take([0.0, 1.0]);
    for (target, property) in [(mesh, "smile"), (channel, "DeformPercent")] {
        document.animate_property(
            layer,
            target,
            property,
            &[&format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1.0, 100.0)])],
        );
    }
    let model = document.load();
    assert_near(compute_corner_position(&model, Some(0.25), 0), [0.0, 0.0, 0.5]);
    assert_no_warnings(&model);
}
