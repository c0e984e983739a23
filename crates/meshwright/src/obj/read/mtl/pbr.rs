//! Conversion of an MTL definition to a metallic-roughness material.

use super::definition::{Exporter, MaterialDefinition};
use super::map::{MapRole, TextureMap};
use crate::files::Resolver;
use crate::model::{
    AlphaMode, ChannelMap, ExtensionColor, ExtensionFactor, ExtensionTexture, Material, Repacker,
    Sampler, Texture, UdimTile, srgb_to_linear,
};
use crate::obj::read::syntax;
use crate::{Encoding, WarningKind, Warnings};

/// A loaded texture, with the statement that references it.
pub(super) struct LoadedMap<'a> {
    pub texture: Texture,
    pub map: &'a TextureMap,
    is_inverted: bool,
}

impl LoadedMap<'_> {
    fn to_channel_map(&self) -> ChannelMap {
        ChannelMap {
            texture: self.texture.clone(),
            channel: self.map.channel,
            is_inverted: self.is_inverted,
        }
    }
}

/// Converts definitions to materials that share their images.
pub(super) struct Converter<'a, 'f> {
    files: &'a mut Resolver<'f>,
    encoding: Encoding,
    pub warnings: &'a mut Warnings,
    repacker: Repacker,
    /// The tile of the material that is being converted.
    udim_tile: Option<UdimTile>,
}

impl<'a, 'f> Converter<'a, 'f> {
    pub fn new(
        files: &'a mut Resolver<'f>,
        encoding: Encoding,
        warnings: &'a mut Warnings,
    ) -> Self {
        Self { files, encoding, warnings, repacker: Repacker::default(), udim_tile: None }
    }

    pub fn convert(
        &mut self,
        definition: &MaterialDefinition,
        udim_tile: Option<UdimTile>,
    ) -> Material {
        self.udim_tile = udim_tile;
        super::omissions::add_warnings(definition, self.warnings);
        let mut material = Material::default();
        self.convert_base_color(definition, &mut material);
        self.convert_surface(definition, &mut material);
        self.convert_emission(definition, &mut material);
        self.convert_extensions(definition, &mut material);
        material
    }

    fn load_map<'d>(
        &mut self,
        definition: &'d MaterialDefinition,
        role: MapRole,
    ) -> Option<LoadedMap<'d>> {
        let map = definition.maps.get(role)?;
        let path = self.udim_tile.unwrap_or_default().substitute(&map.file_name);
        if self.udim_tile.is_none() && path != map.file_name {
            let message = "without geometry, a UDIM texture is represented by its tile 1001";
            self.warnings.add(WarningKind::Approximated, message);
        }
        let mut reference = self.files.parse_path(&definition.library_path, &path);
        // The path may be followed by a comment with no space after its `#`.
        let stripped_path = syntax::strip_quotes_and_comment(&path);
        if stripped_path != path && !self.files.may_exist(&reference) {
            let stripped_reference = self.files.parse_path(&definition.library_path, stripped_path);
            if self.files.may_exist(&stripped_reference) {
                reference = stripped_reference;
            }
        }
        self.encoding.warn_if_undecodable(&path, self.warnings);
        let texture = Texture {
            image: self.files.read_image(&reference, self.warnings)?,
            sampler: Sampler { wrap: map.get_wrap(), ..definition.sampler },
            uv_set: 0,
            transform: map.to_uv_transform(),
        };
        Some(LoadedMap { texture, map, is_inverted: false })
    }

    /// `map_Pr`, or else `map_Ns`: roughness in Blender's convention, and glossiness in others.
    fn load_roughness_map<'d>(
        &mut self,
        definition: &'d MaterialDefinition,
    ) -> Option<LoadedMap<'d>> {
        if definition.maps.contains(MapRole::Roughness) {
            return self.load_map(definition, MapRole::Roughness);
        }
        let loaded_map = self.load_map(definition, MapRole::Exponent)?;
        let message = match definition.exporter {
            Exporter::Blender => return Some(loaded_map),
            Exporter::Unstated => "the library names no exporter; `map_Ns` is read as roughness",
            Exporter::Other => "`map_Ns` is read as glossiness, and inverted to give roughness",
        };
        self.warnings.add(WarningKind::Approximated, message);
        Some(LoadedMap { is_inverted: definition.exporter == Exporter::Other, ..loaded_map })
    }

    fn load_texture(&mut self, definition: &MaterialDefinition, role: MapRole) -> Option<Texture> {
        self.load_map(definition, role).map(|loaded_map| loaded_map.texture)
    }

    fn convert_base_color(&mut self, definition: &MaterialDefinition, material: &mut Material) {
        let has_color_map = definition.maps.contains(MapRole::Color);
        let tint = definition.get_color("kd").filter(|&color| !has_color_map || color != [0.0; 3]);
        // Some exporters write colours from 0 to 255.
        let tint = tint.map(|color| match color.iter().any(|&channel| channel >= 2.0) {
            true => color.map(|channel| channel / 255.0),
            false => color,
        });
        let [red, green, blue] = tint.map_or([1.0; 3], to_linear_color);
        let opacity = match (definition.get_scalar("d"), definition.get_scalar("tr")) {
            (Some(opacity), _) => opacity,
            (None, Some(1.0)) => {
                let message = "`Tr 1` would make a material invisible, \
                               so it is read as opaque; `d 0` hides one";
                self.warnings.add(WarningKind::BadMaterial, message);
                1.0
            }
            (None, transparency) => 1.0 - transparency.unwrap_or(0.0),
        };
        material.base_color = [red, green, blue, opacity.clamp(0.0, 1.0)];
        let (color_texture, opacity_map) = (
            self.load_texture(definition, MapRole::Color),
            self.load_map(definition, MapRole::Opacity),
        );
        if opacity < 1.0 || opacity_map.is_some() {
            material.alpha_mode = AlphaMode::Blend;
        }
        material.base_color_texture = match opacity_map {
            // Blender repeats the colour map as `map_d` to select its alpha channel.
            Some(opacity_map)
                if color_texture
                    .as_ref()
                    .is_none_or(|texture| texture.image != opacity_map.texture.image) =>
            {
                self.repacker
                    .pack_opacity(
                        color_texture.as_ref(),
                        &opacity_map.to_channel_map(),
                        self.warnings,
                    )
                    .or(color_texture)
            }
            _ => color_texture,
        };
    }

    fn convert_surface(&mut self, definition: &MaterialDefinition, material: &mut Material) {
        let roughness_map = self.load_roughness_map(definition);
        let metallic_map = self.load_map(definition, definition.get_metalness_role());
        let metalness = definition.get_metalness();
        let is_metal = metallic_map.is_some() || metalness.is_some_and(|metalness| metalness > 0.0);
        let is_already_packed = |roughness_map: &&LoadedMap| {
            let is_in_blue_channel = |metallic_map: &LoadedMap| {
                metallic_map.texture.image == roughness_map.texture.image
                    && matches!(metallic_map.map.channel, None | Some(2))
            };
            !roughness_map.is_inverted
                && matches!(roughness_map.map.channel, None | Some(1))
                && (!is_metal || metallic_map.as_ref().is_some_and(is_in_blue_channel))
        };
        let packed_texture = match roughness_map.as_ref().filter(is_already_packed) {
            Some(roughness_map) => Some(roughness_map.texture.clone()),
            None => self.repacker.pack_metallic_roughness(
                roughness_map.as_ref().map(LoadedMap::to_channel_map).as_ref(),
                metallic_map.as_ref().map(LoadedMap::to_channel_map).as_ref(),
                self.warnings,
            ),
        };
        // The inverse of how Blender writes `Ns`.
        let exponent_roughness = definition
            .get_scalar("ns")
            .map(|exponent| 1.0 - (exponent.clamp(0.0, 1000.0) / 1000.0).sqrt());
        // A map replaces its scalar, which exporters leave at a default value.
        let select_factor = |loaded_map: Option<LoadedMap>, scalar: Option<f32>| {
            loaded_map.and(packed_texture.as_ref()).map(|_| 1.0).or(scalar)
        };
        material.roughness =
            select_factor(roughness_map, definition.get_scalar("pr").or(exponent_roughness))
                .map_or(1.0, saturate);
        material.metallic = select_factor(metallic_map, metalness).map_or(0.0, saturate);
        material.metallic_roughness_texture = packed_texture;
        material.occlusion_texture = self.load_texture(definition, MapRole::Occlusion);

        let normal_map = self.load_map(definition, MapRole::Normal).or_else(|| {
            let bump_map = self.load_map(definition, MapRole::Bump)?;
            Some(LoadedMap {
                texture: self
                    .repacker
                    .convert_bump_map(&bump_map.to_channel_map(), self.warnings)?,
                ..bump_map
            })
        });
        if let Some(LoadedMap { texture, map, .. }) = normal_map {
            (material.normal_texture, material.normal_scale) = (Some(texture), map.strength);
        }
    }

    fn convert_emission(&mut self, definition: &MaterialDefinition, material: &mut Material) {
        material.emissive_texture = self.load_texture(definition, MapRole::Emissive);
        let default_color = [if material.emissive_texture.is_some() { 1.0 } else { 0.0 }; 3];
        let color =
            definition.get_color("ke").filter(|&color| color != [0.0; 3]).unwrap_or(default_color);
        let strength = color.into_iter().fold(1.0, f32::max);
        material.emissive = to_linear_color(color.map(|channel| channel / strength));
        if strength > 1.0 {
            material.set_factor(ExtensionFactor::EMISSIVE_STRENGTH, strength);
        }
    }

    /// Converts the properties that a material stores as extensions.
    fn convert_extensions(&mut self, definition: &MaterialDefinition, material: &mut Material) {
        let get_positive_factor = |keyword: &str| {
            definition.get_scalar(keyword).filter(|&value| value > 0.0).map(saturate)
        };
        // `Ni 1` is an exporter default, which would remove all specular reflection.
        if let Some(ior) = definition.get_scalar("ni").filter(|&ior| ior > 1.0 && ior != 1.5) {
            material.set_factor(ExtensionFactor::IOR, ior);
        }
        if let Some(clearcoat) = get_positive_factor("pc") {
            material.set_factor(ExtensionFactor::CLEARCOAT, clearcoat);
            material.set_factor(
                ExtensionFactor::CLEARCOAT_ROUGHNESS,
                get_positive_factor("pcr").unwrap_or(0.0),
            );
        }
        if let Some(anisotropy) = get_positive_factor("aniso") {
            let revolutions = definition.get_scalar("anisor").unwrap_or(0.0).fract();
            material.set_factor(ExtensionFactor::ANISOTROPY_STRENGTH, anisotropy);
            material.set_factor(
                ExtensionFactor::ANISOTROPY_ROTATION,
                revolutions * std::f32::consts::TAU,
            );
        }
        let sheen_map = self.load_texture(definition, MapRole::Sheen);
        if let Some(sheen) = sheen_map.as_ref().map(|_| 1.0).or(get_positive_factor("ps")) {
            material.set_extension_color(ExtensionColor::SHEEN, [sheen.into(); 3]);
        }
        if let Some(texture) = sheen_map {
            material.set_extension_texture(ExtensionTexture::SHEEN_COLOR, texture);
        }
        if let Some(texture) = self.load_texture(definition, MapRole::Specular) {
            material.set_extension_texture(ExtensionTexture::SPECULAR_COLOR, texture);
        }
    }
}

fn saturate(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

fn to_linear_color(srgb: [f32; 3]) -> [f32; 3] {
    srgb.map(|channel| srgb_to_linear(saturate(channel)))
}
