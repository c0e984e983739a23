//! Parsing of MTL statements, without interpretation.

use std::rc::Rc;

use super::map::{MapRole, TextureMap, TextureMaps};
use crate::files::format_path;
use crate::model::{MinFilter, Sampler, UdimTile};
use crate::obj::read::syntax;
use crate::obj::read::syntax::Statement;
use crate::text::format_excerpt;
use crate::{WarningKind, Warnings};

/// The keywords that take one number or three, in lower case.
const NUMERIC_KEYWORDS: [&str; 17] = [
    "kd", "ke", "d", "tr", "ns", "ni", "pr", "pm", "ps", "pc", "pcr", "aniso", "anisor", "ka",
    "ks", "tf", "illum",
];

/// One `newmtl` statement and the statements that follow it.
#[derive(Default)]
pub(super) struct MaterialDefinition {
    /// The library's path, to which texture paths are relative.
    pub library_path: Rc<str>,
    numeric_arguments: [Option<[f32; 3]>; NUMERIC_KEYWORDS.len()],
    pub maps: TextureMaps,
    pub exporter: Exporter,
    /// The filters from `interpolateMode`.
    pub sampler: Sampler,
    /// The keywords of unsupported statements.
    pub unknown_keywords: Vec<String>,
}

/// The exporter that a library's header comments name.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Exporter {
    /// There is no comment before the first material.
    #[default]
    Unstated,
    Blender,
    Other,
}

impl MaterialDefinition {
    /// The three numbers after a keyword of [`NUMERIC_KEYWORDS`].
    pub fn get_color(&self, keyword: &str) -> Option<[f32; 3]> {
        self.numeric_arguments[find_numeric_keyword(keyword.as_bytes())?]
    }

    /// The first number after a keyword of [`NUMERIC_KEYWORDS`].
    pub fn get_scalar(&self, keyword: &str) -> Option<f32> {
        self.get_color(keyword).map(|[first, ..]| first)
    }

    /// The role of the metalness map. Blender writes it as a reflection map.
    pub fn get_metalness_role(&self) -> MapRole {
        let has_reflection_map =
            self.maps.get(MapRole::Reflection).is_some_and(|map| map.ignored_option.is_none());
        let is_blender_convention = has_reflection_map && self.exporter != Exporter::Other;
        match is_blender_convention && !self.maps.contains(MapRole::Metallic) {
            true => MapRole::Reflection,
            false => MapRole::Metallic,
        }
    }

    /// `Pm` or, in Blender's reflective illumination models, `Ka`.
    pub fn get_metalness(&self) -> Option<f32> {
        let is_reflective = matches!(self.get_scalar("illum"), Some(3.0 | 6.0));
        let ambient =
            self.get_scalar("ka").filter(|_| self.exporter == Exporter::Blender && is_reflective);
        self.get_scalar("pm").or(ambient)
    }

    /// Whether `other` has the same numbers and maps.
    pub fn has_same_values(&self, other: &Self) -> bool {
        (&self.numeric_arguments, &self.maps) == (&other.numeric_arguments, &other.maps)
    }

    pub fn has_udim_textures(&self) -> bool {
        self.maps.iter().any(|(_, map)| UdimTile::has_token(&map.file_name))
    }

    /// Whether it has neither `Kd` nor `map_Kd`.
    pub fn has_no_base_color(&self) -> bool {
        self.get_color("kd").is_none() && !self.maps.contains(MapRole::Color)
    }
}

/// Parses `text`, the library at `path`. Returns each definition with its undecoded name.
pub(super) fn parse_library(
    text: &[u8],
    path: &str,
    warnings: &mut Warnings,
) -> Vec<(Vec<u8>, MaterialDefinition)> {
    let library_path: Rc<str> = path.into();
    let mut definitions: Vec<(Vec<u8>, MaterialDefinition)> = Vec::new();
    let (mut line_number, mut exporter) = (1, Exporter::Unstated);
    for statement in Statement::parse_all(text) {
        let (raw_keyword, arguments) = syntax::split_word(&statement.text);
        let mut keyword_buffer = [0; _];
        let keyword = syntax::to_lowercase(raw_keyword, &mut keyword_buffer);
        let mut warn_ignored_statement = |reason: &str| {
            let (path, text) = (format_path(path), format_excerpt(&statement.text));
            let message =
                format!("{path}:{line_number}: `{text}` {reason}; the statement is ignored");
            warnings.add(WarningKind::BadMaterial, message);
        };
        if raw_keyword.starts_with(b"#") {
            if definitions.is_empty() && exporter != Exporter::Blender {
                let is_blender =
                    memchr::memmem::find(&statement.text.to_ascii_lowercase(), b"blender")
                        .is_some();
                exporter = if is_blender { Exporter::Blender } else { Exporter::Other };
            }
        } else if !keyword.is_ascii() {
            warn_ignored_statement("has a non-ASCII character in or next to its keyword");
        } else if keyword == b"newmtl" {
            let definition = MaterialDefinition {
                library_path: library_path.clone(),
                exporter,
                ..MaterialDefinition::default()
            };
            definitions.push((syntax::parse_name(arguments).to_vec(), definition));
        } else if let Some((_, definition)) = definitions.last_mut() {
            if let Some(role) = MapRole::from_keyword(keyword) {
                if TextureMap::parse(arguments).is_some_and(|map| definition.maps.insert(role, map))
                {
                    let message = "a material names two files for one map; the last is used";
                    warnings.add(WarningKind::Ignored, message);
                }
            } else if let Some(keyword_index) = find_numeric_keyword(keyword) {
                match parse_color(arguments) {
                    Some(numeric_arguments) => {
                        definition.numeric_arguments[keyword_index] = Some(numeric_arguments)
                    }
                    None => warn_ignored_statement(
                        "has invalid arguments: expected 1 or 3 finite numbers",
                    ),
                }
            } else if let Some(sampler) = parse_interpolation(raw_keyword, arguments) {
                definition.sampler = sampler;
            } else if !raw_keyword.is_empty() {
                definition.unknown_keywords.push(format_excerpt(raw_keyword));
            }
        } else if MapRole::from_keyword(keyword).is_some()
            || find_numeric_keyword(keyword).is_some()
        {
            warnings.add(WarningKind::Ignored, "a statement before the first `newmtl` is omitted");
        }
        line_number += statement.line_count;
    }
    definitions
}

/// The `interpolateMode` statement of G3D, which Mineways writes.
fn parse_interpolation(keyword: &[u8], arguments: &[u8]) -> Option<Sampler> {
    if !keyword.eq_ignore_ascii_case(b"interpolateMode") {
        return None;
    }
    let mode = syntax::split_word(arguments).0.to_ascii_uppercase();
    let min_filter = match &mode[..] {
        b"NEAREST_NO_MIPMAP" => MinFilter::Nearest,
        b"NEAREST_MIPMAP" => MinFilter::NearestMipmapNearest,
        b"BILINEAR_NO_MIPMAP" => MinFilter::Linear,
        b"BILINEAR_MIPMAP" => MinFilter::LinearMipmapNearest,
        b"TRILINEAR_MIPMAP" | b"NEAREST_MAGNIFICATION_TRILINEAR_MIPMAP_MINIFICATION" => {
            MinFilter::LinearMipmapLinear
        }
        _ => return None,
    };
    let is_nearest = mode.starts_with(b"NEAREST");
    Some(Sampler { nearest: is_nearest, min_filter: Some(min_filter), ..Sampler::default() })
}

/// Parses three finite numbers, or one that is repeated for all channels.
fn parse_color(text: &[u8]) -> Option<[f32; 3]> {
    let text = text.strip_prefix(b"-halo").unwrap_or(text);
    let mut numeric_arguments = syntax::parse_numbers(text)
        .map(|result| Some(result.ok()? as f32).filter(|number| number.is_finite()));
    match (numeric_arguments.next()??, numeric_arguments.next()) {
        (grey, None) => Some([grey; 3]),
        (red, Some(green)) => Some([red, green?, numeric_arguments.next()??]),
    }
}

#[inline]
fn find_numeric_keyword(keyword: &[u8]) -> Option<usize> {
    NUMERIC_KEYWORDS.iter().position(|candidate| candidate.bytes().eq(keyword.iter().copied()))
}
