//! The downloads of one model and its external resources, which share one [`DownloadBudget`].

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::Client;
use super::transfer::{Chunk, ResponseHead, Transfer, TransferMessage};
use super::url::HttpUrl;
use crate::files::{SideFileError, SideFiles};
use crate::http::budget::DownloadBudget;
use crate::http::error::DownloadError;
use crate::http::error_page::check_resource_body;
use crate::http::response::check_resource_size;
use crate::model::Buffer;
use crate::task::CancelToken;
use crate::{Error, Result};

/// How often a load that waits for the network checks for cancellation and its time limit.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The number of chunks that may be buffered between the socket and the parser.
const MAX_QUEUED_CHUNKS: usize = 16;

/// The receiving end of a [`Transfer`]. Dropping it stops the transfer.
pub(crate) struct ResponseBody(Receiver<Result<TransferMessage, DownloadError>>);

pub(crate) struct Session {
    client: Client,
    cancel_token: CancelToken,
    start_time: Instant,
    budget: DownloadBudget,
}

impl Session {
    pub fn new(client: Client, cancel_token: CancelToken) -> Self {
        let budget = DownloadBudget::new(client.limits);
        Self { client, cancel_token, start_time: Instant::now(), budget }
    }

    /// Requests `url`, and waits for the response's headers. For an external resource, `model_url`
    /// confines redirects to its origin.
    pub fn start_download(
        &self,
        url: HttpUrl,
        model_url: Option<HttpUrl>,
    ) -> Result<(ResponseHead, ResponseBody), DownloadError> {
        self.check_limits()?;
        self.budget.check_idle_timeouts()?;
        let (sender, receiver) = mpsc::sync_channel(MAX_QUEUED_CHUNKS);
        let transfer = Transfer { client: self.client.clone(), model_url, sender };
        thread::Builder::new()
            .name("meshwright-http".into())
            .spawn(move || transfer.run(url))
            .map_err(Error::from)?;
        let body = ResponseBody(receiver);
        let TransferMessage::Head(head) = self.receive_message(&body)? else {
            unreachable!("a transfer sends the response head first")
        };
        self.budget.record_content_length(head.content_length.unwrap_or(0));
        self.check_limits()?;
        Ok((head, body))
    }

    /// Waits for the next chunk of `body`. Returns `None` at its end.
    pub fn receive_chunk(&self, body: &ResponseBody) -> Result<Option<Chunk>, DownloadError> {
        let TransferMessage::Chunk(chunk) = self.receive_message(body)? else { return Ok(None) };
        self.budget.consume(chunk.bytes.len() as u64);
        self.check_limits()?;
        Ok(Some(chunk))
    }

    /// Fails if the load is cancelled, or has exceeded its size or time limit.
    pub fn check_limits(&self) -> Result<()> {
        self.cancel_token.check()?;
        self.budget.check(self.start_time.elapsed())
    }

    fn receive_message(&self, body: &ResponseBody) -> Result<TransferMessage, DownloadError> {
        loop {
            let receive_result = body.0.recv_timeout(POLL_INTERVAL);
            self.check_limits()?;
            return match receive_result {
                Ok(Err(DownloadError::IdleTimeout(_))) => Err(self.budget.record_idle_timeout()),
                Ok(message) => message,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    Err(DownloadError::from_message("the download thread panicked"))
                }
            };
        }
    }
}

/// Reads external resources from the model's origin.
pub(crate) struct HttpResolver {
    pub session: Session,
    /// The model's URL after redirects.
    pub model_url: HttpUrl,
}

impl HttpResolver {
    fn download_resource(&self, path: &str) -> Result<Vec<u8>, DownloadError> {
        let url = self.model_url.resolve_resource(path)?;
        let (head, body) = self.session.start_download(url, Some(self.model_url.clone()))?;
        check_resource_size(head.content_length.unwrap_or(0))?;
        let mut content = Vec::new();
        while let Some(chunk) = self.session.receive_chunk(&body)? {
            check_resource_size((content.len() + chunk.bytes.len()) as u64)?;
            content.extend_from_slice(&chunk.bytes);
        }
        check_resource_body(head.content_type.as_deref(), &content)?;
        Ok(content)
    }
}

impl SideFiles for HttpResolver {
    fn read(&self, path: &str) -> Result<Buffer<u8>, SideFileError> {
        Ok(self.download_resource(path)?.into())
    }

    fn accepts_uris(&self) -> bool {
        true
    }
}
