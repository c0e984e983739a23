//! The alpha mode of materials from formats that do not state one.

use std::sync::Arc;

use foldhash::HashSet;

use super::{AlphaMode, Image, Material};
use crate::{WarningKind, Warnings};

/// Chooses the alpha mode of each material whose opacity comes only from its base colour texture.
///
/// A texture whose alpha is nearly all 0 or 255 selects [`AlphaMode::Mask`]. Readers set
/// [`AlphaMode::Blend`] beforehand where the file names an opacity map.
pub(crate) fn detect_cutouts(materials: &mut [Material], warnings: &mut Warnings) {
    let mut visited_images = HashSet::default();
    let images: Vec<Arc<Image>> = (materials.iter().filter_map(get_alpha_source))
        .filter(|image| visited_images.insert(Arc::as_ptr(image)) && image.may_have_alpha())
        .cloned()
        .collect();
    if images.is_empty() {
        return;
    }
    let histograms = compute_histograms(&images, warnings);
    let histograms: foldhash::HashMap<_, _> =
        images.iter().map(Arc::as_ptr).zip(histograms).collect();
    for material in materials {
        let Some(image) = get_alpha_source(material) else { continue };
        let Some(Some(histogram)) = histograms.get(&Arc::as_ptr(image)) else { continue };
        let max_partial_fraction = match material.alpha_mode {
            AlphaMode::Blend => AlphaHistogram::MAX_PARTIAL_FRACTION_OF_OPACITY_MAP,
            _ => AlphaHistogram::MAX_PARTIAL_FRACTION,
        };
        if histogram.is_cutout(max_partial_fraction) {
            material.alpha_mode = AlphaMode::Mask { cutoff: 0.5 };
        } else if !histogram.has_transparency {
            material.alpha_mode = AlphaMode::Opaque;
        } else if material.alpha_mode == AlphaMode::Opaque && histogram.partial_count > 0 {
            let message = format!(
                "texture `{}` has partial alpha that no opacity map refers to; it is drawn opaque",
                image.get_display_name()
            );
            warnings.add(WarningKind::Ignored, message);
        }
    }
}

fn get_alpha_source(material: &Material) -> Option<&Arc<Image>> {
    let texture = material.base_color_texture.as_ref().filter(|_| material.base_color[3] == 1.0);
    texture.map(|texture| &texture.image)
}

/// Texel counts by alpha. The outer ranges allow for lossy compression.
#[derive(Default)]
struct AlphaHistogram {
    /// Alpha 0 to 15.
    transparent_count: u64,
    partial_count: u64,
    /// Alpha 240 to 255.
    opaque_count: u64,
    /// Whether any alpha is below 255.
    has_transparency: bool,
}

impl AlphaHistogram {
    /// The largest fraction of partial alpha in a cutout, for its antialiased edges.
    const MAX_PARTIAL_FRACTION: f64 = 0.15;
    /// The largest fraction if the file names an opacity map, whose partial alpha may be
    /// translucency.
    const MAX_PARTIAL_FRACTION_OF_OPACITY_MAP: f64 = 0.01;

    /// An image with no opaque texel has an unused alpha channel.
    fn is_cutout(&self, max_partial_fraction: f64) -> bool {
        let texel_count = self.transparent_count + self.partial_count + self.opaque_count;
        self.transparent_count > 0
            && self.opaque_count > 0
            && self.partial_count as f64 <= max_partial_fraction * texel_count as f64
    }
}

/// An image that cannot be decoded has no histogram. The error is reported when it is next decoded.
#[cfg(feature = "images")]
fn compute_histograms(
    images: &[Arc<Image>],
    warnings: &mut Warnings,
) -> Vec<Option<AlphaHistogram>> {
    let mut budget = super::PixelBudget::default();
    let jobs = images.iter().map(|image| {
        image.size().ok()?;
        let result = budget.consume([&**image].into_iter());
        if result.is_err() {
            let message = "the pixel limit was reached; textures were not checked for cutouts";
            warnings.add(WarningKind::BadTexture, message);
        }
        result.ok().map(|()| image)
    });
    crate::task::parallel::map(jobs.collect(), |image| {
        let mut histogram = AlphaHistogram::default();
        let result = image?.visit_alpha(|alphas| {
            if alphas.iter().fold(u8::MAX, |mask, alpha| mask & alpha) == u8::MAX {
                histogram.opaque_count += alphas.len() as u64;
                return;
            }
            histogram.has_transparency = true;
            let transparent_count = alphas.iter().filter(|&&alpha| alpha < 16).count();
            let opaque_count = alphas.iter().filter(|&&alpha| alpha >= 240).count();
            histogram.transparent_count += transparent_count as u64;
            histogram.opaque_count += opaque_count as u64;
            histogram.partial_count += (alphas.len() - transparent_count - opaque_count) as u64;
        });
        result.ok().map(|()| histogram)
    })
}

#[cfg(not(feature = "images"))]
fn compute_histograms(_: &[Arc<Image>], warnings: &mut Warnings) -> Vec<Option<AlphaHistogram>> {
    let message = "textures were not checked for cutouts; this build decodes no images";
    warnings.add(WarningKind::MissingFeature, message);
    Vec::new()
}
