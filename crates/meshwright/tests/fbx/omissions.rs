use crate::builder::*;

#[test]
fn each_kind_of_object_that_is_omitted_emits_one_counted_warning() {
    let hidden_property = format_property("Show", "bool", "", 0);
    for (class, subclass, properties, subject) in [
        ("NodeAttribute", "Camera", "", "cameras"),
        ("NodeAttribute", "CameraStereo", "", "stereo cameras"),
        ("NodeAttribute", "Light", "", "lights"),
        ("Constraint", "Aim", "", "constraints"),
        ("Constraint", "Character", "", "character definitions"),
        ("Pose", "RestPose", "", "stored poses"),
        ("Deformer", "VertexCacheDeformer", "", "geometry caches"),
        ("Audio", "Clip", "", "audio clips"),
        ("Collection", "SelectionSet", "", "selection sets"),
        (
            "CollectionExclusive",
            "DisplayLayer",
            &hidden_property,
            "hidden display layers, but not their nodes,",
        ),
        ("Geometry", "Subdiv", "", "objects of type `Geometry Subdiv`"),
    ] {
        let mut document = Document::new();
        for name in ["first", "second"] {
            let node = document.add_node(ROOT_ID, name, "");
            document.add_child(node, [class, "", subclass], properties, "");
        }
        assert_eq!(list_warnings(&document.load()), [format!("{subject} were omitted (2 times)")]);
    }
}

#[test]
fn omitted_mesh_attributes_are_reported_in_a_warning() {
    let format_color_layer = |index| format_layer(["Color", "Colors"], index, "", &[1.0; 12]);
    for (body, expected_warning) in [
        (
            format_color_layer(0) + &format_color_layer(1),
            "vertex colour sets after a mesh's first were omitted",
        ),
        (
            "Smoothness: 2\nPreviewDivisionLevels: 2".into(),
            "subdivision surfaces were loaded as their control meshes",
        ),
    ] {
        let mut document = Document::new();
        let node = document.add_node(ROOT_ID, "panel", "");
        document.add_triangle(node, &body);
        assert_eq!(list_warnings(&document.load()), [expected_warning]);
    }
}

#[test]
fn omitted_meshes_and_skins_are_reported_in_a_warning() {
    let mut document = Document::new();
    let [node, cloud_node] = ["panel", "cloud"].map(|name| document.add_node(ROOT_ID, name, ""));
    let mesh = document.add_triangle(node, "");
    (0..2).for_each(|_| document.add_skin(mesh, "", &[(node, &[1.0; 3])]));
    document.add_mesh(cloud_node, &TRIANGLE_POSITIONS, &[], "");
    let expected_warnings = [
        "skin deformers after a mesh's first were omitted",
        "vertices of meshes without faces were omitted (3 times)",
    ];
    assert_eq!(list_warnings(&document.load()), expected_warnings);
}

#[test]
fn omitted_curves_are_reported_unless_they_repeat_the_saved_value() {
    for (is_material, name, flags, subject) in [
        (false, "Visibility", "A", "visibility curves"),
        (false, "grip", "A+U", "curves of user properties"),
        (false, "AxisLen", "A", "curves of the property `AxisLen`"),
        (true, "DiffuseFactor", "A", "curves of material properties"),
    ] {
        for key_values in [[1.0, 1.0], [1.0, 0.0], [0.0, 0.0]] {
            let mut document = Document::new();
            let property = format_property(name, "Number", flags, 1);
            let node = document.add_node(ROOT_ID, "lamp", &property);
            let material = document.add_material(node, &property);
            let (_, layer) = document.add_take([0.0, 1.0]);
            let curve =
                format_curve(STEP_INTERPOLATION, &[(0.0, key_values[0]), (1.0, key_values[1])]);
            document.animate_property(
                layer,
                if is_material { material } else { node },
                name,
                &[&curve],
            );
            let expected_warning =
                (key_values != [1.0; 2]).then(|| format!("{subject} were omitted"));
            assert_eq!(list_warnings(&document.load()), expected_warning.as_slice());
        }
    }
}

#[test]
fn quaternion_interpolation_between_distant_keys_emits_a_warning() {
    for (duration, warning_count) in [(1.0, 1), (1.0 / 24.0, 0)] {
        let mut document = Document::new();
        let node = document.add_node(
            ROOT_ID,
            "arm",
            &format_property("QuaternionInterpolate", "enum", "", 1),
        );
        let (_, layer) = document.add_take([0.0, 1.0]);
        let curve = format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (duration, 90.0)]);
        document.animate_property(layer, node, "Lcl Rotation", &[&curve, &curve]);
        assert_eq!(
            document.load().warnings.count(meshwright::WarningKind::Approximated),
            warning_count
        );
    }
}

#[test]
fn the_defaults_that_exporters_write_emit_no_warning() {
    let properties = format_vector_property("SpecularColor", [0.5; 3])
        + &format_vector_property("AmbientColor", [0.5, 0.2, 0.1])
        + &format_vector_property("ReflectionColor", [0.0; 3])
        + &format_number_property("ReflectionFactor", 0.5);
    let (mut document, _) = create_material_document(&properties);
    let node = document.add_node(ROOT_ID, "Producer Perspective", "");
    document.add_child(node, ["NodeAttribute", "", "Camera"], "", "");
    document.add_triangle(node, "Smoothness: 0\nPreviewDivisionLevels: 2");
    document.add_object(["Pose", "", "BindPose"], "", "");
    document.add_object(["CollectionExclusive", "", "DisplayLayer"], "", "");
    assert_no_warnings(&document.load());
}
