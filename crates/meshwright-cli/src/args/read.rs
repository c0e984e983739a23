//! The options for loading a model.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::ValueEnum;
use meshwright::{Color, Encoding, Hint, Loader, Model, Normals, UpAxis};

use crate::console::{self, ProgressUnit};
use crate::{Result, output, source};

/// The reading and placement options, shared by every command that loads a model.
#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Reading and placement")]
pub struct ReadArgs {
    /// Scale the file's coordinates: 0.001 converts millimetres to metres
    #[arg(long, value_name = "S", default_value_t = 1.0, allow_negative_numbers = true)]
    scale: f64,

    /// Translate the model along the file's axes, after scaling
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    offset: Option<[f64; 3]>,

    /// The file's up axis, which becomes Y
    #[arg(long, value_name = "AXIS", default_value = "y", ignore_case = true)]
    up: UpAxisArg,

    /// Move the centre of the bounding box to the origin, before any offset
    #[arg(long, alias = "recentre")]
    recenter: bool,

    /// Replace every base colour, as in '#ff8800' or orange; textures are tinted
    #[arg(long, value_name = "CSS", alias = "colour")]
    color: Option<Color>,

    /// The source of normals
    #[arg(long, value_name = "SOURCE", default_value = "file", ignore_case = true)]
    normals: NormalSource,

    /// Add MikkTSpace tangents wherever there are texture coordinates
    #[arg(long)]
    pub tangents: bool,

    /// The encoding of names in OBJ, MTL, FBX and zip files, such as gbk [default: utf-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,

    /// Also read external resources under this directory, in addition to the model's
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum UpAxisArg {
    Y,
    Z,
}

#[derive(Clone, Copy, ValueEnum)]
enum NormalSource {
    /// The file's normals or smoothing groups; flat faces store no normals
    File,
    /// As `file`, but flat faces store their normals too
    Always,
    /// One normal for each face
    Flat,
    /// Averaged over all faces that share a position
    Smooth,
}

impl ReadArgs {
    /// Loads `input` with a progress bar, and prints its warnings.
    pub fn load_model(&self, input: &Path) -> Result<Model> {
        let display_name = self.format_path(input);
        let mut loader = self.create_loader();
        if let Some(progress_bar) = console::create_progress_bar(&display_name, ProgressUnit::Bytes)
        {
            loader = loader.on_progress(move |progress| {
                if let Some(total_bytes) = progress.total {
                    progress_bar.set_length(total_bytes);
                }
                progress_bar.set_position(progress.done);
            });
        }
        let model =
            source::load_model(&loader, input, self.root.as_deref()).map_err(|mut error| {
                if error.file.as_deref() == Some(&input.to_string_lossy()) {
                    error.file = Some(display_name.clone());
                }
                error
            })?;
        console::print_warnings(display_name, &model.warnings);
        Ok(model)
    }

    /// Formats `path` for display. Names that are not UTF-8 stay distinct, and are decoded by `--encoding`.
    pub fn format_path(&self, path: &Path) -> String {
        self.encoding.unwrap_or_default().decode_path(path)
    }

    pub fn create_loader(&self) -> Loader {
        // The models of one process often share a directory, so all loaders share one cache.
        static BASE_LOADER: LazyLock<Loader> = LazyLock::new(|| Loader::new().cache_directories());
        let mut loader = BASE_LOADER
            .clone()
            .scale(self.scale)
            .offset(self.offset.unwrap_or_default())
            .up(match self.up {
                UpAxisArg::Y => UpAxis::Y,
                UpAxisArg::Z => UpAxis::Z,
            })
            .recenter(self.recenter)
            .normals(match self.normals {
                NormalSource::File => Normals::File,
                NormalSource::Always => Normals::Always,
                NormalSource::Flat => Normals::Flat,
                NormalSource::Smooth => Normals::Smooth,
            })
            .tangents(self.tangents)
            .format_hints_with(format_hint)
            .on_side_file(output::register_input)
            .encoding(self.encoding.unwrap_or_default());
        if let Some(color) = self.color {
            loader = loader.color(color);
        }
        if let Some(root) = &self.root {
            loader = loader.root(root);
        }
        loader
    }
}

/// Formats `hint` with the names of this program's flags.
fn format_hint(hint: &Hint) -> Option<String> {
    match hint {
        Hint::SetRoot(root) => Some(format!("`--root {root}` would allow it")),
        Hint::SetEncoding => Some(
            "if names are in a legacy code page, give it with --encoding, such as gbk, shift_jis \
             or windows-1252"
                .into(),
        ),
        Hint::SetScale => Some("if the file is not in metres, give --scale".into()),
        _ => None,
    }
}

/// Parses `X,Y,Z`. An option that uses it needs `allow_hyphen_values`, for a negative X.
pub fn parse_vector(text: &str) -> Result<[f64; 3]> {
    let parse_number =
        |token: &str| token.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let numbers: Option<Vec<f64>> = text.split(',').map(parse_number).collect();
    let vector = numbers.and_then(|numbers| numbers.try_into().ok());
    Ok(vector.ok_or("expected three numbers separated by commas, such as -1.5,0,20")?)
}
