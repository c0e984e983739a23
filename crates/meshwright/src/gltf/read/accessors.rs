//! Accessors. One that is already stored in the model's layout is not copied.

use bytemuck::Pod;

use super::{Reader, get_element};
use crate::gltf::schema::{Accessor, Sparse, gl};
use crate::model::{Buffer, MorphOffsets};
use crate::{Error, Result};

/// A component type of the model's arrays.
pub trait Component: Pod + Send {
    const GL_TYPE: u32;

    /// Integers saturate, so that an out-of-range index stays out of range.
    fn from_f64(value: f64) -> Self;
}

macro_rules! impl_component {
    ($($type:ty = $constant:expr),*) => {$(
        impl Component for $type {
            const GL_TYPE: u32 = $constant;

            #[inline]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}

impl_component!(f32 = gl::FLOAT, u16 = gl::UNSIGNED_SHORT, u32 = gl::UNSIGNED_INT);

/// How a file stores the elements of an array.
#[derive(Clone, Copy)]
pub struct Layout {
    pub component_type: u32,
    pub is_normalized: bool,
    pub component_count: usize,
    /// The byte stride; 0 if the elements are tightly packed.
    pub stride: usize,
    pub element_count: usize,
}

impl Layout {
    /// The layout of tightly packed elements.
    fn from_accessor(accessor: &Accessor) -> Self {
        let &Accessor { component_type, normalized, count, .. } = accessor;
        Self {
            component_type,
            is_normalized: normalized,
            component_count: accessor.accessor_type.component_count(),
            stride: 0,
            element_count: count,
        }
    }

    /// Reads the elements at `byte_offset`, each as `component_count` components. Missing
    /// components are 1. The error is the predicate of a sentence about the accessor.
    pub fn read<T: Component>(
        self,
        bytes: &Buffer<u8>,
        byte_offset: usize,
        component_count: usize,
    ) -> Result<Buffer<T>, String> {
        let convert_elements = match self.component_type {
            gl::BYTE => |layout: Self, bytes: &[u8], component_count| {
                layout.convert_elements::<i8, T>(bytes, component_count, 127.0)
            },
            gl::UNSIGNED_BYTE => |layout: Self, bytes: &[u8], component_count| {
                layout.convert_elements::<u8, T>(bytes, component_count, 255.0)
            },
            gl::SHORT => |layout: Self, bytes: &[u8], component_count| {
                layout.convert_elements::<i16, T>(bytes, component_count, 32767.0)
            },
            gl::UNSIGNED_SHORT => |layout: Self, bytes: &[u8], component_count| {
                layout.convert_elements::<u16, T>(bytes, component_count, 65535.0)
            },
            gl::UNSIGNED_INT => |layout: Self, bytes: &[u8], component_count| {
                layout.convert_elements::<u32, T>(bytes, component_count, 1.0)
            },
            gl::FLOAT => |layout: Self, bytes: &[u8], component_count| {
                layout.convert_elements::<f32, T>(bytes, component_count, 1.0)
            },
            component_type => {
                return Err(format!("has the unknown component type {component_type}"));
            }
        };
        let Some(last_index) = self.element_count.checked_sub(1) else {
            return Ok(Buffer::default());
        };
        let element_size = self.component_count << ((self.component_type - gl::BYTE) / 2).min(2);
        let stride = if self.stride == 0 { element_size } else { self.stride };
        if stride < element_size {
            return Err(format!(
                "has elements of {element_size} bytes, but a stride of only {stride}"
            ));
        }
        let end_offset = last_index
            .saturating_mul(stride)
            .saturating_add(element_size)
            .saturating_add(byte_offset);
        if end_offset > bytes.len() {
            return Err(format!(
                "ends at byte {end_offset}, past the end of its buffer view at {}",
                bytes.len()
            ));
        }
        if self.component_type == T::GL_TYPE
            && stride == element_size
            && component_count == self.component_count
        {
            return Ok(bytes.slice(byte_offset..end_offset).cast());
        }
        Ok(convert_elements(
            Self { stride, ..self },
            &bytes[byte_offset..end_offset],
            component_count,
        )
        .into())
    }

    /// `max_value` is the stored value that is normalized to 1.
    fn convert_elements<S: Pod + Into<f64>, T: Component>(
        self,
        bytes: &[u8],
        component_count: usize,
        max_value: f64,
    ) -> Vec<T> {
        let is_scaled = self.is_normalized && T::GL_TYPE == gl::FLOAT && max_value > 1.0;
        let (normalization_factor, min_value) =
            if is_scaled { (max_value.recip(), -1.0) } else { (1.0, f64::MIN) };
        let convert_component = |bytes: &[u8]| {
            let value = bytemuck::pod_read_unaligned::<S>(bytes).into() * normalization_factor;
            T::from_f64(if value < min_value { min_value } else { value })
        };
        if component_count == self.component_count
            && self.stride == component_count * size_of::<S>()
        {
            return bytes.chunks_exact(size_of::<S>()).map(convert_component).collect();
        }
        let mut components = vec![T::from_f64(1.0); self.element_count * component_count];
        for (element, bytes) in
            components.chunks_exact_mut(component_count).zip(bytes.chunks(self.stride))
        {
            for (component, bytes) in
                element[..self.component_count].iter_mut().zip(bytes.chunks_exact(size_of::<S>()))
            {
                *component = convert_component(bytes);
            }
        }
        components
    }

    /// Checks that the elements can be read as `component_count` components of `T`. A colour may
    /// lack alpha.
    pub fn check_compatible<T: Component>(
        self,
        component_count: usize,
        is_color: bool,
    ) -> Result<(), String> {
        if self.component_count != component_count && !(is_color && self.component_count == 3) {
            Err(format!(
                "has {} components in each element, where {component_count} are needed",
                self.component_count
            ))
        } else if T::GL_TYPE == gl::UNSIGNED_INT && !gl::INDEX_TYPES.contains(&self.component_type)
        {
            Err("must have an unsigned integer component type".into())
        } else {
            Ok(())
        }
    }
}

fn create_accessor_error(accessor_index: usize) -> impl Fn(String) -> Error {
    move |problem| Error::malformed(format!("accessor {accessor_index} {problem}"))
}

impl Reader<'_> {
    /// An accessor's elements of `N` components.
    pub(super) fn read_elements<T: Component, const N: usize>(
        &mut self,
        index: usize,
    ) -> Result<Buffer<[T; N]>> {
        Ok(self.read_components::<T>(index, N, false)?.cast())
    }

    /// An accessor's elements of `component_count` components, flattened.
    pub(super) fn read_components<T: Component>(
        &mut self,
        index: usize,
        component_count: usize,
        is_color: bool,
    ) -> Result<Buffer<T>> {
        let accessor = get_element(&self.document.accessors, "accessor", index)?;
        let (layout, element_count) = (Layout::from_accessor(accessor), accessor.count);
        layout
            .check_compatible::<T>(component_count, is_color)
            .map_err(create_accessor_error(index))?;
        if let Some(cached_values) =
            self.decoded_accessors.get(&(index, T::GL_TYPE, component_count))
        {
            return Ok(cached_values.cast());
        }
        let stored_values = accessor.buffer_view.map(|view| {
            let bytes = self.read_view(view)?;
            let layout = Layout { stride: self.document.buffer_views[view].byte_stride, ..layout };
            layout
                .read(&bytes, accessor.byte_offset, component_count)
                .map_err(create_accessor_error(index))
        });
        let stored_values: Option<Buffer<T>> = stored_values.transpose()?;
        self.consume_budget(element_count, component_count * size_of::<T>())?;
        let components = match (stored_values, &accessor.sparse) {
            (Some(stored_values), None) => stored_values,
            (stored_values, sparse) => {
                let mut values = stored_values.map_or_else(
                    || vec![T::zeroed(); element_count * component_count],
                    |stored_values| stored_values.to_vec(),
                );
                if let Some(sparse) = sparse {
                    let (element_indices, sparse_values) =
                        self.read_sparse::<T>(index, sparse, layout, component_count)?;
                    for (&element_index, value) in
                        element_indices.iter().zip(sparse_values.chunks_exact(component_count))
                    {
                        values[element_index as usize * component_count..][..component_count]
                            .copy_from_slice(value);
                    }
                }
                values.into()
            }
        };
        self.decoded_accessors.insert((index, T::GL_TYPE, component_count), components.cast());
        Ok(components)
    }

    /// The offsets in the accessor at `index`, if there is one. A sparse accessor stays sparse.
    pub(super) fn read_morph_offsets(&mut self, index: Option<usize>) -> Result<MorphOffsets> {
        let Some(index) = index else { return Ok(MorphOffsets::default()) };
        let accessor = get_element(&self.document.accessors, "accessor", index)?;
        let (None, Some(sparse)) = (accessor.buffer_view, &accessor.sparse) else {
            return Ok(self.read_elements(index)?.into());
        };
        if let Some(offsets) = self.sparse_offsets.get(&index) {
            return Ok(offsets.clone());
        }
        let layout = Layout::from_accessor(accessor);
        layout.check_compatible::<f32>(3, false).map_err(create_accessor_error(index))?;
        let (vertices, values) = self.read_sparse::<f32>(index, sparse, layout, 3)?;
        if !vertices.is_sorted_by(|a, b| a < b) {
            return Ok(self.read_elements(index)?.into());
        }
        // A host may still need the dense array.
        self.consume_budget(accessor.count, size_of::<[f32; 3]>())?;
        let entries = vertices.iter().copied().zip(values.as_chunks().0.iter().copied());
        let offsets = MorphOffsets::from_entries(accessor.count, entries);
        Ok(self.sparse_offsets.entry(index).or_insert(offsets).clone())
    }

    /// The element indices, all in range, and the components that replace those elements.
    fn read_sparse<T: Component>(
        &mut self,
        accessor_index: usize,
        Sparse { count, indices, values }: &Sparse,
        accessor_layout: Layout,
        component_count: usize,
    ) -> Result<(Buffer<u32>, Buffer<T>)> {
        let layout = Layout { element_count: *count, ..accessor_layout };
        let index_layout =
            Layout { component_type: indices.component_type, component_count: 1, ..layout };
        let element_indices =
            index_layout.read::<u32>(&self.read_view(indices.buffer_view)?, indices.byte_offset, 1);
        let values = layout.read::<T>(
            &self.read_view(values.buffer_view)?,
            values.byte_offset,
            component_count,
        );
        let (element_indices, values) = (
            element_indices.map_err(create_accessor_error(accessor_index))?,
            values.map_err(create_accessor_error(accessor_index))?,
        );
        self.consume_budget(*count, component_count * size_of::<T>())?;
        match element_indices
            .iter()
            .find(|&&element_index| element_index as usize >= accessor_layout.element_count)
        {
            Some(element_index) => Err(create_accessor_error(accessor_index)(format!(
                "has the sparse index {element_index}, which is out of range: `count` is {}",
                accessor_layout.element_count
            ))),
            None => Ok((element_indices, values)),
        }
    }
}
