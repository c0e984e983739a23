//! Parallel reading, scanning and appending of blocks.
//!
//! Each worker takes a block through all three stages, so that the block stays in its core's cache.
//! Reading and appending are serialized; scanning, which dominates, is concurrent. If another
//! worker is already appending, a worker queues its block for that worker and reads the next.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hint::spin_loop;
use std::io::Read;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use fearless_simd::Level;

use super::blocks::{Block, BlockReader};
use super::chunk::Chunk;
use super::document::Document;
use super::scan::Scanner;
use crate::task::parallel;
use crate::{Error, Result};

/// Per-thread buffers, which are retained while the source needs more input.
#[derive(Default)]
pub(super) struct Workers(Vec<Worker>);

/// Appends the statements of `source` to `document`, until `source` ends or needs more input.
pub(super) fn parse_source(
    block_reader: &mut BlockReader,
    source: &mut (dyn Read + Send),
    document: &mut Document,
    Workers(workers): &mut Workers,
) -> Result<()> {
    let pipeline = Pipeline {
        input: Mutex::new(Input { block_reader, source, next_block_index: 0 }),
        output: Mutex::new(Output {
            document: Some(document),
            next_block_index: 0,
            pending_jobs: BTreeMap::new(),
            free_jobs: Vec::new(),
            error: None,
        }),
        job_appended: Condvar::new(),
    };
    // A single-block file never starts the thread pool.
    let mut worker = workers.pop().or_else(|| CACHED_WORKER.take()).unwrap_or_else(Worker::new);
    let has_more_blocks = pipeline.process_block(&mut worker)
        && !lock_ignoring_poison(&pipeline.input).block_reader.has_ended();
    workers.push(worker);
    if has_more_blocks {
        workers.resize_with(parallel::get_thread_count(), Worker::new);
        parallel::for_each(workers.iter_mut(), |worker| while pipeline.process_block(worker) {});
    } else if lock_ignoring_poison(&pipeline.input).block_reader.has_ended() {
        CACHED_WORKER.set(workers.pop().filter(|worker| worker.job.block.has_default_capacity()));
    }
    lock_ignoring_poison(&pipeline.output).error.take().map_or(Ok(()), Err)
}

thread_local! {
    /// The buffers of the last small file, because allocating them takes a fifth of such a load.
    static CACHED_WORKER: Cell<Option<Worker>> = const { Cell::new(None) };
}

struct Worker {
    scanner: Scanner,
    job: Job,
}

impl Worker {
    fn new() -> Self {
        Self { scanner: Scanner::new(Level::new()), job: Job::default() }
    }
}

#[derive(Default)]
struct Job {
    block: Block,
    chunk: Chunk,
}

struct Pipeline<'a> {
    input: Mutex<Input<'a>>,
    output: Mutex<Output<'a>>,
    /// Signals that `Output::pending_jobs` has shrunk.
    job_appended: Condvar,
}

struct Input<'a> {
    block_reader: &'a mut BlockReader,
    source: &'a mut (dyn Read + Send),
    /// The index of the next block to read.
    next_block_index: u64,
}

struct Output<'a> {
    /// `None` while a worker is appending.
    document: Option<&'a mut Document>,
    /// The index of the next block to append.
    next_block_index: u64,
    /// Scanned jobs that wait for preceding blocks, by block index.
    pending_jobs: BTreeMap<u64, Job>,
    free_jobs: Vec<Job>,
    error: Option<Error>,
}

impl Pipeline<'_> {
    /// Bounds memory use while the worker that has the next block is descheduled.
    const MAX_PENDING_JOBS: usize = 32;

    /// Processes one block. Returns false if no input is available or the load has failed.
    fn process_block(&self, Worker { scanner, job }: &mut Worker) -> bool {
        let Some((block_index, result)) = self.read_block(&mut job.block) else { return false };
        match result {
            Ok(()) => scanner.scan_block(&job.block, &mut job.chunk),
            Err(error) => {
                job.chunk.clear();
                job.chunk.error = Some(error);
            }
        }
        self.append_in_order(block_index, std::mem::take(job))
            .map(|free_job| *job = free_job)
            .is_some()
    }

    fn read_block(&self, block: &mut Block) -> Option<(u64, Result<()>)> {
        /// About the duration of one read from memory, which is shorter than a context switch.
        const SPIN_COUNT: usize = 2000;
        let guard =
            (0..SPIN_COUNT).find_map(|_| self.input.try_lock().inspect_err(|_| spin_loop()).ok());
        let input = &mut *guard.unwrap_or_else(|| lock_ignoring_poison(&self.input));
        let result = input.block_reader.read_block(input.source, block);
        (result != Ok(false)).then(|| {
            input.next_block_index += 1;
            (input.next_block_index - 1, result.map(drop))
        })
    }

    /// Queues `job` and appends all jobs that are next in order. Returns a reusable job, unless the
    /// load has failed.
    fn append_in_order(&self, block_index: u64, job: Job) -> Option<Job> {
        let is_full = |output: &mut Output| output.pending_jobs.len() >= Self::MAX_PENDING_JOBS;
        let mut guard = lock_ignoring_poison(&self.output);
        guard.pending_jobs.insert(block_index, job);
        if let Some(document) = guard.document.take() {
            loop {
                let output = &mut *guard;
                let Some(mut job) = output.pending_jobs.remove(&output.next_block_index) else {
                    break;
                };
                if output.pending_jobs.len() + 1 >= Self::MAX_PENDING_JOBS {
                    self.job_appended.notify_all();
                }
                if output.error.is_none() {
                    drop(guard);
                    let result = document.append(&mut job.chunk, job.block.text());
                    guard = lock_ignoring_poison(&self.output);
                    guard.error = result.err();
                }
                guard.next_block_index += 1;
                guard.free_jobs.push(job);
            }
            guard.document = Some(document);
        }
        let mut output =
            self.job_appended.wait_while(guard, is_full).unwrap_or_else(PoisonError::into_inner);
        output.error.is_none().then(|| output.free_jobs.pop().unwrap_or_default())
    }
}

/// Ignores poisoning, because the thread pool already propagates a panic in the caller's reader.
fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
