//! Proxy variables, against mock proxies on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread;

use crate::sources::server::Server;
use crate::{ProcessOutput, Sandbox, TRIANGLE_OBJ, assert_contains};

/// The URL of a model on `origin_server`. Its host, `127.1`, resolves to loopback without DNS, but
/// is not a spelling that the client exempts from proxies.
fn get_model_url(origin_server: &Server) -> String {
    origin_server.get_url("/a.obj").replace("127.0.0.1", "127.1")
}

fn run_info(url: &str, environment: &[(&str, &str)]) -> ProcessOutput {
    let sandbox = Sandbox::new(&[]);
    let mut command = sandbox.create_command(&format!("info {url}"));
    command.env_clear().envs(environment.iter().copied()).output().unwrap().into()
}

#[test]
fn http_url_uses_only_proxy_variables_for_its_scheme() {
    for (variable_name, no_proxy_hosts, is_proxied) in [
        ("http_proxy", "", true),
        ("ALL_PROXY", "other.test", true),
        ("HTTPS_PROXY", "", false),
        ("http_proxy", "other.test 127.1", false),
    ] {
        let [origin_server, proxy] =
            [(); 2].map(|()| Server::start(|_, response| response.send_ok(TRIANGLE_OBJ)));
        let url = get_model_url(&origin_server);
        let output =
            run_info(&url, &[(variable_name, &proxy.get_url("")), ("NO_PROXY", no_proxy_hosts)]);
        assert_eq!(output.exit_code, Some(0), "{}", output.stderr);
        assert_eq!(
            proxy.get_requested_paths(),
            Vec::from_iter(is_proxied.then_some(url)),
            "{variable_name}"
        );
        assert_eq!(origin_server.get_requested_paths().is_empty(), is_proxied, "{variable_name}");
    }
}

#[test]
fn socks_proxy_forwards_request() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy_url = format!("socks5://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        // RFC 1928: a greeting with one method, then a request for an IPv4 address.
        stream.read_exact(&mut [0; 3]).unwrap();
        stream.write_all(&[5, 0]).unwrap();
        stream.read_exact(&mut [0; 10]).unwrap();
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        write!(stream, "HTTP/1.1 200 OK\r\n\r\n{TRIANGLE_OBJ}").unwrap();
    });
    let origin_server = Server::start(|_, response| response.send_not_found());
    let output = run_info(&get_model_url(&origin_server), &[("ALL_PROXY", &proxy_url)]);
    assert_eq!(output.exit_code, Some(0), "{}", output.stderr);
    assert!(origin_server.get_requested_paths().is_empty());
}

#[test]
fn unusable_proxy_fails_load() {
    let origin_server = Server::start(|_, response| response.send_ok(TRIANGLE_OBJ));
    let disconnecting_proxy_url =
        Server::start(|_, response| drop(response)).get_url("").replace("//", "//a:secret@");
    for proxy_url in
        ["gopher://a:secret@127.0.0.1", "127.0.0.1:99999", "http://", &disconnecting_proxy_url]
    {
        let output = run_info(&get_model_url(&origin_server), &[("all_proxy", proxy_url)]);
        assert_eq!(output.exit_code, Some(1), "{proxy_url}");
        assert_contains(&output.stderr, "`all_proxy`");
        assert!(!output.stderr.contains("secret"), "{}", output.stderr);
    }
    assert!(origin_server.get_requested_paths().is_empty());
}
