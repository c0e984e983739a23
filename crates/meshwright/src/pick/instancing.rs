//! Groups the primitives of models into geometries and their instances.

use glam::{DAffine3, Vec3};

use super::bvh::BvhNode;
use super::geometry::{InstanceTransform, TriangleList};
use crate::Model;
use crate::model::{Primitive, Topology};

/// The triangle lists of each bottom-level BVH, and the instances of those BVHs.
#[derive(Default)]
pub(super) struct InstanceLayout {
    pub geometries: Vec<Vec<TriangleList>>,
    pub instances: Vec<Instance>,
    pub surfaces: Vec<Surface>,
}

/// A geometry with one world transform.
pub(super) struct Instance {
    pub transform: InstanceTransform,
    pub geometry_index: usize,
    /// The surface index of the geometry's first list. The other lists have consecutive indices.
    pub first_surface_index: usize,
}

/// One primitive of one node.
pub(super) struct Surface {
    pub instance_index: usize,
    pub model_index: usize,
    pub part_index: usize,
    pub node_index: usize,
    pub primitive_index: usize,
}

impl InstanceLayout {
    /// A mesh that several nodes reference becomes one geometry. Other meshes share a geometry if their
    /// nodes are consecutive and have equal world transforms, as OBJ groups and frozen avatar parts do.
    pub fn add_model(&mut self, model_index: usize, model: &Model) {
        let mut reference_counts = vec![0_usize; model.meshes.len()];
        model
            .nodes
            .iter()
            .filter_map(|node| node.visible_mesh())
            .for_each(|mesh_index| reference_counts[mesh_index] += 1);
        let (mut geometry_index_by_mesh, mut current_transform) =
            (vec![None; model.meshes.len()], None);
        for (node_index, world_transform) in
            model.compute_world_transforms().into_iter().enumerate()
        {
            let Some(mesh_index) = model.nodes[node_index].visible_mesh() else { continue };
            let primitives = model.meshes[mesh_index].primitives.iter().enumerate();
            let primitives =
                primitives.filter(|(_, primitive)| primitive.topology == Topology::Triangles);
            let singular_transform =
                InstanceTransform::new(world_transform).is_none().then_some(world_transform);
            let is_mesh_shared = reference_counts[mesh_index] > 1
                && singular_transform.is_none()
                && model.meshes[mesh_index].primitives.len() <= BvhNode::MAX_LISTS;
            let existing_geometry_index =
                geometry_index_by_mesh[mesh_index].filter(|_| is_mesh_shared);
            current_transform = current_transform.filter(|_| !is_mesh_shared);
            for (primitive_index, primitive) in primitives {
                let is_geometry_full = self
                    .geometries
                    .last()
                    .is_some_and(|triangle_lists| triangle_lists.len() == BvhNode::MAX_LISTS);
                if current_transform.replace(world_transform) != Some(world_transform)
                    || is_geometry_full && existing_geometry_index.is_none()
                {
                    let transform = InstanceTransform::new(world_transform).unwrap_or(
                        InstanceTransform::from_translation(world_transform.translation),
                    );
                    let geometry_index = existing_geometry_index.unwrap_or(self.geometries.len());
                    self.geometries
                        .resize_with(self.geometries.len().max(geometry_index + 1), Vec::new);
                    self.instances.push(Instance {
                        transform,
                        geometry_index,
                        first_surface_index: self.surfaces.len(),
                    });
                }
                let (instance_index, part_index) =
                    (self.instances.len() - 1, model.part_of(node_index));
                self.surfaces.push(Surface {
                    instance_index,
                    model_index,
                    part_index,
                    node_index,
                    primitive_index,
                });
                if existing_geometry_index.is_none() {
                    let geometry_index = self.instances[instance_index].geometry_index;
                    self.geometries[geometry_index]
                        .push(create_triangle_list(primitive, singular_transform));
                    geometry_index_by_mesh[mesh_index] = is_mesh_shared
                        .then_some(geometry_index)
                        .or(geometry_index_by_mesh[mesh_index]);
                }
            }
            current_transform = current_transform.filter(|_| !is_mesh_shared);
        }
    }
}

/// Returns the triangles of `primitive`. The linear part of `singular_transform` is applied
/// to the positions, because rays cannot be transformed by its inverse.
fn create_triangle_list(
    primitive: &Primitive,
    singular_transform: Option<DAffine3>,
) -> TriangleList {
    let transform_positions = |world_transform: DAffine3| {
        let points = primitive.positions.iter().map(|&point| Vec3::from(point).as_dvec3());
        points.map(|point| (world_transform.matrix3 * point).as_vec3().to_array()).collect()
    };
    let positions =
        singular_transform.map_or_else(|| primitive.positions.clone(), transform_positions);
    TriangleList { positions, indices: primitive.indices.cast() }
}
