//! The assignment of elements to objects, groups and materials.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;

use super::chunk::StateChange;
use super::elements::{ElementOffset, pad_to_length};
use crate::task::memory;

/// Distinct values, indexed in order of first insertion.
pub(super) type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// Like [`IndexSet`], for values that each have a small integer key. Most keys have one value,
/// which is then found without hashing.
#[derive(Debug)]
pub(super) struct KeyedIndexSet<T> {
    pub values: Vec<T>,
    first_indices: Vec<Option<u32>>,
    overflow_indices: HashMap<T, u32>,
}

impl<T> Default for KeyedIndexSet<T> {
    fn default() -> Self {
        Self { values: Vec::new(), first_indices: Vec::new(), overflow_indices: HashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> KeyedIndexSet<T> {
    fn insert(&mut self, key: u32, value: T) -> u32 {
        let (key, new_index) = (key as usize, self.values.len() as u32);
        pad_to_length(&mut self.first_indices, key + 1, None);
        let mut index = *self.first_indices[key].get_or_insert(new_index);
        if self.values.get(index as usize).is_some_and(|first_value| *first_value != value) {
            index = *self.overflow_indices.entry(value).or_insert(new_index);
        }
        if index == new_index {
            self.values.push(value);
        }
        index
    }
}

/// An interned name; see [`GroupTable::get_name`]. The default is the empty name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct NameId(u32);

impl NameId {
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}

/// A selectable unit: a group of an object, or the elements of an object outside any group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Part {
    pub object: NameId,
    pub group: NameId,
}

/// The state that the elements of one draw call share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Batch {
    /// An index into [`GroupTable::parts`].
    pub part_index: u32,
    pub material: NameId,
    /// Whether each face has a coincident reverse, which draws its other side.
    pub is_single_sided: bool,
}

/// Consecutive elements of one batch and smoothing group.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Span {
    /// An index into [`GroupTable::batches`].
    pub batch_index: u32,
    pub smoothing_group: u32,
    pub range: Range<ElementOffset>,
}

impl Span {
    pub fn corner_range(&self) -> Range<usize> {
        self.range.start.corner..self.range.end.corner
    }
}

/// The parts, batches and spans of a file. Only those with elements are listed, and a repeated name
/// refers to the same entry.
#[derive(Debug, Default)]
pub(super) struct GroupTable {
    pub parts: KeyedIndexSet<Part>,
    /// The arguments of `mtllib` statements.
    pub libraries: IndexSet<NameId>,
    pub batches: KeyedIndexSet<Batch>,
    /// For each topology, spans that cover its elements in order.
    pub spans: [Vec<Span>; 3],
    /// Whether the first comments name SketchUp, which writes two-sided faces.
    pub is_from_sketchup: bool,
    /// All names except the empty one.
    names: IndexSet<Box<[u8]>>,
    /// The current state, which applies to the next elements.
    part: Part,
    material: NameId,
    smoothing_group: u32,
}

impl GroupTable {
    pub fn get_name(&self, NameId(id): NameId) -> &[u8] {
        id.checked_sub(1).map_or(&[], |index| &self.names[index as usize])
    }

    /// Assigns the elements up to `end_offsets` to the current part, material and smoothing group.
    pub fn assign_elements(&mut self, end_offsets: [ElementOffset; 3]) {
        for (topology, end_offset) in end_offsets.into_iter().enumerate() {
            if self.spans[topology].last().map(|span| span.range.end).unwrap_or_default()
                == end_offset
            {
                continue;
            }
            let Part { object, group } = self.part;
            let part_index = self.parts.insert(object.0.max(group.0), self.part);
            let batch = Batch { part_index, material: self.material, is_single_sided: false };
            let batch_index = self.batches.insert(part_index, batch);
            self.extend_spans(topology, batch_index, self.smoothing_group, end_offset);
        }
    }

    /// Assigns the elements of `topology` from the end of its last span to `end_offset`.
    #[inline]
    pub fn extend_spans(
        &mut self,
        topology: usize,
        batch_index: u32,
        smoothing_group: u32,
        end_offset: ElementOffset,
    ) {
        let spans = &mut self.spans[topology];
        match spans.last_mut() {
            Some(last_span)
                if (last_span.batch_index, last_span.smoothing_group)
                    == (batch_index, smoothing_group) =>
            {
                last_span.range.end = end_offset
            }
            last_span => {
                let start_offset = last_span.map(|span| span.range.end).unwrap_or_default();
                memory::reserve_capacity(spans, spans.len() + 1, 0);
                spans.push(Span { batch_index, smoothing_group, range: start_offset..end_offset });
            }
        }
    }

    /// The index of the single-sided batch with the part and material of batch `batch_index`.
    pub fn get_single_sided_batch(&mut self, batch_index: u32) -> u32 {
        let batch = Batch { is_single_sided: true, ..self.batches.values[batch_index as usize] };
        self.batches.insert(batch.part_index, batch)
    }

    pub fn apply_state_change(&mut self, change: StateChange, name: &[u8]) {
        let name = self.intern_name(name);
        match change {
            StateChange::Object => self.part = Part { object: name, group: NameId::default() },
            // Many exporters open a group of the same name in every object.
            StateChange::Group if name == self.part.object => self.part.group = NameId::default(),
            StateChange::Group => self.part.group = name,
            StateChange::Material => self.material = name,
            StateChange::Library => _ = self.libraries.insert(name),
            StateChange::Smoothing(group) => self.smoothing_group = group,
        }
    }

    fn intern_name(&mut self, name: &[u8]) -> NameId {
        if name.is_empty() {
            return NameId::default();
        }
        let existing_index = self.names.get_index_of(name);
        NameId(1 + existing_index.unwrap_or_else(|| self.names.insert_full(name.into()).0) as u32)
    }
}
