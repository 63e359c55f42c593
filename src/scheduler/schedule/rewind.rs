//! Puts the clocks back, and fibers where they were.

use super::queue::List;
use super::{Entry, Schedule, Setting};
use crate::collections::push_and_prune;
use crate::scheduler::ids::ClocksId;
use crate::scheduler::phase::Phase;
use crate::scheduler::record::{Cause, Fiber, Record, Status};
use crate::time::Clocks;

/// Where a fiber is in a queue of the real timeline.
#[derive(Clone, Copy)]
pub(crate) struct Listing {
    phase: Phase,
    list: List,
    status: Status,
    is_awaiting_step: bool,
}

impl Listing {
    /// Whether the fiber will still be listed so, once a call of its callback has found nothing.
    pub fn is_steady(self) -> bool {
        self.list == List::Next
    }
}

/// Clocks.
impl Schedule {
    pub fn setting(&self, id: ClocksId) -> Setting {
        let tree = &self.timing.tree;
        let clocks = tree.get(id);
        Setting { own_rate: tree.own_rate(id), rate: clocks.rate(), paces: clocks.paces() }
    }

    /// Only for clocks with no timers, or within `rewind_clocks`.
    pub fn put_back_setting(&self, id: ClocksId, setting: Setting) {
        self.timing.tree.put_back(id, setting);
    }

    /// Sets the real clocks, and has `put_back_settings` set the local ones. No timer may have rung
    /// since then for a fiber that is still there.
    pub fn rewind_clocks(&self, to: &Clocks, put_back_settings: impl FnOnce()) {
        let tree = &self.timing.tree;
        tree.for_each(|clocks| clocks.stop_checks());
        self.real.rewind(to);
        put_back_settings();
        tree.for_each(|clocks| {
            clocks.rewind(clocks.tree.parent().map(|outer| tree.get(outer)).as_deref());
            clocks.start_checks();
        });
        tree.forget_readings();
        self.notices.note_change();
    }
}

/// Fibers.
impl Schedule {
    /// When the fiber took its present place, in the sequence. It must be asked soon after that.
    pub fn listed_since(&self, fiber: &Record) -> u64 {
        let known = &fiber.extras().listed_since;
        if known.get() as u32 != fiber.status.serial() {
            known.set(self.sequence.widen(fiber.status.serial()));
        }
        known.get()
    }

    /// Has a fiber that is parked or held rank as if it had been so since then.
    pub fn backdate(&self, fiber: &Fiber, status: Status, since: u64) {
        fiber.extras().listed_since.set(since);
        fiber.status.put_back(status, since as u32);
        match status {
            Status::Parked => self.timing.backdate_alarms(fiber, since),
            Status::Held { .. } => {
                let entry = fiber.clone().with_tag(since as u32);
                self.timing.tree.get(fiber.clocks()).hold(since, entry);
            }
            _ => unreachable!("a fiber in a queue has a listing"),
        }
    }

    /// Has a fiber with no stack sleep until its callback's end.
    pub fn sleep_since(&self, fiber: &Fiber, since: u64) {
        let end = fiber.callback.end().expect("only one with an end sleeps");
        self.timing.set_alarm(fiber, end, since);
    }

    /// Visits the fibers in the real timeline's queues, in order.
    pub fn for_each_listing(&self, mut visit: impl FnMut(&Fiber, Listing)) {
        let awaiting = self.awaiting_step.borrow();
        let mut awaiting: Vec<_> =
            awaiting.iter().filter(|it| it.is_current()).map(|it| it.id()).collect();
        awaiting.sort_unstable();
        for phase in [Phase::Fixed, Phase::Update, Phase::Late, Phase::EndOfFrame] {
            self.real.queue(phase).for_each(|entry, list| {
                let is_awaiting_step = awaiting.binary_search(&entry.id()).is_ok();
                let listing = Listing { phase, list, status: entry.status.get(), is_awaiting_step };
                visit(&entry.clone().with_tag(()), listing);
            });
        }
    }

    /// Lists a fiber last of those that are listed so.
    pub fn relist(&self, fiber: &Fiber, listing: Listing) {
        self.disturb_if_arm(fiber);
        let serial = self.serial();
        fiber.status.put_back(listing.status, serial);
        let queue = self.real.queue(listing.phase);
        match listing.list {
            List::Next => queue.push_next(fiber, serial),
            List::Due => queue.push_ready(fiber, serial, Cause::Frames),
            List::Woken => queue.push_ready(fiber, serial, Cause::Wake),
        }
        if listing.is_awaiting_step {
            let entry = fiber.clone().with_tag(serial);
            let awaiting = &mut self.awaiting_step.borrow_mut();
            push_and_prune(awaiting, entry, Entry::is_current);
        }
    }
}
