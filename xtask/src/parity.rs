//! The `parity` step: builds the drivers in `parity/`, and runs its cases on every host.

use xshell::{Shell, cmd};

use crate::{Result, c_compiler, cargo, paths, web};

const ALL_HOSTS: &str = "rust,c,npm,webgl";
const C_DRIVER_SOURCE: &str = "parity/drivers/driver.c";

/// `$PARITY_HOSTS` selects a subset of [`ALL_HOSTS`], and only their drivers are built.
pub fn test_parity(sh: &Shell) -> Result {
    let host_list = sh.var("PARITY_HOSTS").unwrap_or(ALL_HOSTS.into());
    let output_directory = paths::create_scratch_directory(sh, "parity")?;
    let mut test_command = cmd!(sh, "node parity/run.js")
        .env("PARITY_HOSTS", &host_list)
        .env("PARITY_DIRECTORY", &output_directory);
    for host in host_list.split(',') {
        match host {
            "rust" => {
                let driver_path = cargo::build_dev_executable(sh, "parity-driver")?;
                test_command = test_command.env("PARITY_RUST_DRIVER", driver_path);
            }
            "c" => {
                drop(c_compiler::compile_native_program(sh, C_DRIVER_SOURCE, &output_directory)?)
            }
            "npm" => {}
            "webgl" => {
                let emcc_flags = ["-sENVIRONMENT=web"];
                c_compiler::compile_webgl_player(
                    sh,
                    C_DRIVER_SOURCE,
                    &output_directory,
                    "player.js",
                    &emcc_flags,
                )?;
                test_command = test_command.env("CHROMIUM", web::find_chromium(sh)?);
            }
            _ => {
                let message = format!("PARITY_HOSTS has `{host}`: expected some of {ALL_HOSTS}");
                return Err(message.into());
            }
        }
    }
    // The test itself imports packages from web/node_modules, which this installs.
    if host_list.contains("npm")
        || host_list.contains("webgl")
        || !sh.path_exists("web/node_modules")
    {
        web::build_package(sh)?;
    }
    Ok(test_command.run()?)
}
