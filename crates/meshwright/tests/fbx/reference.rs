//! Random rigs, compared with ufbx's own evaluation of the unconverted scene.

use fastrand::Rng;
use glam::DVec3;
use meshwright::Model;

use crate::builder::*;
use crate::pose::compute_corners_by_node;

const FRAME_RATE: f64 = 24.0;

fn generate_vector(rng: &mut Rng, min: f64, max: f64) -> [f64; 3] {
    [(); 3].map(|()| min + (max - min) * rng.f64())
}

fn generate_curve(rng: &mut Rng, min: f64, max: f64) -> String {
    let mut frame = rng.i32(-20..10);
    let keys = generate_vector(rng, min, max).map(|value| {
        frame += rng.i32(1..9);
        (f64::from(frame) / FRAME_RATE, value)
    });
    let mut curve = format_curve(
        [STEP_INTERPOLATION, LINEAR_INTERPOLATION, CUBIC_INTERPOLATION][rng.usize(..3)],
        &keys,
    );
    for side in ["Pre", "Post"] {
        let mode = ['C', 'R', 'M', 'A'][rng.usize(..if min > 0.0 { 3 } else { 4 })];
        curve += &format_extrapolation(side, mode, [-1, 2][rng.usize(..2)]);
    }
    curve
}

fn generate_node_properties(rng: &mut Rng) -> String {
    let mut properties = format_property("InheritType", "enum", "", rng.u8(..3))
        + &format_property("RotationOrder", "enum", "", rng.u8(..6));
    for (name, min, max) in [
        ("Lcl Translation", -1.0, 1.0),
        ("Lcl Rotation", -180.0, 180.0),
        ("Lcl Scaling", 0.5, 1.5),
        ("PreRotation", -90.0, 90.0),
        ("RotationPivot", -1.0, 1.0),
        ("ScalingPivot", -1.0, 1.0),
        ("GeometricTranslation", -1.0, 1.0),
        ("GeometricRotation", -90.0, 90.0),
        ("GeometricScaling", -0.5, 2.0),
    ] {
        let value = generate_vector(rng, min, max);
        match rng.u8(..3) {
            0 => properties += &format_vector_property(name, value),
            1 => properties += &format_vector_property(name, [value[0]; 3]),
            _ => {}
        }
    }
    properties
}

/// A tree of animated nodes with a triangle each, and the start of its take in seconds.
///
/// With `has_visibility_curves`, each node has a curve in each layer that sorts after its others.
/// That keeps ufbx from applying the next node's curve to it.
fn generate_document(rng: &mut Rng, has_visibility_curves: bool) -> (Document, f64) {
    let mut document = Document::new();
    document.global_settings = format_property("TimeMode", "enum", "", 11)
        + &format_number_property("UnitScaleFactor", [100.0, 50.0][rng.usize(..2)])
        + &format_axes([1, 1, if rng.bool() { 1 } else { -1 }]);
    let begin_time = f64::from(rng.i32(-24..24)) / FRAME_RATE;
    let (stack, base_layer) = document.add_take([begin_time, begin_time + 1.0]);
    let mut layers = vec![base_layer];
    if rng.bool() {
        let layer_properties = format_number_property("Weight", 40.0)
            + &format_property("BlendMode", "enum", "", rng.u8(..3))
            + &format_property("RotationAccumulationMode", "enum", "", rng.u8(..2))
            + &format_property("ScaleAccumulationMode", "enum", "", rng.u8(..2));
        layers.push(document.add_child(
            stack,
            ["AnimationLayer", "upper", ""],
            &layer_properties,
            "",
        ));
    }
    let mut nodes = vec![ROOT_ID];
    for index in 0..6 {
        let parent = nodes[nodes.len() - 1 - rng.usize(..nodes.len().min(2))];
        let node = document.add_node(parent, &index.to_string(), &generate_node_properties(rng));
        nodes.push(node);
        let property_ranges = [
            ("Lcl Translation", -1.0, 1.0),
            ("Lcl Rotation", -99.0, 99.0),
            ("Lcl Scaling", 0.5, 1.5),
        ];
        for (name, min, max) in property_ranges {
            for &layer in &layers {
                if index == 0 || rng.u8(..3) == 0 {
                    let curves = [(); 3].map(|()| generate_curve(rng, min, max));
                    document.animate_property(
                        layer,
                        node,
                        name,
                        &curves.each_ref().map(String::as_str),
                    );
                }
            }
        }
        for &layer in layers.iter().filter(|_| has_visibility_curves) {
            document.animate_property(
                layer,
                node,
                "Visibility",
                &[&format_curve(STEP_INTERPOLATION, &[(0.0, 1.0)])],
            );
        }
        let mesh = document.add_triangle(node, "");
        if rng.bool() {
            let shapes =
                [0, 1, 2].map(|point| format_shape(&[point], &generate_vector(rng, -1.0, 1.0)));
            let channel = document.add_blend_channel(mesh, 30.0, &[-50.0, 40.0, 80.0], &shapes);
            document.animate_property(
                base_layer,
                channel,
                "DeformPercent",
                &[&generate_curve(rng, -100.0, 120.0)],
            );
        }
        if rng.bool() {
            let bones = [(); 2].map(|()| nodes[rng.usize(1..nodes.len())]);
            document.add_skin(
                mesh,
                "",
                &[(bones[0], &[0.25, 1.0, 0.5]), (bones[1], &[0.75, 0.0, 0.5])],
            );
        }
    }
    (document, begin_time)
}

/// The largest distance between a corner of `model` at `clip_time` and that of `scene`, as a
/// fraction of its distance from the origin or of 1 m.
fn measure_error(model: &Model, clip_time: Option<f64>, scene: &ufbx::Scene) -> f64 {
    let corners_by_node = compute_corners_by_node(model, clip_time);
    assert_eq!(corners_by_node.len(), scene.meshes.len());
    let is_left_handed = scene.settings.axes.front == ufbx::CoordinateAxis::NegativeZ;
    // Mirroring reverses the winding.
    let (z_sign, corner_order) = if is_left_handed { (-1.0, [0, 2, 1]) } else { (1.0, [0, 1, 2]) };
    let mut max_error = 0.0_f64;
    for (mut node_index, corners) in corners_by_node {
        while model.nodes[node_index].name.is_empty() {
            node_index = model.nodes[node_index].parent.unwrap();
        }
        let node = ufbx::find_node(scene, &model.nodes[node_index].name).unwrap();
        let mesh = node.mesh.as_ref().unwrap();
        for (corner, actual_position) in corner_order.into_iter().zip(corners) {
            let mut position = mesh.skinned_position[corner];
            if mesh.skinned_is_local {
                position = ufbx::transform_position(&node.geometry_to_world, position);
            }
            let expected_position = DVec3::new(position.x, position.y, z_sign * position.z)
                * scene.settings.unit_meters;
            max_error = max_error.max(
                actual_position.distance(expected_position) / expected_position.length().max(1.0),
            );
        }
    }
    max_error
}

#[test]
fn random_rigs_match_ufbx_at_rest_and_at_every_frame() {
    for seed in 0..300 {
        let (document, begin_time) = generate_document(&mut Rng::with_seed(seed), true);
        let options = ufbx::LoadOpts {
            file_format: ufbx::FileFormat::Fbx,
            evaluate_skinning: true,
            ..Default::default()
        };
        let scene = ufbx::load_memory(document.to_text().as_bytes(), options).unwrap();
        let model = generate_document(&mut Rng::with_seed(seed), false).0.load();
        let error = measure_error(&model, None, &scene);
        assert!(error < 1e-4, "seed {seed}, rest pose: error {error}");
        for frame in 0..24 {
            // Rounding determines on which side of a step the exact frame lies.
            let time = f64::from(frame) / FRAME_RATE;
            let evaluate_error = |time_offset: f64| {
                let options = ufbx::EvaluateOpts { evaluate_skinning: true, ..Default::default() };
                let posed_scene = ufbx::evaluate_scene(
                    &scene,
                    &scene.anim,
                    begin_time + time + time_offset,
                    options,
                );
                measure_error(&model, Some(time), &posed_scene.unwrap())
            };
            let error = [0.0, 1e-9].map(evaluate_error).into_iter().fold(f64::MAX, f64::min);
            assert!(error < 1e-3, "seed {seed}, frame {frame}: error {error}");
        }
    }
}
