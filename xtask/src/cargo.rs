//! Builds the workspace's artifacts with cargo, and returns their paths.

use std::path::PathBuf;

use xshell::{Shell, cmd};

use crate::Result;

#[derive(Clone, Copy)]
pub enum Profile {
    Dev,
    Release,
}

/// Including a test target enables the same features as `cargo test`, so the library is not rebuilt.
const TEST_BUILD_ARGUMENTS: [&str; 3] = ["--workspace", "--test", "cli"];

/// Removes the environment variables that `cargo run` sets for xtask's own package. Build scripts
/// such as ring's depend on them, so inheriting them invalidates the artifacts of a direct `cargo` run.
///
/// # Safety
/// No other thread may be running.
#[expect(unsafe_code, reason = "a `Shell` can set its children's variables, but not remove them")]
pub unsafe fn remove_package_variables() {
    for (name, _) in std::env::vars_os() {
        let has_prefix = |prefix: &str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
        if has_prefix("CARGO_PKG_") || has_prefix("CARGO_MANIFEST_") {
            // SAFETY: the caller guarantees that no other thread can be reading the environment.
            unsafe { std::env::remove_var(name) };
        }
    }
}

/// Builds the `meshwright` executable.
pub fn build_cli(sh: &Shell, profile: Profile) -> Result<PathBuf> {
    match profile {
        Profile::Dev => build_dev_executable(sh, "meshwright"),
        Profile::Release => build_release_executable(sh, "meshwright"),
    }
}

/// Builds the library with the same features and profile as the tests.
pub fn build_library(sh: &Shell) -> Result<PathBuf> {
    build_artifact(sh, Profile::Dev, &TEST_BUILD_ARGUMENTS, |message| {
        let is_library =
            message["target"]["name"] == "meshwright" && message["executable"].is_null();
        message["filenames"][0].as_str().filter(|_| is_library)
    })
}

/// Builds the workspace's binary `binary_name` with the same features and profile as the tests.
pub fn build_dev_executable(sh: &Shell, binary_name: &str) -> Result<PathBuf> {
    let cargo_arguments = [&TEST_BUILD_ARGUMENTS[..], &["--bin", binary_name]].concat();
    build_artifact(sh, Profile::Dev, &cargo_arguments, |message| {
        message["executable"].as_str().filter(|_| message["target"]["name"] == binary_name)
    })
}

/// Builds the binary `binary_name` of the CLI or the benchmark package. Both packages are always selected,
/// so that they share one release build of the library.
pub fn build_release_executable(sh: &Shell, binary_name: &str) -> Result<PathBuf> {
    let cargo_arguments = ["-p", "meshwright-cli", "-p", "meshwright-bench", "--bin", binary_name];
    build_executable(sh, Profile::Release, &cargo_arguments)
}

/// Builds the single executable that `cargo_arguments` select.
pub fn build_executable(sh: &Shell, profile: Profile, cargo_arguments: &[&str]) -> Result<PathBuf> {
    build_artifact(sh, profile, cargo_arguments, |message| message["executable"].as_str())
}

/// Builds with `cargo_arguments`, and returns the last path that `extract_path` finds in cargo's JSON messages.
pub fn build_artifact(
    sh: &Shell,
    profile: Profile,
    cargo_arguments: &[&str],
    extract_path: impl Fn(&serde_json::Value) -> Option<&str>,
) -> Result<PathBuf> {
    let release_flag = matches!(profile, Profile::Release).then_some("--release");
    let build_command = cmd!(sh, "cargo build --locked --message-format=json-render-diagnostics");
    let json_lines = build_command.args(cargo_arguments).args(release_flag).read()?;
    let artifact_path = json_lines.lines().rev().find_map(|line| {
        let message: serde_json::Value = line.parse().ok()?;
        extract_path(&message).filter(|_| message["profile"]["test"] == false).map(PathBuf::from)
    });
    Ok(artifact_path.ok_or_else(|| {
        format!("`cargo build` with {cargo_arguments:?} has no matching artifact")
    })?)
}
