//! Modular characters that change outfits during animation.
//!
//! ```no_run
//! use meshwright::avatar::{Avatar, Wardrobe};
//!
//! let wardrobe = Wardrobe::load(["skeleton.glb", "wardrobe.glb"])?;
//! let mut avatar = Avatar::new(&wardrobe)?;
//! avatar.player_mut().play("walk")?;
//! avatar.player_mut().advance(0.25);
//! avatar.wear("coat", "003")?; // during playback
//! # Ok::<(), meshwright::avatar::DressError>(())
//! ```
//!
//! A [`Wardrobe`] groups parts into slots and binds each to one [`Skeleton`], once. An [`Avatar`]
//! is a selection of those parts. The next step depends on the renderer:
//!
//!
//!
//! | Renderer | API |
//! |---|---|
//! | An engine, with meshes from here | [`Avatar::bound_meshes`], each with a [`Binding`] |
//! | An engine, with its own meshes | A [`Fit`] between two [`Skeleton`]s |
//! | Your own renderer | [`Avatar::player_mut`], then [`Avatar::meshes`] for palettes or vertices |
//! | Another program | [`Avatar::to_model`], or a `Baker` for one draw call |
//!
//! [`ModelPlayer`] plays the clips of any model, with no wardrobe, and [`operations`](crate::operations)
//! optimizes any model.

#[cfg(feature = "bake")]
mod bake;
mod character;
mod export;
mod json;
mod manifest;
mod outfit;
mod outfit_list;
mod provenance;
mod tint;
mod wardrobe;

pub use crate::animation::bind::{
    Alignment, Attachment, BindReport, BindWarning, Binding, Fit, Graft, SkinPlan, Socket,
};
pub use crate::animation::{ModelPlayer, Player, PosedMesh, Skeleton, Vertices};
pub use crate::error::dress::{DocumentKind, DressError, InvalidInput};
#[cfg(feature = "bake")]
pub use crate::operations::atlas::{Apart, AtlasSize, Reason};
pub use crate::operations::merge::merge;
#[cfg(feature = "bake")]
pub use bake::{BakeOptions, BakeReport, Baked, Baker, Cost, Moment};
pub use character::Avatar;
pub use manifest::{Manifest, PartEntry};
pub use outfit::Outfit;
pub use outfit_list::ListedOutfit;
pub(crate) use wardrobe::pack;
pub use wardrobe::{BoundMesh, Naming, Part, Slot, Wardrobe, WardrobeBuilder, WardrobeFiles};
