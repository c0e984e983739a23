//! The formatter and linter of each language in the repository.

use xshell::{Shell, cmd};

use crate::steps::Step;
use crate::{Result, dotnet, ffi, fuzz, layers, manual, paths, tools, unity};

pub const STEPS: &[Step] = &[
    ("rustfmt", run_rustfmt),
    ("clippy", run_clippy),
    ("layers", layers::check_layers),
    ("javascript", run_biome),
    ("c", lint_c_sources),
    ("csharp", dotnet::lint_csharp),
    ("bindings", ffi::check_bindings),
    ("meta", unity::check_metas),
    ("shell", run_shellcheck),
    ("links", manual::check_links),
];

/// These crates are outside the workspace, which keeps their dependencies out of its build.
const STANDALONE_MANIFESTS: [&str; 3] =
    ["bench/obj/tobj/Cargo.toml", "xtask/bindgen/Cargo.toml", "xtask/ffigen/Cargo.toml"];

fn run_rustfmt(sh: &Shell) -> Result {
    for manifest_path in ["Cargo.toml", "fuzz/Cargo.toml"].iter().chain(&STANDALONE_MANIFESTS) {
        cmd!(sh, "cargo fmt --all --check --manifest-path {manifest_path}").run()?;
    }
    Ok(())
}

fn run_clippy(sh: &Shell) -> Result {
    for manifest_path in ["Cargo.toml"].iter().chain(&STANDALONE_MANIFESTS) {
        let clippy_command =
            cmd!(sh, "cargo clippy --locked --workspace --all-targets --target-dir target");
        clippy_command
            .args(["--keep-going", "--manifest-path", manifest_path, "--", "-D", "warnings"])
            .run()?;
    }
    fuzz::lint_targets(sh)?;
    Ok(cmd!(sh, "cargo clippy --locked -p meshwright-wasm --features full -- -D warnings").run()?)
}

/// Checks JavaScript, TypeScript and CSS with the settings in biome.json.
fn run_biome(sh: &Shell) -> Result {
    let project_directory = tools::install_node_project(sh, "xtask/node")?;
    let biome_script = project_directory.join("node_modules/@biomejs/biome/bin/biome");
    Ok(cmd!(sh, "node {biome_script} ci --error-on-warnings").run()?)
}

fn lint_c_sources(sh: &Shell) -> Result {
    let clang_format = tools::require_program(sh, "clang-format", "clang-format")?;
    let source_paths = paths::list_source_files(sh, &["*.c", "*.cpp", "*.hpp"])?;
    cmd!(sh, "{clang_format} --dry-run --Werror {source_paths...}").run()?;

    let cppcheck = tools::require_program(sh, "cppcheck", "cppcheck")?;
    let source_paths = paths::list_source_files(sh, &["*.c", "*.cpp"])?;
    let enable_flag = "--enable=warning,performance,portability";
    Ok(cmd!(sh, "{cppcheck} --quiet --error-exitcode=1 {enable_flag} {source_paths...}").run()?)
}

fn run_shellcheck(sh: &Shell) -> Result {
    let shellcheck = tools::require_program(sh, "shellcheck", "shellcheck")?;
    let source_paths = paths::list_source_files(sh, &["*.sh", ".ci/run"])?;
    Ok(cmd!(sh, "{shellcheck} {source_paths...}").run()?)
}
