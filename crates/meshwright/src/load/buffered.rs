//! glTF and FBX, which are parsed from a complete file in memory.

use std::borrow::Cow;
use std::f64::consts::FRAC_1_SQRT_2;
use std::io::{self, Read};

use super::Loader;
use crate::files::{self, SideFiles};
use crate::model::{Buffer, Mesh, Node, Transform, validate_and_repair};
use crate::{Error, ErrorKind, Model, Placement, Result, UpAxis, text};

#[derive(Clone, Copy)]
enum BufferedFormat {
    Gltf,
    Fbx,
}

fn detect_format(head: &[u8]) -> Option<BufferedFormat> {
    let mut text = Vec::new();
    text::strip_bom(&head[..head.len().min(1024)], io::empty()).read_to_end(&mut text).ok()?;
    let text = String::from_utf8_lossy(&text);
    let text = text.trim_start();
    // An ASCII FBX file need not start with its usual comment.
    let first_statement =
        text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(';'));
    if text.starts_with("glTF") || text.starts_with('{') {
        Some(BufferedFormat::Gltf)
    } else if text.starts_with("Kaydara FBX Binary")
        || text.starts_with("; FBX")
        || first_statement.is_some_and(|line| line.starts_with("FBXHeaderExtension:"))
    {
        Some(BufferedFormat::Fbx)
    } else {
        None
    }
}

/// Whether a file that starts with `head` (at least 1 KiB, or all of it) is one of these formats.
pub(super) fn is_buffered_format(head: &[u8]) -> bool {
    detect_format(head).is_some()
}

/// Reads the file, and applies the loader's placement and choice of normals.
pub(super) fn read_model(
    loader: &Loader,
    file_name: &str,
    bytes: Buffer<u8>,
    files: &dyn SideFiles,
) -> Result<Model> {
    let mut model = parse_model(loader, &bytes, files)?;
    check_instancing(&model)?;
    rename_mixamo_clip(&mut model, file_name);
    let mut warnings = std::mem::take(&mut model.warnings);
    let mut model = Cow::Owned(model);
    validate_and_repair(&mut model, &mut warnings)?;
    loader.cancel.check()?;

    let mut model = Model { warnings, ..model.into_owned() };
    model.file_bounds = model.bounds();
    model.apply_normal_mode(loader.normals);
    let placement = match loader.recenter && !model.file_bounds.is_empty() {
        true => loader.placement.centered_on(model.file_bounds.center()),
        false => loader.placement,
    };
    // Bounds skip NaN, so they are empty if every transform overflows.
    if model.primitives().next().is_some() {
        placement.check_range(model.file_bounds)?;
    }
    if placement != Placement::default() {
        apply_placement(&mut model, placement);
    }
    Ok(model)
}

#[cfg_attr(not(feature = "gltf"), allow(unused_variables))]
fn parse_model(loader: &Loader, bytes: &Buffer<u8>, files: &dyn SideFiles) -> Result<Model> {
    match detect_format(bytes) {
        #[cfg(feature = "gltf")]
        Some(BufferedFormat::Gltf) => crate::gltf::read_model(bytes, files, &loader.cancel),
        #[cfg(feature = "fbx")]
        Some(BufferedFormat::Fbx) => {
            crate::fbx::read_model(bytes, files, loader.encoding, &loader.cancel)
        }
        format => {
            let feature = if matches!(format, Some(BufferedFormat::Fbx)) { "fbx" } else { "gltf" };
            let message =
                format!("this build cannot read the file; it lacks the `{feature}` feature");
            Err(Error::new(ErrorKind::Unsupported, message))
        }
    }
}

/// A small file can instantiate a large mesh very many times, and each consumer's work grows with
/// the total.
fn check_instancing(model: &Model) -> Result<()> {
    const ELEMENT_LIMITS: [(u64, &str); 2] = [(1 << 22, "primitives"), (1 << 32, "vertices")];
    let element_counts_by_mesh = model.meshes.iter().map(|Mesh { primitives, morphs, .. }| {
        let pass_count = 1 + morphs.iter().filter(|morph| morph.weight != 0.0).count() as u64;
        let vertex_count: u64 =
            primitives.iter().map(|primitive| primitive.positions.len() as u64).sum();
        [primitives.len() as u64, vertex_count.saturating_mul(pass_count)]
    });
    let element_counts_by_mesh: Vec<[u64; 2]> = element_counts_by_mesh.collect();
    for (limit_index, (max_count, element_kind)) in ELEMENT_LIMITS.into_iter().enumerate() {
        let instance_element_counts = model
            .nodes
            .iter()
            .filter_map(|node| Some(element_counts_by_mesh.get(node.mesh?)?[limit_index]));
        let total_count = instance_element_counts.fold(0, u64::saturating_add);
        if total_count > max_count {
            let message = format!(
                "the nodes instantiate {total_count} {element_kind}, over the limit of {max_count}"
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
    }
    Ok(())
}

/// Mixamo exports one clip per file and names each `mixamo.com`, so the file stem is used instead.
fn rename_mixamo_clip(model: &mut Model, file_name: &str) {
    if let [clip] = &mut model.clips[..]
        && !files::get_file_stem(file_name).is_empty()
        && clip.name == "mixamo.com"
    {
        clip.name = files::get_file_stem(file_name).into();
    }
}

/// Adds a root node with the transform of `placement`, so that skins and clips are transformed too.
fn apply_placement(model: &mut Model, placement: Placement) {
    let transform = Transform {
        translation: placement.to_world([0.0; 3]),
        rotation: match placement.up {
            UpAxis::Y => Transform::IDENTITY.rotation,
            UpAxis::Z => [-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2],
        },
        scale: [placement.scale; 3],
    };
    model.insert_root(Node { transform, ..Node::default() }, |_| true);
    model.placement = placement;
    model.max_error *= placement.scale;
}
