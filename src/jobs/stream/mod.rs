//! Hadoop Streaming: mappers and reducers that are programs, fed lines through pipes.

mod aggregate;
mod child;
mod command;
mod context;
mod filter;
mod group;
mod hash;
mod inputs;
mod job;
mod key_fields;
mod lines;
mod map;
mod options;
mod paths;
mod plan;
mod properties;
mod reduce;
mod reporter;
mod shipped;
mod shuffle;
mod task;

pub use self::options::Stream;
pub use inputs::NO_CHECKPOINT;
