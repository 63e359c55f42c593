//! What a fiber asks for when it parks.

use crate::time::{Clock, Deadline, NEVER};

/// What a wait that is not over asks for, apart from its wakers.
pub(crate) struct Parking {
    pub next_frame: bool,
    /// The earliest on each clock, in the fiber's time.
    deadlines: [u64; 5],
    has_deadline: bool,
}

impl Parking {
    #[inline]
    pub fn new() -> Self {
        Self { next_frame: false, deadlines: [NEVER; 5], has_deadline: false }
    }

    #[inline]
    pub fn resume_at(&mut self, deadline: Deadline) {
        let earliest = &mut self.deadlines[deadline.clock as usize];
        *earliest = deadline.at.min(*earliest);
        self.has_deadline |= deadline.at != NEVER;
    }

    /// Whether only a waker can end the wait.
    #[inline]
    pub fn is_timeless(&self) -> bool {
        !self.next_frame && !self.has_deadline
    }

    /// `NEVER` if it has none on that clock.
    #[inline]
    pub(super) fn deadline(&self, clock: Clock) -> u64 {
        self.deadlines[clock as usize]
    }
}
