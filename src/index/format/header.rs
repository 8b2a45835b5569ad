//! The start of the file: its version, and the two slots through which a change is committed.

use byteorder::{ByteOrder, LE};

/// The format version that this code writes. It reads every earlier one too.
pub(crate) const VERSION: u32 = 3;
pub(crate) const MAGIC: &[u8; 8] = b"\x89XSMRIDX";
/// The magic, the version and their checksum, as every version has them.
pub(crate) const SIGNATURE_BYTES: usize = 16;
pub(crate) const SLOT_BYTES: usize = 12;
pub(crate) const HEADER_BYTES: usize = SIGNATURE_BYTES + 2 * SLOT_BYTES;

/// What the slots of a file say until its first change: that all of it is committed. A new index
/// can so be written as a stream.
pub(crate) const WHOLE_FILE: u64 = 0;

/// The signature has a checksum of its own, so that damage is never taken for another version.
pub(crate) fn signature(version: u32) -> [u8; SIGNATURE_BYTES] {
    let mut signature = [0; SIGNATURE_BYTES];
    signature[..8].copy_from_slice(MAGIC);
    LE::write_u32(&mut signature[8..], version);
    let checksum = crc32fast::hash(&signature[..12]);
    LE::write_u32(&mut signature[12..], checksum);
    signature
}

/// The header of a new file.
pub(crate) fn header() -> Vec<u8> {
    [&signature(VERSION)[..], &slot(WHOLE_FILE), &slot(WHOLE_FILE)].concat()
}

/// A slot which says that the first `length` bytes of the file are committed.
pub(crate) fn slot(length: u64) -> [u8; SLOT_BYTES] {
    let mut slot = [0; SLOT_BYTES];
    LE::write_u64(&mut slot, length);
    let checksum = crc32fast::hash(&slot[..8]);
    LE::write_u32(&mut slot[8..], checksum);
    slot
}

/// The length in each slot that passes its checksum. A file only grows, so the larger is the later.
pub(crate) fn read_slots(header: &[u8; HEADER_BYTES]) -> [Option<u64>; 2] {
    [0, 1].map(|number| {
        let bytes = &header[slot_offset(number) as usize..][..SLOT_BYTES];
        Some(LE::read_u64(bytes)).filter(|&length| slot(length) == bytes)
    })
}

pub(crate) fn slot_offset(number: usize) -> u64 {
    (SIGNATURE_BYTES + number * SLOT_BYTES) as u64
}
