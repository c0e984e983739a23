//! Hair, and the hard hat that fits over it. Coordinates are relative to the centre of the skull.

use glam::{Vec3, vec3};

use super::head::{SKULL_CENTER, add_mirrored_pair, add_shape, get_surface_point};
use super::{CHARCOAL, WHITE};
use crate::part::{MaterialSpec, Part};
use crate::shape::{Shape, interpolate_keys, sample_circle, sample_range};

const BROWN: MaterialSpec = MaterialSpec::new("brown-hair", 0x5b3a26);
const GINGER: MaterialSpec = MaterialSpec::new("ginger-hair", 0xc8502a);
const RIBBON: MaterialSpec = MaterialSpec::new("ribbon", 0xffd84a);
const HAT_SHELL: MaterialSpec = MaterialSpec::new("hard-hat", 0xffc61a).glossy();
const LENS: MaterialSpec = MaterialSpec::new("cap-lamp", 0xfff4cc).emissive();

/// The distance from the scalp to the hat's inner surface. Hair under the hat needs a smaller offset.
const HAT_INNER_OFFSET: f32 = 0.042;

/// Returns the azimuths of the points in each ring of a hair cap or of the hat.
fn list_azimuths() -> impl Iterator<Item = f32> {
    sample_range(-180.0, 180.0, 24).skip(1)
}

/// A shell from the crown down to `hairline`, which has (azimuth, elevation) pairs in degrees.
fn create_hair_cap(hairline: &[(f32, f32)], offset: f32) -> Shape {
    let ring_parameters = sample_range(0.0, 0.93, 6).map(|fraction| (fraction, offset));
    let ring_parameters = ring_parameters.chain([(0.99, offset * 0.65), (1.0, -0.01)]);
    let mut shape = Shape::loft(ring_parameters.map(|(fraction, offset)| {
        let get_ring_point = |azimuth: f32| {
            let edge_elevation = interpolate_keys(hairline.iter().copied(), azimuth.abs());
            get_surface_point(azimuth, 90.0 + (edge_elevation - 90.0) * fraction, offset)
        };
        list_azimuths().map(get_ring_point).collect()
    }));
    // The end cap at the hairline is not planar, and the skull covers the opening.
    shape.faces.remove(1);
    shape
}

/// A tapered strand along the scalp from `root` to `tip`, which are (azimuth, elevation) pairs.
fn create_strand(root: (f32, f32), tip: (f32, f32), half_width: f32) -> Shape {
    let sections = [
        (0.0, 0.5, 0.016),
        (0.3, 0.95, 0.023),
        (0.6, 1.0, 0.023),
        (0.85, 0.6, 0.018),
        (1.0, 0.05, 0.012),
    ];
    // The azimuth is quadratic in `t`, which curves the strand.
    let get_centerline_point = |t: f32, offset| {
        get_surface_point(root.0 + (tip.0 - root.0) * t * t, root.1 + (tip.1 - root.1) * t, offset)
    };
    Shape::loft(sections.map(|(t, section_scale, offset)| {
        let center = get_centerline_point(t, offset);
        let normal = center.normalize();
        let binormal = (get_centerline_point(t + 0.01, offset) - center).cross(normal).normalize();
        let unit_circle = sample_circle(8);
        unit_circle
            .map(|(sin, cos)| {
                center + (binormal * half_width * sin + normal * 0.014 * cos) * section_scale
            })
            .collect()
    }))
}

/// Short hair with sideburns and a swept fringe.
pub fn create_short_hair() -> Part {
    let hairline = [
        (30.0, 36.0),
        (45.0, 30.0),
        (60.0, 12.0),
        (75.0, -16.0),
        (90.0, 8.0),
        (105.0, 0.0),
        (135.0, -32.0),
        (180.0, -42.0),
    ];
    let mut part = Part::default();
    add_shape(&mut part, BROWN, create_hair_cap(&hairline, 0.02));
    for (root, tip) in [
        ((-42.0, 62.0), (-20.0, 24.0)),
        ((-18.0, 70.0), (8.0, 22.0)),
        ((12.0, 72.0), (34.0, 23.0)),
        ((45.0, 68.0), (58.0, 17.0)),
        ((-62.0, 60.0), (-56.0, 16.0)),
    ] {
        add_shape(&mut part, BROWN, create_strand(root, tip, 0.04));
    }
    for azimuth in sample_range(100.0, 260.0, 5) {
        add_shape(&mut part, BROWN, create_strand((azimuth, 78.0), (azimuth + 10.0, 8.0), 0.05));
    }
    part
}

/// Hair with a centre parting, tied low on each side.
pub fn create_pigtails() -> Part {
    let hairline =
        [(0.0, 42.0), (45.0, 24.0), (60.0, 4.0), (75.0, -26.0), (105.0, -38.0), (180.0, -46.0)];
    let mut part = Part::default();
    add_shape(&mut part, GINGER, create_hair_cap(&hairline, 0.029));
    for (root, tip) in
        [((8.0, 66.0), (16.0, 21.0)), ((20.0, 62.0), (44.0, 12.0)), ((48.0, 50.0), (62.0, -38.0))]
    {
        add_mirrored_pair(&mut part, GINGER, create_strand(root, tip, 0.036));
    }
    let tie_position = get_surface_point(112.0, -16.0, 0.02);
    let get_tail_point = |lateral_distance: f32, drop_distance: f32| {
        tie_position + vec3(lateral_distance, -drop_distance, -0.45 * lateral_distance)
    };
    let tail_sections = [
        (0.0, 0.0, 0.024),
        (0.035, 0.004, 0.024),
        (0.065, 0.022, 0.046),
        (0.085, 0.07, 0.05),
        (0.085, 0.115, 0.032),
        (0.1, 0.155, 0.003),
    ];
    add_mirrored_pair(
        &mut part,
        GINGER,
        Shape::tube(
            8,
            &tail_sections.map(|(lateral_distance, drop_distance, radius)| {
                (get_tail_point(lateral_distance, drop_distance), radius)
            }),
        ),
    );
    add_mirrored_pair(
        &mut part,
        RIBBON,
        Shape::uniform_tube(8, 0.032, [get_tail_point(0.018, 0.001), get_tail_point(0.04, 0.006)]),
    );
    part
}

/// A rigid miner's helmet with a lamp, in the head bone's space.
pub fn create_hard_hat() -> Part {
    const OUTER_OFFSET: f32 = HAT_INNER_OFFSET + 0.008;
    // The rim is highest over the face, where the brim is also widest.
    let get_front_weight = |azimuth: f32| azimuth.to_radians().cos();
    let get_rim_elevation = |azimuth: f32| 17.0 + 9.0 * get_front_weight(azimuth);
    let dome_rings = sample_range(0.0, 1.0, 6).map(|fraction| -> Vec<Vec3> {
        list_azimuths()
            .map(|azimuth| {
                get_surface_point(
                    azimuth,
                    90.0 + (get_rim_elevation(azimuth) - 90.0) * fraction,
                    OUTER_OFFSET,
                )
            })
            .collect()
    });
    let brim_rings =
        [(0.1, 0.006), (1.0, 0.014), (1.0, 0.023), (-0.3, 0.018)].map(|(fraction, depth)| {
            let get_brim_point = |azimuth: f32| {
                let rim_point =
                    get_surface_point(azimuth, get_rim_elevation(azimuth), OUTER_OFFSET);
                let brim_width = 0.018 + 0.045 * get_front_weight(azimuth).max(0.0).powi(2);
                rim_point + rim_point.with_y(0.0).normalize() * brim_width * fraction
                    - Vec3::Y * depth
            };
            list_azimuths().map(get_brim_point).collect()
        });
    let ridge_path = sample_range(42.0, 170.0, 9)
        .map(|elevation| get_surface_point(0.0, elevation, OUTER_OFFSET - 0.002));
    let create_lamp = |profile: &[(f32, f32)]| {
        let lamp_position = get_surface_point(0.0, 38.0, OUTER_OFFSET);
        Shape::lathe(12, profile).rotated(Vec3::X, 88.0).map(|point| point + lamp_position)
    };

    let mut part = Part::default();
    let mut add_rigid_shape =
        |material, shape: Shape| part.add(material, shape.map(|point| point + SKULL_CENTER));
    add_rigid_shape(HAT_SHELL, Shape::loft(dome_rings.chain(brim_rings)));
    add_rigid_shape(
        HAT_SHELL,
        Shape::uniform_tube(8, 0.016, ridge_path).map(|point| point * vec3(1.9, 1.0, 1.0)),
    );
    add_rigid_shape(
        CHARCOAL,
        create_lamp(&[(0.026, -0.03), (0.03, 0.015), (0.038, 0.025), (0.038, 0.042)]),
    );
    add_rigid_shape(LENS, create_lamp(&[(0.03, 0.04), (0.024, 0.049), (0.0, 0.053)]));
    for azimuth in [-90.0, 90.0] {
        let strip_path = sample_range(-24.0, 24.0, 4).map(|azimuth_offset| {
            get_surface_point(azimuth + azimuth_offset, 32.0, OUTER_OFFSET - 0.006)
        });
        add_rigid_shape(WHITE, Shape::uniform_tube(6, 0.011, strip_path));
    }
    part
}
