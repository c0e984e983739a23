//! Builds a [`Bvh8`] with obvhs, which implements Meister and Bittner, "Parallel Locally-Ordered
//! Clustering for Bounding Volume Hierarchy Construction" (TVCG 2018).

use glam::Vec3A;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::node::Bvh2Node;
use obvhs::ploc::{PlocBuilder, SortPrecision};

use super::bvh::{Bvh8, BvhNode};
use crate::task::{memory, parallel};

/// The maximum leaf count of one clustering job, chosen so that the job fits in a core's cache.
const MAX_CELL_LEAVES: usize = 4096;

/// Creates a leaf for `item_count` items of list `list_index`, starting at `first_index`.
pub(super) fn create_leaf(
    bounds: Aabb,
    list_index: usize,
    first_index: usize,
    item_count: usize,
) -> Bvh2Node {
    // Clustering merges only one pair per pass if all costs tie, as on a regular grid. Padding each
    // box by a small pseudorandom amount breaks the ties.
    let hash =
        (first_index as u32 ^ (list_index as u32).reverse_bits() >> 8).wrapping_mul(0x9e37_79b9);
    let jitter = (hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b) as f32 / u32::MAX as f32;
    let padding = Vec3A::splat(bounds.diagonal().max_element().min(f32::MAX) * jitter / 256.0);
    let bounds = Aabb::new(bounds.min - padding, bounds.max + padding);
    Bvh2Node::new(bounds, BvhNode::pack_tag(list_index, item_count), first_index as u32)
}

/// Returns the BVH over `leaves`, and its bounding box.
pub(super) fn build_bvh(mut leaves: Vec<Bvh2Node>) -> (Bvh8, Aabb) {
    let mut nodes = Vec::new();
    if leaves.len() > MAX_CELL_LEAVES {
        let cells = parallel::map(partition_leaves(&mut leaves), |cell| {
            let mut cell_nodes = Vec::new();
            (cluster_leaves(cell.to_vec(), &mut cell_nodes), cell_nodes)
        });
        leaves.clear();
        let node_count = cells.iter().map(|(_, cell_nodes)| cell_nodes.len() + 1).sum();
        memory::reserve_capacity(&mut nodes, node_count, node_count);
        for (bounds, cell_nodes) in cells {
            let node_offset = nodes.len() as u32;
            nodes
                .extend(cell_nodes.into_iter().map(|node| offset_child_indices(node, node_offset)));
            leaves.push(Bvh2Node::new(bounds, BvhNode::INNER_TAG, nodes.len() as u32 - 1));
        }
    }
    let bounds = cluster_leaves(leaves, &mut nodes);
    (Bvh8 { nodes }, bounds)
}

/// Splits `leaves` at the median of the longest axis, until each cell has at most `MAX_CELL_LEAVES`.
fn partition_leaves(leaves: &mut [Bvh2Node]) -> Vec<&mut [Bvh2Node]> {
    let mut cells = vec![leaves];
    while cells[0].len() > MAX_CELL_LEAVES {
        let cell_halves = parallel::map(cells, |cell| {
            let sampled_leaves = cell.iter().step_by((cell.len() / 256) | 1);
            let centers = sampled_leaves.map(|leaf| Aabb::from_point(leaf.aabb().center()));
            let axis = merge_bounds(centers).largest_axis();
            let get_sort_key = |leaf: &Bvh2Node| leaf.min[axis] + leaf.max[axis];
            let median_index = cell.len().div_ceil(2);
            cell.select_nth_unstable_by(median_index, |left_leaf, right_leaf| {
                get_sort_key(left_leaf).total_cmp(&get_sort_key(right_leaf))
            });
            <[_; 2]>::from(cell.split_at_mut(median_index))
        });
        cells = cell_halves.into_iter().flatten().collect();
    }
    cells
}

fn merge_bounds(boxes: impl Iterator<Item = Aabb>) -> Aabb {
    boxes.fold(Aabb::INVALID, |merged_bounds, bounds| merged_bounds.union(&bounds))
}

/// Appends a BVH over `leaves` to `nodes`, root last, and returns its bounding box.
fn cluster_leaves(leaves: Vec<Bvh2Node>, nodes: &mut Vec<BvhNode>) -> Aabb {
    let bounds = merge_bounds(leaves.iter().map(|leaf| *leaf.aabb()));
    if leaves.len() > BvhNode::WIDTH {
        // Morton codes over a cube keep the clusters of an elongated model compact.
        let bounding_cube = Aabb::new(bounds.min, bounds.min + bounds.diagonal().max_element());
        let mut binary_bvh = Bvh2::default();
        // The builder is used directly since obvhs's helpers read a clock, which wasm lacks.
        let mut builder = PlocBuilder::new();
        builder.current_nodes = leaves;
        // Its wide search does not terminate if areas overflow, so then all passes use the narrow one.
        let narrow_pass_count =
            if bounding_cube.half_area() < f32::MAX / 2.0 { 0 } else { usize::MAX };
        builder.build_ploc_from_leaves::<2, false>(
            &mut binary_bvh,
            bounding_cube,
            SortPrecision::U64,
            narrow_pass_count,
        );
        collapse_binary_tree(&binary_bvh.nodes, nodes);
    } else if !leaves.is_empty() {
        let mut root = BvhNode::EMPTY;
        leaves.iter().enumerate().for_each(|(lane, leaf)| set_child(&mut root, lane, leaf));
        nodes.reserve_exact(1);
        nodes.push(root);
    }
    bounds
}

/// Appends a binary tree to `nodes` as 8-wide nodes, root last. Each subtree is contiguous.
fn collapse_binary_tree(binary_nodes: &[Bvh2Node], nodes: &mut Vec<BvhNode>) {
    let (lane_counts, node_count) = compute_lane_counts(binary_nodes);
    nodes.reserve_exact(node_count);
    nodes.resize(nodes.len() + node_count, BvhNode::EMPTY);
    let mut node_index = nodes.len();
    let mut stack = vec![(binary_nodes[0].first_index as usize, None::<(usize, usize)>)];
    let mut pending_child_indices = Vec::new();
    while let Some((left_index, parent_link)) = stack.pop() {
        node_index -= 1;
        if let Some((parent_index, lane)) = parent_link {
            nodes[parent_index].first_indices[lane] = node_index as u32;
        }
        pending_child_indices.extend([left_index, left_index + 1]);
        let mut lane = 0;
        while let Some(child_index) = pending_child_indices.pop() {
            let mut child = binary_nodes[child_index];
            let left_index = child.first_index as usize;
            if lane_counts[child_index] > 1 {
                pending_child_indices.extend([left_index, left_index + 1]);
                continue;
            }
            if !child.is_leaf() {
                stack.push((left_index, Some((node_index, lane))));
                child.prim_count = BvhNode::INNER_TAG;
            }
            set_child(&mut nodes[node_index], lane, &child);
            lane += 1;
        }
    }
}

/// Returns the number of wide-node lanes that each binary node fills, and the wide node count.
///
/// Bottom-up, a node's children are collapsed into it while their lanes fit. A lane count of 1 marks
/// a leaf, or a node that becomes a wide node.
fn compute_lane_counts(binary_nodes: &[Bvh2Node]) -> (Vec<usize>, usize) {
    let (mut lane_counts, mut node_count) = (vec![1; binary_nodes.len()], 1);
    for (index, node) in binary_nodes.iter().enumerate().rev().filter(|(_, node)| !node.is_leaf()) {
        let (left_index, right_index) = (node.first_index as usize, node.first_index as usize + 1);
        while lane_counts[left_index] + lane_counts[right_index] > BvhNode::WIDTH {
            let wider_child_index = if lane_counts[left_index] > lane_counts[right_index] {
                left_index
            } else {
                right_index
            };
            (lane_counts[wider_child_index], node_count) = (1, node_count + 1);
        }
        lane_counts[index] = lane_counts[left_index] + lane_counts[right_index];
    }
    (lane_counts, node_count)
}

fn set_child(node: &mut BvhNode, lane: usize, child: &Bvh2Node) {
    let planes = &mut node.planes[lane / 4];
    for axis in 0..3 {
        planes[axis][lane % 4] = child.min[axis];
        planes[axis + 3][lane % 4] = child.max[axis];
    }
    (node.first_indices[lane], node.tags[lane]) = (child.first_index, child.prim_count);
}

/// Adds `node_offset` to the indices of the inner children of `node`, for a relocated subtree.
fn offset_child_indices(mut node: BvhNode, node_offset: u32) -> BvhNode {
    for (first_index, tag) in node.first_indices.iter_mut().zip(node.tags) {
        *first_index += if tag == BvhNode::INNER_TAG { node_offset } else { 0 };
    }
    node
}
