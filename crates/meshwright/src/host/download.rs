//! The download policy, for a host that has its own HTTP client. It does no I/O, and needs no cargo
//! feature. [`http::Client`](crate::http::Client) applies the same functions.
//!
//! | Step | For a model | For an external resource |
//! |---|---|---|
//! | URL | | [`to_url_reference`], [`check_resource_url`] |
//! | Redirect | [`is_redirect`], [`check_redirect`] | The same, and [`check_resource_url`] |
//! | Headers | [`check_status`], [`parse_content_codings`] | The same, and [`check_resource_size`] |
//! | Body | [`DownloadBudget`], [`PageDetector`](crate::http::PageDetector) | [`DownloadBudget`] |
//! | End | [`check_body_length`] | The same, and [`check_resource_body`] |

pub use crate::http::budget::DownloadBudget;
pub use crate::http::error::DownloadError;
pub use crate::http::error_page::{MAX_ERROR_PAGE_BYTES, check_resource_body};
pub use crate::http::response::{
    ResponseStatus, check_body_length, check_resource_size, check_status, parse_content_codings,
};
pub use crate::http::url::{
    check_redirect, check_resource_url, is_redirect, join_resource_path, to_resource_path,
    to_url_reference,
};
pub use crate::redact::{redact_url_reference, redact_urls_in_text};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::SideFileError;

    #[test]
    fn partial_content_is_accepted_only_if_it_is_the_whole_file_or_was_requested() {
        for (content_range, is_range_requested, is_accepted) in [
            (Some("bytes 0-63/64"), false, true),
            (Some("bytes 0-31/64"), false, false),
            (Some("bytes 1-63/64"), false, false),
            (Some("bytes 0-63/*"), false, false),
            (None, false, false),
            (Some("bytes 0-31/64"), true, true),
        ] {
            let status =
                ResponseStatus { code: 206, reason: "", content_range, is_range_requested };
            assert_eq!(check_status(&status).is_ok(), is_accepted, "{status:?}");
        }
    }

    #[test]
    fn status_codes_map_to_resource_errors() {
        for (code, expected_error) in [
            (404, SideFileError::NotFound),
            (410, SideFileError::NotFound),
            (403, SideFileError::Forbidden),
            (500, SideFileError::Unreadable("the server responded with status 500".into())),
        ] {
            let error = check_status(&ResponseStatus { code, ..Default::default() }).unwrap_err();
            assert_eq!(SideFileError::from(error), expected_error);
        }
    }

    #[test]
    fn a_resource_url_must_have_the_origin_of_the_model() {
        for (model_url, resource_url, is_accepted) in [
            ("https://ann:pw@a.test/m.obj", "HTTPS://A.test:443/b/m.mtl", true),
            ("https://a.test/m.obj", "http://a.test/m.mtl", false),
            ("https://a.test/m.obj", "https://a.test:8/m.mtl", false),
            ("https://a.test/m.obj", "https://a.test@b.test/m.mtl", false),
            ("https://a.test/m.obj", "https://b.test?@a.test/m.mtl", false),
            ("app://one/m.obj", "app://one/m.mtl", true),
            ("app://one/m.obj", "app://two/m.mtl", false),
            ("file:///a/m.obj?b/c", "file:///a/b/m.mtl", true),
            ("file:///a/m.obj", "file:///ab/m.mtl", false),
            ("data:text/plain,a", "data:text/plain,a", false),
        ] {
            let result = check_resource_url(model_url, resource_url);
            assert_eq!(result.is_ok(), is_accepted, "{resource_url} from {model_url}");
        }
    }

    #[test]
    fn redirect_is_rejected_for_a_downgrade_another_scheme_or_too_many_redirects() {
        assert_eq!(check_redirect("http://a.test/", "https://b.test/", 9), Ok(()));
        assert!(check_redirect("http://a.test/", "https://b.test/", 10).is_err());
        assert!(check_redirect("https://a.test/", "http://a.test/", 0).is_err());
        assert!(check_redirect("http://a.test/", "file:///a.obj", 0).is_err());
    }

    #[test]
    fn paths_are_escaped_and_uris_are_verbatim() {
        for (path, expected_reference, expected_resource_path) in [
            ("a #1+2.png", "my%20dir/a%20%231%2B2.png", "a #1+2.png"),
            ("./a%20b+c.bin?v=2", "my%20dir/a%20b+c.bin?v=2", "a b+c.bin"),
            ("https:/a.test/a.png", "https://a.test/a.png", "https:/a.test/a.png"),
            (".//a.bin?v=2", "/a.bin?v=2", "/a.bin"),
        ] {
            assert_eq!(to_url_reference(&join_resource_path("my dir", path)), expected_reference);
            assert_eq!(to_resource_path(path), expected_resource_path);
        }
    }

    #[test]
    fn text_resources_with_an_html_media_type_are_not_error_pages() {
        let encode_utf16 = |text: &str| -> Vec<u8> {
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
        };
        for (body, is_resource) in [
            ("# A\nNEWMTL a", true),
            ("o a\n  v -1 0 0", true),
            (r#"{"nodes": [], "asset" : {}}"#, true),
            ("; FBX\nFBXHeaderExtension: {", true),
            ("Not found: rev 2", false),
            (r#"{"error": "asset"}"#, false),
            ("<pre>newmtl a</pre>", false),
        ] {
            for bytes in [body.as_bytes(), &encode_utf16(body)] {
                let result = check_resource_body(Some("text/html"), bytes);
                assert_eq!(result.is_ok(), is_resource, "{body}");
            }
        }
    }

    #[test]
    fn urls_in_text_are_redacted() {
        for (text, expected_text) in [
            ("GET http://ann:pw@a.test/a?k=pw failed", "GET http://a.test/a?k=*** failed"),
            ("`https:/a.test/a?pw`: C:/a#1.obj", "`https:/a.test/a?***`: C:/a#1.obj"),
            ("é(url=app://a?k=pw, http://a?k=***:2:", "é(url=app://a?k=***, http://a?k=***:"),
        ] {
            assert_eq!(redact_urls_in_text(text), expected_text);
        }
        assert_eq!(redact_url_reference("a.obj?pw#pw"), "a.obj?***");
    }
}
