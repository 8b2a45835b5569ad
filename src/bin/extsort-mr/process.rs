//! What belongs to the process and not to the library: its allocator's settings, and signals.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{ptr, thread};

use extsort_mr::mapreduce::Engine;
use extsort_mr::{Result, platform};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::events;

/// Whether a signal has come that will end the process.
static STOPPING: AtomicBool = AtomicBool::new(false);

/// Sets the process up, before there is a second thread.
pub fn prepare() {
    platform::tune_allocator();
    // A write past `ulimit -f` should be an error that we can explain, not our death.
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// On a signal to stop, removes the unfinished outputs and then dies of that signal. If a program
/// that wanted [`events`] has gone, that counts as `SIGTERM`.
pub fn stop_on_signals(engine: Engine, last_words: impl FnOnce() + Send + 'static) -> Result<()> {
    let mut signals =
        Signals::new([SIGINT, SIGTERM, SIGHUP].into_iter().filter(|s| !is_ignored(*s)))?;
    if events::are_wanted() {
        let signals = signals.handle();
        thread::Builder::new().spawn(move || {
            events::wait_until_unwanted();
            signals.close();
        })?;
    }
    thread::Builder::new().spawn(move || {
        let signal = signals.forever().next().unwrap_or(SIGTERM);
        STOPPING.store(true, Relaxed);
        engine.abandon(|| {
            last_words();
            let _ = emulate_default_handler(signal);
        });
    })?;
    Ok(())
}

/// Never returns if a signal is ending the process. The job's error is then only its echo.
pub fn yield_to_signal() {
    while STOPPING.load(Relaxed) {
        thread::park();
    }
}

/// Whether our parent, such as `nohup`, wants us to outlive `signal`.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads the old.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
