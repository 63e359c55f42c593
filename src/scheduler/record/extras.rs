//! What few fibers need. It is made when first used, and stays with its record.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::cursors::Cursors;
use super::family::Family;
use super::reason::Reason;
use super::region::Region;
use super::scopes::Scopes;
use crate::error::{Error, Payload};
use crate::scheduler::ids::FiberKey;
use crate::scheduler::monitor::Monitor;
use crate::time::{Clock, TimerId};

#[derive(Default)]
pub(crate) struct Extras {
    pub wait: WaitState,
    pub(super) cursors: OnceCell<Rc<Cursors>>,
    pub family: Family,
    pub scopes: Scopes,
    pub skip: SkipState,
    pub outcome: Outcome,
    pub leftover: Cell<Option<Leftover>>,
    /// By clock. That of game time is in the record itself.
    pub(super) alarms: [Cell<Option<TimerId>>; Clock::ALL.len()],
    /// By clock, how far the fiber's time is ahead of its group's.
    pub(super) offsets: Cell<[i64; Clock::ALL.len()]>,
}

impl Extras {
    /// For when the fiber ends. Gives those who wait for that.
    #[inline]
    pub fn clear(&self) -> Option<Arc<Monitor<()>>> {
        self.wait.subject.take();
        self.wait.if_held.borrow_mut().clear();
        self.leftover.take();
        self.family.forget_marks();
        self.skip.set_region(None);
        self.outcome.watchers.take()
    }
}

/// How the last wait for time ended, for a fiber that carries time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Leftover {
    pub ended: u64,
    /// When it would have ended, if frames were endlessly short.
    pub due: u64,
    pub clock: Clock,
}

/// Work elsewhere that can say how it stands.
pub(crate) trait Progress {
    fn describe(&self) -> Option<&'static str>;
}

/// What a snapshot can add to the description of a wait.
#[derive(Clone)]
pub(crate) enum Subject {
    Fiber(FiberKey),
    Work(Arc<dyn Progress>),
}

/// The present `Wait`, if the fiber is in one.
#[derive(Default)]
pub(crate) struct WaitState {
    /// Only the wakers that bear this number are current.
    token: Cell<u32>,
    description: Cell<&'static str>,
    subject: RefCell<Option<Subject>>,
    /// What the wait wants woken if a pause holds the fiber up.
    if_held: RefCell<Vec<std::task::Waker>>,
    /// Whether it is listed for the next frame because a count of frames ends there.
    counts_frame: Cell<bool>,
    awaits_skip: Cell<bool>,
}

impl WaitState {
    /// Makes all older wakers stale.
    #[inline]
    pub fn begin(&self, description: &'static str) {
        self.token.update(|token| token.wrapping_add(1));
        self.description.set(description);
        self.subject.take();
    }

    #[inline]
    pub fn token(&self) -> u32 {
        self.token.get()
    }

    pub fn description(&self) -> &'static str {
        self.description.get()
    }

    pub fn subject(&self) -> Option<Subject> {
        self.subject.borrow().clone()
    }

    /// For before each check.
    #[inline]
    pub fn forget_if_held(&self) {
        self.if_held.borrow_mut().clear();
    }

    pub fn wake_if_held(&self, waker: std::task::Waker) {
        self.if_held.borrow_mut().push(waker);
    }

    pub(super) fn note_held(&self) {
        // By position, since a waker may come back here.
        for position in 0.. {
            let Some(waker) = self.if_held.borrow().get(position).cloned() else { break };
            waker.wake();
        }
    }

    pub fn set_subject(&self, subject: Subject) {
        self.subject.replace(Some(subject));
    }

    #[inline]
    pub fn note_parking(&self, counts_frame: bool, awaits_skip: bool) {
        self.counts_frame.set(counts_frame);
        self.awaits_skip.set(awaits_skip);
    }

    pub fn counts_frame(&self) -> bool {
        self.counts_frame.get()
    }

    pub fn awaits_skip(&self) -> bool {
        self.awaits_skip.get()
    }
}

/// How things stood at a fiber's last turn on a skip's timeline.
#[derive(Clone, Copy, Default)]
pub(crate) struct LastTurn {
    /// How many frames the timeline was ahead of the real one.
    pub lead: u64,
    /// The wait that it then began or went on with: its kind and its token.
    pub wait: (Reason, u32),
    /// How much the skip had hurried when that wait began.
    pub since: u64,
}

#[derive(Default)]
pub(crate) struct SkipState {
    region: RefCell<Option<Rc<Region>>>,
    last_turn: Cell<LastTurn>,
}

impl SkipState {
    /// For a new fiber.
    pub fn begin(&self, region: Option<Rc<Region>>) {
        self.set_region(region);
        self.last_turn.take();
    }

    /// The innermost region that the fiber is in.
    pub fn region(&self) -> Option<Rc<Region>> {
        self.region.borrow().clone()
    }

    pub fn set_region(&self, region: Option<Rc<Region>>) {
        self.region.replace(region);
    }

    pub fn last_turn(&self) -> LastTurn {
        self.last_turn.get()
    }

    pub fn set_last_turn(&self, turn: LastTurn) {
        self.last_turn.set(turn);
    }
}

/// How a fiber failed, and who waits for its end.
#[derive(Default)]
pub(crate) struct Outcome {
    error: RefCell<Option<Error>>,
    /// From its callback, on the way to the fiber's own stack.
    panic: Cell<Option<Payload>>,
    watchers: RefCell<Option<Arc<Monitor<()>>>>,
}

impl Outcome {
    pub fn error(&self) -> Error {
        self.error.borrow().clone().expect("the fiber has failed")
    }

    /// Dropping what this gives may run user code.
    pub fn replace_error(&self, error: Option<Error>) -> Option<Error> {
        self.error.replace(error)
    }

    pub fn replace_panic(&self, panic: Option<Payload>) -> Option<Payload> {
        self.panic.replace(panic)
    }

    pub fn watchers(&self) -> Arc<Monitor<()>> {
        self.watchers.borrow_mut().get_or_insert_with(|| Monitor::new(())).clone()
    }
}
