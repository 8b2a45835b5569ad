//! gzip.

use flate2::bufread::GzDecoder;

use super::codec::Codec;
use super::members::MemberDecoder;

/// A 32 KiB window and the Huffman tables.
const STATE: usize = 64 << 10;

const MAGIC: &[u8] = b"\x1f\x8b\x08";

pub(super) const CODEC: Codec = Codec {
    name: "gzip",
    suffixes: &["gz", "gzip", "bgz"],
    magic: MAGIC,
    starts: |head| head.starts_with(MAGIC),
    memory: |_, _| STATE,
    decoder: |input, _| {
        Ok(Box::new(MemberDecoder::new(input, GzDecoder::new, GzDecoder::into_inner)))
    },
};
