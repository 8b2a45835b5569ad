//! Files into documents.
//!
//! A [`Corpus`] is an [`Input`](crate::mapreduce::Input) whose records are documents, each with an
//! id and a text, and with all their other fields if the [`Options`] ask for those. Opening it
//! lists the files and looks at the first bytes of each (`open`, `layout`), so that a wrong format
//! or a decoder too large for the cap is refused before any work is done. A job then has chunks read
//! (`input`), and parses them in parallel (`parse`, `view`, `deliver`).
//!
//! ```
//! use extsort_mr::corpus::{Corpus, Field, Options};
//! use extsort_mr::mapreduce::{Engine, Job};
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("birds.csv");
//! # std::fs::write(&path, "name,grams\nwren,9\nheron,1500\n")?;
//! let (engine, grams) = (Engine::new(64 << 20)?, Field::new("grams"));
//! let options = Options::default().without_text().field(grams.name());
//! let by_weight = Job::new(&engine).map_fn(&Corpus::open(&engine, [path], &options)?, |bird, out| {
//!     let grams = bird.get(&grams)?.as_f64().ok_or_else(|| bird.error("no weight"))?;
//!     out.emit(&grams, bird.raw())
//! })?;
//! assert_eq!(by_weight.records(), 2);
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod bounded;
mod deliver;
mod edit;
mod filter;
mod input;
mod join;
mod layout;
mod long_text;
mod open;
mod options;
mod output_layout;
mod parquet_schema;
mod parse;
mod remembered;
mod required;
mod sample;
mod summary;
mod survey;
mod unparsed;
mod view;
mod writer;

pub use self::edit::{Editor, Kept};
pub use self::input::Origin;
pub(crate) use self::open::Chooser;
pub use self::open::Corpus;
pub use self::options::Options;
pub(crate) use self::parse::Skip;
pub(crate) use self::unparsed::Unparsed;
pub(crate) use self::view::LONGEST_ID;
#[doc(hidden)]
pub use self::view::append_json_text;
pub use self::writer::RecordWriter;
pub use crate::io::format::Format;
pub use crate::io::output::records::RecordEncoder;
pub use crate::io::{Field, InputFile};
pub use crate::value::{FieldType, List, Value};
pub(crate) use bounded::Bounded;
