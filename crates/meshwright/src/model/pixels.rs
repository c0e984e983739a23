//! Image decoding and PNG encoding.

use std::io::Cursor;

use image::codecs::png::PngEncoder;
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageReader};

use super::packed_image::PackedImage;
use super::{Image, ImageFormat, dds};
use crate::text::format_excerpt;
use crate::{Error, ErrorKind, Result};

/// A decoded image.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pixels {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// Red, green, blue and opacity of each pixel, in rows from the top. Not premultiplied.
    pub rgba: Vec<[u8; 4]>,
}

impl Pixels {
    /// The maximum pixel count of a decoded image: 16,384 × 16,384.
    pub const MAX_COUNT: u64 = 1 << 28;

    /// Encodes the image as PNG, with no alpha channel if it is opaque.
    ///
    /// # Errors
    /// If it is empty, or `rgba` is not `width × height` long.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let Self { width, height, ref rgba } = *self;
        if rgba.is_empty() || rgba.len() as u64 != u64::from(width) * u64::from(height) {
            let message = format!(
                "rgba.len() is {}: expected a non-zero width × height = {width} × {height}",
                rgba.len()
            );
            return Err(Error::new(ErrorKind::InvalidOption, message));
        }
        let mut png = Vec::new();
        let encoder = PngEncoder::new(&mut png);
        let result = if rgba.iter().all(|pixel| pixel[3] == u8::MAX) {
            let rgb: Vec<[u8; 3]> = rgba.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
            encoder.write_image(rgb.as_flattened(), width, height, ExtendedColorType::Rgb8)
        } else {
            encoder.write_image(rgba.as_flattened(), width, height, ExtendedColorType::Rgba8)
        };
        result.map_err(|error| Error::new(ErrorKind::TooLarge, error.to_string()))?;
        Ok(png)
    }

    /// Decodes `image`, or returns a single white pixel if there is none.
    pub(crate) fn decode_or_white(image: Option<&Image>) -> Result<Self> {
        let create_white_pixel = || Ok(Self { width: 1, height: 1, rgba: vec![[u8::MAX; 4]] });
        image.map_or_else(create_white_pixel, Image::decode)
    }

    /// Combines two images pixel by pixel, at the size of the larger.
    pub(crate) fn combine_texels(
        sources: [&Self; 2],
        combine: impl Fn([[u8; 4]; 2]) -> [u8; 4],
    ) -> Self {
        let Self { width, height, .. } =
            *std::cmp::max_by_key(sources[0], sources[1], |source| source.rgba.len());
        let rescale_index = |index: u32, source_size: u32, output_size: u32| {
            (u64::from(index) * u64::from(source_size) / u64::from(output_size)) as usize
        };
        let rgba = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| {
            combine(sources.map(|source| {
                source.rgba[rescale_index(y, source.height, height) * source.width as usize
                    + rescale_index(x, source.width, width)]
            }))
        });
        Self { width, height, rgba: rgba.collect() }
    }

    /// Encodes the image as a PNG [`Image`] called `name`. It fails as [`to_png`](Self::to_png)
    /// does.
    pub fn to_image(&self, name: &str) -> Result<Image> {
        Ok(Image { name: name.to_owned(), format: ImageFormat::Png, bytes: self.to_png()?.into() })
    }
}

impl Image {
    /// The width and height, from the header alone.
    pub fn size(&self) -> Result<[u32; 2]> {
        if let Some(packed_image) = self.bytes.as_packed_image() {
            return Ok(packed_image.size);
        }
        match self.format {
            ImageFormat::Dds => {
                dds::read_size(&self.bytes).map_err(|error| self.create_decode_error(error))
            }
            _ => Ok(self.create_decoder()?.dimensions().into()),
        }
    }

    /// Decodes the image to RGBA.
    ///
    /// # Errors
    /// If the file is damaged, or has more than [`Pixels::MAX_COUNT`] pixels.
    pub fn decode(&self) -> Result<Pixels> {
        if let Some(packed_image) = self.bytes.as_packed_image() {
            return packed_image.compute_pixels();
        }
        let [width, height] = self.check_size()?;
        // The JPEG decoder would fill the missing rows with grey.
        if self.format == ImageFormat::Jpeg && self.is_truncated() {
            return Err(self.create_error(ErrorKind::Malformed, "is truncated"));
        }
        let rgba = if self.format == ImageFormat::Dds {
            dds::decode_rgba(&self.bytes).map_err(|error| self.create_decode_error(error))?
        } else {
            let decoded_image = DynamicImage::from_decoder(self.create_decoder()?);
            let decoded_image = decoded_image.map_err(|error| self.create_decode_error(error))?;
            bytemuck::try_cast_vec(decoded_image.into_rgba8().into_raw())
                .unwrap_or_else(|(_, bytes)| bytemuck::pod_collect_to_vec(&bytes))
        };
        Ok(Pixels { width, height, rgba })
    }

    /// Calls `visit_run` with the alpha values of successive runs of pixels.
    /// A PNG is decoded one row at a time, so that loading a model needs no memory for its pixels.
    pub(super) fn visit_alpha(&self, mut visit_run: impl FnMut(&[u8])) -> Result<()> {
        let mut alphas = Vec::new();
        let mut visit_pixels = |bytes: &[u8], channel_count: usize| {
            alphas.clear();
            // Whole words vectorize, unlike a stride that is known only at run time.
            match channel_count {
                4 => alphas.extend(
                    bytes
                        .as_chunks()
                        .0
                        .iter()
                        .map(|&pixel| (u32::from_le_bytes(pixel) >> 24) as u8),
                ),
                _ => alphas.extend(
                    bytes.chunks_exact(channel_count).map(|pixel| pixel[channel_count - 1]),
                ),
            }
            visit_run(&alphas);
        };
        let packed_image = self.bytes.as_packed_image();
        if packed_image.is_some() || self.format != ImageFormat::Png {
            let pixels = packed_image.map_or_else(|| self.decode(), PackedImage::compute_alpha)?;
            pixels.rgba.chunks(1 << 16).for_each(|chunk| visit_pixels(chunk.as_flattened(), 4));
            return Ok(());
        }
        self.check_size()?;
        let mut decoder = png::Decoder::new(Cursor::new(&self.bytes[..]));
        decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
        let mut reader = decoder.read_info().map_err(|error| self.create_decode_error(error))?;
        let channel_count = reader.output_color_type().0.samples();
        while let Some(row) = reader.next_row().map_err(|error| self.create_decode_error(error))? {
            visit_pixels(row.data(), channel_count);
        }
        Ok(())
    }

    /// Returns the size, or the error that [`decode`](Self::decode) would return. PNG checksums and
    /// the JPEG end marker detect a corrupt file without decoding it.
    pub(super) fn check_decodable(&self) -> Result<[u32; 2]> {
        match self.format {
            ImageFormat::Png if self.is_intact_png() => self.check_size(),
            ImageFormat::Jpeg if !self.is_truncated() => self.check_size(),
            _ => self.decode().map(|pixels| [pixels.width, pixels.height]),
        }
    }

    /// The file size in bytes or, if the file has yet to be encoded, 0.
    pub(super) fn get_encoded_byte_count(&self) -> usize {
        if self.bytes.as_packed_image().is_some() { 0 } else { self.bytes.len() }
    }

    /// The size, if decoding that many pixels is within the limits.
    fn check_size(&self) -> Result<[u32; 2]> {
        let [width, height] = self.size()?;
        let pixel_count = u64::from(width) * u64::from(height);
        if pixel_count > Pixels::MAX_COUNT {
            let problem =
                format!("has {width} × {height} pixels, over the limit of {}", Pixels::MAX_COUNT);
            return Err(self.create_error(ErrorKind::TooLarge, &problem));
        }
        // Deflate compresses at most 1,032 to 1, on rows of one bit per pixel. Only WebP can exceed
        // that.
        let max_pixel_count = (self.bytes.len() as u64 * 1032 * 8).max(1 << 20);
        if pixel_count > max_pixel_count && self.format != ImageFormat::WebP {
            let problem = format!(
                "is truncated: {} bytes cannot encode {width} × {height} pixels",
                self.bytes.len()
            );
            return Err(self.create_error(ErrorKind::Malformed, &problem));
        }
        Ok([width, height])
    }

    fn create_decoder(&self) -> Result<impl ImageDecoder> {
        let format = match self.format {
            ImageFormat::Png => image::ImageFormat::Png,
            ImageFormat::Jpeg => image::ImageFormat::Jpeg,
            ImageFormat::WebP => image::ImageFormat::WebP,
            ImageFormat::Bmp => image::ImageFormat::Bmp,
            ImageFormat::Tga => image::ImageFormat::Tga,
            ImageFormat::Tiff => image::ImageFormat::Tiff,
            ImageFormat::Dds => image::ImageFormat::Dds,
        };
        let mut reader = ImageReader::with_format(Cursor::new(&self.bytes[..]), format);
        // The TIFF decoder counts its own copy of the pixels against this limit.
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(2 * 4 * Pixels::MAX_COUNT);
        reader.limits(limits);
        reader.into_decoder().map_err(|error| self.create_decode_error(error))
    }

    fn create_decode_error(&self, cause: impl std::fmt::Display) -> Error {
        let cause = format_excerpt(cause.to_string().trim().as_bytes());
        self.create_error(ErrorKind::Malformed, &format!("cannot be decoded: {cause}"))
    }

    fn create_error(&self, kind: ErrorKind, problem: &str) -> Error {
        Error::new(kind, format!("texture `{}` {problem}", self.get_display_name()))
    }
}
