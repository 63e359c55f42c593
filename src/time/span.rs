//! A stretch of one clock, and how much of it has gone by.

use super::{Clock, Deadline};

#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub clock: Clock,
    pub start: u64,
    pub length: u64,
}

impl Span {
    #[inline]
    pub fn end(self) -> Deadline {
        Deadline::after(self.clock, self.start, self.length)
    }
}

/// A span as a tween reads it, with no division in a frame.
#[derive(Clone)]
pub(crate) struct Ramp {
    /// It wraps around, if it was before the clock's zero.
    start: u64,
    end: u64,
    per_unit: f32,
    clock: Clock,
}

impl Ramp {
    #[inline]
    pub fn new(span: Span) -> Self {
        Self::ending(span.end(), span.start, span.length)
    }

    #[inline]
    pub fn ending(end: Deadline, start: u64, length: u64) -> Self {
        Self { start, end: end.at, per_unit: 1.0 / length as f32, clock: end.clock }
    }

    #[inline]
    pub fn end(&self) -> Deadline {
        Deadline { clock: self.clock, at: self.end }
    }

    /// From 0 to just under 1, and `None` from the end on.
    #[inline(always)]
    pub fn at(&self, now: u64) -> Option<f32> {
        let progress = now.wrapping_sub(self.start).cast_signed().max(0) as f32 * self.per_unit;
        (now < self.end).then_some(progress.min(1.0_f32.next_down()))
    }
}
