//! The `bake` suite: mesh merging and outfit batches, compared with three.js and glTF-Transform.

use std::path::Path;
use std::process::Command;

use xshell::Shell;

use super::Options;
use super::measure::sample_command;
use super::table::{create_row, format_number, format_speedup, print_table};
use crate::cargo::{self, Profile};
use crate::{Result, acceptance, paths, tools};

const KAYKIT_DIRECTORY: &str = "kaykit-adventurers-2/gltf";
const OUTFIT_COUNT: u32 = 1000;

pub fn run_suite(sh: &Shell, options: &Options) -> Result {
    let character_directory = acceptance::resolve_path("avatar/characters")?;
    let script_directory = tools::install_node_project(sh, "bench/avatar")?;
    measure_merge(sh, options, &character_directory, &script_directory)?;
    measure_batch(sh, options, &character_directory.join(KAYKIT_DIRECTORY), &script_directory)
}

fn measure_merge(
    sh: &Shell,
    options: &Options,
    character_directory: &Path,
    script_directory: &Path,
) -> Result {
    let cargo_arguments = ["--package", "meshwright-bench", "--bin", "merge-avatar"];
    let driver = cargo::build_executable(sh, Profile::Release, &cargo_arguments)?;
    let mut rows = Vec::new();
    for file in ["quaternius-women/Casual.gltf", &format!("{KAYKIT_DIRECTORY}/Knight.glb")] {
        let mut commands = [&driver, &"node".into()].map(Command::new);
        commands[0].arg(character_directory.join(file));
        commands[1].arg(script_directory.join("merge.mjs")).arg(character_directory.join(file));
        let (mut best_times, mut vertex_counts) = ([f64::MAX; 2], [0.0; 2]);
        for command_index in (0..2).cycle().take(2 * options.run_count) {
            let sample = sample_command(&mut commands[command_index])?;
            best_times[command_index] =
                best_times[command_index].min(sample.get_number("seconds")?);
            vertex_counts[command_index] = sample.get_number("vertices")?;
        }
        let [vertex_count, peer_vertex_count] = vertex_counts;
        if vertex_count != peer_vertex_count {
            let message = format!("{vertex_count} vertices, but {peer_vertex_count} in three.js");
            return Err(format!("{file}: the merged mesh has {message}").into());
        }
        let cells = best_times.map(|seconds| format_number(seconds * 1e6));
        let speedup = format_speedup(best_times[0], best_times[1]);
        let label = format!("{file}, {vertex_count} vertices");
        rows.push(create_row(&label, cells.into_iter().chain([speedup])));
    }
    print_table("Merging geometry, µs", &["Meshwright", "three.js", "Ratio"], &rows);
    Ok(())
}

fn measure_batch(
    sh: &Shell,
    options: &Options,
    pack_directory: &Path,
    script_directory: &Path,
) -> Result {
    let cli = cargo::build_cli(sh, Profile::Release)?;
    let character_paths = ["Knight", "Mage", "Ranger", "Rogue"]
        .map(|name| pack_directory.join(format!("{name}.glb")));
    // Seconds per outfit: on all cores and on one core, and for the peer.
    let (mut best_times, mut peer_seconds) = ([f64::MAX; 2], f64::MAX);
    for _ in 0..options.run_count {
        let scratch_directory = paths::create_scratch_directory(sh, "bake")?;
        let outfit_list_path = scratch_directory.join("outfits.json");
        let output_directory = scratch_directory.join("meshwright");
        for (best_time, thread_flags) in best_times.iter_mut().zip([&[][..], &["--threads=1"]]) {
            sh.remove_path(&output_directory)?;
            let mut dress_command = Command::new(&cli);
            dress_command.args(["dress", "--merge", &format!("--random={OUTFIT_COUNT}")]);
            dress_command.args(thread_flags).args(&character_paths);
            dress_command
                .arg("--save-outfit")
                .arg(&outfit_list_path)
                .arg("-o")
                .arg(&output_directory);
            *best_time = best_time
                .min(sample_command(&mut dress_command)?.seconds / f64::from(OUTFIT_COUNT));
        }
        let mut peer_command = Command::new("node");
        peer_command.arg(script_directory.join("batch.mjs"));
        peer_command.args([
            pack_directory,
            &outfit_list_path,
            &output_directory,
            &scratch_directory,
        ]);
        peer_seconds = peer_seconds.min(sample_command(&mut peer_command)?.get_number("seconds")?);
        sh.remove_path(scratch_directory)?;
    }
    let rows = ["All cores", "One core"].into_iter().zip(best_times).map(|(label, seconds)| {
        let rate_cells = [seconds, peer_seconds].map(|duration| format_number(1.0 / duration));
        create_row(label, rate_cells.into_iter().chain([format_speedup(seconds, peer_seconds)]))
    });
    let column_titles = ["Meshwright", "glTF-Transform", "Ratio"];
    print_table("KayKit outfits per second", &column_titles, &rows.collect::<Vec<_>>());
    Ok(())
}
