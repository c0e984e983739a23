//! The search for an external resource that is not at the path which the model names.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::index::fold_name;
use super::path::{is_absolute, is_hidden, join, split_file_name, strip_extension};
use super::reference::Reference;
use super::{FileListing, SideFileError, SideFiles, URI_PREFIX};
use crate::model::{Buffer, ImageFormat};

/// The maximum number of path components in a suffix.
const MAX_SUFFIX_COMPONENTS: usize = 16;
/// The maximum number of requests with a guessed extension, per model, if there is no listing.
const MAX_EXTENSION_PROBES: usize = 512;
/// Paths that differ only in letter case may be different files, so each is read and cached. Further
/// variants resolve to the first, or a small model could exhaust memory with copies of one texture.
const MAX_CASE_VARIANTS: usize = 8;

/// An external resource that was read.
pub(crate) struct Resource {
    /// Relative to the model's directory.
    pub path: String,
    pub bytes: Buffer<u8>,
}

/// An error that ends the search.
pub(super) enum SearchError {
    /// A file is not fetched yet, or reading it failed. Another file must not replace it.
    Read(SideFileError),
    /// Several files have the name. Holds their paths.
    Ambiguous(Vec<String>),
}

/// `None` means that the next step applies.
pub(super) type StepResult = Result<Option<Resource>, SearchError>;

/// The steps of a search, over a cache in which each path is read once.
pub(super) struct Search<'a> {
    files: &'a dyn SideFiles,
    root: Option<Option<String>>,
    read_results: HashMap<String, Result<Buffer<u8>, SideFileError>>,
    /// The paths that exist, keyed by their case-folded form.
    case_variants: HashMap<String, Vec<String>>,
    listing: Option<Result<FileListing, SideFileError>>,
    extension_probe_count: usize,
}

impl<'a> Search<'a> {
    pub fn new(files: &'a dyn SideFiles) -> Self {
        let (root, read_results, case_variants, listing, extension_probe_count) =
            Default::default();
        Self { files, root, read_results, case_variants, listing, extension_probe_count }
    }

    /// Step 1: the path as written.
    pub fn read_as_written(&mut self, reference: &Reference) -> StepResult {
        let uri = reference.uri.as_ref().filter(|_| self.files.accepts_uris());
        let uri =
            uri.map(|uri| (format!("{URI_PREFIX}{uri}"), Some(join("", &reference.paths[0]))));
        let paths = reference.paths.iter().map(|path| (join(&reference.directory, path), None));
        for (requested_path, uri_path) in uri.into_iter().chain(paths) {
            match self.read_cached(requested_path) {
                Ok(Resource { path, bytes }) => {
                    return Ok(Some(Resource { path: uri_path.unwrap_or(path), bytes }));
                }
                Err(
                    SideFileError::NotFound | SideFileError::Outside { .. } | SideFileError::Hidden,
                ) => {}
                Err(error) => return Err(SearchError::Read(error)),
            }
        }
        Ok(None)
    }

    /// Why [`read_as_written`](Self::read_as_written) found nothing.
    pub fn get_rejection(&mut self, reference: &Reference) -> SideFileError {
        let paths = reference.paths.iter().map(|path| join(&reference.directory, path));
        let mut errors = paths.filter_map(|path| self.read_cached(path).err());
        errors.find(|error| *error != SideFileError::NotFound).unwrap_or(SideFileError::NotFound)
    }

    /// Step 2: the longest suffix of the path that exists.
    pub fn read_longest_suffix(&mut self, reference: &Reference) -> StepResult {
        let suffixes = self.list_suffixes(reference, MAX_SUFFIX_COMPONENTS);
        self.read_first_existing(suffixes)
    }

    /// Step 3: the only file of that name in the listing.
    pub fn read_unique_name(&mut self, reference: &Reference) -> StepResult {
        let folded_names: Vec<String> = reference.get_file_names().map(fold_name).collect();
        let mut paths = self.find_by_stem(reference)?.unwrap_or_default();
        paths.retain(|path| folded_names.contains(&fold_name(split_file_name(path).1)));
        match paths.len() {
            0 | 1 => self.read_first_existing(paths),
            _ => Err(SearchError::Ambiguous(paths)),
        }
    }

    /// Step 4: steps 1 to 3 for the same stem with another image extension.
    pub fn read_alternative_extension(&mut self, reference: &Reference) -> StepResult {
        let folded_names: Vec<String> = reference.get_file_names().map(fold_name).collect();
        let has_different_name =
            |path: &String| !folded_names.contains(&fold_name(split_file_name(path).1));
        let listed_paths = self.find_by_stem(reference)?;
        // Without a listing, each candidate costs a request.
        let max_component_count = if listed_paths.is_some() { MAX_SUFFIX_COMPONENTS } else { 2 };
        let written_paths = reference.paths.iter().map(|path| join(&reference.directory, path));
        let candidate_paths =
            written_paths.chain(self.list_suffixes(reference, max_component_count));
        let Some(mut paths) = listed_paths else {
            let probe_paths = candidate_paths.filter(|path| !is_absolute(path)).flat_map(|path| {
                ImageFormat::EXTENSIONS
                    .map(|extension| format!("{}.{extension}", strip_extension(&path)))
            });
            let mut distinct_probe_paths = Vec::new();
            for path in probe_paths.filter(has_different_name) {
                let is_new = !distinct_probe_paths.contains(&path);
                let is_cached = self.read_results.contains_key(&path);
                self.extension_probe_count += usize::from(is_new && !is_cached);
                if is_new && (is_cached || self.extension_probe_count <= MAX_EXTENSION_PROBES) {
                    distinct_probe_paths.push(path);
                }
            }
            return self.read_first_existing(distinct_probe_paths);
        };
        paths
            .retain(|path| has_different_name(path) && ImageFormat::rank_extension(path).is_some());
        let get_stem_key = |path: &str| fold_name(strip_extension(path));
        let is_in_one_directory =
            paths.iter().all(|path| split_file_name(path).0 == split_file_name(&paths[0]).0);
        let find_preferred_path = |stem_key: Option<String>| {
            let matching_paths = paths.iter().filter(|path| {
                stem_key.as_ref().is_none_or(|stem_key| get_stem_key(path) == *stem_key)
            });
            matching_paths.min_by_key(|path| ImageFormat::rank_extension(path)).cloned()
        };
        match candidate_paths
            .map(|candidate_path| get_stem_key(&candidate_path))
            .find_map(|stem_key| find_preferred_path(Some(stem_key)))
        {
            Some(path) => self.read_first_existing([path]),
            None if is_in_one_directory => self.read_first_existing(find_preferred_path(None)),
            None => Err(SearchError::Ambiguous(paths)),
        }
    }

    /// The cause, if the listing was requested and could not be read.
    pub fn get_listing_error(&self) -> Option<&str> {
        match &self.listing {
            Some(Err(SideFileError::Unreadable(reason))) => Some(reason),
            _ => None,
        }
    }

    /// Whether the listing has a non-ASCII path, which another encoding would decode differently.
    pub fn has_non_ascii_path(&self) -> bool {
        self.listing.iter().flatten().any(FileListing::has_non_ascii_path)
    }

    /// The suffixes of the paths, longest first, each below the referrer, the model and the root.
    fn list_suffixes(&mut self, reference: &Reference, max_component_count: usize) -> Vec<String> {
        let root = self.get_root().map(String::from);
        let base_directories = [Some(&*reference.directory), Some(""), root.as_deref()];
        let mut suffixes_by_length = vec![Vec::new(); max_component_count];
        for path in &reference.paths {
            let path = join("", get_url_path(path));
            let is_file_name = |component: &&str| {
                !(component.is_empty() || *component == ".." || component.ends_with(':'))
            };
            let components = path.rsplit('/').take_while(is_file_name);
            let mut suffix_start = path.len() + 1;
            for (suffixes, component) in suffixes_by_length.iter_mut().zip(components) {
                suffix_start -= component.len() + 1;
                suffixes.extend(
                    base_directories
                        .iter()
                        .flatten()
                        .map(|base_directory| join(base_directory, &path[suffix_start..])),
                );
            }
        }
        let mut suffixes: Vec<String> = suffixes_by_length.into_iter().rev().flatten().collect();
        suffixes.dedup();
        suffixes
    }

    fn get_root(&mut self) -> Option<&str> {
        self.root.get_or_insert_with(|| self.files.get_root()).as_deref()
    }

    /// The listed paths with the stem of `reference`, or `None` if there is no listing.
    fn find_by_stem(&mut self, reference: &Reference) -> Result<Option<Vec<String>>, SearchError> {
        let listing = match self.listing.get_or_insert_with(|| self.files.list_files()) {
            Ok(listing) => listing,
            Err(SideFileError::NotYet) => return Err(SearchError::Read(SideFileError::NotYet)),
            Err(_) => return Ok(None),
        };
        let mut paths = BTreeSet::new();
        for path in reference.paths.iter().flat_map(|path| listing.find_by_stem(path)) {
            paths.insert(path);
        }
        Ok(Some(paths.into_iter().collect()))
    }

    /// The first of `paths` that exists. If one is not fetched yet, all later ones are requested
    /// too, so that an asynchronous host needs one round trip for each step. These paths are
    /// guesses, so [`SideFileError::Forbidden`] counts as absence.
    fn read_first_existing(&mut self, paths: impl IntoIterator<Item = String>) -> StepResult {
        let mut paths = paths.into_iter();
        while let Some(path) = paths.next() {
            match self.read_cached(path) {
                Ok(resource) => return Ok(Some(resource)),
                Err(SideFileError::NotYet) => {
                    paths.for_each(|path| _ = self.read_cached(path));
                    return Err(SearchError::Read(SideFileError::NotYet));
                }
                Err(error @ SideFileError::Unreadable(_)) => return Err(SearchError::Read(error)),
                Err(_) => {}
            }
        }
        Ok(None)
    }

    fn read_cached(&mut self, mut path: String) -> Result<Resource, SideFileError> {
        // The model's own directory may have a hidden ancestor; a source with a root checks that.
        if is_hidden(&path) && !(is_absolute(&path) && self.get_root().is_some()) {
            return Err(SideFileError::Hidden);
        }
        if !self.read_results.contains_key(&path) {
            let case_variants = self.case_variants.entry(fold_name(&path)).or_default();
            if case_variants.len() == MAX_CASE_VARIANTS {
                path.clone_from(&case_variants[0]);
            } else {
                let result = self.files.read(&path);
                case_variants.extend(result.is_ok().then(|| path.clone()));
                self.read_results.insert(path.clone(), result);
            }
        }
        Ok(Resource { bytes: self.read_results[&path].clone()?, path })
    }
}

/// `path` without its authority and query if it is a URL, since those may hold another server's
/// credentials.
fn get_url_path(path: &str) -> &str {
    let is_url = |(scheme, _): &(&str, &str)| scheme.len() > 1 && !scheme.contains('/');
    let Some((_, authority_and_path)) = path.split_once("://").filter(is_url) else { return path };
    let authority_and_path = authority_and_path.split('?').next().unwrap_or(authority_and_path);
    authority_and_path.split_once('/').map_or("", |(_, path)| path)
}
