//! Stretches of a fiber's code that something outside can stop or skip.
//!
//! Scopes nest as calls do, on the fiber's own stack. A stop is an unwind that
//! the scope catches; where several are pending, the outermost wins.

use std::panic::resume_unwind;
use std::rc::Rc;

use super::core::{FiberId, FiberRef};
use super::cx::Cx;
use super::inbox::{Message, Remote};
use super::record::Flags;
use super::skip::Region;
use super::strand::Stop;
use crate::error::{catch, discard};
use crate::time::{Clock, Deadline, Nanos, slack};

pub(super) struct Scope {
    /// Children with a greater id were born inside the scope.
    id: u64,
    kind: Kind,
    fired: bool,
}

pub(super) enum Kind {
    Cancel,
    /// A wait on this clock that ends by `tie` has met the timeout.
    Timeout {
        clock: Clock,
        tie: u64,
    },
    Skip(Rc<Region>),
}

impl Scope {
    fn flag(&self) -> u8 {
        match self.kind {
            Kind::Cancel if self.fired => Flags::TRIPPED,
            Kind::Timeout { .. } if self.fired => Flags::EXPIRED,
            _ => 0,
        }
    }
}

/// Fires a scope from any thread. Does nothing once the scope has closed.
pub(crate) struct Trigger {
    remote: Remote,
    fiber: FiberId,
    scope: u64,
}

impl Trigger {
    pub fn pull(&self) {
        self.remote.post(Message::Pull(self.fiber, self.scope));
    }
}

impl FiberRef<'_> {
    fn push_scope(self, kind: Kind) -> u64 {
        let id = self.core.next_id();
        self.record.scopes.borrow_mut().push(Scope { id, kind, fired: false });
        id
    }

    pub(super) fn open_scope(self, kind: Kind) -> Trigger {
        let remote = self.core.inbox.remote.clone();
        Trigger { remote, fiber: self.id(), scope: self.push_scope(kind) }
    }

    /// Closes the innermost scope, and says whether it had fired.
    pub(super) fn close_scope(self) -> bool {
        let (mut scopes, flags) = (self.record.scopes.borrow_mut(), &self.record.flags);
        let scope = scopes.pop().expect("scopes nest");
        if let Kind::Timeout { .. } = scope.kind {
            self.pop_alarm(true);
        }
        if scope.fired {
            flags.set(Flags::TRIPPED | Flags::EXPIRED, false);
            scopes.iter().for_each(|outer| flags.set(outer.flag(), true));
        }
        scope.fired
    }

    pub(super) fn pull(self, id: u64) {
        let mut scopes = self.record.scopes.borrow_mut();
        let Some(scope) = scopes.iter_mut().find(|scope| scope.id == id && !scope.fired) else {
            return;
        };
        scope.fired = true;
        if let Kind::Skip(region) = &scope.kind {
            return self.skip(region);
        }
        self.record.flags.set(Flags::TRIPPED, true);
        self.children_since(id).for_each(FiberRef::mark);
        self.rouse();
    }

    /// Fires the timeout that has `position` timeouts around it.
    #[cold]
    pub(super) fn expire_timeout(self, position: usize) {
        let mut scopes = self.record.scopes.borrow_mut();
        let mut timeouts = scopes.iter_mut().filter(|s| matches!(s.kind, Kind::Timeout { .. }));
        timeouts.nth(position).expect("each timeout has one alarm").fired = true;
        self.record.flags.set(Flags::EXPIRED, true);
    }

    /// Whether a timeout ran out before `deadline`, though in the same frame.
    #[inline]
    pub(crate) fn is_overtaken(self, deadline: Deadline) -> bool {
        let earlier = |scope: &Scope| match scope.kind {
            Kind::Timeout { clock, tie } if scope.fired && clock == deadline.clock => {
                tie < deadline.at.saturating_sub(self.lead().on(clock))
            }
            _ => false,
        };
        self.record.flags.any(Flags::EXPIRED) && self.record.scopes.borrow().iter().any(earlier)
    }

    /// Unwinds the children that the pending stop takes with it.
    #[inline]
    pub(super) fn unwind_stopped_children(self) {
        if self.record.tree.children.is_empty() {
            return;
        }
        let outermost = self.record.scopes.borrow().iter().find(|s| s.flag() != 0).map(|s| s.id);
        let since = outermost.filter(|_| !self.record.flags.any(Flags::MARKED));
        self.unwind_children_since(since.unwrap_or(0));
    }
}

impl<W> Cx<'_, W> {
    /// Runs `body` until it returns, or until `length` has passed on `clock`.
    pub(crate) fn until_deadline<T>(
        &mut self,
        clock: Clock,
        length: Nanos,
        body: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let fiber = self.fiber();
        let at = Deadline::after(clock, fiber.group_now(clock), length).at;
        fiber.push_scope(Kind::Timeout { clock, tie: at.saturating_add(2 * slack(length)) });
        fiber.push_alarm(clock, at, true);
        self.catch_stop(body)
    }

    /// Runs `body` until it returns, or until its trigger is pulled.
    pub(crate) fn until_pulled<T>(
        &mut self,
        body: impl FnOnce(&mut Self, Trigger) -> T,
    ) -> Option<T> {
        let trigger = self.fiber().open_scope(Kind::Cancel);
        self.catch_stop(|cx| body(cx, trigger))
    }

    /// Runs `body` in the scope just opened, and closes it.
    fn catch_stop<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let fiber = self.fiber();
        let result = catch(|| body(self));
        let stopped = fiber.close_scope() && fiber.record.throws.get() > 0;
        let still_stopping = fiber.record.flags.any(Flags::STOPPING);
        if !still_stopping {
            fiber.record.throws.set(0);
        }
        match result {
            // Catching the unwind does not undo the stop.
            Ok(value) => (!stopped).then_some(value),
            Err(payload) if !payload.is::<Stop>() => resume_unwind(payload),
            Err(payload) if stopped && !still_stopping => {
                discard(payload);
                None
            }
            Err(payload) => {
                if still_stopping {
                    fiber.unwind_stopped_children();
                }
                resume_unwind(payload)
            }
        }
    }
}
