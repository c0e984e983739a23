//! The `web` suite: the npm package in Chromium, compared with three.js's `OBJLoader`.

use std::process::Command;

use xshell::Shell;

use super::Options;
use super::measure::sample_command;
use super::obj::{Input, prepare_inputs};
use super::table::{create_row, format_milliseconds, format_number, format_speedup, print_table};
use crate::{Result, paths, web};

pub fn run_suite(sh: &Shell, options: &Options) -> Result {
    options.table_filter.validate_names(&["compare", "large"])?;
    web::build_package(sh)?;
    let (chromium_path, script_path) =
        (web::find_chromium(sh)?, paths::get_repository_root().join("bench/web/load.mjs"));
    let run_driver = |mode: &str, input: &Input| {
        let mut node_command = Command::new("node");
        node_command
            .arg(&script_path)
            .args([mode, &options.run_count.to_string()])
            .arg(&input.path);
        sample_command(node_command.env("CHROMIUM", &chromium_path))
    };

    if options.table_filter.contains("compare") {
        let mut rows = Vec::new();
        for input in prepare_inputs(sh, options, "20")? {
            let (sample, mut cells) = (run_driver("compare", &input)?, Vec::new());
            for (report_key, peer_report_key) in [("bytes", "peerBytes"), ("url", "peerUrl")] {
                let seconds_pair =
                    [sample.get_number(report_key)?, sample.get_number(peer_report_key)?];
                cells.extend(seconds_pair.map(format_milliseconds));
                cells.push(format_speedup(seconds_pair[0], seconds_pair[1]));
            }
            cells.push(format_milliseconds(sample.get_number("firstLoad")?));
            rows.push(create_row(&input.name, cells));
        }
        let column_titles =
            ["Bytes", "Peer", "Ratio", "URL", "Peer", "Ratio", "A page's first load"];
        print_table(
            "In Chromium, compared with three.js's OBJLoader, in ms",
            &column_titles,
            &rows,
        );
    }
    if options.table_filter.contains("large") {
        let mut rows = Vec::new();
        for input in prepare_inputs(sh, options, &options.input_megabytes.to_string())? {
            let sample = run_driver("trace", &input)?;
            let metric_values = [
                input.megabytes,
                sample.get_number("triangles")? / 1e6,
                sample.get_number("loadSeconds")?,
                sample.get_number("longestTaskSeconds")? * 1e3,
                sample.get_number("retainedBytes")? / 1e6,
            ];
            rows.push(create_row(&input.name, metric_values.map(format_number)));
        }
        let column_titles =
            ["MB", "M triangles", "Load, s", "Longest task, ms", "Wasm retained, MB"];
        print_table("From a URL onto the stage, in a new page", &column_titles, &rows);
    }
    Ok(())
}
