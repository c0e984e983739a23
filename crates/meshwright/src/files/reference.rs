//! The text by which a model names an external resource, and the paths that it may denote.

use percent_encoding::percent_decode_str;

use super::split_file_name;
use crate::Encoding;
use crate::redact::redact_url;
use crate::text::format_excerpt;

/// A path or URI in a model.
pub(crate) struct Reference {
    /// The directory of the referring file, relative to the model's.
    pub(super) directory: String,
    /// The possible paths, with forward slashes, in order of precedence. Never empty.
    pub(super) paths: Vec<String>,
    /// The URI reference, if converting it to a path loses a query or escapes that a server may need.
    pub(super) uri: Option<String>,
    /// The reference for messages, without credentials or query values.
    pub display_text: String,
}

impl Reference {
    /// `path` as written in the file at `referrer`, which is empty for the model itself.
    /// It is decoded both as `encoding` and as UTF-8.
    pub fn from_path(referrer: &str, path: &[u8], encoding: Encoding) -> Self {
        let mut decode_results =
            [encoding, Encoding::default()].map(|encoding| encoding.decode(path));
        if decode_results[0].is_err() {
            decode_results.reverse();
        }
        let decoded_paths = decode_results
            .map(|decode_result| decode_result.unwrap_or_else(|escaped_text| escaped_text));
        let decoded_paths =
            decoded_paths.each_ref().map(|path_text| path_text.trim_matches(['"', '\'', '“', '”']));
        // Some exporters write paths as URLs. A file that has `%20` in its name has precedence.
        let unescaped_paths = decoded_paths.into_iter().filter_map(decode_escapes);
        Self::new(
            split_file_name(referrer).0,
            decoded_paths[0],
            decoded_paths.map(String::from).into_iter().chain(unescaped_paths),
        )
    }

    /// A glTF URI. Some exporters do not escape `%`, `#` or `?` in a file name.
    #[cfg(feature = "gltf")]
    pub fn from_uri(uri: &str) -> Self {
        let path = uri.split(['?', '#']).next().unwrap_or(uri);
        let paths = [path, uri].into_iter().filter_map(decode_escapes).chain([uri.to_owned()]);
        let is_unreserved = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~/\\".contains(&byte);
        let has_reserved_character =
            uri.bytes().any(|byte| byte.is_ascii() && !is_unreserved(byte));
        let uri_without_query = uri.split('?').next().unwrap_or(uri);
        let display_text =
            decode_escapes(uri_without_query).unwrap_or_else(|| uri_without_query.into());
        Self {
            uri: has_reserved_character.then(|| uri.replace('\\', "/")),
            ..Self::new("", &display_text, paths)
        }
    }

    fn new(directory: &str, display_text: &str, paths: impl Iterator<Item = String>) -> Self {
        let mut distinct_paths = Vec::new();
        for path in paths.map(|path| path.replace('\\', "/")) {
            if !distinct_paths.contains(&path) {
                distinct_paths.push(path);
            }
        }
        Self {
            directory: directory.to_owned(),
            paths: distinct_paths,
            uri: None,
            display_text: format_path(display_text),
        }
    }

    /// Keeps only the paths that satisfy `predicate`. Returns `None` if no path does.
    #[cfg(feature = "gltf")]
    pub fn filter_paths(mut self, predicate: impl Fn(&str) -> bool) -> Option<Self> {
        // `uri` denotes the first path.
        self.uri = self.uri.filter(|_| predicate(&self.paths[0]));
        self.paths.retain(|path| predicate(path));
        (!self.paths.is_empty()).then_some(self)
    }

    /// The file name of each path.
    pub(super) fn get_file_names(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(|path| split_file_name(path).1)
    }
}

fn decode_escapes(path_text: &str) -> Option<String> {
    percent_decode_str(path_text).decode_utf8().ok().map(String::from)
}

/// `path` for a message: truncated, and without a URL's credentials and query values.
pub(crate) fn format_path(path: &str) -> String {
    format_excerpt(redact_url(path).as_bytes())
}
