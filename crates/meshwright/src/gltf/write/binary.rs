//! The layout of the binary chunk. It borrows the model's arrays, and copies none.

use std::io::{self, Write};

use foldhash::HashMap;

use crate::gltf::schema::{self, Accessor, AccessorBound, AccessorType, Document, gl};
use crate::model::{MorphOffsets, Primitive, Topology, compute_aabb};

/// The purpose of an array. Arrays of one kind share a buffer view, which keeps the JSON short.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ViewKind {
    Vertices {
        stride: usize,
    },
    Indices {
        is_16_bit: bool,
        is_triangles: bool,
    },
    Animation {
        stride: usize,
    },
    /// The indices or the values of sparse accessors.
    Sparse {
        stride: usize,
    },
    InverseBinds,
    Image,
}

pub struct BufferView<'a> {
    pub kind: ViewKind,
    pub arrays: Vec<&'a [u8]>,
    /// The compressed bytes that replace `arrays`, and their layout.
    pub compressed_data: Option<(Vec<u8>, schema::Meshopt)>,
    /// The uncompressed length in bytes. It is `u64` so that it can exceed GLB's limit on 32-bit
    /// targets.
    byte_length: u64,
}

#[derive(Default)]
pub struct BinaryChunk<'a> {
    pub views: Vec<BufferView<'a>>,
    view_index_by_kind: HashMap<ViewKind, usize>,
    accessors: Vec<Accessor>,
    /// Accessors by their array's address, so that a shared array is written once.
    accessor_index_by_address: HashMap<(*const [u8], ViewKind, AccessorType, u32), usize>,
    /// Sparse accessors, by the address of their values and by their element count.
    sparse_accessor_indices: HashMap<(*const [[f32; 3]], usize), usize>,
}

impl<'a> BinaryChunk<'a> {
    /// The accessor of a vertex attribute, unless it is empty.
    pub fn add_attribute<const N: usize>(&mut self, values: &'a [[f32; N]]) -> Option<usize> {
        let accessor_type = [AccessorType::Vec2, AccessorType::Vec3, AccessorType::Vec4][N - 2];
        let (kind, components) = (ViewKind::Vertices { stride: 4 * N }, values.as_flattened());
        (!values.is_empty()).then(|| self.add_accessor(kind, components, accessor_type, gl::FLOAT))
    }

    /// An [`add_attribute`](Self::add_attribute) with the bounds that glTF requires for positions.
    pub fn add_positions(&mut self, positions: &'a [[f32; 3]]) -> Option<usize> {
        let index = self.add_attribute(positions)?;
        let accessor = &mut self.accessors[index];
        if accessor.min.is_none() {
            let [min, max] = compute_aabb(positions).map(AccessorBound::Position);
            (accessor.min, accessor.max) = (Some(min), Some(max));
        }
        Some(index)
    }

    /// The accessor of a morph target's attribute, unless it is empty. Sparse storage stays sparse.
    pub fn add_morph_offsets(&mut self, offsets: &'a MorphOffsets) -> Option<usize> {
        let (vertices, values): (&[u32], &[[f32; 3]]) = match offsets.get_storage() {
            (None, values) => return self.add_positions(values),
            // glTF requires at least one entry.
            (Some([]), _) => (&[0], &[[0.0; 3]]),
            (Some(vertices), values) => (vertices, values),
        };
        let cache_key = (std::ptr::from_ref(values), offsets.len());
        if let Some(&index) = self.sparse_accessor_indices.get(&cache_key) {
            return Some(index);
        }
        let mut add_array = |bytes: &'a [u8], stride: usize, component_type: u32| {
            let (buffer_view, byte_offset) = self.append_array(ViewKind::Sparse { stride }, bytes);
            schema::SparseArray { buffer_view, byte_offset, component_type }
        };
        let sparse = schema::Sparse {
            count: vertices.len(),
            indices: add_array(bytemuck::cast_slice(vertices), 4, gl::UNSIGNED_INT),
            // Values have the accessor's component type, and 0 is not written.
            values: add_array(bytemuck::cast_slice(values), 12, 0),
        };
        // The vertices that are not listed have a zero offset.
        let [min, max] = compute_aabb(values);
        let [min, max] =
            compute_aabb(&[min, max, [0.0; 3]]).map(|corner| Some(AccessorBound::Position(corner)));
        self.accessors.push(Accessor {
            component_type: gl::FLOAT,
            count: offsets.len(),
            accessor_type: AccessorType::Vec3,
            min,
            max,
            sparse: Some(Box::new(sparse)),
            ..Accessor::default()
        });
        Some(*self.sparse_accessor_indices.entry(cache_key).or_insert(self.accessors.len() - 1))
    }

    pub fn add_joints(&mut self, joints: &'a [[u16; 4]]) -> usize {
        let kind = ViewKind::Vertices { stride: 8 };
        self.add_accessor(kind, joints.as_flattened(), AccessorType::Vec4, gl::UNSIGNED_SHORT)
    }

    pub fn add_indices(&mut self, primitive: &'a Primitive) -> usize {
        // The 16-bit index 65535 is reserved for primitive restart.
        let is_16_bit = primitive.positions.len() <= usize::from(u16::MAX);
        let is_triangles = primitive.topology == Topology::Triangles;
        let component_type = if is_16_bit { gl::UNSIGNED_SHORT } else { gl::UNSIGNED_INT };
        self.add_accessor(
            ViewKind::Indices { is_16_bit, is_triangles },
            &primitive.indices,
            AccessorType::Scalar,
            component_type,
        )
    }

    pub fn add_inverse_binds(&mut self, matrices: &'a [[f32; 16]]) -> usize {
        self.add_accessor(
            ViewKind::InverseBinds,
            matrices.as_flattened(),
            AccessorType::Mat4,
            gl::FLOAT,
        )
    }

    pub fn add_keyframe_values(&mut self, values: &'a [f32], accessor_type: AccessorType) -> usize {
        self.add_accessor(
            ViewKind::Animation { stride: 4 * accessor_type.component_count() },
            values,
            accessor_type,
            gl::FLOAT,
        )
    }

    /// The accessor of increasing key times.
    pub fn add_keyframe_times(&mut self, times: &'a [f32]) -> usize {
        let index = self.add_keyframe_values(times, AccessorType::Scalar);
        self.accessors[index].min = times.first().map(|&time| AccessorBound::Time([time]));
        self.accessors[index].max = times.last().map(|&time| AccessorBound::Time([time]));
        index
    }

    /// The buffer view of an image file.
    pub fn add_image(&mut self, bytes: &'a [u8]) -> usize {
        self.views.push(BufferView {
            kind: ViewKind::Image,
            arrays: vec![bytes],
            compressed_data: None,
            byte_length: bytes.len() as u64,
        });
        self.views.len() - 1
    }

    fn add_accessor<T: bytemuck::Pod>(
        &mut self,
        kind: ViewKind,
        components: &'a [T],
        accessor_type: AccessorType,
        component_type: u32,
    ) -> usize {
        let bytes: &[u8] = bytemuck::cast_slice(components);
        let cache_key = (std::ptr::from_ref(bytes), kind, accessor_type, component_type);
        if let Some(&index) = self.accessor_index_by_address.get(&cache_key) {
            return index;
        }
        let (view, byte_offset) = self.append_array(kind, bytes);
        self.accessors.push(Accessor {
            component_type,
            count: components.len() / accessor_type.component_count(),
            accessor_type,
            buffer_view: Some(view),
            byte_offset,
            ..Accessor::default()
        });
        *self.accessor_index_by_address.entry(cache_key).or_insert(self.accessors.len() - 1)
    }

    /// Adds `bytes` to the view of `kind`. Returns the view's index and the byte offset in it.
    fn append_array(&mut self, kind: ViewKind, bytes: &'a [u8]) -> (usize, usize) {
        let view_index = *self.view_index_by_kind.entry(kind).or_insert_with(|| {
            self.views.push(BufferView {
                kind,
                arrays: Vec::new(),
                compressed_data: None,
                byte_length: 0,
            });
            self.views.len() - 1
        });
        let view = &mut self.views[view_index];
        let byte_offset = view.byte_length as usize;
        view.arrays.push(bytes);
        let is_narrowed = matches!(kind, ViewKind::Indices { is_16_bit: true, .. });
        view.byte_length += bytes.len() as u64 >> u8::from(is_narrowed);
        (view_index, byte_offset)
    }

    /// Moves the accessors, views and buffer into `document`, and returns the chunk's size.
    pub fn move_into_document(&mut self, document: &mut Document) -> u64 {
        // Compressed views also have ranges in a fallback buffer, which has no data.
        let (mut end_offset, mut decoded_end_offset) = (0, 0);
        for view in &self.views {
            let (byte_stride, target) = match view.kind {
                ViewKind::Vertices { stride } => (stride, Some(gl::ARRAY_BUFFER)),
                ViewKind::Indices { .. } => (0, Some(gl::ELEMENT_ARRAY_BUFFER)),
                ViewKind::Animation { .. }
                | ViewKind::Sparse { .. }
                | ViewKind::InverseBinds
                | ViewKind::Image => (0, None),
            };
            let mut output_view = schema::BufferView {
                byte_offset: end_offset as usize,
                byte_length: view.byte_length as usize,
                byte_stride,
                target,
                ..schema::BufferView::default()
            };
            if let Some((bytes, layout)) = &view.compressed_data {
                let layout = schema::Meshopt { byte_offset: end_offset as usize, ..layout.clone() };
                output_view.extensions.ext_meshopt = Some(Box::new(layout));
                (output_view.buffer, output_view.byte_offset) = (1, decoded_end_offset as usize);
                decoded_end_offset += view.byte_length.next_multiple_of(4);
                end_offset += bytes.len().next_multiple_of(4) as u64;
            } else {
                end_offset += view.byte_length.next_multiple_of(4);
            }
            document.buffer_views.push(output_view);
        }
        if end_offset > 0 {
            document
                .buffers
                .push(schema::Buffer { byte_length: end_offset as usize, ..Default::default() });
        }
        if decoded_end_offset > 0 {
            const MESHOPT_EXTENSION: &str = "EXT_meshopt_compression";
            let extensions = serde_json::json!({ MESHOPT_EXTENSION: { "fallback": true } });
            let byte_length = decoded_end_offset as usize;
            document.buffers.push(schema::Buffer { byte_length, extensions, ..Default::default() });
            document.extensions_used.push(MESHOPT_EXTENSION.into());
            document.extensions_required.push(MESHOPT_EXTENSION.into());
        }
        document.accessors = std::mem::take(&mut self.accessors);
        end_offset
    }

    pub fn write_to(&self, writer: &mut impl Write) -> io::Result<()> {
        let mut u16_indices = Vec::new();
        for view in &self.views {
            if let Some((bytes, _)) = &view.compressed_data {
                writer.write_all(bytes)?;
                writer.write_all(&[0; 3][..bytes.len().wrapping_neg() % 4])?;
                continue;
            }
            for &array in &view.arrays {
                if !matches!(view.kind, ViewKind::Indices { is_16_bit: true, .. }) {
                    writer.write_all(array)?;
                    continue;
                }
                for indices in bytemuck::cast_slice::<u8, u32>(array).chunks(4096) {
                    u16_indices.clear();
                    u16_indices.extend(indices.iter().map(|&index| index as u16));
                    writer.write_all(bytemuck::cast_slice(&u16_indices))?;
                }
            }
            writer.write_all(&[0; 3][..(view.byte_length.wrapping_neg() % 4) as usize])?;
        }
        Ok(())
    }
}
