//! The causes of [`DressError::Invalid`](super::DressError::Invalid).

use std::fmt;

use crate::text::names::{format_name_list, quote_name};

/// The kind of JSON document or object that failed to parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DocumentKind {
    /// A manifest.
    Manifest,
    /// An entry of a manifest's `parts`.
    Part,
    /// An outfit.
    Outfit,
    /// A list of outfits.
    OutfitList,
}

impl fmt::Display for DocumentKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Manifest => "manifest",
            Self::Part => "part",
            Self::Outfit => "outfit",
            Self::OutfitList => "list of outfits",
        })
    }
}

/// Why a manifest, outfit, pattern, skeleton or argument is invalid. `Display` gives the message.
///
/// ```
/// use meshwright::avatar::{DressError, InvalidInput, Manifest};
///
/// let result = Manifest::from_json(r#"{"version": 2}"#);
/// assert!(matches!(result, Err(DressError::Invalid(InvalidInput::UnsupportedVersion { .. }))));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidInput {
    /// A JSON document exceeds the size limit.
    #[error("the {document} is larger than {} MiB", .max_bytes >> 20)]
    DocumentTooLarge {
        /// The kind of document.
        document: DocumentKind,
        /// The size limit.
        max_bytes: usize,
    },
    /// A JSON document is not valid UTF-8.
    #[error("the {document} is not UTF-8; save it with that encoding")]
    NotUtf8 {
        /// The kind of document.
        document: DocumentKind,
    },
    /// A document has a JSON syntax error.
    #[error("the {document} is not JSON: {detail}")]
    JsonSyntax {
        /// The kind of document.
        document: DocumentKind,
        /// The parser's message, with the position and the probable cause.
        detail: String,
    },
    /// A document's `version` is not one that this release reads.
    #[error("the {document} has version {}: expected at most {max_version}", quote_name(.version))]
    UnsupportedVersion {
        /// The kind of document.
        document: DocumentKind,
        /// The JSON text of the `version` field.
        version: String,
        /// The latest supported version.
        max_version: u64,
    },
    /// A JSON value is not an object.
    #[error("invalid {document} {}: expected a JSON object in braces", quote_name(.json))]
    NotAnObject {
        /// The expected kind of object.
        document: DocumentKind,
        /// The JSON text of the value.
        json: String,
    },
    /// Two keys of a JSON object are spellings of the same field.
    #[error("the {document} has the field `{field}` twice")]
    DuplicateField {
        /// The kind of object.
        document: DocumentKind,
        /// The field's canonical name.
        field: String,
    },
    /// A field's value has the wrong type.
    #[error("invalid `{field}` in the {document}: {detail}")]
    FieldValue {
        /// The kind of object.
        document: DocumentKind,
        /// The field's canonical name.
        field: String,
        /// The actual and the expected type.
        detail: String,
    },

    /// A manifest's part has no `slot` or no `variant`.
    #[error("the part {} needs a `slot` and a `variant`", quote_name(.json))]
    UnnamedPart {
        /// The JSON text of the part.
        json: String,
    },
    /// A manifest's part has a transform but no `socket`.
    #[error("the part {} needs a `socket` for its `translation`, `rotation` or `scale`", quote_name(.json))]
    TransformWithoutSocket {
        /// The JSON text of the part.
        json: String,
    },
    /// A manifest's part has a `scale` of zero or less.
    #[error("the part {} needs a `scale` above zero", quote_name(.json))]
    NonPositiveScale {
        /// The JSON text of the part.
        json: String,
    },
    /// A manifest has two entries for one variant.
    #[error("the manifest lists {} twice", quote_name(&format!("{slot}={variant}")))]
    DuplicatePart {
        /// The slot's name.
        slot: String,
        /// The variant's name.
        variant: String,
    },
    /// A rule of a manifest's `hides` hides its own slot.
    #[error("the `hides` rule {} hides its own slot", quote_name(.rule))]
    SelfHidingSlot {
        /// The rule's key.
        rule: String,
    },
    /// A socket names a bone that several parts graft onto the skeleton.
    #[error("`socket` {} is ambiguous: several parts have a bone with that name; rename one", quote_name(.bone))]
    AmbiguousSocket {
        /// The bone's name.
        bone: String,
    },

    /// A naming pattern has a `{` without a `}`.
    #[error("the pattern {} has an unclosed brace", quote_name(.pattern))]
    UnclosedPlaceholder {
        /// The pattern.
        pattern: String,
    },
    /// A naming pattern has no `{slot}`.
    #[error("the pattern {} has no {{slot}}: expected one like {{variant}}_{{slot}}", quote_name(.pattern))]
    MissingSlotPlaceholder {
        /// The pattern.
        pattern: String,
    },
    /// A naming pattern has two placeholders with no text between them.
    #[error("the pattern {} needs a separator between its placeholders", quote_name(.pattern))]
    AdjacentPlaceholders {
        /// The pattern.
        pattern: String,
    },
    /// A naming pattern matches no mesh.
    #[error("no name matches the pattern {}", quote_name(.pattern))]
    UnmatchedPattern {
        /// The pattern.
        pattern: String,
    },

    /// A wardrobe has no file of parts.
    #[error("a wardrobe needs at least one file of parts")]
    NoParts,
    /// A wardrobe has more than one manifest.
    #[error("a wardrobe has one manifest at most, but these were found: {}", format_name_list(.files))]
    MultipleManifests {
        /// The manifests' names.
        files: Vec<String>,
    },
    /// A clip file animates no bone and no morph.
    #[error("{} has no clip that animates a bone or a morph", quote_name(.file))]
    NoAnimation {
        /// The file's name.
        file: String,
    },
    /// A clip file animates a rig that does not match the skeleton.
    #[error(
        "the clips of {} animate {}, but the skeleton's bones are {}; add aliases to the manifest",
        quote_name(.file), format_name_list(.unmatched_bones), format_name_list(.skeleton_bones)
    )]
    IncompatibleClips {
        /// The file's name.
        file: String,
        /// The animated bones that have no match.
        unmatched_bones: Vec<String>,
        /// The names of the skeleton's bones.
        skeleton_bones: Vec<String>,
    },

    /// A list of outfits is empty, or has no `outfits`.
    #[error(
        r#"there are no outfits: expected {{"outfits": [{{"name": "a", "wear": {{"coat": "003"}}}}]}}"#
    )]
    NoOutfits,
    /// An outfit's text has an item that is not `slot=variant`.
    #[error("invalid choice {}: expected `slot=variant`, such as `coat=003`", quote_name(.text))]
    ChoiceSyntax {
        /// The item.
        text: String,
    },
    /// A morph weight is NaN, or infinite as an `f32`.
    #[error("the weight of {} is NaN or too large: expected a finite number", quote_name(.morph))]
    NonFiniteMorphWeight {
        /// The morph's name.
        morph: String,
    },
    /// A slot index is out of range.
    #[error("slot index {slot} is out of range: the slot count is {slot_count}")]
    SlotIndex {
        /// The index.
        slot: usize,
        /// The number of slots.
        slot_count: usize,
    },
    /// A pair of slot and variant indices identifies no part.
    #[error("there is no variant with index {variant} in the slot with index {slot}")]
    VariantIndex {
        /// The slot index.
        slot: usize,
        /// The variant index.
        variant: usize,
    },
    /// A list of variants does not have one entry per slot.
    #[error("`worn` has {variant_count} entries: expected {slot_count}, one per slot")]
    VariantCount {
        /// The length of the list.
        variant_count: usize,
        /// The number of slots.
        slot_count: usize,
    },

    /// A bone precedes its parent, or is its own parent.
    #[error("bone {} must come after its parent, which has index {parent}", quote_name(.bone))]
    BoneOrder {
        /// The bone's name.
        bone: String,
        /// The parent's index.
        parent: usize,
    },
    /// A skin's joint is not a bone of its skeleton.
    #[error("joint {joint} of skin {} is out of range: the bone count is {bone_count}", quote_name(.skin))]
    JointIndex {
        /// The skin's name.
        skin: String,
        /// The bone index that the skin lists.
        joint: usize,
        /// The number of bones.
        bone_count: usize,
    },
    /// A skin does not have one inverse bind matrix per joint.
    #[error("skin {} has {joint_count} joints but {matrix_count} inverse bind matrices", quote_name(.skin))]
    InverseBindCount {
        /// The skin's name.
        skin: String,
        /// The number of joints.
        joint_count: usize,
        /// The number of inverse bind matrices.
        matrix_count: usize,
    },
    /// A rigid mesh's parent is not a bone of its skeleton.
    #[error("`parent` {parent} of {} is out of range: the bone count is {bone_count}", quote_name(.mesh))]
    ParentIndex {
        /// The mesh's name.
        mesh: String,
        /// The bone index.
        parent: usize,
        /// The number of bones.
        bone_count: usize,
    },

    /// The text of a `Moment` is not `clip` or `clip@seconds`.
    #[error("invalid pose {}: expected `clip@seconds` with seconds >= 0, such as `walk@0.4`", quote_name(.text))]
    MomentSyntax {
        /// The text.
        text: String,
    },
    /// `BakeOptions::max_atlas` is out of range.
    #[error("the maximum atlas size is {size}: expected 64 to 16,384 pixels")]
    AtlasSize {
        /// The requested size in pixels.
        size: u32,
    },
}
