//! Ray queries for picking and occlusion tests.
//!
//! ```no_run
//! use meshwright::pick::{Picker, Ray};
//!
//! let model = meshwright::load("tunnel.obj")?;
//! let downward_ray = Ray::new([39_500_120.0, 250.0, 3_400_010.0], [0.0, -1.0, 0.0])?;
//! if let Some(hit) = Picker::new(&model).nearest(&downward_ray) {
//!     println!("{} at {:?}", model.nodes[hit.part].name, hit.point);
//! }
//! # Ok::<(), meshwright::Error>(())
//! ```
//!
//! The BVHs have conservative `f32` bounds in each node's local space. Triangles are tested in
//! `f64` with a watertight method, so no ray passes between two triangles that share an edge.

#[cfg(feature = "render")]
mod beam;
mod build;
mod bvh;
mod geometry;
mod instancing;
mod picker;
mod prefetch;
mod rest_pose;
mod triangle;

#[cfg(feature = "render")]
pub(crate) use beam::Beam;
use glam::DVec3;
pub use picker::Picker;
#[cfg(any(feature = "bake", feature = "render"))]
pub(crate) use picker::TriangleHit;
pub(crate) use rest_pose::apply_rest_pose;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Result};

/// A ray in world space, which is a model's space after placement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub(crate) origin: DVec3,
    /// Has unit length, except for the center ray of a beam.
    pub(crate) direction: DVec3,
    pub(crate) max_distance: f64,
}

impl Ray {
    /// Creates an unbounded ray. `direction` may have any nonzero length.
    pub fn new(origin: [f64; 3], direction: [f64; 3]) -> Result<Self> {
        let create_error = |parameter_name: &str, value: DVec3, expected_description: &str| {
            let message = format!(
                "invalid ray `{parameter_name}` {:?}: expected {expected_description}",
                value.to_array()
            );
            Error::new(ErrorKind::InvalidOption, message)
        };
        let (origin, direction) = (DVec3::from(origin), DVec3::from(direction));
        if !origin.is_finite() {
            return Err(create_error("origin", origin, "three finite numbers"));
        }
        let direction =
            (direction / direction.abs().max_element()).try_normalize().ok_or_else(|| {
                create_error("direction", direction, "three finite numbers, not all 0")
            })?;
        Ok(Self { origin, direction, max_distance: f64::INFINITY })
    }

    /// Returns this ray with a maximum hit distance of `max_distance`.
    #[must_use]
    pub fn within(self, max_distance: f64) -> Self {
        Self { max_distance, ..self }
    }

    pub(crate) fn get_point(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }
}

/// The intersection of a ray with a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The distance from the ray's origin, in world units.
    pub distance: f64,
    /// The point in the file's coordinates.
    pub point: [f64; 3],
    /// The point in world space.
    pub world_point: [f64; 3],
    /// The triangle's unit normal in world space, flipped to face the ray's origin.
    pub normal: [f64; 3],
    /// Whether the ray hit the triangle's back face.
    pub back_face: bool,
    /// The node index of the user-visible part; see [`Model::part_of`](crate::Model::part_of).
    pub part: usize,
    /// The index of the node whose mesh has the triangle: `part`, or a piece of it.
    pub node: usize,
    /// An index into the primitives of that node's mesh.
    pub primitive: usize,
    /// The triangle's index in that primitive.
    pub triangle: usize,
    /// The barycentric coordinates of the point.
    pub weights: [f64; 3],
}
