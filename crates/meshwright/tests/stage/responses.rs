//! Responses that are incomplete, encoded or not the requested file, and stale connections.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::thread;

use meshwright::http::Client;
use meshwright::{Loader, Model};

use crate::downloads::{RED_MTL, TRIANGLE_OBJ, compress_gzip, create_obj_with_library};
use crate::server::{Server, read_request};

const GLTF_JSON: &str = r#"{"asset":{"version":"2.0"},"buffers":[{"uri":"a.bin","byteLength":36}],
    "bufferViews":[{"buffer":0,"byteLength":36}],"nodes":[{"mesh":0}],
    "accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3"}],
    "meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],"scenes":[{"nodes":[0]}]}"#;

/// Calls `handler` with each connection, on a new thread, and returns the server's URL.
fn start_raw_server(handler: impl Fn(TcpStream) + Copy + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/a.obj", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || handler(stream));
        }
    });
    url
}

/// Closing a socket that has unread input sends a reset.
fn wait_for_unread_request(stream: &TcpStream) {
    _ = stream.peek(&mut [0]);
}

/// Loads a glTF file whose buffer is served with `headers` and `body`.
fn load_with_buffer(headers: &str, body: &[u8]) -> meshwright::Result<Model> {
    let (headers, body) = (headers.to_owned(), body.to_owned());
    let server = Server::start(move |path, response| match path {
        "/a.gltf" => response.send_ok(GLTF_JSON),
        _ => response.send_response("200 OK", &headers, &body),
    });
    Loader::new().load_url(&server.get_url("/a.gltf"))
}

#[test]
fn a_reset_in_a_body_with_no_length_fails_but_a_close_does_not() {
    let reset_url = start_raw_server(|mut stream| {
        wait_for_unread_request(&stream);
        stream.write_all(format!("HTTP/1.1 200 OK\r\n\r\n{TRIANGLE_OBJ}").as_bytes()).unwrap();
    });
    let error = Loader::new().load_url(&reset_url).unwrap_err();
    assert!(error.message.contains("is truncated"), "{error}");

    let closed_url = start_raw_server(|mut stream| {
        read_request(&stream);
        stream.write_all(format!("HTTP/1.1 200 OK\r\n\r\n{TRIANGLE_OBJ}").as_bytes()).unwrap();
    });
    assert_eq!(Loader::new().load_url(&closed_url).unwrap().counts().triangles, 1);
}

#[test]
fn partial_content_and_gzip_without_its_trailer_fail() {
    let server = Server::start(|path, mut response| match path {
        "/range" => response.send_response(
            "206 Partial Content",
            "Content-Range: bytes 0-31/64\r\n",
            TRIANGLE_OBJ,
        ),
        _ => {
            let gzip_bytes = compress_gzip(TRIANGLE_OBJ);
            response.write_head("200 OK", "Content-Encoding: identity, gzip\r\n");
            response.write_bytes(&gzip_bytes[..gzip_bytes.len() - 8]);
        }
    });
    for (path, expected_cause) in [("/range", "206"), ("/gzip", "is truncated")] {
        let error = Loader::new().load_url(&server.get_url(path)).unwrap_err();
        assert!(error.message.contains(expected_cause), "{error}");
    }
}

#[test]
fn a_request_on_a_stale_connection_is_retried() {
    let close_connection: fn(&TcpStream) = |stream| drop(read_request(stream));
    let send_timeout: fn(&TcpStream) = |mut stream| {
        read_request(stream);
        _ = stream.write_all(b"HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n");
    };
    for end_connection in [close_connection, wait_for_unread_request, send_timeout] {
        // Each connection serves one request, and appears open until the next one arrives.
        let url = start_raw_server(move |mut stream| {
            let is_library = read_request(&stream).contains("a.mtl");
            let body = if is_library { RED_MTL.into() } else { create_obj_with_library("a.mtl") };
            let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all((head + &body).as_bytes()).unwrap();
            end_connection(&stream);
        });
        let model = Client::new().load(&Loader::new(), &url).unwrap();
        assert_eq!(*model.warnings, []);
        assert_eq!(model.materials[0].base_color, [1.0, 0.0, 0.0, 1.0]);
    }
}

#[test]
fn content_encoding_is_a_list() {
    let positions = [[0.0_f32, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let buffer: &[u8] = bytemuck::cast_slice(&positions);
    for (codings, body) in [
        ("identity , GZIP", compress_gzip(buffer)),
        ("gzip,aws-chunked", compress_gzip(buffer)),
        ("gzip\r\nContent-Encoding: x-gzip", compress_gzip(compress_gzip(buffer))),
        ("UTF-8", buffer.to_vec()),
    ] {
        let model = load_with_buffer(&format!("Content-Encoding: {codings}\r\n"), &body).unwrap();
        assert_eq!(model.meshes[0].primitives[0].positions[..], positions, "{codings}");
    }
    for (codings, expected_cause) in
        [("identity, br", "\"br\""), ("lz4", "\"lz4\""), ("gzip,gzip,gzip", "3 codings")]
    {
        let result = load_with_buffer(&format!("Content-Encoding: {codings}\r\n"), buffer);
        assert!(result.unwrap_err().message.contains(expected_cause), "{codings}");
    }
}

#[test]
fn an_error_page_is_not_read_as_a_buffer() {
    const LOGIN_PAGE_HTML: &str = "<html><body>Please sign in to continue</body></html>";
    for (content_type, body) in [
        ("Text/HTML; charset=utf-8", "The requested file was not found on this server"),
        ("TEXT/HTML", LOGIN_PAGE_HTML),
        ("text/html", &format!("\u{feff}\n{LOGIN_PAGE_HTML}")),
        ("application/octet-stream", LOGIN_PAGE_HTML),
        ("application/xml", "<?xml version='1.0'?><Error>NoSuchKey</Error>"),
        ("text/plain", r#"{ "error": "the requested file was not found" }"#),
    ] {
        let result =
            load_with_buffer(&format!("Content-Type: {content_type}\r\n"), body.as_bytes());
        assert!(result.unwrap_err().message.contains("not found"), "{content_type}");
    }
}

#[test]
fn a_page_that_lists_an_obj_file_is_not_a_model() {
    let server = Server::start(|_, response| {
        response.send_ok(format!("<html><pre>\n{TRIANGLE_OBJ}</pre></html>"))
    });
    let error = Loader::new().load_url(&server.get_url("/a.obj")).unwrap_err();
    assert!(error.message.contains("HTML"), "{error}");
}

#[test]
fn valid_files_load_despite_an_html_media_type() {
    const HTML_HEADER: &str = "Content-Type: text/html\r\n";
    let mut buffer = [0; 36];
    buffer[..3].copy_from_slice(b"<p>");
    assert_eq!(load_with_buffer(HTML_HEADER, &buffer).unwrap().counts().vertices, 3);

    let server = Server::start(|path, response| match path {
        "/a.obj" => response.send_response("200 OK", HTML_HEADER, create_obj_with_library("a.mtl")),
        _ => response.send_response("200 OK", HTML_HEADER, RED_MTL),
    });
    assert_eq!(*Loader::new().load_url(&server.get_url("/a.obj")).unwrap().warnings, []);
}

#[test]
fn a_gltf_uri_is_requested_verbatim() {
    for uri in ["m.bin?v=2&key=a%2Fb", "a%2Bb.bin", "a+b.bin", "sub/a%20b.bin?x"] {
        let gltf_json = GLTF_JSON.replace("a.bin", uri);
        let server = Server::start(move |path, response| match path {
            "/site/m.gltf" => response.send_ok(&gltf_json),
            _ => response.send_ok([0; 36]),
        });
        let model = Client::new().load(&Loader::new(), &server.get_url("/site/m.gltf")).unwrap();
        assert_eq!(
            server.get_requested_paths(),
            ["/site/m.gltf".to_owned(), format!("/site/{uri}")]
        );
        assert_eq!(model.warnings[..], []);
    }
}
