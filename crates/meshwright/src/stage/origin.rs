//! The floating origin: the world position that hosts render relative to, so that `f32` coordinates
//! near it stay precise. Its thresholds are defined here, in metres.

use glam::DVec3;

use super::settings::create_option_error;
use super::{Event, Stage};
use crate::Result;
use crate::geometry::ORIGIN_STEP;
use crate::model::Bounds;

/// An origin is kept for a first model whose center is within this distance of it.
const MAX_MODEL_DISTANCE: f64 = 4000.0;
/// The origin moves to a camera beyond this distance, where `f32` spacing reaches 0.06 mm.
const MAX_CAMERA_DISTANCE: f64 = 512.0;
/// A group node's translation is rebased beyond this length, where `f32` spacing exceeds 0.06 mm.
pub(crate) const MAX_NODE_DISTANCE: f64 = 2.0 * MAX_CAMERA_DISTANCE;

#[derive(Default)]
pub(super) struct FloatingOrigin {
    position: DVec3,
    is_pinned: bool,
}

impl<C> Stage<C> {
    /// The render origin: a host draws the world position `p` at `p - origin`, subtracting in `f64`.
    ///
    /// It is zero unless the center of the first model is over 4 km from zero. It is chosen again
    /// whenever the stage has been empty, as after a replace.
    pub fn origin(&self) -> [f64; 3] {
        self.origin.position.into()
    }

    /// Fixes the render origin at `origin`. `None` lets the stage move it again.
    pub fn pin_origin(&mut self, origin: Option<[f64; 3]>) -> Result<()> {
        if let Some(position) = origin {
            if !DVec3::from(position).is_finite() {
                return Err(create_option_error(format!(
                    "invalid render `origin` {position:?}: expected three finite numbers"
                )));
            }
            self.move_origin(position.into());
        }
        self.origin.is_pinned = origin.is_some();
        Ok(())
    }

    /// Keeps the render origin within 512 m of the world position `camera_position`, unless it is
    /// pinned. It is cheap to call in every frame, because the origin rarely moves.
    pub fn follow(&mut self, camera_position: [f64; 3]) {
        if !self.origin.is_pinned {
            self.move_origin(self.find_origin_near(camera_position.into(), MAX_CAMERA_DISTANCE));
        }
    }

    /// Chooses the origin for the first model of a stage or, with `None`, for an empty stage.
    pub(super) fn choose_origin(&mut self, model_bounds: Option<Bounds>) {
        if !self.origin.is_pinned {
            let position = model_bounds
                .map(|bounds| DVec3::from(bounds.center()))
                .filter(|center| center.length() > MAX_MODEL_DISTANCE)
                .map_or(DVec3::ZERO, |center| self.find_origin_near(center, MAX_MODEL_DISTANCE));
            self.move_origin(position);
        }
    }

    /// Returns the current origin if it is within `max_distance` of `point`, and otherwise the grid
    /// point nearest to `point`.
    fn find_origin_near(&self, point: DVec3, max_distance: f64) -> DVec3 {
        if point.is_finite() && point.distance(self.origin.position) > max_distance {
            // Mesh origins use the same grid, so differences are exact in `f32`. Adding zero
            // converts -0 to 0.
            (point / ORIGIN_STEP).round() * ORIGIN_STEP + 0.0
        } else {
            self.origin.position
        }
    }

    fn move_origin(&mut self, position: DVec3) {
        if position != self.origin.position {
            self.origin.position = position;
            self.events.push(Event::OriginMoved { origin: position.into() });
        }
    }
}
