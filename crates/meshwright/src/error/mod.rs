//! Errors of loading, saving and avatar operations.

pub(crate) mod dress;
mod hint;

use std::{fmt, io};

pub use dress::DressError;
pub use hint::Hint;

/// The result of reading or writing a model.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading, downloading or writing failed.
    Io,
    /// The file violates its format, and cannot be repaired safely.
    Malformed,
    /// The file is valid, but requires a feature that this build lacks.
    Unsupported,
    /// The input or output exceeds a documented limit.
    TooLarge,
    /// An option has an invalid value.
    InvalidOption,
    /// The caller cancelled the operation.
    Cancelled,
}

/// An error with its location and likely cause. It displays as `file:line: message`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// The class of failure.
    pub kind: ErrorKind,
    /// The cause and, if known, the expected input.
    pub message: String,
    /// The file that caused the error, as the caller named it.
    pub file: Option<String>,
    /// The 1-based physical line of the error.
    pub line: Option<u64>,
    /// The start of that line, safe to print.
    pub excerpt: Option<String>,
    /// The hint that `message` contains in its default wording.
    pub(crate) hint: Option<Hint>,
}

impl Error {
    /// Creates an error with no location.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), file: None, line: None, excerpt: None, hint: None }
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    /// Sets `file`, unless it is already set.
    #[must_use]
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Appends `hint` to the message.
    #[cfg(feature = "gltf")]
    pub(crate) fn with_hint(self, hint: Hint) -> Self {
        Self { message: hint.append_to(&self.message), hint: Some(hint), ..self }
    }

    pub(crate) fn at_line(mut self, line: u64, line_text: &[u8]) -> Self {
        self.line = Some(line);
        self.excerpt = (!line_text.is_empty()).then(|| crate::text::format_excerpt(line_text));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(formatter, "{file}:{line}: ")?,
            (Some(file), None) => write!(formatter, "{file}: ")?,
            (None, Some(line)) => write!(formatter, "line {line}: ")?,
            (None, None) => {}
        }
        formatter.write_str(&self.message)
    }
}

impl From<io::Error> for Error {
    /// Extracts an [`Error`] that a reader or writer wrapped in `io::Error`.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::new(ErrorKind::Io, error.to_string()))
    }
}
