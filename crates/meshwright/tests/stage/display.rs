//! Replacement and rollback, with a simulated engine that applies the commands to a real stage.

use std::collections::{BTreeMap, BTreeSet};

use meshwright::host::display::{Command, DisplayState};
use meshwright::model::Bounds;
use meshwright::stage::{Event, Mode, RequestId, Settings, Stage};
use meshwright::{Error, ErrorKind};

/// The engine objects of one model.
struct EngineModel {
    id: String,
    /// The number of the request that created the objects.
    version: u32,
    is_uploaded: bool,
    is_retained: bool,
}

#[derive(Default)]
struct Engine {
    stage: Stage<Bounds>,
    display: DisplayState,
    models: BTreeMap<RequestId, EngineModel>,
    active_uploads: BTreeSet<RequestId>,
}

impl Engine {
    fn request_model(&mut self, id: &str, mode: Mode) -> RequestId {
        self.stage.request_with(id, "", Settings { mode, ..Settings::default() }).unwrap()
    }

    /// Requests and parses a model, and leaves its upload active.
    fn start_upload(&mut self, id: &str, mode: Mode) -> RequestId {
        let request = self.request_model(id, mode);
        self.stage.finish(request, Ok(Bounds::default()));
        self.run_frame();
        request
    }

    fn finish_upload(&mut self, request: RequestId, has_succeeded: bool) {
        assert!(self.active_uploads.remove(&request));
        self.models.get_mut(&request).unwrap().is_uploaded = has_succeeded;
        self.display.finish_upload(request, has_succeeded);
        self.apply_commands();
    }

    fn display_model(&mut self, id: &str, mode: Mode) {
        let request = self.start_upload(id, mode);
        self.finish_upload(request, true);
    }

    fn remove_model(&mut self, id: &str) {
        self.stage.remove(id);
        self.display.remove(Some(id));
        self.apply_commands();
    }

    fn clear_models(&mut self) {
        self.stage.clear();
        self.display.remove(None);
        self.apply_commands();
    }

    fn run_frame(&mut self) {
        self.handle_events();
        self.display.roll_back();
        self.apply_commands();
        self.handle_events();
    }

    fn handle_events(&mut self) {
        for event in self.stage.take_events() {
            self.display.handle_event(&event);
            self.apply_commands();
            if let Event::Added { request, id, .. } = event {
                self.models.get_mut(&request).unwrap().id = id;
            }
        }
        self.display.end_batch();
        self.apply_commands();
    }

    /// Panics if a command refers to a model that does not exist or is in the wrong state.
    fn apply_commands(&mut self) {
        while let Some(command) = self.display.next_command() {
            match command {
                Command::Create(request) => {
                    let (id, version) = (String::new(), request.0);
                    let model = EngineModel { id, version, is_uploaded: false, is_retained: false };
                    assert!(self.models.insert(request, model).is_none());
                }
                Command::Upload(request) => match self.models.get(&request) {
                    Some(model) => {
                        assert!(!model.is_uploaded && self.active_uploads.insert(request));
                    }
                    None => self.display.finish_upload(request, true),
                },
                Command::Retain(request) => {
                    let model = self.models.get_mut(&request).unwrap();
                    assert!(model.is_uploaded && !model.is_retained);
                    model.is_retained = true;
                }
                Command::Destroy(request) => {
                    assert!(self.models.remove(&request).is_some());
                    self.active_uploads.remove(&request);
                }
                Command::RemoveFromStage(id) => self.remove_model(&id),
                Command::AddToStage(request) => {
                    let model = &self.models[&request];
                    assert!(model.is_retained && self.stage.get(&model.id).is_none());
                    self.stage.add(&model.id, Bounds::default());
                }
                Command::Restore { retained_request, request } => {
                    let model = self.models.remove(&retained_request).unwrap();
                    self.models.insert(request, EngineModel { is_retained: false, ..model });
                }
            }
        }
    }

    /// Compares the displayed models, each as its id and version, and the ids on the stage.
    #[track_caller]
    fn assert_state(&self, expected_displayed_models: &[&str], expected_staged_ids: &[&str]) {
        let uploaded_models = self.models.values().filter(|model| model.is_uploaded);
        let displayed_models: Vec<_> =
            uploaded_models.map(|model| format!("{}{}", model.id, model.version)).collect();
        assert_eq!(displayed_models, expected_displayed_models);
        assert_eq!(self.stage.ids().collect::<Vec<_>>(), expected_staged_ids);
    }
}

/// Displays `a1` and `b2`, and starts the upload of `c3`, which replaces both.
fn start_replacement() -> (Engine, RequestId) {
    let mut engine = Engine::default();
    engine.display_model("a", Mode::Add);
    engine.display_model("b", Mode::Add);
    let request = engine.start_upload("c", Mode::Replace);
    (engine, request)
}

#[test]
fn replaced_models_stay_displayed_until_the_upload_succeeds() {
    let (mut engine, request) = start_replacement();
    engine.run_frame();
    engine.assert_state(&["a1", "b2"], &["c"]);
    engine.finish_upload(request, true);
    engine.assert_state(&["c3"], &["c"]);
}

#[test]
fn failed_upload_restores_replaced_models_without_uploading_them_again() {
    let (mut engine, request) = start_replacement();
    engine.finish_upload(request, false);
    engine.run_frame();
    engine.assert_state(&["a1", "b2"], &["a", "b"]);
    assert!(engine.active_uploads.is_empty());
}

#[test]
fn failed_reload_restores_the_previous_version_of_the_same_id_repeatedly() {
    let mut engine = Engine::default();
    engine.display_model("a", Mode::Add);
    for _ in 0..2 {
        let request = engine.start_upload("a", Mode::Add);
        engine.finish_upload(request, false);
        engine.run_frame();
        engine.assert_state(&["a1"], &["a"]);
    }
}

#[test]
fn rollback_is_deferred_until_no_request_is_pending() {
    for error_kind in [ErrorKind::Io, ErrorKind::Cancelled] {
        let (mut engine, request) = start_replacement();
        let pending_request = engine.request_model("a", Mode::Add);
        engine.finish_upload(request, false);
        engine.run_frame();
        engine.assert_state(&["a1", "b2"], &["c"]);
        assert!(engine.stage.pending(pending_request).is_some());

        engine.stage.finish(pending_request, Err(Error::new(error_kind, "no response")));
        engine.run_frame();
        engine.assert_state(&["a1", "b2"], &["a", "b"]);
    }
}

#[test]
fn rollback_skips_a_model_whose_id_is_in_use_again() {
    let (mut engine, request) = start_replacement();
    engine.display_model("a", Mode::Add);
    engine.finish_upload(request, false);
    engine.run_frame();
    engine.assert_state(&["a4", "b2"], &["a", "b"]);
}

#[test]
fn rollback_restores_a_model_whose_id_was_reused_by_another_failed_upload() {
    let (mut engine, first_request) = start_replacement();
    let second_request = engine.start_upload("a", Mode::Add);
    engine.finish_upload(first_request, false);
    engine.finish_upload(second_request, false);
    engine.run_frame();
    engine.assert_state(&["a1", "b2"], &["a", "b"]);
}

#[test]
fn retained_models_are_reassigned_when_their_replacement_is_replaced() {
    let (mut engine, _) = start_replacement();
    let request = engine.start_upload("d", Mode::Replace);
    engine.assert_state(&["a1", "b2"], &["d"]);
    assert!(engine.active_uploads.iter().eq([&request]));
    engine.finish_upload(request, false);
    engine.run_frame();
    engine.assert_state(&["a1", "b2"], &["a", "b"]);
}

#[test]
fn successful_replace_discards_a_deferred_rollback() {
    let (mut engine, failed_request) = start_replacement();
    let request = engine.request_model("d", Mode::Replace);
    engine.finish_upload(failed_request, false);
    engine.run_frame();
    engine.stage.finish(request, Ok(Bounds::default()));
    engine.run_frame();
    engine.finish_upload(request, true);
    engine.run_frame();
    engine.assert_state(&["d4"], &["d"]);
}

#[test]
fn removing_a_retained_id_destroys_it_immediately_and_prevents_its_restoration() {
    let (mut engine, request) = start_replacement();
    engine.remove_model("a");
    engine.assert_state(&["b2"], &["c"]);
    engine.finish_upload(request, false);
    engine.run_frame();
    engine.assert_state(&["b2"], &["b"]);
}

#[test]
fn removing_the_replacement_also_destroys_the_retained_models() {
    let (mut engine, _) = start_replacement();
    engine.remove_model("c");
    assert!(engine.models.is_empty() && engine.active_uploads.is_empty());
}

#[test]
fn cleared_models_are_not_retained_for_a_request_of_the_same_frame() {
    let (mut engine, _) = start_replacement();
    engine.clear_models();
    let request = engine.start_upload("d", Mode::Add);
    engine.finish_upload(request, false);
    engine.run_frame();
    engine.assert_state(&[], &[]);
}

#[test]
fn replace_whose_id_was_removed_destroys_earlier_models_without_an_upload() {
    let mut engine = Engine::default();
    engine.display_model("a", Mode::Add);
    let request = engine.request_model("b", Mode::Replace);
    engine.remove_model("b");
    engine.stage.finish(request, Ok(Bounds::default()));
    engine.run_frame();
    engine.assert_state(&[], &[]);
}

#[test]
fn removed_model_without_a_replacement_is_destroyed_at_the_end_of_the_batch() {
    let mut engine = Engine::default();
    engine.display_model("a", Mode::Add);
    engine.stage.remove("a");
    engine.run_frame();
    engine.assert_state(&[], &[]);
}

#[test]
fn repeated_or_unknown_upload_results_are_ignored() {
    let (mut engine, request) = start_replacement();
    engine.finish_upload(request, false);
    engine.display.finish_upload(request, true);
    engine.display.finish_upload(RequestId(99), false);
    assert_eq!(engine.display.next_command(), None);
}

#[test]
fn random_sequences_converge_to_the_stage_and_leak_no_model() {
    for seed in 0..3000 {
        let (mut engine, mut rng) = (Engine::default(), fastrand::Rng::with_seed(seed));
        let mut pending_downloads = Vec::new();
        for _ in 0..40 {
            let id = rng.choice(["a", "b", "c"]).unwrap();
            match rng.u8(..32) {
                0..5 => pending_downloads.push(engine.request_model(id, Mode::Add)),
                5..8 => pending_downloads.push(engine.request_model(id, Mode::Replace)),
                8..16 if !pending_downloads.is_empty() => {
                    let request =
                        pending_downloads.swap_remove(rng.usize(..pending_downloads.len()));
                    let error = Error::new(ErrorKind::Io, "404");
                    engine
                        .stage
                        .finish(request, (rng.u8(..5) > 0).then(Bounds::default).ok_or(error));
                }
                16..23 if !engine.active_uploads.is_empty() => {
                    let request = *rng.choice(&engine.active_uploads).unwrap();
                    engine.finish_upload(request, rng.bool());
                }
                23 => engine.remove_model(id),
                24 if rng.bool() => engine.clear_models(),
                _ => engine.run_frame(),
            }
        }
        pending_downloads.into_iter().for_each(|request| engine.stage.cancel(request));
        engine.run_frame();
        while let Some(&request) = engine.active_uploads.first() {
            engine.finish_upload(request, rng.bool());
        }
        engine.run_frame();

        let staged_models = engine.stage.entries().map(|entry| (entry.request, &entry.id));
        let displayed_models = engine.models.iter().map(|(&request, model)| (request, &model.id));
        assert!(displayed_models.eq(staged_models), "seed {seed}");
        let is_current = |model: &EngineModel| model.is_uploaded && !model.is_retained;
        assert!(engine.models.values().all(is_current), "seed {seed}");
        engine.clear_models();
        assert!(engine.models.is_empty(), "seed {seed}");
    }
}
