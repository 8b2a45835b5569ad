//! Scorers: one for each clause of a query, in one segment. All move forward only.

mod alignment;
mod best;
mod build;
mod constant;
mod group;
mod phrase;
mod prefix;
mod protocol;
mod term;
mod values;

pub(super) use build::{group, having, memory};
pub(super) use group::{Group, unite};
pub(super) use protocol::{Candidate, Role, Scorer, WINDOW, Window, window_end};
