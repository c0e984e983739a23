//! Textures, samplers and texture transforms.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Image;

/// An image with its sampler and texture coordinate mapping.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// The image, shared by all textures that use it.
    pub image: Arc<Image>,
    /// Wrapping and filtering.
    pub sampler: Sampler,
    /// An index into [`Primitive::uvs`](super::Primitive::uvs).
    pub uv_set: usize,
    /// Applied to texture coordinates before sampling.
    pub transform: UvTransform,
}

impl Texture {
    /// A texture of `image` with the default sampler, UV set 0 and no transform.
    pub fn new(image: Arc<Image>) -> Self {
        Self { image, sampler: Sampler::default(), uv_set: 0, transform: UvTransform::default() }
    }
}

/// How an image is sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    /// The wrap modes along U and V.
    pub wrap: [Wrap; 2],
    /// Whether magnification uses the nearest texel, not bilinear filtering.
    pub nearest: bool,
    /// The minification filter, where it is not the default of [`Sampler::get_min_filter`].
    pub min_filter: Option<MinFilter>,
}

impl Sampler {
    /// `min_filter`, or else the mipmapped filter that matches `nearest`.
    pub fn get_min_filter(self) -> MinFilter {
        self.min_filter.unwrap_or(match self.nearest {
            true => MinFilter::NearestMipmapLinear,
            false => MinFilter::LinearMipmapLinear,
        })
    }
}

/// An OpenGL minification filter: the filter within a mipmap level, then the one between levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MinFilter {
    /// The nearest texel, with no mipmaps.
    Nearest,
    /// Bilinear, with no mipmaps.
    Linear,
    /// The nearest texel of the nearest level.
    NearestMipmapNearest,
    /// Bilinear in the nearest level.
    LinearMipmapNearest,
    /// The nearest texels of two levels, interpolated.
    NearestMipmapLinear,
    /// Trilinear.
    LinearMipmapLinear,
}

/// How texture coordinates outside [0, 1] are mapped.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Wrap {
    /// The image repeats.
    #[default]
    Repeat,
    /// The image repeats, mirrored on every other repeat.
    Mirror,
    /// Coordinates are clamped to the edge texel.
    Clamp,
}

#[cfg(any(feature = "bake", feature = "render"))]
impl Wrap {
    /// Maps `index` into a row or column of `size` texels.
    #[inline]
    pub(crate) fn wrap_index(self, index: i64, size: i64) -> i64 {
        match self {
            _ if (0..size).contains(&index) => index,
            Self::Repeat => index.rem_euclid(size),
            Self::Mirror => index.rem_euclid(2 * size).min((!index).rem_euclid(2 * size)),
            Self::Clamp => index.clamp(0, size - 1),
        }
    }
}

/// Scale, then rotation, then offset of texture coordinates, as in `KHR_texture_transform`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct UvTransform {
    /// Added last.
    pub offset: [f32; 2],
    /// Radians.
    pub rotation: f32,
    /// Applied first.
    pub scale: [f32; 2],
}

impl Default for UvTransform {
    fn default() -> Self {
        Self { offset: [0.0; 2], rotation: 0.0, scale: [1.0; 2] }
    }
}
