//! Reduces skin influences to the four per vertex that most engines support.

use super::Primitive;

impl Primitive {
    /// Returns the joints with the four largest weights of `vertex`, and those weights in
    /// descending order, normalized to sum to 1. Equal weights keep their order. All values are
    /// zero if the vertex has no weight.
    ///
    /// # Panics
    /// If the primitive is skinned and `vertex` is out of range.
    pub fn select_largest_influences(&self, vertex: usize) -> ([u16; 4], [f32; 4]) {
        let (mut joints, mut weights) = ([0; 4], [f32::NEG_INFINITY; 4]);
        for influence_set in &self.influences {
            for (joint, weight) in
                influence_set.joints[vertex].into_iter().zip(influence_set.weights[vertex])
            {
                if let Some(rank) =
                    weights.iter().position(|&selected_weight| weight > selected_weight)
                {
                    joints.copy_within(rank..3, rank + 1);
                    weights.copy_within(rank..3, rank + 1);
                    (joints[rank], weights[rank]) = (joint, weight);
                }
            }
        }
        let total_weight: f32 = weights.iter().sum();
        if total_weight > 0.0 {
            (joints, weights.map(|weight| weight / total_weight))
        } else {
            ([0; 4], [0.0; 4])
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::model::{Influences, Primitive};

    fn create_primitive(influence_sets: &[([u16; 4], [f32; 4])]) -> Primitive {
        let influences = influence_sets.iter().map(|&(joints, weights)| Influences {
            joints: vec![joints].into(),
            weights: vec![weights].into(),
        });
        Primitive { influences: influences.collect(), ..Primitive::default() }
    }

    #[test]
    fn largest_weights_of_all_sets_are_sorted_stably_and_normalized() {
        let primitive = create_primitive(&[
            ([0, 1, 2, 3], [0.5, 2.0, 0.5, 3.0]),
            ([4, 5, 6, 7], [0.5, 2.0, 0.5, 1.0]),
        ]);
        let expected = ([3, 1, 5, 7], [0.375, 0.25, 0.25, 0.125]);
        assert_eq!(primitive.select_largest_influences(0), expected);
    }

    #[test]
    fn vertex_without_weights_yields_zeros() {
        for primitive in [create_primitive(&[]), create_primitive(&[([1; 4], [0.0; 4])])] {
            assert_eq!(primitive.select_largest_influences(0), ([0; 4], [0.0; 4]));
        }
    }
}
