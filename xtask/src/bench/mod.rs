//! `cargo xtask bench`: measures Meshwright and its peers in one run, and prints Markdown tables.

mod avatar;
mod bake;
mod csharp;
mod features;
mod measure;
mod obj;
mod obj_peers;
mod pick;
mod table;
mod web;

use std::path::{self, PathBuf};

use pico_args::Arguments;
use xshell::Shell;

use crate::{Result, paths, steps};

type Suite = (&'static str, fn(&Shell, &Options) -> Result);

const SUITES: &[Suite] = &[
    ("obj", obj::run_suite),
    ("avatar", avatar::run_suite),
    ("bake", bake::run_suite),
    ("pick", pick::run_suite),
    ("features", features::run_suite),
    ("web", web::run_suite),
    ("csharp", csharp::run_suite),
];

const USAGE: &str = "\
cargo xtask bench [SUITE]... [OPTION]...

  --runs N       Keep the best of N runs (5)
  --peers A,B    Run only these peers; `none` measures only Meshwright
  --tables A,B   Print only these tables; for obj: load, one-core, convert, small; for web: compare, large;
                 for csharp: dotnet, mono; for features: native, node, dotnet
  --kinds A,B    Use only these inputs; for obj: scan, textured, survey, cad, colour;
                 for features: arguments of the jobs' commands, such as render or ngon.obj
  --mb N         The size of large generated inputs, in MB (200)
  --data DIR     The cache directory for generated inputs (.tools/bench-data)
  --file FILE    Measure this file instead of generated ones; may be repeated";

/// The command-line options, which apply to every suite.
pub struct Options {
    pub run_count: usize,
    pub input_megabytes: u32,
    pub data_directory: PathBuf,
    pub input_paths: Vec<PathBuf>,
    pub peer_filter: NameFilter,
    pub table_filter: NameFilter,
    pub kind_filter: NameFilter,
}

/// A comma-separated list of names. `None` selects every name.
pub struct NameFilter(Option<String>);

impl NameFilter {
    pub fn contains(&self, name: &str) -> bool {
        self.0
            .as_ref()
            .is_none_or(|name_list| name_list.split(',').any(|selected_name| selected_name == name))
    }

    /// The list as it was given, or an empty string.
    pub fn as_str(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }

    /// Rejects a name that is not in `valid_names`, because it would silently select nothing.
    pub fn validate_names(&self, valid_names: &[&str]) -> Result {
        let mut names = self.0.iter().flat_map(|name_list| name_list.split(','));
        match names.find(|name| *name != "none" && !valid_names.contains(name)) {
            Some(name) => {
                Err(format!("unknown name `{name}`: expected one of {}", valid_names.join(", "))
                    .into())
            }
            None => Ok(()),
        }
    }
}

pub fn run_suites(sh: &Shell, mut arguments: Arguments) -> Result {
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}\n\nSuites: {}", steps::join_names(SUITES));
        return Ok(());
    }
    let parse_path = |path: &str| path::absolute(path);
    let data_directory = arguments.opt_value_from_fn("--data", parse_path)?;
    let options = Options {
        run_count: arguments.opt_value_from_str("--runs")?.unwrap_or(5).max(1),
        input_megabytes: arguments.opt_value_from_str("--mb")?.unwrap_or(200),
        data_directory: data_directory.unwrap_or_else(|| paths::get_tool_directory("bench-data")),
        input_paths: arguments.values_from_fn("--file", parse_path)?,
        peer_filter: NameFilter(arguments.opt_value_from_str("--peers")?),
        table_filter: NameFilter(arguments.opt_value_from_str("--tables")?),
        kind_filter: NameFilter(arguments.opt_value_from_str("--kinds")?),
    };
    let suites = steps::select_by_name(SUITES, &arguments.finish())?;
    println!("Measured on {}; best of {} runs.\n", describe_cpu(sh)?, options.run_count);
    suites.into_iter().try_for_each(|(_, run_suite)| run_suite(sh, &options))
}

fn describe_cpu(sh: &Shell) -> Result<String> {
    let cpu_info = sh.read_file("/proc/cpuinfo").unwrap_or_default();
    let cpu_model =
        cpu_info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let cpu_model = cpu_model.map_or(std::env::consts::ARCH, |(_, cpu_model)| cpu_model);
    Ok(format!("{} cores of {cpu_model}", std::thread::available_parallelism()?))
}
