//! Vertex positions and normals in the rest pose.

use std::borrow::Cow;

use glam::{DAffine3, DVec3, Mat4, Vec3};

use super::{Bounds, Model, MorphOffsets, MorphTarget, Primitive, compute_aabb, compute_cofactors};

/// A model with its nodes' own transforms and its default morph weights.
pub(crate) struct RestPose<'a> {
    model: &'a Model,
    world_transforms: Vec<DAffine3>,
    /// For each skin and joint, the matrix from mesh space to model space.
    palettes: Vec<Vec<DAffine3>>,
}

impl<'a> RestPose<'a> {
    pub fn new(model: &'a Model) -> Self {
        let world_transforms = model.compute_world_transforms();
        let palettes = model.skins.iter().map(|skin| {
            let joints = skin.joints.iter().zip(skin.inverse_binds.iter());
            let to_affine = |matrix| DAffine3::from_mat4(Mat4::from_cols_array(matrix).as_dmat4());
            joints.map(|(&joint, matrix)| world_transforms[joint] * to_affine(matrix)).collect()
        });
        Self { model, palettes: palettes.collect(), world_transforms }
    }

    /// Poses `primitive`, which belongs to the mesh of `node_index`.
    pub fn pose_primitive(
        &'a self,
        node_index: usize,
        primitive: &'a Primitive,
    ) -> RestPrimitive<'a> {
        let (node, world_transform) =
            (&self.model.nodes[node_index], self.world_transforms[node_index]);
        let morphs = node.mesh.map_or(&[][..], |mesh| &self.model.meshes[mesh].morphs);
        let apply_morphs =
            |base_values: &'a [[f32; 3]], select_offsets: fn(&MorphTarget) -> &MorphOffsets| {
                let mut morphed_values = Cow::Borrowed(base_values);
                for (morph, target) in
                    morphs.iter().zip(&primitive.targets).filter(|(morph, _)| morph.weight != 0.0)
                {
                    select_offsets(target).add_scaled_to(morphed_values.to_mut(), morph.weight);
                }
                morphed_values
            };
        let skin = node.skin.filter(|_| !primitive.influences.is_empty());
        RestPrimitive {
            primitive,
            positions: apply_morphs(&primitive.positions, |target| &target.positions),
            normals: apply_morphs(&primitive.normals, |target| &target.normals),
            world_transform,
            palette: skin.map(|skin| &self.palettes[skin][..]),
        }
    }

    /// The bounding box of all visible primitives, in model space.
    pub fn compute_bounds(&self) -> Bounds {
        let primitive_bounds = self
            .model
            .primitives()
            .map(|(node, primitive)| self.pose_primitive(node, primitive).compute_bounds());
        primitive_bounds.fold(Bounds::default(), Bounds::union)
    }
}

/// A primitive in the rest pose, in model space.
pub(crate) struct RestPrimitive<'a> {
    pub primitive: &'a Primitive,
    positions: Cow<'a, [[f32; 3]]>,
    normals: Cow<'a, [[f32; 3]]>,
    world_transform: DAffine3,
    palette: Option<&'a [DAffine3]>,
}

impl RestPrimitive<'_> {
    #[inline]
    pub fn compute_position(&self, vertex: usize) -> DVec3 {
        let position = Vec3::from(self.positions[vertex]).as_dvec3();
        self.blend_transforms(vertex, |matrix| matrix.transform_point3(position))
    }

    /// The unit normal of a primitive that has normals.
    #[inline]
    pub fn compute_normal(&self, vertex: usize) -> DVec3 {
        let normal = Vec3::from(self.normals[vertex]).as_dvec3();
        let transformed_normal = self.blend_transforms(vertex, |matrix| {
            let cofactors = compute_cofactors(matrix.matrix3);
            cofactors * normal * matrix.matrix3.x_axis.dot(cofactors.x_axis).signum()
        });
        transformed_normal.normalize_or(normal)
    }

    /// Whether no node transform or skin applies to the positions.
    pub fn is_untransformed(&self) -> bool {
        self.palette.is_none() && self.world_transform == DAffine3::IDENTITY
    }

    /// Whether the transform has a negative determinant, so that front faces wind clockwise.
    pub fn is_mirrored(&self) -> bool {
        let matrix = self.palette.map_or(&self.world_transform, |palette| {
            &palette[usize::from(self.primitive.influences[0].joints[0][0])]
        });
        matrix.matrix3.determinant() < 0.0
    }

    #[inline]
    fn blend_transforms(
        &self,
        vertex: usize,
        transform_vector: impl Fn(&DAffine3) -> DVec3,
    ) -> DVec3 {
        let Some(palette) = self.palette else { return transform_vector(&self.world_transform) };
        let (mut weighted_sum, mut total_weight) = (DVec3::ZERO, 0.0);
        for influence_set in &self.primitive.influences {
            for (joint, weight) in
                influence_set.joints[vertex].into_iter().zip(influence_set.weights[vertex])
            {
                if weight != 0.0 {
                    weighted_sum +=
                        transform_vector(&palette[usize::from(joint)]) * f64::from(weight);
                    total_weight += f64::from(weight);
                }
            }
        }
        // Renormalize: at survey coordinates, a sum that is one `f32` step from 1 would cause an
        // error of metres.
        weighted_sum / total_weight
    }

    pub fn compute_bounds(&self) -> Bounds {
        let rows = self.world_transform.matrix3.transpose().to_cols_array_2d();
        let is_axis_aligned =
            rows.iter().all(|row| row.iter().filter(|&&element| element != 0.0).count() <= 1);
        if is_axis_aligned && self.palette.is_none() && !self.positions.is_empty() {
            let corners = compute_aabb(&self.positions).map(|corner| Vec3::from(corner).as_dvec3());
            return Bounds::of(corners.map(|corner| self.world_transform.transform_point3(corner)));
        }
        Bounds::of((0..self.positions.len()).map(|vertex| self.compute_position(vertex)))
    }
}
