//! `grep`, on threads of its own that never hold the GIL.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{mem, process, thread};

use extsort_mr::grep::{self, Line, Options};
use extsort_mr::index::Index;
use extsort_mr::search::Query;
use extsort_mr::{Budget, Error, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::{detached, exception};
use crate::filter::Condition;
use crate::text;

/// Ctrl-C is noticed this often while a search is waited for.
const ROUND: Duration = Duration::from_millis(100);
/// A search waits for its reader once it has found this much.
const BATCH_BYTES: usize = 128 << 10;

type Batches = Receiver<Result<Vec<OwnedLine>>>;

/// The keywords of `Index.grep` that the library takes as they are.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Flags {
    fixed: bool,
    ignore_case: bool,
    smart_case: bool,
    word_regexp: bool,
    line_regexp: bool,
    invert_match: bool,
    multiline: bool,
    max_count: Option<u64>,
    before_context: u64,
    after_context: u64,
    field: Option<String>,
    threads: usize,
    mem: usize,
}

/// All that a search needs. It has the index open by itself, so that its pages count against its cap.
struct Request {
    index: Index,
    patterns: Vec<String>,
    options: Options,
    filters: Vec<Query>,
}

impl Request {
    fn grep(&self) -> Result<grep::Grep<'_>> {
        let search = grep::Grep::new(&self.index, &self.patterns, &self.options)?;
        self.filters.iter().cloned().try_fold(search, grep::Grep::filter)
    }
}

/// One search, which can be run once.
#[pyclass(frozen, module = "extsort_mr._native")]
pub struct Grep {
    request: Arc<Request>,
    cancel: Arc<AtomicBool>,
    /// The batches of a search for matches, once it has started, and the process that it runs in.
    batches: Mutex<Option<(Batches, u32)>>,
}

#[pymethods]
impl Grep {
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        patterns: Vec<String>,
        filters: Vec<Condition>,
        flags: Flags,
    ) -> PyResult<Self> {
        let (budget, cancel, mut options) =
            (Budget::new(flags.mem), Arc::<AtomicBool>::default(), Options::default());
        (options.fixed, options.invert) = (flags.fixed, flags.invert_match);
        (options.ignore_case, options.smart_case) = (flags.ignore_case, flags.smart_case);
        (options.whole_word, options.whole_line) = (flags.word_regexp, flags.line_regexp);
        (options.multiline, options.max_count) = (flags.multiline, flags.max_count);
        (options.before, options.after) = (flags.before_context, flags.after_context);
        (options.field, options.threads) = (flags.field, Some(flags.threads));
        (options.budget, options.cancel) = (Some(budget.clone()), Some(cancel.clone()));
        let request = detached(py, || {
            let index = Index::open_bounded(path, &budget)?;
            grep::Grep::new(&index, &patterns, &options)?;
            let filters = filters.iter().map(|it| it.query(&index)).collect::<Result<_>>()?;
            Ok(Arc::new(Request { index, patterns, options, filters }))
        })?;
        Ok(Self { request, cancel, batches: Mutex::default() })
    }

    /// Refuses patterns that a search would.
    fn check(&self, py: Python<'_>) -> PyResult<()> {
        let Request { index, patterns, options, .. } = &*self.request;
        detached(py, || grep::Grep::new(index, patterns, options)?.check())
    }

    /// The matches of all the patterns together or, if `apart`, of each.
    fn count(&self, py: Python<'_>, apart: bool) -> PyResult<Vec<u64>> {
        let mut counts = self.start(move |search, sender| {
            let counts =
                if apart { search.count_each_pattern()? } else { vec![search.count_matches()?] };
            sender.send(Ok(counts)).map_err(|_| unwanted())
        })?;
        let counts = wait(py, &mut counts).inspect_err(|_| self.cancel.store(true, Relaxed))?;
        counts.ok_or_else(|| PyRuntimeError::new_err("the search has ended without an answer"))
    }

    /// The next few matches, or `None` after the last. Each is a tuple of the fields of `GrepMatch`.
    fn next_matches<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyList>>> {
        let slot = || self.batches.lock().unwrap_or_else(PoisonError::into_inner);
        let started = slot().take();
        let (mut batches, owner) = match started {
            Some((batches, owner)) if owner != process::id() => {
                // Its threads were not forked, and may have held the channel's lock.
                mem::forget(batches);
                return Err(PyRuntimeError::new_err(
                    "a grep that has begun cannot go on after a fork",
                ));
            }
            Some(started) => started,
            None => (self.start(send_lines)?, process::id()),
        };
        let lines = wait(py, &mut batches);
        *slot() = Some((batches, owner));
        let Some(lines) = lines? else { return Ok(None) };
        let matches = PyList::empty(py);
        lines.iter().try_for_each(|line| line.append_to(&matches))?;
        Ok(Some(matches))
    }
}

impl Grep {
    /// Runs `search` on a thread. Its error, if any, is the last message.
    fn start<T: Send + 'static>(
        &self,
        search: impl FnOnce(grep::Grep, &SyncSender<Result<T>>) -> Result<()> + Send + 'static,
    ) -> PyResult<Receiver<Result<T>>> {
        let (request, (sender, receiver)) = (self.request.clone(), sync_channel(1));
        thread::Builder::new().spawn(move || {
            if let Err(error) = request.grep().and_then(|grep| search(grep, &sender)) {
                // Nobody listens if the reader has stopped.
                let _ = sender.send(Err(error));
            }
        })?;
        Ok(receiver)
    }
}

impl Drop for Grep {
    fn drop(&mut self) {
        self.cancel.store(true, Relaxed);
    }
}

/// The next message, or `None` once the search has ended.
fn wait<T: Send>(py: Python<'_>, receiver: &mut Receiver<Result<T>>) -> PyResult<Option<T>> {
    loop {
        let receiver = &mut *receiver;
        match py.detach(move || receiver.recv_timeout(ROUND)) {
            Ok(message) => return message.map(Some).map_err(|error| exception(py, &error, 1)),
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
        }
    }
}

fn unwanted() -> Error {
    Error::invalid("the reader of the matches has stopped")
}

/// Sends each line at once if the reader is waiting, and otherwise gathers a batch.
fn send_lines(search: grep::Grep, sender: &SyncSender<Result<Vec<OwnedLine>>>) -> Result<()> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    search.for_each_line(|line| {
        bytes += line.text.len() + 256 * (1 + line.matches.len());
        batch.push(OwnedLine::new(line));
        match sender.try_send(Ok(mem::take(&mut batch))) {
            Err(TrySendError::Full(Ok(unsent))) if bytes < BATCH_BYTES => batch = unsent,
            Err(TrySendError::Full(unsent) | TrySendError::Disconnected(unsent)) => {
                bytes = sender.send(unsent).map(|()| 0).map_err(|_| unwanted())?;
            }
            Ok(()) => bytes = 0,
        }
        Ok(())
    })?;
    sender.send(Ok(batch)).map_err(|_| unwanted())
}

/// A copy of a [`Line`] that outlives the search's buffers.
struct OwnedLine {
    file: Option<Vec<u8>>,
    field: Option<String>,
    is_context: bool,
    /// The texts that matches are in, each after its document's id. Those of one line share a copy.
    texts: Vec<[Vec<u8>; 2]>,
    matches: Vec<OwnedMatch>,
}

struct OwnedMatch {
    line: u64,
    offset: u64,
    /// Its text's number, and its bytes there.
    text: usize,
    range: std::ops::Range<usize>,
}

impl OwnedLine {
    fn new(line: &Line) -> Self {
        let (mut texts, mut last) = (Vec::new(), None);
        let own = |found: grep::LineMatch| {
            if last.replace(found.text.as_ptr_range()) != Some(found.text.as_ptr_range()) {
                texts.push([found.id, found.text].map(Vec::from));
            }
            OwnedMatch {
                line: found.line,
                offset: found.offset,
                text: texts.len() - 1,
                range: found.range,
            }
        };
        let matches = line.each_match().map(own).collect();
        let (file, field) = (line.file.map(Vec::from), line.field.map(String::from));
        Self { file, field, is_context: line.is_context, texts, matches }
    }

    fn append_to(&self, list: &Bound<'_, PyList>) -> PyResult<()> {
        let decode = |bytes: &[u8]| text::decode(list.py(), bytes, "surrogateescape");
        let file = self.file.as_deref().map(decode).transpose()?;
        let texts = self.texts.iter().map(|[id, text]| Ok((decode(id)?, decode(text)?)));
        let texts = texts.collect::<PyResult<Vec<_>>>()?;
        self.matches.iter().try_for_each(|OwnedMatch { line, offset, text, range }| {
            let ([_, bytes], (id, text)) = (&self.texts[*text], &texts[*text]);
            let found = match bytes.get(range.clone()) {
                Some(found) => decode(found)?,
                None => decode(&[&bytes[range.start..], b"\n"].concat())?,
            };
            let field = self.field.as_deref();
            list.append((id, line, text, found, offset, range.len(), field, &file, self.is_context))
        })
    }
}
