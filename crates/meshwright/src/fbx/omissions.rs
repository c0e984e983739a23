//! Warnings for the objects of a scene that a model has no equivalent of.

use ufbx::SubdivisionDisplayMode;

use crate::text::format_excerpt;
use crate::{WarningKind, Warnings};

pub fn report_omissions(scene: &ufbx::Scene, warnings: &mut Warnings) {
    // `decode_string` reports the strings that the model uses.
    let parser_warnings = scene.metadata.warnings.iter();
    for warning in parser_warnings.filter(|warning| warning.type_ != ufbx::WarningType::BadUnicode)
    {
        let message = format_excerpt(warning.description.as_bytes());
        warnings.add_counted(WarningKind::Ignored, &message, warning.count as u64, None);
    }
    let curve_count =
        scene.nurbs_curves.len() + scene.nurbs_surfaces.len() + scene.line_curves.len();
    if curve_count > 0 {
        let message = "curves and NURBS surfaces were omitted";
        warnings.add_counted(WarningKind::FreeForm, message, curve_count as u64, None);
    }

    // Version 6 files list the editor's viewports as cameras.
    let cameras = scene.cameras.iter().flat_map(|camera| &camera.element.instances);
    let cameras = cameras.filter(|node| !node.element.name.as_bytes().starts_with(b"Producer "));
    let hidden_layers = scene.display_layers.iter().filter(|layer| !layer.visible);
    let look_at_targets = scene.connections_dst.iter().filter(|connection| {
        connection.dst_prop.as_bytes() == b"LookAtProperty"
            && ufbx::as_node(&connection.dst)
                .is_some_and(|node| node.camera.is_none() && node.light.is_none())
    });
    let unused_meshes = scene.meshes.iter().filter(|mesh| mesh.element.instances.is_empty());
    let omission_counts = [
        ("cameras", cameras.count()),
        ("stereo cameras", scene.stereo_cameras.len()),
        ("lights", scene.lights.len()),
        ("constraints", scene.constraints.len() + look_at_targets.count()),
        ("character definitions", scene.characters.len()),
        ("stored poses", scene.poses.iter().filter(|pose| !pose.is_bind_pose).count()),
        ("geometry caches", scene.cache_deformers.len()),
        ("procedural geometries", scene.procedural_geometries.len()),
        ("audio clips", scene.audio_clips.len()),
        ("selection sets", scene.selection_sets.len()),
        ("hidden display layers, but not their nodes,", hidden_layers.count()),
        ("meshes that belong to no node", unused_meshes.filter(|mesh| mesh.num_faces > 0).count()),
    ];
    for (subject, omitted_count) in omission_counts {
        report_omission(subject, omitted_count, warnings);
    }
    for object in &scene.unknowns {
        let [class, subclass] = [&object.super_type, &object.sub_type].map(|name| name.as_bytes());
        let name = format_excerpt([class, b" ", subclass].concat().trim_ascii());
        report_omission(&format!("objects of type `{name}`"), 1, warnings);
    }
}

/// Reports what the conversion of `mesh` omits.
pub fn report_mesh_omissions(mesh: &ufbx::Mesh, warnings: &mut Warnings) {
    let skins = mesh.skin_deformers.iter().filter(|skin| !skin.weights.is_empty());
    let omission_counts = [
        ("hole faces", mesh.face_hole.iter().filter(|&&is_hole| is_hole).count()),
        ("vertex colour sets after a mesh's first", mesh.color_sets.len().saturating_sub(1)),
        ("skin deformers after a mesh's first", skins.skip(1).count()),
        ("polygon groups, but not their faces,", mesh.face_groups.len().saturating_sub(1)),
        (
            "vertices of meshes without faces",
            if mesh.num_faces == 0 { mesh.num_vertices } else { 0 },
        ),
    ];
    for (subject, omitted_count) in omission_counts {
        report_omission(subject, omitted_count, warnings);
    }
    let is_smooth = matches!(
        mesh.subdivision_display_mode,
        SubdivisionDisplayMode::Smooth | SubdivisionDisplayMode::HullAndSmooth
    );
    if is_smooth && mesh.subdivision_preview_levels.max(mesh.subdivision_render_levels) > 0 {
        let message = "subdivision surfaces were loaded as their control meshes";
        warnings.add(WarningKind::Approximated, message);
    }
}

/// Warns that `omitted_count` of `subject`, a plural noun phrase, were omitted, unless it is 0.
pub fn report_omission(subject: &str, omitted_count: usize, warnings: &mut Warnings) {
    if omitted_count > 0 {
        let message = format!("{subject} were omitted");
        warnings.add_counted(WarningKind::Ignored, &message, omitted_count as u64, None);
    }
}
