//! Terminal output: results on stdout, and diagnostics and progress on stderr.
//!
//! Names come from untrusted files, so control characters are escaped in all text.

use std::error::Error;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use meshwright::Warnings;

use crate::Result;

static IS_QUIET: AtomicBool = AtomicBool::new(false);
static PROGRESS_BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Ordering::Relaxed);
}

fn is_quiet() -> bool {
    IS_QUIET.load(Ordering::Relaxed)
}

/// Replaces control characters, including newlines and bidirectional overrides, with JSON escapes.
pub fn escape_controls(text: &str) -> String {
    // A fold without an early exit is vectorized.
    if text.bytes().fold(true, |is_printable, byte| is_printable & matches!(byte, b' '..=b'~')) {
        return text.to_owned();
    }
    let mut escaped_text = String::with_capacity(text.len());
    for character in text.chars() {
        let is_bidi_control =
            matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || is_bidi_control {
            escaped_text += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped_text.push(character);
        }
    }
    escaped_text
}

fn escape_lines(text: impl Display) -> String {
    text.to_string().lines().map(|line| escape_controls(line) + "\n").collect()
}

/// Prints a result of one or more lines.
pub fn print_text(text: impl Display) -> Result {
    print_unescaped(escape_lines(text).as_bytes())
}

/// Prints a result as one line of JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result {
    print_text(serde_json::to_string(value)?)
}

/// Prints a summary of completed work, unless `--quiet` is set.
pub fn print_summary(text: impl Display) -> Result {
    if is_quiet() { Ok(()) } else { print_text(text) }
}

/// Prints `bytes`, which must not contain data from an input file.
pub fn print_unescaped(bytes: &[u8]) -> Result {
    let mut stdout = io::stdout();
    match PROGRESS_BARS.suspend(|| stdout.write_all(bytes).and_then(|()| stdout.flush())) {
        // A reader such as `head` may close the pipe early. The output files must still be written.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to stdout: {error}").into())
        }
        _ => Ok(()),
    }
}

fn write_stderr(text: impl Display) {
    // A failure to write to stderr cannot be reported.
    _ = PROGRESS_BARS.suspend(|| io::stderr().write_all(escape_lines(text).as_bytes()));
}

/// Prints a warning, unless `--quiet` is set.
pub fn print_warning(message: impl Display) {
    if !is_quiet() {
        write_stderr(format_args!("warning: {message}"));
    }
}

/// Prints each of `warnings` with the prefix `file_name`.
pub fn print_warnings(file_name: impl Display, warnings: &Warnings) {
    for warning in warnings {
        print_warning(escape_controls(&format!("{file_name}: {warning}")));
    }
}

pub fn print_error_message(message: impl Display) {
    write_stderr(format_args!("error: {message}"));
}

/// Prints `error`, and an excerpt of the invalid line if it has one.
pub fn print_error(error: &(dyn Error + 'static)) {
    let load_error = error.downcast_ref::<meshwright::Error>();
    match load_error.and_then(|error| error.line.zip(error.excerpt.as_ref())) {
        Some((line_number, excerpt)) => {
            print_error_message(format_args!("{error}\n{line_number:>6} | {excerpt}"))
        }
        None => print_error_message(error),
    }
}

#[derive(Clone, Copy)]
pub enum ProgressUnit {
    Bytes,
    Items,
}

/// A progress bar that is cleared when dropped. `None` with `--quiet`, or if stderr is not a TTY.
pub fn create_progress_bar(label: impl Display, unit: ProgressUnit) -> Option<ProgressBar> {
    if is_quiet() || !io::stderr().is_terminal() {
        return None;
    }
    let template = match unit {
        ProgressUnit::Bytes => "[{bar:24}] {decimal_bytes:>9}  {wide_msg}",
        ProgressUnit::Items => "[{bar:24}] {pos} of {len}  {wide_msg}",
    };
    let progress_bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(template).ok()?.progress_chars("=> "))
        .with_message(escape_controls(&label.to_string()))
        .with_finish(ProgressFinish::AndClear);
    Some(PROGRESS_BARS.add(progress_bar))
}
