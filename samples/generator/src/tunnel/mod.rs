//! A mine tunnel at survey coordinates, with a cutaway along one side.
//!
//! It runs along X with its floor at Y = 0, and the open side faces +Z.

mod infrastructure;
mod machines;
mod rock;
mod textures;

use meshwright::Model;
use meshwright::model::{Node, Texture, Transform};

use crate::part::{MaterialSpec, Part};

/// The centre of the floor: easting, elevation, and negated northing.
const SURVEY_ORIGIN: [f64; 3] = [39_512_345.678, 412.5, -4_123_456.789];

const SEGMENT_COUNT: usize = 4;
const SEGMENT_LENGTH: f32 = 3.6;
/// The tunnel spans X from `-HALF_LENGTH` to `HALF_LENGTH`.
const HALF_LENGTH: f32 = SEGMENT_LENGTH * SEGMENT_COUNT as f32 / 2.0;

const ROCK: MaterialSpec = MaterialSpec::textured("rock", 4.0);
const CUT_ROCK: MaterialSpec = MaterialSpec::textured("cut-rock", 4.0);
const BALLAST: MaterialSpec = MaterialSpec::textured("ballast", 1.6);
const CONCRETE: MaterialSpec = MaterialSpec::textured("concrete", 1.8);
const TIMBER: MaterialSpec = MaterialSpec::textured("timber", 0.8);
const HAZARD: MaterialSpec = MaterialSpec::textured("hazard", 0.36);
const STEEL: MaterialSpec = MaterialSpec::new("steel", 0xaab2bb).glossy().flat_shaded();
const IRON: MaterialSpec = MaterialSpec::new("iron", 0x3a3f47).flat_shaded();

pub fn create_tunnel() -> meshwright::Result<Model> {
    let mut parts: Vec<(String, Part)> = Vec::new();
    let mut add_numbered_parts = |name: &str, part_count: usize, create_part: fn(usize) -> Part| {
        parts.extend(
            (0..part_count).map(|index| (format!("{name}-{:02}", index + 1), create_part(index))),
        );
    };
    add_numbered_parts("segment", SEGMENT_COUNT, rock::create_segment);
    add_numbered_parts("rib", infrastructure::RIB_COUNT, infrastructure::create_rib);
    add_numbered_parts("lamp", infrastructure::LAMP_COUNT, infrastructure::create_lamp);
    let unique_parts = [
        ("rails", infrastructure::create_rails()),
        ("walkway", infrastructure::create_walkway()),
        ("water-pipe", infrastructure::create_water_pipe()),
        ("air-pipe", infrastructure::create_air_pipe()),
        ("power-cable", infrastructure::create_cable()),
        ("vent-duct", machines::create_duct()),
        ("fan", machines::create_fan()),
        ("pump", machines::create_pump()),
        ("ore-cart", machines::create_cart()),
        ("switchboard", machines::create_switchboard()),
        ("supplies", machines::create_supplies()),
    ];
    parts.extend(unique_parts.map(|(name, part)| (name.to_owned(), part)));

    let mut model = Model::default();
    for (name, part) in parts {
        let transform = Transform::from_translation(SURVEY_ORIGIN);
        part.add_to_model(&mut model, Node { name, transform, ..Node::default() });
    }
    for material in &mut model.materials {
        if let Some(pixels) = textures::generate_texture(&material.name) {
            let image = pixels.to_image(&material.name)?;
            material.base_color_texture = Some(Texture::new(image.into()));
        }
    }
    Ok(model)
}
