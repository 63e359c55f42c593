//! How the running fiber unwinds when it is cancelled, and the scopes at which an unwind can end.

use std::panic::{Location, resume_unwind};

use super::Current;
use crate::error::{Payload, discard};
use crate::fiber::rules;
use crate::scheduler::group::Group;
use crate::scheduler::history::{Because, Why};
use crate::scheduler::mail::Trigger;
use crate::scheduler::runner::Runner;
use crate::stack::stack_pointer;
use crate::time::{Clock, Nanos};

/// The payload of the unwind that stops a fiber or a scope.
pub(crate) struct Stop;

/// Stops.
impl Current<'_> {
    /// Whether it has been told to unwind. Catching the unwind does not undo that.
    #[inline]
    pub(in crate::scheduler) fn was_stopped(&self) -> bool {
        self.throws > 0
    }

    /// Whether code that has caught its stop may return from the fiber, and need not throw again.
    pub fn may_return_as_cancelled(&self) -> bool {
        self.was_stopped() && !self.record.is_arm()
    }

    #[inline(always)]
    pub(super) fn stop_if_asked(&mut self) {
        if self.record.stops.any() {
            self.stop();
        }
    }

    /// Cancels the fiber, or the one that this arm is part of, and unwinds from here.
    #[track_caller]
    pub fn exit(&mut self) -> ! {
        if !self.bounds.contains(stack_pointer()) {
            rules::wrong_stack("exit", "Cx", self.bounds);
        }
        let mut owner = self.fiber.fiber.clone();
        while let Some(caller) = self.schedule().fibers.caller(&owner) {
            owner = caller;
        }
        self.schedule().cancel(&owner, Why::EXIT.at(Some(Location::caller())));
        drop(owner);
        self.stop()
    }

    /// Cancels a group, and unwinds those of its fibers that are not running.
    #[track_caller]
    pub(in crate::scheduler) fn cancel_now(&mut self, group: &Group) {
        let kernel = self.fiber.kernel;
        let schedule = self.schedule();
        group.expect_owner(kernel.inbox.address());
        group.cancel();
        let id = kernel.groups.id(group, schedule);
        if !kernel.groups.is_cancelled(id) {
            // Another thread has cancelled it, and its message has yet to come.
            kernel.groups.refresh(group, schedule);
        }
        if kernel.groups.is_occupied(id) {
            let because = Because::group(group.name(), Some(Location::caller()));
            Runner(kernel).cancel_now(kernel.groups.members_inner_first(id, schedule), because);
        }
    }

    /// Inlined, because each frame between here and the catch slows the unwind.
    #[inline(always)]
    pub(super) fn stop(&mut self) -> ! {
        self.prepare_to_stop();
        resume_unwind(Box::new(Stop))
    }

    #[cold]
    #[inline(never)]
    fn prepare_to_stop(&mut self) {
        self.schedule().timing.clear_alarms(self.record);
        self.throws += 1;
        rules::limit_catches(self.throws, self.bounds);
        self.unwind_stopped_children();
    }

    /// Unwinds the children that the pending stop takes with it.
    fn unwind_stopped_children(&mut self) {
        if self.record.first_child().is_some() {
            let since = self.record.extras().scopes.opened(self.record.stops.outermost());
            Runner(self.fiber.kernel).cancel_children_since(
                self.fiber.fiber,
                since,
                &Why::WITH_PARENT,
            );
        }
    }
}

/// Scopes. The caller runs the body under `catch`, and gives `close_scope` the result.
impl Current<'_> {
    pub fn open_timeout(&mut self, clock: Clock, length: Nanos) {
        let schedule = self.schedule();
        let opened = self.schedule().sequence.next();
        let timeout = schedule.timing.start_timeout(self.fiber.fiber, clock, length, opened);
        self.record.extras().scopes.open(opened, Some(timeout));
    }

    pub fn open_cancel_scope(&mut self) -> Trigger {
        let opened = self.schedule().sequence.next();
        self.record.extras().scopes.open(opened, None);
        Trigger::new(self.fiber.kernel.inbox.address().clone(), self.fiber.fiber.key(), opened)
    }

    /// Gives `None` if the scope was stopped. Any other unwind goes on.
    #[inline(always)]
    pub fn close_scope<T>(&mut self, result: Result<T, Payload>) -> Option<T> {
        let is_stopped = self.pop_scope();
        match result {
            // Catching the unwind does not undo the stop.
            Ok(value) => (!is_stopped).then_some(value),
            // The throw is here, so that it has no frame of ours to pass.
            Err(payload) => resume_unwind(self.unless_it_ends_here(payload, is_stopped)?),
        }
    }

    /// Says whether the scope was stopped.
    #[inline(never)]
    fn pop_scope(&mut self) -> bool {
        let scopes = &self.record.extras().scopes;
        let stops = &self.record.stops;
        stops.close(scopes.depth());
        let scope = scopes.close();
        if let Some(timeout) = scope.timeout {
            self.schedule().timing.stop_timeout(self.record, timeout);
        }
        let is_stopped = scope.has_fired && self.was_stopped();
        if !stops.any() {
            self.throws = 0;
        }
        is_stopped
    }

    /// Gives the payload back if its unwind is to go on past the scope that has just closed.
    #[inline(never)]
    fn unless_it_ends_here(&mut self, payload: Payload, is_stopped: bool) -> Option<Payload> {
        if payload.is::<Stop>() {
            if self.record.stops.any() {
                self.unwind_stopped_children();
            } else if is_stopped {
                discard(payload);
                return None;
            }
        }
        Some(payload)
    }
}
