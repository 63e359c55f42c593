//! Copies of a crowd's members, for a layer that puts them back later.

use std::rc::{Rc, Weak};

use super::state::{Slots, State};
use super::{Crowd, OnSpawn};

/// A rollback drops several copies and then makes as many. If their memory were freed, the
/// allocator would give it to the system and take it again, and that doubled the time.
const MOST_SPARE_LISTS: usize = 16;

/// Refers to a crowd without keeping it.
pub(crate) struct WeakCrowd<Member>(Weak<super::Shared<Member>>);

pub(crate) struct Members<Member: Clone> {
    crowd: Crowd<Member>,
    /// It has no fiber.
    state: State<Member>,
    count: usize,
}

impl<Member> Crowd<Member> {
    /// Has `listener` called with each fiber that it gets, which a scheduler that can be rewound
    /// then admits.
    pub(crate) fn on_spawn(&self, listener: OnSpawn<Member>) {
        self.shared.on_spawn.set(Some(listener));
    }

    fn spare_list(&self) -> Slots<Member> {
        self.shared.spare_lists.borrow_mut().pop().unwrap_or_default()
    }

    pub(crate) fn downgrade(&self) -> WeakCrowd<Member> {
        WeakCrowd(Rc::downgrade(&self.shared))
    }
}

impl<Member: Clone> WeakCrowd<Member> {
    /// For between turns.
    pub fn members(&self) -> Option<Members<Member>> {
        let crowd = Crowd { shared: self.0.upgrade()? };
        // A member's `clone` is user code, so the state is away meanwhile.
        let away = Away(&crowd, crowd.shared.state.take());
        let state = away.1.copy(crowd.spare_list());
        drop(away);
        Some(Members { count: crowd.count(), crowd, state })
    }
}

struct Away<'a, Member>(&'a Crowd<Member>, State<Member>);

impl<Member> Drop for Away<'_, Member> {
    fn drop(&mut self) {
        self.1 = self.0.shared.state.replace(std::mem::take(&mut self.1));
    }
}

impl<Member: Clone> Members<Member> {
    pub fn count(&self) -> usize {
        self.count
    }

    /// Gives the crowd a clone of them, and a new fiber. Its old fiber must have ended.
    pub fn put_back(&self) {
        let mut state = self.state.copy(self.crowd.spare_list());
        state.fiber = (self.crowd.shared.spawn)(self.crowd.clone());
        if state.fiber.is_some() {
            drop(self.crowd.shared.state.replace(state));
        }
    }
}

impl<Member: Clone> Drop for Members<Member> {
    fn drop(&mut self) {
        let list = self.state.take_memory();
        let mut spare_lists = self.crowd.shared.spare_lists.borrow_mut();
        if spare_lists.len() < MOST_SPARE_LISTS {
            spare_lists.push(list);
        }
    }
}
