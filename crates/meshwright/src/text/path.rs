//! Paths as text, for messages and derived names.

use std::path::Path;

use crate::Encoding;

impl Encoding {
    /// `path` as text, without replacement characters. Each component is read as UTF-8
    /// if it is valid, else in this encoding, else with its non-ASCII bytes spelled `%XX`.
    pub fn decode_path(self, path: &Path) -> String {
        let components = path.as_os_str().as_encoded_bytes().split(|&byte| byte == b'/');
        components.map(|component| self.decode_file_name(component)).collect::<Vec<_>>().join("/")
    }
}
