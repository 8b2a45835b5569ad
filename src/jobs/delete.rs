//! Removes documents from an index, all at once and durably.
//!
//! A deleted document is in no result from then on. Its bytes stay in the file, and it counts in
//! BM25's statistics, until a [merge](super::merge).
//!
//! ```
//! use extsort_mr::corpus::Corpus;
//! use extsort_mr::jobs::{delete, index};
//! use extsort_mr::mapreduce::Engine;
//! use extsort_mr::search::Query;
//!
//! # let dir = tempfile::tempdir()?;
//! # let (source, path) = (dir.path().join("fish.tsv"), dir.path().join("fish.idx"));
//! std::fs::write(&source, "d1\tone fish\nd2\ttwo fish\nd3\tred fish\n")?;
//! let engine = Engine::new(64 << 20)?;
//! let corpus = Corpus::open(&engine, [source], &Default::default())?;
//! index::run(&engine, &corpus, &Default::default(), &path)?;
//!
//! let mut deleter = delete::Deleter::open(&engine, &path)?;
//! assert!(deleter.id("d1")?);
//! deleter.matching(&Query::parse("one OR two", deleter.index())?)?;
//! assert_eq!(deleter.commit()?, 2);
//! # Ok::<(), extsort_mr::Error>(())
//! ```

use std::path::Path;

use super::change::Writer;
use crate::index::{Index, MAX_ID_BYTES, unescape_id};
use crate::io::Reader;
use crate::mapreduce::Engine;
use crate::search::Query;
use crate::{Error, Result};

/// Gathers documents to delete, inside the cap however many they are. It holds the index's lock,
/// and changes nothing until its [`commit`](Self::commit).
pub struct Deleter {
    engine: Engine,
    writer: Writer,
}

impl Deleter {
    /// Locks the index at `path`, after waiting for any other writer.
    pub fn open(engine: &Engine, path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { engine: engine.clone(), writer: Writer::open(engine, path)? })
    }

    /// The index, as it is before the change.
    pub fn index(&self) -> &Index {
        self.writer.index()
    }

    /// Chooses the documents with this id, and says whether there are any.
    pub fn id(&mut self, id: impl AsRef<[u8]>) -> Result<bool> {
        self.writer.delete_id(id)
    }

    /// [`id`](Self::id) for an id that a person gives. If the index does not know it as it is, it may be
    /// one that a command has printed, with escapes or among spaces. An unknown one is a warning.
    #[doc(hidden)]
    pub fn typed_id(&mut self, text: &[u8]) -> Result<()> {
        let trimmed = text.trim_ascii();
        let others = [(trimmed != text).then(|| trimmed.to_vec()), unescape_id(trimmed)];
        for id in [Some(text.to_vec())].into_iter().chain(others).flatten() {
            if self.id(&id)? {
                return Ok(());
            } else if self.was_deleted(&id)? {
                // The same command, run twice, must not go on to another document.
                break;
            }
        }
        let place = || format!("id {:?}", String::from_utf8_lossy(text));
        self.engine.record(|_, tally| tally.warn("ids that no document has", 1, place));
        Ok(())
    }

    /// Chooses the documents whose ids are the lines of a text file, or of standard input for `-`.
    pub fn ids_in(&mut self, path: impl AsRef<Path>) -> Result<()> {
        // An escape takes two bytes for one.
        const LONGEST: usize = 2 * MAX_ID_BYTES;
        let (engine, mut line) = (self.engine.clone(), Vec::new());
        let _memory = engine.budget().reserve("a list of ids", Reader::MEMORY + 4 * LONGEST)?;
        let mut reader = Reader::open_text(&engine, path.as_ref())?;
        for number in 1u64.. {
            match reader.read_line(&mut line, LONGEST)?.then_some(line.len()) {
                None => break,
                Some(0) => {}
                Some(..=LONGEST) => self.typed_id(&line)?,
                Some(_) => {
                    let why = format_args!("an id may have at most {MAX_ID_BYTES} bytes");
                    return Err(Error::input(format_args!("{}:{number}", reader.name), why));
                }
            }
        }
        Ok(())
    }

    /// Chooses the documents that match a query, which was made for [`index`](Self::index).
    pub fn matching(&mut self, query: &Query) -> Result<()> {
        self.writer.delete_matching(query)
    }

    /// Deletes the chosen documents, and gives their number.
    pub fn commit(self) -> Result<u64> {
        Ok(self.writer.commit()?.deleted)
    }

    /// Whether an id that no live document has belongs to a deleted one.
    fn was_deleted(&self, id: &[u8]) -> Result<bool> {
        let mut segments = self.index().segments().iter();
        segments.try_fold(false, |any, it| Ok(any || !it.documents().ranks_of(id, 0)?.is_empty()))
    }
}
