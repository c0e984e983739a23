//! An 8-wide bounding volume hierarchy (BVH) with conservative traversal, which never misses a hit.

use std::hint::select_unpredictable;
use std::ops::{ControlFlow, Range};

use glam::{DVec3, Vec3A, Vec4};

use super::prefetch::prefetch_line;

/// A BVH whose leaves are index ranges in one or more item lists, which the caller owns.
#[derive(Default)]
pub(super) struct Bvh8 {
    /// The root is the last node. Empty if there are no items.
    pub nodes: Vec<BvhNode>,
}

/// Eight child boxes in structure-of-arrays layout, for 4-wide SIMD tests. It fills four cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct BvhNode {
    /// For each group of four children: the minimum X, Y and Z, then the maximum.
    pub planes: [[Vec4; 6]; 2],
    /// Each child's node index or, for a leaf, the index of its first item.
    pub first_indices: [u32; Self::WIDTH],
    /// Each child's list index and item count from [`BvhNode::pack_tag`], or [`BvhNode::INNER_TAG`].
    pub tags: [u32; Self::WIDTH],
}

impl BvhNode {
    pub const WIDTH: usize = 8;
    pub const INNER_TAG: u32 = 0xff;
    /// obvhs preserves a tag during its build, but reserves the top bit.
    pub const MAX_LISTS: usize = 1 << 23;
    pub const EMPTY: Self = {
        let (min, max) = (Vec4::INFINITY, Vec4::NEG_INFINITY);
        Self { planes: [[min, min, min, max, max, max]; 2], first_indices: [0; _], tags: [0; _] }
    };

    pub fn pack_tag(list_index: usize, item_count: usize) -> u32 {
        (list_index << 8 | item_count) as u32
    }
}

/// Conservative bounds of a ray, or of a narrow beam of rays with a common origin.
#[derive(Clone, Copy)]
pub(super) struct RayBounds {
    pub origin: DVec3,
    pub direction: DVec3,
    /// The maximum difference per axis between `direction` and the direction of any ray.
    pub direction_spread: DVec3,
    /// An upper bound on the rounding error of `origin`.
    pub origin_error: f64,
    /// An upper bound on the distance to any geometry, in multiples of `direction`.
    pub scene_distance: f64,
}

/// [`RayBounds`] prepared for `f32` slab tests. It hits every box that any of the exact rays hits.
///
/// Exit distances are scaled as in Ize, "Robust BVH Ray Traversal" (JCGT 2013). The origin is also
/// an interval, which covers its rounding to `f32`.
pub(super) struct TraversalRay {
    /// For each axis, the indices in [`BvhNode::planes`] of the entry and exit planes.
    plane_indices: [[usize; 2]; 3],
    /// For each axis, the origin bounds that give the earliest entry and the latest exit.
    origin_bounds: [[Vec4; 2]; 3],
    /// The corresponding bounds of the reciprocal direction.
    reciprocal_directions: [[Vec4; 2]; 3],
}

/// Covers the rounding errors of the plane distances on both sides of a comparison.
const DISTANCE_ERROR_SCALE: f32 = 1.0 + 8.0 * f32::EPSILON;

impl TraversalRay {
    #[inline(always)]
    pub fn new(ray_bounds: &RayBounds) -> Self {
        let RayBounds { origin, direction, direction_spread, origin_error, scene_distance } =
            *ray_bounds;
        let entry_margin = origin.abs() * f64::from(f32::EPSILON) + origin_error.max(1e-30);
        let (max_magnitude, min_magnitude) =
            (direction.abs() + direction_spread, direction.abs() - direction_spread);
        // If a beam's direction changes sign on an axis, extend the origin interval backward by the
        // maximum distance that its rays can travel in that direction.
        let exit_margin = entry_margin - min_magnitude.min(DVec3::ZERO) * scene_distance;
        let origin_bounds =
            [origin + entry_margin.copysign(direction), origin - exit_margin.copysign(direction)];
        let origin_bounds = origin_bounds.map(|bound| bound.as_vec3a());
        let reciprocal_directions = [max_magnitude, min_magnitude.max(DVec3::ZERO)];
        let reciprocal_directions =
            reciprocal_directions.map(|magnitude| magnitude.copysign(direction).as_vec3a().recip());
        let select_planes = |axis: usize| match direction[axis].is_sign_negative() {
            true => [axis + 3, axis],
            false => [axis, axis + 3],
        };
        let splat_axes = |[entry_values, exit_values]: [Vec3A; 2]| {
            let splat_axis =
                |axis: usize| [Vec4::splat(entry_values[axis]), Vec4::splat(exit_values[axis])];
            [splat_axis(0), splat_axis(1), splat_axis(2)]
        };
        Self {
            plane_indices: [select_planes(0), select_planes(1), select_planes(2)],
            origin_bounds: splat_axes(origin_bounds),
            reciprocal_directions: splat_axes(reciprocal_directions),
        }
    }

    /// Returns the entry distance of each child, and a bit mask of those hit within `max_distance`.
    #[inline(always)]
    fn intersect_children(
        &self,
        node: &BvhNode,
        max_distance: f32,
    ) -> ([f32; BvhNode::WIDTH], u32) {
        let (low_lanes, high_lanes) = (
            self.intersect_four_boxes(&node.planes[0], max_distance),
            self.intersect_four_boxes(&node.planes[1], max_distance),
        );
        (bytemuck::cast([low_lanes.0, high_lanes.0]), low_lanes.1 | high_lanes.1 << 4)
    }

    #[inline(always)]
    fn intersect_four_boxes(&self, planes: &[Vec4; 6], max_distance: f32) -> (Vec4, u32) {
        let compute_distances = |axis: usize, side: usize| {
            (planes[self.plane_indices[axis][side]] - self.origin_bounds[axis][side])
                * self.reciprocal_directions[axis][side]
        };
        let entry_distances = compute_distances(0, 0)
            .max(compute_distances(1, 0))
            .max(compute_distances(2, 0).max(Vec4::ZERO));
        let exit_distances = compute_distances(0, 1)
            .min(compute_distances(1, 1))
            .min(compute_distances(2, 1).min(Vec4::splat(max_distance)));
        (entry_distances, entry_distances.cmple(exit_distances * DISTANCE_ERROR_SCALE).bitmask())
    }
}

/// A child whose box the ray intersects.
#[derive(Clone, Copy, Default)]
struct ChildHit {
    distance: f32,
    first_index: u32,
    tag: u32,
}

impl Bvh8 {
    /// Calls `visit` with the list index and item range of each leaf hit within `max_distance`, in
    /// approximately front-to-back order. `visit` may reduce `max_distance`, or stop the traversal.
    /// `locate_item` maps a list index and an item index to an address and a size, for prefetching.
    #[inline]
    pub fn traverse(
        &self,
        locate_item: &impl Fn(usize, usize) -> (*const u8, usize),
        ray: &TraversalRay,
        max_distance: &mut f64,
        visit: &mut impl FnMut(usize, Range<usize>, &mut f64) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Some(root_index) = self.nodes.len().checked_sub(1) else {
            return ControlFlow::Continue(());
        };
        let root =
            ChildHit { distance: 0.0, first_index: root_index as u32, tag: BvhNode::INNER_TAG };
        self.traverse_subtree(root, locate_item, ray, max_distance, visit)
    }

    fn traverse_subtree(
        &self,
        mut current_child: ChildHit,
        locate_item: &impl Fn(usize, usize) -> (*const u8, usize),
        ray: &TraversalRay,
        max_distance: &mut f64,
        visit: &mut impl FnMut(usize, Range<usize>, &mut f64) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        const STACK_CAPACITY: usize = 24;
        let mut stack = [ChildHit::default(); STACK_CAPACITY];
        let mut stack_size = 0;
        loop {
            let first_index = current_child.first_index as usize;
            if current_child.tag != BvhNode::INNER_TAG {
                visit(
                    current_child.tag as usize >> 8,
                    first_index..first_index + usize::from(current_child.tag as u8),
                    max_distance,
                )?;
            } else if stack_size + BvhNode::WIDTH > STACK_CAPACITY {
                // The stack could overflow, so continue recursively with a new one.
                self.traverse_subtree(current_child, locate_item, ray, max_distance, visit)?;
            } else {
                let node = &self.nodes[first_index];
                let (entry_distances, mut hit_mask) =
                    ray.intersect_children(node, *max_distance as f32);
                let pop_child = |hit_mask: &mut u32| {
                    let lane = hit_mask.trailing_zeros() as usize % BvhNode::WIDTH;
                    *hit_mask &= *hit_mask - 1;
                    let (first_index, tag) = (node.first_indices[lane], node.tags[lane]);
                    let node_address =
                        self.nodes.as_ptr().wrapping_add(first_index as usize).cast::<u8>();
                    // Four prefetches cover an inner node, or the triangles of a leaf.
                    let prefetch_spans = (
                        (node_address, size_of::<BvhNode>() / 4),
                        locate_item(tag as usize >> 8, first_index as usize),
                    );
                    let (start_address, stride) = select_unpredictable(
                        tag == BvhNode::INNER_TAG,
                        prefetch_spans.0,
                        prefetch_spans.1,
                    );
                    (0..4).for_each(|prefetch_index| {
                        prefetch_line(start_address.wrapping_add(prefetch_index * stride))
                    });
                    ChildHit { distance: entry_distances[lane], first_index, tag }
                };
                if hit_mask != 0 {
                    current_child = pop_child(&mut hit_mask);
                    while hit_mask != 0 {
                        let mut sibling = pop_child(&mut hit_mask);
                        if sibling.distance < current_child.distance {
                            std::mem::swap(&mut sibling, &mut current_child);
                        }
                        stack[stack_size] = sibling;
                        stack_size += 1;
                    }
                    continue;
                }
            }
            loop {
                let Some(top_index) = stack_size.checked_sub(1) else {
                    return ControlFlow::Continue(());
                };
                (current_child, stack_size) = (stack[top_index], top_index);
                if current_child.distance <= *max_distance as f32 * DISTANCE_ERROR_SCALE {
                    break;
                }
            }
        }
    }
}
