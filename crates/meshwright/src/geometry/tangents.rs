//! Tangent generation by Morten Mikkelsen's MikkTSpace, which glTF specifies and normal-map bakers
//! use.
//!
//! At each vertex, edge-connected triangles with the same UV orientation share a tangent: the mean
//! of their tangents, weighted by corner angle. Few vertices depend on each other, so this runs in
//! parallel and in linear time. A test compares the result with the reference implementation.

use foldhash::HashMap;
use glam::{Vec2, Vec3A};

use super::remap::{find_first_occurrences, to_position_key};
use super::shading::compute_corner_angle;
use crate::model::{Model, Primitive, Topology};
use crate::task::{memory, parallel};

impl Model {
    /// Generates MikkTSpace tangents for all triangles that have texture coordinates and no
    /// tangents.
    ///
    /// The tangents follow the UV set of the normal texture. Triangles without normals get flat
    /// normals, and a vertex is split where its triangles need different tangents.
    pub fn generate_tangents(&mut self) {
        self.add_tangents(true);
    }

    /// Like [`generate_tangents`](Self::generate_tangents), but only for materials with a normal
    /// texture.
    pub fn generate_needed_tangents(&mut self) {
        self.add_tangents(false);
    }

    fn add_tangents(&mut self, includes_all_materials: bool) {
        let primitives = self.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
        let jobs = primitives.filter_map(|primitive| {
            let material = primitive.material.map(|material| &self.materials[material]);
            let uv_set = material
                .and_then(|material| material.normal_texture.as_ref())
                .map(|texture| texture.uv_set);
            let uv_set = uv_set.or(includes_all_materials.then_some(0))?;
            (primitive.tangents.is_empty() && primitive.can_have_tangents(uv_set))
                .then_some((primitive, uv_set))
        });
        parallel::map_weighted(
            jobs,
            |(primitive, _)| primitive.indices.len(),
            |(): &mut (), (primitive, uv_set)| primitive.add_tangents(uv_set),
        );
    }
}

impl Primitive {
    pub(crate) fn can_have_tangents(&self, uv_set: usize) -> bool {
        self.topology == Topology::Triangles && uv_set < self.uvs.len()
    }

    pub(crate) fn add_tangents(&mut self, uv_set: usize) {
        if self.normals.is_empty() {
            self.generate_flat_normals();
        }
        let mesh =
            MeshAdjacency::new(&self.indices, &self.positions, &self.normals, &self.uvs[uv_set]);
        let mut tangents = memory::allocate_zeroed(self.positions.len());
        let jobs =
            tangents.chunks_mut(VERTICES_PER_JOB).zip((0..).step_by(VERTICES_PER_JOB)).collect();
        let job_results =
            parallel::map(jobs, |(tangents, first_vertex): (&mut [[f32; 4]], usize)| {
                let (mut fans, mut deferred_vertices) = (TriangleFans::default(), Vec::new());
                let vertices = first_vertex..first_vertex + tangents.len();
                for vertex in
                    vertices.filter(|&vertex| mesh.vertex_remap[vertex] as usize == vertex)
                {
                    fans.wedges.clear();
                    fans.add_vertex(&mesh, vertex);
                    let is_degenerate = fans.wedges.iter().map(|wedge| wedge.sign == 0.0);
                    if is_degenerate.clone().min() == is_degenerate.max() {
                        fans.assign_tangents(&mesh, 0..fans.wedges.len(), tangents, first_vertex);
                    } else {
                        deferred_vertices.push(vertex);
                    }
                }
                (fans.split_corners, deferred_vertices)
            });
        // A triangle with zero UV area takes the sign of the first group that includes it at any of
        // its vertices. Those vertices are therefore processed sequentially, in corner order.
        let mut fans = TriangleFans::default();
        for (split_corners, deferred_vertices) in job_results {
            fans.split_corners.extend(split_corners);
            deferred_vertices.into_iter().for_each(|vertex| fans.add_vertex(&mesh, vertex));
        }
        let mut wedge_order: Vec<usize> = (0..fans.wedges.len()).collect();
        wedge_order.sort_unstable_by_key(|&wedge| fans.wedges[wedge].corner);
        fans.assign_tangents(&mesh, wedge_order.into_iter(), &mut tangents, 0);
        for (vertex, &first_occurrence) in mesh.vertex_remap.iter().enumerate() {
            tangents[vertex] = match tangents[first_occurrence as usize] {
                UNSET_TANGENT => mesh.normalize_tangent(vertex, Vec3A::ZERO, 1.0),
                tangent => tangent,
            };
        }
        drop(mesh);
        if fans.split_corners.is_empty() {
            self.tangents = tangents.into();
            return;
        }
        let mut tangent_indices = self.indices.to_vec();
        for (corner, tangent) in fans.split_corners {
            tangent_indices[corner as usize] = tangents.len() as u32;
            tangents.push(tangent);
        }
        self.tangents = self.split_vertices_by(|corner| tangents[tangent_indices[corner] as usize]);
    }
}

const VERTICES_PER_JOB: usize = 1 << 13;
const UNSET_TANGENT: [f32; 4] = [0.0; 4];

/// Indexed triangles with vertex-to-corner adjacency.
struct MeshAdjacency<'a> {
    indices: &'a [u32],
    positions: &'a [[f32; 3]],
    normals: &'a [[f32; 3]],
    uvs: &'a [[f32; 2]],
    /// For each vertex, the first vertex with the same position, normal and UV, which represents
    /// it.
    vertex_remap: Vec<u32>,
    /// All corners sorted by vertex, and the end offset of each vertex's corners.
    corners: Vec<u32>,
    corner_end_offsets: Vec<u32>,
}

impl<'a> MeshAdjacency<'a> {
    fn new(
        indices: &'a [u32],
        positions: &'a [[f32; 3]],
        normals: &'a [[f32; 3]],
        uvs: &'a [[f32; 2]],
    ) -> Self {
        let vertex_remap = find_first_occurrences(positions.len(), |vertex| {
            let [u, v] = uvs[vertex];
            [positions[vertex], normals[vertex], [u, v, 0.0]].map(to_position_key)
        });
        let iterate_vertices =
            || indices.iter().map(|&vertex| vertex_remap[vertex as usize] as usize);
        let mut corner_end_offsets: Vec<u32> = memory::allocate_zeroed(positions.len());
        iterate_vertices().for_each(|vertex| corner_end_offsets[vertex] += 1);
        corner_end_offsets.iter_mut().fold(0, |start_offset, corner_count| {
            start_offset + std::mem::replace(corner_count, start_offset)
        });
        let mut corners = memory::allocate_zeroed(indices.len());
        for (corner, vertex) in (0..).zip(iterate_vertices()) {
            corners[corner_end_offsets[vertex] as usize] = corner;
            corner_end_offsets[vertex] += 1;
        }
        Self { indices, positions, normals, uvs, vertex_remap, corners, corner_end_offsets }
    }

    fn get_corners(&self, vertex: usize) -> &[u32] {
        let start_offset = vertex
            .checked_sub(1)
            .map_or(0, |previous_vertex| self.corner_end_offsets[previous_vertex]);
        &self.corners[start_offset as usize..self.corner_end_offsets[vertex] as usize]
    }

    /// `tangent_sum` normalized or, if it is zero, any direction perpendicular to the normal of
    /// `vertex`.
    fn normalize_tangent(&self, vertex: usize, tangent_sum: Vec3A, sign: f32) -> [f32; 4] {
        let get_fallback_tangent =
            || Vec3A::from(self.normals[vertex]).normalize_or(Vec3A::Y).any_orthonormal_vector();
        tangent_sum.try_normalize().unwrap_or_else(get_fallback_tangent).extend(sign).into()
    }

    /// The contribution of one triangle at `corner`, or `None` if two of its corners coincide.
    #[inline]
    fn create_wedge(&self, corner: u32, normal: Vec3A) -> Option<Wedge> {
        let (first_corner, corner_offset) = (corner as usize / 3 * 3, corner as usize % 3);
        let get_vertex = |offset: usize| {
            self.indices[first_corner + [0, 1, 2, 0, 1][corner_offset + offset]] as usize
        };
        let (current_vertex, next_vertex, previous_vertex) =
            (get_vertex(0), get_vertex(1), get_vertex(2));
        let get_edge = |vertex: usize| {
            Vec3A::from(self.positions[vertex]) - Vec3A::from(self.positions[current_vertex])
        };
        let (outgoing_edge, incoming_edge) = (get_edge(next_vertex), get_edge(previous_vertex));
        if outgoing_edge == Vec3A::ZERO
            || incoming_edge == Vec3A::ZERO
            || outgoing_edge == incoming_edge
        {
            return None;
        }
        // V increases downwards, but a normal map's green channel, and so the bitangent, points
        // upwards.
        let get_uv_delta = |vertex: usize| {
            (Vec2::from(self.uvs[vertex]) - Vec2::from(self.uvs[current_vertex]))
                * Vec2::new(1.0, -1.0)
        };
        let (outgoing_uv, incoming_uv) = (get_uv_delta(next_vertex), get_uv_delta(previous_vertex));
        let uv_area = outgoing_uv.perp_dot(incoming_uv);
        let sign = if uv_area.abs() > f32::MIN_POSITIVE { uv_area.signum() } else { 0.0 };
        let tangent = (outgoing_edge * incoming_uv.y - incoming_edge * outgoing_uv.y) * sign;
        let project_to_tangent_plane = |vector: Vec3A| vector.reject_from_normalized(normal);
        let weighted_tangent = project_to_tangent_plane(tangent).normalize_or_zero()
            * compute_corner_angle(
                project_to_tangent_plane(outgoing_edge),
                project_to_tangent_plane(incoming_edge),
            );
        let opposite_vertices =
            [self.vertex_remap[next_vertex], self.vertex_remap[previous_vertex]];
        Some(Wedge {
            corner,
            opposite_vertices,
            sign,
            weighted_tangent,
            neighbours: [None; 2],
            is_grouped: false,
        })
    }
}

/// One corner of a triangle.
struct Wedge {
    corner: u32,
    /// The opposite vertices of the outgoing edge and of the incoming edge.
    opposite_vertices: [u32; 2],
    /// The wedges that share those edges.
    neighbours: [Option<u32>; 2],
    /// The UV orientation: 1, -1 if mirrored, or 0 if the UV area is zero.
    sign: f32,
    /// The triangle's tangent times the corner angle.
    weighted_tangent: Vec3A,
    is_grouped: bool,
}

/// The wedges around one or more vertices.
#[derive(Default)]
struct TriangleFans {
    wedges: Vec<Wedge>,
    /// The outgoing and the incoming edges, each as `opposite_vertex << 32 | wedge_index`.
    edges: [Vec<u64>; 2],
    /// The corners of the latest group.
    group_corners: Vec<u32>,
    /// The sign assigned to each triangle with zero UV area.
    assigned_signs: HashMap<u32, f32>,
    /// The corners whose tangent differs from that of their vertex's first group, with that
    /// tangent.
    split_corners: Vec<(u32, [f32; 4])>,
}

impl TriangleFans {
    /// Adds the wedges of `vertex`. Outgoing and incoming edges with the same opposite vertex are
    /// paired in triangle order.
    fn add_vertex(&mut self, mesh: &MeshAdjacency, vertex: usize) {
        let (first_wedge_index, normal) = (self.wedges.len(), mesh.normals[vertex].into());
        let corners = mesh.get_corners(vertex).iter();
        self.wedges.extend(corners.filter_map(|&corner| mesh.create_wedge(corner, normal)));
        for (side, edges) in self.edges.iter_mut().enumerate() {
            let wedges = self.wedges[first_wedge_index..].iter().zip(first_wedge_index as u64..);
            edges.clear();
            edges.extend(
                wedges.map(|(wedge, index)| u64::from(wedge.opposite_vertices[side]) << 32 | index),
            );
            edges.sort_unstable();
        }
        let mut incoming_edges = self.edges[1].iter().peekable();
        for outgoing_edge in &self.edges[0] {
            while incoming_edges.next_if(|&edge| edge >> 32 < outgoing_edge >> 32).is_some() {}
            if let Some(&incoming_edge) =
                incoming_edges.next_if(|&edge| edge >> 32 == outgoing_edge >> 32)
            {
                self.wedges[*outgoing_edge as u32 as usize].neighbours[0] =
                    Some(incoming_edge as u32);
                self.wedges[incoming_edge as u32 as usize].neighbours[1] =
                    Some(*outgoing_edge as u32);
            }
        }
    }

    /// Builds groups from the wedges in `wedge_order`. The first group of each vertex sets its
    /// entry in `tangents`, which starts at `first_vertex`.
    fn assign_tangents(
        &mut self,
        mesh: &MeshAdjacency,
        wedge_order: impl Iterator<Item = usize>,
        tangents: &mut [[f32; 4]],
        first_vertex: usize,
    ) {
        for seed_wedge_index in wedge_order {
            let Wedge { corner, sign, is_grouped, .. } = self.wedges[seed_wedge_index];
            if sign == 0.0 || is_grouped {
                continue;
            }
            let vertex = mesh.vertex_remap[mesh.indices[corner as usize] as usize] as usize;
            let tangent =
                mesh.normalize_tangent(vertex, self.build_group(seed_wedge_index, sign), sign);
            match &mut tangents[vertex - first_vertex] {
                vertex_tangent @ &mut UNSET_TANGENT => *vertex_tangent = tangent,
                vertex_tangent if *vertex_tangent == tangent => {}
                _ => self
                    .split_corners
                    .extend(self.group_corners.iter().map(|&corner| (corner, tangent))),
            }
        }
    }

    /// Groups the wedges that are connected to `seed_wedge_index` and match `sign`. Returns the sum
    /// of their weighted tangents.
    fn build_group(&mut self, seed_wedge_index: usize, sign: f32) -> Vec3A {
        self.group_corners.clear();
        let mut tangent_sum = Vec3A::ZERO;
        let start_wedge_indices =
            [Some(seed_wedge_index as u32), self.wedges[seed_wedge_index].neighbours[1]];
        for (side, mut next_wedge_index) in start_wedge_indices.into_iter().enumerate() {
            while let Some(wedge) = next_wedge_index.map(|index| &mut self.wedges[index as usize]) {
                let wedge_sign = match wedge.sign {
                    0.0 => *self.assigned_signs.entry(wedge.corner / 3).or_insert(sign),
                    wedge_sign => wedge_sign,
                };
                if wedge.is_grouped || wedge_sign != sign {
                    break;
                }
                (wedge.is_grouped, tangent_sum, next_wedge_index) =
                    (true, tangent_sum + wedge.weighted_tangent, wedge.neighbours[side]);
                self.group_corners.push(wedge.corner);
            }
        }
        tangent_sum
    }
}
