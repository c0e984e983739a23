//! Resource paths, which are strings with forward slashes on every platform.

use super::SideFileError;

/// Joins `path` to `directory`, and removes `.` and every `..` that follows a name.
pub fn join(directory: &str, path: &str) -> String {
    let directory = if is_absolute(path) { "" } else { directory };
    let mut components: Vec<&str> = Vec::new();
    for component in directory.split('/').chain(path.split('/')) {
        match component {
            "" | "." => {}
            ".." if components.last().is_some_and(|&last_component| last_component != "..") => {
                _ = components.pop()
            }
            _ => components.push(component),
        }
    }
    let root_prefix = if directory.starts_with('/') || path.starts_with('/') { "/" } else { "" };
    format!("{root_prefix}{}", components.join("/"))
}

/// The path that [`join`] resolves from `directory` to `path`. Both are relative to one directory.
pub fn make_relative(directory: &str, path: &str) -> String {
    if is_absolute(path) && !is_absolute(directory) {
        return path.to_owned();
    }
    let [directory, path] = [directory, path].map(|path| join("", path));
    let [base_names, target_names] = [&directory, &path]
        .map(|path| path.split('/').filter(|name| !name.is_empty()).collect::<Vec<_>>());
    let name_pairs = base_names.iter().zip(&target_names);
    let common_count =
        name_pairs.take_while(|(base_name, target_name)| base_name == target_name).count();
    let parent_components = vec![".."; base_names.len() - common_count];
    [parent_components, target_names[common_count..].to_vec()].concat().join("/")
}

/// Fails unless a file on disk may be read as an external resource. `relative_path` is its
/// normalized path from the allowed directory, with symbolic links resolved.
pub fn check_confinement(relative_path: &str) -> Result<(), SideFileError> {
    if is_absolute(relative_path) || relative_path.split('/').next() == Some("..") {
        Err(SideFileError::Outside { root: None })
    } else if relative_path.split('/').any(is_hidden_name) {
        Err(SideFileError::Hidden)
    } else {
        Ok(())
    }
}

pub(super) fn is_hidden_name(name: &str) -> bool {
    name.starts_with('.') && !matches!(name, "." | "..")
}

/// Whether a component of `path` is hidden, also if a URL escapes its dot or a slash before it.
pub(super) fn is_hidden(path: &str) -> bool {
    path.split('/').any(|name| {
        let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        is_hidden_name(&name) || name.contains("/.")
    })
}

/// Whether `path` starts at a root, a drive or a URL scheme.
pub(super) fn is_absolute(path: &str) -> bool {
    path.starts_with('/')
        || path.split_once('/').is_some_and(|(first_component, _)| first_component.ends_with(':'))
}

/// The directory and the file name of `path`.
pub(crate) fn split_file_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The file name of `path`, which may be a URL, without its extension and without `.gz`.
pub(crate) fn get_file_stem(path: &str) -> &str {
    let query_start = path.find(['?', '#']).filter(|_| path.contains("://"));
    let path = &path[..query_start.unwrap_or(path.len())];
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let name = name.strip_suffix(".gz").unwrap_or(name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub(super) fn strip_extension(path: &str) -> &str {
    path.rsplit_once('.')
        .filter(|(_, extension)| !extension.contains('/'))
        .map_or(path, |(stem, _)| stem)
}
