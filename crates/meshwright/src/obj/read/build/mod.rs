//! Construction of nodes and meshes from the parsed content of a file.

mod batches;
mod colors;
mod face_normals;
mod hierarchy;
mod indexing;
mod normals;
mod pieces;
mod two_sided;

use std::mem::take;

use super::ReadOptions;
use super::chunk::{Attributes, MrgbColors};
use super::document::ObjContent;
use super::elements::{FACES, NORMAL, POSITION, TOPOLOGIES, UV};
use super::group_table::{Batch, GroupTable, IndexSet};
use super::mtl::MaterialUse;
use crate::geometry::{WorldPositions, gather_values};
use crate::model::{Bounds, Buffer, MAX_POSITION_ERROR, Placement, Primitive, Topology};
use crate::task::parallel;
use crate::{Hint, Model, Result, WarningKind};
use colors::VertexColors;
use pieces::Piece;

/// From this piece count on, nodes are built concurrently with the vertex buffers.
const MIN_PIECES_FOR_CONCURRENCY: usize = 2000;

/// A primitive whose vertices are still indices into the file's attribute arrays.
#[derive(Clone)]
struct IndexedPrimitive {
    batch: Batch,
    topology: Topology,
    indices: Buffer<u32>,
    /// For each attribute, the index in the file of each vertex's value. Empty if it is absent.
    attribute_indices: [Buffer<u32>; 3],
    /// In file coordinates.
    bounds: Bounds,
}

/// Returns the model without materials, and the materials that its primitives reference.
pub(super) fn build_model(
    content: ObjContent,
    group_table: &mut GroupTable,
    options: &ReadOptions,
) -> Result<(Model, Vec<MaterialUse>)> {
    let ObjContent { mut attributes, mut elements, mrgb_colors, warnings } = content;
    let mut model = Model { warnings, placement: options.placement, ..Model::default() };
    two_sided::separate_two_sided_faces(&elements[FACES], &attributes.positions, group_table);
    let group_table = &*group_table;
    let has_zero_normals = model.warnings.count(WarningKind::BadNormal) > 0;
    normals::generate_missing_normals(
        &mut elements[FACES],
        &mut attributes,
        group_table,
        options.normals,
        has_zero_normals,
    );
    options.cancel.check()?;

    let mut primitives = Vec::new();
    for ((mut elements, spans), topology) in
        elements.into_iter().zip(&group_table.spans).zip(TOPOLOGIES)
    {
        if !spans.is_empty() {
            let batches = batches::sort_by_batch(&mut elements, spans, &group_table.batches.values);
            let positions = &attributes.positions;
            indexing::build_indexed_primitives(
                topology,
                elements,
                &batches,
                positions,
                &mut primitives,
            )?;
        }
    }
    primitives.sort_by_key(|primitive| primitive.batch.part_index);
    options.cancel.check()?;

    model.file_bounds = merge_bounds(&primitives);
    if options.recenter {
        model.placement = model.placement.centered_on(model.file_bounds.center());
    }
    let placement = model.placement;
    placement.check_range(model.file_bounds)?;
    let positions = WorldPositions { file_positions: &attributes.positions, placement };
    let (mut primitives, pieces) = pieces::split_into_pieces(primitives, positions);
    options.cancel.check()?;

    let ((), (vertex_buffers, max_error)) = parallel::join(
        pieces.len() >= MIN_PIECES_FOR_CONCURRENCY,
        || hierarchy::build_node_hierarchy(&mut model, group_table, &pieces, options.encoding),
        || build_vertex_buffers(&mut primitives, &pieces, attributes, &mrgb_colors, placement),
    );
    let mut material_keys = IndexSet::default();
    let mut primitives = primitives.into_iter().zip(vertex_buffers).map(|(primitive, vertices)| {
        let IndexedPrimitive { batch, topology, indices, .. } = primitive;
        let key = (batch.material, !vertices.colors.is_empty(), batch.is_single_sided);
        Primitive {
            topology,
            indices,
            material: Some(material_keys.insert_full(key).0),
            ..vertices
        }
    });
    for (mesh, piece) in model.meshes.iter_mut().zip(&pieces) {
        mesh.primitives.extend(primitives.by_ref().take(piece.primitive_range.len()));
    }
    model.max_error = max_error;
    if max_error > MAX_POSITION_ERROR {
        let message = format!(
            "max_error is {:.3} mm: some triangles or objects are too large to split into pieces \
             that are accurate to 0.25 mm",
            max_error * 1000.0
        );
        model.warnings.add_with_hint(WarningKind::Precision, &message, Hint::SetScale);
    }
    let material_uses =
        material_keys.into_iter().map(|(name, has_colors, is_single_sided)| MaterialUse {
            name: group_table.get_name(name).into(),
            has_colors,
            is_single_sided,
            udim_tile: None,
        });
    Ok((model, material_uses.collect()))
}

/// Returns a [`Primitive`] with only vertex attributes for each of `primitives`, and the largest
/// position error in metres.
fn build_vertex_buffers(
    primitives: &mut [IndexedPrimitive],
    pieces: &[Piece],
    Attributes { positions, colors, uvs, normals }: Attributes,
    mrgb_colors: &[MrgbColors],
    placement: Placement,
) -> (impl Iterator<Item = Primitive> + use<>, f64) {
    // Each attribute's inputs are freed before the next is gathered, which lowers peak memory.
    let colors = VertexColors::new(colors, mrgb_colors, positions.len()).gather_linear(primitives);
    let world_positions = WorldPositions { file_positions: &positions, placement };
    let (local_positions, max_error) =
        pieces::quantize_positions(primitives, pieces, world_positions);
    drop(positions);
    for primitive in primitives.iter_mut() {
        primitive.attribute_indices[POSITION] = Buffer::default();
    }
    let uvs = gather_attribute(primitives, UV, move |index| {
        uvs.get(index).copied().unwrap_or([0.0, 1.0])
    });
    let normals = gather_attribute(primitives, NORMAL, move |index| {
        placement.up.rotate_to_y_up(normals[index])
    });

    let (mut colors, mut uvs, mut normals) =
        (colors.into_iter(), uvs.into_iter(), normals.into_iter());
    let vertex_buffers = local_positions.into_iter().map(move |positions| Primitive {
        positions,
        normals: normals.next().unwrap_or_default(),
        uvs: uvs.next().filter(|uvs| !uvs.is_empty()).map_or(Vec::new(), |uvs| vec![uvs]),
        colors: colors.next().unwrap_or_default(),
        ..Primitive::default()
    });
    (vertex_buffers, max_error)
}

/// Gathers `attribute` for each of `primitives`, and frees its indices. The result is empty if no
/// primitive has the attribute.
fn gather_attribute<T: bytemuck::Pod + Send>(
    primitives: &mut [IndexedPrimitive],
    attribute: usize,
    get_value: impl Fn(usize) -> T + Sync,
) -> Vec<Buffer<T>> {
    gather_values(
        take_attribute_indices(primitives, attribute).iter().map(|index_list| &**index_list),
        get_value,
    )
}

fn take_attribute_indices(
    primitives: &mut [IndexedPrimitive],
    attribute: usize,
) -> Vec<Buffer<u32>> {
    if primitives.iter().all(|primitive| primitive.attribute_indices[attribute].is_empty()) {
        return Vec::new();
    }
    primitives
        .iter_mut()
        .map(|primitive| take(&mut primitive.attribute_indices[attribute]))
        .collect()
}

fn merge_bounds(primitives: &[IndexedPrimitive]) -> Bounds {
    primitives.iter().map(|primitive| primitive.bounds).fold(Bounds::default(), Bounds::union)
}
