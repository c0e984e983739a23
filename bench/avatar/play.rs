//! `play-avatar CLIP FIRST SECOND` times outfit swaps, posing and skinning. Each file is one outfit.

mod timing;

use std::error::Error;
use std::hint::black_box;

use meshwright::avatar::{Avatar, Vertices, Wardrobe};
use timing::measure_call;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [clip_name, first_file, second_file] = &*arguments else {
        return Err("usage: play-avatar CLIP FIRST SECOND".into());
    };
    let wardrobe = Wardrobe::load([first_file, second_file])?;
    let mut avatar = Avatar::new(&wardrobe)?;
    let mut outfits = [avatar.outfit(), avatar.outfit()];
    for slot in wardrobe.slots().iter().filter(|slot| !slot.name().starts_with('@')) {
        let second_part = slot.variants().iter().find(|part| part.file() == second_file);
        outfits[0].wear.insert(slot.name().into(), second_part.map(|part| part.name().into()));
    }
    let rebind_seconds = measure_call(2000, |call_index| {
        black_box(&mut avatar).set_outfit(&outfits[call_index % 2]).unwrap()
    });
    let variant_indices =
        outfits.map(|outfit| Avatar::wearing(&wardrobe, &outfit).unwrap().worn().to_vec());
    let swap_seconds = measure_call(2000, |call_index| {
        black_box(&mut avatar).set_worn(&variant_indices[call_index % 2]).unwrap()
    });

    avatar.player_mut().play(clip_name)?;
    let mut palette =
        vec![[0.0; 16]; avatar.meshes().map(|mesh| mesh.joint_count()).max().unwrap_or(0)];
    let pose_seconds = measure_call(2000, |_| {
        avatar.player_mut().advance(1.0 / 60.0);
        avatar.meshes().for_each(|mesh| mesh.write_palette(black_box(&mut palette)));
    });

    avatar.player_mut().seek(0.3);
    let mut vertex_buffer = Vertices::default();
    let skin_seconds = measure_call(100, |_| {
        avatar.meshes().for_each(|mesh| {
            mesh.skin(&mut vertex_buffer, |_, skinned_vertices| _ = black_box(skinned_vertices))
        });
    });
    let (mut vertex_count, mut height_sum) = (0, 0.0);
    for mesh in avatar.meshes() {
        mesh.skin(&mut vertex_buffer, |_, skinned_vertices| {
            vertex_count += skinned_vertices.positions().len();
            height_sum += skinned_vertices
                .positions()
                .iter()
                .map(|position| f64::from(position[1]))
                .sum::<f64>();
        });
    }
    let [seconds_per_vertex, mean_height] =
        [skin_seconds, height_sum].map(|total| total / vertex_count as f64);
    print!(r#"{{"rebind":{rebind_seconds},"swap":{swap_seconds},"pose":{pose_seconds},"#);
    println!(r#""skin":{seconds_per_vertex},"height":{mean_height}}}"#);
    Ok(())
}
