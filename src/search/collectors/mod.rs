//! What is done with a query's matches: ranking them, counting them, or counting their values.

mod facet;
mod order;
mod protocol;
mod ranking;
mod top;
mod top_hits;

pub use facet::{Facet, FacetCount};
pub(super) use protocol::floor;
pub use protocol::{Batch, Collector, Count, Needs};
pub(super) use top::HIT_BYTES;
pub use top::Hit;
pub use top_hits::TopHits;
