//! Which URL an external resource has, and which URLs may be requested.
//!
//! These functions take absolute URLs as a URL parser serializes them. The parser is the host's.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::error::DownloadError;
use crate::files::URI_PREFIX;
use crate::redact::redact_url;
use crate::text::format_excerpt;

const MAX_REDIRECTS: usize = 10;

/// The ASCII characters that a browser escapes in a URL in its address bar.
pub(super) const URL_ESCAPES: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
/// Adds the characters that are literal in a file path, but syntax in a URL or to some servers.
const PATH_ESCAPES: &AsciiSet =
    &URL_ESCAPES.add(b'%').add(b'?').add(b'#').add(b':').add(b'[').add(b']').add(b'+').add(b';');

/// Whether `source` is an http or https URL rather than a path.
pub fn is_url(source: &str) -> bool {
    source.split_once("://").is_some_and(|(scheme, _)| is_http_scheme(scheme))
}

pub(super) fn is_http_scheme(scheme: &str) -> bool {
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

/// Converts `path`, as [`SideFiles::read`](crate::files::SideFiles::read) receives it, to a URL
/// reference. Resolve the result against the model's URL, then call [`check_resource_url`].
pub fn to_url_reference(path: &str) -> String {
    if let Some(uri) = path.strip_prefix(URI_PREFIX) {
        return uri.to_owned();
    }
    match split_scheme(path) {
        // Path normalization has collapsed the two slashes of an absolute URL. A Windows drive
        // letter also matches, and then fails the origin check.
        Some((scheme, scheme_specific_part)) => {
            format!("{scheme}://{}", scheme_specific_part.trim_start_matches('/'))
        }
        None => escape_path(path),
    }
}

/// The file path that `path`, as [`SideFiles::read`](crate::files::SideFiles::read) receives it,
/// denotes. For a URI, that is its decoded path without the query.
pub fn to_resource_path(path: &str) -> String {
    let Some(uri) = path.strip_prefix(URI_PREFIX) else { return path.to_owned() };
    let uri_path = uri.split(['?', '#']).next().unwrap_or(uri);
    percent_decode_str(uri_path).decode_utf8_lossy().into_owned()
}

/// Makes `path`, which a model in `directory` passed to
/// [`SideFiles::read`](crate::files::SideFiles::read), relative to the directory that `directory`
/// is relative to. A URI stays a URI, and an absolute path is unchanged.
pub fn join_resource_path(directory: &str, path: &str) -> String {
    let Some(uri) = path.strip_prefix(URI_PREFIX) else {
        return crate::files::join(directory, path);
    };
    if directory.is_empty() || uri.starts_with('/') || split_scheme(uri).is_some() {
        return path.to_owned();
    }
    format!("{URI_PREFIX}{}/{uri}", escape_path(directory.trim_end_matches('/')))
}

/// Fails if a model at `model_url` may not request `resource_url`, directly or through a redirect.
pub fn check_resource_url(model_url: &str, resource_url: &str) -> Result<(), DownloadError> {
    let is_allowed = parse_url(model_url).zip(parse_url(resource_url)).is_some_and(
        |((model_origin, model_path), (resource_origin, resource_path))| {
            let model_directory = &model_path[..model_path.rfind('/').map_or(0, |index| index + 1)];
            // A page at a `file:` URL, as in Electron, may be able to fetch the whole disk.
            resource_origin == model_origin
                && (resource_origin.scheme != "file" || resource_path.starts_with(model_directory))
        },
    );
    if is_allowed { Ok(()) } else { Err(DownloadError::OutsideOrigin) }
}

/// Whether a response with `status_code` redirects to its `Location` header.
pub fn is_redirect(status_code: u16) -> bool {
    matches!(status_code, 301..=303 | 307 | 308)
}

/// Fails if a request that has followed `redirect_count` redirects to `source_url` must not follow
/// one more to `target_url`.
pub fn check_redirect(
    source_url: &str,
    target_url: &str,
    redirect_count: usize,
) -> Result<(), DownloadError> {
    let is_https = |url| parse_url(url).is_some_and(|(origin, _)| origin.scheme == "https");
    if !is_url(target_url) || (is_https(source_url) && !is_https(target_url)) {
        return Err(create_redirect_error(target_url));
    }
    if redirect_count >= MAX_REDIRECTS {
        let message = format!("the server redirected more than {MAX_REDIRECTS} times");
        return Err(DownloadError::from_message(message));
    }
    Ok(())
}

pub(super) fn create_redirect_error(target_url: &str) -> DownloadError {
    DownloadError::from_message(format!(
        "the redirect to `{}` is not safe to follow: expected a valid https URL, or an http URL \
         after an http request",
        format_excerpt(redact_url(target_url).as_bytes())
    ))
}

#[derive(PartialEq)]
struct Origin {
    scheme: String,
    /// In lower case, and without the scheme's default port.
    host_and_port: String,
}

/// Splits an absolute URL into its origin and its path.
fn parse_url(url: &str) -> Option<(Origin, &str)> {
    let (scheme, scheme_specific_part) = split_scheme(url.split(['?', '#']).next()?)?;
    let (authority, path) = match scheme_specific_part.strip_prefix("//") {
        Some(scheme_specific_part) => scheme_specific_part
            .split_at(scheme_specific_part.find('/').unwrap_or(scheme_specific_part.len())),
        None => ("", scheme_specific_part),
    };
    let scheme = scheme.to_ascii_lowercase();
    let host_and_port = authority.rsplit('@').next()?;
    let host_without_default_port = match &*scheme {
        "http" => host_and_port.strip_suffix(":80"),
        "https" => host_and_port.strip_suffix(":443"),
        _ => None,
    };
    Some((
        Origin {
            scheme,
            host_and_port: host_without_default_port.unwrap_or(host_and_port).to_ascii_lowercase(),
        },
        path,
    ))
}

/// Splits `scheme:/path` into `scheme` and `/path`.
fn split_scheme(url: &str) -> Option<(&str, &str)> {
    url.split_once(':').filter(|(scheme, scheme_specific_part)| {
        scheme.starts_with(|first_character: char| first_character.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
            && scheme_specific_part.starts_with('/')
    })
}

fn escape_path(path: &str) -> String {
    utf8_percent_encode(path, PATH_ESCAPES).collect()
}
