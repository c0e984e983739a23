//! Parsing and resolving http and https URLs.

use std::fmt;

use oxiri::{Iri, IriRef};
use percent_encoding::{percent_decode_str, utf8_percent_encode};
use ureq::http::Uri;

use crate::http::error::DownloadError;
use crate::http::url::{URL_ESCAPES, check_resource_url, is_http_scheme, to_url_reference};
use crate::redact::redact_url;
use crate::text::format_excerpt;
use crate::{Error, ErrorKind, Result};

/// The last path segment of `url`, decoded and made safe to use as a file name.
pub fn file_name(url: &str) -> Option<String> {
    let url = HttpUrl::parse(url).ok()?;
    let name = percent_decode_str(url.0.path().rsplit('/').next()?).decode_utf8_lossy();
    let is_reserved =
        |character: char| character.is_control() || r#"/\:*?"<>|"#.contains(character);
    let name = name.replace(is_reserved, "_");
    Some(name.trim_matches(['.', ' ']).to_owned()).filter(|name| !name.is_empty())
}

/// The URL of the external resource at `path` for the model at `url`, for a host with its own HTTP
/// client. Returns `None` if it is outside the model's origin.
pub fn side_file_url(url: &str, path: &str) -> Option<String> {
    Some(HttpUrl::parse(url).ok()?.resolve_resource(path).ok()?.to_unredacted_string())
}

/// [`Uri`] accepts an empty host, and ignores a port that is not a `u16`.
pub(super) fn has_valid_host_and_port(uri: &Uri) -> bool {
    uri.authority().is_some_and(|authority| {
        let host = authority.host();
        !host.is_empty() && (authority.port().is_some() || authority.as_str().ends_with(host))
    })
}

/// An http or https URL with a host. `Display` redacts it.
#[derive(Clone)]
pub(crate) struct HttpUrl(pub(super) Uri);

impl HttpUrl {
    pub fn parse(url: &str) -> Result<Self> {
        let escaped_url = utf8_percent_encode(url.trim(), URL_ESCAPES).to_string();
        let uri = escaped_url.parse::<Uri>().ok().filter(has_valid_host_and_port);
        let uri = uri.filter(|uri| uri.scheme_str().is_some_and(is_http_scheme));
        uri.map(Self).ok_or_else(|| {
            let url = format_excerpt(redact_url(url).as_bytes());
            Error::new(ErrorKind::InvalidOption, format!("`{url}` is not an http or https URL"))
        })
    }

    pub(super) fn to_unredacted_string(&self) -> String {
        self.0.to_string()
    }

    /// Resolves `reference` against this URL. The result may have any scheme.
    pub(super) fn resolve_reference(&self, reference: &str) -> String {
        let reference = utf8_percent_encode(reference, URL_ESCAPES).to_string();
        let base_url = Iri::parse_unchecked(self.to_unredacted_string());
        base_url.resolve_unchecked(&IriRef::parse_unchecked(reference)).into_inner()
    }

    /// The URL of the external resource at `path`, if the model at this URL may request it.
    pub(super) fn resolve_resource(&self, path: &str) -> Result<Self, DownloadError> {
        let url = Self::parse(&self.resolve_reference(&to_url_reference(path)));
        let url = url.map_err(|_| DownloadError::OutsideOrigin)?;
        self.check_resource(&url).map(|()| url)
    }

    /// Fails if the model at this URL may not request `resource_url`.
    pub(super) fn check_resource(&self, resource_url: &Self) -> Result<(), DownloadError> {
        check_resource_url(&self.to_unredacted_string(), &resource_url.to_unredacted_string())
    }

    pub(super) fn is_https(&self) -> bool {
        self.0.scheme_str().is_some_and(|scheme| scheme.eq_ignore_ascii_case("https"))
    }

    pub(super) fn is_loopback(&self) -> bool {
        let host = self.get_lowercase_host();
        let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
        host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }

    pub(super) fn get_lowercase_host(&self) -> String {
        self.0.host().unwrap_or_default().to_ascii_lowercase()
    }
}

impl fmt::Display for HttpUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&redact_url(&self.to_unredacted_string()))
    }
}
