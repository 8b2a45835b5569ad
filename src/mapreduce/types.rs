//! What makes a wrong key or value a compile error.
//!
//! The engine sees only bytes. A stage that names its types with [`Job::emits`](super::Job::emits)
//! carries them as parameters of its emitter, shuffle, keys and values. Every such parameter is
//! [`Untyped`] by default, which takes any type at each call.

use std::borrow::Borrow;

use crate::codec::{Decode, Encode};

/// In place of a key's or value's type: it is chosen at each call, and not checked.
#[derive(Clone, Copy, Debug)]
pub enum Untyped {}

/// A `T` may be emitted as this type: it is the type, or a borrowed form such as `str` for `String`.
#[diagnostic::on_unimplemented(message = "this stage emits `{Self}`, not `{T}`")]
pub trait Accepts<T: ?Sized> {}

impl<T: Encode + ?Sized> Accepts<T> for Untyped {}
impl<T: Encode + ?Sized, Declared: Decode + Borrow<T>> Accepts<T> for Declared {}

/// What was emitted as this type may be decoded as a `T`.
#[diagnostic::on_unimplemented(message = "this stage holds `{Self}`, not `{T}`")]
pub trait Holds<T> {}

impl<T: Decode> Holds<T> for Untyped {}
impl<T: Decode> Holds<T> for T {}

/// Keys of this type have a `G` as their first field, and so can be grouped by it.
#[diagnostic::on_unimplemented(message = "the keys are `{Self}`, not pairs that start with `{G}`")]
pub trait StartsWith<G> {}

impl<G: Decode> StartsWith<G> for Untyped {}
impl<G: Decode, Secondary> StartsWith<G> for (G, Secondary) {}
