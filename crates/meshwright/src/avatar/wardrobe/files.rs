//! Loads a wardrobe from paths on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Wardrobe;
use super::pack::{FileRole, Pack, PackSource};
use crate::error::DressError;
use crate::{Loader, Model};

/// The paths of a wardrobe's files, by role.
#[derive(Clone, Debug, Default)]
pub struct WardrobeFiles {
    /// Files of parts, and at most one manifest. A directory or a zip means the `wardrobe.json` in
    /// it, or else all its models. A path in any field may also name an entry of a zip, as in
    /// `pack.zip/Knight.glb`.
    pub parts: Vec<PathBuf>,
    /// The file that supplies the skeleton, if that is not the first file of parts.
    pub skeleton: Option<PathBuf>,
    /// Files that supply additional clips.
    pub clips: Vec<PathBuf>,
    /// Bone names, each with a file to attach to that bone as a variant of the slot `@bone`.
    pub props: Vec<(String, PathBuf)>,
    /// Overrides [`Manifest::names`](crate::avatar::Manifest::names).
    pub names: Option<String>,
    /// Overrides [`Manifest::file_names`](crate::avatar::Manifest::file_names).
    pub file_names: Option<String>,
}

impl Wardrobe {
    /// Loads files, directories or zips of parts, or a manifest. The first file supplies the
    /// skeleton; [`WardrobeFiles`] has further options.
    pub fn load(
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Result<Arc<Self>, DressError> {
        let parts = paths.into_iter().map(Into::into).collect();
        WardrobeFiles { parts, ..WardrobeFiles::default() }.load(&Loader::new())
    }
}

impl WardrobeFiles {
    /// Loads each file once, in parallel, and builds the wardrobe. A damaged file is skipped, with
    /// a warning of the kind [`SkippedFile`](crate::WarningKind::SkippedFile).
    pub fn load(&self, loader: &Loader) -> Result<Arc<Wardrobe>, DressError> {
        self.to_pack().load(loader)
    }

    /// As [`load`](Self::load), but `load_model` loads the model files that `self` names directly.
    pub fn load_with(
        &self,
        loader: &Loader,
        load_model: impl Fn(&Path) -> crate::Result<Model> + Sync,
    ) -> Result<Arc<Wardrobe>, DressError> {
        self.to_pack().resolve(loader, load_model)?.build()
    }

    fn to_pack(&self) -> Pack {
        let inputs = (self.parts.iter().map(|path| (FileRole::Parts, path)))
            .chain(self.skeleton.iter().map(|path| (FileRole::Skeleton, path)))
            .chain(self.clips.iter().map(|path| (FileRole::Clips, path)))
            .chain(
                self.props.iter().map(|(bone, path)| (FileRole::Prop { bone: bone.clone() }, path)),
            );
        Pack {
            inputs: inputs.map(|(role, path)| (role, PackSource::Path(path.clone()))).collect(),
            names: self.names.clone(),
            file_names: self.file_names.clone(),
        }
    }
}
