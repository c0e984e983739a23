//! `merge-avatar FILE` times merging the meshes of one character into one primitive.

mod timing;

use std::error::Error;
use std::hint::black_box;

use meshwright::avatar::merge;

fn main() -> Result<(), Box<dyn Error>> {
    let mut model = meshwright::load(std::env::args().nth(1).ok_or("usage: merge-avatar FILE")?)?;
    // The peer merges only geometry.
    model.clips.clear();
    let primitives = model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    primitives.for_each(|primitive| primitive.material = Some(0));
    let seconds = timing::measure_call(200, |_| _ = black_box(merge(black_box(&model))));
    let vertex_count = merge(&model)?.meshes[0].primitives[0].positions.len();
    println!(r#"{{"seconds":{seconds},"vertices":{vertex_count}}}"#);
    Ok(())
}
