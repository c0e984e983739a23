//! End-to-end tests of the `meshwright` executable.

mod bake;
mod convert;
#[cfg(target_os = "linux")]
mod file_names;
mod general;
mod info;
#[cfg(target_os = "linux")]
mod limits;
mod packs;
mod pick_and_render;
#[cfg(target_os = "linux")]
mod proxies;
#[cfg(unix)]
mod safety;
mod sources;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

const TRIANGLE_OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\n";

/// A temporary working directory for the program.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for (name, content) in files {
            let path = sandbox.get_path(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        sandbox
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read_text(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    /// The sorted names in `directory`.
    fn list_directory(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.get_path(directory)).unwrap();
        let mut file_names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        file_names.sort();
        file_names
    }

    /// The program with these arguments, which are split at spaces.
    fn create_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_meshwright"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    fn run_program(&self, arguments: &str) -> ProcessOutput {
        self.create_command(arguments).output().unwrap().into()
    }

    /// Runs a shell command, in which `$0` is the program.
    #[cfg(unix)]
    fn run_shell(&self, shell_command: &str) -> ProcessOutput {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", shell_command, env!("CARGO_BIN_EXE_meshwright")])
            .current_dir(self.0.path());
        shell.output().unwrap().into()
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    fn run_expecting_success(&self, arguments: &str) -> String {
        let output = self.run_program(arguments);
        assert_eq!(output.exit_code, Some(0), "{}", output.stderr);
        output.stdout
    }

    #[track_caller]
    fn run_and_parse_json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.run_expecting_success(arguments)).unwrap()
    }

    /// The stderr of a command that must fail without a panic.
    #[track_caller]
    fn run_expecting_failure(&self, arguments: &str) -> String {
        let output = self.run_program(arguments);
        assert!(
            matches!(output.exit_code, Some(1 | 2)),
            "{:?}: {}",
            output.exit_code,
            output.stderr
        );
        output.stderr
    }
}

struct ProcessOutput {
    exit_code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for ProcessOutput {
    fn from(output: Output) -> Self {
        Self {
            exit_code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

#[track_caller]
fn assert_contains(text: &str, expected_substring: &str) {
    assert!(text.contains(expected_substring), "`{expected_substring}` is not in:\n{text}");
}
