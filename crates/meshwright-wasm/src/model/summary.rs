//! The JSON of the properties that belong to a model as a whole.

use meshwright::model::Bounds;
use meshwright::{Model, Placement};
use serde::Serialize;
#[cfg(feature = "full")]
use serde_json::Value;
use tsify::Tsify;

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(missing_as_null)]
pub struct ModelSummary {
    counts: ElementCounts,
    bounds: Option<BoundsDescription>,
    file_bounds: Option<BoundsDescription>,
    to_file: Vec<f64>,
    max_error: f64,
}

#[derive(Serialize, Tsify)]
struct ElementCounts {
    vertices: u64,
    triangles: u64,
    lines: u64,
    points: u64,
}

#[derive(Serialize, Tsify)]
struct BoundsDescription {
    min: [f64; 3],
    max: [f64; 3],
}

pub fn summarize_model(model: &Model) -> ModelSummary {
    let meshwright::model::Counts { vertices, triangles, lines, points, .. } = model.counts();
    let file_bounds = Some(model.file_bounds).filter(|bounds| !bounds.is_empty());
    let describe_bounds = |Bounds { min, max }| BoundsDescription { min, max };
    ModelSummary {
        counts: ElementCounts { vertices, triangles, lines, points },
        bounds: file_bounds.map(|bounds| describe_bounds(model.placement.bounds_to_world(bounds))),
        file_bounds: file_bounds.map(describe_bounds),
        to_file: compute_to_file_matrix(model.placement),
        max_error: model.max_error,
    }
}

/// The column-major matrix of [`Placement::to_file`].
fn compute_to_file_matrix(placement: Placement) -> Vec<f64> {
    let linear_placement = Placement { offset: [0.0; 3], ..placement };
    let unit_axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let linear_columns = unit_axes
        .into_iter()
        .flat_map(|axis| linear_placement.to_file(axis).into_iter().chain([0.0]));
    linear_columns.chain(placement.to_file([0.0; 3])).chain([1.0]).collect()
}

#[cfg(feature = "full")]
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ModelProvenance<'a> {
    attributions: Vec<AttributionDescription<'a>>,
    #[tsify(type = "unknown")]
    extras: Option<&'a Value>,
    #[tsify(type = "unknown")]
    scene_extras: Option<&'a Value>,
}

#[cfg(feature = "full")]
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
struct AttributionDescription<'a> {
    copyright: &'a str,
    #[tsify(type = "unknown")]
    extras: Option<&'a Value>,
    #[tsify(type = "Record<string, unknown> | null")]
    xmp: Option<&'a Value>,
    #[tsify(type = "Record<string, unknown> | null")]
    vrm_meta: Option<&'a Value>,
}

#[cfg(feature = "full")]
pub fn describe_provenance(model: &Model) -> ModelProvenance<'_> {
    let attributions = model.attributions.iter().map(|attribution| AttributionDescription {
        copyright: &attribution.copyright,
        extras: attribution.metadata.extras.as_deref(),
        xmp: attribution.metadata.xmp.as_deref(),
        vrm_meta: attribution.vrm_meta.as_deref(),
    });
    ModelProvenance {
        attributions: attributions.collect(),
        extras: model.metadata.extras.as_deref(),
        scene_extras: model.scene_metadata.extras.as_deref(),
    }
}
