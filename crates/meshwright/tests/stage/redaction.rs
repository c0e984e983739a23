//! Errors and events contain no passwords or query values.

use meshwright::Loader;
use meshwright::http::redact_url;
use meshwright::stage::{Driver, Event};

use crate::server::Server;

#[test]
fn urls_are_redacted_even_if_malformed_and_paths_are_unchanged() {
    for (url, expected_url) in [
        ("https://ann:secret@a.test:8/a?k=secret&secret#secret", "https://a.test:8/a?k=***&***"),
        ("http://secret@[::1]:8/tex@2x.png?secret==", "http://[::1]:8/tex@2x.png?***"),
        ("http://ann:se@cret@a.test?to=a@b", "http://a.test?to=***"),
        ("http://ann:se/cret@a.test/a?k=secret", "http://a.test/a?k=***"),
        ("http://ann:/secret@a.test/a", "http://a.test/a"),
        ("http://ann:se?cret@a.test/a", "http://***"),
        ("http://ann:se#cret@a.test/a", "http://***"),
        ("http://ann:secret/a", "http://ann:***/a"),
        ("ftp:/ann:secret@a.test/a", "ftp:/a.test/a"),
        ("//ann:secret@a.test/a", "//a.test/a"),
        ("../a.bin?next=http://ann:secret@a.test", "../a.bin?next=***"),
        ("file:///C:/me@home/a.obj", "file:///C:/me@home/a.obj"),
        ("C:/me@home/why? #1.obj", "C:/me@home/why? #1.obj"),
    ] {
        assert_eq!(redact_url(url), expected_url);
    }
}

#[test]
fn errors_and_events_contain_no_credentials() {
    let server = Server::start(|path, response| match path.split('?').next().unwrap() {
        "/to-ftp" => response.send_redirect("ftp://ann:secret@127.0.0.1/a.obj?key=secret"),
        "/to-malformed-url" => response.send_redirect("http://ann:secret/secret@127.0.0.1/a.obj"),
        "/invalid" => response.send_ok("v 0 0 zero\n"),
        _ => response.send_not_found(),
    });
    let paths = ["/missing", "/invalid", "/to-ftp", "/to-malformed-url"];
    let valid_urls =
        paths.map(|path| server.get_url(path).replace("//", "//ann:secret@") + "?key=secret");
    let malformed_urls =
        ["http://ann:secret@127.0.0.1:99999/?key=secret", "htp://ann:secret@127.0.0.1/"];
    for url in valid_urls.iter().map(String::as_str).chain(malformed_urls) {
        let error = Loader::new().load_url(url).unwrap_err();
        assert!(!format!("{error:?}").contains("secret"), "{error}");

        let mut driver = Driver::new();
        driver.stage.request("model", url);
        for argument in [serde_json::json!(url), serde_json::json!({ "url": [url] })] {
            driver.stage.send("LoadObjModel", &argument.to_string()).unwrap_err();
        }
        let events = driver.wait();
        assert!(matches!(events.last(), Some(Event::Failed { request: Some(_), .. })));
        assert!(!format!("{events:?}").contains("secret"), "{events:?}");
    }
    assert_eq!(server.get_requested_paths()[0], "/missing?key=secret");
}

#[test]
fn the_default_label_of_a_url_is_redacted() {
    let server = Server::start(|_, response| response.send_ok("v 0 0 0\np 1\n"));
    let (url, mut driver) = (server.get_url("/a.obj?key=secret"), Driver::new());
    driver.stage.send("LoadObjModel", &serde_json::json!({ "url": url }).to_string()).unwrap();
    driver.wait();
    assert_eq!(driver.stage.get(&url).unwrap().look.label, server.get_url("/a.obj?key=***"));
}
