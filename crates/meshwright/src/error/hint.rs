//! Hints that refer to an option, whose name differs between hosts.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An option that would resolve a warning or an error.
///
/// Messages end with `; ` and this type's `Display` text, which names the option of
/// [`Loader`](crate::Loader). A host substitutes its own text through
/// [`Loader::format_hints_with`](crate::Loader::format_hints_with).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
pub enum Hint {
    /// With this directory as the root, an external resource could be read.
    SetRoot(String),
    /// Names may be in a legacy code page.
    SetEncoding,
    /// The file's unit may not be the metre.
    SetScale,
}

impl Hint {
    /// Returns `message` followed by this hint.
    pub(crate) fn append_to(&self, message: &str) -> String {
        format!("{message}; {self}")
    }

    /// Takes `hint`, and replaces its default text in `message` with the result of `format_hint`.
    pub(crate) fn reformat_message(
        hint: &mut Option<Self>,
        message: &mut String,
        format_hint: fn(&Self) -> Option<String>,
    ) {
        if let Some(hint) = hint.take() {
            let replacement =
                format_hint(&hint).map(|text| format!("; {text}")).unwrap_or_default();
            *message = message.replace(&hint.append_to(""), &replacement);
        }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SetRoot(root) => write!(formatter, "`Loader::root(\"{root}\")` would allow it"),
            Self::SetEncoding => formatter.write_str(
                "if names are in a legacy code page, set `Loader::encoding`, such as to gbk, \
                 shift_jis or windows-1252",
            ),
            Self::SetScale => {
                formatter.write_str("if the file is not in metres, set `Loader::scale`")
            }
        }
    }
}
