//! Playback of the clips of any model, without a wardrobe.

use std::sync::Arc;

use glam::{DVec3, Mat4};

use super::{AnimationSet, Deformer, MorphCurves, Player, PosedMesh, build_static_model};
use crate::Model;
use crate::geometry::{affine, primitive};
use crate::model::{Property, inventory};

/// Poses a [`Model`] by its skins, morph targets and clips.
///
/// ```no_run
/// use meshwright::avatar::ModelPlayer;
///
/// let mut fox = ModelPlayer::new(meshwright::load("fox.glb")?);
/// fox.player_mut().play("Run")?;
/// fox.player_mut().seek(0.4);
/// println!("{:?}", fox.freeze().bounds());
/// # Ok::<(), meshwright::avatar::DressError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ModelPlayer {
    model: Arc<Model>,
    /// For each node with a visible mesh: the node index, the mesh index, and what deforms the
    /// mesh.
    visible_meshes: Arc<[(usize, usize, Deformer, MorphCurves)]>,
    origin: [f64; 3],
    player: Player,
}

impl ModelPlayer {
    /// Creates a player in the rest pose. Its bones are the nodes of `model`.
    pub fn new(model: impl Into<Arc<Model>>) -> Self {
        let model: Arc<Model> = model.into();
        let mut morph_curves = vec![MorphCurves::new(); model.nodes.len()];
        let mut has_root_translation = false;
        for (clip_index, clip) in model.clips.iter().enumerate() {
            for channel in &clip.channels {
                let is_root = model.nodes[channel.node].parent.is_none();
                has_root_translation |= is_root && channel.property == Property::Translation;
                if channel.property == Property::MorphWeights {
                    morph_curves[channel.node].push((clip_index, channel.clone()));
                }
            }
        }
        let visible_meshes = model.nodes.iter().zip(morph_curves).enumerate();
        let visible_meshes = visible_meshes.filter_map(|(node_index, (node, morph_curves))| {
            let mesh = node.visible_mesh()?;
            let deformer = match node.skin.map(|skin| &model.skins[skin]) {
                Some(skin) => Deformer::new_skinned(
                    &primitive::mark_weighted_joints(&model.meshes[mesh], skin.joints.len()),
                    |joint| (skin.joints[joint], skin.inverse_binds[joint]),
                ),
                None => Deformer::new_rigid(Some(node_index), Mat4::IDENTITY.to_cols_array()),
            };
            Some((node_index, mesh, deformer, morph_curves))
        });

        let root_nodes =
            model.nodes.iter().filter(|node| node.parent.is_none() && !has_root_translation);
        let origin = affine::choose_floating_origin(
            root_nodes.map(|root| root.transform.translation.into()),
        );
        let bones = model.nodes.iter().map(|node| {
            let mut rest_transform = node.transform;
            if node.parent.is_none() {
                rest_transform.translation =
                    (DVec3::from(rest_transform.translation) - origin).into();
            }
            (node.parent, rest_transform)
        });
        let player = Player::new(Arc::new(AnimationSet::new(bones, model.clips.clone())));
        Self { visible_meshes: visible_meshes.collect(), model, origin: origin.into(), player }
    }

    /// The model before posing.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The floating origin of matrices and posed vertices: zero, unless the model is too far from
    /// zero for `f32` precision.
    pub fn origin(&self) -> [f64; 3] {
        self.origin
    }

    /// The clip, the time and the pose.
    pub fn player(&self) -> &Player {
        &self.player
    }

    /// The playback controls.
    pub fn player_mut(&mut self) -> &mut Player {
        &mut self.player
    }

    /// Returns the visible meshes, in node order.
    pub fn meshes(&self) -> impl Iterator<Item = PosedMesh<'_>> {
        self.visible_meshes.iter().map(|(node, mesh, deformer, curves)| PosedMesh {
            name: &self.model.nodes[self.model.part_of(*node)].name,
            index: *node,
            mesh: &self.model.meshes[*mesh],
            node_metadata: &self.model.nodes[*node].metadata,
            deformer,
            curves,
            morph_ids: &[],
            overrides: &[],
            player: &self.player,
        })
    }

    /// Returns the current pose as a static model, with one node for each of
    /// [`meshes`](Self::meshes).
    pub fn freeze(&self) -> Model {
        let static_model = build_static_model(self.meshes(), &self.model.materials, self.origin);
        let mut static_model = Model {
            placement: self.model.placement,
            file_bounds: self.model.file_bounds,
            attributions: self.model.attributions.clone(),
            metadata: self.model.metadata.clone(),
            scene_metadata: self.model.scene_metadata.clone(),
            ..static_model
        };
        inventory::report_missing_metadata(
            inventory::collect_metadata(&self.model),
            &mut static_model,
        );
        static_model
    }
}
