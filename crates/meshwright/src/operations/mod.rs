//! Operations that optimize any [`Model`], with no wardrobe.
//!
//! | Function | Effect |
//! |---|---|
//! | `build_atlases` | Replaces many materials with as few as render the same |
//! | [`merge`](crate::avatar::merge) | Joins all meshes into one, with one primitive per material |
//! | `remove_hidden_surfaces` | Removes the triangles that other meshes occlude in every pose |
//! | [`prune_nodes`] | Removes the nodes that affect no vertex |
//! | [`prune_clips`] | Removes all clips but the named ones |
//! | [`limit_weights`] | Limits the number of joints per vertex |
//!
//! `build_atlases` and `remove_hidden_surfaces` need the `bake` feature. `avatar::Baker` applies
//! the same operations to an outfit, and [`ModelPlayer`](crate::avatar::ModelPlayer) converts a
//! pose to a static model.
//!
//! ```no_run
//! use meshwright::operations::{PruneNodesOptions, WeightOptions, limit_weights, prune_nodes};
//!
//! let mut model = meshwright::load("fox.glb")?;
//! limit_weights(&mut model, &WeightOptions::default())?;
//! let report = prune_nodes(&mut model, &PruneNodesOptions::default())?;
//! println!("removed {} nodes", report.removed_node_count);
//! # Ok::<(), meshwright::Error>(())
//! ```
//!
//! # Validation and metadata
//!
//! Each function of this module first validates its model as [`Model::save`] does. An invalid value
//! is repaired with a warning in [`Model::warnings`], and an invalid structure is an error of kind
//! [`Malformed`](crate::ErrorKind::Malformed). After an error, the model is unchanged.
//!
//! The XMP packets of removed elements move to [`Model::attributions`], and their `extras` are
//! counted in one warning.

#[cfg(feature = "bake")]
pub(crate) mod atlas;
#[cfg(feature = "bake")]
pub(crate) mod cull;
pub(crate) mod merge;
pub(crate) mod prune;
pub(crate) mod weights;

use std::borrow::Cow;

#[cfg(feature = "bake")]
pub use atlas::{AtlasCache, AtlasOptions, AtlasReport, build_atlases};
#[cfg(feature = "bake")]
pub use cull::{CullOptions, CullReport, remove_hidden_surfaces};
pub use prune::{PruneClipsOptions, PruneNodesOptions, PruneReport, prune_clips, prune_nodes};
pub use weights::{WeightOptions, WeightReport, limit_weights};

use crate::model::{inventory, validate_and_repair};
use crate::{Model, Result, Warnings};

/// Applies `operation` to a validated copy of `model`, and replaces `model` on success.
fn apply_to_validated<R>(
    model: &mut Model,
    operation: impl FnOnce(&mut Model) -> Result<R>,
) -> Result<R> {
    let (mut validated_model, mut repair_warnings) = (Cow::Borrowed(&*model), Warnings::default());
    validate_and_repair(&mut validated_model, &mut repair_warnings)?;
    let mut output_model = validated_model.into_owned();
    output_model.warnings.merge(&repair_warnings);
    let inventory = inventory::collect_metadata(&output_model);
    let report = operation(&mut output_model)?;
    inventory::report_missing_metadata(inventory, &mut output_model);
    *model = output_model;
    Ok(report)
}
