//! `meshwright render`.

use std::path::PathBuf;

use meshwright::Color;
use meshwright::render::{Camera, Renderer};

use crate::args::{SceneArgs, parse_vector};
use crate::{Result, console, png_output};

const EXAMPLES: &str = "\
Examples:
  meshwright render pump.obj -o pump.png
  meshwright render hero.glb --clip Walk --time 0.4 --view front --size 600x900 -o hero.png
  meshwright render tunnel.obj --from 0,2,0 --at 0,2,-30 -o inside.png";

/// Render models to a PNG, with no GPU or display
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Render {
    /// The PNG file to write
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,

    /// The image's width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "512x512", value_parser = parse_size)]
    size: [u32; 2],

    /// The view direction: front, back, left, right, top, bottom, or AZIMUTH,ELEVATION in degrees
    #[arg(long, value_name = "SIDE", value_parser = parse_view, allow_hyphen_values = true)]
    #[arg(conflicts_with = "from")]
    view: Option<Camera>,

    /// The camera position in world space, which may be inside the model
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    #[arg(requires = "at")]
    from: Option<[f64; 3]>,

    /// The point that the camera at --from looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    #[arg(requires = "from")]
    at: Option<[f64; 3]>,

    /// The vertical field of view of the camera at --from
    #[arg(long, value_name = "DEGREES", default_value_t = 50.0, requires = "from")]
    fov: f64,

    /// The background colour
    #[arg(long, value_name = "CSS", default_value = "transparent")]
    background: Color,

    /// Cast no shadow on the ground
    #[arg(long)]
    no_shadow: bool,

    #[command(flatten)]
    scene: SceneArgs,
}

impl Render {
    pub fn run(self) -> Result {
        png_output::validate_path(&self.output, &self.scene.files)?;
        let models = self.scene.load_models()?;
        png_output::protect_textures(
            &self.output,
            models.iter().flat_map(|model| &model.materials),
        )?;
        let explicit_camera = self.from.zip(self.at).map(|(eye, target)| Camera::At {
            eye,
            target,
            field_of_view: self.fov,
        });
        let (image, warnings) = Renderer::new()
            .size(self.size[0], self.size[1])
            .camera(explicit_camera.or(self.view).unwrap_or_default())
            .background(self.background)
            .ground_shadow(!self.no_shadow)
            .render_with_warnings(&models)?;
        let output_name = self.scene.read.format_path(&self.output);
        console::print_warnings(&output_name, &warnings);
        png_output::save_image(&image, &self.output)?;
        console::print_summary(format_args!("{output_name} ({}x{})", image.width, image.height))
    }
}

fn parse_size(text: &str) -> Result<[u32; 2]> {
    let (width, height) = text.split_once(['x', 'X', '×', ',']).unwrap_or((text, text));
    let size = width.trim().parse().ok().zip(height.trim().parse().ok());
    Ok(size.ok_or("expected a width and a height, such as 800x600")?.into())
}

fn parse_view(text: &str) -> Result<Camera> {
    let (azimuth, elevation) = match text.to_lowercase().as_str() {
        "front" => (0.0, 0.0),
        "right" => (90.0, 0.0),
        "back" => (180.0, 0.0),
        "left" => (-90.0, 0.0),
        "top" => (0.0, 90.0),
        "bottom" => (0.0, -90.0),
        angles => (angles.split_once(','))
            .and_then(|(azimuth, elevation)| {
                azimuth.trim().parse().ok().zip(elevation.trim().parse().ok())
            })
            .ok_or(
                "expected front, back, left, right, top, bottom, or two angles, such as -30,20",
            )?,
    };
    Ok(Camera::Orbit { azimuth, elevation })
}
