//! Exits on a signal without leaving partially written files.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{io, process, thread};

use signal_hook::{consts, flag};

use crate::Result;

/// The status that shells report for a process that SIGINT terminated.
const INTERRUPTED_EXIT_CODE: i32 = 130;

/// Must be called before each write. Until the first, the default signal actions are sufficient.
pub fn install_handlers() -> Result {
    static REGISTRATION_RESULT: LazyLock<io::Result<()>> = LazyLock::new(register_signal_handlers);
    REGISTRATION_RESULT.as_ref().copied().map_err(|error| error.to_string().into())
}

fn register_signal_handlers() -> io::Result<()> {
    let is_interrupted = Arc::new(AtomicBool::new(false));
    for signal in [consts::SIGINT, consts::SIGTERM] {
        flag::register(signal, is_interrupted.clone())?;
    }
    #[cfg(unix)]
    {
        // A handler would override `nohup`.
        if !is_signal_ignored(consts::SIGHUP) {
            flag::register(consts::SIGHUP, is_interrupted.clone())?;
        }
        // With any handler, a write past `ulimit -f` returns an error instead of ending the process.
        flag::register(consts::SIGXFSZ, Arc::default())?;
    }
    // A handler may not take locks, and on Windows it can only set a flag.
    let poll_interrupt_flag = move || {
        while !is_interrupted.load(Ordering::Relaxed) {
            thread::sleep(Duration::from_millis(10));
        }
        meshwright::abandon_saves(|| process::exit(INTERRUPTED_EXIT_CODE));
    };
    thread::Builder::new().spawn(poll_interrupt_flag).map(drop)
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "signal-hook cannot query a signal's inherited disposition")]
fn is_signal_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
