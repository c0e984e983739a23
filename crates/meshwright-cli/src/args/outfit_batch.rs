//! The options that define a batch of outfits.

use std::path::PathBuf;
use std::sync::Arc;

use meshwright::avatar::{Avatar, DressError, ListedOutfit, Outfit, Wardrobe};

use crate::Result;
use crate::file_stems::create_unique_stems;

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Batches")]
pub struct BatchArgs {
    /// Write each outfit in this file into the directory -o
    #[arg(long, value_name = "FILE.json", conflicts_with = "random")]
    pub outfits: Option<PathBuf>,

    /// Write this many random outfits into the directory -o
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    random: Option<u32>,

    /// The seed for --random; the same seed generates the same outfits
    #[arg(long, value_name = "S", default_value_t = 0, requires = "random")]
    seed: u64,

    /// Also render each outfit to a PNG with the same stem
    #[arg(long)]
    pub thumbnails: bool,
}

/// One outfit of a batch.
pub struct BatchEntry {
    /// A safe file stem that is unique in the batch, in any letter case.
    pub file_stem: String,
    pub outfit: std::result::Result<Outfit, DressError>,
}

impl BatchArgs {
    /// The outfits of the batch, or `None` if the options request no batch.
    pub fn load_entries(&self, wardrobe: &Arc<Wardrobe>) -> Result<Option<Vec<BatchEntry>>> {
        let named_outfits: Vec<_> = match (&self.outfits, self.random) {
            (Some(path), _) => ListedOutfit::load(path)?
                .into_iter()
                .map(|entry| (entry.name, entry.outfit))
                .collect(),
            (None, Some(outfit_count)) => {
                let mut avatar = Avatar::bare(wardrobe);
                let outfits = (0..u64::from(outfit_count)).map(|index| {
                    // Consecutive seeds must not generate the same sequence shifted by one.
                    avatar.randomize(self.seed.rotate_left(32).wrapping_add(index));
                    (String::new(), Ok(avatar.outfit()))
                });
                outfits.collect()
            }
            (None, None) => return Ok(None),
        };
        let stems =
            create_unique_stems(&Vec::from_iter(named_outfits.iter().map(|(name, _)| &**name)));
        let entries = stems.into_iter().zip(named_outfits);
        Ok(Some(entries.map(|(file_stem, (_, outfit))| BatchEntry { file_stem, outfit }).collect()))
    }
}
