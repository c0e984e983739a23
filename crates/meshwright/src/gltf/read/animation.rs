//! Skins and animations.

use glam::Mat4;

use super::nodes::NodeRemap;
use super::{Reader, add_element_context, get_element};
use crate::gltf::schema::{self, TargetPath};
use crate::model::{Channel, Clip, Interpolation, Property, Skin};
use crate::{Error, ErrorKind, Model, Result, WarningKind};

impl Reader<'_> {
    /// Adds the skins whose joints are in the model, and renumbers the nodes' skins to match.
    pub(super) fn read_skins(&mut self, model: &mut Model, node_remap: &NodeRemap) -> Result<()> {
        let mut skin_remap = Vec::new();
        for (index, source) in self.document.skins.iter().enumerate() {
            let skin = self.read_skin(source, node_remap).map_err(add_element_context(
                "skin",
                index,
                &source.name,
            ))?;
            skin_remap.push(skin.is_some().then_some(model.skins.len()));
            model.skins.extend(skin);
        }
        for node in &mut model.nodes {
            node.skin = node.skin.and_then(|skin| skin_remap[skin]);
        }
        Ok(())
    }

    fn read_skin(&mut self, source: &schema::Skin, node_remap: &NodeRemap) -> Result<Option<Skin>> {
        // Joint indices of vertices have 16 bits.
        if source.joints.len() > 1 << 16 {
            let message = "a skin has more than the limit of 65,536 joints";
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let joints =
            source.joints.iter().map(|&joint| get_element(node_remap, "node", joint).copied());
        let joints: Option<Vec<usize>> = joints.collect::<Result<_>>()?;
        let Some(joints) = joints.filter(|joints| !joints.is_empty()) else { return Ok(None) };
        let inverse_bind_matrices = match source.inverse_bind_matrices {
            Some(accessor) => self.read_elements(accessor)?,
            None => vec![Mat4::IDENTITY.to_cols_array(); joints.len()].into(),
        };
        let inverse_binds =
            inverse_bind_matrices.slice(0..inverse_bind_matrices.len().min(joints.len()));
        Ok(Some(Skin {
            name: source.name.clone(),
            joints,
            inverse_binds,
            metadata: self.read_metadata(&source.extras, None, None),
        }))
    }

    pub(super) fn read_clips(&mut self, node_remap: &NodeRemap) -> Result<Vec<Clip>> {
        let clips = self.document.animations.iter().enumerate().map(|(index, source)| {
            let mut channels = Vec::with_capacity(source.channels.len());
            for channel in &source.channels {
                let channel = self.read_channel(channel, &source.samplers, node_remap);
                channels.extend(channel.map_err(add_element_context(
                    "clip",
                    index,
                    &source.name,
                ))?);
            }
            Ok(Clip {
                name: source.name.clone(),
                channels,
                metadata: self.read_metadata(&source.extras, None, source.extensions.xmp),
            })
        });
        clips.collect()
    }

    fn read_channel(
        &mut self,
        source: &schema::Channel,
        samplers: &[schema::AnimationSampler],
        node_remap: &NodeRemap,
    ) -> Result<Option<Channel>> {
        let (property, component_count) = match source.target.path {
            TargetPath::Translation => (Property::Translation, 3),
            TargetPath::Rotation => (Property::Rotation, 4),
            TargetPath::Scale => (Property::Scale, 3),
            TargetPath::Weights => (Property::MorphWeights, 1),
            TargetPath::Other => {
                let message = "animation channels that target neither a transform nor morph weights were omitted";
                self.warnings.add(WarningKind::Ignored, message);
                return Ok(None);
            }
        };
        let node =
            source.target.node.map(|node| get_element(node_remap, "node", node)).transpose()?;
        let Some(&Some(node)) = node else {
            let message = "animation channels that target no node of the main scene were omitted";
            self.warnings.add(WarningKind::Ignored, message);
            return Ok(None);
        };
        let sampler = get_element(samplers, "sampler", source.sampler)?;
        let times = self.read_components(sampler.input, 1, false)?;
        let values = self.read_components(sampler.output, component_count, false)?;
        self.consume_budget(times.len() + values.len(), size_of::<f32>())?;
        let interpolation = match sampler.interpolation {
            schema::Interpolation::Step => Interpolation::Step,
            schema::Interpolation::Linear => Interpolation::Linear,
            schema::Interpolation::CubicSpline => Interpolation::Cubic,
        };
        Ok(Some(Channel { node, property, interpolation, times, values }))
    }
}
