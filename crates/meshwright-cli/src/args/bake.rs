//! The options for baking and writing an outfit.

use std::path::Path;

use meshwright::avatar::{BakeOptions, Baked, Moment};

use crate::{Result, console, output};

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Baking")]
pub struct BakeArgs {
    /// Write one mesh with one skin, and one draw call wherever materials allow
    #[arg(long)]
    merge: bool,

    /// The maximum width and height of an atlas or any other texture; larger ones are downscaled
    #[arg(long, value_name = "PIXELS", requires = "merge")]
    #[arg(default_value_t = BakeOptions::default().max_atlas)]
    max_atlas: u32,

    /// Do not add vertex colours or a second UV set to keep an atlas small
    #[arg(long, requires = "merge")]
    keep_attributes: bool,

    /// Remove the triangles that other parts cover
    #[arg(long)]
    cull: bool,

    /// Keep this clip and omit the others; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with_all = ["no_clips", "pose"])]
    keep_clip: Vec<String>,

    /// Omit all clips
    #[arg(long)]
    no_clips: bool,

    /// Remove the bones that affect no vertex, except sockets
    #[arg(long)]
    drop_bones: bool,

    /// Exempt this bone from --drop-bones; may be repeated
    #[arg(long, value_name = "NAME", requires = "drop_bones")]
    keep_bone: Vec<String>,

    /// Keep only the four largest weights of each vertex
    #[arg(long)]
    four_weights: bool,

    /// Write a static mesh in the pose at this time, or in the `rest` pose
    #[arg(long, value_name = "CLIP@SECONDS")]
    pose: Option<Moment>,

    /// Compress with EXT_meshopt_compression, which readers must then support
    #[arg(long)]
    meshopt: bool,
}

impl BakeArgs {
    pub fn to_bake_options(&self) -> BakeOptions {
        BakeOptions {
            merge: self.merge,
            max_atlas: self.max_atlas,
            keep_attributes: self.keep_attributes,
            cull: self.cull,
            clips: (self.no_clips || !self.keep_clip.is_empty()).then(|| self.keep_clip.clone()),
            drop_bones: self.drop_bones,
            keep_bones: self.keep_bone.clone(),
            four_weights: self.four_weights,
            pose: self.pose.clone(),
        }
    }

    /// Writes a baked outfit, and warns of unmerged materials and downscaled textures.
    pub fn save_baked(&self, Baked { model, report, .. }: &Baked, path: &Path) -> Result {
        let output_name = path.display();
        if !self.meshopt {
            output::save_model(model, path)?;
        } else if output::has_extension(path, "glb") {
            let warnings =
                output::write_file(path, |file| meshwright::gltf::write_meshopt_glb(model, file))?;
            console::print_warnings(&output_name, &warnings);
        } else {
            return Err(format!(
                "invalid output {output_name}: --meshopt requires the extension .glb"
            )
            .into());
        }
        console::print_warnings(&output_name, &model.warnings);
        for unmerged_reason in &report.apart {
            console::print_warning(console::escape_controls(&format!(
                "{output_name}: {unmerged_reason}"
            )));
        }
        for atlas in report.atlases.iter().filter(|atlas| atlas.percent < 100) {
            let message = format!(
                "{output_name}: textures were downscaled to {}% to fit --max-atlas",
                atlas.percent
            );
            console::print_warning(console::escape_controls(&message));
        }
        Ok(())
    }
}
