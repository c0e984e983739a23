//! glTF 2.0. [`Loader`](crate::Loader) reads it, and [`write_glb`] writes it.

mod attribution;
#[cfg(feature = "meshopt")]
mod meshopt;
#[cfg(feature = "gltf")]
mod read;
#[cfg_attr(not(feature = "gltf"), allow(dead_code))]
mod schema;
mod write;

#[cfg(feature = "gltf")]
pub(crate) use read::read_model;
pub(crate) use write::write_glb_to;
#[cfg(feature = "meshopt")]
pub use write::write_meshopt_glb;
pub use write::{GlbOptions, write_glb, write_glb_with_options};

use crate::model::MinFilter;
use schema::gl;

const GLB_MAGIC: [u8; 4] = *b"glTF";
const JSON_CHUNK: [u8; 4] = *b"JSON";
const BINARY_CHUNK: [u8; 4] = *b"BIN\0";

/// The key in a node's `extras` that holds [`Node::is_piece`](crate::model::Node::is_piece).
const PIECE_KEY: &str = "meshwrightPiece";
/// The key in a mesh's `extras` that by convention holds the names of its morph targets.
const TARGET_NAMES_KEY: &str = "targetNames";

const XMP_EXTENSION: &str = "KHR_xmp_json_ld";
const VISIBILITY_EXTENSION: &str = "KHR_node_visibility";
/// The key in [`Extension::textures`](crate::model::Extension::textures) for an extension that is
/// itself a texture reference, as `MOZ_lightmap` is.
const ROOT_TEXTURE_KEY: &str = "";

const MIN_FILTERS: [(u32, MinFilter); 6] = [
    (gl::NEAREST, MinFilter::Nearest),
    (gl::LINEAR, MinFilter::Linear),
    (gl::NEAREST_MIPMAP_NEAREST, MinFilter::NearestMipmapNearest),
    (gl::LINEAR_MIPMAP_NEAREST, MinFilter::LinearMipmapNearest),
    (gl::NEAREST_MIPMAP_LINEAR, MinFilter::NearestMipmapLinear),
    (gl::LINEAR_MIPMAP_LINEAR, MinFilter::LinearMipmapLinear),
];
