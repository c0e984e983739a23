//! Triangulation of a large polygon in `O(n log n)` time, where ear clipping can take `O(n²)`.
//!
//! This is the plane sweep of Hertel and Mehlhorn (1983). Corners are visited in order of
//! increasing Y, and each clips the ears that are entirely below the sweep line. A split vertex is
//! first connected to the helper: the highest visited corner of its interval.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use glam::DVec2;

/// Appends the triangles of the counterclockwise `polygon`, as corner indices. If `polygon` touches
/// or crosses itself they may not cover it, which the caller detects by their area.
pub(super) fn triangulate_polygon(polygon: &[[f64; 2]], triangles: &mut Vec<u32>) {
    let mut corners: Vec<u32> = (0..polygon.len() as u32).collect();
    corners.dedup_by_key(|&mut corner| polygon[corner as usize]);
    if corners.len() > 1 {
        corners.pop_if(|&mut last_corner| polygon[last_corner as usize] == polygon[0]);
    }
    let corner_count = corners.len();
    let get_point = |node: usize| Point(polygon[corners[node] as usize].into(), corners[node]);
    let get_neighbours =
        |node: usize| ((node + corner_count - 1) % corner_count, (node + 1) % corner_count);
    let nodes = (0..corner_count)
        .map(|node| Node { point: get_point(node), links: get_neighbours(node).into() });
    let mut boundaries = Boundaries { nodes: nodes.collect(), triangles };
    let mut sweep_order: Vec<usize> = (0..corner_count).collect();
    sweep_order.sort_unstable_by(|&a, &b| get_point(a).compare_sweep_order(get_point(b)));

    // The interior intervals on the sweep line: the left edge of each, and its helper node.
    let mut intervals: BTreeMap<Edge, usize> = BTreeMap::new();
    for node in sweep_order {
        let (current_point, (previous_node, next_node)) = (get_point(node), get_neighbours(node));
        let (previous_point, next_point) = (get_point(previous_node), get_point(next_node));
        let (is_previous_below, is_next_below) =
            (previous_point.is_below(current_point), next_point.is_below(current_point));
        if is_next_below {
            intervals.remove(&Edge { low: next_point, high: current_point });
        }
        let is_reflex = compute_orientation(previous_point, current_point, next_point) < 0.0;
        let is_inside_on_left =
            if is_previous_below == is_next_below { is_reflex } else { is_previous_below };
        let mut right_node = node;
        if is_inside_on_left
            && let Some((_, helper_node)) =
                intervals.range_mut(..Edge { low: current_point, high: current_point }).next_back()
        {
            if !is_previous_below {
                right_node = boundaries.insert_diagonal(*helper_node, node);
            }
            *helper_node = node;
        }
        if !is_previous_below {
            intervals.insert(Edge { low: current_point, high: previous_point }, right_node);
        }
        boundaries.clip_ears(node, PREVIOUS);
        boundaries.clip_ears(right_node, NEXT);
    }
}

/// A corner's position and index.
#[derive(Clone, Copy, PartialEq)]
struct Point(DVec2, u32);

impl Point {
    fn compare_sweep_order(self, other: Self) -> Ordering {
        self.0
            .y
            .total_cmp(&other.0.y)
            .then(self.0.x.total_cmp(&other.0.x))
            .then(self.1.cmp(&other.1))
    }

    fn is_below(self, other: Self) -> bool {
        self.compare_sweep_order(other).is_lt()
    }
}

/// Positive if `a`, `b` and `c` are in counterclockwise order.
fn compute_orientation(a: Point, b: Point, c: Point) -> f64 {
    (b.0 - a.0).perp_dot(c.0 - a.0)
}

/// An edge that intersects the sweep line. Non-crossing edges are ordered from left to right.
#[derive(Clone, Copy, PartialEq)]
struct Edge {
    low: Point,
    high: Point,
}

impl Ord for Edge {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.low.is_below(other.low) {
            return other.cmp(self).reverse();
        }
        let compare_side = |point| {
            0.0.partial_cmp(&compute_orientation(other.low, other.high, point))
                .unwrap_or(Ordering::Equal)
        };
        compare_side(self.low)
            .then_with(|| compare_side(self.high))
            .then(self.low.1.cmp(&other.low.1))
    }
}

impl PartialOrd for Edge {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Edge {}

const PREVIOUS: usize = 0;
const NEXT: usize = 1;

#[derive(Clone, Copy)]
struct Node {
    point: Point,
    links: [usize; 2],
}

/// The boundaries of the untriangulated regions, as circular doubly linked lists.
struct Boundaries<'a> {
    nodes: Vec<Node>,
    triangles: &'a mut Vec<u32>,
}

impl Boundaries<'_> {
    fn link_nodes(&mut self, from_node: usize, to_node: usize) {
        (self.nodes[from_node].links[NEXT], self.nodes[to_node].links[PREVIOUS]) =
            (to_node, from_node);
    }

    /// Splits a boundary along the diagonal from `low_index` to `high_index`. Both nodes stay on
    /// its left side. Returns the copy of `high_index` on its right side.
    fn insert_diagonal(&mut self, low_index: usize, high_index: usize) -> usize {
        let (low_copy_index, high_copy_index) = (self.nodes.len(), self.nodes.len() + 1);
        let (low_node, high_node) = (self.nodes[low_index], self.nodes[high_index]);
        self.nodes.extend([low_node, high_node]);
        self.link_nodes(high_node.links[PREVIOUS], high_copy_index);
        self.link_nodes(high_copy_index, low_copy_index);
        self.link_nodes(low_copy_index, low_node.links[NEXT]);
        self.link_nodes(low_index, high_index);
        high_copy_index
    }

    /// Clips the ears below the sweep line on one `side` of `node`: [`PREVIOUS`] or [`NEXT`].
    fn clip_ears(&mut self, node: usize, side: usize) {
        let current_point = self.nodes[node].point;
        // Only a self-intersecting polygon reaches this limit, and it could otherwise loop forever.
        while self.triangles.len() < 3 * self.nodes.len() {
            let ear_node = self.nodes[node].links[side];
            let opposite_node = self.nodes[ear_node].links[side];
            let (from_node, to_node) =
                if side == NEXT { (node, opposite_node) } else { (opposite_node, node) };
            let [a, b, c] = [from_node, ear_node, to_node].map(|node| self.nodes[node].point);
            if !(b.is_below(current_point)
                && self.nodes[opposite_node].point.is_below(current_point)
                && compute_orientation(a, b, c) > 0.0)
            {
                return;
            }
            self.triangles.extend([a.1, b.1, c.1]);
            self.link_nodes(from_node, to_node);
        }
    }
}
