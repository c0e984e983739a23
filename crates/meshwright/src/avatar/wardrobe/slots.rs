//! Slots and their variants.

use std::sync::OnceLock;

use super::BoundMesh;
use super::naming::Naming;
use crate::error::DressError;
use crate::text::names::{NameIndex, quote_name};

/// A set of mutually exclusive parts, of which an avatar wears at most one.
#[derive(Debug)]
pub struct Slot {
    pub(super) name: String,
    pub(super) variants: Vec<Part>,
    pub(super) variant_names: NameIndex,
    pub(super) default_variant: Option<usize>,
}

/// One variant of a slot: one or more meshes that are worn together.
#[derive(Debug)]
pub struct Part {
    pub(super) name: String,
    pub(super) file: String,
    pub(super) naming: Naming,
    pub(super) hidden_slots: Vec<usize>,
    /// An index into the wardrobe's sources.
    pub(super) source: usize,
    /// The mesh nodes in that source.
    pub(super) nodes: Vec<usize>,
    /// Whether `randomize` and `next_variant` may choose it. They skip reduced levels of detail.
    pub(in crate::avatar) is_eligible: bool,
    /// An index into the manifest's `parts`.
    pub(super) entry: Option<usize>,
    pub(super) bound_meshes: OnceLock<Result<Vec<BoundMesh>, DressError>>,
}

impl Slot {
    /// The slot's name, such as `coat`, or `@hand.r` for a socket.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The slot's parts, in the order of their files.
    pub fn variants(&self) -> &[Part] {
        &self.variants
    }

    /// The index of the variant that is worn unless another is chosen.
    pub fn default_variant(&self) -> Option<usize> {
        self.default_variant
    }

    /// The index of the variant `name`, ignoring letter case. `none` and an empty name return `None`.
    pub fn find(&self, name: &str) -> Result<Option<usize>, DressError> {
        match self
            .variant_names
            .find_or_error(name, || format!("variant of {}", quote_name(&self.name)))
        {
            Err(_) if name.trim().is_empty() || name.trim().eq_ignore_ascii_case("none") => {
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

impl Part {
    /// The variant's name within its slot, such as `003`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of the part's file, as it was given to the builder.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The rule that determined the part's slot and variant names.
    pub fn naming(&self) -> Naming {
        self.naming
    }

    /// The indices of the slots that are not drawn while this part is worn.
    pub fn hides(&self) -> &[usize] {
        &self.hidden_slots
    }
}
