//! Assignment of a local origin to each part, and splitting of parts that are too large for one.

use std::ops::Range;

use glam::DVec3;

use super::{IndexedPrimitive, merge_bounds};
use crate::geometry::{
    ElementList, ElementSubset, Lattice, ORIGIN_STEP, Partition, PartitionOptions, Welder,
    WorldPositions, choose_origin, compute_indexed_bounds, compute_radius,
};
use crate::model::{Bounds, Buffer};
use crate::obj::read::elements::POSITION;
use crate::task::parallel;

/// Within this many metres of an origin, `f32` is accurate to 0.122 mm per axis, 0.212 mm in 3D.
const MAX_RADIUS: f64 = 4096.0;
const PARTITION_OPTIONS: PartitionOptions =
    PartitionOptions { max_radius: MAX_RADIUS, origin_step: ORIGIN_STEP, max_piece_count: 200 };

/// A whole part or one spatial piece of it. Each piece becomes one mesh.
pub(super) struct Piece {
    /// An index into the parts of the group table.
    pub part_index: u32,
    /// In world space.
    pub origin: DVec3,
    /// The largest distance along any axis from `origin` to a vertex.
    pub radius: f64,
    pub primitive_range: Range<usize>,
}

/// Groups `primitives`, which are sorted by part, into pieces. Returns the primitives after
/// splitting, and the pieces that index them.
pub(super) fn split_into_pieces(
    primitives: Vec<IndexedPrimitive>,
    positions: WorldPositions,
) -> (Vec<IndexedPrimitive>, Vec<Piece>) {
    let compute_world_bounds = |primitives: &[IndexedPrimitive]| {
        positions.placement.bounds_to_world(merge_bounds(primitives))
    };
    let fits_one_piece =
        |part: &[IndexedPrimitive]| PARTITION_OPTIONS.fits_one_piece(compute_world_bounds(part));
    let is_near_zero = compute_radius(compute_world_bounds(&primitives), DVec3::ZERO) <= MAX_RADIUS;
    let iterate_parts = || primitives.chunk_by(|a, b| a.batch.part_index == b.batch.part_index);
    let oversized_parts: Vec<_> =
        iterate_parts().filter(|part| !is_near_zero && !fits_one_piece(part)).collect();
    let mut pieces: Vec<Piece> = Vec::new();
    let mut add_piece = |primitives: &[IndexedPrimitive]| {
        let bounds = compute_world_bounds(primitives);
        let origin = if is_near_zero { DVec3::ZERO } else { choose_origin(bounds, ORIGIN_STEP) };
        let start_index = pieces.last().map_or(0, |piece| piece.primitive_range.end);
        pieces.push(Piece {
            part_index: primitives[0].batch.part_index,
            origin,
            radius: compute_radius(bounds, origin),
            primitive_range: start_index..start_index + primitives.len(),
        });
    };
    if oversized_parts.is_empty() {
        iterate_parts().for_each(add_piece);
        return (primitives, pieces);
    }
    let mut split_parts = parallel::map(oversized_parts, |part| {
        split_part(part, compute_world_bounds(part), positions)
    })
    .into_iter();
    let mut split_primitives = Vec::new();
    for part in iterate_parts() {
        let part_pieces = if fits_one_piece(part) { None } else { split_parts.next() };
        for piece_primitives in part_pieces.unwrap_or_else(|| vec![part.to_vec()]) {
            add_piece(&piece_primitives);
            split_primitives.extend(piece_primitives);
        }
    }
    (split_primitives, pieces)
}

/// Returns the primitives of each piece of one part, whose world-space bounding box is `bounds`.
fn split_part(
    primitives: &[IndexedPrimitive],
    bounds: Bounds,
    positions: WorldPositions,
) -> Vec<Vec<IndexedPrimitive>> {
    let element_lists = primitives.iter().map(|primitive| ElementList {
        indices: &primitive.indices,
        corners_per_element: primitive.topology.corners(),
        position_indices: &primitive.attribute_indices[POSITION],
    });
    let partition =
        Partition::new(&element_lists.collect::<Vec<_>>(), positions, bounds, PARTITION_OPTIONS);
    let subsets = parallel::map_weighted(
        partition.iterate_subsets(),
        |subset| subset.indices.len(),
        |welder, ElementSubset { list_index, piece_index, indices }| {
            (piece_index, extract_subset(&primitives[list_index], indices, welder, positions))
        },
    );
    let mut pieces = vec![Vec::new(); partition.piece_count()];
    subsets.into_iter().for_each(|(piece_index, primitive)| pieces[piece_index].push(primitive));
    pieces
}

/// A primitive with the elements `indices` of `primitive`, and only the vertices that they use.
fn extract_subset(
    primitive: &IndexedPrimitive,
    mut indices: Vec<u32>,
    welder: &mut Welder,
    positions: WorldPositions,
) -> IndexedPrimitive {
    welder.reset(indices.len(), primitive.attribute_indices[POSITION].len());
    welder.assign_indices(indices.iter_mut().map(|vertex| ([*vertex, 0, 0], vertex)));
    let attribute_indices =
        primitive.attribute_indices.each_ref().map(|index_list| match &index_list[..] {
            [] => Buffer::default(),
            index_list => welder.keys().map(|[vertex, ..]| index_list[vertex as usize]).collect(),
        });
    let bounds = compute_indexed_bounds(&attribute_indices[POSITION], positions.file_positions);
    IndexedPrimitive { indices: indices.into(), attribute_indices, bounds, ..*primitive }
}

/// Returns the positions of each primitive relative to its piece's origin, and the largest rounding
/// error in metres. This is the reader's only conversion of positions from `f64` to `f32`.
pub(super) fn quantize_positions(
    primitives: &[IndexedPrimitive],
    pieces: &[Piece],
    positions: WorldPositions,
) -> (Vec<Buffer<[f32; 3]>>, f64) {
    let origins: Vec<DVec3> = pieces
        .iter()
        .flat_map(|piece| piece.primitive_range.clone().map(|_| piece.origin))
        .collect();
    let index_lists = primitives.iter().map(|primitive| &*primitive.attribute_indices[POSITION]);
    create_lattice(primitives, pieces, positions).quantize_positions(
        index_lists,
        &origins,
        positions,
    )
}

/// The finest lattice that all `pieces` represent exactly.
fn create_lattice(
    primitives: &[IndexedPrimitive],
    pieces: &[Piece],
    positions: WorldPositions,
) -> Lattice {
    if pieces.iter().all(|piece| piece.origin == DVec3::ZERO) {
        return Lattice::default();
    }
    let radius = pieces.iter().map(|piece| piece.radius.min(MAX_RADIUS)).fold(0.0, f64::max);
    let mut lattice = Lattice::new(radius);
    for piece in pieces.iter().filter(|piece| piece.radius > MAX_RADIUS) {
        for primitive in &primitives[piece.primitive_range.clone()] {
            for &index in &*primitive.attribute_indices[POSITION] {
                lattice.coarsen_at(positions.get(index), piece.origin);
            }
        }
    }
    lattice
}
