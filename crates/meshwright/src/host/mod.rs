//! Rules that every language binding needs, so that a binding only marshals data.

pub mod binding;
pub mod convention;
pub mod display;
pub mod download;
pub mod format;
pub mod hint;
pub mod origin;
pub mod outfit;
pub mod pack;
pub mod remote;
pub mod rig;
pub mod view;
