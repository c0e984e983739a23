//! Building, testing and packing the npm package in web/.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use xshell::{Cmd, Shell, cmd};

use crate::{Result, manual, paths, tools};

/// The output directory of the WebAssembly modules and their JavaScript bindings. Git ignores it.
const BINDINGS_DIRECTORY: &str = "web/src/wasm";
/// The cargo features of meshwright-wasm, each of which is built as a module.
const BUILD_FEATURES: [&str; 4] = ["obj", "stage", "extended", "full"];
/// Git pathspecs for the inputs of the WebAssembly builds.
const WASM_SOURCE_PATTERNS: &[&str] = &[
    ".cargo",
    "Cargo.*",
    "crates/meshwright/Cargo.toml",
    "crates/meshwright/src",
    "crates/meshwright-ffi/Cargo.toml",
    "crates/meshwright-ffi/src",
    "crates/meshwright-wasm",
    "xtask/bindgen",
    "xtask/src/web.rs",
];

/// Writes web/dist, which the package publishes. This includes a type check by `tsc`.
pub fn build_package(sh: &Shell) -> Result {
    install_dependencies(sh)?;
    build_wasm_modules(sh)?;
    create_npm_command(sh)?.args(["run", "build"]).run()?;
    manual::write_packaged_pages(sh, "web/dist/docs".as_ref())
}

pub fn test_package(sh: &Shell) -> Result {
    build_package(sh)?;
    Ok(create_npm_command(sh)?.arg("test").env("CHROMIUM", find_chromium(sh)?).run()?)
}

/// Writes `dist/meshwright-VERSION.tgz`.
pub fn pack_package(sh: &Shell) -> Result {
    build_package(sh)?;
    let output_directory = sh.create_dir("dist")?;
    Ok(create_npm_command(sh)?
        .args(["pack", "./web", "--silent", "--pack-destination"])
        .arg(output_directory)
        .run()?)
}

/// Returns `$CHROMIUM`, or else the path of Debian's Chromium.
pub fn find_chromium(sh: &Shell) -> Result<PathBuf> {
    match sh.var_os("CHROMIUM") {
        Some(path) => Ok(path.into()),
        None => tools::require_program(sh, "chromium", "chromium"),
    }
}

/// Creates an `npm` command for web/.
pub fn create_npm_command(sh: &Shell) -> Result<Cmd<'_>> {
    tools::require_program(sh, "node", "nodejs")?;
    let npm = tools::require_program(sh, "npm", "npm")?;
    Ok(sh.cmd(npm).args(["--prefix", "web"]))
}

fn install_dependencies(sh: &Shell) -> Result {
    const STAMP_PATH: &str = "web/node_modules/.installed";
    let lock_file_text = sh.read_file("web/package-lock.json")?;
    if !sh.read_file(STAMP_PATH).is_ok_and(|installed_text| installed_text == lock_file_text) {
        create_npm_command(sh)?.args(["ci", "--no-audit", "--no-fund"]).run()?;
        sh.write_file(STAMP_PATH, lock_file_text)?;
    }
    Ok(())
}

/// Builds every module, unless no source has changed. Cargo cannot detect that, since each build of
/// meshwright-wasm overwrites the previous one.
fn build_wasm_modules(sh: &Shell) -> Result {
    const STAMP_PATH: &str = "target/wasm/web.digest";
    let mut hasher = DefaultHasher::new();
    for path in paths::list_source_files(sh, WASM_SOURCE_PATTERNS)? {
        sh.read_binary_file(path).ok().hash(&mut hasher);
    }
    let source_digest = hasher.finish().to_string();
    let is_current =
        sh.read_file(STAMP_PATH).is_ok_and(|built_digest| built_digest == source_digest);
    if is_current && sh.path_exists(BINDINGS_DIRECTORY) {
        return Ok(());
    }
    sh.remove_path(BINDINGS_DIRECTORY)?;
    for feature in BUILD_FEATURES {
        let mut command = create_build_command(sh, "meshwright-wasm")?;
        command = command.args(["--no-default-features", "--features", feature]);
        if feature == "full" {
            let libc_path = format!("{}/lib/wasm32-wasi/libc.a", find_wasi_sysroot(sh)?);
            command = with_c_flags(sh, command)?.args(["--", &format!("-Clink-arg={libc_path}")]);
        }
        command.run()?;
        generate_bindings(sh, "meshwright_wasm", feature)?;
    }
    create_build_command(sh, "meshwright-ffi")?.run()?;
    generate_bindings(sh, "meshwright_ffi", "unity")?;
    Ok(sh.write_file(STAMP_PATH, source_digest)?)
}

fn create_build_command<'a>(sh: &'a Shell, package: &str) -> Result<Cmd<'a>> {
    Ok(tools::create_wasm_cargo_command(sh, "rustc")?.args(["-p", package, "--profile", "wasm"]))
}

/// Writes `NAME.js`, `NAME.d.ts` and `NAME_bg.wasm` for the latest build of `crate_name`.
fn generate_bindings(sh: &Shell, crate_name: &str, module_name: &str) -> Result {
    let module_path = format!("target/wasm/{}/wasm/{crate_name}.wasm", tools::WASM_TARGET);
    let bindgen_command =
        cmd!(sh, "cargo run -q --locked --manifest-path xtask/bindgen/Cargo.toml");
    let bindgen_command =
        bindgen_command.arg("--target-dir").arg(paths::get_tool_directory("bindgen"));
    Ok(bindgen_command.args(["--", &module_path, BINDINGS_DIRECTORY, module_name]).run()?)
}

/// Sets the flags with which a cargo `command` compiles the C and C++ dependencies for WebAssembly.
/// They allocate through Rust, and take their string and maths functions from wasi-libc.
pub fn with_c_flags<'a>(sh: &Shell, command: Cmd<'a>) -> Result<Cmd<'a>> {
    let define_flags = "-D__wasi__ -DNDEBUG -DUFBX_NO_STDIO -DUFBX_EXTERNAL_MALLOC";
    // Unlike `-isystem`, `-I` takes precedence over the stub headers that a crate may ship.
    let compiler_flags = format!("-I{}/include/wasm32-wasi {define_flags}", find_wasi_sysroot(sh)?);
    let command = command.env("CFLAGS_wasm32_unknown_unknown", &compiler_flags);
    Ok(command.env("CXXFLAGS_wasm32_unknown_unknown", compiler_flags))
}

/// Returns `$WASI_SYSROOT`, or else the root of Debian's wasi-libc.
fn find_wasi_sysroot(sh: &Shell) -> Result<String> {
    let install_packages =
        |_| tools::require_debian_packages(sh, &["clang", "wasi-libc"]).map(|()| "/usr".into());
    sh.var("WASI_SYSROOT").or_else(install_packages)
}
