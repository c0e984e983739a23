//! Matches a manifest's paths with the names of a wardrobe's files.

use crate::error::DressError;
use crate::files;

/// The index of the name that equals `path`, or else of the closest one of which either is a suffix
/// of the other, ignoring letter case.
pub fn find_file<'a>(
    file_names: impl Iterator<Item = &'a str> + Clone,
    path: &str,
) -> Option<usize> {
    if let Some(index) = file_names.clone().position(|name| name == path) {
        return Some(index);
    }
    let normalize_path =
        |path: &str| format!("/{}", files::join("", &path.replace('\\', "/"))).to_lowercase();
    let path = normalize_path(path);
    let file_names = file_names.map(normalize_path).enumerate();
    let matching_names =
        file_names.filter(|(_, name)| name.ends_with(&path) || path.ends_with(name));
    matching_names.min_by_key(|(_, name)| name.len().abs_diff(path.len())).map(|(index, _)| index)
}

/// As [`find_file`], but fails if no name matches.
pub fn require_file<'a>(
    file_names: impl Iterator<Item = &'a str> + Clone,
    path: &str,
) -> Result<usize, DressError> {
    find_file(file_names.clone(), path)
        .ok_or_else(|| DressError::from_unknown_name("file", path, &Vec::from_iter(file_names)))
}
