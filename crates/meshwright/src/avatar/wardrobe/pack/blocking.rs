//! Answers the requests of a [`PackResolver`] from disk, HTTP and memory.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::file_table::FileState;
use super::listing::{MANIFEST_NAME, get_format_rank, has_extension};
use super::{FileRequest, FileResponse, FileRole, PackResolver, is_archive};
use crate::avatar::{Wardrobe, json};
use crate::error::DressError;
use crate::files::{Folder, MemoryFiles, RelativeResolver, SideFiles};
use crate::model::Buffer;
use crate::task::parallel;
use crate::{Encoding, Error, ErrorKind, Loader, Model, Result};

type SharedFiles = Arc<dyn SideFiles + Send>;

/// The location or the content of one input of a [`Pack`].
#[non_exhaustive]
pub enum PackSource {
    /// A file, a directory, a zip, or an entry of a zip such as `pack.zip/Knight.glb`.
    Path(PathBuf),
    /// The http or https URL of a model, a zip or a manifest. It is redacted in names and messages.
    #[cfg(feature = "http")]
    Url(String),
    /// A model, a zip or a manifest in memory.
    Bytes {
        /// The file's name.
        name: String,
        /// The file's content.
        bytes: Buffer<u8>,
        /// The external resources of a model, or the files that a manifest lists.
        resources: Arc<dyn SideFiles + Send>,
    },
    /// A directory in memory.
    Files {
        /// The directory's name, which may be empty.
        name: String,
        /// The relative path and the content of each file.
        files: Vec<(String, Vec<u8>)>,
    },
    /// A model that the host constructed; see [`PackResolver::add_model`].
    Model {
        /// The name of the model, as if it were a file.
        name: String,
        /// The model.
        model: Box<Model>,
    },
}

impl PackSource {
    /// Paths are not compared here, because the resolver compares their canonical forms.
    fn is_same_as(&self, other_source: &Self) -> bool {
        match (self, other_source) {
            #[cfg(feature = "http")]
            (Self::Url(url), Self::Url(other_url)) => url == other_url,
            (
                Self::Bytes { name, bytes, .. },
                Self::Bytes { name: other_name, bytes: other_bytes, .. },
            ) => name == other_name && bytes[..] == other_bytes[..],
            (Self::Model { name, model }, Self::Model { name: other_name, model: other_model }) => {
                name == other_name && model.nodes == other_model.nodes
            }
            _ => false,
        }
    }
}

/// The inputs of a wardrobe, for a host that can block while they load.
#[derive(Default)]
pub struct Pack {
    /// The inputs. The order of those with the role [`FileRole::Parts`] decides the defaults.
    pub inputs: Vec<(FileRole, PackSource)>,
    /// Overrides [`Manifest::names`](crate::avatar::Manifest::names).
    pub names: Option<String>,
    /// Overrides [`Manifest::file_names`](crate::avatar::Manifest::file_names).
    pub file_names: Option<String>,
}

impl Pack {
    /// Loads the files in parallel, and builds the wardrobe as [`PackResolver::build`] does.
    pub fn load(self, loader: &Loader) -> Result<Arc<Wardrobe>, DressError> {
        self.load_with(loader, |model| model)
    }

    /// As [`load`](Self::load), and applies `process_model` to each loaded model.
    pub fn load_with(
        self,
        loader: &Loader,
        process_model: impl Fn(Model) -> Model + Sync,
    ) -> Result<Arc<Wardrobe>, DressError> {
        self.resolve(loader, |path| loader.load(path))?.build_with(process_model)
    }

    /// Returns a resolver that has no pending requests. `load_path` loads each
    /// [`PackSource::Path`] that is a single model.
    pub(in crate::avatar) fn resolve(
        self,
        loader: &Loader,
        load_path: impl Fn(&Path) -> Result<Model> + Sync,
    ) -> Result<PackResolver> {
        let mut resolver = PackResolver::new(loader);
        resolver.set_name_patterns(self.names, self.file_names);
        // A source that is listed several times is one input with several roles.
        let mut sources: Vec<(PackSource, Vec<FileRole>)> = Vec::new();
        for (role, source) in self.inputs {
            match sources.iter_mut().find(|(earlier_source, _)| earlier_source.is_same_as(&source))
            {
                Some((_, roles)) => roles.push(role),
                None => sources.push((source, vec![role])),
            }
        }
        let disk_paths = sources.iter().map(|(source, _)| match source {
            PackSource::Path(path) => Some(split_archive_path(path).0.to_owned()),
            _ => None,
        });
        let disk_paths = Vec::from_iter(disk_paths);
        resolver.table.canonicalize = Box::new(move |input_index, path| {
            canonicalize(disk_paths[input_index].as_deref()?, path)
        });

        let mut inputs = Vec::new();
        for (input_index, (source, mut roles)) in sources.into_iter().enumerate() {
            add_source(&mut resolver, &mut inputs, roles.remove(0), source)?;
            roles.into_iter().for_each(|role| resolver.add_role(input_index, role));
        }
        loop {
            let requests = resolver.take_requests();
            if requests.is_empty() {
                return Ok(resolver);
            }
            let responses = parallel::map(requests, |request| {
                let response = inputs[request.input].read(&request, loader, &load_path);
                (request.id, response.unwrap_or_else(FileResponse::Failed))
            });
            for (request_id, response) in responses {
                resolver.respond(request_id, response);
            }
        }
    }
}

/// The content and resources from which the requests for one input are answered.
struct PackInput {
    content: InputContent,
    /// The files that are relative to the input.
    resources: OnceLock<SharedFiles>,
}

enum InputContent {
    File(PathBuf),
    #[cfg(feature = "http")]
    Url(String),
    Bytes(Buffer<u8>),
    Directory(PathBuf),
    /// A directory in memory or a model, which the resolver does not request.
    None,
}

/// Adds `source` to both `resolver` and `inputs`, which have the same indices.
fn add_source(
    resolver: &mut PackResolver,
    inputs: &mut Vec<PackInput>,
    role: FileRole,
    source: PackSource,
) -> Result<()> {
    let (content, resources): (_, Option<SharedFiles>) = match source {
        PackSource::Path(path) if path.is_dir() => {
            let (loader, name) = (&resolver.table.loader, Encoding::default().decode_path(&path));
            let paths = list_directory(&path, loader).map_err(|error| error.in_file(&name))?;
            let directory = loader.folder_beside(&path.join(MANIFEST_NAME))?;
            resolver.add_directory(role, &name, paths);
            (InputContent::Directory(path), Some(Arc::new(directory)))
        }
        PackSource::Path(path) => {
            let (path, entry_path) = split_archive_path(&path);
            let name = Encoding::default().decode_path(path);
            resolver.add_input(role, &name, FileState::Unread, entry_path);
            (InputContent::File(path.to_owned()), None)
        }
        #[cfg(feature = "http")]
        PackSource::Url(url) => {
            // URLs that differ only in their credentials get numbered names.
            let mut redacted_urls = crate::http::RedactedUrls::default();
            for input in inputs.iter() {
                if let InputContent::Url(earlier_url) = &input.content {
                    redacted_urls.insert(earlier_url);
                }
            }
            resolver.add_file(role, &redacted_urls.insert(&url));
            (InputContent::Url(url), None)
        }
        PackSource::Bytes { name, bytes, resources } => {
            resolver.add_file(role, &name);
            (InputContent::Bytes(bytes), Some(resources))
        }
        PackSource::Files { name, files } => {
            resolver.add_directory(
                role,
                &name,
                files.iter().map(|(path, _)| path.clone()).collect(),
            );
            (InputContent::None, Some(Arc::new(MemoryFiles::from_iter(files))))
        }
        PackSource::Model { name, model } => {
            resolver.add_model(role, &name, *model);
            (InputContent::None, None)
        }
    };
    inputs.push(PackInput {
        content,
        resources: resources.map_or_else(OnceLock::new, OnceLock::from),
    });
    Ok(())
}

impl PackInput {
    fn read(
        &self,
        request: &FileRequest,
        loader: &Loader,
        load_path: impl Fn(&Path) -> Result<Model>,
    ) -> Result<FileResponse> {
        loader.cancel.check()?;
        let parse_response = |bytes: Buffer<u8>, resources: &dyn SideFiles| match request
            .needs_bytes
            || is_archive(&bytes)
        {
            true => FileResponse::Bytes(bytes),
            false => loader.load_bytes(&request.name, &bytes, resources).into(),
        };
        // A file without a model extension may be a zip.
        let is_model = !request.needs_bytes && get_format_rank(&request.name).is_some();
        match (&request.path, &self.content, self.resources.get()) {
            // The caller names the top-level manifest by naming its directory, so it may be a
            // symbolic link to any regular file. The paths that it lists are still confined.
            (Some(path), InputContent::Directory(directory), _)
                if path == MANIFEST_NAME && directory.join(path).is_file() =>
            {
                Ok(FileResponse::Bytes(json::read_file(&directory.join(path))?.into()))
            }
            (Some(path), _, Some(resources)) => Ok(match resources.read(path) {
                Ok(bytes) => parse_response(bytes, &RelativeResolver(&**resources, path)),
                Err(cause) => FileResponse::Unavailable(cause),
            }),
            (None, InputContent::Bytes(bytes), Some(resources)) => {
                Ok(parse_response(bytes.clone(), &**resources))
            }
            (None, InputContent::File(path), _) if !is_model && starts_like_archive(path) => {
                read_archive(path, loader).map(FileResponse::Bytes)
            }
            (None, InputContent::File(path), _)
                if request.needs_bytes && !has_extension(&request.name, "zip") =>
            {
                let bytes = json::read_file(path)?;
                _ = self.resources.set(Arc::new(loader.folder_beside(path)?));
                Ok(FileResponse::Bytes(bytes.into()))
            }
            (None, InputContent::File(path), _) => Ok(load_path(path).into()),
            #[cfg(feature = "http")]
            (None, InputContent::Url(url), _) if is_model => Ok(loader.load_url(url).into()),
            #[cfg(feature = "http")]
            (None, InputContent::Url(url), _) => {
                let (bytes, resources) = loader.download_url(url)?;
                Ok(parse_response(bytes, &**self.resources.get_or_init(|| resources)))
            }
            _ => Ok(FileResponse::Unavailable(crate::files::SideFileError::NotFound)),
        }
    }
}

/// The paths of the files below `directory`. The loader's `root` is not searched.
fn list_directory(directory: &Path, loader: &Loader) -> Result<Vec<String>> {
    let manifest_path = directory.join(MANIFEST_NAME);
    match Folder::beside(&manifest_path, None, loader.encoding)?.list_files() {
        Ok(listing) => Ok(listing.paths().map(str::to_owned).collect()),
        // A manifest can list its files even if the directory has too many entries.
        Err(_) if manifest_path.is_file() => Ok(vec![MANIFEST_NAME.to_owned()]),
        Err(cause) => Err(Error::new(ErrorKind::Io, format!("the directory's files {cause}"))),
    }
}

/// Splits `path` into the path of a zip on disk and the path of an entry, if it has that form.
fn split_archive_path(path: &Path) -> (&Path, Option<String>) {
    let archive_path = path.ancestors().skip(1).find(|ancestor| {
        ancestor.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
            && ancestor.is_file()
    });
    let entry_path = archive_path.and_then(|archive_path| path.strip_prefix(archive_path).ok());
    let entry_path = entry_path.map(|entry_path| entry_path.to_string_lossy().replace('\\', "/"));
    (archive_path.unwrap_or(path), entry_path)
}

/// The canonical form of `input_path`, or of `relative_path` in its directory.
fn canonicalize(input_path: &Path, relative_path: Option<&str>) -> Option<String> {
    let path = match relative_path {
        None => input_path.to_owned(),
        Some(relative_path) if input_path.is_dir() => input_path.join(relative_path),
        Some(relative_path) => input_path.parent()?.join(relative_path),
    };
    Some(Encoding::default().decode_path(&path.canonicalize().ok()?))
}

/// Only regular files are tested, because reading from a pipe would consume its data.
fn starts_like_archive(path: &Path) -> bool {
    let mut signature = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut signature)).is_ok()
        && is_archive(&signature)
}

/// Reads a zip as an external resource, so that the limit on the size of those applies.
fn read_archive(path: &Path, loader: &Loader) -> Result<Buffer<u8>> {
    let path = path.canonicalize()?;
    let file_name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let bytes = loader.folder_beside(&path)?.read(&loader.encoding.decode_file_name(file_name));
    bytes.map_err(|cause| Error::new(ErrorKind::Io, format!("the archive {cause}")))
}
