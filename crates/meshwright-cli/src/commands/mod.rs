//! The commands, one per module.

mod completions;
mod convert;
mod dress;
mod info;
mod pick;
mod render;
mod wardrobe;

use crate::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Info(info::Info),
    Convert(convert::Convert),
    Wardrobe(wardrobe::ListWardrobe),
    Dress(dress::Dress),
    Pick(pick::Pick),
    Render(render::Render),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Info(command) => command.run(),
            Self::Convert(command) => command.run(),
            Self::Wardrobe(command) => command.run(),
            Self::Dress(command) => command.run(),
            Self::Pick(command) => command.run(),
            Self::Render(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
