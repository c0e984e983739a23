//! DirectDraw Surface files. Only the first surface, at full resolution, is read.

use std::io::Cursor;

use dds::{ColorFormat, Decoder, DecodingError, Format, ImageViewMut, header::ParseOptions};

fn create_decoder(bytes: &[u8]) -> Result<Decoder<Cursor<&[u8]>>, DecodingError> {
    // Many exporters write slightly invalid headers.
    let options = ParseOptions::new_permissive(Some(bytes.len() as u64));
    Decoder::new_with_options(Cursor::new(bytes), &options)
}

pub(super) fn read_size(bytes: &[u8]) -> Result<[u32; 2], DecodingError> {
    let size = create_decoder(bytes)?.main_size();
    Ok([size.width, size.height])
}

/// The caller has checked the result of [`read_size`] against its limits.
pub(super) fn decode_rgba(bytes: &[u8]) -> Result<Vec<[u8; 4]>, DecodingError> {
    let mut decoder = create_decoder(bytes)?;
    let size = decoder.main_size();
    let mut rgba = vec![[0; 4]; size.pixels() as usize];
    let view = ImageViewMut::new(rgba.as_flattened_mut(), size, ColorFormat::RGBA_U8);
    decoder.read_surface(view.ok_or(DecodingError::MemoryLimitExceeded)?)?;
    // BC5 holds the X and Y of a normal map, so Z is reconstructed.
    if matches!(decoder.format(), Format::BC5_UNORM | Format::BC5_SNORM) {
        for texel in &mut rgba {
            let [x, y] = [texel[0], texel[1]].map(|level| f32::from(level) / 127.5 - 1.0);
            texel[2] = ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 128.0) as u8;
        }
    }
    Ok(rgba)
}
