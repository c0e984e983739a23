//! A stage whose loads run on threads.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use meshwright::host::convention::Convention;
use meshwright::http;
use meshwright::stage::{Content, Driver, Entry, Event, Stage};

use super::fetch::{Download, HostFetcher};
use super::model::{configure_loader, load_source};
use crate::handles::Handle;
use crate::model::HostModel;
use crate::stage::{EventInfo, EventKind};

pub struct StageDriver {
    driver: Driver,
    /// Downloads for which no fetch event has been emitted yet.
    download_receiver: Receiver<Download>,
}

impl StageDriver {
    pub fn new(convention: Convention, host_fetches: bool) -> Self {
        let (download_sender, download_receiver) = mpsc::channel();
        let driver = Driver::new().configure(move |loader| configure_loader(loader, convention));
        let driver = driver.open_with(move |loader, source, cancel_token| {
            let model = match host_fetches && http::is_url(source) {
                true => HostFetcher { download_sender: &download_sender, cancel_token }
                    .load_model(loader, source),
                false => load_source(loader, source, None),
            };
            model.map(|model| convention.add_tangents(model))
        });
        Self { driver, download_receiver }
    }

    pub fn get_stage(&mut self) -> &mut Stage {
        &mut self.driver.stage
    }

    pub fn update(&mut self) -> Vec<Event> {
        self.driver.update()
    }

    pub fn take_fetch_event(&mut self) -> Option<EventInfo> {
        let download = self.download_receiver.try_recv().ok()?;
        let kind = match download.is_resource {
            true => EventKind::FetchSideFile,
            false => EventKind::FetchModel,
        };
        let event = EventInfo::new(kind, 0, None).with_text(&download.url);
        Some(EventInfo { download: Handle::new(download), ..event })
    }
}

pub fn create_stage_content(model: Arc<HostModel>) -> Content {
    model.buffers.model().clone().into()
}

pub fn create_stage_model(entry: &Entry<Content>, convention: Convention) -> Option<HostModel> {
    let mut model = entry.content.model()?.clone();
    if let Some(color) = entry.look.color {
        // Default materials are assigned first, so that material indices do not depend on `color`.
        model.paint_unpainted();
        model.recolor(color);
    }
    Some(HostModel::new(model, convention))
}
