//! Skins and clips.

use super::{Buffer, Metadata};

/// The joints that deform a skinned mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skin {
    /// The name in the file; empty if it has none.
    pub name: String,
    /// Indices into [`Model::nodes`](super::Model::nodes).
    pub joints: Vec<usize>,
    /// For each joint, the column-major matrix from mesh space to joint space in the bind pose.
    pub inverse_binds: Buffer<[f32; 16]>,
    /// Application data.
    pub metadata: Metadata,
}

/// A named animation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clip {
    /// The name in the file; empty if it has none.
    pub name: String,
    /// At most one for each node and property.
    pub channels: Vec<Channel>,
    /// Application data.
    pub metadata: Metadata,
}

impl Clip {
    /// The time of the last key, in seconds.
    pub fn duration(&self) -> f32 {
        let end_times = self.channels.iter().filter_map(|channel| channel.times.last().copied());
        end_times.fold(0.0, f32::max)
    }
}

/// The curve of one property of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// An index into [`Model::nodes`](super::Model::nodes).
    pub node: usize,
    /// The animated property.
    pub property: Property,
    /// The interpolation between keys.
    pub interpolation: Interpolation,
    /// The time of each key in seconds: strictly increasing, and never empty.
    pub times: Buffer<f32>,
    /// The keys' components, flattened. A cubic key is its in-tangent, value and out-tangent.
    pub values: Buffer<f32>,
}

/// The property that a [`Channel`] animates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Property {
    /// Three components.
    Translation,
    /// A quaternion: x, y, z, w.
    Rotation,
    /// Three components.
    Scale,
    /// One component for each morph target of the node's mesh.
    MorphWeights,
}

/// How a [`Channel`] interpolates between keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    /// Each value holds until the next key.
    Step,
    /// Linear; spherical along the shortest arc for rotations.
    Linear,
    /// Hermite splines.
    Cubic,
}
