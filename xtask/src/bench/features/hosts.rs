//! Runs the suite's inputs through the npm package and the C# layer. Their drivers list and time
//! their own jobs.

use std::path::PathBuf;
use std::process::Command;

use xshell::Shell;

use super::{INPUT_SCALES, format_growth};
use crate::bench::Options;
use crate::bench::measure::sample_command;
use crate::bench::table::{create_row, print_table};
use crate::cargo::Profile;
use crate::dotnet::{self, Runtime};
use crate::{Result, paths, web};

pub fn measure_node(sh: &Shell, options: &Options, input_directories: &[PathBuf; 2]) -> Result {
    web::build_package(sh)?;
    measure_host("The npm package, in Node", options, input_directories, || {
        let mut command = Command::new("node");
        command.arg(paths::get_repository_root().join("bench/web/features.mjs"));
        Ok(command)
    })
}

pub fn measure_dotnet(sh: &Shell, options: &Options, input_directories: &[PathBuf; 2]) -> Result {
    let assembly_path = dotnet::build_executable(sh, "Bench", Profile::Release)?;
    measure_host("The C# layer, on .NET", options, input_directories, || {
        let mut command = dotnet::create_run_command(sh, Runtime::DotNet, &assembly_path)?;
        command.arg("features");
        Ok(command)
    })
}

fn measure_host(
    title: &str,
    options: &Options,
    input_directories: &[PathBuf; 2],
    create_driver_command: impl Fn() -> Result<Command>,
) -> Result {
    // Returns each job's label and seconds.
    let run_jobs = |size_index: usize| -> Result<Vec<(String, f64)>> {
        let mut command = create_driver_command()?;
        command.arg(&input_directories[size_index]).arg(INPUT_SCALES[size_index].to_string());
        Ok(serde_json::from_value(
            sample_command(command.arg(options.kind_filter.as_str()))?.report,
        )?)
    };
    let rows = run_jobs(0)?.into_iter().zip(run_jobs(1)?).map(
        |((label, small_seconds), (_, large_seconds))| {
            create_row(&label, format_growth([small_seconds * 1e3, large_seconds * 1e3]))
        },
    );
    print_table(title, &["1/10 size, ms", "Full size, ms", "Growth"], &Vec::from_iter(rows));
    Ok(())
}
