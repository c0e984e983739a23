//! Removing credentials from URLs before they are displayed.

const MASK: &str = "***";

/// `url` for display: without its user name, password and fragment, and with each query value
/// replaced by `***`. It may be malformed or relative. A file path is returned unchanged, unless it
/// ends in a query such as `?key=value`.
///
/// ```
/// use meshwright::http::redact_url;
///
/// let redacted_url = redact_url("https://ann:secret@example.com/a.obj?sig=123");
/// assert_eq!(redacted_url, "https://example.com/a.obj?sig=***");
/// assert_eq!(redact_url("mesh.bin?sig=123"), "mesh.bin?sig=***");
/// assert_eq!(redact_url("maps/wall@2x #1.png"), "maps/wall@2x #1.png");
/// ```
pub fn redact_url(url: &str) -> String {
    let Some(authority_start) = find_authority(url) else {
        let has_query = url.split_once('?').is_some_and(|(_, query)| query.contains('='));
        return if has_query { redact_query(url) } else { url.to_owned() };
    };
    let (scheme, remainder) = url.split_at(authority_start);
    let (authority, path) =
        remainder.split_at(remainder.find(['/', '?', '#']).unwrap_or(remainder.len()));
    let host_and_port = authority.rsplit('@').next().unwrap_or(authority);
    let ipv6_end = host_and_port.find(']').filter(|_| host_and_port.starts_with('[')).unwrap_or(0);
    let port_start = host_and_port[ipv6_end..].find(':').map(|colon| ipv6_end + colon + 1);
    let Some(port_start) =
        port_start.filter(|&start| host_and_port[start..].parse::<u16>().is_err())
    else {
        return format!("{scheme}{host_and_port}{}", redact_query(path));
    };
    // An invalid port is usually the start of a password with an unescaped `/`, `?` or `#`.
    match path.rsplit_once('@') {
        // The `@` may end the password or be part of a query value, so neither side is safe.
        Some((prefix, _)) if prefix.contains(['?', '#']) => format!("{scheme}{MASK}"),
        Some((_, suffix)) => format!("{scheme}{}", redact_query(suffix)),
        None => format!("{scheme}{}{MASK}{}", &host_and_port[..port_start], redact_query(path)),
    }
}

/// Redacts `reference` as [`redact_url`](crate::http::redact_url) does, for a host in which it
/// cannot be a file path: any query or fragment is redacted.
pub fn redact_url_reference(reference: &str) -> String {
    match find_authority(reference) {
        Some(_) => redact_url(reference),
        None => redact_query(reference),
    }
}

/// Redacts each absolute URL in `text`, such as an HTTP client's error message. A URL ends at white
/// space or a backtick, and excludes trailing punctuation.
pub fn redact_urls_in_text(text: &str) -> String {
    let mut redacted_text = String::new();
    for word in text.split_inclusive(is_url_delimiter) {
        let trimmed_word =
            word.trim_end_matches(is_url_delimiter).trim_end_matches([':', ';', ',']);
        let url_start = find_scheme(trimmed_word).unwrap_or(trimmed_word.len());
        redacted_text += &word[..url_start];
        redacted_text += &redact_url(&trimmed_word[url_start..]);
        redacted_text += &word[trimmed_word.len()..];
    }
    redacted_text
}

fn is_url_delimiter(character: char) -> bool {
    character.is_ascii_whitespace() || character == '`'
}

/// The index of the first `scheme:/` in `text`. A single letter is a Windows drive, not a scheme.
fn find_scheme(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    (0..bytes.len()).filter(|&index| bytes[index..].starts_with(b":/")).find_map(|colon_index| {
        let is_scheme_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let scheme_length = bytes[..colon_index].iter().rev().take_while(is_scheme_byte).count();
        (scheme_length > 1).then_some(colon_index - scheme_length)
    })
}

/// Assigns distinct redacted names to URLs, for code that identifies files by name and reports
/// them.
///
/// ```
/// let mut urls = meshwright::http::RedactedUrls::default();
/// assert_eq!(urls.insert("https://example.com/get?id=1"), "https://example.com/get?id=***");
/// let second_name = urls.insert("https://example.com/get?id=2");
/// assert_eq!(second_name, "https://example.com/get?id=***#2");
/// assert_eq!(urls.get_original(&second_name), Some("https://example.com/get?id=2"));
/// ```
#[derive(Default)]
pub struct RedactedUrls(Vec<(String, String)>);

impl RedactedUrls {
    /// Returns the name of `url`. URLs that would have the same one get `#2`, `#3` and so on.
    pub fn insert(&mut self, url: &str) -> String {
        if let Some((name, _)) = self.0.iter().find(|(_, original_url)| original_url == url) {
            return name.clone();
        }
        let mut name = redact_url(url);
        let collisions = self
            .0
            .iter()
            .filter(|(existing_name, _)| existing_name.split('#').next() == Some(&name));
        if let collision_count @ 1.. = collisions.count() {
            name += &format!("#{}", collision_count + 1);
        }
        self.0.push((name.clone(), url.to_owned()));
        name
    }

    /// The URL that [`insert`](Self::insert) returned `name` for.
    pub fn get_original(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|(existing_name, _)| existing_name == name)
            .map(|(_, original_url)| original_url.as_str())
    }
}

/// The index after `scheme://` or `//`. Path normalization may have left one slash after a scheme.
fn find_authority(url: &str) -> Option<usize> {
    let slash_index = url.find(['/', '\\'])?;
    let (prefix, remainder) = url.split_at(slash_index);
    // One letter before the colon is a Windows drive.
    let has_scheme = prefix.len() > 2 && prefix.ends_with(':') && !prefix.contains(['?', '#']);
    let slash_count = remainder.len() - remainder.trim_start_matches(['/', '\\']).len();
    (has_scheme || url.starts_with("//")).then_some(slash_index + slash_count.min(2))
}

fn redact_query(reference: &str) -> String {
    let reference = reference.split('#').next().unwrap_or(reference);
    let Some((path, query)) = reference.split_once('?') else { return reference.to_owned() };
    let parameters = query.split('&').map(|parameter| match parameter.split_once('=') {
        Some((name, value)) if !value.trim_matches('=').is_empty() => format!("{name}={MASK}"),
        // A bare token, which may end in Base64 padding.
        _ => MASK.to_owned(),
    });
    format!("{path}?{}", parameters.collect::<Vec<_>>().join("&"))
}
