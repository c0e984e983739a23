//! Converts a model's images to PNG or JPEG, the formats that every consumer reads.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Image, ImageFormat, Texture};
use crate::task::parallel;
use crate::{Result, WarningKind, Warnings};

/// Each distinct image of some textures, as PNG or JPEG.
pub(crate) struct PortableImages {
    images: Vec<Image>,
    index_by_address: HashMap<*const Image, Option<usize>>,
}

impl PortableImages {
    /// PNG and JPEG files are kept, and others are converted to PNG. A failed conversion is a
    /// warning.
    pub fn from_textures<'a>(
        textures: impl Iterator<Item = &'a Texture>,
        warnings: &mut Warnings,
    ) -> Self {
        let images: Vec<&Arc<Image>> = textures.map(|texture| &texture.image).collect();
        #[cfg(feature = "images")]
        encode_packed_images(&images);
        let mut distinct_images: Vec<&Image> = Vec::new();
        let (mut distinct_index_by_address, mut distinct_index_by_content) =
            (HashMap::default(), HashMap::default());
        for image in images {
            distinct_index_by_address.entry(Arc::as_ptr(image)).or_insert_with(|| {
                *distinct_index_by_content.entry(image.bytes.as_bytes()).or_insert_with(|| {
                    distinct_images.push(image);
                    distinct_images.len() - 1
                })
            });
        }
        let mut converted_images = Vec::new();
        for image in distinct_images.iter().filter(|image| image.is_truncated()) {
            // A damaged PNG is re-encoded if it can be decoded. A truncated JPEG still displays its
            // complete rows.
            if image.format == ImageFormat::Jpeg || cfg!(not(feature = "images")) {
                let message = format!("texture `{}` is truncated", image.get_display_name());
                warnings.add(WarningKind::BadTexture, message);
            }
        }
        let mut store_image = |conversion_result: Result<Image>| {
            let add_warning =
                |error: crate::Error| warnings.add(WarningKind::BadTexture, error.message);
            converted_images.push(conversion_result.map_err(add_warning).ok()?);
            Some(converted_images.len() - 1)
        };
        let output_indices: Vec<_> = parallel::map(distinct_images, convert_image)
            .into_iter()
            .map(&mut store_image)
            .collect();
        let index_by_address = distinct_index_by_address
            .into_iter()
            .map(|(image, index)| (image, output_indices[index]))
            .collect();
        Self { images: converted_images, index_by_address }
    }

    pub fn images(&self) -> &[Image] {
        &self.images
    }

    /// The index of `image` in [`images`](Self::images), or `None` if its conversion failed.
    pub fn find_index(&self, image: &Arc<Image>) -> Option<usize> {
        *self.index_by_address.get(&Arc::as_ptr(image))?
    }
}

#[cfg(feature = "images")]
fn convert_image(image: &Image) -> Result<Image> {
    match image.format {
        ImageFormat::Jpeg => image.size().map(|_| image.clone()),
        ImageFormat::Png if image.is_intact_png() => image.size().map(|_| image.clone()),
        _ => image.decode()?.to_image(&image.name),
    }
}

#[cfg(not(feature = "images"))]
fn convert_image(image: &Image) -> Result<Image> {
    if matches!(image.format, ImageFormat::Png | ImageFormat::Jpeg) {
        return Ok(image.clone());
    }
    let name = crate::text::format_excerpt(image.name.as_bytes());
    let message = format!("texture `{name}` needs the `images` feature to become a PNG");
    Err(crate::Error::new(crate::ErrorKind::Unsupported, message))
}

/// Encodes the packed images in parallel, since comparing their bytes would encode them serially.
#[cfg(feature = "images")]
fn encode_packed_images(images: &[&Arc<Image>]) {
    let mut visited_images = foldhash::HashSet::default();
    let distinct_images = images.iter().filter(|image| visited_images.insert(Arc::as_ptr(image)));
    let packed_images = distinct_images.filter_map(|image| image.bytes.as_packed_image());
    parallel::map(packed_images.collect(), |image| _ = image.get_png());
}
