//! `cargo xtask ci`: every check that a change must pass.

use xshell::{Shell, cmd};

use crate::steps::Step;
use crate::{
    Result, acceptance, compatibility, dotnet, lint, parity, paths, test, tools, unity, web,
};

const BUILD_STEPS: &[Step] =
    &[("minimal", check_minimal_build), ("docs", build_rustdoc), ("wasm", build_core_for_wasm)];

/// These need large toolchains, so they are not part of `cargo xtask test`.
const HOST_TEST_STEPS: &[Step] = &[
    ("mono", dotnet::test_on_mono),
    ("webgl", unity::test_webgl),
    ("parity", parity::test_parity),
    ("firefox", compatibility::test_firefox),
    ("oldest-three", compatibility::test_oldest_three),
];

pub fn list_steps() -> Vec<Step> {
    let acceptance_steps = if paths::find_acceptance_directory().is_some() {
        acceptance::STEPS
    } else {
        eprintln!("Skipping the acceptance suites: they are not in ../shared.");
        &[]
    };
    [lint::STEPS, BUILD_STEPS, test::STEPS, HOST_TEST_STEPS, acceptance_steps].concat()
}

/// Checks that the library has no warnings with all features disabled.
fn check_minimal_build(sh: &Shell) -> Result {
    Ok(cmd!(sh, "cargo clippy --locked -p meshwright --no-default-features -- -D warnings")
        .run()?)
}

fn build_rustdoc(sh: &Shell) -> Result {
    let command = cmd!(sh, "cargo doc --locked --workspace --lib --no-deps");
    Ok(command.env("RUSTDOCFLAGS", "-D warnings").run()?)
}

/// Builds the library for the browser, with the features that need no threads, except FBX.
fn build_core_for_wasm(sh: &Shell) -> Result {
    const FEATURES: &str = "archives,bake,draco,images,meshopt,pick,render,tangents";
    let build_command = web::with_c_flags(sh, tools::create_wasm_cargo_command(sh, "build")?)?;
    Ok(build_command
        .args(["-p", "meshwright", "--no-default-features", "--features", FEATURES])
        .run()?)
}
