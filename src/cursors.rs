//! A fiber's places in the logs of the emitters that it waits on.
//!
//! A cursor outlasts its wait, so that the next wait on that emitter goes on from it. It lasts
//! until the fiber suspends for something else. An arm takes its caller's cursor over, and the
//! arms that end a race give theirs back.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use crate::names::Origin;

/// Which of a log's firings one fiber has yet to hear. Firings are known by their numbers.
#[derive(Default)]
pub(crate) struct Position {
    /// Those that were set aside for it, oldest first.
    pub kept: SmallVec<[Range<u64>; 2]>,
    /// It also has this one and all later ones. `None` during a pause.
    pub next: Option<u64>,
    /// The first that came after its turn began. `None` until that turn looks at the log.
    pub turn_began: Option<u64>,
}

/// What becomes of a position as its fiber goes from turn to turn.
#[derive(Clone, Copy)]
pub(crate) enum Move {
    /// Later firings on this thread are the fiber's own.
    BeginTurn,
    /// Forgets those.
    EndTurn,
    /// Keeps what is unheard, and takes no more.
    Pause,
    /// The same, but only if something is unheard. A waiter that is paused still gets one firing.
    PauseIfWoken,
    Unpause,
    Release,
}

/// An emitter's log, whatever its payload.
pub(crate) trait Log {
    /// This may drop payloads, which is user code.
    fn apply(&self, position: &mut Position, change: Move);

    fn origin(&self) -> &Origin;
}

pub(crate) struct Cursor {
    /// The log's number, which no other has.
    id: u64,
    log: Weak<dyn Log>,
    pub position: Position,
    /// How many of the fiber's waits are on it now.
    pub waits: u32,
    /// The address of the emitter that the last of them has borrowed. `None` if it owns one.
    pub borrowed: Option<NonZeroUsize>,
}

impl Cursor {
    pub fn new(id: u64, log: Weak<dyn Log>) -> Self {
        Self { id, log, position: Position::default(), waits: 0, borrowed: None }
    }

    #[inline(never)]
    fn apply(&mut self, change: Move) {
        if let Some(log) = self.log.upgrade() {
            log.apply(&mut self.position, change);
        }
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        self.apply(Move::Release);
    }
}

/// Most fibers have one cursor, which is in place so that a wake-up has one less line to load.
#[derive(Default)]
struct List {
    first: Option<Cursor>,
    /// Sorted by id.
    others: VecDeque<Cursor>,
}

impl List {
    #[inline(always)]
    fn is_first(&self, id: u64) -> bool {
        self.first.as_ref().is_some_and(|cursor| cursor.id == id)
    }

    fn find_other(&self, id: u64) -> Result<usize, usize> {
        self.others.binary_search_by_key(&id, |cursor| cursor.id)
    }

    #[inline(always)]
    fn get_or_insert(&mut self, id: u64, make: impl FnOnce() -> Cursor) -> &mut Cursor {
        if self.is_first(id) {
            return self.first.as_mut().expect("it has just been found");
        }
        self.search_or_insert(id, make)
    }

    #[inline(never)]
    fn search_or_insert(&mut self, id: u64, make: impl FnOnce() -> Cursor) -> &mut Cursor {
        match self.find_other(id) {
            Ok(index) => &mut self.others[index],
            Err(_) if self.first.is_none() => self.first.insert(make()),
            Err(index) => self.others.insert_mut(index, make()),
        }
    }

    fn take_idle(&mut self, id: u64) -> Option<Cursor> {
        if self.is_first(id) {
            return self.first.take_if(|cursor| cursor.waits == 0);
        }
        let index = self.find_other(id).ok().filter(|&index| self.others[index].waits == 0)?;
        self.others.remove(index)
    }

    fn pop(&mut self) -> Option<Cursor> {
        self.first.take().or_else(|| self.others.pop_front())
    }

    #[inline(always)]
    fn retain(&mut self, mut is_kept: impl FnMut(&mut Cursor) -> bool) {
        if self.first.as_mut().is_some_and(|cursor| !is_kept(cursor)) {
            self.first = None;
        }
        if !self.others.is_empty() {
            self.others.retain_mut(is_kept);
        }
    }

    fn iter_mut(&mut self) -> impl Iterator<Item = &mut Cursor> {
        self.first.iter_mut().chain(&mut self.others)
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.first.is_none() && self.others.is_empty()
    }
}

#[derive(Default)]
pub(crate) struct Cursors(RefCell<List>);

/// For a wait.
impl Cursors {
    /// A payload's `clone` or `drop` may come back here. It then finds no cursors.
    #[inline(always)]
    fn with_list<R>(&self, user: impl FnOnce(&mut List) -> R) -> R {
        #[cold]
        #[inline(never)]
        fn with_none<R>(user: impl FnOnce(&mut List) -> R) -> R {
            user(&mut List::default())
        }

        match self.0.try_borrow_mut() {
            Ok(mut list) => user(&mut list),
            Err(_) => with_none(user),
        }
    }

    /// Lends the cursor on the log with this id, which `make` gives if there is none.
    #[inline]
    pub fn with<R>(
        &self,
        id: u64,
        make: impl FnOnce() -> Cursor,
        user: impl FnOnce(&mut Cursor) -> R,
    ) -> R {
        self.with_list(|list| user(list.get_or_insert(id, make)))
    }

    /// Gives up a cursor that no wait is on, for an arm.
    pub fn take_idle(&self, id: u64) -> Option<Cursor> {
        self.with_list(|list| list.take_idle(id))
    }
}

/// For a save.
#[cfg(feature = "save")]
impl Cursors {
    /// Of the logs that it has a cursor on, in order.
    pub fn ids(&self) -> Vec<u64> {
        let mut ids: Vec<_> = self.with_list(|list| list.iter_mut().map(|it| it.id).collect());
        ids.sort_unstable();
        ids
    }
}

/// For the scheduler.
impl Cursors {
    /// For the cursors that no wait has looked at in this turn.
    pub fn begin_turn(&self) {
        self.with_list(|list| {
            for cursor in list.iter_mut().filter(|cursor| cursor.position.turn_began.is_none()) {
                cursor.apply(Move::BeginTurn);
            }
        });
    }

    /// The fiber has suspended. Says whether any cursors are left.
    pub fn end_turn(&self) -> bool {
        self.with_list(|list| {
            list.retain(|cursor| {
                if cursor.waits > 0 && cursor.position.turn_began.take().is_none() {
                    // A custom wait did not look at it, so it may be long before one does.
                    cursor.apply(Move::PauseIfWoken);
                }
                cursor.waits > 0
            });
            !list.is_empty()
        })
    }

    pub fn pause(&self) {
        self.with_list(|list| {
            for cursor in list.iter_mut() {
                cursor.apply(if cursor.waits > 0 { Move::PauseIfWoken } else { Move::Pause });
            }
        });
    }

    /// Visits the logs that waits are on, each with what its wait has borrowed.
    pub fn visit_awaited(&self, mut visit: impl FnMut(&Arc<dyn Log>, Option<NonZeroUsize>)) {
        self.with_list(|list| {
            for cursor in list.first.iter().chain(&list.others).filter(|cursor| cursor.waits > 0) {
                cursor.log.upgrade().inspect(|log| visit(log, cursor.borrowed));
            }
        });
    }

    pub fn unpause(&self) {
        self.with_list(|list| list.iter_mut().for_each(|cursor| cursor.apply(Move::Unpause)));
    }

    /// Moves an ending arm's cursors to its caller, but for those that the caller has already.
    pub fn pass_to(&self, caller: &Self, is_same_turn: bool) {
        while let Some(mut cursor) = self.with_list(List::pop) {
            if !is_same_turn {
                cursor.apply(Move::EndTurn);
            }
            cursor.waits = 0;
            caller.with(cursor.id, || cursor, |_| ());
        }
    }

    pub fn clear(&self) {
        self.with_list(|list| list.retain(|_| false));
    }
}
