//! Keeps the credentials of input URLs out of all output.
//!
//! Commands receive only the redacted form of each URL, so no message, report or written file can
//! contain its password or query values. [`restore_input_url`] restores it for the download.

use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;

use clap::{ArgMatches, Command, Parser};
use meshwright::http::RedactedUrls;

static REDACTED_URLS: OnceLock<RedactedUrls> = OnceLock::new();

/// Parses the command line, with each input URL redacted.
pub fn parse_arguments<T: Parser>() -> T {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments.iter().all(|argument| find_url(&argument.to_string_lossy()).is_none()) {
        return T::parse_from(arguments);
    }
    // A usage error may quote any argument. Otherwise, text that is not an input is not changed.
    let matches = T::command().try_get_matches_from(&arguments).ok();
    let input_values = matches.map(|matches| list_input_values(&T::command(), &matches));
    let mut redacted_urls = RedactedUrls::default();
    for argument in &mut arguments {
        let argument_text = argument.to_string_lossy().into_owned();
        let Some((prefix, url)) = find_url(&argument_text) else { continue };
        if input_values
            .as_ref()
            .is_none_or(|input_values| input_values.iter().any(|input| input.ends_with(url)))
        {
            *argument = format!("{prefix}{}", redacted_urls.insert(url)).into();
        }
    }
    REDACTED_URLS.get_or_init(|| redacted_urls);
    T::parse_from(arguments)
}

/// The URL that `input` is the redacted form of, or else `input`.
pub fn restore_input_url(input: &Path) -> &Path {
    let original_url =
        REDACTED_URLS.get().zip(input.to_str()).and_then(|(urls, name)| urls.get_original(name));
    original_url.map_or(input, Path::new)
}

/// Splits `argument` into a prefix such as `--socket=Head=`, and a URL.
fn find_url(argument: &str) -> Option<(&str, &str)> {
    // One letter before the colon is a Windows drive, not a scheme.
    let scheme_end = argument.find(":/").filter(|&index| index > 1)?;
    let url_start = argument[..scheme_end].rfind('=').map_or(0, |index| index + 1);
    // A directory's name may end in a colon.
    Some(argument.split_at(url_start)).filter(|(_, url)| !Path::new(url).exists())
}

/// The values of the subcommand's arguments that name a model.
fn list_input_values(command: &Command, matches: &ArgMatches) -> Vec<String> {
    let Some((subcommand_name, matches)) = matches.subcommand() else { return Vec::new() };
    let arguments =
        command.find_subcommand(subcommand_name).into_iter().flat_map(Command::get_arguments);
    let input_arguments = arguments.filter(|argument| {
        let value_names = argument.get_value_names().unwrap_or_default();
        value_names.iter().any(|value_name| value_name.contains("FILE"))
    });
    let raw_values =
        input_arguments.filter_map(|argument| matches.get_raw(argument.get_id().as_str()));
    raw_values.flatten().map(|value| value.to_string_lossy().into_owned()).collect()
}
