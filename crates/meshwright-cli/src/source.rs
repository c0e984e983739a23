//! The kinds of input: a path, an http(s) URL, or `-` for standard input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use meshwright::files::{MAX_SIDE_FILE_BYTES, SideFileError, SideFiles};
use meshwright::host::pack::PackSource;
use meshwright::model::Buffer;
use meshwright::{Error, ErrorKind, Loader, Model, Result, http};

use crate::{output, redaction};

const STDIN_NAME: &str = "stdin";

/// Loads the model `input`. The external resources of standard input are read only from `root`.
pub fn load_model(loader: &Loader, input: &Path, root: Option<&Path>) -> Result<Model> {
    match redaction::restore_input_url(input).to_str() {
        Some("-") => loader.load_reader(
            STDIN_NAME,
            open_stdin(),
            None,
            &*create_stdin_resolver(loader, root)?,
        ),
        Some(url) if http::is_url(url) => loader.load_url(url),
        _ => loader.load(input),
    }
}

/// Converts `input` to an input of a wardrobe. `root` is as for [`load_model`].
pub fn create_pack_source(
    loader: &Loader,
    input: &Path,
    root: Option<&Path>,
) -> Result<PackSource> {
    // Standard input may be a zip or have several roles, so it is buffered.
    static STDIN_BYTES: LazyLock<Result<Buffer<u8>>> =
        LazyLock::new(|| read_stdin().map_err(|error| error.in_file(STDIN_NAME)));
    Ok(match redaction::restore_input_url(input).to_str() {
        Some(name @ "-") => PackSource::Bytes {
            name: name.to_owned(),
            bytes: STDIN_BYTES.clone()?,
            resources: create_stdin_resolver(loader, root)?,
        },
        Some(url) if http::is_url(url) => PackSource::Url(url.to_owned()),
        _ => PackSource::Path(input.to_owned()),
    })
}

/// A path whose file name identifies `input`, from which the names of outputs are derived.
pub fn get_file_name(input: &Path) -> PathBuf {
    match input.to_str() {
        Some("-") => STDIN_NAME.into(),
        Some(url) if http::is_url(url) => http::file_name(url).unwrap_or("download".into()).into(),
        _ => input.into(),
    }
}

fn open_stdin() -> io::Stdin {
    // It may be redirected from a file, as in `convert - -o a.obj < a.obj`.
    output::register_input(Path::new("/dev/stdin"));
    io::stdin()
}

fn read_stdin() -> Result<Buffer<u8>> {
    let mut bytes = Vec::new();
    if open_stdin().take(MAX_SIDE_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64
        > MAX_SIDE_FILE_BYTES
    {
        let message = format!("the input is over the limit of {} GiB", MAX_SIDE_FILE_BYTES >> 30);
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    Ok(bytes.into())
}

fn create_stdin_resolver(
    loader: &Loader,
    root: Option<&Path>,
) -> Result<Arc<dyn SideFiles + Send>> {
    Ok(match root {
        Some(root) => Arc::new(loader.folder_beside(&root.join(STDIN_NAME))?),
        None => Arc::new(RejectingResolver),
    })
}

/// Rejects every external resource, and suggests the working directory as the root.
struct RejectingResolver;

impl SideFiles for RejectingResolver {
    fn read(&self, _path: &str) -> Result<Buffer<u8>, SideFileError> {
        Err(SideFileError::Outside { root: Some(".".into()) })
    }
}
