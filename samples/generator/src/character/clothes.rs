//! The body mesh, and the garments below the neck.
//!
//! Any combination of variants is free of intersections, because each slot has its own range of
//! offsets from the skin. From the inside out: socks, trousers, boots; trousers, coats; and
//! wristbands, sleeves, gloves.

use glam::{Vec3, vec3};

use super::limb::{ARM, LEG, TORSO};
use super::{CHARCOAL, SKIN, WHITE, head};
use crate::part::{MaterialSpec, Part};
use crate::shape::{Shape, sample_circle, sample_range};

const ORANGE: MaterialSpec = MaterialSpec::new("hi-vis", 0xff7a1a);
const NAVY: MaterialSpec = MaterialSpec::new("navy", 0x2c4470);
const SILVER: MaterialSpec = MaterialSpec::new("reflective", 0xdde4ea).glossy();
const TEAL: MaterialSpec = MaterialSpec::new("teal", 0x1fa8a0);
const DEEP_TEAL: MaterialSpec = MaterialSpec::new("deep-teal", 0x157f80);
const SAND: MaterialSpec = MaterialSpec::new("sand", 0xd2b47c);
const KHAKI: MaterialSpec = MaterialSpec::new("khaki", 0xb0915c);
const LEATHER: MaterialSpec = MaterialSpec::new("leather", 0x8a5230);
const YELLOW: MaterialSpec = MaterialSpec::new("glove", 0xf3c53d);
const RED: MaterialSpec = MaterialSpec::new("red", 0xe0403c);

/// The full body. Its head and hands are small enough to fit inside the `head` and `hand` parts.
pub fn create_body() -> Part {
    let mut part = Part::default();
    TORSO.add_uniform_layer(&mut part, SKIN, [0.725, 1.38], 0.0);
    ARM.add_uniform_layer(&mut part, SKIN, [-0.46, 0.0], 0.0);
    LEG.add_uniform_layer(&mut part, SKIN, [0.06, 0.8], 0.0);
    ARM.add_shape(
        &mut part,
        SKIN,
        Shape::ellipsoid(6, vec3(0.016, 0.035, 0.03)).translated(0.0, -0.485, 0.0),
    );
    LEG.add_shape(&mut part, SKIN, create_shoe(&[(0.02, 0.72), (0.055, 0.68), (0.075, 0.45)]));
    head::add_shape(&mut part, SKIN, Shape::ellipsoid(10, Vec3::splat(0.125)));
    part
}

pub fn create_work_jacket() -> Part {
    const SKIN_OFFSET: f32 = 0.028;
    let mut part = Part::default();
    TORSO.add_layer(
        &mut part,
        ORANGE,
        &[(0.9, 0.032), (1.0, SKIN_OFFSET), (1.24, SKIN_OFFSET), (1.295, 0.022)],
    );
    TORSO.add_layer(&mut part, NAVY, &[(0.855, 0.029), (0.865, 0.036), (0.92, 0.036)]);
    TORSO.add_layer(&mut part, NAVY, &[(1.28, 0.004), (1.295, 0.032), (1.33, 0.038), (1.33, 0.02)]);
    TORSO.add_uniform_layer(&mut part, SILVER, [0.975, 1.015], SKIN_OFFSET + 0.004);
    TORSO.add_patch(&mut part, CHARCOAL, [0.857, 1.29], [-1.6, 1.6], SKIN_OFFSET + 0.01);
    for center_angle in [-36.0, 36.0, 144.0, 216.0] {
        TORSO.add_patch(
            &mut part,
            SILVER,
            [1.015, 1.262],
            [center_angle - 7.0, center_angle + 7.0],
            SKIN_OFFSET + 0.004,
        );
    }
    for angle_range in [[-24.0, -6.0], [6.0, 24.0]] {
        TORSO.add_patch(&mut part, ORANGE, [1.07, 1.14], angle_range, SKIN_OFFSET + 0.009);
        TORSO.add_patch(&mut part, NAVY, [1.135, 1.162], angle_range, SKIN_OFFSET + 0.012);
    }
    ARM.add_uniform_layer(&mut part, ORANGE, [-0.29, 0.0], 0.018);
    ARM.add_layer(&mut part, NAVY, &[(-0.41, 0.014), (-0.39, 0.018), (-0.29, 0.018)]);
    ARM.add_uniform_layer(&mut part, SILVER, [-0.15, -0.112], 0.021);
    part
}

/// A hoodie with short sleeves, a pouch and drawstrings.
pub fn create_hoodie() -> Part {
    const SKIN_OFFSET: f32 = 0.032;
    let mut part = Part::default();
    let offset_profile =
        [(0.89, 0.028), (0.92, 0.04), (1.1, SKIN_OFFSET), (1.24, 0.028), (1.295, 0.02)];
    TORSO.add_layer(&mut part, TEAL, &offset_profile);
    TORSO.add_uniform_layer(&mut part, DEEP_TEAL, [0.855, 0.895], 0.025);
    TORSO.add_patch(&mut part, DEEP_TEAL, [0.925, 1.02], [-33.0, 33.0], 0.046);
    let collar_path = sample_range(-165.0, 165.0, 11).map(|degrees| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        (vec3(0.095 * sin, 1.287 - 0.02 * cos, 0.095 * cos - 0.005), 0.031 - 0.01 * cos)
    });
    TORSO.add_shape(&mut part, DEEP_TEAL, Shape::tube(6, &collar_path.collect::<Vec<_>>()));
    TORSO.add_shape(
        &mut part,
        DEEP_TEAL,
        Shape::ellipsoid(10, vec3(0.135, 0.085, 0.05)).translated(0.0, 1.225, -0.118),
    );
    for (degrees, end_y) in [(-9.0, 1.1), (9.0, 1.125)] {
        let drawstring_path = [1.26, 1.24, 1.18, end_y]
            .map(|y| TORSO.get_surface_point(y, degrees, SKIN_OFFSET + 0.005));
        TORSO.add_shape(&mut part, WHITE, Shape::uniform_tube(6, 0.006, drawstring_path));
    }
    ARM.add_layer(&mut part, TEAL, &[(-0.14, 0.024), (0.0, 0.02)]);
    ARM.add_uniform_layer(&mut part, WHITE, [-0.168, -0.138], 0.02);
    part
}

/// The hip section of trousers or shorts, with a belt.
fn create_hip_section(material: MaterialSpec) -> Part {
    let mut part = Part::default();
    TORSO.add_layer(
        &mut part,
        material,
        &[(0.708, -0.01), (0.725, 0.016), (0.77, 0.018), (0.95, 0.012)],
    );
    TORSO.add_uniform_layer(&mut part, LEATHER, [0.91, 0.94], 0.017);
    part
}

pub fn create_work_trousers() -> Part {
    let mut part = create_hip_section(NAVY);
    LEG.add_layer(
        &mut part,
        NAVY,
        &[(0.15, 0.014), (0.26, 0.014), (0.32, 0.018), (0.72, 0.016), (0.8, 0.013)],
    );
    LEG.add_uniform_layer(&mut part, SILVER, [0.32, 0.35], 0.021);
    LEG.add_patch(&mut part, CHARCOAL, [0.395, 0.51], [-42.0, 42.0], 0.026);
    LEG.add_patch(&mut part, NAVY, [0.56, 0.65], [58.0, 122.0], 0.027);
    LEG.add_patch(&mut part, ORANGE, [0.645, 0.672], [56.0, 124.0], 0.03);
    part
}

pub fn create_shorts() -> Part {
    let mut part = create_hip_section(SAND);
    LEG.add_layer(&mut part, SAND, &[(0.55, 0.024), (0.72, 0.017), (0.8, 0.013)]);
    LEG.add_uniform_layer(&mut part, KHAKI, [0.525, 0.565], 0.029);
    LEG.add_patch(&mut part, KHAKI, [0.6, 0.7], [58.0, 122.0], 0.029);
    part
}

/// Lofts foot outlines, one per (height, scale) pair in `layers`. Smaller outlines are centred nearer
/// the ankle.
fn create_shoe(layers: &[(f32, f32)]) -> Shape {
    Shape::loft(layers.iter().map(|&(y, scale)| {
        let outline = sample_circle(14).map(|(sin, cos)| {
            let apply_exponent = |t: f32| t.abs().powf(0.75).copysign(t);
            let sole_length = if cos > 0.0 { 0.175 * scale * scale } else { 0.078 * scale.sqrt() };
            let center_z = 0.04 * scale * scale;
            let z = center_z + apply_exponent(cos) * (sole_length - center_z * cos.signum());
            vec3((0.066 + 0.007 * cos) * scale.sqrt() * apply_exponent(sin), y, z)
        });
        outline.collect()
    }))
}

pub fn create_boots() -> Part {
    let mut part = Part::default();
    LEG.add_shape(&mut part, CHARCOAL, create_shoe(&[(0.0, 1.02), (0.032, 1.04)]));
    let upper_layers = [(0.03, 1.0), (0.07, 0.99), (0.098, 0.9), (0.112, 0.72), (0.12, 0.6)];
    LEG.add_shape(&mut part, LEATHER, create_shoe(&upper_layers));
    LEG.add_uniform_layer(&mut part, LEATHER, [0.08, 0.225], 0.023);
    LEG.add_layer(&mut part, CHARCOAL, &[(0.215, 0.027), (0.24, 0.028), (0.252, 0.02)]);
    for y in [0.13, 0.158, 0.186] {
        LEG.add_patch(&mut part, YELLOW, [y, y + 0.01], [-22.0, 22.0], 0.028);
    }
    part
}

/// Trainers with striped socks.
pub fn create_trainers() -> Part {
    let mut part = Part::default();
    LEG.add_shape(&mut part, WHITE, create_shoe(&[(0.0, 0.96), (0.012, 0.99), (0.036, 0.98)]));
    let upper_layers = [(0.034, 0.95), (0.062, 0.92), (0.088, 0.8), (0.112, 0.6), (0.118, 0.52)];
    LEG.add_shape(&mut part, RED, create_shoe(&upper_layers));
    LEG.add_shape(
        &mut part,
        WHITE,
        Shape::ellipsoid(8, vec3(0.052, 0.04, 0.046)).translated(0.0, 0.04, 0.122),
    );
    for (y, z) in [(0.094, 0.1), (0.104, 0.082), (0.113, 0.063)] {
        let lace_path = [
            vec3(-0.026, y - 0.004, z - 0.004),
            vec3(0.0, y, z),
            vec3(0.026, y - 0.004, z - 0.004),
        ];
        LEG.add_shape(&mut part, WHITE, Shape::uniform_tube(4, 0.006, lace_path));
    }
    LEG.add_uniform_layer(&mut part, WHITE, [0.1, 0.27], 0.005);
    LEG.add_uniform_layer(&mut part, RED, [0.232, 0.25], 0.007);
    part
}

/// A palm, four curled fingers and a thumb, enlarged by `padding`.
fn create_hand(material: MaterialSpec, padding: f32) -> Part {
    let mut part = Part::default();
    let palm =
        Shape::ellipsoid(10, vec3(0.027, 0.056, 0.047) + padding).translated(0.0, -0.488, 0.0);
    ARM.add_shape(&mut part, material, palm);
    let mut add_finger = |radius: f32, [root, knuckle, tip]: [Vec3; 3]| {
        let radius = radius + padding / 2.0;
        let cap_center = tip + (tip - knuckle).normalize() * radius * 0.8;
        let finger_path = [
            (root, radius * 1.1),
            (knuckle, radius),
            (tip, radius * 0.9),
            (cap_center, radius * 0.4),
        ];
        ARM.add_shape(&mut part, material, Shape::tube(6, &finger_path));
    };
    for (z, finger_length) in [(0.029, 0.082), (0.01, 0.09), (-0.01, 0.084), (-0.028, 0.068)] {
        let get_joint_position = |x: f32, fraction: f32| {
            vec3(x, -0.5 - finger_length * fraction, z * (1.0 + 0.3 * fraction))
        };
        add_finger(
            0.0125,
            [
                get_joint_position(0.002, 0.0),
                get_joint_position(-0.001, 0.6),
                get_joint_position(-0.014, 1.0),
            ],
        );
    }
    add_finger(
        0.015,
        [vec3(-0.006, -0.47, 0.025), vec3(-0.014, -0.495, 0.06), vec3(-0.02, -0.522, 0.071)],
    );
    part
}

pub fn create_gloves() -> Part {
    let mut part = create_hand(YELLOW, 0.005);
    ARM.add_layer(
        &mut part,
        YELLOW,
        &[(-0.47, 0.006), (-0.435, 0.012), (-0.41, 0.025), (-0.38, 0.029)],
    );
    ARM.add_uniform_layer(&mut part, LEATHER, [-0.385, -0.368], 0.031);
    part
}

/// Bare hands with wristbands.
pub fn create_bare_hands() -> Part {
    let mut part = create_hand(SKIN, 0.0);
    ARM.add_layer(
        &mut part,
        RED,
        &[(-0.442, 0.004), (-0.435, 0.009), (-0.41, 0.009), (-0.403, 0.004)],
    );
    part
}
