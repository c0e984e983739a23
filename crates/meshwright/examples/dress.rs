//! Changes a character's coat during playback, and saves the outfit as `hero.glb`.
//!
//! From the repository's root: `cargo run --example dress`

use meshwright::avatar::{Avatar, Vertices, Wardrobe, merge};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let wardrobe =
        Wardrobe::load(["samples/character/skeleton.glb", "samples/character/wardrobe.glb"])?;
    let mut avatar = Avatar::new(&wardrobe)?;
    avatar.player_mut().play("walk")?;

    let mut vertices = Vertices::default();
    for frame_number in 1..=60 {
        avatar.player_mut().advance(1.0 / 60.0);
        if frame_number % 20 == 0 {
            avatar.next_variant("coat")?;
            let mut vertex_count = 0;
            for mesh in avatar.meshes() {
                mesh.skin(&mut vertices, |_primitive, posed_vertices| {
                    vertex_count += posed_vertices.positions().len()
                });
            }
            let (playback_time, coat_variant) =
                (avatar.player().time(), avatar.variant("coat")?.unwrap_or("none"));
            println!(
                "{playback_time:.2} s into the walk: coat {coat_variant}, {vertex_count} vertices"
            );
        }
    }
    merge(&avatar.to_model())?.save("hero.glb")?;
    print!("{}", avatar.outfit().to_json());
    Ok(())
}
