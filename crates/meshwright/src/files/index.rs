//! File name lookup that ignores letter case and Unicode normalization.

use std::collections::BTreeMap;

/// Values by file name, sorted by the result of [`fold_name`].
#[derive(Clone, Debug)]
pub(crate) struct FileNameIndex<T>(BTreeMap<(String, String), T>);

impl<T> FileNameIndex<T> {
    pub fn insert(&mut self, name: String, value: T) {
        self.0.insert((fold_name(&name), name), value);
    }

    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|(_, name)| name.as_str())
    }

    /// The value for exactly `name`, or else the first whose name is equal after folding.
    pub fn find(&self, name: &str) -> Option<&T> {
        let folded_name = fold_name(name);
        self.0.get(&(folded_name.clone(), name.to_owned())).or_else(|| {
            let ((folded_candidate_name, _), value) =
                self.0.range((folded_name.clone(), String::new())..).next()?;
            (*folded_candidate_name == folded_name).then_some(value)
        })
    }
}

impl<T> Default for FileNameIndex<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> FromIterator<(String, T)> for FileNameIndex<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(entries: I) -> Self {
        let mut index = Self::default();
        entries.into_iter().for_each(|(name, value)| index.insert(name, value));
        index
    }
}

/// Converts `name` to lower case and to NFD, the form in which macOS writes names to archives.
pub(super) fn fold_name(name: &str) -> String {
    let name = name.to_lowercase();
    #[cfg(feature = "encodings")]
    if !name.is_ascii() {
        return unicode_normalization::UnicodeNormalization::nfd(name.chars()).collect();
    }
    name
}
