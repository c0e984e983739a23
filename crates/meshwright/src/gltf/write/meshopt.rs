//! `EXT_meshopt_compression` with no filter, which is lossless.

use super::binary::{BinaryChunk, BufferView, ViewKind};
use crate::gltf::meshopt::{ATTRIBUTES_MODE, INDICES_MODE, TRIANGLES_MODE, encode_vertices};
use crate::gltf::schema::Meshopt;
use crate::task::parallel;
use crate::{Error, ErrorKind, Result};

/// Compresses every buffer view except those of images.
pub fn compress_views(binary_chunk: &mut BinaryChunk) -> Result<()> {
    let results = parallel::map(binary_chunk.views.iter_mut().collect(), compress_view);
    results.into_iter().collect::<Result<(), _>>().map_err(|error| {
        Error::new(ErrorKind::TooLarge, format!("the model cannot be compressed: {error}"))
    })
}

fn compress_view(view: &mut BufferView) -> meshopt::Result<()> {
    let encode_attributes = |stride: usize| {
        let attribute_bytes = view.arrays.concat();
        (
            encode_vertices(&attribute_bytes, stride),
            ATTRIBUTES_MODE,
            stride,
            attribute_bytes.len() / stride,
        )
    };
    let (encoded_bytes, mode, byte_stride, element_count) = match view.kind {
        ViewKind::Image => return Ok(()),
        ViewKind::Vertices { stride }
        | ViewKind::Animation { stride }
        | ViewKind::Sparse { stride } => encode_attributes(stride),
        ViewKind::InverseBinds => encode_attributes(size_of::<[f32; 16]>()),
        ViewKind::Indices { is_16_bit, is_triangles } => {
            let indices: Vec<u32> = bytemuck::pod_collect_to_vec(&view.arrays.concat());
            let vertex_count = indices.iter().max().map_or(0, |&max_index| max_index as usize + 1);
            let (encoded_bytes, mode) = match is_triangles {
                true => (meshopt::encode_index_buffer(&indices, vertex_count)?, TRIANGLES_MODE),
                false => (meshopt::encode_index_sequence(&indices, vertex_count)?, INDICES_MODE),
            };
            (encoded_bytes, mode, if is_16_bit { 2 } else { 4 }, indices.len())
        }
    };
    let (byte_length, mode) = (encoded_bytes.len(), mode.to_owned());
    let layout =
        Meshopt { byte_length, byte_stride, count: element_count, mode, ..Meshopt::default() };
    view.compressed_data = Some((encoded_bytes, layout));
    Ok(())
}
