//! Renders a contact sheet of all parts of a wardrobe.

use std::sync::Arc;

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use super::Renderer;
use crate::avatar::{Avatar, Wardrobe};
use crate::model::Pixels;
use crate::{Color, Error, ErrorKind, Result, Warnings};

const FONT: (FontWeight, RasterHeight) = (FontWeight::Regular, RasterHeight::Size16);
const GLYPH_WIDTH: usize = get_raster_width(FONT.0, FONT.1);
const LINE_HEIGHT: usize = FONT.1.val();
/// Two lines of text, and one line of padding.
const CAPTION_HEIGHT: usize = LINE_HEIGHT * 3;
const BACKGROUND_COLOR: [u8; 4] = [226, 229, 233, 255];

impl Renderer {
    /// Renders a grid with one image per part, captioned with its slot and variant names.
    ///
    /// The renderer's size is that of one image. A part that fails to bind is labelled "cannot be worn".
    pub fn sheet(&self, wardrobe: &Arc<Wardrobe>) -> Result<Pixels> {
        self.sheet_with_warnings(wardrobe).map(|(pixels, _)| pixels)
    }

    /// As [`sheet`](Self::sheet), with the warnings of [`render_with_warnings`](Self::render_with_warnings)
    /// for all the parts.
    pub fn sheet_with_warnings(&self, wardrobe: &Arc<Wardrobe>) -> Result<(Pixels, Warnings)> {
        let slots = wardrobe.slots();
        let parts: Vec<_> = (0..slots.len())
            .flat_map(|slot_index| {
                (0..slots[slot_index].variants().len())
                    .map(move |variant_index| (slot_index, variant_index))
            })
            .collect();
        if parts.is_empty() {
            return Err(Error::malformed("the wardrobe has no parts to draw"));
        }
        self.check_size()?;
        let (width, height) = (self.size.x as usize, self.size.y as usize);
        let column_count = (parts.len() * 2).isqrt();
        let sheet_size =
            [column_count * width, parts.len().div_ceil(column_count) * (height + CAPTION_HEIGHT)];
        if sheet_size[0] as u64 * sheet_size[1] as u64 > Pixels::MAX_COUNT {
            let message = format!(
                "too many parts for one sheet: {} parts need {}x{} pixels, and the limit is {} pixels",
                parts.len(),
                sheet_size[0],
                sheet_size[1],
                Pixels::MAX_COUNT
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }

        let rgba = vec![BACKGROUND_COLOR; sheet_size[0] * sheet_size[1]];
        let mut sheet = Pixels { width: sheet_size[0] as u32, height: sheet_size[1] as u32, rgba };
        let renderer =
            self.background(Color(BACKGROUND_COLOR.map(|channel| f32::from(channel) / 255.0)));
        let mut warnings = Warnings::default();
        for (part_index, (slot_index, variant_index)) in parts.into_iter().enumerate() {
            let (left, top) = (
                part_index % column_count * width,
                part_index / column_count * (height + CAPTION_HEIGHT),
            );
            let mut column = SheetColumn { sheet: &mut sheet, left, width };
            let mut avatar = Avatar::bare(wardrobe);
            let model =
                avatar.wear_index(slot_index, Some(variant_index)).ok().map(|()| avatar.freeze());
            match model.filter(|model| model.primitives().next().is_some()) {
                Some(model) => {
                    let (pixels, part_warnings) = renderer.render_with_warnings(&[model])?;
                    warnings.merge(&part_warnings);
                    column.copy_image(top, &pixels);
                }
                None => column.draw_text(
                    top + height.saturating_sub(LINE_HEIGHT) / 2,
                    "cannot be worn",
                    [176, 40, 40],
                ),
            }
            column.draw_text(top + height, slots[slot_index].name(), [88, 96, 108]);
            column.draw_text(
                top + height + LINE_HEIGHT,
                slots[slot_index].variants()[variant_index].name(),
                [12, 16, 22],
            );
        }
        Ok((sheet, warnings))
    }
}

/// A mutable view of one grid column of the sheet.
struct SheetColumn<'a> {
    sheet: &'a mut Pixels,
    left: usize,
    width: usize,
}

impl SheetColumn<'_> {
    fn get_row_mut(&mut self, y: usize) -> &mut [[u8; 4]] {
        &mut self.sheet.rgba[y * self.sheet.width as usize + self.left..][..self.width]
    }

    fn copy_image(&mut self, top: usize, image: &Pixels) {
        for (y, row) in (top..).zip(image.rgba.chunks(self.width)) {
            self.get_row_mut(y).copy_from_slice(row);
        }
    }

    /// Draws one centered line. Long `text` is elided in the middle, as similar names differ at the ends.
    fn draw_text(&mut self, top: usize, text: &str, text_color: [u8; 3]) {
        let mut characters: Vec<char> = text.chars().collect();
        let max_character_count = (self.width / GLYPH_WIDTH).saturating_sub(1);
        if characters.len() > max_character_count {
            let elision_end = characters.len() - max_character_count.saturating_sub(1) / 2;
            characters.splice(
                max_character_count / 2..elision_end,
                (max_character_count > 0).then_some('~'),
            );
        }
        let text_left = (self.width - characters.len() * GLYPH_WIDTH) / 2;
        for (left, character) in (text_left..).step_by(GLYPH_WIDTH).zip(characters) {
            let glyph = [character, '?']
                .into_iter()
                .find_map(|glyph_character| get_raster(glyph_character, FONT.0, FONT.1));
            for (y, coverages) in (top..).zip(glyph.iter().flat_map(|glyph| glyph.rows())) {
                for (pixel, &coverage) in self.get_row_mut(y)[left..].iter_mut().zip(coverages) {
                    for (channel, text_channel) in pixel.iter_mut().zip(text_color) {
                        *channel -= (u32::from(channel.saturating_sub(text_channel))
                            * u32::from(coverage)
                            / 255) as u8;
                    }
                }
            }
        }
    }
}
