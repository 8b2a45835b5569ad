//! A small change to an index, made in this process.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use extsort_mr::jobs::change::request;
use extsort_mr::mapreduce::Config;
use extsort_mr::{Budget, Result, cap};
use pyo3::prelude::*;

use crate::error::exception;

/// What the change's thread tells the caller's.
enum Message {
    Warning(String),
    Finished,
}

/// Applies a request, and gives the numbers of documents added, replaced and deleted.
///
/// The work has a thread of its own, so that this one can notice Ctrl-C and call `warn(message)`.
#[pyfunction]
pub fn change(
    path: PathBuf,
    steps: &[u8],
    mem: usize,
    tmp: Vec<PathBuf>,
    warn: &Bound<'_, PyAny>,
) -> PyResult<(u64, u64, u64)> {
    let (py, (sender, mut receiver)) = (warn.py(), mpsc::channel());
    let warnings = sender.clone();
    let config = Config::new(Budget::new(mem)).threads(1).tmp_dirs(tmp);
    let config = config.on_warning(move |it| drop(warnings.send(Message::Warning(it.into()))));
    let engine = config.build().map_err(|error| exception(py, &error, 1))?;
    let work = || -> Result<_> {
        // As in the command, the cap has to cover the code that runs.
        let _code = engine.budget().reserve("the program", cap::PROGRAM)?;
        request::apply(&engine, &path, steps)
    };
    let changes = thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, || {
            let outcome = work();
            drop(sender.send(Message::Finished));
            outcome
        })?;
        let mut watch = || loop {
            let receiver = &mut receiver;
            match py.detach(move || receiver.recv_timeout(Duration::from_millis(50))) {
                Ok(Message::Warning(warning)) => drop(warn.call1((warning,))?),
                // A thread that panics sends nothing.
                Err(RecvTimeoutError::Timeout) if !worker.is_finished() => py.check_signals()?,
                _ => return PyResult::Ok(()),
            }
        };
        let watched = watch().inspect_err(|_| engine.cancel());
        let outcome = py.detach(|| worker.join());
        watched?;
        let outcome = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        outcome.map_err(|error| exception(py, &error, 1))
    })?;
    engine.stats().warnings.iter().try_for_each(|it| warn.call1((it.to_string(),)).map(drop))?;
    Ok((changes.added, changes.replaced, changes.deleted))
}
