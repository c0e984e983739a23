//! The viewer app: `cargo xtask demo`, and the static site.

use std::ffi::OsString;
use std::process::Command;

use xshell::{Shell, cmd};

use crate::{Result, paths, web};

/// Serves the viewer until it is interrupted. `arguments` are passed to `meshwright-view`.
pub fn serve_demo(sh: &Shell, arguments: &[OsString]) -> Result {
    web::build_package(sh)?;
    // Paths in `arguments` are relative to the directory in which xtask was started.
    let _directory_guard = sh.push_dir(std::env::current_dir()?);
    let script_path = paths::get_repository_root().join("web/dist/bin/view.js");
    let status = Command::from(cmd!(sh, "node {script_path} {arguments...}")).status()?;
    if status.success() { Ok(()) } else { Err(format!("meshwright-view failed: {status}").into()) }
}

/// Writes `dist/viewer/`.
pub fn pack_site(sh: &Shell) -> Result {
    web::build_package(sh)?;
    sh.remove_path("dist/viewer")?;
    sh.create_dir("dist")?;
    let copy_script = "fs.cpSync('web/dist/app', 'dist/viewer', { recursive: true })";
    Ok(cmd!(sh, "node --eval {copy_script}").run()?)
}
