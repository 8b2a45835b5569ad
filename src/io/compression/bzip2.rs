//! bzip2.

use bzip2::bufread::BzDecoder;

use super::codec::Codec;
use super::members::MemberDecoder;

/// 100 kB and four bytes for each of a block's 900,000, says the bzip2 manual.
const STATE: usize = 3_700_000;

pub(super) const CODEC: Codec = Codec {
    name: "bzip2",
    suffixes: &["bz2", "bzip2"],
    magic: b"BZh",
    starts,
    memory: |_, _| STATE,
    decoder: |input, _| {
        Ok(Box::new(MemberDecoder::new(input, BzDecoder::new, BzDecoder::into_inner)))
    },
};

/// Text can start with `BZh1`, so the mark of a block or of the end has to follow.
fn starts(head: &[u8]) -> bool {
    matches!(head, [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
        if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90"))
}
