//! The JSON of textures, images and material extensions.

use meshwright::host::download::redact_urls_in_text;
use meshwright::host::view::ImageTable;
use meshwright::model::{self, Image, ImageFormat, Material, Texture};
use meshwright::{Model, WarningKind};
use serde::Serialize;
use serde_json::{Map, Value};
use tsify::Tsify;

use super::ModelWriter;

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct TextureDescription {
    image: usize,
    uv_set: usize,
    #[serde(with = "Wrap")]
    wrap_u: model::Wrap,
    #[serde(with = "Wrap")]
    wrap_v: model::Wrap,
    nearest: bool,
    #[serde(with = "MinFilter")]
    min_filter: model::MinFilter,
    offset: [f64; 2],
    rotation: f64,
    scale: [f64; 2],
}

#[derive(Serialize, Tsify)]
#[serde(remote = "model::Wrap", rename_all = "kebab-case")]
enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}

#[derive(Serialize, Tsify)]
#[serde(remote = "model::MinFilter", rename_all = "kebab-case")]
enum MinFilter {
    Nearest,
    Linear,
    NearestMipmapNearest,
    LinearMipmapNearest,
    NearestMipmapLinear,
    LinearMipmapLinear,
}

#[derive(Serialize, Tsify)]
#[serde(remote = "model::TextureSlot", rename_all = "camelCase")]
enum TextureSlot {
    BaseColor,
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
}

#[derive(Serialize, Tsify)]
pub struct SlotTexture(#[serde(with = "TextureSlot")] model::TextureSlot, TextureDescription);

#[derive(Serialize, Tsify)]
pub struct ExtensionDescription<'a> {
    name: &'a str,
    #[tsify(type = "Record<string, unknown>")]
    values: &'a Map<String, Value>,
    /// Each texture with its property name.
    textures: Vec<(&'a str, TextureDescription)>,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(missing_as_null)]
pub struct ImageDescription {
    name: String,
    media_type: &'static str,
    /// The index from `ModelWriter::add_array`.
    bytes: Option<usize>,
}

pub fn describe_slots(image_table: &mut ImageTable, material: &Material) -> Vec<SlotTexture> {
    let describe_slot =
        |slot| Some(SlotTexture(slot, describe_texture(image_table, material.get_texture(slot)?)));
    model::TextureSlot::ALL.into_iter().filter_map(describe_slot).collect()
}

pub fn describe_extensions<'a>(
    image_table: &mut ImageTable,
    material: &'a Material,
) -> Vec<ExtensionDescription<'a>> {
    let extensions = material.extensions.iter().map(|(name, extension)| {
        let textures = extension.textures.iter();
        let textures = textures.map(|(property_name, texture)| {
            (&**property_name, describe_texture(image_table, texture))
        });
        ExtensionDescription { name, values: &extension.values, textures: textures.collect() }
    });
    extensions.collect()
}

fn describe_texture(image_table: &mut ImageTable, texture: &Texture) -> TextureDescription {
    let Texture { image, sampler, uv_set, transform } = texture;
    TextureDescription {
        image: image_table.insert(image),
        uv_set: *uv_set,
        wrap_u: sampler.wrap[0],
        wrap_v: sampler.wrap[1],
        nearest: sampler.nearest,
        min_filter: sampler.get_min_filter(),
        offset: transform.offset.map(f64::from),
        rotation: transform.rotation.into(),
        scale: transform.scale.map(f64::from),
    }
}

pub fn describe_image(writer: &mut ModelWriter, image: &Image) -> ImageDescription {
    // If the conversion fails, the browser receives the original, and reports a decoding warning.
    let png_image = get_media_type(image.format).is_none().then(|| convert_to_png(image)).flatten();
    let image = png_image.as_ref().unwrap_or(image);
    ImageDescription {
        name: redact_urls_in_text(&image.name),
        media_type: get_media_type(image.format).unwrap_or("application/octet-stream"),
        bytes: writer.add_array(&image.bytes),
    }
}

/// Whether a browser can display the materials of `model` only after an image decoder has run.
pub fn needs_image_decoder(model: &Model) -> bool {
    let mut textures = model.materials.iter().flat_map(Material::textures);
    model.warnings.count(WarningKind::MissingFeature) > 0
        || textures.any(|texture| get_media_type(texture.image.format).is_none())
}

/// The media type of `format`, if every browser decodes it.
fn get_media_type(format: ImageFormat) -> Option<&'static str> {
    match format {
        ImageFormat::Png => Some("image/png"),
        ImageFormat::Jpeg => Some("image/jpeg"),
        ImageFormat::WebP => Some("image/webp"),
        ImageFormat::Bmp => Some("image/bmp"),
        _ => None,
    }
}

#[cfg(feature = "extended")]
fn convert_to_png(image: &Image) -> Option<Image> {
    image.decode().and_then(|pixels| pixels.to_image(&image.name)).ok()
}

#[cfg(not(feature = "extended"))]
fn convert_to_png(_: &Image) -> Option<Image> {
    None
}
