//! `play-crowd AVATARS FRAMES pose|skin FILE...` creates avatars with random outfits, and
//! animates them on one thread.

use std::error::Error;
use std::hint::black_box;

use meshwright::avatar::{Avatar, Vertices, Wardrobe};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [avatar_count, frame_count, mode, files @ ..] = &*arguments else {
        return Err("usage: play-crowd AVATARS FRAMES pose|skin FILE...".into());
    };
    let wardrobe = Wardrobe::load(files)?;
    let mut avatars = Vec::new();
    for (seed, clip) in (0..avatar_count.parse()?).zip(wardrobe.clips().iter().cycle()) {
        let mut avatar = Avatar::bare(&wardrobe);
        avatar.randomize(seed);
        avatar.player_mut().play(&clip.name)?;
        avatar.player_mut().seek(seed as f32 * 0.013);
        avatars.push(avatar);
    }
    if avatars.is_empty() {
        return Err("expected AVATARS to be at least 1, and the files to have a clip".into());
    }

    let (mut palette, mut vertex_buffer) = (Vec::new(), Vertices::default());
    for _ in 0..frame_count.parse()? {
        for avatar in &mut avatars {
            avatar.player_mut().advance(1.0 / 60.0);
            for mesh in avatar.meshes() {
                if mode == "skin" {
                    mesh.skin(&mut vertex_buffer, |_, skinned_vertices| {
                        _ = black_box(skinned_vertices)
                    });
                } else {
                    palette.resize(mesh.joint_count(), [0.0; 16]);
                    mesh.write_palette(black_box(&mut palette));
                }
            }
        }
    }
    Ok(())
}
