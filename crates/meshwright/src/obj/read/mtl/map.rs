//! A texture statement: a file name, with options before or after it.

use crate::model::{UvTransform, Wrap};
use crate::obj::read::syntax;
use crate::obj::read::syntax::split_word;

/// The material property that a texture provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MapRole {
    Color,
    Opacity,
    Emissive,
    Specular,
    Sheen,
    Roughness,
    Metallic,
    Occlusion,
    Normal,
    /// A height map in the specification, but a normal map in most files.
    Bump,
    /// The specular exponent by the format's definition, but roughness in Blender's files.
    Exponent,
    /// An environment map by the format's definition, but metalness in Blender's files.
    Reflection,
    /// Not converted. It often repeats the colour map.
    Ambient,
}

impl MapRole {
    /// The role of a keyword in lower case.
    pub fn from_keyword(keyword: &[u8]) -> Option<Self> {
        Some(match keyword {
            b"map_kd" => Self::Color,
            b"map_d" | b"map_opacity" => Self::Opacity,
            b"map_ke" => Self::Emissive,
            b"map_ks" => Self::Specular,
            b"map_ps" => Self::Sheen,
            b"map_pr" => Self::Roughness,
            b"map_pm" => Self::Metallic,
            b"map_ao" => Self::Occlusion,
            b"norm" | b"map_norm" | b"map_kn" => Self::Normal,
            b"bump" | b"map_bump" => Self::Bump,
            b"map_ns" => Self::Exponent,
            b"refl" | b"map_refl" => Self::Reflection,
            b"map_ka" => Self::Ambient,
            _ => return None,
        })
    }
}

/// The texture statements of one material.
#[derive(Default, PartialEq)]
pub(super) struct TextureMaps(Vec<(MapRole, TextureMap)>);

impl TextureMaps {
    pub fn get(&self, role: MapRole) -> Option<&TextureMap> {
        self.iter().find(|(existing_role, _)| *existing_role == role).map(|(_, map)| map)
    }

    pub fn contains(&self, role: MapRole) -> bool {
        self.get(role).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(MapRole, TextureMap)> {
        self.0.iter()
    }

    /// Returns whether `map` replaces one that names another file.
    pub fn insert(&mut self, role: MapRole, map: TextureMap) -> bool {
        let replaces_file =
            self.get(role).is_some_and(|previous_map| previous_map.file_name != map.file_name);
        self.0.retain(|(existing_role, _)| *existing_role != role);
        self.0.push((role, map));
        replaces_file
    }
}

/// A texture statement.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct TextureMap {
    pub file_name: Vec<u8>,
    offset: [f32; 2],
    scale: [f32; 2],
    is_clamped: bool,
    /// The strength of a bump or normal map.
    pub strength: f32,
    /// The source channel of a scalar map, 0 to 3, if the statement specifies one.
    pub channel: Option<usize>,
    /// The last option that would change the result and is not applied.
    pub ignored_option: Option<&'static str>,
}

impl TextureMap {
    /// Parses the arguments of a texture statement. Returns `None` if they contain no file name.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut map = Self {
            file_name: Vec::new(),
            offset: [0.0; 2],
            scale: [1.0; 2],
            is_clamped: false,
            strength: 1.0,
            channel: None,
            ignored_option: None,
        };
        let mut remaining_text = syntax::parse_name(text);
        // The file name extends from the first word that is not an option to the next option.
        let mut text_from_file_name: Option<&[u8]> = None;
        while !remaining_text.is_empty() {
            let text_after_option = map.parse_option(
                remaining_text,
                map.file_name.is_empty() && text_from_file_name.is_none(),
            );
            match (text_after_option, text_from_file_name.take()) {
                (Some(_), Some(name_text)) => {
                    map.file_name =
                        name_text[..name_text.len() - remaining_text.len()].trim_ascii().into()
                }
                (None, name_text) if map.file_name.is_empty() => {
                    text_from_file_name = name_text.or(Some(remaining_text))
                }
                _ => {}
            }
            remaining_text = text_after_option.unwrap_or_else(|| split_word(remaining_text).1);
        }
        map.file_name.extend(text_from_file_name.unwrap_or_default());
        (!map.file_name.is_empty()).then_some(map)
    }

    /// Parses the option at the start of `text`, and returns the remainder. If `expects_file_name`,
    /// the last word is reserved for the file name even if it is a number.
    fn parse_option<'a>(&mut self, text: &'a [u8], expects_file_name: bool) -> Option<&'a [u8]> {
        let (option, mut remaining_text) = split_word(text);
        let mut consume_numbers = |values: &mut [f32], max_number_count: usize| {
            for index in 0..max_number_count {
                let (word, text_after_number) = split_word(remaining_text);
                let number = syntax::parse_number(word)
                    .map(|value| value as f32)
                    .filter(|value| value.is_finite());
                let Some(number) =
                    number.filter(|_| !(expects_file_name && text_after_number.is_empty()))
                else {
                    break;
                };
                values.get_mut(index).into_iter().for_each(|value| *value = number);
                remaining_text = text_after_number;
            }
            Some(remaining_text)
        };
        let (word, text_after_word) = split_word(split_word(text).1);
        match &option.to_ascii_lowercase()[..] {
            b"-o" => return consume_numbers(&mut self.offset, 3),
            b"-s" => return consume_numbers(&mut self.scale, 3),
            b"-bm" => return consume_numbers(std::slice::from_mut(&mut self.strength), 1),
            b"-t" => {
                let mut turbulence = [0.0; 2];
                let remaining_text = consume_numbers(&mut turbulence, 3);
                self.ignored_option =
                    (turbulence != [0.0; 2]).then_some("-t").or(self.ignored_option);
                return remaining_text;
            }
            b"-mm" => {
                let mut base_and_gain = [0.0, 1.0];
                let remaining_text = consume_numbers(&mut base_and_gain, 2);
                self.ignored_option =
                    (base_and_gain != [0.0, 1.0]).then_some("-mm").or(self.ignored_option);
                return remaining_text;
            }
            b"-type" => self.ignored_option = Some("-type"),
            b"-clamp" => self.is_clamped = word.eq_ignore_ascii_case(b"on"),
            b"-imfchan" => {
                self.channel =
                    b"rgbm".iter().position(|&letter| word.eq_ignore_ascii_case(&[letter]))
            }
            // Hints for filtering and colour management, which the engine controls.
            b"-blendu" | b"-blendv" | b"-boost" | b"-cc" | b"-texres" | b"-colorspace" => {}
            _ => return None,
        }
        Some(text_after_word)
    }

    pub fn get_wrap(&self) -> [Wrap; 2] {
        [if self.is_clamped { Wrap::Clamp } else { Wrap::Repeat }; 2]
    }

    /// The scale and offset, converted for texture coordinates whose origin is at the top left.
    pub fn to_uv_transform(&self) -> UvTransform {
        let offset = [self.offset[0], 1.0 - self.scale[1] - self.offset[1]];
        UvTransform { offset, rotation: 0.0, scale: self.scale }
    }
}
