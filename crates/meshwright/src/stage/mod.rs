//! Named models in one world, and the requests that load them.
//!
//! A [`Stage`] is a state machine with no I/O. Its host fetches the requested sources, and applies
//! its [`Event`]s. For any completion order of the downloads, the final state equals that of running
//! the successful requests in the order in which they were made.
//!
//! ```
//! use meshwright::Model;
//! use meshwright::stage::Stage;
//!
//! let mut stage = Stage::new();
//! let slow_request = stage.request("north-bore", "north.obj");
//! stage.send("SetLoadObjModelGlobalParam", r#"{"addMode": false}"#)?;
//! let fast_request = stage.request("south-bore", "south.obj");
//!
//! stage.finish(fast_request, Ok(Model::default().into()));
//! stage.finish(slow_request, Ok(Model::default().into()));
//!
//! assert!(stage.ids().eq(["south-bore"]));
//! # Ok::<(), meshwright::Error>(())
//! ```

mod content;
#[cfg(feature = "http")]
mod driver;
mod entries;
mod event;
mod messages;
mod origin;
#[cfg(feature = "pick")]
mod picking;
mod requests;
mod settings;

use std::collections::BTreeMap;

pub use content::{Content, Staged};
#[cfg(feature = "http")]
pub use driver::Driver;
pub use entries::Entry;
pub use event::{Event, RequestId};
use origin::FloatingOrigin;
pub(crate) use origin::MAX_NODE_DISTANCE;
#[cfg(feature = "pick")]
pub use picking::StageHit;
pub use requests::Request;
pub use settings::{Look, Mode, Settings, parse_color, redact_source};

/// Named models in one world, with a selection and a render origin.
///
/// `C` is the content stored for each model. A host that stores vertices elsewhere, as a web page
/// does, uses `Stage::<Bounds>::default()` and keys its models by [`RequestId`].
pub struct Stage<C = Content> {
    settings: Settings,
    last_request_number: u32,
    pending_requests: BTreeMap<RequestId, Request>,
    entries: BTreeMap<RequestId, Entry<C>>,
    /// For each id in use, its keys in `pending_requests` and `entries`, oldest first. Only the
    /// oldest can be in `entries`.
    requests_by_id: BTreeMap<String, Vec<RequestId>>,
    selection: Option<String>,
    origin: FloatingOrigin,
    events: Vec<Event>,
}

impl Stage {
    /// Creates an empty stage for models and avatars.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<C> Default for Stage<C> {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            last_request_number: 0,
            pending_requests: BTreeMap::new(),
            entries: BTreeMap::new(),
            requests_by_id: BTreeMap::new(),
            selection: None,
            origin: FloatingOrigin::default(),
            events: Vec::new(),
        }
    }
}

impl<C> Stage<C> {
    /// Returns the events since the last call, in order. Events accumulate until they are taken.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// Removes `request` from the requests that are registered for `id`.
    fn unregister_request(&mut self, id: &str, request: RequestId) {
        let Some(requests) = self.requests_by_id.get_mut(id) else { return };
        requests.retain(|&registered_request| registered_request != request);
        if requests.is_empty() {
            self.requests_by_id.remove(id);
        }
    }
}
