//! Stands for any way to give a value to another thread.
//!
//! A plain `Send` bound gives an error for each private field that lacks it.
//! This gives one, which names only the type.

#[diagnostic::on_unimplemented(message = "`{Self}` is not `Send`")]
pub trait Sendable {}

#[diagnostic::do_not_recommend]
impl<T: Send> Sendable for T {}

pub fn send(_: impl Sendable) {}
