//! Files of several compressed members, perhaps padded with zeros as tapes and `dd` leave them.

use std::io::{self, BufRead, Read};

use super::codec::Packed;

/// Reads one member after another.
pub(super) struct MemberDecoder<'a, D> {
    member: Option<D>,
    start: fn(Packed<'a>) -> D,
    finish: fn(D) -> Packed<'a>,
}

impl<'a, D> MemberDecoder<'a, D> {
    /// `start` makes the decoder of one member, and `finish` gets the input back from it.
    pub fn new(input: Packed<'a>, start: fn(Packed<'a>) -> D, finish: fn(D) -> Packed<'a>) -> Self {
        Self { member: Some(start(input)), start, finish }
    }
}

impl<D: Read> Read for MemberDecoder<'_, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let len = member.read(buffer)?;
            if len > 0 || buffer.is_empty() {
                return Ok(len);
            }
            if let Some(mut input) = self.member.take().map(self.finish)
                && skip_zeros(&mut input)?
            {
                self.member = Some((self.start)(input));
            }
        }
        Ok(0)
    }
}

/// Returns whether anything follows them.
fn skip_zeros(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = input.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => input.consume(zeros),
        }
    }
}
