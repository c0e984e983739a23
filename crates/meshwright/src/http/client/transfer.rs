//! One GET request with its redirects. Every step blocks, so a transfer has its own thread.

use std::cell::Cell;
use std::io::{self, Read};
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use ureq::Body;
use ureq::http::{Response, StatusCode, header};

use super::Client;
use super::connection::is_disconnect;
use super::proxy::{SelectedProxy, select_proxy};
use super::url::HttpUrl;
use crate::files::check_expansion;
use crate::http::error::DownloadError;
use crate::http::response::{ResponseStatus, check_status, parse_content_codings};
use crate::http::url::{check_redirect, create_redirect_error, is_redirect};

const MAX_CHUNK_BYTES: usize = 256 << 10;

type Result<T, E = DownloadError> = std::result::Result<T, E>;

/// A transfer sends one `Head`, any number of `Chunk`s and one `End`. An error ends the sequence.
pub(super) enum TransferMessage {
    Head(ResponseHead),
    Chunk(Chunk),
    End,
}

pub(crate) struct ResponseHead {
    /// The URL after redirects.
    pub url: HttpUrl,
    /// The size of the encoded body, in bytes.
    pub content_length: Option<u64>,
    pub is_compressed: bool,
    pub content_type: Option<String>,
}

pub(crate) struct Chunk {
    /// Decoded bytes.
    pub bytes: Vec<u8>,
    /// The number of encoded bytes received since the start of the body.
    pub encoded_byte_count: u64,
}

pub(super) struct Transfer {
    pub client: Client,
    /// For an external resource, the URL whose origin no redirect may leave.
    pub model_url: Option<HttpUrl>,
    pub sender: SyncSender<Result<TransferMessage>>,
}

impl Transfer {
    /// Downloads `url`. Stops early if the receiver is dropped.
    pub fn run(self, url: HttpUrl) {
        if let Err(error) = self.stream_response(url) {
            _ = self.sender.send(Err(error));
        }
    }

    fn stream_response(&self, url: HttpUrl) -> Result<()> {
        let (url, response) = self.follow_redirects(url)?;
        let content_encoding = get_header(&response, header::CONTENT_ENCODING).unwrap_or_default();
        let codings = parse_content_codings(&content_encoding, &["gzip"])?;
        self.send_message(TransferMessage::Head(ResponseHead {
            url,
            content_length: response.body().content_length(),
            is_compressed: !codings.is_empty(),
            content_type: get_header(&response, header::CONTENT_TYPE),
        }))?;

        let encoded_byte_count = Cell::new(0);
        let reader = response.into_body().into_reader();
        let mut body: Box<dyn Read> =
            Box::new(CountingReader { reader, byte_count: &encoded_byte_count });
        for _ in codings {
            body = Box::new(MultiGzDecoder::new(body));
        }
        let (mut buffer, mut decoded_byte_count) = (vec![0; MAX_CHUNK_BYTES], 0);
        loop {
            let read_byte_count =
                body.read(&mut buffer).map_err(|error| self.convert_error(error.into()))?;
            if read_byte_count == 0 {
                return self.send_message(TransferMessage::End);
            }
            decoded_byte_count += read_byte_count as u64;
            let (bytes, encoded_byte_count) =
                (buffer[..read_byte_count].to_vec(), encoded_byte_count.get());
            check_expansion(encoded_byte_count, decoded_byte_count)?;
            self.send_message(TransferMessage::Chunk(Chunk { bytes, encoded_byte_count }))?;
        }
    }

    fn send_message(&self, message: TransferMessage) -> Result<()> {
        let send_result = self.sender.send(Ok(message));
        send_result.map_err(|_| DownloadError::from_message("the download's receiver was dropped"))
    }

    /// Returns the final URL and its successful response.
    fn follow_redirects(&self, mut url: HttpUrl) -> Result<(HttpUrl, Response<Body>)> {
        let mut redirect_count = 0;
        loop {
            let response = self.send_request(&url)?;
            let status = response.status();
            let location = get_header(&response, header::LOCATION);
            let Some(location) = location.filter(|_| is_redirect(status.as_u16())) else {
                check_status(&ResponseStatus {
                    code: status.as_u16(),
                    reason: status.canonical_reason().unwrap_or_default(),
                    content_range: get_header(&response, header::CONTENT_RANGE).as_deref(),
                    is_range_requested: false,
                })?;
                return Ok((url, response));
            };
            let target_url = url.resolve_reference(&location);
            check_redirect(&url.to_unredacted_string(), &target_url, redirect_count)?;
            url = HttpUrl::parse(&target_url).map_err(|_| create_redirect_error(&target_url))?;
            if let Some(model_url) = &self.model_url {
                model_url.check_resource(&url)?;
            }
            redirect_count += 1;
        }
    }

    /// Sends one GET. A server may close an idle connection just as it is reused, so a request that
    /// finds its connection closed is retried once (RFC 9112, section 9.3.1).
    fn send_request(&self, url: &HttpUrl) -> Result<Response<Body>> {
        let get_variable =
            |name: &str| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
        let selected_proxy = select_proxy(url, get_variable)?;
        let configure_request = || {
            let request = self.client.agent.get(&url.0).header(header::ACCEPT_ENCODING, "gzip");
            request
                .config()
                .proxy(selected_proxy.as_ref().map(|selected_proxy| selected_proxy.proxy.clone()))
        };
        let mut response_result = configure_request().build().call();
        let is_timeout =
            |response: &Response<Body>| response.status() == StatusCode::REQUEST_TIMEOUT;
        if response_result.as_ref().map_or_else(is_disconnect, is_timeout) {
            // The other pooled connections are probably stale too, so this opens a new one.
            response_result = configure_request().max_idle_age(Duration::ZERO).build().call();
        }
        response_result.map_err(|error| match (self.convert_error(error), &selected_proxy) {
            (DownloadError::Other(error), Some(SelectedProxy { variable, .. })) => {
                let message = format!("{} (using the proxy in `{variable}`)", error.message);
                DownloadError::from_message(message)
            }
            (error, _) => error,
        })
    }

    fn convert_error(&self, error: ureq::Error) -> DownloadError {
        DownloadError::from_message(match error {
            ureq::Error::Timeout(_) => {
                return DownloadError::IdleTimeout(self.client.limits.silence);
            }
            error if is_disconnect(&error) => {
                "the download is truncated: the connection closed before the end of the file".into()
            }
            ureq::Error::Io(error) => format!("the download failed: {error}"),
            error => format!("the download failed: {error}"),
        })
    }
}

/// The value of the header `name`, or `None` if it is absent or empty. The lines of
/// `Content-Encoding`, which is a list, are joined.
fn get_header(response: &Response<Body>, name: header::HeaderName) -> Option<String> {
    let line_count = if name == header::CONTENT_ENCODING { usize::MAX } else { 1 };
    let lines = response.headers().get_all(name).into_iter().take(line_count);
    let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
    Some(lines.join(",")).filter(|value| !value.is_empty())
}

struct CountingReader<'a, R> {
    reader: R,
    byte_count: &'a Cell<u64>,
}

impl<R: Read> Read for CountingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read_byte_count = self.reader.read(buffer)?;
        self.byte_count.update(|byte_count| byte_count + read_byte_count as u64);
        Ok(read_byte_count)
    }
}
