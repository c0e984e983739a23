//! Low-discrepancy sample patterns.
//!
//! Each pixel of a small tile uses a different subset of one pattern, and the tile repeats. The
//! film's filters weight all positions of a tile equally, so a few rays per pixel leave no noise
//! (Keller and Heidrich, "Interleaved Sampling", EGWR 2001).

use std::f32::consts::TAU;
use std::sync::LazyLock;

use glam::{DVec2, Vec2, Vec3A};

/// Number of light samples per pixel.
pub(super) const LIGHT_SAMPLES_PER_PIXEL: usize = 4;

/// The random variables of one shadow ray.
#[derive(Clone, Copy)]
pub(super) struct LightSample {
    disc_point: Vec2,
    /// In [0, 1]. A surface with a higher opacity occludes the ray.
    pub opacity_threshold: f32,
}

impl LightSample {
    /// Returns a cosine-weighted direction whose angle to `axis` has a sine of at most `max_sine`.
    pub fn sample_direction(self, axis: Vec3A, max_sine: f32) -> Vec3A {
        let ((tangent, bitangent), offset) =
            (axis.any_orthonormal_pair(), self.disc_point * max_sine);
        tangent * offset.x
            + bitangent * offset.y
            + axis * (1.0 - offset.length_squared()).max(0.0).sqrt()
    }
}

/// Returns the light samples of pixel `[x, y]`. They repeat after `period` pixels, which is 4 or 8.
pub(super) fn get_light_samples(
    [x, y]: [usize; 2],
    period: usize,
) -> &'static [LightSample; LIGHT_SAMPLES_PER_PIXEL] {
    /// The Sobol sequence, in which every aligned power-of-two block is stratified.
    static LIGHT_SAMPLES: LazyLock<[LightSample; 8 * 8 * LIGHT_SAMPLES_PER_PIXEL]> =
        LazyLock::new(|| {
            std::array::from_fn(|index| {
                const DIRECTION_NUMBERS: [u8; 8] = [0x80, 0xc0, 0xa0, 0xf0, 0x88, 0xcc, 0xaa, 0xff];
                let direction_numbers =
                    (0..8).filter(|bit| index >> bit & 1 == 1).map(|bit| DIRECTION_NUMBERS[bit]);
                let point = [
                    (index as u8).reverse_bits(),
                    direction_numbers.fold(0, |bits, direction_number| bits ^ direction_number),
                ];
                let [radius_squared, angle_fraction] =
                    point.map(|coordinate| (f32::from(coordinate) + 0.5) / 256.0);
                LightSample {
                    disc_point: Vec2::from_angle(angle_fraction * TAU) * radius_squared.sqrt(),
                    opacity_threshold: angle_fraction,
                }
            })
        });
    // In Morton order, neighbouring pixels form such a block.
    let spread_bits = |coordinate: usize| [0, 1, 4, 5, 16, 17, 20, 21][coordinate % period];
    &LIGHT_SAMPLES.as_chunks().0[spread_bits(x) + 2 * spread_bits(y)]
}

/// Returns point `index` of a Fibonacci lattice of `point_count` points in the unit square.
pub(super) fn compute_lattice_point(index: usize, point_count: usize) -> DVec2 {
    const INVERSE_GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    DVec2::new(
        (index as f64 + 0.5) / point_count as f64,
        (index as f64 * INVERSE_GOLDEN_RATIO + 0.5).fract(),
    )
}
