//! Filters and tone-maps accumulated radiance to output pixels.
//!
//! Visibility is stored and filtered separately from unshadowed radiance, so textures and edges
//! stay sharp (Heitz, Hill and McGuire, "Combining Analytic Direct Illumination and Stochastic
//! Shadows", I3D 2018).

use glam::Vec3A;

use crate::Color;
use crate::model::linear_to_srgb;

/// The radius in pixels of the ground shadow filter. It is the largest filter, so it is also the
/// number of rows above and below a pixel that affect it.
pub(super) const GROUND_FILTER_RADIUS: usize = 7;
/// The radius in pixels of the visibility filter on surfaces.
const SURFACE_FILTER_RADIUS: usize = 3;

/// An accumulator for a weighted mean.
#[derive(Clone, Copy, Default)]
pub(super) struct WeightedMean {
    weighted_sum: f32,
    total_weight: f32,
}

impl WeightedMean {
    pub fn add_sample(&mut self, value: f32, weight: f32) {
        self.add_scaled(Self { weighted_sum: value, total_weight: 1.0 }, weight);
    }

    fn add_scaled(&mut self, source_mean: Self, weight: f32) {
        self.weighted_sum += source_mean.weighted_sum * weight;
        self.total_weight += source_mean.total_weight * weight;
    }

    fn compute_mean(self) -> f32 {
        if self.total_weight > 0.0 { self.weighted_sum / self.total_weight } else { 0.0 }
    }
}

/// The accumulated samples of one pixel. Radiance is linear, and premultiplied by coverage.
#[derive(Clone, Copy, Default)]
pub(super) struct PixelAccumulator {
    pub key_radiance: Vec3A,
    pub ambient_radiance: Vec3A,
    pub unlit_radiance: Vec3A,
    pub normal: Vec3A,
    pub key_visibility: WeightedMean,
    pub ambient_visibility: WeightedMean,
    pub distance: WeightedMean,
    pub coverage: f32,
}

impl PixelAccumulator {
    /// Normalizes `normal` and `distance` once for all filter taps. Returns `None` for zero coverage.
    pub fn into_normalized(self) -> Option<Box<Self>> {
        (self.coverage > 0.0).then(|| {
            let distance =
                WeightedMean { weighted_sum: self.distance.compute_mean(), total_weight: 1.0 };
            Box::new(Self { normal: self.normal.normalize_or_zero(), distance, ..self })
        })
    }
}

/// One row of pixels.
pub(super) struct Row {
    pixels: Vec<Option<Box<PixelAccumulator>>>,
    /// The occlusion of the ground plane, filtered horizontally.
    ground_occlusion: Vec<WeightedMean>,
}

impl Row {
    pub fn new(
        pixels: Vec<Option<Box<PixelAccumulator>>>,
        ground_occlusion: &[WeightedMean],
    ) -> Self {
        let mut filtered_occlusion = vec![WeightedMean::default(); ground_occlusion.len()];
        for (x, &occlusion) in ground_occlusion
            .iter()
            .enumerate()
            .filter(|(_, occlusion)| occlusion.total_weight > 0.0)
        {
            generate_tent_taps(x, GROUND_FILTER_RADIUS, ground_occlusion.len())
                .for_each(|(x, weight)| filtered_occlusion[x].add_scaled(occlusion, weight));
        }
        Self { pixels, ground_occlusion: filtered_occlusion }
    }
}

/// A sliding window over the traced rows of an image.
pub(super) struct Film {
    rows: Vec<Row>,
    /// The image row index of `rows[0]`.
    first_row: usize,
    height: usize,
    /// The distance from the eye to the image plane, in pixels.
    focal_length: f32,
}

impl Film {
    pub fn new(height: usize, focal_length: f32) -> Self {
        Self { rows: Vec::new(), first_row: 0, height, focal_length }
    }

    /// Returns the index of the next row to trace.
    pub fn get_end_row(&self) -> usize {
        self.first_row + self.rows.len()
    }

    /// Appends `rows`, and drops the rows that are outside the filter radius above row `top_row`.
    pub fn advance_window(&mut self, top_row: usize, rows: Vec<Row>) {
        let first_row = top_row.saturating_sub(GROUND_FILTER_RADIUS);
        self.rows.drain(..first_row - self.first_row);
        self.rows.extend(rows);
        self.first_row = first_row;
    }

    /// Returns row `y`, composited over a background colour, as sRGB pixels with straight alpha.
    pub fn resolve_row(
        &self,
        y: usize,
        Color([red, green, blue, background_alpha]): Color,
    ) -> Vec<[u8; 4]> {
        let pixels = self.get_row(y).pixels.iter().zip(self.filter_ground_shadows(y)).enumerate();
        let colors = pixels.map(|(x, (accumulator, shadow_opacity))| {
            let (foreground_color, coverage) =
                accumulator.as_ref().map_or((Vec3A::ZERO, 0.0), |center_pixel| {
                    let coverage = center_pixel.coverage.min(1.0);
                    (
                        tone_map_to_srgb(self.filter_radiance(center_pixel, x, y) / coverage),
                        coverage,
                    )
                });
            // Layers are blended in sRGB, as a web page composites a transparent image.
            let background_weight = (1.0 - coverage) * (1.0 - shadow_opacity) * background_alpha;
            let alpha = coverage + (1.0 - coverage) * shadow_opacity + background_weight;
            let color = (foreground_color * coverage
                + Vec3A::new(red, green, blue) * background_weight)
                / alpha.max(1e-6);
            (color.extend(alpha) * 255.0 + 0.5).to_array().map(|channel| channel as u8)
        });
        colors.collect()
    }

    fn get_row(&self, y: usize) -> &Row {
        &self.rows[y - self.first_row]
    }

    fn filter_radiance(&self, center_pixel: &PixelAccumulator, x: usize, y: usize) -> Vec3A {
        let distance = center_pixel.distance.weighted_sum;
        let distance_scale = self.focal_length / 8.0 / distance;
        let (mut key_visibility, mut ambient_visibility) =
            (WeightedMean::default(), WeightedMean::default());
        for (row_index, row_weight) in generate_tent_taps(y, SURFACE_FILTER_RADIUS, self.height) {
            let pixels = &self.get_row(row_index).pixels;
            for (column_index, column_weight) in
                generate_tent_taps(x, SURFACE_FILTER_RADIUS, pixels.len())
            {
                let Some(neighbor) = &pixels[column_index] else { continue };
                let distance_difference =
                    (neighbor.distance.weighted_sum - distance) * distance_scale;
                let normal_similarity = neighbor.normal.dot(center_pixel.normal).max(0.0).powi(8);
                let weight = row_weight
                    * column_weight
                    * (normal_similarity / (1.0 + distance_difference.powi(4))).max(1e-6);
                key_visibility.add_scaled(neighbor.key_visibility, weight * weight);
                ambient_visibility.add_scaled(neighbor.ambient_visibility, weight);
            }
        }
        // The minimum ambient factor approximates indirect light.
        center_pixel.key_radiance * key_visibility.compute_mean()
            + center_pixel.ambient_radiance * (0.22 + 0.78 * ambient_visibility.compute_mean())
            + center_pixel.unlit_radiance
    }

    fn filter_ground_shadows(&self, y: usize) -> impl Iterator<Item = f32> {
        let (width, height) = (self.get_row(y).ground_occlusion.len(), self.height);
        let mut occlusions = vec![WeightedMean::default(); width];
        for (row_index, weight) in generate_tent_taps(y, GROUND_FILTER_RADIUS, height) {
            occlusions.iter_mut().zip(&self.get_row(row_index).ground_occlusion).for_each(
                |(filtered_occlusion, &occlusion)| filtered_occlusion.add_scaled(occlusion, weight),
            );
        }
        // The shadow fades out with a smoothstep, so that the image border does not clip it.
        let compute_border_fade = |index: usize, pixel_count: usize| {
            let border_distance =
                (index.min(pixel_count - 1 - index) as f32 / (pixel_count as f32 * 0.09)).min(1.0);
            border_distance * border_distance * (3.0 - 2.0 * border_distance)
        };
        let shadow_strength = 0.48 * compute_border_fade(y, height);
        occlusions.into_iter().enumerate().map(move |(x, occlusion)| {
            occlusion.compute_mean() * shadow_strength * compute_border_fade(x, width)
        })
    }
}

/// Yields the indices in `0..pixel_count` within `radius` of `center_index`, with their tent filter
/// weights.
fn generate_tent_taps(
    center_index: usize,
    radius: usize,
    pixel_count: usize,
) -> impl Iterator<Item = (usize, f32)> {
    let indices = center_index.saturating_sub(radius)..pixel_count.min(center_index + radius + 1);
    indices.map(move |index| (index, f32::from((radius + 1 - index.abs_diff(center_index)) as u8)))
}

/// Compresses only the highlights above `KNEE`, which preserves base colours, and encodes as sRGB.
fn tone_map_to_srgb(radiance: Vec3A) -> Vec3A {
    const KNEE: f32 = 0.76;
    let (peak_radiance, headroom) = (radiance.max_element(), 1.0 - KNEE);
    let scale = if peak_radiance > KNEE {
        (1.0 - headroom * headroom / (peak_radiance - KNEE + headroom)) / peak_radiance
    } else {
        1.0
    };
    (radiance * scale).map(linear_to_srgb)
}
