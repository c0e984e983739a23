//! Material extensions: JSON storage that preserves any extension, and typed access to Khronos's.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use self::MaterialExtension as Khr;
use super::{Material, Texture};

/// The properties of one material extension, as glTF stores them.
///
/// [`Material::get_factor`] and the related methods give typed access to those of a
/// [`MaterialExtension`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extension {
    /// The JSON properties, by name.
    pub values: serde_json::Map<String, Value>,
    /// The textures, by property name. The name is empty if the extension object is itself a
    /// texture reference.
    pub textures: BTreeMap<String, Texture>,
}

/// A Khronos material extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MaterialExtension {
    /// `KHR_materials_anisotropy`.
    Anisotropy,
    /// `KHR_materials_clearcoat`.
    Clearcoat,
    /// `KHR_materials_diffuse_transmission`.
    DiffuseTransmission,
    /// `KHR_materials_dispersion`.
    Dispersion,
    /// `KHR_materials_emissive_strength`.
    EmissiveStrength,
    /// `KHR_materials_ior`.
    Ior,
    /// `KHR_materials_iridescence`.
    Iridescence,
    /// `KHR_materials_sheen`.
    Sheen,
    /// `KHR_materials_specular`.
    Specular,
    /// `KHR_materials_pbrSpecularGlossiness`.
    SpecularGlossiness,
    /// `KHR_materials_transmission`.
    Transmission,
    /// `KHR_materials_unlit`.
    Unlit,
    /// `KHR_materials_volume`.
    Volume,
}

impl MaterialExtension {
    /// Every variant.
    pub const ALL: &[Self] = &[
        Self::Anisotropy,
        Self::Clearcoat,
        Self::DiffuseTransmission,
        Self::Dispersion,
        Self::EmissiveStrength,
        Self::Ior,
        Self::Iridescence,
        Self::Sheen,
        Self::Specular,
        Self::SpecularGlossiness,
        Self::Transmission,
        Self::Unlit,
        Self::Volume,
    ];

    /// The key in [`Material::extensions`].
    pub const fn name(self) -> &'static str {
        match self {
            Self::Anisotropy => "KHR_materials_anisotropy",
            Self::Clearcoat => "KHR_materials_clearcoat",
            Self::DiffuseTransmission => "KHR_materials_diffuse_transmission",
            Self::Dispersion => "KHR_materials_dispersion",
            Self::EmissiveStrength => "KHR_materials_emissive_strength",
            Self::Ior => "KHR_materials_ior",
            Self::Iridescence => "KHR_materials_iridescence",
            Self::Sheen => "KHR_materials_sheen",
            Self::Specular => "KHR_materials_specular",
            Self::SpecularGlossiness => "KHR_materials_pbrSpecularGlossiness",
            Self::Transmission => "KHR_materials_transmission",
            Self::Unlit => "KHR_materials_unlit",
            Self::Volume => "KHR_materials_volume",
        }
    }

    /// The extension whose [`name`](Self::name) is `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|extension| extension.name() == name)
    }
}

/// A scalar property of a [`MaterialExtension`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExtensionFactor {
    /// The extension that defines the property.
    pub extension: MaterialExtension,
    /// The key in [`Extension::values`].
    pub key: &'static str,
    /// The value if the property is absent.
    pub default: f64,
    /// The minimum and maximum that the specification allows.
    pub range: [f64; 2],
}

impl ExtensionFactor {
    /// The strength of anisotropic reflection.
    pub const ANISOTROPY_STRENGTH: Self =
        Self::new(Khr::Anisotropy, "anisotropyStrength", 0.0, Self::UNIT_RANGE);
    /// The direction of anisotropy in tangent space, in radians.
    pub const ANISOTROPY_ROTATION: Self =
        Self::new(Khr::Anisotropy, "anisotropyRotation", 0.0, Self::UNBOUNDED_RANGE);
    /// The intensity of the clear coat.
    pub const CLEARCOAT: Self = Self::new(Khr::Clearcoat, "clearcoatFactor", 0.0, Self::UNIT_RANGE);
    /// The roughness of the clear coat.
    pub const CLEARCOAT_ROUGHNESS: Self =
        Self::new(Khr::Clearcoat, "clearcoatRoughnessFactor", 0.0, Self::UNIT_RANGE);
    /// The fraction of diffuse light that is transmitted.
    pub const DIFFUSE_TRANSMISSION: Self =
        Self::new(Khr::DiffuseTransmission, "diffuseTransmissionFactor", 0.0, Self::UNIT_RANGE);
    /// 20 divided by the Abbe number.
    pub const DISPERSION: Self = Self::new(Khr::Dispersion, "dispersion", 0.0, [0.0, f64::MAX]);
    /// The multiplier of [`Material::emissive`].
    pub const EMISSIVE_STRENGTH: Self =
        Self::new(Khr::EmissiveStrength, "emissiveStrength", 1.0, [0.0, f64::MAX]);
    /// The index of refraction.
    pub const IOR: Self = Self::new(Khr::Ior, "ior", 1.5, [1.0, f64::MAX]);
    /// The intensity of thin-film iridescence.
    pub const IRIDESCENCE: Self =
        Self::new(Khr::Iridescence, "iridescenceFactor", 0.0, Self::UNIT_RANGE);
    /// The roughness of the sheen layer.
    pub const SHEEN_ROUGHNESS: Self =
        Self::new(Khr::Sheen, "sheenRoughnessFactor", 0.0, Self::UNIT_RANGE);
    /// The strength of specular reflection.
    pub const SPECULAR: Self = Self::new(Khr::Specular, "specularFactor", 1.0, Self::UNIT_RANGE);
    /// The thickness of the volume, in mesh space.
    pub const THICKNESS: Self = Self::new(Khr::Volume, "thicknessFactor", 0.0, [0.0, f64::MAX]);
    /// The fraction of light that is transmitted.
    pub const TRANSMISSION: Self =
        Self::new(Khr::Transmission, "transmissionFactor", 0.0, Self::UNIT_RANGE);

    pub(crate) const ALL: &[Self] = &[
        Self::ANISOTROPY_STRENGTH,
        Self::ANISOTROPY_ROTATION,
        Self::CLEARCOAT,
        Self::CLEARCOAT_ROUGHNESS,
        Self::DIFFUSE_TRANSMISSION,
        Self::DISPERSION,
        Self::EMISSIVE_STRENGTH,
        Self::IOR,
        Self::IRIDESCENCE,
        Self::SHEEN_ROUGHNESS,
        Self::SPECULAR,
        Self::THICKNESS,
        Self::TRANSMISSION,
    ];
    const UNIT_RANGE: [f64; 2] = [0.0, 1.0];
    const UNBOUNDED_RANGE: [f64; 2] = [f64::MIN, f64::MAX];

    const fn new(extension: Khr, key: &'static str, default: f64, range: [f64; 2]) -> Self {
        Self { extension, key, default, range }
    }
}

/// A linear RGB property of a [`MaterialExtension`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExtensionColor {
    /// The extension that defines the property.
    pub extension: MaterialExtension,
    /// The key in [`Extension::values`].
    pub key: &'static str,
    /// The value if the property is absent.
    pub default: [f64; 3],
}

impl ExtensionColor {
    /// The colour of the sheen layer.
    pub const SHEEN: Self =
        Self { extension: Khr::Sheen, key: "sheenColorFactor", default: [0.0; 3] };
    /// The tint of specular reflection at normal incidence.
    pub const SPECULAR: Self =
        Self { extension: Khr::Specular, key: "specularColorFactor", default: [1.0; 3] };
}

/// A texture property of a [`MaterialExtension`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExtensionTexture {
    /// The extension that defines the property.
    pub extension: MaterialExtension,
    /// The key in [`Extension::textures`].
    pub key: &'static str,
}

impl ExtensionTexture {
    /// Clear coat intensity, in red.
    pub const CLEARCOAT: Self = Self::new(Khr::Clearcoat, "clearcoatTexture");
    /// The tangent-space normals of the clear coat.
    pub const CLEARCOAT_NORMAL: Self = Self::new(Khr::Clearcoat, "clearcoatNormalTexture");
    /// Clear coat roughness, in green.
    pub const CLEARCOAT_ROUGHNESS: Self = Self::new(Khr::Clearcoat, "clearcoatRoughnessTexture");
    /// The sheen colour, in sRGB.
    pub const SHEEN_COLOR: Self = Self::new(Khr::Sheen, "sheenColorTexture");
    /// Specular strength, in alpha.
    pub const SPECULAR: Self = Self::new(Khr::Specular, "specularTexture");
    /// The specular colour, in sRGB.
    pub const SPECULAR_COLOR: Self = Self::new(Khr::Specular, "specularColorTexture");
    /// Transmission, in red.
    pub const TRANSMISSION: Self = Self::new(Khr::Transmission, "transmissionTexture");

    const fn new(extension: Khr, key: &'static str) -> Self {
        Self { extension, key }
    }
}

impl Material {
    /// The properties of `extension`, if the material uses it.
    pub fn get_extension(&self, extension: MaterialExtension) -> Option<&Extension> {
        self.extensions.get(extension.name())
    }

    /// Adds `extension` if the material lacks it, and returns its properties.
    pub fn enable_extension(&mut self, extension: MaterialExtension) -> &mut Extension {
        self.extensions.entry(extension.name().to_owned()).or_default()
    }

    /// The value of `factor`, if the material states it as a number.
    pub fn get_factor(&self, factor: ExtensionFactor) -> Option<f64> {
        self.get_extension(factor.extension)?.values.get(factor.key)?.as_f64()
    }

    /// Sets `factor`, and enables its extension.
    pub fn set_factor(&mut self, factor: ExtensionFactor, value: impl Into<f64>) {
        let value = Value::from(value.into());
        self.enable_extension(factor.extension).values.insert(factor.key.into(), value);
    }

    /// The value of `color`, if the material states it as three numbers.
    pub fn get_extension_color(&self, color: ExtensionColor) -> Option<[f64; 3]> {
        Deserialize::deserialize(self.get_extension(color.extension)?.values.get(color.key)?).ok()
    }

    /// Sets `color`, and enables its extension.
    pub fn set_extension_color(&mut self, color: ExtensionColor, value: [f64; 3]) {
        self.enable_extension(color.extension).values.insert(color.key.into(), value[..].into());
    }

    /// The texture in `slot`, if any.
    pub fn get_extension_texture(&self, slot: ExtensionTexture) -> Option<&Texture> {
        self.get_extension(slot.extension)?.textures.get(slot.key)
    }

    /// Sets the texture in `slot`, and enables its extension.
    pub fn set_extension_texture(&mut self, slot: ExtensionTexture, texture: Texture) {
        self.enable_extension(slot.extension).textures.insert(slot.key.into(), texture);
    }
}
