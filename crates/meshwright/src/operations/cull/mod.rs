//! Hidden-surface removal.
//!
//! A part is the mesh of one node. A triangle is removed if another part covers it in the rest
//! pose, and all rays from it are occluded in each of many [`poses`]. Rays are samples, so a view
//! direction found for one triangle is also tested for its neighbours, and one ring of triangles is
//! kept around all visible ones.

mod adjacency;
mod layers;
mod poses;
mod ray_packet;
mod removal;
mod scene;
mod visibility;

use adjacency::TriangleAdjacency;
use glam::DVec3;
use layers::LayerOrder;
use scene::Scene;
use visibility::{VisibilityResult, VisibilitySampler};

use super::apply_to_validated;
use crate::task::parallel;
use crate::{Error, ErrorKind, Model, Result};

/// The number of rays from a small triangle in the rest pose.
const REST_POSE_RAY_COUNT: u32 = 256;
/// The number of rays from a small triangle in each other pose.
const DEFORMED_POSE_RAY_COUNT: u32 = 48;

/// The options of [`remove_hidden_surfaces`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CullOptions {
    /// The maximum number of clip frames in which visibility is tested. The default is 24.
    pub max_clip_pose_count: usize,
    /// The angle by which all nodes without a mesh are rotated, in both directions about each axis,
    /// to allow for motion that no clip contains. It is from 0 to 180, and 20 by default.
    pub joint_rotation_degrees: f64,
}

impl Default for CullOptions {
    fn default() -> Self {
        Self { max_clip_pose_count: 24, joint_rotation_degrees: 20.0 }
    }
}

/// The result of [`remove_hidden_surfaces`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CullReport {
    /// The number of removed triangles. An instanced mesh counts once per node.
    pub removed_triangle_count: u64,
}

/// Removes the triangles that the meshes of other nodes hide from every viewpoint outside `model`.
///
/// Visibility is sampled with rays in the rest pose, in frames of the clips, at the extremes of
/// the morph targets and with rotated joints. Only opaque materials occlude, and a triangle is
/// removed only if another node's mesh is within a quarter of the model's size in front of it. A
/// surface that penetrates its cover by up to 2% of that size is removed too.
///
/// The vertices, skins, morph channels and materials that become unused are also removed. An
/// instanced mesh is copied for each node in which it loses triangles.
///
/// # Errors
/// If `model` is malformed, or `options.joint_rotation_degrees` is out of range.
pub fn remove_hidden_surfaces(model: &mut Model, options: &CullOptions) -> Result<CullReport> {
    let degrees = options.joint_rotation_degrees;
    if !(0.0..=180.0).contains(&degrees) {
        let message = format!("`joint_rotation_degrees` is {degrees}: expected 0 to 180");
        return Err(Error::new(ErrorKind::InvalidOption, message));
    }
    apply_to_validated(model, |model| {
        let triangle_count = model.counts().triangles;
        remove_occluded_triangles(model, options);
        Ok(CullReport { removed_triangle_count: triangle_count - model.counts().triangles })
    })
}

/// As [`remove_hidden_surfaces`], for a valid model and valid options.
pub(crate) fn remove_occluded_triangles(model: &mut Model, options: &CullOptions) {
    let mut poses = poses::generate_poses(model, options);
    let Some(rest_pose) = poses.next() else { return };
    let model_size = DVec3::from(rest_pose.bounds().size()).max_element();
    if rest_pose.meshes.len() < 2 || !model_size.is_normal() {
        return;
    }
    let scene = Scene::new(&rest_pose, model_size);
    let (layer_order, adjacency) = (LayerOrder::new(&scene), TriangleAdjacency::new(&scene));
    let triangle_count = scene.triangle_count();

    let mut is_visible =
        map_triangles(triangle_count, |triangle| !layer_order.is_covered(&scene, triangle));
    let sampler = VisibilitySampler::new(&scene, &layer_order, 0);
    let mut visibility_results =
        mark_visible_triangles(&sampler, REST_POSE_RAY_COUNT, &[], &adjacency, &mut is_visible);
    // A penetrating region that adjoins a visible one is intentional, such as an ear through hair.
    let visible_triangles = (0..triangle_count).filter(|&triangle| is_visible[triangle]);
    let frontier = visible_triangles.map(|triangle| (triangle, ())).collect();
    adjacency.flood_fill(&mut is_visible, frontier, |triangle, ()| {
        visibility_results[triangle].is_penetrating.then_some(())
    });
    for (seed, pose) in (1..).zip(poses) {
        if !is_visible.contains(&false) {
            return;
        }
        let scene = Scene::new(&pose, model_size);
        let sampler = VisibilitySampler::new(&scene, &layer_order, seed);
        visibility_results = mark_visible_triangles(
            &sampler,
            DEFORMED_POSE_RAY_COUNT,
            &visibility_results,
            &adjacency,
            &mut is_visible,
        );
    }

    let is_kept = (0..triangle_count)
        .map(|triangle| adjacency.iter_neighbours(triangle).any(|neighbour| is_visible[neighbour]));
    removal::retain_triangles(model, is_kept);
}

/// Marks the triangles that are visible in one pose, and returns the result for each triangle.
/// `previous_results` supplies the occluders from another pose.
fn mark_visible_triangles(
    sampler: &VisibilitySampler,
    ray_count: u32,
    previous_results: &[VisibilityResult],
    adjacency: &TriangleAdjacency,
    is_visible: &mut [bool],
) -> Vec<VisibilityResult> {
    let visibility_results = map_triangles(is_visible.len(), |triangle| {
        if is_visible[triangle] {
            return VisibilityResult::default();
        }
        let occluders = previous_results.get(triangle).map_or(&[][..], |result| &result.occluders);
        sampler.sample_all_directions(triangle, ray_count, occluders)
    });
    let frontier: Vec<_> = (visibility_results.iter().enumerate())
        .filter_map(|(triangle, result)| Some((triangle, result.view_direction?)))
        .collect();
    frontier.iter().for_each(|&(triangle, _)| is_visible[triangle] = true);
    adjacency.flood_fill(is_visible, frontier, |triangle, direction| {
        sampler.sample_cone(triangle, direction).view_direction
    });
    visibility_results
}

/// Calls `evaluate_triangle` for each triangle index, in parallel.
fn map_triangles<R: Send>(
    triangle_count: usize,
    evaluate_triangle: impl Fn(usize) -> R + Sync,
) -> Vec<R> {
    const CHUNK_LENGTH: usize = 64;
    let start_indices = (0..triangle_count).step_by(CHUNK_LENGTH);
    let chunks = start_indices
        .map(|start_index| start_index..triangle_count.min(start_index + CHUNK_LENGTH))
        .collect();
    let chunk_results =
        parallel::map(chunks, |chunk| chunk.map(&evaluate_triangle).collect::<Vec<R>>());
    chunk_results.into_iter().flatten().collect()
}
