//! Bone names as tokens, and the decorations that exporters add to them.

use super::affixes::Affixes;
use crate::text::names::strip_namespace;

/// Tokens past this count are not searched for tags, which bounds the work for each name.
const MAX_TOKEN_COUNT: usize = 12;

/// A word or a number of a bone's name, in lower case.
#[derive(Clone, Debug)]
pub struct Token {
    pub text: String,
    /// Whether a separator precedes it, rather than a change of letter case or a digit boundary.
    pub is_delimited: bool,
}

impl Token {
    pub fn is_number(&self) -> bool {
        self.text.starts_with(|character: char| character.is_ascii_digit())
    }

    /// Whether it is neither a number nor a side.
    pub fn is_word(&self) -> bool {
        !self.is_number() && self.get_side().is_none()
    }

    fn get_side(&self) -> Option<char> {
        match &*self.text {
            "l" | "lf" | "lt" | "left" | "左" => Some('l'),
            "r" | "rt" | "right" | "右" => Some('r'),
            _ => None,
        }
    }
}

/// Splits `name`, without its namespace, at separators, digit boundaries, camel case and
/// changes of script.
pub fn tokenize_name(name: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let segments = strip_namespace(name).split(|character: char| !character.is_alphanumeric());
    for segment in segments.filter(|segment| !segment.is_empty()) {
        let characters: Vec<char> = segment.chars().collect();
        let is_boundary = |&index: &usize| {
            let (previous_character, current_character) =
                (characters[index - 1], characters[index]);
            let starts_word = previous_character.is_lowercase()
                || characters
                    .get(index + 1)
                    .is_some_and(|next_character| next_character.is_lowercase());
            previous_character.is_ascii_digit() != current_character.is_ascii_digit()
                || current_character.is_uppercase() && starts_word
                || is_latin(previous_character) != is_latin(current_character)
                || [previous_character, current_character]
                    .iter()
                    .any(|character| matches!(character, '左' | '右'))
        };
        let mut start_index = 0;
        for end_index in (1..characters.len()).filter(is_boundary).chain([characters.len()]) {
            let text = String::from_iter(&characters[start_index..end_index]).to_lowercase();
            // `leftarm` and `LEFTARM` have no change of case to split at.
            let side = ["left", "right"].into_iter().find(|side| text.starts_with(side));
            let (leading_text, trailing_text) = text.split_at(side.map_or(text.len(), str::len));
            tokens.push(Token { text: leading_text.to_owned(), is_delimited: start_index == 0 });
            if !trailing_text.is_empty() {
                tokens.push(Token { text: trailing_text.to_owned(), is_delimited: false });
            }
            start_index = end_index;
        }
    }
    tokens
}

/// Whether `character` is in Unicode's Latin blocks, which include the ASCII digits.
fn is_latin(character: char) -> bool {
    matches!(character, '\0'..='\u{24f}' | '\u{1e00}'..='\u{1eff}')
}

/// Whether any token of `text` is a side.
pub fn has_side(text: &str) -> bool {
    tokenize_name(text).iter().any(|token| token.get_side().is_some())
}

/// A key that is equal for names that differ only in how they spell and position their side.
pub fn build_key<'a>(tokens: impl IntoIterator<Item = &'a Token> + Clone) -> String {
    let mut key: String = tokens.clone().into_iter().filter_map(Token::get_side).collect();
    key.push(':');
    let non_side_tokens = tokens.into_iter().filter(|token| token.get_side().is_none());
    key.extend(non_side_tokens.map(|token| token.text.as_str()));
    key
}

/// Each range of `tokens` that could be a tag, with the key of the remaining tokens.
///
/// A tag contains no side, and a word must remain after its removal. `Bone` without a separator is
/// part of a name, as in `TailBone` and `CollarBone`.
pub fn list_tags(tokens: &[Token]) -> impl Iterator<Item = (&[Token], String)> {
    let token_count = if tokens.len() <= MAX_TOKEN_COUNT { tokens.len() } else { 0 };
    let start_indices = (0..token_count).filter(|&start_index| {
        tokens[start_index].is_delimited || tokens[start_index].text != "bone"
    });
    let tag_ranges = start_indices.flat_map(move |start_index| {
        (start_index + 1..=token_count).map(move |end_index| (start_index, end_index))
    });
    tag_ranges.filter_map(|(start_index, end_index)| {
        let (tag, remaining_tokens) = (
            &tokens[start_index..end_index],
            tokens[..start_index].iter().chain(&tokens[end_index..]),
        );
        // The `R` of a tag such as `R2` is not a side.
        let is_side = |index: usize| {
            let is_numbered = tag
                .get(index + 1)
                .is_some_and(|next_token| !next_token.is_delimited && next_token.is_number());
            tag[index].get_side().is_some() && !is_numbered
        };
        let is_valid = !(0..tag.len()).any(is_side) && remaining_tokens.clone().any(Token::is_word);
        is_valid.then(|| (tag, build_key(remaining_tokens)))
    })
}

/// What one rig adds to its bones' names. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decoration {
    /// Text that is removed before a name is split into tokens.
    pub affixes: Affixes,
    /// Leading tokens, such as an armature's name.
    pub prefix: Vec<String>,
    /// Consecutive tokens at any position, such as an outfit's name.
    pub tag: Vec<String>,
    /// Whether names end in a running number, as Sketchfab writes them.
    pub has_index: bool,
}

impl Decoration {
    /// `tokens` without this decoration, and whether they had all of it.
    pub fn strip_from(&self, tokens: &[Token]) -> (Vec<Token>, bool) {
        let is_equal =
            |tokens: &[Token], texts: &[String]| tokens.iter().map(|token| &token.text).eq(texts);
        let has_prefix = tokens.len() > self.prefix.len()
            && is_equal(&tokens[..self.prefix.len()], &self.prefix);
        let mut tokens = tokens[if has_prefix { self.prefix.len() } else { 0 }..].to_vec();
        let mut has_full_decoration = has_prefix;
        if self.has_index {
            let last_index = tokens.iter().rposition(|token| token.get_side().is_none());
            let number_index = last_index.filter(|&last_index| {
                last_index > 0 && tokens[last_index].is_delimited && tokens[last_index].is_number()
            });
            has_full_decoration &=
                number_index.map(|number_index| tokens.remove(number_index)).is_some();
        }
        if !self.tag.is_empty() {
            let tag_index =
                tokens.windows(self.tag.len()).rposition(|window| is_equal(window, &self.tag));
            match tag_index.filter(|_| tokens.len() > self.tag.len()) {
                Some(tag_index) => drop(tokens.drain(tag_index..tag_index + self.tag.len())),
                None => has_full_decoration = false,
            }
        }
        (tokens, has_full_decoration)
    }

    /// The tokens of `name` without this decoration.
    pub fn list_base_tokens(&self, name: &str) -> Vec<Token> {
        self.strip_from(&tokenize_name(self.affixes.strip_from(name))).0
    }

    /// The key of `name` without this decoration.
    pub fn build_base_key(&self, name: &str) -> String {
        build_key(&self.list_base_tokens(name))
    }

    /// Whether it removes a side, which is common to all bones of a single limb.
    pub fn has_side(&self) -> bool {
        self.affixes.has_side() || self.prefix.iter().any(|text| has_side(text))
    }

    /// Whether it removes numbers, which also distinguish the bones of a spine or a finger.
    pub fn is_numeric(&self) -> bool {
        let is_number = |text: &String| text.bytes().all(|byte| byte.is_ascii_digit());
        self.has_index || !self.tag.is_empty() && self.tag.iter().all(is_number)
    }
}
