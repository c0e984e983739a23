//! Compares random commands and completion orders with sequential execution of the commands.

use std::collections::{BTreeMap, BTreeSet};

use meshwright::model::Bounds;
use meshwright::stage::{Event, Mode, RequestId, Settings, Stage};
use meshwright::{Color, Error, ErrorKind};

const MODEL_IDS: [&str; 3] = ["a", "b", "c"];

#[derive(Debug)]
enum Command {
    SetMode(Mode),
    SetColor(Option<Color>),
    Load { id: &'static str, is_successful: bool },
    Recolor(&'static str, Option<Color>),
    Remove(&'static str),
    Clear,
}

/// Each model on the stage: its id, the number of its request and its colour.
type StageSnapshot = Vec<(String, u32, Option<Color>)>;

fn generate_random_command(rng: &mut fastrand::Rng) -> Command {
    let id = MODEL_IDS[rng.usize(..MODEL_IDS.len())];
    let color = (rng.u8(..4) > 0).then(|| Color([rng.f32(), 0.0, 0.0, 1.0]));
    match rng.u8(..24) {
        0..4 => Command::SetMode(if rng.bool() { Mode::Add } else { Mode::Replace }),
        4..7 => Command::SetColor(color),
        7..9 => Command::Recolor(id, color),
        9..11 => Command::Remove(id),
        11 => Command::Clear,
        _ => Command::Load { id, is_successful: rng.u8(..4) > 0 },
    }
}

fn run_sequentially(commands: &[Command]) -> StageSnapshot {
    let (mut models, mut mode, mut color, mut request_count) =
        (StageSnapshot::new(), Mode::Add, None, 0);
    for command in commands {
        match *command {
            Command::SetMode(new_mode) => mode = new_mode,
            Command::SetColor(new_color) => color = new_color,
            Command::Load { id, is_successful } => {
                request_count += 1;
                if is_successful {
                    models.retain(|(model_id, ..)| model_id != id && mode == Mode::Add);
                    models.push((id.into(), request_count, color));
                }
            }
            Command::Recolor(id, new_color) => models
                .iter_mut()
                .filter(|(model_id, ..)| model_id == id)
                .for_each(|(_, _, color)| *color = new_color),
            Command::Remove(id) => models.retain(|(model_id, ..)| model_id != id),
            Command::Clear => models.clear(),
        }
    }
    models
}

/// Downloads finish at random times, including those of cancelled requests. Some finish twice.
fn run_with_random_completion_order(
    commands: &[Command],
    rng: &mut fastrand::Rng,
) -> Stage<Bounds> {
    let mut stage = Stage::<Bounds>::default();
    let mut pending_downloads: Vec<(RequestId, bool)> = Vec::new();
    let (mut commands, completion_probability) = (commands.iter().peekable(), rng.f32() * 0.7);
    while commands.peek().is_some() || !pending_downloads.is_empty() {
        if !pending_downloads.is_empty()
            && (commands.peek().is_none() || rng.f32() < completion_probability)
        {
            let download_index = rng.usize(..pending_downloads.len());
            let (request, is_successful) = if rng.u8(..8) == 0 {
                pending_downloads[download_index]
            } else {
                pending_downloads.swap_remove(download_index)
            };
            let error = Error::new(ErrorKind::Io, "404");
            stage.finish(request, is_successful.then(Bounds::default).ok_or(error));
            stage.select(MODEL_IDS.get(rng.usize(..4)).copied());
            continue;
        }
        match *commands.next().unwrap() {
            Command::SetMode(mode) => {
                stage.set_settings(Settings { mode, ..stage.settings().clone() }).unwrap()
            }
            Command::SetColor(color) => stage.set_load_color(color),
            Command::Load { id, is_successful } => {
                pending_downloads.push((stage.request(id, "url"), is_successful))
            }
            Command::Recolor(id, color) => _ = stage.recolor(id, color),
            Command::Remove(id) => _ = stage.remove(id),
            Command::Clear => stage.clear(),
        }
    }
    stage
}

/// Reconstructs the models and the selection from `events`. Each request must end exactly once.
fn replay_events(events: Vec<Event>) -> (StageSnapshot, Option<String>) {
    let (mut pending_requests, mut models, mut selection) =
        (BTreeSet::new(), BTreeMap::new(), None);
    for event in events {
        match event {
            Event::Requested { request, .. } => assert!(pending_requests.insert(request)),
            Event::Loaded { request, .. }
            | Event::Cancelled { request, .. }
            | Event::Failed { request: Some(request), .. } => {
                assert!(pending_requests.remove(&request))
            }
            Event::Added { request, id, look } => {
                assert!(models.values().all(|(existing_id, _, _)| *existing_id != id));
                models.insert(request, (id, request.0, look.color));
            }
            Event::Changed { request, look, .. } => {
                models.get_mut(&request).unwrap().2 = look.color
            }
            Event::Removed { request, .. } => assert!(models.remove(&request).is_some()),
            Event::Selected { id } => selection = id,
            event => panic!("unexpected event: {event:?}"),
        }
    }
    assert!(pending_requests.is_empty(), "requests without a final event: {pending_requests:?}");
    (models.into_values().collect(), selection)
}

#[test]
fn final_state_equals_sequential_execution_and_each_request_ends_once() {
    for seed in 0..20_000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let commands: Vec<_> =
            (0..rng.usize(1..24)).map(|_| generate_random_command(rng)).collect();
        let mut stage = run_with_random_completion_order(&commands, rng);

        let models: StageSnapshot = stage
            .entries()
            .map(|entry| (entry.id.clone(), entry.request.0, entry.look.color))
            .collect();
        assert_eq!(models, run_sequentially(&commands), "seed {seed}: {commands:?}");
        assert!(stage.selection().is_none_or(|id| stage.get(id).is_some()), "seed {seed}");
        let selection = stage.selection().map(String::from);
        assert_eq!(replay_events(stage.take_events()), (models, selection), "seed {seed}");
    }
}
