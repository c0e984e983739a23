//! Reading external resources for a format's reader, with a warning for each substitution.

use std::sync::Arc;

use foldhash::HashMap;

use super::reference::{Reference, format_path};
use super::search::{Resource, Search, SearchError, StepResult};
use super::{SideFileError, SideFiles, split_file_name};
use crate::model::{Image, ImageFormat};
use crate::redact::redact_url;
use crate::{Encoding, Hint, WarningKind, Warnings};

/// The maximum number of candidates that a message lists.
const MAX_LISTED_PATHS: usize = 4;

/// The role of an external resource, which decides the search steps that apply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ResourceKind {
    /// Another file of the same name would give wrong geometry, so only path suffixes are tried.
    #[cfg(feature = "gltf")]
    Buffer,
    MaterialLibrary,
    Texture,
}

impl ResourceKind {
    fn get_noun(self) -> &'static str {
        match self {
            #[cfg(feature = "gltf")]
            Self::Buffer => "buffer",
            Self::MaterialLibrary => "material library",
            Self::Texture => "texture",
        }
    }
}

/// Why a resource was not read.
pub(crate) struct ResolveError {
    pub kind: WarningKind,
    /// A whole sentence that names the resource, without `hint`.
    pub message: String,
    pub hint: Option<Hint>,
}

impl ResolveError {
    /// Adds this error to `warnings`.
    pub fn add_to_warnings(self, warnings: &mut Warnings) {
        match self.hint {
            Some(hint) => warnings.add_with_hint(self.kind, &self.message, hint),
            None => warnings.add(self.kind, self.message),
        }
    }
}

/// Finds and reads the external resources of one model.
pub(crate) struct Resolver<'a> {
    search: Search<'a>,
    encoding: Encoding,
    /// By path and by the address of the file's bytes, since URIs may differ only in their query.
    images: HashMap<(String, *const [u8]), Arc<Image>>,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a dyn SideFiles) -> Self {
        Self {
            search: Search::new(files),
            encoding: Encoding::default(),
            images: HashMap::default(),
        }
    }

    /// Sets the encoding of the paths in the model.
    pub fn with_encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// The reference for `path` in the file at `referrer`, which is empty for the model itself.
    pub fn parse_path(&self, referrer: &str, path: &[u8]) -> Reference {
        Reference::from_path(referrer, path, self.encoding)
    }

    /// Whether the path as written, or a suffix of it, may exist. That includes a file that is not
    /// fetched yet or is unreadable.
    pub fn may_exist(&mut self, reference: &Reference) -> bool {
        !matches!(self.search.read_as_written(reference), Ok(None))
            || !matches!(self.search.read_longest_suffix(reference), Ok(None))
    }

    /// Reads the resource, and adds a warning if it is not at the path as written.
    pub fn read(
        &mut self,
        kind: ResourceKind,
        reference: &Reference,
        warnings: &mut Warnings,
    ) -> Result<Resource, ResolveError> {
        let result = match self.search.read_as_written(reference) {
            Ok(Some(resource)) => return Ok(resource),
            Ok(None) => self.find_substitute(kind, reference),
            error => error,
        };
        let resource_label = format!("{} `{}`", kind.get_noun(), reference.display_text);
        let cause = match result {
            Ok(Some(resource)) => {
                let (rejection, hint) = self.get_rejection(reference);
                let path = format_path(&resource.path);
                let message = format!("`{path}` is used, because {resource_label} {rejection}");
                ResolveError { kind: WarningKind::Substituted, message, hint }
                    .add_to_warnings(warnings);
                return Ok(resource);
            }
            Ok(None) => return Err(self.create_not_found_error(&resource_label, reference)),
            Err(SearchError::Read(error)) => error.to_string(),
            Err(SearchError::Ambiguous(paths)) => describe_ambiguity(&paths),
        };
        let message = format!("{resource_label} {cause}");
        Err(ResolveError { kind: WarningKind::MissingFile, message, hint: None })
    }

    /// Reads a texture, or adds a warning.
    pub fn read_image(
        &mut self,
        reference: &Reference,
        warnings: &mut Warnings,
    ) -> Option<Arc<Image>> {
        let result = self.read(ResourceKind::Texture, reference, warnings);
        let resource = result.map_err(|error| error.add_to_warnings(warnings)).ok()?;
        let cause = match self.create_image(&resource) {
            Ok(image) => return Some(image),
            Err(cause) => format!("texture `{}` {cause}", format_path(&resource.path)),
        };
        // An authoring file, such as a PSD, may be distributed with an exported image.
        if let Ok(Some(exported_resource)) = self.search.read_alternative_extension(reference)
            && let Ok(image) = self.create_image(&exported_resource)
        {
            let message =
                format!("`{}` is used, because {cause}", format_path(&exported_resource.path));
            warnings.add(WarningKind::Substituted, message);
            return Some(image);
        }
        warnings.add(WarningKind::BadTexture, cause);
        None
    }

    fn create_image(&mut self, Resource { path, bytes }: &Resource) -> Result<Arc<Image>, String> {
        let cache_key = (path.clone(), std::ptr::from_ref(bytes.as_bytes()));
        if let Some(image) = self.images.get(&cache_key) {
            return Ok(image.clone());
        }
        let image =
            Arc::new(Image::from_file(split_file_name(&redact_url(path)).1, bytes.clone())?);
        Ok(self.images.entry(cache_key).or_insert(image).clone())
    }

    fn find_substitute(&mut self, kind: ResourceKind, reference: &Reference) -> StepResult {
        let mut resource = self.search.read_longest_suffix(reference)?;
        if resource.is_none()
            && matches!(kind, ResourceKind::MaterialLibrary | ResourceKind::Texture)
        {
            resource = self.search.read_unique_name(reference)?;
        }
        if resource.is_none() && kind == ResourceKind::Texture {
            resource = self.search.read_alternative_extension(reference)?;
        }
        Ok(resource)
    }

    /// Why the path as written was not read, and the hint that would allow it. That hint reveals
    /// that a file exists, so it is given only for the extensions of resources.
    fn get_rejection(&mut self, reference: &Reference) -> (SideFileError, Option<Hint>) {
        let is_resource = |name: &str| {
            let extension = name.rsplit('.').next().unwrap_or(name).to_ascii_lowercase();
            ImageFormat::rank_extension(name).is_some()
                || matches!(&*extension, "mtl" | "bin" | "glbin" | "glbuf")
        };
        match self.search.get_rejection(reference) {
            SideFileError::Outside { root } => {
                let root = root.filter(|_| reference.get_file_names().any(is_resource));
                (SideFileError::Outside { root: None }, root.map(Hint::SetRoot))
            }
            rejection => (rejection, None),
        }
    }

    fn create_not_found_error(
        &mut self,
        resource_label: &str,
        reference: &Reference,
    ) -> ResolveError {
        let (rejection, mut hint) = self.get_rejection(reference);
        let mut message = format!("{resource_label} {rejection}");
        if let Some(reason) = self.search.get_listing_error() {
            message += &format!("; subdirectories were not searched, because {reason}");
        } else if self.encoding == Encoding::default()
            && !reference.display_text.is_ascii()
            && self.search.has_non_ascii_path()
        {
            hint = hint.or(Some(Hint::SetEncoding));
        }
        let kind = match rejection {
            SideFileError::Outside { .. } | SideFileError::Hidden => WarningKind::OutsideRoot,
            _ => WarningKind::MissingFile,
        };
        ResolveError { kind, message, hint }
    }
}

fn describe_ambiguity(paths: &[String]) -> String {
    let listed_paths =
        paths.iter().take(MAX_LISTED_PATHS).map(|path| format!("`{}`", format_path(path)));
    let listed_paths = listed_paths.collect::<Vec<_>>().join(", ");
    let ellipsis = if paths.len() > MAX_LISTED_PATHS { ", …" } else { "" };
    format!(
        "was not found; {} files match its name ({listed_paths}{ellipsis}), so none is used",
        paths.len()
    )
}
