//! What few fibers need. It is made when first used, and stays with its record.

use std::cell::{Cell, OnceCell, RefCell};
use std::num::NonZeroUsize;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use super::card::Card;
use super::family::Family;
use super::scopes::Scopes;
use crate::cursors::Cursors;
use crate::error::{Error, Payload};
use crate::names::Origin;
use crate::scheduler::ids::{FiberId, FiberKey};
use crate::scheduler::monitor::Monitor;
use crate::time::{Clock, TimerId};

#[derive(Default)]
pub(crate) struct Extras {
    pub wait: WaitState,
    pub(super) cursors: OnceCell<Rc<Cursors>>,
    pub family: Family,
    pub scopes: Scopes,
    /// A number that a layer above gives it, and that related fibers inherit. Zero is none.
    pub tag: Cell<u64>,
    /// These two are set only in a scheduler that can be rewound. See `Changes`.
    pub seniority: Cell<u64>,
    /// The whole of the serial, as it was when last asked for.
    pub listed_since: Cell<u64>,
    /// A number that whatever wraps its turns keeps for it.
    #[cfg(feature = "bevy_0_20")]
    pub mark: Cell<Option<u32>>,
    pub(super) lookout: Cell<Option<FiberKey>>,
    pub outcome: Outcome,
    /// The part of its work that it is in, if a layer above has said. Its memory is kept.
    pub part: RefCell<String>,
    pub card: Cell<Option<Rc<Card>>>,
    pub leftover: Cell<Option<Leftover>>,
    /// By clock. That of game time is in the record itself.
    pub(super) alarms: [Cell<Option<TimerId>>; Clock::ALL.len()],
    /// By clock, how far the fiber's time is ahead of its group's.
    pub(super) offsets: Cell<[i64; Clock::ALL.len()]>,
}

impl Extras {
    /// For when the fiber ends. Gives those who wait for that.
    #[inline(always)]
    pub fn clear(&self) -> Option<Arc<Monitor<()>>> {
        self.wait.subject.take();
        self.wait.forget_if_held();
        self.leftover.take();
        self.part.borrow_mut().clear();
        self.family.forget_marks();
        self.tag.set(0);
        #[cfg(feature = "bevy_0_20")]
        self.mark.set(None);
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

/// The things that one fiber runs.
pub(crate) trait Count {
    fn count(&self) -> usize;
}

/// What a snapshot can add to the description of a wait.
#[derive(Clone)]
pub(crate) enum Subject {
    Fiber(FiberKey),
    Thing(Origin),
    /// Something whose clones each own its origin, and the address of the one that is borrowed.
    Shared(std::sync::Weak<Origin>, Option<NonZeroUsize>),
    Work(Arc<dyn Progress>, Origin),
    Count(Weak<dyn Count>),
}

/// The present `Wait`, if the fiber is in one.
#[derive(Default)]
pub(crate) struct WaitState {
    /// Only the wakers that bear this number are current.
    token: Cell<u32>,
    /// The token of the wait that the history last noted, unless that has been woken since.
    noted: Cell<Option<u32>>,
    description: Cell<&'static str>,
    subject: RefCell<Option<Subject>>,
    /// What the wait wants woken if a pause holds the fiber up.
    if_held: RefCell<Vec<std::task::Waker>>,
    /// Whether it is listed for the next frame because a count of frames ends there.
    counts_frame: Cell<bool>,
}

impl WaitState {
    /// Makes all older wakers stale.
    #[inline]
    pub fn begin(&self, description: &'static str) {
        self.token.update(|token| token.wrapping_add(1));
        self.description.set(description);
        self.counts_frame.set(false);
        if self.subject.borrow().is_some() {
            self.subject.take();
        }
    }

    #[inline]
    pub fn token(&self) -> u32 {
        self.token.get()
    }

    /// Says whether it was not so marked.
    pub fn mark_as_noted(&self) -> bool {
        self.noted.replace(Some(self.token())) != Some(self.token())
    }

    pub fn mark_as_unnoted(&self) {
        self.noted.set(None);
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
        if !self.if_held.borrow().is_empty() {
            self.clear_if_held();
        }
    }

    #[inline(never)]
    fn clear_if_held(&self) {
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
    pub fn set_counts_frame(&self, counts_frame: bool) {
        self.counts_frame.set(counts_frame);
    }

    pub fn counts_frame(&self) -> bool {
        self.counts_frame.get()
    }
}

/// How a fiber failed, and who waits for its end.
#[derive(Default)]
pub(crate) struct Outcome {
    error: RefCell<Option<Error>>,
    /// From its callback, on the way to the fiber's own stack.
    panic: Cell<Option<Payload>>,
    watchers: RefCell<Option<Arc<Monitor<()>>>>,
    /// The fiber that has taken this one's place, and whose end counts as its own. It is held.
    pub successor: Cell<Option<FiberId>>,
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

    #[cfg(feature = "save")]
    pub fn pass_watchers_to(&self, other: &Self) {
        other.watchers.replace(self.watchers.take());
    }

    pub fn watchers(&self) -> Arc<Monitor<()>> {
        self.watchers.borrow_mut().get_or_insert_with(|| Monitor::new(())).clone()
    }
}
