//! Structure-of-arrays transforms of sixteen bones, and SIMD arithmetic on them.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16};

use crate::model::{Property, Transform};

/// The number of bones in a block.
pub const LANE_COUNT: usize = 16;

/// Up to four components of one property, for each bone of a block.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct PropertyLanes(pub [[f32; LANE_COUNT]; 4]);

/// The translations, rotations and scales of a block, indexed by [`Property`].
pub type TransformBlock = [PropertyLanes; 3];

const ROTATION: usize = Property::Rotation as usize;

impl PropertyLanes {
    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, value: [f32; 4]) {
        for (component, value) in self.0.iter_mut().zip(value) {
            component[lane] = value;
        }
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> [f32x16<S>; 4] {
        let [x, y, z, w] = &self.0;
        [load_lanes(simd, x), load_lanes(simd, y), load_lanes(simd, z), load_lanes(simd, w)]
    }
}

#[inline(always)]
pub fn load_lanes<S: Simd>(simd: S, lanes: &[f32; LANE_COUNT]) -> f32x16<S> {
    f32x16::load_array_ref(simd, lanes)
}

/// Packs `transforms` into blocks. Unused lanes contain the identity.
pub fn pack_transforms(transforms: &[Transform]) -> Vec<TransformBlock> {
    let pad_vector = |[x, y, z]: [f64; 3]| [x, y, z, 0.0];
    let blocks = transforms.chunks(LANE_COUNT).map(|transforms| {
        let mut block = TransformBlock::default();
        for lane in 0..LANE_COUNT {
            let Transform { translation, rotation, scale } =
                transforms.get(lane).copied().unwrap_or_default();
            let properties = [pad_vector(translation), rotation, pad_vector(scale)];
            for (values, value) in block.iter_mut().zip(properties) {
                values.set_lane(lane, value.map(|component| component as f32));
            }
        }
        block
    });
    blocks.collect()
}

/// Interpolates `property` between `start_values` and `end_values` by the factor `t`.
#[inline(always)]
pub fn interpolate_values<S: Simd>(
    simd: S,
    property: usize,
    start_values: &PropertyLanes,
    end_values: &PropertyLanes,
    t: f32x16<S>,
) -> PropertyLanes {
    let (start_values, end_values) = (start_values.load(simd), end_values.load(simd));
    let mut interpolated_values = PropertyLanes::default();
    if property == ROTATION {
        let rotation = slerp(simd, start_values, end_values, t);
        for (component, output_lanes) in rotation.iter().zip(&mut interpolated_values.0) {
            component.store_array(output_lanes);
        }
    } else {
        for axis in 0..3 {
            (end_values[axis] - start_values[axis])
                .mul_add(t, start_values[axis])
                .store_array(&mut interpolated_values.0[axis]);
        }
    }
    interpolated_values
}

/// Spherical interpolation along the shorter arc, accurate to 0.0001 radians.
#[inline(always)]
fn slerp<S: Simd>(simd: S, a: [f32x16<S>; 4], b: [f32x16<S>; 4], t: f32x16<S>) -> [f32x16<S>; 4] {
    let one = f32x16::splat(simd, 1.0);
    let signed_cos = dot(a, b);
    let cos = signed_cos.abs().min(one);
    // The arc cosine is formula 4.4.45 of Abramowitz and Stegun.
    let polynomial =
        (cos * -0.018_729_3 + 0.074_261).mul_add(cos, -0.212_114_4).mul_add(cos, 1.570_728_8);
    let angle_squared = (one - cos) * polynomial * polynomial;
    let weight_a = compute_sine_over_angle(one - t, angle_squared);
    let weight_b = compute_sine_over_angle(t, angle_squared).copysign(signed_cos);
    let mut weighted_sum = a;
    for axis in 0..4 {
        weighted_sum[axis] = a[axis].mul_add(weight_a, b[axis] * weight_b);
    }
    let inverse_length = one / dot(weighted_sum, weighted_sum).max(f32::MIN_POSITIVE).sqrt();
    [
        weighted_sum[0] * inverse_length,
        weighted_sum[1] * inverse_length,
        weighted_sum[2] * inverse_length,
        weighted_sum[3] * inverse_length,
    ]
}

/// `sin(t × angle) / angle` by Taylor's series, for angles up to a right angle.
#[inline(always)]
fn compute_sine_over_angle<S: Simd>(t: f32x16<S>, angle_squared: f32x16<S>) -> f32x16<S> {
    let x = t * t * angle_squared;
    (x * (-1.0 / 5040.0) + 1.0 / 120.0).mul_add(x, -1.0 / 6.0).mul_add(x, 1.0) * t
}

#[inline(always)]
fn dot<S: Simd>(a: [f32x16<S>; 4], b: [f32x16<S>; 4]) -> f32x16<S> {
    a[0].mul_add(b[0], a[1] * b[1]) + a[2].mul_add(b[2], a[3] * b[3])
}

/// Writes each bone's column-major matrix in model space. A root's parent is `u32::MAX`.
#[inline(always)]
pub fn write_matrices<S: Simd>(
    simd: S,
    pose: &[TransformBlock],
    parent_indices: &[u32],
    matrices: &mut [[f32; 16]],
) {
    const IDENTITY: [f32; 16] = glam::Mat4::IDENTITY.to_cols_array();
    for (block_index, (block, parent_indices)) in
        pose.iter().zip(parent_indices.chunks(LANE_COUNT)).enumerate()
    {
        let scaled_axes = compute_scaled_axes(simd, block);
        let translation = &block[Property::Translation as usize].0;
        for (lane, &parent_index) in (0..LANE_COUNT).zip(parent_indices) {
            let parent_columns =
                load_columns(simd, matrices.get(parent_index as usize).unwrap_or(&IDENTITY));
            let (matrix, _) = matrices[block_index * LANE_COUNT + lane].as_chunks_mut::<4>();
            for (column, [x, y, z]) in matrix.iter_mut().zip(&scaled_axes) {
                transform_vector(&parent_columns, [x[lane], y[lane], z[lane]]).store_array(column);
            }
            let translation_offset = transform_vector(
                &parent_columns,
                [translation[0][lane], translation[1][lane], translation[2][lane]],
            );
            (translation_offset + parent_columns[3]).store_array(&mut matrix[3]);
        }
    }
}

/// Returns the first three columns of each bone's local matrix.
#[inline(always)]
fn compute_scaled_axes<S: Simd>(simd: S, block: &TransformBlock) -> [[[f32; LANE_COUNT]; 3]; 3] {
    let [x, y, z, w] = block[ROTATION].load(simd);
    let scale = block[Property::Scale as usize].load(simd);
    let half = f32x16::splat(simd, 0.5);
    let half_rotation = [
        [half - y * y - z * z, x * y + z * w, x * z - y * w],
        [x * y - z * w, half - x * x - z * z, y * z + x * w],
        [x * z + y * w, y * z - x * w, half - x * x - y * y],
    ];
    let mut scaled_axes = [[[0.0; LANE_COUNT]; 3]; 3];
    for column in 0..3 {
        for row in 0..3 {
            (half_rotation[column][row] * (scale[column] * 2.0))
                .store_array(&mut scaled_axes[column][row]);
        }
    }
    scaled_axes
}

#[inline(always)]
pub fn load_columns<S: Simd>(simd: S, matrix: &[f32; 16]) -> [f32x4<S>; 4] {
    [
        f32x4::from_slice(simd, &matrix[..4]),
        f32x4::from_slice(simd, &matrix[4..8]),
        f32x4::from_slice(simd, &matrix[8..12]),
        f32x4::from_slice(simd, &matrix[12..]),
    ]
}

/// Transforms a direction by the matrix with these `columns`, ignoring translation.
#[inline(always)]
pub fn transform_vector<S: Simd>(columns: &[f32x4<S>; 4], [x, y, z]: [f32; 3]) -> f32x4<S> {
    columns[0].mul_add(x, columns[1].mul_add(y, columns[2] * z))
}
