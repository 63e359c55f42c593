//! A fiber's places in the logs of the emitters that it waits on.
//!
//! A cursor outlasts its wait, so that the next wait on that emitter goes on from it. It lasts
//! until the fiber suspends for something else. An arm takes its caller's cursor over, and the
//! arms that end a race give theirs back.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Weak;

use smallvec::SmallVec;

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
}

pub(crate) struct Cursor {
    /// The log's number, which no other has.
    id: u64,
    log: Weak<dyn Log>,
    pub position: Position,
    /// How many of the fiber's waits are on it now.
    pub waits: u32,
}

impl Cursor {
    pub fn new(id: u64, log: Weak<dyn Log>) -> Self {
        Self { id, log, position: Position::default(), waits: 0 }
    }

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

/// Sorted by id.
type List = VecDeque<Cursor>;

#[inline(always)]
fn find(list: &List, id: u64) -> Result<usize, usize> {
    if list.front().is_some_and(|cursor| cursor.id == id) {
        return Ok(0);
    }
    list.binary_search_by_key(&id, |cursor| cursor.id)
}

#[derive(Default)]
pub(crate) struct Cursors(RefCell<List>);

/// For a wait.
impl Cursors {
    /// A payload's `clone` or `drop` may come back here. It then finds no cursors.
    #[inline(always)]
    fn with_list<R>(&self, user: impl FnOnce(&mut List) -> R) -> R {
        let mut list = self.0.try_borrow_mut();
        let mut empty = None;
        user(match &mut list {
            Ok(list) => list,
            Err(_) => empty.insert(List::new()),
        })
    }

    /// Lends the cursor on the log with this id, which `make` gives if there is none.
    #[inline]
    pub fn with<R>(
        &self,
        id: u64,
        make: impl FnOnce() -> Cursor,
        user: impl FnOnce(&mut Cursor) -> R,
    ) -> R {
        self.with_list(|list| {
            let index = find(list, id).unwrap_or_else(|index| {
                list.insert(index, make());
                index
            });
            user(&mut list[index])
        })
    }

    /// Gives up a cursor that no wait is on, for an arm.
    pub fn take_idle(&self, id: u64) -> Option<Cursor> {
        self.with_list(|list| {
            let index = find(list, id).ok().filter(|&index| list[index].waits == 0)?;
            list.remove(index)
        })
    }
}

/// For a save.
#[cfg(feature = "save")]
impl Cursors {
    /// Of the logs that it has a cursor on.
    pub fn ids(&self) -> Vec<u64> {
        self.with_list(|list| list.iter().map(|cursor| cursor.id).collect())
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
            let mut has_idle = false;
            for cursor in list.iter_mut() {
                if cursor.waits == 0 {
                    has_idle = true;
                } else if cursor.position.turn_began.take().is_none() {
                    // A custom wait did not look at it, so it may be long before one does.
                    cursor.apply(Move::PauseIfWoken);
                }
            }
            if has_idle {
                list.retain(|cursor| cursor.waits > 0);
            }
            !list.is_empty()
        })
    }

    pub fn pause(&self) {
        self.with_list(|list| {
            for cursor in list {
                cursor.apply(if cursor.waits > 0 { Move::PauseIfWoken } else { Move::Pause });
            }
        });
    }

    pub fn unpause(&self) {
        self.with_list(|list| list.iter_mut().for_each(|cursor| cursor.apply(Move::Unpause)));
    }

    /// Moves an ending arm's cursors to its caller, but for those that the caller has already.
    pub fn pass_to(&self, caller: &Self, is_same_turn: bool) {
        while let Some(mut cursor) = self.with_list(List::pop_front) {
            if !is_same_turn {
                cursor.apply(Move::EndTurn);
            }
            cursor.waits = 0;
            caller.with_list(|list| {
                if let Err(index) = find(list, cursor.id) {
                    list.insert(index, cursor);
                }
            });
        }
    }

    pub fn clear(&self) {
        self.with_list(List::clear);
    }
}
