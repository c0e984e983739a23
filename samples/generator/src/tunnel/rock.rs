//! The rock around the tunnel.

use std::f32::consts::PI;

use glam::{IVec2, Vec3, vec3};

use super::{BALLAST, CUT_ROCK, HALF_LENGTH, ROCK, SEGMENT_LENGTH};
use crate::noise::hash_cell;
use crate::part::Part;
use crate::shape::Shape;

pub const HALF_WIDTH: f32 = 2.5;
const WALL_HEIGHT: f32 = 1.7;
const ARCH_HEIGHT: f32 = 2.0;
const ROCK_THICKNESS: f32 = 0.55;
const FLOOR_DEPTH: f32 = 0.5;

/// The number of steps in the cross-section profile: up the back wall, over the arch and down the
/// front wall.
pub const PROFILE_STEP_COUNT: usize = 2 * WALL_STEP_COUNT + ARCH_STEP_COUNT;
const WALL_STEP_COUNT: usize = 3;
const ARCH_STEP_COUNT: usize = 12;
const SLICES_PER_SEGMENT: usize = 5;
/// The number of profile steps in each segment. Later steps are omitted for the cutaway.
const SEGMENT_STEP_COUNTS: [usize; 4] = [PROFILE_STEP_COUNT, 9, 7, 6];

/// Returns the profile point at `x` and `step`, moved by `offset` into the rock.
pub fn get_profile_point(x: f32, step: usize, offset: f32) -> Vec3 {
    let arch_step =
        step.clamp(WALL_STEP_COUNT, WALL_STEP_COUNT + ARCH_STEP_COUNT) - WALL_STEP_COUNT;
    let (sin, cos) = (PI * arch_step as f32 / ARCH_STEP_COUNT as f32).sin_cos();
    let wall_fraction =
        step.min(PROFILE_STEP_COUNT - step).min(WALL_STEP_COUNT) as f32 / WALL_STEP_COUNT as f32;
    vec3(
        x,
        WALL_HEIGHT * wall_fraction + (ARCH_HEIGHT + offset) * sin,
        -(HALF_WIDTH + offset) * cos,
    )
}

pub fn create_segment(segment_index: usize) -> Part {
    let (inner_surface, outer_surface) = (
        create_rock_surface(segment_index, 0.04, 0.16),
        create_rock_surface(segment_index, ROCK_THICKNESS, 0.3),
    );
    let (column_count, last_step) =
        (SEGMENT_STEP_COUNTS[segment_index] + 1, SEGMENT_STEP_COUNTS[segment_index]);
    let first_outer_index = inner_surface.points.len();
    let mut cut_surface = Shape {
        points: [&inner_surface.points[..], &outer_surface.points].concat(),
        faces: Vec::new(),
    };
    let mut add_cut_quad = |start_index: usize, end_index: usize| {
        cut_surface.faces.push(vec![
            start_index,
            end_index,
            end_index + first_outer_index,
            start_index + first_outer_index,
        ])
    };
    for step in 0..last_step {
        add_cut_quad(step, step + 1);
        add_cut_quad(
            SLICES_PER_SEGMENT * column_count + step + 1,
            SLICES_PER_SEGMENT * column_count + step,
        );
    }
    for slice in 0..SLICES_PER_SEGMENT {
        add_cut_quad(slice * column_count + last_step, (slice + 1) * column_count + last_step);
    }

    let mut part = Part::default();
    part.add(ROCK, inner_surface);
    part.add(ROCK, outer_surface.with_reversed_winding());
    part.add(CUT_ROCK, cut_surface);
    let center_x = SEGMENT_LENGTH * (segment_index as f32 + 0.5) - HALF_LENGTH;
    let slab_width = 2.0 * (HALF_WIDTH + ROCK_THICKNESS);
    let slab = Shape::cuboid(vec3(SEGMENT_LENGTH, FLOOR_DEPTH, slab_width));
    let mut slab = slab.translated(center_x, -FLOOR_DEPTH / 2.0, 0.0);
    let floor = Shape { points: slab.points.clone(), faces: vec![slab.faces.remove(1)] };
    part.add(BALLAST, floor);
    part.add(CUT_ROCK, slab);
    part
}

/// Returns a rock surface that faces into the tunnel. It is displaced from the profile by `offset`,
/// plus a random distance of up to `max_displacement`.
fn create_rock_surface(segment_index: usize, offset: f32, max_displacement: f32) -> Shape {
    let column_count = SEGMENT_STEP_COUNTS[segment_index] + 1;
    let mut shape = Shape::default();
    // Slices are numbered through all segments, so that adjacent segments meet exactly.
    for slice in segment_index * SLICES_PER_SEGMENT..=(segment_index + 1) * SLICES_PER_SEGMENT {
        shape.points.extend((0..column_count).map(|step| {
            let get_random_fraction = |seed| hash_cell(IVec2::new(slice as i32, step as i32), seed);
            let jitter = if slice % SLICES_PER_SEGMENT == 0 {
                0.0
            } else {
                0.5 * (get_random_fraction(1) - 0.5)
            };
            let x =
                (slice as f32 + jitter) * SEGMENT_LENGTH / SLICES_PER_SEGMENT as f32 - HALF_LENGTH;
            let displacement = if step % PROFILE_STEP_COUNT == 0 {
                0.0
            } else {
                max_displacement * get_random_fraction(2 + offset.to_bits())
            };
            get_profile_point(x, step, offset + displacement)
        }));
    }
    for a in (0..SLICES_PER_SEGMENT * column_count).filter(|a| (a + 1) % column_count != 0) {
        let (b, c, d) = (a + column_count, a + column_count + 1, a + 1);
        let uses_diagonal_bd = (a / column_count + a % column_count).is_multiple_of(2);
        let triangles =
            if uses_diagonal_bd { [[a, b, d], [b, c, d]] } else { [[a, b, c], [a, c, d]] };
        shape.faces.extend(triangles.map(Vec::from));
    }
    shape
}
