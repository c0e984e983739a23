//! The wardrobe of a WebGL player.

use std::sync::Arc;

use js_sys::Uint8Array;
use meshwright::avatar::{Avatar, Baker, Wardrobe};
use meshwright::host::binding::{create_part_model, create_skeleton_model};
use meshwright::host::convention::Convention;
use meshwright::host::outfit::{bake_outfit, parse_outfit};
use meshwright::host::remote::{
    ModelRequest, Payload, RemoteOutfit, RemoteWardrobe, RigRequest, WardrobeRequest,
};
use meshwright::host::rig::create_rig_model;
use wasm_bindgen::prelude::*;

use super::{create_reply, deserialize_request};
use crate::error::Result;
use crate::load::LoadedModel;
use crate::pack::PackResolver;

/// Converts a [`RigRequest`] to an input of a pack.
#[wasm_bindgen(js_name = createRigModel)]
pub fn deserialize_rig_model(request: &[u8]) -> Result<LoadedModel> {
    let RigRequest { nodes, convention } = deserialize_request(request)?;
    Ok(create_rig_model(&nodes, convention)?.into())
}

/// Handles the [`WardrobeRequest`]s for one wardrobe.
#[wasm_bindgen]
pub struct PlayerWardrobe {
    wardrobe: Arc<Wardrobe>,
    convention: Convention,
    baker: Baker,
}

#[wasm_bindgen]
impl PlayerWardrobe {
    /// `request` is a [`ModelRequest`], which applies to every file of `pack_resolver`.
    #[wasm_bindgen(constructor)]
    pub fn new(pack_resolver: PackResolver, request: &[u8]) -> Result<Self> {
        let ModelRequest { convention } = deserialize_request(request)?;
        let wardrobe = pack_resolver.resolver.build_with(|model| convention.add_tangents(model))?;
        Ok(Self { wardrobe, convention, baker: Baker::new() })
    }

    /// Returns a [`RemoteWardrobe`].
    pub fn describe(&self) -> Vec<Uint8Array> {
        let mut payload = Payload::default();
        let skeleton = payload.add_model(create_skeleton_model(&self.wardrobe), true);
        create_reply(&RemoteWardrobe { view: self.wardrobe.as_ref().into(), skeleton }, &payload)
    }

    /// Handles a [`WardrobeRequest`].
    #[wasm_bindgen(js_name = handleRequest)]
    pub fn handle_request(&self, request: &[u8]) -> Result<Vec<Uint8Array>> {
        let mut payload = Payload::default();
        let (model, include_images) = match deserialize_request(request)? {
            WardrobeRequest::Dress { outfit, change } => {
                let mut avatar = self.create_avatar(outfit.as_deref())?;
                change.apply(&mut avatar)?;
                let (view, json) = ((&avatar).into(), avatar.outfit().to_json());
                return Ok(create_reply(&RemoteOutfit { view, json }, &payload));
            }
            WardrobeRequest::Bind { slot, variant } => {
                (create_part_model(&self.wardrobe, slot, variant)?, false)
            }
            WardrobeRequest::Bake { outfit, cull } => {
                (bake_outfit(&self.baker, &self.create_avatar(Some(&outfit))?, cull)?, true)
            }
        };
        let message = payload.add_model(self.convention.add_tangents(model), include_images);
        Ok(create_reply(&message, &payload))
    }

    fn create_avatar(&self, outfit_text: Option<&str>) -> Result<Avatar> {
        let Some(outfit_text) = outfit_text else { return Ok(Avatar::bare(&self.wardrobe)) };
        Ok(Avatar::wearing(&self.wardrobe, &parse_outfit(&self.wardrobe, outfit_text)?)?)
    }
}
