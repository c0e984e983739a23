//! `meshwright info`.

mod report;
mod text;

use std::fmt;
use std::path::PathBuf;

use report::ModelReport;

use crate::args::ReadArgs;
use crate::{Result, batch, console};

const EXAMPLES: &str = "\
Examples:
  meshwright info tunnel.obj
  meshwright info scans/*.obj --json | jq .triangles";

/// Load models, and report their contents
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Info {
    /// The models to read
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Print one line of JSON for each file
    #[arg(long)]
    json: bool,

    /// List every part, material and clip, without truncation
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    read: ReadArgs,
}

impl Info {
    const DEFAULT_ROW_LIMIT: usize = 12;

    pub fn run(self) -> Result {
        // One at a time, so that reports come in the order of the files.
        let get_concurrency = || 1;
        batch::run_jobs("files", &self.files, get_concurrency, |path| {
            let model = self.read.load_model(path)?;
            let report = ModelReport::new(self.read.format_path(path), &model);
            if self.json {
                console::print_json(&report)?;
            } else {
                let row_limit = if self.all { usize::MAX } else { Self::DEFAULT_ROW_LIMIT };
                console::print_text(fmt::from_fn(|formatter| {
                    report.write_text(formatter, row_limit)
                }))?;
            }
            batch::drop_or_leak(model, self.files.len());
            Ok(())
        })
    }
}
