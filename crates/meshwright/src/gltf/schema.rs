//! The JSON schema of glTF 2.0, for reading and writing. Node transforms are `f64`, since `f32` has
//! an error of metres at survey coordinates.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Declares JSON objects in which an absent property means its type's default, and a default value
/// is omitted. A property marked `required` is always read and written.
macro_rules! declare_objects {
    ($(
        $(#[$struct_meta:meta])*
        struct $name:ident $(<$lifetime:lifetime>)? {
            $(required $(#[$required_meta:meta])* $required:ident: $required_type:ty;)*
            $(optional $(#[$optional_meta:meta])* $optional:ident: $optional_type:ty;)*
        }
    )*) => {$(
        $(#[$struct_meta])*
        #[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name $(<$lifetime>)? {
            $($(#[$required_meta])* pub $required: $required_type,)*
            $(
                #[serde(default, skip_serializing_if = "is_default")]
                $(#[$optional_meta])*
                pub $optional: $optional_type,
            )*
        }
    )*};
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Whether an element that has no counterpart in a model has non-empty `extras`.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub struct DroppedExtras(pub bool);

impl From<Value> for DroppedExtras {
    fn from(extras: Value) -> Self {
        Self(!crate::model::Metadata::from_extras(extras).is_empty())
    }
}

/// Accessors, by the name of the vertex attribute that each holds.
pub type Attributes = BTreeMap<Cow<'static, str>, usize>;

declare_objects! {
    struct Document<'a> {
        required asset: Asset;
        optional extensions_used: Vec<String>;
        optional extensions_required: Vec<String>;
        optional scene: Option<usize>;
        optional scenes: Vec<Scene>;
        optional #[serde(borrow)] nodes: Vec<Node<'a>>;
        optional #[serde(borrow)] meshes: Vec<Mesh<'a>>;
        optional skins: Vec<Skin>;
        optional animations: Vec<Animation>;
        optional materials: Vec<Material>;
        optional textures: Vec<Texture>;
        optional samplers: Vec<Sampler>;
        optional #[serde(borrow)] images: Vec<Image<'a>>;
        optional accessors: Vec<Accessor>;
        optional buffer_views: Vec<BufferView>;
        optional #[serde(borrow)] buffers: Vec<Buffer<'a>>;
        optional extensions: BTreeMap<String, Value>;
        optional extras: Value;
        // A 3D Tiles tileset also has an `asset`; this property identifies one.
        optional geometric_error: Option<f64>;
    }

    struct Asset {
        required version: String;
        optional generator: Option<String>;
        optional min_version: Option<String>;
        optional copyright: Value;
        optional extensions: XmpExtensions;
        optional extras: Value;
    }

    struct Scene {
        optional nodes: Vec<usize>;
        optional extensions: XmpExtensions;
        optional extras: Value;
    }

    struct Node<'a> {
        optional #[serde(borrow)] name: Cow<'a, str>;
        optional children: Vec<usize>;
        optional mesh: Option<usize>;
        optional skin: Option<usize>;
        optional camera: Option<usize>;
        optional translation: [f64; 3];
        optional rotation: Option<[f64; 4]>;
        optional scale: Option<[f64; 3]>;
        optional matrix: Option<Box<[f64; 16]>>;
        optional weights: Vec<f32>;
        optional extensions: Option<Box<NodeExtensions>>;
        optional extras: Value;
    }

    struct NodeExtensions {
        optional #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Option<Instancing>;
        optional #[serde(rename = "KHR_node_visibility")] visibility: Option<Visibility>;
        optional #[serde(rename = "KHR_xmp_json_ld")] xmp: Option<XmpReference>;
    }

    struct Visibility {
        optional visible: Option<bool>;
    }

    struct XmpExtensions {
        optional #[serde(rename = "KHR_xmp_json_ld")] xmp: Option<XmpReference>;
    }

    #[derive(Copy)]
    struct XmpReference {
        required packet: usize;
    }

    struct Instancing {
        required attributes: Attributes;
    }

    struct Mesh<'a> {
        optional #[serde(borrow)] name: Cow<'a, str>;
        optional primitives: Vec<Primitive>;
        optional weights: Vec<f32>;
        optional extras: Value;
        optional extensions: XmpExtensions;
    }

    struct Primitive {
        required attributes: Attributes;
        optional indices: Option<usize>;
        optional material: Option<usize>;
        optional mode: Option<u32>;
        optional targets: Vec<Attributes>;
        optional extensions: PrimitiveExtensions;
        optional extras: Value;
    }

    struct PrimitiveExtensions {
        optional #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco>;
    }

    struct Draco {
        required buffer_view: usize;
        required attributes: Attributes;
    }

    struct Skin {
        required joints: Vec<usize>;
        optional name: String;
        optional inverse_bind_matrices: Option<usize>;
        optional extras: Value;
    }

    struct Animation {
        optional name: String;
        optional channels: Vec<Channel>;
        optional samplers: Vec<AnimationSampler>;
        optional extensions: XmpExtensions;
        optional extras: Value;
    }

    struct Channel {
        required sampler: usize;
        required target: Target;
        optional #[serde(skip_serializing)] extras: DroppedExtras;
    }

    struct Target {
        required path: TargetPath;
        optional node: Option<usize>;
    }

    struct AnimationSampler {
        required input: usize;
        required output: usize;
        optional interpolation: Interpolation;
        optional #[serde(skip_serializing)] extras: DroppedExtras;
    }

    struct Material {
        optional name: String;
        optional pbr_metallic_roughness: PbrMetallicRoughness;
        optional normal_texture: Option<TextureInfo>;
        optional occlusion_texture: Option<TextureInfo>;
        optional emissive_texture: Option<TextureInfo>;
        optional emissive_factor: [f32; 3];
        optional alpha_mode: AlphaMode;
        optional alpha_cutoff: Option<f32>;
        optional double_sided: bool;
        optional extensions: BTreeMap<String, Value>;
        optional extras: Value;
    }

    struct PbrMetallicRoughness {
        optional base_color_factor: Option<[f32; 4]>;
        optional base_color_texture: Option<TextureInfo>;
        optional metallic_factor: Option<f32>;
        optional roughness_factor: Option<f32>;
        optional metallic_roughness_texture: Option<TextureInfo>;
        optional #[serde(skip_serializing)] extras: DroppedExtras;
    }

    struct TextureInfo {
        required index: usize;
        optional tex_coord: usize;
        optional scale: Option<f32>;
        optional strength: Option<f32>;
        optional extensions: TextureInfoExtensions;
        optional #[serde(skip_serializing)] extras: DroppedExtras;
    }

    struct TextureInfoExtensions {
        optional #[serde(rename = "KHR_texture_transform")] transform: Option<UvTransform>;
    }

    struct UvTransform {
        optional offset: [f32; 2];
        optional rotation: f32;
        optional scale: Option<[f32; 2]>;
        optional tex_coord: Option<usize>;
    }

    struct Texture {
        optional source: Option<usize>;
        optional sampler: Option<usize>;
        optional extensions: TextureExtensions;
        optional #[serde(skip_serializing)] extras: DroppedExtras;
    }

    struct TextureExtensions {
        optional #[serde(rename = "EXT_texture_webp")] webp: Option<ImageSource>;
    }

    struct ImageSource {
        required source: usize;
    }

    struct Sampler {
        optional mag_filter: Option<u32>;
        optional min_filter: Option<u32>;
        optional wrap_s: Option<u32>;
        optional wrap_t: Option<u32>;
        optional #[serde(skip_serializing)] extras: DroppedExtras;
    }

    struct Image<'a> {
        optional #[serde(borrow)] name: Cow<'a, str>;
        optional #[serde(borrow)] uri: Cow<'a, str>;
        optional buffer_view: Option<usize>;
        optional mime_type: Option<String>;
        optional #[serde(skip_serializing)] extras: DroppedExtras;
    }

    struct Accessor {
        required component_type: u32;
        required count: usize;
        required #[serde(rename = "type")] accessor_type: AccessorType;
        optional buffer_view: Option<usize>;
        optional byte_offset: usize;
        optional normalized: bool;
        optional #[serde(skip_deserializing)] min: Option<AccessorBound>;
        optional #[serde(skip_deserializing)] max: Option<AccessorBound>;
        optional sparse: Option<Box<Sparse>>;
        optional #[serde(skip_serializing)] extras: DroppedExtras;
    }

    struct Sparse {
        required count: usize;
        required indices: SparseArray;
        required values: SparseArray;
    }

    struct SparseArray {
        required buffer_view: usize;
        optional byte_offset: usize;
        optional component_type: u32;
    }

    struct BufferView {
        required buffer: usize;
        required byte_length: usize;
        optional byte_offset: usize;
        optional byte_stride: usize;
        optional target: Option<u32>;
        optional extensions: BufferViewExtensions;
        optional #[serde(skip_serializing)] extras: DroppedExtras;
    }

    struct BufferViewExtensions {
        optional #[serde(rename = "EXT_meshopt_compression")] ext_meshopt: Option<Box<Meshopt>>;
        optional #[serde(rename = "KHR_meshopt_compression")] khr_meshopt: Option<Box<Meshopt>>;
    }

    struct Meshopt {
        required buffer: usize;
        required byte_length: usize;
        required byte_stride: usize;
        required count: usize;
        required mode: String;
        optional byte_offset: usize;
        optional filter: String;
    }

    struct Buffer<'a> {
        required byte_length: usize;
        optional #[serde(borrow)] uri: Cow<'a, str>;
        optional #[serde(skip_deserializing)] extensions: Value;
        optional #[serde(skip_serializing)] extras: DroppedExtras;
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TargetPath {
    Translation,
    Rotation,
    Scale,
    Weights,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    Step,
    #[default]
    Linear,
    CubicSpline,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

/// The type of an accessor's elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum AccessorType {
    #[default]
    Scalar,
    Vec2,
    Vec3,
    Vec4,
    Mat2,
    Mat3,
    Mat4,
}

impl AccessorType {
    pub fn component_count(self) -> usize {
        match self {
            Self::Scalar => 1,
            Self::Vec2 => 2,
            Self::Vec3 => 3,
            Self::Vec4 | Self::Mat2 => 4,
            Self::Mat3 => 9,
            Self::Mat4 => 16,
        }
    }
}

/// The `min` or `max` of an accessor.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(untagged)]
pub enum AccessorBound {
    Time([f32; 1]),
    Position([f32; 3]),
}

/// The OpenGL constants that glTF uses.
pub mod gl {
    pub const POINTS: u32 = 0;
    pub const LINES: u32 = 1;
    pub const LINE_LOOP: u32 = 2;
    pub const LINE_STRIP: u32 = 3;
    pub const TRIANGLES: u32 = 4;
    pub const TRIANGLE_STRIP: u32 = 5;
    pub const TRIANGLE_FAN: u32 = 6;
    pub const BYTE: u32 = 5120;
    pub const UNSIGNED_BYTE: u32 = 5121;
    pub const SHORT: u32 = 5122;
    pub const UNSIGNED_SHORT: u32 = 5123;
    pub const UNSIGNED_INT: u32 = 5125;
    pub const FLOAT: u32 = 5126;
    pub const INDEX_TYPES: [u32; 3] = [UNSIGNED_BYTE, UNSIGNED_SHORT, UNSIGNED_INT];
    pub const NEAREST: u32 = 9728;
    pub const LINEAR: u32 = 9729;
    pub const NEAREST_MIPMAP_NEAREST: u32 = 9984;
    pub const LINEAR_MIPMAP_NEAREST: u32 = 9985;
    pub const NEAREST_MIPMAP_LINEAR: u32 = 9986;
    pub const LINEAR_MIPMAP_LINEAR: u32 = 9987;
    pub const CLAMP_TO_EDGE: u32 = 33071;
    pub const MIRRORED_REPEAT: u32 = 33648;
    pub const ARRAY_BUFFER: u32 = 34962;
    pub const ELEMENT_ARRAY_BUFFER: u32 = 34963;
}
