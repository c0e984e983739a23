//! Names and paths. FBX specifies UTF-8, but old exporters write the system's code page.

use super::Reader;
use crate::{Encoding, Warnings};

/// Makes ufbx keep the bytes of strings that are not UTF-8, which it would replace with U+FFFD.
///
/// A `ufbx::String` then derefs to a `str` that may be invalid. Call only `as_bytes`, `len` and
/// `is_empty` on one, and use [`decode_string`] for its text.
#[expect(unsafe_code, reason = "ufbx has no other access to the bytes of a name")]
pub fn allow_raw_strings(options: &mut ufbx::LoadOpts) {
    options.unicode_error_handling = ufbx::UnicodeErrorHandling::UnsafeIgnore;
    // SAFETY: the `fbx` module reads ufbx's strings only as bytes, and no other unsafe option is
    // set.
    options.allow_unsafe = unsafe { ufbx::Unsafe::new(true) };
}

/// `bytes` as UTF-8 if they are valid, and otherwise in `encoding`.
pub fn decode_string(bytes: &[u8], encoding: Encoding, warnings: &mut Warnings) -> String {
    let text = match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => encoding.decode_or_warn(bytes, warnings),
    };
    // Hosts receive names as NUL-terminated strings.
    if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text }
}

impl Reader<'_> {
    pub(super) fn decode_string(&mut self, bytes: &[u8]) -> crate::Result<String> {
        // Instances repeat the strings of the element that they share.
        self.budget.consume(bytes.len(), 1)?;
        Ok(decode_string(bytes, self.encoding, &mut self.model.warnings))
    }

    pub(super) fn decode_name(&mut self, element: &ufbx::Element) -> crate::Result<String> {
        self.decode_string(element.name.as_bytes())
    }
}
