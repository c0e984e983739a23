//! `cargo xtask dist`: builds the release packages.

use xshell::{Shell, cmd};

use crate::cargo::{self, Profile};
use crate::steps::Step;
use crate::{Result, glibc, install, paths, unity, viewer, web};

pub const STEPS: &[Step] = &[
    ("cli", pack_cli),
    ("crates", install::pack_crates),
    ("npm", web::pack_package),
    ("viewer", viewer::pack_site),
    ("c", glibc::pack_c_library),
    ("unity", unity::pack_unity_package),
];

/// Writes `dist/meshwright-cli-VERSION-HOST.tar.gz`: the executable for this machine, with its
/// licences, manual and shell completions.
fn pack_cli(sh: &Shell) -> Result {
    let cli = glibc::with_oldest_glibc(sh, || cargo::build_cli(sh, Profile::Release))?;
    glibc::check_binary(sh, &cli)?;
    let host_triple = cmd!(sh, "rustc --print host-tuple").read()?;
    let package_name = format!("meshwright-cli-{}-{host_triple}", env!("CARGO_PKG_VERSION"));
    let staging_directory = paths::create_scratch_directory(sh, "dist-cli")?;
    let package_directory = sh.create_dir(staging_directory.join(&package_name))?;

    sh.copy_file(&cli, &package_directory)?;
    for source_path in ["LICENSE-APACHE", "LICENSE-MIT", "CHANGELOG.md", "docs/cli.md"] {
        sh.copy_file(source_path, &package_directory)?;
    }
    let completion_files =
        [("bash", "meshwright.bash"), ("fish", "meshwright.fish"), ("zsh", "_meshwright")];
    for (shell_name, file_name) in completion_files {
        let completion_script = cmd!(sh, "{cli} completions {shell_name}").read()?;
        sh.write_file(package_directory.join("completions").join(file_name), completion_script)?;
    }
    sh.create_dir("dist")?;
    Ok(cmd!(sh, "tar -czf dist/{package_name}.tar.gz -C {staging_directory} {package_name}")
        .run()?)
}
