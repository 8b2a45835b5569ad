//! The key of a group.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use super::types::{Holds, StartsWith, Untyped};
use crate::Result;
use crate::codec::Decode;

/// The key that a partitioner or a reducer is given: the whole key that was emitted or, under
/// [`Job::group_by`](super::Job::group_by), its first field. It dereferences to its encoded bytes.
pub struct Key<'a, K = Untyped> {
    bytes: &'a [u8],
    /// Whether a secondary key followed these bytes, which changes how a string is encoded.
    followed: bool,
    types: PhantomData<fn() -> K>,
}

impl<'a, K> Key<'a, K> {
    #[inline]
    pub(super) fn new(bytes: &'a [u8], followed: bool) -> Self {
        Self { bytes, followed, types: PhantomData }
    }

    /// The key as the type that was emitted.
    #[inline]
    pub fn decode<T: Decode>(self) -> Result<T>
    where
        K: Holds<T>,
    {
        if self.followed { T::decode(&mut { self.bytes }) } else { T::decode_last(self.bytes) }
    }

    /// The group of a job that [groups by](super::Job::group_by) the first field of its keys.
    #[inline]
    pub fn group<G: Decode>(self) -> Result<G>
    where
        K: StartsWith<G>,
    {
        Key::<G>::new(self.bytes, self.followed).decode()
    }
}

impl<K> Clone for Key<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Key<'_, K> {}

impl<K> fmt::Debug for Key<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({})", self.bytes.escape_ascii())
    }
}

impl<K> Deref for Key<'_, K> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.bytes
    }
}
