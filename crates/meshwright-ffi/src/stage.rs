//! The stage: named models, the order of their requests, and selection.

use std::collections::VecDeque;
use std::sync::Mutex;

use meshwright::host::convention::Convention;
use meshwright::stage::{Event, Look, RequestId, parse_color};

use crate::convention::{Point, parse_convention};
use crate::handles::{Handle, HandleType};
use crate::load::read_settings;
use crate::lock_mutex;
use crate::material::Rgba;
use crate::model::HostModel;
use crate::platform::{Stage, StageDriver, create_stage_content, create_stage_model};
use crate::pointer::{BorrowedString, In, InString, Out};
use crate::status::{Result, Status, guard_call};

/// The object behind a stage handle.
struct HostStage {
    driver: StageDriver,
    convention: Convention,
    events: VecDeque<Event>,
}

impl HandleType for Mutex<HostStage> {
    const TYPE_NAME: &str = "stage";
}

/// Runs the body of an exported function with the stage locked.
pub fn guard_stage_call(
    stage: Handle,
    body: impl FnOnce(&mut Stage, Convention) -> Result,
) -> Status {
    guard_call(|| {
        let host_stage = stage.get::<Mutex<HostStage>>()?;
        let HostStage { driver, convention, .. } = &mut *lock_mutex(&host_stage);
        body(driver.get_stage(), *convention)
    })
}

/// The type of a stage event. A request ends with exactly one of loaded, failed and cancelled.
#[derive(Clone, Copy)]
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "WebGL has no fetch events"))]
#[repr(i32)]
pub enum EventKind {
    /// The queue is empty.
    None = 0,
    /// A request has started; `text` is its source.
    Requested = 1,
    /// `done` of `total` bytes have been read.
    Progress = 2,
    Loaded = 3,
    /// `text` is the error message. If `request` is 0, a page message was rejected.
    Failed = 4,
    Cancelled = 5,
    /// Draw `mw_stage_model`. `text` is its label, and `point` its shift.
    Added = 6,
    /// The model's colour, visibility, shift or label has changed. The fields are as for added.
    Changed = 7,
    /// Stop drawing the model.
    Removed = 8,
    /// `id` is selected; null means no selection.
    Selected = 9,
    /// `point` is the new render origin: draw everything relative to it.
    OriginMoved = 10,
    /// Fetch the URL in `text` into `download`, and then free `download`.
    FetchModel = 11,
    /// The same for an external resource. Follow no redirect, since it must not leave the origin.
    FetchSideFile = 12,
}

/// A stage event. Fields that its kind does not use are zero.
#[repr(C)]
pub struct EventInfo {
    pub point: Point,
    pub done: f64,
    pub total: f64,
    pub kind: EventKind,
    /// Identifies a request, and the model that it loaded.
    pub request: u32,
    pub id: BorrowedString,
    pub text: BorrowedString,
    pub download: Handle,
    /// With `has_color`, the colour that replaces the model's base colours.
    pub color: Rgba,
    pub has_color: bool,
    pub is_visible: bool,
}

impl EventInfo {
    pub fn new(kind: EventKind, request: u32, id: Option<&str>) -> Self {
        Self {
            point: Point::default(),
            done: 0.0,
            total: 0.0,
            kind,
            request,
            id: id.map_or(BorrowedString::NULL, BorrowedString::new),
            text: BorrowedString::NULL,
            download: Handle::NONE,
            color: Rgba::default(),
            has_color: false,
            is_visible: false,
        }
    }

    pub fn with_text(self, text: &str) -> Self {
        Self { text: BorrowedString::new(text), ..self }
    }

    fn with_look(self, look: Look, convention: Convention) -> Self {
        Self {
            point: convention.convert_point(look.shift).into(),
            color: look.color.map(|color| color.to_linear().into()).unwrap_or_default(),
            has_color: look.color.is_some(),
            is_visible: look.visible,
            ..self.with_text(&look.label)
        }
    }

    /// Returns `None` for an event that the C interface does not expose.
    fn from_event(event: Event, convention: Convention) -> Option<Self> {
        use EventKind as Kind;
        let create_event_info =
            |kind, RequestId(request), id: String| Self::new(kind, request, Some(&id));
        Some(match event {
            Event::Requested { request, id, source, .. } => {
                create_event_info(Kind::Requested, request, id).with_text(&source)
            }
            Event::Progress { request, id, done, total } => Self {
                done: done as f64,
                total: total.unwrap_or(0) as f64,
                ..create_event_info(Kind::Progress, request, id)
            },
            Event::Loaded { request, id } => create_event_info(Kind::Loaded, request, id),
            Event::Failed { request, id, message } => {
                let request = request.map_or(0, |RequestId(request)| request);
                Self::new(Kind::Failed, request, id.as_deref()).with_text(&message)
            }
            Event::Cancelled { request, id } => create_event_info(Kind::Cancelled, request, id),
            Event::Added { request, id, look } => {
                create_event_info(Kind::Added, request, id).with_look(look, convention)
            }
            Event::Changed { request, id, look } => {
                create_event_info(Kind::Changed, request, id).with_look(look, convention)
            }
            Event::Removed { request, id } => create_event_info(Kind::Removed, request, id),
            Event::Selected { id } => Self::new(Kind::Selected, 0, id.as_deref()),
            Event::OriginMoved { origin } => Self {
                point: convention.convert_point(origin).into(),
                ..Self::new(Kind::OriginMoved, 0, None)
            },
            _ => return None,
        })
    }
}

/// Creates an empty stage, which loads paths and URLs, eight concurrently. With `host_fetches`, it
/// requests the bytes of http and https URLs from you, through events.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_create(
    convention: u32,
    host_fetches: bool,
    stage: Out<Handle>,
) -> Status {
    guard_call(|| {
        let convention = parse_convention(convention)?;
        let driver = StageDriver::new(convention, host_fetches);
        let host_stage = HostStage { driver, convention, events: VecDeque::new() };
        stage.write_with(|| Ok(Handle::new(Mutex::new(host_stage))))
    })
}

/// Advances loads, and takes the oldest event. It never blocks: each frame, call it until the kind
/// is none.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_next_event(stage: Handle, info: Out<EventInfo>) -> Status {
    guard_call(|| {
        let host_stage = stage.get::<Mutex<HostStage>>()?;
        let HostStage { driver, convention, events } = &mut *lock_mutex(&host_stage);
        info.write_with(|| {
            if events.is_empty() {
                events.extend(driver.update());
            }
            let mut queued_events = std::iter::from_fn(|| events.pop_front());
            let event = queued_events.find_map(|event| EventInfo::from_event(event, *convention));
            let event = event.or_else(|| driver.take_fetch_event());
            Ok(event.unwrap_or(EventInfo::new(EventKind::None, 0, None)))
        })
    })
}

/// Handles one of the four page messages. A rejected message causes a failed event, not an error.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_send(stage: Handle, method: InString, argument: InString) -> Status {
    guard_stage_call(stage, |stage, _| {
        let argument = argument.read_optional("argument")?.unwrap_or_default();
        _ = stage.send(&method.read("method")?, &argument);
        Ok(())
    })
}

/// Requests a path or URL, to be added as `id`. `settings` are those of `mw_load_start`, plus
/// `"mode":"replace"`; with null, the settings of earlier page messages apply.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_request(
    stage: Handle,
    id: InString,
    source: InString,
    settings: InString,
    request: Out<u32>,
) -> Status {
    guard_stage_call(stage, |stage, _| {
        let settings = read_settings(settings)?.unwrap_or_else(|| stage.settings().clone());
        let (id, source) = (id.read("id")?, source.read("source")?);
        request.write_with(|| Ok(stage.request_with(&id, &source, settings)?.0))
    })
}

/// Adds a loaded model. The stage keeps its own reference, so you may free `model`.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_add(stage: Handle, id: InString, model: Handle) -> Status {
    guard_stage_call(stage, |stage, _| {
        stage.add(&id.read("id")?, create_stage_content(model.get::<HostModel>()?));
        Ok(())
    })
}

/// Cancels a request, unless it has already ended.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_cancel(stage: Handle, request: u32) -> Status {
    guard_stage_call(stage, |stage, _| {
        stage.cancel(RequestId(request));
        Ok(())
    })
}

/// Removes the model `id`, and cancels the requests for that id.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_remove(stage: Handle, id: InString) -> Status {
    guard_stage_call(stage, |stage, _| id.read("id").map(|id| _ = stage.remove(&id)))
}

/// Sets a model's colour from CSS. Null restores the file's materials.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_recolor(stage: Handle, id: InString, color: InString) -> Status {
    guard_stage_call(stage, |stage, _| {
        let color = parse_color(&color.read_optional("color")?.unwrap_or_default())?;
        Ok(stage.recolor(&id.read("id")?, color)?)
    })
}

/// Sets the visibility of a model.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_set_visible(stage: Handle, id: InString, is_visible: bool) -> Status {
    guard_stage_call(stage, |stage, _| Ok(stage.set_visible(&id.read("id")?, is_visible)?))
}

/// Translates a model by `shift` from the position at which it was loaded.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_set_shift(stage: Handle, id: InString, shift: In<Point>) -> Status {
    guard_stage_call(stage, |stage, convention| {
        let shift = convention.convert_point(shift.read("shift")?.into());
        Ok(stage.set_shift(&id.read("id")?, shift)?)
    })
}

/// Sets the display name of a model.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_set_label(stage: Handle, id: InString, label: InString) -> Status {
    guard_stage_call(stage, |stage, _| Ok(stage.set_label(&id.read("id")?, &label.read("label")?)?))
}

/// Selects a model. Null clears the selection.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_select(stage: Handle, id: InString) -> Status {
    guard_stage_call(stage, |stage, _| id.read_optional("id").map(|id| stage.select(id.as_deref())))
}

/// Pins the render origin. Null lets the stage choose it again.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_pin_origin(stage: Handle, origin: In<Point>) -> Status {
    guard_stage_call(stage, |stage, convention| {
        let origin = origin.read_optional("origin")?;
        Ok(stage.pin_origin(origin.map(|origin| convention.convert_point(origin.into())))?)
    })
}

/// Gets the model of a request, with its current colour and without its shift; or 0 if it is not on
/// the stage. Material indices are the same under any colour.
#[unsafe(no_mangle)]
pub extern "C" fn mw_stage_model(stage: Handle, request: u32, model: Out<Handle>) -> Status {
    guard_stage_call(stage, |stage, convention| {
        let entry = stage.entry(RequestId(request));
        let host_model = entry.and_then(|entry| create_stage_model(entry, convention));
        model.write_with(|| Ok(host_model.map_or(Handle::NONE, Handle::new)))
    })
}
