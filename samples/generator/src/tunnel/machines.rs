//! The machinery and supplies in the tunnel.

use glam::{IVec2, Vec3, vec3};

use super::infrastructure::{
    BLUE_ENAMEL, HALF_GAUGE, LAMP_GLASS, RAIL_TOP_Y, RED, TRACK_Z, WATER_MAIN_YZ,
};
use super::{CONCRETE, HALF_LENGTH, HAZARD, IRON, STEEL, TIMBER};
use crate::noise::hash_cell;
use crate::part::{MaterialSpec, Part};
use crate::shape::{Shape, sample_range};

const DUCT: MaterialSpec = MaterialSpec::new("duct-yellow", 0xf2b72b);
const GREEN: MaterialSpec = MaterialSpec::new("machine-green", 0x2f9c78).glossy();
const CART_BODY: MaterialSpec = MaterialSpec::new("cart-teal", 0x2c7f8c).flat_shaded();
const ORE: MaterialSpec = MaterialSpec::new("ore", 0xd9a441).glossy().flat_shaded();

/// The centre of the joint between the duct and the fan.
const FAN_POSITION: Vec3 = vec3(3.9, 2.92, -0.55);

/// Rotates the Y axis of `shape` onto X, and moves its origin to `position`.
fn align_with_x(shape: Shape, position: Vec3) -> Shape {
    shape.rotated(Vec3::Z, -90.0).translated(position.x, position.y, position.z)
}

/// A fabric tube that bulges between its support rings.
pub fn create_duct() -> Part {
    let ring_positions = sample_range(-HALF_LENGTH - FAN_POSITION.x, 0.0, 24).enumerate();
    let profile: Vec<_> =
        ring_positions.map(|(index, x)| (if index % 2 == 0 { 0.3 } else { 0.335 }, x)).collect();
    let mut part = Part::default();
    part.add(DUCT, align_with_x(Shape::lathe(10, &profile), FAN_POSITION));
    for x in sample_range(0.3 - HALF_LENGTH, HALF_LENGTH - 0.3, 6).filter(|&x| x < FAN_POSITION.x) {
        part.add(
            IRON,
            align_with_x(Shape::lathe(10, &[(0.35, -0.04), (0.35, 0.04)]), FAN_POSITION.with_x(x)),
        );
        part.add(
            IRON,
            Shape::cuboid(vec3(0.04, 0.3, 0.04)).translated(
                x,
                FAN_POSITION.y + 0.48,
                FAN_POSITION.z,
            ),
        );
    }
    part
}

pub fn create_fan() -> Part {
    let casing_profile =
        [(0.3, 0.0), (0.43, 0.25), (0.43, 1.1), (0.53, 1.3), (0.49, 1.32), (0.39, 1.1)];
    let mut part = Part::default();
    part.add(
        GREEN,
        align_with_x(
            Shape::lathe_ring(
                14,
                &[&casing_profile[..], &[(0.39, 0.8), casing_profile[0]]].concat(),
            ),
            FAN_POSITION,
        ),
    );
    part.add(IRON, align_with_x(Shape::lathe(14, &[(0.46, 0.62), (0.46, 0.82)]), FAN_POSITION));
    part.add(
        IRON,
        Shape::cuboid(vec3(0.12, 0.22, 0.12)).translated(
            FAN_POSITION.x + 0.7,
            FAN_POSITION.y + 0.53,
            FAN_POSITION.z,
        ),
    );
    part.add(
        RED,
        align_with_x(
            Shape::lathe(8, &[(0.12, 0.8), (0.12, 1.2), (0.07, 1.3), (0.0, 1.33)]),
            FAN_POSITION,
        ),
    );
    for degrees in sample_range(0.0, 300.0, 5) {
        let blade = Shape::cuboid(vec3(0.28, 0.015, 0.17))
            .rotated(Vec3::X, 30.0)
            .translated(0.24, 1.12, 0.0);
        part.add(STEEL, align_with_x(blade.rotated(Vec3::Y, degrees), FAN_POSITION));
    }
    part
}

/// A motor and a centrifugal pump on a plinth, connected to the water main.
pub fn create_pump() -> Part {
    let shaft_center = vec3(5.75, 0.55, -1.65);
    let mut part = Part::default();
    part.add(
        CONCRETE,
        Shape::cuboid(vec3(1.6, 0.16, 0.8)).translated(shaft_center.x, 0.08, shaft_center.z),
    );
    part.add(
        IRON,
        Shape::cuboid(vec3(1.2, 0.2, 0.36)).translated(shaft_center.x, 0.26, shaft_center.z),
    );
    let motor_profile = [(0.15, -0.7), (0.24, -0.62), (0.24, -0.05), (0.15, 0.02)];
    part.add(GREEN, align_with_x(Shape::lathe(12, &motor_profile), shaft_center));
    for degrees in sample_range(0.0, 150.0, 5) {
        let fins = Shape::cuboid(vec3(0.55, 0.46, 0.025)).translated(0.0, -0.33, 0.0);
        part.add(GREEN, align_with_x(fins.rotated(Vec3::Y, degrees), shaft_center));
    }
    part.add(STEEL, align_with_x(Shape::lathe(8, &[(0.08, 0.0), (0.08, 0.25)]), shaft_center));
    let volute_profile = [(0.2, 0.22), (0.32, 0.29), (0.32, 0.47), (0.2, 0.54)];
    part.add(BLUE_ENAMEL, align_with_x(Shape::lathe(12, &volute_profile), shaft_center));
    let intake_path = [(0.5, 0.0), (0.8, 0.0), (0.93, -0.13), (0.93, -0.56)];
    part.add(
        BLUE_ENAMEL,
        Shape::uniform_tube(8, 0.1, intake_path.map(|(x, y)| shaft_center + vec3(x, y, 0.0))),
    );
    let (main_y, main_z) = WATER_MAIN_YZ;
    let riser_path = [
        (shaft_center.y, shaft_center.z),
        (main_y - 0.14, shaft_center.z),
        (main_y, shaft_center.z - 0.14),
        (main_y, main_z),
    ];
    part.add(
        BLUE_ENAMEL,
        Shape::uniform_tube(8, 0.08, riser_path.map(|(y, z)| vec3(shaft_center.x + 0.38, y, z))),
    );
    part
}

/// A four-wheeled mine cart, filled with ore.
pub fn create_cart() -> Part {
    let position_on_track = |shape: Shape| shape.translated(1.5, RAIL_TOP_Y, TRACK_Z);
    let corner_signs = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
    let create_ring = |(x, y, z): (f32, f32, f32)| {
        corner_signs.map(|(x_sign, z_sign)| vec3(x_sign * x, y, z_sign * z)).to_vec()
    };
    let mut part = Part::default();
    part.add(
        CART_BODY,
        position_on_track(Shape::loft([(0.6, 0.36, 0.36), (0.78, 0.98, 0.5)].map(create_ring))),
    );
    let rim_sections =
        [(0.83, 0.94, 0.55), (0.83, 1.03, 0.55), (0.74, 1.03, 0.46), (0.74, 0.99, 0.46)];
    part.add(IRON, position_on_track(Shape::loft(rim_sections.map(create_ring))));
    part.add(
        IRON,
        position_on_track(Shape::cuboid(vec3(1.5, 0.12, 0.56)).translated(0.0, 0.3, 0.0)),
    );
    for (x_sign, z_sign) in corner_signs {
        let wheel_profile =
            [(0.23, -0.06), (0.23, -0.04), (0.19, -0.04), (0.19, 0.05), (0.05, 0.08)];
        let wheel = Shape::lathe(10, &wheel_profile).rotated(Vec3::X, 90.0 * z_sign);
        part.add(
            STEEL,
            position_on_track(wheel.translated(0.42 * x_sign, 0.19, HALF_GAUGE * z_sign)),
        );
    }
    for ore_index in 0..15 {
        let get_random_fraction = |seed| hash_cell(IVec2::new(ore_index, 0), seed);
        let (x, z) = ((ore_index / 3 - 2) as f32 * 0.27, (ore_index % 3 - 1) as f32 * 0.26);
        let stone =
            Shape::ellipsoid(6, vec3(0.2, 0.15, 0.17) * (0.85 + 0.35 * get_random_fraction(1)));
        let stone = stone
            .rotated(Vec3::X, 180.0 * get_random_fraction(2))
            .rotated(Vec3::Y, 180.0 * get_random_fraction(3));
        part.add(ORE, position_on_track(stone.translated(x, 1.18 - 0.4 * x * x - 1.2 * z * z, z)));
    }
    part
}

pub fn create_switchboard() -> Part {
    let position_at_wall = |shape: Shape| shape.translated(-1.15, 0.0, -2.1);
    let mut part = Part::default();
    part.add(
        STEEL,
        position_at_wall(Shape::cuboid(vec3(0.9, 0.95, 0.4)).translated(0.0, 0.62, 0.0)),
    );
    part.add(
        HAZARD,
        position_at_wall(Shape::cuboid(vec3(0.94, 0.16, 0.44)).translated(0.0, 0.08, 0.0)),
    );
    part.add(
        IRON,
        position_at_wall(Shape::cuboid(vec3(0.7, 0.3, 0.03)).translated(0.0, 0.84, 0.2)),
    );
    for (x, material) in [(-0.2, GREEN), (0.0, LAMP_GLASS), (0.2, RED)] {
        part.add(
            material,
            position_at_wall(Shape::ellipsoid(6, Vec3::splat(0.055)).translated(x, 0.84, 0.22)),
        );
    }
    part
}

/// Crates and drums, stacked against the wall.
pub fn create_supplies() -> Part {
    let mut part = Part::default();
    for (edge_length, x, y, degrees) in
        [(0.7, 3.0, 0.0, 6.0), (0.55, 3.75, 0.0, -14.0), (0.42, 3.0, 0.7, 28.0)]
    {
        let crate_shape = Shape::cuboid(Vec3::splat(edge_length)).rotated(Vec3::Y, degrees);
        part.add(TIMBER, crate_shape.translated(x, y + edge_length / 2.0, -1.65));
    }
    let create_ridge_profile = |y: f32| [(0.27, y - 0.03), (0.29, y), (0.27, y + 0.03)];
    let drum_profile = [
        &[(0.27, 0.0)],
        &create_ridge_profile(0.28)[..],
        &create_ridge_profile(0.58),
        &[(0.27, 0.86)],
    ]
    .concat();
    for (x, z) in [(-3.0, -1.85), (-3.55, -1.6)] {
        part.add(RED, Shape::lathe(10, &drum_profile).translated(x, 0.0, z));
    }
    part
}
