//! What a running script remembers of one part, or of a row of pauses.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use smallvec::SmallVec;

use super::notes::Source;
use crate::emitter::ListenerId;
use crate::save::value::{Bytes, Encoded};
use crate::scheduler::Group;
use crate::scheduler::place::{NextTurn, WaitStart};
use crate::skip::RegionHandle;
use crate::time::Deadline;

/// A line of control within a section: 0 for its own code, and then a number for each arm of each
/// fork, in the order in which they began.
pub(in crate::save) type Arm = u32;

/// The arm of a record that an earlier load found no part for, and of code that a patch has added.
pub(in crate::save) const NO_ARM: Arm = Arm::MAX;

/// `Inner` is the journal of a section.
pub(in crate::save) struct Record<Inner> {
    pub arm: Arm,
    /// Empty for what is no part.
    pub name: Bytes,
    pub part: Part<Inner>,
    /// Whether it is a part that catches up, or a section that had one inside it.
    pub has_catch_up: bool,
    /// Set while a fiber is suspended in it.
    pub pending: Option<Pending>,
    /// What it listens to, in a scheduler with rollback.
    pub source: Option<Rc<Source>>,
}

/// Gives the payloads that have come and that the script has not had, and whether a pause keeps
/// any more from coming.
pub(in crate::save) type Listener = Rc<dyn Fn() -> (Vec<Encoded>, bool)>;

/// Gives the payloads in an inbox that is still open, and how it subscribed.
pub(in crate::save) type Unread = Rc<dyn Fn() -> Option<(Vec<Encoded>, Subscribed)>>;

#[derive(Clone)]
pub(in crate::save) struct Subscribed {
    /// When, in the scheduler's sequence. A load subscribes inboxes in their old order, since a
    /// firing wakes their readers in that order.
    pub number: u64,
    pub listener: ListenerId,
    /// Of an interrupt: the group that its body is in.
    pub freezer: Option<Group>,
}

pub(in crate::save) enum Part<Inner> {
    Finished(Encoded),
    /// It counts as finished once the script has caught up. A save before then leaves it out, so
    /// that the next load finds it new again.
    Owed(Encoded),
    /// After a load it starts from its beginning.
    Unfinished(Activity),
    Listening(Listener),
    Inbox(Unread),
    /// A loop has the state that its present lap began with.
    Section {
        inner: Inner,
        state: Option<Encoded>,
    },
    Fork(Fork),
    /// Pauses in a row that are all alike. One more may be pending.
    Pauses {
        pause: Pause,
        finished: u64,
    },
    /// A region that can be skipped. Once it has ended, there is nothing to say of it.
    Region(RegionHandle),
    /// Only with rollback. Once the pause has ended, there is nothing to say of it.
    GroupPause(Weak<crate::scheduler::Pause>),
    /// An arm that carries time. A skip or an interrupt may have set its clocks apart from its
    /// caller's.
    Clocks(WaitStart),
}

/// What an unfinished part is doing.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum Activity {
    Step,
    Condition,
    EachFrame,
    Wait,
    Event,
    Inbox,
    Script,
}

/// A wait for time or frames, which has no name.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) struct Pause {
    pub kind: PauseKind,
    /// In frames or nanoseconds.
    pub length: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum PauseKind {
    Frames,
    Seconds,
    RealSeconds,
    Tween,
}

#[derive(Clone)]
pub(in crate::save) struct Fork {
    pub kind: ForkKind,
    /// For each arm, whether it has returned. In a race only the winner has.
    pub finished: SmallVec<[bool; 8]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum ForkKind {
    Race,
    All,
}

impl Fork {
    pub fn winner(&self) -> Option<usize> {
        self.finished.iter().position(|&it| it).filter(|_| self.kind == ForkKind::Race)
    }

    pub fn is_over(&self) -> bool {
        match self.kind {
            ForkKind::Race => self.winner().is_some(),
            ForkKind::All => self.finished.iter().all(|&it| it),
        }
    }

    /// How many of its arms have a fiber.
    pub fn running(&self) -> usize {
        if self.is_over() { 0 } else { self.finished.iter().filter(|&&it| !it).count() }
    }
}

/// The fiber that is in a record. It may have ended.
pub(in crate::save) enum Pending {
    /// `due` is when its whole length is up, with no slack.
    Once { start: WaitStart, due: Option<Deadline> },
    /// It is in a long row of like pauses, and its alarm says what is left of the present one.
    /// It counts the finished ones here, so that a pause need not touch the journal.
    Row { start: WaitStart, finished: Rc<Cell<u64>> },
}

/// A fiber, as a save found it.
#[derive(Clone, Copy)]
pub(in crate::save) struct Suspension {
    pub turn: NextTurn,
    /// Of its pause, on that one's clock. Below zero if that is over, and the turn has not come.
    /// Of fiber code, only whether it waits for any time or frames at all.
    pub left: i64,
}
