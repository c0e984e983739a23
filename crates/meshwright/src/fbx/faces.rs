//! The faces of a mesh, triangulated and grouped into primitives.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::to_dvec3;
use crate::geometry::{WindingKey, find_coincident_faces};
use crate::model::Topology;

/// The properties shared by all faces of one primitive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupKey {
    /// The `typed_id` of the material.
    pub material_id: Option<usize>,
    pub topology: Topology,
    /// Whether each face has a coincident face of opposite winding.
    pub is_single_sided: bool,
}

/// The corner indices of each group's elements. `slot_material_ids` is indexed by material slot.
pub fn group_faces(mesh: &ufbx::Mesh, slot_material_ids: &[usize]) -> BTreeMap<GroupKey, Vec<u32>> {
    let mut single_sided_faces = find_single_sided_faces(mesh).into_iter();
    let mut next_single_sided_face = single_sided_faces.next();
    let mut corners_by_group: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    // Adjacent faces are mostly in one group, which is then not looked up again.
    let (mut last_key, mut group_corners) = (None, &mut Vec::new());
    let mut triangle_corners = vec![0; 3 * mesh.max_face_triangles];
    for (face_index, &face) in mesh.faces.iter().enumerate() {
        let topology = match face.num_indices {
            _ if is_hole(mesh, face_index) => continue,
            0 => continue,
            1 => Topology::Points,
            2 => Topology::Lines,
            _ => Topology::Triangles,
        };
        let is_single_sided = next_single_sided_face == Some(face_index);
        if is_single_sided {
            next_single_sided_face = single_sided_faces.next();
        }
        let slot_index =
            mesh.face_material.get(face_index).map_or(0, |&slot_index| slot_index as usize);
        let key = GroupKey {
            material_id: slot_material_ids.get(slot_index).copied(),
            topology,
            is_single_sided,
        };
        if last_key != Some(key) {
            (last_key, group_corners) = (Some(key), corners_by_group.entry(key).or_default());
        }
        let first_corner = face.index_begin;
        match face.num_indices {
            3 => {
                group_corners.extend_from_slice(&[first_corner, first_corner + 1, first_corner + 2])
            }
            corner_count @ ..3 => group_corners.extend(first_corner..first_corner + corner_count),
            _ => {
                let triangle_count =
                    ufbx::triangulate_face(&mut triangle_corners, mesh, face) as usize;
                group_corners.extend_from_slice(&triangle_corners[..3 * triangle_count]);
            }
        }
    }
    corners_by_group
}

fn is_hole(mesh: &ufbx::Mesh, face_index: usize) -> bool {
    mesh.face_hole.get(face_index) == Some(&true)
}

/// The ascending indices of the polygons that have a coincident polygon of opposite winding.
fn find_single_sided_faces(mesh: &ufbx::Mesh) -> Vec<usize> {
    let get_point_indices = |face: &ufbx::Face| {
        &mesh.vertex_indices.as_ref()[face.index_begin as usize..][..face.num_indices as usize]
    };
    let get_position = |point_index: u32| to_dvec3(mesh.vertices[point_index as usize]).to_array();

    // Most meshes have no such polygon. A bit set of hashes that ignore the order of corners
    // excludes most polygons, in less time than a hash table of them would take to build.
    let hash_point = |point: &ufbx::Vec3| {
        // Adding zero maps -0 to 0.
        let coordinate_bits =
            ((point.x + 0.0).to_bits(), (point.y + 0.0).to_bits(), (point.z + 0.0).to_bits());
        FixedState::default().hash_one(coordinate_bits) as u32
    };
    let point_hashes: Vec<u32> = mesh.vertices.iter().map(hash_point).collect();
    let word_count = (mesh.faces.len() / 2 + 1).next_power_of_two();
    let locate_bit = |hash: u32| ((hash >> 5) as usize & (word_count - 1), 1u32 << (hash & 31));
    // For each bit, whether one face has set it, and whether a second has.
    let mut bitset_words = vec![[0u32; 2]; word_count];
    let mut face_hashes = Vec::with_capacity(mesh.faces.len());
    for face in &mesh.faces {
        let mut hash = 0u32;
        for &point_index in get_point_indices(face) {
            hash = hash.wrapping_add(point_hashes[point_index as usize]);
        }
        face_hashes.push(hash);
        let (word_index, bit_mask) = locate_bit(hash);
        let [occupied_bits, collision_bits] = &mut bitset_words[word_index];
        *collision_bits |= *occupied_bits & bit_mask;
        *occupied_bits |= bit_mask;
    }
    let (mut candidate_faces, mut occurrence_counts) = (Vec::new(), HashMap::<u32, u32>::default());
    for (face_index, &hash) in face_hashes.iter().enumerate() {
        let (word_index, bit_mask) = locate_bit(hash);
        if bitset_words[word_index][1] & bit_mask != 0
            && mesh.faces[face_index].num_indices >= 3
            && !is_hole(mesh, face_index)
        {
            candidate_faces.push(face_index);
            *occurrence_counts.entry(hash).or_default() += 1;
        }
    }
    candidate_faces.retain(|&face_index| occurrence_counts[&face_hashes[face_index]] > 1);

    let compute_winding_key = |&face_index: &usize| {
        WindingKey::from_corners(
            get_point_indices(&mesh.faces[face_index]).iter().copied().map(get_position),
        )
    };
    let winding_keys: Vec<WindingKey> = candidate_faces.iter().map(compute_winding_key).collect();
    let coincidence_flags = candidate_faces.into_iter().zip(find_coincident_faces(&winding_keys));
    coincidence_flags
        .filter_map(|(face_index, is_coincident)| is_coincident.then_some(face_index))
        .collect()
}
