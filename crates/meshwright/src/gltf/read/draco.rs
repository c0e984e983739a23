//! Primitives compressed with `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder, PointIndex};

use super::accessors::{Component, Layout};
use super::{Reader, get_element};
use crate::gltf::schema::{self, gl};
use crate::model::Buffer;
use crate::{Error, Result};

impl Reader<'_> {
    /// Decodes a primitive's attributes into the accessor cache, and returns its triangle indices.
    pub(super) fn decode_draco(
        &mut self,
        primitive: &schema::Primitive,
        draco: &schema::Draco,
    ) -> Result<Buffer<u32>> {
        let create_error = |problem: String| {
            let view = draco.buffer_view;
            Error::malformed(format!("buffer view {view} has damaged Draco data: {problem}"))
        };
        let compressed_bytes = self.read_view(draco.buffer_view)?;
        // The stream's counts may exceed the accessors', where an encoder has split vertices.
        let declared_accessors = primitive.attributes.values().chain(&primitive.indices);
        let declared_accessors = declared_accessors
            .filter_map(|&accessor_index| self.document.accessors.get(accessor_index));
        let max_element_count = declared_accessors
            .map(|accessor| accessor.count as u64)
            .max()
            .unwrap_or(0)
            .saturating_mul(4);
        let max_bytes = self.budget.remaining_bytes() as u64;
        let max_element_count = max_element_count.min(max_bytes / 64);
        let limits = DecodeLimits::default()
            .with_max_points(max_element_count)
            .with_max_faces(max_element_count);
        let mut input = DecoderBuffer::new(&compressed_bytes)
            .with_limits(limits.with_max_decoded_bytes(max_bytes));
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut input, &mut mesh)
            .map_err(|error| create_error(error.to_string()))?;

        for (attribute_name, &attribute_id) in &draco.attributes {
            let Some(&accessor_index) = primitive.attributes.get(attribute_name) else { continue };
            let attribute = u32::try_from(attribute_id)
                .ok()
                .and_then(|attribute_id| mesh.attribute_by_unique_id(attribute_id));
            let attribute = attribute
                .ok_or_else(|| create_error(format!("it has no attribute {attribute_id}")))?;
            let layout = Layout {
                component_type: match attribute.data_type() {
                    DataType::Int8 => gl::BYTE,
                    DataType::Uint8 => gl::UNSIGNED_BYTE,
                    DataType::Int16 => gl::SHORT,
                    DataType::Uint16 => gl::UNSIGNED_SHORT,
                    DataType::Uint32 => gl::UNSIGNED_INT,
                    DataType::Float32 => gl::FLOAT,
                    _ => continue,
                },
                is_normalized: get_element(&self.document.accessors, "accessor", accessor_index)?
                    .normalized,
                component_count: attribute.num_components().into(),
                stride: attribute.byte_stride() as usize,
                element_count: mesh.num_points(),
            };
            self.consume_budget(layout.element_count, layout.stride.max(16))?;
            let mut bytes = Vec::with_capacity(layout.element_count * layout.stride);
            for point in 0..layout.element_count as u32 {
                let start_offset = (attribute.mapped_index(PointIndex(point)).0 as usize)
                    .saturating_mul(layout.stride);
                let value_bytes = attribute
                    .buffer()
                    .data()
                    .get(start_offset..start_offset.saturating_add(layout.stride));
                bytes.extend(
                    value_bytes
                        .ok_or_else(|| create_error(format!("point {point} has no value")))?,
                );
            }
            let bytes = Buffer::from(bytes);
            match attribute_name.split('_').next().unwrap_or_default() {
                "POSITION" | "NORMAL" => {
                    self.cache_accessor::<f32>(accessor_index, layout, &bytes, 3, false)
                }
                "TEXCOORD" => self.cache_accessor::<f32>(accessor_index, layout, &bytes, 2, false),
                "TANGENT" | "WEIGHTS" => {
                    self.cache_accessor::<f32>(accessor_index, layout, &bytes, 4, false)
                }
                "COLOR" => self.cache_accessor::<f32>(accessor_index, layout, &bytes, 4, true),
                "JOINTS" => self.cache_accessor::<u16>(accessor_index, layout, &bytes, 4, false),
                _ => Ok(()),
            }
            .map_err(|problem| create_error(format!("attribute {attribute_id} {problem}")))?;
        }
        Ok(mesh.faces().iter().flat_map(|face| face.map(|point| point.0)).collect())
    }

    fn cache_accessor<T: Component>(
        &mut self,
        accessor_index: usize,
        layout: Layout,
        bytes: &Buffer<u8>,
        component_count: usize,
        is_color: bool,
    ) -> Result<(), String> {
        layout.check_compatible::<T>(component_count, is_color)?;
        self.decoded_accessors.insert(
            (accessor_index, T::GL_TYPE, component_count),
            layout.read::<T>(bytes, 0, component_count)?.cast(),
        );
        Ok(())
    }
}
