//! Repairs and omissions that did not abort the operation.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::Hint;

/// The class of a [`Warning`]. In JSON it is spelled in `snake_case`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub enum WarningKind {
    /// A normal is zero or not finite, and was replaced by a computed one.
    BadNormal,
    /// A texture coordinate is not finite, and was replaced by zero.
    BadUv,
    /// A vertex colour is NaN or out of range, and was replaced by white or clamped.
    BadColor,
    /// A face corner references an undefined normal, and a computed one is used.
    UndefinedNormal,
    /// A face corner references an undefined texture coordinate, and zero is used.
    UndefinedUv,
    /// A corner has a slash with no index after it.
    EmptyIndex,
    /// Free-form curves or surfaces were omitted.
    FreeForm,
    /// An unsupported statement or feature was ignored.
    Ignored,
    /// Data was omitted because this build of the library lacks a cargo feature.
    MissingFeature,
    /// A material library or a texture was not found, or could not be read.
    MissingFile,
    /// An external resource is outside the allowed directory, and was not opened.
    OutsideRoot,
    /// A material is used but never defined.
    UnknownMaterial,
    /// A material property has an invalid value.
    BadMaterial,
    /// A texture is not a usable image.
    BadTexture,
    /// Skinned vertices have no usable weights.
    BadSkin,
    /// An animation channel's keyframes were repaired, or the channel was omitted.
    BadAnimation,
    /// An external resource was saved under another name, to avoid overwriting a different file.
    NameTaken,
    /// A name is not valid text in the chosen encoding.
    NameEncoding,
    /// Some vertices are more than 0.25 mm from their positions in the file.
    Precision,
    /// A feature has no exact equivalent, and was approximated.
    Approximated,
    /// An external resource was not at the path that the model names; another file was used.
    Substituted,
    /// A file of a wardrobe could not be loaded, and was omitted.
    SkippedFile,
}

/// One distinct problem, with its number of occurrences.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Warning {
    /// The class of problem.
    pub kind: WarningKind,
    /// The problem, and how it was handled.
    pub message: String,
    /// The number of occurrences.
    pub count: u64,
    /// The line of the model file where it first occurs, if it has one.
    pub line: Option<u64>,
    /// The hint that `message` contains in its default wording.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hint: Option<Hint>,
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(formatter, "line {line}: ")?;
        }
        formatter.write_str(&self.message)?;
        if self.count > 1 {
            write!(formatter, " ({} times)", self.count)?;
        }
        Ok(())
    }
}

/// A bounded list of warnings, in which repeats are counted. It derefs to a slice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warnings(Vec<Warning>);

impl Warnings {
    /// Further distinct messages of one kind are counted in a single overflow warning.
    const MAX_MESSAGES_PER_KIND: usize = 16;
    const OVERFLOW_MESSAGE: &str = "more of the same kind";

    /// Records one occurrence.
    pub fn add(&mut self, kind: WarningKind, message: impl AsRef<str>) {
        self.add_counted(kind, message.as_ref(), 1, None);
    }

    /// Records `count` occurrences, the first of them on `line`.
    pub fn add_counted(&mut self, kind: WarningKind, message: &str, count: u64, line: Option<u64>) {
        self.insert(kind, message, count, line, None);
    }

    /// Records one occurrence, whose `message` is followed by `hint`.
    pub(crate) fn add_with_hint(&mut self, kind: WarningKind, message: &str, hint: Hint) {
        self.insert(kind, &hint.append_to(message), 1, None, Some(&hint));
    }

    fn insert(
        &mut self,
        kind: WarningKind,
        message: &str,
        count: u64,
        line: Option<u64>,
        hint: Option<&Hint>,
    ) {
        let warnings_of_kind = self.0.iter().filter(|warning| warning.kind == kind);
        let is_new = warnings_of_kind.clone().all(|warning| warning.message != message);
        let is_full = warnings_of_kind.count() >= Self::MAX_MESSAGES_PER_KIND;
        let (message, hint) =
            if is_new && is_full { (Self::OVERFLOW_MESSAGE, None) } else { (message, hint) };
        match self.0.iter_mut().find(|warning| warning.kind == kind && warning.message == message) {
            Some(existing_warning) => existing_warning.count += count,
            None => self.0.push(Warning {
                kind,
                message: message.to_owned(),
                count,
                line,
                hint: hint.cloned(),
            }),
        }
    }

    /// Records all warnings of `other`.
    pub fn merge(&mut self, other: &Self) {
        for Warning { kind, message, count, line, hint } in other {
            self.insert(*kind, message, *count, *line, hint.as_ref());
        }
    }

    pub(crate) fn format_hints(&mut self, format_hint: fn(&Hint) -> Option<String>) {
        for warning in &mut self.0 {
            Hint::reformat_message(&mut warning.hint, &mut warning.message, format_hint);
        }
    }

    /// The total number of occurrences of `kind`.
    pub fn count(&self, kind: WarningKind) -> u64 {
        self.iter().filter(|warning| warning.kind == kind).map(|warning| warning.count).sum()
    }
}

impl std::ops::Deref for Warnings {
    type Target = [Warning];

    fn deref(&self) -> &[Warning] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Warnings {
    type Item = &'a Warning;
    type IntoIter = std::slice::Iter<'a, Warning>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
