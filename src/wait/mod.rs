//! Things to pass to [`Cx::wait_for`], for when one wait is not enough.
//!
//! [`first`] waits for whichever of two comes first. Unlike [`Cx::race`], it
//! takes no stack and unwinds nothing.
//!
//! ```
//! use sinew::wait::{first, seconds};
//! use sinew::{Cx, Either, Emitter};
//!
//! fn answer_the_door(cx: &mut Cx<()>, knock: &Emitter<&str>) {
//!     match cx.wait_for(first(knock, seconds(5.0))) {
//!         Either::Left(visitor) => println!("come in, {visitor}"),
//!         Either::Right(()) => println!("nobody came"),
//!     }
//! }
//! ```
//!
//! [`Cx::wait_for`]: crate::Cx::wait_for
//! [`Cx::race`]: crate::Cx::race

mod choice;
mod condition;
mod fiber;
mod interval;
mod protocol;
mod timed;
mod timer;

pub use choice::{first, first_of, unless};
pub use condition::{skipped, until};
pub use fiber::empty;
pub use timed::{forever, frames, realtime, seconds};

/// What the crate root exports from here.
pub(crate) mod items {
    pub use super::choice::Either;
    pub use super::interval::Interval;
    pub use super::protocol::{Wait, Waiting};
    pub use super::timer::Timer;
}

pub(crate) use fiber::A_FIBER;
#[cfg(feature = "save")]
pub(crate) use fiber::end_of;
pub(crate) use protocol::Described;
pub(crate) use timed::Timed;
