//! Bindings of meshes to a skeleton: for a wardrobe's parts, and for meshes that an engine owns.

use std::sync::Arc;

use meshwright::avatar::{Attachment, BindReport, Binding, Fit, Skeleton};
use meshwright::model::{Node, Skin, Transform};
use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::json;

/// A `Binding`, before its lists are converted to typed arrays.
#[derive(Serialize, Tsify)]
#[serde(untagged)]
#[tsify(missing_as_null)]
pub enum BindingDescription {
    Socket {
        bone: Option<u32>,
        offset: Vec<f64>,
        #[tsify(type = "import('../model.js').BindReport")]
        report: BindReport,
    },
    #[serde(rename_all = "camelCase")]
    Skin {
        joints: Vec<u32>,
        inverse_binds: Vec<f32>,
        grafts: Vec<GraftDescription>,
        #[tsify(type = "import('../model.js').BindReport")]
        report: BindReport,
    },
}

#[derive(Serialize, Tsify)]
pub struct GraftDescription {
    name: String,
    source: u32,
    parent: u32,
    translation: [f64; 3],
    rotation: [f64; 4],
    scale: [f64; 3],
}

impl From<&Binding> for BindingDescription {
    fn from(binding: &Binding) -> Self {
        let report = binding.report.clone();
        match &binding.attachment {
            Attachment::Socket(socket) => {
                Self::Socket { bone: socket.bone, offset: socket.offset.into(), report }
            }
            Attachment::Skin(plan) => {
                let grafts = plan.grafts.iter().map(|graft| {
                    let Transform { translation, rotation, scale } = graft.transform;
                    let (name, source, parent) = (graft.name.clone(), graft.source, graft.parent);
                    GraftDescription { name, source, parent, translation, rotation, scale }
                });
                Self::Skin {
                    joints: plan.joints.clone(),
                    inverse_binds: plan.inverse_binds.as_flattened().to_vec(),
                    grafts: grafts.collect(),
                    report,
                }
            }
        }
    }
}

#[derive(Serialize, Tsify)]
pub struct BindingDescriptions(Vec<BindingDescription>);

/// The arguments of the package's `bind`; `web/src/bind.ts` has the documentation.
#[derive(Deserialize)]
struct BindRequest {
    part: Rig,
    skeleton: Rig,
    aliases: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct Rig {
    bones: Vec<RigBone>,
    #[serde(default)]
    skins: Vec<RigSkin>,
}

#[derive(Deserialize)]
struct RigBone {
    name: String,
    parent: Option<usize>,
    translation: [f64; 3],
    rotation: [f64; 4],
    scale: [f64; 3],
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RigSkin {
    #[serde(default)]
    name: String,
    joints: Vec<usize>,
    inverse_binds: Vec<f32>,
    #[serde(default)]
    weighted: Vec<bool>,
}

impl RigBone {
    fn to_node(&self) -> Node {
        let &Self { ref name, parent, translation, rotation, scale } = self;
        let transform = Transform { translation, rotation, scale };
        Node { name: name.clone(), parent, transform, ..Node::default() }
    }
}

impl RigSkin {
    fn to_skin(&self) -> Skin {
        Skin {
            name: self.name.clone(),
            joints: self.joints.clone(),
            inverse_binds: self.inverse_binds.as_chunks().0.iter().copied().collect(),
            ..Skin::default()
        }
    }
}

impl Rig {
    fn to_skeleton(&self) -> Result<Skeleton> {
        let nodes = Vec::from_iter(self.bones.iter().map(RigBone::to_node));
        Ok(Skeleton::new(&nodes, &Vec::from_iter(self.skins.iter().map(RigSkin::to_skin)))?)
    }
}

/// Binds each skin of the request's `part` to its `skeleton`.
#[wasm_bindgen(js_name = bindSkins)]
pub fn bind_skins(request_json: &str) -> Result<Ts<BindingDescriptions>> {
    let BindRequest { part, skeleton, aliases } = json::parse_json(request_json)?;
    let mut skeleton = skeleton.to_skeleton()?;
    for (alias, bone_name) in aliases {
        skeleton.alias(&alias, &bone_name)?;
    }
    let fit = Fit::new(Arc::new(part.to_skeleton()?), Arc::new(skeleton));
    let bindings = part
        .skins
        .iter()
        .map(|skin| Ok((&fit.skin(&skin.name, &skin.to_skin(), &skin.weighted)?).into()));
    Ok(json::to_js(&BindingDescriptions(bindings.collect::<Result<_>>()?)))
}
