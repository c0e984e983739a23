//! The transform between a file's coordinates and world space.

use glam::DVec3;

use super::Bounds;
use crate::{Error, ErrorKind, Result};

/// The maximum distance of a loaded vertex from its position in the file, in metres.
pub(crate) const MAX_POSITION_ERROR: f64 = 0.000_25;

/// The axis that points up in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UpAxis {
    /// The file's axes are kept.
    #[default]
    Y,
    /// The model is rotated about X, so that the file's Z becomes Y.
    Z,
}

impl UpAxis {
    /// Rotates a vector from the file's axes to the world's, exactly.
    #[inline]
    pub(crate) fn rotate_to_y_up<T: std::ops::Sub<Output = T> + Default>(
        self,
        [x, y, z]: [T; 3],
    ) -> [T; 3] {
        match self {
            Self::Y => [x, y, z],
            Self::Z => [x, z, T::default() - y],
        }
    }
}

/// `world = scale × file + offset`, followed by the rotation of `up` to Y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// Metres per unit of the file. It must be positive.
    pub scale: f64,
    /// Metres along the file's axes, added after scaling.
    pub offset: [f64; 3],
    /// The file's up axis.
    pub up: UpAxis,
}

impl Placement {
    /// Transforms a point from the file's coordinates to world space.
    #[inline]
    pub fn to_world(&self, file_position: [f64; 3]) -> [f64; 3] {
        self.up.rotate_to_y_up(
            (DVec3::from(file_position) * self.scale + DVec3::from(self.offset)).into(),
        )
    }

    /// Transforms a point from world space to the file's coordinates.
    pub fn to_file(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let position_in_file_axes = match self.up {
            UpAxis::Y => DVec3::new(x, y, z),
            UpAxis::Z => DVec3::new(x, 0.0 - z, y),
        };
        ((position_in_file_axes - DVec3::from(self.offset)) / self.scale).into()
    }

    /// The placement that maps the file's point `center` to where `self` maps the file's origin.
    pub(crate) fn centered_on(self, center: [f64; 3]) -> Self {
        let offset = DVec3::from(self.offset) - DVec3::from(center) * self.scale;
        Self { offset: offset.into(), ..self }
    }

    /// Transforms a non-empty box from the file's coordinates to world space.
    pub fn bounds_to_world(&self, file_bounds: Bounds) -> Bounds {
        Bounds::of([file_bounds.min, file_bounds.max].map(|corner| self.to_world(corner)))
    }

    /// Fails if `bounds`, in the file's coordinates, maps too close to the limit of `f32`.
    pub(crate) fn check_range(&self, bounds: Bounds) -> Result<()> {
        let corners = [bounds.min, bounds.max].map(|corner| self.to_world(corner));
        if corners.as_flattened().iter().all(|coordinate| coordinate.abs() < 1e37) {
            return Ok(());
        }
        let message = "coordinates are past 10^37 after scaling, which is outside the range of `f32` vertices";
        Err(Error::new(ErrorKind::TooLarge, message))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let problem = if !(self.scale.is_finite() && self.scale > 0.0) {
            format!("the scale must be a number above zero, not {}", self.scale)
        } else if !DVec3::from(self.offset).is_finite() {
            format!("the offset must be three finite numbers, not {:?}", self.offset)
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::InvalidOption, problem))
    }
}

impl Default for Placement {
    fn default() -> Self {
        Self { scale: 1.0, offset: [0.0; 3], up: UpAxis::Y }
    }
}
