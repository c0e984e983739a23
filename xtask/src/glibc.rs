//! Links the released Linux binaries against an old glibc, regardless of the build machine's.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};

use xshell::{Shell, cmd};

use crate::{Result, ffi, paths, tools};

/// The version in CentOS 7, and the oldest that Rust's standard library supports.
const OLDEST_GLIBC_VERSION: [u32; 2] = [2, 17];
/// Zig is a C and C++ compiler and linker that has the symbol lists of every glibc release.
const PYTHON_PACKAGES: [&str; 2] = ["cargo-zigbuild==0.25.1", "ziglang==0.17.1"];
const COMPILER_SUBCOMMANDS: [&str; 2] = ["cc", "c++"];
const USES_GLIBC: bool = cfg!(all(target_os = "linux", target_env = "gnu"));

/// Runs [`ffi::pack_c_library`] for [`OLDEST_GLIBC_VERSION`], and checks the library's imports.
pub fn pack_c_library(sh: &Shell) -> Result {
    with_oldest_glibc(sh, || ffi::pack_c_library(sh))?;
    let host_triple = cmd!(sh, "rustc --print host-tuple").read()?;
    let directory = paths::get_repository_root()
        .join(format!("dist/{}{host_triple}", ffi::PACKAGE_DIRECTORY_PREFIX));
    paths::find_files(&directory, &["so"])?.iter().try_for_each(|library| check_binary(sh, library))
}

/// Calls `run_build` with cargo's C compiler, C++ compiler and linker set to target [`OLDEST_GLIBC_VERSION`].
pub fn with_oldest_glibc<T>(sh: &Shell, run_build: impl FnOnce() -> Result<T>) -> Result<T> {
    if !USES_GLIBC {
        return run_build();
    }
    let [c_compiler, cpp_compiler] = install_compilers(sh)?;
    let host_triple = cmd!(sh, "rustc --print host-tuple").read()?.replace('-', "_").to_uppercase();
    let _environment_guards = [
        sh.push_env("CC", &c_compiler),
        sh.push_env("CXX", &cpp_compiler),
        sh.push_env(format!("CARGO_TARGET_{host_triple}_LINKER"), &c_compiler),
        // Another linker would invalidate the benchmarks' build in target/release.
        sh.push_env("CARGO_TARGET_DIR", paths::get_repository_root().join("target/dist")),
    ];
    run_build()
}

/// Fails if `binary_path` imports a symbol from a glibc newer than [`OLDEST_GLIBC_VERSION`].
pub fn check_binary(sh: &Shell, binary_path: &Path) -> Result {
    if !USES_GLIBC {
        return Ok(());
    }
    let readelf = tools::require_program(sh, "readelf", "binutils")?;
    let readelf_output = cmd!(sh, "{readelf} --version-info {binary_path}").read()?;
    let versions = readelf_output.split_whitespace().filter_map(|word| word.strip_prefix("GLIBC_"));
    let parse_version = |text: &str| text.split('.').map(|number| number.parse().ok()).collect();
    match versions.filter_map::<Vec<u32>, _>(parse_version).max() {
        Some(required_version) if required_version[..] <= OLDEST_GLIBC_VERSION[..] => Ok(()),
        required_version => {
            let binary_name = binary_path.display();
            Err(format!(
                "{binary_name} needs glibc {required_version:?}: expected at most {OLDEST_GLIBC_VERSION:?}"
            )
            .into())
        }
    }
}

/// Installs Zig, and returns the paths of wrapper scripts for [`COMPILER_SUBCOMMANDS`].
fn install_compilers(sh: &Shell) -> Result<[PathBuf; 2]> {
    let [major, minor] = OLDEST_GLIBC_VERSION;
    let zig_target = format!("{ARCH}-linux-gnu.{major}.{minor}");
    let install_stamp = format!("{PYTHON_PACKAGES:?} {COMPILER_SUBCOMMANDS:?} {zig_target}");
    let wrapper_paths = COMPILER_SUBCOMMANDS
        .map(|name| paths::get_tool_directory("zig").join(format!("bin/zig-{name}")));
    tools::install_once(sh, "zig", &install_stamp, |directory| {
        tools::create_venv(sh, directory, &PYTHON_PACKAGES)?;
        for (wrapper_path, subcommand) in wrapper_paths.iter().zip(COMPILER_SUBCOMMANDS) {
            // cargo-zigbuild translates the arguments that rustc passes to gcc.
            let wrapper_script = format!(
                "#!/bin/sh\nbin=$(dirname \"$0\")\nexport CARGO_ZIGBUILD_PYTHON_PATH=\"$bin/python\"\n\
                 exec \"$bin/cargo-zigbuild\" zig {subcommand} -- -target {zig_target} \"$@\"\n"
            );
            sh.write_file(wrapper_path, wrapper_script)?;
            cmd!(sh, "chmod +x {wrapper_path}").run()?;
        }
        Ok(())
    })?;
    Ok(wrapper_paths)
}
