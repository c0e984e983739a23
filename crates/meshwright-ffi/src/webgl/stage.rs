//! A stage on the page's thread, whose loads run in workers.

use std::collections::BTreeMap;
use std::sync::Arc;

use meshwright::host::convention::Convention;
use meshwright::model::Bounds;
use meshwright::stage::{self, Entry, Event, RequestId, Settings, Staged, redact_source};
use meshwright::{Error, ErrorKind, Progress};

use super::job::WorkerCall;
use super::model::start_load_task;
use crate::job::JobInfo;
use crate::load::{LoadOptions, OwnedSource};
use crate::model::HostModel;
use crate::stage::EventInfo;

pub type Stage = stage::Stage<StageContent>;

pub struct StageContent(Arc<HostModel>);

impl Staged for StageContent {
    fn bounds(&self) -> Bounds {
        self.0.buffers.bounds
    }
}

struct RunningLoad {
    call: WorkerCall,
    reported_progress: Progress,
}

pub struct StageDriver {
    stage: Stage,
    convention: Convention,
    running_loads: BTreeMap<RequestId, RunningLoad>,
}

impl StageDriver {
    /// Workers always download, so `host_fetches` is ignored.
    pub fn new(convention: Convention, _host_fetches: bool) -> Self {
        Self { stage: Stage::default(), convention, running_loads: BTreeMap::new() }
    }

    pub fn get_stage(&mut self) -> &mut Stage {
        &mut self.stage
    }

    /// Applies the progress of loads, starts and aborts loads, and returns the stage's events.
    pub fn update(&mut self) -> Vec<Event> {
        for (&request, load) in &mut self.running_loads {
            poll_load(&mut self.stage, request, load, self.convention);
        }
        self.running_loads.retain(|&request, _| self.stage.pending(request).is_some());
        let mut events = self.stage.take_events();
        for event in &mut events {
            if let Event::Requested { request, source, settings, .. } = event {
                if self.stage.pending(*request).is_some() {
                    self.start_load(*request, source, settings);
                }
                *source = redact_source(source);
            }
        }
        events
    }

    pub fn take_fetch_event(&mut self) -> Option<EventInfo> {
        None
    }

    fn start_load(&mut self, request: RequestId, url: &str, settings: &Settings) {
        // The stage applies the colour, so that it can be removed again.
        let settings = Settings { color: None, ..settings.clone() };
        let options = LoadOptions { settings, convention: self.convention };
        let task = start_load_task(OwnedSource { name: url.into(), bytes: None }, &options);
        let reported_progress = Progress { done: 0, total: None };
        self.running_loads
            .insert(request, RunningLoad { call: WorkerCall::new(task), reported_progress });
    }
}

fn poll_load(
    stage: &mut Stage,
    request: RequestId,
    load: &mut RunningLoad,
    convention: Convention,
) {
    let JobInfo { done, total, has_ended } = load.call.get_progress();
    let progress = Progress { done: done as u64, total: (total > 0.0).then_some(total as u64) };
    if std::mem::replace(&mut load.reported_progress, progress) != progress {
        stage.report(request, progress);
    }
    if has_ended {
        let content = load.call.read_reply().map(|(model, payload)| {
            StageContent(Arc::new(HostModel::from_reply(model, payload, convention)))
        });
        // A failed event has only the message, so the kind does not matter.
        stage.finish(request, content.map_err(|error| Error::new(ErrorKind::Io, error.message)));
    }
}

pub fn create_stage_content(model: Arc<HostModel>) -> StageContent {
    StageContent(model)
}

pub fn create_stage_model(
    entry: &Entry<StageContent>,
    convention: Convention,
) -> Option<HostModel> {
    let mut model = entry.content.0.with_convention(convention);
    if let Some(color) = entry.look.color {
        model.view.materials.iter_mut().for_each(|material| material.recolor(color));
    }
    Some(model)
}
