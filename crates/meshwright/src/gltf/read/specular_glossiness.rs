//! Conversion of `KHR_materials_pbrSpecularGlossiness` to metallic-roughness.
//!
//! Most programs have dropped the extension, and would draw such a material as white metal.

use glam::Vec3;
use serde::Deserialize;

use crate::model::{Extension, Material, MaterialExtension};
use crate::{WarningKind, Warnings};

/// The reflectance of a dielectric at normal incidence, as glTF defines it.
const DIELECTRIC_SPECULAR: f32 = 0.04;

#[derive(Clone, Copy)]
struct SpecularGlossinessFactors {
    diffuse: [f32; 4],
    specular: [f32; 3],
    glossiness: f32,
}

impl SpecularGlossinessFactors {
    fn from_extension(Extension { values, .. }: &Extension) -> Self {
        fn parse_property<T: for<'a> Deserialize<'a>>(
            value: Option<&serde_json::Value>,
        ) -> Option<T> {
            T::deserialize(value?).ok()
        }
        Self {
            diffuse: parse_property(values.get("diffuseFactor")).unwrap_or([1.0; 4]),
            specular: parse_property(values.get("specularFactor")).unwrap_or([1.0; 3]),
            glossiness: parse_property(values.get("glossinessFactor")).unwrap_or(1.0),
        }
    }

    fn get_diffuse_color(&self) -> Vec3 {
        Vec3::from_slice(&self.diffuse)
    }
}

/// The base colour and metalness that match the brightness of `diffuse` and `specular`. All colours
/// are linear.
fn solve_metalness(diffuse: Vec3, specular: Vec3) -> (Vec3, f32) {
    let get_brightness = |color: Vec3| (color * color).dot(Vec3::new(0.299, 0.587, 0.114)).sqrt();
    let diffuse = diffuse * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC_SPECULAR);
    let specular_brightness = get_brightness(specular);
    // Eliminating the base colour from the two equations leaves a quadratic in metalness.
    let b = get_brightness(diffuse) + specular_brightness - 2.0 * DIELECTRIC_SPECULAR;
    let c = DIELECTRIC_SPECULAR - specular_brightness;
    let root = (b * b - 4.0 * DIELECTRIC_SPECULAR * c).max(0.0).sqrt() - b;
    let metalness =
        if c >= 0.0 { 0.0 } else { (root / (2.0 * DIELECTRIC_SPECULAR)).clamp(0.0, 1.0) };
    let color_from_diffuse = diffuse / (1.0 - metalness).max(1e-6);
    let color_from_specular =
        (specular - DIELECTRIC_SPECULAR * (1.0 - metalness)) / metalness.max(1e-6);
    (
        color_from_diffuse.saturate().lerp(color_from_specular.saturate(), metalness * metalness),
        metalness,
    )
}

/// Converts materials, and shares the images that it creates between them.
#[derive(Default)]
pub struct SpecularGlossinessConverter {
    #[cfg(feature = "images")]
    texture_converter: textures::TextureConverter,
}

impl SpecularGlossinessConverter {
    /// Sets the metallic-roughness properties of `material` if it has the extension, which is
    /// retained.
    pub fn convert_material(&mut self, material: &mut Material, warnings: &mut Warnings) {
        let Some(extension) = material.get_extension(MaterialExtension::SpecularGlossiness) else {
            return;
        };
        let message = "a specular-glossiness material was converted to metallic-roughness";
        warnings.add(WarningKind::Approximated, message);
        let factors = SpecularGlossinessFactors::from_extension(extension);
        let [diffuse_texture, specular_texture] = ["diffuseTexture", "specularGlossinessTexture"]
            .map(|name| extension.textures.get(name).cloned());
        let (base_color, metalness) =
            solve_metalness(factors.get_diffuse_color(), factors.specular.into());
        let is_textured = diffuse_texture.is_some() || specular_texture.is_some();
        (material.base_color, material.metallic) = match is_textured || metalness == 0.0 {
            true => (factors.diffuse, 0.0),
            false => (base_color.extend(factors.diffuse[3]).into(), metalness),
        };
        material.roughness = 1.0 - factors.glossiness;
        material.base_color_texture = diffuse_texture;
        let is_dielectric = Vec3::from(factors.specular).max_element() <= DIELECTRIC_SPECULAR;
        if is_textured && (specular_texture.is_some() || !is_dielectric) {
            #[cfg(feature = "images")]
            self.texture_converter.convert_textures(material, specular_texture, factors, warnings);
            #[cfg(not(feature = "images"))]
            warnings.add(
                WarningKind::MissingFeature,
                "specular-glossiness textures are not converted; this build decodes no images",
            );
        }
    }
}

#[cfg(feature = "images")]
mod textures {
    use std::sync::Arc;

    use foldhash::HashMap;
    use glam::Vec3;

    use super::{SpecularGlossinessFactors, solve_metalness};
    use crate::model::{
        Image, Material, PixelBudget, Pixels, Texture, linear_to_srgb, srgb_to_linear,
    };
    use crate::task::parallel;
    use crate::{Result, WarningKind, Warnings};

    /// The base colour image, unless the diffuse image can be reused, and the metallic-roughness
    /// image.
    type ConvertedImages = (Option<Arc<Image>>, Arc<Image>);
    type CacheKey = ([Option<*const Image>; 2], [u32; 7]);

    #[derive(Default)]
    pub struct TextureConverter {
        cache: HashMap<CacheKey, Result<ConvertedImages>>,
        budget: PixelBudget,
    }

    impl TextureConverter {
        /// The base colour texture of `material` is the diffuse texture.
        pub fn convert_textures(
            &mut self,
            material: &mut Material,
            specular_texture: Option<Texture>,
            factors: SpecularGlossinessFactors,
            warnings: &mut Warnings,
        ) {
            let textures = [material.base_color_texture.clone(), specular_texture];
            let Some(template_texture) = textures.iter().flatten().next() else { return };
            let images =
                textures.each_ref().map(|texture| texture.as_ref().map(|texture| &*texture.image));
            let SpecularGlossinessFactors {
                diffuse: [red, green, blue, alpha],
                specular,
                glossiness,
            } = factors;
            let factor_bits = [red, green, blue, specular[0], specular[1], specular[2], glossiness]
                .map(f32::to_bits);
            let cache_key = (images.map(|image| image.map(std::ptr::from_ref)), factor_bits);
            let converted_images = self.cache.entry(cache_key).or_insert_with(|| {
                self.budget.consume(images.into_iter().flatten())?;
                convert_images(images, factors, &template_texture.image.name)
            });
            let (base_color, metallic_roughness) = match converted_images.clone() {
                Ok(images) => images,
                Err(error) => return warnings.add(WarningKind::BadTexture, error.message),
            };
            if let Some(image) = base_color {
                material.base_color = [1.0, 1.0, 1.0, alpha];
                material.base_color_texture = Some(Texture { image, ..*template_texture });
            }
            (material.metallic, material.roughness) = (1.0, 1.0);
            material.metallic_roughness_texture =
                Some(Texture { image: metallic_roughness, ..*template_texture });
        }
    }

    fn convert_images(
        images: [Option<&Image>; 2],
        factors: SpecularGlossinessFactors,
        name: &str,
    ) -> Result<ConvertedImages> {
        let linear_by_level: [f32; 256] =
            std::array::from_fn(|level| srgb_to_linear(level as f32 / 255.0));
        let to_linear = |texel: [u8; 4]| {
            Vec3::from_array(std::array::from_fn(|channel| {
                linear_by_level[usize::from(texel[channel])]
            }))
        };
        let to_level = |value: f32| (value * 255.0).round() as u8;
        let solve_texel = |[diffuse, specular]: [[u8; 4]; 2]| {
            let diffuse = to_linear(diffuse) * factors.get_diffuse_color();
            solve_metalness(diffuse, to_linear(specular) * Vec3::from(factors.specular))
        };
        let (diffuse, specular) = parallel::join(
            images.iter().all(Option::is_some),
            || Pixels::decode_or_white(images[0]),
            || Pixels::decode_or_white(images[1]),
        );
        let (diffuse, specular) = (diffuse?, specular?);
        let metallic_roughness = Pixels::combine_texels([&diffuse, &specular], |texels| {
            let roughness = 1.0 - f32::from(texels[1][3]) / 255.0 * factors.glossiness;
            [255, to_level(roughness), to_level(solve_texel(texels).1), 255]
        });
        let create_base_color = || {
            let pixels = Pixels::combine_texels([&diffuse, &specular], |texels| {
                let [red, green, blue] =
                    solve_texel(texels).0.to_array().map(linear_to_srgb).map(to_level);
                [red, green, blue, texels[0][3]]
            });
            pixels.to_image(&format!("{name}_base_color")).map(Arc::new)
        };
        let has_metal = metallic_roughness.rgba.iter().any(|texel| texel[2] > 0);
        let (base_color, metallic_roughness) = parallel::join(
            has_metal,
            || has_metal.then(create_base_color).transpose(),
            || metallic_roughness.to_image(&format!("{name}_metallic_roughness")),
        );
        Ok((base_color?, Arc::new(metallic_roughness?)))
    }
}
