//! Stretches of a fiber's code that something outside can stop.
//!
//! Scopes nest as calls do, on the fiber's own stack. A stop is an unwind that
//! the scope catches; where several are pending, the outermost wins.
//!
//! ```text
//!  depth 0   the fiber itself        Handle::cancel
//!  depth 1     timeout(3.0, ...)     an alarm
//!  depth 2       cancel_on(...)      a trigger
//! ```

use std::cell::{Cell, RefCell};

use crate::time::{Clock, TimerId};

const NONE: u32 = u32::MAX;

/// The depths of the outermost stops that are pending.
pub(crate) struct Stops(Cell<[u32; 2]>);

/// No more of the code inside it may run.
const CANCELLED: usize = 0;
/// A wait that is over may still return.
const EXPIRED: usize = 1;

impl Default for Stops {
    fn default() -> Self {
        Self(Cell::new([NONE; 2]))
    }
}

impl Stops {
    /// Every turn asks this several times, so the two are in one word.
    #[inline(always)]
    pub fn any(&self) -> bool {
        self.0.get() != [NONE; 2]
    }

    #[inline(always)]
    fn depth(&self, kind: usize) -> &Cell<u32> {
        &self.0.as_array_of_cells()[kind]
    }

    /// Whether the whole fiber is cancelled.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.depth(CANCELLED).get() == 0
    }

    /// Whether the fiber is cancelled, or a scope that it is in.
    #[inline(always)]
    pub fn must_stop(&self) -> bool {
        self.depth(CANCELLED).get() != NONE
    }

    #[inline]
    pub fn has_expired(&self) -> bool {
        self.depth(EXPIRED).get() != NONE
    }

    pub fn outermost(&self) -> u32 {
        self.depth(CANCELLED).get().min(self.depth(EXPIRED).get())
    }

    #[inline]
    pub fn cancel(&self, depth: u32) {
        self.depth(CANCELLED).update(|outermost| outermost.min(depth));
    }

    pub fn expire(&self, depth: u32) {
        self.depth(EXPIRED).update(|outermost| outermost.min(depth));
    }

    /// Forgets the stops at `depth`, and those inside.
    #[inline]
    pub fn close(&self, depth: u32) {
        let close = |outermost| if outermost >= depth { NONE } else { outermost };
        self.0.update(|stops| stops.map(close));
    }
}

/// It runs on its group's own clocks, whichever timeline the fiber is on.
#[derive(Clone, Copy)]
pub(crate) struct Timeout {
    pub clock: Clock,
    pub at: u64,
    /// A wait that ends within this much of `at` has met the timeout.
    pub tolerance: u64,
    pub timer: Option<TimerId>,
}

pub(crate) struct Scope {
    /// The fiber's children that were born later than this are inside the scope.
    pub opened: u64,
    /// `None` if a trigger ends it.
    pub timeout: Option<Timeout>,
    pub has_fired: bool,
}

/// The open scopes, outermost first.
#[derive(Default)]
pub(crate) struct Scopes(RefCell<Vec<Scope>>);

impl Scopes {
    #[inline]
    pub fn depth(&self) -> u32 {
        self.0.borrow().len() as u32
    }

    #[inline]
    pub fn open(&self, opened: u64, timeout: Option<Timeout>) {
        self.0.borrow_mut().push(Scope { opened, timeout, has_fired: false });
    }

    #[inline]
    pub fn close(&self) -> Scope {
        self.0.borrow_mut().pop().expect("scopes nest")
    }

    /// When the scope at `depth` opened. The fiber itself is older than all its children.
    pub fn opened(&self, depth: u32) -> u64 {
        self.0.borrow().get((depth as usize).wrapping_sub(1)).map_or(0, |scope| scope.opened)
    }

    /// Gives the depth of the scope that opened then, unless it has closed or fired.
    pub fn fire(&self, opened: u64) -> Option<u32> {
        let mut scopes = self.0.borrow_mut();
        let position = scopes.binary_search_by_key(&opened, |scope| scope.opened).ok()?;
        let scope = &mut scopes[position];
        let had_fired = std::mem::replace(&mut scope.has_fired, true);
        (!had_fired).then_some(position as u32 + 1)
    }

    pub fn expire(&self, depth: u32) {
        let scope = &mut self.0.borrow_mut()[depth as usize - 1];
        scope.has_fired = true;
        if let Some(timeout) = &mut scope.timeout {
            timeout.timer = None;
        }
    }

    /// Visits each timeout, with whether it has run out.
    pub fn for_each_timeout(&self, mut visit: impl FnMut(&mut Timeout, bool)) {
        for scope in self.0.borrow_mut().iter_mut() {
            if let Some(timeout) = &mut scope.timeout {
                visit(timeout, scope.has_fired);
            }
        }
    }
}
