//! Heads and their morph targets. Coordinates are relative to the centre of the skull.

use glam::{Affine3A, Quat, Vec3, vec3};

use super::limb::create_rigid_weights;
use super::{CHARCOAL, SKIN, WHITE, rig};
use crate::part::{MaterialSpec, Part};
use crate::shape::{Shape, sample_range};

/// The centre of the skull, in the head bone's space.
pub const SKULL_CENTER: Vec3 = vec3(0.0, 0.135, 0.008);
const SKULL_RADII: Vec3 = vec3(0.162, 0.168, 0.155);

const EYE: MaterialSpec = MaterialSpec::new("eye", 0x231a1c).glossy();
const MOUTH: MaterialSpec = MaterialSpec::new("mouth", 0x7d2b30);
const BLUSH: MaterialSpec = MaterialSpec::new("blush", 0xe88a76);
const FACIAL_HAIR: MaterialSpec = MaterialSpec::new("whiskers", 0x4a2f22);
const GLASSES_FRAME: MaterialSpec = MaterialSpec::new("frames", 0x7a3fa0).glossy();

/// Morph weights, each in [0, 1].
#[derive(Clone, Copy)]
pub struct Expression {
    smile: f32,
    blink: f32,
}

/// Returns the neutral head, with one morph target per field of [`Expression`].
pub fn create_with_morphs(create_head: fn(Expression) -> Part) -> Part {
    create_head(Expression { smile: 0.0, blink: 0.0 })
        .with_morph("smile", create_head(Expression { smile: 1.0, blink: 0.0 }))
        .with_morph("blink", create_head(Expression { smile: 0.0, blink: 1.0 }))
}

/// Adds `shape`, fully weighted to the head bone.
pub fn add_shape(part: &mut Part, material: MaterialSpec, shape: Shape) {
    let weights = vec![create_rigid_weights(rig::HEAD); shape.points.len()];
    let head_to_model =
        rig::compute_bind_matrix(rig::HEAD) * Affine3A::from_translation(SKULL_CENTER);
    part.add_skinned(material, shape.transformed(head_to_model), weights);
}

/// Adds `shape`, which is on the left, and its mirror image.
pub fn add_mirrored_pair(part: &mut Part, material: MaterialSpec, shape: Shape) {
    add_shape(part, material, shape.clone().mirrored());
    add_shape(part, material, shape);
}

/// Returns the point at `offset` from the scalp, `azimuth` degrees left of the nose and `elevation`
/// degrees above it.
pub fn get_surface_point(azimuth: f32, elevation: f32, offset: f32) -> Vec3 {
    // A superellipsoid has fuller cheeks and temples than an ellipsoid.
    const EXPONENT: f32 = 2.5;
    let direction = compute_orientation(azimuth, elevation) * Vec3::Z;
    let radius_scale = direction.abs().powf(EXPONENT).element_sum().powf(-1.0 / EXPONENT);
    direction * (SKULL_RADII * radius_scale + offset)
}

fn compute_orientation(azimuth: f32, elevation: f32) -> Quat {
    Quat::from_rotation_y(azimuth.to_radians()) * Quat::from_rotation_x(-elevation.to_radians())
}

/// Maps `shape` onto the scalp, with its origin at `azimuth` and `elevation`, and its Z as the offset.
fn project_onto_scalp(shape: Shape, azimuth: f32, elevation: f32) -> Shape {
    let to_degrees = |metres: f32| (metres / SKULL_RADII.z).to_degrees();
    shape.map(|point| {
        get_surface_point(azimuth + to_degrees(point.x), elevation + to_degrees(point.y), point.z)
    })
}

/// The skull, ears, eyes and mouth.
fn create_face(expression: Expression, eye_radii: Vec3, mouth_elevation: f32) -> Part {
    let mut part = Part::default();
    let create_ring = |elevation| {
        sample_range(0.0, 360.0, 20)
            .skip(1)
            .map(|azimuth| get_surface_point(azimuth, elevation, 0.0))
            .collect()
    };
    add_shape(&mut part, SKIN, Shape::loft(sample_range(-90.0, 90.0, 12).map(create_ring)));
    let ear = Shape::ellipsoid(8, vec3(0.016, 0.034, 0.024)).rotated(Vec3::Y, -25.0);
    add_mirrored_pair(&mut part, SKIN, ear.translated(SKULL_RADII.x + 0.003, -0.025, -0.005));

    // A blink flattens the eye into a curved line, and moves its highlight below the skin.
    let Expression { smile, blink } = expression;
    let eye_openness = 1.0 - 0.86 * blink - 0.12 * smile;
    let deform_eye = |point: Vec3| {
        vec3(
            point.x * (1.0 + 0.25 * blink),
            point.y * eye_openness + blink * (20.0 * point.x * point.x - 0.01),
            point.z,
        )
    };
    let eye =
        Shape::ellipsoid(10, vec3(eye_radii.x, eye_radii.z, eye_radii.y)).rotated(Vec3::X, 90.0);
    add_mirrored_pair(&mut part, EYE, project_onto_scalp(eye.map(deform_eye), 22.0, -4.0));
    for azimuth in [-22.0, 22.0] {
        let highlight = Shape::ellipsoid(6, vec3(0.006, 0.007, 0.003));
        let highlight =
            highlight.translated(0.005, eye_radii.y * 0.4, eye_radii.z * 0.8 - 0.02 * blink);
        add_shape(&mut part, WHITE, project_onto_scalp(highlight.map(deform_eye), azimuth, -4.0));
    }

    let mouth_half_width = 0.032 + 0.013 * smile;
    let create_mouth_shape = |depth: f32, offset: f32, extent: f32| {
        Shape::loft(sample_range(-extent, extent, 8).map(|t| {
            let (x, top_y) = (t * mouth_half_width, (0.011 + 0.004 * smile) * t * t);
            let bottom_y = top_y - depth * (1.02 - (t / extent).powi(2)).sqrt();
            vec![
                vec3(x, top_y, offset),
                vec3(x, bottom_y, offset),
                vec3(x, bottom_y, -0.008),
                vec3(x, top_y, -0.008),
            ]
        }))
    };
    add_shape(
        &mut part,
        MOUTH,
        project_onto_scalp(
            create_mouth_shape(0.008 + 0.022 * smile, 0.001, 1.0),
            0.0,
            mouth_elevation,
        ),
    );
    let teeth = create_mouth_shape(0.009, -0.005 + 0.007 * smile, 0.8).translated(0.0, -0.001, 0.0);
    add_shape(&mut part, WHITE, project_onto_scalp(teeth, 0.0, mouth_elevation));
    part
}

/// An arched tube with tapered ends, along X.
fn create_tapered_arc(length: f32, radius: f32, arch_height: f32) -> Shape {
    let taper_profile = [(-0.5, 0.4), (-0.38, 0.9), (0.0, 1.0), (0.35, 0.75), (0.5, 0.3)];
    Shape::tube(
        6,
        &taper_profile.map(|(t, section_scale)| {
            (vec3(t * length, -4.0 * arch_height * t * t, 0.0), section_scale * radius)
        }),
    )
}

/// A head with a broad nose, thick eyebrows and a moustache.
pub fn create_head_with_moustache(expression: Expression) -> Part {
    let mut part = create_face(expression, vec3(0.015, 0.023, 0.007), -33.0);
    add_shape(
        &mut part,
        SKIN,
        project_onto_scalp(Shape::ellipsoid(8, vec3(0.026, 0.022, 0.027)), 0.0, -14.0),
    );
    let brow_elevation = 10.0 + 2.0 * expression.smile - 1.5 * expression.blink;
    add_mirrored_pair(
        &mut part,
        FACIAL_HAIR,
        project_onto_scalp(create_tapered_arc(0.062, 0.01, 0.006), 23.0, brow_elevation),
    );
    let moustache =
        create_tapered_arc(0.07, 0.016, 0.006).rotated(Vec3::Z, 14.0 * expression.smile - 14.0);
    add_mirrored_pair(
        &mut part,
        FACIAL_HAIR,
        project_onto_scalp(moustache.translated(0.0, 0.0, 0.003), 11.0, expression.smile - 25.0),
    );
    part
}

/// A head with large eyes, round glasses and red cheeks.
pub fn create_head_with_glasses(expression: Expression) -> Part {
    let mut part = create_face(expression, vec3(0.018, 0.027, 0.007), -29.0);
    add_shape(
        &mut part,
        SKIN,
        project_onto_scalp(Shape::ellipsoid(8, vec3(0.015, 0.012, 0.016)), 0.0, -16.0),
    );
    let brow_elevation = 16.0 + 1.5 * expression.smile - expression.blink;
    add_mirrored_pair(
        &mut part,
        CHARCOAL,
        project_onto_scalp(create_tapered_arc(0.046, 0.004, 0.006), 23.0, brow_elevation),
    );
    let cheek = Shape::ellipsoid(10, vec3(0.022, 0.003, 0.013)).rotated(Vec3::X, 90.0);
    add_mirrored_pair(
        &mut part,
        BLUSH,
        project_onto_scalp(cheek, 35.0, 2.0 * expression.smile - 24.0),
    );

    let rim_profile = [(0.04, 0.008), (0.047, 0.008), (0.047, 0.016), (0.04, 0.016), (0.04, 0.008)];
    add_mirrored_pair(
        &mut part,
        GLASSES_FRAME,
        project_onto_scalp(Shape::lathe_ring(14, &rim_profile).rotated(Vec3::X, 90.0), 22.0, -4.0),
    );
    let create_wire = |path: &[(f32, f32, f32)]| {
        Shape::uniform_tube(
            4,
            0.0045,
            path.iter()
                .map(|&(azimuth, elevation, offset)| get_surface_point(azimuth, elevation, offset)),
        )
    };
    add_shape(
        &mut part,
        GLASSES_FRAME,
        create_wire(&[(-6.0, -2.0, 0.012), (0.0, 0.0, 0.012), (6.0, -2.0, 0.012)]),
    );
    let temple_path =
        [(38.0, -1.0, 0.012), (55.0, 0.0, 0.007), (72.0, 0.0, 0.005), (92.0, 1.0, 0.004)];
    add_mirrored_pair(&mut part, GLASSES_FRAME, create_wire(&temple_path));
    part
}
