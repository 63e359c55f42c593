//! A fiber and its scheduler, for the layers above. Nothing here runs or suspends one.

use std::rc::Rc;
use std::sync::Arc;

use super::group::Group;
use super::history::What;
use super::ids::{FiberKey, GroupId};
use super::kernel::Kernel;
use super::mail::{Address, Reporter, Waker};
use super::monitor::Monitor;
use super::phase::Phase;
use super::record::{Cause, Fiber, Flags, Leftover, Moment, Subject};
use super::schedule::Timing;
use crate::cursors::{Cursor, Cursors};
use crate::error::Error;
use crate::label::{Label, Site};
use crate::names::Function;
use crate::time::{Clock, Deadline, Span};

#[derive(Clone, Copy)]
pub(crate) struct FiberRef<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) fiber: &'a Fiber,
}

/// Time.
impl<'a> FiberRef<'a> {
    #[inline(always)]
    fn timing(self) -> &'a Timing {
        &self.kernel.schedule.timing
    }

    #[inline(always)]
    pub fn home(self) -> Phase {
        self.fiber.home()
    }

    #[inline]
    pub fn now(self, clock: Clock) -> u64 {
        self.timing().now(self.fiber, clock)
    }

    /// How many seconds the fiber's last frame took on its clock.
    #[inline]
    pub fn delta(self) -> f32 {
        self.timing().delta(self.fiber)
    }

    #[inline]
    pub fn moment(self) -> Moment {
        self.timing().moment(self.fiber)
    }

    #[inline]
    pub fn has_reached(self, deadline: Deadline) -> bool {
        self.timing().has_reached(self.fiber, deadline)
    }

    #[inline(always)]
    pub fn carries_time(self) -> bool {
        self.fiber.flags().contains(Flags::CARRIES_TIME)
    }

    /// It starts now, or where the last one should have ended if the fiber carries time.
    #[inline(never)]
    pub fn begin_span(self, clock: Clock, length: u64) -> Span {
        let now = self.now(clock);
        let leftover = self.carries_time().then(|| self.fiber.extras().leftover.get()).flatten();
        let leftover = leftover.filter(|it| (it.clock, it.ended) == (clock, now));
        Span { clock, start: leftover.map_or(now, |it| it.due), length }
    }

    #[inline]
    pub fn end_span(self, span: Span) {
        if self.carries_time() {
            self.keep_leftover(span);
        }
    }

    #[inline(never)]
    fn keep_leftover(self, Span { clock, start, length }: Span) {
        if !clock.counts() {
            let leftover =
                Leftover { clock, ended: self.now(clock), due: start.saturating_add(length) };
            self.fiber.extras().leftover.set(Some(leftover));
        }
    }

    pub fn step_fraction(self) -> f32 {
        self.kernel.schedule.with_timeline(self.fiber, |it| it.clocks().step_fraction())
    }

    /// Differs from turn to turn.
    #[inline]
    pub fn turn(self) -> u64 {
        self.kernel.turns.number()
    }
}

/// Waits.
impl FiberRef<'_> {
    #[inline]
    pub fn waker(self) -> Waker {
        let address = self.kernel.inbox.address().clone();
        Waker::new(address, self.fiber.key(), self.wait_token())
    }

    /// What tells the wait that is being checked from the fiber's others.
    #[inline]
    pub fn wait_token(self) -> u32 {
        self.fiber.extras().wait.token()
    }

    /// Does what a waker of that wait would, for a caller that holds the fiber.
    #[inline]
    pub fn wake(self, token: u32) {
        self.kernel.wake_wait(self.fiber, token);
    }

    /// Has the wait that is being checked be checked again in this phase.
    pub fn check_again(self) {
        self.fiber.status.set_woken(true);
    }

    /// Has the wait that is being checked wake `waker` if a pause holds the fiber up.
    pub fn wake_if_held(self, waker: std::task::Waker) {
        self.fiber.extras().wait.wake_if_held(waker);
    }

    /// Counts a wait that ends with no suspension as a resume. Says whether there was one left.
    pub fn spend_resume(self) -> bool {
        self.kernel.resume_limit.spend(self.fiber)
    }

    /// For a fiber with no stack that has been given more to do. If its phase is running, it is
    /// sure of another call in this run, and the work counts as a resume. Says whether that call
    /// is one that it would not have had.
    #[inline]
    pub fn call_again_in_this_run(self) -> bool {
        let schedule = &self.kernel.schedule;
        if self.kernel.turns.real_phase() != Some(self.home()) {
            return false;
        }
        self.spend_resume();
        let is_due = schedule.is_due(self.fiber, self.home());
        if !is_due {
            schedule.wake(self.fiber, Cause::Wake);
        }
        !is_due
    }

    /// For a callback that runs many things: whether one of them has paused or cancelled it.
    #[inline(always)]
    pub fn is_paused_or_cancelled(self) -> bool {
        #[cold]
        fn look(kernel: &Kernel, fiber: &Fiber) -> bool {
            fiber.stops.is_cancelled() || kernel.schedule.timing.is_paused(fiber.clocks())
        }

        self.kernel.schedule.notices.has_any() && look(self.kernel, self.fiber)
    }

    /// Has `lookout` go first whenever it is due along with this fiber, or with one that inherits
    /// from this one later.
    pub fn set_lookout(self, lookout: FiberKey) {
        self.fiber.set_lookout(lookout);
    }

    /// For a change to what it holds that no turn has made, in case the scheduler is rewound.
    #[inline]
    pub fn note_change(self) {
        self.kernel.schedule.changes.note(self.fiber);
    }

    /// Tells snapshots more about the present wait.
    pub fn note_subject(self, subject: Subject) {
        self.fiber.extras().wait.set_subject(subject);
    }

    pub fn note_awaited(self, other: FiberRef<'_>) {
        if std::ptr::eq(self.kernel, other.kernel) {
            self.note_subject(Subject::Fiber(other.fiber.key()));
        }
    }
}

/// Cursors.
impl FiberRef<'_> {
    #[inline]
    pub fn cursors(self) -> Rc<Cursors> {
        self.fiber.cursors().clone()
    }

    /// For an arm that is still in the turn that started it.
    #[inline]
    pub fn take_callers_cursor(self, id: u64) -> Option<Cursor> {
        let fibers = &self.kernel.schedule.fibers;
        let running = |arm: &Fiber| fibers.caller(arm).filter(|it| it.status.is_running());
        std::iter::successors(running(self.fiber), running)
            .find_map(|caller| caller.cursors_if_any()?.take_idle(id))
    }

    /// For an arm that is ending, and whose caller is about to go on.
    #[inline]
    pub fn pass_cursors_to(self, caller: Self) {
        if let Some(cursors) = self.fiber.cursors_if_any() {
            cursors.pass_to(caller.fiber.cursors(), caller.fiber.status.is_running());
            self.kernel.schedule.pause_cursors_if_paused(caller.fiber);
        }
    }

    /// For the caller, when it goes on.
    #[inline]
    pub fn take_up_cursors(self) {
        self.fiber.cursors_if_any().inspect(|cursors| cursors.begin_turn());
    }
}

/// Who and where it is.
impl<'a> FiberRef<'a> {
    #[inline]
    pub fn key(self) -> FiberKey {
        self.fiber.key()
    }

    pub fn kernel(self) -> &'a Kernel {
        self.kernel
    }

    pub fn address(self) -> &'a Address {
        self.kernel.inbox.address()
    }

    pub fn label(self) -> Label {
        self.fiber.label()
    }

    /// Changes the function by which it is shown.
    pub fn set_function(self, function: Function) {
        self.fiber.set_function(function);
        self.kernel.renew_card(self.fiber);
    }

    /// Shows `part` after its name, until it is given an empty one.
    #[inline]
    pub fn set_part(self, part: &str) {
        part.clone_into(&mut self.fiber.extras().part.borrow_mut());
        self.kernel.renew_card(self.fiber);
    }

    /// Tells the history that it has gone from one state to another. `change` may run user code.
    #[inline]
    pub fn note_transition(
        self,
        site: impl FnOnce() -> Option<Site>,
        change: &dyn std::fmt::Display,
    ) {
        if self.kernel.schedule.history.is_on() {
            self.kernel.note_text(self.fiber, What::Changed, site(), change);
        }
    }

    #[inline]
    pub fn is_cancelled(self) -> bool {
        self.fiber.stops.is_cancelled()
    }

    /// Whether it is cancelled, and its code is running for the last time.
    pub fn is_unwinding(self) -> bool {
        self.is_cancelled() && self.fiber.status.is_running()
    }

    /// Sends an error to the handler at the end of the frame.
    pub fn report(self, error: Error) {
        self.kernel.report(self.fiber, error);
    }

    pub fn reporter(self) -> Reporter {
        Reporter::new(self.label(), self.own_group())
    }

    /// The group that runs the fiber's clocks, which may be a hidden one.
    pub fn own_group(self) -> Group {
        self.kernel.groups.handle(self.fiber.group())
    }

    /// The group that the user put the fiber in.
    pub fn visible_group(self) -> Group {
        let own = self.own_group();
        own.lineage().find(|group| !group.is_hidden()).expect("the root is visible").clone()
    }

    /// The same, held for a new member.
    #[inline]
    pub(super) fn hold_visible_group(self) -> GroupId {
        let groups = &self.kernel.groups;
        let own = self.fiber.group();
        if groups.is_hidden(own) {
            groups.hold(&self.visible_group(), &self.kernel.schedule)
        } else {
            own
        }
    }

    /// Panics unless the group belongs to this fiber's scheduler.
    #[track_caller]
    pub fn expect_own(self, group: &Group) {
        group.expect_owner(self.kernel.inbox.address());
    }

    /// Whether it is in the group, or in one inside that.
    pub fn is_in(self, group: &Group) -> bool {
        self.own_group().lineage().any(|own| own == group)
    }

    pub fn is_arm(self) -> bool {
        self.fiber.is_arm()
    }

    pub fn join(self, group: &Group) {
        self.kernel.regroup(self.fiber, group);
    }

    /// What tells of the group's last fiber going, or `None` if it has none.
    pub fn occupancy(self, group: &Group) -> Option<Arc<Monitor<()>>> {
        let groups = &self.kernel.groups;
        groups.occupancy(groups.id(group, &self.kernel.schedule))
    }

    /// Whether the group has this fiber, no other, and no inner group.
    pub fn is_alone_in(self, group: &Group) -> bool {
        self.kernel.groups.size(self.fiber.group()) == 1 && self.own_group() == *group
    }
}
