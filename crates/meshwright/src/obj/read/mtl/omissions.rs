//! Warnings for the MTL statements that a metallic-roughness material cannot express.

use super::definition::MaterialDefinition;
use super::map::MapRole;
use crate::{WarningKind, Warnings};

/// Adds a warning for each statement of `definition` that is omitted.
///
/// Exporters write a grey `Ka`, `Ks` and `Tf` for every material, or repeat `Kd` as `Ka`. Those
/// describe the exporter's lighting rather than the surface, and produce no warning.
pub(super) fn add_warnings(definition: &MaterialDefinition, warnings: &mut Warnings) {
    let mut add_warning = |subject: &str| {
        warnings.add(WarningKind::Ignored, format!("{subject} of a material is omitted"));
    };
    let is_tinted = |keyword: &str| {
        let color = definition.get_color(keyword);
        color.is_some_and(|[red, green, blue]| red != green || green != blue)
    };
    let get_file_name = |role: MapRole| definition.maps.get(role).map(|map| &map.file_name);
    let has_map = |role: MapRole| definition.maps.contains(role);
    let omissions = [
        (
            is_tinted("ka") && definition.get_color("ka") != definition.get_color("kd"),
            "the ambient colour `Ka`",
        ),
        (is_tinted("ks"), "the specular colour `Ks`"),
        (is_tinted("tf"), "the transmission filter `Tf`"),
        (
            has_map(MapRole::Ambient)
                && get_file_name(MapRole::Ambient) != get_file_name(MapRole::Color),
            "the ambient map `map_Ka`",
        ),
        (
            has_map(MapRole::Reflection) && definition.get_metalness_role() != MapRole::Reflection,
            "the reflection map `refl`",
        ),
        (
            has_map(MapRole::Exponent) && has_map(MapRole::Roughness),
            "`map_Ns` in addition to `map_Pr`",
        ),
        (
            has_map(MapRole::Normal)
                && has_map(MapRole::Bump)
                && get_file_name(MapRole::Normal) != get_file_name(MapRole::Bump),
            "`bump` in addition to `norm`",
        ),
    ];
    for (_, subject) in omissions.into_iter().filter(|&(is_present, _)| is_present) {
        add_warning(subject);
    }
    for keyword in &definition.unknown_keywords {
        add_warning(&format!("the statement `{keyword}`"));
    }
    let maps = definition.maps.iter().filter(|(role, _)| *role != MapRole::Reflection);
    for option in maps.filter_map(|(_, map)| map.ignored_option) {
        add_warning(&format!("the map option `{option}`"));
    }
}
