//! `meshwright pick`.

use meshwright::pick::{Picker, Ray};
use serde::Serialize;

use crate::Result;
use crate::args::{SceneArgs, parse_vector};
use crate::console::{self, escape_controls};

const EXAMPLES: &str = "\
Examples:
  meshwright pick pump.obj --from 0,10,0 --dir 0,-1,0
  meshwright pick hero.glb --clip Wave --time 0.5 --from 0,1.2,3 --dir 0,0,-1 --json";

/// Cast a ray at models, and report the nearest hit
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Pick {
    /// The ray's origin in world space: the file's coordinates after any placement
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    from: [f64; 3],

    /// The ray's direction, of any length
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    dir: [f64; 3],

    /// Print the hit as JSON, or null for a miss
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    scene: SceneArgs,
}

/// The output of `--json`.
#[derive(Serialize)]
struct HitReport<'a> {
    model: String,
    part: &'a str,
    material: Option<&'a str>,
    point: [f64; 3],
    world_point: [f64; 3],
    distance: f64,
    normal: [f64; 3],
    back_face: bool,
}

impl Pick {
    pub fn run(self) -> Result {
        let ray = Ray::new(self.from, self.dir)?;
        let models = self.scene.load_models()?;
        let hit_reports = models.iter().zip(&self.scene.files).filter_map(|(model, path)| {
            let hit = Picker::new(model).nearest(&ray)?;
            let primitive = &model.meshes[model.nodes[hit.node].mesh?].primitives[hit.primitive];
            Some(HitReport {
                model: self.scene.read.format_path(path),
                part: &model.nodes[hit.part].name,
                material: primitive
                    .material
                    .map(|material_index| model.materials[material_index].name.as_str()),
                point: hit.point,
                world_point: hit.world_point,
                distance: hit.distance,
                normal: hit.normal,
                back_face: hit.back_face,
            })
        });
        match hit_reports
            .min_by(|left_hit, right_hit| left_hit.distance.total_cmp(&right_hit.distance))
        {
            report if self.json => console::print_json(&report),
            Some(report) => console::print_text(report.format_text()),
            None => console::print_text("the ray hits nothing"),
        }
    }
}

impl HitReport<'_> {
    fn format_text(&self) -> String {
        let format_vector =
            |components: [f64; 3]| components.map(|component| format!("{component:.4}")).join(", ");
        let has_placement = self.world_point != self.point;
        let rows = [
            ("model", escape_controls(&self.model)),
            ("part", escape_controls(self.part)),
            ("material", escape_controls(self.material.unwrap_or_default())),
            ("point", format_vector(self.point)),
            (
                "in world",
                if has_placement { format_vector(self.world_point) } else { String::new() },
            ),
            ("distance", format!("{:.4}", self.distance)),
            ("normal", format_vector(self.normal)),
        ];
        let nonempty_rows = rows.iter().filter(|(_, value)| !value.is_empty());
        nonempty_rows.map(|(label, value)| format!("{label:<9} {value}\n")).collect()
    }
}
