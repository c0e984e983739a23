//! Choosing a proxy from environment variables, by curl's rules.

use std::net::IpAddr;

use ureq::Proxy;
use ureq::http::Uri;

use super::url::{HttpUrl, has_valid_host_and_port};
use crate::{Error, ErrorKind, Result};

/// A proxy, and the environment variable that names it.
pub(super) struct SelectedProxy {
    pub variable: &'static str,
    pub proxy: Proxy,
}

/// The proxy for `url`, or `None` for a direct connection. An invalid value is an error.
pub(super) fn select_proxy(
    url: &HttpUrl,
    get_variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<SelectedProxy>> {
    let find_first_variable = |variable_names: &[&'static str]| {
        let mut defined_variables =
            variable_names.iter().filter_map(|&name| Some((name, get_variable(name)?)));
        defined_variables.find(|(_, value)| !value.is_empty())
    };
    let exclusion_variable = find_first_variable(&["no_proxy", "NO_PROXY"]);
    if url.is_loopback()
        || exclusion_variable.is_some_and(|(_, exclusion_list)| is_excluded(url, &exclusion_list))
    {
        return Ok(None);
    }
    // curl never reads `HTTP_PROXY`, since a CGI program gets it from a request's `Proxy` header.
    // Outside CGI it has the lowest precedence here, so it applies if no other variable is set.
    let variable_names: &[_] = match (url.is_https(), get_variable("REQUEST_METHOD")) {
        (true, _) => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        (false, Some(_)) => &["http_proxy", "all_proxy", "ALL_PROXY"],
        (false, None) => &["http_proxy", "all_proxy", "ALL_PROXY", "HTTP_PROXY"],
    };
    let Some((variable, value)) = find_first_variable(variable_names) else { return Ok(None) };
    // The value may hold a password, so the message omits it.
    let proxy = parse_proxy(value.trim()).ok_or_else(|| {
        let message = format!(
            "invalid proxy in `{variable}`: expected [SCHEME://][USER:PASSWORD@]HOST[:PORT], where \
             SCHEME is http, https, socks4, socks4a, socks5 or socks5h"
        );
        Error::new(ErrorKind::InvalidOption, message)
    })?;
    Ok(Some(SelectedProxy { variable, proxy }))
}

/// `ureq` differs from curl in its default port, and in the meaning of `socks://`.
fn parse_proxy(value: &str) -> Option<Proxy> {
    let (scheme, address) = value.split_once("://").unwrap_or(("http", value));
    let scheme = if scheme.eq_ignore_ascii_case("socks") { "socks4" } else { scheme };
    let uri =
        format!("{scheme}://{address}").parse::<Uri>().ok().filter(has_valid_host_and_port)?;
    let default_port = match uri.port() {
        None if !scheme.eq_ignore_ascii_case("https") => ":1080",
        _ => "",
    };
    Proxy::new(&format!("{scheme}://{}{default_port}", uri.authority()?)).ok()
}

/// Whether `exclusion_list`, the value of `no_proxy`, has the host of `url`, its domain or its
/// network.
fn is_excluded(url: &HttpUrl, exclusion_list: &str) -> bool {
    let host = url.get_lowercase_host();
    let mut entries = exclusion_list.split([',', ' ', '\t']).filter(|entry| !entry.is_empty());
    exclusion_list.trim() == "*"
        || match host.trim_matches(['[', ']']).parse() {
            Ok(ip) => entries.any(|network| is_in_network(ip, network) == Some(true)),
            Err(_) => entries.any(|domain| is_in_domain(&host, domain)),
        }
}

fn is_in_domain(host: &str, domain: &str) -> bool {
    let domain = domain.trim_matches('.').to_ascii_lowercase();
    let subdomain = host.trim_end_matches('.').strip_suffix(&domain);
    subdomain.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
}

/// `network` is an IP address with an optional CIDR prefix length. `None` if it is not comparable.
fn is_in_network(ip: IpAddr, network: &str) -> Option<bool> {
    let (network_address, prefix_text) =
        network.split_once('/').map_or((network, None), |(network_address, prefix_text)| {
            (network_address, Some(prefix_text))
        });
    let (differing_bits, bit_count) = match (ip, network_address.parse().ok()?) {
        (IpAddr::V4(ip), IpAddr::V4(network_address)) => {
            (u128::from(ip.to_bits() ^ network_address.to_bits()), 32_u32)
        }
        (IpAddr::V6(ip), IpAddr::V6(network_address)) => {
            (ip.to_bits() ^ network_address.to_bits(), 128)
        }
        _ => return None,
    };
    let prefix_length = prefix_text.map_or(Ok(bit_count), str::parse).ok()?;
    Some(differing_bits.unbounded_shr(bit_count.checked_sub(prefix_length)?) == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `environment` is a list of `NAME=value`, separated by semicolons.
    fn select_with_environment(url: &str, environment: &str) -> Result<Option<SelectedProxy>> {
        select_proxy(&HttpUrl::parse(url).unwrap(), |name| {
            let mut variables = environment.split(';').filter_map(|pair| pair.split_once('='));
            variables.find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
        })
    }

    #[test]
    fn scheme_specific_variable_has_precedence_over_all_proxy() {
        for (url, environment, expected_variable) in [
            ("http://a.test", "HTTPS_PROXY=p;https_proxy=p", None),
            ("https://a.test", "http_proxy=p;HTTP_PROXY=p", None),
            ("http://a.test", "ALL_PROXY=p;http_proxy=p", Some("http_proxy")),
            ("https://a.test", "all_proxy=p;HTTPS_PROXY=p", Some("HTTPS_PROXY")),
            ("https://a.test", "HTTPS_PROXY=p;https_proxy=p", Some("https_proxy")),
            ("https://a.test", "https_proxy=;ALL_PROXY=p;all_proxy=p", Some("all_proxy")),
            ("http://a.test", "HTTP_PROXY=p;ALL_PROXY=p", Some("ALL_PROXY")),
            ("http://a.test", "HTTP_PROXY=p", Some("HTTP_PROXY")),
            ("http://a.test", "HTTP_PROXY=p;REQUEST_METHOD=GET", None),
            ("http://a.test", "http_proxy=p;NO_PROXY=*;no_proxy=b.test", Some("http_proxy")),
            ("http://127.0.0.1", "http_proxy=p", None),
        ] {
            let variable = select_with_environment(url, environment)
                .unwrap()
                .map(|selected_proxy| selected_proxy.variable);
            assert_eq!(variable, expected_variable, "{url} with {environment}");
        }
    }

    #[test]
    fn no_proxy_matches_domains_and_networks() {
        for (host, exclusion_list, is_direct) in [
            ("a.test", "*", true),
            ("cdn.a.test", "b.test, A.test", true),
            ("a.test.", ".a.test", true),
            ("data.test", "a.test", false),
            ("a.test", ".,,", false),
            ("192.0.2.7", "192.0.2.0/24", true),
            ("192.0.2.7", "192.0.2.8/29,2.7,192.0.2.7/33", false),
            ("[2001:db8::1]", "2001:db8::/32", true),
            ("[2001:db8::1]", "2001:db8::2", false),
        ] {
            let selected_proxy = select_with_environment(
                &format!("http://{host}"),
                &format!("ALL_PROXY=p;NO_PROXY={exclusion_list}"),
            );
            assert_eq!(
                selected_proxy.unwrap().is_none(),
                is_direct,
                "{host} with {exclusion_list}"
            );
        }
    }

    #[test]
    fn proxy_urls_have_the_defaults_of_curl() {
        use ureq::ProxyProtocol::{Http, Https, Socks4, Socks5h};
        for (value, protocol, port) in [
            ("p", Http, 1080),
            ("http://p:80/", Http, 80),
            ("https://p", Https, 443),
            ("socks://p", Socks4, 1080),
            ("SOCKS5H://ann:secret@[::1]:9", Socks5h, 9),
        ] {
            let proxy = parse_proxy(value).unwrap();
            assert_eq!((proxy.protocol(), proxy.port()), (protocol, port), "{value}");
        }
    }
}
