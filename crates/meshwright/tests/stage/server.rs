//! An HTTP server on loopback whose responses each test writes as raw bytes.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

pub struct Server {
    port: u16,
    requested_paths: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Calls `handler` with the path of each request, on a new thread.
    pub fn start(handler: impl Fn(&str, ResponseWriter) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let server = Self { port, requested_paths: Arc::default() };
        let (handler, requested_paths) = (Arc::new(handler), server.requested_paths.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (handler, requested_paths) = (handler.clone(), requested_paths.clone());
                thread::spawn(move || {
                    let request_line = read_request(&stream);
                    let Some(path) = request_line.split(' ').nth(1) else { return };
                    requested_paths.lock().unwrap().push(path.to_owned());
                    handler(path, ResponseWriter(stream));
                });
            }
        });
        server
    }

    pub fn get_url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn get_requested_paths(&self) -> Vec<String> {
        self.requested_paths.lock().unwrap().clone()
    }
}

/// Reads the head of one request, and returns its request line.
pub fn read_request(stream: &TcpStream) -> String {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head_lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    head_lines.into_iter().next().unwrap_or_default()
}

/// An open connection, which closes when it is dropped.
pub struct ResponseWriter(TcpStream);

impl ResponseWriter {
    /// Each line of `headers` must end with CRLF.
    pub fn write_head(&mut self, status: &str, headers: &str) {
        self.write_bytes(format!("HTTP/1.1 {status}\r\nConnection: close\r\n{headers}\r\n"));
    }

    /// Returns whether the client is still connected.
    pub fn write_bytes(&mut self, bytes: impl AsRef<[u8]>) -> bool {
        self.0.write_all(bytes.as_ref()).is_ok()
    }

    pub fn send_response(mut self, status: &str, headers: &str, body: impl AsRef<[u8]>) {
        self.write_head(status, &format!("{headers}Content-Length: {}\r\n", body.as_ref().len()));
        self.write_bytes(body);
    }

    pub fn send_ok(self, body: impl AsRef<[u8]>) {
        self.send_response("200 OK", "", body);
    }

    pub fn send_not_found(self) {
        self.send_response("404 Not Found", "", "");
    }

    pub fn send_redirect(self, location: &str) {
        self.send_response("302 Found", &format!("Location: {location}\r\n"), "");
    }
}

/// Blocks handlers until the test releases it, so that no test depends on timing.
#[derive(Clone, Default)]
pub struct Latch(Arc<(Mutex<bool>, Condvar)>);

impl Latch {
    pub fn release(&self) {
        let (is_released, condition_variable) = &*self.0;
        *is_released.lock().unwrap() = true;
        condition_variable.notify_all();
    }

    #[track_caller]
    pub fn wait(&self) {
        const TIMEOUT: Duration = Duration::from_secs(60);
        let (is_released, condition_variable) = &*self.0;
        let guard = is_released.lock().unwrap();
        let wait_result =
            condition_variable.wait_timeout_while(guard, TIMEOUT, |is_released| !*is_released);
        assert!(
            !wait_result.unwrap().1.timed_out(),
            "the latch was not released within {TIMEOUT:?}"
        );
    }
}
