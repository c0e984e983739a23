//! Conversion of each batch's corners to an indexed primitive, in parallel.

use std::ops::Range;

use super::IndexedPrimitive;
use super::batches::BatchRange;
use crate::Result;
use crate::geometry::{CornerIndices, Triangulator, Welder, compute_indexed_bounds};
use crate::model::{Bounds, Buffer, Topology};
use crate::obj::read::elements::{
    self, ElementOffset, Elements, NO_INDEX, count_corners, count_faces,
};
use crate::task::memory::split_mut;
use crate::task::parallel::GRAIN_SIZE;
use crate::task::{memory, parallel};

/// The result of welding one batch.
struct WeldResult {
    /// For each attribute, the vertex count, or 0 if the attribute is absent.
    attribute_counts: [u32; 3],
    bounds: Bounds,
}

#[derive(Default)]
struct IndexingScratch {
    welder: Welder,
    triangulator: Triangulator,
    /// The vertex index of each polygon corner, which is needed only for triangulation.
    polygon_indices: Vec<u32>,
    /// The sequence 0, 1, 2, ...
    identity_indices: Vec<u32>,
}

/// Welds and triangulates `elements`. Appends one primitive for each of `batches`, which must cover
/// them in order.
pub(super) fn build_indexed_primitives(
    topology: Topology,
    elements: Elements,
    batches: &[BatchRange],
    positions: &[[f64; 3]],
    primitives: &mut Vec<IndexedPrimitive>,
) -> Result<()> {
    let Elements { corners: [mut corners, mut uv_indices, mut normal_indices], face_sizes, .. } =
        elements;
    let has_polygons = !face_sizes.is_empty();
    let count_indices = |BatchRange { range, .. }: &BatchRange| {
        if has_polygons { count_triangle_indices(range) } else { count_corners(range) }
    };
    // With polygons, `output_indices` receives the index buffer and `corners` each vertex's
    // position index.
    // Without them, `corners` becomes the index buffer and `output_indices` receives the position
    // indices.
    let mut output_indices = memory::allocate_zeroed(batches.iter().map(count_indices).sum());

    let mut attribute_slices =
        [&mut corners, &mut uv_indices, &mut normal_indices].map(|index_list| {
            split_mut(index_list, batches.iter().map(|batch| count_corners(&batch.range)))
        });
    let jobs =
        batches.iter().zip(split_mut(&mut output_indices, batches.iter().map(count_indices)));
    let jobs = jobs.map(move |(batch, output_indices)| {
        (
            batch,
            attribute_slices.each_mut().map(|batch_slices| batch_slices.next().unwrap_or_default()),
            output_indices,
        )
    });
    let weld_results = parallel::map_weighted(
        jobs,
        |(batch, ..)| count_corners(&batch.range),
        |scratch: &mut IndexingScratch, (batch, [corners, attributes @ ..], output_indices)| {
            let faces = FaceRange { face_sizes: &face_sizes, range: batch.range.clone() };
            let IndexingScratch { welder, triangulator, polygon_indices, identity_indices } =
                scratch;
            let attributes = attributes.map(discard_if_absent);
            let [uv_count, normal_count] = attributes.each_ref().map(|index_list| index_list.len());
            let is_faceted = faces.is_faceted(attributes[1]);
            let (vertex_indices, position_indices, triangles): (&[u32], &[u32], _) =
                match (has_polygons, is_faceted) {
                    (true, true) => {
                        identity_indices
                            .extend(identity_indices.len() as u32..corners.len() as u32);
                        (&identity_indices[..corners.len()], corners, Some(output_indices))
                    }
                    (true, false) => {
                        polygon_indices.clear();
                        memory::reserve_capacity(polygon_indices, corners.len(), 0);
                        polygon_indices.extend_from_slice(corners);
                        let vertex_count = CornerIndices {
                            corners: polygon_indices,
                            positions: corners,
                            attributes,
                        }
                        .weld(welder);
                        (polygon_indices, &corners[..vertex_count], Some(output_indices))
                    }
                    (false, _) => {
                        let mut indices =
                            CornerIndices { corners, positions: output_indices, attributes };
                        let vertex_count = match is_faceted {
                            true => indices.create_vertex_per_corner(),
                            false => indices.weld(welder),
                        };
                        (corners, &output_indices[..vertex_count], None)
                    }
                };
            let vertex_count = position_indices.len();
            let attribute_counts = [vertex_count, uv_count, normal_count]
                .map(|value_count| value_count.min(vertex_count) as u32);
            // This branch-free loop runs first, so that triangulation finds the positions in cache.
            let bounds = compute_indexed_bounds(position_indices, positions);
            if let Some(triangles) = triangles {
                let get_position =
                    move |vertex: u32| positions[position_indices[vertex as usize] as usize].into();
                triangulate_faces(&faces, vertex_indices, get_position, triangles, triangulator)
                    .map_err(Box::new)?;
            }
            Ok::<_, Box<crate::Error>>(WeldResult { attribute_counts, bounds })
        },
    );

    let (mut indices, position_indices) =
        if has_polygons { (output_indices, corners) } else { (corners, output_indices) };
    indices.shrink_to_fit();
    let indices = Buffer::from(indices);
    let attribute_indices = [position_indices, uv_indices, normal_indices].map(Buffer::from);
    let mut index_end = 0;
    memory::reserve_capacity(primitives, primitives.len() + batches.len(), 0);
    for (batch, weld_result) in batches.iter().zip(weld_results) {
        let WeldResult { attribute_counts, bounds } = weld_result.map_err(|error| *error)?;
        let (index_start, first_corner) = (index_end, batch.range.start.corner);
        index_end += count_indices(batch);
        let attribute_indices =
            std::array::from_fn(|attribute| match attribute_counts[attribute] {
                0 => Buffer::default(),
                value_count => attribute_indices[attribute]
                    .slice(first_corner..first_corner + value_count as usize),
            });
        let indices = indices.slice(index_start..index_end);
        let batch = batch.batch;
        primitives.push(IndexedPrimitive { batch, topology, indices, attribute_indices, bounds });
    }
    Ok(())
}

/// The faces of one batch.
struct FaceRange<'a> {
    /// The corner counts of the faces of all batches.
    face_sizes: &'a [u32],
    range: Range<ElementOffset>,
}

impl FaceRange<'_> {
    /// Whether almost no faces share one of the corners' `normal_indices`, as in flat-shaded CAD
    /// parts. They then share no vertices either, and welding is skipped.
    fn is_faceted(&self, normal_indices: &[u32]) -> bool {
        if normal_indices.is_empty() || !normal_indices.is_sorted() {
            return false;
        }
        let first_corner = self.range.start.corner;
        let faces = elements::iterate_faces(self.face_sizes, self.range.clone());
        let face_start_offsets = faces.map(|face| face.start - first_corner).skip(1);
        let shared_normal_count = face_start_offsets
            .filter(|&start_offset| {
                normal_indices[start_offset - 1] == normal_indices[start_offset]
            })
            .count();
        shared_normal_count <= count_faces(&self.range) / 128
    }
}

/// Returns `indices`, or an empty slice if all are [`NO_INDEX`].
fn discard_if_absent(indices: &mut [u32]) -> &mut [u32] {
    if indices.iter().all(|&index| index == NO_INDEX) { &mut [] } else { indices }
}

fn count_triangle_indices(faces: &Range<ElementOffset>) -> usize {
    3 * (count_corners(faces) - 2 * count_faces(faces))
}

/// Fills `triangles` from `faces`, given the vertex index of each of their corners.
fn triangulate_faces(
    faces: &FaceRange,
    vertex_indices: &[u32],
    get_position: impl Fn(u32) -> glam::DVec3 + Copy + Sync,
    triangles: &mut [u32],
    triangulator: &mut Triangulator,
) -> Result<()> {
    let first_corner = faces.range.start.corner;
    let triangulate_range =
        |triangulator: &mut Triangulator,
         (range, mut output): (Range<ElementOffset>, &mut [u32])| {
            let mut remaining_indices = &vertex_indices[range.start.corner - first_corner..];
            for &face_size in &faces.face_sizes[range.start.face..range.end.face] {
                let face;
                (face, remaining_indices) = remaining_indices.split_at(face_size as usize);
                let triangles;
                (triangles, output) = output.split_at_mut(3 * (face.len() - 2));
                triangulator.triangulate_face(face, get_position, triangles)?;
            }
            Ok(())
        };
    if vertex_indices.len() <= GRAIN_SIZE {
        return triangulate_range(triangulator, (faces.range.clone(), triangles));
    }
    let ranges = elements::split_into_jobs(faces.face_sizes, faces.range.clone());
    let outputs = split_mut(triangles, ranges.clone().map(|range| count_triangle_indices(&range)));
    let jobs = ranges.zip(outputs);
    let results =
        parallel::map_weighted(jobs, |(range, _)| count_corners(range), triangulate_range);
    results.into_iter().collect()
}
