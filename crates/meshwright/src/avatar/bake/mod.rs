//! Bakes an outfit into one draw call, without hidden triangles and unused data.
//!
//! The steps are the functions of [`operations`](crate::operations). A wardrobe's models are
//! already valid, so the baker calls them without validation, and reports dropped metadata once.

mod report;

use std::str::FromStr;

use foldhash::HashSet;
pub use report::{BakeReport, Cost};

use super::{Avatar, Wardrobe};
use crate::Model;
use crate::animation::ModelPlayer;
use crate::error::dress::{DressError, InvalidInput};
use crate::model::inventory;
use crate::operations::{
    AtlasCache, AtlasOptions, CullOptions, atlas, cull, merge, prune, weights,
};
use crate::text::names::NameIndex;

/// The steps of a bake. By default it merges, and removes nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct BakeOptions {
    /// Merges the parts into one mesh, with one primitive wherever materials allow.
    pub merge: bool,
    /// The maximum width and height of an atlas or any other texture after a merge, from 64 to
    /// 16,384 pixels. Textures are downscaled to fit.
    pub max_atlas: u32,
    /// Adds no vertex colours or second UV set to keep an atlas small, for shaders that read
    /// neither. There may then be more draw calls.
    pub keep_attributes: bool,
    /// Removes the triangles that other parts cover.
    pub cull: bool,
    /// The names of the clips to keep. `None` keeps all.
    pub clips: Option<Vec<String>>,
    /// Removes the bones that affect no vertex, except the wardrobe's sockets and `keep_bones`.
    pub drop_bones: bool,
    /// The bones that `drop_bones` keeps, such as attachment points.
    pub keep_bones: Vec<String>,
    /// Keeps only the four largest weights of each vertex.
    pub four_weights: bool,
    /// Bakes a static mesh in this pose, without bones, morph targets or clips.
    pub pose: Option<Moment>,
}

impl Default for BakeOptions {
    fn default() -> Self {
        Self {
            merge: true,
            max_atlas: AtlasOptions::default().max_size,
            keep_attributes: false,
            cull: false,
            clips: None,
            drop_bones: false,
            keep_bones: Vec::new(),
            four_weights: false,
            pose: None,
        }
    }
}

/// A time in a clip. It parses from `walk@0.4`, or from `walk` for the clip's start.
#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    /// The clip's name. `rest` is the rest pose, unless a clip has that name.
    pub clip: String,
    /// The time in seconds. It is clamped to the clip's duration.
    pub seconds: f32,
}

impl FromStr for Moment {
    type Err = DressError;

    fn from_str(text: &str) -> Result<Self, DressError> {
        let (clip, time_text) = text.rsplit_once('@').unwrap_or((text, "0"));
        match time_text.trim().trim_end_matches('s').parse() {
            Ok(seconds @ 0.0..=f32::MAX) => Ok(Self { clip: clip.trim().to_owned(), seconds }),
            _ => Err(InvalidInput::MomentSyntax { text: text.to_owned() }.into()),
        }
    }
}

/// A baked outfit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baked {
    /// The baked model. Its warnings list what baking dropped or approximated.
    pub model: Model,
    /// The costs before and after baking, and the materials that were not merged.
    pub report: BakeReport,
}

/// Bakes outfits, from any number of threads at once.
///
/// Reuse one baker for many outfits: it caches decoded textures and atlases. The cache never
/// affects a result.
///
/// ```no_run
/// use meshwright::avatar::{Avatar, BakeOptions, Baker, Wardrobe};
///
/// let avatar = Avatar::new(&Wardrobe::load(["skeleton.glb", "wardrobe.glb"])?)?;
/// let baked = Baker::new().bake(&avatar, &BakeOptions { cull: true, ..BakeOptions::default() })?;
/// baked.model.save("hero.glb")?;
/// # Ok::<(), meshwright::avatar::DressError>(())
/// ```
#[derive(Default)]
pub struct Baker {
    atlas_cache: AtlasCache,
}

impl Baker {
    /// Creates a baker with an empty cache.
    pub fn new() -> Self {
        Self::default()
    }

    /// Bakes the outfit of `avatar`, with its tints and morph weights. Its current pose is ignored.
    ///
    /// # Errors
    /// If the options name a clip or a bone that does not exist, or an atlas size out of range.
    pub fn bake(&self, avatar: &Avatar, options: &BakeOptions) -> Result<Baked, DressError> {
        let wardrobe = avatar.wardrobe();
        options.check(wardrobe)?;
        // A static pose uses only its own clip, regardless of `options.clips`.
        let pose_clip_names =
            options.pose.as_ref().map(|moment| std::slice::from_ref(&moment.clip));
        let used_clip_names = pose_clip_names
            .or(options.clips.as_deref())
            .map(|clip_names| resolve_clip_names(wardrobe, clip_names));
        let mut model = avatar.export_model(|name| {
            used_clip_names.as_ref().is_none_or(|clip_names| clip_names.contains(name))
        });
        let inventory = inventory::collect_metadata(&model);
        let mut report =
            BakeReport { before: Cost::measure_model(&model), ..BakeReport::default() };
        if options.four_weights {
            weights::keep_largest_weights(&mut model, 4);
        }
        if let Some(moment) = &options.pose {
            // The metadata that posing drops is counted by `report_missing_metadata` below.
            let warnings = std::mem::take(&mut model.warnings);
            model = Model { warnings, ..apply_pose(model, moment) };
        }
        // Culling precedes clip pruning, because removed clips may still be played from another file.
        if options.cull {
            cull::remove_occluded_triangles(&mut model, &CullOptions::default());
        }
        if let Some(clip_names) = &options.clips {
            prune::retain_clips(&mut model, &resolve_clip_names(wardrobe, clip_names));
        }
        if options.merge {
            let atlas_options = AtlasOptions {
                max_size: options.max_atlas,
                keep_attributes: options.keep_attributes,
            };
            let atlas_report =
                atlas::unify_materials(&mut model, &atlas_options, &self.atlas_cache)?;
            (report.atlases, report.apart) =
                (atlas_report.atlases, atlas_report.separate_materials);
            merge::merge_in_place(&mut model)?;
        }
        if options.drop_bones && options.pose.is_none() {
            prune::remove_unused_nodes(&mut model, &list_kept_bones(wardrobe, &options.keep_bones));
        }
        inventory::report_missing_metadata(inventory, &mut model);
        report.after = Cost::measure_model(&model);
        Ok(Baked { model, report })
    }
}

impl BakeOptions {
    /// Rejects options that would fail for every outfit of `wardrobe`.
    pub fn check(&self, wardrobe: &Wardrobe) -> Result<(), DressError> {
        if !AtlasOptions::SIZE_RANGE.contains(&self.max_atlas) {
            return Err(InvalidInput::AtlasSize { size: self.max_atlas }.into());
        }
        let pose_clip_names = self
            .pose
            .iter()
            .map(|moment| &moment.clip)
            .filter(|name| !name.eq_ignore_ascii_case("rest"));
        for clip in self.clips.iter().flatten().chain(pose_clip_names) {
            find_clip_name(wardrobe, clip)?;
        }
        self.keep_bones.iter().try_for_each(|bone| wardrobe.skeleton().find(bone).map(drop))
    }
}

/// Returns the wardrobe's spelling of the clip `name`.
fn find_clip_name<'a>(wardrobe: &'a Wardrobe, name: &str) -> Result<&'a str, DressError> {
    let clip_name_index: NameIndex =
        wardrobe.clips().iter().map(|clip| clip.name.as_str()).collect();
    Ok(&wardrobe.clips()[clip_name_index.find_or_error(name, || "clip".into())?].name)
}

/// Returns the wardrobe's spelling of each of `names` that is one of its clips.
fn resolve_clip_names<'a>(wardrobe: &'a Wardrobe, names: &[String]) -> HashSet<&'a str> {
    names.iter().filter_map(|name| find_clip_name(wardrobe, name).ok()).collect()
}

/// Returns the skeleton's spelling of `keep_bones` and of the bones of the wardrobe's `@` slots.
fn list_kept_bones<'a>(wardrobe: &'a Wardrobe, keep_bones: &[String]) -> HashSet<&'a str> {
    let skeleton = wardrobe.skeleton();
    let socket_names = wardrobe.slots().iter().filter_map(|slot| slot.name().strip_prefix('@'));
    let bone_names = socket_names.chain(keep_bones.iter().map(String::as_str));
    let bone_indices = bone_names.filter_map(|name| skeleton.find(name).ok());
    bone_indices.map(|bone| skeleton.bones()[bone].name.as_str()).collect()
}

/// Returns `model` as a static model in the pose of `moment`.
fn apply_pose(model: Model, moment: &Moment) -> Model {
    let mut model_player = ModelPlayer::new(model);
    let player = model_player.player_mut();
    player.set_looping(false);
    // The name is valid, so a clip that `model` lacks animates no part of this outfit.
    if player.play(&moment.clip).is_ok() {
        player.seek(moment.seconds);
    }
    model_player.freeze()
}
