//! The objects that span the tunnel's length: support ribs, track, pipes and lamps.

use glam::{Vec3, vec3};

use super::rock::{HALF_WIDTH, PROFILE_STEP_COUNT, get_profile_point};
use super::{CONCRETE, HALF_LENGTH, HAZARD, IRON, STEEL, TIMBER};
use crate::part::{MaterialSpec, Part};
use crate::shape::{Shape, sample_range};

pub const RIB_COUNT: usize = 7;
pub const LAMP_COUNT: usize = RIB_COUNT - 1;
/// The Z coordinate of the track's centre line.
pub const TRACK_Z: f32 = -0.35;
pub const RAIL_TOP_Y: f32 = 0.2;
pub const HALF_GAUGE: f32 = 0.38;
/// The Y and Z coordinates of the water main.
pub const WATER_MAIN_YZ: (f32, f32) = (1.35, 0.33 - HALF_WIDTH);

pub const BLUE_ENAMEL: MaterialSpec = MaterialSpec::new("water-blue", 0x2a7fd0).glossy();
pub const RED: MaterialSpec = MaterialSpec::new("signal-red", 0xd8342c).glossy();
pub const LAMP_GLASS: MaterialSpec = MaterialSpec::new("lamp-glass", 0xffeeb0).emissive();
const WHITE_ENAMEL: MaterialSpec = MaterialSpec::new("air-white", 0xdfe5e8).glossy();
const RED_OXIDE: MaterialSpec = MaterialSpec::new("rib-oxide", 0xc2502e).flat_shaded();

/// Returns the X coordinate at a rib `index`, which may be fractional.
fn get_rib_x(index: f32) -> f32 {
    (index / (RIB_COUNT - 1) as f32 * 2.0 - 1.0) * (HALF_LENGTH - 0.3)
}

/// A steel arch on two concrete footings.
pub fn create_rib(rib_index: usize) -> Part {
    let x = get_rib_x(rib_index as f32);
    let cross_section = [(-0.07, -0.13), (0.07, -0.13), (0.07, 0.03), (-0.07, 0.03)];
    // The walls are straight, and need no ring between their ends.
    let profile_steps = (0..=PROFILE_STEP_COUNT)
        .filter(|&step| !matches!(step.min(PROFILE_STEP_COUNT - step), 1 | 2));
    let rings = profile_steps.map(|step| {
        cross_section.map(|(dx, offset)| get_profile_point(x + dx, step, offset)).to_vec()
    });
    let mut part = Part::default();
    part.add(RED_OXIDE, Shape::loft(rings));
    for z in [0.05 - HALF_WIDTH, HALF_WIDTH - 0.05] {
        part.add(CONCRETE, Shape::cuboid(vec3(0.34, 0.26, 0.36)).translated(x, 0.13, z));
    }
    part
}

/// A bulb with a lampshade on a wall bracket, between two ribs.
pub fn create_lamp(lamp_index: usize) -> Part {
    let Vec3 { x, y, z } = get_profile_point(get_rib_x(lamp_index as f32 + 0.5), 4, -0.42);
    let mut part = Part::default();
    let bracket_path = [vec3(0.0, 0.25, -0.6), vec3(0.0, 0.25, -0.06), vec3(0.0, 0.1, 0.0)];
    part.add(IRON, Shape::uniform_tube(4, 0.025, bracket_path).translated(x, y, z));
    part.add(IRON, Shape::lathe(8, &[(0.16, 0.03), (0.05, 0.14)]).translated(x, y, z));
    part.add(LAMP_GLASS, Shape::ellipsoid(8, vec3(0.11, 0.14, 0.11)).translated(x, y - 0.03, z));
    part
}

pub fn create_rails() -> Part {
    let mut part = Part::default();
    for x in sample_range(0.3 - HALF_LENGTH, HALF_LENGTH - 0.3, 20) {
        part.add(TIMBER, Shape::cuboid(vec3(0.22, 0.09, 1.3)).translated(x, 0.045, TRACK_Z));
    }
    for z in [TRACK_Z - HALF_GAUGE, TRACK_Z + HALF_GAUGE] {
        part.add(IRON, Shape::cuboid(vec3(2.0 * HALF_LENGTH, 0.02, 0.12)).translated(0.0, 0.1, z));
        part.add(
            IRON,
            Shape::cuboid(vec3(2.0 * HALF_LENGTH, 0.05, 0.03)).translated(0.0, 0.135, z),
        );
        part.add(
            STEEL,
            Shape::cuboid(vec3(2.0 * HALF_LENGTH, 0.04, 0.07)).translated(
                0.0,
                RAIL_TOP_Y - 0.02,
                z,
            ),
        );
    }
    part
}

/// A raised path beside the track, with a striped kerb.
pub fn create_walkway() -> Part {
    let mut part = Part::default();
    part.add(
        CONCRETE,
        Shape::cuboid(vec3(2.0 * HALF_LENGTH, 0.1, 1.3)).translated(0.0, 0.05, 1.45),
    );
    part.add(
        HAZARD,
        Shape::cuboid(vec3(2.0 * HALF_LENGTH, 0.12, 0.16)).translated(0.0, 0.06, 0.72),
    );
    part
}

pub fn create_water_pipe() -> Part {
    let (y, z) = WATER_MAIN_YZ;
    let mut part = create_flanged_pipe(BLUE_ENAMEL, 0.11, y, z);
    let position_on_valve =
        |shape: Shape| shape.rotated(Vec3::X, 90.0).translated(get_rib_x(3.5), y, z);
    part.add(
        BLUE_ENAMEL,
        position_on_valve(Shape::lathe(8, &[(0.15, -0.1), (0.15, 0.1), (0.03, 0.2), (0.03, 0.3)])),
    );
    let wheel_profile = [(0.15, 0.27), (0.2, 0.27), (0.2, 0.32), (0.15, 0.32), (0.15, 0.27)];
    part.add(RED, position_on_valve(Shape::lathe_ring(12, &wheel_profile)));
    for spoke_size in [vec3(0.32, 0.03, 0.04), vec3(0.04, 0.03, 0.32)] {
        part.add(RED, position_on_valve(Shape::cuboid(spoke_size).translated(0.0, 0.3, 0.0)));
    }
    part
}

pub fn create_air_pipe() -> Part {
    create_flanged_pipe(WHITE_ENAMEL, 0.06, WATER_MAIN_YZ.0 + 0.33, WATER_MAIN_YZ.1 - 0.06)
}

/// A pipe along the back wall, with a clamp at each rib.
fn create_flanged_pipe(material: MaterialSpec, radius: f32, y: f32, z: f32) -> Part {
    let mut part = Part::default();
    part.add(
        material,
        Shape::uniform_tube(10, radius, [vec3(-HALF_LENGTH, y, z), vec3(HALF_LENGTH, y, z)]),
    );
    for x in (0..RIB_COUNT).map(|rib_index| get_rib_x(rib_index as f32)) {
        part.add(
            IRON,
            Shape::uniform_tube(8, radius + 0.04, [vec3(x - 0.05, y, z), vec3(x + 0.05, y, z)]),
        );
        part.add(IRON, Shape::cuboid(vec3(0.06, 0.06, 0.24)).translated(x, y, z - 0.12));
    }
    part
}

/// A cable that sags between consecutive ribs.
pub fn create_cable() -> Part {
    let path = sample_range(0.0, (RIB_COUNT - 1) as f32, 5 * (RIB_COUNT - 1)).map(|rib_index| {
        let sag = 0.7 * rib_index.fract() * (1.0 - rib_index.fract());
        get_profile_point(get_rib_x(rib_index), 5, -0.16) - Vec3::Y * sag
    });
    let mut part = Part::default();
    part.add(IRON, Shape::uniform_tube(4, 0.028, path));
    part
}
