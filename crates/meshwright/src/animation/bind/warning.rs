//! Approximations and suspected mistakes that do not prevent binding.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::error::dress::format_suggestions;
use crate::text::names::{format_name_list, quote_name};

/// Why a bound mesh or clip may not look as authored.
///
/// `Display` gives the message, and JSON contains that message as a string.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BindWarning {
    /// Bones were matched by similar name, hierarchy and rest pose, not by an equal name.
    LooseMatch {
        /// The number of such bones.
        bone_count: usize,
        /// The name of the first such bone in its own rig.
        bone: String,
        /// The skeleton's bone that it was matched with.
        target_bone: String,
    },
    /// Vertices are weighted to the bone that Blender's glTF exporter adds for unweighted vertices.
    NeutralBone {
        /// The bone's name.
        bone: String,
    },
    /// A bone was grafted close to an unmatched bone of the skeleton, so it may need an alias.
    PossibleAlias {
        /// The grafted bone's name.
        bone: String,
        /// The unmatched bone of the skeleton.
        target_bone: String,
    },
    /// A rigid mesh is parented to no bone, so it is static.
    UnattachedProp,
    /// The skeleton lacks a rigid mesh's parent joint, so an ancestor is its parent instead.
    ReparentedProp {
        /// The missing joint's name.
        bone: String,
        /// The skeleton's bones with the most similar names.
        nearest: Vec<String>,
        /// The skeleton's bone that the mesh is parented to.
        target_bone: String,
    },
    /// Clips animate bones that the skeleton lacks. Those channels were dropped.
    UnmatchedClipBones {
        /// The bones' names.
        bones: Vec<String>,
    },
}

impl fmt::Display for BindWarning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LooseMatch { bone_count, bone, target_bone } => {
                let (bone, target_bone) = (quote_name(bone), quote_name(target_bone));
                match bone_count {
                    1 => write!(formatter, "bone {bone} was matched with {target_bone}")?,
                    _ => write!(
                        formatter,
                        "{bone_count} bones were matched, such as {bone} with {target_bone},"
                    )?,
                }
                formatter.write_str(" by similar name, hierarchy and rest pose")
            }
            Self::NeutralBone { bone } => write!(
                formatter,
                "bone {} has vertices that were exported without weights; \
                 they follow only the skeleton's root node",
                quote_name(bone)
            ),
            Self::PossibleAlias { bone, target_bone } => write!(
                formatter,
                "bone {} was grafted, so no clip animates it; \
                 if it is the skeleton's {}, add an alias",
                quote_name(bone),
                quote_name(target_bone)
            ),
            Self::UnattachedProp => formatter.write_str(
                "the mesh is parented to no bone of the skeleton and will not move; \
                 give it a `socket`",
            ),
            Self::ReparentedProp { bone, nearest, target_bone } => write!(
                formatter,
                "the skeleton has no bone {}{}, so the mesh is parented to {}",
                quote_name(bone),
                format_suggestions(nearest),
                quote_name(target_bone)
            ),
            Self::UnmatchedClipBones { bones } => {
                write!(
                    formatter,
                    "the skeleton lacks these animated bones: {}",
                    format_name_list(bones)
                )
            }
        }
    }
}

impl Serialize for BindWarning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
