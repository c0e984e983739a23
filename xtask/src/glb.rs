//! Writes GLB files with the CLI, and checks them with the Khronos validator.

use std::path::{self, Path, PathBuf};

use xshell::{Shell, cmd};

use crate::cargo::{self, Profile};
use crate::{Result, paths, tools};

/// The defaults, and the options that change the output most.
const CONVERT_OPTION_SETS: [&[&str]; 2] =
    [&[], &["--tangents", "--normals=smooth", "--up=z", "--scale=0.5", "--recenter"]];

/// Fails if the validator finds an error in any GLB at or under `input_paths`, or if there is no GLB.
pub fn validate_files(sh: &Shell, input_paths: &[impl AsRef<Path>]) -> Result {
    let input_paths: Vec<_> =
        input_paths.iter().map(path::absolute).collect::<std::io::Result<_>>()?;
    let project_directory = tools::install_node_project(sh, "xtask/node")?;
    Ok(cmd!(sh, "node {project_directory}/validate-glb.mjs {input_paths...}").run()?)
}

/// Fails unless the GLB at `path` has exactly one primitive.
pub fn expect_one_primitive(sh: &Shell, path: &Path) -> Result {
    const JSON_OFFSET: usize = 20;
    let bytes = sh.read_binary_file(path)?;
    let json_bytes = bytes.get(JSON_OFFSET..).unwrap_or_default();
    let document = serde_json::Deserializer::from_slice(json_bytes).into_iter().next();
    let document: serde_json::Value =
        document.ok_or_else(|| format!("{} has no JSON chunk", path.display()))??;
    let meshes = document["meshes"].as_array().into_iter().flatten();
    match meshes.filter_map(|mesh| mesh["primitives"].as_array()).flatten().count() {
        1 => Ok(()),
        primitive_count => {
            Err(format!("{} has {primitive_count} primitives: expected 1", path.display()).into())
        }
    }
}

/// Converts each of `input_paths` with each of [`CONVERT_OPTION_SETS`] into the scratch directory
/// `scratch_name`, and validates the output.
pub fn convert_and_validate(sh: &Shell, scratch_name: &str, input_paths: &[PathBuf]) -> Result {
    let cli = cargo::build_cli(sh, Profile::Dev)?;
    let output_directory = paths::create_scratch_directory(sh, scratch_name)?;
    let mut failure_count = 0;
    for (index, input_path) in input_paths.iter().enumerate() {
        let stem = input_path.file_stem().unwrap_or_default().display();
        for options in CONVERT_OPTION_SETS {
            let output_path =
                output_directory.join(format!("{index}-{stem}{}.glb", options.concat()));
            let convert_command =
                cmd!(sh, "{cli} convert --quiet {input_path} {options...} -o {output_path}");
            failure_count += usize::from(convert_command.quiet().run().is_err());
        }
    }
    validate_files(sh, &[output_directory])?;
    if failure_count == 0 {
        Ok(())
    } else {
        Err(format!("{failure_count} conversions failed").into())
    }
}
