//! The textbook inverted index: `cargo run --example textbook_index FILE...`
//!
//! Each line is a document, named by its file and offset. The mapper emits one record for each
//! posting, with the document in the *key*: `(term, document) → tf`. So the shuffle sorts each
//! term's postings, and the reducer writes them out without ever holding them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use extsort_mr::Result;
use extsort_mr::codec::decode;
use extsort_mr::mapreduce::{Emitter, Engine, Job, Key, Lines, Output, Record, Values};

fn map(document: Record<'_>, out: &mut Emitter) -> Result<()> {
    let (text, mut frequencies) = (document.text(), BTreeMap::<_, u32>::new());
    for term in text.split_ascii_whitespace() {
        *frequencies.entry(term).or_default() += 1;
    }
    let id = (document.file, document.offset);
    frequencies.iter().try_for_each(|(term, tf)| out.emit(&(term, id), tf))
}

fn reduce(term: Key<'_>, postings: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
    write!(out, "{}", term.decode::<String>()?)?;
    let mut separator = '\t';
    while let Some((id, tf)) = postings.next_pair()? {
        let (file, offset): (String, u64) = decode(id)?;
        write!(out, "{separator}{file}#{offset}:{}", decode::<u32>(tf)?)?;
        separator = ';';
    }
    out.put(b"\n")
}

pub(crate) fn index(engine: &Engine, input: &Lines, out: &mut (impl Write + Send)) -> Result<()> {
    Job::new(engine).group_by::<String>().map_fn(input, map)?.reduce_fn(reduce, out)
}

fn main() -> Result<()> {
    let engine = Engine::new(64 << 20)?;
    index(&engine, &Lines::open(&engine, std::env::args_os().skip(1))?, &mut io::stdout())
}
