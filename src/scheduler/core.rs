//! The scheduler's state, and the queues that every wait goes through.

use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use super::entry::{Entry, Touches};
use super::failure::Reports;
use super::group::Group;
use super::group_tree::Node;
use super::inbox::{Inbox, Waker};
use super::phase::Phase;
use super::record::{Flags, Reason, Record, State};
use super::skip::SkipQueue;
use super::timers::Timers;
use crate::collections::{Arena, Index};
use crate::host::{Pool, Work};
use crate::time::{Clock, Clocks, Meter, NEVER};

const DEFAULT_LIMIT: usize = 1 << 20;

/// Sends a job to another thread.
pub(crate) type Workers = Rc<dyn Fn(Work)>;

/// The queues of one phase.
#[derive(Default)]
pub(super) struct Lane {
    pub ready: RefCell<VecDeque<Entry>>,
    /// Joins `ready` when the phase's next frame begins.
    pub next: RefCell<Vec<Entry>>,
    pub skipped: SkipQueue,
}

/// A fiber that may have ended since, and its record gone to another.
#[derive(Clone, Copy)]
pub(super) struct FiberId {
    pub index: Index,
    pub id: u64,
}

pub(crate) struct Core {
    pub(super) lanes: [Lane; 4],
    /// Marked fibers, in the order in which they unwind.
    pub(super) doomed: RefCell<VecDeque<FiberId>>,
    /// The phase that is running.
    pub(super) phase: Cell<Option<Phase>>,
    /// Whether whoever resumed the running fiber was itself unwinding.
    pub(super) run_by_cleanup: Cell<bool>,
    /// Set during shutdown, when new fibers are cancelled at birth.
    pub(super) closing: Cell<bool>,
    /// Changes whenever an arm may have become due.
    pub(super) arm_epoch: Cell<u64>,
    pub(super) resumes: Cell<u64>,
    pub(super) resumes_before_frame: Cell<u64>,
    pub(super) live: Cell<usize>,
    pub(super) fiber_limit: Cell<usize>,
    pub(super) resume_limit: Cell<usize>,
    pub(super) slow_turn: Cell<Option<Duration>>,
    pub(super) probe: Cell<Option<Backtrace>>,
    pub(super) clocks: Clocks,
    pub(super) timers: Timers,
    pub(super) reports: Reports,
    pub(super) inbox: Inbox,
    pub(super) root: Group,
    pub(super) records: Arena<Record>,
    pub(super) groups: Arena<Node>,
    pub(crate) meter: RefCell<Meter>,
    pub(crate) workers: RefCell<Option<Workers>>,
    pub(crate) pool: Pool,
    sequence: Cell<u64>,
}

impl Core {
    pub(super) fn new() -> Rc<Self> {
        let inbox = Inbox::new();
        let core = Rc::new(Self {
            lanes: Default::default(),
            doomed: RefCell::default(),
            phase: Cell::new(None),
            run_by_cleanup: Cell::new(false),
            closing: Cell::new(false),
            arm_epoch: Cell::new(0),
            resumes: Cell::new(0),
            resumes_before_frame: Cell::new(0),
            live: Cell::new(0),
            fiber_limit: Cell::new(DEFAULT_LIMIT),
            resume_limit: Cell::new(DEFAULT_LIMIT),
            slow_turn: Cell::new(None),
            probe: Cell::new(None),
            clocks: Clocks::default(),
            timers: Timers::default(),
            reports: Reports::default(),
            root: Group::root(inbox.remote.clone()),
            inbox,
            records: Arena::default(),
            groups: Arena::default(),
            meter: RefCell::default(),
            workers: RefCell::default(),
            pool: Pool::default(),
            sequence: Cell::new(0),
        });
        core.resolve(&core.root);
        core.open_inbox();
        core
    }

    /// A number greater than any given before.
    #[inline]
    pub(super) fn next_id(&self) -> u64 {
        self.sequence.update(|last| last + 1);
        self.sequence.get()
    }

    #[inline]
    pub(crate) fn fiber(&self, index: Index) -> FiberRef<'_> {
        FiberRef { core: self, record: &self.records[index], index }
    }

    /// The fiber, unless it has ended.
    #[inline]
    pub(super) fn find(&self, FiberId { index, id }: FiberId) -> Option<FiberRef<'_>> {
        Some(self.fiber(index)).filter(|fiber| fiber.record.id.get() == id && !fiber.is_done())
    }

    #[inline(always)]
    pub(super) fn lane(&self, phase: Phase) -> &Lane {
        &self.lanes[phase as usize]
    }
}

/// A fiber and its scheduler.
#[derive(Clone, Copy)]
pub(crate) struct FiberRef<'a> {
    pub(crate) core: &'a Core,
    pub(super) record: &'a Record,
    pub(super) index: Index,
}

/// Queues.
impl FiberRef<'_> {
    /// Lists the fiber last among those ready in `phase`.
    #[inline]
    pub(super) fn make_ready(self, phase: Phase) {
        self.record.state.set(State::Ready(phase));
        if self.record.flags.any(Flags::IS_ARM) {
            self.core.arm_epoch.update(|epoch| epoch + 1);
        }
        let entry = self.entry(self.record.stack());
        self.core.lane(phase).ready.borrow_mut().push_back(entry);
    }

    /// Lists the fiber for the next frame of `phase`.
    #[inline(always)]
    pub(super) fn make_framed(self, phase: Phase, touches: Touches) {
        self.record.state.set(State::Framed(phase));
        self.record.framed_at.set(self.frame_stamp(phase));
        let entry = self.entry(touches);
        self.core.lane(phase).next.borrow_mut().push(entry);
    }

    #[inline(always)]
    pub(super) fn entry(self, touches: Touches) -> Entry {
        let record = std::ptr::from_ref(self.record).addr();
        Entry { index: self.index, serial: self.record.next_serial(), record, touches }
    }

    #[inline(always)]
    fn frame_stamp(self, phase: Phase) -> u8 {
        self.core.clocks.now(phase.frame_clock()) as u8
    }

    /// Whether the fiber is in the ready queue of `phase`.
    #[inline]
    pub(super) fn is_due(self, phase: Phase) -> bool {
        match self.record.state.get() {
            State::Ready(listed) => listed == phase,
            State::Framed(listed) => {
                listed == phase && self.record.framed_at.get() != self.frame_stamp(phase)
            }
            _ => false,
        }
    }

    /// Has a suspended fiber look at its wait again, as soon as it may run.
    #[inline]
    pub(super) fn rouse(self) {
        let home = self.home();
        match self.record.state.get() {
            State::Done => {}
            State::Running => self.record.notified.set(true),
            State::HeldReady(_) | State::HeldFramed(_) => {
                self.record.state.set(State::HeldReady(home));
            }
            _ if self.is_due(home) => {}
            _ => self.make_ready(home),
        }
    }

    /// A wake-up, which is stale unless it is for the present wait.
    #[inline]
    pub(super) fn wake(self, token: u32) {
        if self.record.token.get() == token && self.record.reason.get() == Reason::Wait {
            self.rouse();
        }
    }

    #[inline]
    pub(crate) fn waker(self) -> Waker {
        Waker::new(&self.core.inbox.remote, self.index, self.record.token.get())
    }
}

/// What a wait may ask about its fiber.
impl FiberRef<'_> {
    #[inline]
    pub(super) fn id(self) -> FiberId {
        FiberId { index: self.index, id: self.record.id.get() }
    }

    #[inline]
    pub(super) fn is_done(self) -> bool {
        self.record.state.get() == State::Done
    }

    #[inline(always)]
    pub(crate) fn home(self) -> Phase {
        self.record.home.get()
    }

    /// The clock as the fiber's group runs it.
    #[inline]
    pub(super) fn group_now(self, clock: Clock) -> u64 {
        self.core.pace(self.record.group.get(), clock).local(self.core.clocks.now(clock))
    }

    /// The fiber's own clock: its group's, plus the time that it has skipped.
    #[inline]
    pub(crate) fn now(self, clock: Clock) -> u64 {
        self.group_now(clock).saturating_add(self.lead().on(clock)).min(NEVER - 1)
    }

    /// How many seconds the fiber's last frame took on its clock.
    #[inline]
    pub(crate) fn delta(self) -> f64 {
        let (clocks, clock) = (&self.core.clocks, self.home().time_clock());
        let pace = self.core.pace(self.record.group.get(), clock);
        clocks.delta(clock) * pace.last_rate(clocks.now(clock))
    }

    /// Counts work against the frame's budget, and says whether that is spent.
    #[inline]
    pub(crate) fn spend(self, work: u64) -> bool {
        self.core.meter.borrow_mut().spend(work, self.core.resumes.get())
    }
}
