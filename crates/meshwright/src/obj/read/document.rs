//! Concatenation of chunks into the content of a whole OBJ file.

use super::chunk::{Attributes, Chunk, MAX_ATTRIBUTE_COUNT, MrgbColors, NO_COLOR};
use super::elements::{ElementOffset, Elements, FACES, NO_INDEX, NORMAL, POSITION, UV};
use super::group_table::GroupTable;
use super::references::{self, ForwardReferences};
use super::scan::grammar::UNDEFINED_INDEX_WARNINGS;
use crate::model::Topology;
use crate::task::memory;
use crate::{Error, ErrorKind, Result, Warnings, text};

/// The content of a file. After [`Document::finish`], every list is padded and every index is
/// valid.
#[derive(Debug, Default)]
pub(super) struct ObjContent {
    pub attributes: Attributes,
    pub elements: [Elements; 3],
    pub mrgb_colors: Vec<MrgbColors>,
    pub warnings: Warnings,
}

/// A file whose chunks are being appended.
#[derive(Default)]
pub(super) struct Document {
    content: ObjContent,
    group_table: GroupTable,
    /// For each attribute, the count that the corner indices require.
    required_attribute_counts: [u32; 3],
    forward_references: ForwardReferences,
    line_count: u64,
    byte_count: u64,
    file_size: Option<u64>,
    /// The first bytes, which identify the exporter, or the real type of a file without geometry.
    header_bytes: Vec<u8>,
}

impl Document {
    pub fn new(file_size: Option<u64>) -> Self {
        Self { file_size, ..Self::default() }
    }

    /// Appends `chunk`, which was parsed from `text`, the file's next block.
    pub fn append(&mut self, chunk: &mut Chunk, text: &[u8]) -> Result<()> {
        self.header_bytes.extend(text.iter().take(HEADER_BYTE_COUNT - self.header_bytes.len()));
        let base_indices = self.content.attributes.count_values();
        let attribute_counts = [POSITION, UV, NORMAL]
            .map(|attribute| base_indices[attribute] + chunk.attributes.count_values()[attribute]);
        for elements in &mut chunk.elements {
            for (attribute, indices) in elements.corners.iter_mut().enumerate() {
                self.required_attribute_counts[attribute] = self.required_attribute_counts
                    [attribute]
                    .max(references::resolve_indices(indices, base_indices[attribute]));
            }
        }
        if self.required_attribute_counts[POSITION] > attribute_counts[POSITION] {
            self.required_attribute_counts[POSITION] = 0;
            self.forward_references.record(text, base_indices[POSITION], self.line_count)?;
        }
        let to_file_line = |line: Option<u64>| line.map(|line| self.line_count + line + 1);
        if let Some(error) = chunk.error.take() {
            return Err(Error { line: to_file_line(error.line), ..error });
        }
        for warning in &chunk.warnings {
            let line = to_file_line(warning.line);
            self.content.warnings.add_counted(warning.kind, &warning.message, warning.count, line);
        }
        self.line_count += chunk.line_count;
        self.byte_count += text.len() as u64;
        self.append_state_changes(chunk);
        self.append_lists(chunk, text.len());

        let mut corner_counts =
            self.content.elements.iter().map(|elements| elements.end_offset().corner as u64);
        if attribute_counts.iter().any(|&attribute_count| attribute_count >= MAX_ATTRIBUTE_COUNT)
            || corner_counts.any(|corner_count| corner_count >= 1 << 31)
        {
            let message = "the file is over the limit of 2^30 vertices or 2^31 corners";
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(())
    }

    fn append_state_changes(&mut self, chunk: &Chunk) {
        let start_offsets = self.content.elements.each_ref().map(Elements::end_offset);
        let to_file_offsets = |chunk_offsets: [ElementOffset; 3]| {
            std::array::from_fn(|topology| ElementOffset {
                corner: start_offsets[topology].corner + chunk_offsets[topology].corner,
                face: start_offsets[topology].face + chunk_offsets[topology].face,
            })
        };
        for (chunk_offsets, change, name) in chunk.state_changes.iter() {
            self.group_table.assign_elements(to_file_offsets(chunk_offsets));
            self.group_table.apply_state_change(change, name);
        }
    }

    fn append_lists(&mut self, chunk: &mut Chunk, text_len: usize) {
        let remaining_bytes =
            self.file_size.map_or(0, |file_size| file_size.saturating_sub(self.byte_count));
        let growth_policy =
            GrowthPolicy { remaining_block_count: remaining_bytes as f64 / text_len as f64 };
        let ObjContent { attributes, elements, mrgb_colors, .. } = &mut self.content;
        let vertex_count = attributes.positions.len();
        for MrgbColors { preceding_vertex_count, colors } in chunk.mrgb_colors.drain(..) {
            let preceding_vertex_count = vertex_count + preceding_vertex_count;
            match mrgb_colors.last_mut() {
                Some(last_colors)
                    if last_colors.preceding_vertex_count == preceding_vertex_count =>
                {
                    last_colors.colors.extend(colors)
                }
                _ => mrgb_colors.push(MrgbColors { preceding_vertex_count, colors }),
            }
        }
        growth_policy.append(&mut attributes.positions, &chunk.attributes.positions);
        growth_policy.append_at(
            &mut attributes.colors,
            vertex_count,
            NO_COLOR,
            &chunk.attributes.colors,
        );
        growth_policy.append(&mut attributes.uvs, &chunk.attributes.uvs);
        growth_policy.append(&mut attributes.normals, &chunk.attributes.normals);
        for (elements, chunk_elements) in elements.iter_mut().zip(&chunk.elements) {
            let start_offset = elements.end_offset();
            for (indices, chunk_indices) in elements.corners.iter_mut().zip(&chunk_elements.corners)
            {
                growth_policy.append_at(indices, start_offset.corner, NO_INDEX, chunk_indices);
            }
            growth_policy.append_at(
                &mut elements.face_sizes,
                start_offset.face,
                3,
                &chunk_elements.face_sizes,
            );
            elements.face_count += chunk_elements.face_count;
        }
    }

    /// Runs the validation that needs the whole file, and pads the lists.
    pub fn finish(self) -> Result<(ObjContent, GroupTable)> {
        let (mut content, mut group_table) = (self.content, self.group_table);
        group_table.is_from_sketchup =
            memchr::memmem::find(&self.header_bytes, b"SketchUp").is_some();
        let attribute_counts = content.attributes.count_values();
        self.forward_references.check_resolved(attribute_counts[POSITION])?;
        if attribute_counts[POSITION] == 0 {
            return Err(Error::malformed(format!(
                "there is no geometry: {}",
                diagnose_missing_geometry(&self.header_bytes)
            )));
        }
        for (attribute, (kind, message)) in [UV, NORMAL].into_iter().zip(UNDEFINED_INDEX_WARNINGS) {
            if self.required_attribute_counts[attribute] > attribute_counts[attribute] {
                let indices = content.elements[FACES].corners[attribute].iter_mut();
                let undefined_indices =
                    indices.filter(|index| (attribute_counts[attribute]..NO_INDEX).contains(index));
                let undefined_count = undefined_indices.fold(0, |undefined_count, index| {
                    *index = NO_INDEX;
                    undefined_count + 1
                });
                content.warnings.add_counted(kind, message, undefined_count, None);
            }
        }
        if content.elements.iter().all(|elements| elements.corners[POSITION].is_empty()) {
            content.create_point_cloud();
        }
        content.elements.iter_mut().for_each(Elements::pad_lists);
        group_table.assign_elements(content.elements.each_ref().map(Elements::end_offset));
        Ok((content, group_table))
    }
}

impl ObjContent {
    /// Creates a point for every position, with normals if each position has a valid one.
    fn create_point_cloud(&mut self) {
        let attribute_counts = self.attributes.count_values();
        let points = &mut self.elements[Topology::Points as usize];
        for attribute in [POSITION, NORMAL] {
            if attribute_counts[attribute] == attribute_counts[POSITION]
                && !(attribute == NORMAL && self.attributes.normals.contains(&[0.0; 3]))
            {
                memory::reserve_capacity(
                    &mut points.corners[attribute],
                    attribute_counts[attribute] as usize,
                    0,
                );
                points.corners[attribute].extend(0..attribute_counts[attribute]);
            }
        }
    }
}

/// Reserves the capacity that the remaining file size predicts, so that lists are rarely
/// reallocated.
#[derive(Clone, Copy)]
struct GrowthPolicy {
    remaining_block_count: f64,
}

impl GrowthPolicy {
    /// Limits speculative reservation, because the declared size of a download may be wrong.
    const MAX_SPECULATIVE_BYTES: usize =
        if cfg!(target_pointer_width = "64") { 1 << 30 } else { 32 << 20 };

    fn append<T: Copy>(self, list: &mut Vec<T>, items: &[T]) {
        self.reserve(list, list.len(), items);
        list.extend_from_slice(items);
    }

    /// Pads `list` to `start_index` with `fill_value` and appends `items`, unless `items` is empty.
    fn append_at<T: Copy>(self, list: &mut Vec<T>, start_index: usize, fill_value: T, items: &[T]) {
        if !items.is_empty() {
            self.reserve(list, start_index, items);
            list.resize(start_index, fill_value);
            list.extend_from_slice(items);
        }
    }

    fn reserve<T>(self, list: &mut Vec<T>, start_index: usize, items: &[T]) {
        let predicted_count = (items.len() as f64 * self.remaining_block_count) as usize;
        let required_len = start_index + items.len();
        memory::reserve_capacity(
            list,
            required_len,
            required_len + predicted_count.min(Self::MAX_SPECULATIVE_BYTES / size_of::<T>()),
        );
    }
}

const HEADER_BYTE_COUNT: usize = 256;

/// The probable reason why a file that starts with `header_bytes` has no vertices.
fn diagnose_missing_geometry(header_bytes: &[u8]) -> &'static str {
    match text::diagnose_content(header_bytes) {
        Some(cause) => cause,
        None if memchr::memmem::find(header_bytes, b"newmtl").is_some() => {
            "the file is an MTL material library; load the OBJ file that references it"
        }
        None => "the file has no `v` statement; expected OBJ text",
    }
}
