//! Gives new fibers the places of old ones, among others that stay.

use std::collections::BTreeMap;

use super::View;
use crate::scheduler::fiber_ref::FiberRef;
use crate::scheduler::ids::FiberKey;
use crate::scheduler::kernel::Kernel;
use crate::scheduler::mail::Waker;
use crate::scheduler::record::Status;
use crate::scheduler::schedule::Listing;

impl FiberRef<'_> {
    /// For a fiber in the same group that is about to be discarded. This one gets its place among
    /// the members, and whoever watches that one watches this.
    pub fn succeed(self, old: FiberRef<'_>) {
        let outcome = &old.fiber.extras().outcome;
        outcome.pass_watchers_to(&self.fiber.extras().outcome);
        outcome.successor.set(Some(self.fiber.id()));
        self.fiber.add_holder();
        self.kernel.groups.put_before(self.fiber, old.fiber, &self.kernel.schedule);
    }

    /// If it is parked, has its timers rank as if it had been since then.
    pub fn rank_as_parked_since(self, since: u64) {
        if self.fiber.status.get() == Status::Parked {
            self.kernel.schedule.backdate(self.fiber, Status::Parked, since);
        }
    }

    /// The same if a pause holds it.
    pub fn rank_as_held_since(self, since: u64) {
        if let status @ Status::Held { .. } = self.fiber.status.get() {
            self.kernel.schedule.backdate(self.fiber, status, since);
        }
    }
}

impl Kernel {
    /// `None` for a fiber of another scheduler.
    pub fn fiber_of(&self, waker: &Waker) -> Option<FiberKey> {
        waker.fiber_at(self.inbox.address())
    }
}

/// The real timeline's queues: each entry's position and listing, by its number in the sequence.
pub(crate) struct Queues(BTreeMap<u64, (usize, Listing)>);

impl View<'_> {
    pub fn queues(self) -> Queues {
        let mut entries = BTreeMap::new();
        self.for_each_listing(|fiber, listing| {
            entries.insert(self.number_of(fiber), (entries.len(), listing));
        });
        Queues(entries)
    }

    /// Puts those who are queued back in that order. `inherited` has the numbers of the entries
    /// that new fibers take over. Any other that has been queued since goes last.
    pub fn put_in_order(self, queues: &Queues, inherited: &BTreeMap<FiberKey, u64>) {
        let mut entries = Vec::new();
        self.for_each_listing(|fiber, listing| {
            let number = inherited.get(&fiber.key()).copied().unwrap_or(self.number_of(fiber));
            let place = queues.0.get(&number).copied().unwrap_or((usize::MAX, listing));
            entries.push((place, fiber.fiber.clone()));
        });
        entries.sort_by_key(|&((position, _), _)| position);
        for ((_, listing), fiber) in entries {
            self.0.schedule.relist(&fiber, listing);
        }
    }

    fn number_of(self, fiber: FiberRef<'_>) -> u64 {
        self.0.schedule.sequence.widen(fiber.fiber.status.serial())
    }
}
