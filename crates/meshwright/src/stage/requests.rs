//! Requests, and the ordering rule that makes the result independent of their completion order.

use super::settings::redact_source;
use super::{Entry, Event, Look, Mode, RequestId, Settings, Stage, Staged};
use crate::{CancelToken, Color, ErrorKind, Loader, Progress, Result};

/// A pending request.
pub struct Request {
    id: String,
    source: String,
    settings: Settings,
    /// `None` once a later command has reused or removed `id`. Only a replace stays pending after
    /// that, because its success still removes earlier models.
    pub(super) look: Option<Look>,
    /// Cancelled when the request ends, for any reason.
    pub(super) cancel_token: CancelToken,
}

impl Request {
    /// The id that the model will have.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The URL or path to fetch.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The settings as they were when the request was made.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// [`Settings::loader`], with cancellation when the request ends or the stage is dropped.
    pub fn loader(&self) -> Result<Loader> {
        Ok(self.settings.loader()?.cancel_with(self.cancel_token.clone()))
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.cancel_token.cancel();
    }
}

impl<C: Staged> Stage<C> {
    /// The settings that the next request will capture.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes the settings of later requests. Invalid settings are rejected.
    pub fn set_settings(&mut self, settings: Settings) -> Result<()> {
        _ = settings.loader()?;
        self.settings = settings;
        Ok(())
    }

    /// Changes only the colour of later requests.
    pub fn set_load_color(&mut self, color: Option<Color>) {
        self.settings.color = color;
    }

    /// Requests the model at `source` from the host, to be added as `id` with the current settings.
    pub fn request(&mut self, id: &str, source: &str) -> RequestId {
        self.create_request(id, source, self.settings.clone())
    }

    /// As [`request`](Self::request), with `settings` instead of the current ones.
    pub fn request_with(
        &mut self,
        id: &str,
        source: &str,
        settings: Settings,
    ) -> Result<RequestId> {
        _ = settings.loader()?;
        Ok(self.create_request(id, source, settings))
    }

    /// Adds loaded `content` unchanged, as a request that succeeds immediately.
    pub fn add(&mut self, id: &str, content: impl Into<C>) -> RequestId {
        self.add_content(id, content.into(), Mode::Add)
    }

    /// As [`add`](Self::add), but removes all other models and cancels all pending requests.
    pub fn replace(&mut self, id: &str, content: impl Into<C>) -> RequestId {
        self.add_content(id, content.into(), Mode::Replace)
    }

    /// The pending request, or `None` if it has ended and need not be fetched.
    pub fn pending(&self, request: RequestId) -> Option<&Request> {
        self.pending_requests.get(&request)
    }

    /// Whether any request is pending.
    pub fn is_loading(&self) -> bool {
        !self.pending_requests.is_empty()
    }

    /// Emits [`Event::Progress`] if `request` is pending.
    pub fn report(&mut self, request: RequestId, Progress { done, total }: Progress) {
        if let Some(pending_request) = self.pending_requests.get(&request) {
            self.events.push(Event::Progress {
                request,
                id: pending_request.id.clone(),
                done,
                total,
            });
        }
    }

    /// Ends `request` with the host's load `result`, which is dropped if the request has ended.
    pub fn finish(&mut self, request: RequestId, result: Result<C>) {
        match result {
            Ok(content) => self.complete_request(request, content),
            Err(error) if error.kind == ErrorKind::Cancelled => self.cancel(request),
            Err(mut error) => {
                error.file = error.file.as_deref().map(redact_source);
                if let Some(id) = self.remove_pending_request(request) {
                    let (request, message) = (Some(request), error.to_string());
                    self.events.push(Event::Failed { request, id: Some(id), message });
                }
            }
        }
    }

    /// Cancels `request`, if it is pending.
    pub fn cancel(&mut self, request: RequestId) {
        if let Some(id) = self.remove_pending_request(request) {
            self.events.push(Event::Cancelled { request, id });
        }
    }

    /// Removes the model with this `id`, and any that pending requests would add as `id`.
    /// Returns whether `id` had a model or a pending request.
    pub fn remove(&mut self, id: &str) -> bool {
        let has_request = self.requests_by_id.contains_key(id);
        self.end_earlier_requests_for_id(id, self.get_next_request_id());
        self.update_selection_and_origin();
        has_request
    }

    /// Removes and frees every model, and cancels every pending request. Settings are kept.
    pub fn clear(&mut self) {
        self.end_earlier_requests(self.get_next_request_id());
        self.update_selection_and_origin();
    }

    fn get_next_request_id(&self) -> RequestId {
        RequestId(self.last_request_number + 1)
    }

    fn create_request(&mut self, id: &str, source: &str, settings: Settings) -> RequestId {
        let (request, id, source) = (self.get_next_request_id(), id.to_owned(), source.to_owned());
        self.last_request_number = request.0;
        self.requests_by_id.entry(id.clone()).or_default().push(request);
        let pending_request = Request {
            id: id.clone(),
            source: source.clone(),
            settings: settings.clone(),
            look: Some(Look::new(&id, settings.color)),
            cancel_token: CancelToken::new(),
        };
        self.pending_requests.insert(request, pending_request);
        self.events.push(Event::Requested { request, id, source, settings });
        request
    }

    fn add_content(&mut self, id: &str, content: C, mode: Mode) -> RequestId {
        let request = self.create_request(id, "", Settings { mode, ..Settings::default() });
        self.complete_request(request, content);
        request
    }

    fn complete_request(&mut self, request: RequestId, content: C) {
        let Some(mut pending_request) = self.pending_requests.remove(&request) else { return };
        let id = std::mem::take(&mut pending_request.id);
        match pending_request.settings.mode {
            Mode::Add => self.end_earlier_requests_for_id(&id, request),
            Mode::Replace => self.end_earlier_requests(request),
        }
        if let Some(look) = pending_request.look.take() {
            let entry = Entry { request, id: id.clone(), look: look.clone(), content };
            if self.entries.is_empty() {
                self.choose_origin(Some(entry.bounds()));
            }
            self.entries.insert(request, entry);
            self.events.push(Event::Added { request, id: id.clone(), look });
        }
        self.update_selection_and_origin();
        self.events.push(Event::Loaded { request, id });
    }

    /// Returns the model id of `request`, or `None` if it was not pending.
    fn remove_pending_request(&mut self, request: RequestId) -> Option<String> {
        let id = std::mem::take(&mut self.pending_requests.remove(&request)?.id);
        self.unregister_request(&id, request);
        Some(id)
    }

    fn end_earlier_requests(&mut self, cutoff_request: RequestId) {
        let earlier_pending_requests =
            self.pending_requests.range(..cutoff_request).map(|(&request, _)| request);
        let earlier_loaded_requests =
            self.entries.range(..cutoff_request).map(|(&request, _)| request);
        let earlier_requests: Vec<_> =
            earlier_pending_requests.chain(earlier_loaded_requests).collect();
        for request in earlier_requests {
            self.end_request(request);
        }
    }

    fn end_earlier_requests_for_id(&mut self, id: &str, cutoff_request: RequestId) {
        let requests = self.requests_by_id.get(id).cloned().unwrap_or_default();
        for request in requests.into_iter().filter(|&request| request < cutoff_request) {
            match self.pending_requests.get_mut(&request) {
                Some(pending_request) if pending_request.settings.mode == Mode::Replace => {
                    pending_request.look = None;
                    self.unregister_request(id, request);
                }
                _ => self.end_request(request),
            }
        }
    }

    /// Cancels `request` if it is pending, and otherwise removes its model.
    fn end_request(&mut self, request: RequestId) {
        self.cancel(request);
        if let Some(Entry { id, .. }) = self.entries.remove(&request) {
            self.unregister_request(&id, request);
            self.events.push(Event::Removed { request, id });
        }
    }

    /// Clears the selection if its model was removed, and resets the origin of an empty stage.
    fn update_selection_and_origin(&mut self) {
        if self.selection.as_ref().is_some_and(|id| self.get(id).is_none()) {
            self.select(None);
        }
        if self.entries.is_empty() {
            self.choose_origin(None);
        }
    }
}
