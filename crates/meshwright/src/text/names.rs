//! Lookup, normalization and formatting of names from users and exporters.

use foldhash::HashMap;

use crate::error::DressError;

/// A list of names with lookup by exact spelling first, and case-insensitively second.
#[derive(Clone, Debug, Default)]
pub struct NameIndex {
    names: Vec<String>,
    index_by_exact_name: HashMap<String, usize>,
    index_by_lowercase_name: HashMap<String, usize>,
}

impl NameIndex {
    pub fn add_name(&mut self, name: &str) -> usize {
        let index = self.names.len();
        self.names.push(name.to_owned());
        self.index_by_exact_name.entry(name.to_owned()).or_insert(index);
        self.index_by_lowercase_name.entry(name.trim().to_lowercase()).or_insert(index);
        index
    }

    /// Returns the index of `name`, adding it if it is absent.
    pub fn intern(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| self.add_name(name))
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        if let Some(&index) = self.index_by_exact_name.get(name) {
            return Some(index);
        }
        // The stack buffer keeps per-frame lookups of short ASCII names free of allocation.
        let mut buffer = [0; 128];
        let name = name.trim();
        let index = match buffer.get_mut(..name.len()).filter(|_| name.is_ascii()) {
            Some(lowercase_name) => {
                lowercase_name.copy_from_slice(name.as_bytes());
                lowercase_name.make_ascii_lowercase();
                self.index_by_lowercase_name.get(str::from_utf8(lowercase_name).ok()?)
            }
            None => self.index_by_lowercase_name.get(&name.to_lowercase()),
        };
        index.copied()
    }

    /// As `find`, but fails with the known names. `get_element_kind` names the element in the
    /// error.
    pub fn find_or_error(
        &self,
        name: &str,
        get_element_kind: impl FnOnce() -> String,
    ) -> Result<usize, DressError> {
        self.find(name)
            .ok_or_else(|| DressError::from_unknown_name(get_element_kind(), name, &self.names))
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }
}

impl<'a> FromIterator<&'a str> for NameIndex {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        let mut index = Self::default();
        for name in names {
            index.add_name(name);
        }
        index
    }
}

/// Returns `bone_name` without its exporter's namespace prefix.
pub fn strip_namespace(bone_name: &str) -> &str {
    let name = bone_name.rsplit([':', '|']).next().unwrap_or(bone_name);
    // Tools that forbid colons in names remove or replace the one in Mixamo's prefix.
    let remainder = name.strip_prefix("mixamorig");
    remainder.map_or(name, |remainder| {
        remainder
            .trim_start_matches(|character: char| character.is_ascii_digit() || character == '_')
    })
}

/// Returns `bone_name` in lower case, without its namespace and separators.
pub fn build_bone_key(bone_name: &str) -> String {
    let characters = strip_namespace(bone_name)
        .chars()
        .filter(|character| !matches!(character, ' ' | '_' | '.' | '-'));
    characters.flat_map(char::to_lowercase).collect()
}

/// Returns up to three of `known_names` that resemble `requested_name`, most similar first.
pub fn find_similar_names<'a>(
    requested_name: &str,
    known_names: impl IntoIterator<Item = &'a str>,
) -> Vec<String> {
    let build_key = |name: &str| build_bone_key(name).chars().take(64).collect::<String>();
    let requested_key = build_key(requested_name);
    let scored_names = known_names
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&requested_key, &build_key(name)), name));
    let mut scored_names: Vec<_> =
        scored_names.filter(|&(similarity, _)| similarity > 0.7).collect();
    scored_names.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored_names.dedup_by_key(|&mut (_, name)| name);
    scored_names.into_iter().take(3).map(|(_, name)| name.to_owned()).collect()
}

/// Returns `name` in backticks, truncated and without control characters.
pub fn quote_name(name: &str) -> String {
    format!("`{}`", crate::text::format_excerpt(name.as_bytes()))
}

/// Formats the first twelve of `names` in backticks, followed by the count of the others.
pub fn format_name_list(names: &[impl AsRef<str>]) -> String {
    const MAX_NAME_COUNT: usize = 12;
    let quoted_names: Vec<_> =
        names.iter().take(MAX_NAME_COUNT).map(|name| quote_name(name.as_ref())).collect();
    match names.len().saturating_sub(MAX_NAME_COUNT) {
        0 => quoted_names.join(", "),
        omitted_count => format!("{} and {omitted_count} more", quoted_names.join(", ")),
    }
}
