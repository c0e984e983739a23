//! Axis-aligned bounding boxes.

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// An axis-aligned bounding box. The default is empty.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The minimum corner.
    pub min: [f64; 3],
    /// The maximum corner.
    pub max: [f64; 3],
}

impl Bounds {
    /// The smallest box that contains all of `points`.
    #[inline]
    pub fn of(points: impl IntoIterator<Item = impl Into<[f64; 3]>>) -> Self {
        points
            .into_iter()
            .map(Into::into)
            .fold(Self::default(), |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    /// The smallest box that contains both `self` and `other`.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: DVec3::from(self.min).min(other.min.into()).into(),
            max: DVec3::from(self.max).max(other.max.into()).into(),
        }
    }

    /// Whether the box contains no point.
    pub fn is_empty(&self) -> bool {
        self.min[0] > self.max[0]
    }

    /// The centre of the box.
    pub fn center(&self) -> [f64; 3] {
        DVec3::from(self.min).midpoint(self.max.into()).into()
    }

    /// The length along each axis.
    pub fn size(&self) -> [f64; 3] {
        (DVec3::from(self.max) - DVec3::from(self.min)).into()
    }

    /// The eight corners.
    pub fn corners(&self) -> [[f64; 3]; 8] {
        let get_coordinate =
            |corner: usize, axis: usize| [self.min, self.max][corner >> axis & 1][axis];
        std::array::from_fn(|corner| [0, 1, 2].map(|axis| get_coordinate(corner, axis)))
    }
}

impl Default for Bounds {
    fn default() -> Self {
        Self { min: [f64::INFINITY; 3], max: [f64::NEG_INFINITY; 3] }
    }
}
