//! `meshwright completions`.

use clap::{Arg, CommandFactory, ValueHint};
use clap_complete::Shell;

use crate::{Cli, Result, console};

const EXAMPLES: &str = "\
Examples:
  echo 'eval \"$(meshwright completions bash)\"' >> ~/.bashrc
  echo 'source <(meshwright completions zsh)' >> ~/.zshrc    # after compinit
  meshwright completions fish > ~/.config/fish/completions/meshwright.fish";

/// Print a shell completion script
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The target shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result {
        // Without this hint, Bash ends a directory name with a space instead of a slash.
        let set_value_hint = |argument: Arg| match argument.get_value_hint() {
            ValueHint::AnyPath => argument.value_hint(ValueHint::FilePath),
            _ => argument,
        };
        let mut root_command =
            Cli::command().mut_subcommands(|command| command.mut_args(set_value_hint));
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut root_command, "meshwright", &mut script);
        console::print_unescaped(&script)
    }
}
