//! A limit on the pixels that are computed from a model's maps.

use foldhash::HashSet;

use super::{Image, Pixels};
use crate::{Error, ErrorKind, Result};

/// Counts pixels against a limit that grows with the input size. A uniform image of any size
/// compresses to a few kilobytes.
#[derive(Default)]
pub(crate) struct PixelBudget {
    visited_images: HashSet<*const Image>,
    /// The total file size of `visited_images`.
    source_bytes: u64,
    consumed_pixel_count: u64,
}

impl PixelBudget {
    const BASE_PIXELS: u64 = 1 << 29;
    const PIXELS_PER_BYTE: u64 = 128;

    /// Accounts for one image that is computed from `sources`, at the size of the largest.
    pub fn consume<'a>(&mut self, sources: impl Iterator<Item = &'a Image>) -> Result<()> {
        let mut pixel_count = 0;
        for image in sources {
            if self.visited_images.insert(image) {
                self.source_bytes += image.get_encoded_byte_count() as u64;
            }
            let [width, height] = image.size()?.map(u64::from);
            // The decoder rejects an image that exceeds the limit for a single image.
            pixel_count = pixel_count.max(
                Some(width * height)
                    .filter(|&pixel_count| pixel_count <= Pixels::MAX_COUNT)
                    .unwrap_or(0),
            );
        }
        if self.consumed_pixel_count + pixel_count
            > Self::BASE_PIXELS + Self::PIXELS_PER_BYTE * self.source_bytes
        {
            let message = format!(
                "a map is omitted: the maps that need repacking exceed the limit of {} pixels, \
                 and {} for each byte of their files",
                Self::BASE_PIXELS,
                Self::PIXELS_PER_BYTE
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        self.consumed_pixel_count += pixel_count;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ImageFormat;

    #[test]
    fn large_images_in_small_files_exceed_the_budget() {
        // The header of a grey TGA file of 16,384 by 16,384.
        let header = [0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 64, 0, 64, 8, 0];
        let count_accepted_images = |padding_length: usize| {
            let bytes = [&header[..], &vec![0; padding_length]].concat().into();
            let image = Image { name: String::new(), format: ImageFormat::Tga, bytes };
            let mut budget = PixelBudget::default();
            (0..9).filter(|_| budget.consume([&image].into_iter()).is_ok()).count()
        };
        assert_eq!([count_accepted_images(0), count_accepted_images(4 << 20)], [2, 4]);
    }
}
