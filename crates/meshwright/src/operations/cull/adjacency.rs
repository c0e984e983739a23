//! Triangle adjacency within each part, across UV seams and materials.

use foldhash::HashMap;

use super::scene::Scene;
use crate::geometry::to_position_key;

pub struct TriangleAdjacency {
    /// The welded vertex at each corner of each triangle.
    corner_vertices: Vec<[usize; 3]>,
    /// The triangles at each welded vertex, in ascending order.
    triangle_fans: Vec<Vec<usize>>,
}

impl TriangleAdjacency {
    pub fn new(scene: &Scene) -> Self {
        let (mut vertex_by_position, mut triangle_fans) =
            (HashMap::default(), Vec::<Vec<usize>>::new());
        let corner_vertices = (0..scene.triangle_count()).map(|triangle| {
            let face = scene.get_face(triangle);
            face.corners.map(|corner| {
                let key = (face.part, to_position_key(corner.as_vec3().into()));
                let vertex = *vertex_by_position.entry(key).or_insert(triangle_fans.len());
                triangle_fans.resize_with(vertex_by_position.len(), Vec::new);
                triangle_fans[vertex].push(triangle);
                vertex
            })
        });
        Self { corner_vertices: corner_vertices.collect(), triangle_fans }
    }

    /// Iterates over `triangle` and the triangles that share a vertex with it, with repeats.
    pub fn iter_neighbours(&self, triangle: usize) -> impl Iterator<Item = usize> {
        /// The limit on each side of a triangle in a fan, which keeps high-valence vertices linear
        /// in time.
        const MAX_FAN_RADIUS: usize = 32;
        self.corner_vertices[triangle].into_iter().flat_map(move |vertex| {
            let fan = &self.triangle_fans[vertex];
            let fan_index = fan.partition_point(|&neighbour| neighbour < triangle);
            fan[fan_index.saturating_sub(MAX_FAN_RADIUS)..fan.len().min(fan_index + MAX_FAN_RADIUS)]
                .iter()
                .copied()
        })
    }

    /// Marks triangles by flood fill from `frontier`. `propagate_state` receives an unmarked
    /// neighbour and the state of the marked triangle, and returns the neighbour's state if it is
    /// to be marked.
    pub fn flood_fill<T: Copy>(
        &self,
        is_marked: &mut [bool],
        mut frontier: Vec<(usize, T)>,
        propagate_state: impl Fn(usize, T) -> Option<T>,
    ) {
        while let Some((marked_triangle, state)) = frontier.pop() {
            for triangle in self.iter_neighbours(marked_triangle) {
                if !is_marked[triangle]
                    && let Some(state) = propagate_state(triangle, state)
                {
                    is_marked[triangle] = true;
                    frontier.push((triangle, state));
                }
            }
        }
    }
}
