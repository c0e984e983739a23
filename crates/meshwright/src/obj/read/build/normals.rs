//! Normal generation for corners that have no normal.

use std::hint::select_unpredictable;
use std::ops::Range;

use glam::Vec3A;

use super::face_normals::{FaceGeometry, FaceNormalCalculator};
use crate::geometry::{Normals, Welder};
use crate::obj::read::chunk::Attributes;
use crate::obj::read::elements;
use crate::obj::read::elements::{
    ElementOffset, Elements, FACES, NO_INDEX, count_corners, count_faces,
};
use crate::obj::read::group_table::{GroupTable, Span};
use crate::task::parallel::GRAIN_SIZE;
use crate::task::{memory, parallel};

/// Generates the missing normals of each batch that has any normals or smoothing groups, or for
/// which `mode` requires them. `has_zero_normals` is whether the file has invalid normals.
pub(super) fn generate_missing_normals(
    faces: &mut Elements,
    attributes: &mut Attributes,
    group_table: &GroupTable,
    mode: Normals,
    has_zero_normals: bool,
) {
    let Elements { corners: [corners, _, normal_indices], face_sizes, .. } = faces;
    let spans = &group_table.spans[FACES];
    let get_smoothing_group = |span: &Span| match mode {
        Normals::File | Normals::Always => span.smoothing_group,
        Normals::Flat => 0,
        Normals::Smooth => 1,
    };
    if matches!(mode, Normals::Flat | Normals::Smooth) {
        normal_indices.clear();
    }
    let is_all_flat = mode == Normals::File && spans.iter().all(|span| span.smoothing_group == 0);
    if normal_indices.is_empty() && is_all_flat {
        return;
    }
    memory::reserve_capacity(normal_indices, corners.len(), 0);
    normal_indices.resize(corners.len(), NO_INDEX);
    let geometry = FaceGeometry { corners, face_sizes, positions: &attributes.positions };
    let mut generator =
        NormalGenerator { geometry, normal_indices, normals: &mut attributes.normals };
    if has_zero_normals {
        generator.unassign_zero_normals();
    }

    let incomplete_spans: Vec<&Span> =
        spans.iter().filter(|span| generator.has_missing_normals(span)).collect();
    if incomplete_spans.is_empty() {
        return;
    }
    let mut needs_normals = vec![mode != Normals::File; group_table.batches.values.len()];
    for span in spans {
        let has_any_normal =
            || generator.normal_indices[span.corner_range()].iter().any(|&index| index != NO_INDEX);
        let needs_normals = &mut needs_normals[span.batch_index as usize];
        *needs_normals = *needs_normals || get_smoothing_group(span) != 0 || has_any_normal();
    }
    generator.generate_smooth_normals(
        incomplete_spans
            .iter()
            .map(|&span| (span, get_smoothing_group(span)))
            .filter(|&(_, smoothing_group)| smoothing_group != 0),
    );
    let flat_spans = incomplete_spans.into_iter().filter(|span| {
        needs_normals[span.batch_index as usize] && generator.has_missing_normals(span)
    });
    generator.generate_flat_normals(&flat_spans.collect::<Vec<_>>());
}

/// One parallel job of smoothing. Its buffers are reused for later jobs.
#[derive(Default)]
struct SmoothingJob {
    /// Face ranges, each with its smoothing group.
    face_ranges: Vec<(Range<ElementOffset>, u32)>,
    /// The contribution of each corner to its vertex normal.
    weighted_normals: Vec<Vec3A>,
    calculator: FaceNormalCalculator,
}

struct NormalGenerator<'a> {
    geometry: FaceGeometry<'a>,
    /// The normal index of each corner.
    normal_indices: &'a mut [u32],
    normals: &'a mut Vec<[f32; 3]>,
}

impl NormalGenerator<'_> {
    fn has_missing_normals(&self, span: &Span) -> bool {
        self.normal_indices[span.corner_range()].contains(&NO_INDEX)
    }

    fn unassign_zero_normals(&mut self) {
        parallel::for_each(self.normal_indices.chunks_mut(GRAIN_SIZE), |normal_indices| {
            for index in normal_indices {
                if self.normals.get(*index as usize) == Some(&[0.0; 3]) {
                    *index = NO_INDEX;
                }
            }
        });
    }

    /// Averages the normals of faces that share a position and a smoothing group, across parts and
    /// materials. Contributions are computed in parallel and summed sequentially, for determinism.
    fn generate_smooth_normals<'s>(
        &mut self,
        spans: impl Iterator<Item = (&'s Span, u32)> + Clone,
    ) {
        let Some((_, first_smoothing_group)) = spans.clone().next() else { return };
        let (geometry, first_normal_index) = (self.geometry, self.normals.len() as u32);
        // With one smoothing group, normals are indexed like positions and no welding is needed.
        let mut welder = spans
            .clone()
            .any(|(_, smoothing_group)| smoothing_group != first_smoothing_group)
            .then(Welder::default);
        if let Some(welder) = &mut welder {
            welder.reset(
                spans.clone().map(|(span, _)| span.corner_range().len()).sum(),
                geometry.positions.len(),
            );
        }
        let mut normal_sums: Vec<Vec3A> = memory::allocate_zeroed(geometry.positions.len());
        let mut welded_indices = Vec::new();
        let face_ranges = spans.flat_map(|(span, smoothing_group)| {
            elements::split_into_jobs(geometry.face_sizes, span.range.clone())
                .map(move |range| (range, smoothing_group))
        });
        let mut face_ranges = face_ranges.peekable();
        let mut jobs = Vec::new();
        jobs.resize_with(2 * parallel::get_thread_count(), SmoothingJob::default);
        while face_ranges.peek().is_some() {
            jobs.retain_mut(|job| {
                let batch =
                    parallel::take_batch(&mut face_ranges, |(range, _)| count_corners(range));
                batch.map(|batch| job.face_ranges = batch).is_some()
            });
            parallel::for_each(
                jobs.iter_mut(),
                |SmoothingJob { face_ranges, weighted_normals, calculator }| {
                    weighted_normals.clear();
                    face_ranges.iter().for_each(|(range, _)| {
                        calculator.append_weighted_normals(
                            geometry,
                            range.clone(),
                            weighted_normals,
                        )
                    });
                },
            );
            for SmoothingJob { face_ranges, weighted_normals, .. } in &mut jobs {
                let mut weighted_normals = weighted_normals.iter();
                for (range, smoothing_group) in face_ranges.drain(..) {
                    let corners = range.start.corner..range.end.corner;
                    let mut sum_indices = &geometry.corners[corners.clone()];
                    if let Some(welder) = &mut welder {
                        sum_indices.clone_into(&mut welded_indices);
                        welder.assign_indices(
                            welded_indices
                                .iter_mut()
                                .map(|index| ([*index, smoothing_group, 0], index)),
                        );
                        normal_sums.resize(welder.keys().len().max(normal_sums.len()), Vec3A::ZERO);
                        sum_indices = &welded_indices;
                    }
                    let normal_sums = &mut normal_sums[..];
                    sum_indices.iter().zip(&mut weighted_normals).for_each(
                        |(&sum_index, weighted_normal)| {
                            normal_sums[sum_index as usize] += weighted_normal
                        },
                    );
                    for (index, sum_index) in
                        self.normal_indices[corners].iter_mut().zip(sum_indices)
                    {
                        *index = select_unpredictable(
                            *index == NO_INDEX,
                            first_normal_index + sum_index,
                            *index,
                        );
                    }
                }
            }
        }
        // The normals of opposite faces cancel. Their corners get flat normals afterwards.
        let normalize_sum =
            |sum: &Vec3A| if sum.length_squared() > 1e-10 { sum.normalize() } else { Vec3A::ZERO };
        memory::reserve_capacity(self.normals, first_normal_index as usize + normal_sums.len(), 0);
        self.normals.extend(normal_sums.iter().map(|sum| normalize_sum(sum).to_array()));
        if self.normals[first_normal_index as usize..].contains(&[0.0; 3]) {
            self.unassign_zero_normals();
        }
    }

    /// Assigns the face normal to each corner in `spans` that still has no normal.
    fn generate_flat_normals(&mut self, spans: &[&Span]) {
        let (geometry, mut normal_count) = (self.geometry, self.normals.len());
        let total_normal_count =
            normal_count + spans.iter().map(|span| count_faces(&span.range)).sum::<usize>();
        memory::reserve_capacity(self.normals, total_normal_count, 0);
        self.normals.resize(total_normal_count, [0.0; 3]);
        let (mut normals, mut normal_indices) =
            (&mut self.normals[normal_count..], &mut *self.normal_indices);
        let face_ranges = spans
            .iter()
            .flat_map(|span| elements::split_into_jobs(geometry.face_sizes, span.range.clone()));
        let jobs = face_ranges.map(move |range| {
            let consumed_corner_count = geometry.corners.len() - normal_indices.len();
            _ = normal_indices.split_off_mut(..range.start.corner - consumed_corner_count);
            let normal_indices =
                normal_indices.split_off_mut(..count_corners(&range)).unwrap_or_default();
            let normals = normals.split_off_mut(..count_faces(&range)).unwrap_or_default();
            normal_count += normals.len();
            (range, (normal_count - normals.len()) as u32, normals, normal_indices)
        });
        parallel::map_weighted(
            jobs,
            |(range, ..)| count_corners(range),
            |calculator: &mut FaceNormalCalculator,
             (range, first_normal_index, normals, mut normal_indices)| {
                calculator.write_normals(geometry, range.clone(), normals);
                let mut shared_face_index = 0;
                for (face_index, face) in
                    elements::iterate_faces(geometry.face_sizes, range).enumerate()
                {
                    // Consecutive coplanar faces share a normal index, and so can share vertices.
                    shared_face_index = if normals[face_index] == normals[shared_face_index] {
                        shared_face_index
                    } else {
                        face_index
                    };
                    for index in normal_indices.split_off_mut(..face.len()).unwrap_or_default() {
                        *index = if *index == NO_INDEX {
                            first_normal_index + shared_face_index as u32
                        } else {
                            *index
                        };
                    }
                }
            },
        );
    }
}
