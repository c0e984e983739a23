//! Quantization of `f64` world positions to `f32` offsets from local origins.
//!
//! Rounding each mesh relative to its own origin would open cracks between meshes. Positions are
//! therefore first rounded, in world space, to a lattice that every mesh represents exactly.

use fearless_simd::{Level, dispatch};
use foldhash::HashMap;
use glam::DVec3;

use super::WorldPositions;
use super::gather::gather_chunks;
use crate::model::Buffer;

/// A world-space grid whose step is a power of two. The default rounds nothing before the
/// conversion to `f32`, which suits meshes that all share one origin.
#[derive(Default)]
pub(crate) struct Lattice {
    /// Adding and then subtracting this value rounds to the lattice. Zero changes nothing.
    bias: DVec3,
    /// Larger biases for the positions given to [`Self::coarsen_at`], by their bit patterns.
    coarse_biases: HashMap<[u64; 3], DVec3>,
}

impl Lattice {
    /// The finest lattice that `f32` represents exactly within `radius` of a lattice point.
    pub fn new(radius: f64) -> Self {
        Self { bias: DVec3::splat(compute_bias(radius)), ..Self::default() }
    }

    /// Coarsens the lattice at `position` alone, so that it is also exact relative to an `origin`
    /// beyond the lattice's radius. Every mesh that contains `position` then rounds it to the same
    /// point.
    #[inline]
    pub fn coarsen_at(&mut self, position: DVec3, origin: DVec3) {
        let bias = self.coarse_biases.entry(to_key(position)).or_insert(self.bias);
        *bias = bias.max((position - origin).abs().map(compute_bias));
    }

    /// For each of `index_lists`, its `positions` relative to the corresponding entry of `origins`,
    /// which must be lattice points. Also returns the largest rounding error in metres.
    pub fn quantize_positions<'a>(
        &self,
        index_lists: impl Iterator<Item = &'a [u32]> + Clone + Send,
        origins: &[DVec3],
        positions: WorldPositions,
    ) -> (Vec<Buffer<[f32; 3]>>, f64) {
        let (buffers, squared_errors) =
            gather_chunks(index_lists, |list_index, indices, output| {
                let origin = origins[list_index];
                match self.coarse_biases.is_empty() {
                    true => {
                        let bias = self.bias;
                        dispatch!(Level::new(), _ => {
                            quantize_chunk(indices, output, positions, origin, |_| bias)
                        })
                    }
                    false => quantize_chunk(indices, output, positions, origin, |position| {
                        self.coarse_biases.get(&to_key(position)).copied().unwrap_or(self.bias)
                    }),
                }
            });
        (buffers, squared_errors.into_iter().fold(0.0, f64::max).sqrt())
    }
}

/// The bias of the finest lattice that `f32` represents exactly up to `radius`.
fn compute_bias(radius: f64) -> f64 {
    let step = radius.max(1.0).log2().ceil().exp2() / f64::from(1 << f32::MANTISSA_DIGITS);
    1.5 * step / f64::EPSILON
}

fn to_key(position: DVec3) -> [u64; 3] {
    // Adding zero maps -0 to 0.
    (position + 0.0).to_array().map(f64::to_bits)
}

/// Fills `output`, and returns the largest squared error.
#[inline(always)]
fn quantize_chunk(
    indices: &[u32],
    output: &mut [[f32; 3]],
    positions: WorldPositions,
    origin: DVec3,
    get_bias: impl Fn(DVec3) -> DVec3,
) -> f64 {
    // A separate fetch loop overlaps many cache misses, and lets the arithmetic loop vectorize.
    const BLOCK_SIZE: usize = 128;
    let mut position_block = [[0.0; 3]; BLOCK_SIZE];
    // Non-negative floats are ordered like their bits, and the integer maximum vectorizes.
    let mut max_error_bits = 0;
    for (indices, output) in indices.chunks(BLOCK_SIZE).zip(output.chunks_mut(BLOCK_SIZE)) {
        for (file_position, &index) in position_block.iter_mut().zip(indices) {
            *file_position = positions.file_positions[index as usize];
        }
        for (output_position, &file_position) in output.iter_mut().zip(&position_block) {
            let world_position = DVec3::from(positions.placement.to_world(file_position));
            let bias = get_bias(world_position);
            let local_position = (world_position + bias - bias - origin).as_vec3();
            let squared_error = local_position.as_dvec3().distance_squared(world_position - origin);
            max_error_bits = squared_error.to_bits().max(max_error_bits);
            *output_position = local_position.into();
        }
    }
    f64::from_bits(max_error_bits)
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::model::Placement;

    const POSITION: DVec3 = DVec3::new(39_500_001.234_567, 4_100_002.345_678, 3.456_789);
    const NEAR_ORIGIN: DVec3 = DVec3::new(39_500_032.0, 4_100_096.0, 0.0);

    /// `POSITION` in world space after quantization relative to `NEAR_ORIGIN` and to a second
    /// origin at `offset` from it, and the reported error.
    fn quantize_twice(lattice: &Lattice, offset: f64) -> ([DVec3; 2], f64) {
        let origins = [NEAR_ORIGIN, NEAR_ORIGIN + offset];
        let positions =
            WorldPositions { file_positions: &[POSITION.into()], placement: Placement::default() };
        let (buffers, max_error) =
            lattice.quantize_positions([&[0][..]; 2].into_iter(), &origins, positions);
        (
            [0, 1].map(|list_index| {
                origins[list_index] + Vec3::from(buffers[list_index][0]).as_dvec3()
            }),
            max_error,
        )
    }

    #[test]
    fn shared_position_is_identical_relative_to_different_origins() {
        let ([near_position, far_position], _) = quantize_twice(&Lattice::default(), 3072.0);
        assert_ne!(near_position, far_position);
        let ([near_position, far_position], max_error) =
            quantize_twice(&Lattice::new(4096.0), 3072.0);
        assert_eq!((near_position, max_error), (far_position, near_position.distance(POSITION)));
        assert!(max_error < 0.000_212, "{max_error}");
    }

    #[test]
    fn coarsened_position_is_identical_relative_to_an_origin_beyond_the_radius() {
        let mut lattice = Lattice::new(4096.0);
        let ([near_position, far_position], _) = quantize_twice(&lattice, 102_400.0);
        assert_ne!(near_position, far_position);
        lattice.coarsen_at(POSITION, NEAR_ORIGIN + 102_400.0);
        let ([near_position, far_position], _) = quantize_twice(&lattice, 102_400.0);
        assert_eq!(near_position, far_position);
    }
}
