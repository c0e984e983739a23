//! The workers' side of a WebGL player's jobs. The page's side is `meshwright-ffi/src/webgl`.
//!
//! Each request is a serialized message of `meshwright::host::remote`.

#[cfg(feature = "full")]
mod wardrobe;

use js_sys::Uint8Array;
use meshwright::host::remote::{DecodeRequest, ModelRequest, Payload, RemotePixels};
use meshwright::model::{Buffer, Image};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::error::{Result, WasmError};
use crate::load::LoadedModel;

fn deserialize_request<T: DeserializeOwned>(request: &[u8]) -> Result<T> {
    postcard::from_bytes(request).map_err(|error| {
        let message = format!("invalid request from a player, perhaps of another version: {error}");
        WasmError::from_invalid_option(message)
    })
}

/// Returns the serialized message, and then the payload.
fn create_reply(message: &impl Serialize, payload: &Payload) -> Vec<Uint8Array> {
    let message_bytes = postcard::to_vec(message).expect("every reply has a known length");
    let payload_size: usize = payload.chunks().iter().map(|chunk| chunk.len()).sum();
    let payload_bytes = Uint8Array::new_with_length(payload_size as u32);
    let mut start_offset = 0;
    for chunk in payload.chunks() {
        let end_offset = start_offset + chunk.len() as u32;
        payload_bytes.subarray(start_offset, end_offset).copy_from(chunk);
        start_offset = end_offset;
    }
    vec![message_bytes.as_slice().into(), payload_bytes]
}

/// Handles a [`ModelRequest`].
#[wasm_bindgen(js_name = serializePlayerModel)]
pub fn serialize_player_model(
    loaded_model: LoadedModel,
    request: &[u8],
) -> Result<Vec<Uint8Array>> {
    let ModelRequest { convention } = deserialize_request(request)?;
    let mut payload = Payload::default();
    let message = payload.add_model(convention.add_tangents(loaded_model.model), true);
    Ok(create_reply(&message, &payload))
}

/// Handles a [`DecodeRequest`] for the image file `bytes`.
#[wasm_bindgen(js_name = decodePlayerImage)]
pub fn decode_player_image(bytes: Vec<u8>, request: &[u8]) -> Result<Vec<Uint8Array>> {
    let DecodeRequest { name, format, convention } = deserialize_request(request)?;
    let pixels = convention.convert_pixels(Image { name, format, bytes: bytes.into() }.decode()?);
    let message = RemotePixels { width: pixels.width, height: pixels.height };
    let mut payload = Payload::default();
    payload.add_bytes(Buffer::from(pixels.rgba).cast());
    Ok(create_reply(&message, &payload))
}
