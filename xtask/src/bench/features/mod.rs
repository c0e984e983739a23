//! The `features` suite: measures each feature at two input sizes, a factor of ten apart, to show
//! absolute cost and superlinear growth.

mod hosts;
mod inputs;
mod shapes;

use std::path::{Path, PathBuf};
use std::process::Command;

use xshell::Shell;

use super::Options;
use super::measure::{Sample, sample_command};
use super::table::{create_row, format_number, print_table};
use crate::{Result, cargo, paths};

const INPUT_SCALES: [usize; 2] = [1, 10];

/// A job is not repeated once its runs at one size, excluding the first, exceed this total time.
const REPEAT_BUDGET_SECONDS: f64 = 0.6;

/// Each job's label, which describes the larger size, and its command template. In a template,
/// `A|B` is A at the smaller size and B at the larger, `DIR/*` is the OBJ files in DIR, `@` is the
/// sample character's files, and `OUT` is an empty directory.
#[rustfmt::skip]
const JOBS: &[(&str, &str)] = &[
    ("OBJ, 2 M triangles with UVs and normals", "info uv-normals.obj"),
    ("The same in UTF-16", "info utf16.obj"),
    ("The same in gzip", "info uv-normals.obj.gz"),
    ("The same in zip", "info uv-normals.zip"),
    ("OBJ, flat normals for 2 M triangles", "info positions.obj --normals flat"),
    ("OBJ, smooth normals", "info positions.obj --normals smooth"),
    ("OBJ, 2 M points", "info cloud.obj"),
    ("OBJ, a concave face of 1 M corners", "info ngon.obj"),
    ("OBJ, 100,000 groups", "info groups.obj"),
    ("OBJ, 100,000 materials", "info materials.obj"),
    ("GLB, 2 M triangles", "info uv-normals.glb"),
    ("GLB, flat normals", "info positions.glb --normals flat"),
    ("GLB, smooth normals", "info positions.glb --normals smooth"),
    ("GLB, tangents", "info uv-normals.glb --tangents"),
    ("GLB, meshopt", "info meshopt.glb"),
    ("glTF, 2 M triangles in a data URI", "info embedded.gltf"),
    ("glTF, 100,000 meshes", "info nodes.gltf"),
    ("Text FBX, 2 M triangles", "info mesh.fbx"),
    ("Text FBX, 10,000 meshes", "info nodes.fbx"),
    ("Convert 2 M triangles from GLB to OBJ", "convert uv-normals.glb -o OUT/a.obj"),
    ("Convert 100,000 materials to GLB", "convert materials.obj -o OUT/a.glb"),
    ("Convert 100,000 materials to OBJ", "convert materials.obj -o OUT/a.obj"),
    ("Convert 2,000 small files", "convert small/* -o OUT"),
    ("Pick 2 M triangles", "pick uv-normals.glb --from 10,20,0 --dir 0,-1,0"),
    ("Pick 100,000 materials", "pick materials.obj --from 9,9,-1 --dir 0,0,1"),
    ("100,000 rays at 2 M triangles, in Rust", "cast-rays positions.glb"),
    ("The same with 32 materials mixed", "cast-rays mixed-materials.obj"),
    ("Render 2 M triangles, 512²", "render uv-normals.glb -o OUT/a.png"),
    ("Render 100,000 materials, 512²", "render materials.obj -o OUT/a.png"),
    ("Render 2 M points, 512²", "render cloud.obj -o OUT/a.png"),
    ("Render a character, 1619²", "render wardrobe.glb --size 512x512|1619x1619 -o OUT/a.png"),
    ("Dress 1,000 outfits", "dress @ --random 100|1000 -o OUT"),
    ("The same, merged with atlases", "dress @ --random 100|1000 --merge -o OUT"),
    ("Cull 10 outfits", "dress @ --random 1|10 --cull -o OUT"),
    ("Dress and pose 1,000 avatars for 600 frames, in Rust", "play-crowd 100|1000 600 pose @"),
    ("Dress, pose and skin them for 10 frames", "play-crowd 100|1000 10 skin @"),
];

pub fn run_suite(sh: &Shell, options: &Options) -> Result {
    options.table_filter.validate_names(&["native", "node", "dotnet"])?;
    let cli = cargo::build_release_executable(sh, "meshwright")?;
    let [small_input_directory, large_input_directory] = INPUT_SCALES
        .map(|scale| inputs::prepare_directory(sh, &options.data_directory, &cli, scale));
    let input_directories = [small_input_directory?, large_input_directory?];
    if options.table_filter.contains("native") {
        measure_native(sh, options, &cli, &input_directories)?;
    }
    if options.table_filter.contains("node") {
        hosts::measure_node(sh, options, &input_directories)?;
    }
    if options.table_filter.contains("dotnet") {
        hosts::measure_dotnet(sh, options, &input_directories)?;
    }
    Ok(())
}

/// Formats a value at both sizes, and their ratio.
fn format_growth([small_value, large_value]: [f64; 2]) -> [String; 3] {
    [
        format_number(small_value),
        format_number(large_value),
        format!("{:.1}×", large_value / small_value),
    ]
}

fn measure_native(
    sh: &Shell,
    options: &Options,
    cli: &Path,
    input_directories: &[PathBuf; 2],
) -> Result {
    let driver_paths = [
        cargo::build_release_executable(sh, "cast-rays")?,
        cargo::build_release_executable(sh, "play-crowd")?,
    ];
    let mut rows = Vec::new();
    for (label, template) in JOBS {
        if !template.split(' ').any(|argument| options.kind_filter.contains(argument)) {
            continue;
        }
        let [small_sample, large_sample] = [0, 1].map(|size_index| {
            take_best_sample(options.run_count, || {
                let input_directory = &input_directories[size_index];
                let output_directory = paths::create_scratch_directory(sh, "features")?;
                sample_command(&mut expand_template(
                    template,
                    size_index,
                    input_directory,
                    &output_directory,
                    cli,
                    &driver_paths,
                )?)
            })
        });
        let samples = [small_sample?, large_sample?];
        let time_cells = format_growth(samples.each_ref().map(|sample| sample.seconds * 1e3));
        let memory_cells =
            format_growth(samples.each_ref().map(|sample| sample.peak_bytes as f64 / 1e6));
        rows.push(create_row(label, time_cells.into_iter().chain(memory_cells)));
    }
    if rows.is_empty() {
        let kinds = options.kind_filter.as_str();
        return Err(format!("--kinds `{kinds}` matches no argument of any job's command").into());
    }
    let column_titles =
        ["1/10 size, ms", "Full size, ms", "Growth", "1/10 size, MB", "Full size, MB", "Growth"];
    print_table("Every feature, as a whole process", &column_titles, &rows);
    Ok(())
}

/// Returns the command for a template of [`JOBS`]. Its first word is the name of one of `driver_paths`,
/// or else a subcommand of `cli`.
fn expand_template(
    template: &str,
    size_index: usize,
    input_directory: &Path,
    output_directory: &Path,
    cli: &Path,
    driver_paths: &[PathBuf],
) -> Result<Command> {
    let (program_name, arguments) =
        template.split_once(' ').ok_or_else(|| format!("job `{template}` has no arguments"))?;
    let driver_path =
        driver_paths.iter().find(|path| path.file_stem().is_some_and(|stem| stem == program_name));
    let mut command = Command::new(driver_path.map_or(cli, PathBuf::as_path));
    if driver_path.is_none() {
        command.args([program_name, "--quiet"]);
    }
    for alternatives in arguments.split(' ') {
        let argument = alternatives.split('|').nth(size_index).unwrap_or(alternatives);
        match (argument, argument.strip_suffix("/*")) {
            ("@", _) => command.args(["skeleton.glb", "wardrobe.glb"]),
            (_, Some(directory)) => {
                command.args(paths::find_files(&input_directory.join(directory), &["obj"])?)
            }
            _ => command.arg(argument.replace("OUT", &output_directory.to_string_lossy())),
        };
    }
    command.current_dir(input_directory);
    Ok(command)
}

/// Returns the fastest of up to `run_count` samples. It takes at least two, because the first may
/// have read its input from disk.
fn take_best_sample(
    run_count: usize,
    mut take_sample: impl FnMut() -> Result<Sample>,
) -> Result<Sample> {
    let mut best_sample = take_sample()?;
    let mut elapsed_seconds = 0.0;
    for _ in 1..run_count.max(2) {
        if elapsed_seconds > REPEAT_BUDGET_SECONDS {
            break;
        }
        let sample = take_sample()?;
        elapsed_seconds += sample.seconds;
        if sample.seconds < best_sample.seconds {
            best_sample = sample;
        }
    }
    Ok(best_sample)
}
