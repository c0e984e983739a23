//! Faces, segments and points, as lists of corner indices in file order.

use std::ops::Range;

use crate::model::Topology;
use crate::task::parallel::GRAIN_SIZE;

/// The index of an attribute that a corner does not have.
pub(super) const NO_INDEX: u32 = u32::MAX;

/// The attributes of a corner, in the order of `v/vt/vn`.
pub(super) const POSITION: usize = 0;
pub(super) const UV: usize = 1;
pub(super) const NORMAL: usize = 2;

/// The storage order of topologies, indexed by `topology as usize`.
pub(super) const TOPOLOGIES: [Topology; 3] =
    [Topology::Triangles, Topology::Lines, Topology::Points];
pub(super) const FACES: usize = Topology::Triangles as usize;

/// The elements of one topology. Lists of only default values stay empty, so a triangle mesh with
/// only positions takes four bytes per corner.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Elements {
    /// For each attribute, the index of every corner. Missing trailing entries are [`NO_INDEX`].
    pub corners: [Vec<u32>; 3],
    /// The corner count of each face. Missing trailing entries are 3.
    pub face_sizes: Vec<u32>,
    pub face_count: usize,
}

/// An element boundary: the numbers of corners and of faces that precede it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct ElementOffset {
    pub corner: usize,
    pub face: usize,
}

impl ElementOffset {
    /// Advances by the length of `range`, and returns the previous offset.
    pub fn advance_by(&mut self, range: &Range<Self>) -> Self {
        let previous_offset = *self;
        self.corner += range.end.corner - range.start.corner;
        self.face += range.end.face - range.start.face;
        previous_offset
    }
}

impl Elements {
    pub fn end_offset(&self) -> ElementOffset {
        ElementOffset { corner: self.corners[POSITION].len(), face: self.face_count }
    }

    pub fn clear(&mut self) {
        self.corners.iter_mut().for_each(Vec::clear);
        self.face_sizes.clear();
        self.face_count = 0;
    }

    pub fn push_corner(&mut self, corner: [u32; 3]) {
        let corner_count = self.corners[POSITION].len();
        for (index_list, index) in self.corners.iter_mut().zip(corner) {
            if index != NO_INDEX {
                pad_to_length(index_list, corner_count, NO_INDEX);
                index_list.push(index);
            }
        }
    }

    /// Creates a face from the last `corner_count` corners.
    #[inline(always)]
    pub fn end_face(&mut self, corner_count: usize) {
        if !self.face_sizes.is_empty() || corner_count != 3 {
            pad_to_length(&mut self.face_sizes, self.face_count, 3);
            self.face_sizes.push(corner_count as u32);
        }
        self.face_count += 1;
    }

    /// Removes the corners from `first_corner` on, which must not belong to a face yet.
    #[cold]
    pub fn truncate(&mut self, first_corner: usize) {
        self.corners.iter_mut().for_each(|index_list| index_list.truncate(first_corner));
    }

    /// Pads every non-empty list to its full length.
    pub fn pad_lists(&mut self) {
        let corner_count = self.corners[POSITION].len();
        for index_list in self.corners.iter_mut().filter(|index_list| !index_list.is_empty()) {
            index_list.resize(corner_count, NO_INDEX);
        }
        if !self.face_sizes.is_empty() {
            self.face_sizes.resize(self.face_count, 3);
        }
    }
}

/// Extends `list` to `min_length` with `fill_value` if it is shorter, which is rare.
#[inline(always)]
pub(super) fn pad_to_length<T: Copy>(list: &mut Vec<T>, min_length: usize, fill_value: T) {
    if list.len() < min_length {
        std::hint::cold_path();
        list.resize(min_length, fill_value);
    }
}

/// The corner range of each face in `range`, given the padded [`Elements::face_sizes`].
pub(super) fn iterate_faces(
    face_sizes: &[u32],
    range: Range<ElementOffset>,
) -> impl Iterator<Item = Range<usize>> {
    let mut end_corner = range.start.corner;
    (range.start.face..range.end.face).map(move |face| {
        let start_corner = end_corner;
        end_corner += face_sizes.get(face).map_or(3, |&face_size| face_size as usize);
        start_corner..end_corner
    })
}

/// Splits `range` into one subrange for each parallel job, given the padded
/// [`Elements::face_sizes`].
pub(super) fn split_into_jobs(
    face_sizes: &[u32],
    range: Range<ElementOffset>,
) -> impl Iterator<Item = Range<ElementOffset>> + Clone {
    split_faces(GRAIN_SIZE / 4, face_sizes, range)
}

/// Splits `range` into subranges of at most `faces_per_range` faces.
pub(super) fn split_faces(
    faces_per_range: usize,
    face_sizes: &[u32],
    mut range: Range<ElementOffset>,
) -> impl Iterator<Item = Range<ElementOffset>> + Clone {
    std::iter::from_fn(move || {
        let start_offset = Some(range.start).filter(|&start_offset| start_offset != range.end)?;
        let end_face = start_offset.face + faces_per_range;
        range.start = if end_face >= range.end.face {
            range.end
        } else {
            let face_sizes = face_sizes.get(start_offset.face..end_face);
            let corner_count = face_sizes
                .map_or(3 * faces_per_range, |face_sizes| face_sizes.iter().sum::<u32>() as usize);
            ElementOffset { corner: start_offset.corner + corner_count, face: end_face }
        };
        Some(start_offset..range.start)
    })
}

pub(super) fn count_corners(range: &Range<ElementOffset>) -> usize {
    range.end.corner - range.start.corner
}

pub(super) fn count_faces(range: &Range<ElementOffset>) -> usize {
    range.end.face - range.start.face
}
