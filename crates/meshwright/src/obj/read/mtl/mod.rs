//! Material libraries.

mod definition;
mod map;
mod omissions;
mod pbr;

use std::io::Read;

use foldhash::{HashMap, HashSet};

use super::ReadOptions;
use super::syntax;
use crate::files::{Resolver, Resource, ResourceKind, format_path};
use crate::model::{Material, UdimTile, detect_cutouts};
use crate::text::{self, format_excerpt};
use crate::{Color, Encoding, Result, WarningKind, Warnings};
use definition::MaterialDefinition;

/// A material as primitives use it.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct MaterialUse {
    pub name: Vec<u8>,
    /// Whether the primitives have vertex colours, which make the default base colour white.
    pub has_colors: bool,
    pub is_single_sided: bool,
    pub udim_tile: Option<UdimTile>,
}

/// The definitions in all the libraries of one model.
#[derive(Default)]
pub(super) struct Libraries {
    definitions: HashMap<Vec<u8>, MaterialDefinition>,
    /// Names that contain quotes or a comment, keyed by the name without them.
    full_names: HashMap<Vec<u8>, Vec<u8>>,
    has_missing_library: bool,
    /// The probable cause of an undefined material, as a suffix for its warning.
    diagnosis: String,
}

impl Libraries {
    /// Reads the libraries that the `arguments` of `mtllib` statements reference.
    pub fn read(
        arguments: &[Vec<u8>],
        files: &mut Resolver,
        encoding: Encoding,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (mut libraries, mut parsed_paths) = (Self::default(), HashSet::default());
        for argument in arguments.iter().filter(|argument| !argument.is_empty()) {
            encoding.warn_if_undecodable(argument, warnings);
            for path in split_paths(argument, files) {
                let reference = files.parse_path("", path);
                match files.read(ResourceKind::MaterialLibrary, &reference, warnings) {
                    Ok(resource) if parsed_paths.insert(resource.path.clone()) => {
                        libraries.add_library(&resource, encoding, warnings)?;
                    }
                    Ok(_) => {}
                    Err(error) => {
                        error.add_to_warnings(warnings);
                        libraries.has_missing_library = true;
                    }
                }
            }
        }
        Ok(libraries)
    }

    fn add_library(
        &mut self,
        Resource { path, bytes }: &Resource,
        encoding: Encoding,
        warnings: &mut Warnings,
    ) -> Result<()> {
        if let Err(error) = encoding.check_support(bytes) {
            warnings.add(WarningKind::MissingFeature, error.message);
            return Ok(());
        }
        let mut text = Vec::new();
        text::strip_bom(&bytes[..], std::io::empty()).read_to_end(&mut text)?;
        if let Some(cause) = text::diagnose_content(&text) {
            self.diagnosis = format!("; `{}`: {cause}", format_path(path));
        }
        for (name, definition) in definition::parse_library(&text, path, warnings) {
            let stripped_name = syntax::strip_quotes_and_comment(&name);
            if stripped_name != name {
                self.full_names.entry(stripped_name.into()).or_insert_with(|| name.clone());
            }
            // The format gives the first definition precedence.
            if self
                .definitions
                .get(&name)
                .is_some_and(|first_definition| !first_definition.has_same_values(&definition))
            {
                let message = format!(
                    "material `{}` is defined again; the first definition is used",
                    format_excerpt(&name)
                );
                warnings.add(WarningKind::Ignored, message);
            }
            self.definitions.entry(name).or_insert(definition);
        }
        Ok(())
    }

    /// For each of `material_uses`, UV set 0 if it has UDIM textures and no tile yet.
    /// The result is `None` if no definition has any.
    pub fn find_udim_uv_sets(&self, material_uses: &[MaterialUse]) -> Option<Vec<Option<usize>>> {
        let uv_sets = material_uses.iter().zip(self.find_definitions(material_uses)).map(
            |(material_use, definition)| {
                (material_use.udim_tile.is_none() && definition?.has_udim_textures()).then_some(0)
            },
        );
        self.definitions
            .values()
            .any(MaterialDefinition::has_udim_textures)
            .then(|| uv_sets.collect())
    }

    /// The only definition and its name, if none of `material_uses` names a material. 3D scanners
    /// write such files.
    fn get_implicit_definition(
        &self,
        material_uses: &[MaterialUse],
    ) -> Option<(&Vec<u8>, &MaterialDefinition)> {
        let is_implicit = self.definitions.len() == 1
            && !self.has_missing_library
            && material_uses.iter().all(|material_use| material_use.name.is_empty());
        self.definitions
            .iter()
            .next()
            .filter(|(name, _)| is_implicit && !material_uses.is_empty() && !name.is_empty())
    }

    /// The definition of each of `material_uses`, if it has one.
    fn find_definitions<'a>(
        &'a self,
        material_uses: &'a [MaterialUse],
    ) -> impl Iterator<Item = Option<&'a MaterialDefinition>> {
        let implicit_definition =
            self.get_implicit_definition(material_uses).map(|(_, definition)| definition);
        material_uses.iter().map(move |MaterialUse { name, .. }| {
            implicit_definition.or_else(|| self.definitions.get(name)).or_else(|| {
                let stripped_name = syntax::strip_quotes_and_comment(name);
                let find_by_full_name =
                    || self.definitions.get(self.full_names.get(stripped_name)?);
                self.definitions.get(stripped_name).or_else(find_by_full_name)
            })
        })
    }

    /// One material for each of `material_uses`; only their textures are read. If `material_uses`
    /// is empty, one for each definition, in the order of their names.
    pub fn create_materials(
        &self,
        material_uses: &[MaterialUse],
        files: &mut Resolver,
        options: &ReadOptions,
        warnings: &mut Warnings,
    ) -> Result<Vec<Material>> {
        let mut all_names: Vec<_> =
            self.definitions.keys().filter(|_| material_uses.is_empty()).collect();
        all_names.sort();
        let create_use = |name: &Vec<u8>| MaterialUse { name: name.clone(), ..Default::default() };
        let all_material_uses: Vec<_> = all_names.into_iter().map(create_use).collect();
        let implicit_name = self.get_implicit_definition(material_uses).map(|(name, _)| name);
        self.warn_if_unselected(material_uses, warnings);
        let material_uses =
            if material_uses.is_empty() { &all_material_uses } else { material_uses };

        let mut converter = pbr::Converter::new(files, options.encoding, warnings);
        let mut materials = Vec::with_capacity(material_uses.len());
        for (material_use, definition) in
            material_uses.iter().zip(self.find_definitions(material_uses))
        {
            options.cancel.check()?;
            let name = &implicit_name.unwrap_or(&material_use.name)[..];
            let convert_definition =
                |definition| converter.convert(definition, material_use.udim_tile);
            let mut material = definition.map(convert_definition).unwrap_or_default();
            material.name = options.encoding.decode_or_warn(name, converter.warnings);
            material.double_sided = !material_use.is_single_sided;
            if !material_use.has_colors
                && definition.is_none_or(MaterialDefinition::has_no_base_color)
            {
                material.recolor(Color::UNPAINTED);
            }
            // Blender writes `(null)` for faces without a material.
            if definition.is_none() && !self.has_missing_library && !matches!(name, b"" | b"(null)")
            {
                let (name, diagnosis) = (format_excerpt(material.name.as_bytes()), &self.diagnosis);
                let message = format!("material `{name}` is not defined in any library{diagnosis}");
                converter.warnings.add(WarningKind::UnknownMaterial, message);
            }
            materials.push(material);
        }
        detect_cutouts(&mut materials, warnings);
        Ok(materials)
    }

    /// Adds a warning if materials are defined and the model has no `usemtl`.
    fn warn_if_unselected(&self, material_uses: &[MaterialUse], warnings: &mut Warnings) {
        if let Some((name, _)) = self.get_implicit_definition(material_uses) {
            let name = format_excerpt(name);
            let message =
                format!("the model has no `usemtl`; the only material, `{name}`, is used");
            warnings.add(WarningKind::Substituted, message);
        } else if self.definitions.len() > 1
            && !material_uses.is_empty()
            && material_uses.iter().all(|material_use| material_use.name.is_empty())
        {
            let definition_count = self.definitions.len();
            let message = format!(
                "the model has no `usemtl`, so none of its {definition_count} materials is used"
            );
            warnings.add(WarningKind::Ignored, message);
        }
    }
}

/// The paths in the `argument` of one `mtllib` statement. The whole argument is one path if that
/// file exists, or if none of its words is an existing file.
fn split_paths<'a>(argument: &'a [u8], files: &mut Resolver) -> Vec<&'a [u8]> {
    let is_word = |word: &&[u8]| !word.is_empty();
    let words: Vec<&[u8]> = if argument.contains(&b'"') {
        argument.split(|&byte| byte == b'"').map(<[u8]>::trim_ascii).filter(is_word).collect()
    } else {
        let words = argument.split(u8::is_ascii_whitespace).filter(is_word);
        words.take_while(|word| !word.starts_with(b"#")).collect()
    };
    let mut may_exist = |path: &[u8]| files.may_exist(&files.parse_path("", path));
    let is_path_list =
        words != [argument] && !may_exist(argument) && words.iter().any(|word| may_exist(word));
    if is_path_list { words } else { vec![argument] }
}
