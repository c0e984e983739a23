//! Reads a glTF, GLB or VRM file into a [`Model`].

mod accessors;
mod animation;
mod buffers;
mod container;
#[cfg(feature = "draco")]
mod draco;
mod materials;
mod meshes;
mod metadata;
mod nodes;
mod specular_glossiness;

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::schema::Document;
use crate::files::{Resolver, SideFiles};
use crate::model::{Buffer, Image, MaterialExtension, MorphOffsets, create_element_error};
use crate::task::CancelToken;
use crate::task::budget::DecodeBudget;
use crate::text::format_excerpt;
use crate::{Error, ErrorKind, Model, Result, WarningKind, Warnings};

/// Supported extensions, besides those of [`MaterialExtension`] and of cargo features.
const SUPPORTED_EXTENSIONS: [&str; 8] = [
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "KHR_xmp_json_ld",
    "VRMC_materials_mtoon",
];

/// Reads a file. The caller validates the result.
pub(crate) fn read_model(
    file_bytes: &Buffer<u8>,
    files: &dyn SideFiles,
    cancel: &CancelToken,
) -> Result<Model> {
    let (json, binary_chunk) = container::split_chunks(file_bytes)?;
    let json = encoding_rs::UTF_8.decode(json).0;
    let mut normalized_json = String::new();
    let has_file_line_numbers = !file_bytes.starts_with(&super::GLB_MAGIC);
    let document = container::parse_document(&json, has_file_line_numbers, &mut normalized_json)?;
    let mut reader = Reader {
        document: &document,
        binary_chunk,
        resolver: Resolver::new(files),
        cancel,
        budget: DecodeBudget::for_file(file_bytes),
        buffers: HashMap::default(),
        budgeted_paths: HashSet::default(),
        decoded_views: HashMap::default(),
        decoded_accessors: HashMap::default(),
        sparse_offsets: HashMap::default(),
        images: HashMap::default(),
        xmp_packets: metadata::XmpPackets::from_document(&document),
        vertex_remap: Vec::new(),
        warnings: Warnings::default(),
    };
    reader.check_extensions()?;

    let mut model = Model { materials: reader.read_materials()?, ..Model::default() };
    reader.read_meshes(&mut model)?;
    let node_remap = reader.read_nodes(&mut model)?;
    reader.read_skins(&mut model, &node_remap)?;
    model.clips = reader.read_clips(&node_remap)?;
    model.metadata = reader.read_metadata(&document.extras, None, None);
    model.attributions = reader.read_attributions();
    reader.warn_of_dropped_extras();
    model.warnings = reader.warnings;
    Ok(model)
}

/// The state of one read. Shared elements are decoded once, on first use.
struct Reader<'a> {
    document: &'a Document<'a>,
    /// The binary chunk of a GLB file.
    binary_chunk: Option<Buffer<u8>>,
    resolver: Resolver<'a>,
    cancel: &'a CancelToken,
    budget: DecodeBudget,
    buffers: HashMap<usize, Buffer<u8>>,
    /// The external files that have increased `budget`.
    budgeted_paths: HashSet<String>,
    /// Decompressed buffer views, by index.
    decoded_views: HashMap<usize, Buffer<u8>>,
    /// By accessor index, and the requested component type and count.
    decoded_accessors: HashMap<(usize, u32, usize), Buffer<u8>>,
    /// By accessor index.
    sparse_offsets: HashMap<usize, MorphOffsets>,
    images: HashMap<usize, Option<Arc<Image>>>,
    xmp_packets: metadata::XmpPackets,
    /// Scratch space for finding the referenced vertices.
    vertex_remap: Vec<u32>,
    warnings: Warnings,
}

impl Reader<'_> {
    /// Subtracts `element_count` elements of `element_size` bytes from the budget, and checks for
    /// cancellation.
    fn consume_budget(&mut self, element_count: usize, element_size: usize) -> Result<()> {
        self.budget.consume(element_count, element_size)?;
        self.cancel.check()
    }

    fn check_extensions(&mut self) -> Result<()> {
        let Document { extensions_required, extensions_used, extensions, materials, .. } =
            self.document;
        let is_supported = |name: &str| match name {
            "EXT_meshopt_compression" | "KHR_meshopt_compression" => cfg!(feature = "meshopt"),
            "KHR_draco_mesh_compression" => cfg!(feature = "draco"),
            _ => {
                SUPPORTED_EXTENSIONS.contains(&name) || MaterialExtension::from_name(name).is_some()
            }
        };
        // Blender marks lights as required, though the meshes do not depend on them.
        let is_unsupported = |name: &&String| !is_supported(name) && *name != "KHR_lights_punctual";
        if let Some(name) = extensions_required.iter().find(is_unsupported) {
            let name = format_excerpt(name.as_bytes());
            let message = format!(
                "the file requires the extension `{name}`, which this build does not support; \
                 export the file without that extension"
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let material_extensions: HashSet<_> = materials
            .iter()
            .flat_map(|material| material.extensions.keys())
            .filter(|name| *name != "MSFT_lod")
            .collect();
        let extension_names = extensions_used.iter().chain(extensions.keys());
        let extension_names: BTreeSet<_> = extension_names
            .filter(|&name| !is_supported(name) && !material_extensions.contains(name))
            .collect();
        for name in extension_names {
            let is_vrm = metadata::VRM_EXTENSIONS.contains(&name.as_str());
            let exception = if is_vrm { ", except for its `meta`" } else { "" };
            let message = format!(
                "the extension `{}` was ignored{exception}",
                format_excerpt(name.as_bytes())
            );
            self.warnings.add(WarningKind::Ignored, message);
        }
        Ok(())
    }
}

/// The element at `index`, or an error that names `element_kind`.
fn get_element<'a, T>(elements: &'a [T], element_kind: &str, index: usize) -> Result<&'a T> {
    elements.get(index).ok_or_else(|| {
        Error::malformed(format!(
            "{element_kind} {index} is used, but the file has {}",
            elements.len()
        ))
    })
}

/// Prefixes an error with the mesh, skin or other element in which it occurred.
fn add_element_context<'a>(
    element_kind: &'a str,
    index: usize,
    name: &'a str,
) -> impl FnOnce(Error) -> Error + 'a {
    move |mut error| {
        if error.kind == ErrorKind::Malformed {
            let problem = format!("cannot be read: {}", error.message);
            error = create_element_error(element_kind, index, name, problem);
        }
        error
    }
}
