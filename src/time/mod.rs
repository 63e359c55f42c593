//! Clocks and timers as plain data: integers in, integers out.

mod budget;
mod clocks;
mod heap;
mod length;
mod pace;
mod span;
mod wheel;

pub use budget::Budget;
pub(crate) use budget::Meter;
pub(crate) use clocks::{Clock, Clocks, Deadline, FrameLength};
pub use length::Seconds;
pub(crate) use length::{
    NEVER, Nanos, change_in_length, difference, frame_length, positive_length, slack, to_seconds,
    wait_length,
};
pub(crate) use pace::Pace;
pub(crate) use span::{Ramp, Span};
pub(crate) use wheel::{Timer, TimerId, Wheel};
