//! Input: page messages and download results for a stage. Each line is a method and its argument, or
//! `done N` or `fail N`, which finishes request N.

#![no_main]

use std::collections::BTreeSet;

use meshwright::files::NoFiles;
use meshwright::stage::{Event, RequestId, Stage};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut stage = Stage::new();
    let (mut pending_requests, mut model_ids) = (BTreeSet::new(), BTreeSet::new());
    for line in String::from_utf8_lossy(bytes).lines() {
        let (method, argument) = line.split_once(' ').unwrap_or((line, ""));
        let previous_settings = stage.settings().clone();
        match (method, argument.parse().map(RequestId)) {
            ("done", Ok(request)) => {
                finish_request(&mut stage, request, b"v 0 0 0\nv 9e5 0 1\nl 1 2\n")
            }
            ("fail", Ok(request)) => finish_request(&mut stage, request, b"f 1 2 3\n"),
            _ if stage.send(method, argument).is_err() => {
                assert_eq!(*stage.settings(), previous_settings)
            }
            _ => {}
        }
        for event in stage.take_events() {
            let json = serde_json::to_string(&event).expect("an event serializes");
            serde_json::from_str::<Event>(&json).expect("a serialized event deserializes");
            match event {
                Event::Requested { request, .. } => assert!(pending_requests.insert(request)),
                Event::Loaded { request, .. }
                | Event::Cancelled { request, .. }
                | Event::Failed { request: Some(request), .. } => {
                    assert!(pending_requests.remove(&request))
                }
                Event::Added { id, .. } => assert!(model_ids.insert(id)),
                Event::Removed { id, .. } => assert!(model_ids.remove(&id)),
                _ => {}
            }
        }
        assert_eq!(stage.is_loading(), !pending_requests.is_empty());
        assert_eq!(stage.ids().map(str::to_owned).collect::<BTreeSet<_>>(), model_ids);
    }
});

fn finish_request(stage: &mut Stage, request_id: RequestId, obj_bytes: &[u8]) {
    let Some(pending_load) = stage.pending(request_id) else { return };
    let load_result =
        pending_load.loader().and_then(|loader| loader.load_bytes("a.obj", obj_bytes, &NoFiles));
    stage.finish(request_id, load_result.map(Into::into));
}
