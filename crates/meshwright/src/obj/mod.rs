//! Wavefront OBJ and MTL.

mod read;
mod write;

pub(crate) use read::{MaterialUse, ObjGeometry, ReadOptions, Reader};
pub(crate) use write::ObjWriter;
