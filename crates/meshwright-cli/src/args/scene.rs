//! The options that place several models in one world, for `pick` and `render`.

use std::path::PathBuf;

use meshwright::Model;
use meshwright::avatar::ModelPlayer;

use super::ReadArgs;
use crate::Result;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct SceneArgs {
    /// The models, which share one world space
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// Pose the models by this clip
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,

    /// The time in the clip, which loops
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = parse_time)]
    #[arg(requires = "clip")]
    time: f32,

    #[command(flatten)]
    pub read: ReadArgs,
}

impl SceneArgs {
    /// Loads each file, and poses those that have the clip. Fails if none has it.
    pub fn load_models(&self) -> Result<Vec<Model>> {
        let models = self.files.iter().map(|path| self.read.load_model(path));
        let mut models = models.collect::<Result<Vec<_>>>()?;
        let Some(clip_name) = &self.clip else { return Ok(models) };

        let mut last_error =
            format!("there is no clip `{clip_name}`: the models have no clips").into();
        let mut has_posed_model = false;
        for model in models.iter_mut().filter(|model| !model.clips.is_empty()) {
            let mut player = ModelPlayer::new(model.clone());
            match player.player_mut().play(clip_name) {
                Ok(()) => {
                    player.player_mut().seek(self.time);
                    (*model, has_posed_model) = (player.freeze(), true);
                }
                Err(error) => last_error = error.into(),
            }
        }
        if has_posed_model { Ok(models) } else { Err(last_error) }
    }
}

fn parse_time(text: &str) -> Result<f32> {
    let seconds = text.parse().ok().filter(|seconds: &f32| seconds.is_finite());
    Ok(seconds.ok_or("expected a number of seconds, such as 0.5")?)
}
