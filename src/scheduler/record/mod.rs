//! What the scheduler knows of one fiber. Each part keeps its own data.
//!
//! With many fibers, each cache line that a turn touches is a miss. So a record
//! is four lines, in order of heat:
//!
//! ```text
//!  │ execution │ status, stops, wait, callback ... │ ... callback, alarm │ label, birth, group │
//!  └────── a turn on its stack ──────┘
//!              └───────────────── a call of its callback ───────────────┘
//! ```

mod callback;
mod card;
mod execution;
mod extras;
mod family;
mod reason;
mod scopes;
mod sources;
mod status;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

pub(crate) use callback::{Again, Callback, CallbackSlot, Moment};
pub(crate) use card::Card;
pub(crate) use execution::{Coroutine, Execution, Request, Resume, Yielder};
pub(crate) use extras::{Count, Extras, Leftover, Progress, Subject};
pub(crate) use family::Family;
pub(crate) use reason::Reason;
pub(crate) use scopes::{Stops, Timeout};
pub(crate) use sources::Source;
pub(crate) use status::{Cause, Ending, Status, StatusCell};

use super::ids::{ClocksId, FiberId, FiberKey, GroupId};
use super::phase::Phase;
use crate::collections::{Links, Row};
use crate::cursors::Cursors;
use crate::error::Error;
use crate::label::{Label, Name, Site};
use crate::names::Function;
use crate::stack::{prefetch, prefetch_value};
use crate::time::{Clock, TimerId};

/// A record, and its id.
pub(crate) type Fiber = Row<FiberId, Record>;

impl Fiber {
    #[inline]
    pub fn key(&self) -> FiberKey {
        FiberKey { birth: self.birth.get(), id: self.id() }
    }

    /// The fiber itself, or for an arm its nearest ancestor that is none.
    #[inline]
    pub(super) fn owner(&self) -> FiberId {
        if self.is_arm() { self.extras().family.owner() } else { self.id() }
    }
}

bitflags::bitflags! {
    /// Each is clear in a new fiber. Most stand for something in its extras, so that a plain turn
    /// need not touch those.
    #[derive(Clone, Copy, Default)]
    pub(crate) struct Flags: u8 {
        /// It is an arm, from its birth to its end. Earlier arms that are due go before it.
        const ARM = 1;
        /// It is in a call that starts arms. The nursery sets and clears this. Its arms that are
        /// due go before it.
        const OWNS_ARMS = 1 << 1;
        /// Its time differs from that of its clocks. `set_offsets` sets and clears this.
        const SHIFTED = 1 << 2;
        /// Someone has seen how it ended, so its failure is not reported. Nothing clears this.
        const RECEIVED = 1 << 3;
        /// Its options or its maker asked, at its birth, that it carry time.
        const CARRIES_TIME = 1 << 4;
        /// It may have cursors. A wait on an emitter sets this, and a suspension that leaves none
        /// clears it.
        const HAS_CURSORS = 1 << 5;
        /// It was given a lookout, or inherited one. That goes before it if both are due.
        const HAS_LOOKOUT = 1 << 6;
        /// It is an arm that may have to let an earlier one go first. An arm is born so, and
        /// `calm_arms` clears and sets this.
        const RIVALLED = 1 << 7;
    }
}

#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct Record {
    pub(super) execution: Execution,
    pub(super) status: StatusCell,
    pub(super) stops: Stops,
    /// Where the last wait began.
    site: Cell<Option<Site>>,
    clocks: Cell<ClocksId>,
    home: Cell<Phase>,
    reason: Cell<Reason>,
    flags: Cell<Flags>,
    pub(super) callback: CallbackSlot,
    game_alarm: Cell<Option<TimerId>>,
    /// The history's stamp when the last wait began.
    waiting_since: Cell<u32>,
    extras: OnceCell<Box<Extras>>,
    name: Cell<Option<Name>>,
    spawn_site: Cell<Option<Site>>,
    function: Cell<Function>,
    birth: Cell<u64>,
    /// The fiber itself, its handles, and a report that is not yet made.
    holders: Cell<u32>,
    group: Cell<GroupId>,
    /// Its neighbours in its group.
    pub(super) members: Links<FiberId>,
}

const _: () = assert!(size_of::<Record>() <= 256 || cfg!(windows));

/// Who it is.
impl Record {
    /// Gives the record to a new fiber, with one holder.
    #[inline]
    pub(super) fn begin(&self, birth: u64, label: Label, function: Function, home: Phase) {
        self.status.begin();
        self.stops.close(0);
        self.site.set(None);
        self.home.set(home);
        self.reason.set(Reason::Start);
        self.flags.set(Flags::empty());
        self.holders.set(1);
        self.name.set(label.name);
        self.spawn_site.set(Some(label.site));
        self.function.set(function);
        self.birth.set(birth);
    }

    #[inline]
    pub fn label(&self) -> Label {
        Label { name: self.with_name(|name| name.cloned()), site: self.spawn_site() }
    }

    #[inline]
    pub(super) fn with_name<R>(&self, user: impl FnOnce(Option<&Name>) -> R) -> R {
        let name = self.name.take();
        let result = user(name.as_ref());
        self.name.set(name);
        result
    }

    pub(super) fn set_name(&self, name: Name) {
        self.name.set(Some(name));
    }

    #[inline]
    pub(super) fn spawn_site(&self) -> Site {
        self.spawn_site.get().expect("the record has a fiber")
    }

    pub(super) fn function(&self) -> Function {
        self.function.get()
    }

    pub(super) fn set_function(&self, function: Function) {
        self.function.set(function);
    }

    /// It is up to date only while the history is on.
    #[inline]
    pub(super) fn card(&self) -> Option<Rc<Card>> {
        let place = &self.extras_if_any()?.card;
        let card = place.take();
        place.set(card.clone());
        card
    }

    #[inline]
    pub(super) fn birth(&self) -> u64 {
        self.birth.get()
    }

    pub(super) fn seniority(&self) -> u64 {
        self.extras().seniority.get()
    }

    #[inline(always)]
    pub(super) fn flags(&self) -> Flags {
        self.flags.get()
    }

    #[inline]
    pub(super) fn set_flag(&self, flag: Flags, on: bool) {
        self.flags.update(|flags| if on { flags | flag } else { flags - flag });
    }

    #[inline]
    pub(super) fn is_arm(&self) -> bool {
        self.flags().contains(Flags::ARM)
    }

    #[inline(always)]
    pub(super) fn is_rivalled(&self) -> bool {
        self.flags().contains(Flags::RIVALLED)
    }

    #[inline]
    pub(super) fn add_holder(&self) {
        self.holders.update(|holders| holders.strict_add(1));
    }

    /// Says whether that was the last.
    #[inline]
    pub(super) fn remove_holder(&self) -> bool {
        self.holders.update(|holders| holders - 1);
        self.holders.get() == 0
    }

    #[inline]
    pub(super) fn extras(&self) -> &Extras {
        get_or_default::<Box<_>>(&self.extras)
    }

    #[inline]
    pub(super) fn extras_if_any(&self) -> Option<&Extras> {
        self.extras.get().map(Box::as_ref)
    }

    #[inline]
    pub(super) fn parent(&self) -> Option<FiberId> {
        self.extras_if_any()?.family.tree.parent()
    }

    #[inline]
    pub(super) fn first_child(&self) -> Option<FiberId> {
        self.extras_if_any()?.family.tree.first_child()
    }

    /// Keeps the error that ends the fiber.
    #[cold]
    pub(super) fn fail(&self, error: Error) -> Ending {
        self.extras().outcome.replace_error(Some(error));
        Ending::Failed
    }
}

/// Each of these starts to load something. Only speed depends on them.
impl Record {
    /// The lines of its own that a turn touches.
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        for line in 0..3 {
            prefetch(std::ptr::from_ref(self).addr() + line * 64);
        }
    }

    /// Those that a call of its callback touches.
    #[inline(always)]
    pub(super) fn prefetch_for_call(&self, is_large: bool) {
        prefetch(std::ptr::from_ref(self).addr() + 64);
        if is_large {
            prefetch(std::ptr::from_ref(self).addr() + 2 * 64);
        }
    }

    /// One line of its stack, if the turn will use that.
    #[inline(always)]
    pub(super) fn prefetch_page(&self) {
        if !self.callback.is_set() {
            self.execution.prefetch_top();
        }
    }

    /// All of its stack that the turn will use.
    #[inline]
    pub(super) fn prefetch_stack(&self) {
        if !self.callback.is_set() {
            self.execution.prefetch_stack();
            if self.has_slept() {
                self.prefetch_after_sleep();
            }
        }
    }

    /// What a turn touches besides, if the fiber has been away for long.
    #[inline]
    pub(super) fn prefetch_after_sleep(&self) {
        if self.stops.any() {
            return self.prefetch_for_unwind();
        }
        self.execution.prefetch_more_stack();
        if let Some(extras) = self.extras_if_any().filter(|_| self.reason() == Reason::Wait) {
            prefetch_value(extras);
        }
    }

    /// They are found through its extras, so this comes later than `prefetch_after_sleep`.
    #[inline]
    pub(super) fn prefetch_cursors(&self) {
        self.cursors_if_any().inspect(|&cursors| prefetch_value(cursors));
    }

    #[inline(never)]
    pub(super) fn prefetch_for_unwind(&self) {
        if self.execution.has_stack() {
            self.execution.prefetch_for_unwind();
            self.extras_if_any().inspect(|&extras| prefetch_value(extras));
        }
    }
}

/// Where it runs.
impl Record {
    #[inline(always)]
    pub fn home(&self) -> Phase {
        self.home.get()
    }

    pub(super) fn set_home(&self, phase: Phase) {
        self.home.set(phase);
    }

    #[inline]
    pub(super) fn group(&self) -> GroupId {
        self.group.get()
    }

    #[inline]
    pub(super) fn set_group(&self, group: GroupId) {
        self.group.set(group);
    }

    #[inline(always)]
    pub(super) fn clocks(&self) -> ClocksId {
        self.clocks.get()
    }

    #[inline]
    pub(super) fn set_clocks(&self, clocks: ClocksId) {
        self.clocks.set(clocks);
    }

    /// Whether it is on `clocks`, at home in `phase`, and has no flag that bears on a turn.
    #[inline(always)]
    pub(super) fn is_plain(&self, clocks: ClocksId, phase: Phase) -> bool {
        let special = Flags::RIVALLED | Flags::OWNS_ARMS | Flags::SHIFTED | Flags::HAS_LOOKOUT;
        self.clocks() == clocks && self.home() == phase && !self.flags().intersects(special)
    }

    /// By clock, how far its own time is ahead of its clocks.
    #[inline]
    pub(super) fn offsets(&self) -> Option<[i64; 5]> {
        self.flags().contains(Flags::SHIFTED).then(|| self.extras().offsets.get())
    }

    pub(super) fn set_offsets(&self, offsets: [i64; 5]) {
        self.set_flag(Flags::SHIFTED, offsets != [0; 5]);
        if offsets != [0; 5] {
            self.extras().offsets.set(offsets);
        }
    }

    /// For a new fiber that is related to its maker.
    #[inline]
    pub(super) fn inherit_from(&self, maker: &Self) {
        let Some(makers) = maker.extras_if_any() else { return };
        let own = self.extras();
        own.tag.set(makers.tag.get());
        own.leftover.set(makers.leftover.get());
        if let Some(offsets) = maker.offsets() {
            self.set_offsets(offsets);
        }
        if let Some(lookout) = maker.lookout() {
            self.set_lookout(lookout);
        }
    }

    /// For an arm that has returned: the time that it has gained has passed for its caller too.
    #[inline]
    pub(super) fn pass_time_to(&self, caller: &Self) {
        if let Some(own) = self.offsets().filter(|_| self.clocks() == caller.clocks()) {
            let callers = caller.offsets().unwrap_or_default();
            caller.set_offsets(std::array::from_fn(|clock| own[clock].max(callers[clock])));
        }
        if let Some(leftover) = self.extras().leftover.get() {
            caller.extras().leftover.update(|callers| callers.max(Some(leftover)));
        }
    }

    /// The fiber that goes before this one whenever both are due.
    #[inline]
    pub(super) fn lookout(&self) -> Option<FiberKey> {
        self.flags().contains(Flags::HAS_LOOKOUT).then(|| self.extras().lookout.get())?
    }

    pub(super) fn set_lookout(&self, lookout: FiberKey) {
        self.set_flag(Flags::HAS_LOOKOUT, true);
        self.extras().lookout.set(Some(lookout));
    }
}

/// What it waits for.
impl Record {
    #[inline(always)]
    pub(super) fn note_wait(&self, reason: Reason, site: Site) {
        self.reason.set(reason);
        self.site.set(Some(site));
    }

    #[inline(always)]
    pub(super) fn set_reason(&self, reason: Reason) {
        self.reason.set(reason);
    }

    /// Sites are compared by address.
    #[inline(always)]
    pub(super) fn has_last_waited_at(&self, site: Site) -> bool {
        self.site.get().map_or(std::ptr::null(), std::ptr::from_ref) == std::ptr::from_ref(site)
    }

    pub(super) fn waiting_since(&self) -> u32 {
        self.waiting_since.get()
    }

    #[inline(always)]
    pub(super) fn set_waiting_since(&self, stamp: u32) {
        self.waiting_since.set(stamp);
    }

    #[inline]
    pub(super) fn reason(&self) -> Reason {
        self.reason.get()
    }

    /// Whether it may have had no turn for some frames.
    #[inline(always)]
    pub(super) fn has_slept(&self) -> bool {
        !matches!(self.reason(), Reason::Start | Reason::Frame)
    }

    pub(super) fn site(&self) -> Option<Site> {
        self.site.get()
    }

    /// Its cursors, unless it is sure to have none.
    #[inline(always)]
    pub(super) fn cursors_if_any(&self) -> Option<&Cursors> {
        self.flags()
            .contains(Flags::HAS_CURSORS)
            .then(|| Some(&**self.extras_if_any()?.cursors.get()?))?
    }

    #[inline]
    pub(super) fn cursors(&self) -> &Rc<Cursors> {
        self.set_flag(Flags::HAS_CURSORS, true);
        get_or_default(&self.extras().cursors)
    }

    /// Tells its waits that it is paused, and cannot take the turn that it is due.
    #[inline(never)]
    pub(super) fn note_held(&self) {
        self.cursors_if_any().inspect(|cursors| cursors.pause());
        self.extras_if_any().inspect(|extras| extras.wait.note_held());
    }

    /// The timer that ends its wait on `clock`.
    #[inline]
    pub(super) fn alarm(&self, clock: Clock) -> &Cell<Option<TimerId>> {
        match clock {
            Clock::Game => &self.game_alarm,
            _ => &self.extras().alarms[clock as usize],
        }
    }

    pub(super) fn has_alarm(&self) -> bool {
        let mut has_alarm = false;
        self.for_each_alarm(|_, _| has_alarm = true);
        has_alarm
    }

    /// Visits the alarms of its wait that have not rung.
    #[inline]
    pub(super) fn for_each_alarm(&self, mut visit: impl FnMut(Clock, TimerId)) {
        if let Some(timer) = self.game_alarm.get() {
            visit(Clock::Game, timer);
        }
        let others = self.extras_if_any().map_or(&[][..], |extras| &extras.alarms);
        for (clock, alarm) in Clock::ALL.into_iter().zip(others) {
            if let Some(timer) = alarm.get() {
                visit(clock, timer);
            }
        }
    }
}

/// `get_or_init` holds code to drop a second value. On the web a destructor may
/// wait, so each of the many inlined calls would have to be made resumable.
#[inline(always)]
fn get_or_default<T: Default>(cell: &OnceCell<T>) -> &T {
    #[cold]
    #[inline(never)]
    fn fill<T: Default>(cell: &OnceCell<T>) -> &T {
        std::mem::forget(cell.set(T::default()));
        cell.get().expect("it has just been set")
    }
    cell.get().unwrap_or_else(|| fill(cell))
}
