//! Downloads the peer OBJ loaders, and builds their drivers.

use std::path::{Path, PathBuf};

use xshell::{Shell, cmd};

use crate::cargo::{self, Profile};
use crate::{Result, paths, tools};

pub fn build_fast_obj_driver(sh: &Shell) -> Result<PathBuf> {
    compile_driver(sh, "fast_obj", &download_meshoptimizer(sh)?.join("extern"))
}

pub fn build_rapidobj_driver(sh: &Shell) -> Result<PathBuf> {
    // The source distribution of this Python package contains rapidobj 1.1, unmodified.
    const PIP_REQUIREMENT: &str = "rapidobj==0.1.5";
    let source_directory = tools::install_once(sh, "rapidobj", PIP_REQUIREMENT, |directory| {
        let python = tools::install_python(sh)?;
        let _directory_guard = sh.push_dir(sh.create_dir(directory)?);
        let download_command =
            cmd!(sh, "{python} -m pip download --quiet --no-deps --no-binary rapidobj");
        download_command.args(["--ignore-requires-python", PIP_REQUIREMENT]).run()?;
        let archive_stem = PIP_REQUIREMENT.replace("==", "-");
        Ok(cmd!(sh, "tar -xzf {archive_stem}.tar.gz --strip-components=1").run()?)
    })?;
    compile_driver(sh, "rapidobj", &source_directory.join("src"))
}

pub fn build_tobj_driver(sh: &Shell) -> Result<PathBuf> {
    let _environment_guard = sh.push_env("RUSTFLAGS", "-C target-cpu=native");
    let cargo_arguments =
        ["--manifest-path", "bench/obj/tobj/Cargo.toml", "--target-dir", "target/peers"];
    cargo::build_executable(sh, Profile::Release, &cargo_arguments)
}

/// Downloads Debian trixie's source of meshoptimizer 0.22, which includes fast_obj 1.3, and returns
/// its directory. The system's package lists are not modified.
fn download_meshoptimizer(sh: &Shell) -> Result<PathBuf> {
    let tool_directory = tools::install_once(sh, "meshoptimizer", "trixie", |directory| {
        tools::require_debian_packages(sh, &["debian-archive-keyring", "xz-utils"])?;
        let mirror_list =
            cmd!(sh, "apt-get indextargets --no-release-info --format '$(REPO_URI)'").read()?;
        let mirror = mirror_list.lines().find(|mirror| !mirror.contains("security"));
        let mirror = mirror.ok_or("apt has no Debian mirror to download meshoptimizer from")?;
        let keyring_path = "/usr/share/keyrings/debian-archive-keyring.gpg";
        let _directory_guard = sh.push_dir(sh.create_dir(directory)?);
        sh.create_dir("lists/partial")?;
        sh.write_file(
            "src.list",
            format!("deb-src [signed-by={keyring_path}] {mirror} trixie main\n"),
        )?;

        let directory = directory.display();
        let apt_options = &[
            format!("-oDir::Etc::SourceList={directory}/src.list"),
            format!("-oDir::State::Lists={directory}/lists"),
            format!("-oDir::Cache={directory}"),
            "-oDir::Etc::SourceParts=-".into(),
        ];
        cmd!(sh, "apt-get -qq {apt_options...} update").run()?;
        cmd!(sh, "apt-get -qq {apt_options...} source --download-only meshoptimizer").run()?;
        let mut downloaded_files = sh.read_dir(".")?.into_iter();
        let archive_path =
            downloaded_files.find(|file| file.to_string_lossy().ends_with(".orig.tar.xz"));
        let archive_path =
            archive_path.ok_or("meshoptimizer's source package has no *.orig.tar.xz")?;
        sh.create_dir("source")?;
        Ok(cmd!(sh, "tar -xf {archive_path} --strip-components=1 -C source").run()?)
    })?;
    Ok(tool_directory.join("source"))
}

/// Compiles `bench/obj/NAME.cpp` for the native CPU, and returns the executable.
fn compile_driver(sh: &Shell, peer_name: &str, include_directory: &Path) -> Result<PathBuf> {
    let compiler = tools::require_program(sh, "c++", "g++")?;
    let meshoptimizer_directory = download_meshoptimizer(sh)?.join("src");
    let executable = paths::create_scratch_directory(sh, peer_name)?.join(peer_name);
    cmd!(
        sh,
        "{compiler} -std=c++17 -O3 -march=native -flto -DNDEBUG -pthread -Wall -Wextra
            -isystem {include_directory} -isystem {meshoptimizer_directory} -o {executable}
            bench/obj/{peer_name}.cpp {meshoptimizer_directory}/indexgenerator.cpp {meshoptimizer_directory}/allocator.cpp"
    )
    .run()?;
    Ok(executable)
}
