//! A host for native programs, which loads a stage's requests from disk or over HTTP.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::settings::redact_source;
use super::{Content, Event, RequestId, Stage};
use crate::http::{self, Client};
use crate::{CancelToken, Error, ErrorKind, Loader, Model, Progress, Result};

/// Loads the paths and http(s) URLs that its stage requests, concurrently and in the background.
///
/// ```no_run
/// use meshwright::stage::{Driver, Event};
///
/// let mut driver = Driver::new();
/// driver.stage.request("north", "https://example.com/north.obj");
/// driver.stage.request("south", "south.obj");
/// for event in driver.wait() {
///     if let Event::Failed { message, .. } = event {
///         eprintln!("{message}");
///     }
/// }
/// ```
pub struct Driver {
    /// The stage whose requests are loaded.
    pub stage: Stage,
    open_source: Arc<OpenSource>,
    max_concurrent_loads: usize,
    configure_loader: Box<dyn Fn(Loader) -> Loader + Send>,
    active_loads: BTreeMap<RequestId, CancelToken>,
    sender: Sender<LoadMessage>,
    receiver: Receiver<LoadMessage>,
}

/// Loads a source. The token is the one that cancels the loader.
type OpenSource = dyn Fn(&Loader, &str, &CancelToken) -> Result<Model> + Send + Sync;

fn create_default_opener(client: Client) -> Arc<OpenSource> {
    Arc::new(move |loader, source, _| match http::is_url(source) {
        true => client.load(loader, source),
        false => loader.load(source),
    })
}

/// An update from a load thread, which is stale once the token is cancelled.
type LoadMessage = (RequestId, CancelToken, LoadUpdate);

enum LoadUpdate {
    Progress(Progress),
    Finished(Result<Content>),
}

impl Default for Driver {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            stage: Stage::new(),
            open_source: create_default_opener(Client::new()),
            max_concurrent_loads: 8,
            configure_loader: Box::new(|loader| loader),
            active_loads: BTreeMap::new(),
            sender,
            receiver,
        }
    }
}

impl Driver {
    /// Creates a driver with an empty stage and up to 8 concurrent loads. Dropping it cancels them.
    pub fn new() -> Self {
        Self::default()
    }

    /// Downloads with `client`, whose limits then apply.
    #[must_use]
    pub fn client(self, client: Client) -> Self {
        Self { open_source: create_default_opener(client), ..self }
    }

    /// Loads each source with `open_source`, on the request's thread, instead of from disk or the
    /// client. `open_source` should return promptly once the token is cancelled.
    #[must_use]
    pub fn open_with(
        self,
        open_source: impl Fn(&Loader, &str, &CancelToken) -> Result<Model> + Send + Sync + 'static,
    ) -> Self {
        Self { open_source: Arc::new(open_source), ..self }
    }

    /// Sets `max_concurrent_loads`, with a minimum of 1. Further requests are queued.
    #[must_use]
    pub fn at_once(self, max_concurrent_loads: usize) -> Self {
        Self { max_concurrent_loads: max_concurrent_loads.max(1), ..self }
    }

    /// Applies `configure_loader` to each request's loader, for options that settings lack, such as
    /// normals.
    #[must_use]
    pub fn configure(self, configure_loader: impl Fn(Loader) -> Loader + Send + 'static) -> Self {
        Self { configure_loader: Box::new(configure_loader), ..self }
    }

    /// Applies load results, starts queued requests, and returns the stage's events.
    /// It never blocks, so call it every frame.
    pub fn update(&mut self) -> Vec<Event> {
        while let Ok(message) = self.receiver.try_recv() {
            self.apply_message(message);
        }
        self.active_loads.retain(|_, cancel_token| !cancel_token.is_cancelled());
        while self.active_loads.len() < self.max_concurrent_loads
            && let Some(&request) = self
                .stage
                .pending_requests
                .keys()
                .find(|request| !self.active_loads.contains_key(request))
        {
            if let Err(error) = self.start_load(request) {
                self.stage.finish(request, Err(error));
            }
        }
        let mut events = self.stage.take_events();
        for event in &mut events {
            // The driver fetches the source, so its caller does not need a URL's credentials.
            if let Event::Requested { source, .. } = event {
                *source = redact_source(source);
            }
        }
        events
    }

    /// Calls [`update`](Self::update) until every request has ended, and returns all the events.
    pub fn wait(&mut self) -> Vec<Event> {
        let mut events = self.update();
        while !self.active_loads.is_empty()
            && let Ok(message) = self.receiver.recv()
        {
            self.apply_message(message);
            events.extend(self.update());
        }
        events
    }

    fn apply_message(&mut self, (request, cancel_token, update): LoadMessage) {
        match update {
            _ if cancel_token.is_cancelled() => {}
            LoadUpdate::Progress(progress) => self.stage.report(request, progress),
            LoadUpdate::Finished(result) => self.stage.finish(request, result),
        }
    }

    /// Each load has a dedicated thread, because on the shared pool, a load that waits for a slow
    /// server would block the others.
    fn start_load(&mut self, request: RequestId) -> Result<()> {
        let pending_request = &self.stage.pending_requests[&request];
        let (sender, message_token) = (self.sender.clone(), pending_request.cancel_token.clone());
        let send_update = move |update| _ = sender.send((request, message_token.clone(), update));
        let send_progress = send_update.clone();
        let loader = (self.configure_loader)(pending_request.loader()?)
            .on_progress(move |progress| send_progress(LoadUpdate::Progress(progress)));
        let (source, open_source) = (pending_request.source().to_owned(), self.open_source.clone());
        let cancel_token = pending_request.cancel_token.clone();
        thread::Builder::new().name("meshwright-load".into()).spawn(move || {
            let load_content = || open_source(&loader, &source, &cancel_token).map(Content::from);
            // A panic must also end the request.
            let result = panic::catch_unwind(AssertUnwindSafe(load_content)).unwrap_or_else(|_| {
                Err(Error::new(ErrorKind::Malformed, "internal error: the reader panicked")
                    .in_file(&source))
            });
            #[cfg(feature = "pick")]
            let picking_job = result.as_ref().ok().map(Content::prepare_picking);
            send_update(LoadUpdate::Finished(result));
            #[cfg(feature = "pick")]
            picking_job.into_iter().for_each(|run_job| run_job());
        })?;
        self.active_loads.insert(request, pending_request.cancel_token.clone());
        Ok(())
    }
}
