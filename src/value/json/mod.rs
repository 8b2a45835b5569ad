//! JSON text. It is checked once, which finds where its values lie (`syntax`). Only the values that
//! a job asks for are then unescaped (`unescape`).

pub(super) mod escape;
mod string;
pub(crate) mod syntax;
pub(crate) mod unescape;
