//! The report of atlas building.

use std::fmt;

use serde::Serialize;

use crate::text::names::quote_name;

/// The result of [`build_atlases`](super::build_atlases).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AtlasReport {
    /// The atlases that were built, followed by the other textures that were downscaled.
    pub atlases: Vec<AtlasSize>,
    /// The materials that need a draw call of their own after a merge.
    pub separate_materials: Vec<Apart>,
}

/// The size of an atlas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AtlasSize {
    /// The width of its largest image, in pixels.
    pub width: u32,
    /// The height of its largest image, in pixels.
    pub height: u32,
    /// The size of its textures relative to their originals, in percent; below 100 if downscaled.
    pub percent: u32,
}

/// A material that is not part of the main draw call. `Display` formats a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Apart {
    /// The material's name.
    pub material: String,
    /// Why it is separate.
    pub reason: Reason,
}

/// Why a material is excluded from the main draw call. In JSON it is spelled in `snake_case`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It is blended, or has another alpha cutoff.
    Transparent,
    /// Its triangles cross the edge of its texture.
    Tiling,
    /// Its textures differ in UV set, UV transform or wrap mode.
    MixedMaps,
    /// Its glTF extensions differ from the main material's, or cannot be used with an atlas.
    Extensions,
    /// It uses nearest filtering and the main material linear filtering, or the reverse.
    Filtering,
    /// It or the main material is single-sided, on a surface whose back faces can be visible.
    Sidedness,
    /// One of its textures cannot be decoded.
    BadTexture,
    /// It is used by lines or points.
    NotTriangles,
    /// It is used by deforming triangles without normals.
    NoNormals,
    /// An atlas of the maximum size has no capacity for more materials.
    AtlasFull,
    /// A shared atlas would have over 1.5 times the texels of its source textures.
    AtlasOverhead,
}

impl fmt::Display for Apart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self.reason {
            Reason::Transparent => "it is transparent",
            Reason::Tiling => "its texture is tiling",
            Reason::MixedMaps => "its textures differ in UV set, UV transform or wrap mode",
            Reason::Extensions => "its glTF extensions cannot be shared with the other materials",
            Reason::Filtering => "its texture is filtered differently from the other textures",
            Reason::Sidedness => "an open single-sided surface cannot join a double-sided one",
            Reason::BadTexture => "its texture cannot be decoded",
            Reason::NotTriangles => "it is used by lines or points",
            Reason::NoNormals => "it is used by a deforming mesh without normals",
            Reason::AtlasFull => "the atlas is full",
            Reason::AtlasOverhead => "a shared atlas would be much larger than its textures",
        };
        write!(formatter, "material {} is not merged: {cause}", quote_name(&self.material))
    }
}
