//! The `csharp` suite: loading through the C# layer, compared with the Rust library and with a
//! fully managed C# loader.

use std::process::Command;

use xshell::Shell;

use super::Options;
use super::measure::{collect_best_samples, sample_command};
use super::obj::prepare_inputs;
use super::table::{create_row, format_milliseconds, format_speedup, print_table};
use crate::Result;
use crate::cargo::{self, Profile};
use crate::dotnet::{self, Runtime};

/// Each runtime's name in `--tables`, and its title.
const RUNTIMES: [(&str, &str, Runtime); 2] =
    [("dotnet", ".NET", Runtime::DotNet), ("mono", "Mono", Runtime::Mono)];

/// The Rust driver, then the modes of the C# driver.
const DRIVER_MODES: [&str; 5] = ["rust", "load", "copy", "pack", "managed"];

const COLUMN_TITLES: [&str; 9] = [
    "Rust",
    "C#",
    "Into arrays",
    "Packed",
    "Managed C#",
    "C# over Rust",
    "Against managed",
    "Into arrays, against managed",
    "Packed, against managed",
];

pub fn run_suite(sh: &Shell, options: &Options) -> Result {
    options.table_filter.validate_names(&RUNTIMES.map(|(name, ..)| name))?;
    let assembly_path = dotnet::build_executable(sh, "Bench", Profile::Release)?;
    let rust_driver = cargo::build_release_executable(sh, "load-obj")?;
    let inputs = prepare_inputs(sh, options, &options.input_megabytes.to_string())?;

    let runtimes = RUNTIMES.into_iter().filter(|(name, ..)| options.table_filter.contains(name));
    for (_, title, runtime) in runtimes {
        let mut rows = Vec::new();
        for input in &inputs {
            // Each driver measures itself, which excludes runtime startup. Short loads are
            // repeated, because one scheduling delay would be a large fraction of their time.
            let repeat_count = (100.0 / input.megabytes).clamp(5.0, 200.0) as u32;
            let samples = collect_best_samples(options.run_count, &DRIVER_MODES, |&mode| {
                let mut command = Command::new(&rust_driver);
                if mode != "rust" {
                    command = dotnet::create_run_command(sh, runtime, &assembly_path)?;
                    command.arg(mode);
                }
                let repeat_count =
                    if mode == "managed" { repeat_count.div_ceil(10) } else { repeat_count };
                sample_command(command.arg(&input.path).arg(repeat_count.to_string()))?
                    .with_reported_time()
            })?;
            let triangle_counts: Vec<_> =
                samples.iter().map(|sample| &sample.report["triangles"]).collect();
            if triangle_counts.iter().any(|count| *count != triangle_counts[0]) {
                return Err(format!(
                    "triangle counts of {} differ: {triangle_counts:?}",
                    input.name
                )
                .into());
            }
            let mode_times @ [rust_time, load_time, copy_time, pack_time, managed_time] =
                [0, 1, 2, 3, 4].map(|index| samples[index].seconds);
            let ratio_cells = [
                format!("{:+.0}%", 100.0 * (load_time / rust_time - 1.0)),
                format_speedup(load_time, managed_time),
                format_speedup(copy_time, managed_time),
                format_speedup(pack_time, managed_time),
            ];
            rows.push(create_row(
                &input.name,
                mode_times.map(format_milliseconds).into_iter().chain(ratio_cells),
            ));
        }
        print_table(&format!("On {title}, in ms:"), &COLUMN_TITLES, &rows);
    }
    Ok(())
}
