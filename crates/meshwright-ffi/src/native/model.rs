//! Loading models and decoding their images in this process.

use std::borrow::Cow;
use std::ops::Range;

use meshwright::files::NoFiles;
use meshwright::host::convention::Convention;
use meshwright::host::hint::format_settings_hint;
use meshwright::host::view::{self, Attribute, flatten_model};
use meshwright::model::Buffer;
use meshwright::{Loader, Model, http};
use percent_encoding::percent_decode_str;

use super::Job;
use crate::load::{LoadOptions, OwnedSource};
use crate::material::ImageInfo;
use crate::model::HostModel;
use crate::status::Result;

/// The vertex and image data of a [`HostModel`].
pub struct ModelBuffers(view::ModelBuffers);

impl ModelBuffers {
    pub fn model(&self) -> &Model {
        self.0.model()
    }

    /// The result is empty if the primitive lacks `attribute`.
    pub fn read_array(
        &self,
        primitive_index: usize,
        attribute: Attribute,
        byte_range: Range<usize>,
    ) -> Buffer<u8> {
        let array = self.0.get_array(primitive_index, attribute);
        if array.is_empty() || array.len() == byte_range.len() {
            array
        } else {
            array.slice(byte_range)
        }
    }
}

impl HostModel {
    pub fn new(model: Model, convention: Convention) -> Self {
        let (view, buffers) = flatten_model(model);
        Self { view, buffers: ModelBuffers(buffers), convention }
    }

    /// As [`new`](Self::new), for a model that may lack the tangents of `convention`.
    pub fn with_tangents(model: Model, convention: Convention) -> Self {
        Self::new(convention.add_tangents(model), convention)
    }
}

/// The decoded pixels that an image handle refers to.
pub struct DecodedImage {
    pub dimensions: ImageInfo,
    pixels: Vec<[u8; 4]>,
}

impl DecodedImage {
    pub fn read_pixels(&self, pixel_range: Range<usize>) -> &[[u8; 4]] {
        &self.pixels[pixel_range]
    }
}

impl LoadOptions {
    pub fn create_loader(&self) -> Result<Loader> {
        let loader = configure_loader(self.settings.loader()?, self.convention);
        Ok(self.settings.color.into_iter().fold(loader, Loader::color))
    }
}

pub fn configure_loader(loader: Loader, convention: Convention) -> Loader {
    loader.normals(convention.get_normal_mode()).format_hints_with(format_settings_hint)
}

/// Converts a `file:` URL to a path, and returns any other `source` unchanged.
pub fn resolve_file_url(source: &str) -> Cow<'_, str> {
    let Some(path) = source.strip_prefix("file://") else { return source.into() };
    let has_drive_letter = matches!(path.as_bytes(), [b'/', _, b':', ..]);
    percent_decode_str(&path[usize::from(has_drive_letter)..]).decode_utf8_lossy()
}

/// Loads `bytes` or, without them, the path or URL `name`.
pub fn load_source(loader: &Loader, name: &str, bytes: Option<&[u8]>) -> meshwright::Result<Model> {
    match bytes {
        Some(bytes) => loader.load_bytes(name, bytes, &NoFiles),
        None if http::is_url(name) => loader.load_url(name),
        None => loader.load(&*resolve_file_url(name)),
    }
}

pub fn start_load(source: OwnedSource, options: LoadOptions) -> Result<Job> {
    let loader = options.create_loader()?;
    Job::spawn(move |job_context| {
        let model =
            load_source(&job_context.attach_loader(loader), &source.name, source.bytes.as_deref())?;
        Ok(HostModel::with_tangents(model, options.convention))
    })
}

pub fn start_decode(
    buffers: &ModelBuffers,
    image_index: usize,
    convention: Convention,
) -> Result<Job> {
    let image = buffers.0.images()[image_index].clone();
    Job::spawn(move |_| {
        let pixels = convention.convert_pixels(image.decode()?);
        let dimensions = ImageInfo { width: pixels.width, height: pixels.height };
        Ok(DecodedImage { dimensions, pixels: pixels.rgba })
    })
}

#[cfg(test)]
mod tests {
    use super::resolve_file_url;

    #[test]
    fn only_file_urls_are_converted_to_paths() {
        assert_eq!(resolve_file_url("file:///srv/north%20bore.obj"), "/srv/north bore.obj");
        assert_eq!(resolve_file_url("file:///C:/a.obj"), "C:/a.obj");
        assert_eq!(resolve_file_url("file://C:/a.obj"), "C:/a.obj");
        assert_eq!(resolve_file_url("100%25.obj"), "100%25.obj");
    }
}
