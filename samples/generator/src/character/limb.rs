//! The body's parametric surfaces, and garment layers over them.
//!
//! A garment is an offset surface of the body, with the body's rings and skin weights. All layers
//! therefore deform identically, and one with a larger offset stays outside the others in any pose.

use glam::{Affine3A, Vec3, vec3};

use super::rig::{self, CHEST, FOOT, HAND, HEAD, HIPS, LOWER_ARM, LOWER_LEG, NECK, SPINE};
use super::rig::{UPPER_ARM, UPPER_LEG};
use crate::part::{MaterialSpec, Part, SkinWeights};
use crate::shape::{Shape, interpolate_keys, sample_range};

/// A tube along its local Y axis. Angles are in degrees: 0 is the front, and 90 is the left.
pub struct Limb {
    /// Returns the transform from limb space to model space.
    get_transform: fn() -> Affine3A,
    side_count: usize,
    /// The superellipse exponent of the cross sections: 1 is elliptical, and less is more square.
    superellipse_exponent: f32,
    /// The height, half width and half depth of each cross section, sorted by height.
    cross_sections: &'static [(f32, f32, f32)],
    /// The heights at which one bone has weight 1, sorted. Each is the height of a section.
    bone_heights: &'static [(f32, usize)],
    /// Whether this is a left limb that is mirrored, and has a hemispherical cap at its top.
    is_paired: bool,
}

pub const TORSO: Limb = Limb {
    get_transform: || Affine3A::IDENTITY,
    side_count: 16,
    superellipse_exponent: 0.8,
    cross_sections: &[
        (0.725, 0.03, 0.03),
        (0.77, 0.11, 0.068),
        (0.84, 0.157, 0.098),
        (0.92, 0.152, 0.105),
        (1.0, 0.146, 0.104),
        (1.1, 0.155, 0.112),
        (1.18, 0.168, 0.107),
        (1.24, 0.16, 0.085),
        (1.275, 0.095, 0.065),
        (1.295, 0.052, 0.05),
        (1.38, 0.05, 0.05),
    ],
    bone_heights: &[
        (0.92, HIPS),
        (1.0, SPINE),
        (1.1, CHEST),
        (1.275, CHEST),
        (1.295, NECK),
        (1.38, HEAD),
    ],
    is_paired: false,
};

/// Heights are relative to the shoulder; the palm faces -X, and the thumb +Z.
pub const ARM: Limb = Limb {
    get_transform: || rig::compute_bind_matrix(UPPER_ARM),
    side_count: 10,
    superellipse_exponent: 1.0,
    cross_sections: &[
        (-0.46, 0.025, 0.03),
        (-0.41, 0.029, 0.032),
        (-0.29, 0.042, 0.042),
        (-0.23, 0.04, 0.04),
        (-0.17, 0.044, 0.044),
        (0.0, 0.054, 0.054),
    ],
    bone_heights: &[(-0.46, HAND), (-0.41, LOWER_ARM), (-0.29, LOWER_ARM), (-0.17, UPPER_ARM)],
    is_paired: true,
};

/// Heights are relative to the ground.
pub const LEG: Limb = Limb {
    get_transform: || Affine3A::from_translation(Vec3::X * rig::get_rest_translation(UPPER_LEG).x),
    side_count: 10,
    superellipse_exponent: 1.0,
    cross_sections: &[
        (0.06, 0.036, 0.04),
        (0.12, 0.036, 0.04),
        (0.18, 0.038, 0.042),
        (0.32, 0.052, 0.056),
        (0.38, 0.052, 0.055),
        (0.45, 0.052, 0.054),
        (0.52, 0.058, 0.062),
        (0.72, 0.075, 0.083),
        (0.8, 0.074, 0.085),
    ],
    bone_heights: &[(0.12, FOOT), (0.18, LOWER_LEG), (0.38, LOWER_LEG), (0.52, UPPER_LEG)],
    is_paired: true,
};

impl Limb {
    /// Returns the limb-space point at `offset` outside the skin.
    pub fn get_surface_point(&self, y: f32, degrees: f32, offset: f32) -> Vec3 {
        let half_width = interpolate_keys(
            self.cross_sections.iter().map(|&(height, half_width, _)| (height, half_width)),
            y,
        ) + offset;
        let half_depth = interpolate_keys(
            self.cross_sections.iter().map(|&(height, _, half_depth)| (height, half_depth)),
            y,
        ) + offset;
        let apply_exponent = |t: f32| t.abs().powf(self.superellipse_exponent).copysign(t);
        let (sin, cos) = degrees.to_radians().sin_cos();
        vec3(half_width * apply_exponent(sin), y, half_depth * apply_exponent(cos))
    }

    /// Returns `offset_profile`, a sorted list of (height, offset) pairs, with the heights of the body's
    /// sections inserted.
    fn insert_section_heights(&self, offset_profile: &[(f32, f32)]) -> Vec<(f32, f32)> {
        let mut refined_profile = vec![offset_profile[0]];
        for pair in offset_profile.windows(2) {
            let heights = self.cross_sections.iter().map(|section| section.0);
            let inner_heights = heights.filter(|&y| pair[0].0 < y && y < pair[1].0);
            refined_profile
                .extend(inner_heights.map(|y| (y, interpolate_keys(pair.iter().copied(), y))));
            refined_profile.push(pair[1]);
        }
        refined_profile
    }

    /// Adds a layer around the whole limb, through sorted (height, offset) pairs.
    pub fn add_layer(
        &self,
        part: &mut Part,
        material: MaterialSpec,
        offset_profile: &[(f32, f32)],
    ) {
        let create_ring = |(y, offset)| -> Vec<Vec3> {
            let angles = sample_range(0.0, 360.0, self.side_count).skip(1);
            angles.map(|degrees| self.get_surface_point(y, degrees, offset)).collect()
        };
        let mut rings: Vec<_> =
            self.insert_section_heights(offset_profile).into_iter().map(create_ring).collect();
        let ((y, offset), (top_y, radius, _)) = (
            offset_profile[offset_profile.len() - 1],
            self.cross_sections[self.cross_sections.len() - 1],
        );
        if self.is_paired && y >= top_y {
            for (sin, cos) in [30f32, 60.0, 90.0].map(|degrees| degrees.to_radians().sin_cos()) {
                let map_to_cap = |point: Vec3| (point * cos).with_y(y + (radius + offset) * sin);
                rings.push(create_ring((y, offset)).into_iter().map(map_to_cap).collect());
            }
        }
        self.add_shape(part, material, Shape::loft(rings));
    }

    /// Adds a layer with a constant `offset`.
    pub fn add_uniform_layer(
        &self,
        part: &mut Part,
        material: MaterialSpec,
        [start_y, end_y]: [f32; 2],
        offset: f32,
    ) {
        self.add_layer(part, material, &[(start_y, offset), (end_y, offset)]);
    }

    /// Adds a pocket, strap or pad: a layer over `height_range` and `angle_range`.
    pub fn add_patch(
        &self,
        part: &mut Part,
        material: MaterialSpec,
        height_range: [f32; 2],
        angle_range: [f32; 2],
        offset: f32,
    ) {
        const PATCH_THICKNESS: f32 = 0.014;
        let [start_angle, end_angle] = angle_range;
        let step_count = ((end_angle - start_angle) / 23.0).ceil() as usize;
        let rings = self
            .insert_section_heights(&height_range.map(|y| (y, offset)))
            .into_iter()
            .map(|(y, _)| {
                let outer_points = sample_range(start_angle, end_angle, step_count)
                    .map(|degrees| self.get_surface_point(y, degrees, offset));
                outer_points
                    .chain([end_angle, start_angle].map(|degrees| {
                        self.get_surface_point(y, degrees, offset - PATCH_THICKNESS)
                    }))
                    .collect()
            });
        self.add_shape(part, material, Shape::loft(rings));
    }

    /// Adds a limb-space `shape` with the limb's skin weights, and its mirror image if the limb is paired.
    pub fn add_shape(&self, part: &mut Part, material: MaterialSpec, shape: Shape) {
        let compute_all_weights = |map_bone: fn(usize) -> usize| -> Vec<SkinWeights> {
            shape.points.iter().map(|point| self.compute_weights(point.y, map_bone)).collect()
        };
        let model_shape = shape.clone().transformed((self.get_transform)());
        if self.is_paired {
            part.add_skinned(
                material,
                model_shape.clone().mirrored(),
                compute_all_weights(rig::get_opposite_bone),
            );
        }
        part.add_skinned(material, model_shape, compute_all_weights(|bone| bone));
    }

    fn compute_weights(&self, y: f32, map_bone: fn(usize) -> usize) -> SkinWeights {
        let fractional_index = interpolate_keys(
            self.bone_heights
                .iter()
                .zip(0u8..)
                .map(|(&(height, _), index)| (height, f32::from(index))),
            y,
        );
        let [lower_joint, upper_joint] = [fractional_index.floor(), fractional_index.ceil()]
            .map(|index| map_bone(self.bone_heights[index as usize].1) as u16);
        if lower_joint == upper_joint {
            return create_rigid_weights(lower_joint.into());
        }
        (
            [lower_joint, upper_joint, 0, 0],
            [1.0 - fractional_index.fract(), fractional_index.fract(), 0.0, 0.0],
        )
    }
}

/// Returns the weights of a point that only `bone` influences.
pub fn create_rigid_weights(bone: usize) -> SkinWeights {
    ([bone as u16, 0, 0, 0], [1.0, 0.0, 0.0, 0.0])
}
