//! `cargo xtask fuzz`: runs the targets in `fuzz/` under cargo-fuzz.

use pico_args::Arguments;
use xshell::{Shell, cmd};

use crate::{Result, steps, tools};

const TARGET_NAMES: [&str; 7] =
    ["obj", "mtl", "gltf", "manifest", "messages", "archives", "compressed"];
const CARGO_FUZZ_VERSION: &str = "0.13.2";
/// A hang or excessive memory use counts as a failure too.
const LIMIT_FLAGS: [&str; 3] = ["-timeout=40", "-rss_limit_mb=2048", "-max_len=8192"];

/// Fuzzes the targets named in `arguments`, or all targets, and stops at the first failure.
pub fn run_targets(sh: &Shell, mut arguments: Arguments) -> Result {
    if arguments.contains(["-h", "--help"]) {
        println!(
            "cargo xtask fuzz [TARGET]... [--minutes N]\n\nTargets: {}",
            TARGET_NAMES.join(" ")
        );
        return Ok(());
    }
    let minutes_per_target: f64 = arguments.opt_value_from_str("--minutes")?.unwrap_or(20.0);
    // libFuzzer treats zero as no time limit.
    let seconds_per_target = (minutes_per_target * 60.0).max(1.0).round().to_string();
    let targets = TARGET_NAMES.map(|name| (name, ()));
    let targets = steps::select_by_name(&targets, &arguments.finish())?;

    let tool_directory = tools::install_once(sh, "cargo-fuzz", CARGO_FUZZ_VERSION, |directory| {
        let install_command =
            cmd!(sh, "cargo install cargo-fuzz --debug --locked --root {directory}");
        Ok(install_command.args(["--version", CARGO_FUZZ_VERSION]).run()?)
    })?;
    copy_lock_file(sh)?;
    for (name, ()) in targets {
        let corpus_directory = sh.create_dir(format!("fuzz/corpus/{name}"))?;
        // Sanitizers need nightly Rust, and find few errors in safe code.
        cmd!(sh, "{tool_directory}/bin/cargo-fuzz run --sanitizer none --codegen-units 4 {name}")
            .args([corpus_directory, format!("fuzz/seeds/{name}").into()])
            .args(["--", &format!("-dict=fuzz/dictionaries/{name}.dict")])
            .arg(format!("-max_total_time={seconds_per_target}"))
            .args(LIMIT_FLAGS)
            .run()?;
    }
    Ok(())
}

/// Runs clippy on the targets, without compiling libFuzzer itself.
pub fn lint_targets(sh: &Shell) -> Result {
    copy_lock_file(sh)?;
    let clippy_command =
        cmd!(sh, "cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target");
    Ok(clippy_command.args(["--no-default-features", "--", "-D", "warnings"]).run()?)
}

/// Makes the targets use the same decoder versions as the workspace.
fn copy_lock_file(sh: &Shell) -> Result {
    Ok(sh.copy_file("Cargo.lock", "fuzz/Cargo.lock")?)
}
