//! A load in three steps: push the bytes, supply the external resources, serialize the model.

use std::sync::atomic::Ordering;

use meshwright::files::FileListing;
use meshwright::host::download::redact_urls_in_text;
use meshwright::{MaterialList, Model, Pending, Stream};
use tsify::Ts;
use wasm_bindgen::prelude::*;

use crate::error::{ResourceError, Result};
use crate::json;
use crate::model::{self, SerializedModel};
use crate::options::{LoaderOptions, create_loader};
use crate::resources::FetchedFiles;

/// Parses a file while its bytes arrive.
#[wasm_bindgen]
pub struct StreamParser(Stream);

#[wasm_bindgen]
impl StreamParser {
    /// `file_size` is in bytes, if known.
    #[wasm_bindgen(constructor)]
    pub fn new(name: &str, file_size: Option<f64>, options: Ts<LoaderOptions>) -> Result<Self> {
        let file_size = file_size.map(|file_size| file_size as u64);
        Ok(Self(create_loader(&options)?.stream(&redact_urls_in_text(name), file_size)))
    }

    /// Parses the next bytes.
    pub fn push(&mut self, bytes: &[u8]) -> Result {
        Ok(self.0.push(bytes)?)
    }

    /// Marks the end of the file.
    pub fn end(self) -> Result<PendingLoad> {
        Ok(self.0.end()?.into())
    }
}

/// A parsed file that may need external resources.
#[wasm_bindgen]
pub struct PendingLoad {
    core_load: Pending,
    fetched_files: FetchedFiles,
    material_list: Option<MaterialList>,
}

impl From<Pending> for PendingLoad {
    fn from(core_load: Pending) -> Self {
        Self {
            material_list: core_load.material_list(),
            core_load,
            fetched_files: FetchedFiles::default(),
        }
    }
}

#[wasm_bindgen]
impl PendingLoad {
    /// Starts to load every material of the library at `path`.
    #[wasm_bindgen(js_name = fromMaterialLibrary)]
    pub fn from_material_library(path: &str, options: Ts<LoaderOptions>) -> Result<Self> {
        Ok(create_loader(&options)?.materials(path, MaterialList::all_in(path)).into())
    }

    /// Starts to load the materials that `getDeferredMaterials` returned in the `obj` build.
    #[cfg(feature = "extended")]
    #[wasm_bindgen(js_name = fromDeferredMaterials)]
    pub fn from_deferred_materials(
        name: &str,
        material_list_json: &str,
        options: Ts<LoaderOptions>,
    ) -> Result<Self> {
        Ok(create_loader(&options)?.materials(name, json::parse_json(material_list_json)?).into())
    }

    /// Declares that resources are on a server, so that glTF URIs are requested verbatim.
    #[wasm_bindgen(js_name = acceptUris)]
    pub fn accept_uris(&mut self) {
        self.fetched_files.accepts_uris = true;
    }

    /// Declares that resources can be listed. `model_directory` is relative to the listing's root.
    #[wasm_bindgen(js_name = enableListing)]
    pub fn enable_listing(&mut self, model_directory: String) {
        self.fetched_files.model_directory = Some(model_directory);
    }

    /// The paths to pass to `setResource` or `setResourceError` next.
    #[wasm_bindgen(js_name = getRequestedPaths)]
    pub fn get_requested_paths(&mut self) -> Vec<String> {
        let paths = self.core_load.wanted(&self.fetched_files);
        // Reading the libraries may have split materials by UDIM tile.
        self.material_list = self.core_load.material_list().or(self.material_list.take());
        paths
    }

    /// Whether the last `getRequestedPaths` needed `setListing` or `setListingError`.
    #[wasm_bindgen(js_name = needsListing)]
    pub fn needs_listing(&self) -> bool {
        self.fetched_files.needs_listing.swap(false, Ordering::Relaxed)
    }

    #[wasm_bindgen(js_name = setListing)]
    pub fn set_listing(&mut self, paths: Vec<String>) {
        self.fetched_files.listing = Some(Ok(FileListing::from_iter(paths)));
    }

    #[wasm_bindgen(js_name = setListingError)]
    pub fn set_listing_error(&mut self, error: Ts<ResourceError>) -> Result {
        self.fetched_files.listing = Some(Err(json::from_js_properties(&error)?.into()));
        Ok(())
    }

    #[wasm_bindgen(js_name = setResource)]
    pub fn set_resource(&mut self, path: String, bytes: Vec<u8>) {
        self.fetched_files.results_by_path.insert(path, Ok(bytes.into()));
    }

    #[wasm_bindgen(js_name = setResourceError)]
    pub fn set_resource_error(&mut self, path: String, error: Ts<ResourceError>) -> Result {
        self.fetched_files
            .results_by_path
            .insert(path, Err(json::from_js_properties(&error)?.into()));
        Ok(())
    }

    /// Builds the model. A resource that was not supplied counts as missing.
    pub fn finish(self) -> Result<LoadedModel> {
        let model = self.core_load.finish(&self.fetched_files)?;
        Ok(LoadedModel { model, material_list: self.material_list })
    }
}

/// A model in WebAssembly memory.
#[wasm_bindgen]
pub struct LoadedModel {
    pub(crate) model: Model,
    material_list: Option<MaterialList>,
}

impl From<Model> for LoadedModel {
    fn from(model: Model) -> Self {
        Self { model, material_list: None }
    }
}

#[wasm_bindgen]
impl LoadedModel {
    /// If the materials need an image decoder that this build lacks, returns the opaque argument of
    /// `PendingLoad.fromDeferredMaterials`.
    #[wasm_bindgen(js_name = getDeferredMaterials)]
    pub fn get_deferred_materials(&self) -> Option<String> {
        let is_deferred = !cfg!(feature = "extended") && model::needs_image_decoder(&self.model);
        self.material_list.as_ref().filter(|_| is_deferred).map(json::to_json)
    }

    /// `spare_buffer_sizes` are the sizes of the buffers that JavaScript can reuse as slabs.
    pub fn serialize(self, spare_buffer_sizes: &[u32]) -> SerializedModel {
        model::write_model(&self.model).finish(spare_buffer_sizes)
    }
}
