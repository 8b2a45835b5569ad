//! A stage without a reducer, whose mappers write the bytes of the result.
//!
//! They write straight to the output when they can (`direct`). Otherwise their bytes wait in a
//! dataset (`pieces`): a checkpoint has to keep them, parts are cut from all of them, the output
//! may be an input, and a small cap may have no room to decode and encode at once.

mod direct;
mod mapper;
mod pieces;
mod plan;
mod stage;
#[cfg(test)]
mod tests;
mod worker;

pub(crate) use mapper::ByteMapper;
pub(crate) use stage::MappedBytes;
