//! Builds, lints and runs the C# projects in unity/dotnet.

use std::path::{Path, PathBuf};
use std::process::Command;

use xshell::{Cmd, Shell, cmd};

use crate::cargo::Profile;
use crate::{Result, ffi, paths, tools};

#[derive(Clone, Copy)]
pub enum Runtime {
    DotNet,
    Mono,
}

/// Uses the `dotnet` of an installed SDK 8, or else conda-forge's. Later SDKs fetch netstandard2.1 from NuGet.
fn create_dotnet_command(sh: &Shell) -> Result<Cmd<'_>> {
    let has_sdk = |dotnet: &PathBuf| {
        let sdk_list = cmd!(sh, "{dotnet} --list-sdks").read().unwrap_or_default();
        sdk_list.lines().any(|sdk| sdk.starts_with("8."))
    };
    let program_path = match tools::find_program("dotnet").filter(has_sdk) {
        Some(program_path) => program_path,
        None => {
            tools::install_conda_package(sh, "dotnet", "dotnet-sdk=8")?.join("lib/dotnet/dotnet")
        }
    };
    let enabled_variables = [
        "DOTNET_CLI_TELEMETRY_OPTOUT",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE",
        "DOTNET_NOLOGO",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT",
    ];
    let command = sh.cmd(program_path).envs(enabled_variables.map(|name| (name, "1")));
    let command = command.env("DOTNET_CLI_HOME", paths::get_tool_directory("dotnet-home"));
    Ok(command.env("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false"))
}

/// Builds a project of unity/dotnet with warnings as errors, and returns its assembly's path.
fn build_project(sh: &Shell, project_name: &str) -> Result<PathBuf> {
    // The global.json in that directory selects the SDK.
    let _directory_guard = sh.push_dir("unity/dotnet");
    let build_command = create_dotnet_command(sh)?.args([
        "build",
        project_name,
        "--disable-build-servers",
        "-v",
        "q",
    ]);
    // Capture the build log, because stdout is reserved for benchmark tables.
    let output = build_command.ignore_status().output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into());
    }
    Ok(paths::get_repository_root()
        .join(format!("target/dotnet/bin/{project_name}/debug/{project_name}.dll")))
}

/// Builds an executable, and copies the native library to its directory, which both runtimes search.
pub fn build_executable(sh: &Shell, project_name: &str, profile: Profile) -> Result<PathBuf> {
    let assembly_path = build_project(sh, project_name)?;
    sh.copy_file(
        ffi::build_library(sh, profile)?,
        assembly_path.parent().ok_or("the assembly path has no parent directory")?,
    )?;
    Ok(assembly_path)
}

pub fn create_run_command(sh: &Shell, runtime: Runtime, assembly_path: &Path) -> Result<Command> {
    let runtime_command = match runtime {
        Runtime::DotNet => create_dotnet_command(sh)?.args([
            "exec",
            "--runtimeconfig",
            "unity/dotnet/runtimeconfig.json",
        ]),
        Runtime::Mono => {
            // The minimal runtime lacks netstandard. `mkbundle` indicates a complete installation.
            tools::require_program(sh, "mkbundle", "mono-devel")?;
            sh.cmd("mono")
        }
    };
    Ok(runtime_command.arg(assembly_path).into())
}

fn run_tests_on(sh: &Shell, runtime: Runtime) -> Result {
    let status =
        create_run_command(sh, runtime, &build_executable(sh, "Tests", Profile::Dev)?)?.status()?;
    if status.success() { Ok(()) } else { Err(format!("the C# tests failed with {status}").into()) }
}

pub fn test_on_dotnet(sh: &Shell) -> Result {
    run_tests_on(sh, Runtime::DotNet)
}

pub fn test_on_mono(sh: &Shell) -> Result {
    run_tests_on(sh, Runtime::Mono)
}

/// Compiles the projects that the tests do not: the benchmark, and the scripts against Unity API stubs.
pub fn lint_csharp(sh: &Shell) -> Result {
    ["Scripts", "Bench"]
        .into_iter()
        .try_for_each(|project_name| build_project(sh, project_name).map(drop))
}
