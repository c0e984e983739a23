//! The C interface: its library, its generated files, and its C programs.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use xshell::{Shell, cmd};

use crate::cargo::{self, Profile};
use crate::{Result, c_compiler, manual, paths, tools};

const CRATE_DIRECTORY: &str = "crates/meshwright-ffi";
const HEADER_PATH: &str = "crates/meshwright-ffi/include/meshwright.h";
const EXAMPLE_SOURCE_PATH: &str = "crates/meshwright-ffi/examples/tour.c";
pub const TRANSCRIPT_SOURCE_PATH: &str = "crates/meshwright-ffi/tests/transcript.c";
/// The outputs of ffigen, in the order of its arguments.
const GENERATED_FILES: [&str; 3] = [
    HEADER_PATH,
    "unity/com.meshwright/Core/Native.g.cs",
    "unity/com.meshwright/Plugins/WebGL/Meshwright.jslib",
];

/// Builds the shared library, and returns its path.
pub fn build_library(sh: &Shell, profile: Profile) -> Result<PathBuf> {
    let file_name = format!("{DLL_PREFIX}meshwright_ffi{DLL_SUFFIX}");
    // These select the same features as `cargo::build_cli`, so the core is not built again.
    let cargo_arguments: &[&str] = match profile {
        Profile::Dev => &["--workspace", "--lib", "--test", "cli"],
        Profile::Release => {
            &["-p", "meshwright-cli", "-p", "meshwright-bench", "-p", "meshwright-ffi", "--lib"]
        }
    };
    cargo::build_artifact(sh, profile, cargo_arguments, |message| {
        let mut artifact_paths =
            message["filenames"].as_array()?.iter().filter_map(|path| path.as_str());
        artifact_paths.find(|path| path.ends_with(&file_name))
    })
}

/// `cargo xtask bindings`: writes [`GENERATED_FILES`].
pub fn write_bindings(sh: &Shell) -> Result {
    run_ffigen(sh, GENERATED_FILES.map(PathBuf::from))
}

pub fn check_bindings(sh: &Shell) -> Result {
    let scratch_directory = paths::create_scratch_directory(sh, "bindings")?;
    let expected_paths = GENERATED_FILES
        .map(|path| scratch_directory.join(Path::new(path).file_name().unwrap_or_default()));
    run_ffigen(sh, expected_paths.clone())?;
    for (expected_path, committed_path) in expected_paths.iter().zip(GENERATED_FILES) {
        if sh.read_file(expected_path)? != sh.read_file(committed_path)? {
            return Err(
                format!("{committed_path} is out of date; run `cargo xtask bindings`").into()
            );
        }
    }
    Ok(())
}

fn run_ffigen(sh: &Shell, output_paths: [PathBuf; 3]) -> Result {
    let ffigen_command = cmd!(sh, "cargo run -q --locked --manifest-path xtask/ffigen/Cargo.toml");
    let ffigen_command =
        ffigen_command.arg("--target-dir").arg(paths::get_tool_directory("ffigen"));
    Ok(ffigen_command.args(["--", &format!("{CRATE_DIRECTORY}/src")]).args(output_paths).run()?)
}

/// Runs the C example and the C test under valgrind, which fails on invalid accesses and leaks.
pub fn test_c_programs(sh: &Shell) -> Result {
    // Pool threads are still parked at exit, so their allocations count as possibly lost.
    const LEAK_KINDS: &str = "definite,indirect";
    if !cfg!(target_os = "linux") {
        eprintln!("Skipping the C programs: valgrind needs Linux.");
        return Ok(());
    }
    let valgrind = tools::require_program(sh, "valgrind", "valgrind")?;
    let output_directory = paths::create_scratch_directory(sh, "c")?;
    for source_path in [EXAMPLE_SOURCE_PATH, TRANSCRIPT_SOURCE_PATH] {
        let executable = c_compiler::compile_native_program(sh, source_path, &output_directory)?;
        let output =
            cmd!(sh, "{valgrind} -q --error-exitcode=1 --fair-sched=try --leak-check=full")
                .arg(format!("--errors-for-leak-kinds={LEAK_KINDS}"))
                .arg(format!("--show-leak-kinds={LEAK_KINDS}"))
                .arg(executable)
                .ignore_status()
                .output()?;
        if !output.status.success() {
            let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8);
            let message =
                format!("{source_path}: {}\n{}", stdout?.lines().last().unwrap_or(""), stderr?);
            return Err(message.into());
        }
    }
    Ok(cmd!(sh, "c++ -fsyntax-only -Wall -Werror -x c++ {HEADER_PATH}").run()?)
}

/// The prefix of the directories that [`pack_c_library`] writes. The host's target triple follows it.
pub const PACKAGE_DIRECTORY_PREFIX: &str = concat!("meshwright-c-", env!("CARGO_PKG_VERSION"), "-");

/// Writes `dist/meshwright-c-VERSION-HOST/`: this machine's library, with its header and manual.
pub fn pack_c_library(sh: &Shell) -> Result {
    let library_path = build_library(sh, Profile::Release)?;
    let host_triple = cmd!(sh, "rustc --print host-tuple").read()?;
    let output_directory =
        sh.create_dir(format!("dist/{PACKAGE_DIRECTORY_PREFIX}{host_triple}"))?;
    sh.copy_file(&library_path, &output_directory)?;
    let import_library = library_path.with_extension("dll.lib");
    if import_library.exists() {
        sh.copy_file(import_library, &output_directory)?;
    }
    for file in [HEADER_PATH, EXAMPLE_SOURCE_PATH, "LICENSE-APACHE", "LICENSE-MIT"] {
        sh.copy_file(file, &output_directory)?;
    }
    let guide_markdown = manual::rewrite_links(&sh.read_file("docs/c.md")?, "docs/");
    sh.write_file(output_directory.join("c.md"), guide_markdown)?;
    manual::write_packaged_pages(sh, &output_directory.join("docs"))
}
