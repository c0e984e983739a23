//! A wardrobe. JavaScript stores the outfit of each avatar, and passes it to every call.

use std::sync::Arc;

use meshwright::avatar::{self, Avatar, Baker};
use meshwright::host::outfit::{OutfitChange, parse_outfit};
use meshwright::{Model, gltf};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::binding::BindingDescription;
use crate::error::Result;
use crate::json;
use crate::model::{self, ChannelDescription, SerializedModel};

/// A slot of a wardrobe, with the names of its variants.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(missing_as_null)]
struct Slot {
    name: String,
    variants: Vec<String>,
    /// `null` if the slot is empty by default.
    default_variant: Option<String>,
}

impl From<&avatar::Slot> for Slot {
    fn from(slot: &avatar::Slot) -> Self {
        let variants = Vec::from_iter(slot.variants().iter().map(|part| part.name().to_owned()));
        let default_variant = slot.default_variant().map(|index| variants[index].clone());
        Self { name: slot.name().into(), variants, default_variant }
    }
}

/// The pages that a wardrobe adds to the serialized model of its skeleton.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
enum WardrobePage {
    Slots(Vec<Slot>),
    Morphs(Vec<String>),
    Outfits(Vec<String>),
}

/// The pages that a part adds to the serialized model of its meshes.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
enum PartPage {
    Fittings(Vec<FittingDescription>),
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(missing_as_null)]
struct FittingDescription {
    name: String,
    binding: BindingDescription,
    /// Each channel follows the index of its clip.
    morph_curves: Vec<(usize, ChannelDescription)>,
    morph_ids: Vec<Option<usize>>,
}

/// The state of an avatar after an outfit change.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(missing_as_null)]
pub struct AvatarState {
    outfit_json: String,
    /// Slot and variant indices.
    visible: Vec<(usize, usize)>,
    morphs: Vec<Option<f32>>,
}

/// The options of `bake` and `exportGlb`.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct BakeOptions {
    /// Merges the parts into one mesh, with as few draw calls as possible. It is `bake`'s default.
    merge: Option<bool>,
    /// The maximum width and height of an atlas, in pixels. The default is 4096.
    max_atlas: Option<u32>,
    /// Forbids adding vertex colours or a second UV set to shrink an atlas, at a cost in draw calls.
    keep_attributes: bool,
    /// Removes the triangles that other parts occlude.
    cull: bool,
    /// The names of the clips to keep. By default all are kept.
    clips: Option<Vec<String>>,
    /// Removes the bones that affect no vertex, except sockets and `keepBones`.
    drop_bones: bool,
    keep_bones: Vec<String>,
    /// Keeps only the four largest weights of each vertex.
    four_weights: bool,
    /// Bakes a static mesh in the pose of a clip at a time, such as `walk@0.4`.
    pose: Option<String>,
    /// Compresses with `EXT_meshopt_compression`.
    meshopt: bool,
}

/// A baked outfit.
#[wasm_bindgen]
pub struct BakedOutfit {
    report_json: String,
    glb: Vec<u8>,
}

#[wasm_bindgen]
impl BakedOutfit {
    /// The core's `BakeReport`, with the messages of `apart` and the warnings.
    #[wasm_bindgen(js_name = getReportJson)]
    pub fn get_report_json(&self) -> String {
        self.report_json.clone()
    }

    #[wasm_bindgen(js_name = intoGlb)]
    pub fn into_glb(self) -> Vec<u8> {
        self.glb
    }
}

/// In each method, `outfit_text` is a string that [`parse_outfit`] accepts.
#[wasm_bindgen]
pub struct Wardrobe {
    wardrobe: Arc<avatar::Wardrobe>,
    baker: Baker,
}

impl From<Arc<avatar::Wardrobe>> for Wardrobe {
    fn from(wardrobe: Arc<avatar::Wardrobe>) -> Self {
        Self { wardrobe, baker: Baker::new() }
    }
}

#[wasm_bindgen]
impl Wardrobe {
    /// A model of the skeleton, the clips and all materials, with `WardrobePage`s.
    #[wasm_bindgen(js_name = serializeCatalog)]
    pub fn serialize_catalog(&self) -> SerializedModel {
        let wardrobe = &self.wardrobe;
        let mut writer = model::write_model(&Model {
            nodes: wardrobe.skeleton().bones().to_vec(),
            clips: wardrobe.clips().to_vec(),
            materials: wardrobe.materials().to_vec(),
            warnings: wardrobe.warnings().clone(),
            ..Model::default()
        });
        writer.add_list(wardrobe.slots(), WardrobePage::Slots, |_, slot| slot.into());
        writer.add_page(&WardrobePage::Morphs(wardrobe.morphs().to_vec()));
        writer.add_page(&WardrobePage::Outfits(wardrobe.outfits().map(String::from).collect()));
        writer.finish(&[])
    }

    /// A model of one part's meshes, with `PartPage`s.
    #[wasm_bindgen(js_name = serializePart)]
    pub fn serialize_part(
        &self,
        slot_index: usize,
        variant_index: usize,
    ) -> Result<SerializedModel> {
        let bound_meshes = self.wardrobe.bound(slot_index, variant_index)?;
        let meshes = bound_meshes.iter().map(|bound_mesh| bound_mesh.mesh.clone()).collect();
        let mut writer = model::write_model(&Model { meshes, ..Model::default() });
        writer.add_list(bound_meshes, PartPage::Fittings, |writer, bound_mesh| {
            let morph_curves = bound_mesh.morph_curves.iter();
            FittingDescription {
                name: bound_mesh.name.clone(),
                binding: (&bound_mesh.binding).into(),
                morph_curves: morph_curves
                    .map(|(clip_index, channel)| {
                        (*clip_index, model::describe_channel(writer, channel))
                    })
                    .collect(),
                morph_ids: bound_mesh.morph_ids.clone(),
            }
        });
        Ok(writer.finish(&[]))
    }

    /// Applies an [`OutfitChange`] to `outfit_text` or, without one, to an avatar with empty slots.
    #[wasm_bindgen(js_name = changeOutfit)]
    pub fn change_outfit(
        &self,
        outfit_text: Option<String>,
        change_json: &str,
    ) -> Result<Ts<AvatarState>> {
        let mut avatar = match outfit_text {
            Some(outfit_text) => self.create_avatar(&outfit_text)?,
            None => Avatar::bare(&self.wardrobe),
        };
        json::parse_json::<OutfitChange>(change_json)?.apply(&mut avatar)?;
        Ok(json::to_js(&AvatarState {
            outfit_json: avatar.outfit().to_json(),
            visible: avatar.visible().collect(),
            morphs: avatar.morphs().to_vec(),
        }))
    }

    #[wasm_bindgen(js_name = bakeOutfit)]
    pub fn bake_outfit(&self, outfit_text: &str, options: Ts<BakeOptions>) -> Result<BakedOutfit> {
        let options = json::from_js(&options)?;
        let core_options = avatar::BakeOptions {
            merge: options.merge.unwrap_or(true),
            max_atlas: options.max_atlas.unwrap_or(avatar::BakeOptions::default().max_atlas),
            keep_attributes: options.keep_attributes,
            cull: options.cull,
            clips: options.clips,
            drop_bones: options.drop_bones,
            keep_bones: options.keep_bones,
            four_weights: options.four_weights,
            pose: options.pose.as_deref().map(str::parse).transpose()?,
        };
        let avatar::Baked { mut model, report, .. } =
            self.baker.bake(&self.create_avatar(outfit_text)?, &core_options)?;
        let mut glb = Vec::new();
        let writer_warnings = match options.meshopt {
            true => gltf::write_meshopt_glb(&model, &mut glb)?,
            false => gltf::write_glb(&model, &mut glb)?,
        };
        model.warnings.merge(&writer_warnings);

        let mut report_json_value = json!(report);
        for (index, unmerged_material) in report.apart.iter().enumerate() {
            report_json_value["apart"][index]["message"] = unmerged_material.to_string().into();
        }
        report_json_value["warnings"] = json!(model.warnings);
        Ok(BakedOutfit { report_json: json::to_json(&report_json_value), glb })
    }

    /// A static model of an outfit at `seconds` into `clip_name`, or in the rest pose, with one
    /// node per mesh.
    #[wasm_bindgen(js_name = serializePose)]
    pub fn serialize_pose(
        &self,
        outfit_text: &str,
        clip_name: Option<String>,
        seconds: f32,
    ) -> Result<SerializedModel> {
        let mut avatar = self.create_avatar(outfit_text)?;
        if let Some(clip_name) = clip_name {
            avatar.player_mut().play(&clip_name)?;
            avatar.player_mut().seek(seconds);
        }
        Ok(model::write_model(&avatar.freeze()).finish(&[]))
    }

    fn create_avatar(&self, outfit_text: &str) -> Result<Avatar> {
        Ok(Avatar::wearing(&self.wardrobe, &parse_outfit(&self.wardrobe, outfit_text)?)?)
    }
}
