//! FBX, binary and ASCII, read through ufbx. Models are converted to metres with Y up.

mod clips;
mod curve_targets;
mod document;
mod faces;
mod keyframes;
mod layers;
mod material_maps;
mod materials;
mod meshes;
mod morphs;
mod nodes;
mod omissions;
mod parse;
mod properties;
mod shading;
mod skins;
mod strings;
mod textures;
mod transforms;
mod vertices;

use glam::{DAffine3, DVec3};

use crate::files::SideFiles;
use crate::task::CancelToken;
use crate::task::budget::DecodeBudget;
use crate::{Encoding, Error, Model, Result};

/// Reads a file. `encoding` applies to strings that are not UTF-8. The caller validates the model.
pub(crate) fn read_model(
    file_bytes: &[u8],
    external_resources: &dyn SideFiles,
    encoding: Encoding,
    cancel: &CancelToken,
) -> Result<Model> {
    // ufbx and the conversion may each use the whole budget.
    let decode_budget = DecodeBudget::for_file(file_bytes);
    let file_bytes = parse::transcode_to_utf8(file_bytes);
    let scene = parse::parse_scene(&file_bytes, decode_budget.remaining_bytes(), cancel)?;
    let mut reader = Reader {
        scene: &scene,
        encoding,
        budget: Budget { decode_budget, cancel },
        model: Model::default(),
        node_indices: vec![None; scene.nodes.len()],
    };
    omissions::report_omissions(&scene, &mut reader.model.warnings);
    reader.read_document_metadata(&file_bytes)?;
    let mesh_nodes = reader.read_nodes()?;
    if reader.model.nodes.is_empty() {
        return Err(Error::malformed("the FBX file has no objects; it may be truncated"));
    }
    let mut material_table = reader.create_material_table()?;
    let morphed_meshes = reader.read_meshes(&mesh_nodes, &mut material_table)?;
    reader.read_materials(&material_table, external_resources)?;
    reader.read_clips(&morphed_meshes)?;
    Ok(reader.model)
}

/// The state of one read.
struct Reader<'a> {
    scene: &'a ufbx::Scene,
    encoding: Encoding,
    budget: Budget<'a>,
    model: Model,
    /// For each ufbx node, by `typed_id`, its index in the model.
    node_indices: Vec<Option<usize>>,
}

impl Reader<'_> {
    fn get_node_index(&self, node: &ufbx::Node) -> Option<usize> {
        self.node_indices[node.element.typed_id as usize]
    }
}

/// Bounds the memory and the time of a conversion. Work that allocates nothing is charged as bytes.
struct Budget<'a> {
    decode_budget: DecodeBudget,
    cancel: &'a CancelToken,
}

impl Budget<'_> {
    /// Consumes `element_count` elements of `element_size` bytes, and checks for cancellation.
    fn consume(&mut self, element_count: usize, element_size: usize) -> Result<()> {
        self.decode_budget.consume(element_count, element_size)?;
        self.cancel.check()
    }
}

fn to_dvec3(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}

fn to_affine(matrix: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        matrix.m00, matrix.m10, matrix.m20, matrix.m01, matrix.m11, matrix.m21, matrix.m02,
        matrix.m12, matrix.m22, matrix.m03, matrix.m13, matrix.m23,
    ])
}

/// The first component of the property `name` of `element`, or of its template.
fn find_number(element: &ufbx::Element, name: &str) -> Option<f64> {
    // For a property that only a curve names, ufbx creates one with no value.
    let property = ufbx::find_prop(&element.props, name)?;
    property.flags.has_any(ufbx::PropFlags::VALUE_REAL).then_some(property.value_vec4.x)
}

fn find_bool(element: &ufbx::Element, name: &str) -> Option<bool> {
    find_number(element, name).map(|value| value != 0.0)
}
