//! The encodings of levels and values. A decoder gives as many as it is asked for, and no more.
//!
//! A decoder is a position in its page. `None` from any of them means that the page is damaged.

mod alp;
mod delta;
mod hybrid;
mod values;

pub(super) use delta::write_deltas;
pub(super) use hybrid::{Hybrid, HybridWriter, bit_width};
pub(super) use values::{
    DELTA_BINARY_PACKED, Decoder, Dictionary, PLAIN, RLE, RLE_DICTIONARY, ValueRun, decoder_memory,
    plain_string,
};
