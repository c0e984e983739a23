//! Infers which parts are layered under which.

use foldhash::{HashMap, HashSet};
use glam::DVec3;

use super::map_triangles;
use super::scene::{Face, Scene};

/// The maximum distance between two layered parts, as a fraction of the model's size.
const MAX_LAYER_GAP: f64 = 0.04;
/// The maximum depth by which a lower part penetrates an upper one, in the same unit.
const MAX_PENETRATION: f64 = 0.02;
/// The maximum distance from a triangle to the part that covers it, in the same unit.
const MAX_COVER_DISTANCE: f64 = 0.25;
/// A part is the upper layer of a pair if it is outermost over this many times the other's area.
const MIN_AREA_RATIO: f64 = 4.0;

/// Pairs of parts, the lower first.
pub struct LayerOrder(HashSet<[usize; 2]>);

impl LayerOrder {
    pub fn new(scene: &Scene) -> Self {
        let overlaps = map_triangles(scene.triangle_count(), |triangle| {
            let face = scene.get_face(triangle);
            let is_outermost =
                !scene.hits_any(face.centroid(), face.normal, f64::INFINITY, |_| true);
            let is_beneath = |hit_face: &Face| {
                hit_face.part != face.part && hit_face.normal.dot(face.normal) > 0.0
            };
            let lower_face = is_outermost.then(|| {
                scene.find_nearest(face.centroid(), -face.normal, MAX_LAYER_GAP, is_beneath)
            });
            Some(([lower_face??.part, face.part], face.area))
        });
        let mut overlap_areas: HashMap<[usize; 2], f64> = HashMap::default();
        overlaps
            .into_iter()
            .flatten()
            .for_each(|(part_pair, area)| *overlap_areas.entry(part_pair).or_default() += area);
        let is_dominant = |&(&[lower_part, upper_part], &area): &(&[usize; 2], &f64)| {
            area > MIN_AREA_RATIO * overlap_areas.get(&[upper_part, lower_part]).unwrap_or(&0.0)
        };
        Self(overlap_areas.iter().filter(is_dominant).map(|(&part_pair, _)| part_pair).collect())
    }

    pub fn is_under(&self, lower_part: usize, upper_part: usize) -> bool {
        self.0.contains(&[lower_part, upper_part])
    }

    /// Whether `point` of `face` slightly penetrates a part that is layered over it.
    pub fn is_penetrating(&self, scene: &Scene, face: &Face, point: DVec3) -> bool {
        // Starting above `point` also finds a cover that is in contact with it.
        scene.hits_any(
            point + face.normal * (4.0 * scene.get_contact_distance()),
            -face.normal,
            MAX_PENETRATION,
            |cover_face| {
                cover_face.is_opaque
                    && cover_face.normal.dot(face.normal) > 0.0
                    && self.is_under(face.part, cover_face.part)
            },
        )
    }

    /// Whether another part covers `triangle`. Triangles that only their own part occludes, such as
    /// teeth, are not covered.
    pub fn is_covered(&self, scene: &Scene, triangle: usize) -> bool {
        let face = scene.get_face(triangle);
        scene.hits_any(face.centroid(), face.normal, MAX_COVER_DISTANCE, |hit_face| {
            hit_face.is_opaque && hit_face.part != face.part
        }) || self.is_penetrating(scene, face, face.centroid())
    }
}
