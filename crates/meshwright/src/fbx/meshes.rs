//! Meshes, and their instances on nodes.

use foldhash::HashMap;
use glam::{DAffine3, DMat3, DVec3};

use super::faces::group_faces;
use super::materials::MaterialTable;
use super::morphs::BlendShapes;
use super::omissions::report_mesh_omissions;
use super::skins::{SkinCache, SkinWeights};
use super::transforms::convert_transform;
use super::vertices::{VertexSpace, build_vertices, get_color};
use super::{Reader, to_affine};
use crate::model::{Bounds, MAX_POSITION_ERROR, Mesh, Node, Primitive, Transform};
use crate::{Result, WarningKind};

/// Within this many metres of its origin, `f32` has a position error of at most 0.25 mm.
const MAX_ORIGIN_DISTANCE: f64 = 2048.0;

/// A mesh in the model, and the data shared by its instances.
#[derive(Clone, Copy)]
pub struct ConvertedMesh {
    mesh_index: usize,
    pub space: VertexSpace,
    /// The largest rounding error of a position, in the mesh's own units.
    max_position_error: f64,
    /// Whether some vertices have no skin weights, and are bound to the node.
    pub has_unweighted_vertices: bool,
}

/// An instance of a mesh that has blend shapes.
pub struct MorphedMesh<'a> {
    pub node_index: usize,
    pub source_mesh: &'a ufbx::Mesh,
}

impl<'a> Reader<'a> {
    pub(super) fn read_meshes(
        &mut self,
        mesh_nodes: &[&'a ufbx::Node],
        material_table: &mut MaterialTable,
    ) -> Result<Vec<MorphedMesh<'a>>> {
        let (mut mesh_cache, mut skin_cache) = (HashMap::default(), SkinCache::default());
        let mut morphed_meshes = Vec::new();
        let instances = mesh_nodes.iter().flat_map(|&node| {
            let meshes = (&node.all_attribs).into_iter().filter_map(ufbx::as_mesh);
            meshes.map(move |mesh| (node, mesh))
        });
        for (node, source_mesh) in instances {
            let Some(node_index) = self.get_node_index(node) else { continue };
            self.budget
                .consume(1, size_of::<Node>() + size_of::<usize>() * node.materials.len())?;
            // Materials belong to the node, so instances may differ in them.
            let slot_material_ids: Vec<usize> =
                node.materials.iter().map(|material| material.element.typed_id as usize).collect();
            let cache_key = (source_mesh.element.typed_id, slot_material_ids);
            let converted_mesh = match mesh_cache.get(&cache_key) {
                Some(&converted_mesh) => converted_mesh,
                None => self.convert_mesh(
                    source_mesh,
                    find_bakable_transform(node, source_mesh),
                    &cache_key.1,
                    material_table,
                )?,
            };
            mesh_cache.insert(cache_key, converted_mesh);

            let node_index = self.add_instance(node, node_index, &converted_mesh);
            self.attach_skin(source_mesh, &converted_mesh, node_index, &mut skin_cache)?;
            if !self.model.meshes[converted_mesh.mesh_index].morphs.is_empty() {
                morphed_meshes.push(MorphedMesh { node_index, source_mesh });
            }
        }
        // Clear `is_hidden` on each node that has no mesh, as when its meshes are all on pieces.
        self.model.nodes.iter_mut().for_each(|node| node.is_hidden &= node.mesh.is_some());
        if self.model.max_error > MAX_POSITION_ERROR {
            let error_millimetres = self.model.max_error * 1000.0;
            let message = format!(
                "a mesh is so large that vertices moved by up to {error_millimetres:.2} mm"
            );
            self.model.warnings.add(WarningKind::Precision, message);
        }
        Ok(morphed_meshes)
    }

    /// Returns the index of the node that holds `mesh`: `node_index`, or a new child of it.
    fn add_instance(
        &mut self,
        node: &ufbx::Node,
        node_index: usize,
        mesh: &ConvertedMesh,
    ) -> usize {
        let is_baked = mesh.space.baked_transform.is_some();
        let world_matrix =
            to_affine(if is_baked { &node.node_to_world } else { &node.geometry_to_world });
        let axis_scales = [0, 1, 2].map(|axis| world_matrix.matrix3.col(axis).length());
        let max_position_error =
            mesh.max_position_error * axis_scales.into_iter().fold(0.0, f64::max);
        self.model.max_error = self.model.max_error.max(max_position_error);

        let mut transform = if is_baked {
            Transform::IDENTITY
        } else {
            convert_transform(&node.geometry_transform)
        };
        transform.translation = transform.to_affine().transform_point3(mesh.space.origin).into();
        let nodes = &mut self.model.nodes;
        if transform == Transform::IDENTITY && nodes[node_index].mesh.is_none() {
            nodes[node_index].mesh = Some(mesh.mesh_index);
            return node_index;
        }

        // Clips are matched to nodes by name, so only a piece with its own origin repeats one.
        let has_origin = mesh.space.origin != DVec3::ZERO;
        nodes.push(Node {
            name: if has_origin { nodes[node_index].name.clone() } else { String::new() },
            parent: Some(node_index),
            transform,
            mesh: Some(mesh.mesh_index),
            is_piece: true,
            is_hidden: nodes[node_index].is_hidden,
            ..Node::default()
        });
        nodes.len() - 1
    }

    /// `slot_material_ids` has the `typed_id` of the material in each of the node's slots.
    fn convert_mesh(
        &mut self,
        source_mesh: &ufbx::Mesh,
        baked_transform: Option<DAffine3>,
        slot_material_ids: &[usize],
        material_table: &mut MaterialTable,
    ) -> Result<ConvertedMesh> {
        report_mesh_omissions(source_mesh, &mut self.model.warnings);
        let skin_weights = SkinWeights::from_mesh(source_mesh);
        let attribute_set_count = source_mesh.uv_sets.len()
            + skin_weights.as_ref().map_or(0, |weights| 3 * weights.influence_set_count);
        self.budget.consume(source_mesh.num_indices, 64 + 8 * attribute_set_count)?;
        self.budget.consume(source_mesh.num_vertices, 8)?;

        let mut space = VertexSpace { baked_transform, origin: DVec3::ZERO };
        let points = source_mesh.vertices.iter();
        let bounds = Bounds::of(points.clone().map(|&point| space.transform_point(point)));
        let center = DVec3::from(bounds.center());
        if center.is_finite() && center.length() > MAX_ORIGIN_DISTANCE && skin_weights.is_none() {
            space.origin = (center / 256.0).round() * 256.0;
        }
        let squared_errors = (points.map(|&point| space.transform_point(point)))
            .map(|position| position.as_vec3().as_dvec3().distance_squared(position));

        let (mut primitives, mut control_points) = (Vec::new(), Vec::new());
        for (group_key, corners) in group_faces(source_mesh, slot_material_ids) {
            let (material, selection) = material_table.select_variant(source_mesh, group_key);
            let is_tinted = |&corner: &u32| get_color(source_mesh, corner as usize) != [1.0; 4];
            if source_mesh.vertex_color.exists
                && !selection.has_colors
                && corners.iter().any(is_tinted)
            {
                let message =
                    "vertex colours were omitted where the material has a base colour texture";
                self.model.warnings.add(WarningKind::Ignored, message);
            }
            let (primitive, point_indices) =
                build_vertices(source_mesh, &corners, &space, &selection);
            primitives.push(Primitive {
                topology: group_key.topology,
                material,
                influences: skin_weights
                    .as_ref()
                    .map_or(Vec::new(), |weights| weights.build_influences(&point_indices)),
                ..primitive
            });
            control_points.push(point_indices);
        }
        let shapes = BlendShapes::from_mesh(source_mesh, &mut self.budget)?;
        shapes.add_targets(&mut primitives, &control_points, &mut self.budget)?;
        let mesh = Mesh {
            name: self.decode_name(&source_mesh.element)?,
            primitives,
            morphs: self.read_morphs(&shapes)?,
            metadata: self.read_user_properties(&source_mesh.element.props)?,
        };
        self.model.meshes.push(mesh);
        if skin_weights.as_ref().is_some_and(SkinWeights::uses_dual_quaternions) {
            let message = "dual-quaternion skinning was converted to linear skinning";
            self.model.warnings.add(WarningKind::Approximated, message);
        }
        Ok(ConvertedMesh {
            mesh_index: self.model.meshes.len() - 1,
            space,
            max_position_error: squared_errors.fold(0.0, f64::max).sqrt(),
            has_unweighted_vertices: skin_weights
                .is_some_and(|weights| weights.has_unweighted_vertices()),
        })
    }
}

/// The geometric transform of `node`, if it affects only `mesh`'s vertex attributes and no other
/// instance. Otherwise the transform becomes a child node.
fn find_bakable_transform(node: &ufbx::Node, mesh: &ufbx::Mesh) -> Option<DAffine3> {
    let transform = to_affine(&node.geometry_to_node);
    let is_bakable = node.has_geometry_transform
        && mesh.element.instances.len() == 1
        && transform.matrix3.determinant() > 0.0
        && (mesh.blend_deformers.is_empty() || transform.matrix3 == DMat3::IDENTITY);
    is_bakable.then_some(transform)
}
