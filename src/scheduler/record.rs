//! What the scheduler knows of one fiber, and the states that it goes through.
//!
//! ```text
//!  spawn ─► Ready ─► Running ─► Done
//!             ▲       │   ▲
//!             ├─ Parked   │         Ready  ◄─► HeldReady    while its
//!             └─ Framed ──┘         Framed ◄─► HeldFramed   group is paused
//! ```
//!
//! Cancellation runs a fiber from whichever state it is in.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;

use super::core::FiberId;
use super::entry::Touches;
use super::monitor::Monitor;
use super::phase::Phase;
use super::scope::Scope;
use super::skip::{Lead, Region};
use super::step::StepSlot;
use super::timers::Alarm;
use crate::collections::{Index, Links, Tree};
use crate::error::Error;
use crate::label::{Label, Site};
use crate::stack::Bounds;
use crate::switch::Coroutine;
use crate::time::Deadline;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum State {
    /// Ended. The record lasts while handles to it do.
    #[default]
    Done,
    /// On the call stack: running, running another fiber, or in its step.
    Running,
    /// Reachable only through a waker, a timer or a skip.
    Parked,
    /// Listed once in this phase's ready queue.
    Ready(Phase),
    /// Listed once for this phase's next frame, which may have begun.
    Framed(Phase),
    /// Its turn came in a paused group, and it is owed one. Listed nowhere.
    HeldReady(Phase),
    /// Was `Framed` for a frame that its paused group never had. Listed nowhere.
    HeldFramed(Phase),
}

/// The kind of wait that a fiber began last.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Reason {
    #[default]
    Start,
    Frame,
    Phase,
    Condition,
    Step,
    Tween,
    Budget,
    /// A `Wait`: the only kind that a waker can end.
    Wait,
}

/// Whatever takes a fiber off the fast path. Most fibers have none of these.
#[derive(Default)]
pub(super) struct Flags(Cell<u8>);

impl Flags {
    /// Cancelled.
    pub const MARKED: u8 = 1;
    /// A `cancel_on` has fired: no more of its body may run.
    pub const TRIPPED: u8 = 1 << 1;
    /// A timeout has run out: a wait that is over may still return.
    pub const EXPIRED: u8 = 1 << 2;
    pub const PAUSED: u8 = 1 << 3;
    /// Has a step for the run loop to call.
    pub const STEPS: u8 = 1 << 4;
    pub const IS_ARM: u8 = 1 << 5;
    pub const HAS_ARMS: u8 = 1 << 6;
    /// Resumed only to capture a backtrace.
    pub const PROBED: u8 = 1 << 7;

    pub const STOPPING: u8 = Self::MARKED | Self::TRIPPED | Self::EXPIRED;

    #[inline(always)]
    pub fn any(&self, flags: u8) -> bool {
        self.0.get() & flags != 0
    }

    #[inline(always)]
    pub fn set(&self, flags: u8, on: bool) {
        self.0.update(|all| if on { all | flags } else { all & !flags });
    }
}

/// More about a wait, for snapshots. It may be left over from an earlier one.
#[derive(Clone, Copy, Default)]
pub(super) enum Detail {
    #[default]
    None,
    TweenEnd(Deadline),
    /// The wait that bears this token is for this fiber.
    Fiber(u32, FiberId),
}

#[derive(Clone, Default)]
pub(super) enum Outcome {
    #[default]
    Returned,
    Cancelled,
    Failed(Error),
}

/// The fields are in order of heat: a frame wait or a small step touches two
/// cache lines, and a timed wait two more.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Record {
    /// Borrowed while the fiber runs.
    pub coroutine: RefCell<Option<Coroutine<(), (), Outcome>>>,
    /// Only the queue entry that bears this number is current.
    pub serial: Cell<u32>,
    /// Bytes of stack in use at the last wait.
    pub depth: Cell<u32>,
    /// The low bits of the frame in which it became `Framed`.
    pub framed_at: Cell<u8>,
    pub state: Cell<State>,
    pub flags: Flags,
    pub home: Cell<Phase>,
    pub reason: Cell<Reason>,
    /// Whether `region` holds one.
    pub in_region: Cell<bool>,
    /// Whether `lead` may be other than zero.
    pub has_lead: Cell<bool>,
    /// Whether its waker was used while it ran.
    pub notified: Cell<bool>,

    /// Where the last wait began.
    pub site: Cell<Option<Site>>,
    pub group: Cell<Index>,
    /// Only the wakers that bear this number are current.
    pub token: Cell<u32>,
    pub step: StepSlot,

    pub alarms: RefCell<SmallVec<[Alarm; 1]>>,
    pub bounds: Cell<Bounds>,

    /// What the present `Wait` calls itself.
    pub awaited: Cell<&'static str>,
    pub lead: Cell<Lead>,
    pub detail: Cell<Detail>,
    /// Never reused, and greater for a younger fiber.
    pub id: Cell<u64>,
    /// The fiber itself, its handles, and a report that is not yet made.
    pub holders: Cell<u32>,
    /// How often it has been told to unwind for the stop now pending.
    pub throws: Cell<u32>,
    /// Its parent and children.
    pub tree: Tree,
    /// Its neighbours in its group.
    pub members: Links,
    pub stack_size: Cell<u32>,
    /// Whether anyone has seen its outcome.
    pub received: Cell<bool>,
    pub label: RefCell<Label>,
    pub outcome: RefCell<Outcome>,
    /// Who waits for its end.
    pub watchers: RefCell<Option<Arc<Monitor<()>>>>,
    pub scopes: RefCell<Vec<Scope>>,
    pub region: RefCell<Option<Rc<Region>>>,
    /// When it was held, to keep its order on release.
    pub held_at: Cell<u64>,
    /// The epoch in which no earlier arm was left to run before it.
    pub ordered_at: Cell<u64>,
}

impl Record {
    /// Makes any queue entry for this fiber stale, and gives the next number.
    #[inline(always)]
    pub fn next_serial(&self) -> u32 {
        self.serial.update(|serial| serial.wrapping_add(1));
        self.serial.get()
    }

    /// The stack in use at the last wait.
    #[inline]
    pub fn stack(&self) -> Touches {
        let high = self.bounds.get().top();
        Touches { low: high - self.depth.get() as usize, high }
    }
}
