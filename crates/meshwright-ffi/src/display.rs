//! Which models an engine displays during uploads, and their translations relative to the origin.

use std::sync::Mutex;

use meshwright::host::display::{Command, DisplayState};
use meshwright::host::origin::{RebaseNode, rebase_translations};
use meshwright::stage::RequestId;

use crate::convention::{Point, Trs};
use crate::handles::{Handle, HandleType};
use crate::lock_mutex;
use crate::pointer::{BorrowedString, In, InString, Out};
use crate::stage::EventKind;
use crate::status::{Result, Status, guard_call};

impl HandleType for Mutex<DisplayState> {
    const TYPE_NAME: &str = "display";
}

fn guard_display_call(
    display: Handle,
    operation: impl FnOnce(&mut DisplayState) -> Result,
) -> Status {
    guard_call(|| operation(&mut lock_mutex(&*display.get::<Mutex<DisplayState>>()?)))
}

/// An action on the engine objects of a model, which are keyed by `request`.
#[repr(i32)]
pub enum DisplayCommandKind {
    /// There are no more commands.
    None = 0,
    /// Create the model's hidden root object.
    Create = 1,
    /// Upload and display the model, if it has objects. Then call `mw_display_finish_upload`.
    Upload = 2,
    /// Keep the model displayed as it is. It is no longer on the stage.
    Retain = 3,
    /// Destroy the model's objects, and cancel its upload.
    Destroy = 4,
    /// Call `mw_stage_remove` with `id`.
    RemoveFromStage = 5,
    /// Call `mw_stage_add` with the retained model, and set its shift, label and visibility again.
    AddToStage = 6,
    /// Key the objects of `retained_request` by `request`, and apply the look of the last event.
    Restore = 7,
}

/// A display command. Fields that its `kind` does not use are zero.
#[repr(C)]
pub struct DisplayCommandInfo {
    pub kind: DisplayCommandKind,
    pub request: u32,
    pub retained_request: u32,
    pub id: BorrowedString,
}

impl DisplayCommandInfo {
    fn new(kind: DisplayCommandKind, RequestId(request): RequestId) -> Self {
        Self { kind, request, retained_request: 0, id: BorrowedString::NULL }
    }

    fn from_command(command: Option<Command>) -> Self {
        use DisplayCommandKind as CommandKind;
        match command {
            None => Self::new(CommandKind::None, RequestId(0)),
            Some(Command::Create(request)) => Self::new(CommandKind::Create, request),
            Some(Command::Upload(request)) => Self::new(CommandKind::Upload, request),
            Some(Command::Retain(request)) => Self::new(CommandKind::Retain, request),
            Some(Command::Destroy(request)) => Self::new(CommandKind::Destroy, request),
            Some(Command::RemoveFromStage(id)) => Self {
                id: BorrowedString::new(&id),
                ..Self::new(CommandKind::RemoveFromStage, RequestId(0))
            },
            Some(Command::AddToStage(request)) => Self::new(CommandKind::AddToStage, request),
            Some(Command::Restore { retained_request, request }) => Self {
                retained_request: retained_request.0,
                ..Self::new(CommandKind::Restore, request)
            },
        }
    }
}

/// Creates the display state for one new stage. It keeps replaced models displayed until the upload
/// of their replacement succeeds, and restores them if it fails. After each other `mw_display_`
/// call, apply the commands of `mw_display_next_command`.
#[unsafe(no_mangle)]
pub extern "C" fn mw_display_create(display: Out<Handle>) -> Status {
    guard_call(|| display.write_with(|| Ok(Handle::new(Mutex::new(DisplayState::new())))))
}

/// Processes the `kind`, `request` and `id` of an event from `mw_stage_next_event`. Pass every
/// event, in order; kinds that do not affect the display state are ignored.
#[unsafe(no_mangle)]
pub extern "C" fn mw_display_handle_event(
    display: Handle,
    kind: i32,
    request: u32,
    id: InString,
) -> Status {
    guard_display_call(display, |display_state| {
        let request = RequestId(request);
        let is_kind = |expected_kind: EventKind| kind == expected_kind as i32;
        if is_kind(EventKind::Requested) {
            display_state.handle_requested(request);
        } else if is_kind(EventKind::Added) {
            display_state.handle_added(request, &id.read("id")?);
        } else if is_kind(EventKind::Loaded) {
            display_state.handle_loaded(request);
        } else if is_kind(EventKind::Failed) || is_kind(EventKind::Cancelled) {
            display_state.handle_aborted(request);
        } else if is_kind(EventKind::Removed) {
            display_state.handle_removed(request);
        }
        Ok(())
    })
}

/// Destroys removed models that have no replacement. Call it when the stage has no more events.
#[unsafe(no_mangle)]
pub extern "C" fn mw_display_end_batch(display: Handle) -> Status {
    guard_display_call(display, |display_state| {
        display_state.end_batch();
        Ok(())
    })
}

/// Reports the result of an upload command. A cancelled upload needs no report.
#[unsafe(no_mangle)]
pub extern "C" fn mw_display_finish_upload(
    display: Handle,
    request: u32,
    has_succeeded: bool,
) -> Status {
    guard_display_call(display, |display_state| {
        display_state.finish_upload(RequestId(request), has_succeeded);
        Ok(())
    })
}

/// Immediately destroys the models with `id`, or all models if `id` is null. Call it after
/// `mw_stage_remove` and after the `ClearObjModel` message.
#[unsafe(no_mangle)]
pub extern "C" fn mw_display_remove(display: Handle, id: InString) -> Status {
    guard_display_call(display, |display_state| {
        id.read_optional("id").map(|id| display_state.remove(id.as_deref()))
    })
}

/// Rolls back failed uploads, unless a request is pending. Call it in each frame after
/// `mw_display_end_batch`, and then process the stage's new events.
#[unsafe(no_mangle)]
pub extern "C" fn mw_display_roll_back(display: Handle) -> Status {
    guard_display_call(display, |display_state| {
        display_state.roll_back();
        Ok(())
    })
}

/// Takes the oldest command. Apply it before taking the next one.
#[unsafe(no_mangle)]
pub extern "C" fn mw_display_next_command(
    display: Handle,
    info: Out<DisplayCommandInfo>,
) -> Status {
    guard_display_call(display, |display_state| {
        info.write_with(|| Ok(DisplayCommandInfo::from_command(display_state.next_command())))
    })
}

/// A node, as input to `mw_rebase_translations`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RebaseNodeInfo {
    pub transform: Trs,
    /// The index of an earlier node, or -1.
    pub parent: i32,
    /// Whether `primitive_count` is not 0.
    pub has_mesh: bool,
    /// Whether any node uses this one as a joint.
    pub is_joint: bool,
}

impl RebaseNodeInfo {
    /// Needs no convention, because rebasing commutes with mirroring.
    fn to_node(self) -> RebaseNode {
        RebaseNode {
            transform: self.transform.into(),
            parent: usize::try_from(self.parent).ok(),
            has_mesh: self.has_mesh,
            is_joint: self.is_joint,
        }
    }
}

/// Writes `node_count` local translations for a model that is translated by `offset`: its shift
/// minus the render origin. Distant group nodes defer their translation to their children, so that
/// large coordinates cancel before you narrow them to floats.
#[unsafe(no_mangle)]
pub extern "C" fn mw_rebase_translations(
    nodes: In<RebaseNodeInfo>,
    node_count: u32,
    offset: In<Point>,
    translations: Out<Point>,
) -> Status {
    guard_call(|| {
        let nodes = nodes.read_slice("nodes", node_count as usize)?;
        let nodes: Vec<_> = nodes.iter().copied().map(RebaseNodeInfo::to_node).collect();
        let rebased_translations = rebase_translations(&nodes, offset.read("offset")?.into())?;
        let buffer_size = size_of_val(rebased_translations.as_slice());
        translations
            .into_writer(buffer_size, 0, rebased_translations.len())?
            .write(rebased_translations.into_iter());
        Ok(())
    })
}
