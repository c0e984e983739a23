//! Messages between a host and a worker that shares no memory with it, as in a WebGL player.
//!
//! A reply has two parts: a small serialized message, and a [`Payload`] of vertex and image data
//! that the message refers to by byte range. The host can thus keep the payload outside its own
//! linear memory, which never shrinks.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::convention::Convention;
use super::outfit::{OutfitChange, OutfitView, WardrobeView};
use super::rig::RigNode;
use super::view::{Attribute, ModelView, flatten_model};
use crate::Model;
use crate::model::{Bounds, Buffer, ImageFormat};
use crate::stage::{Content, Staged};

/// Requests the result of a worker's load. The reply is a [`RemoteModel`] or a [`RemoteWardrobe`].
#[derive(Debug, Serialize, Deserialize)]
pub struct ModelRequest {
    /// Determines whether tangents are generated.
    pub convention: Convention,
}

/// Requests the decoding of an image, whose bytes are sent separately. The reply is a
/// [`RemotePixels`].
#[derive(Debug, Serialize, Deserialize)]
pub struct DecodeRequest {
    /// The name of the image, for error messages.
    pub name: String,
    /// The encoding of the bytes.
    pub format: ImageFormat,
    /// Determines the row order.
    pub convention: Convention,
}

/// A wardrobe file that consists of an engine's own objects.
#[derive(Debug, Serialize, Deserialize)]
pub struct RigRequest {
    /// The objects.
    pub nodes: Vec<RigNode>,
    /// The convention of `nodes`.
    pub convention: Convention,
}

/// A request to the worker that holds a wardrobe. Outfits are passed as their JSON.
#[derive(Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are the parameters of the linked functions")]
pub enum WardrobeRequest {
    /// [`OutfitChange::apply`], to `outfit` or to an avatar without parts. The reply is a
    /// [`RemoteOutfit`].
    Dress { outfit: Option<String>, change: OutfitChange },
    /// [`create_part_model`](super::binding::create_part_model). The reply is a [`RemoteModel`]
    /// without images, since they are those of [`RemoteWardrobe::skeleton`].
    Bind { slot: usize, variant: usize },
    /// `bake_outfit`. The reply is a [`RemoteModel`].
    Bake { outfit: String, cull: bool },
}

/// The byte range in a [`Payload`] of each array of a primitive that has elements.
pub type ArrayRanges = Vec<(Attribute, Range<usize>)>;

/// A model whose arrays and images are in a [`Payload`].
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RemoteModel {
    /// The structure of the model.
    pub view: ModelView,
    /// The bounds that a stage uses for it.
    pub bounds: Bounds,
    /// The array ranges of each primitive of `view`.
    pub array_ranges: Vec<ArrayRanges>,
    /// The encoded images.
    pub images: Vec<RemoteImage>,
}

/// An encoded image in a [`Payload`].
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RemoteImage {
    /// The name of the image.
    pub name: String,
    /// The encoding of the bytes.
    pub format: ImageFormat,
    /// The byte range of the image file.
    pub range: Range<usize>,
}

/// A decoded image, whose RGBA8 rows are the whole [`Payload`].
#[derive(Debug, Serialize, Deserialize)]
pub struct RemotePixels {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
}

/// The properties of a wardrobe that a host reads without a round trip.
#[derive(Debug, Serialize, Deserialize)]
pub struct RemoteWardrobe {
    /// The names of slots, variants and morphs.
    pub view: WardrobeView,
    /// See [`create_skeleton_model`](super::binding::create_skeleton_model).
    pub skeleton: RemoteModel,
}

/// The properties of an outfit that a host reads without a round trip.
#[derive(Debug, Serialize, Deserialize)]
pub struct RemoteOutfit {
    /// The state of slots and morphs.
    pub view: OutfitView,
    /// The outfit as JSON.
    pub json: String,
}

/// The bulk data of a reply: the concatenation of [`chunks`](Self::chunks).
#[derive(Debug, Default)]
pub struct Payload {
    chunks: Vec<Buffer<u8>>,
    /// The offset of each chunk, by its address and byte count. Primitives may share an array.
    chunk_offsets: BTreeMap<(usize, usize), usize>,
    total_byte_count: usize,
}

impl Payload {
    /// The parts of the payload, in order.
    pub fn chunks(&self) -> &[Buffer<u8>] {
        &self.chunks
    }

    /// Appends `bytes` unless the payload has that array, and returns its byte range.
    pub fn add_bytes(&mut self, bytes: Buffer<u8>) -> Range<usize> {
        let byte_count = bytes.len();
        let offset =
            *self.chunk_offsets.entry((bytes.as_ptr().addr(), byte_count)).or_insert_with(|| {
                let offset = self.total_byte_count;
                self.total_byte_count = offset.saturating_add(byte_count);
                self.chunks.push(bytes);
                offset
            });
        offset..offset.saturating_add(byte_count)
    }

    /// Appends the arrays of `model` and, with `include_images`, its images.
    pub fn add_model(&mut self, model: Model, include_images: bool) -> RemoteModel {
        let (view, buffers) = flatten_model(model);
        let array_ranges =
            view.primitives.iter().enumerate().map(|(primitive_index, primitive)| {
                let attribute_ranges = primitive.list_attributes().filter_map(|attribute| {
                    let bytes = buffers.get_array(primitive_index, attribute);
                    (!bytes.is_empty()).then(|| (attribute, self.add_bytes(bytes)))
                });
                attribute_ranges.collect()
            });
        let array_ranges = array_ranges.collect();
        let images = buffers.images().iter().filter(|_| include_images).map(|image| RemoteImage {
            name: image.name.clone(),
            format: image.format,
            range: self.add_bytes(image.bytes.clone()),
        });
        let bounds = Content::from(buffers.model().clone()).bounds();
        RemoteModel { view, bounds, array_ranges, images: images.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn payload_stores_a_shared_array_once() {
        let mut payload = Payload::default();
        let [shared_array, equal_array] = [vec![1, 2, 3], vec![1, 2, 3]].map(Buffer::<u8>::from);
        let byte_ranges =
            [shared_array.clone(), equal_array, shared_array].map(|bytes| payload.add_bytes(bytes));
        assert_eq!(byte_ranges, [0..3, 3..6, 0..3]);
        assert_eq!(payload.chunks().len(), 2);
    }
}
