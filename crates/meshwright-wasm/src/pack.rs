//! Pack resolution; [`meshwright::host::pack`] has the documentation.
//!
//! The resolver requests files, and `web/src/worker/pack.ts` loads them asynchronously.

use meshwright::host::download::redact_urls_in_text;
use meshwright::host::pack::{self, FileResponse};
use meshwright::{Error, ErrorKind};
use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::error::{ResourceError, Result};
use crate::json;
use crate::load::LoadedModel;
use crate::options::{LoaderOptions, create_loader};
use crate::wardrobe::Wardrobe;

/// The role of an input of a pack. `parts` also accepts a manifest, a zip or a directory.
#[derive(Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum FileRole {
    Parts,
    Skeleton,
    Clips,
    Manifest,
}

fn parse_role(role: &Ts<FileRole>) -> Result<pack::FileRole> {
    Ok(match json::from_js(role)? {
        FileRole::Parts => pack::FileRole::Parts,
        FileRole::Skeleton => pack::FileRole::Skeleton,
        FileRole::Clips => pack::FileRole::Clips,
        FileRole::Manifest => pack::FileRole::Manifest,
    })
}

/// A file that the worker must load.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(missing_as_null)]
pub struct FileRequest {
    id: usize,
    input_index: usize,
    /// `null` for the input itself. Otherwise it is resolved like an external resource of the input.
    path: Option<String>,
    name: String,
    /// Whether the response must be the file's bytes, rather than a model.
    needs_bytes: bool,
}

#[derive(Serialize, Tsify)]
pub struct FileRequests(Vec<FileRequest>);

/// The error with which the download or the parsing of a file has failed.
#[derive(Deserialize, Tsify)]
#[tsify(missing_as_null)]
pub struct FileError {
    #[tsify(type = "ErrorKind")]
    kind: String,
    /// It starts with the file and the line.
    message: String,
    #[serde(default)]
    file: Option<String>,
    #[serde(default)]
    line: Option<u64>,
    #[serde(default)]
    excerpt: Option<String>,
}

impl From<FileError> for Error {
    fn from(FileError { kind, message, file, line, excerpt }: FileError) -> Self {
        let kind = match kind.as_str() {
            "malformed" => ErrorKind::Malformed,
            "unsupported" => ErrorKind::Unsupported,
            "too_large" => ErrorKind::TooLarge,
            "invalid_option" => ErrorKind::InvalidOption,
            _ => ErrorKind::Io,
        };
        let mut error = Self::new(kind, "");
        (error.file, error.line, error.excerpt) = (file, line, excerpt);
        // While its message is empty, the error displays as only its location.
        error.message = message.strip_prefix(&error.to_string()).unwrap_or(&message).into();
        error
    }
}

/// Inputs are indexed from 0, in the order in which they are added.
#[wasm_bindgen]
pub struct PackResolver {
    pub(crate) resolver: pack::PackResolver,
}

#[wasm_bindgen]
impl PackResolver {
    /// `name_pattern` and `file_name_pattern` override the manifest's.
    #[wasm_bindgen(constructor)]
    pub fn new(
        options: Ts<LoaderOptions>,
        name_pattern: Option<String>,
        file_name_pattern: Option<String>,
    ) -> Result<Self> {
        let mut resolver = pack::PackResolver::new(&create_loader(&options)?);
        resolver.set_name_patterns(name_pattern, file_name_pattern);
        Ok(Self { resolver })
    }

    #[wasm_bindgen(js_name = addFile)]
    pub fn add_file(&mut self, role: Ts<FileRole>, name: &str) -> Result<usize> {
        Ok(self.resolver.add_file(parse_role(&role)?, &redact_urls_in_text(name)))
    }

    #[wasm_bindgen(js_name = addDirectory)]
    pub fn add_directory(
        &mut self,
        role: Ts<FileRole>,
        name: &str,
        paths: Vec<String>,
    ) -> Result<usize> {
        Ok(self.resolver.add_directory(parse_role(&role)?, &redact_urls_in_text(name), paths))
    }

    #[wasm_bindgen(js_name = addModel)]
    pub fn add_model(
        &mut self,
        role: Ts<FileRole>,
        name: &str,
        loaded_model: &LoadedModel,
    ) -> Result<usize> {
        let name = redact_urls_in_text(name);
        Ok(self.resolver.add_model(parse_role(&role)?, &name, loaded_model.model.clone()))
    }

    #[wasm_bindgen(js_name = addRole)]
    pub fn add_role(&mut self, input_index: usize, role: Ts<FileRole>) -> Result {
        self.resolver.add_role(input_index, parse_role(&role)?);
        Ok(())
    }

    /// Each request needs one call of a `respondWith` method before the next `takeRequests`.
    #[wasm_bindgen(js_name = takeRequests)]
    pub fn take_requests(&mut self) -> Ts<FileRequests> {
        let requests = self.resolver.take_requests().into_iter().map(|request| FileRequest {
            id: request.id,
            input_index: request.input,
            path: request.path,
            name: request.name,
            needs_bytes: request.needs_bytes,
        });
        json::to_js(&FileRequests(requests.collect()))
    }

    #[wasm_bindgen(js_name = respondWithModel)]
    pub fn respond_with_model(&mut self, request_id: usize, loaded_model: LoadedModel) {
        self.resolver.respond(request_id, FileResponse::Model(Box::new(loaded_model.model)));
    }

    #[wasm_bindgen(js_name = respondWithBytes)]
    pub fn respond_with_bytes(&mut self, request_id: usize, bytes: Vec<u8>) {
        self.resolver.respond(request_id, FileResponse::Bytes(bytes.into()));
    }

    #[wasm_bindgen(js_name = respondWithResourceError)]
    pub fn respond_with_resource_error(
        &mut self,
        request_id: usize,
        error: Ts<ResourceError>,
    ) -> Result {
        self.resolver.respond(request_id, FileResponse::Unavailable(json::from_js(&error)?.into()));
        Ok(())
    }

    #[wasm_bindgen(js_name = respondWithError)]
    pub fn respond_with_error(&mut self, request_id: usize, error: Ts<FileError>) -> Result {
        self.resolver.respond(request_id, FileResponse::Failed(json::from_js(&error)?.into()));
        Ok(())
    }

    #[wasm_bindgen(js_name = buildWardrobe)]
    pub fn build_wardrobe(self) -> Result<Wardrobe> {
        Ok(self.resolver.build()?.into())
    }
}

#[wasm_bindgen(js_name = isArchive)]
pub fn is_archive(head: &[u8]) -> bool {
    pack::is_archive(head)
}
