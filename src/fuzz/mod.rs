//! The fuzz targets' bodies, which need private parsers. `scripts/fuzz` runs them.
//!
//! Each takes any bytes, and panics if a parser does or if its answer breaks a rule.

mod grep;
mod index;
mod parquet;
mod runs;
mod search;

pub use grep::grep;
pub use index::index;
pub use parquet::parquet;
#[cfg(test)]
pub(crate) use runs::merge_in_ranges;
pub use runs::runs;
pub use search::{queries, topics};

pub use crate::io::format::fuzz::{json, tables, trec, warc};
pub use crate::jobs::sort::fuzz::keys;

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    /// The seeds include each input that has ever failed.
    #[test]
    fn the_seeds_pass() {
        let targets = [
            ("index", index as fn(&[u8])),
            ("grep", grep),
            ("runs", runs),
            ("queries", queries),
            ("keys", keys),
            ("topics", topics),
            ("trec", trec),
            ("warc", warc),
            ("json", json),
            ("tables", tables),
            ("parquet", parquet),
        ];
        for (name, target) in targets {
            let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/fuzz/seeds").join(name);
            for seed in fs::read_dir(dir).unwrap().map(|seed| seed.unwrap().path()) {
                println!("{}", seed.display());
                target(&fs::read(seed).unwrap());
            }
        }
    }
}
