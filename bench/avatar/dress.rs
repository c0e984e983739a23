//! `dress-avatar FIRST SECOND VARIANT OUT` times one export of FIRST with the head of SECOND.

use std::error::Error;
use std::time::Instant;

use meshwright::avatar::{Avatar, Wardrobe};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [first_file, second_file, variant, output_path] = &*arguments else {
        return Err("usage: dress-avatar FIRST SECOND VARIANT OUT".into());
    };
    let start_time = Instant::now();
    let mut avatar = Avatar::new(&Wardrobe::load([first_file, second_file])?)?;
    avatar.wear("Head", variant)?;
    avatar.to_model().save(output_path)?;
    println!(r#"{{"seconds":{}}}"#, start_time.elapsed().as_secs_f64());
    Ok(())
}
