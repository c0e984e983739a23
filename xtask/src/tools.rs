//! Locates the external tools that tasks need, and installs the missing ones.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use xshell::{Cmd, Shell, cmd};

use crate::{Result, paths};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
const VENV_PYTHON: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };

fn get_search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

/// Returns the value of `PATH` with `directory` first.
pub fn prepend_to_search_path(directory: &Path) -> Result<OsString> {
    Ok(env::join_paths([directory.to_owned()].into_iter().chain(get_search_path()))?)
}

/// Returns the path of the executable `name` on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let suffixes: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
    get_search_path().iter().find_map(|directory| {
        let mut candidate_paths =
            suffixes.iter().map(|suffix| directory.join(format!("{name}{suffix}")));
        candidate_paths.find(|path| path.is_file())
    })
}

/// Returns the path of the executable `name`, after installing `debian_package` if it is missing.
pub fn require_program(sh: &Shell, name: &str, debian_package: &str) -> Result<PathBuf> {
    if find_program(name).is_none() {
        require_debian_packages(sh, &[debian_package])?;
    }
    Ok(find_program(name).ok_or_else(|| format!("`{name}` is not on the PATH"))?)
}

/// Installs the missing Debian `packages` when run as root. Otherwise the error lists them.
pub fn require_debian_packages(sh: &Shell, packages: &[&str]) -> Result {
    let is_missing = |package: &&str| {
        let query_command =
            cmd!(sh, "dpkg-query --show --showformat '${db:Status-Status}' {package}");
        !query_command.ignore_stderr().read().is_ok_and(|status| status.starts_with("installed"))
    };
    let missing_packages: Vec<&str> = packages.iter().copied().filter(is_missing).collect();
    if missing_packages.is_empty() {
        return Ok(());
    }
    if find_program("apt-get").is_none() || cmd!(sh, "id -u").read()? != "0" {
        let package_names = missing_packages.join(" ");
        let hint = format!("on Debian or Ubuntu, run `sudo apt-get install {package_names}`");
        return Err(format!("missing packages: {package_names}; {hint}").into());
    }
    cmd!(sh, "apt-get update -qq").run()?;
    let install_command =
        cmd!(sh, "apt-get install -qq --no-install-recommends {missing_packages...}");
    Ok(install_command.env("DEBIAN_FRONTEND", "noninteractive").run()?)
}

/// Returns the directory `.tools/NAME`, after calling `install_tool` on it unless it has `version`.
pub fn install_once(
    sh: &Shell,
    name: &str,
    version: &str,
    install_tool: impl FnOnce(&Path) -> Result,
) -> Result<PathBuf> {
    let directory = paths::get_tool_directory(name);
    // Written last, so that an interrupted installation is repeated.
    let stamp_file = directory.join(".installed");
    if !sh.read_file(&stamp_file).is_ok_and(|installed_version| installed_version == version) {
        sh.remove_path(&directory)?;
        sh.create_dir(paths::get_tool_directory(""))?;
        install_tool(&directory)?;
        sh.write_file(stamp_file, version)?;
    }
    Ok(directory)
}

/// Installs conda-forge's `package` into `.tools/NAME`, and returns that directory.
pub fn install_conda_package(sh: &Shell, name: &str, package: &str) -> Result<PathBuf> {
    install_once(sh, name, package, |directory| {
        let micromamba = find_program("micromamba").ok_or_else(|| {
            format!("{package} is missing: install it, or install micromamba to download it")
        })?;
        Ok(cmd!(sh, "{micromamba} create -q -y -p {directory} -c conda-forge {package}").run()?)
    })
}

/// Returns the path of a Python interpreter that has numpy and Pillow.
pub fn install_python(sh: &Shell) -> Result<PathBuf> {
    const PACKAGES: [&str; 2] = ["numpy>=2,<3", "pillow>=11"];
    let install_packages = |directory: &Path| create_venv(sh, directory, &PACKAGES);
    let venv_directory = install_once(sh, "python", &PACKAGES.join(" "), install_packages)?;
    Ok(venv_directory.join(VENV_PYTHON))
}

/// Creates a Python virtual environment in `directory`, with `packages` from pip.
pub fn create_venv(sh: &Shell, directory: &Path, packages: &[&str]) -> Result {
    let system_python = require_program(sh, "python3", "python3")?;
    if cmd!(sh, "{system_python} -c 'import ensurepip'").quiet().ignore_stderr().run().is_err() {
        require_debian_packages(sh, &["python3-venv"])?;
    }
    cmd!(sh, "{system_python} -m venv {directory}").run()?;
    let pip_command =
        cmd!(sh, "{directory}/{VENV_PYTHON} -m pip install --disable-pip-version-check");
    Ok(pip_command.arg("--quiet").args(packages).run()?)
}

/// Copies the files of `source_directory` into `.tools/`, with the npm packages in its lock file.
/// Returns the copy. Scripts must be run from there, so that their imports resolve.
pub fn install_node_project(sh: &Shell, source_directory: &str) -> Result<PathBuf> {
    require_program(sh, "node", "nodejs")?;
    let copy_sources = |destination_directory: &Path| -> Result {
        for file in sh.read_dir(source_directory)?.iter().filter(|path| path.is_file()) {
            sh.copy_file(file, sh.create_dir(destination_directory)?)?;
        }
        Ok(())
    };
    let lock_file_text = sh.read_file(Path::new(source_directory).join("package-lock.json"))?;
    let project_directory =
        install_once(sh, &source_directory.replace('/', "-"), &lock_file_text, |directory| {
            copy_sources(directory)?;
            let npm = require_program(sh, "npm", "npm")?;
            let _directory_guard = sh.push_dir(directory);
            Ok(cmd!(sh, "{npm} ci --no-audit --no-fund").run()?)
        })?;
    copy_sources(&project_directory)?;
    Ok(project_directory)
}

/// Returns `cargo SUBCOMMAND` for WebAssembly. Output goes to `target/wasm`, because the compiler
/// may differ from the workspace's.
pub fn create_wasm_cargo_command<'a>(sh: &'a Shell, subcommand: &str) -> Result<Cmd<'a>> {
    let std_directory = cmd!(sh, "rustc --print target-libdir --target {WASM_TARGET}").read()?;
    let cargo_command = if Path::new(&std_directory).is_dir() {
        sh.cmd("cargo")
    } else if find_program("micromamba").is_some() {
        let bin_directory = install_conda_rust(sh)?.join("bin");
        sh.cmd(bin_directory.join("cargo")).env("PATH", prepend_to_search_path(&bin_directory)?)
    } else {
        cmd!(sh, "rustup target add {WASM_TARGET}").run()?;
        sh.cmd("cargo")
    };
    Ok(cargo_command.args([
        subcommand,
        "--locked",
        "--target",
        WASM_TARGET,
        "--target-dir",
        "target/wasm",
    ]))
}

/// Installs conda-forge's Rust, for machines where rustup cannot add a target.
fn install_conda_rust(sh: &Shell) -> Result<PathBuf> {
    // The oldest release for which conda-forge has the WebAssembly standard library.
    const RUST_VERSION: &str = "1.96.0";
    install_once(sh, "rust-wasm", RUST_VERSION, |directory| {
        let host_triple = cmd!(sh, "rustc --print host-tuple").read()?;
        let packages =
            ["rust".into(), format!("rust-std-{host_triple}"), format!("rust-std-{WASM_TARGET}")];
        let create_command =
            cmd!(sh, "micromamba create -q -y -p {directory} -c conda-forge --no-deps");
        Ok(create_command
            .args(packages.map(|package| format!("{package}={RUST_VERSION}")))
            .run()?)
    })
}
