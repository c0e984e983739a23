//! Detection of coincident faces with opposite winding, which exporters write for two-sided faces.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;

/// Hashes of a polygon's directed edges, independent of its first corner.
#[derive(Clone, Copy)]
pub(crate) struct WindingKey {
    forward_hash: u64,
    reverse_hash: u64,
}

impl WindingKey {
    /// Corners are compared by position, since the two sides need not share vertices.
    pub fn from_corners(corners: impl Iterator<Item = [f64; 3]>) -> Self {
        // Adding zero maps -0 to 0.
        let hash_corner = |corner: [f64; 3]| {
            FixedState::default().hash_one(corner.map(|coordinate| (coordinate + 0.0).to_bits()))
        };
        let hash_edge = |from: u64, to: u64| FixedState::default().hash_one((from, to));
        let mut corner_hashes = corners.map(hash_corner);
        let first_hash = corner_hashes.next().unwrap_or_default();
        let (mut key, mut previous_hash) = (Self { forward_hash: 0, reverse_hash: 0 }, first_hash);
        for corner_hash in corner_hashes.chain([first_hash]) {
            key.forward_hash = key.forward_hash.wrapping_add(hash_edge(previous_hash, corner_hash));
            key.reverse_hash = key.reverse_hash.wrapping_add(hash_edge(corner_hash, previous_hash));
            previous_hash = corner_hash;
        }
        key
    }
}

/// For each polygon in `keys`, whether another has the same corners in the opposite order.
pub(crate) fn find_coincident_faces(keys: &[WindingKey]) -> Vec<bool> {
    let forward_keys: HashSet<u64> = keys.iter().map(|key| key.forward_hash).collect();
    // A degenerate polygon is its own reverse.
    keys.iter()
        .map(|key| key.forward_hash != key.reverse_hash && forward_keys.contains(&key.reverse_hash))
        .collect()
}
