//! Encodes one atlas image row by row, so that its pixels are never all in memory.

use std::io::Write;
use std::sync::Arc;

use glam::UVec2;

use crate::model::{Pixels, Wrap};
use crate::{Error, ErrorKind, Result};

/// A rectangle of the atlas: a tile, and padding that extends it by its wrap mode.
pub struct PaddedTile {
    pub min_corner: UVec2,
    pub size: UVec2,
    /// The offset in texels from `min_corner` to the tile, on each axis.
    pub padding: u32,
    pub tile: Arc<Pixels>,
    pub wrap: [Wrap; 2],
}

/// Encodes `padded_tiles` as a PNG file. They must be packed in shelves with no vertical gaps.
pub fn encode_png(
    image_size: UVec2,
    mut padded_tiles: Vec<PaddedTile>,
    has_alpha: bool,
) -> Result<Vec<u8>> {
    padded_tiles.sort_by_key(|padded_tile| padded_tile.min_corner.y);
    let mut png_bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut png_bytes, image_size.x, image_size.y);
    encoder.set_color(if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Paeth);
    let write_result = encoder.write_header().and_then(|mut writer| {
        let mut row_writer = writer.stream_writer_with_size(1 << 16)?;
        match has_alpha {
            true => write_rows::<4>(image_size.x, &padded_tiles, &mut row_writer)?,
            false => write_rows::<3>(image_size.x, &padded_tiles, &mut row_writer)?,
        }
        row_writer.finish()?;
        writer.finish()
    });
    write_result.map_err(|error| Error::new(ErrorKind::TooLarge, error.to_string()))?;
    Ok(png_bytes)
}

fn write_rows<const CHANNELS: usize>(
    width: u32,
    padded_tiles: &[PaddedTile],
    output: &mut dyn Write,
) -> std::io::Result<()> {
    // Unused texels repeat the row above, which compresses well.
    let mut row = vec![[0; CHANNELS]; width as usize];
    for shelf in padded_tiles.chunk_by(|a, b| a.min_corner.y == b.min_corner.y) {
        for y in 0..shelf.iter().map(|padded_tile| padded_tile.size.y).max().unwrap_or(0) {
            for padded_tile in shelf.iter().filter(|padded_tile| y < padded_tile.size.y) {
                padded_tile.fill_row(
                    y as usize,
                    &mut row[padded_tile.min_corner.x as usize..][..padded_tile.size.x as usize],
                );
            }
            output.write_all(row.as_flattened())?;
        }
    }
    Ok(())
}

impl PaddedTile {
    fn fill_row<const CHANNELS: usize>(&self, y: usize, row: &mut [[u8; CHANNELS]]) {
        let select_channels = |texel: &[u8; 4]| std::array::from_fn(|channel| texel[channel]);
        if let [texel] = &self.tile.rgba[..] {
            return row.fill(select_channels(texel));
        }
        let (left_padding, tile_width) = (self.padding as usize, self.tile.width as usize);
        let source_row = &self.tile.rgba[self.map_to_tile(1, y) * tile_width..][..tile_width];
        row[left_padding..]
            .iter_mut()
            .zip(source_row)
            .for_each(|(texel, source_texel)| *texel = select_channels(source_texel));
        for x in (0..left_padding).chain(left_padding + tile_width..row.len()) {
            row[x] = select_channels(&source_row[self.map_to_tile(0, x)]);
        }
    }

    /// Returns the tile's column or row for `position` along `axis` of the padded rectangle.
    fn map_to_tile(&self, axis: usize, position: usize) -> usize {
        let tile_position = position as i64 - i64::from(self.padding);
        let tile_length = i64::from([self.tile.width, self.tile.height][axis]);
        self.wrap[axis].wrap_index(tile_position, tile_length) as usize
    }
}
