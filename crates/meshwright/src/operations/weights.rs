//! Limits the number of joints that influence each vertex.

use super::apply_to_validated;
use crate::model::{Influences, Primitive};
use crate::{Error, ErrorKind, Model, Result};

/// The options of [`limit_weights`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WeightOptions {
    /// The maximum number of joints per vertex, from 1 to 4. The default is 4.
    pub max_joint_count: usize,
}

impl Default for WeightOptions {
    fn default() -> Self {
        Self { max_joint_count: 4 }
    }
}

/// The result of [`limit_weights`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WeightReport {
    /// The number of vertices that lost a non-zero weight.
    pub changed_vertex_count: usize,
}

/// Keeps the largest skin weights of each vertex, normalized to sum to 1, in one set of
/// [`Influences`].
///
/// # Errors
/// If `model` is malformed, or `options.max_joint_count` is out of range.
pub fn limit_weights(model: &mut Model, options: &WeightOptions) -> Result<WeightReport> {
    let max_joint_count = options.max_joint_count;
    if !(1..=4).contains(&max_joint_count) {
        let message = format!("`max_joint_count` is {max_joint_count}: expected 1 to 4");
        return Err(Error::new(ErrorKind::InvalidOption, message));
    }
    apply_to_validated(model, |model| {
        let primitives = model.meshes.iter().flat_map(|mesh| &mesh.primitives);
        let vertex_counts =
            primitives.map(|primitive| count_vertices_over_limit(primitive, max_joint_count));
        let report = WeightReport { changed_vertex_count: vertex_counts.sum() };
        keep_largest_weights(model, max_joint_count);
        Ok(report)
    })
}

/// As [`limit_weights`], for a valid model and a `max_joint_count` from 1 to 4.
pub(crate) fn keep_largest_weights(model: &mut Model, max_joint_count: usize) {
    let primitives = model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    for primitive in primitives.filter(|primitive| primitive.influences.len() * 4 > max_joint_count)
    {
        let influences = (0..primitive.positions.len()).map(|vertex| {
            let (mut joints, mut weights) = primitive.select_largest_influences(vertex);
            if max_joint_count < 4 {
                joints[max_joint_count..].fill(0);
                weights[max_joint_count..].fill(0.0);
                let weight_sum: f32 = weights.iter().sum();
                weights = weights.map(|weight| weight / weight_sum);
            }
            (joints, weights)
        });
        let (joints, weights): (Vec<_>, Vec<_>) = influences.unzip();
        primitive.influences = vec![Influences { joints: joints.into(), weights: weights.into() }];
    }
}

/// Counts the vertices that have more than `max_joint_count` non-zero weights.
fn count_vertices_over_limit(primitive: &Primitive, max_joint_count: usize) -> usize {
    let is_over_limit = |&vertex: &usize| {
        let weights =
            primitive.influences.iter().flat_map(|influence_set| influence_set.weights[vertex]);
        weights.filter(|&weight| weight > 0.0).count() > max_joint_count
    };
    (0..primitive.positions.len()).filter(is_over_limit).count()
}
