//! Spatial partitioning of triangles, segments or points into pieces of bounded radius.
//!
//! Elements are never clipped: each belongs to exactly one piece. They are clustered on a grid, and
//! the set of clusters is then split by axis-aligned planes, largest piece first.

mod clusters;

use glam::{DVec3, Vec3};

use super::WorldPositions;
use super::gather::gather_values;
use super::origin::{choose_origin, compute_axis_radii, compute_radius};
use crate::model::Bounds;
use crate::task::memory;
use clusters::{Cluster, ClusteredChunk, build_clusters};

/// Indexed elements that all have the same number of corners.
#[derive(Clone, Copy)]
pub(crate) struct ElementList<'a> {
    /// The vertex index of each corner.
    pub indices: &'a [u32],
    /// 3 for triangles, 2 for segments, 1 for points.
    pub corners_per_element: usize,
    /// For each vertex, its index in the shared positions.
    pub position_indices: &'a [u32],
}

/// The constraints on the pieces of a [`Partition`]. Lengths are in metres.
#[derive(Clone, Copy)]
pub(crate) struct PartitionOptions {
    /// The target for the distance along any axis from a piece's origin to its vertices. It is
    /// exceeded only where elements are too large for it, or when `max_piece_count` is reached.
    pub max_radius: f64,
    /// Origins are multiples of this value. It must be a small fraction of `max_radius`, and a
    /// power of two that is at least the spacing of `f32` at the world coordinates in use.
    pub origin_step: f64,
    /// At least 2.
    pub max_piece_count: u8,
}

impl PartitionOptions {
    /// Whether `bounds` is within `max_radius` of its origin.
    pub fn fits_one_piece(&self, bounds: Bounds) -> bool {
        compute_radius(bounds, choose_origin(bounds, self.origin_step)) <= self.max_radius
    }
}

/// An assignment of elements to pieces. It does not depend on the thread count.
pub(crate) struct Partition<'a> {
    chunks: Vec<ClusteredChunk<'a>>,
    /// The piece index of each cluster.
    cluster_piece_indices: Vec<u8>,
    piece_count: usize,
}

/// The elements of one [`ElementList`] that belong to one piece.
pub(crate) struct ElementSubset {
    pub list_index: usize,
    pub piece_index: usize,
    /// A subsequence of [`ElementList::indices`].
    pub indices: Vec<u32>,
}

impl<'a> Partition<'a> {
    /// Partitions the elements of all `element_lists` together. `bounds` is their world-space
    /// bounding box.
    pub fn new(
        element_lists: &[ElementList<'a>],
        positions: WorldPositions,
        bounds: Bounds,
        options: PartitionOptions,
    ) -> Self {
        let origin = choose_origin(bounds, options.origin_step);
        let local_positions =
            gather_values(element_lists.iter().map(|list| list.position_indices), |index| {
                (positions.get(index as u32) - origin).as_vec3().to_array()
            });
        let cell_size = (options.max_radius / 8.0) as f32;
        let (clusters, chunks) = build_clusters(element_lists, &local_positions, cell_size);
        drop(local_positions);

        let mut cluster_piece_indices = vec![0; clusters.len()];
        let groups = group_clusters(clusters, options);
        for (piece_index, group) in groups.iter().enumerate() {
            for cluster in &group.clusters {
                cluster_piece_indices[cluster.index as usize] = piece_index as u8;
            }
        }
        Self { chunks, cluster_piece_indices, piece_count: groups.len() }
    }

    pub fn piece_count(&self) -> usize {
        self.piece_count
    }

    /// The non-empty subsets, ordered by list and then by piece. Indices are copied lazily, one
    /// list at a time.
    pub fn iterate_subsets(&self) -> impl Iterator<Item = ElementSubset> + Send {
        self.chunks.chunk_by(|a, b| a.list_index == b.list_index).flat_map(|chunks| {
            let list_index = chunks[0].list_index;
            let subsets = self.partition_indices(chunks).into_iter().enumerate();
            subsets.filter(|(_, indices)| !indices.is_empty()).map(move |(piece_index, indices)| {
                ElementSubset { list_index, piece_index, indices }
            })
        })
    }

    /// The indices of `chunks`, split by piece.
    fn partition_indices(&self, chunks: &[ClusteredChunk]) -> Vec<Vec<u32>> {
        let cluster_piece_indices = &self.cluster_piece_indices[..];
        let get_piece_index = |chunk: &ClusteredChunk, cluster_index: u16| {
            usize::from(
                cluster_piece_indices[chunk.first_cluster_index + usize::from(cluster_index)],
            )
        };
        // Runs of consecutive elements in the same piece, as `(piece_index, indices)`.
        let runs = chunks.iter().flat_map(|chunk| {
            let mut remaining_indices = chunk.indices;
            let is_same_piece =
                move |&a: &u16, &b: &u16| get_piece_index(chunk, a) == get_piece_index(chunk, b);
            chunk.element_cluster_indices.chunk_by(is_same_piece).map(move |run| {
                let indices = remaining_indices.split_off(..run.len() * chunk.corners_per_element);
                (get_piece_index(chunk, run[0]), indices.unwrap_or_default())
            })
        });
        let mut index_counts = vec![0; self.piece_count];
        runs.clone().for_each(|(piece_index, indices)| index_counts[piece_index] += indices.len());
        let mut subsets: Vec<Vec<u32>> =
            index_counts.into_iter().map(memory::allocate_with_capacity).collect();
        runs.for_each(|(piece_index, indices)| subsets[piece_index].extend_from_slice(indices));
        subsets
    }
}

/// Returns one group of `clusters` for each piece.
fn group_clusters(clusters: Vec<Cluster>, options: PartitionOptions) -> Vec<ClusterGroup> {
    let (regular_clusters, oversized_clusters): (Vec<_>, Vec<_>) =
        clusters.into_iter().partition(|cluster| {
            f64::from((cluster.max - cluster.min).max_element()) < options.max_radius
                || options.fits_one_piece(cluster.to_bounds())
        });
    // Oversized elements get separate pieces, so that they do not enlarge those of the others.
    let mut groups: Vec<ClusterGroup> = [regular_clusters, oversized_clusters]
        .into_iter()
        .filter(|clusters| !clusters.is_empty())
        .map(|clusters| ClusterGroup::new(clusters, options))
        .collect();
    let get_priority =
        |group: &ClusterGroup| (group.target_radius == options.max_radius, group.radius.to_bits());
    while groups.len() < options.max_piece_count.into() {
        let splittable_groups = groups.iter_mut().filter(|group| group.split_plane.is_some());
        let Some(group) = splittable_groups.max_by_key(|group| get_priority(group)) else { break };
        let upper_group = group.split_off(options);
        groups.extend(upper_group);
    }
    groups
}

/// The clusters of a candidate piece.
struct ClusterGroup {
    clusters: Vec<Cluster>,
    radius: f64,
    /// The smallest radius that splitting can achieve, rounded up to a power of two, where `f32`
    /// precision changes. It is at least `max_radius`.
    target_radius: f64,
    /// The axis and coordinate that split the cluster centres, if `radius` exceeds the target.
    split_plane: Option<(usize, f32)>,
}

impl ClusterGroup {
    fn new(clusters: Vec<Cluster>, options: PartitionOptions) -> Self {
        let (mut union_box, mut max_cluster_size) = (clusters[0], Vec3::ZERO);
        let (mut min_center, mut max_center) = (Vec3::MAX, Vec3::MIN);
        for &Cluster { min, max, .. } in &clusters {
            (union_box.min, union_box.max) = (union_box.min.min(min), union_box.max.max(max));
            max_cluster_size = max_cluster_size.max(max - min);
            let center = min.midpoint(max);
            (min_center, max_center) = (min_center.min(center), max_center.max(center));
        }
        let bounds = union_box.to_bounds();
        let axis_radii = compute_axis_radii(bounds, choose_origin(bounds, options.origin_step));
        let max_cluster_radius = f64::from(max_cluster_size.max_element()) / 2.0;
        let target_radius = max_cluster_radius.log2().ceil().exp2().max(options.max_radius);
        let splittable_axes =
            axis_radii.cmpgt(DVec3::splat(target_radius)) & max_center.cmpgt(min_center);
        let split_plane = splittable_axes.any().then(|| {
            let axis = DVec3::select(splittable_axes, axis_radii, DVec3::ZERO).max_position();
            // Each side gets a whole number of the widest slabs that meet `target_radius`.
            let slab_width =
                (2.0 * target_radius - options.origin_step) as f32 - max_cluster_size[axis];
            let extent = (max_center - min_center)[axis];
            let slab_count =
                (extent / slab_width).ceil().min(options.max_piece_count.into()).max(2.0);
            (axis, min_center[axis] + extent * ((slab_count / 2.0).floor() / slab_count))
        });
        Self { clusters, radius: axis_radii.max_element(), target_radius, split_plane }
    }

    /// Removes and returns the clusters above `split_plane`, unless either side would be empty.
    fn split_off(&mut self, options: PartitionOptions) -> Option<Self> {
        let (axis, coordinate) = self.split_plane.take()?;
        let is_above = |cluster: &mut Cluster| cluster.min.midpoint(cluster.max)[axis] > coordinate;
        let upper_clusters: Vec<Cluster> = self.clusters.extract_if(.., is_above).collect();
        if upper_clusters.is_empty() || self.clusters.is_empty() {
            self.clusters.extend(upper_clusters);
            return None;
        }
        self.clusters.shrink_to_fit();
        *self = Self::new(std::mem::take(&mut self.clusters), options);
        Some(Self::new(upper_clusters, options))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Placement;

    const OPTIONS: PartitionOptions =
        PartitionOptions { max_radius: 16.0, origin_step: 1.0, max_piece_count: 255 };

    /// A 400 m strip of 1 m triangles at survey coordinates: its positions and indices.
    fn create_strip() -> (Vec<[f64; 3]>, Vec<u32>) {
        let positions = (0..402).map(|index| [4.1e6 + f64::from(index), f64::from(index % 2), 0.0]);
        (positions.collect(), (0..400).flat_map(|index| [index, index + 1, index + 2]).collect())
    }

    /// The indices of each piece.
    fn partition_triangles(
        file_positions: &[[f64; 3]],
        indices: &[u32],
        options: PartitionOptions,
    ) -> Vec<Vec<u32>> {
        let position_indices: Vec<u32> = (0..file_positions.len() as u32).collect();
        let list =
            ElementList { indices, corners_per_element: 3, position_indices: &position_indices };
        let positions = WorldPositions { file_positions, placement: Placement::default() };
        let bounds = crate::geometry::compute_indexed_bounds(indices, file_positions);
        let partition = Partition::new(&[list], positions, bounds, options);
        partition.iterate_subsets().map(|subset| subset.indices).collect()
    }

    #[test]
    fn each_triangle_is_in_exactly_one_piece_within_max_radius() {
        let (positions, indices) = create_strip();
        let pieces = partition_triangles(&positions, &indices, OPTIONS);
        assert!((13..=26).contains(&pieces.len()), "{}", pieces.len());
        for piece in &pieces {
            let bounds = crate::geometry::compute_indexed_bounds(piece, &positions);
            assert!(OPTIONS.fits_one_piece(bounds), "{bounds:?}");
        }
        let mut triangles = pieces.concat().as_chunks::<3>().0.to_vec();
        triangles.sort_unstable();
        assert_eq!(triangles.as_flattened(), indices);
    }

    #[test]
    fn piece_count_is_limited() {
        let (positions, indices) = create_strip();
        let options = PartitionOptions { max_piece_count: 4, ..OPTIONS };
        assert_eq!(partition_triangles(&positions, &indices, options).len(), 4);
    }

    #[test]
    fn oversized_triangle_gets_a_separate_piece() {
        let (positions, _) = create_strip();
        let pieces = partition_triangles(&positions, &[0, 1, 2, 0, 1, 400, 1, 2, 3], OPTIONS);
        assert_eq!(pieces, [vec![0, 1, 2, 1, 2, 3], vec![0, 1, 400]]);
    }
}
