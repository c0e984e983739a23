//! Grid clustering, which reduces millions of elements to thousands of boxes for partitioning.

use foldhash::HashMap;
use glam::{IVec3, Vec3, Vec3A};

use super::ElementList;
use crate::model::{Bounds, Buffer};
use crate::task::parallel;

/// The bounding box of nearby elements, relative to the local origin.
#[derive(Clone, Copy)]
pub(super) struct Cluster {
    pub index: u32,
    pub min: Vec3,
    pub max: Vec3,
}

impl Cluster {
    pub fn to_bounds(self) -> Bounds {
        // Expanding by one ULP compensates for the rounding to `f32`.
        let (min, max) = (self.min.map(f32::next_down), self.max.map(f32::next_up));
        Bounds { min: min.as_dvec3().into(), max: max.as_dvec3().into() }
    }
}

/// Consecutive elements of one [`ElementList`], with their clusters.
pub(super) struct ClusteredChunk<'a> {
    pub list_index: usize,
    pub corners_per_element: usize,
    pub indices: &'a [u32],
    pub first_cluster_index: usize,
    /// The cluster index of each element, relative to `first_cluster_index`.
    pub element_cluster_indices: Vec<u16>,
}

/// Clusters the elements of `element_lists`. `local_positions` has the vertex positions of each
/// list.
///
/// Within a chunk, elements up to half of `cell_size` share a cluster if their first corners are in
/// the same grid cell. Each larger element is a separate cluster.
pub(super) fn build_clusters<'a>(
    element_lists: &[ElementList<'a>],
    local_positions: &[Buffer<[f32; 3]>],
    cell_size: f32,
) -> (Vec<Cluster>, Vec<ClusteredChunk<'a>>) {
    const ELEMENTS_PER_CHUNK: usize = 1 << 14;
    let jobs = element_lists.iter().enumerate().flat_map(|(list_index, list)| {
        let chunks = list.indices.chunks(ELEMENTS_PER_CHUNK * list.corners_per_element);
        chunks.map(move |indices| (list_index, indices))
    });
    let chunk_results = parallel::map_weighted(
        jobs,
        |(_, indices)| indices.len(),
        |corners: &mut Vec<Vec3A>, (list_index, indices)| {
            let positions = &local_positions[list_index][..];
            let corners_per_element = element_lists[list_index].corners_per_element;
            // A separate fetch loop overlaps many cache misses.
            corners.clear();
            corners.extend(indices.iter().map(|&vertex| Vec3A::from(positions[vertex as usize])));
            let (cluster_boxes, element_cluster_indices) =
                cluster_elements(corners.chunks_exact(corners_per_element), cell_size);
            let chunk = ClusteredChunk {
                list_index,
                corners_per_element,
                indices,
                first_cluster_index: 0,
                element_cluster_indices,
            };
            (cluster_boxes, chunk)
        },
    );
    let mut clusters = Vec::new();
    let chunks =
        chunk_results.into_iter().map(|(cluster_boxes, chunk)| {
            let first_cluster_index = clusters.len();
            clusters.extend(
                (first_cluster_index as u32..)
                    .zip(cluster_boxes)
                    .map(|(index, [min, max])| Cluster { index, min: min.into(), max: max.into() }),
            );
            ClusteredChunk { first_cluster_index, ..chunk }
        });
    let chunks = chunks.collect();
    (clusters, chunks)
}

/// Returns the `[min, max]` box of each cluster, and the cluster index of each element.
fn cluster_elements<'a>(
    elements: impl Iterator<Item = &'a [Vec3A]>,
    cell_size: f32,
) -> (Vec<[Vec3A; 2]>, Vec<u16>) {
    let mut cluster_boxes: Vec<[Vec3A; 2]> = Vec::new();
    let mut cluster_indices_by_cell: HashMap<IVec3, usize> = HashMap::default();
    // The last cell is cached, because most elements are in the same cell as their predecessor.
    let (mut cell_min, mut cell_cluster_index) = (Vec3A::NAN, 0);
    let element_cluster_indices = elements.map(|corners| {
        let first_corner = corners[0];
        let (min, max) =
            corners[1..].iter().fold((first_corner, first_corner), |(min, max), &corner| {
                (min.min(corner), max.max(corner))
            });
        let is_small = (max - min).cmple(Vec3A::splat(cell_size / 2.0)).all();
        if is_small
            && !(first_corner.cmpge(cell_min) & first_corner.cmplt(cell_min + cell_size)).all()
        {
            let cell = (first_corner / cell_size).floor();
            cell_min = cell * cell_size;
            cell_cluster_index =
                *cluster_indices_by_cell.entry(cell.as_ivec3()).or_insert(cluster_boxes.len());
        }
        let cluster_index = if is_small { cell_cluster_index } else { cluster_boxes.len() };
        match cluster_boxes.get_mut(cluster_index) {
            Some([box_min, box_max]) => (*box_min, *box_max) = (box_min.min(min), box_max.max(max)),
            None => cluster_boxes.push([min, max]),
        }
        cluster_index as u16
    });
    let element_cluster_indices = element_cluster_indices.collect();
    (cluster_boxes, element_cluster_indices)
}
