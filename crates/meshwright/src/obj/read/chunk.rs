//! The parsed content of one block, independent of the preceding blocks.

use glam::DVec3;

use super::elements::{ElementOffset, Elements, pad_to_length};
use crate::{Error, WarningKind, Warnings};

/// The maximum number of `v`, `vt` or `vn` statements in a file. Higher values encode relative
/// indices.
pub(super) const MAX_ATTRIBUTE_COUNT: u32 = 1 << 30;

/// Added to an index that is relative to the chunk's first attribute.
pub(super) const RELATIVE_BIAS: u32 = 1 << 31;

/// The colour of a vertex that has none.
pub(super) const NO_COLOR: [f32; 3] = [f32::NAN; 3];

/// The values of `v`, `vt` and `vn` statements.
#[derive(Debug, Default)]
pub(super) struct Attributes {
    pub positions: Vec<[f64; 3]>,
    /// sRGB, from 0 to 1 or to 255 as in the file. Missing trailing entries are [`NO_COLOR`].
    pub colors: Vec<[f32; 3]>,
    /// With the origin at the top left.
    pub uvs: Vec<[f32; 2]>,
    /// Unit vectors, or zero where the file's normal is invalid.
    pub normals: Vec<[f32; 3]>,
}

impl Attributes {
    /// The numbers of positions, UVs and normals.
    #[inline(always)]
    pub fn count_values(&self) -> [u32; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()].map(|count| count as u32)
    }
}

/// A statement that changes the state for subsequent elements.
#[derive(Clone, Copy, Debug)]
pub(super) enum StateChange {
    Object,
    Group,
    Material,
    Library,
    /// A smoothing group. Zero is flat shading.
    Smoothing(u32),
}

/// State changes in file order, each with its name argument and the element offset of each
/// topology.
#[derive(Debug, Default)]
pub(super) struct StateChanges {
    /// The last field is the end offset of the name in `name_bytes`.
    entries: Vec<([ElementOffset; 3], StateChange, usize)>,
    name_bytes: Vec<u8>,
}

impl StateChanges {
    pub fn push(&mut self, element_offsets: [ElementOffset; 3], change: StateChange, name: &[u8]) {
        self.name_bytes.extend_from_slice(name);
        self.entries.push((element_offsets, change, self.name_bytes.len()));
    }

    pub fn iter(&self) -> impl Iterator<Item = ([ElementOffset; 3], StateChange, &[u8])> {
        let mut name_start = 0;
        self.entries.iter().map(move |&(element_offsets, change, name_end)| {
            (
                element_offsets,
                change,
                &self.name_bytes[std::mem::replace(&mut name_start, name_end)..name_end],
            )
        })
    }
}

/// The vertex colours of consecutive ZBrush `#MRGB` comments.
#[derive(Clone, Debug)]
pub(super) struct MrgbColors {
    pub preceding_vertex_count: usize,
    pub colors: Vec<[u8; 3]>,
}

/// The content of one block. Line numbers are 0-based and relative to the block.
#[derive(Default)]
pub(super) struct Chunk {
    pub attributes: Attributes,
    pub elements: [Elements; 3],
    pub state_changes: StateChanges,
    pub mrgb_colors: Vec<MrgbColors>,
    pub warnings: Warnings,
    /// The number of lines parsed so far.
    pub line_count: u64,
    /// The error that stopped parsing.
    pub error: Option<Error>,
}

impl Chunk {
    /// Clears the chunk, and keeps its allocations.
    pub fn clear(&mut self) {
        self.attributes.positions.clear();
        self.attributes.colors.clear();
        self.attributes.uvs.clear();
        self.attributes.normals.clear();
        self.elements.iter_mut().for_each(Elements::clear);
        self.state_changes.entries.clear();
        self.state_changes.name_bytes.clear();
        self.mrgb_colors.clear();
        (self.warnings, self.line_count, self.error) = Default::default();
    }

    #[cold]
    pub fn add_warning(&mut self, kind: WarningKind, message: &str) {
        self.warnings.add_counted(kind, message, 1, Some(self.line_count));
    }

    pub fn push_state_change(&mut self, change: StateChange, name: &[u8]) {
        self.state_changes.push(self.elements.each_ref().map(Elements::end_offset), change, name);
    }

    /// Sets the colour of the last position.
    #[inline(always)]
    pub fn push_color(&mut self, color: [f64; 3]) {
        let Attributes { positions, colors, .. } = &mut self.attributes;
        let color = DVec3::from(color).as_vec3();
        if !color.is_finite() {
            return self.add_warning(
                WarningKind::BadColor,
                "a vertex colour is not a number; white is used",
            );
        }
        pad_to_length(colors, positions.len() - 1, NO_COLOR);
        colors.push(color.into());
    }

    #[inline(always)]
    pub fn push_uv(&mut self, [u, v]: [f64; 2]) {
        let mut uv = [u as f32, (1.0 - v) as f32];
        let is_finite = u.abs() + v.abs() < f64::from(f32::MAX);
        if !is_finite {
            self.add_warning(
                WarningKind::BadUv,
                "a texture coordinate is not a number; (0, 0) is used",
            );
            uv = [0.0, 1.0];
        }
        self.attributes.uvs.push(uv);
    }

    #[inline(always)]
    pub fn push_normal(&mut self, normal: [f64; 3]) {
        let normal = DVec3::from(normal);
        let squared_length_error = normal.length_squared() - 1.0;
        // Most normals are nearly unit length, where a first-order series is as accurate as a
        // square root.
        let unit_normal = if squared_length_error.abs() < 5e-4 {
            normal * (1.0 - 0.5 * squared_length_error)
        } else {
            normal.try_normalize().unwrap_or_else(|| {
                self.add_warning(
                    WarningKind::BadNormal,
                    "a normal is zero or not a number; a generated normal is used",
                );
                DVec3::ZERO
            })
        };
        self.attributes.normals.push(unit_normal.as_vec3().into());
    }
}

/// Encodes the OBJ index ±`magnitude`, from 1 to [`MAX_ATTRIBUTE_COUNT`], that appears after
/// `attribute_count` attributes of the chunk.
#[inline(always)]
pub(super) fn encode_index(is_negative: bool, magnitude: u32, attribute_count: u32) -> u32 {
    if is_negative { RELATIVE_BIAS + attribute_count - magnitude } else { magnitude - 1 }
}
