//! Errors of building a wardrobe, binding a part and changing an outfit.

mod invalid_input;

pub use invalid_input::{DocumentKind, InvalidInput};

use crate::text::names::{self, format_name_list, quote_name};

/// A rejected wardrobe or avatar operation. The operation has changed no state.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DressError {
    /// A slot, variant, clip, morph, outfit, bone or field name does not exist.
    #[error("there is no {what} called {}; {}", quote_name(.wanted), format_choices(.nearest, .known))]
    Unknown {
        /// The kind of element, such as `slot`.
        what: String,
        /// The requested name.
        wanted: String,
        /// The most similar existing name, if any is similar.
        nearest: Option<String>,
        /// All existing names.
        known: Vec<String>,
    },
    /// A part is weighted to a bone that the skeleton lacks, and that has no matched ancestor.
    #[error(
        "cannot bind {}: the skeleton has neither its bone {} nor an ancestor of that bone{}; \
         if the skeleton has the bone under another name, add an alias to the manifest",
        quote_name(.part), quote_name(.bone), format_suggestions(.nearest)
    )]
    MissingBone {
        /// The name of the part, or of the clip file.
        part: String,
        /// The bone's name in the part.
        bone: String,
        /// The skeleton's bones with the most similar names.
        nearest: Vec<String>,
    },
    /// A part's bone matches several bones of the skeleton equally well.
    #[error(
        "cannot bind {}: its bone {} matches the skeleton's bones {} equally well; \
         give those bones distinct names",
        quote_name(.part), quote_name(.bone), format_name_list(.candidates)
    )]
    AmbiguousBone {
        /// The name of the part, or of the clip file.
        part: String,
        /// The bone's name in the part.
        bone: String,
        /// The matching bones of the skeleton.
        candidates: Vec<String>,
    },
    /// A manifest, outfit, pattern, skeleton or argument is invalid.
    #[error(transparent)]
    Invalid(#[from] InvalidInput),
    /// A file could not be read.
    #[error(transparent)]
    Load(#[from] crate::Error),
}

impl DressError {
    pub(crate) fn from_unknown_name(
        element_kind: impl Into<String>,
        requested_name: &str,
        known_names: &[impl AsRef<str>],
    ) -> Self {
        let known_names = known_names.iter().map(AsRef::as_ref);
        Self::Unknown {
            what: element_kind.into(),
            wanted: requested_name.to_owned(),
            nearest: names::find_similar_names(requested_name, known_names.clone())
                .into_iter()
                .next(),
            known: known_names.map(str::to_owned).collect(),
        }
    }
}

fn format_choices(nearest_name: &Option<String>, known_names: &[String]) -> String {
    let choices = format_name_list(known_names);
    match nearest_name {
        Some(name) => format!("did you mean {}? The choices are {choices}", quote_name(name)),
        None if known_names.is_empty() => "none is defined".into(),
        None => format!("the choices are {choices}"),
    }
}

/// Formats `similar_names` in parentheses with a leading space, or as "" if it is empty.
pub(crate) fn format_suggestions(similar_names: &[String]) -> String {
    match similar_names {
        [] => String::new(),
        _ => format!(" (nearest: {})", format_name_list(similar_names)),
    }
}
