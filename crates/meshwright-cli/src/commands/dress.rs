//! `meshwright dress`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use meshwright::Encoding;
use meshwright::avatar::{
    Avatar, BakeOptions, BakeReport, Baked, Baker, ListedOutfit, Outfit, PartEntry, Wardrobe,
};
use meshwright::render::Renderer;
use serde::Serialize;

use crate::args::{BakeArgs, BatchArgs, BatchEntry, WardrobeArgs, check_skipped_files};
use crate::{Result, batch, console, output, png_output};

const THUMBNAIL_SIZE: u32 = 256;

const EXAMPLES: &str = "\
Examples:
  meshwright dress wardrobe.glb --skeleton skeleton.glb --wear coat=003 --wear hair=none -o hero.glb
  meshwright dress Mage.glb Knight.glb --wear Head=Knight --clips moves.fbx --merge -o hero.glb
  meshwright dress wardrobe.json --outfit winter --socket Head=hat.obj -o hero.glb
  meshwright dress wardrobe.json --tint coat=crimson --merge --cull --pose walk@0.4 -o statue.obj
  meshwright dress wardrobe.json --random 100 --seed 7 --merge --thumbnails -o crowd";

/// Bind an outfit to a skeleton, and write it with its clips
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Dress {
    /// The GLB or OBJ file to write, or the directory for a batch
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Wear this variant, or `none`; may be repeated
    #[arg(long, value_name = "SLOT=VARIANT")]
    wear: Vec<Outfit>,

    /// Start from one of the manifest's outfits, or from a saved one
    #[arg(long, value_name = "NAME|FILE.json")]
    outfit: Option<String>,

    /// Set a morph target on every part that has it; may be repeated
    #[arg(long, value_name = "NAME=WEIGHT", value_parser = parse_morph)]
    morph: Vec<(String, f32)>,

    /// Tint the part in a slot; may be repeated
    #[arg(long, value_name = "SLOT=COLOUR", value_parser = parse_tint)]
    tint: Vec<Outfit>,

    /// Also save the outfit, for --outfit or, after a batch, --outfits
    #[arg(long, value_name = "FILE.json")]
    save_outfit: Option<PathBuf>,

    /// Print each outfit's costs before and after baking, as one line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    wardrobe: WardrobeArgs,

    #[command(flatten)]
    bake: BakeArgs,

    #[command(flatten)]
    batch: BatchArgs,
}

/// The output of `--json` for one outfit.
#[derive(Serialize)]
struct OutfitReport<'a> {
    file: String,
    #[serde(flatten)]
    report: &'a BakeReport,
}

impl Dress {
    pub fn run(self) -> Result {
        let wardrobe = self.wardrobe.load_wardrobe()?;
        let mut bake_options = self.bake.to_bake_options();
        bake_options.keep_attributes |= output::has_extension(&self.output, "obj");
        let context = DressContext {
            base_outfit: self.load_base_outfit(&wardrobe)?,
            overrides: self.collect_overrides(&wardrobe),
            bake_options,
            baker: Baker::new(),
            printed_warnings: Mutex::default(),
            wardrobe,
        };
        context.bake_options.check(&context.wardrobe)?;
        match self.batch.load_entries(&context.wardrobe)? {
            Some(entries) => self.write_batch(&context, &entries),
            None => self.write_single(&context),
        }?;
        check_skipped_files(&context.wardrobe)
    }

    fn write_single(&self, context: &DressContext) -> Result {
        self.protect_inputs(context, [self.output.clone()].into_iter())?;
        let avatar = context.create_avatar(Outfit::default())?;
        let Baked { model, report, .. } = self.bake_and_write(context, &avatar, &self.output)?;
        if let Some(path) = &self.save_outfit {
            output::write_bytes(avatar.outfit().to_json(), path)?;
        }
        if self.json {
            return Ok(());
        }
        let format_reduction =
            |count_before: u64, count_after: u64| match count_before == count_after {
                true => count_after.to_string(),
                false => format!("{count_after} of {count_before}"),
            };
        console::print_summary(format_args!(
            "{} (parts: {}, triangles: {}, draw calls: {}, clips: {}, bytes: {}, texels: {})",
            self.output.display(),
            avatar.visible().count(),
            format_reduction(report.before.triangles, report.after.triangles),
            format_reduction(report.before.draw_calls as u64, report.after.draw_calls as u64),
            model.clips.len(),
            format_change(report.before.bytes, report.after.bytes),
            format_change(report.before.texels, report.after.texels),
        ))
    }

    fn write_batch(&self, context: &DressContext, entries: &[BatchEntry]) -> Result {
        let directory_name = self.output.display();
        let is_model_path =
            ["glb", "obj"].iter().any(|extension| output::has_extension(&self.output, extension));
        if is_model_path && !self.output.is_dir() {
            return Err(format!(
                "invalid output {directory_name}: expected a directory for a batch"
            )
            .into());
        }
        // An invalid name in `--outfit` or an override would otherwise fail every outfit.
        for outfit in [&context.base_outfit, &context.overrides] {
            context.wardrobe.check_names(outfit)?;
        }
        let get_output_path =
            |entry: &BatchEntry| self.output.join(format!("{}.glb", entry.file_stem));
        self.protect_inputs(context, entries.iter().map(get_output_path))?;
        std::fs::create_dir_all(&self.output)
            .map_err(|error| format!("{directory_name}: {error}"))?;

        let create_avatar = |entry: &BatchEntry| context.create_avatar(entry.outfit.clone()?);
        let batch_result =
            batch::run_jobs("outfits", entries, rayon::current_num_threads, |entry| {
                let outfit_result = create_avatar(entry).and_then(|avatar| {
                    self.bake_and_write(context, &avatar, &get_output_path(entry))
                });
                outfit_result
                    .map(drop)
                    .map_err(|error| format!("outfit `{}`: {error}", entry.file_stem).into())
            });
        if let Some(path) = &self.save_outfit {
            let worn_outfits = entries
                .iter()
                .filter_map(|entry| Some((&*entry.file_stem, create_avatar(entry).ok()?.outfit())));
            let worn_outfits: Vec<_> = worn_outfits.collect();
            output::write_bytes(
                ListedOutfit::to_json(worn_outfits.iter().map(|(name, outfit)| (*name, outfit))),
                path,
            )?;
        }
        batch_result?;
        if self.json {
            return Ok(());
        }
        console::print_summary(format_args!("{directory_name} (outfits: {})", entries.len()))
    }

    fn bake_and_write(
        &self,
        context: &DressContext,
        avatar: &Avatar,
        path: &Path,
    ) -> Result<Baked> {
        let mut baked_outfit = context.baker.bake(avatar, &context.bake_options)?;
        if self.wardrobe.read.tangents {
            // An atlas adds texture coordinates to parts that were loaded without any.
            baked_outfit.model.generate_tangents();
        }
        self.bake.save_baked(&baked_outfit, path)?;
        if self.batch.thumbnails {
            let renderer = Renderer::new().size(THUMBNAIL_SIZE, THUMBNAIL_SIZE);
            let (thumbnail, warnings) =
                renderer.render_with_warnings(std::slice::from_ref(&baked_outfit.model))?;
            let thumbnail_path = path.with_extension("png");
            png_output::save_image(&thumbnail, &thumbnail_path)?;
            console::print_warnings(thumbnail_path.display(), &warnings);
        }
        if self.json {
            console::print_json(&OutfitReport {
                file: self.wardrobe.read.format_path(path),
                report: &baked_outfit.report,
            })?;
        }
        Ok(baked_outfit)
    }

    fn protect_inputs(
        &self,
        context: &DressContext,
        model_paths: impl Iterator<Item = PathBuf>,
    ) -> Result {
        let input_paths = self.wardrobe.list_input_paths(&context.wardrobe).into_iter();
        let output_paths = model_paths.flat_map(|path| {
            self.batch.thumbnails.then(|| path.with_extension("png")).into_iter().chain([path])
        });
        output::protect_inputs(
            input_paths.chain(self.batch.outfits.clone()),
            output_paths.chain(self.save_outfit.clone()),
        )
    }

    fn load_base_outfit(&self, wardrobe: &Wardrobe) -> Result<Outfit> {
        Ok(match self.outfit.as_deref().map(|name| (name, wardrobe.outfit(name))) {
            None => Outfit::default(),
            Some((_, Ok(outfit))) => outfit.clone(),
            Some((name, Err(_))) if name.contains(['.', '/']) || Path::new(name).is_file() => {
                Outfit::load(name)?
            }
            Some((_, Err(error))) => return Err(error.into()),
        })
    }

    fn collect_overrides(&self, wardrobe: &Wardrobe) -> Outfit {
        let prop_outfits = self.wardrobe.props.iter().map(|(bone_name, path)| {
            let prop = PartEntry::prop(&Encoding::default().decode_path(path), bone_name);
            let mut outfit = Outfit::default();
            outfit.wear.insert(prop.slot, Some(prop.variant));
            outfit
        });
        // A prop whose file was skipped has no variant, and its error has been printed.
        let has_skipped_files = check_skipped_files(wardrobe).is_err();
        let prop_outfits = prop_outfits
            .filter(|outfit| !has_skipped_files || wardrobe.check_names(outfit).is_ok());
        let mut outfit =
            wardrobe.layer(Vec::from_iter(prop_outfits).iter().chain(&self.wear).chain(&self.tint));
        outfit.morphs.extend(self.morph.iter().cloned());
        outfit
    }
}

/// The state that all outfits of one command share.
struct DressContext {
    wardrobe: Arc<Wardrobe>,
    /// From `--outfit`. Each outfit of a batch overrides it.
    base_outfit: Outfit,
    /// From `--wear` and similar options. It overrides each outfit of a batch.
    overrides: Outfit,
    bake_options: BakeOptions,
    baker: Baker,
    printed_warnings: Mutex<HashSet<String>>,
}

impl DressContext {
    /// Creates an avatar that wears `outfit`. Each binding warning is printed only once.
    fn create_avatar(&self, outfit: Outfit) -> Result<Avatar> {
        let outfit = self.wardrobe.layer([&self.base_outfit, &outfit, &self.overrides]);
        let avatar = Avatar::wearing(&self.wardrobe, &outfit)?;
        if avatar.visible().next().is_none() {
            return Err(
                "the outfit has no visible parts; `meshwright wardrobe` lists the variants for --wear".into()
            );
        }
        for (_, mesh) in avatar.bound_meshes() {
            for warning in &mesh.binding.report.warnings {
                let warning = console::escape_controls(&format!("{}: {warning}", mesh.name));
                if self
                    .printed_warnings
                    .lock()
                    .is_ok_and(|mut warnings| warnings.insert(warning.clone()))
                {
                    console::print_warning(warning);
                }
            }
        }
        Ok(avatar)
    }
}

/// Formats a quantity that baking may increase or decrease.
fn format_change(count_before: u64, count_after: u64) -> String {
    if count_before == count_after {
        count_after.to_string()
    } else {
        format!("{count_after} from {count_before}")
    }
}

fn parse_morph(text: &str) -> Result<(String, f32)> {
    let morph = text
        .rsplit_once('=')
        .and_then(|(name, weight)| Some((name.into(), weight.trim().parse().ok()?)));
    Ok(morph.ok_or("expected a name and a weight, such as smile=0.5")?)
}

fn parse_tint(text: &str) -> Result<Outfit> {
    let (slot, color) =
        text.rsplit_once('=').ok_or("expected a slot and a colour, such as coat=red")?;
    let mut outfit = Outfit::default();
    outfit.tints.insert(slot.trim().into(), color.parse()?);
    Ok(outfit)
}
