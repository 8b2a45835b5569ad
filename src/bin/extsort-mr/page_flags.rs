//! The flags of `search` that a search page needs.

use clap::Args;
use extsort_mr::search::{PageOptions, Plain};

#[derive(Args)]
#[command(next_help_heading = "A search page")]
pub struct PageFlags {
    /// With --plain: require every word
    #[arg(long, conflicts_with_all = ["syntax", "like"])]
    all: bool,
    /// With --plain: the last word may be unfinished
    #[arg(long, conflicts_with_all = ["syntax", "like"])]
    prefix: bool,
    /// With --plain: words of 4 letters may be one edit off, and of 8 two
    #[arg(long, conflicts_with_all = ["syntax", "like"])]
    typos: bool,
    /// Order by a keyword, number or date; FIELD:r puts the highest first; repeatable
    #[arg(long, value_name = "FIELD[:r]", conflicts_with = "count")]
    sort: Vec<String>,
    /// Leave out the first N hits
    #[arg(
        long,
        value_name = "N",
        default_value_t,
        hide_default_value = true,
        conflicts_with = "count"
    )]
    offset: usize,
    /// Keep only the best hit for each value of this field
    #[arg(long, value_name = "FIELD", conflicts_with = "count")]
    collapse: Option<String>,
    /// Print the N commonest values of the matches (10), as field<TAB>value<TAB>count; repeatable
    #[arg(long, value_name = "FIELD[:N]", conflicts_with = "count")]
    facet: Vec<String>,
}

impl PageFlags {
    pub fn plain(&self) -> Plain {
        let mut plain = Plain::default();
        (plain.all, plain.prefix, plain.typos) = (self.all, self.prefix, self.typos);
        plain
    }

    /// The options of a page of `k` hits.
    pub fn page(&self, k: usize) -> PageOptions {
        let mut page = PageOptions::default();
        (page.k, page.offset, page.collapse) = (k, self.offset, self.collapse.clone());
        (page.sort, page.facets) = (self.sort.clone(), self.facet.clone());
        page
    }
}
