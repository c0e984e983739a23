//! The `pick` suite: BVH construction and ray casting, compared with three-mesh-bvh.

use std::process::Command;

use xshell::Shell;

use super::Options;
use super::measure::sample_command;
use super::table::{create_row, format_milliseconds, format_number, format_speedup, print_table};
use crate::{Result, cargo, paths, tools};

const SCENE_NAMES: [&str; 4] = ["mesh", "shuffled", "parts", "small"];

/// One program's best times on one scene, and a checksum of its hits.
#[derive(Clone, Copy)]
struct PickMeasurement {
    build_seconds: f64,
    seconds_per_ray: f64,
    hit_count: f64,
    distance_sum: f64,
}

pub fn run_suite(sh: &Shell, options: &Options) -> Result {
    let driver = cargo::build_release_executable(sh, "cast-rays")?;
    let peer_script = tools::install_node_project(sh, "bench/pick")?.join("three-mesh-bvh.mjs");
    let scene_dump_path = paths::create_scratch_directory(sh, "pick")?.join("scene.bin");
    let mut scenes: Vec<_> =
        options.input_paths.iter().map(|file| file.display().to_string()).collect();
    if scenes.is_empty() {
        let selected_scenes =
            SCENE_NAMES.into_iter().filter(|scene| options.kind_filter.contains(scene));
        scenes.extend(selected_scenes.map(String::from));
    }

    let mut rows = Vec::new();
    for scene in &scenes {
        let mut commands = [&driver, &driver, &"node".into()].map(Command::new);
        commands[0].arg(scene).arg(&scene_dump_path);
        commands[1].arg(scene).env("RAYON_NUM_THREADS", "1");
        commands[2].arg(&peer_script).arg(&scene_dump_path);
        let [parallel_result, serial_result, peer_result] =
            measure_commands(options.run_count, &mut commands)?;
        let actual_checksum = [parallel_result.hit_count, parallel_result.distance_sum];
        let peer_checksum = [peer_result.hit_count, peer_result.distance_sum];
        if (0..2).any(|index| {
            (actual_checksum[index] - peer_checksum[index]).abs() > peer_checksum[index] * 1e-3
        }) {
            let message = format!("hit count and distance sum are {actual_checksum:?}");
            return Err(format!("{scene}: {message}, but {peer_checksum:?} for the peer").into());
        }
        let cells = [
            format_milliseconds(parallel_result.build_seconds),
            format_milliseconds(serial_result.build_seconds),
            format_milliseconds(peer_result.build_seconds),
            format_speedup(parallel_result.build_seconds, peer_result.build_seconds),
            format_number(parallel_result.seconds_per_ray * 1e6),
            format_number(peer_result.seconds_per_ray * 1e6),
            format_speedup(parallel_result.seconds_per_ray, peer_result.seconds_per_ray),
        ];
        rows.push(create_row(scene, cells));
    }
    let column_titles = ["Build, ms", "On one core", "Peer", "Ratio", "Ray, µs", "Peer", "Ratio"];
    print_table("Picking, compared with three-mesh-bvh", &column_titles, &rows);
    Ok(())
}

/// Runs are interleaved, so that drift in the machine's speed affects all `commands` equally.
fn measure_commands<const N: usize>(
    run_count: usize,
    commands: &mut [Command; N],
) -> Result<[PickMeasurement; N]> {
    let mut measurements = [PickMeasurement {
        build_seconds: f64::MAX,
        seconds_per_ray: f64::MAX,
        hit_count: 0.0,
        distance_sum: 0.0,
    }; N];
    for _ in 0..run_count {
        for (command, measurement) in commands.iter_mut().zip(&mut measurements) {
            let sample = sample_command(command)?;
            *measurement = PickMeasurement {
                build_seconds: measurement.build_seconds.min(sample.get_number("build")?),
                seconds_per_ray: measurement.seconds_per_ray.min(sample.get_number("ray")?),
                hit_count: sample.get_number("hits")?,
                distance_sum: sample.get_number("distance")?,
            };
        }
    }
    Ok(measurements)
}
