//! Measures the wall time and peak memory of child processes.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::Result;

/// The measurements and output of one process.
pub struct Sample {
    /// Wall time from start to exit.
    pub seconds: f64,
    /// Maximum resident set size.
    pub peak_bytes: u64,
    /// The process's stdout if that is JSON, and otherwise null.
    pub report: serde_json::Value,
}

impl Sample {
    /// Returns the numeric field `key` of the report.
    pub fn get_number(&self, key: &str) -> Result<f64> {
        let number = self.report[key].as_f64();
        Ok(number.ok_or_else(|| format!("the report {} has no number `{key}`", self.report))?)
    }

    /// Replaces the wall time with the `seconds` that the process measured itself.
    pub fn with_reported_time(self) -> Result<Self> {
        Ok(Self { seconds: self.get_number("seconds")?, ..self })
    }
}

/// Runs `command` once, and returns an error if it exits with a failure status.
pub fn sample_command(command: &mut Command) -> Result<Sample> {
    let start_time = Instant::now();
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let mut stdout = String::new();
    child.stdout.take().expect("stdout is piped").read_to_string(&mut stdout)?;
    let resource_usage = child.wait4()?;
    let seconds = start_time.elapsed().as_secs_f64();
    if !resource_usage.status.success() {
        return Err(format!("{command:?} failed: {}", resource_usage.status).into());
    }
    let report = stdout.parse().unwrap_or_default();
    Ok(Sample { seconds, peak_bytes: resource_usage.rusage.maxrss, report })
}

/// Returns the fastest of `run_count` samples for each of `benchmark_cases`.
///
/// Runs are interleaved, so that drift in the machine's speed affects all cases equally. Each
/// sample follows a warm-up run, because a virtual machine may have returned idle memory to its
/// host while the other cases ran.
pub fn collect_best_samples<S>(
    run_count: usize,
    benchmark_cases: &[S],
    mut take_sample: impl FnMut(&S) -> Result<Sample>,
) -> Result<Vec<Sample>> {
    let mut take_warm_sample =
        |benchmark_case| take_sample(benchmark_case).and_then(|_| take_sample(benchmark_case));
    let mut best_samples =
        benchmark_cases.iter().map(&mut take_warm_sample).collect::<Result<Vec<_>>>()?;
    for _ in 1..run_count {
        for (benchmark_case, best_sample) in benchmark_cases.iter().zip(&mut best_samples) {
            let sample = take_warm_sample(benchmark_case)?;
            if sample.seconds < best_sample.seconds {
                *best_sample = sample;
            }
        }
    }
    Ok(best_samples)
}
