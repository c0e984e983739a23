//! Loading the materials of an OBJ file in a different build of the library than its geometry.
//!
//! A web page starts with a small build that reads only OBJ. It fetches a larger one for other
//! formats, and for materials that need an image decoder, without reading the geometry again.

use serde::{Deserialize, Serialize};

use super::pending::PendingContent;
use super::{Loader, Pending, dispatcher};
use crate::Warnings;
use crate::obj::{MaterialUse, ObjGeometry};

/// The material libraries and materials that an OBJ file references. Its serialized form is not
/// stable across versions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MaterialList {
    libraries: Vec<Vec<u8>>,
    uses: Vec<MaterialUse>,
    /// The geometry's warnings, to which those of the materials are appended.
    warnings: Warnings,
}

impl MaterialList {
    /// Every material in the library at `path`, in the order of their names.
    pub fn all_in(path: &str) -> Self {
        Self { libraries: vec![path.into()], ..Self::default() }
    }
}

impl Pending {
    /// The materials that an OBJ file needs, until they have been read.
    pub fn material_list(&self) -> Option<MaterialList> {
        let PendingContent::Obj(ObjGeometry { model, libraries, uses }) = &self.content else {
            return None;
        };
        let (libraries, uses) = (libraries.clone(), uses.clone());
        Some(MaterialList { libraries, uses, warnings: model.warnings.clone() })
    }
}

impl Loader {
    /// Whether a file that starts with `head` (1 KiB or more, or all of it) is read as OBJ, with
    /// no cargo feature.
    pub fn is_obj(head: &[u8]) -> bool {
        dispatcher::is_obj(head)
    }

    /// Starts a model with no geometry, whose materials and warnings equal those of the complete
    /// load.
    pub fn materials(&self, name: &str, material_list: MaterialList) -> Pending {
        let MaterialList { libraries, uses, warnings } = material_list;
        let model = crate::Model { warnings, ..Default::default() };
        let content = PendingContent::Obj(ObjGeometry { model, libraries, uses });
        Pending { loader: self.clone(), name: name.to_owned(), content }
    }
}
