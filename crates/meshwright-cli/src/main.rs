//! The `meshwright` program. It parses arguments, calls the library and prints results.

mod args;
mod batch;
mod commands;
mod console;
mod file_stems;
mod output;
mod png_output;
mod redaction;
mod signals;
mod source;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::Parser;

/// The result of a command. [`console::print_error`] prints its error.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const EXAMPLES: &str = "\
Examples:
  meshwright info tunnel.obj
  meshwright convert tunnel.obj -o tunnel.glb
  meshwright help convert";

/// Loads 3D models exactly and fast, and dresses characters.
#[derive(Parser)]
#[command(name = "meshwright", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,

    /// Use at most this many cores [default: all]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    threads: Option<NonZeroUsize>,

    /// Print no progress, warnings or list of written files
    #[arg(short, long, global = true, help_heading = "General")]
    quiet: bool,
}

impl Cli {
    fn run(self) -> Result {
        console::set_quiet(self.quiet);
        if let Some(thread_count) = self.threads {
            let core_count = std::thread::available_parallelism().unwrap_or(thread_count);
            rayon::ThreadPoolBuilder::new()
                .num_threads(thread_count.min(core_count).get())
                .build_global()?;
        }
        self.command.run()
    }
}

fn main() -> ExitCode {
    match redaction::parse_arguments::<Cli>().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console::print_error(&*error);
            ExitCode::FAILURE
        }
    }
}
