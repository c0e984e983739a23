use std::f64::consts::TAU;

use meshwright::model::Property;
use meshwright::{ErrorKind, Loader, Model};

use crate::builder::*;
use crate::pose::{assert_near, compute_corner_position};

/// A triangle whose `property` has `curve` for Z, in a take of `interval` seconds.
fn create_animated_document(interval: [f64; 2], property: &str, curve: &str) -> Document {
    let mut document = Document::new();
    let node = document.add_node(ROOT_ID, "blade", "");
    document.add_triangle(node, "");
    let (_, layer) = document.add_take(interval);
    document.animate_property(layer, node, property, &["", "", curve]);
    document
}

fn count_revolutions(model: &Model) -> f64 {
    let duration = f64::from(model.clips[0].duration());
    let vertex_positions: Vec<_> = (0..=1000)
        .map(|step| {
            compute_corner_position(model, Some(duration * f64::from(step) / 1000.0), 1).truncate()
        })
        .collect();
    vertex_positions.windows(2).map(|pair| pair[0].angle_to(pair[1])).sum::<f64>() / TAU
}

#[track_caller]
fn assert_z_positions(model: &Model, samples: &[(f64, f64)]) {
    for &(time, z) in samples {
        assert_near(compute_corner_position(model, Some(time), 0), [0.0, 0.0, z]);
    }
}

#[test]
fn a_rotation_keeps_all_its_revolutions() {
    // The second case has more than one revolution per frame.
    for (duration, revolution_count) in [(10.0, 20.0), (1.0, 50.0)] {
        let curve =
            format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (duration, 360.0 * revolution_count)]);
        let model = create_animated_document([0.0, duration], "Lcl Rotation", &curve).load();
        assert!((count_revolutions(&model) - revolution_count).abs() < 1e-3);
    }
}

#[test]
fn baked_angles_that_wrap_take_the_shortest_arc() {
    let curve = format_curve(LINEAR_INTERPOLATION, &[(0.0, 170.0), (1.0 / 24.0, -170.0)]);
    let model = create_animated_document([0.0, 1.0 / 24.0], "Lcl Rotation", &curve).load();
    assert!((count_revolutions(&model) - 20.0 / 360.0).abs() < 1e-4);
}

#[test]
fn curves_are_sampled_at_the_frame_rate_of_the_file() {
    for (time_mode, frame_rate) in [(3, 60), (10, 25), (11, 24)] {
        let curve = format_curve(CUBIC_INTERPOLATION, &[(0.0, 0.0), (2.0, 8.0)]);
        let mut document = create_animated_document([0.0, 2.0], "Lcl Translation", &curve);
        document.global_settings = format_property("TimeMode", "enum", "", time_mode);
        let model = document.load();
        let channels = &model.clips[0].channels;
        let channel = channels.iter().find(|channel| channel.property == Property::Translation);
        assert_eq!(channel.unwrap().times[1], 1.0 / frame_rate as f32);
    }
}

#[test]
fn a_linear_curve_keeps_only_its_keys() {
    let curve =
        format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1.0, 1.0), (2.0, 2.0), (1e6, 0.0)]);
    let model = create_animated_document([0.0, 1e6], "Lcl Translation", &curve).load();
    assert_eq!(model.clips[0].channels[0].times[..], [0.0, 2.0, 1e6]);
}

#[test]
fn a_cycled_rotation_repeats_until_the_end_of_the_take() {
    let curve = format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1.0, 360.0)])
        + &format_extrapolation("Post", 'R', -1);
    let model = create_animated_document([0.0, 10.0], "Lcl Rotation", &curve).load();
    assert!((count_revolutions(&model) - 10.0).abs() < 1e-3);
}

#[test]
fn each_extrapolation_mode_applies_before_and_after_the_keys() {
    for (mode, repeat_count, expected_z_positions) in [
        ('C', -1, [0.0, 0.0, 4.0, 4.0]),
        ('R', -1, [1.0, 1.0, 1.0, 1.0]),
        ('R', 1, [0.0, 1.0, 1.0, 4.0]),
        ('M', -1, [1.0, 3.0, 3.0, 1.0]),
        ('A', -1, [-7.0, -3.0, 5.0, 9.0]),
        ('K', -1, [-7.0, -3.0, 5.0, 9.0]),
    ] {
        let curve = format_curve(LINEAR_INTERPOLATION, &[(2.0, 0.0), (3.0, 4.0)])
            + &format_extrapolation("Pre", mode, repeat_count)
            + &format_extrapolation("Post", mode, repeat_count);
        let model = create_animated_document([0.0, 5.0], "Lcl Translation", &curve).load();
        let samples: Vec<_> =
            [0.25, 1.25, 3.25, 4.25].into_iter().zip(expected_z_positions).collect();
        assert_z_positions(&model, &samples);
    }
}

#[test]
fn a_step_holds_until_its_key() {
    let curve = format_curve(STEP_INTERPOLATION, &[(0.0, 1.0), (1.0, 5.0)]);
    let model = create_animated_document([0.0, 2.0], "Lcl Translation", &curve).load();
    assert_z_positions(&model, &[(0.99, 1.0), (1.0, 5.0)]);
}

#[test]
fn a_take_before_time_zero_keeps_its_start() {
    let curve = format_curve(LINEAR_INTERPOLATION, &[(-1.0, 0.0), (1.0, 10.0)]);
    // The second interval is empty, so the key range applies.
    for interval in [[-1.0, 1.0], [0.0, 0.0]] {
        let model = create_animated_document(interval, "Lcl Translation", &curve).load();
        assert_z_positions(&model, &[(0.0, 0.0), (1.0, 5.0), (2.0, 10.0)]);
    }
}

#[test]
fn scale_compensation_is_exact_in_a_take_with_a_nonzero_start_time() {
    let mut document = Document::new();
    let parent =
        document.add_node(ROOT_ID, "upper", &format_vector_property("Lcl Scaling", [1.0; 3]));
    let properties = format_property("InheritType", "enum", "", 2)
        + &format_vector_property("Lcl Translation", [1.0, 0.0, 0.0]);
    let child = document.add_node(parent, "lower", &properties);
    document.add_triangle(child, "");
    let (_, layer) = document.add_take([1.0, 2.0]);
    let curve = format_curve(LINEAR_INTERPOLATION, &[(1.0, 1.0), (2.0, 3.0)]);
    document.animate_property(layer, parent, "Lcl Scaling", &[&curve, &curve, &curve]);
    let model = document.load();
    // The child moves with the parent's scale, and keeps its own size.
    for (time, scale) in [(0.0, 1.0), (0.5, 2.0), (1.0, 3.0)] {
        assert_near(compute_corner_position(&model, Some(time), 1), [scale + 1.0, 0.0, 0.0]);
    }
}

#[test]
fn layers_are_blended_unless_muted() {
    let solo_property = format_property("Solo", "bool", "", 1);
    let mute_property = format_property("Mute", "bool", "", 1);
    for (flag_properties, expected_z) in
        [(["", ""], 7.0), ([&mute_property, ""], 5.0), ([&solo_property, ""], 3.0)]
    {
        let mut document = Document::new();
        let node = document.add_node(ROOT_ID, "blade", "");
        document.add_triangle(node, "");
        let (stack, base_layer) = document.add_take([0.0, 1.0]);
        let [second_layer, third_layer] = flag_properties.map(|flag_property| {
            let properties = format_number_property("Weight", 50.0) + flag_property;
            document.add_child(stack, ["AnimationLayer", "", ""], &properties, "")
        });
        for (layer, z) in [(base_layer, 1.0), (second_layer, 4.0), (third_layer, 8.0)] {
            let curve = format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1.0, z)]);
            document.animate_property(layer, node, "Lcl Translation", &["", "", &curve]);
        }
        let model = document.load();
        assert_z_positions(&model, &[(1.0, expected_z)]);
        let is_reported = list_warnings(&model) == ["muted animation layers were omitted"];
        assert_eq!(is_reported, expected_z != 7.0);
    }
}

#[test]
fn a_connected_property_has_the_value_of_its_source() {
    let mut document = Document::new();
    let translation_property = format_vector_property("Lcl Translation", [0.0; 3]);
    let [source_node, target_node] =
        ["driver", "follower"].map(|name| document.add_node(ROOT_ID, name, &translation_property));
    document.add_triangle(target_node, "");
    document.connect_properties((source_node, "Lcl Translation"), (target_node, "Lcl Translation"));
    let (_, layer) = document.add_take([0.0, 1.0]);
    let curve = format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1.0, 4.0)]);
    document.animate_property(layer, source_node, "Lcl Translation", &["", "", &curve]);
    assert_z_positions(&document.load(), &[(0.5, 2.0)]);
}

#[test]
fn a_take_with_too_many_samples_is_rejected() {
    let long_rotation_curve = format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1e8, 360.0)]);
    let short_cycle_curve = format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1e-9, 1.0)])
        + &format_extrapolation("Post", 'R', -1);
    for curve in [long_rotation_curve, short_cycle_curve] {
        let document = create_animated_document([0.0, 1e8], "Lcl Rotation", &curve);
        let error = document.load_bytes(&Loader::new(), document.to_text().as_bytes()).unwrap_err();
        assert_eq!(error.kind, ErrorKind::TooLarge);
    }
}

#[test]
fn a_curve_of_the_next_node_is_not_applied_to_a_node() {
    let mut document = Document::new();
    let [door_node, lift_node] = ["door", "lift"].map(|name| document.add_node(ROOT_ID, name, ""));
    document.add_triangle(door_node, "");
    let [first_layer, second_layer] = [(); 2].map(|()| document.add_take([0.0, 1.0]).1);
    let curve = format_curve(LINEAR_INTERPOLATION, &[(0.0, 0.0), (1.0, 4.0)]);
    document.animate_property(first_layer, door_node, "Lcl Rotation", &["", "", &curve]);
    document.animate_property(first_layer, lift_node, "Lcl Translation", &["", "", &curve]);
    document.animate_property(second_layer, door_node, "Lcl Translation", &["", "", &curve]);
    assert_z_positions(&document.load(), &[(1.0, 0.0)]);
}
