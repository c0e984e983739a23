//! Loading from bytes that the caller pushes.
//!
//! Pushed bytes go into a queue that implements `Read`. When it is empty it returns
//! [`NeedMoreInput`]; the parser keeps its state and resumes after the next push.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::dispatcher::FormatDispatcher;
use super::{Loader, Pending};
use crate::files::SideFiles;
use crate::task::{NeedMoreInput, parallel};
use crate::{Error, Model, Result};

/// A load whose bytes the caller pushes; see [`Loader::stream`].
///
/// ```
/// let mut stream = meshwright::Loader::new().stream("shaft.obj", None);
/// stream.push(b"v 0 0 0\nv 1 0 0\nv 0 ")?;
/// stream.push(b"1 0\nf 1 2 3\n")?;
/// let model = stream.finish(&meshwright::files::NoFiles)?;
/// assert_eq!(model.counts().triangles, 1);
/// # Ok::<(), meshwright::Error>(())
/// ```
pub struct Stream {
    name: String,
    queue: InputQueue,
    /// After a failure, the error that every later call returns.
    dispatcher: Result<FormatDispatcher<'static>>,
}

impl Stream {
    pub(super) fn new(loader: &Loader, name: &str, size: Option<u64>) -> Self {
        let queue = InputQueue::default();
        Self {
            name: name.to_owned(),
            dispatcher: Ok(FormatDispatcher::with_progress(loader, queue.clone(), size)),
            queue,
        }
    }

    /// Appends the next bytes of the file, split at any offset, and parses them once a batch is
    /// queued.
    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        // A batch has enough blocks for every thread, and still fits in cache.
        let batch_size = match parallel::get_thread_count() {
            1 => 32 << 10,
            thread_count => thread_count << 20,
        };
        for bytes in bytes.chunks(batch_size) {
            let dispatcher = self.dispatcher.as_mut().map_err(|error| error.clone())?;
            let queued_byte_count = self.queue.push(bytes);
            let result = if queued_byte_count >= batch_size {
                dispatcher.advance()
            } else {
                dispatcher.check_cancel()
            };
            if let Err(error) = result {
                self.dispatcher = Err(error.in_file(&self.name));
            }
        }
        self.dispatcher.as_ref().map(drop).map_err(Error::clone)
    }

    /// Ends the input, reads its external resources and returns the model.
    pub fn finish(self, files: &dyn SideFiles) -> Result<Model> {
        self.end()?.finish(files)
    }

    /// Ends the input, for a host that fetches external resources asynchronously.
    pub fn end(self) -> Result<Pending> {
        self.queue.lock().has_ended = true;
        self.dispatcher?.finish(&self.name)
    }
}

#[derive(Clone, Default)]
struct InputQueue(Arc<Mutex<QueueState>>);

#[derive(Default)]
struct QueueState {
    bytes: VecDeque<u8>,
    has_ended: bool,
}

impl InputQueue {
    fn lock(&self) -> MutexGuard<'_, QueueState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the number of queued bytes.
    fn push(&self, bytes: &[u8]) -> usize {
        let queued_bytes = &mut self.lock().bytes;
        queued_bytes.extend(bytes);
        queued_bytes.len()
    }
}

impl Read for InputQueue {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut state = self.lock();
        if state.bytes.is_empty() && !state.has_ended {
            return Err(NeedMoreInput.into());
        }
        state.bytes.read(buffer)
    }
}
