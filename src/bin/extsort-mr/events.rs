//! Progress, warnings and the outcome for a program that runs this one, as the Python package does.
//!
//! `EXTSORT_MR_EVENTS` holds that program's process id, and standard error is a socket to it. Each event
//! is a line: a record separator, which no message can hold, and a JSON object. The two programs ship
//! together, so this may change in any release.

use std::env;
use std::io::{self, Write};
use std::os::unix::process::parent_id;

use extsort_mr::Error;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::{Value, json};

pub fn are_wanted() -> bool {
    env::var_os("EXTSORT_MR_EVENTS").is_some()
}

/// Sends an event if they are wanted, and says whether they are.
pub fn send(event: impl FnOnce() -> Value) -> bool {
    if !are_wanted() {
        return false;
    }
    // If nobody listens any more, `wait_until_unwanted` ends the job.
    let _ = io::stderr().write_all(format!("\x1e{}\n", event()).as_bytes());
    true
}

/// Returns when the calling program has shut its end of the socket, or has died.
pub fn wait_until_unwanted() {
    let caller = env::var("EXTSORT_MR_EVENTS").ok().and_then(|pid| pid.parse().ok());
    let (stderr, patience) = (io::stderr(), Timespec { tv_sec: 0, tv_nsec: 50_000_000 });
    // A process that the caller has forked may keep the socket open after the caller's death.
    while caller == Some(parent_id())
        && poll(&mut [PollFd::new(&stderr, PollFlags::IN)], Some(&patience)) != Ok(1)
    {}
}

/// [`send`] for the error that ends the command.
pub fn fail(error: &Error) -> bool {
    let (kind, code) = (format!("{:?}", error.kind()), error.os_code());
    send(|| json!({ "error": { "kind": kind, "code": code, "message": error.to_string() } }))
}
