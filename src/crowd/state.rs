//! All that a crowd knows, as plain data. Only [`Remains`] runs any user code.

use std::mem::take;

use crate::error::{Error, catch};
use crate::scheduler::{FiberRef, Watch};

/// A list may keep this many bytes, however few members it has.
const BYTES_KEPT: usize = 64 * 1024;

/// A slot is empty only within a turn, once its member has ended or moved up.
pub(super) type Slots<Member> = Vec<Option<Member>>;

pub(super) struct State<Member> {
    /// `None` while the crowd is empty.
    pub fiber: Option<Watch>,
    /// Oldest first. A turn takes them away.
    members: Slots<Member>,
    /// Those that were added since the last turn began.
    joining: Slots<Member>,
    /// How many of the members that are away have not ended.
    away: usize,
    /// The frame of the last turn, on the fiber's clock.
    frame: u64,
    /// How many of `members` have had their call in that frame.
    called: usize,
    /// Whether the next turn was asked for by members that wait for their call in that frame. The
    /// clock cannot tell, since it stands in a frame that began in a pause.
    pub is_turn_extra: bool,
    /// Whether a refusal has been reported in that frame.
    pub has_refused: bool,
}

impl<Member> Default for State<Member> {
    fn default() -> Self {
        Self {
            fiber: None,
            members: Vec::new(),
            joining: Vec::new(),
            away: 0,
            frame: 0,
            called: 0,
            is_turn_extra: false,
            has_refused: false,
        }
    }
}

impl<Member> State<Member> {
    /// Its fiber, unless that is cancelled.
    #[inline]
    pub fn live_fiber(&self) -> Option<FiberRef<'_>> {
        self.fiber.as_ref().map(Watch::fiber).filter(|fiber| !fiber.is_cancelled())
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.live_fiber().map_or(0, |_| self.members.len() + self.away + self.joining.len())
    }

    #[inline]
    pub fn add(&mut self, member: Member) {
        make_room(&mut self.joining, 1);
        self.joining.push(Some(member));
    }

    /// Lends out all the members, and says how many have been called in this frame.
    pub fn begin_turn(&mut self, frame: u64) -> (Slots<Member>, usize) {
        if frame != self.frame || !self.is_turn_extra {
            self.frame = frame;
            self.called = 0;
            self.has_refused = false;
        }
        let joined = self.joining.len();
        if self.members.is_empty() && self.members.capacity() < joined {
            std::mem::swap(&mut self.members, &mut self.joining);
        } else {
            make_room(&mut self.members, joined);
            self.members.append(&mut self.joining);
        }
        trim(&mut self.joining, joined);
        self.away = self.members.len();
        (take(&mut self.members), self.called)
    }

    pub fn note_ended(&mut self) {
        // It is zero already if that member has cleared the crowd.
        self.away = self.away.saturating_sub(1);
    }

    /// Takes the members back. Says whether any has yet to be called in this frame.
    pub fn end_turn(&mut self, members: Slots<Member>, called: usize) -> bool {
        self.members = members;
        self.away = 0;
        self.called = called;
        let count = self.members.len() + self.joining.len();
        trim(&mut self.members, count);
        if count == 0 {
            trim(&mut self.joining, 0);
            self.fiber = None;
        }
        self.is_turn_extra = called < count;
        self.is_turn_extra
    }

    /// Leaves the crowd empty, and with no fiber.
    pub fn take(&mut self) -> Remains<Member> {
        if self.fiber.is_none() {
            // The lists are empty, and keep their memory.
            return Remains { fiber: None, lists: Default::default() };
        }
        let Self { fiber, members, joining, .. } = take(self);
        Remains { fiber, lists: [members, joining] }
    }
}

/// Copies.
#[cfg(feature = "save")]
impl<Member: Clone> State<Member> {
    /// Between turns, this is the whole crowd but for its fiber. `list` is empty, and is for its
    /// memory.
    pub fn copy(&self, mut list: Slots<Member>) -> Self {
        list.reserve_exact(self.members.len());
        list.extend_from_slice(&self.members);
        trim(&mut list, self.members.len());
        Self { fiber: None, members: list, joining: self.joining.clone(), ..*self }
    }

    /// Gives an empty list.
    pub fn take_memory(&mut self) -> Slots<Member> {
        self.members.clear();
        take(&mut self.members)
    }
}

/// Grows by an eighth, since doubling could waste as much as the members take.
#[inline]
fn make_room<T>(list: &mut Vec<T>, more: usize) {
    if list.capacity() - list.len() < more {
        list.reserve_exact(more.max(list.len() / 8).max(16));
    }
}

/// Gives back what a spike has left.
fn trim<T>(list: &mut Vec<T>, needed: usize) {
    if needed < list.capacity() / 4 {
        list.shrink_to((2 * needed).max(BYTES_KEPT / size_of::<T>().max(1)));
    }
}

/// What has been taken from a crowd, to be ended once its state is no longer borrowed.
#[must_use]
pub(super) struct Remains<Member> {
    fiber: Option<Watch>,
    lists: [Slots<Member>; 2],
}

impl<Member> Remains<Member> {
    pub fn end(self) {
        let Some(fiber) = self.fiber else { return };
        fiber.cancel();
        for list in self.lists {
            drop_all(list, fiber.fiber());
        }
    }
}

pub(super) fn drop_all<Member>(slots: Slots<Member>, fiber: FiberRef<'_>) {
    for slot in slots {
        drop_one(slot, fiber);
    }
}

/// A destructor that panics is reported, and spares the other members.
pub(super) fn drop_one<Member>(slot: Option<Member>, fiber: FiberRef<'_>) {
    if let Err(payload) = catch(|| drop(slot)) {
        fiber.report(Error::panicked(payload));
    }
}
