//! The stage's typed API and the page messages, with no I/O.

use std::sync::Arc;

use meshwright::model::{Bounds, Channel, Clip, Interpolation, Material, Property};
use meshwright::stage::{Event, Mode, RequestId, Settings, Stage};
use meshwright::{Model, UpAxis};
use serde_json::json;

use crate::fixtures::{create_square_at, create_square_with_material};
use crate::picking::create_ray;

const SET_PARAMETERS: &str = "SetLoadObjModelGlobalParam";
const SURVEY_POSITION: [f64; 3] = [39_500_100.0, 50.0, -3_400_000.0];
const SURVEY_ORIGIN: [f64; 3] = [39_500_032.0, 0.0, -3_399_936.0];

#[test]
fn request_captures_the_settings_at_its_creation() {
    let mut stage = Stage::new();
    stage.set_settings(Settings { up: UpAxis::Z, ..Settings::default() }).unwrap();
    let parameters_json = r##"{"offsetX":1,"offsetY":"2.5","offsetZ":-3,"scale":2,"htmlColor":"#f80","addMode":false}"##;
    stage.send(SET_PARAMETERS, parameters_json).unwrap();
    let first_request = stage.send("LoadObjModel", r#"{"url":" a.obj ","id":7}"#).unwrap().unwrap();
    stage.send(SET_PARAMETERS, "{}").unwrap();
    let second_request = stage.send("LoadObjModel", r#"{"url":"b.obj"}"#).unwrap().unwrap();

    let [first_request, second_request] =
        [first_request, second_request].map(|request| stage.pending(request).unwrap());
    let base_settings = Settings { up: UpAxis::Z, ..Settings::default() };
    let (offset, color) = ([1.0, 2.5, -3.0], "#ff8800".parse().ok());
    assert_eq!(
        *first_request.settings(),
        Settings { mode: Mode::Replace, scale: 2.0, offset, color, ..base_settings.clone() }
    );
    assert_eq!((first_request.id(), first_request.source()), ("7", "a.obj"));
    assert_eq!((second_request.id(), second_request.settings()), ("b.obj", &base_settings));
}

#[test]
fn invalid_message_emits_a_failed_event_and_changes_nothing() {
    let mut stage = Stage::new();
    stage.send(SET_PARAMETERS, r#"{"scale":3,"htmlColor":"red"}"#).unwrap();
    let initial_settings = stage.settings().clone();
    for (method, argument, expected_cause) in [
        (SET_PARAMETERS, "{scale:2}", "not a JSON object"),
        (SET_PARAMETERS, "[1]", "not a JSON object"),
        (SET_PARAMETERS, r#"{"scale":0}"#, "scale"),
        (SET_PARAMETERS, r#"{"offsetX":null}"#, "`offsetX` must be a number"),
        (SET_PARAMETERS, r#"{"offsetX":"inf"}"#, "finite"),
        (SET_PARAMETERS, r#"{"addMode":"no"}"#, "true or false"),
        (SET_PARAMETERS, r##"{"scale":2,"htmlColor":"#12"}"##, "CSS colour"),
        ("SetLoadObjModelColor", "reddish", "CSS colour"),
        ("LoadObjModel", r#"{"id":"a"}"#, "no `url`"),
        ("LoadObj", "", "no such message"),
    ] {
        assert!(stage.send(method, argument).is_err());
        let events = stage.take_events();
        let [Event::Failed { request: None, message, id }] = &events[..] else {
            panic!("{events:?}")
        };
        assert!(message.starts_with(method) && message.contains(expected_cause), "{message}");
        assert_eq!(id.is_some(), method == "LoadObjModel");
    }
    assert_eq!(*stage.settings(), initial_settings);
}

#[test]
fn events_round_trip_through_json() {
    let mut stage = Stage::<Bounds>::default();
    stage.send("SetLoadObjModelColor", "orange").unwrap();
    let request = stage.request("a", "a.obj");
    stage.finish(request, Ok(Bounds::of([SURVEY_POSITION])));
    let events = stage.take_events();

    let events_json = serde_json::to_value(&events).unwrap();
    let expected_look =
        json!({ "color": "#ffa500", "visible": true, "shift": [0.0, 0.0, 0.0], "label": "a" });
    assert_eq!(events_json[1], json!({ "type": "origin_moved", "origin": SURVEY_ORIGIN }));
    assert_eq!(
        events_json[2],
        json!({ "type": "added", "request": 1, "id": "a", "look": expected_look })
    );
    assert_eq!(events_json[3], json!({ "type": "loaded", "request": 1, "id": "a" }));
    assert_eq!(serde_json::from_value::<Vec<Event>>(events_json).unwrap(), events);
}

#[test]
fn recolor_with_none_restores_the_file_material_despite_a_load_color() {
    let mut stage = Stage::new();
    stage.send("SetLoadObjModelColor", "blue").unwrap();
    let request = stage.request("a", "a.obj");
    stage.finish(request, Ok(create_square_with_material(Material::default(), 0.0).into()));
    let get_base_color = |stage: &Stage| stage.get("a").unwrap().to_model().materials[0].base_color;

    assert_eq!(get_base_color(&stage), [0.0, 0.0, 1.0, 1.0]);
    stage.recolor("a", "rgb(255 0 0 / 50%)".parse().ok()).unwrap();
    assert_eq!(get_base_color(&stage), [1.0, 0.0, 0.0, 0.5]);
    stage.recolor("a", None).unwrap();
    assert_eq!(get_base_color(&stage), [1.0; 4]);
    assert!(stage.recolor("b", None).is_err());
}

#[test]
fn selection_is_kept_on_reload_and_cleared_on_removal() {
    let mut stage = Stage::new();
    stage.add("a", create_square_at([0.0; 3]));
    stage.select(Some("a"));
    stage.add("a", create_square_at([1.0; 3]));
    stage.replace("a", create_square_at([2.0; 3]));
    assert_eq!(stage.selection(), Some("a"));

    stage.replace("b", create_square_at([0.0; 3]));
    assert_eq!(stage.selection(), None);
    assert!(stage.take_events().contains(&Event::Selected { id: None }));
}

#[test]
fn first_model_determines_the_origin() {
    let mut stage = Stage::new();
    stage.add("near", create_square_at([3900.0, 0.0, 0.0]));
    stage.add("far", create_square_at(SURVEY_POSITION));
    assert_eq!(stage.origin(), [0.0; 3]);

    stage.replace("far", create_square_at(SURVEY_POSITION));
    assert_eq!(stage.origin(), SURVEY_ORIGIN);
    stage.replace(
        "adjacent",
        create_square_at(SURVEY_POSITION.map(|coordinate| coordinate + 1000.0)),
    );
    assert_eq!(stage.origin(), SURVEY_ORIGIN);
    stage.clear();
    assert_eq!(stage.origin(), [0.0; 3]);
}

#[test]
fn origin_follows_the_camera_unless_pinned() {
    let mut stage = Stage::new();
    stage.follow([300.0, 0.0, 0.0]);
    stage.follow([f64::NAN; 3]);
    assert_eq!(stage.take_events(), []);
    stage.follow(SURVEY_POSITION);
    assert_eq!(stage.take_events(), [Event::OriginMoved { origin: SURVEY_ORIGIN }]);

    stage.pin_origin(Some([1.0, 2.0, 3.0])).unwrap();
    stage.add("far", create_square_at(SURVEY_POSITION));
    stage.follow(SURVEY_POSITION);
    assert_eq!(stage.origin(), [1.0, 2.0, 3.0]);
}

#[test]
fn clear_frees_models_and_cancels_loads() {
    let mut model = create_square_at([0.0; 3]);
    let image = meshwright::model::Pixels { width: 1, height: 1, rgba: vec![[0; 4]] };
    let image = Arc::new(image.to_image("").unwrap());
    let base_color_texture = Some(meshwright::model::Texture::new(image.clone()));
    model.materials.push(Material { base_color_texture, ..Material::default() });
    let mut stage = Stage::new();
    stage.add("a", model);
    assert!(stage.hits_any(&create_ray([0.0, 0.0, 1.0], [0.0, 0.0, -1.0])));
    let request = stage.request("b", "b.obj");
    let mut stream = stage.pending(request).unwrap().loader().unwrap().stream("b.obj", None);

    stage.send("ClearObjModel", "").unwrap();
    assert_eq!(Arc::strong_count(&image), 1);
    assert_eq!(stream.push(b"v 0 0 0\n").unwrap_err().kind, meshwright::ErrorKind::Cancelled);
}

#[test]
fn click_selects_the_nearest_visible_model_at_its_shifted_position() {
    let mut stage = Stage::new();
    stage.add("front", create_square_at([0.0, 0.0, 1.0]));
    stage.add("back", create_square_at([0.0; 3]));
    stage.set_label("back", "Back wall").unwrap();
    let ray = create_ray([0.5, 0.0, 5.0], [0.0, 0.0, -1.0]);
    assert_eq!(stage.click(&ray).unwrap().id, "front");

    stage.set_shift("back", [1.0, 0.0, 2.0]).unwrap();
    let stage_hit = stage.click(&ray).unwrap();
    assert_eq!(
        (&*stage_hit.label, &*stage_hit.part, stage.selection()),
        ("Back wall", "part0", Some("back"))
    );
    assert_eq!(
        (stage_hit.hit.world_point, stage_hit.hit.point),
        ([0.5, 0.0, 2.0], [-0.5, 0.0, 0.0])
    );
    assert_eq!(stage.get("back").unwrap().to_model().bounds(), stage.get("back").unwrap().bounds());

    stage.set_visible("back", false).unwrap();
    stage.set_visible("front", false).unwrap();
    assert!(!stage.hits_any(&ray) && stage.click(&ray).is_none() && stage.selection().is_none());
}

#[test]
fn animated_model_is_hit_in_its_current_pose() {
    let channel = Channel {
        node: 0,
        property: Property::Translation,
        interpolation: Interpolation::Linear,
        times: vec![0.0, 2.0].into(),
        values: vec![0.0, 0.0, 0.0, 0.0, 0.0, 4.0].into(),
    };
    let clips = vec![Clip { name: "slide".into(), channels: vec![channel], ..Default::default() }];
    let mut stage = Stage::new();
    stage.add("door", Model { clips, ..create_square_at([0.0; 3]) });
    let get_hit_z = |stage: &Stage| {
        stage.pick(&create_ray([0.0, 0.0, 5.0], [0.0, 0.0, -1.0])).unwrap().hit.point[2]
    };
    assert_eq!(get_hit_z(&stage), 0.0);

    let play_result = stage.edit("door", |door| {
        let player = door.player_mut().unwrap();
        player.play("slide").map(|()| player.advance(1.0))
    });
    play_result.unwrap().unwrap();
    assert_eq!(get_hit_z(&stage), 2.0);
    assert_eq!(
        stage.take_events().pop(),
        Some(Event::Edited { request: RequestId(1), id: "door".into() })
    );
}

#[test]
fn latest_request_per_id_is_kept_among_100_000_completed_in_reverse() {
    let mut stage = Stage::<Bounds>::default();
    let requests: Vec<_> =
        (0..100_000).map(|index| stage.request(&(index % 50_000).to_string(), "")).collect();
    requests.into_iter().rev().for_each(|request| stage.finish(request, Ok(Bounds::default())));
    assert!(stage.entries().map(|entry| entry.request.0).eq(50_001..=100_000));
    stage.clear();
    assert_eq!(stage.ids().count(), 0);
}
