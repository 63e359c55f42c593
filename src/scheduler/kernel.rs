//! A scheduler's parts, and what concerns several of them at once: a fiber's birth
//! and end, a message, the start of a frame. Nothing here enters a fiber.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use super::extensions::Extensions;
use super::failure::Failure;
use super::group::Group;
use super::groups::Groups;
use super::history::{Because, Waking, What, Why};
use super::ids::{FiberKey, GroupId};
use super::mail::{Inbox, Message, Recipient, Waker};
use super::observer::Observer;
use super::pause_guards::When;
use super::phase::Phase;
use super::record::{Cause, Ending, Fiber, Flags, Reason};
use super::reports::Reports;
use super::resume_limit::ResumeLimit;
use super::schedule::Schedule;
use super::turns::Turns;
use crate::error::{Error, discard};
use crate::label::Label;
use crate::names::Function;
use crate::stack::Stack;
use crate::time::{Clock, FrameLength};

/// What a new fiber is to the one that made it.
#[derive(Clone, Copy)]
pub(super) enum Relation<'a> {
    Free,
    /// It is free, but inherits what a branch does: its maker's timeline, time, tag and lookout.
    Heir(&'a Fiber),
    Branch(&'a Fiber),
    Arm {
        caller: &'a Fiber,
        nursery: u64,
    },
}

impl<'a> Relation<'a> {
    fn caller(self) -> Option<&'a Fiber> {
        let Self::Arm { caller, .. } = self else { return None };
        Some(caller)
    }
}

pub(super) struct Birth<'a> {
    pub label: Label,
    pub function: Function,
    /// `None` for a fiber that is only a callback.
    pub stack_size: Option<usize>,
    pub home: Phase,
    pub carries_time: bool,
    /// Whether a layer above can make it again as it was, after a rewind.
    pub is_rewindable: bool,
    /// It must be held.
    pub group: GroupId,
    pub relation: Relation<'a>,
}

pub(crate) struct Kernel {
    pub(super) schedule: Schedule,
    pub(super) groups: Groups,
    pub(super) reports: Reports,
    pub(super) inbox: Inbox,
    pub(super) observer: Observer,
    pub(super) resume_limit: ResumeLimit,
    pub(super) turns: Turns,
    live: Cell<usize>,
    fiber_limit: Cell<usize>,
    /// Set during shutdown, when new fibers are cancelled at birth.
    is_closing: Cell<bool>,
    pub(super) extensions: Extensions,
}

/// Frames.
impl Kernel {
    pub(super) fn new() -> Rc<Self> {
        Rc::new_cyclic(|own: &Weak<Self>| {
            let inbox = Inbox::open(own.clone());
            let schedule = Schedule::new();
            Self {
                groups: Groups::new(Group::root(inbox.address().clone()), &schedule),
                schedule,
                inbox,
                reports: Reports::default(),
                observer: Observer::default(),
                resume_limit: ResumeLimit::default(),
                turns: Turns::new(),
                live: Cell::new(0),
                fiber_limit: Cell::new(1 << 20),
                is_closing: Cell::new(false),
                extensions: Extensions::default(),
            }
        })
    }

    /// What a layer above keeps for this scheduler.
    pub fn extension<T: Default + 'static>(&self) -> Rc<T> {
        self.extensions.get()
    }

    #[inline]
    pub(super) fn frame(&self) -> u64 {
        self.schedule.real().clocks().now(Clock::Frames)
    }

    pub(super) fn begin_frame(&self, length: FrameLength) {
        // A host may run some phases and not the last.
        if !self.reports.has_ended(self.frame()) {
            self.end_frame();
        }
        self.receive_mail();
        self.turns.begin_frame();
        self.schedule.history.begin_frame(self.frame() + 1, length.real);
        self.schedule.begin_frame(self.schedule.real(), length);
        if self.schedule.changes.lapses_in(self.frame()) {
            self.schedule.changes.note_until(None);
        }
        if let Some(records) = self.schedule.fibers.age() {
            self.schedule.shrink(records);
        }
        crate::stack::age_pool();
    }

    pub(super) fn end_frame(&self) {
        self.reports.end_frame(self.frame(), &self.schedule.fibers);
    }

    #[inline(always)]
    pub fn is_rewindable(&self) -> bool {
        self.schedule.changes.is_rewindable()
    }

    pub(super) fn is_closing(&self) -> bool {
        self.is_closing.get()
    }

    pub(super) fn set_closing(&self, is_closing: bool) {
        self.is_closing.set(is_closing);
    }
}

/// Births and ends.
impl Kernel {
    pub(super) fn live(&self) -> usize {
        self.live.get()
    }

    #[inline]
    pub fn fiber_limit(&self) -> usize {
        self.fiber_limit.get()
    }

    pub(super) fn set_fiber_limit(&self, limit: usize) {
        self.fiber_limit.set(limit);
    }

    /// The one way to make a fiber. The caller holds its record. If it is refused, it
    /// has ended already, and has no stack.
    ///
    /// On the web, a copy at each place that spawns would make the download much larger.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    #[cfg_attr(target_family = "wasm", inline(never))]
    pub(super) fn create(&self, birth: Birth<'_>) -> (Fiber, Option<Stack>) {
        let schedule = &self.schedule;
        let admitted = self.admit(&birth);
        let born = schedule.sequence.next();
        let fiber = schedule.fibers.claim();
        fiber.begin(born, birth.label, birth.function, birth.home);
        fiber.set_waiting_since(schedule.history.stamp());
        let stack = match admitted {
            Ok(stack) => stack,
            Err(refusal) => {
                self.refuse(&fiber, birth.group, refusal);
                return (fiber, None);
            }
        };
        if self.is_rewindable() {
            let caller = birth.relation.caller();
            fiber.extras().seniority.set(caller.map_or(born, |caller| caller.seniority()));
        }
        fiber.add_holder();
        fiber.set_flag(Flags::CARRIES_TIME, birth.carries_time);
        fiber.set_clocks(self.groups.add_member(birth.group, &fiber, schedule));
        self.live.update(|live| live + 1);
        if !matches!(birth.relation, Relation::Free) {
            self.relate(&fiber, birth.relation);
        }
        if schedule.history.is_on() {
            self.note_birth(&fiber);
        }
        (fiber, stack)
    }

    #[inline(always)]
    fn admit(&self, birth: &Birth<'_>) -> Result<Option<Stack>, Error> {
        let is_orphan = match birth.relation {
            Relation::Branch(it) | Relation::Arm { caller: it, .. } => it.stops.must_stop(),
            Relation::Free | Relation::Heir(_) => false,
        };
        if self.is_rewindable() && !birth.is_rewindable && !self.is_closing() {
            return Err(cannot_be_rewound());
        }
        let is_in_cancelled_group =
            self.groups.is_cancelled(birth.group) && !self.schedule.changes.is_rewinding();
        if is_orphan || self.is_closing() || is_in_cancelled_group {
            return Err(Error::Cancelled);
        }
        if self.live() >= self.fiber_limit.get() {
            return Err(too_many_fibers(self.fiber_limit.get()));
        }
        birth.stack_size.map(|size| Stack::new(size, &birth.label)).transpose()
    }

    #[cold]
    fn refuse(&self, fiber: &Fiber, group: GroupId, refusal: Error) {
        fiber.set_group(group);
        fiber.execution.start_without_stack();
        let ending = match refusal {
            Error::Cancelled => Ending::Cancelled,
            error => fiber.fail(error),
        };
        if self.schedule.history.is_on() {
            self.note_refusal(fiber, ending);
        }
        self.settle(fiber, ending);
        discard(self.groups.release_if_empty(group));
    }

    #[inline(always)]
    fn relate(&self, fiber: &Fiber, relation: Relation<'_>) {
        let schedule = &self.schedule;
        let maker = match relation {
            Relation::Free => return,
            Relation::Heir(maker) => maker,
            Relation::Branch(parent) => {
                schedule.fibers.attach(fiber, parent);
                parent
            }
            Relation::Arm { caller, nursery } => {
                schedule.fibers.attach(fiber, caller);
                fiber.set_flag(Flags::ARM | Flags::RIVALLED, true);
                fiber.extras().family.become_arm(nursery, caller.owner());
                caller
            }
        };
        fiber.inherit_from(maker);
        fiber.set_clocks(schedule.enter_clocks_beside(maker, fiber.clocks()));
    }

    /// Ends a fiber that has no children, and none of whose code is left to run.
    #[inline(always)]
    pub(super) fn retire(&self, fiber: &Fiber, ending: Ending) {
        let schedule = &self.schedule;
        if schedule.history.is_on() {
            self.note_end(fiber, ending);
        }
        let mut watchers = None;
        if let Some(extras) = fiber.extras_if_any() {
            if let Some(parent) = schedule.fibers.parent(fiber) {
                if fiber.is_arm() && ending == Ending::Returned {
                    fiber.pass_time_to(&parent);
                }
                if fiber.is_arm() && parent.home() == Phase::Fixed {
                    schedule.follow_without_steps(&parent, self.turns.phase());
                }
                schedule.disturb_if_calm(fiber);
                schedule.fibers.detach(fiber, &parent);
            }
            schedule.leave_clocks(fiber.clocks());
            watchers = extras.clear();
        }
        self.live.update(|live| live - 1);
        self.settle(fiber, ending);
        let emptied = self.groups.remove_member(fiber, schedule);
        let group = self.groups.release_if_empty(fiber.group());

        // Each of these may run user code, so they come last.
        fiber.cursors_if_any().inspect(|cursors| cursors.clear());
        schedule.fibers.release(fiber);
        drop(group);
        if let Some(watchers) = watchers {
            watchers.update(|()| ());
        }
        emptied.announce();
    }

    /// Moves a live fiber to another group, where its time goes on from where it was. An arm
    /// that works for it in the old group goes with it.
    pub(super) fn regroup(&self, fiber: &Fiber, group: &Group) {
        let schedule = &self.schedule;
        let old = fiber.group();
        let new = self.groups.hold(group, schedule);
        if new == old {
            return;
        }
        let is_helper = |it: &Fiber| it.is_arm() && it.group() == old;
        for arm in schedule.fibers.children_since(fiber, 0).filter(is_helper) {
            self.regroup(&arm, group);
        }
        // Growing may give the group clocks of its own, so it comes first.
        self.groups.grow(new, schedule);
        let emptied = self.groups.remove_member(fiber, schedule);
        schedule.move_to_clocks(fiber, self.groups.link_member(new, fiber, schedule));
        self.renew_card(fiber);
        if self.groups.is_cancelled(new) {
            schedule.cancel(fiber, Why::JOINED.alone());
        }
        drop(self.groups.release_if_empty(old));
        emptied.announce();
    }

    #[inline]
    fn settle(&self, fiber: &Fiber, ending: Ending) {
        fiber.status.end(ending, self.schedule.sequence.next() as u32);
        if ending == Ending::Failed {
            self.reports.push_ending(fiber, self.groups.handle(fiber.group()));
        }
    }

    /// Sends an error to the handler at the end of the frame.
    pub(super) fn report(&self, fiber: &Fiber, error: Error) {
        if self.schedule.history.is_on() {
            self.note_text(fiber, What::Reported, None, &error);
        }
        self.reports.push(Failure::new(fiber.label(), error), self.groups.handle(fiber.group()));
    }
}

#[cold]
fn too_many_fibers(limit: usize) -> Error {
    Error::Limit(format!(
        "the limit of {limit} fibers is reached; raise it with `Scheduler::set_fiber_limit`, or \
         look for a fiber that spawns without end"
    ))
}

#[cold]
fn cannot_be_rewound() -> Error {
    Error::Script(
        "it could not be rolled back, so a scheduler with rollback does not start it; write it as \
         a script, use a `spawn_*_rewindable` method or `Crowd::rewindable` before any `add`, or give it to a second \
         scheduler if it is only to be seen or heard"
            .into(),
    )
}

/// Whether a waker that bears `token` is for the wait that the fiber is in.
#[inline(always)]
fn is_in_wait(fiber: &Fiber, token: u32) -> bool {
    fiber.reason() == Reason::Wait && fiber.extras().wait.token() == token
}

/// Messages.
impl Kernel {
    pub fn has_mail(&self) -> bool {
        self.inbox.has_mail()
    }

    #[inline]
    pub(super) fn receive_mail(&self) {
        self.inbox.drain(|message| self.receive(message));
    }

    #[inline(always)]
    fn wake(&self, key: FiberKey, token: u32) {
        if let Some(fiber) = self.schedule.fibers.find(key) {
            self.wake_wait(&fiber, token);
        }
    }

    #[inline(always)]
    pub(super) fn wake_wait(&self, fiber: &Fiber, token: u32) {
        if is_in_wait(fiber, token) {
            if self.schedule.history.is_on() {
                self.schedule.history.note_wake(fiber, Waking::Waker, &self.schedule.fibers);
            }
            self.schedule.wake(fiber, Cause::Wake);
        }
    }

    #[cold]
    #[inline(never)]
    fn wake_with_notes(&self, wakers: &[Waker]) {
        wakers.iter().for_each(|waker| self.wake(waker.fiber, waker.token));
    }

    fn fire_scope(&self, key: FiberKey, opened: u64) {
        let schedule = &self.schedule;
        let Some(fiber) = schedule.fibers.find(key) else { return };
        let Some(depth) = fiber.extras().scopes.fire(opened) else { return };
        if schedule.history.is_on() {
            schedule.history.note_scope(&fiber, &Why::TRIGGER, &schedule.fibers);
        }
        fiber.stops.cancel(depth);
        for child in schedule.fibers.children_since(&fiber, opened) {
            schedule.cancel(&child, Why::WITH_PARENT.alone());
        }
        schedule.wake(&fiber, Cause::Wake);
    }
}

impl Recipient for Kernel {
    #[inline]
    fn catch_up(&self) {
        if self.turns.phase().is_none() {
            self.receive_mail();
        }
    }

    fn receive(&self, message: Message) {
        let schedule = &self.schedule;
        match message {
            Message::Wake(key, token) => self.wake(key, token),
            Message::Fire(key, opened) => self.fire_scope(key, opened),
            Message::Cancel(key) => {
                if let Some(fiber) = schedule.fibers.find(key) {
                    schedule.cancel(&fiber, Why::GUARD.alone());
                }
            }
            Message::CancelMembers(group, site) => {
                let because = Because::group(group.name(), Some(site));
                self.groups.cancel_members(self.groups.id(&group, schedule), because, schedule);
            }
            Message::Report(report) => self.reports.push(report.0, report.1),
            Message::GroupChanged(group) => self.groups.refresh(&group, schedule),
            Message::GroupDropped(id) => self.groups.remove(id, schedule),
            Message::Call(call) => call(self),
        }
    }

    fn wake_local(&self, wakers: &[Waker]) {
        self.catch_up();
        if self.schedule.history.is_on() {
            return self.wake_with_notes(wakers);
        }
        for waker in wakers {
            let fiber = self.schedule.fibers.find(waker.fiber);
            if let Some(fiber) = fiber.filter(|fiber| is_in_wait(fiber, waker.token)) {
                self.schedule.wake(&fiber, Cause::Wake);
            }
        }
    }

    fn extensions(&self) -> &Extensions {
        &self.extensions
    }

    fn running_phase(&self) -> Option<Phase> {
        self.turns.phase()
    }

    fn is_shutting_down(&self) -> bool {
        self.is_closing()
    }

    fn when(&self) -> When {
        if self.turns.phase().is_some() {
            When::InTick
        } else if self.is_closing() || self.schedule.changes.is_rewinding() {
            When::InLoad
        } else {
            When::BetweenTicks
        }
    }

    fn note_change(&self, seniority: u64) {
        self.schedule.changes.note_family(seniority);
    }
}
