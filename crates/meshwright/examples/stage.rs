//! Loads paths or URLs concurrently, each in a different colour, and casts a downward ray at the
//! center of the last model.
//!
//! `cargo run --example stage -- samples/tunnel/tunnel.obj`

use meshwright::pick::Ray;
use meshwright::stage::{Driver, Event};

fn main() -> meshwright::Result<()> {
    let mut driver = Driver::new();
    let colors = ["orange", "teal", "crimson"].into_iter().cycle();
    for (source, color) in std::env::args().skip(1).zip(colors) {
        driver.stage.set_load_color(Some(color.parse()?));
        driver.stage.request(&source, &source);
    }

    // A program with a frame loop calls `update` instead, and applies the events in each frame.
    for event in driver.wait() {
        match event {
            Event::Added { id, .. } => println!("added {id:?}"),
            Event::OriginMoved { origin } => println!("render origin moved to {origin:?}"),
            Event::Failed { message, .. } => eprintln!("{message}"),
            _ => {}
        }
    }

    let Some(bounds) = driver.stage.entries().last().map(|entry| entry.bounds()) else {
        return Ok(());
    };
    let [x, _, z] = bounds.center();
    match driver.stage.click(&Ray::new([x, bounds.max[1] + 1.0, z], [0.0, -1.0, 0.0])?) {
        Some(stage_hit) => println!("hit {:?} at {:?}", stage_hit.part, stage_hit.hit.point),
        None => println!("the ray hit no model"),
    }
    Ok(())
}
