//! Background work. The caller polls it, so no callback enters the caller's runtime.

use std::time::Duration;

use crate::handles::{Handle, HandleType};
use crate::platform::Job;
use crate::pointer::Out;
use crate::status::{Status, guard_call, invalid_argument};

/// The progress of a job.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct JobInfo {
    /// The number of bytes read.
    pub done: f64,
    /// The size of the file in bytes, or 0 if it is unknown.
    pub total: f64,
    /// Whether `mw_job_finish` would return immediately.
    pub has_ended: bool,
}

impl HandleType for Job {
    const TYPE_NAME: &str = "job";
}

/// Gets the progress of a job, after waiting up to `milliseconds` for it to end.
#[unsafe(no_mangle)]
pub extern "C" fn mw_job_poll(job: Handle, milliseconds: u32, info: Out<JobInfo>) -> Status {
    let timeout = Duration::from_millis(milliseconds.into());
    guard_call(|| info.write_with(|| Ok(job.get::<Job>()?.poll(timeout))))
}

/// Waits for a job, and takes its result or its error, once. The job must still be freed.
#[unsafe(no_mangle)]
pub extern "C" fn mw_job_finish(job: Handle, result: Out<Handle>) -> Status {
    guard_call(|| {
        result.write_with(|| {
            let object = job.get::<Job>()?.take_result()?;
            let object = object
                .ok_or_else(|| invalid_argument("the result of `job` has already been taken"));
            object.map(Handle::from_object)
        })
    })
}
