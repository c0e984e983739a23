//! A safe interface to meshoptimizer's codecs.
//!
//! The `meshopt` crate's wrappers take the stride as a type, but glTF states it at run time. The
//! C++ code checks its arguments only by assertions, so this module checks them all.

#![expect(unsafe_code, reason = "the safe wrappers need the stride at compile time")]

use meshopt::ffi;

use super::schema::Meshopt;
use crate::model::Buffer;

pub const ATTRIBUTES_MODE: &str = "ATTRIBUTES";
pub const TRIANGLES_MODE: &str = "TRIANGLES";
pub const INDICES_MODE: &str = "INDICES";

fn is_vertex_stride(stride: usize) -> bool {
    stride.is_multiple_of(4) && (4..=256).contains(&stride)
}

/// Encodes `vertices` with version 0 of the vertex codec, the only one that the EXT extension
/// allows.
///
/// # Panics
/// If `stride` is not a multiple of 4 from 4 to 256.
pub fn encode_vertices(vertices: &[u8], stride: usize) -> Vec<u8> {
    const COMPRESSION_LEVEL: i32 = 2;
    const CODEC_VERSION: i32 = 0;
    assert!(is_vertex_stride(stride), "invalid vertex stride {stride}");
    let vertex_count = vertices.len() / stride;
    // SAFETY: `stride` is valid.
    let mut encoded_bytes =
        vec![0; unsafe { ffi::meshopt_encodeVertexBufferBound(vertex_count, stride) }];
    let (output, input) = (encoded_bytes.as_mut_ptr(), vertices.as_ptr().cast());
    // SAFETY: `output` has `encoded_bytes.len()` bytes, and `input` at least `vertex_count *
    // stride`.
    let encoded_length = unsafe {
        ffi::meshopt_encodeVertexBufferLevel(
            output,
            encoded_bytes.len(),
            input,
            vertex_count,
            stride,
            COMPRESSION_LEVEL,
            CODEC_VERSION,
        )
    };
    encoded_bytes.truncate(encoded_length);
    encoded_bytes
}

/// Decodes a buffer view. The caller has checked `count × byte_stride` against its memory budget.
pub fn decode_view(layout: &Meshopt, encoded_bytes: &[u8]) -> Result<Buffer<u8>, String> {
    let Meshopt { count: element_count, byte_stride: stride, mode, filter, .. } = layout;
    let (element_count, stride) = (*element_count, *stride);
    let is_index_stride = matches!(stride, 2 | 4);
    let decode_buffer = match mode.as_str() {
        ATTRIBUTES_MODE if is_vertex_stride(stride) => ffi::meshopt_decodeVertexBuffer,
        TRIANGLES_MODE if is_index_stride && element_count.is_multiple_of(3) => {
            ffi::meshopt_decodeIndexBuffer
        }
        INDICES_MODE if is_index_stride => ffi::meshopt_decodeIndexSequence,
        _ => {
            return Err(format!(
                "`mode` is unknown, or invalid for {element_count} elements of {stride} bytes"
            ));
        }
    };
    let apply_filter: Option<unsafe extern "C" fn(_, _, _)> = match (filter.as_str(), stride) {
        _ if mode != ATTRIBUTES_MODE => None,
        ("" | "NONE", _) => None,
        ("OCTAHEDRAL", 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
        ("QUATERNION", 8) => Some(ffi::meshopt_decodeFilterQuat),
        ("EXPONENTIAL", _) => Some(ffi::meshopt_decodeFilterExp),
        ("COLOR", 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
        _ => return Err(format!("`filter` is unknown, or invalid for a `byteStride` of {stride}")),
    };
    let byte_length = element_count
        .checked_mul(stride)
        .ok_or_else(|| format!("`count` is too large: {element_count}"))?;
    // The decoders write 16-bit and 32-bit values, so the output must be aligned for them.
    let mut decoded_words = vec![0_u32; byte_length.div_ceil(4)];
    let output = decoded_words.as_mut_ptr().cast();
    // SAFETY: `output` has `byte_length` bytes, and `stride` is valid for `decode_buffer`, which
    // accepts untrusted input and stays within `encoded_bytes`.
    let status = unsafe {
        decode_buffer(output, element_count, stride, encoded_bytes.as_ptr(), encoded_bytes.len())
    };
    if status != 0 {
        return Err(format!("the decoder failed with status {status}"));
    }
    if let Some(apply_filter) = apply_filter {
        // SAFETY: `output` has `byte_length` bytes, and `stride` is valid for the filter.
        unsafe { apply_filter(output, element_count, stride) };
    }
    Ok(Buffer::from(decoded_words).cast::<u8>().slice(0..byte_length))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_layout(mode: &str, filter: &str, count: usize, byte_stride: usize) -> Meshopt {
        Meshopt {
            mode: mode.into(),
            filter: filter.into(),
            count,
            byte_stride,
            ..Meshopt::default()
        }
    }

    #[test]
    fn vertex_codec_matches_the_safe_wrappers() {
        let mut random = fastrand::Rng::with_seed(13);
        let vertices: Vec<[u32; 3]> = (0..1000).map(|_| [random.u32(..500); 3]).collect();
        let vertex_bytes = bytemuck::cast_slice(&vertices);
        let encoded_bytes = encode_vertices(vertex_bytes, 12);
        assert_eq!(
            encoded_bytes,
            meshopt::encode_vertex_buffer_level(&vertices, 2, Some(0)).unwrap()
        );
        let layout = create_layout(ATTRIBUTES_MODE, "", vertices.len(), 12);
        assert_eq!(*decode_view(&layout, &encoded_bytes).unwrap(), *vertex_bytes);
        assert!(
            (0..encoded_bytes.len()).all(|prefix_length| decode_view(
                &layout,
                &encoded_bytes[..prefix_length]
            )
            .is_err())
        );
    }

    #[test]
    fn invalid_parameters_are_rejected_before_decoding() {
        for (mode, filter, element_count, stride) in [
            (ATTRIBUTES_MODE, "", 1, 0),
            (ATTRIBUTES_MODE, "", 1, 6),
            (ATTRIBUTES_MODE, "", 1, 260),
            (ATTRIBUTES_MODE, "", usize::MAX, 4),
            (ATTRIBUTES_MODE, "OCTAHEDRAL", 1, 12),
            (ATTRIBUTES_MODE, "QUATERNION", 1, 4),
            (ATTRIBUTES_MODE, "COLOR", 1, 16),
            (ATTRIBUTES_MODE, "OTHER", 1, 4),
            (TRIANGLES_MODE, "", 4, 2),
            (TRIANGLES_MODE, "", 3, 1),
            (INDICES_MODE, "", 3, 8),
            ("OTHER", "", 3, 4),
        ] {
            let error =
                decode_view(&create_layout(mode, filter, element_count, stride), &[]).unwrap_err();
            assert!(!error.contains("status"), "{mode} {filter} {element_count} {stride}: {error}");
        }
    }
}
