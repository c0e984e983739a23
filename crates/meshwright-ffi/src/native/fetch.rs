//! Downloads that the host performs for a stage, as Unity does with `UnityWebRequest`.

use std::collections::BTreeMap;
use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use meshwright::files::{SideFileError, SideFiles};
use meshwright::host::download::{self, DownloadError, MAX_ERROR_PAGE_BYTES, ResponseStatus};
use meshwright::model::Buffer;
use meshwright::{CancelToken, Error, ErrorKind, Loader, Model, Pending, Stream, http};

use crate::handles::{Handle, HandleType};
use crate::pointer::{In, InString};
use crate::status::{FfiError, Result, Status, guard_call};

const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_CONCURRENT_RESOURCES: usize = 6;

/// The host's side of a download.
pub struct Download {
    pub url: String,
    pub is_resource: bool,
    message_sender: Sender<DownloadMessage>,
}

impl HandleType for Download {
    const TYPE_NAME: &str = "download";
}

enum DownloadMessage {
    Chunk { bytes: Vec<u8>, total_byte_count: Option<u64> },
    End(DownloadCompletion),
}

struct DownloadCompletion {
    /// The URL after redirects.
    final_url: Option<String>,
    /// 0 if the host's client reports none.
    http_status: u32,
    error_message: Option<String>,
}

/// The loader's side of a download.
struct ResponseReader<'a> {
    message_receiver: Receiver<DownloadMessage>,
    cancel_token: &'a CancelToken,
    chunk: Vec<u8>,
    total_byte_count: Option<u64>,
    received_byte_count: u64,
    completion: Option<DownloadCompletion>,
}

impl ResponseReader<'_> {
    /// Waits for the next message, and stores it in `chunk` or `completion`.
    fn receive_message(&mut self) -> meshwright::Result<()> {
        loop {
            if self.cancel_token.is_cancelled() {
                return Err(Error::new(ErrorKind::Cancelled, "cancelled"));
            }
            match self.message_receiver.recv_timeout(CANCEL_POLL_INTERVAL) {
                Ok(DownloadMessage::Chunk { bytes, total_byte_count }) => {
                    self.received_byte_count += bytes.len() as u64;
                    (self.chunk, self.total_byte_count) =
                        (bytes, total_byte_count.or(self.total_byte_count));
                }
                Ok(DownloadMessage::End(completion)) => self.completion = Some(completion),
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    let message = "the download was freed before `mw_download_end`";
                    return Err(io::Error::other(message).into());
                }
            }
            return Ok(());
        }
    }

    /// Checks the status, the error and the length of a download that has ended.
    fn check_completion(&self) -> std::result::Result<(), DownloadError> {
        let Some(DownloadCompletion { http_status, error_message, .. }) = &self.completion else {
            return Ok(());
        };
        if *http_status != 0 {
            let code = u16::try_from(*http_status).unwrap_or(u16::MAX);
            download::check_status(&ResponseStatus { code, ..Default::default() })?;
        }
        if let Some(error_message) = error_message {
            // An HTTP client's message may also quote a relative URL.
            let message = download::redact_urls_in_text(error_message);
            let redacted_words =
                Vec::from_iter(message.split(' ').map(meshwright::http::redact_url));
            return Err(Error::new(ErrorKind::Io, redacted_words.join(" ")).into());
        }
        self.total_byte_count.map_or(Ok(()), |total_byte_count| {
            download::check_body_length(self.received_byte_count, total_byte_count)
        })
    }

    /// Parses the body while it arrives.
    fn parse_model(&mut self, loader: &Loader, file_name: &str) -> meshwright::Result<Stream> {
        while self.chunk.is_empty() && self.completion.is_none() {
            self.receive_message()?;
        }
        let mut stream = loader.stream(file_name, self.total_byte_count);
        let mut page_detector = http::PageDetector::default();
        while self.completion.is_none() {
            page_detector.push(&self.chunk);
            // The status arrives last, and takes precedence over the parse error of an error page.
            if let Err(error) = stream.push(&self.chunk)
                && self.received_byte_count > MAX_ERROR_PAGE_BYTES as u64
            {
                return Err(error);
            }
            self.receive_message()?;
        }
        self.check_completion()?;
        page_detector.check()?;
        Ok(stream)
    }

    fn read_resource(mut self) -> std::result::Result<Buffer<u8>, DownloadError> {
        let mut bytes = Vec::new();
        while self.completion.is_none() {
            self.receive_message()?;
            download::check_resource_size(self.received_byte_count)?;
            bytes.append(&mut self.chunk);
        }
        self.check_completion()?;
        download::check_resource_body(None, &bytes)?;
        Ok(bytes.into())
    }
}

/// Requests one model from the host, and then its external resources.
pub struct HostFetcher<'a> {
    pub download_sender: &'a Sender<Download>,
    pub cancel_token: &'a CancelToken,
}

impl HostFetcher<'_> {
    pub fn load_model(&self, loader: &Loader, url: &str) -> meshwright::Result<Model> {
        let file_name = http::file_name(url).unwrap_or_else(|| "the model".into());
        let mut response = self.start_download(url.into(), false);
        let stream =
            response.parse_model(loader, &file_name).map_err(|error| error.in_file(&file_name))?;
        let final_url = response.completion.and_then(|completion| completion.final_url);
        self.fetch_resources(stream.end()?, final_url.as_deref().unwrap_or(url))
    }

    fn start_download(&self, url: String, is_resource: bool) -> ResponseReader<'_> {
        let (message_sender, message_receiver) = mpsc::channel();
        // If the stage has been freed, this drops `message_sender`, and the reader reports that.
        _ = self.download_sender.send(Download { url, is_resource, message_sender });
        ResponseReader {
            message_receiver,
            cancel_token: self.cancel_token,
            chunk: Vec::new(),
            total_byte_count: None,
            received_byte_count: 0,
            completion: None,
        }
    }

    /// Only this thread blocks on the host. If the thread pool did, it would deadlock with a host
    /// that is waiting for the pool, as during a first pick.
    fn fetch_resources(
        &self,
        mut pending_load: Pending,
        model_url: &str,
    ) -> meshwright::Result<Model> {
        let mut resources = FetchedResources::default();
        let is_active = || !self.cancel_token.is_cancelled();
        while let missing_paths @ [_, ..] = &pending_load.wanted(&resources)[..]
            && is_active()
        {
            for path_batch in
                missing_paths.chunks(MAX_CONCURRENT_RESOURCES).take_while(|_| is_active())
            {
                let urls = path_batch.iter().map(|path| http::side_file_url(model_url, path));
                let responses =
                    Vec::from_iter(urls.map(|url| Some(self.start_download(url?, true))));
                for (path, response) in path_batch.iter().zip(responses) {
                    let response = response.ok_or(DownloadError::OutsideOrigin);
                    let result = response.and_then(ResponseReader::read_resource);
                    resources.0.insert(path.clone(), result.map_err(Into::into));
                }
            }
        }
        pending_load.finish(&resources)
    }
}

type ResourceResult = std::result::Result<Buffer<u8>, SideFileError>;

#[derive(Default)]
struct FetchedResources(BTreeMap<String, ResourceResult>);

impl SideFiles for FetchedResources {
    fn read(&self, path: &str) -> ResourceResult {
        self.0.get(path).cloned().unwrap_or(Err(SideFileError::NotYet))
    }

    fn accepts_uris(&self) -> bool {
        true
    }
}

fn send_message(download: Handle, message: DownloadMessage) -> Result {
    let result = download.get::<Download>()?.message_sender.send(message);
    result.map_err(|_| FfiError::new(Status::Cancelled, "the load of this download has ended"))
}

/// Passes the next bytes of a download; `total` is its size in bytes, or 0 if that is unknown.
///
/// `MW_STATUS_CANCELLED` means that you can abort the download. Push 0 bytes to check only that.
#[unsafe(no_mangle)]
pub extern "C" fn mw_download_push(
    download: Handle,
    bytes: In<u8>,
    size: usize,
    total: f64,
) -> Status {
    guard_call(|| {
        let bytes = bytes.read_slice("bytes", size)?.into_owned();
        let total_byte_count = (total > 0.0).then_some(total as u64);
        send_message(download, DownloadMessage::Chunk { bytes, total_byte_count })
    })
}

/// Ends a download. `url` is null, or the URL after redirects. `error` is null unless the transfer
/// failed.
#[unsafe(no_mangle)]
pub extern "C" fn mw_download_end(
    download: Handle,
    http_status: u32,
    url: InString,
    error: InString,
) -> Status {
    guard_call(|| {
        let (final_url, error_message) = (url.read_optional("url")?, error.read_optional("error")?);
        send_message(
            download,
            DownloadMessage::End(DownloadCompletion { final_url, http_status, error_message }),
        )
    })
}

#[cfg(test)]
mod tests {
    use std::thread;

    use meshwright::WarningKind;

    use super::*;

    const TRIANGLE_OBJ_TEXT: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    const LOGIN_PAGE_HTML: &str = "<!DOCTYPE html><html><body>Please sign in</body></html>";

    /// The status, body, declared size and error that the host reports.
    type MockResponse<'a> = (u32, &'a str, Option<u64>, Option<&'a str>);

    /// Loads a model from a mock host that completes its downloads with `responses`, in order.
    fn load_from_host(responses: &[MockResponse]) -> meshwright::Result<Model> {
        let (download_sender, download_receiver) = mpsc::channel::<Download>();
        thread::scope(|scope| {
            scope.spawn(move || {
                for (
                    &(http_status, body, total_byte_count, error_message),
                    Download { message_sender, .. },
                ) in responses.iter().zip(download_receiver)
                {
                    let completion = DownloadCompletion {
                        final_url: None,
                        http_status,
                        error_message: error_message.map(String::from),
                    };
                    message_sender
                        .send(DownloadMessage::Chunk { bytes: body.into(), total_byte_count })
                        .unwrap();
                    message_sender.send(DownloadMessage::End(completion)).unwrap();
                }
            });
            let (download_sender, cancel_token) = (download_sender, &CancelToken::new());
            let fetcher = HostFetcher { download_sender: &download_sender, cancel_token };
            fetcher.load_model(&Loader::new(), "http://a.test/a")
        })
    }

    #[test]
    fn partial_response_is_an_error() {
        let error = load_from_host(&[(206, TRIANGLE_OBJ_TEXT, None, None)]).unwrap_err();
        assert!(error.message.contains("status 206"), "{error}");
        let error = load_from_host(&[(200, TRIANGLE_OBJ_TEXT, Some(1000), None)]).unwrap_err();
        assert!(error.message.contains("32 of 1000 bytes"), "{error}");
        let gzip_length = Some(50);
        let model = load_from_host(&[(200, TRIANGLE_OBJ_TEXT, gzip_length, None)]).unwrap();
        assert_eq!(model.counts().triangles, 1);
    }

    #[test]
    fn html_page_is_rejected_as_a_model() {
        let source_listing = format!("<pre>\n{TRIANGLE_OBJ_TEXT}</pre>");
        let error = load_from_host(&[(200, &source_listing, None, None)]).unwrap_err();
        assert!(error.message.contains("HTML"), "{error}");
    }

    #[test]
    fn html_page_with_status_200_is_a_missing_resource() {
        let gltf_json = r#"{"asset":{"version":"2.0"},"buffers":[{"uri":"a.bin","byteLength":36}],
            "bufferViews":[{"buffer":0,"byteLength":36}],"nodes":[{"mesh":0}],
            "accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3"}],
            "meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],"scenes":[{"nodes":[0]}]}"#;
        let error =
            load_from_host(&[(200, gltf_json, None, None), (200, LOGIN_PAGE_HTML, None, None)])
                .unwrap_err();
        assert!(error.message.contains("not found"), "{error}");

        let obj_text = format!("mtllib a.mtl\nusemtl red\n{TRIANGLE_OBJ_TEXT}");
        let [warnings_for_html_page, warnings_for_404] =
            [(200, LOGIN_PAGE_HTML), (404, "")].map(|(status, body)| {
                load_from_host(&[(200, &obj_text, None, None), (status, body, None, None)])
                    .unwrap()
                    .warnings
            });
        assert_eq!(warnings_for_html_page.count(WarningKind::MissingFile), 1);
        assert_eq!(warnings_for_html_page, warnings_for_404);
    }

    #[test]
    fn url_in_a_host_error_is_redacted() {
        let message = Some("GET http://ann:secret@a.test/a?key=secret failed for /a?key=secret");
        let error = load_from_host(&[(0, "", None, message)]).unwrap_err();
        assert_eq!(error.message, "GET http://a.test/a?key=*** failed for /a?key=***");
    }
}
