//! Convention flags, and the C forms of points and transforms.

use meshwright::host::convention as host;
use meshwright::model::Transform;

use crate::status::{Result, invalid_argument};

/// An engine's conventions. Combine them with `|`; they apply to both inputs and outputs.
#[repr(u32)]
pub enum Convention {
    /// As in glTF: right-handed, counter-clockwise, and texture coordinates from the top left.
    Gltf = 0,
    /// Left-handed: X is negated, and winding is reversed.
    MirrorX = 1,
    /// Texture coordinates and pixel rows start at the bottom.
    FlipV = 2,
    /// All triangles have normals, and those with a normal map have tangents.
    Shaded = 4,
    /// The three flags above.
    Unity = 7,
}

pub fn parse_convention(flags: u32) -> Result<host::Convention> {
    if !(Convention::Gltf as u32..=Convention::Unity as u32).contains(&flags) {
        let message =
            format!("invalid `convention` {flags}: expected a sum of the flags 1, 2 and 4");
        return Err(invalid_argument(message));
    }
    let has_flag = |flag: Convention| flags & flag as u32 != 0;
    Ok(host::Convention {
        mirror_x: has_flag(Convention::MirrorX),
        flip_v: has_flag(Convention::FlipV),
        needs_normals_and_tangents: has_flag(Convention::Shaded),
    })
}

/// A position, direction or scale.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

impl From<[f64; 3]> for Point {
    fn from([x, y, z]: [f64; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Point> for [f64; 3] {
    fn from(Point { x, y, z }: Point) -> Self {
        [x, y, z]
    }
}

/// A unit quaternion.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Quat {
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub w: f64,
}

/// Scale, then rotation, then translation.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Trs {
    pub translation: Point,
    pub rotation: Quat,
    pub scale: Point,
}

impl From<Transform> for Trs {
    fn from(Transform { translation, rotation: [x, y, z, w], scale }: Transform) -> Self {
        Self { translation: translation.into(), rotation: Quat { x, y, z, w }, scale: scale.into() }
    }
}

impl From<Trs> for Transform {
    fn from(Trs { translation, rotation: Quat { x, y, z, w }, scale }: Trs) -> Self {
        Self { translation: translation.into(), rotation: [x, y, z, w], scale: scale.into() }
    }
}
