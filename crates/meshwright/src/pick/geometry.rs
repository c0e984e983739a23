//! Bottom-level BVHs over triangles, and the transforms of their instances.

use glam::{DAffine3, DMat3, DVec3, Vec3, Vec3A};
use obvhs::aabb::Aabb;
use obvhs::bvh2::node::Bvh2Node;

use super::build::{build_bvh, create_leaf};
use super::bvh::{Bvh8, RayBounds};
use crate::model::{Bounds, Buffer};
use crate::task::{memory, parallel};

/// Triangles and their BVH in node-local space, where `f32` boxes are tight.
///
/// One BVH spans many primitives, because materials and parts overlap spatially, and a ray would
/// otherwise traverse a BVH for each.
pub(super) struct Geometry {
    pub triangle_lists: Vec<TriangleList>,
    pub bvh: Bvh8,
    bounds: Aabb,
}

/// The triangles of one primitive.
pub(super) struct TriangleList {
    pub positions: Buffer<[f32; 3]>,
    pub indices: Buffer<[u32; 3]>,
}

impl Geometry {
    pub fn new(triangle_lists: Vec<TriangleList>) -> Self {
        let jobs = triangle_lists.iter().enumerate().flat_map(|(list_index, triangle_list)| {
            let chunks = triangle_list
                .indices
                .chunks(parallel::GRAIN_SIZE)
                .zip((0..).step_by(parallel::GRAIN_SIZE));
            chunks.map(move |(triangles, first_index)| {
                (&*triangle_list.positions, triangles, list_index, first_index)
            })
        });
        let leaf_chunks = parallel::map_weighted(
            jobs,
            |job| job.1.len(),
            |(): &mut (), (positions, triangles, list_index, first_index)| {
                create_leaves(positions, triangles, list_index, first_index)
            },
        );
        let (mut leaves, leaf_count) = (Vec::new(), leaf_chunks.iter().map(Vec::len).sum());
        memory::reserve_capacity(&mut leaves, leaf_count, leaf_count);
        leaf_chunks.into_iter().for_each(|chunk| leaves.extend(chunk));
        let (bvh, bounds) = build_bvh(leaves);
        Self { triangle_lists, bvh, bounds }
    }
}

/// Groups consecutive triangles with similar bounds, such as the halves of a quad, into leaves.
/// Index buffers then need no reordering, and the BVH is at most half the size.
fn create_leaves(
    positions: &[[f32; 3]],
    triangles: &[[u32; 3]],
    list_index: usize,
    first_index: usize,
) -> Vec<Bvh2Node> {
    const MAX_LEAF_TRIANGLES: usize = 4;
    /// The maximum surface area heuristic cost of a leaf, relative to one leaf per triangle.
    const MAX_COST_RATIO: f32 = 1.8;

    let mut leaves = Vec::with_capacity(triangles.len().div_ceil(2));
    let (mut leaf_bounds, mut triangle_count, mut area_sum) = (Aabb::INVALID, 0, 0.0);
    let mut leaf_first_index = first_index;
    for (triangle_index, triangle) in (first_index..).zip(triangles) {
        let [a, b, c] = triangle.map(|vertex| Vec3A::from(positions[vertex as usize]));
        let triangle_bounds = Aabb::new(a.min(b).min(c), a.max(b).max(c));
        let (merged_bounds, triangle_area) =
            (leaf_bounds.union(&triangle_bounds), triangle_bounds.half_area());
        let can_merge = merged_bounds.half_area() * (triangle_count + 1) as f32
            <= (area_sum + triangle_area) * MAX_COST_RATIO;
        if triangle_count > 0 && (!can_merge || triangle_count == MAX_LEAF_TRIANGLES) {
            leaves.push(create_leaf(leaf_bounds, list_index, leaf_first_index, triangle_count));
            triangle_count = 0;
        }
        if triangle_count > 0 {
            (leaf_bounds, triangle_count, area_sum) =
                (merged_bounds, triangle_count + 1, area_sum + triangle_area);
        } else if triangle_area > 0.0 {
            (leaf_bounds, triangle_count, area_sum, leaf_first_index) =
                (triangle_bounds, 1, triangle_area, triangle_index);
        }
    }
    leaves.extend(
        (triangle_count > 0)
            .then(|| create_leaf(leaf_bounds, list_index, leaf_first_index, triangle_count)),
    );
    leaves
}

/// The transform of a [`Geometry`] from local space to world space.
pub(super) struct InstanceTransform {
    translation: DVec3,
    /// The matrix and its inverse, or `None` for a pure translation.
    linear_matrices: Option<Box<[DMat3; 2]>>,
}

impl InstanceTransform {
    /// Returns `None` if `world_transform` is singular or too ill-conditioned to invert.
    pub fn new(world_transform: DAffine3) -> Option<Self> {
        let (matrix, translation) = (world_transform.matrix3, world_transform.translation);
        if matrix == DMat3::IDENTITY {
            return Some(Self::from_translation(translation));
        }
        let inverse = matrix.try_inverse()?;
        (compute_infinity_norm(matrix) * compute_infinity_norm(inverse) < 1e6)
            .then(|| Self { translation, linear_matrices: Some(Box::new([matrix, inverse])) })
    }

    pub fn from_translation(translation: DVec3) -> Self {
        Self { translation, linear_matrices: None }
    }

    /// Triangles are tested in world space, where a vertex shared by two pieces is bit-identical.
    #[inline(always)]
    pub fn transform_triangle(&self, positions: &[[f32; 3]], [a, b, c]: [u32; 3]) -> [DVec3; 3] {
        let [a, b, c] = [positions[a as usize], positions[b as usize], positions[c as usize]];
        [self.transform_point(a), self.transform_point(b), self.transform_point(c)]
    }

    #[inline(always)]
    fn transform_point(&self, position: [f32; 3]) -> DVec3 {
        let local_position = Vec3::from(position).as_dvec3();
        self.linear_matrices
            .as_ref()
            .map_or(local_position, |linear_matrices| linear_matrices[0] * local_position)
            + self.translation
    }

    pub fn is_mirrored(&self) -> bool {
        self.linear_matrices
            .as_ref()
            .is_some_and(|linear_matrices| linear_matrices[0].determinant() < 0.0)
    }

    /// Transforms `ray_bounds` from world space to local space.
    #[inline(always)]
    pub fn to_local_ray(&self, ray_bounds: &RayBounds) -> RayBounds {
        let origin = ray_bounds.origin - self.translation;
        match self.linear_matrices.as_deref() {
            None => RayBounds { origin, ..*ray_bounds },
            Some(&[_, inverse]) => RayBounds {
                origin: inverse * origin,
                direction: inverse * ray_bounds.direction,
                direction_spread: inverse.abs() * ray_bounds.direction_spread,
                origin_error: ray_bounds.origin_error * compute_infinity_norm(inverse),
                scene_distance: ray_bounds.scene_distance,
            },
        }
    }

    /// Returns a world-space bounding box of `geometry`.
    pub fn compute_world_bounds(&self, geometry: &Geometry) -> Bounds {
        let Aabb { min, max } = geometry.bounds;
        let local_bounds = Bounds { min: min.as_dvec3().into(), max: max.as_dvec3().into() };
        Bounds::of(
            local_bounds
                .corners()
                .map(|corner| self.transform_point(corner.map(|coordinate| coordinate as f32))),
        )
    }
}

/// The maximum factor by which `matrix` scales the largest component of a vector.
fn compute_infinity_norm(matrix: DMat3) -> f64 {
    (matrix.abs() * DVec3::ONE).max_element()
}
