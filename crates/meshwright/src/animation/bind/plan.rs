//! The binding plan: the data that an engine needs to attach one mesh to its own skeleton.

use glam::{DAffine3, DMat4};
use serde::Serialize;

use super::{Alignment, BindWarning};
use crate::model::{Buffer, Transform};

/// The binding of one mesh to one skeleton. It consists of indices and arrays, and needs no name
/// lookup.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binding {
    /// How the mesh is attached to the skeleton.
    pub attachment: Attachment,
    /// Diagnostics of the binding, for the artist.
    pub report: BindReport,
}

/// How a mesh is attached to a skeleton.
#[derive(Clone, Debug, PartialEq)]
pub enum Attachment {
    /// Skinned to several bones by vertex weights.
    Skin(SkinPlan),
    /// Rigidly parented to one bone, or to none.
    Socket(Socket),
}

/// The skin of a mesh, on the target skeleton. The mesh's own joint indices stay valid.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SkinPlan {
    /// The bone index of each joint. Indices from the skeleton's bone count upwards refer to
    /// `grafts`.
    pub joints: Vec<u32>,
    /// For each joint, the column-major matrix from mesh space to bone space.
    pub inverse_binds: Buffer<[f32; 16]>,
    /// The bones to add while the mesh is worn, each after its parent.
    pub grafts: Vec<Graft>,
}

/// A bone that only the part has, such as a ponytail's. If a wardrobe's clips animate it, it is a
/// bone of that wardrobe's skeleton instead.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Graft {
    /// Its name in the part.
    pub name: String,
    /// Its index in the part's own skeleton.
    pub source: u32,
    /// Its parent bone, indexed as in [`SkinPlan::joints`].
    pub parent: u32,
    /// Its transform relative to its parent.
    pub transform: Transform,
}

/// The parent bone and local transform of a rigid mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Socket {
    /// The parent bone; if `None`, the mesh is static in model space.
    pub bone: Option<u32>,
    /// The column-major matrix from mesh space to bone space.
    pub offset: [f64; 16],
}

impl Socket {
    pub(crate) fn new(bone: Option<usize>, offset: DAffine3) -> Self {
        Self { bone: bone.map(|bone| bone as u32), offset: DMat4::from(offset).to_cols_array() }
    }

    pub(crate) fn to_affine(self) -> DAffine3 {
        DAffine3::from_mat4(DMat4::from_cols_array(&self.offset))
    }
}

/// The diagnostics of one binding.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BindReport {
    /// How the two rigs relate.
    pub alignment: Alignment,
    /// The scale factor that converts the units of the part's file.
    pub scale: f64,
    /// The number of the mesh's joints that match a bone of the skeleton.
    pub matched: usize,
    /// The matches with different names: the part's name, then the skeleton's.
    pub renamed: Vec<[String; 2]>,
    /// The grafted bones that deform the mesh.
    pub grafted: Vec<String>,
    /// Reasons why the mesh may not look as authored.
    pub warnings: Vec<BindWarning>,
}

impl BindReport {
    pub(crate) fn new(alignment: Alignment, scale: f64) -> Self {
        Self { alignment, scale, matched: 0, renamed: vec![], grafted: vec![], warnings: vec![] }
    }
}
