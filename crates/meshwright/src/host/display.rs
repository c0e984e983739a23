//! Decides which models an engine displays while uploads are pending or have failed.
//!
//! A [`Stage`](crate::stage::Stage) removes replaced models as soon as their replacement is parsed,
//! but an engine needs several more frames to upload it, and the upload can fail. [`DisplayState`]
//! retains the replaced models until the upload succeeds, and restores them if it fails.
//!
//! In each frame, a host does the following, and applies every [`Command`] after each call:
//!
//! 1. Pass all stage events to [`handle_event`](DisplayState::handle_event), then call
//!    [`end_batch`](DisplayState::end_batch).
//! 2. Call [`roll_back`](DisplayState::roll_back), then repeat step 1 for the events it causes.
//!
//! The host also reports the result of each upload, and each explicit removal.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::stage::{Event, RequestId};

/// An action for the host, which keys the engine objects of each model by a [`RequestId`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// Create the hidden root object of the request's model.
    Create(RequestId),
    /// Upload the request's model, display it, and call [`DisplayState::finish_upload`]. If the
    /// request has no objects because a later command removed its id, finish it immediately.
    Upload(RequestId),
    /// Keep the model displayed as it is, but exclude it from lookup, selection and origin changes,
    /// because it is no longer on the stage.
    Retain(RequestId),
    /// Destroy the model's objects, and cancel its upload. Each model is destroyed exactly once.
    Destroy(RequestId),
    /// Remove the model with this id from the stage, because its upload failed.
    RemoveFromStage(String),
    /// Add the retained model to the stage again, with its current look.
    AddToStage(RequestId),
    /// Key the objects of a retained model by `request`, which has restored it, and apply the look
    /// of that request. The application gets no `loaded` notification for `request`.
    Restore {
        /// The previous key.
        retained_request: RequestId,
        /// The new key.
        request: RequestId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum UploadStatus {
    Pending,
    Succeeded,
    /// The model's objects are destroyed, but it is on the stage until the rollback.
    Failed,
}

#[derive(Debug)]
struct StagedModel {
    id: String,
    status: UploadStatus,
}

/// A model that is displayed, but is no longer on the stage.
#[derive(Debug)]
struct RetainedModel {
    request: RequestId,
    id: String,
    /// The request whose upload must succeed before this model is destroyed. `None` between the
    /// `Removed` event and the `Loaded` event that identifies the replacement.
    replaced_by: Option<RequestId>,
}

/// The state machine for replacement and rollback of the models of one stage.
#[derive(Debug, Default)]
pub struct DisplayState {
    pending_requests: BTreeSet<RequestId>,
    staged_models: BTreeMap<RequestId, StagedModel>,
    /// The keys of `staged_models` with [`UploadStatus::Failed`], so that an idle frame scans nothing.
    failed_requests: BTreeSet<RequestId>,
    retained_models: Vec<RetainedModel>,
    /// Models to restore, for which [`Command::AddToStage`] is not yet issued.
    restore_queue: VecDeque<RetainedModel>,
    /// Models for which [`Command::AddToStage`] is issued, and no `Added` event has arrived.
    restoring_models: Vec<RetainedModel>,
    commands: VecDeque<Command>,
}

impl DisplayState {
    /// Creates the state for a stage whose events have not been taken yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Processes the next event of the stage.
    pub fn handle_event(&mut self, event: &Event) {
        match *event {
            Event::Requested { request, .. } => self.handle_requested(request),
            Event::Added { request, ref id, .. } => self.handle_added(request, id),
            Event::Loaded { request, .. } => self.handle_loaded(request),
            Event::Failed { request: Some(request), .. } | Event::Cancelled { request, .. } => {
                self.handle_aborted(request);
            }
            Event::Removed { request, .. } => self.handle_removed(request),
            _ => {}
        }
    }

    /// Processes [`Event::Requested`], for a binding that has flattened the event.
    pub fn handle_requested(&mut self, request: RequestId) {
        self.pending_requests.insert(request);
    }

    /// Processes [`Event::Added`], for a binding that has flattened the event.
    pub fn handle_added(&mut self, request: RequestId, id: &str) {
        let (command, status) = match self.restoring_models.iter().position(|model| model.id == id)
        {
            Some(index) => {
                let retained_request = self.restoring_models.remove(index).request;
                (Command::Restore { retained_request, request }, UploadStatus::Succeeded)
            }
            None => (Command::Create(request), UploadStatus::Pending),
        };
        self.staged_models.insert(request, StagedModel { id: id.to_owned(), status });
        self.commands.push_back(command);
    }

    /// Processes [`Event::Loaded`], for a binding that has flattened the event.
    pub fn handle_loaded(&mut self, request: RequestId) {
        self.pending_requests.remove(&request);
        let is_restored = self
            .staged_models
            .get(&request)
            .is_some_and(|model| model.status == UploadStatus::Succeeded);
        if !is_restored {
            self.reassign_replacement(None, Some(request));
            self.commands.push_back(Command::Upload(request));
        }
    }

    /// Processes [`Event::Failed`] or [`Event::Cancelled`], for a binding that has flattened it.
    pub fn handle_aborted(&mut self, request: RequestId) {
        self.pending_requests.remove(&request);
    }

    /// Processes [`Event::Removed`], for a binding that has flattened the event.
    pub fn handle_removed(&mut self, request: RequestId) {
        self.failed_requests.remove(&request);
        // Models that were retained for `request` now depend on the request that replaces it.
        self.reassign_replacement(Some(request), None);
        let Some(StagedModel { id, status }) = self.staged_models.remove(&request) else { return };
        match status {
            UploadStatus::Succeeded => {
                self.retained_models.push(RetainedModel { request, id, replaced_by: None });
                self.commands.push_back(Command::Retain(request));
            }
            UploadStatus::Pending => self.commands.push_back(Command::Destroy(request)),
            UploadStatus::Failed => {}
        }
    }

    /// Destroys removed models that have no replacement. Call it when the stage has no more events.
    pub fn end_batch(&mut self) {
        self.destroy_retained(|model| model.replaced_by.is_none());
    }

    /// Reports the result of [`Command::Upload`]. Success destroys the models that `request`
    /// replaced, and failure destroys the model of `request`. A cancelled upload needs no report.
    pub fn finish_upload(&mut self, request: RequestId, has_succeeded: bool) {
        match self.staged_models.get_mut(&request) {
            Some(model) if model.status != UploadStatus::Pending => return,
            Some(model) if has_succeeded => model.status = UploadStatus::Succeeded,
            Some(model) => {
                model.status = UploadStatus::Failed;
                self.failed_requests.insert(request);
                self.commands.push_back(Command::Destroy(request));
                return;
            }
            // There is nothing to roll back, so the result is irrelevant.
            None => {}
        }
        self.destroy_retained(|model| model.replaced_by == Some(request));
    }

    /// Immediately destroys the models with `id`, or all models for `None`, and those that are
    /// retained for them. Call it after [`Stage::remove`](crate::stage::Stage::remove) and
    /// [`Stage::clear`](crate::stage::Stage::clear), whose events equal those of a replacement.
    pub fn remove(&mut self, id: Option<&str>) {
        let is_match = |model_id: &str| id.is_none_or(|id| id == model_id);
        let removed_models: Vec<_> =
            self.staged_models.extract_if(.., |_, model| is_match(&model.id)).collect();
        for (request, model) in removed_models {
            self.failed_requests.remove(&request);
            if model.status != UploadStatus::Failed {
                self.commands.push_back(Command::Destroy(request));
            }
            self.destroy_retained(|model| model.replaced_by == Some(request));
        }
        self.destroy_retained(|model| is_match(&model.id));
        let restoring_models = self.restoring_models.extract_if(.., |model| is_match(&model.id));
        self.commands.extend(restoring_models.map(|model| Command::Destroy(model.request)));
        // The queue is exempt from removal by id: a rollback removes the id that it then restores.
        if id.is_none() {
            let queued_models = self.restore_queue.drain(..);
            self.commands.extend(queued_models.map(|model| Command::Destroy(model.request)));
        }
    }

    /// Removes each model whose upload failed from the stage, and restores the models that it replaced,
    /// except those whose id is in use again.
    ///
    /// It does nothing while a request is pending, because the stage would order the rollback's
    /// commands after that request, and so let them override it.
    pub fn roll_back(&mut self) {
        if !self.pending_requests.is_empty() {
            return;
        }
        while let Some(request) = self.failed_requests.pop_first() {
            let replaced_models =
                self.retained_models.extract_if(.., |model| model.replaced_by == Some(request));
            self.restore_queue.extend(replaced_models);
            let failed_model = self.staged_models.remove(&request);
            self.commands.extend(failed_model.map(|model| Command::RemoveFromStage(model.id)));
        }
    }

    /// Takes the oldest command. Apply each command before taking the next one.
    pub fn next_command(&mut self) -> Option<Command> {
        self.commands.pop_front().or_else(|| self.restore_next_model())
    }

    /// Runs only when `commands` is empty, so that every `RemoveFromStage` has been applied.
    fn restore_next_model(&mut self) -> Option<Command> {
        let model = self.restore_queue.pop_front()?;
        let request = model.request;
        let is_id_in_use = self
            .staged_models
            .values()
            .any(|staged_model| staged_model.id == model.id)
            || self.restoring_models.iter().any(|restoring_model| restoring_model.id == model.id);
        if is_id_in_use {
            return Some(Command::Destroy(request));
        }
        self.restoring_models.push(model);
        Some(Command::AddToStage(request))
    }

    fn reassign_replacement(
        &mut self,
        old_replacement: Option<RequestId>,
        new_replacement: Option<RequestId>,
    ) {
        for model in
            self.retained_models.iter_mut().filter(|model| model.replaced_by == old_replacement)
        {
            model.replaced_by = new_replacement;
        }
    }

    fn destroy_retained(&mut self, predicate: impl Fn(&RetainedModel) -> bool) {
        let destroyed_models = self.retained_models.extract_if(.., |model| predicate(model));
        self.commands.extend(destroyed_models.map(|model| Command::Destroy(model.request)));
    }
}
