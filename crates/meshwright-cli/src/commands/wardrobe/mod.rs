//! `meshwright wardrobe`.

mod report;

use std::path::{self, Path, PathBuf};

use meshwright::avatar::Wardrobe;
use meshwright::render::Renderer;
use report::WardrobeReport;

use crate::args::{WardrobeArgs, check_skipped_files};
use crate::{Result, console, output, png_output};

/// The width and height of each variant on a contact sheet, in pixels.
const SHEET_CELL_SIZE: u32 = 224;

const EXAMPLES: &str = "\
Examples:
  meshwright wardrobe wardrobe.glb --skeleton skeleton.glb
  meshwright wardrobe outfits/*.fbx --names '{variant}_{slot}' --write-manifest wardrobe.json";

/// List the slots and variants in files of parts, and how each part fits
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ListWardrobe {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    /// Also write the result as an editable manifest
    #[arg(long, value_name = "FILE.json")]
    write_manifest: Option<PathBuf>,

    /// Also render every variant to one labelled contact sheet
    #[arg(long, value_name = "OUT.png")]
    sheet: Option<PathBuf>,

    #[command(flatten)]
    wardrobe: WardrobeArgs,
}

impl ListWardrobe {
    pub fn run(self) -> Result {
        let wardrobe = self.wardrobe.load_wardrobe()?;
        if let Some(path) = &self.sheet {
            png_output::validate_path(path, &self.wardrobe.list_input_paths(&wardrobe))?;
            png_output::protect_textures(path, wardrobe.materials())?;
            let (contact_sheet, warnings) = Renderer::new()
                .size(SHEET_CELL_SIZE, SHEET_CELL_SIZE)
                .sheet_with_warnings(&wardrobe)?;
            png_output::save_image(&contact_sheet, path)?;
            console::print_warnings(path.display(), &warnings);
        }
        if let Some(path) = &self.write_manifest {
            // The manifest's rules could refer to the parts of a skipped file.
            check_skipped_files(&wardrobe)
                .map_err(|error| format!("{} was not written: {error}", path.display()))?;
            output::protect_inputs(self.wardrobe.list_input_paths(&wardrobe), [path])?;
            write_manifest(&wardrobe, path)?;
        }
        let report = WardrobeReport::new(&wardrobe);
        if self.json {
            console::print_json(&report)
        } else {
            console::print_text(report.format_text()?)
        }?;
        check_skipped_files(&wardrobe)
    }
}

fn write_manifest(wardrobe: &Wardrobe, path: &Path) -> Result {
    if path.exists() {
        return Err(
            format!("{} exists, and may contain edits; remove it first", path.display()).into()
        );
    }
    // The path of a zip entry continues below its last existing directory, so only that is canonicalized.
    let canonicalize_path = |file_path: &Path| {
        let file_path = path::absolute(file_path)?;
        let existing_directory =
            file_path.ancestors().skip(1).find(|ancestor| ancestor.is_dir()).unwrap_or(&file_path);
        Result::Ok(
            existing_directory.canonicalize()?.join(file_path.strip_prefix(existing_directory)?),
        )
    };
    let manifest_directory = canonicalize_path(path)?.with_file_name("");
    let mut manifest = wardrobe.to_manifest();
    for listed_path in manifest.paths_mut() {
        let canonical_path = canonicalize_path(Path::new(listed_path))?;
        let relative_path = canonical_path.strip_prefix(&manifest_directory).map_err(|_| {
            format!(
                "{listed_path} is outside the manifest's directory: expected a file in or below it"
            )
        })?;
        *listed_path = relative_path.to_string_lossy().replace(path::MAIN_SEPARATOR, "/");
    }
    output::write_bytes(manifest.to_json(), path)
}
