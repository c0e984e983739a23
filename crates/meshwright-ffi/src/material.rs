//! Materials, textures and pixels.

use meshwright::model::{self as core, AlphaMode};

use crate::handles::{Handle, HandleType};
use crate::model::{HostModel, to_signed_index};
use crate::platform::{self, DecodedImage};
use crate::pointer::{BorrowedString, Out};
use crate::status::{Status, check_index, get_element, guard_call, parse_enum};
use crate::vertices::{check_range, split_into_batches};

/// A linear colour with opacity.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Rgba {
    pub r: f32,
    pub g: f32,
    pub b: f32,
    pub a: f32,
}

impl From<[f32; 4]> for Rgba {
    fn from([r, g, b, a]: [f32; 4]) -> Self {
        Self { r, g, b, a }
    }
}

/// The alpha mode of a material.
#[repr(i32)]
pub enum Alpha {
    Opaque = 0,
    /// Fragments whose opacity is below the cutoff are discarded.
    Mask = 1,
    Blend = 2,
}

/// A metallic-roughness material, as in glTF. Factors multiply their textures.
#[repr(C)]
pub struct MaterialInfo {
    pub name: BorrowedString,
    pub base_color: Rgba,
    pub emissive: Rgba,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha: Alpha,
    pub alpha_cutoff: f32,
    pub is_double_sided: bool,
}

/// The texture slots of a material.
#[expect(dead_code, reason = "it only defines constants in the header")]
#[repr(u32)]
pub enum TextureRole {
    /// sRGB, with opacity.
    BaseColor = 0,
    /// Roughness in green, and metalness in blue.
    MetallicRoughness = 1,
    /// Green points to the top of the image.
    Normal = 2,
    /// In red.
    Occlusion = 3,
    /// sRGB.
    Emissive = 4,
}

/// The wrap mode for texture coordinates outside [0, 1].
#[repr(i32)]
pub enum Wrap {
    Repeat = 0,
    Mirror = 1,
    Clamp = 2,
}

/// An image with its sampler and its UV transform: coordinates are scaled, and then offset.
#[repr(C)]
pub struct TextureInfo {
    /// The index of the model's image, or -1 if the material has no such texture.
    pub image: i32,
    pub uv_set: u32,
    pub wrap_u: Wrap,
    pub wrap_v: Wrap,
    pub scale_u: f32,
    pub scale_v: f32,
    pub offset_u: f32,
    pub offset_v: f32,
    pub is_nearest: bool,
}

/// The size of a decoded image, in pixels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ImageInfo {
    pub width: u32,
    pub height: u32,
}

impl HandleType for DecodedImage {
    const TYPE_NAME: &str = "image";
}

/// Describes a material.
#[unsafe(no_mangle)]
pub extern "C" fn mw_model_material(
    model: Handle,
    material: u32,
    info: Out<MaterialInfo>,
) -> Status {
    guard_call(|| {
        let view = &model.get::<HostModel>()?.view;
        let material = get_element(&view.materials, material, "material")?;
        let (alpha, alpha_cutoff) = match material.alpha_mode {
            AlphaMode::Opaque => (Alpha::Opaque, 0.0),
            AlphaMode::Mask { cutoff } => (Alpha::Mask, cutoff),
            AlphaMode::Blend => (Alpha::Blend, 0.0),
        };
        let [r, g, b] = material.emissive;
        info.write_with(|| {
            Ok(MaterialInfo {
                name: BorrowedString::new(&material.name),
                base_color: material.base_color.into(),
                emissive: Rgba { r, g, b, a: 1.0 },
                metallic: material.metallic,
                roughness: material.roughness,
                normal_scale: material.normal_scale,
                occlusion_strength: material.occlusion_strength,
                alpha,
                alpha_cutoff,
                is_double_sided: material.double_sided,
            })
        })
    })
}

/// Describes the texture that a material has for an `MwTextureRole`.
#[unsafe(no_mangle)]
pub extern "C" fn mw_model_texture(
    model: Handle,
    material: u32,
    role: u32,
    info: Out<TextureInfo>,
) -> Status {
    guard_call(|| {
        let HostModel { view, convention, .. } = &*model.get()?;
        let material = get_element(&view.materials, material, "material")?;
        let texture = parse_enum(&material.textures, role, "role")?;
        let image_index = to_signed_index(texture.map(|texture| texture.image));
        let texture = texture.unwrap_or_default();
        let uv_transform = convention.convert_uv_transform(texture.transform);
        let [wrap_u, wrap_v] = texture.sampler.wrap.map(|wrap| match wrap {
            core::Wrap::Repeat => Wrap::Repeat,
            core::Wrap::Mirror => Wrap::Mirror,
            core::Wrap::Clamp => Wrap::Clamp,
        });
        info.write_with(|| {
            Ok(TextureInfo {
                image: image_index,
                uv_set: texture.uv_set as u32,
                wrap_u,
                wrap_v,
                scale_u: uv_transform.scale[0],
                scale_v: uv_transform.scale[1],
                offset_u: uv_transform.offset[0],
                offset_v: uv_transform.offset[1],
                is_nearest: texture.sampler.nearest,
            })
        })
    })
}

/// Starts a job that decodes one of the model's images, and whose result is the decoded image.
#[unsafe(no_mangle)]
pub extern "C" fn mw_model_decode(model: Handle, image: u32, job: Out<Handle>) -> Status {
    guard_call(|| {
        let HostModel { view, buffers, convention } = &*model.get()?;
        let image_index = check_index(image, view.image_count, "image")?;
        job.write_with(|| {
            platform::start_decode(buffers, image_index, *convention).map(Handle::new)
        })
    })
}

/// Gets the size of a decoded image.
#[unsafe(no_mangle)]
pub extern "C" fn mw_image_info(image: Handle, info: Out<ImageInfo>) -> Status {
    guard_call(|| info.write_with(|| Ok(image.get::<DecodedImage>()?.dimensions)))
}

/// Writes `count` rows, starting at row `first`, as RGBA with 8 bits per channel.
#[unsafe(no_mangle)]
pub extern "C" fn mw_image_read(
    image: Handle,
    first: u32,
    count: u32,
    buffer: Out<u8>,
    size: usize,
) -> Status {
    guard_call(|| {
        let image = image.get::<DecodedImage>()?;
        let [width, height] =
            [image.dimensions.width, image.dimensions.height].map(|dimension| dimension as usize);
        let row_range = check_range(first, count, height, "rows")?;
        let pixel_range = row_range.start * width..row_range.end * width;
        let mut writer = buffer.into_writer(size, 0, pixel_range.len())?;
        for batch_range in split_into_batches(pixel_range) {
            writer.write(image.read_pixels(batch_range).iter().copied());
        }
        Ok(())
    })
}
