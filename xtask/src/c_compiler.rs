//! Compiles C programs against the C interface: natively, and as WebGL players with Emscripten.

use std::path::{Path, PathBuf};

use xshell::{Cmd, Shell, cmd};

use crate::cargo::Profile;
use crate::{Result, ffi, paths, tools};

const INCLUDE_DIRECTORY: &str = "crates/meshwright-ffi/include";
const JSLIB_PATH: &str = "unity/com.meshwright/Plugins/WebGL/Meshwright.jslib";
const WARNING_FLAGS: [&str; 4] = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"];

/// Compiles `source_path` into `output_directory`, linked to the dev build of the shared library.
/// Returns the path of the executable, which is named after `source_path`.
pub fn compile_native_program(
    sh: &Shell,
    source_path: &str,
    output_directory: &Path,
) -> Result<PathBuf> {
    let library_path = ffi::build_library(sh, Profile::Dev)?;
    let executable = output_directory.join(Path::new(source_path).file_stem().unwrap_or_default());
    let compile_command =
        cmd!(sh, "cc -std=c11 -g -I{INCLUDE_DIRECTORY} {source_path} {library_path}");
    compile_command.args(WARNING_FLAGS).arg("-o").arg(&executable).run()?;
    Ok(executable)
}

/// Compiles `source_path` with the WebGL plugin into the script `output_directory/script_name`.
pub fn compile_webgl_player(
    sh: &Shell,
    source_path: &str,
    output_directory: &Path,
    script_name: &str,
    extra_flags: &[&str],
) -> Result {
    let [include_directory, source_path, jslib_path] = [INCLUDE_DIRECTORY, source_path, JSLIB_PATH]
        .map(|path| paths::get_repository_root().join(path));
    // With `-pthread`, emcc writes a file into its working directory.
    let _directory_guard = sh.push_dir(output_directory);
    let emcc = create_emcc_command(sh)?.arg("-I").arg(include_directory).arg(source_path);
    let emcc = emcc.arg("--js-library").arg(jslib_path);
    let emcc = emcc.args(["-O1", "-sASYNCIFY", "-sALLOW_MEMORY_GROWTH", "-sEXIT_RUNTIME"]);
    Ok(emcc.args(extra_flags).args(["-o", script_name]).run()?)
}

/// Uses the `emcc` on the search path, or else conda-forge's.
fn create_emcc_command(sh: &Shell) -> Result<Cmd<'_>> {
    if let Some(emcc) = tools::find_program("emcc") {
        return Ok(sh.cmd(emcc));
    }
    let bin_directory =
        tools::install_conda_package(sh, "emscripten", "emscripten=3.1.58")?.join("bin");
    Ok(sh
        .cmd(bin_directory.join("emcc"))
        .env("PATH", tools::prepend_to_search_path(&bin_directory)?))
}
