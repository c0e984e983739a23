//! The models on the stage, their appearance, and the selection.

use glam::DVec3;

use super::settings::{create_option_error, redact_source};
use super::{Event, Look, RequestId, Stage, Staged};
use crate::model::Bounds;
use crate::{Color, Result};

/// One model on the stage.
#[non_exhaustive]
pub struct Entry<C> {
    /// The request that loaded the model.
    pub request: RequestId,
    /// The model's name, which is unique among the entries.
    pub id: String,
    /// The model's appearance.
    pub look: Look,
    /// The loaded content, without `look` applied.
    pub content: C,
}

impl<C: Staged> Entry<C> {
    /// The world-space bounds, including the shift.
    pub fn bounds(&self) -> Bounds {
        let Bounds { min, max } = self.content.bounds();
        let apply_shift = |corner| (DVec3::from(corner) + DVec3::from(self.look.shift)).into();
        Bounds { min: apply_shift(min), max: apply_shift(max) }
    }
}

/// A change of [`Look`] also applies to pending requests with the same `id`, so the result does not
/// depend on when they finish. It is an error if `id` has neither a model nor a pending request.
impl<C: Staged> Stage<C> {
    /// Overrides a model's base colours with `color`. `None` restores the file's materials.
    pub fn recolor(&mut self, id: &str, color: Option<Color>) -> Result<()> {
        self.update_look(id, |look| look.color = color)
    }

    /// Shows or hides a model.
    pub fn set_visible(&mut self, id: &str, is_visible: bool) -> Result<()> {
        self.update_look(id, |look| look.visible = is_visible)
    }

    /// Sets a model's world-space translation from its loaded position.
    pub fn set_shift(&mut self, id: &str, shift: [f64; 3]) -> Result<()> {
        if !DVec3::from(shift).is_finite() {
            return Err(create_option_error(format!(
                "invalid `shift` {shift:?}: expected three finite numbers"
            )));
        }
        self.update_look(id, |look| look.shift = shift)
    }

    /// Sets a model's display name.
    pub fn set_label(&mut self, id: &str, label: &str) -> Result<()> {
        self.update_look(id, |look| label.clone_into(&mut look.label))
    }

    fn update_look(&mut self, id: &str, apply_change: impl Fn(&mut Look)) -> Result<()> {
        for &request in self.requests_by_id.get(id).ok_or_else(|| create_unknown_id_error(id))? {
            if let Some(entry) = self.entries.get_mut(&request) {
                let previous_look = entry.look.clone();
                apply_change(&mut entry.look);
                if entry.look != previous_look {
                    let (id, look) = (id.to_owned(), entry.look.clone());
                    self.events.push(Event::Changed { request, id, look });
                }
            } else if let Some(pending_request) = self.pending_requests.get_mut(&request) {
                pending_request.look.iter_mut().for_each(&apply_change);
            }
        }
        Ok(())
    }
}

impl<C: Staged> Stage<C> {
    /// All models, including hidden ones, in request order.
    pub fn entries(&self) -> impl Iterator<Item = &Entry<C>> {
        self.entries.values()
    }

    /// The ids of [`entries`](Self::entries).
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries().map(|entry| entry.id.as_str())
    }

    /// The model with this `id`.
    pub fn get(&self, id: &str) -> Option<&Entry<C>> {
        self.entry(*self.requests_by_id.get(id)?.first()?)
    }

    /// The model that `request` loaded, or `None` if it is not on the stage.
    pub fn entry(&self, request: RequestId) -> Option<&Entry<C>> {
        self.entries.get(&request)
    }

    /// Calls `apply_change` on the content of the model with this `id`, and emits [`Event::Edited`].
    pub fn edit<R>(&mut self, id: &str, apply_change: impl FnOnce(&mut C) -> R) -> Result<R> {
        let request = self.requests_by_id.get(id).and_then(|requests| requests.first());
        let entry = request
            .and_then(|request| self.entries.get_mut(request))
            .ok_or_else(|| create_unknown_id_error(id))?;
        let result = apply_change(&mut entry.content);
        self.events.push(Event::Edited { request: entry.request, id: id.to_owned() });
        Ok(result)
    }

    /// The world-space bounds of all visible models.
    pub fn bounds(&self) -> Bounds {
        let visible_entries = self.entries().filter(|entry| entry.look.visible);
        visible_entries.map(Entry::bounds).fold(Bounds::default(), Bounds::union)
    }

    /// The id of the selected model.
    pub fn selection(&self) -> Option<&str> {
        self.selection.as_deref()
    }

    /// Selects the model with this `id`. `None` or an unknown id clears the selection.
    pub fn select(&mut self, id: Option<&str>) {
        let id = id.filter(|id| self.get(id).is_some());
        if id != self.selection() {
            self.selection = id.map(str::to_owned);
            self.events.push(Event::Selected { id: self.selection.clone() });
        }
    }
}

fn create_unknown_id_error(id: &str) -> crate::Error {
    let id = redact_source(id);
    create_option_error(format!(
        "unknown `id`: the stage has no model `{}`",
        crate::text::format_excerpt(id.as_bytes())
    ))
}
