//! The call to ufbx: its options and its errors.

use std::borrow::Cow;

use super::strings::allow_raw_strings;
use super::transforms::MIRROR_AXIS;
use crate::task::CancelToken;
use crate::task::budget::DecodeBudget;
use crate::text::format_excerpt;
use crate::{Error, ErrorKind, Result};

/// ufbx traverses the ancestors of each node.
const MAX_NODE_DEPTH: u32 = 1024;

const TRUNCATION_MESSAGE: &str = "the FBX file is truncated; fetch it again";

/// `file_bytes` as UTF-8 if it starts with a byte order mark, which is removed.
pub fn transcode_to_utf8(file_bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(file_bytes) {
        Some((encoding, bom_length)) if encoding == encoding_rs::UTF_8 => {
            file_bytes[bom_length..].into()
        }
        Some((encoding, _)) => encoding.decode(file_bytes).0.into_owned().into_bytes().into(),
        None => file_bytes.into(),
    }
}

pub fn parse_scene(
    file_bytes: &[u8],
    memory_limit: usize,
    cancel: &CancelToken,
) -> Result<ufbx::SceneRoot> {
    // Blender writes meshes in metres, and scales the root nodes to convert to centimetres.
    let is_from_blender =
        memchr::memmem::find(&file_bytes[..file_bytes.len().min(4096)], b"Blender (").is_some();
    let check_cancellation = |_: &ufbx::Progress| match cancel.is_cancelled() {
        true => ufbx::ProgressResult::Cancel,
        false => ufbx::ProgressResult::Continue,
    };
    let create_allocator_options = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    let mut options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        handedness_conversion_axis: MIRROR_AXIS,
        space_conversion: match is_from_blender {
            true => ufbx::SpaceConversion::AdjustTransforms,
            false => ufbx::SpaceConversion::ModifyGeometry,
        },
        // `ModifyGeometry` would transform neither blend shapes nor the winding of a mirrored mesh.
        geometry_transform_handling: ufbx::GeometryTransformHandling::Preserve,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        generate_missing_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        node_depth_limit: MAX_NODE_DEPTH,
        temp_allocator: create_allocator_options(),
        result_allocator: create_allocator_options(),
        progress_cb: ufbx::ProgressCb::Ref(&check_cancellation),
        ..ufbx::LoadOpts::default()
    };
    allow_raw_strings(&mut options);
    let scene = ufbx::load_memory(file_bytes, options).map_err(|error| convert_error(&error))?;
    if scene.metadata.ascii && !is_complete(file_bytes, scene.metadata.version) {
        return Err(Error::malformed(TRUNCATION_MESSAGE));
    }
    Ok(scene)
}

/// ufbx accepts text that ends anywhere, and would return a partial model. A complete file has a
/// `Connections` section, and closes its last section.
fn is_complete(text: &[u8], version: u32) -> bool {
    let mut lines = text.rsplit(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let last_line =
        lines.find(|line| !line.is_empty() && !line.starts_with(b";") && !line.starts_with(b"\0"));
    let has_connections = version < 6000 || memchr::memmem::rfind(text, b"Connections:").is_some();
    has_connections && last_line.is_some_and(|line| line.ends_with(b"}"))
}

pub fn convert_error(error: &ufbx::Error) -> Error {
    use ufbx::ErrorType;
    match error.type_ {
        ErrorType::Cancelled => Error::new(ErrorKind::Cancelled, "cancelled"),
        ErrorType::OutOfMemory | ErrorType::MemoryLimit | ErrorType::AllocationLimit => {
            DecodeBudget::create_limit_error()
        }
        ErrorType::NodeDepthLimit => Error::new(
            ErrorKind::TooLarge,
            format!("nodes nest deeper than the limit of {MAX_NODE_DEPTH}"),
        ),
        ErrorType::TruncatedFile => Error::malformed(TRUNCATION_MESSAGE),
        ErrorType::UnsupportedVersion => {
            let message = "this version of FBX cannot be read; export it as FBX 2020 or earlier";
            Error::new(ErrorKind::Unsupported, message)
        }
        _ => {
            let cause = format_excerpt(error.description.as_bytes());
            Error::malformed(format!(
                "the FBX file is damaged or truncated ({cause}); export it again"
            ))
        }
    }
}
