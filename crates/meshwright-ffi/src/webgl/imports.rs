//! The JavaScript that this module calls; see `web/src/unity/`.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Bytes outside this module's memory.
    #[derive(Clone)]
    pub type Uint8Array;
    /// Copies a range into this module's memory.
    #[wasm_bindgen(method, js_name = subarray)]
    pub fn read_range(this: &Uint8Array, start_offset: usize, end_offset: usize) -> Vec<u8>;
    /// Copies a range into a new array.
    #[wasm_bindgen(method, js_name = slice)]
    pub fn copy_range(this: &Uint8Array, start_offset: usize, end_offset: usize) -> Uint8Array;
    #[wasm_bindgen(method, js_name = set)]
    pub fn write_bytes(this: &Uint8Array, bytes: &[u8], offset: usize);
    #[wasm_bindgen(method, js_name = indexOf)]
    pub fn find_byte(this: &Uint8Array, byte: u8, start_offset: usize) -> usize;

    /// An Emscripten player, as the `.jslib` exposes it.
    pub type Player;
    /// The result is invalidated when the player's memory grows.
    #[wasm_bindgen(method, js_name = getHeap)]
    pub fn get_heap(this: &Player) -> Uint8Array;
    #[wasm_bindgen(method)]
    pub fn malloc(this: &Player, byte_count: usize) -> usize;
    #[wasm_bindgen(method)]
    pub fn free(this: &Player, address: usize);

    /// A call to a worker.
    pub type Task;
    #[wasm_bindgen(method, getter = loadedByteCount)]
    pub fn loaded_byte_count(this: &Task) -> f64;
    /// 0 if it is unknown.
    #[wasm_bindgen(method, getter = totalByteCount)]
    pub fn total_byte_count(this: &Task) -> f64;
    #[wasm_bindgen(method, getter)]
    pub fn reply(this: &Task) -> Option<Reply>;
    #[wasm_bindgen(method, getter)]
    pub fn error(this: &Task) -> Option<TaskError>;
    #[wasm_bindgen(method)]
    pub fn abort(this: &Task);

    pub type Reply;
    #[wasm_bindgen(method, getter)]
    pub fn message(this: &Reply) -> Vec<u8>;
    #[wasm_bindgen(method, getter)]
    pub fn payload(this: &Reply) -> Uint8Array;

    pub type TaskError;
    #[wasm_bindgen(method, getter)]
    pub fn kind(this: &TaskError) -> String;
    #[wasm_bindgen(method, getter, js_name = message)]
    pub fn text(this: &TaskError) -> String;
}

#[wasm_bindgen(raw_module = "../unity/imports.js")]
extern "C" {
    /// The player that is making the current call.
    #[wasm_bindgen(js_name = getPlayer)]
    pub fn get_player() -> Player;

    /// `options_json` is the JSON of the npm package's read options. Without `bytes`, `name` is a URL.
    #[wasm_bindgen(js_name = loadModel)]
    pub fn load_model(
        name: &str,
        bytes: Option<Uint8Array>,
        options_json: &str,
        request: Vec<u8>,
    ) -> Task;
    #[wasm_bindgen(js_name = decodeImage)]
    pub fn decode_image(bytes: Uint8Array, request: Vec<u8>) -> Task;

    /// A worker that holds one wardrobe.
    pub type WardrobeWorker;
    #[wasm_bindgen(constructor)]
    pub fn new() -> WardrobeWorker;
    #[wasm_bindgen(method, js_name = addFile)]
    pub fn add_file(this: &WardrobeWorker, role: &str, name: &str, bytes: Option<Uint8Array>);
    #[wasm_bindgen(method, js_name = addRig)]
    pub fn add_rig(this: &WardrobeWorker, role: &str, name: &str, request: Vec<u8>);
    /// Builds the wardrobe from the added files and rigs. `request` is a `ModelRequest`.
    #[wasm_bindgen(method)]
    pub fn open(this: &WardrobeWorker, options_json: &str, request: Vec<u8>) -> Task;
    #[wasm_bindgen(method)]
    pub fn send(this: &WardrobeWorker, request: Vec<u8>) -> Task;
    #[wasm_bindgen(method)]
    pub fn terminate(this: &WardrobeWorker);
}
