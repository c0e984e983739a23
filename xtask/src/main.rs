//! `cargo xtask`: the project's development tasks. Each task runs in the repository root.

mod acceptance;
mod bench;
mod c_compiler;
mod cargo;
mod ci;
mod compatibility;
mod dist;
mod dotnet;
mod ffi;
mod fuzz;
mod glb;
mod glibc;
mod install;
mod layers;
mod lint;
mod manual;
mod outfits;
mod parity;
mod paths;
mod steps;
mod test;
mod tools;
mod unity;
mod viewer;
mod web;

use std::process::ExitCode;

use pico_args::Arguments;
use xshell::Shell;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
cargo xtask TASK

  demo [FILE]...     Build the viewer and open it, with the samples or with your files
  test [STEP]...     Run the tests
  ci [STEP]...       Run all required checks: linters, builds, tests, acceptance suites
  bench [SUITE]...   Benchmark Meshwright against its peers; `bench --help` lists the options
  fuzz [TARGET]...   Fuzz the parsers and decoders, for 20 minutes each or `--minutes N`
  dist [STEP]...     Write the release packages to dist/
  install-check      Install and use the crates outside the repository, before a release
  web                Build the npm package, in web/dist
  bindings           Generate the C header, the C# declarations, and Unity's .meta files
  validate PATH...   Check GLB files, or directories of them, with the Khronos validator

Missing tools are installed into .tools/. `--help` after a task lists its steps.";

fn run_task() -> Result {
    let mut arguments = Arguments::from_env();
    let sh = Shell::new()?;
    sh.change_dir(paths::get_repository_root());
    let task = arguments.subcommand()?;
    if task.is_some() && cfg!(target_os = "linux") {
        // meshoptimizer and libFuzzer are C++, and a minimal Rust installation has only `cc`.
        tools::require_program(&sh, "c++", "g++")?;
    }
    match task.as_deref() {
        Some("demo") => viewer::serve_demo(&sh, &arguments.finish()),
        Some("test") => steps::run_steps(&sh, test::STEPS, arguments),
        Some("ci") => steps::run_steps(&sh, &ci::list_steps(), arguments),
        Some("bench") => bench::run_suites(&sh, arguments),
        Some("fuzz") => fuzz::run_targets(&sh, arguments),
        Some("dist") => steps::run_steps(&sh, dist::STEPS, arguments),
        Some("install-check") => steps::run_steps(&sh, install::STEPS, arguments),
        Some("web") => web::build_package(&sh),
        Some("bindings") => ffi::write_bindings(&sh).and_then(|()| unity::write_metas()),
        Some("validate") => glb::validate_files(&sh, &arguments.finish()),
        Some(task) => Err(format!("unknown task `{task}`\n\n{USAGE}").into()),
        None => {
            println!("{USAGE}");
            Ok(())
        }
    }
}

#[expect(unsafe_code, reason = "only `main` can guarantee that the process has one thread")]
fn main() -> ExitCode {
    // SAFETY: no thread has been started.
    unsafe { cargo::remove_package_variables() };
    match run_task() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
