//! Selects the poses in which visibility is tested.

use std::collections::BTreeMap;

use glam::{DQuat, DVec3, Mat3, Mat4, Vec3};

use super::CullOptions;
use crate::Model;
use crate::animation::ModelPlayer;
use crate::model::Transform;
use crate::operations::prune::mark_used_nodes;

/// The maximum number of intervals at which a clip is sampled for candidate frames.
const MAX_CLIP_STEP_COUNT: usize = 48;
/// A frame is skipped if no bone differs from a selected frame by more than this: about 8 degrees.
const MIN_POSE_DISTANCE: f32 = 0.2;
/// The maximum number of poses for individual morph targets. Further targets share those poses.
const MAX_MORPH_POSE_COUNT: usize = 64;

/// Lazily generates static poses: the rest pose, frames of the clips, morph target extremes, and
/// rotated joints. Each has one node per visible mesh, with an identity transform.
pub fn generate_poses(model: &Model, options: &CullOptions) -> impl Iterator<Item = Model> + use<> {
    let is_used = mark_used_nodes(model, &Default::default());
    let mut model_player = ModelPlayer::new(model.clone());
    model_player.player_mut().set_looping(false);
    let rest_pose = model_player.freeze();
    let model_size = DVec3::from(rest_pose.bounds().size()).max_element() as f32;
    let clip_poses =
        select_extreme_frames(&mut model_player, &is_used, model_size, options.max_clip_pose_count)
            .into_iter()
            .map(move |(clip, time)| {
                seek_to_frame(&mut model_player, clip, time);
                model_player.freeze()
            });
    let model_without_clips = Model { clips: Vec::new(), ..model.clone() };
    let synthetic_poses = generate_morph_poses(model_without_clips.clone())
        .chain(generate_rotated_poses(model_without_clips, options.joint_rotation_degrees));
    let synthetic_poses = synthetic_poses.map(|model| ModelPlayer::new(model).freeze());
    [rest_pose].into_iter().chain(clip_poses).chain(synthetic_poses).map(|mut pose| {
        pose.nodes.iter_mut().for_each(|node| node.transform = Transform::IDENTITY);
        pose
    })
}

fn seek_to_frame(model_player: &mut ModelPlayer, clip: usize, time: f32) {
    model_player.player_mut().start_clip(Some(clip), 0.0);
    model_player.player_mut().seek(time);
}

/// Selects up to `max_frame_count` pairs of clip and time by farthest-point sampling from the rest
/// pose.
fn select_extreme_frames(
    model_player: &mut ModelPlayer,
    is_used: &[bool],
    model_size: f32,
    max_frame_count: usize,
) -> Vec<(usize, f32)> {
    let mut last_selected_features = compute_pose_features(model_player, is_used, model_size);
    let mut candidate_frames = Vec::new();
    for clip in 0..model_player.model().clips.len() {
        let duration = model_player.model().clips[clip].duration();
        let step_count = ((duration * 30.0) as usize).clamp(1, MAX_CLIP_STEP_COUNT);
        for time in (0..=step_count).map(|step| duration * step as f32 / step_count as f32) {
            seek_to_frame(model_player, clip, time);
            candidate_frames.push((
                (clip, time),
                compute_pose_features(model_player, is_used, model_size),
                f32::MAX,
            ));
        }
    }
    let mut selected_frames = Vec::new();
    while selected_frames.len() < max_frame_count {
        for (_, features, min_distance) in &mut candidate_frames {
            let feature_pairs = features.iter().zip(&last_selected_features);
            let squared_distances = feature_pairs
                .map(|(a, b)| a.iter().zip(b).map(|(a, b)| a.distance_squared(*b)).sum());
            *min_distance = min_distance.min(squared_distances.fold(0.0, f32::max));
        }
        let farthest_frame = candidate_frames.iter().max_by(|a, b| a.2.total_cmp(&b.2));
        let Some((frame, features, _)) = farthest_frame
            .filter(|(.., distance)| *distance > MIN_POSE_DISTANCE * MIN_POSE_DISTANCE)
        else {
            break;
        };
        selected_frames.push(*frame);
        last_selected_features.clone_from(features);
    }
    selected_frames
}

/// Returns each used node's axes, scale and translation relative to its parent. Scale and
/// translation have larger weights, because clips remove a part by scaling or translating it.
fn compute_pose_features(
    model_player: &ModelPlayer,
    is_used: &[bool],
    model_size: f32,
) -> Vec<[Vec3; 5]> {
    let get_world_matrix =
        |node: usize| Mat4::from_cols_array(&model_player.player().matrices()[node]);
    let nodes = model_player.model().nodes.iter().enumerate().filter(|&(index, _)| is_used[index]);
    let node_features = nodes.map(|(index, node)| {
        let (matrix, parent_matrix) =
            (get_world_matrix(index), node.parent.map_or(Mat4::IDENTITY, get_world_matrix));
        let get_axes = |matrix: Mat4| {
            [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.truncate())
        };
        let [x, y, z] = get_axes(parent_matrix).map(Vec3::normalize_or_zero);
        let to_parent_axes = Mat3::from_cols(x, y, z).transpose();
        let [x, y, z] = get_axes(matrix).map(|axis| to_parent_axes * axis.normalize_or_zero());
        let log_scale = Vec3::from(get_axes(matrix).map(|axis| axis.length().max(1e-9).ln()));
        [
            x,
            y,
            z,
            log_scale * 4.0,
            to_parent_axes
                * (matrix.w_axis - parent_matrix.w_axis).truncate()
                * (10.0 / model_size),
        ]
    });
    node_features.collect()
}

fn generate_morph_poses(model: Model) -> impl Iterator<Item = Model> {
    // Morph targets with one name share a pose, since an avatar sets them together.
    let mut pose_by_morph: BTreeMap<(String, usize), usize> = BTreeMap::new();
    let mut assign_pose = |morph_index: usize, name: &str| {
        let next_pose_index = pose_by_morph.len() % MAX_MORPH_POSE_COUNT;
        *pose_by_morph
            .entry((name.to_owned(), if name.is_empty() { morph_index } else { 0 }))
            .or_insert(next_pose_index)
    };
    let morphs = model.meshes.iter().flat_map(|mesh| &mesh.morphs).enumerate();
    let pose_indices: Vec<usize> =
        morphs.map(|(morph_index, morph)| assign_pose(morph_index, &morph.name)).collect();
    let pose_count = pose_indices.iter().max().map_or(0, |max_index| max_index + 1);
    // Set each target to 1 individually, then all to 1, then all to 0.
    let individual_poses = (0..pose_count).map(|pose_index| (Some(pose_index), 1.0));
    let combined_poses = [(None, 1.0), (None, 0.0)].into_iter().filter(move |_| pose_count > 0);
    individual_poses.chain(combined_poses).map(move |(pose_index, weight)| {
        let mut model = model.clone();
        let morphs = model.meshes.iter_mut().flat_map(|mesh| &mut mesh.morphs);
        for (morph, &morph_pose_index) in morphs.zip(&pose_indices) {
            if pose_index.is_none_or(|pose_index| pose_index == morph_pose_index) {
                // A target with a default weight of 1 is tested at 0.
                morph.weight =
                    if pose_index.is_some() && morph.weight == 1.0 { 0.0 } else { weight };
            }
        }
        model
    })
}

fn generate_rotated_poses(model: Model, degrees: f64) -> impl Iterator<Item = Model> {
    let has_bones = model.nodes.iter().any(|node| node.mesh.is_none());
    let axes = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).filter(move |_| has_bones);
    axes.map(move |axis| {
        let mut model = model.clone();
        let rotation = DQuat::from_axis_angle(axis, degrees.to_radians());
        for bone in model.nodes.iter_mut().filter(|node| node.mesh.is_none()) {
            bone.transform.rotation =
                (DQuat::from_array(bone.transform.rotation) * rotation).into();
        }
        model
    })
}
