//! Selects the manifest and the models among the paths of a directory or an archive.

use foldhash::HashMap;

use crate::files::get_file_stem;

/// The file name of the manifest in a directory or an archive.
pub const MANIFEST_NAME: &str = "wardrobe.json";

/// Model extensions in order of preference. Packs often contain each model in several formats.
const MODEL_EXTENSIONS: [&str; 5] = ["glb", "gltf", "vrm", "fbx", "obj"];

/// Whether the `leading_bytes` of a file start with the zip signature.
pub fn is_archive(leading_bytes: &[u8]) -> bool {
    leading_bytes.starts_with(b"PK\x03\x04")
}

/// The models and zips among `paths`, sorted case-insensitively. Hidden files and macOS metadata
/// are excluded.
pub fn list_model_paths<'a>(paths: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    list_loadable_paths(paths, is_hidden)
}

/// The models, zips and manifest of a directory or an archive.
pub struct ContainerListing<'a> {
    /// Sorted case-insensitively.
    pub model_paths: Vec<&'a str>,
    pub manifest_path: Option<&'a str>,
}

impl<'a> ContainerListing<'a> {
    pub fn from_directory(paths: &'a [String]) -> Self {
        Self::new(paths, is_hidden)
    }

    /// Hidden directories are included if all models are in them.
    pub fn from_archive(paths: &'a [String]) -> Self {
        let mut model_paths = paths.iter().filter(|path| get_format_rank(path).is_some());
        let has_visible_model = model_paths.any(|path| !is_hidden(path));
        Self::new(paths, if has_visible_model { is_hidden } else { is_metadata_file })
    }

    fn new(paths: &'a [String], is_excluded: fn(&str) -> bool) -> Self {
        let paths = paths.iter().map(String::as_str);
        Self {
            model_paths: list_loadable_paths(paths.clone(), is_excluded),
            manifest_path: find_shallowest_manifest(paths.filter(|path| !is_excluded(path))),
        }
    }
}

/// The path of the manifest that is nested least deeply among a directory's `paths`.
pub fn find_manifest_path(paths: &[String]) -> Option<&str> {
    find_shallowest_manifest(paths.iter().map(String::as_str).filter(|path| !is_hidden(path)))
}

fn find_shallowest_manifest<'a>(paths: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let manifest_paths =
        paths.filter(|path| split_name(path).1.eq_ignore_ascii_case(MANIFEST_NAME));
    manifest_paths.min_by_key(|&path| (path.matches('/').count(), path))
}

fn list_loadable_paths<'a>(
    paths: impl IntoIterator<Item = &'a str>,
    is_excluded: fn(&str) -> bool,
) -> Vec<&'a str> {
    let is_loadable = |path: &str| get_format_rank(path).is_some() || has_extension(path, "zip");
    let mut model_paths =
        Vec::from_iter(paths.into_iter().filter(|path| is_loadable(path) && !is_excluded(path)));
    model_paths.sort_by_cached_key(|&path| (path.to_lowercase(), path));
    model_paths
}

/// Keeps only the preferred format of each model in `paths`. `main_path` outranks its other formats.
pub fn retain_preferred_formats(paths: &mut Vec<&str>, main_path: Option<&str>) {
    let get_rank = |path: &str| Some((Some(path) != main_path, get_format_rank(path)?));
    let mut best_ranks = HashMap::default();
    for path in paths.iter() {
        if let Some(rank) = get_rank(path) {
            let best_rank = best_ranks.entry(build_model_key(path)).or_insert(rank);
            *best_rank = rank.min(*best_rank);
        }
    }
    paths.retain(|path| {
        get_rank(path).is_none_or(|rank| best_ranks[&build_model_key(path)] == rank)
    });
}

/// The index of the format of `name` in [`MODEL_EXTENSIONS`]. A `.gz` suffix is ignored.
pub fn get_format_rank(name: &str) -> Option<usize> {
    let file_name = split_name(name).1.to_ascii_lowercase();
    let file_name = file_name.strip_suffix(".gz").unwrap_or(&file_name);
    MODEL_EXTENSIONS.iter().position(|extension| has_extension(file_name, extension))
}

/// Whether the path or URL `name` has `extension`, in any letter case.
pub fn has_extension(name: &str, extension: &str) -> bool {
    let actual_extension = split_name(name).1.rsplit_once('.').map(|(_, suffix)| suffix);
    actual_extension.is_some_and(|suffix| suffix.eq_ignore_ascii_case(extension))
}

/// Splits a path or URL into its directory, with the trailing separator, and its file name. A URL's
/// query and fragment are dropped.
pub fn split_name(name: &str) -> (&str, &str) {
    let path_end = name.find(['?', '#']).filter(|_| name.contains("://")).unwrap_or(name.len());
    let path = &name[..path_end];
    path.split_at(
        path.rfind(std::path::is_separator).map_or(0, |separator_index| separator_index + 1),
    )
}

fn is_hidden(path: &str) -> bool {
    let mut components = path.split('/').filter(|component| !matches!(*component, "." | ".."));
    components.any(|component| component.starts_with('.') || component == "__MACOSX")
}

/// Whether the file's own name is hidden, or it is below `__MACOSX`.
fn is_metadata_file(path: &str) -> bool {
    split_name(path).1.starts_with('.') || path.split('/').any(|component| component == "__MACOSX")
}

/// A key that is equal for all formats of one model: its lower-case path, without the extension and
/// without directories that are named after a format.
fn build_model_key(path: &str) -> Vec<String> {
    let path = path.to_lowercase();
    let is_format_name = |directory: &str| {
        let mut words = directory.split(|character: char| !character.is_ascii_alphabetic());
        words.any(|word| MODEL_EXTENSIONS.contains(&word))
    };
    let directories =
        path.rsplit(['/', '\\']).skip(1).filter(|directory| !is_format_name(directory));
    directories.chain([get_file_stem(&path)]).map(str::to_owned).collect()
}
