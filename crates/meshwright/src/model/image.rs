//! Encoded images.

use serde::{Deserialize, Serialize};

use super::Buffer;

/// An encoded image file. It is decoded only on request.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// The file's name without directories or extension; empty if it has none.
    pub name: String,
    /// The encoding of `bytes`.
    pub format: ImageFormat,
    /// The complete file. An image that a reader packs from other maps is encoded when this is
    /// first read.
    pub bytes: Buffer<u8>,
}

/// The encoding of an [`Image`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ImageFormat {
    /// PNG.
    Png,
    /// JPEG.
    Jpeg,
    /// WebP.
    WebP,
    /// Windows bitmap.
    Bmp,
    /// Truevision TGA.
    Tga,
    /// TIFF.
    Tiff,
    /// DirectDraw Surface, block-compressed or not.
    Dds,
}

impl ImageFormat {
    /// The file extensions of all formats, in order of preference.
    pub(crate) const EXTENSIONS: [&str; 9] =
        ["png", "jpg", "jpeg", "tga", "tif", "tiff", "webp", "bmp", "dds"];

    /// The index in [`EXTENSIONS`](Self::EXTENSIONS) of the extension of `path`.
    pub(crate) fn rank_extension(path: &str) -> Option<usize> {
        let (_, extension) = path.rsplit_once('.')?;
        Self::EXTENSIONS.iter().position(|candidate| candidate.eq_ignore_ascii_case(extension))
    }

    /// Detects the format from the header in `bytes`.
    fn detect(bytes: &[u8]) -> Option<Self> {
        Some(match bytes {
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0xff, 0xd8, 0xff, ..] => Self::Jpeg,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::WebP,
            // The size of the DIB header, at byte 14, distinguishes a bitmap from text.
            [b'B', b'M', remaining_bytes @ ..]
                if matches!(remaining_bytes.get(12..16), Some([12..=124, 0, 0, 0])) =>
            {
                Self::Bmp
            }
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [b'D', b'D', b'S', b' ', 124, 0, ..] => Self::Dds,
            // TGA has no signature: these are its palette flag, image type and bits per pixel.
            [_, 0 | 1, 1..=3 | 9..=11, remaining_bytes @ ..]
                if matches!(remaining_bytes.get(13), Some(8 | 15 | 16 | 24 | 32)) =>
            {
                Self::Tga
            }
            _ => return None,
        })
    }
}

/// Image formats that are not read, by signature.
const UNSUPPORTED_FORMATS: [(&[u8], &str); 6] = [
    (b"8BPS", "a PSD"),
    (b"\xabKTX", "a KTX"),
    (b"\x76\x2f\x31\x01", "an OpenEXR"),
    (b"#?RADIANCE", "a Radiance HDR"),
    (b"GIF8", "a GIF"),
    (b"gimp xcf", "an XCF"),
];

impl Image {
    /// Creates an image from the file `file_name`, detecting the format from its content. The error
    /// is the predicate of a sentence about the file.
    pub(crate) fn from_file(file_name: &str, bytes: Buffer<u8>) -> Result<Self, String> {
        const SUPPORTED_FORMATS: &str = "a PNG, JPEG, WebP, BMP, TGA, TIFF or DDS image";
        let Some(format) = ImageFormat::detect(&bytes) else {
            let unsupported_format =
                UNSUPPORTED_FORMATS.iter().find(|(signature, _)| bytes.starts_with(signature));
            let is_text = !bytes.iter().take(256).any(|&byte| byte == 0);
            return Err(
                match (
                    unsupported_format,
                    crate::text::diagnose_content(&bytes).filter(|_| is_text),
                ) {
                    (Some((_, format)), _) => format!("is {format} file, not {SUPPORTED_FORMATS}"),
                    (None, Some(cause)) => format!("is not {SUPPORTED_FORMATS}: {cause}"),
                    (None, None) => format!("is not {SUPPORTED_FORMATS}"),
                },
            );
        };
        let name = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
        Ok(Self { name: name.to_owned(), format, bytes })
    }

    /// `name`, truncated and without control characters, for messages.
    pub(crate) fn get_display_name(&self) -> String {
        crate::text::format_excerpt(self.name.as_bytes())
    }

    /// False if the header shows that every pixel is opaque.
    pub(crate) fn may_have_alpha(&self) -> bool {
        #[cfg(feature = "images")]
        if let Some(packed_image) = self.bytes.as_packed_image() {
            return packed_image.has_alpha_channel();
        }
        match self.format {
            ImageFormat::Jpeg => false,
            // Colour types 4 and 6 have an alpha channel.
            ImageFormat::Png => {
                matches!(self.bytes.get(25), Some(4 | 6))
                    || (self.list_png_chunks().take_while(|(chunk, _)| !chunk.starts_with(b"IDAT")))
                        .any(|(chunk, _)| chunk.starts_with(b"tRNS"))
            }
            ImageFormat::WebP => self.bytes.get(12..16) != Some(b"VP8 "),
            ImageFormat::Bmp => self.bytes.get(28) != Some(&24),
            ImageFormat::Tga => self.bytes.get(16) != Some(&24),
            ImageFormat::Tiff | ImageFormat::Dds => true,
        }
    }

    /// Whether a PNG or JPEG file lacks its end marker. Other formats are checked by decoding.
    pub(crate) fn is_truncated(&self) -> bool {
        match self.format {
            ImageFormat::Png => {
                !self.list_png_chunks().any(|(chunk, _)| chunk.starts_with(b"IEND"))
            }
            ImageFormat::Jpeg => self
                .find_jpeg_scan()
                .is_none_or(|scan| memchr::memmem::rfind(scan, b"\xff\xd9").is_none()),
            _ => false,
        }
    }

    /// Whether a PNG file is complete, and every chunk has a valid checksum.
    #[cfg(feature = "images")]
    pub(crate) fn is_intact_png(&self) -> bool {
        !self.is_truncated()
            && self.list_png_chunks().all(|(chunk, crc)| crc32fast::hash(chunk) == crc)
    }

    /// The type and data of each complete chunk, with the checksum that follows them.
    fn list_png_chunks(&self) -> impl Iterator<Item = (&[u8], u32)> {
        let mut remaining_bytes = self.bytes.get(8..).unwrap_or_default();
        std::iter::from_fn(move || {
            let (&chunk_length, bytes_after_length) = remaining_bytes.split_first_chunk()?;
            let (chunk, bytes_after_chunk) = bytes_after_length
                .split_at_checked((u32::from_be_bytes(chunk_length) as usize).checked_add(4)?)?;
            let (&crc, bytes_after_crc) = bytes_after_chunk.split_first_chunk()?;
            remaining_bytes = if chunk.starts_with(b"IEND") { &[] } else { bytes_after_crc };
            Some((chunk, u32::from_be_bytes(crc)))
        })
    }

    /// The bytes from the first scan on. An EXIF thumbnail before it has its own end marker.
    fn find_jpeg_scan(&self) -> Option<&[u8]> {
        let mut remaining_bytes = self.bytes.get(2..)?;
        loop {
            remaining_bytes = match remaining_bytes {
                [0xff, 0xda, ..] => return Some(remaining_bytes),
                [0xff, 0xc0..=0xfe, length_high_byte, length_low_byte, ..] => remaining_bytes.get(
                    2 + usize::from(u16::from_be_bytes([*length_high_byte, *length_low_byte]))..,
                )?,
                // Decoders skip padding between segments.
                _ => remaining_bytes.get(1..)?,
            };
        }
    }
}
