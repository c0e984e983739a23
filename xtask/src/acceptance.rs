//! Black-box acceptance tests of the CLI, with independent checkers and files from real exporters.

use std::path::{Path, PathBuf};

use xshell::{Cmd, Shell, cmd};

use crate::cargo::{self, Profile};
use crate::steps::Step;
use crate::{Result, glb, outfits, paths, tools};

pub const STEPS: &[Step] = &[
    ("obj-cases", check_obj_cases),
    ("obj-cases-valid", validate_obj_cases),
    ("obj-exports", validate_obj_exports),
    ("outfit-cases", outfits::check_generated_cases),
    ("outfit-packs", outfits::check_packs),
    ("gltf-fbx-exports", validate_gltf_and_fbx_exports),
    ("regressions", check_regressions),
    ("formats", check_formats),
];

const ASSIMP_MODEL_DIRECTORY: &str = "/usr/share/assimp/models";

/// Resolves `relative_path` against the directory of the acceptance suites.
pub fn resolve_path(relative_path: &str) -> Result<PathBuf> {
    let directory = paths::find_acceptance_directory();
    Ok(directory.ok_or("the acceptance suites are not in ../shared")?.join(relative_path))
}

/// Returns the command that runs the suites' Python script at `relative_path`.
pub fn create_script_command<'a>(sh: &'a Shell, relative_path: &str) -> Result<Cmd<'a>> {
    let (script_path, python) = (resolve_path(relative_path)?, tools::install_python(sh)?);
    Ok(cmd!(sh, "{python} -B {script_path}"))
}

/// Builds the CLI, and returns a shell command for a checker's `--run` that passes it `arguments`.
pub fn format_cli_command(sh: &Shell, arguments: &str) -> Result<String> {
    let cli = cargo::build_cli(sh, Profile::Dev)?;
    Ok(format!("'{}' {arguments}", cli.to_string_lossy().replace('\'', r"'\''")))
}

fn check_obj_cases(sh: &Shell) -> Result {
    let convert_command = format_cli_command(sh, "convert {in} -o {out}")?;
    let checker_command =
        create_script_command(sh, "obj/check_obj.py")?.arg(resolve_path("obj/cases")?);
    Ok(checker_command.args(["--run", &convert_command]).run()?)
}

fn check_regressions(sh: &Shell) -> Result {
    let cli = cargo::build_cli(sh, Profile::Dev)?;
    Ok(create_script_command(sh, "regressions/run_cases.py")?.arg(cli).run()?)
}

fn check_formats(sh: &Shell) -> Result {
    let cli = cargo::build_cli(sh, Profile::Dev)?;
    Ok(create_script_command(sh, "formats/check_formats.py")?.arg(cli).run()?)
}

/// Checks that every OBJ case that is required to load converts to a valid GLB.
fn validate_obj_cases(sh: &Shell) -> Result {
    let case_directory = resolve_path("obj/cases")?;
    let expectations_by_case: serde_json::Map<String, serde_json::Value> =
        sh.read_file(case_directory.join("expected.json"))?.parse()?;
    let may_fail = |case: &serde_json::Value| {
        let alternatives = case["any_of"].as_array().into_iter().flatten();
        alternatives.chain([case]).any(|expectation| expectation.get("fail").is_some())
    };
    let model_paths: Vec<_> = expectations_by_case
        .iter()
        .filter(|(_, case)| !may_fail(case))
        .map(|(case_name, _)| case_directory.join(case_name).join("model.obj"))
        .collect();
    glb::convert_and_validate(sh, "obj-cases", &model_paths)
}

/// Checks that OBJ files from real exporters convert to valid GLBs.
fn validate_obj_exports(sh: &Shell) -> Result {
    tools::require_debian_packages(sh, &["glmark2-data", "assimp-testmodels"])?;
    let mut model_paths = paths::find_files(&resolve_path("obj/exports")?, &["obj"])?;
    model_paths.push("/usr/share/glmark2/models/bunny.obj".into());
    model_paths
        .extend(paths::find_files(&Path::new(ASSIMP_MODEL_DIRECTORY).join("OBJ"), &["obj"])?);

    // Line 11 of this file has the invalid number `3.1+e2`.
    let invalid_model_path = Path::new(ASSIMP_MODEL_DIRECTORY).join("OBJ/number_formats.obj");
    let cli = cargo::build_cli(sh, Profile::Dev)?;
    let stderr = cmd!(sh, "{cli} info {invalid_model_path}").ignore_status().read_stderr()?;
    let expected_prefix = format!("error: {}:11: ", invalid_model_path.display());
    if !stderr.starts_with(&expected_prefix) {
        return Err(format!("stderr is {stderr:?}: expected the prefix {expected_prefix:?}").into());
    }
    model_paths.retain(|model_path| *model_path != invalid_model_path);
    glb::convert_and_validate(sh, "obj-exports", &model_paths)
}

/// Checks that glTF and FBX files from real exporters convert to valid GLBs.
fn validate_gltf_and_fbx_exports(sh: &Shell) -> Result {
    /// These files are invalid, or require a glTF 1 extension.
    const EXCLUDED_NAMES: [&str; 9] = [
        "BoxWithInfinites",
        "IndexOutOfRange",
        "MissingBin",
        "RecursiveNodes",
        "SchemaFailures",
        "TestNoRootNode",
        "techniqueWebGL",
        "transparentTest",
        "wrongTypes",
    ];
    tools::require_debian_packages(sh, &["assimp-testmodels"])?;
    let assimp_directory = Path::new(ASSIMP_MODEL_DIRECTORY);
    let mut model_paths = Vec::new();
    for directory in [
        resolve_path("avatar/characters")?,
        assimp_directory.join("glTF2"),
        assimp_directory.join("FBX"),
    ] {
        model_paths.extend(paths::find_files(&directory, &["gltf", "glb", "fbx", "FBX"])?);
    }
    model_paths.retain(|model_path| {
        !EXCLUDED_NAMES.iter().any(|name| model_path.to_string_lossy().contains(name))
    });
    glb::convert_and_validate(sh, "gltf-fbx-exports", &model_paths)
}
