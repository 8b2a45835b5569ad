//! What is said about a run: messages, the closing summary and `--stats`.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use extsort_mr::mapreduce::Stats;
use extsort_mr::platform::peak_rss;
use indicatif::{HumanBytes, HumanCount};
use serde_json::{Value, json};

use crate::events;

/// Prints a message on standard error. It may quote a file's name or a record, so control
/// characters are spelled out, and never reach a terminal as such.
pub fn say(message: impl Display) {
    let mut text = String::new();
    for character in message.to_string().chars() {
        match character {
            '\n' | '\t' => text.push(character),
            _ if character.is_control() => text.extend(character.escape_default()),
            _ => text.push(character),
        }
    }
    // With standard error gone, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn warn(warning: impl Display) {
    if !events::send(|| json!({ "warning": warning.to_string() })) {
        say(format_args!("extsort-mr: warning: {warning}"));
    }
}

/// Reports a failure that follows the commit of an index. An exit status of 2 would say that the
/// index is as it was.
pub fn after_commit(error: extsort_mr::Error) {
    if error.io_kind() != Some(std::io::ErrorKind::BrokenPipe) {
        warn(format_args!("the index is complete, but then: {error}"));
    }
}

/// The last words of a job that a signal stops, and that has a checkpoint in `dir`.
pub fn interrupted(dir: &Path) {
    let dir = dir.display();
    say(format_args!(
        "extsort-mr: stopped; the same command continues from the work kept in {dir}"
    ));
}

/// A count and its noun, as in `1 run` and `2,000 runs`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { ending })
}

/// The summary's lines about the engine's work.
pub fn work(stats: &Stats, cap: usize, elapsed: Duration) -> Vec<String> {
    let [input, resumed, scratch, peak, cap] = [
        stats.input_bytes,
        stats.resumed_input_bytes,
        stats.peak_scratch_bytes,
        peak_rss(),
        cap as u64,
    ]
    .map(HumanBytes);
    let mut lines =
        vec![format!("{input} in {:.1} s, peak memory {peak} of {cap}", elapsed.as_secs_f64())];
    if stats.spilled_bytes > 0 && stats.runs > 0 {
        let (runs, passes) =
            (counted(stats.runs, "run"), counted(stats.merge_passes.into(), "merge pass"));
        lines.push(format!("{runs}, {passes}, {scratch} of scratch space"));
    }
    lines.extend(
        (stats.resumed_input_bytes > 0).then(|| format!("{resumed} resumed from the checkpoint")),
    );
    lines
}

/// What the `--stats` file holds.
pub fn stats_json(stats: &Stats, cap: usize, elapsed: Duration) -> Value {
    let warnings = stats
        .warnings
        .iter()
        .map(|w| json!({ "what": w.what, "count": w.count, "first": w.first }));
    json!({
        "records": stats.records,
        "input_bytes": stats.input_bytes,
        "resumed_input_bytes": stats.resumed_input_bytes,
        "runs": stats.runs,
        "merge_passes": stats.merge_passes,
        "spilled_bytes": stats.spilled_bytes,
        "peak_scratch_bytes": stats.peak_scratch_bytes,
        "peak_rss_bytes": peak_rss(),
        "cap_bytes": cap,
        "seconds": elapsed.as_secs_f64(),
        "partition_bytes": stats.partition_bytes,
        "counters": stats.counters,
        "warnings": warnings.collect::<Vec<_>>(),
    })
}
