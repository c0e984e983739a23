//! Indexed access to `f64` positions.

use fearless_simd::{Level, dispatch, f64x2, prelude::*};
use glam::DVec3;

use crate::model::{Bounds, Placement};
use crate::task::parallel::{self, GRAIN_SIZE};

/// Positions in file coordinates, with the transform to world space that is applied on access.
#[derive(Clone, Copy)]
pub(crate) struct WorldPositions<'a> {
    pub file_positions: &'a [[f64; 3]],
    pub placement: Placement,
}

impl WorldPositions<'_> {
    /// The world-space position at `index`, in metres.
    #[inline(always)]
    pub fn get(&self, index: u32) -> DVec3 {
        self.placement.to_world(self.file_positions[index as usize]).into()
    }
}

/// The bounding box of the `positions` at `indices`, which must not be NaN.
pub(crate) fn compute_indexed_bounds(indices: &[u32], positions: &[[f64; 3]]) -> Bounds {
    let compute_chunk_bounds =
        |chunk| dispatch!(Level::new(), simd => compute_bounds_simd(simd, chunk, positions));
    parallel::reduce(indices.chunks(GRAIN_SIZE), compute_chunk_bounds, Bounds::union)
        .unwrap_or_default()
}

#[inline(always)]
fn compute_bounds_simd<S: Simd>(simd: S, indices: &[u32], positions: &[[f64; 3]]) -> Bounds {
    // Two overlapping vectors: XY and YZ.
    let mut min = [f64x2::splat(simd, f64::INFINITY); 2];
    let mut max = [f64x2::splat(simd, f64::NEG_INFINITY); 2];
    for &index in indices {
        for axis in 0..2 {
            let coordinate_pair =
                f64x2::from_slice(simd, &positions[index as usize][axis..axis + 2]);
            let (pair_min, pair_max) = (min[axis], max[axis]);
            (min[axis], max[axis]) = match cfg!(target_family = "wasm") {
                // In WebAssembly, `min` and `max` take eight instructions to handle NaN.
                true => (
                    coordinate_pair.simd_lt(pair_min).select(coordinate_pair, pair_min),
                    pair_max.simd_lt(coordinate_pair).select(coordinate_pair, pair_max),
                ),
                false => (pair_min.min(coordinate_pair), pair_max.max(coordinate_pair)),
            };
        }
    }
    let [min, max] = [min, max].map(|[xy, yz]| [xy[0], xy[1], yz[1]]);
    Bounds { min, max }
}
