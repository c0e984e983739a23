//! Resolves files, directories and archives into a wardrobe.
//!
//! [`Pack`] loads from paths, URLs and memory, and blocks. A host that cannot block uses
//! [`PackResolver`], which performs no I/O and applies the same rules.

pub use crate::avatar::pack::{
    FileRequest, FileResponse, FileRole, Pack, PackResolver, PackSource, is_archive,
    list_model_paths,
};
