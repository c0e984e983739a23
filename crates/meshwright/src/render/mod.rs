//! Renders static images without a GPU or display, for thumbnails, docs and tests.
//!
//! ```no_run
//! let model = meshwright::load("pump.obj")?;
//! let image = meshwright::render::Renderer::new().size(256, 256).render(&[model])?;
//! std::fs::write("pump.png", image.to_png()?)?;
//! # Ok::<(), meshwright::Error>(())
//! ```
//!
//! It traces rays against the BVHs of [`pick`](crate::pick), in parallel. The output is
//! deterministic.

mod camera;
mod film;
mod light;
mod line_raster;
mod sampling;
mod sheet;
mod surface;
mod texture;
mod trace;

pub use camera::Camera;
use camera::View;
use film::{Film, GROUND_FILTER_RADIUS};
use glam::UVec2;
use light::Lights;
use line_raster::LinePointBuffer;
use surface::Scene;
use trace::Tracer;

use crate::model::{Bounds, Pixels};
use crate::task::parallel;
use crate::{Color, Error, ErrorKind, Model, Result, Warnings};

/// The maximum width and height of an image, in pixels.
pub const MAX_SIDE: u32 = 4096;

/// An image is rendered in horizontal strips of about this many pixels, which bounds memory use.
const STRIP_PIXELS: usize = 1 << 19;

/// Renders images with configurable options.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Renderer {
    size: UVec2,
    camera: Camera,
    background: Color,
    has_ground_shadow: bool,
}

impl Default for Renderer {
    fn default() -> Self {
        let (size, background) = (UVec2::splat(512), Color([0.0; 4]));
        Self { size, camera: Camera::Auto, background, has_ground_shadow: true }
    }
}

impl Renderer {
    /// Creates a renderer for 512 × 512 pixels, with automatic framing and a transparent background.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the size in pixels, each from 1 to [`MAX_SIDE`].
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: UVec2::new(width, height), ..self }
    }

    /// Sets the camera.
    pub fn camera(self, camera: Camera) -> Self {
        Self { camera, ..self }
    }

    /// Sets the background colour.
    pub fn background(self, background: Color) -> Self {
        Self { background, ..self }
    }

    /// Sets whether the models cast a soft shadow on a ground plane. The default is true.
    pub fn ground_shadow(self, has_ground_shadow: bool) -> Self {
        Self { has_ground_shadow, ..self }
    }

    /// Renders `models` in one world, in their rest poses.
    ///
    /// A texture that cannot be decoded is skipped; [`render_with_warnings`](Self::render_with_warnings)
    /// reports it.
    pub fn render(&self, models: &[Model]) -> Result<Pixels> {
        self.render_with_warnings(models).map(|(pixels, _)| pixels)
    }

    /// As [`render`](Self::render), with a warning for each texture that was skipped or downsampled.
    pub fn render_with_warnings(&self, models: &[Model]) -> Result<(Pixels, Warnings)> {
        let UVec2 { x: width, y: height } = self.size;
        self.check_size()?;
        let rest_pose_models: Vec<_> = models.iter().map(crate::pick::apply_rest_pose).collect();
        let models = &rest_pose_models.iter().map(AsRef::as_ref).collect::<Vec<_>>();
        let mut bounds = Bounds::default();
        camera::for_each_vertex(models, |point| bounds = bounds.union(Bounds::of([point])));
        if bounds.is_empty() {
            return Err(Error::malformed(
                "nothing to draw: `models` has no triangles, lines or points",
            ));
        }
        let view = &View::new(self.camera, models, bounds, self.size.as_dvec2())?;
        let mut warnings = Warnings::default();
        let scene = &Scene::new(models, &mut warnings);
        let lights = &Lights::new(view, &scene.picker);
        let shadow_caster_bounds = self.has_ground_shadow.then_some(bounds);
        let (row_count, strip_height) = (height as usize, STRIP_PIXELS / width as usize);
        let mut film = Film::new(row_count, view.focal_length as f32);
        let mut rgba = Vec::with_capacity(row_count * width as usize);
        for top_row in (0..row_count).step_by(strip_height) {
            let rows_to_trace =
                film.get_end_row()..row_count.min(top_row + strip_height + GROUND_FILTER_RADIUS);
            let lines_and_points = &LinePointBuffer::new(models, view, rows_to_trace.clone());
            let tracer = Tracer { view, scene, lines_and_points, lights, shadow_caster_bounds };
            film.advance_window(
                top_row,
                parallel::map(rows_to_trace.collect(), |y| tracer.trace_row(y)),
            );
            let output_rows = (top_row..row_count.min(top_row + strip_height)).collect();
            rgba.extend(
                parallel::map(output_rows, |y| film.resolve_row(y, self.background)).concat(),
            );
        }
        Ok((Pixels { width, height, rgba }, warnings))
    }

    fn check_size(&self) -> Result<()> {
        let UVec2 { x: width, y: height } = self.size;
        if self.size.min_element() == 0 || self.size.max_element() > MAX_SIDE {
            let message = format!(
                "invalid image `size` {width}x{height}: expected 1 to {MAX_SIDE} pixels per side"
            );
            return Err(Error::new(ErrorKind::InvalidOption, message));
        }
        Ok(())
    }
}
