//! Detects meshes that render the same with and without back-face culling.

use foldhash::HashMap;
use glam::{DVec3, Vec3};

use crate::Model;
use crate::geometry::to_position_key;
use crate::model::{AlphaMode, Topology};

/// Whether `mesh` consists of opaque triangles that enclose a volume and face outwards. Open
/// surfaces, inverted-hull outlines and cards with two coincident faces do not.
pub fn is_closed_opaque_mesh(model: &Model, mesh: usize) -> bool {
    // For each edge, its uses in one direction minus its uses in the other.
    let mut edge_balances: HashMap<[[u32; 3]; 2], i32> = HashMap::default();
    let (mut total_volume, mut total_area) = (0.0, 0.0_f64);
    for primitive in &model.meshes[mesh].primitives {
        let material = &model.materials[primitive.material.unwrap_or_default()];
        if primitive.topology != Topology::Triangles || material.alpha_mode != AlphaMode::Opaque {
            return false;
        }
        let mut primitive_volume = 0.0;
        let mut open_edge_count = 0;
        for triangle in primitive.indices.as_chunks::<3>().0 {
            let corners = triangle.map(|vertex| primitive.positions[vertex as usize]);
            for [start_key, end_key] in [[0, 1], [1, 2], [2, 0]]
                .map(|edge_corners| edge_corners.map(|corner| to_position_key(corners[corner])))
            {
                let edge_balance = edge_balances
                    .entry([start_key.min(end_key), start_key.max(end_key)])
                    .or_default();
                open_edge_count -= edge_balance.abs();
                *edge_balance += start_key.cmp(&end_key) as i32;
                open_edge_count += edge_balance.abs();
            }
            let [a, b, c]: [DVec3; 3] = corners.map(|position| Vec3::from(position).as_dvec3());
            primitive_volume += a.dot(b.cross(c)) / 6.0;
            total_area += (b - a).cross(c - a).length() / 2.0;
        }
        // An inverted hull is a separate closed primitive, whose negative volume the total could
        // mask.
        if open_edge_count == 0 && primitive_volume <= 0.0 {
            return false;
        }
        total_volume += primitive_volume;
    }
    edge_balances.values().all(|&edge_balance| edge_balance == 0)
        && total_volume > 1e-4 * total_area * total_area.sqrt()
}
