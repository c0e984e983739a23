//! `meshwright convert`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{self, Path, PathBuf};

use crate::args::ReadArgs;
use crate::{Result, batch, console, output, source};

const EXAMPLES: &str = "\
Examples:
  meshwright convert tunnel.obj -o tunnel.glb
  meshwright convert pump.obj --scale 0.001 --up z --color orange -o pump.glb
  meshwright convert survey.zip --offset -39512000,0,4123000 -o local.obj
  meshwright convert scans/*.obj -o converted/";

/// Write models as GLB or OBJ
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Convert {
    /// The models to read
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// OUT.glb, OUT.obj, or a directory
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// The format of the files written into a directory [default: glb]
    #[arg(long, value_name = "FORMAT", value_parser = OUTPUT_FORMATS)]
    to: Option<String>,

    #[command(flatten)]
    read: ReadArgs,
}

const OUTPUT_FORMATS: [&str; 2] = ["glb", "obj"];

impl Convert {
    pub fn run(self) -> Result {
        let is_directory_output = self.is_output_directory()?;
        let output_paths =
            if is_directory_output { self.list_output_paths()? } else { vec![self.output.clone()] };
        output::protect_inputs(&self.files, &output_paths)?;

        let jobs: Vec<_> = self.files.iter().zip(&output_paths).collect();
        batch::run_jobs("files", &jobs, rayon::current_num_threads, |&(input, output_path)| {
            let model = self.read.load_model(input)?;
            if is_directory_output {
                let directory_name = self.output.display();
                fs::create_dir_all(&self.output)
                    .map_err(|error| format!("{directory_name}: {error}"))?;
            }
            output::save_model(&model, output_path)?;
            batch::drop_or_leak(model, jobs.len());
            let [input_name, output_name] =
                [input, output_path].map(|path| self.read.format_path(path));
            console::print_summary(format_args!("{input_name} -> {output_name}"))
        })
    }

    /// Whether the output is a directory. Fails if it is invalid, before any file is loaded.
    fn is_output_directory(&self) -> Result<bool> {
        let output_name = self.output.to_string_lossy();
        if output_name.ends_with(path::is_separator) || self.output.is_dir() {
            return Ok(true);
        }
        let format =
            OUTPUT_FORMATS.into_iter().find(|format| output::has_extension(&self.output, format));
        let cause = match (format, self.files.len(), &self.to) {
            (None, 2.., _) => return Ok(true),
            (None, ..) => {
                "expected the extension .glb or .obj, or a trailing / for a directory".into()
            }
            (Some(_), input_count @ 2.., _) => {
                format!("expected a directory for {input_count} inputs")
            }
            (Some(format), _, Some(requested_format)) if format != requested_format => {
                format!("its extension does not match `--to {requested_format}`")
            }
            (Some(_), ..) => return Ok(false),
        };
        Err(format!("invalid output {output_name}: {cause}").into())
    }

    fn list_output_paths(&self) -> Result<Vec<PathBuf>> {
        let mut inputs_by_output_name: HashMap<OsString, &Path> = HashMap::new();
        let output_paths = self.files.iter().map(|input| {
            let mut file_name =
                get_model_stem(&source::get_file_name(input)).as_os_str().to_owned();
            file_name.push(format!(".{}", self.to.as_deref().unwrap_or(OUTPUT_FORMATS[0])));
            let output_path = self.output.join(&file_name);
            // Windows and macOS treat names that differ only in letter case as one file.
            // In a name that is not UTF-8, an ASCII letter may be half of a character.
            let collision_key = file_name
                .to_str()
                .map_or_else(|| file_name.clone(), |file_name| file_name.to_lowercase().into());
            match inputs_by_output_name.insert(collision_key, input) {
                None => Ok(output_path),
                Some(first_input) => {
                    let [first_input_name, second_input_name, output_name] =
                        [first_input, input, &output_path].map(|path| self.read.format_path(path));
                    Err(format!(
                        "{first_input_name} and {second_input_name} would both become {output_name}"
                    )
                    .into())
                }
            }
        });
        output_paths.collect()
    }
}

/// The file name without its extensions: `scans/a.obj.gz` becomes `a`.
fn get_model_stem(input: &Path) -> &Path {
    let stem = Path::new(input.file_stem().unwrap_or_default());
    let is_gzip = output::has_extension(input, "gz");
    if is_gzip { get_model_stem(stem) } else { stem }
}
