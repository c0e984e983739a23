//! `cargo xtask install-check`: checks that the crates work without a checkout.
//!
//! It compiles the library four times, so it is run before a release and is not part of `ci`.

use std::path::Path;

use xshell::{Cmd, Shell, TempDir, cmd};

use crate::steps::Step;
use crate::{Result, manual, paths};

pub const STEPS: &[Step] = &[
    ("git", check_install_from_git),
    ("package", check_install_from_package),
    ("library", check_library_package),
];

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PUBLISHED_CRATES: [&str; 2] = ["meshwright", "meshwright-cli"];

/// Writes `dist/*.crate`, the files that `cargo publish` would upload.
pub fn pack_crates(sh: &Shell) -> Result {
    let package_flags = PUBLISHED_CRATES.iter().flat_map(|name| ["-p", name]);
    let package_command = cmd!(sh, "cargo package --quiet --locked --no-verify --allow-dirty");
    package_command.args(package_flags).args(["--target-dir", "target"]).run()?;
    for name in PUBLISHED_CRATES {
        sh.copy_file(format!("target/package/{name}-{VERSION}.crate"), sh.create_dir("dist")?)?;
    }
    Ok(())
}

/// Installs the CLI from the `HEAD` commit.
fn check_install_from_git(sh: &Shell) -> Result {
    let directory = create_directory_with_samples(sh)?;
    let commit_hash = cmd!(sh, "git rev-parse HEAD").read()?;
    let repository_url = format!("file://{}", paths::get_repository_root().display());
    let _directory_guard = sh.push_dir(directory.path());
    let source_flags =
        ["--locked", "--git", &repository_url, "--rev", &commit_hash, "meshwright-cli"];
    create_cargo_command(sh, "install")
        .args(["--debug", "--root", "."])
        .args(source_flags)
        .run()?;
    smoke_test_cli(sh, &directory.path().join("bin/meshwright"))
}

fn check_install_from_package(sh: &Shell) -> Result {
    let directory = create_directory_with_crates(sh)?;
    let _directory_guard = sh.push_dir(directory.path());
    // The registry does not have this version of the library yet, so its package is patched in.
    let library_directory = directory.path().join(format!("meshwright-{VERSION}"));
    let patch_setting =
        format!("patch.crates-io.meshwright.path='{}'", library_directory.display());
    let source_flags = ["--config", &patch_setting, "--path", &format!("meshwright-cli-{VERSION}")];
    create_cargo_command(sh, "install")
        .args(["--debug", "--root", "."])
        .args(source_flags)
        .run()?;
    smoke_test_cli(sh, &directory.path().join("bin/meshwright"))
}

/// In a new crate, runs the guides' code with the default features, and type-checks an OBJ
/// conversion with no features.
fn check_library_package(sh: &Shell) -> Result {
    let page_paths = ["README.md", "docs/picking.md", "docs/baking.md"];
    let guide_program = manual::generate_snippet_program(sh, &page_paths)?;
    let directory = create_directory_with_crates(sh)?;
    let _directory_guard = sh.push_dir(directory.path());
    let write_crate = |has_default_features: bool, main_source: &str| {
        let manifest = format!(
            "[package]\nname = 'consumer'\nedition = '2024'\n\n[dependencies]\n\
             meshwright = {{ path = 'meshwright-{VERSION}', default-features = {has_default_features} }}\n"
        );
        sh.write_file("Cargo.toml", manifest)?;
        sh.write_file("src/main.rs", main_source)
    };
    write_crate(true, &guide_program)?;
    create_cargo_command(sh, "run").run()?;
    expect_files(sh, &["tunnel.glb", "hero.glb", "thumbnail.png"])?;

    write_crate(
        false,
        r#"fn main() { meshwright::load("a.obj").unwrap().save("a.glb").unwrap(); }"#,
    )?;
    Ok(create_cargo_command(sh, "check").run()?)
}

/// Returns `cargo SUBCOMMAND`, set to reuse the dependencies that the tests have built and to leave
/// the published crates unoptimized.
fn create_cargo_command<'a>(sh: &'a Shell, subcommand: &str) -> Cmd<'a> {
    let package_overrides = PUBLISHED_CRATES.map(|name| format!("package.{name}.opt-level=0"));
    let profile_settings = ["opt-level=1", "debug=false"]
        .into_iter()
        .chain(package_overrides.iter().map(String::as_str));
    let config_flags = profile_settings.map(|setting| format!("--config=profile.dev.{setting}"));
    let target_directory = paths::get_repository_root().join("target");
    cmd!(sh, "cargo {subcommand} --quiet --target-dir {target_directory} {config_flags...}")
}

/// Creates a temporary directory outside the repository, with a copy of the samples.
fn create_directory_with_samples(sh: &Shell) -> Result<TempDir> {
    let directory = sh.create_temp_dir()?;
    for sample_path in paths::list_source_files(sh, &["samples/tunnel", "samples/character"])? {
        sh.write_file(directory.path().join(&sample_path), sh.read_binary_file(&sample_path)?)?;
    }
    Ok(directory)
}

/// Like [`create_directory_with_samples`], with the crate packages extracted too.
fn create_directory_with_crates(sh: &Shell) -> Result<TempDir> {
    pack_crates(sh)?;
    let directory = create_directory_with_samples(sh)?;
    for name in PUBLISHED_CRATES {
        // `-m` resets the packages' fixed, old timestamps, with which cargo would reuse a stale build.
        cmd!(sh, "tar -xmzf dist/{name}-{VERSION}.crate -C").arg(directory.path()).run()?;
        let _directory_guard = sh.push_dir(directory.path().join(format!("{name}-{VERSION}")));
        expect_files(sh, &["README.md", "LICENSE-APACHE", "LICENSE-MIT"])?;
    }
    Ok(directory)
}

/// Checks that the installed `cli` converts, dresses and renders, and that Bash completion works.
fn smoke_test_cli(sh: &Shell, cli: &Path) -> Result {
    let character_paths =
        ["skeleton", "wardrobe"].map(|name| format!("samples/character/{name}.glb"));
    cmd!(sh, "{cli} convert samples/tunnel/tunnel.obj -o tunnel.glb").run()?;
    cmd!(sh, "{cli} dress {character_paths...} --wear coat=003 --merge -o hero.glb").run()?;
    cmd!(sh, "{cli} render hero.glb --clip walk --size 96x96 -o hero.png").run()?;
    expect_files(sh, &["tunnel.glb", "hero.glb", "hero.png"])?;

    let completion_script = r#"eval "$("$0" completions bash)"
        COMP_WORDS=(meshwright convert --rec) COMP_CWORD=2
        _meshwright meshwright --rec convert
        echo "${COMPREPLY[@]}""#;
    match &*cmd!(sh, "bash -c {completion_script} {cli}").read()? {
        "--recenter" => Ok(()),
        completion => {
            Err(format!("Bash completes `--rec` to `{completion}`: expected `--recenter`").into())
        }
    }
}

/// Fails unless each of `file_names` is a file of over 100 bytes in the shell's working directory.
fn expect_files(sh: &Shell, file_names: &[&str]) -> Result {
    let is_present = |name: &str| sh.read_binary_file(name).is_ok_and(|bytes| bytes.len() > 100);
    match file_names.iter().find(|name| !is_present(name)) {
        Some(name) => Err(format!(
            "{name} is missing from {}, or is at most 100 bytes long",
            sh.current_dir().display()
        )
        .into()),
        None => Ok(()),
    }
}
