//! The options that select the files of a wardrobe.

use std::path::PathBuf;
use std::sync::Arc;

use meshwright::WarningKind;
use meshwright::avatar::Wardrobe;
use meshwright::host::pack::{FileRole, Pack};

use super::ReadArgs;
use crate::{Result, console, source};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct WardrobeArgs {
    /// Files, directories or zips of parts, or a wardrobe.json
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Take the skeleton and its clips from this file [default: the first]
    #[arg(long, value_name = "FILE")]
    skeleton: Option<PathBuf>,

    /// Add this file's clips, matching bones by name; may be repeated
    #[arg(long, value_name = "FILE")]
    clips: Vec<PathBuf>,

    /// Attach a whole file to a bone, in the slot @BONE; may be repeated
    #[arg(long = "socket", value_name = "BONE=FILE", value_parser = parse_prop)]
    pub props: Vec<(String, PathBuf)>,

    /// The pattern of mesh node names, such as '{variant}_{slot}'
    #[arg(long, value_name = "PATTERN")]
    names: Option<String>,

    /// The pattern of the names of files that are one part each, such as '{slot}_{variant}'
    #[arg(long, value_name = "PATTERN")]
    file_names: Option<String>,

    #[command(flatten)]
    pub read: ReadArgs,
}

impl WardrobeArgs {
    /// Loads the wardrobe and prints its warnings. Skipped files are printed as errors, and the
    /// command must end with [`check_skipped_files`].
    pub fn load_wardrobe(&self) -> Result<Arc<Wardrobe>> {
        let (loader, root) = (self.read.create_loader(), self.read.root.as_deref());
        let inputs = self.list_inputs().map(|(role, input)| {
            Result::Ok((role, source::create_pack_source(&loader, input, root)?))
        });
        let pack = Pack {
            inputs: inputs.collect::<Result<_>>()?,
            names: self.names.clone(),
            file_names: self.file_names.clone(),
        };
        let wardrobe = pack.load(&loader)?;
        for warning in wardrobe.warnings() {
            let message = console::escape_controls(&warning.to_string());
            match warning.kind {
                WarningKind::SkippedFile => console::print_error_message(message),
                _ => console::print_warning(message),
            }
        }
        Ok(wardrobe)
    }

    /// The paths of all files that `wardrobe` was built from, including those in its manifest.
    pub fn list_input_paths(&self, wardrobe: &Wardrobe) -> Vec<PathBuf> {
        let argument_paths = self.list_inputs().map(|(_, path)| path.clone());
        argument_paths.chain(wardrobe.to_manifest().paths().map(PathBuf::from)).collect()
    }

    fn list_inputs(&self) -> impl Iterator<Item = (FileRole, &PathBuf)> {
        (self.files.iter().map(|path| (FileRole::Parts, path)))
            .chain(self.skeleton.iter().map(|path| (FileRole::Skeleton, path)))
            .chain(self.clips.iter().map(|path| (FileRole::Clips, path)))
            .chain(
                self.props.iter().map(|(bone, path)| (FileRole::Prop { bone: bone.clone() }, path)),
            )
    }
}

/// Fails if a file of `wardrobe` was skipped, so that the exit code reports the unread input.
pub fn check_skipped_files(wardrobe: &Wardrobe) -> Result {
    match wardrobe.warnings().count(WarningKind::SkippedFile) {
        0 => Ok(()),
        skipped_count => Err(format!("{skipped_count} of the wardrobe's files failed").into()),
    }
}

fn parse_prop(text: &str) -> Result<(String, PathBuf)> {
    let (bone_name, path) =
        text.split_once('=').ok_or("expected a bone and a file, such as Head=hat.obj")?;
    Ok((bone_name.trim_start_matches('@').to_owned(), path.into()))
}
