//! The JSON of skins and clips.

use std::sync::Arc;

use meshwright::Model;
use meshwright::model::{self, Channel};
use serde::Serialize;
use serde_json::Value;
use tsify::Tsify;

use super::ModelWriter;

/// A part of the model's skins or clips.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
enum AnimationPage {
    Skins(Vec<SkinDescription>),
    Clips(Vec<ClipDescription>),
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(missing_as_null)]
struct SkinDescription {
    name: String,
    joints: Vec<usize>,
    /// The index from `ModelWriter::add_array`.
    inverse_binds: Option<usize>,
}

#[derive(Serialize, Tsify)]
struct ClipDescription {
    name: String,
    duration: f64,
    channels: Vec<ChannelDescription>,
    #[tsify(type = "unknown")]
    extras: Option<Value>,
}

#[derive(Serialize, Tsify)]
#[tsify(missing_as_null)]
pub struct ChannelDescription {
    node: usize,
    #[serde(with = "Property")]
    property: model::Property,
    #[serde(with = "Interpolation")]
    interpolation: model::Interpolation,
    /// The index from `ModelWriter::add_array`.
    times: Option<usize>,
    /// The index from `ModelWriter::add_array`.
    values: Option<usize>,
}

#[derive(Serialize, Tsify)]
#[serde(remote = "model::Property", rename_all = "snake_case")]
enum Property {
    Translation,
    Rotation,
    Scale,
    #[serde(rename = "weights")]
    MorphWeights,
}

#[derive(Serialize, Tsify)]
#[serde(remote = "model::Interpolation", rename_all = "snake_case")]
enum Interpolation {
    Step,
    Linear,
    Cubic,
}

pub fn write_animation(writer: &mut ModelWriter, model: &Model) {
    writer.add_list(&model.skins, AnimationPage::Skins, |writer, skin| SkinDescription {
        name: skin.name.clone(),
        joints: skin.joints.clone(),
        inverse_binds: writer.add_array(&skin.inverse_binds),
    });
    writer.add_list(&model.clips, AnimationPage::Clips, |writer, clip| ClipDescription {
        name: clip.name.clone(),
        duration: clip.duration().into(),
        channels: clip.channels.iter().map(|channel| describe_channel(writer, channel)).collect(),
        extras: clip.metadata.extras.clone().map(Arc::unwrap_or_clone),
    });
}

pub fn describe_channel(writer: &mut ModelWriter, channel: &Channel) -> ChannelDescription {
    ChannelDescription {
        node: channel.node,
        property: channel.property,
        interpolation: channel.interpolation,
        times: writer.add_array(&channel.times),
        values: writer.add_array(&channel.values),
    }
}
