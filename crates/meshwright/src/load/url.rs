//! Loading from an http or https URL.

use std::sync::{Arc, LazyLock};

use super::Loader;
use crate::files::SideFiles;
use crate::http::client::{HttpResolver, HttpUrl, ResponseBody, ResponseHead, Session};
use crate::http::response::check_resource_size;
use crate::http::{Client, PageDetector};
use crate::model::Buffer;
use crate::{Model, Progress, Result};

static DEFAULT_CLIENT: LazyLock<Client> = LazyLock::new(Client::new);

impl Loader {
    /// Loads the model at an http or https URL, within the default [`Limits`](crate::http::Limits).
    pub fn load_url(&self, url: &str) -> Result<Model> {
        DEFAULT_CLIENT.load(self, url)
    }

    /// Downloads the whole file at `url`, which may have up to 4 GiB. Also returns the source of
    /// its external resources, which shares the download's limits.
    pub(crate) fn download_url(
        &self,
        url: &str,
    ) -> Result<(Buffer<u8>, Arc<dyn SideFiles + Send>)> {
        let url = HttpUrl::parse(url)?;
        let (content, resolver) = download_file(self, &url).map_err(|error| error.in_file(url))?;
        Ok((content.into(), Arc::new(resolver)))
    }
}

impl Client {
    /// Loads the model at `url` and its external resources, with `loader`'s options.
    pub fn load(&self, loader: &Loader, url: &str) -> Result<Model> {
        let url = HttpUrl::parse(url)?;
        download_model(self, loader, &url).map_err(|error| error.in_file(url))
    }
}

fn download_model(client: &Client, loader: &Loader, url: &HttpUrl) -> Result<Model> {
    loader.placement.validate()?;
    let download = Download::start(client, loader, url)?;
    // Progress counts encoded bytes, which the parser does not see.
    let loader_without_progress = Loader { on_progress: None, ..loader.clone() };
    let decoded_size = download.head.content_length.filter(|_| !download.head.is_compressed);
    let mut stream = loader_without_progress.stream(&url.to_string(), decoded_size);
    let (resolver, page_detector) = download.read_body(loader, |bytes| stream.push(bytes))?;
    let model = stream.finish(&resolver);
    // A reader reports an external resource that exceeded a limit only as a warning.
    resolver.session.check_limits()?;
    // The parser's error has precedence, since it may name the format.
    model.and_then(|model| page_detector.check().map(|()| model))
}

fn download_file(loader: &Loader, url: &HttpUrl) -> Result<(Vec<u8>, HttpResolver)> {
    let mut content = Vec::new();
    let download = Download::start(&DEFAULT_CLIENT, loader, url)?;
    let (resolver, page_detector) = download.read_body(loader, |bytes| {
        check_resource_size((content.len() + bytes.len()) as u64)?;
        content.extend_from_slice(bytes);
        Ok(())
    })?;
    page_detector.check().map(|()| (content, resolver))
}

/// A response whose headers have arrived.
struct Download {
    session: Session,
    head: ResponseHead,
    body: ResponseBody,
}

impl Download {
    fn start(client: &Client, loader: &Loader, url: &HttpUrl) -> Result<Self> {
        let session = Session::new(client.clone(), loader.cancel.clone());
        let (head, body) = session.start_download(url.clone(), None)?;
        Ok(Self { session, head, body })
    }

    /// Passes each decoded chunk to `on_chunk`, and reports progress to `loader`.
    fn read_body(
        self,
        loader: &Loader,
        mut on_chunk: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<(HttpResolver, PageDetector)> {
        let Self { session, head, body } = self;
        let mut page_detector = PageDetector::default();
        while let Some(chunk) = session.receive_chunk(&body)? {
            page_detector.push(&chunk.bytes);
            on_chunk(&chunk.bytes)?;
            if let Some(on_progress) = &loader.on_progress {
                on_progress(Progress {
                    done: chunk.encoded_byte_count,
                    total: head.content_length,
                });
            }
        }
        Ok((HttpResolver { session, model_url: head.url }, page_detector))
    }
}
