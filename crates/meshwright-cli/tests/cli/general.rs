//! Help, completions and argument errors.

use crate::{Sandbox, assert_contains};

#[test]
fn every_command_has_examples_in_its_help() {
    let sandbox = Sandbox::new(&[]);
    let help_text = sandbox.run_expecting_success("--help");
    let command_lines = help_text.lines().skip_while(|line| *line != "Commands:").skip(1);
    let command_names = command_lines.map_while(|line| line.split_whitespace().next());
    let command_names: Vec<_> = command_names.filter(|&command| command != "help").collect();
    assert!(command_names.contains(&"convert"));
    for command in command_names {
        assert_contains(
            &sandbox.run_expecting_success(&format!("{command} --help")),
            &format!("  meshwright {command} "),
        );
    }
}

#[test]
fn completions_include_options() {
    let script = Sandbox::new(&[]).run_expecting_success("completions bash");
    assert_contains(&script, "--recenter");
    assert_contains(&script, "compopt -o filenames");
}

#[test]
fn invalid_option_error_states_expected_values() {
    let sandbox = Sandbox::new(&[]);
    assert_contains(&sandbox.run_expecting_failure("info a.obj --offset 1,2"), "three numbers");
    assert_contains(&sandbox.run_expecting_failure("info a.obj --offset 1,2,nan"), "three numbers");
    assert_contains(&sandbox.run_expecting_failure("info a.obj --color blurple"), "#ff8800");
    assert_contains(&sandbox.run_expecting_failure("info a.obj --encoding klingon"), "gbk");
}

#[test]
fn missing_file_error_includes_file_name() {
    assert_contains(
        &Sandbox::new(&[]).run_expecting_failure("info absent.obj"),
        "error: absent.obj: ",
    );
}

#[test]
fn closed_stdout_pipe_is_not_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        Sandbox::new(&[]).create_command("completions zsh").stdout(writer).output().unwrap();
    assert!(output.status.success());
    assert!(output.stderr.is_empty());
}
