//! The command line and report of the Rust loader drivers. `driver.hpp` is the C++ equivalent.

use std::error::Error;
use std::time::{Duration, Instant};

/// Implements `PROGRAM FILE [REPEATS]`: prints the triangle count and the best time of `load`.
/// The last model is leaked, so that freeing it is not part of the process's time.
pub fn run_driver<M, E: Error + 'static>(
    load: impl Fn(&str) -> Result<M, E>,
    count_triangles: impl Fn(&M) -> u64,
) -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let input_path = arguments.next().ok_or("usage: PROGRAM FILE [REPEATS]")?;
    let repeat_count: u32 = arguments.next().map_or(Ok(1), |argument| argument.parse())?;
    let mut best_time = Duration::MAX;
    for remaining_count in (0..repeat_count).rev() {
        let start_time = Instant::now();
        let model = load(&input_path)?;
        best_time = best_time.min(start_time.elapsed());
        if remaining_count == 0 {
            let (triangle_count, seconds) = (count_triangles(&model), best_time.as_secs_f64());
            println!(r#"{{"triangles":{triangle_count},"seconds":{seconds}}}"#);
            std::mem::forget(model);
        }
    }
    Ok(())
}
