//! Noise functions that are deterministic on every machine.

use glam::{IVec2, Vec2};

/// Returns a pseudorandom number in [0, 1) that depends only on `cell` and `seed`.
pub fn hash_cell(cell: IVec2, seed: u32) -> f32 {
    let mut hash_bits = seed;
    for word in [cell.x as u32, cell.y as u32, 0] {
        hash_bits = (hash_bits ^ word ^ (hash_bits >> 15))
            .wrapping_add(0x9e37_79b9)
            .wrapping_mul(0x85eb_ca6b);
    }
    (hash_bits >> 8) as f32 / (1 << 24) as f32
}

/// Returns tiling value noise in [0, 1), with a grid of `cell_counts` over the unit square.
pub fn sample_value_noise(uv: Vec2, cell_counts: IVec2, seed: u32) -> f32 {
    let grid_position = uv * cell_counts.as_vec2();
    let get_corner_value = |x, y| {
        hash_cell(
            (grid_position.floor().as_ivec2() + IVec2::new(x, y)).rem_euclid(cell_counts),
            seed,
        )
    };
    let blend_weights = grid_position.fract_gl().map(|t| t * t * (3.0 - 2.0 * t));
    let interpolate_row = |y| {
        get_corner_value(0, y) + (get_corner_value(1, y) - get_corner_value(0, y)) * blend_weights.x
    };
    interpolate_row(0) + (interpolate_row(1) - interpolate_row(0)) * blend_weights.y
}

/// A sample of tiling Worley noise.
pub struct WorleySample {
    /// In [0, 1), and constant over one Voronoi cell.
    pub cell_value: f32,
    /// The approximate distance to the Voronoi cell's edge, in grid cells.
    pub edge_distance: f32,
}

pub fn sample_worley_noise(uv: Vec2, cell_counts: IVec2, seed: u32) -> WorleySample {
    let grid_position = uv * cell_counts.as_vec2();
    // The distance and value of the feature point in each of the 3 × 3 surrounding cells.
    let mut feature_points: [(f32, f32); 9] = std::array::from_fn(|index| {
        let cell = grid_position.floor().as_ivec2()
            + IVec2::new(index as i32 % 3 - 1, index as i32 / 3 - 1);
        let get_random_fraction =
            |seed_offset| hash_cell(cell.rem_euclid(cell_counts), seed + seed_offset);
        (
            grid_position.distance(
                cell.as_vec2() + Vec2::new(get_random_fraction(0), get_random_fraction(1)),
            ),
            get_random_fraction(2),
        )
    });
    feature_points.sort_by(|a, b| a.0.total_cmp(&b.0));
    WorleySample {
        cell_value: feature_points[0].1,
        edge_distance: feature_points[1].0 - feature_points[0].0,
    }
}
