//! Tests of the npm package in Firefox, and with the oldest three.js that it supports.

use xshell::Shell;

use crate::{Result, tools, web};

/// Uses `$FIREFOX`, or else Debian's.
pub fn test_firefox(sh: &Shell) -> Result {
    web::build_package(sh)?;
    let firefox_path = match sh.var_os("FIREFOX") {
        Some(path) => path.into(),
        None => tools::require_program(sh, "firefox-esr", "firefox-esr")?,
    };
    Ok(web::create_npm_command(sh)?
        .args(["run", "test:firefox"])
        .env("FIREFOX", firefox_path)
        .run()?)
}

pub fn test_oldest_three(sh: &Shell) -> Result {
    web::build_package(sh)?;
    let test_command = web::create_npm_command(sh)?.args(["run", "test:oldest-three"]);
    Ok(test_command.env("CHROMIUM", web::find_chromium(sh)?).run()?)
}
