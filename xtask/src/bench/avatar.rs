//! The `avatar` suite: outfit swaps, posing, skinning and dressing, compared with three.js and
//! glTF-Transform.

use std::process::Command;

use xshell::Shell;

use super::Options;
use super::measure::sample_command;
use super::table::{create_row, format_number, format_speedup, print_table};
use crate::cargo::{self, Profile};
use crate::{Result, acceptance, paths, tools};

struct Pack {
    directory: &'static str,
    character_files: [&'static str; 2],
    clip_name: &'static str,
    /// The file that has `clip_name`, if the characters do not.
    clip_file: Option<&'static str>,
}

const PACKS: [Pack; 2] = [
    Pack {
        directory: "quaternius-women",
        character_files: ["Casual.gltf", "Punk.gltf"],
        clip_name: "Walk",
        clip_file: None,
    },
    Pack {
        directory: "kaykit-adventurers-2/gltf",
        character_files: ["Knight.glb", "Mage.glb"],
        clip_name: "Walking_A",
        clip_file: Some("Rig_Medium_MovementBasic.glb"),
    },
];

/// Each metric's label, its unit in seconds, and its key in the reports.
const METRICS: [(&str, f64, &str); 6] = [
    ("Swap an outfit by names, µs", 1e-6, "rebind"),
    ("Swap an outfit with no names to look up, ns", 1e-9, "swap"),
    ("Sample, pose and fill palettes, µs", 1e-6, "pose"),
    ("Skin one vertex, ns", 1e-9, "skin"),
    ("Dress from files to GLB, inside the process, ms", 1e-3, "dress"),
    ("The same as a whole process, ms", 1e-3, "process"),
];

pub fn run_suite(sh: &Shell, options: &Options) -> Result {
    PACKS.iter().try_for_each(|pack| measure_pack(sh, options, pack))
}

fn measure_pack(sh: &Shell, options: &Options, pack: &Pack) -> Result {
    let pack_directory = acceptance::resolve_path("avatar/characters")?.join(pack.directory);
    let play_driver = cargo::build_release_executable(sh, "play-avatar")?;
    let dress_driver = cargo::build_release_executable(sh, "dress-avatar")?;
    let cli = cargo::build_cli(sh, Profile::Release)?;
    let script_directory = tools::install_node_project(sh, "bench/avatar")?;
    let scratch_directory = paths::create_scratch_directory(sh, "avatar")?;

    let character_paths = pack.character_files.map(|name| pack_directory.join(name));
    let output_path = scratch_directory.join("out.glb");
    let mut animated_paths = character_paths.clone();
    if let Some(clip_file) = pack.clip_file {
        animated_paths[0] = scratch_directory.join(pack.character_files[0]);
        let mut add_clips_command = Command::new(&cli);
        add_clips_command
            .arg("dress")
            .arg(&character_paths[0])
            .arg("--clips")
            .arg(pack_directory.join(clip_file));
        sample_command(add_clips_command.arg("-o").arg(&animated_paths[0]))?;
    }
    let variant_name = character_paths[1].file_stem().unwrap_or_default();
    let head_choice = format!("Head={}", variant_name.display());
    let [
        mut play_command,
        mut peer_play_command,
        mut cli_dress_command,
        mut peer_dress_command,
        mut library_dress_command,
    ] = [&play_driver, &"node".into(), &cli, &"node".into(), &dress_driver].map(Command::new);
    play_command.arg(pack.clip_name).args(&animated_paths);
    peer_play_command
        .arg(script_directory.join("three.mjs"))
        .arg(pack.clip_name)
        .args(&animated_paths);
    cli_dress_command
        .arg("dress")
        .args(&character_paths)
        .args(["--wear", &head_choice, "-o"])
        .arg(&output_path);
    peer_dress_command
        .arg(script_directory.join("gltf-transform.mjs"))
        .args(&character_paths)
        .arg(&output_path);
    library_dress_command.args(&character_paths).arg(variant_name).arg(&output_path);
    let sample_dress = |command: &mut Command| {
        sh.remove_path(&output_path)?;
        sample_command(command)
    };

    let mut best_seconds = [[f64::MAX; 2]; METRICS.len()];
    for _ in 0..options.run_count {
        let (mut sample, mut peer_sample) =
            (sample_command(&mut play_command)?, sample_command(&mut peer_play_command)?);
        sample.report["process"] = sample_dress(&mut cli_dress_command)?.seconds.into();
        let peer_dress_sample = sample_dress(&mut peer_dress_command)?;
        peer_sample.report["process"] = peer_dress_sample.seconds.into();
        peer_sample.report["dress"] = peer_dress_sample.get_number("seconds")?.into();
        sample.report["dress"] =
            sample_dress(&mut library_dress_command)?.get_number("seconds")?.into();

        let (mean_height, peer_mean_height) =
            (sample.get_number("height")?, peer_sample.get_number("height")?);
        if (mean_height - peer_mean_height).abs() > 1e-4 {
            let message =
                format!("mean vertex height is {mean_height}, but {peer_mean_height} in three.js");
            return Err(format!("{}: {message}", pack.directory).into());
        }
        for ([seconds, peer_seconds], (_, _, report_key)) in best_seconds.iter_mut().zip(METRICS) {
            *seconds = seconds.min(sample.get_number(report_key)?);
            *peer_seconds = peer_seconds.min(peer_sample.get_number(report_key)?);
        }
    }
    let rows = best_seconds.iter().zip(METRICS).map(|(seconds_pair, (label, unit_seconds, _))| {
        let cells = seconds_pair.map(|seconds| format_number(seconds / unit_seconds));
        create_row(
            label,
            cells.into_iter().chain([format_speedup(seconds_pair[0], seconds_pair[1])]),
        )
    });
    print_table(pack.directory, &["Meshwright", "Peer", "Ratio"], &rows.collect::<Vec<_>>());
    Ok(())
}
