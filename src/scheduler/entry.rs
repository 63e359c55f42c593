//! A fiber's place in a queue, and the memory to fetch before its turn.
//!
//! With many fibers, each line that a turn touches is a cache miss. The offsets
//! here are measured on x86-64; a wrong one costs speed and nothing else.

use crate::collections::Index;
use crate::stack::prefetch;

const LINE: usize = 64;
/// A switch pushes this much below the innermost frame.
const SWITCH: usize = 24;
/// The `Cx` starts about this far below the top of its stack.
const CX: usize = 200;
/// The most stack that a few small functions around `next_frame` use.
const SHALLOW: usize = 7 * LINE;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub index: Index,
    pub serial: u32,
    /// Its address is kept here, since looking it up would cost a tenth of a turn.
    pub record: usize,
    pub touches: Touches,
}

/// The two ends of the stack in use.
#[derive(Clone, Copy)]
pub(super) struct Touches {
    pub low: usize,
    pub high: usize,
}

impl Touches {
    /// No stack: only the record, up to the last byte of a step's closure.
    #[inline(always)]
    pub fn step(last: usize) -> Self {
        Self { low: 0, high: last }
    }

    #[inline(always)]
    fn is_step(self) -> bool {
        self.low == 0
    }
}

impl Entry {
    #[inline(always)]
    pub fn prefetch(&self) {
        let (record, Touches { low, high }) = (self.record, self.touches);
        if self.touches.is_step() {
            return [record, record + LINE, high].into_iter().for_each(prefetch);
        }
        let (innermost, cx) = (low - SWITCH, high - CX);
        let lines = [record, record + LINE, innermost, innermost + LINE, cx, cx + LINE, high - 1];
        lines.into_iter().for_each(prefetch);
        if high - low > SHALLOW {
            // Other waits use the frames in between, calls below them, and the alarms.
            (innermost - 5 * LINE..cx).step_by(LINE).take(16).for_each(prefetch);
            [cx + 2 * LINE, record + 3 * LINE, record + 4 * LINE].into_iter().for_each(prefetch);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Touches;

    #[test]
    fn a_stack_that_is_not_yet_used_is_not_a_step() {
        assert!(!Touches { low: 4096, high: 4096 }.is_step());
        assert!(Touches::step(4096).is_step());
    }
}
