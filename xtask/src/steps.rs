//! Selects and runs named steps.

use std::ffi::OsString;
use std::time::Instant;

use pico_args::Arguments;
use xshell::Shell;

use crate::Result;

/// A step's command-line name and its function.
pub type Step = (&'static str, fn(&Shell) -> Result);

/// Runs the steps named in `arguments`, or all steps. A failure does not stop the later steps.
pub fn run_steps(sh: &Shell, steps: &[Step], mut arguments: Arguments) -> Result {
    if arguments.contains(["-h", "--help"]) {
        println!("Steps: {}", join_names(steps));
        return Ok(());
    }
    let mut failed_names = Vec::new();
    for (name, run_step) in select_by_name(steps, &arguments.finish())? {
        eprintln!("\n== {name}");
        let start_time = Instant::now();
        match run_step(sh) {
            Ok(()) => eprintln!("== {name} passed in {:.1?}", start_time.elapsed()),
            Err(error) => {
                eprintln!("== {name} FAILED: {error}");
                failed_names.push(*name);
            }
        }
    }
    if failed_names.is_empty() {
        Ok(())
    } else {
        Err(format!("steps failed: {}", failed_names.join(" ")).into())
    }
}

/// Returns the `entries` that have one of `requested_names`, in the order of `entries`. An empty
/// `requested_names` selects all of them.
pub fn select_by_name<'a, T>(
    entries: &'a [(&'static str, T)],
    requested_names: &[OsString],
) -> Result<Vec<&'a (&'static str, T)>> {
    let is_unknown =
        |requested_name: &&OsString| entries.iter().all(|(name, _)| requested_name != name);
    if let Some(unknown_name) = requested_names.iter().find(is_unknown) {
        let (name, valid_names) = (unknown_name.display(), join_names(entries));
        return Err(format!("unknown name `{name}`: expected one of {valid_names}").into());
    }
    let is_requested = |name: &str| {
        requested_names.is_empty()
            || requested_names.iter().any(|requested_name| requested_name == name)
    };
    Ok(entries.iter().filter(|(name, _)| is_requested(name)).collect())
}

pub fn join_names<T>(entries: &[(&str, T)]) -> String {
    entries.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}
