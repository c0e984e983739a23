//! `cargo xtask test`: the tests that need no input from outside the repository.

use xshell::{Shell, cmd};

use crate::steps::Step;
use crate::{Result, dotnet, ffi, glb, manual, outfits, paths, web};

pub const STEPS: &[Step] = &[
    ("rust", run_cargo_tests),
    ("snippets", manual::check_snippets),
    ("glb-writer", validate_writer_test_output),
    ("samples", validate_samples),
    ("baked-samples", outfits::validate_baked_samples),
    ("valgrind", ffi::test_c_programs),
    ("dotnet", dotnet::test_on_dotnet),
    ("web", web::test_package),
];

fn run_cargo_tests(sh: &Shell) -> Result {
    Ok(cmd!(sh, "cargo test --locked --workspace --no-fail-fast").run()?)
}

/// Validates the files that the GLB writer's tests wrote from edge-case and invalid models.
fn validate_writer_test_output(sh: &Shell) -> Result {
    let target_directory = std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    glb::validate_files(
        sh,
        &[paths::get_repository_root().join(target_directory).join("tmp/glb-writer-output")],
    )
}

/// Validates the samples as they are stored, and after conversion.
fn validate_samples(sh: &Shell) -> Result {
    let sample_directory = paths::get_repository_root().join("samples");
    let model_paths = paths::find_files(&sample_directory, &["obj", "glb"])?;
    glb::convert_and_validate(sh, "samples", &model_paths)?;
    glb::validate_files(sh, &[sample_directory])
}
