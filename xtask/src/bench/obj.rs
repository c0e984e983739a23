//! The `obj` suite: loading and converting large files, and loading small files.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use xshell::Shell;

use super::measure::{Sample, collect_best_samples, sample_command};
use super::table::{create_row, format_number, format_speedup, print_table};
use super::{Options, obj_peers};
use crate::cargo::{self, Profile};
use crate::{Result, acceptance, paths, tools};

const INPUT_KINDS: [&str; 5] = ["scan", "textured", "survey", "cad", "colour"];
const MESHWRIGHT_LABEL: &str = "Meshwright";

/// A peer's name in `--peers`, its table label, and the function that builds its driver.
type Peer = (&'static str, &'static str, fn(&Shell) -> Result<PathBuf>);
const PEER_LOADERS: [Peer; 3] = [
    ("fast_obj", "fast_obj + meshoptimizer", obj_peers::build_fast_obj_driver),
    ("rapidobj", "rapidobj + meshoptimizer", obj_peers::build_rapidobj_driver),
    ("tobj", "tobj", obj_peers::build_tobj_driver),
];

/// A program to measure.
#[derive(Clone)]
struct Program {
    label: &'static str,
    /// The executable and its arguments. The input path is appended to them.
    command_line: Vec<OsString>,
}

impl Program {
    fn new(label: &'static str, executable: &Path, arguments: &[&str]) -> Self {
        let arguments = arguments.iter().map(OsString::from);
        Self { label, command_line: [executable.into()].into_iter().chain(arguments).collect() }
    }

    fn create_command(&self, input_path: &Path) -> Command {
        let mut command = Command::new(&self.command_line[0]);
        command.args(&self.command_line[1..]).arg(input_path);
        command
    }
}

pub struct Input {
    pub name: String,
    pub path: PathBuf,
    pub megabytes: f64,
}

pub fn run_suite(sh: &Shell, options: &Options) -> Result {
    let Options { kind_filter, peer_filter, table_filter, .. } = options;
    kind_filter.validate_names(&INPUT_KINDS)?;
    peer_filter.validate_names(&["fast_obj", "rapidobj", "tobj", "gltfpack"])?;
    table_filter.validate_names(&["load", "one-core", "convert", "small"])?;

    let mut peer_loaders = Vec::new();
    if ["load", "one-core", "small"].iter().any(|table| table_filter.contains(table)) {
        for (_, label, build_driver) in
            PEER_LOADERS.iter().filter(|(name, ..)| peer_filter.contains(name))
        {
            peer_loaders.push(Program::new(label, &build_driver(sh)?, &[]));
        }
    }
    let cli = cargo::build_cli(sh, Profile::Release)?;
    let cli_loader = Program::new(MESHWRIGHT_LABEL, &cli, &["info", "--json", "-q"]);
    let loaders = [&[cli_loader], &peer_loaders[..]].concat();
    let prepare_large_inputs = || prepare_inputs(sh, options, &options.input_megabytes.to_string());
    let sample_process = |program: &Program, input_path: &Path| {
        sample_command(&mut program.create_command(input_path))
    };

    if table_filter.contains("load") {
        let sample_table =
            measure_programs(options, &loaders, prepare_large_inputs()?, sample_process)?;
        sample_table.print_throughput("To indexed triangles, all cores");
        sample_table.print_peak_memory("Peak memory while loading");
    }
    if table_filter.contains("one-core") {
        let taskset = tools::require_program(sh, "taskset", "util-linux")?;
        let mut pinned_loaders = loaders.clone();
        for loader in &mut pinned_loaders {
            loader.command_line.splice(..0, [taskset.clone().into(), "-c".into(), "0".into()]);
        }
        measure_programs(options, &pinned_loaders, prepare_large_inputs()?, sample_process)?
            .print_throughput("To indexed triangles, one core");
    }
    if table_filter.contains("convert") {
        measure_conversion(sh, options, &cli, prepare_large_inputs()?)?;
    }
    if table_filter.contains("small") {
        measure_small_files(sh, options, &peer_loaders)?;
    }
    Ok(())
}

fn measure_conversion(sh: &Shell, options: &Options, cli: &Path, inputs: Vec<Input>) -> Result {
    let output_directory = paths::create_scratch_directory(sh, "bench-obj")?;
    let mut converters =
        vec![Program::new(MESHWRIGHT_LABEL, cli, &["convert", "-q", "-o", "out.glb"])];
    if options.peer_filter.contains("gltfpack") {
        let gltfpack = tools::require_program(sh, "gltfpack", "gltfpack")?;
        let arguments = ["-noq", "-o", "out.glb", "-i"];
        converters.push(Program::new("gltfpack `-noq`", &gltfpack, &arguments));
    }
    let sample_table = measure_programs(options, &converters, inputs, |converter, input_path| {
        let sample =
            sample_command(converter.create_command(input_path).current_dir(&output_directory))?;
        // Otherwise the next converter's time would include replacing this output.
        fs::remove_file(output_directory.join("out.glb"))?;
        Ok(sample)
    })?;
    sample_table.print_throughput("To GLB");
    sample_table.print_peak_memory("Peak memory while converting");
    Ok(())
}

/// Each driver loads the file 200 times, and reports its best time.
fn measure_small_files(sh: &Shell, options: &Options, peer_loaders: &[Program]) -> Result {
    let driver = cargo::build_release_executable(sh, "load-obj")?;
    let loaders = [&[Program::new(MESHWRIGHT_LABEL, &driver, &[])], peer_loaders].concat();
    let mut inputs = prepare_inputs(sh, options, "0.1")?;
    inputs.retain(|input| input.megabytes < 1.0);
    if inputs.is_empty() {
        return Ok(());
    }
    let sample_table = measure_programs(options, &loaders, inputs, |loader, input_path| {
        sample_command(loader.create_command(input_path).arg("200"))?.with_reported_time()
    })?;
    sample_table
        .print_metric("A small file, in process, in µs", true, |_, sample| sample.seconds * 1e6);
    Ok(())
}

/// Returns the `--file` inputs, or else the selected kinds at a size of `size_megabytes`. Missing inputs
/// are generated.
pub fn prepare_inputs(sh: &Shell, options: &Options, size_megabytes: &str) -> Result<Vec<Input>> {
    let mut named_paths = Vec::new();
    for input_path in &options.input_paths {
        named_paths.push((
            input_path.file_stem().unwrap_or_default().display().to_string(),
            input_path.clone(),
        ));
    }
    let is_selected =
        |kind: &&&str| options.input_paths.is_empty() && options.kind_filter.contains(kind);
    for kind in INPUT_KINDS.iter().filter(is_selected) {
        let size_suffix =
            if size_megabytes == "200" { String::new() } else { size_megabytes.replace('.', "") };
        let path = options.data_directory.join(format!("{kind}{size_suffix}.obj"));
        if !path.exists() {
            generate_input(sh, kind, size_megabytes, &path)?;
        }
        named_paths.push((kind.to_string(), path));
    }
    let inputs = named_paths.into_iter().map(|(name, path)| {
        // Reading the whole file puts it in the page cache.
        let byte_count = io::copy(&mut File::open(&path)?, &mut io::sink())?;
        Ok(Input { name, path, megabytes: byte_count as f64 / 1e6 })
    });
    inputs.collect()
}

fn generate_input(sh: &Shell, kind: &str, megabytes: &str, output_path: &Path) -> Result {
    let generator_command = acceptance::create_script_command(sh, "obj/make_obj.py")
        .map_err(|error| format!("cannot generate an input ({error}): pass one with --file"))?;
    // An interrupted run must not leave a truncated file at `output_path`.
    let staging_directory = sh.create_dir(output_path.with_file_name("unfinished"))?;
    let staged_path = staging_directory.join(output_path.file_name().unwrap_or_default());
    generator_command.arg(kind).arg(&staged_path).args(["--mb", megabytes]).run()?;
    if staged_path.with_extension("mtl").exists() {
        fs::rename(staged_path.with_extension("mtl"), output_path.with_extension("mtl"))?;
    }
    fs::rename(staged_path, output_path)?;
    Ok(sh.remove_path(staging_directory)?)
}

/// Fails if `programs` report different triangle counts for an input.
fn measure_programs<'a>(
    options: &Options,
    programs: &'a [Program],
    inputs: Vec<Input>,
    take_sample: impl Fn(&Program, &Path) -> Result<Sample>,
) -> Result<SampleTable<'a>> {
    let mut input_samples = Vec::new();
    for input in inputs {
        eprintln!("timing {} ({:.1} MB)", input.name, input.megabytes);
        let samples = collect_best_samples(options.run_count, programs, |program| {
            take_sample(program, &input.path)
        })?;
        let triangle_counts: Vec<_> =
            samples.iter().map(|sample| sample.report["triangles"].as_u64()).collect();
        if triangle_counts.iter().any(|count| *count != triangle_counts[0]) {
            return Err(
                format!("triangle counts of {} differ: {triangle_counts:?}", input.name).into()
            );
        }
        input_samples.push((input, samples));
    }
    Ok(SampleTable { programs, input_samples })
}

/// For each input, the best sample of each program. Meshwright is the first program.
struct SampleTable<'a> {
    programs: &'a [Program],
    input_samples: Vec<(Input, Vec<Sample>)>,
}

impl SampleTable<'_> {
    fn print_throughput(&self, title: &str) {
        let title = format!("{title}, in MB/s of input");
        self.print_metric(&title, true, |input, sample| input.megabytes / sample.seconds);
    }

    fn print_peak_memory(&self, title: &str) {
        let title = format!("{title}, in MB");
        self.print_metric(&title, false, |_, sample| sample.peak_bytes as f64 / 1e6);
    }

    fn print_metric(
        &self,
        title: &str,
        include_speedups: bool,
        compute_metric: impl Fn(&Input, &Sample) -> f64,
    ) {
        let mut rows = Vec::new();
        for (program_index, program) in self.programs.iter().enumerate() {
            let metric_values = self
                .input_samples
                .iter()
                .map(|(input, samples)| compute_metric(input, &samples[program_index]));
            rows.push(create_row(program.label, metric_values.map(format_number)));
        }
        if include_speedups {
            for (program_index, peer) in self.programs.iter().enumerate().skip(1) {
                let speedups = self.input_samples.iter().map(|(_, samples)| {
                    format_speedup(samples[0].seconds, samples[program_index].seconds)
                });
                rows.push(create_row(&format!("Speed against {}", peer.label), speedups));
            }
        }
        let input_names: Vec<_> =
            self.input_samples.iter().map(|(input, _)| input.name.as_str()).collect();
        print_table(&format!("{title}:"), &input_names, &rows);
    }
}
