//! The stage, for a page that holds the geometry in JavaScript.

use meshwright::host::pack;
use meshwright::model::Bounds;
use meshwright::stage::{self, Event, RequestId, Settings, parse_color};
use meshwright::{Error, ErrorKind};
use tsify::Ts;
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::json;

/// The sRGB channels and opacity of `css_color`, or `None` if it is empty.
#[wasm_bindgen(js_name = parseColor)]
pub fn parse_color_channels(css_color: &str) -> Result<Option<Vec<f32>>> {
    Ok(parse_color(css_color)?.map(|color| color.0.into()))
}

/// See [`pack::list_model_paths`]. It is in this build, which a viewer has already fetched.
#[wasm_bindgen(js_name = listModelPaths)]
pub fn list_model_paths(paths: Vec<String>) -> Vec<String> {
    pack::list_model_paths(paths.iter().map(String::as_str)).into_iter().map(String::from).collect()
}

/// [`stage::Stage`], whose methods have the documentation.
#[wasm_bindgen]
#[derive(Default)]
pub struct Stage(stage::Stage<Bounds>);

#[wasm_bindgen]
impl Stage {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[wasm_bindgen(js_name = takeEvents)]
    pub fn take_events(&mut self) -> Vec<Ts<Event>> {
        self.0.take_events().iter().map(json::to_js).collect()
    }

    /// An invalid message is reported as an event.
    pub fn send(&mut self, method: &str, argument: &str) {
        _ = self.0.send(method, argument);
    }

    pub fn settings(&self) -> Ts<Settings> {
        json::to_js(self.0.settings())
    }

    pub fn configure(&mut self, settings: Ts<Settings>) -> Result {
        Ok(self.0.set_settings(json::from_js(&settings)?)?)
    }

    pub fn request(&mut self, id: &str, settings: Ts<Settings>) -> Result<u32> {
        Ok(self.0.request_with(id, "", json::from_js(&settings)?)?.0)
    }

    /// `corner_coordinates` has the concatenated corners of the model's bounds, in world space.
    pub fn succeed(&mut self, request: u32, corner_coordinates: &[f64]) {
        let bounds = Bounds::of(corner_coordinates.as_chunks::<3>().0.iter().copied());
        self.0.finish(RequestId(request), Ok(bounds));
    }

    pub fn fail(&mut self, request: u32, message: &str) {
        self.0.finish(RequestId(request), Err(Error::new(ErrorKind::Io, message)));
    }

    pub fn cancel(&mut self, request: u32) {
        self.0.cancel(RequestId(request));
    }

    pub fn remove(&mut self, id: &str) -> bool {
        self.0.remove(id)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn recolor(&mut self, id: &str, css_color: &str) -> Result {
        Ok(self.0.recolor(id, parse_color(css_color)?)?)
    }

    #[wasm_bindgen(js_name = setVisible)]
    pub fn set_visible(&mut self, id: &str, is_visible: bool) -> Result {
        Ok(self.0.set_visible(id, is_visible)?)
    }

    #[wasm_bindgen(js_name = setShift)]
    pub fn set_shift(&mut self, id: &str, shift: &[f64]) -> Result {
        Ok(self.0.set_shift(id, json::to_point(shift)?)?)
    }

    #[wasm_bindgen(js_name = setLabel)]
    pub fn set_label(&mut self, id: &str, label: &str) -> Result {
        Ok(self.0.set_label(id, label)?)
    }

    pub fn select(&mut self, id: Option<String>) {
        self.0.select(id.as_deref());
    }

    #[wasm_bindgen(js_name = pinOrigin)]
    pub fn pin_origin(&mut self, origin: Option<Vec<f64>>) -> Result {
        Ok(self.0.pin_origin(origin.as_deref().map(json::to_point).transpose()?)?)
    }

    pub fn follow(&mut self, x: f64, y: f64, z: f64) {
        self.0.follow([x, y, z]);
    }
}
