//! Name patterns such as `{variant}_{slot}`.

use crate::error::dress::{DressError, InvalidInput};

/// Literal text with placeholders. A placeholder ends at the first occurrence of the literal after it.
#[derive(Debug)]
pub struct Pattern {
    /// The literal before the first placeholder.
    prefix: String,
    /// Each placeholder, with the literal that follows it.
    segments: Vec<(Placeholder, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Placeholder {
    Slot,
    Variant,
    Wildcard,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self, DressError> {
        let normalized_text = text.trim().to_ascii_lowercase().replace('*', "{}");
        let mut tokens = normalized_text.split('{');
        let prefix = tokens.next().unwrap_or_default().to_owned();
        let segments = tokens.map(|token| {
            let Some((name, literal)) = token.split_once('}') else {
                return Err(InvalidInput::UnclosedPlaceholder { pattern: text.to_owned() }.into());
            };
            let placeholder = match name {
                "slot" => Placeholder::Slot,
                "variant" => Placeholder::Variant,
                "" => Placeholder::Wildcard,
                _ => {
                    return Err(DressError::from_unknown_name(
                        "placeholder",
                        name,
                        &["slot", "variant"],
                    ));
                }
            };
            Ok((placeholder, literal.to_owned()))
        });
        let segments: Vec<_> = segments.collect::<Result<_, _>>()?;
        if !segments.iter().any(|&(placeholder, _)| placeholder == Placeholder::Slot) {
            return Err(InvalidInput::MissingSlotPlaceholder { pattern: text.to_owned() }.into());
        }
        if segments.iter().rev().skip(1).any(|(_, literal)| literal.is_empty()) {
            return Err(InvalidInput::AdjacentPlaceholders { pattern: text.to_owned() }.into());
        }
        Ok(Self { prefix, segments })
    }

    /// The slot in `name` and, if the pattern has `{variant}`, the variant. ASCII case is ignored.
    pub fn match_name<'a>(&self, name: &'a str) -> Option<(&'a str, Option<&'a str>)> {
        let lowercase_name = name.to_ascii_lowercase();
        let mut remainder = lowercase_name.strip_prefix(&self.prefix)?;
        let (mut slot, mut variant) = (None, None);
        for (index, (placeholder, literal)) in self.segments.iter().enumerate() {
            let capture_length = match index + 1 == self.segments.len() {
                true => remainder.strip_suffix(literal)?.len(),
                false => remainder.find(literal)?,
            };
            let capture = name[name.len() - remainder.len()..][..capture_length].trim();
            match placeholder {
                Placeholder::Wildcard => {}
                _ if capture.is_empty() => return None,
                Placeholder::Slot => slot = Some(capture),
                Placeholder::Variant => variant = Some(capture),
            }
            remainder = &remainder[capture_length + literal.len()..];
        }
        Some((slot?, variant))
    }
}
