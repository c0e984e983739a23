//! Models and images whose bulk data stays in the buffers that workers sent.

use std::ops::Range;
use std::sync::Arc;

use meshwright::Color;
use meshwright::host::convention::Convention;
use meshwright::host::remote::{
    ArrayRanges, DecodeRequest, ModelRequest, RemoteImage, RemoteModel, RemotePixels,
};
use meshwright::host::view::Attribute;
use meshwright::model::{Bounds, Buffer};
use serde_json::json;

use super::imports::{self, Task, Uint8Array};
use super::job::{Job, serialize_request};
use crate::load::{LoadOptions, OwnedSource};
use crate::material::ImageInfo;
use crate::model::HostModel;
use crate::status::Result;

/// The vertex and image data of a [`HostModel`].
#[derive(Clone)]
pub struct ModelBuffers {
    pub bounds: Bounds,
    /// The encoded images, and the payload that holds them.
    pub images: Arc<(Vec<RemoteImage>, Uint8Array)>,
    /// By primitive index.
    array_ranges: Arc<Vec<ArrayRanges>>,
    payload: Uint8Array,
}

impl ModelBuffers {
    /// The result is empty if the primitive lacks `attribute`.
    pub fn read_array(
        &self,
        primitive_index: usize,
        attribute: Attribute,
        byte_range: Range<usize>,
    ) -> Buffer<u8> {
        let attribute_range = self.array_ranges[primitive_index]
            .iter()
            .find(|(stored_attribute, _)| *stored_attribute == attribute);
        let Some((_, array_range)) = attribute_range else { return Buffer::default() };
        self.payload
            .read_range(array_range.start + byte_range.start, array_range.start + byte_range.end)
            .into()
    }
}

impl HostModel {
    pub fn from_reply(model: RemoteModel, payload: Uint8Array, convention: Convention) -> Self {
        let RemoteModel { view, bounds, array_ranges, images, .. } = model;
        let images = Arc::new((images, payload.clone()));
        let buffers =
            ModelBuffers { bounds, images, array_ranges: Arc::new(array_ranges), payload };
        Self { view, buffers, convention }
    }

    pub fn with_convention(&self, convention: Convention) -> Self {
        Self { view: self.view.clone(), buffers: self.buffers.clone(), convention }
    }
}

/// The object behind an image handle.
pub struct DecodedImage {
    pub dimensions: ImageInfo,
    payload: Uint8Array,
}

impl DecodedImage {
    pub fn read_pixels(&self, pixel_range: Range<usize>) -> Buffer<[u8; 4]> {
        Buffer::from(self.payload.read_range(4 * pixel_range.start, 4 * pixel_range.end)).cast()
    }
}

impl LoadOptions {
    /// The npm package's read options.
    pub fn to_json(&self) -> String {
        let mut options = json!(self.settings);
        // `Color` serializes as hexadecimal, which would round it to 8 bits.
        options["color"] = json!(self.settings.color.map(|Color([red, green, blue, alpha])| {
            format!("rgb({} {} {} / {alpha})", red * 255.0, green * 255.0, blue * 255.0)
        }));
        options["normals"] =
            json!(if self.convention.needs_normals_and_tangents { "always" } else { "file" });
        options.to_string()
    }
}

/// The reply is a [`RemoteModel`].
pub fn start_load_task(source: OwnedSource, options: &LoadOptions) -> Task {
    let request = serialize_request(&ModelRequest { convention: options.convention });
    imports::load_model(&source.name, source.bytes, &options.to_json(), request)
}

pub fn start_load(source: OwnedSource, options: LoadOptions) -> Result<Job> {
    let task = start_load_task(source, &options);
    Ok(Job::new(task, move |model, payload| {
        HostModel::from_reply(model, payload, options.convention)
    }))
}

pub fn start_decode(
    buffers: &ModelBuffers,
    image_index: usize,
    convention: Convention,
) -> Result<Job> {
    let (images, payload) = &*buffers.images;
    let RemoteImage { name, format, range: byte_range, .. } = &images[image_index];
    let request = DecodeRequest { name: name.clone(), format: *format, convention };
    let bytes = payload.copy_range(byte_range.start, byte_range.end);
    let task = imports::decode_image(bytes, serialize_request(&request));
    Ok(Job::new(task, |RemotePixels { width, height }, payload| DecodedImage {
        dimensions: ImageInfo { width, height },
        payload,
    }))
}
