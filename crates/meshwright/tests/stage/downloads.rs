//! Loading by URL: request order, redirects, external resources and limits.

use std::io::Write;
use std::thread;
use std::time::Duration;

use meshwright::http::{Client, Limits};
use meshwright::model::Pixels;
use meshwright::stage::{Driver, Event};
use meshwright::{CancelToken, ErrorKind, Loader, Model, WarningKind};

use crate::server::{Latch, ResponseWriter, Server};

pub const TRIANGLE_OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
pub const RED_MTL: &str = "newmtl red\nKd 1 0 0\n";

pub fn create_obj_with_library(library_path: &str) -> String {
    format!(
        "mtllib {library_path}\nusemtl red\nvt 0 0\n{}",
        TRIANGLE_OBJ.replace("f 1 2 3", "f 1/1 2/1 3/1")
    )
}

fn load_url(url: &str) -> meshwright::Result<Model> {
    Loader::new().load_url(url)
}

pub fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn send_load_message(driver: &mut Driver, id: &str, url: &str) {
    driver
        .stage
        .send("LoadObjModel", &serde_json::json!({ "id": id, "url": url }).to_string())
        .unwrap();
}

/// Updates as a frame loop would, until `id` is on the stage.
fn update_until_added(driver: &mut Driver, id: &str) -> Vec<Event> {
    let mut events = Vec::new();
    while driver.stage.get(id).is_none() {
        assert!(driver.stage.is_loading(), "{events:?}");
        thread::sleep(Duration::from_millis(2));
        events.extend(driver.update());
    }
    events
}

/// Sends half of the body, and the second half once `latch` is released.
fn send_stalled_body(mut response: ResponseWriter, latch: &Latch) {
    response.write_head("200 OK", &format!("Content-Length: {}\r\n", TRIANGLE_OBJ.len() * 2));
    response.write_bytes(TRIANGLE_OBJ);
    latch.wait();
    response.write_bytes(TRIANGLE_OBJ);
}

fn start_stalling_server() -> (Server, Latch) {
    let latch = Latch::default();
    let handler_latch = latch.clone();
    let server = Server::start(move |path, response| match path {
        "/slow" => send_stalled_body(response, &handler_latch),
        "/unresponsive" => handler_latch.wait(),
        "/slow-library" => response.send_ok(create_obj_with_library("slow")),
        _ => response.send_ok(TRIANGLE_OBJ),
    });
    (server, latch)
}

#[test]
fn each_request_captures_the_current_colour() {
    let (server, latch) = start_stalling_server();
    let mut driver = Driver::new();
    // More slow downloads than a small machine has cores: they must not block the last one.
    let colors = ["#ff0000", "#00ff00", "", "#0000ff", "orange", "#123456"];
    for (index, color) in colors.into_iter().enumerate() {
        driver.stage.send("SetLoadObjModelColor", color).unwrap();
        send_load_message(
            &mut driver,
            &index.to_string(),
            &server.get_url(if index < 5 { "/slow" } else { "/fast" }),
        );
    }
    update_until_added(&mut driver, "5");
    assert!(driver.stage.ids().eq(["5"]));
    latch.release();
    driver.wait();

    let entry_colors: Vec<_> = driver.stage.entries().map(|entry| entry.look.color).collect();
    assert_eq!(entry_colors, colors.map(|css_color| css_color.parse().ok()));
    assert_eq!(
        driver.stage.get("0").unwrap().to_model().materials[0].base_color,
        [1.0, 0.0, 0.0, 1.0]
    );
}

#[test]
fn a_replace_request_cancels_a_slow_download_without_waiting_for_it() {
    let (server, latch) = start_stalling_server();
    let mut driver = Driver::new();
    send_load_message(&mut driver, "old", &server.get_url("/slow"));
    driver.stage.send("SetLoadObjModelGlobalParam", r#"{"addMode":false}"#).unwrap();
    send_load_message(&mut driver, "new", &server.get_url("/fast"));

    assert!(
        driver
            .wait()
            .iter()
            .any(|event| matches!(event, Event::Cancelled { id, .. } if id == "old"))
    );
    latch.release();
    assert!(driver.stage.ids().eq(["new"]));
}

#[test]
fn an_invalid_response_fails_its_request_and_leaves_the_stage_unchanged() {
    let server = Server::start(|path, mut response| match path {
        "/valid" => response.send_ok(TRIANGLE_OBJ),
        "/server-error" => response.send_response("500 Internal Server Error", "", TRIANGLE_OBJ),
        "/page" => response.send_response(
            "200 OK",
            "Content-Type: text/html\r\n",
            "<!DOCTYPE html>\n<html>Sign in</html>",
        ),
        "/truncated" => {
            response.write_head("200 OK", "Content-Length: 999\r\n");
            response.write_bytes(TRIANGLE_OBJ);
        }
        "/truncated-chunks" => {
            response.write_head("200 OK", "Transfer-Encoding: chunked\r\n");
            response.write_bytes(format!("{:x}\r\n{TRIANGLE_OBJ}\r\n", TRIANGLE_OBJ.len()));
        }
        "/truncated-gzip" => response.send_response(
            "200 OK",
            "Content-Encoding: gzip\r\n",
            &compress_gzip(TRIANGLE_OBJ)[..24],
        ),
        "/closed" => {}
        "/brotli" => response.send_response("200 OK", "Content-Encoding: br\r\n", "?"),
        "/loop" => response.send_redirect("/loop"),
        "/to-file-url" => response.send_redirect("file:///model.obj"),
        _ => response.send_not_found(),
    });
    let mut driver = Driver::new();
    send_load_message(&mut driver, "model", &server.get_url("/valid"));
    driver.wait();
    driver.stage.send("SetLoadObjModelGlobalParam", r#"{"addMode":false}"#).unwrap();

    for (path, expected_cause) in [
        ("/missing", "404 Not Found"),
        ("/server-error", "500 Internal Server Error"),
        ("/page", "HTML"),
        ("/truncated", "is truncated"),
        ("/truncated-chunks", "is truncated"),
        ("/truncated-gzip", "is truncated"),
        ("/closed", "is truncated"),
        ("/brotli", r#"Content-Encoding "br""#),
        ("/loop", "more than 10 times"),
        ("/to-file-url", "not safe to follow"),
    ] {
        send_load_message(&mut driver, "model", &server.get_url(path));
        let mut events = driver.wait();
        events.retain(|event| !matches!(event, Event::Requested { .. } | Event::Progress { .. }));
        let [Event::Failed { message, .. }] = &events[..] else { panic!("{path}: {events:?}") };
        assert!(
            message.starts_with(&server.get_url(path)) && message.contains(expected_cause),
            "{message}"
        );
    }
    assert_eq!(driver.stage.get("model").unwrap().request.0, 1);
}

#[test]
fn paths_and_urls_load_sequentially_with_a_concurrency_of_one() {
    let server = Server::start(|_, response| response.send_ok(TRIANGLE_OBJ));
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model.obj");
    std::fs::write(&path, TRIANGLE_OBJ).unwrap();
    let mut driver = Driver::new().at_once(1).configure(|loader| loader.scale(2.0));
    driver.stage.request("disk", path.to_str().unwrap());
    driver.stage.request("removed", &server.get_url("/removed"));
    driver.stage.request("web", &server.get_url("/web"));
    driver.stage.remove("removed");
    driver.wait();

    assert!(driver.stage.ids().eq(["disk", "web"]));
    assert_eq!(
        (server.get_requested_paths(), driver.stage.bounds().max),
        (vec!["/web".into()], [2.0, 2.0, 0.0])
    );
}

#[test]
fn gzip_is_decoded_as_a_content_coding_and_as_a_file_format() {
    const GZIP_HEADER: &str = "Content-Encoding: gzip\r\n";
    let server = Server::start(|path, response| match path {
        "/encoded.obj" => response.send_response(
            "200 OK",
            GZIP_HEADER,
            compress_gzip(create_obj_with_library("a.mtl")),
        ),
        "/file.obj.gz" => response.send_ok(compress_gzip(create_obj_with_library("a.mtl"))),
        "/both.obj.gz" => response.send_response(
            "200 OK",
            GZIP_HEADER,
            compress_gzip(compress_gzip(create_obj_with_library("a.mtl"))),
        ),
        _ => response.send_response("200 OK", GZIP_HEADER, compress_gzip(RED_MTL)),
    });
    for path in ["/encoded.obj", "/file.obj.gz", "/both.obj.gz"] {
        let mut driver = Driver::new();
        driver.stage.request("model", &server.get_url(path));
        let events = driver.wait();
        assert!(events.iter().any(
            |event| matches!(event, Event::Progress { done, total, .. } if Some(*done) == *total)
        ));
        assert_eq!(
            driver.stage.get("model").unwrap().to_model().materials[0].base_color[..2],
            [1.0, 0.0]
        );
    }
}

#[test]
fn resources_resolve_against_the_url_after_redirects() {
    let texture_png = Pixels { width: 1, height: 1, rgba: vec![[9; 4]] }.to_png().unwrap();
    let storage_server = Server::start(move |path, response| match path {
        "/v2/%E9%9A%A7%20%E9%81%93.obj?key=1" => {
            response.send_ok(create_obj_with_library("mats\\50% #1.mtl"))
        }
        "/v2/mats/50%25%20%231.mtl" => {
            response.send_ok(format!("{RED_MTL}map_Kd ../../tex/a.png\n"))
        }
        "/tex/a.png" => response.send_redirect("../b.png"),
        "/b.png" => response.send_ok(&texture_png),
        _ => response.send_not_found(),
    });
    let target_url = storage_server.get_url("/v2/隧 道.obj?key=1");
    let redirect_server = Server::start(move |_, response| response.send_redirect(&target_url));

    let model = load_url(&redirect_server.get_url("/latest#part")).unwrap();
    assert_eq!(*model.warnings, []);
    assert!(model.materials[0].base_color_texture.is_some());
    assert_eq!(redirect_server.get_requested_paths(), ["/latest"]);
}

#[test]
fn resources_are_never_requested_from_another_origin() {
    let cross_origin_server = Server::start(|_, response| response.send_ok(RED_MTL));
    let cross_origin_url = cross_origin_server.get_url("/secret.mtl");
    // The default prefix makes a hidden directory, which is rejected before any request.
    let directory = tempfile::TempDir::with_prefix("origin").unwrap();
    let private_path = directory.path().join("secret.mtl");
    std::fs::write(&private_path, RED_MTL).unwrap();
    let server =
        Server::start(move |path, response| match path {
            "/absolute" => response.send_ok(create_obj_with_library(&cross_origin_url)),
            "/redirected" => response.send_ok(create_obj_with_library("redirect.mtl")),
            "/redirect.mtl" => response.send_redirect(&cross_origin_url),
            "/file" => response
                .send_ok(create_obj_with_library(&format!("file://{}", private_path.display()))),
            "/no-scheme" => response
                .send_ok(create_obj_with_library(cross_origin_url.trim_start_matches("http:"))),
            "/path" => response.send_ok(create_obj_with_library(private_path.to_str().unwrap())),
            _ => response.send_not_found(),
        });
    for (path, expected_kind) in [
        ("/absolute", WarningKind::OutsideRoot),
        ("/redirected", WarningKind::OutsideRoot),
        ("/file", WarningKind::OutsideRoot),
        ("/no-scheme", WarningKind::MissingFile),
        ("/path", WarningKind::MissingFile),
    ] {
        let warnings = load_url(&server.get_url(path)).unwrap().warnings;
        assert_eq!(warnings.count(expected_kind), 1, "{path}: {warnings:?}");
    }
    assert!(cross_origin_server.get_requested_paths().is_empty());
}

#[test]
fn a_fallback_page_with_status_200_counts_as_a_missing_resource() {
    let server = Server::start(|path, response| match path {
        "/model.obj" => response.send_ok(create_obj_with_library("C:\\work\\a.mtl")),
        _ => response.send_response(
            "200 OK",
            "Content-Type: text/html; charset=utf-8\r\n",
            "<html></html>",
        ),
    });
    let warnings = load_url(&server.get_url("/model.obj")).unwrap().warnings;
    assert!(warnings.iter().any(|warning| warning.message.contains("a.mtl")), "{warnings:?}");
    assert_eq!(server.get_requested_paths(), ["/model.obj", "/work/a.mtl", "/a.mtl"]);
}

#[test]
fn a_parse_error_is_reported_before_the_download_ends() {
    let server = Server::start(|_, mut response| {
        response.write_head("200 OK", "");
        response.write_bytes("v 0 0 zero\n");
        while response.write_bytes(TRIANGLE_OBJ.repeat(1000)) {}
    });
    let client = Client::with_limits(Limits { bytes: 200 << 20, ..Limits::default() });
    assert_eq!(client.load(&Loader::new(), &server.get_url("/")).unwrap_err().line, Some(1));
}

#[test]
fn the_idle_timeout_and_the_time_limit_fail_the_load() {
    let (server, latch) = start_stalling_server();
    let timeout = Duration::from_millis(150);
    let idle_limited_client = Client::with_limits(Limits { silence: timeout, ..Limits::default() });
    let time_limited_client = Client::with_limits(Limits { time: timeout, ..Limits::default() });
    for (client, path) in [
        (&idle_limited_client, "/unresponsive"),
        (&idle_limited_client, "/slow"),
        (&time_limited_client, "/slow"),
        (&time_limited_client, "/slow-library"),
    ] {
        let error = client.load(&Loader::new(), &server.get_url(path)).unwrap_err();
        assert!(error.message.starts_with("timed out"), "{path}: {error}");
    }
    latch.release();
}

#[test]
fn the_size_limit_applies_to_announced_streamed_and_decompressed_bytes() {
    let server = Server::start(|path, mut response| match path {
        "/declared" => response.write_head("200 OK", "Content-Length: 18000000000000000000\r\n"),
        "/inflated" => response.send_response(
            "200 OK",
            "Content-Encoding: gzip\r\n",
            compress_gzip(TRIANGLE_OBJ.repeat(9000)),
        ),
        "/with-library" => response.send_ok(create_obj_with_library("unbounded")),
        "/with-declared" => response.send_ok(create_obj_with_library("declared")),
        _ => {
            response.write_head("200 OK", "");
            while response.write_bytes(TRIANGLE_OBJ.repeat(100)) {}
        }
    });
    let client = Client::with_limits(Limits { bytes: 100_000, ..Limits::default() });
    for path in ["/declared", "/inflated", "/unbounded", "/with-library", "/with-declared"] {
        assert_eq!(
            client.load(&Loader::new(), &server.get_url(path)).unwrap_err().kind,
            ErrorKind::TooLarge
        );
    }
}

#[test]
fn a_gzip_content_coding_is_limited_in_its_expansion_ratio() {
    let server = Server::start(|_, response| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        encoder.write_all(("#".repeat(4095) + "\n").repeat(256).as_bytes()).unwrap();
        response.send_response(
            "200 OK",
            "Content-Encoding: gzip\r\n",
            encoder.finish().unwrap().repeat(200),
        )
    });
    let error = load_url(&server.get_url("/bomb.obj")).unwrap_err();
    assert!(error.message.contains("100 times its size"), "{error}");
}

#[test]
fn a_stalled_download_can_be_cancelled() {
    let (server, latch) = start_stalling_server();
    let cancel_token = CancelToken::new();
    let loader =
        Loader::new().cancel_with(cancel_token.clone()).on_progress(move |_| cancel_token.cancel());
    assert_eq!(loader.load_url(&server.get_url("/slow")).unwrap_err().kind, ErrorKind::Cancelled);
    latch.release();
}

#[test]
fn errors_omit_passwords_and_invalid_urls_are_rejected() {
    let server = Server::start(|_, response| response.send_not_found());
    let error = load_url(&server.get_url("/a.obj").replace("//", "//ann:secret@")).unwrap_err();
    assert_eq!(error.file, Some(server.get_url("/a.obj")));
    for url in ["a.obj", "http://", "ftp://127.0.0.1/a.obj", "http://127.0.0.1:99999/a.obj"] {
        assert_eq!(load_url(url).unwrap_err().kind, ErrorKind::InvalidOption, "{url}");
    }
}
